"""Mistakes in re-estimating alpha and beta (PRML eqs. 3.87, 3.91, 3.92, 3.95)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analytic.validation import Array
from compare.diagnosis.mistaken.search import Made

SENTENCES = {
    "eigenvalues-without-beta": "the eigenvalues lack beta. The lambda_i in gamma are those of "
    "beta Phi^T Phi (eq. 3.87), so they change with beta at every step.",
    "eigenvalues-not-updated": "the eigenvalues keep the first beta. The lambda_i in gamma are "
    "those of beta Phi^T Phi (eq. 3.87), so they change with beta at every step.",
    "eigenvalues-include-alpha": "the eigenvalues are those of S_N^-1, which include alpha. "
    "Use those of beta Phi^T Phi (eq. 3.87).",
    "singular-values-not-squared": "the singular values of Phi stand for the eigenvalues of "
    "Phi^T Phi, which are their squares.",
    "gamma-as-m": "M stands for gamma, which holds only where the data fix every weight. "
    "Use gamma = sum of lambda_i / (alpha + lambda_i).",
    "gamma-left-out-of-beta": "N stands for N - gamma. "
    "Use 1 / beta = |t - Phi m_N|^2 / (N - gamma).",
    "weights-not-squared": "the norm of m_N is not squared. Use alpha = gamma / (m_N^T m_N).",
    "residuals-not-squared": "the norm of the residuals is not squared. "
    "Use 1 / beta = |t - Phi m_N|^2 / (N - gamma).",
    "beta-not-inverted": "eq. 3.95 gives 1 / beta, and that is taken for beta. Invert it.",
    "noise-variance-returned": "the noise's precision and its variance are confused in what is "
    "returned. beta is 1 over the variance.",
    "prior-variance-returned": "the prior's precision and its variance are confused in what is "
    "returned. alpha is 1 over the variance.",
    "returned-in-other-order": "alpha and beta are returned in each other's place.",
    "starting-values-returned": "alpha and beta are returned as they were given.",
}
WAYS = list(SENTENCES)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The data along the axes of Phi, where each step of the iteration costs only M operations."""

    d: Array  # the singular values of Phi
    y: Array  # t along the left singular vectors
    leftover: float  # the squared length of the rest of t
    N: int

    @classmethod
    def of(cls, Phi: Array, t: Array) -> Self:
        U, d, _ = np.linalg.svd(Phi, full_matrices=False)
        return cls(d, U.T @ t, float(np.sum((t - U @ (U.T @ t)) ** 2)), len(t))

    def step(
        self, alpha: float, beta: float, made: Made = (), first_beta: float = 1.0
    ) -> tuple[float, float]:
        """The next alpha and beta, with the mistakes `made`."""
        m_N = beta * self.d * self.y / (alpha + beta * self.d**2)
        weights, residuals = m_N @ m_N, np.sum((self.y - self.d * m_N) ** 2) + self.leftover
        if "weights-not-squared" in made:
            weights = np.sqrt(weights)
        if "residuals-not-squared" in made:
            residuals = np.sqrt(residuals)

        eigenvalues = self.d if "singular-values-not-squared" in made else self.d**2
        if "eigenvalues-not-updated" in made:
            eigenvalues = first_beta * eigenvalues
        elif "eigenvalues-without-beta" not in made:
            eigenvalues = beta * eigenvalues
        if "eigenvalues-include-alpha" in made:
            eigenvalues = eigenvalues + alpha
        gamma = len(self.d) if "gamma-as-m" in made else np.sum(eigenvalues / (alpha + eigenvalues))

        count = self.N if "gamma-left-out-of-beta" in made else self.N - gamma
        beta = residuals / count if "beta-not-inverted" in made else count / residuals
        return float(gamma / weights), float(beta)

    def is_fixed_point(
        self, returned: tuple[float, float], start: tuple[float, float], made: Made
    ) -> bool:
        """Whether code with these mistakes, begun at `start`, could have ended on `returned`."""
        alpha, beta = returned[::-1] if "returned-in-other-order" in made else returned
        if "prior-variance-returned" in made:
            alpha = 1 / alpha
        if "noise-variance-returned" in made:
            beta = 1 / beta
        if "starting-values-returned" in made:
            return bool(np.allclose((alpha, beta), start, rtol=1e-9, atol=0))
        after = self.step(alpha, beta, made, first_beta=start[1])
        return bool(np.allclose(after, (alpha, beta), rtol=2e-3, atol=0))
