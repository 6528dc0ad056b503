"""Each Gaussian term of a model as rows of a least-squares problem.

For fixed scales, a term's standardised residual (value - mean) / sd is A w - b, and its log
density is  -|A w - b|^2 / 2 - (sum of ln sd) - (rows / 2) ln 2 pi.  The matrix [A | b] is found
by evaluating the model's own graph at w = 0 and along each axis.
"""

import math
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.traversal import walk

from analytic.qr import add_rows
from analytic.validation import Array
from compare.models.affine import TOLERANCE, AffineMap, nonlinearity, trial_weights
from compare.models.graphs import (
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
MAX_REREAD_VALUES = {1: 1_000_000, 2: 50_000}  # the same, if read afresh at each of K scales


class Rows(Protocol):
    """A graph that is affine in the weights, at any value of the scales."""

    @property
    def count(self) -> int:
        """Of the graph's elements."""

    @property
    def height(self) -> int:
        """Of the matrices that `at` returns."""

    def at(self, u: Array) -> tuple[Array, Array]:
        """For each row of u: [A | b], and for a term the sum of ln sd."""

    def reduced(self) -> "Rows":
        """The same sum of squares from fewer rows, where that can be done once for all scales."""


class RereadRows:
    """The general case: evaluate every row again at each value of the scales."""

    def __init__(self, affine: AffineMap, log_sd: Evaluate) -> None:
        self.count = self.height = affine.rows
        self._affine, self._log_sd = affine, log_sd

    def at(self, u: Array) -> tuple[Array, Array]:
        return self._affine.matrices(u), self._log_sd(u, np.zeros((len(u), self._affine.M)))[0]

    def reduced(self) -> Rows:
        return self


@dataclass(frozen=True, eq=False)
class ScaledRows:
    """The usual case: the scales only multiply whole columns, so QR can reduce the rows once.

    The scales enter through a few numbers f, such as sigma and tau. Column j of [A | b] is its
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
            f"the scales do more than multiply the columns of {term.name!r}, so its {values:,} "
            "values must be read at every node: over the limit of "
            f"{MAX_REREAD_VALUES[1]:,} with one scale, or {MAX_REREAD_VALUES[2]:,} with two"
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
    """The last single numbers that the scales pass through before they meet weights or data."""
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
