"""Give each thing that the code returns, or keeps in an attribute, its role."""

import dis
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np

from analytic.validation import Array
from compare.marking.names import IGNORE, ROLES, Names, is_sigma
from compare.marking.problems import NEW_POINTS
from compare.marking.signatures import AS_PRIOR, NOISE, SCALAR_PRIOR, STATE

HYPERPARAMETERS = (*SCALAR_PRIOR, *NOISE)
SPREADS = ("predictive_variance", "predictive_sd", "predictive_cov", "curve_variance", "curve_sd")
SPREAD = "spread"  # a predictive variance or sd, where nothing says which
# The roles that the results of each part can have.
AS_POSTERIOR = {prior: posterior for posterior, prior in AS_PRIOR.items()}

Piece = tuple[str, Array]  # the name that a result goes by, if any, and its numbers
SHAPE_METHODS = ("ravel", "flatten", "squeeze", "reshape", "copy")  # these keep a name's meaning


class Misshapen(Exception):
    """The code ran, but a result is not there, or has another shape than was expected."""


class NoResult(Misshapen):
    """The code ran, and returned no numbers."""


def as_numbers(value: Any) -> Array | None:
    """A copy as real numbers, or None if that is not what `value` holds."""
    if isinstance(value, bool | str | bytes | Mapping) or value is None:
        return None
    try:
        array = np.real_if_close(np.asarray(value), tol=1e6)
    except Exception:  # ragged, or a tensor that tracks gradients, or any object of the user's
        return None
    return np.array(array, dtype=float) if array.dtype.kind in "fiu" else None


@dataclass
class Results:
    values: dict[str, Array] = field(default_factory=dict)  # by role
    names: dict[str, str] = field(default_factory=dict)  # by role; "" where it has none
    unknown: list[str] = field(default_factory=list)  # names that are not in the table
    surplus: bool = False  # results without a name were left over, so the order settles nothing

    def add(self, role: str, name: str, value: Array) -> None:
        """The first of each family stands."""
        if family_of(role) not in map(family_of, self.values):
            self.values[role], self.names[role] = value, name

    def merge(self, other: "Results") -> None:
        for role, value in other.values.items():
            self.add(role, other.names[role], value)
        self.unknown += other.unknown


def family_of(role: str) -> str:
    return ROLES[role].family if role in ROLES else role


def state_roles(unknown_noise: bool) -> tuple[str, ...]:
    """What a posterior's results can be. An update may keep them under the prior's names."""
    state = STATE if unknown_noise else STATE[:3]
    return (*state, *HYPERPARAMETERS, *(AS_PRIOR[role] for role in state))


def pieces_of(result: Any, function: Callable[..., Any]) -> list[Piece]:
    """Take apart what `function` returned: a tuple, a dict, a distribution or any other object."""
    stats = sys.modules.get("scipy.stats")  # loaded, if the code has returned one of its objects
    if stats and isinstance(result, stats.distributions.rv_frozen):
        result = {"mean": result.mean(), "sd": result.std()}
    if isinstance(result, Mapping):
        named = [(str(key), value) for key, value in result.items()]
    elif isinstance(result, tuple) and getattr(result, "_fields", None):
        named = list(result._asdict().items())  # type: ignore[attr-defined]
    elif isinstance(result, tuple | list) and len(result) < NEW_POINTS:
        named = list(zip(returned_names(function, len(result)), result, strict=True))
    elif as_numbers(result) is not None:
        named = [(returned_names(function, 1)[0], result)]
    else:
        named = list(attributes_of(result).items())
    pieces = [(name, as_numbers(value)) for name, value in named]
    return [(name, value) for name, value in pieces if value is not None]


def returned_names(function: Callable[..., Any], count: int) -> list[str]:
    """The names in the function's `return` of `count` things; "" for an expression.

    They are read from its bytecode, since a function typed at a prompt has no source. Where two
    returns differ, there is no name.
    """
    code = getattr(inspect.unwrap(function), "__code__", None)
    return list(_returned_by(code, count)) if code else [""] * count


