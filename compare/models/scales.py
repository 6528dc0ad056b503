"""The posterior of the scales alone, as a continuous distribution between the quadrature's nodes.

The first scale has its marginal distribution, and the second its distribution given the first.
Through those two CDFs, right draws become independent and uniform (Rosenblatt, 1952).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import cumulative_simpson
from scipy.interpolate import make_interp_spline
from scipy.ndimage import map_coordinates
from scipy.special import ndtri

from analytic.validation import Array
from compare.models.mixture import ONE_SD
from compare.models.quadrature import Quadrature

FINE_POINTS = {1: 16_385, 2: 1_025}  # along each axis, for K scales
SOFTENING = 30.0
DEEPEST = 600.0  # nats below the peak, for a density of zero


class ScaleTable:
    """The density of one or two scales on a fine grid of v, the quadrature's own coordinate."""

    def __init__(self, quadrature: Quadrature) -> None:
        self.axes = quadrature.axes
        self.v = [np.linspace(a.v[0], a.v[-1], FINE_POINTS[len(self.axes)]) for a in self.axes]
        # A log density can plunge like -exp(2 u). A spline follows the log of its depth better.
        depth = np.minimum(quadrature.log_masses.max() - quadrature.log_masses, DEEPEST)
        table = np.log(SOFTENING + depth)
        for k, (axis, v) in enumerate(zip(self.axes, self.v, strict=True)):
            table = make_interp_spline(axis.v, table, k=5, axis=k)(v)
        self._density = np.exp(SOFTENING - np.exp(table))

    def marginal(self, k: int) -> tuple[Array, Array, Array]:
        """Fine values of u along axis k, with the marginal density over u and the CDF at each."""
        axis, v = self.axes[k], self.v[k]
        density = np.moveaxis(self._density, k, 0).reshape(len(v), -1).sum(axis=1)
        per_u = density / (density.sum() * (v[1] - v[0]) * axis.unit * np.cosh(v))
        return axis.u_at(v), per_u, _cdf(density)

    def to_uniform(self, u: Array) -> Array:
        """The CDFs of draws u, shape (n, K)."""
        v = [axis.v_at(u[:, k]) for k, axis in enumerate(self.axes)]
        columns = [np.interp(v[0], self.v[0], self.marginal(0)[2])]
        if len(v) == 2:
            columns.append(self._second_given_first(v[0], v[1]))
        return np.column_stack(columns)

    def from_uniform(self, p: Array) -> Array:
        """The u that have the CDFs p: the inverse of `to_uniform`."""
        v = [np.interp(p[:, 0], self.marginal(0)[2], self.v[0])]
        if len(self.axes) == 2:
            low, high = np.full(len(p), self.v[1][0]), np.full(len(p), self.v[1][-1])
            for _ in range(40):
                middle = (low + high) / 2
                below = self._second_given_first(v[0], middle) < p[:, 1]
                low, high = np.where(below, middle, low), np.where(below, high, middle)
            v.append(low)
        return np.column_stack([axis.u_at(row) for axis, row in zip(self.axes, v, strict=True)])

    @cached_property
    def _conditional_cdfs(self) -> Array:
        return _cdf(self._density)

    def _second_given_first(self, first: Array, second: Array) -> Array:
        position = [
            np.interp(a, v, np.arange(len(v))) for a, v in zip((first, second), self.v, strict=True)
        ]
        return map_coordinates(self._conditional_cdfs, position, order=1, mode="nearest")


@dataclass(frozen=True, eq=False)
class ScaleMarginal:
    """One scale's distribution, in the model's own units, as a fine table."""

    mean: Array
    values: Array  # increasing
    densities: Array
    cdfs: Array

    @classmethod
    def of(
        cls, mean: Array, values: Array, u: Array, density: Array, cdf: Array
    ) -> "ScaleMarginal":
        """From the scale's value at each u, with the density over u and the CDF there."""
        slopes = np.gradient(values, u)
        density = density / np.maximum(np.abs(slopes), np.finfo(float).tiny ** 0.5)
        if values[0] > values[-1]:  # as for a scale with only an upper bound
            return cls(mean, values[::-1], density[::-1], 1 - cdf[::-1])
        return cls(mean, values, density, cdf)

    @property
    def scale(self) -> Array:
        low, high = self.interval(ONE_SD)
        return (high - low) / 2

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        return self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)

    def quantile(self, p: float) -> Array:
        return np.asarray(np.interp(p, self.cdfs, self.values))

    def pdf(self, t: ArrayLike) -> Array:
        return np.interp(np.asarray(t, float), self.values, self.densities, left=0, right=0)

    def cdf(self, t: ArrayLike) -> Array:
        return np.interp(np.asarray(t, float), self.values, self.cdfs)

    def normal_score(self, t: ArrayLike) -> Array:
        return normal_scores(self.cdf(t))


def normal_scores(p: Array) -> Array:
    """Standard normal values with CDFs p, as far into the tails as a table can tell."""
    return ndtri(np.clip(p, 1e-16, 1 - 1e-16))


def _cdf(density: Array) -> Array:
    total = np.maximum.accumulate(cumulative_simpson(density, initial=0), axis=-1)
    return total / total[..., -1:]
