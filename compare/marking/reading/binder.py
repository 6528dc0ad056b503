"""Give each parameter of a function its role. No code is run, and no number is looked at."""

import dis
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from compare.marking.reading.names import ROLES, Names

DATA = ("design", "inputs", "raw_x", "targets")
SCALAR_PRIOR = ("prior_precision", "prior_variance", "prior_sd")
PRIOR_MATRIX = ("prior_cov", "prior_precision_matrix")
NOISE = ("noise_precision", "noise_variance", "noise_sd")
STATE = ("mean", "cov", "precision", "a_N", "b_N")
BASIS = ("centres", "width", "squared_width", "degree")
# What each switch makes a `predict` return beside the mean.
SWITCHES = {
    "return_sd": "predictive_sd",
    "return_variance": "predictive_variance",
    "return_covariance": "predictive_cov",
}
_MODEL = (*DATA, *SCALAR_PRIOR, *NOISE, "prior_mean", *PRIOR_MATRIX, "a_0", "b_0", *STATE)
_REST = (*BASIS, "basis_function", "zeros", "off", "n_weights")

# The roles that the parameters of each part can have. Where a name has two, the first is usual.
TAKES = {
    "basis": ("raw_x", "inputs", *BASIS, "n_weights"),
    "posterior": (*_MODEL, *_REST, "n_points"),
    "update": (*_MODEL, *_REST, "new_inputs"),
    "predictive": (*_MODEL, "new_inputs", *_REST, *SWITCHES),
    "evidence": (*_MODEL, *_REST, "n_points"),
    "hyperparameters": (*DATA, *SCALAR_PRIOR, *NOISE, *_REST, "n_points"),
    "draws": ("n_draws", *STATE, *_MODEL, *_REST, "rng", "seed"),
}
# What an update starts from is its prior, whatever it is called.
AS_PRIOR = dict(zip(STATE, ("prior_mean", *PRIOR_MATRIX, "a_0", "b_0"), strict=True))
DOCUMENTED_ORDER = ("design", "targets", "prior_precision", "noise_precision")


@dataclass
class Binding:
    """How to call one function, method or constructor."""

    name: str
    function: Callable[..., Any]
    roles: dict[str, str] = field(default_factory=dict)  # of its parameters
    global_roles: dict[str, str] = field(default_factory=dict)  # of the globals that it reads
    by_position: bool = False
    assumed: list[str] = field(default_factory=list)  # good enough to acquit, never to accuse
    unread: list[str] = field(default_factory=list)  # needed, and without a role
    left_alone: list[str] = field(default_factory=list)  # without a role, but with a default

    @property
    def all_roles(self) -> dict[str, str]:
        return self.roles | self.global_roles


