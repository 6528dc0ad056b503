"""From what the code answered to a report. This runs in the caller's process, never the child's."""

from dataclasses import replace

import numpy as np

from compare.diagnosis.direction import NONE_FITS
from compare.marking import wording
from compare.marking.attempts import Answer, Attempt, Outcome
from compare.marking.exercises import MILDER, BasisExercise, Exercise, basis_battery
from compare.marking.marks import Mark, PartOutcome, PartReport, SolutionReport
from compare.marking.parts import basis, draws, evidence, hyperparameters, posterior, predictive
from compare.marking.parts.cases import Findings, case_of
from compare.marking.reading.binder import TAKES
from compare.marking.reading.names import PARTS, advice
from compare.marking.reading.results import GIVES, family_of
from compare.marking.references import References

JUDGES = {
    "posterior": posterior.judge,
    "update": posterior.judge,
    "predictive": predictive.judge,
    "evidence": evidence.judge,
    "hyperparameters": hyperparameters.judge,
    "draws": draws.judge,
}
# Each of these is right code, if a result that has no known name means something else.
MATTERS_OF_MEANING = {
    "inverse-returned",
    "noise-left-out",
    "rate-for-scale",
    "noise-variance-returned",
    "prior-variance-returned",
    "returned-in-other-order",
}
# A part with two results, which separate functions may give: their families, and in words.
HALVES = {
    "posterior": {"mean": "m_N", "cov": "S_N"},
    "predictive": {"predicted mean": "the predictive mean", "spread": "a variance or an sd"},
}


def grade(outcome: Outcome, seed: int, references: References) -> SolutionReport:
    """Mark every part of one implementation."""
    attempts = sorted(outcome.attempts, key=lambda attempt: PARTS.index(attempt.part))
    reports: list[PartReport] = []
    answered = [attempt for attempt in attempts if attempt.status == "answered"]
    for attempt in attempts:
        half = _half_lacking(attempt.part, answered)
        has_whole = not half and any(other.part == attempt.part for other in answered)
        if attempt.status == "unread" and has_whole:  # such as a driver that calls the real one
            attempt = replace(attempt, status="left out")
        with np.errstate(all="ignore"):
            report = _report(attempt, seed, references)
        if report.outcome == "right" and half and not attempt.alone:
            line = f"{attempt.label} is right as far as it goes, but nothing gives {half}."
            report = replace(report, outcome="absent", lines=[line])
        earlier_fault = any(r.part == "posterior" and r.outcome == "wrong" for r in reports)
        from_data = attempt.part != "posterior" and "targets" in attempt.takes.values()
        if report.outcome == "wrong" and not report.suspects and earlier_fault and from_data:
            report.lines.append("If it uses the posterior's code, mend that first.")
        reports.append(report)
    return SolutionReport(reports, outcome.notes, outcome.passed_over, outcome.error)


def _half_lacking(part: str, answered: list[Attempt]) -> str:
    """The result of `part` that no function gives. Half of a part does not earn its mark."""
    given = {family_of(role) for one in answered if one.part == part for role in one.gives}
    return next((said for family, said in HALVES.get(part, {}).items() if family not in given), "")


def _report(attempt: Attempt, seed: int, references: References) -> PartReport:
    title = attempt.label if attempt.label == attempt.part else f"{attempt.label} ({attempt.part})"
    blank = PartReport(attempt.part, attempt.label, "absent", wording.reading(attempt))
    if attempt.status == "left out":
        return replace(blank, lines=[f"{title} is not checked: {attempt.reason}."])
    if attempt.status == "unread":
        return replace(
            blank, outcome="inconclusive", lines=[f"{title} is not judged: {attempt.reason}."]
        )
    if attempt.status == "failed":
        return replace(blank, outcome="failed", lines=[f"{title} fails: {attempt.reason}."])

    try:
        marks, findings = _marks(attempt, seed, references)
    except (ValueError, ArithmeticError, LookupError) as fault:  # one file must not stop a class
        line = (
            f"{title} is not judged: its answers cannot be compared with the right ones ({fault})."
        )
        return replace(blank, outcome="inconclusive", lines=[line])
    suspects = [wording.reworded(found, attempt) for found in findings.suspects]
    marks = [replace(m, suspects=suspects) if m.outcome == "wrong" else m for m in marks]
    wrong = [one for one in findings.judged if one.outcome == "wrong"]
    failed = [mark for mark in marks if mark.outcome in ("failed", "timed out")]
    unsure = [one for one in findings.judged if one.outcome == "inconclusive"]
    remarks = [f"{title}: {remark}" for remark in findings.remarks]

    if (wrong or failed) and (doubt := _doubt(attempt, findings, bool(wrong))):
        marks = [
            m if m.outcome == "right" else replace(m, outcome="inconclusive", suspects=[])
            for m in marks
        ]
        lines = [f"{title} is not judged: {doubt}."]
        return replace(blank, outcome="inconclusive", lines=lines, marks=marks)

    outcome: PartOutcome = "right"
    lines, example = [], ""
    if wrong:
        outcome, wrongs = "wrong", sum(mark.outcome == "wrong" for mark in marks)
        lines.append(f"{title} is wrong on {wrongs} of {len(marks)} problems.")
        lines += [f"Likely mistake: {found}" for found in suspects]
        example = wording.smallest_failure(attempt, wrong, seed)
        if not suspects:
            lines, example = [*lines, NONE_FITS, example], ""
    elif failed:
        outcome = "failed"
    elif unsure:
        outcome = "inconclusive"
        lines.append(
            f"{title} is not judged on the {unsure[0].exercise.name} problem. {unsure[0].remark}"
        )
    lines += remarks
    if failed:
        count = f"on {len(failed)} of {len(marks)} problems" if len(marks) > 1 else "at once"
        first = f"On the {failed[0].exercise.name} problem: {failed[0].detail}"
        lines.append(f"{title} fails {count}. {first}")
    return replace(
        blank, outcome=outcome, lines=lines, marks=marks, suspects=suspects, example=example
    )


