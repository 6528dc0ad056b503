"""Two answers to the exercise "compute m_N and S_N", for `crosscheck solution`."""

import numpy as np


def posterior(
    Phi: np.ndarray, t: np.ndarray, alpha: float, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    """PRML eqs. 3.53 and 3.54, as printed."""
    S_N = np.linalg.inv(alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi)
    return beta * S_N @ Phi.T @ t, S_N


def slip(
    Phi: np.ndarray, t: np.ndarray, alpha: float, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    """The same, with one mistake."""
    S_N = np.linalg.inv(alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi)
    return S_N @ Phi.T @ t, S_N
