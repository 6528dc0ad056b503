"""The posterior as a probability distribution: what the checks and the figures need of it.

A draw is a row of M weights followed by K hyperparameters. With known noise K is 0, and the
distribution is a Gaussian (PRML eq. 3.49). With unknown noise K is 1 (beta), and it is a
Normal-Gamma (exercise 3.12). The checks see only the `Distribution` protocol.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.special import gammaln

from analytic.predictive import Predictive, student_variance
from analytic.qr import precision_factor, solve_triangular
from analytic.validation import Array, vector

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
    """A posterior over M weights and K hyperparameters. `draws` always has shape (n, M + K)."""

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

    @property
    def standard_error(self) -> float:
        """Of its own moments, in sds, if they were found by simulation; otherwise 0."""

    def marginal(self, j: int) -> Marginal:
        """The distribution of column j alone."""

    def outline(self, i: int, j: int, level: float) -> Array:
        """Points, shape (n, 2), around the region that holds `level` of weights i and j."""

    def log_density(self, draws: Array) -> Array:
        """The normalised log density of each draw, shape (n,)."""

    def sample(self, n: int, seed: Seed = None) -> Array:
        """n independent draws."""

    def whiten(self, draws: Array) -> Array:
        """Transform right draws to independent standard normals. The weights stay first."""

    def standardise(self, draws: Array) -> Array:
        """Transform each column of right draws, by itself, to a standard normal."""


class Conjugate(Distribution, Protocol):
    """The posterior of a conjugate prior: what predictions need, beyond the above."""

    @property
    def m_N(self) -> Array: ...

    @property
    def R(self) -> Array:
        """Upper triangular, with R^T R = S_N^-1."""

    @property
    def weights(self) -> Distribution:
        """The weights alone, with any hyperparameter integrated out."""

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


@dataclass(frozen=True, eq=False)
class Gaussian:
    """w ~ N(m_N, S_N), kept as the upper triangular R with R^T R = S_N^-1."""

    m_N: Array
    R: Array
    standard_error: ClassVar[float] = 0.0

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


TINY = 1e-300  # probabilities stop here, so that their normal scores stay finite


@dataclass(frozen=True, eq=False)
class Gamma:
    """Gamma(shape a, rate b), PRML eq. 2.146. `b` may hold a rate for each value."""

    a: float
    b: Array

    @property
    def mean(self) -> Array:
        return self.a / self.b

    @property
    def scale(self) -> Array:
        return np.sqrt(self.a) / self.b

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        tail = (1 - level) / 2
        return special.gammaincinv(self.a, tail) / self.b, special.gammainccinv(
            self.a, tail
        ) / self.b

    def log_pdf(self, beta: Array) -> Array:
        a, b = self.a, self.b
        return a * np.log(b) - gammaln(a) + special.xlogy(a - 1, beta) - b * beta

    def pdf(self, beta: ArrayLike) -> Array:
        return np.exp(self.log_pdf(np.asarray(beta, dtype=np.float64)))

    def normal_score(self, beta: Array) -> Array:
        """The standard normal value at the same quantile."""
        scaled = self.b * beta
        score = special.ndtri(np.maximum(special.gammainc(self.a, scaled), TINY))
        high = score > 4  # where 1 - cdf would lose its digits
        score[high] = -special.ndtri(np.maximum(special.gammaincc(self.a, scaled[high]), TINY))
        return score


@dataclass(frozen=True, eq=False)
class StudentT:
    """The multivariate Student-t (PRML eq. 2.162) with the centre and the scale of `shape`."""

    shape: Gaussian
    dof: float
    standard_error: ClassVar[float] = 0.0

    @property
    def size(self) -> int:
        return self.shape.size

    @property
    def names(self) -> tuple[str, ...]:
        return self.shape.names

    @property
    def mean(self) -> Array:
        return self.shape.mean

    @property
    def scale(self) -> Array:
        return self.shape.scale

    @property
    def cov(self) -> Array:
        return student_variance(self.shape.cov, self.dof)

    def marginal(self, j: int) -> Predictive:
        return Predictive(self.mean[j], self.scale[j], self.dof)

    def outline(self, i: int, j: int, level: float) -> Array:
        return self.shape.ellipse(i, j, squared_radius=2 * special.fdtri(2, self.dof, level))

    def log_density(self, draws: Array) -> Array:
        nu, M = self.dof, self.size
        constant = gammaln((nu + M) / 2) - gammaln(nu / 2) - M / 2 * np.log(nu / 2)
        decay = (nu + M) / 2 * np.log1p(self.shape.squared_radius(draws) / nu)
        return self.shape.log_peak + constant - decay

    def sample(self, n: int, seed: Seed = None) -> Array:
        rng = np.random.default_rng(seed)
        offsets = self.shape.sample(n, rng) - self.mean
        return self.mean + offsets / np.sqrt(rng.chisquare(self.dof, (n, 1)) / self.dof)

    def whiten(self, draws: Array) -> Array:
        z = self.shape.whiten(draws)
        return z * self._stretch(z)

    def standardise(self, draws: Array) -> Array:
        return self.shape.standardise(draws) * self._stretch(self.shape.whiten(draws))

    def _stretch(self, z: Array) -> Array:
        """The factor that takes each whitened draw's radius to the same quantile of a Gaussian's.

        Student-t draws may lack the moments that the checks average; stretched, they have all.
        """
        M, radius = self.size, np.maximum(np.einsum("nj,nj->n", z, z), TINY)
        beyond = special.fdtrc(M, self.dof, radius / M)
        gaussian = special.chdtri(M, np.maximum(beyond, TINY))
        near = beyond > 0.999  # where the other tail has the digits
        within = np.maximum(special.fdtr(M, self.dof, radius[near] / M), TINY)
        gaussian[near] = 2 * special.gammaincinv(M / 2, within)
        return np.sqrt(gaussian / radius)[:, None]


@dataclass(frozen=True, eq=False)
class NormalGammaPosterior:
    """w given beta ~ N(m_N, S_N / beta) with R^T R = S_N^-1, and beta ~ Gamma(a_N, b_N)."""

    m_N: Array
    R: Array
    a_N: float
    b_N: float
    standard_error: ClassVar[float] = 0.0

    @cached_property
    def weights(self) -> StudentT:
        return StudentT(Gaussian(self.m_N, self.R / np.sqrt(self.spread)), self.dof)

    @cached_property
    def _at_unit_beta(self) -> Gaussian:
        return Gaussian(self.m_N, self.R)

    @property
    def _beta(self) -> Gamma:
        return Gamma(self.a_N, np.asarray(self.b_N))

    @property
    def size(self) -> int:
        return len(self.m_N)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.weights.names, "beta")

    @property
    def mean(self) -> Array:
        return np.append(self.m_N, self._beta.mean)

    @property
    def scale(self) -> Array:
        return np.append(self.weights.scale, self._beta.scale)

    @property
    def cov(self) -> Array:
        return self.weights.cov

    def marginal(self, j: int) -> Predictive | Gamma:
        if j < self.size:
            return self.weights.marginal(j)
        return self._beta

    def outline(self, i: int, j: int, level: float) -> Array:
        return self.weights.outline(i, j, level)

    def log_density(self, draws: Array) -> Array:
        w, beta, unit = draws[:, :-1], draws[:, -1], self._at_unit_beta
        given_beta = (
            unit.log_peak + self.size / 2 * np.log(beta) - beta * unit.squared_radius(w) / 2
        )
        return given_beta + self._beta.log_pdf(beta)

    def sample(self, n: int, seed: Seed = None) -> Array:
        rng = np.random.default_rng(seed)
        offsets = rng.standard_normal((n, self.size)) @ self._at_unit_beta.root.T
        beta = rng.gamma(self.a_N, 1 / self.b_N, (n, 1))
        return np.hstack([self.m_N + offsets / np.sqrt(beta), beta])

    def whiten(self, draws: Array) -> Array:
        """w by its own marginal, then beta given w: so a wrong beta leaves the weights right."""
        w, beta = draws[:, :-1], draws[:, -1]
        rate = self.b_N + self._at_unit_beta.squared_radius(w) / 2
        given_w = Gamma(self.a_N + self.size / 2, rate)
        return np.column_stack([self.weights.whiten(w), given_w.normal_score(beta)])

    def standardise(self, draws: Array) -> Array:
        w, beta = draws[:, :-1], draws[:, -1]
        return np.column_stack([self.weights.standardise(w), self._beta.normal_score(beta)])

    @property
    def dof(self) -> float:
        return 2 * self.a_N

    @property
    def spread(self) -> float:
        return self.b_N / self.a_N

    @property
    def noise_variance(self) -> float:
        return self.b_N / self.a_N

    @property
    def parameters(self) -> dict[str, float]:
        return {"a_N": self.a_N, "b_N": self.b_N}

    def noise_precision(self, draws: Array) -> Array:
        return draws[:, -1]

    def noise_variance_without(self, misfit: Array) -> Array:
        b = self.b_N - misfit / 2
        return np.where(b < 1e-6 * self.b_N, np.nan, b / (self.a_N - 0.5))
