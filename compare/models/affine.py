"""Read a graph that is affine in the weights as a matrix, and tell when it is not affine."""

from itertools import combinations

import numpy as np

from analytic.validation import Array
from compare.models.graphs import ANYWHERE, Graph, batched
from compare.models.regression import Regression

# So long a step leaves b behind in the rounding, and A keeps every digit however large b is.
STEP = 2.0**200
TOLERANCE = 1e-9
WORKING_VALUES = 4_000_000


class AffineMap:
    """A graph of w and some other vector s, taken to be A(s) w - b(s)."""

    def __init__(self, graph: Graph, w: Graph, s: Graph, rows: int, width: int = 0) -> None:
        self.rows, self.M = rows, w.type.shape[0]
        # For each point the graph may hold a design matrix, as in (X * w).sum(1), or a covariance.
        self._width = max(self.M, width)
        self._evaluate = batched([s, w], [graph])

    def values(self, s: Array, w: Array) -> Array:
        """The graph at each row of s and each row of w: shape (len(s), len(w), rows)."""
        result = np.empty((len(s) * len(w), self.rows))
        step = max(WORKING_VALUES // (self.rows * self._width + 1), 1)
        for start in range(0, len(result), step):
            part = result[start : start + step]
            i, j = np.divmod(start + np.arange(len(part)), len(w))
            part[:] = self._evaluate(s[i], w[j])[0].reshape(part.shape)
        return result.reshape(len(s), len(w), self.rows)

    def matrices(self, s: Array) -> Array:
        """[A | b] at each row of s: shape (len(s), rows, M + 1)."""
        columns = self.values(s, STEP * np.eye(self.M + 1, self.M))
        with np.errstate(all="ignore"):
            columns[:, :-1] -= columns[:, -1:]
        columns[:, :-1] /= STEP
        columns[:, -1] *= -1
        return columns.transpose(0, 2, 1)

    def holds(self, s: Array, matrix: Array, w: Array) -> bool:
        """Does the graph at the one point s equal A w - b, for every row of w?"""
        extended = np.column_stack([w, -np.ones(len(w))])
        with np.errstate(all="ignore"):
            error = np.abs(self.values(s[None], w)[0] - extended @ matrix.T)
            size = np.abs(extended) @ np.abs(matrix.T)
        return bool(
            np.isfinite(error).all() and (error <= TOLERANCE * size.max(axis=1)[:, None]).all()
        )


def trial_weights(M: int) -> Array:
    """Points of both signs and many sizes. An affine map passes at any, so no luck is involved."""
    sizes = np.array([1e-4, 0.3, 5.0, 1e3, 1e9])
    w = sizes[:, None] * np.random.default_rng(0).standard_normal((len(sizes), M))
    return np.vstack([w, -w])


def nonlinearity(graph: Graph, regression: Regression, rows: int) -> str | None:
    """How `graph` fails to be affine in the weights, or None if it is affine."""
    affine = AffineMap(graph, regression.w, regression.u, rows)
    u, w = np.full(regression.K, ANYWHERE), trial_weights(regression.M)
    matrix = affine.matrices(u[None])[0]
    if affine.holds(u, matrix, w):
        return None
    singles_then_pairs = [
        *combinations(regression.weights, 1),
        *combinations(regression.weights, 2),
    ]
    for group in singles_then_pairs:
        moved = np.zeros(regression.M + 1, dtype=bool)
        for variable in group:
            moved[variable.columns] = True
        only_these = np.where(moved, matrix, 0)
        only_these[:, -1] = matrix[:, -1]
        if not affine.holds(u, only_these, w * moved[:-1]):
            return "is nonlinear in " + " and ".join(repr(variable.name) for variable in group)
    return "is nonlinear in " + ", ".join(repr(variable.name) for variable in regression.weights)
