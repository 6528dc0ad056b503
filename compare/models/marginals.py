"""The posterior of single quantities, between the nodes of a quadrature.

A weight is a mixture of Gaussians, one for each node. The hyperparameters have a table of their
density: the first its marginal distribution, and the second its distribution given the first.
Through those CDFs, right draws become independent and uniform (Rosenblatt, 1952). More than two
hyperparameters have only their weighted nodes, and their draws become uncorrelated normals.
"""

from dataclasses import dataclass, field
from functools import cached_property

import contourpy
import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import cumulative_simpson
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d, map_coordinates
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from analytic.qr import add_rows
from analytic.validation import Array, InputError
from compare.models.conditional import Conditional
from compare.models.grid import Grid, fit_for_a_table
from compare.models.quadrature import Quadrature

LIGHTEST = 1e-14  # a node of less weight changes no probability that is reported
OUTLINE_POINTS = 81
ONE_SD = 0.6826894921370859  # of a Gaussian lies within one sd of its mean


@dataclass(frozen=True, eq=False)
class Mixture:
    """The sum over nodes of weight * N(mean, sd^2), for one number or for each of several."""

    weights: Array  # (nodes,)
    means: Array  # (nodes,), or (columns, nodes)
    sds: Array
    _intervals: dict[float, tuple[Array, Array]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, weights: Array, means: Array, sds: Array) -> "Mixture":
        """From arrays whose first axis runs over the nodes."""
        kept = weights > LIGHTEST
        return cls(weights[kept], means[kept].T, sds[kept].T)

    @property
    def mean(self) -> Array:
        return self.means @ self.weights

    @property
    def scale(self) -> Array:
        """Half the width of the central 68%: a Gaussian's sd, and finite however long the tails."""
        low, high = self.interval(ONE_SD)
        return (high - low) / 2

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        if level not in self._intervals:  # the checks ask for the same ones again and again
            self._intervals[level] = self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)
        return self._intervals[level]

    def pdf(self, t: ArrayLike) -> Array:
        return np.exp(-(self._scores(t) ** 2) / 2) / (np.sqrt(2 * np.pi) * self.sds) @ self.weights

    def cdf(self, t: ArrayLike) -> Array:
        return ndtr(self._scores(t)) @ self.weights

    def normal_score(self, t: ArrayLike) -> Array:
        """The standard normal value with the same CDF as t. Each tail keeps its digits."""
        side = np.where(np.asarray(t) < self.mean, 1.0, -1.0)
        tail = ndtr(side[..., None] * self._scores(t)) @ self.weights
        return side * ndtri(np.clip(tail, 1e-300, 1 - 1e-16))

    def quantile(self, p: float) -> Array:
        """The value with probability p below it."""
        if not 0 < p < 1:
            raise InputError(f"p must lie between 0 and 1 (0.975 for 97.5%), not {p:g}")
        if self.means.ndim == 2:
            pairs = zip(self.means, self.sds, strict=True)
            return np.array([Mixture(self.weights, m, s).quantile(p) for m, s in pairs])
        own = self.means + self.sds * ndtri(p)  # it lies among the nodes' own quantiles
        precision = 1e-10 * self.sds[np.argmax(self.weights)] + 1e-300
        if not self.cdf(own.min()) < p < self.cdf(own.max()):  # they are all but the same
            return own[np.argmax(self.weights)]
        return np.asarray(
            brentq(lambda t: self.cdf(t) - p, own.min(), own.max(), xtol=precision, maxiter=500)
        )

    def _scores(self, t: ArrayLike) -> Array:
        with np.errstate(all="ignore"):  # a constant has an sd of 0
            return np.nan_to_num((np.asarray(t)[..., None] - self.means) / self.sds)


def outline(weights: Array, means: Array, roots: Array, level: float) -> Array:
    """Points around the densest region that holds `level` of a mixture of Gaussians in a plane.

    `means` has shape (nodes, 2) and `roots` (nodes, 2, M); a node's covariance is root root^T.
    """
    # Shear the plane along the regression line, or a thin ellipse would fall through the grid.
    spread = np.concatenate([roots, (means - weights @ means)[:, :, None]], axis=2)
    cov = np.einsum("n,nak,nbk->ab", weights, spread, spread)
    shear = np.array([[1, 0], [-cov[0, 1] / cov[0, 0], 1]])
    means, roots = means @ shear.T, shear @ roots
    sides = Mixture.of(weights, means, np.linalg.norm(roots, axis=2)).interval(1 - (1 - level) / 50)
    x, y = np.linspace(sides[0], sides[1], OUTLINE_POINTS).T

    grid = np.stack(np.meshgrid(x, y), axis=-1)
    density = np.zeros(grid.shape[:2])
    blur = np.diag([x[1] - x[0], y[1] - y[0]]) / 2  # so that the grid weighs a thin ridge rightly
    for weight, mean, root in zip(weights, means, roots, strict=True):
        U = add_rows(blur, root.T.copy())
        radius = (((grid - mean) @ np.linalg.inv(U)) ** 2).sum(axis=-1)
        density += weight * np.exp(-radius / 2) / (2 * np.pi * abs(U[0, 0] * U[1, 1]))
    ordered = np.sort(density, axis=None)[::-1]
    held = np.cumsum(ordered) * (x[1] - x[0]) * (y[1] - y[0])
    lines = contourpy.contour_generator(x, y, density).lines(float(np.interp(level, held, ordered)))
    return max(map(np.asarray, lines), key=len) @ np.linalg.inv(shear).T


