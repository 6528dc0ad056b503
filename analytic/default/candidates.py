"""The bases that the default model chooses among, and the priors that their weights may have."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import toeplitz

from analytic.basis import (
    Basis,
    GaussianBasis,
    LinearBasis,
    LocalBasis,
    PolynomialBasis,
    SigmoidBasis,
)
from analytic.validation import MAX_WEIGHTS, Array, InputError, positive, whole

# Each doubling of the width multiplies its variance by 2^slope. At slope 1 the curves are as
# rough as a random walk, at 3 as smooth as its integral, and at 5 as smooth as the next.
SLOPES = (1, 2, 3, 5)
MAX_WIDTH_RATIO = 1.5  # to the range of x; a wider Gaussian adds nothing to the linear trend
MAX_DOUBLINGS = 10  # enough to go from the finest basis to that width


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The prior variance that the curve gets from Gaussians of each width.

    A wide Gaussian is a smooth sum of narrow ones. So independent weights on Gaussians of width S
    give the same random curves as correlated weights on Gaussians of any smaller width s, and the
    wider functions cost no weights of their own.
    """

    widths: Array
    variances: Array
    x_range: float

    @property
    def detrended_variance(self) -> float:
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
        correlation = _overlap(distance**2 / blur[:, None])
        # Correlated weights add up to a larger curve than independent ones do, by this factor.
        gain = 2 * correlation @ _overlap(distance**2) - 1
        return np.asarray(toeplitz((self.variances / gain) @ correlation))


def _overlap(squared_distance: Array) -> Array:
    """The overlap of two Gaussians of width 1. It stops at 1e-44, short of slow subnormals."""
    return np.exp(-np.minimum(squared_distance / 4, 100))


def spectra(finest: float, x_range: float) -> list[Spectrum]:
    """The width `finest` alone, then with its doublings at each slope. Each has variance 1."""
    doublings = int(np.clip(np.log2(MAX_WIDTH_RATIO * x_range / finest) + 1e-6, 0, MAX_DOUBLINGS))
    ratios = 2.0 ** np.arange(doublings + 1)
    family = [Spectrum(np.array([finest]), np.ones(1), x_range)]
    for slope in SLOPES:
        variances = ratios**slope
        family.append(Spectrum(finest * ratios, variances / variances.sum(), x_range))
    return family


Interval = tuple[float, float]

KINDS = ("gaussian", "sigmoid", "polynomial", "linear")
# Gaps between centres, across the data: each about sqrt(2) times the one before. With its
# margins, the last fills the limit on weights.
GAPS = (1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 90, 128, 181, 256, 330, 410)
MAX_DEGREE = 12  # higher powers are so nearly collinear that local functions serve better
MARGIN = 0.1  # of the data's range, spanned on each side so that nearby points can be predicted
# Two centres further on, a Gaussian has fallen to 14%, so the band does not narrow within the span.
CENTRES_PAST_SPAN = 2


@dataclass(frozen=True, eq=False)
class Candidate:
    """A basis, with the priors that its weights may have, each up to one common factor."""

    resolution: int
    basis: Basis
    wide: int  # the leading weights (intercept, trend), whose prior is wide and is not searched
    unit: Array  # the prior variances of the others, if they are independent
    spectra: list[Spectrum]  # or the ways in which they may be correlated

    def covariances(self) -> list[Array]:
        """Each prior's covariance of the weights that are not wide, up to the common factor."""
        if self.spectra and isinstance(self.basis, LocalBasis):
            return [spectrum.covariance(self.basis) for spectrum in self.spectra]
        return [np.diag(self.unit)]


