"""An answer beside the problem that it answers, and what the judges of all parts share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from analytic.validation import Array
from compare.checks.digits import RIGHT, assess_numbers
from compare.diagnosis.suspects import Suspect
from compare.marking.attempts import Answer, Attempt
from compare.marking.exercises import BasisExercise, Exercise
from compare.marking.marks import Mark

Quantities = dict[str, tuple[Array, Array, Array | float]]  # name: expected, actual, and its unit
_POWER_TO_PRECISION = {"precision": 1.0, "variance": -1.0, "sd": -2.0}


@dataclass(frozen=True, eq=False)
class Case:
    exercise: Exercise
    answer: Answer


@dataclass(frozen=True, eq=False)
class Judged:
    """A mark, and the expected and actual numbers of each quantity that is wrong."""

    exercise: Exercise | BasisExercise
    outcome: Literal["right", "wrong", "inconclusive"]
    digits: float | None = None
    wrong: Mapping[str, tuple[Array, Array]] = field(default_factory=dict)
    remark: str = ""

    def mark(self) -> Mark:
        detail = " ".join(_worst_entry(name, *pair) for name, pair in self.wrong.items())
        return Mark(self.exercise, self.outcome, self.digits, detail or self.remark)


@dataclass(frozen=True, eq=False)
class Findings:
    """What the judge of a part returns: a `Judged` for each case, and the likely mistakes."""

    judged: list[Judged]
    suspects: list[Suspect] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def case_of(attempt: Attempt, exercise: Exercise, answer: Answer) -> Case:
    """The problem as the code saw it: one row of it, or with the code's own design matrix."""
    if attempt.part == "update" and not attempt.in_steps and attempt.layout.rows != "block":
        exercise = exercise.rows(slice(1))
    if answer.designs:
        exercise = replace(exercise, **answer.designs)  # type: ignore[arg-type]
    return Case(exercise, answer)


def precisions_in(values: Mapping[str, Array], roles: Sequence[str]) -> dict[str, float]:
    """alpha and beta, from those of `roles` that `values` holds, in whichever form."""
    found = {}
    for role in roles:
        whose, _, form = role.partition("_")
        if role in values and form in _POWER_TO_PRECISION:
            name = "alpha" if whose == "prior" else "beta"
            found[name] = float(np.squeeze(values[role]) ** _POWER_TO_PRECISION[form])
    return found


def as_tuned(attempt: Attempt, case: Case) -> Exercise:
    """The problem with the alpha and beta that the code estimated for itself, if it did."""
    tuned = precisions_in(case.answer.state | case.answer.values, attempt.tuned)
    if not tuned or not all(1e-100 < value < 1e100 for value in tuned.values()):
        return case.exercise
    return replace(case.exercise, **tuned)  # type: ignore[arg-type]


def moments_in(values: Mapping[str, Array], otherwise: Exercise) -> tuple[Array, Array]:
    """m_N and S_N from `values`. What they do not hold is the right answer to `otherwise`."""
    m_N = np.squeeze(values.get("mean", otherwise.exact.m_N))
    if "precision" in values:
        return m_N, np.linalg.pinv(np.squeeze(values["precision"]), rcond=0.0)
    return m_N, np.squeeze(values.get("cov", otherwise.exact.S_N))


def error_of(actual: Array, expected: Array, scale: Array | float) -> float:
    """The largest error in units of `scale`; inf for another shape, or for what is no number."""
    if np.shape(actual) != np.shape(expected):
        return np.inf
    error = np.max(np.abs(actual - expected) / scale)
    return float(error) if np.isfinite(error) else np.inf


def matches(quantities: Quantities) -> bool:
    """Whether the actual numbers are the expected ones. For trying out mistakes, quickly."""
    return all(error_of(got, right, unit) <= RIGHT for right, got, unit in quantities.values())


def compared(exercise: Exercise | BasisExercise, quantities: Quantities, lost: float = 0) -> Judged:
    """Apply the one rule for lost digits. A right formula may be off by `lost` of each unit."""
    wrong, unsure, digits = {}, [], 16.0
    for name, (right, given, unit) in quantities.items():
        if error_of(given, right, unit) == np.inf:
            wrong[name], digits = (right, given), 0.0
            continue
        arrays = [np.ravel(a) for a in np.broadcast_arrays(given, right, unit)]
        accuracy = assess_numbers(arrays[0], arrays[1], arrays[2], lost * arrays[2])
        digits = min(digits, accuracy.digits)
        if accuracy.outcome == "wrong":
            wrong[name] = right, given
        elif accuracy.outcome == "lost digits":
            unsure.append(accuracy.remark)
    if unsure and not wrong:
        return Judged(exercise, "inconclusive", digits, remark=unsure[0])
    return Judged(exercise, "wrong" if wrong else "right", digits, wrong)


def on_all(cases: Sequence[Case], reproduces: Callable[..., bool]) -> Callable[..., bool]:
    """A mistake is named only if making it reproduces the answer to every problem."""

    def everywhere(made: Sequence[str]) -> bool:
        try:
            return all(reproduces(case, made) for case in cases)
        except np.linalg.LinAlgError:  # a mistake that gives a singular matrix is no suspect
            return False

    return everywhere


def _worst_entry(name: str, expected: Array, actual: Array) -> str:
    expected, actual = np.asarray(expected), np.asarray(actual)
    if expected.shape != actual.shape:
        return f"{name} should have the shape {expected.shape}, but has {actual.shape}."
    gap = np.nan_to_num(np.abs(expected - actual), nan=np.inf)
    at = np.unravel_index(gap.argmax(), gap.shape)
    index = f"[{', '.join(map(str, at))}]" if at else ""
    return f"{name}{index} should be {expected[at]:.6g}, but is {actual[at]:.6g}."
