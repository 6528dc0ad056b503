"""Each Gaussian term of a model as rows of a least-squares problem.

Given the hyperparameters, a term's standardised residual (value - mean) / sd is A w - b. Its log
density is  -|A w - b|^2 / 2 - (sum of ln sd) - (rows / 2) ln 2 pi.  The matrix [A | b] is found
by evaluating the model's own graph at w = 0 and along each axis.
"""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Protocol

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.traversal import walk

from analytic.qr import add_rows
from analytic.validation import Array
from compare.models.graphs import (
    ANYWHERE,
    Evaluate,
    Graph,
    batched,
    is_one_number,
    join,
    rebuild,
    shape_of,
    sources,
)
from compare.models.regression import Regression, Term, refusal

MAX_VALUES = 25_000_000  # rows x (weights + 1), in one term
MAX_REREAD_VALUES = {
    1: 1_000_000,
    2: 50_000,
}  # the same, if read afresh at each of K hyperparameters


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


class Rows(Protocol):
    """A graph that is affine in the weights, at any value of the hyperparameters."""

    @property
    def count(self) -> int:
        """Of the graph's elements."""

    @property
    def height(self) -> int:
        """Of the matrices that `at` returns."""

    def at(self, u: Array) -> tuple[Array, Array]:
        """For each row of u: [A | b], and for a term the sum of ln sd."""

    def reduced(self) -> "Rows":
        """The same sum of squares from fewer rows, if one reduction serves all hyperparameters."""


class RereadRows:
    """The general case: evaluate every row again at each value of the hyperparameters."""

    def __init__(self, affine: AffineMap, log_sd: Evaluate) -> None:
        self.count = self.height = affine.rows
        self._affine, self._log_sd = affine, log_sd

    def at(self, u: Array) -> tuple[Array, Array]:
        return self._affine.matrices(u), self._log_sd(u, np.zeros((len(u), self._affine.M)))[0]

    def reduced(self) -> Rows:
        return self


@dataclass(frozen=True, eq=False)
class ScaledRows:
    """The usual case: hyperparameters only multiply whole columns, so QR reduces the rows once.

    They enter through a few numbers f, such as sigma and tau. Column j of [A | b] is its
    value at f = 1 times the product over i of f[i] ** powers[i, j].
    """

    count: int
    factors: Evaluate  # from u to f
    matrix: Array
    powers: Array
    log_sd_at_one: float
    log_sd_powers: Array

    @property
    def height(self) -> int:
        return len(self.matrix)

    def at(self, u: Array) -> tuple[Array, Array]:
        (f,) = self.factors(u)
        in_sd = self.log_sd_powers != 0  # the other factors may be negative
        with np.errstate(all="ignore"):
            log_sd = self.log_sd_at_one + np.log(f[:, in_sd]) @ self.log_sd_powers[in_sd]
            return self.matrix * _column_factors(f, self.powers)[:, None, :], log_sd

    def reduced(self) -> Rows:
        return replace(self, matrix=shorten(self.matrix))


def shorten(matrix: Array) -> Array:
    """A matrix with the same A^T A, and no more rows than columns."""
    rows, columns = matrix.shape
    if rows <= columns:
        return matrix
    return add_rows(np.zeros((columns, columns)), matrix.copy(order="F"))


def _column_factors(f: Array, powers: Array) -> Array:
    return np.prod(f[..., None] ** powers, axis=-2)


def term_rows(term: Term, regression: Regression) -> Rows:
    """The rows of one term. Raises InputError if it is not affine in w, or is over a limit."""
    shape = term.shape
    count, M = math.prod(shape), regression.M
    if count == 0:
        raise refusal(f"{term.name!r} is empty")
    if count * (M + 1) > MAX_VALUES:
        what = term.broadcast or f"{term.name!r} has {count:,} rows"
        raise refusal(f"{what}. With {M} weights that is over the limit of {MAX_VALUES:,} values")
    for graph in sources([term.value, term.mean, term.spread]):
        if (
            isinstance(graph, pt.TensorConstant)
            and graph.data.size > 1
            and not np.isfinite(graph.data).all()
        ):
            raise refusal(f"the data of {term.name!r} hold NaN or infinity: drop those rows")
    if regression.w in sources([term.mean]):
        fault = nonlinearity(term.mean, regression, math.prod(shape_of(term.mean)))
        if fault:
            raise refusal(f"the mean of {term.name!r} {fault}, so the posterior is not Gaussian")

    width = shape[-1] if term.multivariate else 1  # of the covariance
    residual, log_sd = _standardise(term, count)
    rows = _read(residual, log_sd, regression, count, width)
    if isinstance(rows, ScaledRows):
        return rows
    if regression.K == 0:
        raise refusal(
            f"the sd or covariance of {term.name!r} is not positive, or its data are not finite"
        )
    values = count * (M + 1) * width
    if values > MAX_REREAD_VALUES[regression.K]:
        raise refusal(
            f"the hyperparameters do more than multiply the columns of {term.name!r}, so its "
            f"{values:,} "
            "values must be read at every node: over the limit of "
            f"{MAX_REREAD_VALUES[1]:,} with one hyperparameter, or {MAX_REREAD_VALUES[2]:,} with "
            "two"
        )
    return rows


