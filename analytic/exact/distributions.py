"""One type for an exact answer, whichever prior it came from.

A draw is a row of M weights followed by K scales. K is 0 where the noise is known, and 1 (beta)
where it is not. The checks and the figures see this protocol, and nothing behind it.
"""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from analytic.spec.validation import Array

Seed = int | np.random.Generator | None


class Marginal(Protocol):
    """The distribution of one number, or one such distribution for each of several points."""

    @property
    def mean(self) -> Array: ...

    @property
    def scale(self) -> Array:
        """The sd, or a like width where tails are too heavy for one."""

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The central interval that holds probability `level`."""

    def pdf(self, t: ArrayLike, /) -> Array:
        """The density at each t."""


class Distribution(Protocol):
    """An exact posterior over M weights and K scales. `draws` always has shape (n, M + K)."""

    @property
    def size(self) -> int:
        """M, the number of weights."""

    @property
    def names(self) -> tuple[str, ...]:
        """Of the M + K columns of a draw."""

    @property
    def mean(self) -> Array:
        """Shape (M + K,)."""

    @property
    def scale(self) -> Array:
        """Each column's sd, or a like width where tails are too heavy for one; shape (M + K,)."""

    @property
    def cov(self) -> Array:
        """The covariance of the weights, shape (M, M); inf where it does not exist."""

    def marginal(self, j: int) -> Marginal:
        """The distribution of column j alone."""

    def outline(self, i: int, j: int, level: float) -> Array:
        """Points, shape (n, 2), around the region that holds `level` of weights i and j."""

    def log_density(self, draws: Array) -> Array:
        """The normalised log density of each draw, shape (n,)."""

    def sample(self, n: int, seed: Seed = None) -> Array:
        """n independent draws."""

    def whiten(self, draws: Array) -> Array:
        """Carry right draws to independent standard normals. Weights stay ahead of scales."""

    def standardise(self, draws: Array) -> Array:
        """Carry each column of right draws to a standard normal, and keep it that column."""


class Conjugate(Distribution, Protocol):
    """The posterior of a conjugate prior: what predictions need, beyond the above."""

    @property
    def m_N(self) -> Array: ...

    @property
    def R(self) -> Array:
        """Upper triangular, with R^T R = S_N^-1."""

    @property
    def weights(self) -> Distribution:
        """The weights alone, with any scale integrated out."""

    @property
    def dof(self) -> float:
        """The degrees of freedom of the weights and the predictions; inf for a Gaussian."""

    @property
    def spread(self) -> float:
        """The squared scale of w is `spread` times S_N."""

    @property
    def noise_variance(self) -> float:
        """1 / beta, with beta at its posterior mean."""

    @property
    def parameters(self) -> dict[str, float]:
        """The parameters other than m_N and S_N, by the book's names."""

    def noise_precision(self, draws: Array) -> Array:
        """The beta that goes with each draw, shape (n,)."""

    def noise_variance_without(self, misfit: Array) -> Array:
        """`noise_variance` once a point that adds `misfit` to the sum of squares is left out.

        It is nan where the subtraction leaves no digits.
        """
