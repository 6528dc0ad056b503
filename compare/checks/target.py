"""The distribution that draws are checked against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri, fdtrc, gammaln

from analytic.exact.posterior import Posterior
from analytic.linalg.factor import solve_triangular
from analytic.spec.validation import Array, cholesky


def precision_factor(name: str, S: ArrayLike, size: int) -> Array:
    """The upper triangular R with R^T R = S^-1, found without inverting S."""
    reversed_S = np.flip(np.asarray(S))
    return solve_triangular(np.flip(cholesky(name, reversed_S, size, 1e-4)), np.eye(size))


@dataclass(frozen=True, eq=False)
class Target:
    """w ~ N(m_N, S_N) with S_N^-1 = R^T R; or N(m_N, S_N / beta) with beta ~ Gamma(a_N, b_N)."""

    m_N: Array
    R: Array
    gamma: tuple[float, float] | None = None  # a_N, b_N

    @classmethod
    def of(cls, posterior: Posterior) -> "Target":
        a_N, b_N = posterior.a_N, posterior.b_N
        return cls(posterior.m_N, posterior.R, None if a_N is None or b_N is None else (a_N, b_N))

    @property
    def dof(self) -> float:
        return 2 * self.gamma[0] if self.gamma else np.inf

    @property
    def spread(self) -> float:
        return self.gamma[1] / self.gamma[0] if self.gamma else 1.0

    @cached_property
    def root(self) -> Array:
        """w = m_N + root z, for a standard (normal or Student-t) z."""
        return solve_triangular(self.R, np.eye(len(self.R))) * np.sqrt(self.spread)

    @property
    def scale(self) -> Array:
        """Each weight's sd, or its Student-t scale."""
        return np.linalg.norm(self.root, axis=1)

    def whiten(self, w: Array) -> Array:
        return (w - self.m_N) @ (self.R.T / np.sqrt(self.spread))

    def gaussian_radius(self, radius: Array) -> Array:
        """Carry squared lengths of whitened draws to the same quantile of a Gaussian's.

        Student-t draws may lack the moments that the checks average. After this they are
        standard normal if, and only if, they had the right distribution.
        """
        if not self.gamma:
            return radius
        M = len(self.m_N)
        return chdtri(M, np.clip(fdtrc(M, self.dof, radius / M), 1e-300, 1))

    def log_density(self, w: Array, beta: Array | None) -> Array:
        """ln p(w | t), or ln p(w, beta | t)."""
        precision = 1.0 if beta is None else beta
        radius = (((w - self.m_N) @ self.R.T) ** 2).sum(axis=1)
        value = len(self.R) / 2 * np.log(precision / (2 * np.pi)) - precision * radius / 2
        value += np.log(np.abs(np.diag(self.R))).sum()
        if self.gamma:
            a, b = self.gamma
            value += a * np.log(b) - gammaln(a) + (a - 1) * np.log(precision) - b * precision
        return value
