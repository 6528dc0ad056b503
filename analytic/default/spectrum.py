"""Priors that make Gaussians of one width behave as Gaussians of several.

A wide Gaussian is a smooth sum of narrow ones. So independent weights on Gaussians of width S
give the same random curves as correlated weights on Gaussians of any smaller width s, and the
wider functions cost no weights of their own.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import toeplitz

from analytic.spec.basis import LocalBasis
from analytic.spec.validation import Array

# Each doubling of the width multiplies its variance by 2^slope. At slope 1 the curves are as
# rough as a random walk, and at slope 3 as smooth as its integral.
SLOPES = (1, 2, 3, 5)
WIDEST = 1.5  # times the range of x
MAX_DOUBLINGS = 10


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The prior variance that the curve gets from Gaussians of each width."""

    widths: Array
    variances: Array
    x_range: float

    @property
    def swing(self) -> float:
        """Roughly, the variance of a random curve about its own straight line across the data.

        Gaussians much wider than the data add little to it: they are nearly straight there.
        """
        return float((self.variances / (1 + 1000 * (self.widths / self.x_range) ** 4)).sum())

    def covariance(self, basis: LocalBasis) -> Array:
        """The prior covariance of the weights on the evenly spaced Gaussians of `basis`.

        A width below the basis's own cannot be imitated: its variance goes to the basis's.
        """
        distance = (basis.centres - basis.centres[0]) / basis.width
        blur = np.maximum((self.widths / basis.width) ** 2 - 1, 1e-9)  # squared widths add
        correlation = _bell(distance**2 / blur[:, None])
        # Correlated weights add up to a larger curve than independent ones do, by this factor.
        gain = 2 * correlation @ _bell(distance**2) - 1
        return np.asarray(toeplitz((self.variances / gain) @ correlation))


def _bell(squared_distance: Array) -> Array:
    """The overlap of two Gaussians of width 1. It stops at 1e-44, short of slow subnormals."""
    return np.exp(-np.minimum(squared_distance / 4, 100))


def spectra(finest: float, x_range: float) -> list[Spectrum]:
    """The width `finest` alone, then with its doublings at each slope. Each has variance 1."""
    doublings = int(np.clip(np.log2(WIDEST * x_range / finest) + 1e-6, 0, MAX_DOUBLINGS))
    ratios = 2.0 ** np.arange(doublings + 1)
    family = [Spectrum(np.array([finest]), np.ones(1), x_range)]
    for slope in SLOPES:
        variances = ratios**slope
        family.append(Spectrum(finest * ratios, variances / variances.sum(), x_range))
    return family
