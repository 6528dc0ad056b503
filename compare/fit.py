"""The closed form on one data set: where to show it, whether it fits, and if not, what to do."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analytic import (
    GaussianBasis,
    InputError,
    Model,
    PolynomialBasis,
    Posterior,
    Predictive,
    default_model,
    fit,
    leave_one_out,
)
from analytic.basis import LocalBasis
from analytic.default.derive import unexplained_variance
from analytic.validation import MAX_WEIGHTS, Array, Indices, Mask
from compare.checks.bands import Bands
from compare.checks.goodness import Goodness, assess_fit

ROWS_SHOWN = 40  # with several inputs there is no grid, so bands stand at rows of the data
# The most points on a grid: where each meets every draw, and where the closed form is alone.
CHECKED_POINTS, DRAWN_POINTS = 401, 4 * MAX_WEIGHTS + 1
HELPS = 0.9  # a remedy must leave less than this share of the unexplained variance
WORTHWHILE = 1.3  # the factor by which logarithms must raise the held-out density
MOST_ROWS_TRIED = 5000
PARTS = (4, 16, 64, 256)  # a shorter stretch is the last of so many equal parts of the range of x
FEWEST_ROWS = 50  # in such a stretch


@dataclass(frozen=True, eq=False)
class Fit:
    """A posterior together with its data: what the figures of a fit take.

    Attributes:
        posterior: from `analytic.fit`.
        x: the inputs that it was fitted to.
        t: the targets.
        cover: (low, high), a range of x for the bands to reach as well.
        most_points: on the grid, which has four for each weight and at least 101.
    """

    posterior: Posterior
    x: Array
    t: Array
    cover: tuple[float, float] | None = None
    most_points: int = CHECKED_POINTS

    def __post_init__(self) -> None:
        x, t = self.posterior.model.basis.data(self.x, self.t)
        object.__setattr__(self, "x", x)
        object.__setattr__(self, "t", t)

    @property
    def several_inputs(self) -> bool:
        """Whether x has more than one column."""
        return self.x.ndim == 2 and self.x.shape[1] > 1

    def position(self, x: Array) -> Array:
        """Where points lie along a figure's axis: x, or the predicted mean for several inputs."""
        return self.posterior.predict(x).mean if self.several_inputs else x.ravel()

    @cached_property
    def goodness(self) -> Goodness | None:
        """Whether the model fits, by leave-one-out predictions; None without data."""
        if not len(self.t):
            return None
        held_out = leave_one_out(self.posterior, self.x, self.t)
        inputs = self.x if self.several_inputs else None
        noise_variance = self.posterior.noise_variance
        goodness = assess_fit(held_out, self.t, self.position(self.x), inputs, noise_variance)
        advice = logarithms(self.x, self.t, held_out)
        if goodness.flaw == "pattern" and not advice:
            advice = remedy(self.posterior, self.x, self.t, held_out)
        return replace(goodness, sentence=f"{goodness.sentence} {advice}".strip())

    @cached_property
    def rows_shown(self) -> Indices:
        """Up to ROWS_SHOWN rows of the data, evenly spread in the order of `position`."""
        order = np.argsort(self.position(self.x))
        return order[np.linspace(0, len(order) - 1, min(ROWS_SHOWN, len(order))).astype(int)]

    @cached_property
    def grid(self) -> Array:
        """The points at which the bands are checked and drawn."""
        basis = self.posterior.model.basis
        if self.several_inputs:
            return self.x[self.rows_shown] if len(self.x) else np.eye(self.x.shape[1])
        ends = [*(self.cover or ()), *((self.x.min(), self.x.max()) if len(self.x) else ())]
        if isinstance(basis, LocalBasis) and not (basis.span and len(set(ends)) > 1):
            ends += [basis.centres.min(), basis.centres.max()]
        low, high = min(ends, default=0.0), max(ends, default=0.0)
        if low == high:
            reach = basis.scale if isinstance(basis, PolynomialBasis) else 1.0
            reach = basis.width if isinstance(basis, LocalBasis) else reach
            low, high = low - reach, high + reach
        if isinstance(basis, LocalBasis) and basis.span:
            low, high = np.clip([low, high], *basis.span)
        grid = np.linspace(low, high, int(np.clip(4 * basis.size + 1, 101, self.most_points)))
        return grid[:, None] if self.x.ndim == 2 else grid

    def in_detail(self) -> "Fit":
        """This fit, on a grid that follows the finest curve. Checking draws there would be slow."""
        return replace(self, most_points=DRAWN_POINTS)

    def bands(self, posterior: Posterior | None = None) -> Bands:
        """The bands on the grid: of this fit, or of a claim about it."""
        posterior = posterior or self.posterior
        curve, observation = (posterior.predict(self.grid, noise) for noise in (False, True))
        return Bands(posterior.model.basis(self.grid), curve, observation)


