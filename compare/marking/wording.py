"""Feedback in the student's own symbols: the reading, the mistakes, and a problem to try."""

import re
from collections.abc import Sequence

import numpy as np

from analytic.validation import Array
from compare.diagnosis.suspects import Suspect
from compare.marking.attempts import Attempt
from compare.marking.exercises import BasisExercise, Exercise
from compare.marking.parts.cases import Judged
from compare.marking.running.feeding import values_for

# The book's symbol for each role; and for a role that the book has no symbol for, how they relate.
SYMBOLS = {
    "design": "Phi",
    "targets": "t",
    "prior_precision": "alpha",
    "noise_precision": "beta",
    "prior_mean": "m_0",
    "prior_cov": "S_0",
    "mean": "m_N",
    "cov": "S_N",
    "width": "s",
    "centres": "mu",
} | {role: role for role in ("a_0", "b_0", "a_N", "b_N")}
RELATIONS = {
    "prior_variance": ("alpha", "1 / {}", "a variance"),
    "prior_sd": ("alpha", "1 / {}^2", "an sd"),
    "noise_variance": ("beta", "1 / {}", "a variance"),
    "noise_sd": ("beta", "1 / {}^2", "an sd"),
    "precision": ("S_N", "the inverse of {}", "a precision"),
    "prior_precision_matrix": ("S_0", "the inverse of {}", "a precision"),
    "squared_width": ("s", "the square root of {}", "a squared width"),
}
_FORMS = {"matrix": "a row", "transposed": "a column"}
MOST_NUMBERS_SHOWN = 30


def reading(attempt: Attempt) -> str:
    """As in "X = inputs, y = targets, sig = noise_sd; gives mu = mean, Sigma = cov"."""
    layout = attempt.layout
    clauses = [", ".join(f"{name} = {role}" for name, role in attempt.takes.items())]
    given = [
        f"{name or '(unnamed)'} = {role}"
        for role, name in attempt.gives.items()
        if attempt.takes.get(name) != role or attempt.part == "hyperparameters"
    ]
    if given:
        clauses.append(f"gives {', '.join(given)}")
    if attempt.answers and attempt.part != "basis":
        if any(answer.designs for answer in attempt.answers):
            given_as = "raw" if layout.raw_size else "a matrix"
            clauses.append(f"x is {given_as}, and the code builds its own design matrix")
        elif {"inputs", "new_inputs"} & set(attempt.takes.values()) and layout.form in _FORMS:
            clauses.append(f"the inputs are the design matrix, {_FORMS[layout.form]} a point")
        if layout.rows != "block" or layout.new_rows != "block":
            clauses.append("one point at a time")
    return "; ".join(clause for clause in clauses if clause)


def _own_names(attempt: Attempt) -> dict[str, str]:
    """For each role, its name in the code."""
    names = {role: name for name, role in attempt.takes.items()}
    builds_design = attempt.part == "basis" or attempt.layout.raw_size or attempt.layout.intercept
    if not builds_design:
        names.setdefault("design", names.get("new_inputs") or names.get("inputs", "Phi"))
    return names | {role: name for role, name in attempt.gives.items() if name}


def in_own_symbols(text: str, attempt: Attempt) -> str:
    """The book's symbols, replaced by the code's. `a` stays alpha: it would read as a word."""
    own = {
        SYMBOLS[role]: name
        for role, name in _own_names(attempt).items()
        if role in SYMBOLS and name not in ("a", "b")
    }
    return re.sub(r"(?<![\w'])\w+", lambda word: own.get(word[0], word[0]), text)


def reworded(found: Suspect, attempt: Attempt) -> Suspect:
    """The mistake in the code's symbols, and how those relate to the book's."""
    relations = []
    for role, name in _own_names(attempt).items():
        if role in RELATIONS and re.search(rf"\b{RELATIONS[role][0]}\b", found):
            symbol, formula, kind = RELATIONS[role]
            if found.name.startswith(f"{symbol}-as-"):
                sentence = f"{name} is not used as {kind}, which its name says it is. "
                return Suspect.of(found.name, f"{sentence}The precision is {formula.format(name)}.")
            relations.append(f"{symbol} is {formula.format(name)}")
    legend = f" In this code, {' and '.join(relations)}." if relations else ""
    return Suspect.of(found.name, in_own_symbols(found, attempt) + legend)


def smallest_failure(attempt: Attempt, judged: Sequence[Judged], seed: int) -> str:
    """The smallest problem that goes wrong, with numbers that a student can paste and try."""
    failure = min(judged, key=lambda one: (one.exercise.name != "small", one.exercise.x.size))
    inputs = _inputs(attempt, failure.exercise, seed)
    opening = f"On the {failure.exercise.name} problem"
    if sum(np.size(value) for value in inputs.values()) > 2 * MOST_NUMBERS_SHOWN:
        return f"{opening}: {in_own_symbols(failure.mark().detail, attempt)}"
    given = ", ".join(f"{name} = {_shown(value)}" for name, value in inputs.items())
    if any(np.size(actual) > MOST_NUMBERS_SHOWN for _, actual in failure.wrong.values()):
        return f"With {given}: {in_own_symbols(failure.mark().detail, attempt)}"
    outcomes = [
        f"{in_own_symbols(name, attempt)} should be {_shown(expected)}, but is {_shown(actual)}"
        for name, (expected, actual) in failure.wrong.items()
    ]
    return f"With {given}: {'; '.join(outcomes)}."


def _inputs(attempt: Attempt, exercise: Exercise | BasisExercise, seed: int) -> dict[str, Array]:
    if isinstance(exercise, BasisExercise):
        values = exercise.values
    else:
        values = values_for(exercise, attempt.layout.in_blocks(), seed)
    shown = {name: np.asarray(values[role]) for name, role in attempt.takes.items()}
    return {name: value for name, value in shown.items() if value.dtype.kind in "fi"}


def _shown(value: Array) -> str:
    if np.ndim(value) == 0:
        return f"{value + 0.0:.6g}"  # the sum has no minus zero
    return f"[{', '.join(map(_shown, value))}]"
