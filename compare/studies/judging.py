"""Judge a closed form, ours or a user's, by PyMC's density.

That check is sharp enough to fail a right claim for its last digits. So it confirms our own answer,
and each part of a claim is then held against that answer by the rule for lost digits.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import mcmc
from analytic import InputError, Posterior
from analytic.qr import precision_factor
from analytic.validation import Array
from compare.checks.density import POINTS, check_density
from compare.checks.digits import Accuracy, Moments
from compare.checks.finding import Finding
from compare.checks.verdict import Formula
from compare.diagnosis.claims import examine, where_wrong
from compare.diagnosis.direction import NONE_FITS
from compare.diagnosis.mistakes import Problem
from compare.diagnosis.numbers import Part, examine_numbers
from compare.inputs.claims import Claim
from compare.studies.comparison import Judgement

BY_DENSITY: dict[bool | None, Formula] = {True: "confirmed", False: "wrong", None: "unconfirmed"}
FAILS_DENSITY = "The formula is at fault: it fails the density check, which uses no sampling."


def density_of(posterior: Posterior, x: Array, t: Array) -> Finding:
    """The density check on a posterior and its log evidence, given the data behind them."""
    exact, M = posterior.distribution, len(posterior.m_N)
    with np.errstate(all="ignore"):
        # The identity holds at every point, so there is no luck in the choice of them. The far
        # draws of a vague Gamma prior are left out, since they overflow.
        draws = exact.sample(100 * POINTS, seed=0)
        draws = draws[(np.abs(draws - exact.mean) <= 1e3 * exact.scale).all(axis=1)][:POINTS]
        if len(draws) < POINTS:
            return Finding("density", None, "the posterior is too vague to find points in")
        joint = mcmc.log_joint(posterior.model, x, t, draws[:, :M], draws[:, M:])
        log_posterior = exact.log_density(draws)
        return check_density(joint.value, joint.rounding, log_posterior, posterior.log_evidence)


def judge(problem: Problem, claim: Claim) -> tuple[Judgement, Posterior]:
    """The judgement, and the posterior for the draws to face: a wrong claim's, or else ours."""
    exact = problem.exact
    density = density_of(exact, problem.x, problem.t)
    formula = BY_DENSITY[density.passed]
    if not claim or formula == "wrong":
        return Judgement(formula, [density], FAILS_DENSITY), exact

    parts = []
    if "m_N" in claim or "S_N" in claim:
        parts.append(_examine_moments(claim, problem))
    errors = [part.accuracy.error for part in parts if part.accuracy.outcome != "wrong"]
    parts += examine_numbers(claim, exact, inherited=max(errors, default=0))
    judgement = judge_parts(parts, density)
    if judgement.formula == "wrong":
        return _judge_wrong(problem, claim, _with_outcome(parts, "wrong"), judgement)
    return judgement, exact


def judge_parts(parts: list[Part], density: Finding) -> Judgement:
    """A claim is as good as its worst part. `density` is the check on our own answer."""
    findings = [density, *(part.finding for part in parts)]
    notes = [note for part in parts for note in part.notes]
    if wrong := _with_outcome(parts, "wrong"):
        headline = f"The formula is at fault. Wrong in the claim: {_listed(wrong)}."
        suspects = [suspect for part in wrong for suspect in part.suspects]
        return Judgement("wrong", findings, headline, suspects, notes)
    if lost := _with_outcome(parts, "lost digits"):
        headline = f"The claim's {_listed(lost)} cannot be judged: lost digits."
        return Judgement("lost digits", findings, headline, notes=notes)
    notes.insert(0, f"Right in the claim: {_listed(parts)}.")
    return Judgement(BY_DENSITY[density.passed], findings, notes=notes)


def name_moments(claim: Claim, right: Moments, assess: Callable[[Moments], Accuracy]) -> str:
    """The one of m_N and S_N that is wrong by itself, or else all that the claim has of the two."""
    keys = [key for key in ("m_N", "S_N") if key in claim]
    m_N, S_N = right
    alone = {"m_N": (claim.get("m_N", m_N), S_N), "S_N": (m_N, claim.get("S_N", S_N))}
    return " and ".join([key for key in keys if assess(alone[key]).outcome == "wrong"] or keys)


def _judge_wrong(
    problem: Problem, claim: Claim, wrong: list[Part], judgement: Judgement
) -> tuple[Judgement, Posterior]:
    exact = problem.exact
    ours, *claimed = judgement.findings
    faced = _as_posterior(claim, exact, wrong)
    if faced is not exact:
        judgement = replace(judgement, side="Claimed")
        density = density_of(faced, problem.x, problem.t)
        if density.passed is False:
            headline = f"{FAILS_DENSITY} Wrong in the claim: {_listed(wrong)}."
            return replace(judgement, findings=[density, *claimed], headline=headline), faced
    if ours.passed is None and not judgement.suspects:
        headline = (
            f"The claim's {_listed(wrong)} and ours differ, but this problem has lost too many "
            "digits for the density check to say which is right. Centre and scale x and t."
        )
        unjudged = [replace(f, passed=f.passed or None) for f in judgement.findings]
        return Judgement("lost digits", unjudged, headline, notes=judgement.notes), exact
    return judgement, faced


def _examine_moments(claim: Claim, problem: Problem) -> Part:
    moments = claim.get("m_N", problem.m_N), claim.get("S_N", problem.S_N)
    name = " and ".join(key for key in ("m_N", "S_N") if key in claim)
    accuracy, suspects = examine(moments, problem)
    notes = []
    if accuracy.outcome == "wrong":
        right = problem.m_N, problem.S_N
        name = name_moments(claim, right, lambda half: examine(half, problem)[0])
        try:
            precision_factor(
                "the claimed S_N", claim.get("S_N", np.eye(len(problem.m_N))), len(problem.m_N)
            )
        except InputError as fault:
            notes.append(
                f"The claim is not a valid covariance: {fault}. The draws face the exact answer."
            )
        if not suspects:
            notes.append(f"{NONE_FITS} {where_wrong(moments, problem.exact)}")
    return Part(name, accuracy, suspects, notes)


def _as_posterior(claim: Claim, exact: Posterior, wrong: list[Part]) -> Posterior:
    """The posterior that the claim's wrong parts describe; ours, if they describe none."""
    keys = {key for part in wrong for key in part.name.split(" and ")}
    changes: dict[str, Any] = {key: float(claim[key][0]) for key in keys & {"a_N", "b_N"}}
    if min(changes.values(), default=1) <= 0:
        return exact
    if "m_N" in keys & claim.keys():
        changes["m_N"] = claim["m_N"]
    if "S_N" in keys:
        try:
            changes["R"] = precision_factor("S_N", claim["S_N"], len(exact.m_N))
        except InputError:
            return exact
    if not changes:
        return exact
    return exact.with_parameters(**changes)


def _with_outcome(parts: list[Part], outcome: str) -> list[Part]:
    return [part for part in parts if part.accuracy.outcome == outcome]


def _listed(parts: list[Part]) -> str:
    return ", ".join(part.name for part in parts)
