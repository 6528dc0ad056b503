"""The posterior in closed form. `as_printed.py` has the book's formulas; this finds the same by QR.

    S_N^-1 = S_0^-1 + beta Phi^T Phi           m_N = S_N (S_0^-1 m_0 + beta Phi^T t)

These (PRML eqs. 3.50, 3.51) are the normal equations of a least-squares problem: the data's rows
above the prior's.

    [ sqrt(beta) Phi ]       [ sqrt(beta) t ]
    [ L_0^-1         ] w  =  [ L_0^-1 m_0   ]        where S_0 = L_0 L_0^T

QR turns the left side into a triangle R with R^T R = S_N^-1, and m_N follows by back
substitution. Phi^T Phi is never formed: that would square the condition number, and cost half
the digits. With unknown noise (exercise 3.12) the same holds with beta = 1.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, gammaln

from analytic.distributions import (
    Conjugate,
    Gaussian,
    KnownNoisePosterior,
    NormalGammaPosterior,
    Seed,
)
from analytic.model import Model
from analytic.predictive import Predictive, curve_moments
from analytic.prior import KnownNoise, Prior
from analytic.qr import PART_ROWS, Reduced, add_rows, solve_triangular
from analytic.validation import Array, InputError, whole


def fit(model: Model, x: ArrayLike, t: ArrayLike) -> "Posterior":
    """The exact posterior over the weights of `model` (PRML eqs. 3.49 to 3.51).

    Args:
        model: a basis and a prior.
        x: the inputs, shape (N,), or (N, columns) for a `LinearBasis`. N may be 0.
        t: the targets, shape (N,).

    Raises:
        InputError: if x and t differ in length or are not finite, or the basis misses the data.
    """
    return condition(model, Reduced.of(model.basis, *model.data(x, t)))


def condition(model: Model, data: Reduced) -> "Posterior":
    """`fit`, for data that are already reduced. This is the one place that asks for the prior."""
    prior, N = model.prior, data.N
    if isinstance(prior, KnownNoise):
        m_N, R, E, log_occam = _solve(prior, data, prior.beta)
        log_evidence = N / 2 * math.log(prior.beta / (2 * math.pi)) + log_occam - E  # eq. 3.86
        return Posterior(model, data, KnownNoisePosterior(m_N, R, prior.beta), float(log_evidence))

    m_N, R, E, log_occam = _solve(prior, data, beta=1.0)
    a_N = prior.a_0 + N / 2
    b_N = prior.b_0 + E
    # Eq. 3.118, arranged so that a large a_0 or b_0 cancels no digits.
    log_evidence = log_occam - N / 2 * np.log(2 * np.pi * b_N) - prior.a_0 * np.log1p(E / prior.b_0)
    if N > 0:
        log_evidence += gammaln(N / 2) - betaln(prior.a_0, N / 2)  # ln Gamma(a_N) / Gamma(a_0)
    return Posterior(model, data, NormalGammaPosterior(m_N, R, a_N, b_N), float(log_evidence))


def _solve(prior: Prior, data: Reduced, beta: float) -> tuple[Array, Array, float, float]:
    """m_N, R, the error E(m_N) of eq. 3.82, and the Occam term (ln|S_N| - ln|S_0|) / 2."""
    triangle = add_rows(beta**0.5 * data.triangle, prior.rows)
    triangle.flags.writeable = False
    R, right_side, residual = triangle[:-1, :-1], triangle[:-1, -1], triangle[-1, -1]
    m_N = solve_triangular(R, right_side)
    m_N.flags.writeable = False
    log_occam = -sum(
        math.log(abs(entry)) for entry in (R.diagonal() * prior.L_0.diagonal()).tolist()
    )
    return m_N, R, float(residual) ** 2 / 2, float(log_occam)


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """What `fit` returns: the posterior over the weights, and predictions from it.

    With known noise, w ~ N(m_N, S_N). With unknown noise, w given beta ~ N(m_N, S_N / beta), and
    beta ~ Gamma(shape a_N, rate b_N).

    Attributes:
        model: the basis and the prior.
        data: the rows that it has seen, reduced by QR.
        distribution: the same posterior in the form that the checks take.
        log_evidence: ln p(t), PRML eq. 3.86, or 3.118 for unknown noise.
    """

    model: Model
    data: Reduced
    distribution: Conjugate
    log_evidence: float

    @property
    def m_N(self) -> Array:
        """The mean of the weights, shape (M,); eq. 3.50."""
        return self.distribution.m_N

    @property
    def S_N(self) -> Array:
        """Shape (M, M); eq. 3.51. With unknown noise this is not the covariance: see `cov`."""
        return self._gaussian.cov

    @property
    def R(self) -> Array:
        """The upper triangular factor with R^T R = S_N^-1."""
        return self.distribution.R

    @cached_property
    def _gaussian(self) -> Gaussian:
        return Gaussian(self.m_N, self.R)

    @property
    def a_N(self) -> float | None:
        """The shape of beta's Gamma posterior; None where the noise is known."""
        return self.distribution.parameters.get("a_N")

    @property
    def b_N(self) -> float | None:
        """The rate of beta's Gamma posterior; None where the noise is known."""
        return self.distribution.parameters.get("b_N")

    @property
    def cov(self) -> Array:
        """The covariance of w: S_N, or b_N / (a_N - 1) S_N, which is infinite for a_N <= 1."""
        return self.distribution.cov

    @property
    def noise_variance(self) -> float:
        """1 / beta, with beta at its posterior mean if it is unknown."""
        return self.distribution.noise_variance

    @property
    def weights(self) -> Predictive:
        """The marginal distribution of each weight."""
        return Predictive(self.m_N, self.distribution.weights.scale, self.distribution.dof)

    def update(self, x: ArrayLike, t: ArrayLike) -> "Posterior":
        """The posterior after one more point, or a block of them (PRML 3.3.1)."""
        basis = self.model.basis
        return condition(self.model, self.data + Reduced.of(basis, *basis.data(x, t)))

    def with_parameters(self, **parameters: Any) -> "Posterior":
        """The same with another m_N, R, a_N or b_N: what a claim says that it is."""
        distribution: Any = self.distribution
        return replace(self, distribution=replace(distribution, **parameters))

    def predict(self, x: ArrayLike, noise: bool = True) -> Predictive:
        """The distribution at each x of a new observation, or with `noise=False` of the curve.

        The mean is m_N^T phi(x), and the variance 1 / beta + phi(x)^T S_N phi(x) (eqs. 3.58,
        3.59); the curve's lacks the first term. Unknown noise gives a Student-t (exercise 3.13).
        """
        basis = self.model.basis
        mean, variance = curve_moments(basis, basis.inputs(x), self.m_N, self._gaussian.root)
        variance *= self.distribution.spread
        if noise:
            variance += self.noise_variance
        return Predictive(mean, np.sqrt(variance, out=variance), self.distribution.dof)

    def sample(self, n: int, seed: Seed = None) -> Array:
        """n independent draws of w, shape (n, M)."""
        return self.sample_joint(n, seed)[0]

    def sample_joint(self, n: int, seed: Seed = None) -> tuple[Array, Array | None]:
        """n independent draws of w, shape (n, M), and of beta, shape (n,), if it is unknown."""
        M = len(self.m_N)
        draws = self.distribution.sample(whole("the number of draws", n, 0, 10**9 // M), seed)
        if draws.shape[1] == M:
            return draws, None
        return draws[:, :M], draws[:, M]

    def __repr__(self) -> str:
        return f"Posterior(M={len(self.m_N)}, N={self.data.N}, log_evidence={self.log_evidence:g})"

    def _repr_html_(self) -> str:
        weights = self.weights
        columns = zip(weights.mean, weights.sd, *weights.interval(0.95), strict=True)
        rows = "".join(
            f"<tr><th>w<sub>{j}</sub></th><td>{mean:.4g}</td><td>{sd:.3g}</td>"
            f"<td>{low:.4g} to {high:.4g}</td></tr>"
            for j, (mean, sd, low, high) in enumerate(columns)
        )
        return (
            f"<p><b>Exact posterior</b> from N = {self.data.N:,} points; "
            f"log evidence {self.log_evidence:.6g}</p>"
            "<table><tr><th></th><th>m<sub>N</sub></th><th>sd</th><th>95% interval</th></tr>"
            f"{rows}</table>"
        )


def equivalent_kernel(posterior: Posterior, x: ArrayLike, x_prime: ArrayLike) -> Array:
    """k(x, x') = beta phi(x)^T S_N phi(x'), eq. 3.62, with a row for each x.

    The shape is (len(x), len(x_prime)). With unknown noise beta cancels, since S_N lacks it.
    With m_0 = 0 and x' the training inputs, k @ t is the predictive mean (eq. 3.61).
    """
    left, right = (
        solve_triangular(posterior.R.T, posterior.model.basis(points).T, lower=True)
        for points in (x, x_prime)
    )
    return left.T @ right * (posterior.distribution.spread / posterior.noise_variance)


def leave_one_out(posterior: Posterior, x: ArrayLike, t: ArrayLike) -> Predictive:
    """Exact leave-one-out predictions for the data that `posterior` was fitted to.

    With the leverage h = k(x_n, x_n) and the residual e, leaving point n out (Sherman-Morrison)
    makes the residual e / (1 - h) and the variance 1 / (beta (1 - h)). With unknown noise it
    also takes 1/2 from a_N and e^2 / (2 (1 - h)) from b_N.

    Raises:
        InputError: if x and t have another number of rows than the posterior has seen.
    """
    model = posterior.model
    x, t = model.basis.data(x, t)
    if len(t) != posterior.data.N:
        raise InputError(f"the posterior was fitted to {posterior.data.N} rows, not {len(t)}")
    curve = posterior.predict(x, noise=False)
    mean, scale, cancelled = curve.mean, curve.scale, np.empty(len(t), dtype=bool)
    for start in range(0, len(t), PART_ROWS):  # in place, so that no long temporaries are made
        rows = slice(start, start + PART_ROWS)
        e, free = t[rows] - mean[rows], 1 - scale[rows] ** 2 / posterior.noise_variance
        cancelled[rows] = free < 1e-6
        free[cancelled[rows]] = 1.0
        noise_variance = posterior.distribution.noise_variance_without(e**2 / free)
        cancelled[rows] |= np.isnan(noise_variance)
        mean[rows], scale[rows] = t[rows] - e / free, np.sqrt(noise_variance / free)

    # The subtractions leave no digits for a point that decides its own fit. There are at most
    # about M such points, and they are left out for real.
    if cancelled.any():
        rest = Reduced.of(model.basis, x[~cancelled], t[~cancelled])
        few = np.flatnonzero(cancelled)
        for n in few:
            others = few[few != n]
            without = condition(model, rest + Reduced.of(model.basis, x[others], t[others]))
            held_out = without.predict(x[n : n + 1])
            mean[n], scale[n] = held_out.mean[0], held_out.scale[0]
    return Predictive(mean, scale, posterior.distribution.dof - 1)
