"""A Gaussian given the hyperparameters, as the `Distribution` that checks and figures take."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import pytensor.tensor as pt
from scipy.special import ndtr, ndtri

from analytic.distributions import Seed
from analytic.validation import Array, Indices
from compare.models.conditional import Conditional, Gaussians
from compare.models.graphs import Evaluate, batched
from compare.models.marginals import (
    LIGHTEST,
    GridTable,
    HyperparameterMarginal,
    Mixture,
    NodeTable,
    outline,
    table_of,
)
from compare.models.quadrature import Quadrature

KNOTS, WEIGHT_KNOT_STEP = 257, 4
MAX_OUTLINE_NODES = 300
MAX_REMEMBERED_VALUES = 30_000_000
OUTLINE_SHARE = 0.999  # of the posterior, in the nodes that an outline is drawn from


class ConditionallyGaussian:
    """p(w, s | t) = N(w | m_N(s), S_N(s)) p(s | t). The members are those of `Distribution`."""

    def __init__(self, conditional: Conditional, quadrature: Quadrature, kept: Indices) -> None:
        """`kept` lists the weights to cover. Any others are integrated out."""
        self._conditional, self._quadrature, self._kept = conditional, quadrature, kept
        self._regression = regression = conditional.regression
        columns = [*kept, *range(regression.M, regression.M + regression.K)]
        self._means, self._sds = quadrature.means[:, columns], quadrature.sds[:, columns]
        self._last: tuple[Array, list[tuple[slice, Gaussians]]] = np.empty(0), []
        self._M = len(kept)
        self.size = max(len(kept), 1)  # the checks need a weight, and a hyperparameter can stand in
        self.standard_error = quadrature.standard_error
        labels = regression.labels
        self.names = tuple(labels[j] for j in columns)
        self.mean, self.sd = quadrature.moments(self._means, self._sds)

    @cached_property
    def scale(self) -> Array:
        widths = self.sd.copy()
        for j in np.flatnonzero(~np.isfinite(widths)).tolist():
            widths[j] = self.marginal(j).scale
        return widths

    @cached_property
    def cov(self) -> Array:
        M, quadrature = self._M, self._quadrature
        if M == 0:
            return np.diag(self.sd[:1] ** 2)
        if not np.isfinite(self.sd[:M]).all():
            return np.full((M, M), np.inf)
        used = quadrature.weights > LIGHTEST**2
        weights, offsets = quadrature.weights[used], (self._means[used] - self.mean)[:, :M]
        total = (offsets.T * weights) @ offsets
        for part, gaussians in self._chunks(quadrature.u[used]):
            roots = gaussians.moments()[1]
            total += np.tensordot(weights[part], roots @ roots.transpose(0, 2, 1), axes=1)
        return total

    def marginal(self, j: int) -> Mixture | HyperparameterMarginal:
        if j < self._M:
            return Mixture.of(self._quadrature.weights, self._means[:, j], self._sds[:, j])
        return self._hyperparameter_marginals[j - self._M]

    def outline(self, i: int, j: int, level: float) -> Array:
        weights, means, roots = self._heavy_nodes
        return outline(weights, means[:, [i, j]], roots[:, [i, j]], level)

    def log_density(self, draws: Array) -> Array:
        u = self.unbounded(draws)
        values = np.empty(len(draws))
        for part, gaussians in self._chunks(u):
            z = gaussians.whiten(draws[part, : self._M])
            values[part] = gaussians.log_density + gaussians.log_density_of(z)
        if self._regression.K:
            values -= np.log(np.abs(self._slopes(u)[0])).sum(axis=1)
        return values - self._quadrature.log_evidence

    def sample(self, n: int, seed: Seed = None) -> Array:
        return self.colour(np.random.default_rng(seed).standard_normal((n, len(self.names))))

    def colour(self, z: Array) -> Array:
        """The draws that whiten to z."""
        M, draws = self._M, z.copy()
        if self._regression.K == 0:
            _, means, roots = self._heavy_nodes
            return means[0] + draws @ roots[0].T
        u = self.table.from_uniform(ndtr(draws[:, M:]))
        for part, gaussians in self._chunks(u):
            draws[part, :M], draws[part, M:] = (
                gaussians.colour(draws[part, :M]),
                gaussians.hyperparameters,
            )
        return draws

    def whiten(self, draws: Array) -> Array:
        """Weights by the Gaussian at their draw's hyperparameters, and those by their CDFs."""
        M = self._M
        if self._regression.K == 0:
            gaussian = self._conditional.at(self._quadrature.u).marginal(self._kept)
            return (draws - self.mean) @ gaussian.R[0].T
        # A value beyond the grid's end, or outside its own range, gets the end's extreme score.
        reached = self._quadrature.u[self._quadrature.weights > LIGHTEST**2]
        u = np.nan_to_num(self.unbounded(draws), nan=-np.inf)
        u = np.clip(u, reached.min(axis=0), reached.max(axis=0))
        z = np.empty(draws.shape)
        for part, gaussians in self._remembered_chunks(u):
            z[part, :M] = gaussians.whiten(draws[part, :M])
        z[:, M:] = self.table.whiten(u)
        return z

    def standardise(self, draws: Array) -> Array:
        if self._regression.K == 0:
            return (draws - self.mean) / self.sd
        # The exact score at a few hundred of the draws, and straight lines between those.
        reach = -ndtri(0.5 / len(draws))
        ranks = np.round(ndtr(np.linspace(-reach, reach, KNOTS)) * (len(draws) - 1)).astype(int)
        scores = np.empty(draws.shape)
        for j, column in enumerate(draws.T):
            # A weight's score is nearly straight, and costs a sum over all the nodes.
            some = ranks[:: WEIGHT_KNOT_STEP if j < self._M else 1]
            knots = np.unique(np.sort(column)[[0, *some, -1]])
            scores[:, j] = np.interp(column, knots, self.marginal(j).normal_score(knots))
        return scores

    def unbounded(self, draws: Array) -> Array:
        """The hyperparameters of each draw as u, the coordinates that PyMC samples in."""
        return self._unbounded(draws[:, self._M :])[0]

    def _chunks(self, u: Array) -> Iterator[tuple[slice, Gaussians]]:
        for part, gaussians in self._conditional.chunks(u):
            yield part, gaussians.marginal(self._kept)

    def _remembered_chunks(self, u: Array) -> Iterable[tuple[slice, Gaussians]]:
        """The checks whiten the same hyperparameters many times, beside other weights."""
        if len(u) * (self._M + 1) ** 2 > MAX_REMEMBERED_VALUES:
            return self._chunks(u)
        if not np.array_equal(u, self._last[0]):
            self._last = u, list(self._chunks(u))
        return self._last[1]

    @cached_property
    def _unbounded(self) -> Evaluate:
        return batched([self._regression.given_hyperparameters], [self._regression.u_of_given])

    @cached_property
    def _slopes(self) -> Evaluate:
        """The derivative of each hyperparameter with respect to its own u."""
        u, values = self._regression.u, self._regression.hyperparameter_values
        return batched([u], [pt.grad(values.sum(), u)])

    @cached_property
    def table(self) -> GridTable | NodeTable:
        return table_of(self._conditional, self._quadrature)

    @cached_property
    def _hyperparameter_marginals(self) -> list[HyperparameterMarginal]:
        u, densities, cdfs = zip(*map(self.table.marginal, range(self._regression.K)), strict=True)
        (values,) = batched([self._regression.u], [self._regression.hyperparameter_values])(
            np.column_stack(u)
        )
        return [
            HyperparameterMarginal.of(self.mean[self._M + k], values[:, k], u[k], density, cdf)
            for k, (density, cdf) in enumerate(zip(densities, cdfs, strict=True))
        ]

    @cached_property
    def _heavy_nodes(self) -> tuple[Array, Array, Array]:
        """The weights, m_N and roots of S_N of the nodes that hold nearly all the posterior."""
        weights = self._quadrature.weights
        order = np.argsort(-weights)
        heavy = order[: np.searchsorted(np.cumsum(weights[order]), OUTLINE_SHARE) + 1]
        if len(heavy) > MAX_OUTLINE_NODES:  # take them in proportion to their weights instead
            levels = (np.arange(MAX_OUTLINE_NODES) + 0.5) / MAX_OUTLINE_NODES
            chosen = np.searchsorted(np.cumsum(weights), levels)
            heavy, weights = np.unique(chosen), np.bincount(chosen) / len(chosen)
        means, roots = (
            self._conditional.at(self._quadrature.u[heavy]).marginal(self._kept).moments()
        )
        return weights[heavy] / weights[heavy].sum(), means, roots
