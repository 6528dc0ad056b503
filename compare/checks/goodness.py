"""Does the model fit the data? A separate question from whether the two solutions agree.

Each point is predicted from all the others, and its error is turned into a score z that is
standard normal if the model is right. A flaw is named only if it is both unlikely by chance and
large enough to matter: with a million rows, every model is measurably wrong.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.fft import dct
from scipy.special import betaincc, chdtr, chdtrc, erf, ndtr, ndtri, stdtr

from analytic.predictive import Predictive
from analytic.validation import Array, Indices
from compare.checks.shape import legendre_means

LEVELS = (0.5, 0.8, 0.95)
FEWEST_ROWS = 8
UNLIKELY = 0.002  # for each test; together they fault a right model in about 1% of data sets

# How large a flaw must be.
TOO_NARROW, TOO_WIDE = 1.25, 0.8  # the root mean square of z
PATTERN = 0.1  # the share of the variance of z that the inputs explain
UNEVEN = 0.05  # the same for |z|: a noise sd half as large again on one side explains this much
HEAVY = 1.31  # rms over mean of |z|: 1.25 for a Gaussian, 1.36 for Student's t with 5 dof
FAR = 0.02  # the share of the sum of z^2 that one point holds
SHAPE = 0.12  # the mean of a Legendre polynomial, in its sds; Gamma(10) noise gives about this much
MISCOVERED = 0.3  # between the 50% band's level and the share of the points that it holds


@dataclass(frozen=True, eq=False)
class Goodness:
    """How well a model predicts each of its N points from the others.

    `residuals` (N,) are the errors as normal scores. `coverage` maps the level of an observation
    band to the share of the points inside it. `flaw` is "too narrow", "too wide", "pattern",
    "uneven noise", "outliers", "not Gaussian" or None, and `sentence` says the same in words.
    """

    residuals: Array
    coverage: dict[float, float]
    flaw: str | None
    sentence: str


MOST_GROUPS = 2**17  # beyond this, neighbouring values count as tied


MOST_ROWS = 20_000  # with several inputs, a flaw large enough to name is plain in this many


@dataclass(frozen=True, eq=False)
class Axis:
    """The points in order of one quantity. Tied points share a group, and so have no order."""

    name: str
    rows: Indices | slice  # the points that are used
    group: Indices  # for each of them, from 0 upwards

    @classmethod
    def along(cls, name: str, quantity: Array, rows: Indices | slice) -> Self:
        """The axis of `quantity` (N,), over the given rows of it."""
        distinct, group = np.unique(quantity[rows], return_inverse=True)
        if len(distinct) > MOST_GROUPS:
            group = group * MOST_GROUPS // len(distinct)
        return cls(name, rows, group)

    def chance_of_trend(self, values: Array, share: float, cosines: int, dof: float) -> float:
        """The chance that noise would vary as smoothly along this axis as `values` (N,) do.

        The values, worth `dof` independent ones, are regressed on the slowest k = 1, 2, 4, ...
        `cosines` along the axis. A regression counts only if its adjusted R^2 exceeds `share`.
        """
        centred = values[self.rows] - values[self.rows].mean()
        N, total = min(len(centred), dof), centred @ centred
        sizes = np.bincount(self.group)
        most = min(cosines, len(sizes) - 1, int(N // 2))
        if most == 0 or total == 0:
            return 1.0
        # Dividing by the root of its size gives each group's sum the variance of one value.
        weights = dct(np.bincount(self.group, centred) / np.sqrt(sizes), norm="ortho")[1:]
        k = np.unique([*2 ** np.arange(most.bit_length()), most])
        R2 = np.cumsum(weights**2)[k - 1] / total
        return float(len(k) * _chance(R2, k, N, share).min())


def assess_fit(
    held_out: Predictive,
    t: Array,
    position: Array,
    inputs: Array | None = None,
    noise_variance: float = np.inf,
) -> Goodness:
    """Name the first flaw that the held-out errors show. The order of the rows plays no part.

    `held_out` predicts each of t (N,) from the others. `position` (N,) places the points along
    the curve: x, or the predicted mean if there are several `inputs` (N, D). The model's
    `noise_variance` tells how far the errors depend on each other; without it, they do not.
    """
    z = (t - held_out.mean) / held_out.scale
    if held_out.dof < 1e4:  # beyond that, Student's t is normal
        tail = Predictive(np.zeros(1), np.ones(1), held_out.dof).cdf(-np.abs(z))
        z = -np.sign(z) * ndtri(np.maximum(tail, 1e-300))
    coverage = {level: float(np.mean(np.abs(z) <= ndtri((1 + level) / 2))) for level in LEVELS}
    # Points that decide their own fit share their errors. Each counts as 1 - h, for its leverage
    # h, which leaves N - gamma independent errors (PRML eq. 3.95).
    dof = max(float(np.minimum(noise_variance / held_out.scale**2, 1).sum()), 1.0)
    flaw, finding = _first_flaw(z, dof, coverage, position, inputs)
    holds = (
        f"The 95% observation band holds {coverage[0.95]:.0%} of held-out points, "
        f"and the 50% band {coverage[0.5]:.0%}."
    )
    return Goodness(z, coverage, flaw, f"{finding}. {holds}")


def _first_flaw(
    z: Array, dof: float, coverage: dict[float, float], position: Array, inputs: Array | None
) -> tuple[str | None, str]:
    """A pattern also looks like uneven noise, and that like heavy tails: hence the order."""
    N = len(z)
    rms = float(np.sqrt(np.mean(z**2)))
    size = f"held-out errors are {rms:.2f} times as large as the model expects"
    undecided = f"With N = {N} there are too few points to tell if the model fits"
    heavy_tails = N >= FEWEST_ROWS and _has_heavy_tails(z, dof)
    # A few far points can move the rms a long way, while the bands suit all the others.
    few_to_blame = heavy_tails and np.median(np.abs(z)) < TOO_NARROW * ndtri(0.75)

    if rms > TOO_NARROW and chdtrc(dof, dof * rms**2) < UNLIKELY and not few_to_blame:
        return "too narrow", f"The model does not fit; its bands are too narrow: {size}"
    if N < FEWEST_ROWS:
        return None, undecided
    # Shared errors are less often all small than all large, so here they count for more.
    count = (N + dof) / 2
    if rms < TOO_WIDE and chdtr(count, count * rms**2) < UNLIKELY and not heavy_tails:
        return "too wide", f"The bands are too wide: {size}"

    axes = axes_of(position, inputs, z)
    if inputs is not None and (product := explaining_product(z, inputs, PATTERN, UNLIKELY)):
        return "pattern", f"The model misses a pattern: its errors follow {product}"
    if axis := _explaining_axis(z, axes, PATTERN, N // 2, N):
        return "pattern", f"The model misses a pattern: its errors are alike at nearby {axis.name}"
    # Only slow changes count here, since one far point lifts the errors of its neighbours too.
    if axis := _explaining_axis(np.abs(z), axes, UNEVEN, int(dof // 12), dof):
        return "uneven noise", (
            f"The noise is not constant, so the bands are too wide at some {axis.name} "
            "and too narrow at others"
        )
    shape = _other_shape(z, dof)
    if heavy_tails and not (shape and _is_lopsided(z)):
        return "outliers", (
            "The noise has heavier tails than the model's: a few points lie far out, and the "
            "rest closer in than the bands suggest"
        )
    if shape:
        return "not Gaussian", f"The noise is not Gaussian, so the bands mislead: it is {shape}"
    if abs(coverage[0.5] - 0.5) > MISCOVERED:
        return None, undecided
    return None, "No flaw was found in the fit"


def _other_shape(z: Array, dof: float) -> str | None:
    """How the errors' shape differs from a Gaussian's, by the same smooth test as for draws."""
    v = erf((z - z.mean()) / (np.sqrt(2) * z.std() + 1e-300))
    skew, tails = legendre_means(v)[2:] * np.sqrt([7, 9])
    limit = max(SHAPE, -ndtri(UNLIKELY / 2) / np.sqrt(dof))
    if max(abs(skew), abs(tails)) <= limit:
        return None
    if abs(skew) > limit:
        return f"skewed, with its long tail {'above' if np.mean(v) < 0 else 'below'} the curve"
    return "more peaked than a Gaussian" if tails > 0 else "flat-topped, or has two humps"


def _is_lopsided(z: Array) -> bool:
    """Whether the middle 80% are skewed too, so that a few far points are not the whole story."""
    if np.sqrt(np.mean(z**2)) > 1.5 * np.abs(z).mean():  # such points bend the fit, and so the rest
        return False
    low, middle, high = np.quantile(z, [0.1, 0.5, 0.9])
    return bool(abs(low + high - 2 * middle) > max(0.15, 2.5 / np.sqrt(len(z))) * (high - low))


def _explaining_axis(
    values: Array, axes: list[Axis], share: float, cosines: int, dof: float
) -> Axis | None:
    """The axis that explains the values most surely, if it explains `share` beyond chance."""
    chances = [axis.chance_of_trend(values, share, cosines, dof) for axis in axes]
    if min(chances) * len(axes) < 2 * UNLIKELY:
        return axes[int(np.argmin(chances))]
    return None


def _has_heavy_tails(z: Array, dof: float) -> bool:
    """Whether many points lie somewhat far out, or one lies very far out."""
    N, distance = len(z), np.abs(z)
    farthest = distance.max()
    if farthest < 2.5:  # whatever their shape, such errors are no surprise to the model
        return False
    rms = np.sqrt(np.mean(z**2))
    # Geary's ratio. For Gaussian errors its logarithm is nearly normal (the Bonett-Seier test);
    # Student's t allows for its longer tail when the points are few.
    ratio = rms / distance.mean()
    score = np.log(ratio / np.sqrt(np.pi / 2)) * np.sqrt(dof + 2) / 0.266
    many = ratio > HEAVY and stdtr(dof, -score) < UNLIKELY
    # Where the bands are too narrow throughout, "far" is measured against the other points.
    others = np.sqrt(max(N * rms**2 - farthest**2, 0) / (N - 1))
    chance_of_one = 2 * N * ndtr(-farthest / max(others, 1))
    one = farthest**2 > FAR * N * rms**2 and chance_of_one < UNLIKELY
    return bool(many or one)


def axes_of(position: Array, inputs: Array | None, z: Array) -> list[Axis]:
    """The axis of x; or, for several `inputs`, those of the predicted mean and of each input."""
    if inputs is None:
        return [Axis.along("values of x", position, slice(None))]
    # Equal rows are tied, though rounding may have set their predicted means apart.
    mean = np.round((position - position.min()) / (np.ptp(position) or 1), 8)
    step = -(-len(z) // MOST_ROWS)
    rows = np.lexsort((z, mean))[step // 2 :: step]
    axes = [Axis.along("predicted means", mean, rows)]
    for j, column in enumerate(inputs.T, start=1):
        axes.append(Axis.along(f"values of input {j}", column, rows))
    return axes


def explaining_product(z: Array, inputs: Array, share: float, unlikely: float) -> str | None:
    """In words, the product of two of the `inputs` (N, D) that explains `share` of z, if any."""
    N, D = inputs.shape
    u = inputs - inputs.mean(axis=0)
    u /= np.maximum(np.abs(u).max(axis=0), 1e-300)
    z = z - z.mean()
    # Entry (i, j) of each matrix belongs to the product u_i u_j, which is never formed.
    covariance = (u.T * z) @ u
    squares = (u**2).T @ u**2
    spread = squares - (u.T @ u) ** 2 / N
    varies = spread > 1e-9 * squares  # the square of an input of -1 and 1 does not
    R2 = np.divide(covariance**2, spread * (z @ z), out=np.zeros((D, D)), where=varies)
    i, j = sorted(np.unravel_index(np.argmax(R2), R2.shape))
    products = D * (D + 1) / 2
    if products * _chance(R2[i, j], 1, N, share) >= unlikely:
        return None
    if i == j:
        return f"the square of input {i + 1}"
    return f"the product of inputs {i + 1} and {j + 1}"


def _chance(R2: Array, k: Indices | int, N: float, share: float) -> Array:
    """The F test of k regressors on N points; 1 where they explain no more than `share`."""
    adjusted = 1 - (1 - R2) * (N - 1) / (N - 1 - k)
    return np.where(adjusted > share, betaincc(k / 2, (N - 1 - k) / 2, np.minimum(R2, 1)), 1.0)
