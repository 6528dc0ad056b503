"""Homework: Bayesian linear regression (Bishop, PRML, sections 3.1 to 3.5).

Write each function, keeping its name and its parameters. Return just what it asks for, in that
order, and leave the arguments unchanged. Check your work with

    crosscheck solution homework.py
    crosscheck solution homework.py --parts basis,posterior    (if only those were set)

Shapes: x and t are (N,), Phi is (N, M), m_0 and m_N are (M,), and S_0 and S_N are (M, M). alpha and
beta are precisions.
"""

import numpy as np


def gaussian_basis(x: np.ndarray, centres: np.ndarray, s: float) -> np.ndarray:
    """Return Phi, whose column j is the Gaussian of width s at centre j (eqs. 3.4, 3.16)."""
    raise NotImplementedError


def posterior(
    Phi: np.ndarray, t: np.ndarray, m_0: np.ndarray, S_0: np.ndarray, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return m_N and S_N, for the prior N(m_0, S_0) (eqs. 3.50, 3.51)."""
    raise NotImplementedError


def update(
    phi: np.ndarray, t: float, m_N: np.ndarray, S_N: np.ndarray, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return m_N and S_N after one more point, with phi of shape (M,) (exercise 3.8)."""
    raise NotImplementedError


def predictive(
    Phi_new: np.ndarray, m_N: np.ndarray, S_N: np.ndarray, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and variance of a new observation at each row (eqs. 3.58, 3.59)."""
    raise NotImplementedError


def log_evidence(Phi: np.ndarray, t: np.ndarray, alpha: float, beta: float) -> float:
    """Return ln p(t | alpha, beta), for the prior N(0, I / alpha) (eq. 3.86)."""
    raise NotImplementedError


def maximise_evidence(
    Phi: np.ndarray, t: np.ndarray, alpha: float, beta: float
) -> tuple[float, float]:
    """Return the alpha and beta at which eqs. 3.92 and 3.95 settle, starting from those given."""
    raise NotImplementedError


def draws(m_N: np.ndarray, S_N: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Return n draws of w, shape (n, M), with rng as the only source of randomness."""
    raise NotImplementedError
