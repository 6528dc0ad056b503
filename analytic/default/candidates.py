"""The bases that the default model chooses among, laid out in the user's units."""

from dataclasses import dataclass

import numpy as np

from analytic.spec.basis import Basis, GaussianBasis, LinearBasis, PolynomialBasis, SigmoidBasis
from analytic.spec.validation import MAX_WEIGHTS, Array, InputError, positive, whole

KINDS = ("gaussian", "sigmoid", "polynomial", "linear")
GAPS = (2, 3, 4, 6, 8, 11, 15, 20, 27, 36, 48, 64)  # between centres, across the data
MAX_DEGREE = 12
MARGIN = 0.1  # of the data's range, spanned on each side without being asked


@dataclass(frozen=True)
class Candidate:
    basis: Basis
    unit: Array  # each weight's prior variance, up to one common factor; 0 marks a wide prior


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

    def resolutions(self, x: Array) -> list[int]:
        """Coarsest first: numbers of gaps between centres, or polynomial degrees."""
        if self.count is not None or self.kind == "linear":
            return [(self.count or 1) - 1]
        if self.kind == "polynomial":
            return list(range(1, min(MAX_DEGREE, len(x)) + 1))
        if self.width is not None:  # neighbours one width apart
            return [int(np.clip(np.ceil(np.ptp(x) / self.width - 1e-6), 1, 200))]
        return [gaps for gaps in GAPS if gaps <= 2 * len(x)]

    def candidate(self, resolution: int, x: Array, cover: tuple[float, float]) -> Candidate:
        if self.kind == "linear":
            sd = x.std(axis=0)
            basis = LinearBasis(x.shape[1], self.bias, x.mean(axis=0) if self.bias else None)
            return Candidate(basis, np.append([0.0] * self.bias, 1 / sd**2))
        low, high = float(x.min()), float(x.max())
        middle, half = (low + high) / 2, (high - low) / 2
        if self.kind == "polynomial":
            unit = (np.arange(resolution + 1) > 1).astype(float)
            return Candidate(PolynomialBasis(resolution, middle, half), unit)

        centres, spacing = self._centres(resolution, low, high, cover)
        shape = GaussianBasis if self.kind == "gaussian" else SigmoidBasis
        width = self.width or (spacing if self.kind == "gaussian" else spacing / 2)
        reach = max(spacing / 2, 2 * MARGIN * half if self.count else 0)
        span = (min(centres[0], low) - reach, max(centres[-1], high) + reach)
        local = shape(centres, width, self.bias, (middle, half) if self.bias else None, span)
        return Candidate(local, np.append([0.0, 0.0] * self.bias, np.ones(len(centres))))

    def _centres(
        self, gaps: int, low: float, high: float, cover: tuple[float, float]
    ) -> tuple[Array, float]:
        if self.count is not None:
            low, high = min(low, cover[0]), max(high, cover[1])
            centres = np.linspace(low, high, self.count) if gaps else np.array([(low + high) / 2])
            return centres, (high - low) / max(gaps, 1)
        spacing = (high - low) / gaps
        beyond = np.array([low - cover[0], cover[1] - high]) / spacing
        # The small step back keeps rounding in x from adding a centre.
        before, after = np.ceil(np.maximum(beyond, MARGIN * gaps) - 1e-6)
        if before + gaps + after + 3 > MAX_WEIGHTS:
            raise InputError(
                f"cover ({cover[0]:g} to {cover[1]:g}) reaches too far beyond the data ({low:g} to "
                f"{high:g}): spanning it takes more than the limit of {MAX_WEIGHTS} basis "
                "functions. Check that the points to predict are in the units of x"
            )
        return low + spacing * np.arange(-before, gaps + after + 1), spacing