@dataclass(frozen=True)
class Layout:
    """What the user fixed about the basis. A `resolution` from `resolutions` settles the rest."""

    kind: str
    count: int | None
    width: float | None
    bias: bool

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"basis must be one of {', '.join(KINDS)}, not {self.kind!r}")
        if self.count is not None:
            whole("count", self.count, 1, MAX_WEIGHTS)
        if self.width is not None:
            positive("width", self.width)
        if self.kind in ("polynomial", "linear") and self.width is not None:
            raise InputError(f"a {self.kind} basis has no width")
        if self.kind == "linear" and self.count is not None:
            raise InputError("a linear basis has one function for each column of x, and no count")
        if self.kind == "polynomial" and not self.bias:
            raise InputError("a polynomial basis always has its constant: leave the bias on")

    def resolutions(self, N: int, data: Interval) -> list[int]:
        """Coarsest first: numbers of gaps between centres, or polynomial degrees."""
        if self.kind == "linear":
            return [1]
        if self.count is not None:
            return [self.count - 1]
        if self.kind == "polynomial":
            return list(range(1, min(MAX_DEGREE, N) + 1))
        if self.width is not None:  # neighbours one width apart
            gaps = np.ceil((data[1] - data[0]) / self.width - 1e-6)
            return [int(np.clip(gaps, 1, GAPS[-1]))]
        return [gaps for gaps in GAPS if gaps <= 2 * N]

    def reaches(self, resolution: int, data: Interval, cover: Interval) -> bool:
        """Whether this resolution can span `cover` within the limit on weights."""
        if self.count is not None or self.kind in ("polynomial", "linear"):
            return True
        before, after = _centres_beyond(resolution, data, cover)
        return before + resolution + after + 3 <= MAX_WEIGHTS

    def linear(self, x: Array) -> Candidate:
        """A slope for each column of x, shape (N, columns), whatever its units."""
        origin = x.mean(axis=0) if self.bias else None
        basis = LinearBasis(x.shape[1], self.bias, origin)
        return Candidate(1, basis, int(self.bias), 1 / x.var(axis=0), [])

    def candidate(self, resolution: int, data: Interval, cover: Interval) -> Candidate:
        """Functions of one x, which runs over `data`. They also span `cover`."""
        low, high = data
        middle, half = (low + high) / 2, (high - low) / 2
        if self.kind == "polynomial":
            polynomial = PolynomialBasis(resolution, middle, half)
            wide = min(2, polynomial.size)
            return Candidate(resolution, polynomial, wide, np.ones(polynomial.size - wide), [])

        centres, spacing, span = self._centres(resolution, data, cover)
        trend, wide = ((middle, half), 2) if self.bias else (None, 0)
        unit = np.ones(len(centres))
        if self.kind == "sigmoid":
            sigmoids = SigmoidBasis(centres, self.width or spacing / 2, self.bias, trend, span)
            return Candidate(resolution, sigmoids, wide, unit, [])
        gaussians = GaussianBasis(centres, self.width or spacing, self.bias, trend, span)
        return Candidate(resolution, gaussians, wide, unit, spectra(gaussians.width, high - low))

    def _centres(self, gaps: int, data: Interval, cover: Interval) -> tuple[Array, float, Interval]:
        """The centres, the distance between neighbours, and the span of x that they serve."""
        low, high = data
        if self.count is None:
            spacing = (high - low) / gaps
            before, after = _centres_beyond(gaps, data, cover)
            centres = low + spacing * np.arange(-before, gaps + after + 1)
            inset = (CENTRES_PAST_SPAN - 0.01) * spacing  # a little less, against rounding
            return centres, spacing, (centres[0] + inset, centres[-1] - inset)

        first, last = min(low, cover[0]), max(high, cover[1])
        spacing = (last - first) / max(gaps, 1)
        centres = np.linspace(first, last, self.count) if gaps else np.array([(first + last) / 2])
        reach = max(spacing / 2, MARGIN * (high - low))
        return centres, spacing, (min(centres[0], low) - reach, max(centres[-1], high) + reach)


def _centres_beyond(gaps: int, data: Interval, cover: Interval) -> tuple[float, float]:
    """How many centres lie below the data, and how many above."""
    low, high = data
    asked = gaps * np.array([low - cover[0], cover[1] - high]) / (high - low)
    spanned = np.maximum(asked, max(MARGIN * gaps, 2))
    # The small step back keeps rounding in x from adding a centre.
    before, after = np.ceil(spanned - 1e-6) + CENTRES_PAST_SPAN
    return float(before), float(after)
