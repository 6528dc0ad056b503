"""alpha and beta at a maximum of the evidence (PRML 3.5.2). A local maximum will do."""

import numpy as np

from analytic.evidence import reestimate
from analytic.qr import Rotated
from compare.findings import Finding, Mistake, Outcome
from compare.quantities import posterior
from compare.quantities.accuracy import digits_kept
from compare.quantities.problem import Claim, NotApplicable, Problem
from compare.quantities.search import UNSEEN, Made, candidates, find_pair, find_singles, table

KEYS = ("alpha", "beta")
Precisions = tuple[float, float]

# How far the log evidence may fall short of the maximum, in nats. Right public implementations
# were at most 4e-4 short, and wrong ones at least 1.5e-3.
AT_THE_MAXIMUM = 1e-3
NEAR_THE_MAXIMUM = 0.1  # so far, an early stop and a small mistake cannot be told apart
FIXED_POINT = 2e-3  # the relative change in a step, at which iterations are commonly stopped
MAX_STEPS = 1000
LIMIT = 1e30  # beyond this, or below its inverse, a precision has run away

_EIGENVALUES = "The lambda_i in gamma are those of beta Phi^T Phi (eq. 3.87), at every step."
_BETA = "Use 1 / beta = |t - Phi m_N|^2 / (N - gamma)."
MISTAKES = table(
    Mistake("eigenvalues-without-beta", "the eigenvalues lack beta.", _EIGENVALUES),
    Mistake("eigenvalues-not-updated", "the eigenvalues keep the first beta.", _EIGENVALUES),
    Mistake("eigenvalues-include-alpha", "the eigenvalues include alpha.", _EIGENVALUES),
    Mistake(
        "singular-values-not-squared",
        "the singular values of Phi stand for the eigenvalues of Phi^T Phi, which are their "
        "squares.",
    ),
    Mistake(
        "gamma-as-m",
        "M stands for gamma, which holds only where the data fix every weight.",
        "Use gamma = sum of lambda_i / (alpha + lambda_i).",
    ),
    Mistake("gamma-left-out-of-beta", "N stands for N - gamma.", _BETA),
    Mistake(
        "weights-not-squared", "the norm of m_N is not squared.", "Use alpha = gamma / (m_N^T m_N)."
    ),
    Mistake("residuals-not-squared", "the norm of the residuals is not squared.", _BETA),
    Mistake("beta-not-inverted", "eq. 3.95 gives 1 / beta, and that is taken for beta.", _BETA),
    Mistake(
        "noise-variance-returned",
        "the noise's precision and its variance are confused in what is returned.",
        "beta is 1 over the variance.",
    ),
    Mistake(
        "prior-variance-returned",
        "the prior's precision and its variance are confused in what is returned.",
        "alpha is 1 over the variance.",
    ),
    Mistake("returned-in-other-order", "alpha and beta are returned in each other's place."),
    Mistake("starting-values-returned", "alpha and beta are returned as they were given."),
)
NEAR = (
    "alpha and beta are near a maximum of the evidence, but not at it. An iteration that stops "
    "early, a coarse grid or a prior on alpha and beta would do that, and so would a small mistake."
)


def mistaken(problem: Problem, made: Made) -> Claim:
    """Where the iteration ends with the mistakes `made`, from the problem's alpha and beta."""
    data, precisions = _along_axes(problem), problem.start or (problem.alpha, problem.beta)
    for _ in range(MAX_STEPS):
        precisions = _mistaken_step(problem, data, precisions, made)
    alpha, beta = _as_returned(precisions, made)
    return {"alpha": np.array(alpha), "beta": np.array(beta)}


def _along_axes(problem: Problem) -> Rotated:
    """In this form each step costs only M operations."""
    return problem.exact.data.rotate(problem.m_0, np.eye(problem.M))


def _mistaken_step(problem: Problem, data: Rotated, before: Precisions, made: Made) -> Precisions:
    alpha, beta = before
    if made.keys() & {"starting-values-returned", "eigenvalues-not-updated"} and not problem.start:
        raise NotApplicable("it needs the starting values")
    start = problem.start or before
    if "starting-values-returned" in made:
        return start

    m_N = beta * data.d * data.y / (alpha + beta * data.d**2)
    weights, residuals = m_N @ m_N, np.sum((data.y - data.d * m_N) ** 2) + data.leftover
    if "weights-not-squared" in made:
        weights = np.sqrt(weights)
    if "residuals-not-squared" in made:
        residuals = np.sqrt(residuals)

    eigenvalues = data.d if "singular-values-not-squared" in made else data.d**2
    if "eigenvalues-not-updated" in made:
        eigenvalues = start[1] * eigenvalues
    elif "eigenvalues-without-beta" not in made:
        eigenvalues = beta * eigenvalues
    if "eigenvalues-include-alpha" in made:
        eigenvalues = eigenvalues + alpha
    gamma = problem.M if "gamma-as-m" in made else np.sum(eigenvalues / (alpha + eigenvalues))

    count = problem.N if "gamma-left-out-of-beta" in made else problem.N - gamma
    beta = residuals / count if "beta-not-inverted" in made else count / residuals
    return float(gamma / weights), float(beta)


