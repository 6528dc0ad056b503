"""From the marks on each problem to the outcome of each part, and the verdict on the whole.

This runs in the caller's process, never in the one that ran the code.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from compare.comparison import Comparison
from compare.findings import Finding, Mistake, Outcome, Suspect, verdict_of, worst
from compare.marking import feedback
from compare.marking.attempts import Attempt, Work, quoted
from compare.marking.calling import Answer
from compare.marking.marks import (
    Mark,
    Reading,
    claim_of,
    is_held_to_basis,
    likely_mistakes,
    mark_answers,
)
from compare.marking.names import PARTS
from compare.marking.problems import MILDER, Exercise
from compare.marking.results import SPREAD, family_of
from compare.marking.template import TEMPLATE
from compare.quantities import basis, posterior
from compare.quantities.search import NONE_FITS, table

MAX_NAMED = 8
# Faults that only calling the code can show.
MISTAKES = table(
    Mistake(
        "inputs-overwritten",
        "it overwrites {names}, which the caller still needs.",
        "Work on a copy.",
    ),
    Mistake(
        "second-call-differs",
        "a second call on the same data gives another answer.",
        "Keep nothing from one call to the next, and change no setting.",
    ),
    Mistake("rng-ignored", "the draws do not all come from the given rng.", "Use no other source."),
)
# Each of these is right code, if a result that has no known name means something else.
MATTERS_OF_MEANING = {
    "inverse-returned",
    "noise-left-out",
    "rate-for-scale",
    "scale-as-variance",
    "noise-variance-returned",
    "prior-variance-returned",
    "returned-in-other-order",
}
# A part with two results, which separate functions may give: their families, and in words.
HALVES = {
    "posterior": {"mean": "m_N", "cov": "S_N"},
    "predictive": {"predicted mean": "the predictive mean", "spread": "a variance or an sd"},
}


@dataclass(frozen=True, eq=False)
class Marked:
    """One function or method, as an answer to one part."""

    attempt: Attempt
    outcome: Outcome
    lines: list[str] = field(default_factory=list)  # what is wrong, or worth a remark
    marks: list[Mark] = field(default_factory=list)
    suspects: list[Suspect] = field(default_factory=list)
    example: str = ""  # how to repeat a call that goes wrong
    unreadable: bool = False  # it may be right, and we cannot tell


@dataclass(frozen=True, eq=False)
class SolutionDetails:
    """The `details` of what `check_solution` returns."""

    marked: list[Marked]
    skipped: list[str]  # top-level statements, with the reason
    not_checked: str  # a sentence on the functions that have no mark
    seed: int


def grade(work: Work, parts: Sequence[str], seed: int) -> Comparison:
    """Mark every part of one implementation; or, if `parts` were set, just those."""
    attempts = [attempt for attempt in work.attempts if not parts or attempt.part in parts]
    attempts.sort(key=lambda attempt: PARTS.index(attempt.part))
    with np.errstate(all="ignore"):
        alone = [_grade_one(attempt, attempt.answers, seed) for attempt in attempts]
        marked = [_with_its_helpers_in_mind(one, alone, seed) for one in alone]
    marked = [_among_its_fellows(one, attempts) for one in marked]

    outcomes: dict[str, Outcome] = {}
    lines = [line for one in marked for line in one.lines]
    for part in parts or PARTS:
        outcomes[part] = worst(one.outcome for one in marked if one.attempt.part == part)
        if outcomes[part] == "absent" and parts:
            outcomes[part] = "failed"
            if not work.error and not any(one.attempt.part == part for one in marked):
                name = TEMPLATE[part].name
                lines.append(f"The {part} was set, but is missing: there is no `{name}`.")
    if work.error:
        outcomes = dict.fromkeys(outcomes, "failed")
        lines.append(f"Nothing could be run: {work.error}.")

    unfinished = any(one.attempt.is_template and one.outcome == "absent" for one in marked)
    verdict = verdict_of([*outcomes.values(), "inconclusive" if unfinished else "absent"])
    not_checked = "" if parts else _not_checked(work, marked)
    unread = [one.attempt.label for one in marked if one.unreadable]
    nothing_found = set(outcomes.values()) == {"absent"} and not unfinished
    headline = [_by_outcome(outcomes), not_checked]
    if unfinished and not parts:
        headline.append("The template is unfinished.")
    if unread:
        headline.append(f"Could not be read: {', '.join(dict.fromkeys(unread))}.")
    elif nothing_found:
        headline.append("No part could be read.")
    if unread or nothing_found or (work.top_level_algebra and not parts):
        headline.append("Check that with `check_numbers`.")
        lines.append(feedback.CHECK_NUMBERS)

    findings = [
        Finding(
            one.attempt.part, one.outcome, f"{one.attempt.label}: {feedback.reading(one.attempt)}"
        )
        for one in marked
    ]
    return Comparison(
        verdict,
        [" ".join(filter(None, headline)), *work.remarks, *lines],
        findings,
        suspects=list(dict.fromkeys(suspect for one in marked for suspect in one.suspects)),
        parts=outcomes,
        marks=[mark.finding for one in marked for mark in one.marks],
        details=SolutionDetails(marked, work.skipped, not_checked, seed),
    )


def _by_outcome(outcomes: dict[str, Outcome]) -> str:
    """As in "Right: posterior. Wrong: predictive. Absent: basis, update"."""
    sentences = []
    for outcome in ("right", "wrong", "failed", "inconclusive", "absent"):
        if parts := [part for part, found in outcomes.items() if found == outcome]:
            sentences.append(f"{outcome.capitalize()}: {', '.join(parts)}.")
    return " ".join(sentences)


def _not_checked(work: Work, marked: Sequence[Marked]) -> str:
    names = [one.attempt.label for one in marked if one.outcome == "absent" and not one.marks]
    names = list(dict.fromkeys(names + work.passed_over))
    if len(names) > MAX_NAMED:
        names[MAX_NAMED:] = [f"and {len(names) - MAX_NAMED} more"]
    if work.top_level_algebra:
        names.insert(0, f"the linear algebra at the top level (from {work.top_level_algebra})")
    return f"Not checked: {', '.join(names)}." if names else ""


def _title(attempt: Attempt) -> str:
    return attempt.label if attempt.label == attempt.part else f"{attempt.label} ({attempt.part})"


def _grade_one(attempt: Attempt, answers: Sequence[Answer], seed: int) -> Marked:
    title = _title(attempt)
    if attempt.outcome:
        verb = {"absent": "is not checked", "inconclusive": "is not judged", "failed": "fails"}
        line = f"{title} {verb[attempt.outcome]}: {attempt.reason}."
        return Marked(attempt, attempt.outcome, [line], unreadable=attempt.unreadable)

    marks, reading = mark_answers(attempt, answers, seed)
    suspects = likely_mistakes(attempt, marks)
    if attempt.battery in ("posterior", "update"):
        # The small problem is there to be shown. It is a mark only if no other finds the fault.
        others = [mark for mark in marks if not mark.exercise.name.startswith("small")]
        shown = others if {m.outcome for m in marks} == {m.outcome for m in others} else marks
    else:
        shown = marks
    outcome = worst(mark.outcome for mark in marks)
    at_fault = [mark for mark in shown if mark.outcome == outcome]
    count = f"on {len(at_fault)} of {len(shown)} problems" if len(shown) > 1 else "at once"
    first = f"On the {at_fault[0].exercise.name} problem: {at_fault[0].finding.detail}"

    if outcome in ("wrong", "failed") and (doubt := _doubt(attempt, marks, suspects, reading)):
        line = f"{title} is not judged: {doubt}."
        return Marked(attempt, "inconclusive", [line], unreadable=True)
    if outcome == "inconclusive":
        unreadable = any(mark.answer.misshapen or mark.finding.digits is None for mark in at_fault)
        line = f"{title} is not judged. {first}"
        return Marked(
            attempt, outcome, [line], shown, unreadable=unreadable and not attempt.is_template
        )
    if outcome == "right":
        return _beyond_the_numbers(
            Marked(attempt, outcome, _remarks(attempt, marks, reading), shown), reading
        )

    example = feedback.how_to_repeat(attempt, [m for m in marks if m.outcome == outcome], seed)
    if outcome == "failed":
        return Marked(attempt, outcome, [f"{title} fails {count}. {first}"], shown, example=example)
    wrong_keys = {key for mark in at_fault for key in mark.finding.expected}
    suspects = feedback.in_own_terms(suspects, attempt, wrong_keys)
    lines = [f"{title} is wrong {count}.", *(f"Likely mistake: {one}" for one in suspects)]
    if not suspects:
        explained = at_fault[0].answer.error or NONE_FITS in first
        notes = at_fault[0].finding.notes[1:]
        lines.append(" ".join([first, *notes] if explained else [NONE_FITS, first, *notes]))
    return Marked(attempt, outcome, lines, shown, suspects, example)


def _remarks(attempt: Attempt, marks: Sequence[Mark], reading: Reading) -> list[str]:
    """What is worth saying of a right answer."""
    remarks = []
    if reading.kind and not attempt.is_template:
        remarks.append(f"It is a {reading.kind} basis.")
    if reading.spread:
        remarks.append(f"Nothing names the spread that it returns: it is the {reading.spread}.")
    causes = [mark.finding.cause for mark in marks if mark.finding.cause]
    remarks += [f"It is {cause.words}." for cause in causes if cause.kind == "jitter"][:1]
    names = [mark.exercise.name for mark in marks]
    if milder := [name.removesuffix(MILDER) for name in names if name.endswith(MILDER)]:
        remarks.append(
            f"Loss of numerical precision spoils its answer to: {', '.join(milder)}. "
            "That is no fault of the formula, so a milder form of each is judged instead."
        )
    return [f"{_title(attempt)}: {remark}" for remark in remarks]


def _beyond_the_numbers(right: Marked, reading: Reading) -> Marked:
    """The faults of code whose numbers are right."""
    attempt, title, suspects = right.attempt, _title(right.attempt), []
    answers = [mark.answer for mark in right.marks]
    if names := [name for answer in answers for name in answer.overwritten]:
        mistake = MISTAKES["inputs-overwritten"]
        sentence = mistake.sentence.format(names=" and ".join(dict.fromkeys(names)))
        suspects.append(Suspect.of(mistake, sentence=sentence))

    differs = attempt.second and attempt.answers and _differ(attempt.answers[0], attempt.second[0])
    if attempt.part == "draws" and (differs or any(answer.ignores_rng for answer in answers)):
        suspects.append(Suspect.of(MISTAKES["rng-ignored"]))
    elif differs and _learnt_twice(attempt, right.marks[0]):
        line = (
            f"{title} is not judged: a second call on the same data counts them again. If each "
            f"call is meant to add data, say so with --role {attempt.label.split('.')[-1]}=update."
        )
        return replace(right, outcome="inconclusive", lines=[line])
    elif differs:
        suspects.append(Suspect.of(MISTAKES["second-call-differs"]))

    kind = reading.design.partition(", ")[0]
    if is_held_to_basis(attempt) and kind not in ("Gaussian", "sigmoidal", "density"):
        if kind not in basis.MISTAKES:
            line = f"{title} is wrong: its basis is not eq. 3.4 or 3.5 at the given centres."
            return replace(right, outcome="wrong", lines=[line])
        suspects.append(Suspect.of(basis.MISTAKES[kind]))
    if not suspects:
        return right
    lines = [f"{title} is wrong.", *(f"Likely mistake: {one}" for one in suspects)]
    return replace(right, outcome="wrong", lines=lines, suspects=suspects)


def _differ(first: Answer, second: Answer) -> bool:
    if first.error or second.stopped:
        return False
    return not all(
        role in second.values
        and value.shape == second.values[role].shape
        and np.allclose(value, second.values[role], 1e-4, 1e-6 * np.abs(value).max())
        for role, value in first.values.items()
    )


def _learnt_twice(attempt: Attempt, first: Mark) -> bool:
    """Whether an object's second `fit` has taken the first one's posterior as its prior."""
    second, exercise = attempt.second[0], first.exercise
    if attempt.is_template or attempt.alone or second.error or not isinstance(exercise, Exercise):
        return False
    twice = posterior.misread(exercise.problem, {"data-counted-twice": None})
    return posterior.judge(twice, claim_of(second.values, twice)).outcome == "right"


def _doubt(
    attempt: Attempt, marks: Sequence[Mark], suspects: Sequence[Suspect], reading: Reading
) -> str:
    """Why a fault may lie in our reading, and not in the code. Such a fault accuses nobody."""
    if attempt.is_template or any(mark.answer.stopped for mark in marks):
        return ""
    if attempt.assumed:
        guesses = " and ".join(f"`{name}` as {attempt.takes[name]}" for name in attempt.assumed)
        return f"it is not right with {guesses}, but that reading is a guess"
    wrong = [mark for mark in marks if mark.outcome == "wrong"]
    if not wrong:
        return ""
    names = {suspect.name for suspect in suspects}
    if attempt.changed_prior and not names:
        return f"it turns {quoted(attempt.changed_prior)} into an array, so its model is another"
    matrices = [np.squeeze(m.answer.values["cov"]) for m in wrong if "cov" in m.answer.values]
    is_triangular = all(not np.triu(S, 1).any() or not np.tril(S, -1).any() for S in matrices)
    if matrices and is_triangular and not names and not attempt.gives["cov"].startswith("S"):
        return "its matrix is triangular, and may be meant as a factor of S_N"

    may_be_meant = names & MATTERS_OF_MEANING or not (
        names or attempt.part in ("posterior", "update")
    )
    if may_be_meant and attempt.unknown:
        return f"we cannot tell what {quoted(attempt.unknown)} is"
    unnamed = {role for role, name in attempt.gives.items() if not name}
    if may_be_meant and attempt.surplus and unnamed - {"mean", "predictive_mean"}:
        return "it returns several results, and no name says which is which"
    if not names and any(np.ndim(m.answer.values.get(SPREAD, 0)) == 2 for m in wrong):
        return "it returns a matrix, and no name says what that is"

    builds_design = reading.design or any(mark.answer.designs for mark in wrong)
    takes_inputs = {"inputs", "raw_x"} & set(attempt.takes.values()) and attempt.part != "basis"
    is_particular = any(not suspect.fitted for suspect in suspects)
    if builds_design and takes_inputs and not is_particular and not is_held_to_basis(attempt):
        return "it builds a design matrix of its own, and we cannot tell which"
    method = attempt.label.split(".")[-1]
    if "earlier-data-forgotten" in names and "posterior" in method.lower():
        return (
            "each call starts again from the prior. If that is meant, say so with "
            f"--role {method}=posterior; if not, with --role {method}=update"
        )
    return ""


def _with_its_helpers_in_mind(one: Marked, others: Sequence[Marked], seed: int) -> Marked:
    """A function is not blamed for the slip of another that it calls."""
    attempt = one.attempt
    faulty = [
        other
        for other in others
        if other.attempt.label != attempt.label
        if other.outcome in ("wrong", "failed", "absent") and other.attempt.label in attempt.calls
    ]
    if one.outcome == "right" or not faulty:
        return one
    helpers = quoted([other.attempt.label for other in faulty])
    if attempt.with_right_helpers:
        helped = replace(attempt, outcome=None, answers=attempt.with_right_helpers, second=[])
        alone = _grade_one(helped, helped.answers, seed)
        if alone.outcome == "right":
            return replace(alone, lines=[f"{_title(attempt)} is right, given a right {helpers}."])
        if alone.suspects or one.outcome != "wrong":
            return alone
    own = {suspect.name for suspect in one.suspects}
    theirs = {suspect.name for other in faulty for suspect in other.suspects}
    if one.outcome in ("wrong", "failed") and (not own or own & theirs):
        line = f"{_title(attempt)} is not judged: it calls {helpers}. Mend that first."
        return Marked(attempt, "inconclusive", [line])
    return one


def _among_its_fellows(one: Marked, attempts: Sequence[Attempt]) -> Marked:
    """Several functions may share a part: half of it earns no mark, and a driver needs none."""
    attempt = one.attempt
    answered = [other for other in attempts if other.part == attempt.part and not other.outcome]
    given = {family_of(role) for other in answered for role in other.gives}
    lacking = [said for family, said in HALVES.get(attempt.part, {}).items() if family not in given]
    if one.outcome == "right" and lacking and not attempt.alone:
        line = f"{attempt.label} is right as far as it goes, but nothing gives {lacking[0]}."
        return replace(one, outcome="absent", lines=[line])
    if attempt.unreadable and answered and not lacking:
        return Marked(attempt, "absent", [f"{_title(attempt)} is not checked: {attempt.reason}."])
    return one
