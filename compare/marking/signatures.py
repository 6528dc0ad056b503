"""Find the parts among a file's functions and classes, and give each parameter its role.

The result is a `Plan`: the calls that compute one part. No code is run here, and no number is
looked at.
"""

import dis
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from compare.marking.names import ROLES, Names
from compare.marking.problems import PriorKind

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
_FROM_DATA = {"inputs", "targets", "prior", "noise"}
# For each part, the sets of families from which it can be computed.
NEEDS = {
    "basis": [{"inputs", "centres", "width"}, {"inputs", "degree"}, {"inputs", "size"}],
    "posterior": [_FROM_DATA],
    "update": [_FROM_DATA],
    "predictive": [{"new inputs", "mean", "cov"}, {"new inputs", *_FROM_DATA}],
    "evidence": [_FROM_DATA],
    "hyperparameters": [{"inputs", "targets"}],
    "draws": [{"mean", "cov"}, _FROM_DATA],
}
PIECE_NEEDS = {
    "mean": [_FROM_DATA, {"inputs", "targets", "noise", "cov"}],
    "cov": [{"inputs", "prior", "noise"}],
    "precision": [{"inputs", "prior", "noise"}],
    "predictive_mean": [{"new inputs", "mean"}, {"new inputs", *_FROM_DATA}],
    "predictive_variance": [{"new inputs", "cov"}, {"new inputs", "inputs", "prior", "noise"}],
    "predictive_sd": [{"new inputs", "cov"}, {"new inputs", "inputs", "prior", "noise"}],
}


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
    for name in globals_read(function):
        if callable(space.get(name)) or inspect.ismodule(space.get(name)):
            continue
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


def globals_read(function: Any) -> list[str]:
    """The global names that a function reads, or the functions of its file that it calls."""
    steps = _instructions(function)
    return list(dict.fromkeys(step.argval for step in steps if step.opname == "LOAD_GLOBAL"))


def imports_of(function: Any) -> list[str]:
    """The modules that those same functions import for themselves."""
    return [step.argval for step in _instructions(function) if step.opname == "IMPORT_NAME"]


def _instructions(function: Any) -> Iterator[dis.Instruction]:
    function = inspect.unwrap(function)
    if not inspect.isfunction(function):
        return
    space, codes = function.__globals__, [function.__code__]
    for code in codes:  # the list grows as more code is found
        for step in dis.get_instructions(code):
            yield step
            value = space.get(step.argval) if step.opname == "LOAD_GLOBAL" else step.argval
            if inspect.isfunction(value) and value.__globals__ is space:
                value = value.__code__
            if isinstance(value, CodeType) and value not in codes:
                codes.append(value)


@dataclass
class Plan:
    """One part of an implementation: a function, or a class to build, teach and then ask."""

    part: str
    label: str
    ask: Binding | None = None  # None where learning is itself the part
    build: Binding | None = None
    learn: Binding | None = None
    learns_in_steps: bool = False
    piece: str | None = None  # the one quantity that it returns, if it is named for one
    missing: set[str] = field(default_factory=set)  # the families that no name gives

    @property
    def bindings(self) -> list[Binding]:
        return [binding for binding in (self.build, self.learn, self.ask) if binding]

    @property
    def roles(self) -> set[str]:
        return {role for binding in self.bindings for role in binding.all_roles.values()}

    @property
    def families(self) -> set[str]:
        return {ROLES[role].family for role in self.roles}

    @property
    def prior_kind(self) -> PriorKind:
        """The most general prior that the code can be told about."""
        roles = self.roles
        scalar = roles & {"prior_precision", "prior_variance", "prior_sd"}
        return PriorKind(
            mean="prior_mean" in roles,
            matrix=bool(roles & set(PRIOR_MATRIX)) and not scalar,
            unknown_noise=bool(roles & {"b_0", "b_N"}),
        )


def plans_for(name: str, subject: Callable[..., Any], names: Names, chosen: bool) -> list[Plan]:
    """The parts that a function or class computes. One that the user has `chosen` has some."""
    if inspect.isclass(subject):
        return [_completed(plan, names) for plan in _class_plans(name, subject, names)]
    part = names.part(name)
    if part is None and not chosen:
        return []
    as_posterior = in_documented_order(bind(name, subject, "posterior", names))
    families = [ROLES[role].family for role in as_posterior.roles.values()]
    documented = families == ["inputs", "targets", "prior", "noise"]
    if part == "update" and not {"mean", "prior mean"} & set(families):
        part = "posterior"  # it is given no earlier state, so it starts from the prior
    elif part is None or (chosen and documented and part in ("basis", "predictive")):
        part = "posterior"
    piece = names.piece(name)
    if part == "posterior" and not piece:
        return [_completed(Plan(part, name, as_posterior), names)]
    return [_completed(Plan(part, name, bind(name, subject, part, names), piece=piece), names)]


