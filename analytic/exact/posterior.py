"""The posterior in closed form: PRML eqs. 3.49 to 3.51, and exercise 3.12 for unknown noise.

    S_N^-1 = S_0^-1 + beta Phi^T Phi           m_N = S_N (S_0^-1 m_0 + beta Phi^T t)

These are the normal equations of a least-squares problem: the data's rows above the prior's.

    [ sqrt(beta) Phi ]       [ sqrt(beta) t ]
    [ L_0^-1         ] w  =  [ L_0^-1 m_0   ]        where S_0 = L_0 L_0^T

QR turns the left side into a triangle R with R^T R = S_N^-1, and m_N follows by back
substitution. Phi^T Phi is never formed: that would square the condition number, and cost half
the digits. With unknown noise the same holds with beta = 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, gammaln

from analytic.display import posterior_html
from analytic.exact.predictive import Predictive, curve_moments
from analytic.linalg.factor import add_rows, solve_triangular
from analytic.linalg.reduced import Reduced
from analytic.spec.model import Model
from analytic.spec.prior import KnownNoise
from analytic.spec.validation import Array, freeze, whole


def fit(model: Model, x: ArrayLike, t: ArrayLike) -> "Posterior":
    """The posterior over the weights of `model`, given inputs x and targets t."""
    return condition(model, Reduced.of(model.basis, *model.data(x, t)))


def condition(model: Model, data: Reduced) -> "Posterior":
    prior, M, N = model.prior, model.basis.size, data.N
    beta = prior.beta if isinstance(prior, KnownNoise) else 1.0

    prior_rows = solve_triangular(prior.L_0, np.column_stack([np.eye(M), prior.m_0]), lower=True)
    triangle = add_rows(np.sqrt(beta) * data.T, prior_rows)
    R = triangle[:M, :M]
    m_N = solve_triangular(R, triangle[:M, M])
    E = triangle[M, M] ** 2 / 2  # E(m_N), eq. 3.82: half the squared residual

    # (ln|S_N| - ln|S_0|) / 2
    log_occam = -np.log(np.abs(np.diag(R))).sum() - np.log(np.diag(prior.L_0)).sum()
    log_evidence = N / 2 * np.log(beta / (2 * np.pi)) + log_occam
    if isinstance(prior, KnownNoise):
        return Posterior(model, data, m_N, R, float(log_evidence - E))  # eq. 3.86

    a_N, b_N = prior.a_0 + N / 2, prior.b_0 + E
    log_gamma_ratio = gammaln(N / 2) - betaln(prior.a_0, N / 2) if N else 0.0  # a_N over a_0
    log_evidence += log_gamma_ratio - prior.a_0 * np.log1p(E / prior.b_0) - N / 2 * np.log(b_N)
    return Posterior(model, data, m_N, R, float(log_evidence), a_N, float(b_N))  # eq. 3.118


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """w ~ N(m_N, S_N); with unknown noise, w ~ N(m_N, S_N / beta) and beta ~ Gamma(a_N, b_N)."""

    model: Model
    data: Reduced
    m_N: Array
    R: Array  # upper triangular, with R^T R = S_N^-1
    log_evidence: float
    a_N: float | None = None
    b_N: float | None = None

    def __post_init__(self) -> None:
        freeze(self, m_N=self.m_N, R=self.R)

    @cached_property
    def _R_inverse(self) -> Array:
        return solve_triangular(self.R, np.eye(len(self.R)))

    @property
    def S_N(self) -> Array:
        return self._R_inverse @ self._R_inverse.T

    @property
    def dof(self) -> float:
        """Degrees of freedom of the Student-t marginals; infinite when the noise is known."""
        return np.inf if self.a_N is None else 2 * self.a_N

    @property
    def spread(self) -> float:
        """The squared scale of w is `spread` times S_N: 1, or b_N / a_N with unknown noise."""
        return 1.0 if self.a_N is None or self.b_N is None else self.b_N / self.a_N

    @property
    def noise_variance(self) -> float:
        """1 / beta, with beta at its posterior mean if it is unknown."""
        prior = self.model.prior
        return 1 / prior.beta if isinstance(prior, KnownNoise) else self.spread

    @property
    def weights(self) -> Predictive:
        """The marginal distribution of each weight."""
        return Predictive(self.m_N, np.sqrt(self.spread * np.diag(self.S_N)), self.dof)

    @property
    def cov(self) -> Array:
        """The covariance of w: S_N, or b_N / (a_N - 1) S_N, which is infinite for a_N <= 1."""
        if self.dof <= 2:
            return np.full_like(self.R, np.inf)
        return self.S_N * self.spread / (1 - 2 / self.dof)

    def update(self, x: ArrayLike, t: ArrayLike) -> "Posterior":
        """The posterior after one more point, or a block of them (PRML 3.3.1)."""
        basis = self.model.basis
        return condition(self.model, self.data + Reduced.of(basis, *basis.data(x, t)))

    def predict(self, x: ArrayLike, noise: bool = True) -> Predictive:
        """A new observation at x (eqs. 3.58, 3.59), or with `noise=False` the curve itself."""
        basis = self.model.basis
        mean, variance = curve_moments(basis, basis.inputs(x), self.m_N, self._R_inverse)
        variance *= self.spread
        if noise:
            variance += self.noise_variance
        return Predictive(mean, np.sqrt(variance, out=variance), self.dof)

    def sample(self, n: int, seed: int | np.random.Generator | None = None) -> Array:
        """n independent draws of w, shape (n, M)."""
        return self.sample_joint(n, seed)[0]

    def sample_joint(
        self, n: int, seed: int | np.random.Generator | None = None
    ) -> tuple[Array, Array | None]:
        """n independent draws of w, and of beta if it is unknown."""
        rng, M = np.random.default_rng(seed), len(self.m_N)
        z = rng.standard_normal((whole("the number of draws", n, 0, 10**9 // M), M))
        if self.a_N is None or self.b_N is None:
            return self.m_N + z @ self._R_inverse.T, None
        beta = rng.gamma(self.a_N, 1 / self.b_N, n)
        return self.m_N + z @ self._R_inverse.T / np.sqrt(beta)[:, None], beta

    def __repr__(self) -> str:
        return f"Posterior(M={len(self.m_N)}, N={self.data.N}, log_evidence={self.log_evidence:g})"

    def _repr_html_(self) -> str:
        return posterior_html(self.weights, self.data.N, self.log_evidence)