FINE_POINTS = {1: 16_385, 2: 1_025}  # along each axis, for K hyperparameters
SOFTENING = 30.0
WHITENING_ROUNDS = 6
RAREST = 1e-5
DEEPEST = 600.0  # nats below the peak, for a density of zero


class GridTable:
    """The hyperparameters' density on a fine grid of v, the quadrature's own coordinate."""

    def __init__(self, quadrature: Grid) -> None:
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

    def whiten(self, u: Array) -> Array:
        """Draws u, shape (n, K), as independent standard normals."""
        v = [axis.v_at(u[:, k]) for k, axis in enumerate(self.axes)]
        columns = [np.interp(v[0], self.v[0], self.marginal(0)[2])]
        if len(v) == 2:
            columns.append(self._second_given_first(v[0], v[1]))
        return normal_scores(np.column_stack(columns))

    def from_uniform(self, p: Array) -> Array:
        """Draws of u, from uniform ones."""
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


class NodeTable:
    """The same from the weighted nodes of an importance sample."""

    def __init__(self, quadrature: Quadrature) -> None:
        kept = quadrature.weights > LIGHTEST
        self._u, self._weights = quadrature.u[kept], quadrature.weights[kept]
        # Making each column normal leaves them correlated, and the reverse; taking turns does both.
        self._steps: list[tuple[Array, list[tuple[Array, Array]]]] = []
        z, rotation = self._u, np.eye(self._u.shape[1])
        for _ in range(WHITENING_ROUNDS):
            self._steps.append((rotation, [self._cdf(column) for column in (z @ rotation).T]))
            z = self._step(z, *self._steps[-1])
            rotation = np.linalg.inv(np.linalg.cholesky(np.cov(z.T, aweights=self._weights))).T

    def marginal(self, k: int) -> tuple[Array, Array, Array]:
        """Fine values of u along axis k, with the marginal density over u and the CDF at each."""
        values, cdf = self._cdf(self._u[:, k])
        u = np.linspace(values[0], values[-1], FINE_POINTS[1])
        low, high = np.interp([0.25, 0.75], cdf, values)
        cdf = np.interp(u, values, cdf)
        return u, gaussian_filter1d(np.gradient(cdf, u), (high - low) / 10 / (u[1] - u[0])), cdf

    def whiten(self, u: Array) -> Array:
        """Draws u, shape (n, K), as uncorrelated standard normals."""
        for step in self._steps:
            u = self._step(u, *step)
        return u

    def from_uniform(self, p: Array) -> Array:
        """Nodes, each as often as its weight says."""
        return self._u[np.searchsorted(np.cumsum(self._weights)[:-1], p[:, 0])]

    def _cdf(self, values: Array) -> tuple[Array, Array]:
        """It stops short of 0 and 1, since the nodes cannot tell how rare the extremes are."""
        order = np.argsort(values)
        cdf = np.cumsum(self._weights[order]) - self._weights[order] / 2
        return values[order], cdf.clip(RAREST, 1 - RAREST)

    @staticmethod
    def _step(z: Array, rotation: Array, cdfs: list[tuple[Array, Array]]) -> Array:
        pairs = zip((z @ rotation).T, cdfs, strict=True)
        return ndtri(np.column_stack([np.interp(column, *cdf) for column, cdf in pairs]))


def table_of(conditional: Conditional, quadrature: Quadrature) -> GridTable | NodeTable:
    """The hyperparameters' distribution, from either kind of nodes."""
    if isinstance(quadrature, Grid):
        return GridTable(fit_for_a_table(conditional, quadrature))
    return NodeTable(quadrature)


@dataclass(frozen=True, eq=False)
class HyperparameterMarginal:
    """One hyperparameter's distribution, in the model's own units, as a fine table."""

    mean: Array
    values: Array  # increasing
    densities: Array
    cdfs: Array

    @classmethod
    def of(
        cls, mean: Array, values: Array, u: Array, density: Array, cdf: Array
    ) -> "HyperparameterMarginal":
        """From the hyperparameter's value at each u, with the density over u and the CDF there."""
        slopes = np.gradient(values, u)
        density = density / np.maximum(np.abs(slopes), np.finfo(float).tiny ** 0.5)
        if values[0] > values[-1]:  # as for a hyperparameter with only an upper bound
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
