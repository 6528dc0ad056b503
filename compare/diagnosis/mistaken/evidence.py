"""Mistakes in the log evidence (PRML eq. 3.86), term by term."""

import numpy as np

from analytic.validation import Array
from compare.diagnosis.mistaken.search import Made, ways_of

TERMS = {
    "alpha": "(M / 2) ln alpha",
    "beta": "(N / 2) ln beta",
    "misfit": "-(beta / 2) |t - Phi m_N|^2",
    "penalty": "-(alpha / 2) m_N^T m_N",
    "determinant": "-(1 / 2) ln |S_N^-1|",
    "2-pi": "-(N / 2) ln(2 pi)",
}
SENTENCES = {
    "m-for-n": "M stands for N in the 2 pi term, which is -(N / 2) ln(2 pi): N counts the points.",
    "m-for-n-in-beta-term": "M stands for N in (N / 2) ln beta: N counts the points.",
    "n-for-m": "N stands for M in (M / 2) ln alpha: M counts the weights.",
    "evidence-negated": "the sign of the whole is wrong: this is minus the log evidence.",
    "norm-not-squared": "a norm is not squared in E(m_N), which is "
    "(beta / 2) |t - Phi m_N|^2 + (alpha / 2) m_N^T m_N.",
    "determinant-without-log": "the determinant stands where its logarithm should.",
}
for _key, _term in TERMS.items():
    SENTENCES[f"{_key}-term-missing"] = f"the term {_term} is missing from the log evidence."
    SENTENCES[f"{_key}-term-sign"] = f"a term has the wrong sign. It is {_term}."
    SENTENCES[f"{_key}-term-doubled"] = f"a term lacks its 1 / 2. It is {_term}."
WAYS = ways_of(SENTENCES, norm_not_squared=("misfit", "penalty"))
WAYS_WITH_UNKNOWN_NOISE = [w for w in WAYS if w in ("m-for-n", "evidence-negated") or "2-pi" in w]


def two_pi_term(N: int) -> float:
    return float(-N / 2 * np.log(2 * np.pi))


def terms(Phi: Array, t: Array, m_0: Array, S_0: Array, beta: float) -> dict[str, float]:
    """The six terms of the log evidence. With S_0 = I / alpha they are the book's."""
    prior_precision = np.linalg.inv(S_0)
    A = prior_precision + beta * Phi.T @ Phi
    m_N = np.linalg.solve(A, prior_precision @ m_0 + beta * Phi.T @ t)
    return {
        "alpha": np.linalg.slogdet(prior_precision)[1] / 2,
        "beta": len(t) / 2 * np.log(beta),
        "misfit": -beta / 2 * np.sum((t - Phi @ m_N) ** 2),
        "penalty": -float((m_N - m_0) @ prior_precision @ (m_N - m_0)) / 2,
        "determinant": -np.linalg.slogdet(A)[1] / 2,
        "2-pi": two_pi_term(len(t)),
    }


def log_evidence(right: dict[str, float], N: int, M: int, made: Made) -> float:
    """The sum of the `right` terms, with the mistakes `made`."""
    term = dict(right)
    if "m-for-n" in made:
        term["2-pi"] *= M / N
    if "m-for-n-in-beta-term" in made:
        term["beta"] *= M / N
    if "n-for-m" in made:
        term["alpha"] *= N / M
    if "norm-not-squared/misfit" in made:
        beta = np.exp(2 * right["beta"] / N)
        term["misfit"] = -np.sqrt(-term["misfit"] * beta / 2)
    if "norm-not-squared/penalty" in made:
        alpha = np.exp(2 * right["alpha"] / M)
        term["penalty"] = -np.sqrt(-term["penalty"] * alpha / 2)
    if "determinant-without-log" in made:
        term["determinant"] = -np.exp(-2 * term["determinant"]) / 2
    for way in made:
        key, _, slip = way.partition("-term-")
        if key in term:
            term[key] *= {"missing": 0, "sign": -1, "doubled": 2}[slip]
    total = float(sum(term.values()))
    return -total if "evidence-negated" in made else total
