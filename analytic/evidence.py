"""Maximise the evidence over alpha and beta, PRML 3.5.

The book's fixed-point iteration (eqs. 3.92, 3.95) stops at local maxima on real data, and runs
away on noise-free data. For a given ratio alpha / beta the best beta has a closed form, so one
scan over the ratio finds the global maximum.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from analytic.basis import Basis
from analytic.model import Model
from analytic.posterior import Posterior, condition
from analytic.prior import KnownNoise
from analytic.qr import Reduced, Rotated
from analytic.validation import Array, InputError

Status = Literal["converged", "noise-free", "pure noise", "constant t", "too few points"]
EPS = np.finfo(float).eps


@dataclass(frozen=True)
class EvidenceMaximum:
    """What `maximise_evidence` returns.

    Unless `status` is "converged", the evidence has no maximum at finite alpha and beta. A
    precision that grows without bound is then inf, and one that is undetermined is nan.
    """

    alpha: float
    beta: float
    log_evidence: float
    status: Status
    basis: Basis = field(repr=False, compare=False)
    data: Reduced = field(repr=False, compare=False)

    def fit(self) -> Posterior:
        """The posterior at this alpha and beta, without a second pass over the data.

        Raises InputError unless `status` is "converged".
        """
        if self.status != "converged":
            raise InputError(f"the evidence has no maximum to fit at: {self.status}")
        prior = KnownNoise.isotropic(self.basis.size, self.alpha, self.beta)
        return condition(Model(self.basis, prior), self.data)


def misfit_and_occam(data: Rotated, variance: Array) -> tuple[Array, Array]:
    """2 E(m_N) and (ln|S_N| - ln|S_0|) / 2 at beta = 1, for each prior variance of u.

    `variance` has a row for each candidate; that is beta / alpha for the isotropic prior.
    """
    signal = variance * data.d**2
    return (data.y**2 / (1 + signal)).sum(-1) + data.leftover, -np.log1p(signal).sum(-1) / 2


def maximise_evidence(basis: Basis, x: ArrayLike, t: ArrayLike) -> EvidenceMaximum:
    """The alpha and beta of the prior N(0, I / alpha) under which t is most probable (eq. 3.86).

    Args:
        basis: the basis functions, which stay as they are.
        x: the inputs, shape (N,), or (N, columns) for a `LinearBasis`.
        t: the targets, shape (N,).

    Returns:
        The global maximum. Read its `status` before using alpha and beta. Its `fit()` is the
        posterior there.

    Raises:
        InputError: for the same data as `fit`.
    """
    x, t = basis.data(x, t)
    basis.require_overlap(x)
    N, M = len(t), basis.size
    reduced = Reduced.of(basis, x, t)
    found = partial(EvidenceMaximum, basis=basis, data=reduced)
    if N < 2 or t.min() == t.max():
        return found(np.nan, np.nan, np.nan, "constant t" if N > 1 else "too few points")
    data = reduced.rotate(np.zeros(M), np.eye(M))

    def profile(log_ratio: Array) -> tuple[Array, Array]:
        misfit, log_occam = misfit_and_occam(data, np.exp(-log_ratio)[:, None])
        beta = N / misfit
        return N / 2 * (np.log(beta / (2 * np.pi)) - 1) + log_occam, beta

    # Directions smaller than the rounding of the columns they combine hold no information.
    rounding = 4 * EPS * np.sqrt(N) * np.linalg.norm(reduced.triangle, axis=0)
    real = data.d > rounding[:M] @ np.abs(data.axes)
    (flat_evidence,), (flat_beta,) = profile(np.array([np.inf]))
    pure_noise = found(np.inf, float(flat_beta), float(flat_evidence), "pure noise")
    if not real.any():
        return pure_noise
    least_squares = data.y[real] / data.d[real]
    residual = np.sqrt(data.leftover + (data.y[~real] ** 2).sum())
    exact_fit = residual <= rounding @ np.append(np.abs(data.axes[:, real] @ least_squares), 1)
    limit_alpha = float(real.sum() / max((least_squares**2).sum(), np.finfo(float).tiny))
    if exact_fit and real.sum() < N:
        return found(limit_alpha, np.inf, np.inf, "noise-free")
    unexplained = 0.0 if exact_fit else residual**2
    data = Rotated(data.d[real], data.y[real], unexplained, data.axes[:, real])

    # The evidence is flat or falling beyond these ratios.
    low, high = 2 * np.log([data.d.min(), data.d.max()])
    if not exact_fit:
        low = min(low, np.log(limit_alpha * unexplained / N))
    grid = np.arange(low - 25, high + 25, 0.05)
    evidence, _ = profile(grid)
    best = int(evidence.argmax())
    margin = 1e-9 + 1e3 * EPS * abs(evidence[best])
    if evidence[best] <= max(flat_evidence, evidence[-1]) + margin:
        return pure_noise
    if evidence[best] <= evidence[0] + margin:
        return found(limit_alpha, np.inf, float(evidence[0]), "noise-free")

    # At the maximum, alpha m_N^T m_N equals gamma (eqs. 3.91, 3.92). Bisection on that keeps
    # every digit, where comparing values on a flat peak would keep half.
    bracket = grid[[best - 1, best + 1]]
    for _ in range(50):
        log_ratio = bracket.mean(keepdims=True)
        (log_evidence,), (beta,) = profile(log_ratio)
        ratio = np.exp(log_ratio[0])
        gamma = (data.d**2 / (ratio + data.d**2)).sum()
        m_N = data.d * data.y / (ratio + data.d**2)
        bracket[int(ratio * beta * (m_N @ m_N) > gamma)] = log_ratio[0]
    return found(float(ratio * beta), float(beta), float(log_evidence), "converged")


def reestimate(data: Rotated, N: int, alpha: float, beta: float) -> tuple[float, float]:
    """One step of the book's iteration (eqs. 3.91, 3.92, 3.95): the next alpha and beta.

    Args:
        data: the N rows along the axes of Phi, from `Reduced.rotate` with m_0 = 0 and L_0 = I.
        N: the number of rows.
        alpha: the prior precision before the step.
        beta: the noise precision before the step.
    """
    eigenvalues = beta * data.d**2
    m_N = beta * data.d * data.y / (alpha + eigenvalues)
    gamma = np.sum(eigenvalues / (alpha + eigenvalues))
    squared_residuals = np.sum((data.y - data.d * m_N) ** 2) + data.leftover
    return float(gamma / (m_N @ m_N)), float((N - gamma) / squared_residuals)
