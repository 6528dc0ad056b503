"""The predictive mean and variance (PRML eqs. 3.58, 3.59; exercise 3.13 for unknown noise)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from compare.checks.digits import RIGHT
from compare.diagnosis.mistaken import precisions
from compare.diagnosis.mistaken import predictive as mistaken
from compare.diagnosis.mistaken.search import Made, search
from compare.diagnosis.suspects import Suspect
from compare.marking.attempts import Attempt
from compare.marking.exercises import Exercise
from compare.marking.parts.cases import (
    Case,
    Findings,
    Judged,
    Quantities,
    as_tuned,
    compared,
    error_of,
    matches,
    moments_in,
    on_all,
)
from compare.marking.reading.results import SPREAD, family_of
from compare.marking.references import References

NOISE_ROLES = {"noise_precision", "noise_variance", "noise_sd", "b_0", "b_N"}
NOISE_UNTOLD = (
    "None of its names gives the noise, which the variance of a new observation includes "
    "(eq. 3.59). Make beta a parameter, or give a name its role with --role. If the curve's own "
    "spread is meant, return it as f_var or f_std."
)


@dataclass(frozen=True)
class Meaning:
    """What the returned spread is."""

    as_sd: bool
    with_noise: bool = True
    student_variance: bool = False  # with unknown noise: the variance, and not the squared scale

    def __str__(self) -> str:
        return "an sd" if self.as_sd else "a variance"


def judge(attempt: Attempt, cases: Sequence[Case], references: References) -> Findings:
    cases = [replace(case, exercise=as_tuned(attempt, case)) for case in cases]
    for case in cases:
        references.confirm_predictive(case.exercise)
    role = next((role for role in attempt.gives if family_of(role) == SPREAD), "")
    findings = _compared(attempt, cases, role)
    if all(one.outcome == "right" for one in findings.judged) and not attempt.guessed_design:
        rows = [compared(case.exercise, _first_rows(case)) for case in cases]
        if any(one.outcome == "wrong" for one in rows):
            return Findings(rows, [Suspect.of("basis-changed", mistaken.BASIS_CHANGED)])
    untold = role and not role.startswith("curve") and not _is_told_noise(attempt)
    if untold and not findings.suspects and not any("the mean" in j.wrong for j in findings.judged):
        return Findings([Judged(c.exercise, "inconclusive", remark=NOISE_UNTOLD) for c in cases])
    return findings


def _first_rows(case: Case) -> Quantities:
    """The first new point is the first one learnt from, so their rows must be the same."""
    if not {"Phi", "Phi_new"} <= case.answer.designs.keys():
        return {}
    learnt, new = case.exercise.Phi[0], case.exercise.Phi_new[0]
    return {"the first new point's row": (learnt, new, 1 + np.abs(learnt))}


def _is_told_noise(attempt: Attempt) -> bool:
    return bool(NOISE_ROLES & {*attempt.takes.values(), *attempt.tuned})


def _compared(attempt: Attempt, cases: Sequence[Case], role: str) -> Findings:
    """`role` is that of the spread, or "" if the code gives none."""
    meanings = _meanings(attempt, role)
    tried = [[compared(c.exercise, _quantities(c, role, m)) for c in cases] for m in meanings]
    for meaning, judged in zip(meanings, tried, strict=True):
        if not any(one.outcome == "wrong" for one in judged):
            return Findings(judged, remarks=_remarks(attempt, role, meaning))

    # An unnamed spread is shown as whichever of variance and sd a known mistake makes it.
    sentences, ways = mistaken.SENTENCES | precisions.SENTENCES, list(mistaken.WAYS)
    if "targets" in attempt.takes.values() and not cases[0].answer.state:
        ways += precisions.WAYS  # it computes the posterior for itself
    explained = []
    for meaning, judged in zip(meanings, tried, strict=True):

        def reproduces(case: Case, made: Made, meaning: Meaning = meaning) -> bool:
            return matches(_quantities(case, role, meaning, made))

        if suspects := search(sentences, ways, on_all(cases, reproduces)):
            explained.append(Findings(judged, suspects, _remarks(attempt, role, meaning)))
    return min(explained, key=lambda found: len(found.suspects), default=Findings(tried[0]))


def _meanings(attempt: Attempt, role: str) -> list[Meaning]:
    """The name's meaning; or, where it leaves something open, each that is right."""
    with_noise = _is_told_noise(attempt) and not role.startswith("curve")
    as_sd = (False, True) if role == SPREAD else (role.endswith("_sd"),)
    student = (True, False) if attempt.kind.unknown_noise else (False,)
    return [Meaning(sd, with_noise, variance) for sd in as_sd for variance in student]


def _remarks(attempt: Attempt, role: str, meaning: Meaning) -> list[str]:
    if not role:
        return [] if attempt.piece else ["It gives no variance or sd, so only the mean is checked."]
    remarks = []
    if role == SPREAD:
        remarks.append(f"Nothing names the spread that it returns: it is {meaning}.")
    if not meaning.with_noise:
        remarks.append("The spread is checked as the curve's, without the noise.")
    if attempt.kind.unknown_noise and not meaning.student_variance:
        remarks.append("The spread is the Student-t's scale, which is a little less than its sd.")
    return remarks


def _quantities(case: Case, role: str, meaning: Meaning, made: Made = ()) -> Quantities:
    """An object predicts from its own m_N and S_N, so that a slip in those is reported once."""
    exercise, values = _misread(case.exercise, made), case.answer.values
    Phi, exact, state = exercise.Phi_new, exercise.exact, case.answer.state
    m_N, S_N = moments_in(state, exercise)
    noise, dof = exact.noise_variance, exact.distribution.dof
    if exercise.kind.unknown_noise:
        if {"a_N", "b_N"} <= state.keys():
            noise, dof = (state["b_N"] / state["a_N"]).item(), 2 * state["a_N"].item()
        noise *= dof / (dof - 2) if meaning.student_variance else 1
        S_N = noise * S_N
    sd = np.sqrt(np.abs(mistaken.spread(Phi, S_N, noise, False, ())))

    quantities: Quantities = {}
    if "predictive_mean" in values:
        quantities["the mean"] = Phi @ m_N, np.squeeze(values["predictive_mean"]), sd
    if role:
        made = made if meaning.with_noise else [*made, "noise-left-out"]
        expected = mistaken.spread(Phi, S_N, noise, meaning.as_sd, made)
        actual = np.squeeze(values[role])
        if actual.ndim == 0:
            actual = np.full(len(Phi), actual)
        if actual.ndim == 2 and role in (SPREAD, "predictive_cov", "curve_variance"):
            between = ~np.eye(len(Phi), dtype=bool)  # the noise belongs on the diagonal alone
            joint, unit = Phi @ S_N @ Phi.T, np.outer(sd, sd)
            if error_of(actual[between], joint[between], unit[between]) <= RIGHT:
                actual = np.diag(actual)  # the covariance of all the new points together
        scale = np.abs(expected) if expected.ndim == 1 else np.nanmax(np.abs(expected))
        if expected.ndim == actual.ndim == 2:  # the root of a negative entry is NaN in both
            expected, actual = np.nan_to_num(expected), np.nan_to_num(actual)
        quantities["the sd" if meaning.as_sd else "the variance"] = expected, actual, scale
    return quantities


def _misread(exercise: Exercise, made: Made) -> Exercise:
    alpha, beta = precisions.misread(exercise.alpha, exercise.beta, made)
    if (alpha, beta) == (exercise.alpha, exercise.beta):
        return exercise
    return replace(exercise, alpha=alpha, beta=beta)
