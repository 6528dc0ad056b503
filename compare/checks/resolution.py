"""What an "agree" is worth: the size of error that the sampling checks could have missed."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from analytic.distributions import Distribution
from analytic.validation import Array

POWER = 0.95


@dataclass(frozen=True)
class Resolution:
    """The smallest errors that this run would have caught 19 times in 20.

    None is smaller than the sampled moments' own error, so those always lie within it.
    """

    mean: float  # of any one weight, in posterior sds
    variance: float  # of any one weight, as a fraction
    scale: float  # of S_N as a whole, as a fraction

    def __str__(self) -> str:
        return (
            f"Sampling alone could have missed a mean off by up to {self.mean:.2g} posterior sd, "
            f"one weight's variance off by {self.variance:.1%}, or the whole covariance off by "
            f"{self.scale:.1%}. Larger errors are caught at least 19 times in 20."
        )


def find_resolution(
    draws: Array, exact: Distribution, errors: Array, limits: list[float]
) -> Resolution:
    """`errors` and `limits` are those of a mean, a variance and the overall spread, in turn."""
    M = exact.size
    detectable = (np.array(limits) + ndtri(POWER)) * errors / _response(draws, exact)
    mean, variance, scale = detectable[0], _as_factor(detectable[1]), _as_factor(detectable[2])
    exact_variance = np.diag(exact.cov)
    if np.isfinite(exact_variance).all():
        shift = (draws[:, :M].mean(axis=0) - exact.mean[:M]) / np.sqrt(exact_variance)
        ratio = draws[:, :M].var(axis=0, ddof=min(1, len(draws) - 1)) / exact_variance
        mean = max(mean, np.abs(shift).max())
        variance = max(variance, np.abs(ratio - 1).max())
    return Resolution(float(mean), float(variance), float(scale))


def _response(draws: Array, exact: Distribution) -> float:
    """Heavy tails blunt the checks: this is the share of an error in scale that they still see."""
    M, some = exact.size, draws[:: max(len(draws) // 2000, 1)]
    wider = some.copy()
    wider[:, :M] += (np.sqrt(1.01) - 1) * (some[:, :M] - exact.mean[:M])
    before, after = (np.mean(exact.whiten(values)[:, :M] ** 2) for values in (some, wider))
    return float(np.clip((after / before - 1) / 0.01, 1e-3, 1))


def _as_factor(shift: float) -> float:
    """The larger of the two factors, less 1, that move an average of 1 by `shift`."""
    return 1 / max(1 - shift, 0.01) - 1
