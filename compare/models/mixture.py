"""Quantities whose posterior is a mixture of Gaussians, one for each node of the quadrature."""

from dataclasses import dataclass, field

import contourpy
import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from analytic.qr import add_rows
from analytic.validation import Array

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
        if self.means.ndim == 2:
            pairs = zip(self.means, self.sds, strict=True)
            return np.array([Mixture(self.weights, m, s).quantile(p) for m, s in pairs])
        own = self.means + self.sds * ndtri(p)  # it lies among the nodes' own quantiles
        precision = 1e-10 * self.sds[np.argmax(self.weights)]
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
