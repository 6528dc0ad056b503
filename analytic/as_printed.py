"""The formulas of PRML chapter 3 as the book prints them, an equation a line.

This module is for reading, and for testing: the tests hold it and `posterior.py` against each
other. The product computes by QR instead, because Phi^T Phi and its inverse lose half the digits.

Shapes: x and t are (N,), Phi is (N, M), m_0 and m_N are (M,), and S_0 and S_N are (M, M).
"""

import numpy as np
from numpy.linalg import inv, slogdet

from analytic.validation import Array


def gaussian_basis(x: Array, centres: Array, s: float) -> Array:
    """The design matrix (eq. 3.16) of Gaussians with these centres and the width s."""
    Phi = np.exp(-((x[:, None] - centres) ** 2) / (2 * s**2))  # eq. 3.4
    return Phi


def posterior(Phi: Array, t: Array, m_0: Array, S_0: Array, beta: float) -> tuple[Array, Array]:
    """The mean and covariance of w, for the prior N(m_0, S_0) and the noise precision beta."""
    S_N = inv(inv(S_0) + beta * Phi.T @ Phi)  # eq. 3.51
    m_N = S_N @ (inv(S_0) @ m_0 + beta * Phi.T @ t)  # eq. 3.50
    return m_N, S_N


def update(phi: Array, t: float, m_N: Array, S_N: Array, beta: float) -> tuple[Array, Array]:
    """Exercise 3.8: one more point, with phi of shape (M,). The posterior so far is its prior."""
    return posterior(phi[None, :], np.array([t]), m_N, S_N, beta)


def draws(m_N: Array, S_N: Array, n: int, rng: np.random.Generator) -> Array:
    """n draws of w, shape (n, M). Each is m_N + L z, for L L^T = S_N and standard normal z."""
    return m_N + rng.standard_normal((n, len(m_N))) @ np.linalg.cholesky(S_N).T


def predictive(Phi_new: Array, m_N: Array, S_N: Array, beta: float) -> tuple[Array, Array]:
    """The mean and variance of a new observation, at each row phi of Phi_new."""
    mean = np.array([m_N @ phi for phi in Phi_new])  # eq. 3.58
    variance = np.array([1 / beta + phi @ S_N @ phi for phi in Phi_new])  # eq. 3.59
    return mean, variance


def log_evidence(Phi: Array, t: Array, alpha: float, beta: float) -> float:
    """ln p(t | alpha, beta), for the prior N(0, I / alpha)."""
    N, M = Phi.shape
    A = alpha * np.eye(M) + beta * Phi.T @ Phi  # eq. 3.81
    m_N = beta * inv(A) @ Phi.T @ t  # eq. 3.84
    E = beta / 2 * np.sum((t - Phi @ m_N) ** 2) + alpha / 2 * m_N @ m_N  # eq. 3.82
    constants = M / 2 * np.log(alpha) + N / 2 * np.log(beta) - N / 2 * np.log(2 * np.pi)
    return float(constants - E - slogdet(A).logabsdet / 2)  # eq. 3.86


def maximise_evidence(
    Phi: Array, t: Array, alpha: float, beta: float, steps: int = 200
) -> tuple[float, float]:
    """Re-estimate alpha and beta, from those given. The maximum reached may be a local one."""
    N, M = Phi.shape
    for _ in range(steps):
        m_N = posterior(Phi, t, np.zeros(M), np.eye(M) / alpha, beta)[0]
        eigenvalues = np.linalg.eigvalsh(beta * Phi.T @ Phi)  # eq. 3.87
        gamma = np.sum(eigenvalues / (alpha + eigenvalues))  # eq. 3.91
        alpha = gamma / np.sum(m_N**2)  # eq. 3.92
        beta = (N - gamma) / np.sum((t - Phi @ m_N) ** 2)  # eq. 3.95
    return alpha, beta


def unknown_noise_posterior(
    Phi: Array, t: Array, m_0: Array, S_0: Array, a_0: float, b_0: float
) -> tuple[Array, Array, float, float]:
    """Exercise 3.12: w given beta ~ N(m_N, S_N / beta), and beta ~ Gamma(shape a_N, rate b_N)."""
    S_N = inv(inv(S_0) + Phi.T @ Phi)
    m_N = S_N @ (inv(S_0) @ m_0 + Phi.T @ t)
    a_N = a_0 + len(t) / 2
    b_N = b_0 + (m_0 @ inv(S_0) @ m_0 - m_N @ inv(S_N) @ m_N + t @ t) / 2
    return m_N, S_N, a_N, float(b_N)