def extrapolated(points: Array, x: Array) -> Mask:
    """For each of `points`, whether any of its inputs lies outside that input's range in x."""
    if len(x) == 0:
        return np.ones(len(points), dtype=bool)
    x = x.reshape(len(x), -1)
    points = points.reshape(len(points), x.shape[1])
    return np.asarray(((points < x.min(axis=0)) | (points > x.max(axis=0))).any(axis=1))


def logarithms(x: Array, t: Array, held_out: Predictive) -> str:
    """A sentence, if t spans powers of ten and is better predicted by way of its logarithm."""
    if x.size > len(x) or len(t) < FEWEST_ROWS / 5 or not _is_spread_over_decades(t):
        return ""
    x, which = x.ravel(), "the logarithm of y, as a column of its own"
    if _is_spread_over_decades(x):
        x, which = np.log(x), "the logarithms of x and y, as columns of their own"
    rows = np.lexsort((t, x))[:: len(t) // MOST_ROWS_TRIED + 1]
    x, log_t = x[rows], np.log(t[rows])
    try:
        others = leave_one_out(fit(default_model(x, log_t), x, log_t), x, log_t)
    except InputError:  # x is constant
        return ""
    with np.errstate(divide="ignore"):
        gain = np.median(np.log(others.pdf(log_t)) - log_t - np.log(held_out.pdf(t)[rows]))
    if not gain > np.log(WORTHWHILE):
        return ""
    return (
        f"The data span powers of ten. Fit {which}: a typical held-out point is then "
        f"{min(np.exp(gain), 1e6):,.1f} times as probable."
    )


def _is_spread_over_decades(values: Array) -> bool:
    """Whether they are positive, and crowd at the low end of a hundredfold range."""
    middle, high = np.quantile(values, [0.5, 0.95])
    return bool(0 < 100 * values.min() < values.max() and high > 4 * middle)


def remedy(posterior: Posterior, x: Array, t: Array, held_out: Predictive) -> str:
    """A sentence on how to mend a missed pattern. For one x, each remedy is tried first.

    `held_out` predicts each of t from the others.
    """
    if x.size > len(x):
        return "Add an input column for it: a product of two inputs, or one's square or logarithm."
    # A residual is too small, and a held-out error too large, by the same factor.
    unexplained = (t - posterior.predict(x).mean) * (t - held_out.mean)
    x, now = x.ravel(), float(unexplained.mean())

    tried = {}
    if not _is_default(posterior.model, x, t):
        tried["Use the default model, with no model options"] = _noise_left(x, t)
    least = _spans_powers_of_ten(x)
    if least is not None:
        advice = "Fit against the logarithm of x, as a column of its own"
        if x.min() == 0:
            advice += f", with {least / 10:g} in place of 0"
        tried[advice] = _noise_left(np.log(np.where(x > 0, x, least / 10)), t)
    if tried and min(tried.values()) < HELPS * now:
        advice = min(tried, key=tried.__getitem__)
        return f"{advice}: that {_gain(now, tried[advice])}."
    return _shorter_stretch(x, t, unexplained)


def _shorter_stretch(x: Array, t: Array, unexplained: Array) -> str:
    """The longest stretch that does about as well as any: it gets all the weights to itself."""
    found: list[tuple[float, int, str]] = []  # the share of the variance left, parts, in words
    for parts in PARTS:
        rows = x >= x.max() - np.ptp(x) / parts
        if rows.sum() < FEWEST_ROWS:
            break
        before, after = float(unexplained[rows].mean()), _noise_left(x[rows], t[rows])
        if found and after / before > HELPS * found[-1][0]:
            break
        if after < HELPS * before:
            found.append((after / before, parts, _gain(before, after)))
    if not found:
        return "A finer basis does not remove it: the noise may be correlated, or an input missing."
    _, parts, gain = found[-1]
    return (
        f"It is too fine for {MAX_WEIGHTS} weights over this range, so fit a shorter stretch of "
        f"x: the last 1/{parts} alone {gain}."
    )


def _is_default(model: Model, x: Array, t: Array) -> bool:
    """Whether the basis is as fine as the default's. A `cover` may have added centres."""
    if not isinstance(model.basis, GaussianBasis) or model.prior.is_diagonal:
        return False
    default = default_model(x, t).basis
    return isinstance(default, GaussianBasis) and default.width == model.basis.width


def _spans_powers_of_ten(x: Array) -> float | None:
    """The least positive x, if none is negative and the largest is 100 times as large or more."""
    if x.min() < 0 or x.max() == 0:
        return None
    least = float(x[x > 0].min())
    return least if x.max() >= 100 * least else None


def _noise_left(x: Array, t: Array) -> float:
    try:
        return unexplained_variance(x, t)
    except InputError:  # x or t is constant on these rows
        return np.inf


def _gain(before: float, after: float) -> str:
    return f"brings the noise sd from {before**0.5:.3g} to {after**0.5:.3g}"
