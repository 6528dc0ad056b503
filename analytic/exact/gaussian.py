"""The Gaussian posterior of known noise (PRML eq. 3.49), as a `Distribution`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from analytic.exact.distributions import Seed
from analytic.exact.predictive import Predictive
from analytic.linalg.factor import precision_factor, solve_triangular
from analytic.spec.validation import Array, vector


@dataclass(frozen=True, eq=False)
class Gaussian:
    """w ~ N(m_N, S_N), kept as the upper triangular R with R^T R = S_N^-1."""

    m_N: Array
    R: Array

    @staticmethod
    def from_moments(mean: ArrayLike, cov: ArrayLike) -> "Gaussian":
        """Raises InputError unless `cov` is a positive definite matrix of the mean's size."""
        mean = vector("mean", mean)
        return Gaussian(mean, precision_factor("cov", cov, len(mean)))

    @property
    def size(self) -> int:
        return len(self.m_N)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"w{j}" for j in range(self.size))

    @property
    def mean(self) -> Array:
        return self.m_N

    @cached_property
    def root(self) -> Array:
        """R^-1, so that S_N = root root^T, and w = m_N + root z for a standard normal z."""
        return solve_triangular(self.R, np.eye(self.size))

    @cached_property
    def scale(self) -> Array:
        return np.linalg.norm(self.root, axis=1)

    @property
    def cov(self) -> Array:
        return self.root @ self.root.T

    def marginal(self, j: int) -> Predictive:
        return Predictive(self.m_N[j], self.scale[j])

    def outline(self, i: int, j: int, level: float) -> Array:
        return self.ellipse(i, j, squared_radius=-2 * np.log1p(-level))

    def ellipse(self, i: int, j: int, squared_radius: float) -> Array:
        """The points at one Mahalanobis distance from the mean, in the plane of two weights."""
        factor = np.linalg.qr(self.root[[i, j]].T, mode="r")
        angle = np.linspace(0, 2 * np.pi, 200)
        circle = np.column_stack([np.cos(angle), np.sin(angle)])
        return self.m_N[[i, j]] + np.sqrt(squared_radius) * circle @ factor

    def squared_radius(self, draws: Array) -> Array:
        """(w - m_N)^T S_N^-1 (w - m_N) for each draw."""
        z = self.whiten(draws)
        return np.einsum("nj,nj->n", z, z)

    @property
    def log_peak(self) -> float:
        """The log density at the mean."""
        return float(np.log(np.abs(np.diag(self.R))).sum() - self.size / 2 * np.log(2 * np.pi))

    def log_density(self, draws: Array) -> Array:
        return self.log_peak - self.squared_radius(draws) / 2

    def sample(self, n: int, seed: Seed = None) -> Array:
        z = np.random.default_rng(seed).standard_normal((n, self.size))
        return self.m_N + z @ self.root.T

    def whiten(self, draws: Array) -> Array:
        return (draws - self.m_N) @ self.R.T

    def standardise(self, draws: Array) -> Array:
        return (draws - self.m_N) / self.scale


@dataclass(frozen=True, eq=False)
class KnownNoisePosterior(Gaussian):
    """That Gaussian, with the noise precision that it was found under."""

    beta: float

    dof = np.inf
    spread = 1.0

    @property
    def weights(self) -> Self:
        return self

    @property
    def noise_variance(self) -> float:
        return 1 / self.beta

    @property
    def parameters(self) -> dict[str, float]:
        return {}

    def noise_precision(self, draws: Array) -> Array:
        return np.full(len(draws), self.beta)

    def noise_variance_without(self, misfit: Array) -> Array:
        return np.full_like(misfit, self.noise_variance)
