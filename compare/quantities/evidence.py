"""The log evidence ln p(t) (PRML eq. 3.86; eq. 3.118 for unknown noise), term by term."""

from dataclasses import replace

import numpy as np

from compare.findings import Finding, Mistake
from compare.quantities import posterior
from compare.quantities.accuracy import arithmetic_error
from compare.quantities.problem import Claim, NotApplicable, Problem
from compare.quantities.search import MAX_WEIGHTS_FOR_PAIRS, Expected, Made, judge_numbers, table

KEYS = ("log_evidence",)

TERMS = {
    "alpha": "(M / 2) ln alpha",
    "beta": "(N / 2) ln beta",
    "misfit": "-(beta / 2) |t - Phi m_N|^2",
    "penalty": "-(alpha / 2) m_N^T m_N",
    "determinant": "-(1 / 2) ln |S_N^-1|",
    "2-pi": "-(N / 2) ln(2 pi)",
}
# What can happen to any term: the factor that it gains, and that in words.
SLIPS = {
    "missing": (0, "is missing from the log evidence"),
    "sign": (-1, "has the wrong sign"),
    "doubled": (2, "lacks its 1 / 2"),
}
MISTAKES = table(
    Mistake("m-for-n", "M stands for N in -(N / 2) ln(2 pi).", "N counts the points."),
    Mistake("m-for-n-in-beta-term", "M stands for N in (N / 2) ln beta.", "N counts the points."),
    Mistake("n-for-m", "N stands for M in (M / 2) ln alpha.", "M counts the weights."),
    Mistake("evidence-negated", "the sign of the whole is wrong: this is minus the log evidence."),
    Mistake(
        "norm-not-squared",
        "a norm is not squared.",
        "E(m_N) is (beta / 2) |t - Phi m_N|^2 + (alpha / 2) m_N^T m_N.",
        ("misfit", "penalty"),
    ),
    Mistake("determinant-without-log", "the determinant stands where its logarithm should."),
    *(
        Mistake(f"{key}-term-{slip}", f"the term {term} {words}.")
        for key, term in TERMS.items()
        for slip, (_, words) in SLIPS.items()
    ),
)
OVERFLOW = (
    "On long data a determinant or a density leaves the range of a double. Take its logarithm "
    "directly, as np.linalg.slogdet does."
)


def terms(problem: Problem) -> dict[str, float]:
    """The six TERMS. With unknown noise only the last is the same, and the others are one."""
    exact, two_pi = problem.exact, float(-problem.N / 2 * np.log(2 * np.pi))
    if not problem.noise_is_known:
        return {"2-pi": two_pi, "rest": exact.log_evidence - two_pi}
    return {
        "alpha": -np.log(np.diag(exact.model.prior.L_0)).sum(),
        "beta": problem.N / 2 * np.log(problem.beta),
        "misfit": -problem.beta / 2 * problem.squared_residuals(exact.m_N),
        "penalty": -problem.squared_prior_distance(exact.m_N) / 2,
        "determinant": -np.log(np.abs(np.diag(exact.R))).sum(),
        "2-pi": two_pi,
    }


def mistaken(problem: Problem, made: Made) -> Claim:
    """The log evidence, with mistakes `made` in its terms or in reading the problem."""
    problem = posterior.misread(problem, made)
    term, N, M = terms(problem), np.float64(problem.N), problem.M

    def multiply(key: str, factor: float) -> None:
        if key not in term:
            raise NotApplicable("it needs a known beta")
        term[key] *= factor

    if "m-for-n" in made:
        multiply("2-pi", M / N)
    if "m-for-n-in-beta-term" in made:
        multiply("beta", M / N)
    if "n-for-m" in made:
        multiply("alpha", N / M)
    if made.get("norm-not-squared") == "misfit":
        multiply("misfit", 1 / np.sqrt(problem.squared_residuals(problem.exact.m_N)))
    if made.get("norm-not-squared") == "penalty":
        multiply("penalty", float(1 / np.linalg.norm(problem.exact.m_N - problem.m_0)))
    if "determinant-without-log" in made:
        log_determinant = -2 * term.get("determinant", np.nan)
        multiply("determinant", np.exp(log_determinant) / log_determinant)
    for key in TERMS:
        for slip, (factor, _) in SLIPS.items():
            if f"{key}-term-{slip}" in made:
                multiply(key, factor)

    total = sum(term.values())
    return {"log_evidence": np.array(-total if "evidence-negated" in made else total)}


def judge(problem: Problem, claimed: Claim) -> Finding:
    """Is the claimed "log_evidence" right, constants included?"""
    exact, given = problem.exact, claimed["log_evidence"]
    cancelling = problem.N + problem.squared_residuals(np.zeros(problem.M)) / exact.noise_variance
    rounding = arithmetic_error(problem.gaussian, given) * cancelling + problem.inherited
    finding = judge_numbers(
        claimed,
        {"log_evidence": Expected("log evidence", np.array(exact.log_evidence), 1.0, rounding)},
        lambda made: mistaken(problem, made),
        MISTAKES.values(),
        posterior.possible(problem, posterior.MISREADINGS),
        pairs=problem.M <= MAX_WEIGHTS_FOR_PAIRS,
    )
    if np.isinf(given).any():
        return replace(finding, notes=[*finding.notes, OVERFLOW])
    return finding
