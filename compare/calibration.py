"""Simulation-based calibration (Talts et al., 2018) of the closed form and of the sampler.

Draw weights from the prior and data from the model. If inference is right, the true value is as
likely to fall at any rank among posterior draws. The log likelihood is ranked too, because the
weights alone would pass a "posterior" that ignores the data (Modrak et al., 2023).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

import mcmc
from analytic import InputError, Model, fit
from analytic.validation import Array, whole
from compare.checks.ranks import Uniformity, check_ranks
from compare.comparison import Comparison
from compare.findings import NOMINAL_FALSE_ALARMS, Finding, Verdict, right_if
from compare.fit import Fit
from mcmc.draws import check_seed

# Given the model, x, t and a seed: RANKED or more draws of w, and of beta if it is unknown.
Side = Callable[[Model, Array, Array, int], tuple[Array, Array | None]]

RANKED = 79  # so that the 2nd and the 78th of them bound a 95% interval exactly
THINNING = 6  # NUTS draws this far apart are as good as independent
FEWEST_REPLICATES = 50
MAX_REPLICATES = 100_000
MAX_VALUES = 10_000_000  # of Phi, which each replicate reads


def closed_form_draws(model: Model, x: Array, t: Array, seed: int) -> tuple[Array, Array | None]:
    return fit(model, x, t).sample_joint(RANKED, seed)


def sampler_draws(model: Model, x: Array, t: Array, seed: int) -> tuple[Array, Array | None]:
    draws = mcmc.sample(model, x, t, draws=RANKED * THINNING, chains=1, seed=seed, progress=False)
    return draws.w[0], None if draws.beta is None else draws.beta[0]


@dataclass(frozen=True, eq=False)
class SideRanks:
    """What the replicates show of one side. The result's `details` hold one for each."""

    name: str
    uniformity: Uniformity
    coverage: dict[str, float]  # kind of 95% band: how often it held the truth
    findings: list[Finding]


def calibrate(
    model: Model,
    x: ArrayLike,
    replicates: int = 1000,
    seed: int = 0,
    *,
    closed_form: Side = closed_form_draws,
    sampler: Side = sampler_draws,
    advance: Callable[[], None] = lambda: None,
) -> Comparison:
    """Simulate data from the model, and test that each side's posterior holds the truth.

    Args:
        model: a basis and a prior, from which weights and targets are drawn.
        x: the inputs, the same in every replicate.
        replicates: the number of simulated data sets; fewer than 50 are inconclusive.
        seed: for the simulation and the draws.
        closed_form: a function (model, x, t, seed) -> (w, beta) to replace ours. w holds 79 or
            more draws, and beta is None if the noise is known.
        sampler: likewise.
        advance: called after each replicate.

    Returns:
        A `Comparison` with `verdict`, `findings`, and the names of the `failing` sides.
    """
    x = model.basis.inputs(x)
    whole("replicates", replicates, 1, MAX_REPLICATES)
    whole("rows times weights", len(x) * model.basis.size, 0, MAX_VALUES)
    rng = np.random.default_rng(check_seed(seed))
    prior, Phi = model.prior, model.basis(x)
    grid = Fit(fit(model, x, np.zeros(len(x))), x, np.zeros(len(x))).grid
    quantities = list(fit(model, x[:0], []).distribution.names)
    sides = {"closed form": closed_form, "sampler": sampler}

    ranks = np.empty((len(sides), replicates, len(quantities) + 3), dtype=int)
    for replicate in range(replicates):
        # Written out from the model's definition: neither side takes part in the simulation.
        w, beta = prior.draw(rng)
        t = Phi @ w + rng.normal(0, beta**-0.5, len(x))
        point = grid[[rng.integers(len(grid))]]
        phi = model.basis(point)[0]
        for index, side in enumerate(sides.values()):
            ws, betas = _ranked(*side(model, x, t, int(rng.integers(2**32))), len(w))
            ws = np.vstack([w, ws])  # the truth comes first
            betas = np.full(len(ws), beta) if betas is None else np.append(beta, betas)
            squares = ((t - ws @ Phi.T) ** 2).sum(axis=1)
            log_likelihood = (len(t) * np.log(betas) - betas * squares) / 2
            curve, noise = ws @ phi, rng.normal(0, betas**-0.5)
            parameters = np.column_stack([ws, betas])[:, : len(quantities)]  # beta, if unknown
            values = np.column_stack([parameters, log_likelihood, curve, curve + noise])
            below, ties = (values[1:] < values[0]).sum(0), (values[1:] == values[0]).sum(0)
            ranks[index, replicate] = below + rng.integers(ties + 1)
            if side is closed_form_draws and phi.any():  # its bands come from a formula, not draws
                posterior = fit(model, x, t)
                for column, noisy in ((-2, False), (-1, True)):
                    low, high = posterior.predict(point, noisy).interval(0.95)
                    inside = low[0] <= values[0, column] <= high[0]
                    ranks[index, replicate, column] = RANKED // 2 if inside else 0
        advance()
    quantities.append("log likelihood")
    results = [_assess(name, r, quantities) for name, r in zip(sides, ranks, strict=True)]
    return _conclude(results, replicates)


