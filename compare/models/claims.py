"""Hold a user's formula against their PyMC model: right, wrong, or the answer to another model."""

from dataclasses import replace
from functools import partial

import numpy as np

from analytic.distributions import Gaussian
from analytic.validation import InputError
from compare.checks.digits import assess_moments, assess_numbers, posterior_error
from compare.checks.finding import Finding
from compare.diagnosis.numbers import Part
from compare.diagnosis.suspects import Suspect
from compare.inputs.claims import Claim
from compare.models.conjugate import as_problem, may_be_normal_gamma
from compare.models.differences import broadcast_suspect, find_differences, find_slips
from compare.models.posterior import ExactPosterior
from compare.studies.comparison import Judgement
from compare.studies.judging import judge, judge_parts, name_moments

DIFFERENT = (
    "The claim and the PyMC model describe different models. That is the fault of neither the "
    "sampler nor the algebra."
)
NOT_NORMAL_GAMMA = Suspect.of(
    "not-conjugate",
    "the claim has a_N or b_N, from a Normal-Gamma prior. That prior gives the noise precision a "
    "Gamma, and ties the weights' prior sd to the noise. The model's prior is another.",
)


def judge_claim(claim: Claim, exact: ExactPosterior) -> tuple[Judgement, bool]:
    """The judgement, and whether a wrong claim is the answer to a different model."""
    gap, limit = exact.density_gap, exact.density_limit
    detail = f"the exact answer matches the model's own log density to {gap:.1g}; limit {limit:.1g}"
    density = Finding("density", True, detail, gap, limit)
    if not claim:
        return Judgement("confirmed", [density]), False

    problem = as_problem(exact)
    if problem is None:
        judgement = _judge_moments(claim, exact, density)
    else:  # the book's formulas apply, and with them the table of mistakes in those
        if "x" in claim and claim["x"].shape[1:] != (exact.regression.M,):
            raise InputError(
                "a PyMC model has no basis functions, so the claim's 'x' must hold rows of the "
                f"design matrix: shape (points, {exact.regression.M})"
            )
        judgement = judge(problem, claim)[0]
    claimed = [finding for finding in judgement.findings if finding.name != density.name]
    judgement = replace(judgement, findings=[density, *claimed], side="Exact")
    if judgement.formula != "wrong":
        return judgement, False

    differences = _differences(claim, exact, judgement, conjugate=problem is not None)
    if not differences:
        notes = [*judgement.notes, *_how_it_was_read(claim, exact, conjugate=problem is not None)]
        return replace(judgement, notes=notes), False
    notes = [
        f"If the model is as you meant it, the formula's slip is this: {suspect}"
        for suspect in judgement.suspects
        if not suspect.fitted
    ]
    return replace(judgement, headline=DIFFERENT, suspects=differences, notes=notes), True


def _how_it_was_read(claim: Claim, exact: ExactPosterior, conjugate: bool) -> list[str]:
    """For a wrong m_N or S_N: the readings under which a right formula would look wrong."""
    if not {"m_N", "S_N"} & claim.keys():
        return []
    regression = exact.regression
    weights = ", then ".join(variable.name for variable in regression.weights)
    notes = [f"The claim was read as one about {weights}."]
    if regression.K and not conjugate:
        scales = " and ".join(regression.labels[regression.M :])
        notes.append(
            f"It faced the posterior's mean and covariance, with {scales} integrated out. A "
            f"formula that fixes {scales} answers another model."
        )
    return notes


def _differences(
    claim: Claim, exact: ExactPosterior, judgement: Judgement, conjugate: bool
) -> list[Suspect]:
    """For a wrong claim: how the model that it answers differs from this one, if it does."""
    regression = exact.regression
    normal_gamma = conjugate and regression.K == 1
    if {"a_N", "b_N"} & claim.keys() and not normal_gamma:
        return [NOT_NORMAL_GAMMA]
    # Normal-Gamma's S_N is not a covariance, and a slip in its algebra can look like other sds.
    if normal_gamma and judgement.suspects:
        return []

    failed = " ".join(finding.name for finding in judgement.findings if finding.passed is False)
    wrong = "m_N" in failed or "S_N" in failed
    found = []
    if wrong and {"m_N", "S_N"} <= claim.keys():
        moments = claim["m_N"], claim["S_N"]
        # Fixed sds in place of scales make another model, however near its answer comes.
        error = np.inf if regression.K else posterior_error(moments, _as_gaussian(exact))
        found = find_differences(moments, exact, error)
    elif wrong and regression.K == 0:
        found = find_slips(claim, exact)
    return found or [broadcast_suspect(term) for term in regression.terms if term.broadcast]


def _as_gaussian(exact: ExactPosterior) -> Gaussian:
    """With the exact mean and covariance of the weights."""
    distribution = exact.distribution
    mean = distribution.mean[: distribution.size]
    if exact.regression.K == 0:
        return Gaussian(mean, exact.conditional.at(exact.quadrature.u).R[0])
    if not np.isfinite(distribution.cov).all():
        raise InputError("this posterior's tails are too heavy for it to have an m_N and S_N")
    return Gaussian.from_moments(mean, distribution.cov)


def _judge_moments(claim: Claim, exact: ExactPosterior, density: Finding) -> Judgement:
    """Where no formula of the book applies, m_N and S_N are the posterior's mean and covariance."""
    if {"a_N", "b_N"} & claim.keys():
        if may_be_normal_gamma(exact):
            raise InputError(
                "a_N and b_N can be checked only for the book's Normal-Gamma model: a proper "
                "prior, and one observed variable with one sd and no offset. For this model, "
                "give the posterior's mean and covariance as m_N and S_N"
            )
        return Judgement(
            "wrong", [Finding("claimed prior", False, "the model is not Normal-Gamma")]
        )
    if "x" in claim:
        raise InputError("claimed predictions can be checked only for the book's conjugate models")
    parts = []
    if {"m_N", "S_N"} & claim.keys():
        gaussian = _as_gaussian(exact)
        moments = claim.get("m_N", gaussian.m_N), claim.get("S_N", gaussian.cov)
        assess = partial(assess_moments, exact=gaussian)
        name = name_moments(claim, (gaussian.m_N, gaussian.cov), assess)
        parts.append(Part(name, assess(moments)))
    if "log_evidence" in claim:
        if exact.log_evidence is None:
            raise InputError("the claim has a log evidence, but the model's prior is not proper")
        right = np.array([exact.log_evidence])
        accuracy = assess_numbers(claim["log_evidence"], right, np.ones(1), exact.error)
        faults = [f"The model's log evidence is {exact.log_evidence:.8g}."]
        parts.append(
            Part("log evidence", accuracy, faults=faults if accuracy.outcome == "wrong" else [])
        )
    return judge_parts(parts, density)
