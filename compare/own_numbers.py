"""Check anyone's code by one call, placed where its numbers exist. Nothing is guessed."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import mcmc
from analytic import Predictive
from analytic.validation import Array
from compare.checks.bands import Bands
from compare.comparison import CheckedFormula, Comparison, check_formula, compare_draws, conclude
from compare.fit import CHECKED_POINTS, Fit
from compare.inputs.keywords import Stated, read_keywords
from compare.quantities.claim import judge_claim
from compare.quantities.problem import Claim, Problem

# How each keyword gives the book's symbol, in which the mistakes are told.
RELATIONS = {
    "prior_variance": "alpha is 1 / prior_variance",
    "prior_sd": "alpha is 1 / prior_sd^2",
    "S_0": "alpha I stands for S_0^-1",
    "S_0_inv": "alpha I stands for S_0_inv",
    "noise_variance": "beta is 1 / noise_variance",
    "noise_sd": "beta is 1 / noise_sd^2",
}
TRANSPOSE_MATCHES = (
    "Phi or Phi_new is square, and the answers are right for its transpose. If it has a column for "
    "each point, give its .T; if not, the code uses it the wrong way round."
)


def check_numbers(*, sample: bool = False, seed: int | None = None, **keywords: Any) -> Comparison:
    """Are these the right numbers for Bayesian linear regression on these data?

    Add one call where your numbers exist (in a script, a notebook, a loop or a method), and say by
    keyword what each is. Every answer that you give is judged, and the mistake is named.

        >>> print(check_numbers(Phi=X, t=y, alpha=2.0, noise_sd=0.2, m_N=w, S_N=cov))

    Arrays may be columns, lists, data frames or matrices, and Phi may be transposed.

    The data:
        Phi: the design matrix, shape (N, M).
        t: the targets, shape (N,).
        Phi_new: the design matrix of the points at which you predict.
        intercept: if Phi lacks one. "first" puts a column of ones before it, whose weight comes
            first in m_N and has a prior too. "centred" takes the means off Phi and t, as
            scikit-learn does.

    The prior, as one of these, each a number, a vector or a matrix:
        alpha, S_0_inv: its precision. 0 gives a weight a flat prior.
        prior_variance, S_0: its covariance.
        prior_sd: its sd; a matrix is an L with S_0 = L L^T.
        m_0: its mean, if that is not zero.

    The noise, as one of these:
        beta, noise_variance, noise_sd: if it is known.
        a_0 and b_0: the shape and the rate of a Gamma prior on beta. The prior above is then that
            of w times sqrt(beta) (PRML exercise 3.12).

    The answers, as many as you have:
        m_N, S_N, S_N_inv: the posterior of the weights.
        a_N, b_N: that of an unknown beta.
        mean, variance, sd, cov: of new observations at Phi_new, noise included.
        curve_variance, curve_sd: of the curve there, without the noise.
        log_evidence: ln p(t), constants included.
        draws: of the weights, shape (n, M), or (chain, draw, M) from a sampler.
        fitted: True claims that the given alpha and beta maximise the evidence.

    Args:
        sample: True also compares your answer with PyMC's draws, which takes some seconds. A
            notebook then shows your band over theirs, and `report.figures.overlay` draws it.
        seed: for those draws.

    Returns:
        A `Comparison`. Print it, or read `verdict`, `suspects`, `explanation` and `answers`, which
        maps each answer's keyword to "right", "wrong" or "inconclusive".

    Raises:
        InputError: for an unknown keyword, two that say the same thing, a missing one, or an array
            of the wrong shape.
    """
    stated = read_keywords(keywords)
    formula = _judged(stated)
    if formula.outcome == "wrong" and stated.may_be_transposed:
        other = _judged(read_keywords(keywords, transposed=True))
        if other.outcome != "wrong":
            return _by_keyword(_transpose_matches(other), stated)
    return _by_keyword(_sampled(stated, seed) if sample else conclude(formula, None), stated)


def _judged(stated: Stated) -> CheckedFormula:
    with np.errstate(all="ignore"):
        return CheckedFormula(None, stated.claim, judge_claim(stated.problem, stated.claim))


def _transpose_matches(formula: CheckedFormula) -> Comparison:
    answers: dict[str, Any] = dict.fromkeys(formula.claim, "inconclusive")
    return Comparison("inconclusive", [TRANSPOSE_MATCHES], [], claim=formula.claim, answers=answers)


def _by_keyword(result: Comparison, stated: Stated) -> Comparison:
    """The result in the caller's keywords, with what these numbers cannot show."""
    answers, problem, notes = dict(result.answers), stated.problem, []
    if "alpha" in answers:
        answers["fitted"] = answers.pop("alpha")
        del answers["beta"]
    relations = [RELATIONS[key] for key in (stated.prior, stated.noise) if key in RELATIONS]
    if result.suspects and relations:
        notes.append(f"Here {', and '.join(relations)}.")
    ones = [stated.prior] if np.array_equal(problem.S_0, np.eye(problem.M)) else []
    ones += [stated.noise] if stated.noise and problem.beta == 1 else []
    if ones and result.verdict == "agree":
        notes.append(
            f"With {' and '.join(ones)} at 1, a precision, a variance and an sd look alike, so "
            "confusing them would not show. Check again with another value."
        )
    return replace(result, answers=answers, explanation=[*result.explanation, *notes])


