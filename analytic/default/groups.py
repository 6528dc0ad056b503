"""The data as the default model's search sees them: quick to reduce under many bases."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analytic.basis import Basis
from analytic.qr import PART_ROWS, Reduced, add_rows, solve_triangular
from analytic.validation import Array

BINS = 8192  # twenty for each gap of the finest basis, so that averaging hides nothing from it
PERIODOGRAM_BINS = 2048  # ten for each of the most cycles that the finest basis can follow
# Noise alone passes this multiple of its mean power with probability exp(-11) at each of 410
# frequencies, so in under 1% of periodograms.
PERIODOGRAM_THRESHOLD = 11.0


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows of equal x, in order of x. In long data, rows in the same one of BINS intervals."""

    size: Array
    x: Array  # each group's means
    t: Array
    scatter: Array  # and its sum of squares of t about that mean

    @classmethod
    def of(cls, x: Array, t: Array, origin: float) -> Self:
        """The groups of x, with t measured from `origin`."""
        level = t.mean()  # sums of squares about it keep their digits
        if len(t) <= 2 * BINS:
            values, group, size = np.unique(x, return_inverse=True, return_counts=True)
            mean = np.bincount(group, t - level) / size
            scatter = np.bincount(group, (t - level - mean[group]) ** 2)
            return cls(size.astype(float), values, level - origin + mean, scatter.astype(float))

        low, sums = x.min(), np.zeros((4, BINS))
        # Irrational, so that evenly spaced x miss the edges of the intervals.
        per_unit = (BINS - 1 / np.pi) / (x.max() - low)
        for start in range(0, len(t), PART_ROWS):
            dx, dt = x[start : start + PART_ROWS] - low, t[start : start + PART_ROWS] - level
            group = (dx * per_unit).astype(np.intp)
            sums += [np.bincount(group, weights, BINS) for weights in (None, dx, dt, dt**2)]
        n, dx, dt, squares = sums[:, sums[0] > 0]
        return cls(n, low + dx / n, level - origin + dt / n, np.maximum(squares - dt**2 / n, 0))

    @property
    def rough_noise(self) -> float:
        """Half the mean squared difference between x-neighbours, over all orders within groups."""
        variance = self.scatter / self.size
        between = np.diff(self.t) ** 2 + variance[1:] + variance[:-1]
        return float((2 * self.scatter.sum() + between.sum()) / (2 * (self.size.sum() - 1)))

    def reduce(self, basis: Basis) -> Reduced:
        """The triangle of [Phi t], with each group's row weighted by its size."""
        T = np.zeros((basis.size + 1, basis.size + 1))
        T[-1, -1] = np.sqrt(self.scatter.sum())
        columns = np.empty((basis.size + 1, len(self.x)))
        basis.fill(self.x, columns[:-1])
        columns[-1] = self.t
        columns *= np.sqrt(self.size)
        return Reduced(add_rows(T, columns.T), int(self.size.sum()))

    def has_finer_structure(self, basis: Basis, data: Reduced, most_cycles: int) -> bool:
        """Whether the periodogram of what `basis` cannot fit has a peak, up to `most_cycles`.

        The evidence gives no hint of a cycle until the basis is fine enough to follow it.
        """
        M = basis.size
        if M >= min(data.N, len(self.x)):
            return False
        # Least squares, kept from being singular.
        T = add_rows(data.triangle, 1e-6 * np.eye(M, M + 1))
        residuals = self.t - basis(self.x) @ solve_triangular(T[:M, :M], T[:M, M])
        position = (self.x - self.x[0]) / (self.x[-1] - self.x[0])
        cells = (position * (PERIODOGRAM_BINS - 1 / np.pi)).astype(np.intp)
        totals = np.bincount(cells, self.size * residuals, PERIODOGRAM_BINS)
        power = (
            np.abs(np.fft.rfft(totals, 2 * PERIODOGRAM_BINS)[: 2 * most_cycles]) ** 2
        )  # in half cycles
        noise = T[M, M] ** 2 / (data.N - M)
        return bool(power.max() > PERIODOGRAM_THRESHOLD * data.N * noise)
