"""A model's Deterministics: their values at draws, and their exact moments if they are affine."""

import math
from functools import cached_property

import numpy as np

from analytic.validation import Array, InputError
from compare.models.conditional import Conditional
from compare.models.graphs import Graph, batched, shape_of, sources
from compare.models.quadrature import Quadrature
from compare.models.regression import Regression
from compare.models.rows import MAX_VALUES, WORKING_VALUES, Rows, graph_rows, nonlinear_in

MAX_NODE_VALUES = 1_000_000_000  # nodes x elements x (weights + 1)


class Derived:
    """A function of the weights and hyperparameters, such as theta = mu + tau * z."""

    def __init__(
        self, graph: Graph, conditional: Conditional, quadrature: Quadrature, width: int = 1
    ) -> None:
        self._width = width  # the values that the graph may hold for each one that it gives
        self._graph, self._conditional, self._quadrature = graph, conditional, quadrature
        self._regression: Regression = conditional.regression
        self.shape = shape_of(graph)
        self.size = math.prod(self.shape)

    def at(self, w: Array, u: Array) -> Array:
        """Its value at each draw: shape (n, *shape)."""
        evaluate = batched([self._regression.w, self._regression.u], [self._graph])
        values = np.empty((len(w), *self.shape), dtype=self._graph.dtype)
        step = max(WORKING_VALUES // (self.size * max(self._regression.M, self._width) + 1), 1)
        for start in range(0, len(w), step):
            part = slice(start, start + step)
            values[part] = evaluate(w[part], u[part])[0]
        return values

    def matrices(self, u: Array) -> Array:
        """[A | b] at each row of u, where its flattened value is A w - b."""
        return self._rows.at(u)[0]

    def affine_at(self, w: Array, u: Array) -> Array:
        """As `at`, flattened, and quicker where the graph picks a few rows out of many."""
        values = np.empty((len(w), self.size))
        for part in self.parts(len(w)):
            matrices = self.matrices(u[part])
            values[part] = np.einsum("nij,nj->ni", matrices[..., :-1], w[part]) - matrices[..., -1]
        return values

    def parts(self, n: int) -> list[slice]:
        """n points, in runs whose matrices fit in memory."""
        columns = self._regression.M + 1
        step = max(WORKING_VALUES // (max(self.size, columns) * columns), 1)
        return [slice(start, start + step) for start in range(0, n, step)]

    @cached_property
    def _rows(self) -> Rows:
        return graph_rows(self._graph, self._regression, self._width)

    @cached_property
    def nonlinearity(self) -> str | None:
        """Why it cannot be read as affine in the weights, or None if it can."""
        if self.size * (self._regression.M + 1) > MAX_VALUES:
            return "is too large"
        if self._graph.dtype != "float64":
            return "is not continuous"
        variable = nonlinear_in(self._graph, self._regression)
        return f"is nonlinear in {variable.name!r}" if variable else None

    @cached_property
    def obstacle(self) -> str | None:
        """Why it has no exact mean and sd, or None if it has."""
        if len(self._quadrature.u) * self.size * (self._regression.M + 1) > MAX_NODE_VALUES:
            return "is too large"
        if self.nonlinearity:
            return self.nonlinearity
        if not self._quadrature.resolves(*self.at_nodes):
            return "changes too sharply with the hyperparameters"
        return None

    @property
    def has_weights(self) -> bool:
        return self._regression.w in sources([self._graph])

    @cached_property
    def at_nodes(self) -> tuple[Array, Array]:
        """Its mean and sd given the hyperparameters of each node: both of shape (nodes, size)."""
        used = self._quadrature.weights > 0
        means, sds = np.zeros((2, len(used), self.size))
        means[used], sds[used] = self.given(self._quadrature.u[used])
        return means, sds

    def given(self, u: Array) -> tuple[Array, Array]:
        """Its mean and sd given each row of u."""
        means, sds = np.zeros((2, len(u), self.size))
        for part in self.parts(len(u)):
            matrices = self.matrices(u[part])
            A, means[part] = matrices[..., :-1], -matrices[..., -1]
            if self.has_weights:
                m_N, roots = self._conditional.at(u[part]).moments()
                means[part] += np.einsum("nij,nj->ni", A, m_N)
                sds[part] = np.linalg.norm(A @ roots, axis=2)
        return means, sds

    def monotone_in(self) -> tuple[int, bool]:
        """The one hyperparameter that a function of them follows, and whether it rises with it.

        Raises InputError if there is none.
        """
        quadrature, M = self._quadrature, self._regression.M
        used = quadrature.weights > 0
        for k in range(self._regression.K):
            hyperparameter = quadrature.means[used, M + k]
            order = np.argsort(hyperparameter)
            steps = np.diff(self.at_nodes[0][used][order], axis=0)
            alone = not steps[np.diff(hyperparameter[order]) == 0].any()
            if alone and ((steps >= 0).all() or (steps <= 0).all()):
                return k, bool(steps.sum() >= 0)
        raise InputError(
            "a Deterministic of the hyperparameters has exact quantiles only if it rises or falls "
            "with one of them: take them from the draws of sample()"
        )
