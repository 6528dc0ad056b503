"""Quick looks at the data, from which the default model starts its search."""

from dataclasses import dataclass

import numpy as np

from analytic.spec.basis import Basis
from analytic.spec.factor import add_rows
from analytic.spec.reduced import Reduced
from analytic.spec.validation import Array

BINS = 8192  # the search over bases sees longer data through this many local averages


def rough_noise(x: Array, t: Array) -> float:
    """Half the mean squared difference between x-neighbours, averaged over the orders of ties.

    Several columns have no neighbours, and get the residual variance of least squares instead.
    """
    N, t = len(t), t - t.mean()
    if x.size > N:
        columns = (x - x.mean(axis=0)) / x.std(axis=0)
        weights, _, rank, _ = np.linalg.lstsq(columns, t, rcond=1e-7)
        # One made-up residual as large as t's spread keeps a perfect fit from claiming no noise.
        return float(
            (((t - columns @ weights) ** 2).sum() + t.var() / N) / max(N - int(rank) - 1, 1)
        )
    _, group, size = np.unique(x.ravel(), return_inverse=True, return_counts=True)
    mean = np.bincount(group, t) / size
    within = np.bincount(group, (t - mean[group]) ** 2)
    variance = within / size
    between = np.diff(mean) ** 2 + variance[1:] + variance[:-1]
    return float((2 * within.sum() + between.sum()) / (2 * (N - 1)))


@dataclass(frozen=True)
class Rows:
    """The data as the search sees them: as they are, or as weighted local averages."""

    x: Array
    t: Array
    weight: Array | None = None
    scatter: float = 0.0
    N: int = 0

    @classmethod
    def of(cls, x: Array, t: Array, binned: bool) -> "Rows":
        if not binned or len(t) <= 2 * BINS:
            return cls(x, t)
        offset, centred = x - x.min(), t - t.mean()
        # An irrational number of bins keeps evenly spaced x off their edges.
        bins = (offset * ((BINS - 1 / np.pi) / offset.max())).astype(np.intp)
        size = np.bincount(bins)
        x_mean, t_mean = (np.bincount(bins, v) / np.maximum(size, 1) for v in (offset, centred))
        scatter = float(((centred - t_mean[bins]) ** 2).sum())
        return cls(x_mean + x.min(), t_mean + t.mean(), np.sqrt(size), scatter, len(t))

    def reduce(self, basis: Basis) -> Reduced:
        if self.weight is None:
            return Reduced.of(basis, *basis.data(self.x, self.t))
        T = np.zeros((basis.size + 1, basis.size + 1))
        T[-1, -1] = np.sqrt(self.scatter)
        rows = np.column_stack([basis(self.x), self.t]) * self.weight[:, None]
        return Reduced(add_rows(T, rows), self.N)