@dataclass(frozen=True, eq=False)
class AlongRows:
    """Where the overlay draws the rows of Phi_new: at their numbers, since there is no x."""

    grid: Array
    x: Array = field(default_factory=lambda: np.empty(0))
    t: Array = field(default_factory=lambda: np.empty(0))
    several_inputs: bool = False
    cover: None = None
    axis_label: str = "Row of Phi_new"

    def position(self, x: Array) -> Array:
        return x


def _sampled(stated: Stated, seed: int | None) -> Comparison:
    """The full comparison, with the author's own band wherever that is wrong."""
    problem, claim = stated.problem, stated.claim
    formula = check_formula(problem, claim)
    draws = mcmc.sample(problem.exact.model, problem.x, problem.t, seed=seed)
    posterior = formula.wrong_posterior or problem.exact
    if not len(problem.x_new):
        fitted = Fit(problem.exact, problem.x, problem.t)
        result = compare_draws(problem, formula, draws, fitted.bands(posterior), fitted)
    else:
        rows = np.unique(np.linspace(0, len(problem.x_new) - 1, CHECKED_POINTS).round().astype(int))
        wrong = {
            key: claim[key]
            for finding in formula.claimed
            for key in finding.expected
            if key in claim
        }
        exact = replace(problem, exact=posterior)
        bands, is_theirs = _bands(exact, wrong, rows)
        result = compare_draws(problem, formula, draws, bands, AlongRows(rows.astype(float)))
        result = replace(result, side="Claimed") if is_theirs else result
    return replace(result, picture=_overlay_png)


def _overlay_png(result: Comparison) -> bytes:
    from compare.report.figures import overlay, render  # Matplotlib is slow to import

    return render(overlay(result), "png", dpi=90)


def _bands(problem: Problem, wrong: Claim, rows: Any) -> tuple[Bands, bool]:
    """The bands at these rows of Phi_new, and whether any of the `wrong` predictions is in them."""
    exact, Phi_new = problem.exact, problem.x_new[rows]
    sds = {"sd": wrong.get("sd"), "curve_sd": wrong.get("curve_sd")}
    with np.errstate(all="ignore"):
        for key, name in (("variance", "sd"), ("cov", "sd"), ("curve_variance", "curve_sd")):
            if key in wrong:
                sds[name] = np.sqrt(np.diag(wrong[key]) if key == "cov" else wrong[key])
    usable = {
        name: sd[rows]
        for name, sd in sds.items()
        if sd is not None and ((sd > 0) & (sd < np.inf)).all()
    }
    has_mean = "mean" in wrong and np.isfinite(wrong["mean"]).all()

    def band(noise: bool) -> Predictive:
        right, sd = exact.predict(Phi_new, noise), usable.get("sd" if noise else "curve_sd")
        scale = right.scale if sd is None else sd * np.sqrt(1 - 2 / right.dof)
        return Predictive(wrong["mean"][rows] if has_mean else right.mean, scale, right.dof)

    return Bands(Phi_new, band(noise=False), band(noise=True)), bool(usable or has_mean)