def _as_returned(precisions: Precisions, made: Made) -> Precisions:
    alpha, beta = precisions
    alpha = 1 / alpha if "prior-variance-returned" in made else alpha
    beta = 1 / beta if "noise-variance-returned" in made else beta
    return (beta, alpha) if "returned-in-other-order" in made else (alpha, beta)


def _change(after: Precisions, before: Precisions) -> float:
    return float(np.abs(np.divide(after, before) - 1).max())


def is_usable(precisions: Precisions) -> bool:
    """Whether both are positive, and neither has run away."""
    return all(1 / LIMIT < precision < LIMIT for precision in precisions)


@np.errstate(all="ignore")
def judge(problem: Problem, claimed: Claim) -> Finding:
    """Do the claimed "alpha" and "beta" maximise the evidence?

    They are compared with the maximum that the book's iteration reaches from them.
    """
    given, data = (claimed["alpha"].item(), claimed["beta"].item()), _along_axes(problem)
    best = given if is_usable(given) else (problem.alpha, problem.beta)
    for _ in range(MAX_STEPS):
        after = reestimate(data, problem.N, *best)
        if not is_usable(after) or _change(after, best) < 1e-9:
            break
        best = after
    shortfall = np.inf
    if is_usable(given):
        at_best, at_given = (problem.with_precisions(*pair).exact for pair in (best, given))
        shortfall = max(at_best.log_evidence - at_given.log_evidence, 0.0)

    def gap(made: Made) -> float:
        """Code with these mistakes would have stopped at a fixed point of its own step."""
        ended = _as_returned(given, made)
        return _change(_mistaken_step(problem, data, ended, made), ended)

    outcome: Outcome = "right"
    suspects, notes, tried = [], [], candidates(MISTAKES.values())
    # Where a mistaken iteration runs away, it stops at no fixed point and tells nothing.
    if all(1e-8 < precision < 1e8 for precision in given) and gap({}) > UNSEEN:
        if shortfall > AT_THE_MAXIMUM:
            tolerance = min(FIXED_POINT, gap({}) / 10)
            suspects = find_singles(tried, gap, tolerance) or find_pair(tried, gap, tolerance)
        else:  # a mistake that changes so little must fit far better than an early stop does
            suspects = find_singles(tried, gap, gap({}) / 1000)
    if suspects or shortfall > AT_THE_MAXIMUM:
        outcome = "wrong" if suspects or shortfall > NEAR_THE_MAXIMUM else "inconclusive"
        notes = [NEAR] if outcome == "inconclusive" else []
        notes.append(
            f"The evidence peaks at alpha = {best[0]:.6g} and beta = {best[1]:.6g}, not at "
            f"{given[0]:.6g} and {given[1]:.6g}."
        )
    return Finding(
        name="alpha and beta",
        outcome=outcome,
        detail=f"the log evidence is {shortfall:.2g} below a maximum; limit {AT_THE_MAXIMUM:g}",
        statistic=shortfall,
        limit=AT_THE_MAXIMUM,
        answers=dict.fromkeys(KEYS, outcome),
        expected=dict(zip(KEYS, map(np.array, best), strict=True)) if outcome == "wrong" else {},
        suspects=suspects,
        notes=notes,
        digits=digits_kept(_change(given, best)) if is_usable(given) else 0.0,
    )


@np.errstate(all="ignore")
def before_last_step(problem: Problem, claimed: Claim) -> tuple[Problem, bool] | None:
    """An evidence fit often computes m_N and S_N, and then moves alpha and beta once more.

    Args:
        problem: with the alpha and beta that the fit reports.
        claimed: its posterior.

    Returns:
        The problem with the alpha and beta that the posterior was computed from, and whether
        one step of the book's iteration leads from those to the reported ones. None if it does
        not, and they are more than 2% away.
    """
    reported, used = (problem.alpha, problem.beta), posterior.precisions_used(problem, claimed)
    if not is_usable(used):
        return None
    moved = _change(used, reported)
    one_step = _change(reestimate(_along_axes(problem), problem.N, *used), reported) < moved / 1000
    # A step depends only on alpha / beta, so it would explain a factor on S_N too. A true last
    # move changes that ratio.
    one_step &= moved < 10 * abs(used[0] / used[1] * reported[1] / reported[0] - 1)
    return (problem.with_precisions(*used), one_step) if one_step or moved < 0.02 else None