def parameters(function: Callable[..., Any], method: bool = False) -> list[inspect.Parameter]:
    """The named parameters, without a method's `self`."""
    try:
        listed = list(inspect.signature(function).parameters.values())
    except ValueError:  # compiled code does not say
        return []
    named = [p for p in listed if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return named[1:] if method else named


def bind(
    name: str, function: Callable[..., Any], part: str, names: Names, method: bool = False
) -> Binding:
    """Read the parameters of `function`, which computes `part`."""
    binding, listed = Binding(name, function), parameters(function, method)
    options = {p.name: _possible(p, part, names) for p in listed}
    _settle_shared_names(options, binding)
    # Names with one meaning go first, and a name with several takes the first that is still free.
    for parameter in sorted(listed, key=lambda p: (_optional(p), len(options[p.name]))):
        taken = {ROLES[role].family for role in binding.roles.values()}
        possible = options[parameter.name]
        free = [role for role in possible if ROLES[role].family not in taken]
        if free and (free[0] == possible[0] or not _optional(parameter)):
            binding.roles[parameter.name] = free[0]
            if free[0] != possible[0]:
                binding.assumed.append(parameter.name)
        elif possible and (not _optional(parameter) or parameter.name in names.given):
            binding.roles[parameter.name] = possible[0]
        elif _optional(parameter):
            binding.left_alone.append(parameter.name)
        else:
            binding.unread.append(parameter.name)
    binding.roles = {p.name: binding.roles[p.name] for p in listed if p.name in binding.roles}
    binding.assumed = [name for name in binding.assumed if name not in names.given]
    return binding


def _optional(parameter: inspect.Parameter) -> bool:
    return parameter.default is not parameter.empty


def _possible(parameter: inspect.Parameter, part: str, names: Names) -> list[str]:
    """The roles of its name, less those that its default rules out or makes needless."""
    roles = names.roles(parameter.name, TAKES[part])
    if parameter.name in names.given or not isinstance(parameter.default, int | float | str):
        return roles
    needless = () if part == "basis" else (*BASIS, "basis_function", "n_points")
    return [role for role in roles if not ROLES[role].rank and role not in needless]


def _settle_shared_names(options: dict[str, list[str]], binding: Binding) -> None:
    """Two cases in which a name's neighbours say which of its meanings it has."""
    usual = {roles[0] for roles in options.values() if roles}
    shape_and_rate = all(
        any(role in roles for roles in options.values()) for role in ("a_0", "b_0")
    )
    for name, roles in options.items():
        gamma = [role for role in roles if role in ("a_0", "b_0")]
        matrix = [role for role in roles if role in PRIOR_MATRIX]
        if gamma and shape_and_rate and usual & {*PRIOR_MATRIX, "cov", "precision", "prior_mean"}:
            options[name] = gamma  # (m_0, V_0, a, b): a and b are not alpha and beta
        elif matrix and roles[0] in SCALAR_PRIOR and "prior_mean" in usual:
            options[name] = matrix  # (prior_mean, prior_precision): a matrix goes with a vector
            binding.assumed.append(name)


def in_documented_order(binding: Binding) -> Binding:
    """Read four parameters as (Phi, t, alpha, beta), where their names do not say that much."""
    listed = parameters(binding.function)
    if not listed:  # *args
        roles = dict(zip(("Phi", "t", "alpha", "beta"), DOCUMENTED_ORDER, strict=True))
        return Binding(binding.name, binding.function, roles, by_position=True)
    first = [p.name for p in listed[:4] if p.kind != p.KEYWORD_ONLY]
    required = sum(not _optional(p) for p in listed)
    if len(first) < 4 or (len(listed) > 4 and required != 4):
        return binding
    wanted = [ROLES[role].family for role in DOCUMENTED_ORDER]
    found = {name: ROLES[role].family for name, role in binding.roles.items()}
    if not binding.unread and set(wanted) <= set(found.values()):
        return binding
    if {"prior mean", "mean", "cov"} & {found.get(name) for name in first[2:]}:
        return binding

    roles, assumed = {}, []
    for place, (name, role) in enumerate(zip(first, DOCUMENTED_ORDER, strict=True)):
        roles[name] = binding.roles[name] if found.get(name) == wanted[place] else role
        if place < 2 and found.get(name) in set(wanted) - {wanted[place]}:
            return binding  # the data do not come first
        if place >= 2 and found.get(name) != wanted[place]:
            assumed.append(name)
    return Binding(binding.name, binding.function, roles, by_position=True, assumed=assumed)


def globals_of(binding: Binding, part: str, families: set[str], names: Names) -> dict[str, str]:
    """A notebook's function often reads `beta` or `M` from the top level. These are their roles."""
    function = inspect.unwrap(binding.function)
    if binding.unread or not inspect.isfunction(function):
        return {}
    space = function.__globals__
    found: dict[str, str] = {}
    for name in _globals_read(function.__code__, space, set()):
        roles = names.roles(name, TAKES[part])
        if "prior" in families and "cov" in roles:
            roles = [*roles, "prior_cov"]
        for role in roles:
            rank = ROLES[role].rank
            # What the file has put there shows whether `sigma` is a number or a matrix.
            fits = name not in space or rank in (None, getattr(space[name], "ndim", 0))
            if ROLES[role].family in families and fits and name not in binding.roles:
                found.setdefault(name, role)
    return found


def _globals_read(code: CodeType, space: dict[str, Any], seen: set[CodeType]) -> Iterator[str]:
    """The global variables that `code` reads, or the functions of its file that it calls."""
    if code in seen:
        return
    seen.add(code)
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _globals_read(step.argval, space, seen)
        elif step.opname == "LOAD_GLOBAL":
            value = space.get(step.argval)
            if inspect.isfunction(value) and value.__globals__ is space:
                yield from _globals_read(value.__code__, space, seen)
            elif not callable(value) and not inspect.ismodule(value):
                yield step.argval
