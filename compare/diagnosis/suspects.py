"""Name a mistake only when making it reproduces the answer."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Self

import numpy as np

from analytic.validation import Array
from compare.checks.digits import Moments, distance, last_digit
from compare.diagnosis.direction import near_one
from compare.diagnosis.mistakes import MISTAKES, FactorMistake, Problem


class Suspect(str):
    """A sentence that says what went wrong and how to mend it. `name` is the mistake's key."""

    name: str
    fitted: bool  # a factor of unknown size, which a particular mistake would make redundant

    @classmethod
    def of(cls, name: str, sentence: str, fitted: bool = False) -> Self:
        suspect = cls(sentence)
        suspect.name, suspect.fitted = name, fitted
        return suspect


def mistaken_answers(problem: Problem, variances: Array) -> Iterator[tuple[Suspect, Moments]]:
    """Every answer that a known mistake gives; factors are fitted to S_N's diagonal."""
    for name, mistake in MISTAKES.items():
        factor, variants = 1.0, []
        # A mistake that is impossible here, or gives a singular matrix, is no suspect.
        with suppress(ValueError), np.errstate(all="ignore"):
            if isinstance(mistake, FactorMistake):
                factor = _fit_factor(partial(mistake.variants, problem), variances)
                variants = mistake.variants(problem, factor)
            else:
                variants = mistake.variants(problem)
        sentence = mistake.sentence.format(factor=near_one(factor))
        suspect = Suspect.of(name, sentence, isinstance(mistake, FactorMistake))
        yield from ((suspect, moments) for moments in variants)


def _fit_factor(variants: Callable[[float], list[Moments]], variances: Array) -> float:
    from scipy.optimize import brentq  # slow to import, and needed only after a failure

    def gap(log_factor: float) -> float:
        return float(np.log(np.diag(variants(np.exp(log_factor))[0][1]) / variances).mean())

    return float(np.exp(brentq(gap, -20, 20, xtol=1e-11, disp=False)))


def suspects_for_claim(claim: Moments, problem: Problem) -> list[Suspect]:
    """Mistakes that account for 99% of the claim's error, and match it to 2 digits or more."""
    sd = problem.exact.weights.scale

    def shift(mean: Array) -> float:  # a small relative error can be many sds
        return float(np.abs((claim[0] - mean) / sd).max())

    error, rounding = distance(claim, (problem.m_N, problem.S_N)), last_digit(*claim)
    tolerance = min(max(error / 100, min(rounding, error / 10)), 5e-3)
    allowed_shift = max(shift(problem.m_N) / 100, 0.05, shift(claim[0] * (1 + rounding)))
    scored = [
        (distance(claim, moments), suspect)
        for suspect, moments in mistaken_answers(problem, np.diag(claim[1]))
        if shift(moments[0]) <= allowed_shift
    ]
    best = min((gap for gap, _ in scored), default=np.inf)
    # The table lists particular mistakes before fitted factors, and that order is kept.
    return list(dict.fromkeys(s for gap, s in scored if gap <= min(tolerance, 10 * best + 1e-9)))
