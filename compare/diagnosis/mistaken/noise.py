"""Mistakes in a_N and b_N, the posterior of an unknown noise precision (PRML exercise 3.12)."""

import numpy as np

from analytic import NormalGamma
from analytic.validation import Array
from compare.diagnosis.mistaken.search import Made, ways_of

_B_N = "Use b_N = b_0 + (|t - Phi m_N|^2 + (m_N - m_0)^T S_0^-1 (m_N - m_0)) / 2."
SENTENCES = {
    "n-for-half-n": "N stands for N / 2. Use a_N = a_0 + N / 2.",
    "a-counts-weights": "a_N counts the weights. Use a_N = a_0 + N / 2, where N counts the points.",
    "a-rounded-down": "N / 2 is rounded down, as by N // 2. Use a_N = a_0 + N / 2.",
    "a-0-left-out": "a_0 is left out. Use a_N = a_0 + N / 2.",
    "b-without-prior-term": f"b_N lacks the prior's term. {_B_N}",
    "b-without-prior-mean": f"b_N lacks the prior mean's term m_0^T S_0^-1 m_0 / 2. {_B_N}",
    "b-without-half": f"b_N lacks its 1 / 2. {_B_N}",
    "b-0-left-out": f"b_0 is left out. {_B_N}",
    "covariance-in-b": f"a covariance stands in b_N where its inverse should. {_B_N}",
    "rate-for-scale": "rate and scale are confused. b_0 and b_N are rates: the Gamma's scale, "
    "which NumPy and SciPy take, is 1 / b_N.",
}
WAYS = ways_of(
    SENTENCES,
    a_counts_weights=("instead", "too", "less"),
    covariance_in_b=("penalty", "prior", "posterior"),
    rate_for_scale=("returned", "given"),
)


def shape_and_rate(
    Phi: Array, t: Array, prior: NormalGamma, m_N: Array, S_N: Array, made: Made
) -> tuple[float, float]:
    """a_N and b_N from the right m_N and S_N, with the mistakes `made`."""
    (N, M), m_0, S_0 = Phi.shape, prior.m_0, prior.S_0
    counted_instead = {
        "n-for-half-n": 2 * N,
        "a-counts-weights/instead": M,
        "a-counts-weights/too": N + M,
        "a-counts-weights/less": N - M,
        "a-rounded-down": N - N % 2,
    }
    count = next((counted_instead[way] for way in made if way in counted_instead), N)
    a_0 = 0.0 if "a-0-left-out" in made else prior.a_0

    weight = S_0 if "covariance-in-b/penalty" in made else np.linalg.inv(S_0)
    squares = float(np.sum((t - Phi @ m_N) ** 2))
    if "b-without-prior-term" not in made:
        squares += float((m_N - m_0) @ weight @ (m_N - m_0))
    # The same sum is often written t^T t + m_0^T S_0^-1 m_0 - m_N^T S_N^-1 m_N.
    if "b-without-prior-mean" in made:
        squares -= float(m_0 @ np.linalg.solve(S_0, m_0))
    if "covariance-in-b/prior" in made:
        squares += float(m_0 @ (S_0 - np.linalg.inv(S_0)) @ m_0)
    if "covariance-in-b/posterior" in made:
        squares -= float(m_N @ (S_N - np.linalg.inv(S_N)) @ m_N)
    b_0 = 0.0 if "b-0-left-out" in made else prior.b_0
    if "rate-for-scale/given" in made:
        b_0 = 1 / prior.b_0
    b_N = b_0 + (squares if "b-without-half" in made else squares / 2)
    return a_0 + count / 2, float(1 / b_N if "rate-for-scale/returned" in made else b_N)
