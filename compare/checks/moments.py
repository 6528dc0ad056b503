"""Do the draws have the exact mean and covariance? Whitened, those are 0 and the identity."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from analytic.distributions import Distribution
from analytic.validation import Array
from compare.checks.batches import Batches, Scores

LARGE, ROWS_AT_ONCE = 4_000_000, 1000


@dataclass(frozen=True, eq=False)
class Normals:
    """Draws, transformed to standard normals in two ways. Both arrays have shape (n, M + K)."""

    white: Array  # independent columns: sharp in the posterior's narrow directions
    own: Array  # each weight by itself: what users read
    M: int

    @classmethod
    def of(cls, draws: Array, exact: Distribution) -> Self:
        if draws.size <= LARGE or exact.size + 1 < draws.shape[1]:
            return cls(exact.whiten(draws), exact.standardise(draws), exact.size)
        # Standard normals need few digits, and memory is what takes the time here.
        white, own = (np.empty(draws.shape, np.float32) for _ in range(2))
        for start in range(0, len(draws), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            white[rows], own[rows] = exact.whiten(draws[rows]), exact.standardise(draws[rows])
        return cls(white, own, exact.size)  # type: ignore[arg-type]

    @cached_property
    def squared_radius(self) -> Array:
        """Of each draw's weights: chi-squared, with M degrees of freedom."""
        return np.einsum("nj,nj->n", self.white[:, : self.M], self.white[:, : self.M])


def score_means(normals: Normals, batches: Batches) -> Scores:
    """Row 0 scores each column's own mean, and row 1 the whitened ones."""
    both = normals.own, normals.white
    return batches.means(lambda rows: np.array([z[rows].mean(axis=0) for z in both]), 0, 1)


def score_squares(normals: Normals, batches: Batches) -> Scores:
    """Rows as for `score_means`."""
    both = normals.own, normals.white
    return batches.positive(
        lambda rows: np.array([(z[rows] ** 2).mean(axis=0) for z in both]), 1, 2
    )


def score_products(z: Array, batches: Batches) -> Scores:
    """The mean product of each pair of columns, as a matrix."""
    return batches.means(lambda rows: z[rows].T @ z[rows] / len(z[rows]), 0, 1)


def score_spread(normals: Normals, batches: Batches) -> Scores:
    """The trace of the weights' whitened covariance, over M."""
    radius = normals.squared_radius
    return batches.positive(
        lambda rows: radius[rows].mean(keepdims=True) / normals.M, 1, 2 / normals.M
    )


def score_covariance(values: Array, cov: Array, ess: float) -> Array:
    """Each entry of the sampled covariance less `cov`'s, as a z-score; for a figure."""
    w = values[..., : len(cov)].reshape(-1, len(cov))
    sd = np.sqrt(np.diag(cov))
    products = score_products((w - w.mean(axis=0)) / sd, Batches(len(values), values.shape[1], ess))
    return Scores(products.difference - cov / np.outer(sd, sd), products.error).z


def recentred(draws: Array, exact: Distribution) -> Array:
    """The draws with their weights moved onto the exact mean, to judge their spread by itself."""
    M, moved = exact.size, draws.copy()
    moved[:, :M] -= np.median(draws[:, :M], axis=0) - exact.mean[:M]
    for _ in range(2):  # one step suffices for a Gaussian
        moved[:, :M] -= exact.scale[:M] * exact.standardise(moved)[:, :M].mean(axis=0)
    return moved


def restandardised(normals: Normals) -> Normals:
    """The same by their own mean and covariance, to judge their shape by itself.

    Those two are taken without the outliers, which would otherwise hide in them.
    """
    distance = np.abs(normals.own - np.median(normals.own, axis=0))
    sd = 1.5 * np.median(distance, axis=0)
    usual = (distance <= 7 * sd).all(axis=1)
    own, white = normals.own[usual], normals.white[usual]
    if len(own) <= 2 * own.shape[1]:
        return normals
    root = np.linalg.qr((white - white.mean(axis=0)) / np.sqrt(len(white)), mode="r")
    if not (np.abs(np.diag(root)) > 1e-100).all() or not own.std(axis=0).all():
        return normals
    return Normals(
        (normals.white - white.mean(axis=0)) @ np.linalg.inv(root),
        (normals.own - own.mean(axis=0)) / own.std(axis=0),
        normals.M,
    )
