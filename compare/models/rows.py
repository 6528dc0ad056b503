"""Each Gaussian term of a model as rows of a least-squares problem.

Given the hyperparameters, a term's standardised residual (value - mean) / sd is A w - b. Its log
density is  -|A w - b|^2 / 2 - (sum of ln sd) - (rows / 2) ln 2 pi.  The matrix [A | b] is found
by evaluating the model's own graph at w = 0 and along each axis.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, combinations_with_replacement, product
from typing import Protocol

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.traversal import walk

from analytic.qr import add_rows
from analytic.validation import Array, Mask
from compare.models.graphs import (
    ANYWHERE,
    Evaluate,
    Graph,
    batched,
    join,
    rebuild,
    shape_of,
    sources,
    static_size,
)
from compare.models.regression import Regression, Term, Variable, refusal

MAX_VALUES = 25_000_000  # rows x (weights + 1), in one term
# The same, if they are read afresh at each node: with one hyperparameter, and with more.
MAX_REREAD_VALUES = 1_000_000, 250_000
# So long a step leaves b behind in the rounding, and A keeps every digit however large b is.
STEP = 2.0**200
TOLERANCE = 1e-9
LIKELY_TRIALS = 4
LONG = 10_000
WORKING_VALUES = 4_000_000


class AffineMap:
    """A graph of w and some other vector s, taken to be A(s) w - b(s)."""

    def __init__(self, graph: Graph, w: Graph, s: Graph, rows: int, width: int = 0) -> None:
        self.rows, self.M = rows, w.type.shape[0]
        # For each point the graph may hold a design matrix, as in (X * w).sum(1), or more rows.
        self._width = max(self.M, width)
        # A long graph, or a factorisation, is better taken for one s and many w at a time.
        factorises = any("Cholesky" in str(one.owner.op) for one in sources([graph]) if one.owner)
        self._by_turns = rows * self.M > LONG or (factorises and self.M > 0)
        self._evaluate = batched([w], [graph], [s]) if self._by_turns else batched([w, s], [graph])

    def values(self, s: Array, w: Array) -> Array:
        """The graph at each row of s and each row of w: shape (len(s), len(w), rows)."""
        result = np.empty((len(s), len(w), self.rows))
        step = max(WORKING_VALUES // (self.rows * self._width + 1), 1)
        if self._by_turns:
            for i, start in product(range(len(s)), range(0, len(w), step)):
                part = result[i, start : start + step]
                part[:] = self._evaluate(w[start : start + step], s[i])[0].reshape(part.shape)
            return result
        for start in range(0, len(s) * len(w), step):
            part = result.reshape(-1, self.rows)[start : start + step]
            which_s, which_w = np.divmod(start + np.arange(len(part)), len(w))
            part[:] = self._evaluate(w[which_w], s[which_s])[0].reshape(part.shape)
        return result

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

    They enter through a few numbers f, such as sigma and tau. Column j of `matrix` is multiplied
    by the product over i of f[i] ** powers[i, j]. Those of f that are `shifts`, such as a slope
    that is not Gaussian, have columns of their own before b, which they then move.
    """

    count: int
    factors: Evaluate  # from u to f
    matrix: Array
    powers: Array
    shifts: Mask
    log_sd_at_one: float
    log_sd_powers: Array

    @property
    def height(self) -> int:
        return len(self.matrix)

    def at(self, u: Array) -> tuple[Array, Array]:
        (f,) = self.factors(u)
        matrices = self.matrix * _column_factors(f, self.powers)[:, None, :]
        if self.shifts.any():
            M = matrices.shape[2] - 1 - self.shifts.sum()
            moved = np.einsum("nij,nj->ni", matrices[..., M:-1], f[:, self.shifts])
            matrices = np.dstack([matrices[..., :M], matrices[..., -1] - moved])
        return matrices, self._log_sd(f)

    def reduced(self) -> Rows:
        return replace(self, matrix=shorten(self.matrix))

    @cached_property
    def gram_by_power(self) -> tuple[Array, Array]:
        """`matrix`^T `matrix` in a few parts, each of which one product of powers of f multiplies.

        Returns those powers, shape (factors, parts), and the parts.
        """
        gram = self.matrix.T @ self.matrix
        own, column_kind = np.unique(self.powers.T, axis=0, return_inverse=True)
        is_kind = column_kind.ravel() == np.arange(len(own))[:, None]
        pairs = list(combinations_with_replacement(range(len(own)), 2))
        masks = [np.outer(is_kind[i], is_kind[j]) for i, j in pairs]
        parts = np.array([gram * (mask | mask.T) for mask in masks])
        return np.array([own[i] + own[j] for i, j in pairs]).T, parts

    def gram_factors(self, u: Array) -> tuple[Array, Array]:
        """For each row of u: what multiplies each of those parts, and the sum of ln sd."""
        (f,) = self.factors(u)
        return _column_factors(f, self.gram_by_power[0]), self._log_sd(f)

    def _log_sd(self, f: Array) -> Array:
        in_sd = self.log_sd_powers != 0  # the other factors may be negative
        return self.log_sd_at_one + np.log(f[:, in_sd]) @ self.log_sd_powers[in_sd]