def _conclude(sides: list[SideRanks], replicates: int) -> Comparison:
    failing = [side.name for side in sides if not all(one.passed for one in side.findings)]
    verdict: Verdict
    if failing:
        verdict, explanation = "disagree", [f"The {name} is not calibrated." for name in failing]
    elif replicates < FEWEST_REPLICATES:
        verdict = "inconclusive"
        explanation = [f"So few replicates show little: run at least {FEWEST_REPLICATES}."]
    else:
        verdict = "agree"
        explanation = [
            f"Both sides are calibrated over {replicates:,} simulated data sets.",
            "A distribution of ranks could be off by about "
            f"{sides[0].uniformity.high.max():.1%} and go unseen.",
        ]
    findings = [finding for side in sides for finding in side.findings]
    return Comparison(verdict, explanation, findings, failing=failing, details=sides)


def _ranked(w: Array, beta: Array | None, M: int) -> tuple[Array, Array | None]:
    """RANKED of a side's draws, evenly spread."""
    if np.ndim(w) != 2 or len(w) < RANKED or np.shape(w)[1] != M:
        raise InputError(f"expected draws of shape ({RANKED} or more, {M}), not {np.shape(w)}")
    picks = np.arange(RANKED) * (len(w) // RANKED)
    return w[picks], None if beta is None else beta[picks]


def _assess(side: str, ranks: Array, quantities: list[str]) -> SideRanks:
    """Each side has half the budget: half of that for the ranks, and half for the two bands."""
    uniformity = check_ranks(ranks[:, :-2], RANKED, NOMINAL_FALSE_ALARMS / 4)
    outside = [name for name, out in zip(quantities, uniformity.outside, strict=True) if out]
    detail = f"{len(outside)} of {len(quantities)} leave the simultaneous band"
    detail += f": {', '.join(outside[:12])}" if outside else ""
    findings, coverage = [Finding(f"{side}: ranks", right_if(not outside), detail)], {}
    for band, column in (("curve", ranks[:, -2]), ("observation", ranks[:, -1])):
        n, inside = len(column), int(((column >= 2) & (column <= RANKED - 2)).sum())
        tail = min(bdtr(inside, n, 0.95), bdtr(n - inside, n, 0.05))
        coverage[band] = inside / n
        detail = f"the 95% band held the truth in {inside / n:.1%} of replicates"
        passed = bool(tail >= NOMINAL_FALSE_ALARMS / 16)
        findings.append(Finding(f"{side}: {band} band", right_if(passed), detail))
    return SideRanks(side, uniformity, coverage, findings)