def _marks(attempt: Attempt, seed: int, references: References) -> tuple[list[Mark], Findings]:
    """A mark for each problem, in the battery's order."""
    findings = Findings([])
    failures: list[tuple[Exercise | BasisExercise, Answer]] = []
    if attempt.part == "basis":
        pairs = list(zip(basis_battery(seed), attempt.answers, strict=False))
        failures += [(exercise, answer) for exercise, answer in pairs if answer.error]
        if answered := [pair for pair in pairs if not pair[1].error]:
            findings = basis.judge(attempt, answered)
        order = [exercise.name for exercise, _ in pairs]
    else:
        exercises = attempt.layout.exercises(attempt.battery, seed, attempt.kind)
        both = list(zip(exercises, attempt.answers, strict=False))
        cases = [
            case_of(attempt, exercise, answer) for exercise, answer in both if not answer.error
        ]
        if cases:
            findings = JUDGES[attempt.part](attempt, cases, references)
        stood_in = {one.exercise.name.removesuffix(MILDER) for one in findings.judged}
        failures += [
            (exercise, answer)
            for exercise, answer in both
            if answer.error and exercise.name not in stood_in
            if answer.timed_out or not exercise.name.endswith(MILDER)
        ]
        order = [exercise.name for exercise in exercises]
    marks = [one.mark() for one in findings.judged]
    marks = [replace(mark, detail=wording.in_own_symbols(mark.detail, attempt)) for mark in marks]
    for exercise, answer in failures:
        marks.append(
            Mark(exercise, "timed out" if answer.timed_out else "failed", detail=f"{answer.error}.")
        )
    marks.sort(key=lambda mark: order.index(mark.exercise.name))
    if attempt.battery in ("posterior", "update"):
        # The small problem is there to be shown. It is a mark only if no other finds the fault.
        others = [mark for mark in marks if not mark.exercise.name.startswith("small")]
        if {mark.outcome for mark in marks} == {mark.outcome for mark in others}:
            marks = others
    return [replace(mark, part=attempt.part) for mark in marks], findings


def _gives_a_factor(attempt: Attempt) -> bool:
    """Whether the matrix taken for S_N is triangular, as a Cholesky factor is."""
    matrices = [answer.values["cov"] for answer in attempt.answers if "cov" in answer.values]
    return any(not np.triu(S, 1).any() or not np.tril(S, -1).any() for S in matrices[:1])


def _doubt(attempt: Attempt, findings: Findings, wrong: bool) -> str:
    """Why a fault may be in our reading and not in the code. Such a fault accuses nobody."""
    names = {found.name for found in findings.suspects}
    if attempt.assumed:
        guesses = " and ".join(f"`{name}` as {attempt.takes[name]}" for name in attempt.assumed)
        return (
            f"it is not right with {guesses}, but the table does not settle that reading. "
            + advice(attempt.assumed[0], TAKES[attempt.part])
        )
    if not wrong:
        return ""
    may_be_other = attempt.part not in ("posterior", "update") or _gives_a_factor(attempt)
    may_be_meant = names & MATTERS_OF_MEANING or (not names and may_be_other)
    if may_be_meant and attempt.unknown:
        listed = ", ".join(f"`{name}`" for name in attempt.unknown)
        return (
            f"the table has no role for {listed}. {advice(attempt.unknown[0], GIVES[attempt.part])}"
        )
    unnamed = {role for role, name in attempt.gives.items() if not name}
    if may_be_meant and attempt.surplus and unnamed - {"mean", "predictive_mean"}:
        return (
            "it returns several results, and no name says which is which. Put each in a "
            f"variable named for one of: {', '.join(GIVES[attempt.part])}"
        )
    if attempt.guessed_design and not names:
        return (
            "it does not use the inputs as they are, and the guess at its design matrix does not "
            "fit. See that it reads no data from the top level. A matrix that it builds from raw "
            "x must be called Phi, or be given the role design with --role"
        )
    if "earlier-data-forgotten" in names and "posterior" in attempt.label.lower().split(".")[-1]:
        method = attempt.label.split(".")[-1]
        return (
            "each call starts again from the prior. If that is meant, say so with "
            f"--role {method}=posterior; if not, with --role {method}=update"
        )
    return ""
