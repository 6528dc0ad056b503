"""What to do about a pattern that the model misses. For one x, each remedy is tried first."""

import numpy as np

from analytic import GaussianBasis, InputError, Model, Posterior, Predictive, default_model
from analytic.default.model import unexplained_variance
from analytic.validation import MAX_WEIGHTS, Array

HELPS = 0.9  # a remedy must leave less than this share of the unexplained variance
PARTS = (4, 16, 64, 256)  # a shorter stretch is the last of so many equal parts of the range of x
FEWEST_ROWS = 50  # in such a stretch


def remedy(posterior: Posterior, x: Array, t: Array, held_out: Predictive) -> str:
    """One sentence. `held_out` predicts each of t from the others."""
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