def shorten(matrix: Array) -> Array:
    """A matrix with the same A^T A, and no more rows than columns."""
    rows, columns = matrix.shape
    if rows <= columns:
        return matrix
    return add_rows(np.zeros((columns, columns)), matrix.copy(order="F"))


def _column_factors(f: Array, powers: Array) -> Array:
    return np.prod(f[..., None] ** powers, axis=-2)


def require_size(term: Term, regression: Regression) -> None:
    """Raises InputError if the term is empty, or over the limit."""
    count, M = math.prod(term.shape), regression.M
    if count == 0:
        raise refusal(f"{term.name!r} is empty")
    if count * (M + 1) > MAX_VALUES:
        what = term.broadcast or f"{term.name!r} has {count:,} rows"
        raise refusal(f"{what}. With {M} weights that is over the limit of {MAX_VALUES:,} values")


def term_rows(term: Term, regression: Regression) -> Rows:
    """The rows of one term. Raises InputError if its sd is not valid, or it is over a limit."""
    count, width = math.prod(term.shape), term.shape[-1] if term.multivariate else 1
    residual, log_sd = _standardise(term, count)
    rows = _read(residual, log_sd, regression, count, width)
    if isinstance(rows, ScaledRows):
        return rows
    if regression.K == 0:
        raise refusal(
            f"the sd or covariance of {term.name!r} is not positive, or its data are not finite"
        )
    values, limit = count * max(regression.M + 1, width), MAX_REREAD_VALUES[regression.K > 1]
    if values > limit:
        raise refusal(
            f"the hyperparameters do more than multiply or shift the columns of {term.name!r}, so "
            f"its {values:,} values must be read at every node: over the limit of {limit:,}"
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
        L, identity = pt.linalg.cholesky(spread), np.eye(term.shape[-1])
        # One inverse serves every row and every w, where a solve would loop over them in Python.
        inverse = pt.linalg.solve_triangular(L, identity, lower=True, check_finite=False)
        residual = pt.matmul(inverse, (gap * np.ones(len(identity)))[..., None])[..., 0]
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


@np.errstate(all="ignore")
def _as_scaled(
    residual: Graph, log_sd: Graph, regression: Regression, count: int, width: int
) -> ScaledRows | None:
    """The term as ScaledRows, if it has that form."""
    entries, w, M = _entry_points(residual, regression), regression.w, regression.M
    edges = np.cumsum([0, *(int(static_size(entry)) for entry in entries)]).tolist()
    F = edges[-1]
    f = pt.dvector("f", shape=(F,))
    cuts = {
        entry: f[start:stop].reshape(entry.type.shape)
        for entry, start, stop in zip(entries, edges, edges[1:], strict=False)
    }
    residual, log_sd = rebuild([residual, log_sd], cuts | {regression.u: pt.zeros(regression.K)})
    log_sd_at = batched([f, w], [log_sd])

    def measure(points: Array) -> Array:
        return log_sd_at(points, np.zeros((len(points), M)))[0]

    # Each power is read off from what multiplying one factor by 4 does.
    points = 1 + 3 * np.eye(F + 1, F, -1)
    log_sds = measure(points)
    log_sd_powers = np.round((log_sds[1:] - log_sds[0]) / np.log(2)) / 2
    trials = 10 ** np.outer([-5.3, -1.1, 0.2, 1.4, 4.9], np.cos(2.0 * np.arange(F)))
    expected = log_sds[0] + np.log(trials) @ log_sd_powers
    if not np.allclose(measure(trials), expected, TOLERANCE, TOLERANCE * count):
        return None

    affine = AffineMap(residual, w, f, count, width)
    matrix, ratios = _column_ratios(affine, points)
    shifts = (ratios[:, :M] == 1).all(axis=1) & (log_sd_powers == 0)
    if shifts.any():  # they are read as further weights
        longer = pt.dvector("w and shifts", shape=(M + int(shifts.sum()),))
        placed = f * ~shifts + (np.eye(F)[:, shifts] * longer[M:]).sum(axis=1)
        (residual,) = rebuild([residual], {w: longer[:M], f: placed})
        affine = AffineMap(residual, longer, f, count, width)
        matrix, ratios = _column_ratios(affine, points)
    powers = np.round(np.log2(ratios)) / 2
    # A feature that the hyperparameters move may meet the data only where the prior puts it.
    factors = batched([regression.u], [join(entries)])
    (likely,) = factors(regression.prior_draws[:LIKELY_TRIALS])
    likely = likely[((np.abs(likely) > 1e-20) & (np.abs(likely) < 1e20)).all(axis=1)]
    for point in np.vstack([trials, likely]) if entries else trials[:1]:
        scaled = matrix * _column_factors(point, powers)
        trial = trial_weights(affine.M)[:5]
        trial[:3, M:] = point[shifts]
        if not affine.holds(point, scaled, trial):
            return None
    return ScaledRows(count, factors, matrix, powers, shifts, float(log_sds[0]), log_sd_powers)


def _column_ratios(affine: AffineMap, points: Array) -> tuple[Array, Array]:
    """[A | b] at the first point; and at each other, its columns' lengths over those."""
    matrix = affine.matrices(points[:1])[0]
    lengths = [np.linalg.norm(affine.matrices(point[None])[0], axis=0) for point in points[1:]]
    ratios = np.reshape(lengths, (-1, affine.M + 1)) / np.linalg.norm(matrix, axis=0)
    return matrix, np.nan_to_num(ratios, nan=1.0)


def _entry_points(residual: Graph, regression: Regression) -> list[Graph]:
    """The last few numbers that hyperparameters pass through before they meet weights or data."""
    entries = []

    def inputs(graph: Graph) -> list[Graph]:
        if static_size(graph) <= regression.K and graph is not residual:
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


@np.errstate(all="ignore")
def nonlinear_in(graph: Graph, regression: Regression) -> Variable | None:
    """A weight in which `graph` is not affine; of two that multiply, the smaller. Or None."""
    if regression.w not in sources([graph]):
        return None
    affine = AffineMap(graph, regression.w, regression.u, math.prod(shape_of(graph)))
    u, steps = np.full((1, regression.K), ANYWHERE), trial_weights(regression.M)

    def bends(group: Sequence[Variable]) -> bool:
        moves = np.zeros(steps.shape)
        for variable in group:
            moves[:, variable.columns] = steps[:, variable.columns]
        start = np.resize(steps[1], steps.shape)
        a, b, c = (affine.values(u, start + times * moves)[0] for times in (0, 1, 2))
        size = (np.abs(a) + np.abs(b) + np.abs(c)).max(axis=1, keepdims=True)
        return not (np.isfinite(size).all() and (np.abs(a - 2 * b + c) <= 1e-9 * size).all())

    if not bends(regression.weights):
        return None
    by_size = sorted(regression.weights, key=lambda one: (len(one.labels), -one.start))
    groups = [*combinations(by_size, 1), *combinations(by_size, 2), by_size]
    return next(group[0] for group in groups if bends(group))
