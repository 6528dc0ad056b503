"""a_N and b_N: the Gamma posterior of an unknown noise precision (PRML exercise 3.12)."""

import numpy as np

from analytic import InputError, NormalGamma
from compare.findings import Finding, Mistake
from compare.quantities.accuracy import arithmetic_error
from compare.quantities.problem import Claim, NotApplicable, Problem
from compare.quantities.search import Expected, Made, judge_numbers, table

KEYS = ("a_N", "b_N")

_A_N = "Use a_N = a_0 + N / 2, where N counts the points."
_B_N = "Use b_N = b_0 + (|t - Phi m_N|^2 + (m_N - m_0)^T S_0^-1 (m_N - m_0)) / 2."
MISTAKES = table(
    Mistake("n-for-half-n", "N stands for N / 2.", _A_N),
    Mistake("a-counts-weights", "a_N counts the weights.", _A_N, ("instead", "too", "less")),
    Mistake("a-rounded-down", "N / 2 is rounded down, as by N // 2.", _A_N),
    Mistake("a-0-left-out", "a_0 is left out.", _A_N),
    Mistake("b-without-prior-term", "b_N lacks the prior's term.", _B_N),
    Mistake("b-without-prior-mean", "b_N lacks the prior mean's term.", _B_N),
    Mistake("b-without-half", "b_N lacks its 1 / 2.", _B_N),
    Mistake("b-0-left-out", "b_0 is left out.", _B_N),
    Mistake(
        "covariance-in-b",
        "a covariance stands in b_N where its inverse should.",
        _B_N,
        ("penalty", "prior", "posterior"),
    ),
    Mistake(
        "rate-for-scale",
        "rate and scale are confused.",
        "b_0 and b_N are rates: the Gamma's scale, which NumPy and SciPy take, is 1 / b_N.",
        ("returned", "given"),
    ),
)


def mistaken(problem: Problem, made: Made) -> Claim:
    """a_N and b_N from the right m_N and S_N, with the mistakes `made`."""
    prior, m_N, N, M = problem.exact.model.prior, problem.exact.m_N, problem.N, problem.M
    if not isinstance(prior, NormalGamma):
        raise NotApplicable("it needs unknown noise")

    count = N
    if "n-for-half-n" in made:
        count = 2 * N
    if "a-counts-weights" in made:
        count = {"instead": M, "too": N + M, "less": N - M}[made["a-counts-weights"]]
    if "a-rounded-down" in made:
        count -= count % 2
    a_0 = 0.0 if "a-0-left-out" in made else prior.a_0

    squares, offset = problem.squared_residuals(m_N), m_N - prior.m_0
    if made.get("covariance-in-b") == "penalty":
        squares += float(offset @ prior.S_0 @ offset)
    elif "b-without-prior-term" not in made:
        squares += problem.squared_prior_distance(m_N)
    # The same sum is often written t^T t + m_0^T S_0^-1 m_0 - m_N^T S_N^-1 m_N.
    prior_mean_term = problem.squared_prior_distance(np.zeros(M))
    if "b-without-prior-mean" in made:
        squares -= prior_mean_term
    if made.get("covariance-in-b") == "prior":
        squares += float(prior.m_0 @ prior.S_0 @ prior.m_0) - prior_mean_term
    if made.get("covariance-in-b") == "posterior":
        squares -= float(m_N @ (problem.S_N - problem.S_N_inv) @ m_N)

    b_0 = 0.0 if "b-0-left-out" in made else prior.b_0
    if made.get("rate-for-scale") == "given":
        b_0 = 1 / prior.b_0
    b_N = np.array(b_0 + (squares if "b-without-half" in made else squares / 2))
    if made.get("rate-for-scale") == "returned":
        b_N = np.asarray(1 / b_N)
    return {"a_N": np.array(a_0 + count / 2), "b_N": b_N}


def judge(problem: Problem, claimed: Claim) -> Finding:
    """Are the claimed "a_N" and "b_N" right? Raises InputError if the noise is known."""
    a_N, b_N = problem.exact.a_N, problem.exact.b_N
    if a_N is None or b_N is None:
        given = " and ".join(key for key in KEYS if key in claimed)
        raise InputError(f"the claim has {given}, but this model's noise is known")
    expected = {}
    if "a_N" in claimed:  # it only counts the data, so rounding plays no part
        expected["a_N"] = Expected("a_N", np.array(a_N), unit=min(a_N**0.5, a_N))
    if "b_N" in claimed:  # often a small difference between t^T t and m_N^T S_N^-1 m_N
        unit, t_squared = b_N / max(a_N**0.5, 1), problem.squared_residuals(np.zeros(problem.M))
        rounding = arithmetic_error(problem.gaussian, claimed["b_N"]) * t_squared
        expected["b_N"] = Expected("b_N", np.array(b_N), unit, rounding + problem.inherited * unit)
    return judge_numbers(claimed, expected, lambda made: mistaken(problem, made), MISTAKES.values())
