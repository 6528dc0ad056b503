"""Mistakes in drawing w = m_N + L z, where L L^T = S_N and z is standard normal."""

import numpy as np
from numpy.linalg import cholesky, inv

from analytic.validation import Array
from compare.diagnosis.mistaken.search import Made, ways_of
from compare.diagnosis.mistakes import MISTAKES

SENTENCES = {
    "not-gaussian": "the mean and the covariance are right, but the shape of the distribution is "
    "not. Each entry of z must be standard normal.",
    "uniform-for-normal": "z is uniform between 0 and 1, as from `rand`. It must be standard "
    "normal, as from `randn`.",
    "cholesky-transposed": "the Cholesky factor is transposed. With L L^T = S_N, a draw is "
    "m_N + L z, and a row of draws is m_N + z @ L.T.",
    "covariance-as-factor": "z is multiplied by S_N itself. Use a factor L with L L^T = S_N.",
    "factor-as-covariance": "the Cholesky factor of S_N is given where S_N itself is expected.",
    "root-entry-by-entry": "the root of S_N is taken entry by entry. Use its Cholesky factor.",
    "precision-as-covariance": "the draws have the precision S_N^-1 as their covariance.",
    "diagonal-only": MISTAKES["diagonal-only"].sentence,
    "mean-left-out": "m_N is not added to the draws.",
}
WAYS = ways_of(SENTENCES, cholesky_transposed=("covariance", "precision"))


def moments(m_N: Array, S_N: Array, made: Made) -> tuple[Array, Array]:
    """The mean and covariance of draws with the mistakes `made`."""
    S = inv(S_N) if "precision-as-covariance" in made else S_N
    if "diagonal-only" in made:
        S = np.diag(np.diag(S))
    L = cholesky(S)
    if "cholesky-transposed/covariance" in made:
        L = L.T
    if "cholesky-transposed/precision" in made:
        L = inv(cholesky(inv(S)))
    if "covariance-as-factor" in made:
        L = S
    if "root-entry-by-entry" in made:
        L = np.sqrt(np.abs(S))
    if "factor-as-covariance" in made:  # NumPy then uses its singular values and right vectors
        _, d, V_T = np.linalg.svd(L)
        L = V_T.T * np.sqrt(d)
    mean = np.zeros_like(m_N) if "mean-left-out" in made else m_N
    if "uniform-for-normal" in made:
        return mean + L.sum(axis=1) / 2, L @ L.T / 12
    return mean, L @ L.T