@lru_cache(maxsize=256)  # it is asked again for every problem
def _returned_by(code: CodeType, count: int) -> list[str]:
    steps = list(_stack_steps(code))
    found = []
    for end, (operation, _, _) in enumerate(steps):
        if operation != "RETURN_VALUE":
            continue
        is_tuple = steps[end - 1][0] in ("BUILD_TUPLE", "BUILD_LIST")
        if (steps[end - 1][1] if is_tuple else 1) == count:
            found.append(_last_names(steps[: end - is_tuple], count))
    columns = zip(*found, strict=True)
    return [names[0] if len(set(names)) == 1 else "" for names in columns] or [""] * count


def _stack_steps(code: CodeType) -> Iterator[tuple[str, Any, int]]:
    """Each instruction's name, its argument, and how many values it adds to the stack."""
    for step in dis.get_instructions(code):
        if "_LOAD_FAST" in step.opname:  # from Python 3.13, two instructions in one
            yield step.opname[:9], step.argval[0], 1 if step.opname.startswith("LOAD") else -1
            yield "LOAD_FAST", step.argval[1], 1
        else:
            yield step.opname, step.argval, dis.stack_effect(step.opcode, step.arg)


def _last_names(steps: list[tuple[str, Any, int]], count: int) -> list[str]:
    """The names of the last `count` values on the stack: `m`, `self.m` or `m.ravel()` is "m"."""
    names: list[str] = []
    loaded: list[str] = []  # by the expression in hand
    height, is_plain = 0, True
    for operation, argument, effect in reversed(steps):
        if len(names) == count:
            break
        height += effect
        if operation.startswith("LOAD") and isinstance(argument, str):
            loaded.insert(0, argument)
        is_plain &= operation.startswith(("LOAD", "CALL", "PRECALL", "PUSH_NULL"))
        is_plain &= "INTRINSIC" not in operation  # from Python 3.12, an operator such as +
        if height >= 1:
            loaded = loaded[1:] if loaded[:1] == ["self"] else loaded
            is_plain &= len(loaded) == 1 or (len(loaded) == 2 and loaded[1] in SHAPE_METHODS)
            names.insert(0, loaded[0] if is_plain and height == 1 else "")
            loaded, height, is_plain = [], 0, True
    return [""] * (count - len(names)) + names


def attributes_of(holder: Any) -> dict[str, Any]:
    """Attributes and properties. A property that fails, as one may before `fit`, is left out."""
    found = {}
    for name in dir(holder):
        if not name.startswith("__"):
            with suppress(Exception):
                found[name] = getattr(holder, name)
    return found


def read_pieces(
    pieces: Sequence[Piece], among: Sequence[str], unnamed: Sequence[str], names: Names
) -> Results:
    """Names decide. What has no known name takes the first free role of `unnamed` that fits."""
    results, rest, read = Results(), [], []
    for name, value in pieces:
        if known := [role for role in names.roles(name, among) if _fits(role, value)]:
            read.append((name not in names.given, among.index(known[0]), known[0], name, value))
        elif names.given.get(name) != IGNORE:
            rest.append(("" if "predictive_sd" in among and is_sigma(name) else name, value))
    for _, _, role, name, value in sorted(read, key=lambda entry: entry[:2]):
        results.add(AS_POSTERIOR.get(role, role), name, value)
    for name, value in rest:
        misshapen = names.roles(name, [role for role in among if role in STATE[:3]])
        if (
            misshapen
            and value.ndim
            and family_of(misshapen[0]) not in map(family_of, results.values)
        ):
            results.add(misshapen[0], name, value)  # so that its shape is what gets reported
            continue
        taken = set(map(family_of, results.values))
        free = [role for role in unnamed if family_of(role) not in taken and _fits(role, value)]
        if free:
            results.add(free[0], name, value)
        elif not name:
            results.surplus = True
        if name and (not free or free[0] not in ("mean", "predictive_mean")):
            results.unknown.append(name)  # a vector beside a matrix can only be the mean
    return results


def _fits(role: str, value: Array) -> bool:
    rank = ROLES[role].rank if role in ROLES else None
    return rank is None or np.squeeze(value).ndim == rank