def _class_plans(name: str, cls: type, names: Names) -> Iterator[Plan]:
    methods = [
        (method, function, part)
        for method, function in inspect.getmembers(cls, inspect.isroutine)
        if (part := names.part(method)) and not method.startswith("__")
    ]

    def bound(method: str, function: Callable[..., Any], part: str) -> Binding:
        takes_self = inspect.isfunction(inspect.getattr_static(cls, method))
        return bind(method, function, part, names, method=takes_self)

    def build() -> Binding:
        return bind(name, cls, "posterior", names)

    # The method that learns is the one that takes the data, unless the constructor does.
    has_data = "targets" in build().roles.values()
    learners: dict[str, tuple[str, Callable[..., Any], str]] = {}
    for method, function, part in sorted(
        methods, key=lambda m: (m[0] not in names.given, "_" in m[0])
    ):
        if part in ("posterior", "update") and not names.piece(method):
            binding = bound(method, function, part)
            if has_data or len(binding.roles) + len(binding.unread) >= 2:
                learners.setdefault(part, (method, function, part))
    if has_data and "update" in learners:  # it would see the data twice, or sees none of its own
        learners.setdefault("posterior", learners.pop("update"))

    def plan(part: str, label: str, learner: str | None, ask: Binding | None = None) -> Plan:
        learn = bound(*learners[learner]) if learner else None
        return Plan(part, f"{name}.{label}", ask, build(), learn, learner == "update")

    for part, (method, _, _) in learners.items():
        yield plan(part, method, part)
    if has_data and not learners:
        yield plan("posterior", "__init__", None)
    first = min(learners, default=None)  # "posterior" sorts before "update"
    for method, function, part in methods:
        if part in ("basis", "posterior", "update"):
            continue
        if method.startswith("_") and method not in names.given:
            continue
        ask = bound(method, function, part)
        self_contained = part == "hyperparameters" and "targets" in ask.roles.values()
        found = plan(part, method, None if self_contained else first, ask)
        found.piece = names.piece(method)
        yield found


def _completed(plan: Plan, names: Names) -> Plan:
    """Settle the roles that depend on the part, and note what no name gives."""
    for binding in plan.bindings:
        starts_from_prior = plan.part in ("posterior", "update") and not plan.piece
        if binding is not plan.ask or starts_from_prior:
            renamed = AS_PRIOR | {"new_inputs": "inputs"}
            binding.roles = {name: renamed.get(role, role) for name, role in binding.roles.items()}
    if plan.part == "predictive" and plan.ask:
        _name_the_new_points(plan.ask)

    needs = PIECE_NEEDS[plan.piece] if plan.piece else NEEDS[plan.part]

    own, options = plan.families, []
    for needed in needs[::-1] if "targets" in own else needs:  # in a tie, the first stands
        wanted = needed | {"size"}
        if "prior" in needed - own:
            wanted.add("prior mean")
        if plan.part == "predictive":
            wanted.add("noise")
        found = [globals_of(binding, plan.part, wanted - own, names) for binding in plan.bindings]
        given = {ROLES[role].family for roles in found for role in roles.values()}
        options.append((needed - own - given, found))
    plan.missing, found = min(options, key=lambda option: len(option[0]))
    for binding, roles in zip(plan.bindings, found, strict=True):
        binding.global_roles = roles
    return plan


def _name_the_new_points(binding: Binding) -> None:
    """In `predict(X)`, X is where to predict. Beside `X_train` or `Phi`, so is `x`."""
    if "new_inputs" in binding.roles.values():
        return
    inputs = [name for name, role in binding.roles.items() if ROLES[role].family == "inputs"]
    inputs.sort(key=lambda name: ("train" in name.lower(), binding.roles[name] == "design"))
    if inputs:
        binding.roles[inputs[0]] = "new_inputs"
        binding.assumed += inputs[:1] if len(inputs) > 1 else []


def takes_many_points(binding: Binding) -> bool:
    """Whether the new points have a matrix's name, `X` or `Phi`, and not one point's, `x`."""
    new = [
        p.name for p in parameters(binding.function) if binding.roles.get(p.name) == "new_inputs"
    ]
    return any(not name.islower() for name in new)
