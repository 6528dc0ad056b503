"""alpha and beta at a maximum of the evidence (PRML 3.5.2). A local maximum will do."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from compare.checks.digits import digits_kept
from compare.diagnosis.mistaken import hyperparameters as mistaken
from compare.diagnosis.mistaken.search import Made, search
from compare.marking.attempts import Attempt
from compare.marking.parts.cases import Case, Findings, Judged, on_all, precisions_in
from compare.marking.reading.results import HYPERPARAMETERS
from compare.marking.references import References

# How far the log evidence may fall short of the maximum.
AT_THE_TOP = 1e-3
NEAR_THE_TOP = 0.5  # within one standard error, as a coarse grid or an early stop may leave it
MOST_STEPS = 1000


def judge(attempt: Attempt, cases: Sequence[Case], references: References) -> Findings:
    @cache
    def spectrum(case: Case) -> mistaken.Spectrum:
        return mistaken.Spectrum.of(case.exercise.Phi, case.exercise.t)

    def reproduces(case: Case, made: Made) -> bool:
        start = case.exercise.alpha, case.exercise.beta
        return spectrum(case).is_fixed_point(_returned(case), start, made)

    judged = [_judged(case, spectrum(case), references) for case in cases]
    off = [case for case, one in zip(cases, judged, strict=True) if one.outcome != "right"]
    # Where a mistaken iteration runs away, it stops at no fixed point and tells nothing.
    settled = [case for case in off if all(1e-8 < value < 1e8 for value in _returned(case))]
    ways = mistaken.WAYS
    suspects = search(mistaken.SENTENCES, ways, on_all(settled, reproduces)) if settled else []
    if suspects:
        judged = [replace(one, outcome="wrong") if one.wrong else one for one in judged]
    return Findings(judged, suspects)


def _returned(case: Case) -> tuple[float, float]:
    found = precisions_in(case.answer.values, HYPERPARAMETERS)
    return found["alpha"], found["beta"]


def _judged(case: Case, spectrum: mistaken.Spectrum, references: References) -> Judged:
    exercise, returned = case.exercise, _returned(case)
    usable = all(1e-30 < value < 1e30 for value in returned)
    top = _climb(spectrum, returned if usable else (exercise.alpha, exercise.beta))
    best = replace(exercise, alpha=top[0], beta=top[1])
    references.confirm_posterior(best)
    shortfall = np.inf
    if usable:
        there = replace(exercise, alpha=returned[0], beta=returned[1])
        shortfall = best.exact.log_evidence - there.exact.log_evidence
    digits = digits_kept(float(np.abs(np.divide(returned, top) - 1).max()))
    if shortfall <= AT_THE_TOP:
        return Judged(exercise, "right", digits)
    wrong = {
        name: (np.array(right), np.array(given))
        for name, right, given in zip(("alpha", "beta"), top, returned, strict=True)
    }
    if shortfall > NEAR_THE_TOP:
        return Judged(exercise, "wrong", digits, wrong)
    remark = (
        "It ends near a maximum of the evidence, but not at it. An iteration that stops early, a "
        "coarse grid or a prior on alpha and beta would do that, and so would a small mistake."
    )
    return Judged(exercise, "inconclusive", digits, wrong, remark)


def _climb(spectrum: mistaken.Spectrum, start: tuple[float, float]) -> tuple[float, float]:
    """The maximum that the book's iteration reaches from `start`, to six digits."""
    alpha, beta = start
    for _ in range(MOST_STEPS):
        before = alpha, beta
        alpha, beta = spectrum.step(alpha, beta)
        if alpha > 1e30 or abs(alpha / before[0] - 1) + abs(beta / before[1] - 1) < 1e-11:
            break
    return float(f"{alpha:.6g}"), float(f"{beta:.6g}")  # so that a class shares one reference
