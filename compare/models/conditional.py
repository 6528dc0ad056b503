"""For fixed hyperparameters the posterior is Gaussian, and is the one that `analytic` finds by QR.

The rows of every term, prior and likelihood alike, are stacked and reduced to a triangle. That
gives m_N and R as in analytic/posterior.py, and with them the evidence at those hyperparameters
(PRML eq. 3.86). The evidence times the hyperparameters' prior is what is left to integrate.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

from analytic.qr import add_rows, solve_triangular
from analytic.validation import Array, Indices, Mask
from compare.models.graphs import batched
from compare.models.regression import Regression, refusal
from compare.models.rows import WORKING_VALUES, term_rows

EPS = float(np.finfo(float).eps)
UNTRUSTED_ROUNDING = 0.01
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
        targets = z + self.triangles[:, :-1, -1]
        return np.array([solve_triangular(R, b) for R, b in zip(self.R, targets, strict=True)])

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
        identity = np.eye(self.R.shape[1])
        roots = np.array([solve_triangular(R, identity) for R in self.R])
        return np.einsum("nij,nj->ni", roots, self.triangles[:, :-1, -1]), roots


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
        if regression.K == 2:
            corner, first_moved, second_moved = self._prior(0.5 + np.eye(3, 2, -1))[1]
            if first_moved[1] != corner[1] or second_moved[0] != corner[0]:
                first, second = regression.labels[-2:]
                raise refusal(f"the range of {second!r} depends on {first!r}")

    def chunks(self, u: Array) -> Iterator[tuple[slice, Gaussians]]:
        """The Gaussian at each row of u, in as many pieces as memory asks for."""
        columns = self.regression.M + 1
        height = max(sum(rows.height for rows in self.rows), columns)
        step = max(WORKING_VALUES // (max(height, 30) * max(columns, 30)), 1)
        for start in range(0, len(u), step):
            part = slice(start, start + step)
            yield part, self.at(u[part])

    def log_density(self, u: Array) -> Array:
        """ln p(t, u) at each row of u; minus infinity where it cannot be trusted."""
        values = np.concatenate([gaussians.log_density for _, gaussians in self.chunks(u)])
        return np.where(np.isnan(values), -np.inf, values)

    def nodes(self, u: Array) -> Nodes:
        M = self.regression.M
        log_density, rounding = np.empty((2, len(u)))
        mean, sd = np.zeros((2, len(u), M + self.regression.K))
        for part, gaussians in self.chunks(u):
            with np.errstate(all="ignore"):
                mean[part, :M], roots = gaussians.moments()
                sd[part, :M] = np.linalg.norm(roots, axis=2)
            mean[part, M:] = gaussians.hyperparameters
            log_density[part], rounding[part] = gaussians.log_density, gaussians.rounding
        with np.errstate(
            all="ignore"
        ):  # far out along a hyperparameter such as exp(u), squares overflow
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

    def at(self, u: Array) -> Gaussians:
        """The Gaussian at each row of u, all at once."""
        M = self.regression.M
        log_prior, hyperparameters = self._prior(u)
        blocks, log_sd = [np.zeros((len(u), 0, M + 1))], np.zeros(len(u))
        for rows in self.rows:
            block, term_log_sd = rows.at(u)
            blocks.append(block)
            log_sd += term_log_sd
        triangles = _triangles(np.concatenate(blocks, axis=1))

        N = sum(rows.count for rows in self.rows) - M  # M of the factors 2 pi are integrated away
        with np.errstate(all="ignore"):
            diagonal = np.abs(np.diagonal(triangles, axis1=1, axis2=2))
            E = diagonal[:, M] ** 2 / 2
            log_evidence = -E - np.log(diagonal[:, :M]).sum(axis=1) - log_sd
            log_density = log_evidence - N / 2 * np.log(2 * np.pi) + log_prior
            length_of_b = np.linalg.norm(triangles[:, :, M], axis=1)
            rounding = EPS * np.maximum(_cancellation(triangles).max(axis=1), length_of_b)
            # A huge misfit rounds badly too, but there the density is certainly nothing.
            hopeless = diagonal[:, M] > 1e9 * np.maximum(rounding, 1)
        log_density[~(rounding < UNTRUSTED_ROUNDING) | (log_density == np.inf)] = np.nan
        log_density[hopeless | (log_prior == -np.inf)] = -np.inf
        return Gaussians(triangles, hyperparameters, log_density, rounding)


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
