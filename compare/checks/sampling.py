"""Do the draws have the claimed mean, covariance and bands, to within Monte Carlo error?

Whitened by a right claim, the draws are standard normal. Each check is a family of averages
with known expectations. The families share one false-alarm budget, by Bonferroni's rule.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, gammaincinv, ndtri

from analytic.spec.validation import Array
from compare.checks.bands import Bands, BandScores, score_bands
from compare.checks.batches import Batches
from compare.checks.finding import NOMINAL_FALSE_ALARMS, Finding
from compare.checks.target import Target

POWER = 0.95
BETA_TAILS = np.array([0.05, 0.25, 0.5])


@dataclass(frozen=True)
class Resolution:
    """The smallest errors that this run would have caught 19 times in 20."""

    mean: float  # of any one weight, in posterior sds
    variance: float  # of any one weight, as a fraction
    scale: float  # of S_N as a whole, as a fraction

    def __str__(self) -> str:
        return (
            f"Sampling alone could have missed a mean off by up to {self.mean:.2g} posterior sd, "
            f"one weight's variance off by {self.variance:.1%}, or all of S_N off by "
            f"{self.scale:.1%}. Larger errors are caught at least 19 times in 20."
        )


@dataclass(frozen=True, eq=False)
class SamplingChecks:
    findings: tuple[Finding, ...]
    resolution: Resolution
    weight_z: Array  # each weight's sampled minus claimed mean, in Monte Carlo errors
    sd_ratio: Array  # each weight's sampled over claimed sd
    whitened_cov: Array  # the identity, if the claim is right
    bands: BandScores | None

    @property
    def passed(self) -> bool:
        return all(finding.passed is not False for finding in self.findings)


def check_draws(
    w: Array, target: Target, ess: float, beta: Array | None = None, bands: Bands | None = None
) -> SamplingChecks:
    """w has shape (chain, draw, M); `beta` is the noise precision that goes with each draw."""
    chains, draws, M = w.shape
    batches = Batches(chains, draws, ess)
    w, beta = w.reshape(-1, M), None if beta is None else beta.ravel()
    z = target.whiten(w)
    radius = np.maximum(np.einsum("nj,nj->n", z, z), 1e-300)
    gaussian = target.gaussian_radius(radius)
    stretch = np.sqrt(gaussian / radius)
    z *= stretch[:, None]
    marginal = (w - target.m_N) * stretch[:, None] / target.scale
    pairs = np.triu_indices(M, 1)

    weight_means = batches.means(lambda rows: marginal[rows].mean(axis=0))
    white_means = batches.means(lambda rows: z[rows].mean(axis=0))
    weight_variances = batches.squares(lambda rows: (marginal[rows] ** 2).mean(axis=0))
    white_variances = batches.squares(lambda rows: (z[rows] ** 2).mean(axis=0))
    products = batches.means(lambda rows: (z[rows].T @ z[rows])[pairs] / len(z[rows]))
    size = batches.squares(lambda rows: gaussian[rows].mean(keepdims=True) / M)

    families = {
        "means": [weight_means.z, white_means.z],
        "covariance": [weight_variances.z, white_variances.z, products.z],
        # One test with a share to itself: a wrong factor on S_N is the commonest small error.
        "overall spread": [size.z],
    }
    band_scores = score_bands(batches, bands, w, stretch, beta) if bands else None
    if band_scores:
        families["curve band"] = [band_scores.mean, band_scores.variance, band_scores.curve_edges]
        if band_scores.observation_edges is not None:
            families["observation band"] = [band_scores.observation_edges]
    if target.gamma and beta is not None:
        families["noise precision"] = _score_beta(batches, target.gamma, beta, radius, M)

    findings, limits = [], {}
    for name, parts in families.items():
        scores = np.abs(np.concatenate(parts, axis=None))
        worst = float(scores.max())
        limit = limits[name] = batches.limit(NOMINAL_FALSE_ALARMS / len(families), len(scores))
        which = f"worst of {len(scores):,} is " if len(scores) > 1 else ""
        shown = f"{worst:.1f}" if worst < 1e4 else "over 10,000"
        detail = f"{which}{shown} Monte Carlo errors off; limit {limit:.1f}"
        findings.append(Finding(name, worst <= limit, detail, worst, limit))

    # Heavy tails blunt the checks: this is how much of an error in scale they still see.
    some = slice(None, None, max(len(radius) // 2000, 1))
    response = (target.gaussian_radius(1.01 * radius[some]) - gaussian[some]).mean() / (0.01 * M)
    response = float(np.clip(response, 1e-3, 1))
    margin = float(ndtri(POWER))
    resolution = Resolution(
        mean=(limits["means"] + margin) * float(weight_means.error.max()) / response,
        variance=_relative((limits["covariance"] + margin) * weight_variances.error / response),
        scale=_relative((limits["overall spread"] + margin) * size.error / response),
    )
    whitened_cov = np.atleast_2d(np.cov(z.T))
    sd_ratio = marginal.std(axis=0)
    return SamplingChecks(
        tuple(findings), resolution, weight_means.z, sd_ratio, whitened_cov, band_scores
    )


def _relative(shift: Array) -> float:
    """The larger of the two factors, less 1, that move an average of 1 by `shift`."""
    return float(1 / max(1 - shift.max(), 0.01) - 1)


def _score_beta(
    batches: Batches, gamma: tuple[float, float], beta: Array, radius: Array, M: int
) -> list[Array]:
    """Five quantiles of beta's Gamma posterior, and that w tightens as beta grows."""
    a_N, b_N = gamma
    low, high = gammaincinv(a_N, BETA_TAILS) / b_N, gammaincinv(a_N, 1 - BETA_TAILS[:-1]) / b_N
    tails = batches.probabilities(
        lambda rows: np.hstack([beta[rows, None] < low, beta[rows, None] > high]).mean(axis=0),
        np.append(BETA_TAILS, BETA_TAILS[:-1]),
    )
    quantile = chdtr(M, beta * radius * b_N / a_N)  # uniform: beta |R (w - m_N)|^2 is chi-squared
    moments = np.column_stack([quantile - 1 / 2, (quantile - 1 / 2) ** 2 - 1 / 12])
    joint = batches.means(lambda rows: moments[rows].mean(axis=0))
    return [tails.z, joint.z]