def graph_rows(graph: Graph, regression: Regression, width: int = 1) -> Rows:
    """The rows of any affine graph. It may hold `width` values for each one that it gives."""
    no_sd = pt.constant(np.float64(0))
    return _read(graph, no_sd, regression, math.prod(shape_of(graph)), width)


def _standardise(term: Term, count: int) -> tuple[Graph, Graph]:
    """The standardised residuals, and the sum of ln sd over them."""
    gap = pt.cast(term.value, "float64") - term.mean
    spread = pt.cast(term.spread, "float64")
    if term.multivariate:
        L = pt.linalg.cholesky(spread)
        residual = pt.linalg.solve_triangular(L, gap, lower=True, b_ndim=1, check_finite=False)
        sd = pt.diagonal(L, axis1=-2, axis2=-1)
    else:
        residual, sd = gap / spread, spread
    return residual, pt.mean(pt.log(sd)) * np.float64(count)


def _read(graph: Graph, log_sd: Graph, regression: Regression, count: int, width: int) -> Rows:
    scaled = _as_scaled(graph, log_sd, regression, count, width)
    if scaled is not None:
        return scaled
    w, u = regression.w, regression.u
    return RereadRows(AffineMap(graph, w, u, count, width), batched([u, w], [log_sd]))


def _as_scaled(
    residual: Graph, log_sd: Graph, regression: Regression, count: int, width: int
) -> ScaledRows | None:
    """The term as ScaledRows, if it has that form."""
    entries = _entry_points(residual, regression)
    f = pt.dvector("f", shape=(len(entries),))
    cuts = {entry: pt.shape_padleft(f[i], entry.ndim) for i, entry in enumerate(entries)}
    residual, log_sd = rebuild([residual, log_sd], cuts | {regression.u: pt.zeros(regression.K)})
    affine = AffineMap(residual, regression.w, f, count, width)
    log_sd_at = batched([f, regression.w], [log_sd])

    def measure(points: Array) -> Array:
        return log_sd_at(points, np.zeros((len(points), regression.M)))[0]

    # Each power is read off from what multiplying one factor by 4 does.
    points = 1 + 3 * np.eye(len(entries) + 1, len(entries), -1)
    matrix = affine.matrices(points[:1])[0]
    norms = [np.linalg.norm(affine.matrices(point[None])[0], axis=0) for point in points[1:]]
    with np.errstate(all="ignore"):
        ratios = np.reshape(norms, (-1, regression.M + 1)) / np.linalg.norm(matrix, axis=0)
        powers = np.round(np.log2(np.nan_to_num(ratios, nan=1.0))) / 2
        log_sds = measure(points)
        log_sd_powers = np.round((log_sds[1:] - log_sds[0]) / np.log(2)) / 2

        trials = 10 ** np.outer([-5.3, -1.1, 0.2, 1.4, 4.9], np.cos(2.0 * np.arange(len(entries))))
        expected = log_sds[0] + np.log(trials) @ log_sd_powers
        if not np.allclose(measure(trials), expected, TOLERANCE, TOLERANCE * count):
            return None
        w = trial_weights(regression.M)[:5]
        for point in trials if entries else trials[:1]:
            if not affine.holds(point, matrix * _column_factors(point, powers), w):
                return None
    factors = batched([regression.u], [join(entries)])
    return ScaledRows(count, factors, matrix, powers, float(log_sds[0]), log_sd_powers)


def _entry_points(residual: Graph, regression: Regression) -> list[Graph]:
    """The last scalars that the hyperparameters pass through before they meet weights or data."""
    entries = []

    def inputs(graph: Graph) -> list[Graph]:
        if is_one_number(graph) and graph is not residual:
            found = sources([graph])
            if regression.u in found and regression.w not in found:
                entries.append(graph)
                return []
        return graph.owner.inputs if graph.owner else []

    list(walk([residual], inputs))
    return entries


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
