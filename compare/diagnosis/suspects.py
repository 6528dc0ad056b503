"""Name a mistake only when making it reproduces the claim, or the draws."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from analytic.spec.validation import Array
from compare.checks.digits import Moments, distance, largest_error, mean_shift, near_one
from compare.checks.health import Health
from compare.checks.sampling import SamplingChecks, check_draws
from compare.checks.target import Target, precision_factor
from compare.diagnosis.mistakes import MISTAKES, FactorMistake, Problem

NONE_FITS = "No known mistake reproduces this."


class Suspect(str):
    """A sentence that says what went wrong and how to mend it. `name` is its key in MISTAKES."""

    name: str


def _suspect(name: str, factor: float = 1.0) -> Suspect:
    suspect = Suspect(MISTAKES[name].sentence.format(factor=near_one(factor)))
    suspect.name = name
    return suspect


def _candidates(problem: Problem, variances: Array) -> Iterator[tuple[Suspect, Moments]]:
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
        yield from ((_suspect(name, factor), moments) for moments in variants)


def _fit_factor(variants: Callable[[float], list[Moments]], variances: Array) -> float:
    from scipy.optimize import brentq  # slow to import, and needed only after a failure

    def gap(log_factor: float) -> float:
        return float(np.log(np.diag(variants(np.exp(log_factor))[0][1]) / variances).mean())

    return float(np.exp(brentq(gap, -20, 20, xtol=1e-11, disp=False)))


def suspects_for_claim(claim: Moments, problem: Problem) -> list[Suspect]:
    """Mistakes that account for 99% of the claim's error, and match it to 2 digits or more."""
    right = problem.m_N, problem.S_N
    tolerance, shift = min(distance(claim, right) / 100, 5e-3), mean_shift(claim, right) / 100
    scored = [
        (distance(claim, moments), suspect)
        for suspect, moments in _candidates(problem, np.diag(claim[1]))
        if mean_shift(claim, (moments[0], problem.S_N)) <= max(shift, 0.05)
    ]
    best = min((gap for gap, _ in scored), default=np.inf)
    # The table lists particular mistakes before fitted factors, and that order is kept.
    return list(dict.fromkeys(s for gap, s in scored if gap <= min(tolerance, 10 * best + 1e-9)))


def diagnose_draws(
    w: Array,
    target: Target,
    health: Health,
    sampling: SamplingChecks | None,
    problem: Problem | None,
) -> tuple[list[Suspect], list[str]]:
    """Suspects and notes for healthy draws that fail. They pass against each suspect's answer."""
    if health.problems or sampling is None or sampling.passed:
        return [], []
    if all(
        f.passed for f in sampling.findings if f.name in ("means", "covariance", "overall spread")
    ):
        return [], []  # w is right, so no mistake about m_N or S_N can be the cause
    S_N = target.root @ target.root.T / target.spread
    if problem:
        candidates = list(_candidates(problem, np.diag(S_N) * sampling.sd_ratio**2))
    else:  # the draws are the only reference, so it is the claim that is off by the factor
        factor = float(np.diag(sampling.whitened_cov).mean())
        candidates = [(_suspect("covariance-factor", 1 / factor), (target.m_N, factor * S_N))]

    mean, scored = w.mean(axis=(0, 1)), []
    for suspect, (m, S) in candidates:
        with suppress(ValueError):
            rival = replace(target, m_N=m, R=precision_factor("S_N", S, len(m)))
            if np.abs((mean - m) / rival.scale).max() < 1:  # else it is plainly not the one
                checks = check_draws(w, rival, health.min_ess)
                if checks.passed:
                    scored.append(suspect)
    if scored:
        # Draws fix a factor only roughly, so a particular mistake that fits makes it redundant.
        particular = [s for s in scored if not isinstance(MISTAKES[s.name], FactorMistake)]
        return list(dict.fromkeys(particular or scored)), []
    where = largest_error(target.whiten(mean), sampling.whitened_cov, target.R, "the sampled")
    return [], [f"{NONE_FITS} {where}"]
