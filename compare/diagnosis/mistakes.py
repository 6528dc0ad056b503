"""The table of known mistakes. It names suspects, and drives the mutation tests and a lesson."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.linalg import inv
from numpy.typing import ArrayLike, NDArray

from analytic import GaussianBasis, InputError, KnownNoise, Model, Posterior, fit
from analytic.exact.posterior import condition
from analytic.linalg.reduced import Reduced
from analytic.spec.validation import Array
from compare.checks.digits import Moments, distance


class NotApplicable(ValueError):
    """This mistake cannot be made on this problem."""


@dataclass(frozen=True, eq=False)
class Problem:
    """The pieces from which a mistaken answer is put together. With unknown noise, beta is 1."""

    exact: Posterior
    x: Array
    t: Array

    def solve(self, data: Reduced | None = None, **changes: Any) -> Moments:
        """The right formula, on a changed prior or changed data."""
        model = self.exact.model
        prior = replace(model.prior, **changes)
        posterior = condition(Model(model.basis, prior), data or self.exact.data)
        return posterior.m_N, posterior.S_N

    @property
    def m_N(self) -> Array:
        return self.exact.m_N

    @cached_property
    def S_N(self) -> Array:
        return self.exact.S_N

    @property
    def S_0(self) -> Array:
        return self.exact.model.prior.S_0

    @property
    def precision(self) -> Array:
        return self.exact.R.T @ self.exact.R

    @property
    def beta(self) -> float:
        if not isinstance(self.exact.model.prior, KnownNoise):
            raise NotApplicable("it needs a known beta")
        return self.exact.model.prior.beta

    @property
    def alpha(self) -> float:
        if not np.allclose(self.S_0 / self.S_0[0, 0], np.eye(len(self.S_0))):
            raise NotApplicable("it needs an isotropic prior")
        return float(1 / self.S_0[0, 0])

    @property
    def Phi_t(self) -> Array:
        """Phi^T t."""
        return self.exact.data.Phi.T @ self.exact.data.t

    def with_alpha(self, alpha: float, **changes: Any) -> Moments:
        return self.solve(S_0=np.eye(len(self.S_0)) / alpha, **changes)

    def carried(self, S: NDArray[Any]) -> list[Moments]:
        """A wrong S_N beside the right m_N, and beside the m_N that follows from it."""
        return [(self.m_N, S), (S @ self.precision @ self.m_N, S)]


@dataclass(frozen=True)
class Mistake:
    sentence: str  # what happened, and how to mend it
    variants: Callable[[Problem], list[Moments]]


@dataclass(frozen=True)
class FactorMistake:
    """A mistake of unknown size. The larger the factor, the more it changes S_N's diagonal."""

    sentence: str
    variants: Callable[[Problem, float], list[Moments]]


def _without_prior(p: Problem) -> list[Moments]:
    R, t = p.exact.data.Phi, p.exact.data.t
    if p.exact.data.N < len(R):
        raise NotApplicable("without a prior it needs as many points as weights")
    return [(inv(R) @ t, inv(R) @ inv(R).T * p.exact.noise_variance / p.exact.distribution.spread)]


def _without_two(p: Problem) -> list[Moments]:
    basis = p.exact.model.basis
    if not isinstance(basis, GaussianBasis):
        raise NotApplicable("it needs a Gaussian basis")
    return [p.solve(Reduced.of(replace(basis, width=basis.width / np.sqrt(2)), p.x, p.t))]


def _beta_missing_from_S(p: Problem) -> list[Moments]:
    p.beta  # noqa: B018 (raises where there is no beta to miss)
    return p.carried(p.solve(beta=1.0)[1])[::-1]


def _transposed_factor(p: Problem) -> list[Moments]:
    L, R_inverse = np.linalg.cholesky(p.S_N), inv(p.exact.R * np.sign(np.diag(p.exact.R))[:, None])
    return p.carried(L.T @ L) + p.carried(R_inverse.T @ R_inverse)


def _alpha_everywhere(p: Problem) -> list[Moments]:
    return p.carried(inv(p.precision + p.alpha * (1 - np.eye(len(p.S_0)))))[::-1]


def _covariance_for_S(p: Problem) -> list[Moments]:
    # With known noise both equal S_N, and so explain nothing.
    return [(p.m_N, p.exact.cov), (p.m_N, p.exact.distribution.spread * p.S_N)]


