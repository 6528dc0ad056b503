"""The two predictive bands, from the draws and as expectations that can be scored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from analytic.exact.predictive import Predictive
from analytic.spec.validation import Array, Mask
from compare.checks.batches import Batches, Scores

LEVEL = 0.95
TAIL = (1 - LEVEL) / 2


@dataclass(frozen=True, eq=False)
class Bands:
    """What the closed form predicts at some points, whose design matrix is Phi."""

    Phi: Array
    curve: Predictive
    observation: Predictive

    @cached_property
    def uncertain(self) -> Mask:
        """Where every basis function is zero, the curve is known and there is nothing to test."""
        return self.curve.scale > 1e-100


@dataclass(frozen=True, eq=False)
class BandScores:
    """Sampled minus exact, in Monte Carlo errors. Edges have a row for low and one for high."""

    mean: Array
    variance: Array
    curve_edges: Array
    observation_edges: Array | None


def score_bands(
    batches: Batches, bands: Bands, w: Array, stretch: Array, beta: Array | None
) -> BandScores:
    """A band is right if each of its edges has 2.5% of the sampled distribution beyond it."""
    curve = bands.curve
    scale = np.where(bands.uncertain, curve.scale, 1.0)
    curve_low, curve_high = curve.interval(LEVEL)
    low, high = bands.observation.interval(LEVEL)

    def deviation(rows: slice) -> Array:
        weight = stretch[rows] / len(stretch[rows])
        return (weight @ w[rows] @ bands.Phi.T - weight.sum() * curve.mean) / scale

    def square(rows: slice) -> Array:
        deviations = (w[rows] @ bands.Phi.T - curve.mean) * stretch[rows, None]
        return np.einsum("ng,ng->g", deviations, deviations) / (len(deviations) * scale**2)

    def curve_tails(rows: slice) -> Array:
        f = w[rows] @ bands.Phi.T
        return np.array([(f < curve_low).mean(axis=0), (f > curve_high).mean(axis=0)])

    def observation_tails(rows: slice) -> Array:
        # The noise is integrated out for each draw: simulating it would only hide errors.
        assert beta is not None
        f, root_beta = w[rows] @ bands.Phi.T, np.sqrt(beta[rows, None])
        return np.array([ndtr(gap * root_beta).mean(axis=0) for gap in (low - f, f - high)])

    def edges(scores: Scores) -> Array:  # too much below the low edge: the sampled edge is lower
        return scores.z * np.array([[-1.0], [1.0]]) * bands.uncertain

    return BandScores(
        batches.means(deviation).z * bands.uncertain,
        batches.squares(square).z * bands.uncertain,
        edges(batches.probabilities(curve_tails, TAIL)),
        None if beta is None else edges(batches.probabilities(observation_tails, TAIL)),
    )


def sampled_bands(
    Phi: Array, w: Array, beta: Array | None, level: float = LEVEL
) -> tuple[Array, Array, Array | None]:
    """The mean, the curve band and the observation band, as quantiles of the draws themselves."""
    every = max(len(w) // 100_000, 1)  # more would not move a line on a figure
    noise = None
    if beta is not None:
        noise = np.random.default_rng(0).standard_normal(len(w[::every])) / np.sqrt(beta[::every])
    curve, observation = np.empty((2, 2, len(Phi)))
    n = len(w[::every])
    ranks = np.round((n - 1) * np.array([1 - level, 1 + level]) / 2).astype(int)
    for start in range(0, len(Phi), 16):
        points = slice(start, start + 16)
        f = Phi[points] @ w[::every].T
        curve[:, points] = np.sort(f)[:, ranks].T
        if noise is not None:
            observation[:, points] = np.sort(f + noise)[:, ranks].T
    return Phi @ w.mean(axis=0), curve, None if noise is None else observation
