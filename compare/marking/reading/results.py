"""Give each thing that the code returns, or keeps in an attribute, its role."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from analytic.validation import Array
from compare.marking.reading.binder import AS_PRIOR, NOISE, SCALAR_PRIOR, STATE
from compare.marking.reading.names import ROLES, Names

HYPERPARAMETERS = (*SCALAR_PRIOR, *NOISE)
SPREADS = ("predictive_variance", "predictive_sd", "predictive_cov", "curve_variance", "curve_sd")
SPREAD = "spread"  # a predictive variance or sd, where nothing says which
# The roles that the results of each part can have.
GIVES = {
    "basis": ("design",),
    "posterior": STATE,
    "update": STATE,
    "predictive": ("predictive_mean", *SPREADS),
    "evidence": ("log_evidence", "negative_log_evidence"),
    "hyperparameters": HYPERPARAMETERS,
    "draws": STATE,
}
AS_POSTERIOR = {prior: posterior for posterior, prior in AS_PRIOR.items()}

Piece = tuple[list[str], Array]  # the names that a result goes by, and its numbers
Numbers = Callable[[Any], Array | None]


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


def pieces_of(result: Any, names_of: Callable[[Any], list[str]], numbers: Numbers) -> list[Piece]:
    """Take apart a tuple, a dict, a named tuple, a SciPy distribution or any other object."""
    stats = sys.modules.get("scipy.stats")  # loaded, if the code has returned one of its objects
    if stats and isinstance(result, stats.distributions.rv_frozen):
        result = {"mean": result.mean(), "sd": result.std()}
    if isinstance(result, Mapping):
        named = [([str(key)], value) for key, value in result.items()]
    elif isinstance(result, tuple) and getattr(result, "_fields", None):
        named = [([key], value) for key, value in result._asdict().items()]  # type: ignore[attr-defined]
    elif isinstance(result, tuple | list) and len(result) < 7:
        named = [(names_of(value), value) for value in result]
    elif numbers(result) is not None:
        named = [(names_of(result), result)]
    else:
        named = [([key], value) for key, value in attributes_of(result).items()]
    pieces = [(names, numbers(value)) for names, value in named]
    return [(names, value) for names, value in pieces if value is not None]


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
    for called, value in pieces:
        known = [
            (name not in names.given, among.index(role), role, name, value)
            for name in called
            for role in [r for r in names.roles(name, among) if _fits(r, value)][:1]
        ]
        if known:
            read.append(min(known, key=lambda entry: entry[0]))
        elif not any(names.given.get(name) == "ignore" for name in called):
            rest.append((called[0] if called else "", value))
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