MISTAKES: dict[str, Mistake | FactorMistake] = {
    "beta-as-variance": Mistake(
        "beta is taken as a variance. It is a precision: the noise variance is 1 / beta.",
        lambda p: [p.solve(beta=1 / p.beta)],
    ),
    "beta-as-sd": Mistake(
        "beta (or 1 / beta) is taken as an sd. It is a precision: the noise sd is beta^-1/2.",
        lambda p: [p.solve(beta=p.beta**power) for power in (-2, 2, 0.5)],
    ),
    "alpha-as-variance": Mistake(
        "alpha is taken as a variance. It is a precision: S_0 = I / alpha, so S_0^-1 = alpha I.",
        lambda p: [p.solve(S_0=inv(p.S_0))],
    ),
    "alpha-as-sd": Mistake(
        "alpha (or 1 / alpha) is taken as an sd. It is a precision: the prior sd is alpha^-1/2.",
        lambda p: [p.with_alpha(p.alpha**power) for power in (-2, 2, 0.5)],
    ),
    "alpha-beta-swapped": Mistake(
        "alpha and beta are swapped. alpha multiplies I, and beta multiplies Phi^T Phi.",
        lambda p: [p.with_alpha(p.beta, beta=p.alpha)],
    ),
    "beta-missing-from-mean": Mistake(
        "beta is missing from m_N. Use m_N = S_N (S_0^-1 m_0 + beta Phi^T t).",
        lambda p: [(p.m_N + (1 - p.beta) * p.S_N @ p.Phi_t, p.S_N)],
    ),
    "beta-missing-from-covariance": Mistake(
        "beta is missing from S_N. Use S_N^-1 = S_0^-1 + beta Phi^T Phi.",
        _beta_missing_from_S,
    ),
    "prior-left-out": Mistake(
        "the prior is left out, which gives least squares. Add S_0^-1 (alpha I) to S_N^-1.",
        _without_prior,
    ),
    "prior-mean-left-out": Mistake(
        "the prior mean is left out. Add S_0^-1 m_0 to beta Phi^T t before multiplying by S_N.",
        lambda p: [p.solve(m_0=np.zeros(len(p.m_N)))],
    ),
    "alpha-in-every-entry": Mistake(
        "alpha is added to every entry of beta Phi^T Phi. Add alpha times the identity matrix.",
        _alpha_everywhere,
    ),
    "data-counted-twice": Mistake(
        "the data are counted twice. Update the prior with each point once only.",
        lambda p: [p.solve(p.exact.data + p.exact.data)],
    ),
    "inverse-returned": Mistake(
        "the precision S_N^-1 is returned for S_N. Eq. 3.51 gives the inverse: invert it.",
        lambda p: p.carried(p.precision),
    ),
    "inverted-entry-by-entry": Mistake(
        "S_N^-1 is inverted entry by entry. Use a matrix inverse, not 1 / A or A ** -1.",
        lambda p: p.carried(1 / p.precision),
    ),
    "diagonal-only": Mistake(
        "only the diagonal is kept. The weights are correlated: keep the whole matrix S_N.",
        lambda p: p.carried(np.diag(np.diag(p.S_N))) + p.carried(np.diag(1 / np.diag(p.precision))),
    ),
    "cholesky-transposed": Mistake(
        "a Cholesky factor is transposed. With a lower triangular L, use L L^T and not L^T L.",
        _transposed_factor,
    ),
    "two-missing-from-exponent": Mistake(
        "the 2 is missing from the Gaussian basis's exponent. Use exp(-(x - mu)^2 / (2 s^2)).",
        _without_two,
    ),
    "covariance-for-S_N": Mistake(
        "the covariance of w (or its Student-t scale) is given for S_N. With unknown noise, S_N "
        "is the matrix in N(m_N, S_N / beta), and the covariance is b_N / (a_N - 1) times that.",
        _covariance_for_S,
    ),
    "covariance-factor": FactorMistake(
        "S_N is off by a constant factor: {factor} times the right one. Remove that factor.",
        lambda p, factor: p.carried(factor * p.S_N),
    ),
    "beta-factor": FactorMistake(
        "beta is off by a constant factor: {factor} times the right one. Remove that factor.",
        lambda p, factor: [p.solve(beta=factor * p.beta)],
    ),
    "alpha-factor": FactorMistake(
        "alpha is off by a constant factor: {factor} times the right one. Remove that factor.",
        lambda p, factor: [p.solve(S_0=p.S_0 / factor)],
    ),
}


def make_mistake(
    name: str, model: Model, x: ArrayLike, t: ArrayLike, factor: float = 1.5
) -> Moments:
    """The (m_N, S_N) that the mistake `name` gives, for use as a claim."""
    if name not in MISTAKES:
        raise InputError(f"there is no mistake {name!r}; the names are {', '.join(MISTAKES)}")
    mistake, problem = MISTAKES[name], Problem(fit(model, x, t), *model.data(x, t))
    size = (factor,) if isinstance(mistake, FactorMistake) else ()
    try:
        claim = mistake.variants(problem, *size)[0]
    except np.linalg.LinAlgError:
        raise NotApplicable(f"{name} gives a singular matrix on this problem") from None
    if distance(claim, (problem.m_N, problem.S_N)) < 1e-12:
        raise NotApplicable(f"{name} changes nothing on this problem")
    return claim
