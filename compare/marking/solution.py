"""Examine a user's own function on a battery of problems, judged by PyMC's density."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from analytic import GaussianBasis, InputError, KnownNoise, LinearBasis, Model, fit
from analytic.spec.validation import Array
from compare.checks.finding import Finding, Verdict
from compare.checks.result import Result
from compare.diagnosis.claims import examine, where_wrong
from compare.diagnosis.direction import NONE_FITS
from compare.diagnosis.mistakes import Problem
from compare.diagnosis.suspects import Suspect
from compare.inputs.claims import as_claim
from compare.marking.code import TooSlow, time_limit
from compare.studies.judging import density_of

Solution = Callable[[Array, Array, float, float], Any]

CALL_SECONDS = 5.0
PLENTY_OF_DIGITS = 10


@dataclass(frozen=True, eq=False)
class Exercise:
    name: str
    Phi: Array
    t: Array
    alpha: float
    beta: float


@dataclass(frozen=True, eq=False)
class Mark:
    exercise: Exercise
    outcome: Literal["right", "wrong", "failed", "timed out"]
    digits: float | None = None
    detail: str = ""
    suspects: list[Suspect] = field(default_factory=list)


@dataclass(frozen=True, eq=False, repr=False)
class SolutionReport(Result):
    marks: list[Mark]

    @property
    def verdict(self) -> Verdict:
        return "agree" if all(mark.outcome == "right" for mark in self.marks) else "disagree"

    @property
    def findings(self) -> list[Finding]:
        return [Finding(m.exercise.name, m.outcome == "right", m.detail) for m in self.marks]

    @property
    def suspects(self) -> list[Suspect]:
        """The mistakes that explain the most wrong answers, if that is half of them or more."""
        wrong = [mark for mark in self.marks if mark.outcome == "wrong"]
        votes = Counter(suspect for mark in wrong for suspect in mark.suspects)
        most = max(votes.values(), default=0)
        return [s for s, count in votes.items() if count == most and 2 * count >= len(wrong)]

    @property
    def explanation(self) -> list[str]:
        bad = [mark for mark in self.marks if mark.outcome != "right"]
        if not bad:
            worst = min(self.marks, key=lambda mark: mark.digits or 0)
            lines = [f"The function is right on all {len(self.marks)} problems."]
            if (worst.digits or 0) < PLENTY_OF_DIGITS:
                lines.append(
                    f"It keeps only {worst.digits:.0f} of 16 digits on the {worst.exercise.name} "
                    "problem. Explicit inverses, single precision and rounding each cost digits; "
                    "QR of the stacked system, in double precision, keeps the most."
                )
            return lines
        lines = [f"The function is wrong, or fails, on {len(bad)} of {len(self.marks)} problems."]
        if self.suspects:
            return lines + [f"Likely mistake: {suspect}" for suspect in self.suspects]
        first = f"On the {bad[0].exercise.name} problem: {bad[0].detail}"
        return [*lines, NONE_FITS, first] if bad[0].outcome == "wrong" else [*lines, first]


def battery(seed: int) -> Iterator[Exercise]:
    """No alpha or beta is 1, and no two are equal or reciprocal, so no mistake can hide."""
    rng = np.random.default_rng(seed)

    def exercise(name: str, Phi: Array, alpha: float, beta: float) -> Exercise:
        w = rng.normal(0, alpha**-0.5, Phi.shape[1])
        return Exercise(name, Phi, Phi @ w + rng.normal(0, beta**-0.5, len(Phi)), alpha, beta)

    def gaussians(N: int, M: int, width: float) -> Array:
        return GaussianBasis(np.linspace(0, 1, M), width)(rng.uniform(0, 1, N))

    yield exercise("textbook", gaussians(20, 9, 0.1), 0.1, 9.0)
    yield exercise("N = 1", rng.normal(size=(1, 4)), 2.0, 25.0)
    yield exercise("N < M", rng.normal(size=(5, 12)), 0.5, 4.0)
    yield exercise("N = M", rng.normal(size=(6, 6)), 3.0, 7.0)
    yield exercise("tall", rng.normal(size=(1000, 5)), 5.0, 0.3)
    yield exercise("collinear", rng.normal(size=(30, 3))[:, [0, 1, 2, 0, 1]], 0.7, 6.0)
    yield exercise("weak prior", rng.normal(size=(25, 4)), 4e-3, 30.0)
    yield exercise("strong prior", rng.normal(size=(25, 4)), 2e3, 2e-2)
    yield exercise("ill-conditioned", gaussians(60, 15, 0.3), 2e-4, 5e2)


def check_solution(function: Solution, seed: int = 0) -> SolutionReport:
    """Mark `function(Phi, t, alpha, beta) -> (m_N, S_N)`. What it raises is a finding."""
    if not callable(function):
        raise InputError(f"expected a function of (Phi, t, alpha, beta), not {function!r}")
    marks = []
    for exercise in battery(seed):
        marks.append(_mark(function, exercise))
        if marks[-1].outcome == "timed out":
            break
    return SolutionReport(marks)


def _mark(function: Solution, exercise: Exercise) -> Mark:
    Phi, t, M = exercise.Phi, exercise.t, exercise.Phi.shape[1]
    try:
        with time_limit(CALL_SECONDS), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            answer = function(Phi.copy(), t.copy(), exercise.alpha, exercise.beta)
    except TooSlow as fault:
        return Mark(exercise, "timed out", detail=f"{fault}.")
    except (Exception, SystemExit) as fault:
        return Mark(exercise, "failed", detail=f"it raised {type(fault).__name__}: {fault}"[:300])
    try:
        given = as_claim(answer, M)
        claim = given["m_N"], given["S_N"]
    except Exception as fault:  # turning the user's object into an array runs their code too
        return Mark(exercise, "failed", detail=f"{fault}."[:300])

    prior = KnownNoise.isotropic(M, exercise.alpha, exercise.beta)
    exact = fit(Model(LinearBasis(M), prior), Phi, t)
    # The reference counts only because PyMC's density confirms it, here and now.
    if not (density := density_of(exact, Phi, t)).passed:
        raise RuntimeError(f"the reference answer fails the density check: {density.detail}")
    accuracy, suspects = examine(claim, Problem(exact, Phi, t))
    if accuracy.outcome != "wrong":
        return Mark(exercise, "right", accuracy.digits)
    return Mark(exercise, "wrong", accuracy.digits, where_wrong(claim, exact), suspects)
