"""The posterior of unknown noise (PRML exercise 3.12) and its marginals, as `Distribution`s."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.special import gammaln

from analytic.exact.distributions import Seed
from analytic.exact.gaussian import Gaussian
from analytic.exact.predictive import Predictive, student_variance
from analytic.spec.validation import Array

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
        return self.shape.whiten(draws) * self._stretch(draws)

    def standardise(self, draws: Array) -> Array:
        return self.shape.standardise(draws) * self._stretch(draws)

    def _stretch(self, draws: Array) -> Array:
        """The factor that carries each draw's radius to the same quantile of a Gaussian's.

        Student-t draws may lack the moments that the checks average; stretched, they have all.
        """
        M, radius = self.size, np.maximum(self.shape.squared_radius(draws), TINY)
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
