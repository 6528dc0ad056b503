"""For fixed hyperparameters the posterior is Gaussian, and is the one that `analytic` finds by QR.

The rows of every term, prior and likelihood alike, are stacked and reduced to a triangle. That
gives m_N and R as in analytic/posterior.py, and with them the evidence at those hyperparameters
(PRML eq. 3.86). The evidence times the hyperparameters' prior is what is left to integrate.
With many weights, Cholesky finds the same triangle several times faster, wherever it is accurate.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri, dtrtrs

from analytic.qr import add_rows
from analytic.validation import Array, Indices, Mask
from compare.models.graphs import batched
from compare.models.regression import Regression, refusal
from compare.models.rows import WORKING_VALUES, RereadRows, ScaledRows, term_rows

EPS = float(np.finfo(float).eps)
UNTRUSTED_ROUNDING = 0.01
TOLERANCE, MAX_TOLERANCE = 1e-8, 1e-3  # for the rounding of Cholesky
SMALL = 24  # with fewer columns, a Python call for each matrix costs more than its QR


@dataclass(frozen=True, eq=False)
class Gaussians:
    """w given each of n values of the hyperparameters."""

    triangles: Array  # (n, M + 1, M + 1): the triangular factor of [A | b]
    hyperparameters: Array  # (n, K), as the model names them
    log_density: Array  # ln p(t, u), with w integrated out; NaN where arithmetic cannot tell
    rounding: Array  # about how far rounding can have moved each answer, in its own sds

    @property
    def R(self) -> Array:
        """Upper triangular, with R^T R = S_N^-1."""
        return self.triangles[:, :-1, :-1]

    def whiten(self, w: Array) -> Array:
        """R (w - m_N), for one w at each value of the hyperparameters."""
        return np.einsum("nij,nj->ni", self.R, w) - self.triangles[:, :-1, -1]

    def colour(self, z: Array) -> Array:
        """m_N + R^-1 z: the inverse of `whiten`."""
        return self._each(lambda R, b: dtrtrs(R, b)[0], z + self.triangles[:, :-1, -1])

    def log_density_of(self, z: Array) -> Array:
        """ln p(w | u, t), for the w that whiten to z."""
        log_determinant = np.log(np.abs(np.diagonal(self.R, axis1=1, axis2=2))).sum(axis=1)
        return log_determinant - (z**2 + np.log(2 * np.pi)).sum(axis=1) / 2

    def marginal(self, kept: Indices) -> "Gaussians":
        """The same for some of the weights: with the others put first, QR eliminates them."""
        M = self.R.shape[1]
        if len(kept) == M:
            return self
        order = [*np.setdiff1d(np.arange(M), kept), *kept, M]
        corner = slice(M - len(kept), None)
        return replace(self, triangles=_triangles(self.triangles[:, :, order])[:, corner, corner])

    def moments(self) -> tuple[Array, Array]:
        """m_N, and the root R^-1 of S_N."""
        roots = self._each(lambda R, _: dtrtri(R.T, lower=True)[0].T, self.R)
        return np.einsum("nij,nj->ni", roots, self.triangles[:, :-1, -1]), roots

    def _each(self, solve: Callable[[Array, Array], Array], given: Array) -> Array:
        solved = np.empty(given.shape)
        for i in range(len(given) if given.size else 0):
            solved[i] = solve(self.R[i], given[i])
        return solved


@dataclass(frozen=True, eq=False)
class Nodes:
    """What a quadrature keeps of each Gaussian. Hyperparameters are columns too, with sd 0."""

    log_density: Array
    rounding: Array
    mean: Array  # (..., M + K)
    sd: Array

    @property
    def trusted(self) -> Mask:
        return ~np.isnan(self.log_density)

    def arrays(self) -> list[Array]:
        return [getattr(self, field.name) for field in fields(self)]


class Conditional:
    """The Gaussian posterior over a regression's weights, given its hyperparameters."""

    def __init__(self, regression: Regression) -> None:
        self.regression = regression
        self.rows = [term_rows(term, regression).reduced() for term in regression.terms]
        self._prior = batched(
            [regression.u], [regression.hyperparameter_log_prior, regression.hyperparameter_values]
        )
        K, labels = regression.K, regression.labels[regression.M :]
        values = self._prior(0.5 + np.eye(K + 1, K, -1))[1]
        for first, second in np.argwhere((values[1:] != values[0]) & ~np.eye(K, dtype=bool)):
            raise refusal(f"the range of {labels[second]!r} depends on {labels[first]!r}")

    @property
    def rereads(self) -> bool:
        """Whether the hyperparameters do more than multiply and shift some term's columns."""
        return any(isinstance(rows, RereadRows) for rows in self.rows)

    @property
    def work(self) -> int:
        """About how many operations each value of the hyperparameters takes."""
        return sum(rows.height for rows in self.rows) * (self.regression.M + 8) ** 2 + 1

    def chunks(self, u: Array, highest: float = -np.inf) -> Iterator[tuple[slice, Gaussians]]:
        """The Gaussian at each row of u, in as many pieces as memory asks for."""
        columns = self.regression.M + 1
        height = max(*(rows.height for rows in self.rows), columns, 1)
        step = max(WORKING_VALUES // 3 // (max(height, 30) * max(columns, 30)), 1)
        for start in range(0, len(u), step):
            part = slice(start, start + step)
            yield part, self.at(u[part], highest)

    def log_density(self, u: Array) -> Array:
        """ln p(t, u) at each row of u; minus infinity where it cannot be trusted."""
        return self.with_rounding(u)[0]

    def with_rounding(self, u: Array) -> Array:
        """Two rows: `log_density`, and the `rounding` of each value."""
        chunks = self.chunks(u, highest=np.inf)
        both = np.hstack([[one.log_density, one.rounding] for _, one in chunks])
        return np.where(np.isnan(both), [[-np.inf], [np.inf]], both)

    def nodes(self, u: Array, highest: float) -> Nodes:
        """`highest` is the log density of the highest peak."""
        M = self.regression.M
        log_density, rounding = np.empty((2, len(u)))
        mean, sd = np.zeros((2, len(u), M + self.regression.K))
        for part, gaussians in self.chunks(u, highest):
            with np.errstate(all="ignore"):
                mean[part, :M], roots = gaussians.moments()
                sd[part, :M] = np.sqrt(np.einsum("nij,nij->ni", roots, roots))
            mean[part, M:] = gaussians.hyperparameters
            log_density[part], rounding[part] = gaussians.log_density, gaussians.rounding
        with np.errstate(all="ignore"):  # far out along an exp(u), squares overflow
            overflows = ~np.isfinite(mean**2 + sd**2).all(axis=1)
        log_density[overflows & np.isfinite(log_density)] = np.nan
        unused = ~np.isfinite(log_density)
        mean[unused] = sd[unused] = rounding[unused] = 0
        return Nodes(log_density, rounding, mean, sd)

    def log_prior(self, u: Array) -> Array:
        """PyMC's ln p(u) at each row of u."""
        return self._prior(u)[0]

    def loosest_weight(self, u: Array) -> int:
        """The column that the others come nearest to making redundant, at the one point u."""
        triangle = self.at(u[None]).triangles
        return int(np.argmax(_cancellation(triangle)[0]))

    @np.errstate(all="ignore")
    def at(self, u: Array, highest: float = -np.inf) -> Gaussians:
        """The Gaussian at each row of u, all at once.

        The further a point's log density is below `highest`, the more rounding it is allowed.
        """
        log_prior, hyperparameters = self._prior(u)
        if self.regression.M < SMALL:
            triangles, log_sd, rounding = self._by_qr(u)
        else:
            triangles, log_sd, rounding = self._by_cholesky(u)
            depth = highest - self._log_evidence(triangles, log_sd) - log_prior
            allowed = np.clip(TOLERANCE * np.exp(depth), TOLERANCE, MAX_TOLERANCE)
            if (hard := ~(rounding < allowed)).any():
                triangles[hard], log_sd[hard], rounding[hard] = self._by_qr(u[hard])

        log_density = self._log_evidence(triangles, log_sd) + log_prior
        # A huge misfit rounds badly too, but there the density is certainly nothing.
        hopeless = np.abs(triangles[:, -1, -1]) > 1e9 * np.maximum(rounding, 1)
        log_density[~(rounding < UNTRUSTED_ROUNDING) | (log_density == np.inf)] = np.nan
        log_density[hopeless | (log_prior == -np.inf)] = -np.inf
        return Gaussians(triangles, hyperparameters, log_density, rounding)

    def _log_evidence(self, triangles: Array, log_sd: Array) -> Array:
        M = self.regression.M
        N = sum(rows.count for rows in self.rows) - M  # M of the factors 2 pi are integrated away
        diagonal = np.abs(np.diagonal(triangles, axis1=1, axis2=2))
        E = diagonal[:, M] ** 2 / 2
        return -E - np.log(diagonal[:, :M]).sum(axis=1) - log_sd - N / 2 * np.log(2 * np.pi)

    def _by_qr(self, u: Array) -> tuple[Array, Array, Array]:
        """The triangles, the sum of ln sd, and the rounding."""
        M = self.regression.M
        blocks, log_sd = [np.zeros((len(u), 0, M + 1))], np.zeros(len(u))
        for rows in self.rows:
            block, term_log_sd = rows.at(u)
            blocks.append(block)
            log_sd += term_log_sd
        triangles = _triangles(np.concatenate(blocks, axis=1))
        length_of_b = np.linalg.norm(triangles[:, :, M], axis=1)
        worst = _cancellation(triangles).max(axis=1, initial=1)
        return triangles, log_sd, EPS * np.maximum(worst, length_of_b)

    @cached_property
    def _scaled(self) -> list[ScaledRows]:
        return [r for r in self.rows if isinstance(r, ScaledRows) and not r.shifts.any()]

    @cached_property
    def _gram_parts(self) -> Array:
        none = np.empty((0, self.regression.M + 1, self.regression.M + 1))
        return np.concatenate([none, *(rows.gram_by_power[1] for rows in self._scaled)])

    def _by_cholesky(self, u: Array) -> tuple[Array, Array, Array]:
        """The same from the normal equations, which square the rounding."""
        factors, log_sd = [np.empty((len(u), 0))], np.zeros(len(u))
        for scaled in self._scaled:
            own, term_log_sd = scaled.gram_factors(u)
            factors.append(own)
            log_sd += term_log_sd
        grams = np.tensordot(np.hstack(factors), self._gram_parts, axes=1)
        for rows in self.rows:
            if rows not in self._scaled:
                block, term_log_sd = rows.at(u)
                grams += block.transpose(0, 2, 1) @ block
                log_sd += term_log_sd
        squares = np.diagonal(grams, axis1=1, axis2=2).copy()
        failed = [dpotrf(gram.T, lower=True, overwrite_a=True)[1] != 0 for gram in grams]
        lost = squares / np.diagonal(grams, axis1=1, axis2=2) ** 2
        # With the last column, the triangle solves for (-m_N, 1).
        last = np.eye(grams.shape[1])[-1]
        solution = np.array([dtrtrs(R.T, last * R[-1, -1], lower=1, trans=1)[0] for R in grams])
        misfit_error = (squares * solution**2).sum(axis=1)
        rounding = EPS * np.maximum(len(last) * lost.max(axis=1), misfit_error)
        return grams, log_sd, np.where(failed, np.inf, rounding)


def _triangles(stack: Array) -> Array:
    """The triangular factor of each matrix in a stack.

    Below a block of zeros, rows of very different sizes keep their digits in any order.
    """
    n, _, columns = stack.shape
    empty = np.zeros((n, columns, columns))
    if columns > SMALL:
        return np.array([add_rows(empty[0], rows) for rows in stack])
    return np.asarray(np.linalg.qr(np.concatenate([empty, stack], axis=1), mode="r"))


def _cancellation(triangles: Array) -> Array:
    """Each weight's column's length, over what is left of it once the earlier ones are removed."""
    R = triangles[:, :-1, :-1]
    with np.errstate(all="ignore"):
        ratio = np.linalg.norm(R, axis=1) / np.abs(np.diagonal(R, axis1=1, axis2=2))
    return np.where(np.isnan(ratio), np.inf, ratio)
