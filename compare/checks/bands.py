"""The two predictive bands, from the draws and as expectations that can be scored."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from analytic.distributions import Marginal
from analytic.validation import Array, Mask
from compare.checks.batches import Batches, Scores

LEVEL = 0.95
TAIL = (1 - LEVEL) / 2


@dataclass(frozen=True, eq=False)
class Bands:
    """What the closed form predicts at some points, whose design matrix is Phi."""

    Phi: Array
    curve: Marginal
    observation: Marginal

    @cached_property
    def uncertain(self) -> Mask:
        """Where every basis function is zero, the curve is known and there is nothing to test."""
        return self.curve.scale > np.maximum(1e-100, 1e-14 * np.abs(self.curve.mean))


@dataclass(frozen=True, eq=False)
class BandDraws:
    """The exact bands, and the draws that are compared with them: each draw's curve is Phi w."""

    exact: Bands
    w: Array  # (n, columns of Phi)
    beta: Array | None  # the noise precision, (n,) or (n, points); None if it was not sampled


@dataclass(frozen=True, eq=False)
class BandScores:
    """Sampled minus exact, as z-scores. Edges have a row for low and one for high."""

    mean: Array
    curve_edges: Array
    observation_edges: Array  # no rows, if the noise was not sampled


def score_bands(drawn: BandDraws, batches: Batches) -> BandScores:
    """A band is right if each of its edges has 2.5% of the sampled distribution beyond it."""
    bands, w, beta = drawn.exact, drawn.w, drawn.beta
    scale = np.where(bands.uncertain, bands.curve.scale, 1.0)
    curve_low, curve_high = bands.curve.interval(LEVEL)
    low, high = bands.observation.interval(LEVEL)

    def deviation(rows: slice) -> Array:
        return (
            (w[rows] - w[0]).mean(axis=0) @ bands.Phi.T + (w[0] @ bands.Phi.T - bands.curve.mean)
        ) / scale

    def curve_tails(rows: slice) -> Array:
        f = w[rows] @ bands.Phi.T
        return np.array([(f < curve_low).mean(axis=0), (f > curve_high).mean(axis=0)])

    def edges(scores: Scores) -> Array:  # too much below the low edge: the sampled edge is lower
        return np.where(bands.uncertain, scores.z * np.array([[-1.0], [1.0]]), 0)

    mean = np.where(bands.uncertain, batches.means(deviation, 0, 1).z, 0)
    curve_edges = edges(batches.shares(curve_tails, TAIL))
    if beta is None:
        return BandScores(mean, curve_edges, np.empty((0, len(mean))))
    root_beta = np.sqrt(beta).reshape(len(w), -1)

    def observation_tails(rows: slice) -> Array:
        # The noise is integrated out for each draw: simulating it would only hide errors.
        f = w[rows] @ bands.Phi.T
        return np.array([ndtr(gap * root_beta[rows]).mean(axis=0) for gap in (low - f, f - high)])

    some = np.array(
        [observation_tails(slice(i, i + 1)) for i in range(0, len(w), len(w) // 64 + 1)]
    )
    variance = np.minimum(some.var(axis=0), TAIL)
    return BandScores(mean, curve_edges, edges(batches.positive(observation_tails, TAIL, variance)))


def scores_to_show(drawn: BandDraws, scores: BandScores, limit: float) -> BandScores:
    """The same for a figure, in which a curve band that is far off must look far off.

    The share beyond an edge cannot fall below zero, so its z-score levels off. Past the `limit`,
    the score therefore grows with the distance between the sampled edge and the exact one.
    """
    z, curve = scores.curve_edges, drawn.exact.curve
    if not (np.abs(z) > limit).any():
        return scores
    edges = np.array(curve.interval(LEVEL))
    with np.errstate(all="ignore"):
        distance = np.abs(sampled_bands(drawn.exact.Phi, drawn.w, None)[1] - edges)
        shares = np.nan_to_num(distance * np.array([curve.pdf(edge) for edge in edges]))
    # Only a sampled edge that lies inside the exact one empties a tail.
    empties = (np.abs(z) > limit) & (z * [[1], [-1]] > 0)
    return replace(scores, curve_edges=z * np.where(empties, np.maximum(shares / TAIL, 1), 1))


def sampled_bands(
    Phi: Array, w: Array, beta: Array | None, level: float = LEVEL
) -> tuple[Array, Array, Array | None]:
    """The mean, the curve band and the observation band, as quantiles of the draws themselves.

    Args:
        Phi: the design matrix of the points, shape (points, M).
        w: draws of the weights, shape (n, M).
        beta: each draw's noise precision, shape (n,) or (n, points). None gives no third result.
        level: the probability that each band holds.

    Returns:
        Shapes (points,), (2, points) and (2, points), with the low edge first.
    """
    every = max(len(w) // (100_000 if w.shape[1] < 100 else 10_000), 1)  # enough for a figure
    some = w[::every]
    ranks = np.round((len(some) - 1) * np.array([1 - level, 1 + level]) / 2).astype(int)

    def quantiles(noise_sd: Array) -> Array:
        noise = np.random.default_rng(0).standard_normal(len(some))
        noise_sd = np.broadcast_to(noise_sd, (len(Phi), len(some)))
        edges = np.empty((2, len(Phi)))
        for start in range(0, len(Phi), 16):
            points = slice(start, start + 16)
            values = Phi[points] @ some.T + noise_sd[points] * noise
            edges[:, points] = np.sort(values)[:, ranks].T
        return edges

    mean, curve = Phi @ w.mean(axis=0), quantiles(np.zeros(1))
    if beta is None:
        return mean, curve, None
    return mean, curve, quantiles(1 / np.sqrt(beta[::every].T))
