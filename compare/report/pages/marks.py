"""The feedback on one implementation, and the summary of a class."""

from collections import Counter
from collections.abc import Mapping, Sequence

from compare.comparison import Comparison
from compare.marking.feedback import reading
from compare.marking.grading import Marked, SolutionDetails
from compare.marking.marks import Mark
from compare.marking.problems import Exercise
from compare.report.document import Page, Section, Table

MOST_LISTED = 10


def solution_page(result: Comparison, name: str) -> Page:
    """The page that a student gets back."""
    details: SolutionDetails = result.details
    sections = [_part_section(one, details.seed) for one in details.marked]
    if details.skipped:
        lines = ["The rest of the file was run without these statements.", *_some(details.skipped)]
        sections.append(Section("Skipped at the top level", lines))
    return Page(name, sections, result.verdict, result.explanation)


def _part_section(marked: Marked, seed: int) -> Section:
    attempt = marked.attempt
    where = f" ({attempt.where})" if attempt.where else ""
    paragraphs = [f"{attempt.label}{where} is read as {reading(attempt) or 'nothing'}."]
    if marked.outcome in ("wrong", "failed") and not attempt.is_template:
        paragraphs.append("If a name means something else, say so with --role NAME=ROLE.")
    if marked.outcome in ("wrong", "failed") and marked.marks:
        paragraphs.append(f"The problems are those of seed {seed}.")
    code = []
    if marked.example:
        paragraphs.append("This repeats a call that goes wrong, beside the right answer:")
        code.append(marked.example)
    header = ("Problem", "N x M", "Result", "Digits", "Why")
    table = Table(header, [_row(mark, marked) for mark in marked.marks], numeric=(1, 3))
    title = f"{attempt.part.capitalize()}: {marked.outcome}"
    return Section(title, paragraphs, table if marked.marks else None, code=code)


def _row(mark: Mark, marked: Marked) -> tuple[str, ...]:
    exercise, finding = mark.exercise, mark.finding
    size = "{}\xa0x\xa0{}".format(*exercise.Phi.shape) if isinstance(exercise, Exercise) else ""
    digits = "" if finding.digits is None else f"{finding.digits:.0f}"
    named = ", ".join(suspect.name for suspect in marked.suspects if finding.suspects)
    return exercise.name, size, finding.outcome, digits, named or finding.detail


def class_page(
    results: Mapping[str, Comparison], summary: Comparison, others: Sequence[str]
) -> Page:
    """`others` are the files that were passed over."""
    rows = []
    for name, result in results.items():
        right = [part for part, outcome in result.parts.items() if outcome == "right"]
        faults = [
            f"{part} {outcome}"
            for part, outcome in result.parts.items()
            if outcome not in ("right", "absent")
        ]
        rows.append((name, result.verdict, ", ".join(right), ", ".join(faults)))
    header = ("Submission", "Verdict", "Right", "Not right")
    sections = [Section("Submissions", table=Table(header, rows))]

    mistakes = Counter(name for r in results.values() for name in {s.name for s in r.suspects})
    if mistakes:
        counts = [(name, str(count)) for name, count in mistakes.most_common(MOST_LISTED)]
        table = Table(("Mistake", "Submissions"), counts, numeric=(1,))
        sections.append(Section("The most common mistakes", table=table))
    if others:
        sections.append(
            Section("Passed over, as neither .py nor .ipynb", [", ".join(_some(others))])
        )
    return Page("The class", sections, summary.verdict, summary.explanation)


def _some(lines: Sequence[str]) -> list[str]:
    more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
    return [*lines[:MOST_LISTED], *more]
