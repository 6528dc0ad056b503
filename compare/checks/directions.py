"""Are the mean and the spread right along the worst direction?

With many weights, a fault along one direction is spread too thinly over the entries of the
moments to show in any of them. So one half of the draws chooses the direction, and the other
half is tested along it. The choice then costs no false alarms.
"""

import numpy as np
from scipy.special import erf

from analytic.validation import Array
from compare.checks.batches import Batches, Scores

HALF = 0.45  # of each chain. The gap between the halves keeps them independent.
# erf(|z| / sqrt 2) is uniform on [0, 1] for a standard normal z.
UNIFORM_VARIANCE = 1 / 12
SLOPE = 1 / (2 * np.pi)  # of its mean, against the variance of z
MARGIN = 1.25  # for the scatter of an eigenvector about its large-sample limit


def score_shift(white: Array, batches: Batches) -> Scores:
    """The mean of each half along the direction of the other's mean: two scores.

    `white` holds the whitened weights, with shape (chain, draw, M).
    """
    halves = _halves(white)
    shifts = [half.mean(axis=(0, 1)) for half in halves[::-1]]
    along = [h @ d / (np.linalg.norm(d) or 1) for h, d in zip(halves, shifts, strict=True)]
    projections = np.stack(along, axis=-1).reshape(-1, 2)
    return _of_a_half(halves[0], batches).means(lambda rows: projections[rows].mean(axis=0), 0, 1)


def detectable_shift(scores: Scores, z: float, M: int) -> float:
    """The shift along one direction, in sds, that is expected to score `z`.

    Of a shift d, the chosen direction sees d^2 / sqrt(d^2 + M / n).
    """
    error = float(scores.error.mean())
    seen, noise = z * error, (M - 1) * error**2
    return MARGIN * float(np.sqrt((seen**2 + np.sqrt(seen**4 + 4 * seen**2 * noise)) / 2))


def score_directions(white: Array, batches: Batches) -> Scores:
    """The spread of each half along the other's narrowest and widest directions: four scores.

    `white` holds the whitened weights, with shape (chain, draw, M).
    """
    first, second = _halves(white)
    projections = np.hstack([_along_extremes(first, second), _along_extremes(second, first)])
    sizes = erf(np.abs(projections) / np.sqrt(2))  # bounded, so that no fault inflates its error
    half = _of_a_half(first, batches)
    return half.means(lambda rows: sizes[rows].mean(axis=0), 0.5, UNIFORM_VARIANCE)


def detectable_change(scores: Scores, z: float, M: int) -> float:
    """The relative change of variance along one direction that is expected to score `z`.

    The chosen direction is only partly the true one. For a change theta, with gamma = M / n, their
    squared cosine is (1 - gamma / theta^2) / (1 + gamma / theta) (Paul, 2007).
    """
    error = float(np.median(scores.error))
    seen, gamma = z * error / SLOPE, (M - 1) * error**2 / UNIFORM_VARIANCE
    return MARGIN * float(seen + np.sqrt(seen**2 + 4 * gamma * (1 + seen))) / 2


def slowest_direction(white: Array) -> Array:
    """The second halves, shape (chain, draw), along the direction in which the first move least."""
    first, second = _halves(white)
    moves = first - first.mean(axis=1, keepdims=True)
    return _along_extremes(moves, second)[:, 0].reshape(second.shape[:2])


def _halves(white: Array) -> tuple[Array, Array]:
    length = max(int(HALF * white.shape[1]), 1)
    first, second = (
        np.fmin(np.fmax(half, -1e6), 1e6) for half in (white[:, :length], white[:, -length:])
    )
    return first, second


def _of_a_half(half: Array, whole: Batches) -> Batches:
    return Batches(len(half), half.shape[1], HALF * whole.ess, whole.reference_error)


def _along_extremes(choosing: Array, tested: Array) -> Array:
    rows = choosing.reshape(-1, choosing.shape[2])
    eigenvectors = np.linalg.eigh(rows.T @ rows)[1]
    return (tested @ eigenvectors[:, [0, -1]]).reshape(-1, 2)
