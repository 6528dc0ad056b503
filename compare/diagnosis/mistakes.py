"""Known mistakes in (m_N, S_N). The table names suspects, and drives mutation tests and a lesson.

Mistakes in other quantities are in `compare.diagnosis.mistaken`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.linalg import inv
from numpy.typing import ArrayLike

from analytic import GaussianBasis, InputError, Model, fit
from analytic.qr import Reduced
from compare.checks.digits import Moments, distance
from compare.diagnosis.problem import NotApplicable, Problem

__all__ = ["MISTAKES", "FactorMistake", "Mistake", "NotApplicable", "Problem", "make_mistake"]

SD_POWERS = (-2, 2, 0.5, -0.5)  # to which a precision is raised, when an sd is confused with it


@dataclass(frozen=True)
class Mistake:
    """What happened and how to mend it; and the (m_N, S_N) of each way to make it, usual first."""

    sentence: str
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
    _, S = _beta_ignored(p)[0]
    return p.spoiled_early(S)


def _beta_ignored(p: Problem) -> list[Moments]:
    if p.beta == 1:
        raise NotApplicable("beta is 1 already")
    return [p.solve(beta=1.0)]


def _transposed_factor(p: Problem) -> list[Moments]:
    L = np.linalg.cholesky(p.S_N)
    signs = np.sign(np.diag(p.exact.R))  # a Cholesky factor has a positive diagonal
    R_inverse = inv(signs[:, None] * p.exact.R)  # of S_N^-1's factor
    return p.spoiled_late(L.T @ L) + p.spoiled_late(R_inverse.T @ R_inverse)


def _alpha_everywhere(p: Problem) -> list[Moments]:
    off_diagonal = 1 - np.eye(len(p.S_0))
    return p.spoiled_early(inv(p.precision + p.alpha * off_diagonal))


def _alpha_ignored(p: Problem) -> list[Moments]:
    if p.alpha == 1:
        raise NotApplicable("alpha is 1 already")
    return [p.with_alpha(1.0)]


def _inner_for_outer(p: Problem) -> list[Moments]:
    inner_products = np.sum(p.exact.data.Phi**2)  # a number, which NumPy adds to every entry
    return p.spoiled_early(inv(inv(p.S_0) + p.beta * inner_products))


def _diagonal_only(p: Problem) -> list[Moments]:
    of_covariance = np.diag(np.diag(p.S_N))
    of_precision = np.diag(1 / np.diag(p.precision))
    return p.spoiled_late(of_covariance) + p.spoiled_late(of_precision)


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
        lambda p: [p.solve(beta=p.beta**power) for power in SD_POWERS],
    ),
    "alpha-as-variance": Mistake(
        "alpha is taken as a variance. It is a precision: S_0 = I / alpha, so S_0^-1 = alpha I.",
        lambda p: [p.solve(S_0=inv(p.S_0))],
    ),
    "alpha-as-sd": Mistake(
        "alpha (or 1 / alpha) is taken as an sd. It is a precision: the prior sd is alpha^-1/2.",
        lambda p: [p.with_alpha(p.alpha**power) for power in SD_POWERS],
    ),
    "alpha-beta-swapped": Mistake(
        "alpha and beta are swapped. alpha multiplies I, and beta multiplies Phi^T Phi.",
        lambda p: [p.with_alpha(p.beta, beta=p.alpha)],
    ),
    "both-as-variances": Mistake(
        "alpha and beta are both taken as variances. They are precisions: "
        "S_N^-1 = alpha I + beta Phi^T Phi.",
        lambda p: [p.solve(S_0=inv(p.S_0), beta=1 / p.beta)],
    ),
    "alpha-ignored": Mistake(
        "alpha is ignored, as if it were 1. The prior's precision is alpha I.",
        _alpha_ignored,
    ),
    "beta-ignored": Mistake(
        "beta is ignored, as if it were 1. It multiplies both Phi^T Phi and Phi^T t.",
        _beta_ignored,
    ),
    "prior-scaled-by-noise": Mistake(
        "the prior is scaled by the noise, as if it were N(m_0, S_0 / beta). With known noise, "
        "beta multiplies only Phi^T Phi and Phi^T t.",
        lambda p: [p.solve(S_0=p.S_0 / p.beta)],
    ),
    "ridge-not-scaled-back": Mistake(
        "S_N is the ridge matrix (Phi^T Phi + (alpha / beta) I)^-1, never scaled back. "
        "Divide it by beta.",
        lambda p: [(p.m_N, p.beta * p.S_N)],
    ),
    "prior-returned": Mistake(
        "the prior is returned, and the data play no part. Use S_N^-1 = S_0^-1 + beta Phi^T Phi.",
        lambda p: [(p.exact.model.prior.m_0, p.S_0)],
    ),
    "inner-for-outer": Mistake(
        "an inner product stands for an outer one. For a vector, phi.T @ phi and phi @ phi.T are "
        "both one number in NumPy: use np.outer(phi, phi).",
        _inner_for_outer,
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
        lambda p: p.spoiled_late(p.precision),
    ),
    "inverted-entry-by-entry": Mistake(
        "S_N^-1 is inverted entry by entry. Use a matrix inverse, not 1 / A or A ** -1.",
        lambda p: p.spoiled_late(1 / p.precision),
    ),
    "diagonal-only": Mistake(
        "only the diagonal is kept. The weights are correlated: keep the whole matrix S_N.",
        _diagonal_only,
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
        lambda p, factor: p.spoiled_late(factor * p.S_N),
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
    """The (m_N, S_N) that a known mistake gives, for use as a claim.

    Args:
        name: a key of MISTAKES.
        model, x, t: the problem on which it is made.
        factor: its size, for the three mistakes that are a constant factor.

    Raises:
        InputError: there is no such mistake.
        NotApplicable: it cannot be made on this problem, or changes nothing there.
    """
    if name not in MISTAKES:
        raise InputError(f"there is no mistake {name!r}; the names are {', '.join(MISTAKES)}")
    mistake, problem = MISTAKES[name], Problem(fit(model, x, t), *model.data(x, t))
    try:
        if isinstance(mistake, FactorMistake):
            claim = mistake.variants(problem, factor)[0]
        else:
            claim = mistake.variants(problem)[0]
    except np.linalg.LinAlgError:
        raise NotApplicable(f"{name} gives a singular matrix on this problem") from None
    if distance(claim, (problem.m_N, problem.S_N)) < 1e-12:
        raise NotApplicable(f"{name} changes nothing on this problem")
    return claim
