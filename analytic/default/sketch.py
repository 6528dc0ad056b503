"""The data as the default model's search sees them: quick to reduce under many bases."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analytic.linalg.blocks import PART_ROWS
from analytic.linalg.factor import add_rows
from analytic.linalg.reduced import Reduced
from analytic.spec.basis import Basis
from analytic.spec.validation import Array

BINS = 8192


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows of equal x, in order of x. In long data, rows in the same one of BINS intervals."""

    size: Array
    x: Array  # each group's means
    t: Array
    scatter: Array  # and its sum of squares of t about that mean

    @classmethod
    def of(cls, x: Array, t: Array) -> Self:
        level = t.mean()
        if len(t) <= 2 * BINS:
            values, group, size = np.unique(x, return_inverse=True, return_counts=True)
            mean = np.bincount(group, t - level) / size
            scatter = np.bincount(group, (t - level - mean[group]) ** 2)
            return cls(size.astype(float), values, level + mean, scatter.astype(float))

        low, sums = x.min(), np.zeros((4, BINS))
        per_unit = (BINS - 1 / np.pi) / (
            x.max() - low
        )  # irrational: evenly spaced x miss the edges
        for start in range(0, len(t), PART_ROWS):
            dx, dt = x[start : start + PART_ROWS] - low, t[start : start + PART_ROWS] - level
            group = (dx * per_unit).astype(np.intp)
            sums += [np.bincount(group, weights, BINS) for weights in (None, dx, dt, dt**2)]
        n, dx, dt, squares = sums[:, sums[0] > 0]
        return cls(n, low + dx / n, level + dt / n, np.maximum(squares - dt**2 / n, 0))

    @property
    def rough_noise(self) -> float:
        """Half the mean squared difference between x-neighbours, over all orders within groups."""
        variance = self.scatter / self.size
        between = np.diff(self.t) ** 2 + variance[1:] + variance[:-1]
        return float((2 * self.scatter.sum() + between.sum()) / (2 * (self.size.sum() - 1)))

    def reduce(self, basis: Basis) -> Reduced:
        T = np.zeros((basis.size + 1, basis.size + 1))
        T[-1, -1] = np.sqrt(self.scatter.sum())
        rows = np.column_stack([basis(self.x), self.t]) * np.sqrt(self.size)[:, None]
        return Reduced(add_rows(T, rows), int(self.size.sum()))


@dataclass(frozen=True, eq=False)
class Columns:
    """Several inputs have no neighbours, and only one basis to try: the rows stay as they are."""

    x: Array
    t: Array

    @property
    def rough_noise(self) -> float:
        return float(self.t.var())

    def reduce(self, basis: Basis) -> Reduced:
        return Reduced.of(basis, self.x, self.t)
