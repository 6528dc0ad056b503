"""Mistakes in carrying a posterior forward as the next prior (PRML eqs. 3.50, 3.51)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.linalg import inv
from numpy.typing import NDArray

from analytic.validation import Array
from compare.diagnosis.mistaken.search import Made

_MEAN = "Use m_N = S_N (S_0^-1 m_0 + beta Phi^T t), where m_0 and S_0 are those before the step."
SENTENCES = {
    "earlier-data-forgotten": "each step starts again from the first prior, so only the last "
    "data count. Start from the posterior so far.",
    "prior-added-every-step": "the first prior's precision is added again at every step.",
    "new-precision-for-old": f"the new precision multiplies the old mean. {_MEAN}",
    "covariance-for-precision": f"the old covariance multiplies the old mean. {_MEAN}",
    "old-mean-left-out": f"the old mean is left out of each step. {_MEAN}",
}
WAYS = list(SENTENCES)


def moments(
    steps: Sequence[tuple[Array, Array]], m_0: Array, S_0: Array, beta: float, made: Made
) -> tuple[Array, Array]:
    """m_N and S_N after each (Phi, t) of `steps` in turn, with the mistakes `made`."""
    m: NDArray[Any] = m_0
    A = inv(S_0)
    for Phi, t in steps:
        if "earlier-data-forgotten" in made:
            m, A = m_0, inv(S_0)
        A_new = A + beta * Phi.T @ Phi
        if "prior-added-every-step" in made:
            A_new += inv(S_0)
        carried: NDArray[Any] = A @ m
        if "new-precision-for-old" in made:
            carried = A_new @ m
        if "covariance-for-precision" in made:
            carried = inv(A) @ m
        if "old-mean-left-out" in made:
            carried = np.zeros_like(m)
        m, A = np.linalg.solve(A_new, carried + beta * Phi.T @ t), A_new
    return m, inv(A)
