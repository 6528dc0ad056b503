"""The feedback on one implementation, and the summary of a class."""

from collections import Counter
from collections.abc import Mapping, Sequence

from compare.marking.exercises import Exercise
from compare.marking.marks import ClassReport, Mark, PartReport, SolutionReport
from compare.marking.reading.names import PARTS
from compare.report.document import Page, Section, Table

MOST_LISTED = 10


def solution_page(report: SolutionReport, name: str) -> Page:
    sections = [_part_section(part) for part in report.reports]
    if report.notes:
        lines = ["The rest of the file was run without these statements.", *_some(report.notes)]
        sections.append(Section("Skipped at the top level", lines))
    return Page(name, sections, report.verdict, report.explanation)


def _part_section(report: PartReport) -> Section:
    title = f"{report.part.capitalize()}: {report.outcome}"
    paragraphs = [f"{report.label} is read as: {report.reading or 'nothing'}."]
    if report.outcome != "right":
        paragraphs.append("If a name means something else, say so with --role NAME=ROLE.")
    if report.example:
        paragraphs.append(f"To try by hand. {report.example}")
    header = ("Problem", "N x M", "Result", "Digits", "Why")
    table = Table(header, [_row(mark) for mark in report.marks], numeric=(1, 3))
    return Section(title, paragraphs, table if report.marks else None)


def _row(mark: Mark) -> tuple[str, ...]:
    exercise = mark.exercise
    size = "{}\xa0x\xa0{}".format(*exercise.Phi.shape) if isinstance(exercise, Exercise) else ""
    digits = "" if mark.digits is None else f"{mark.digits:.0f}"
    why = ", ".join(suspect.name for suspect in mark.suspects) or mark.detail
    return exercise.name, size, mark.outcome, digits, why


def class_page(
    reports: Mapping[str, SolutionReport], marked: ClassReport, others: Sequence[str]
) -> Page:
    """`others` are the files that were passed over."""
    found = [part for part in PARTS if any(r.parts[part] != "absent" for r in reports.values())]
    rows = []
    for name, report in reports.items():
        faults = [
            f"{p} {report.parts[p]}" for p in found if report.parts[p] not in ("right", "absent")
        ]
        right = [part for part in found if report.parts[part] == "right"]
        rows.append((name, report.verdict, ", ".join(right), ", ".join(faults)))
    sections = [
        Section("Submissions", table=Table(("Submission", "Verdict", "Right", "Not right"), rows))
    ]
    mistakes = Counter(name for r in reports.values() for name in {s.name for s in r.suspects})
    if mistakes:
        counts = [(name, str(count)) for name, count in mistakes.most_common(MOST_LISTED)]
        table = Table(("Mistake", "Submissions"), counts, numeric=(1,))
        sections.append(Section("The most common mistakes", table=table))
    if others:
        sections.append(
            Section("Passed over, as neither .py nor .ipynb", [", ".join(_some(others))])
        )
    return Page("The class", sections, marked.verdict, marked.explanation)


def _some(lines: Sequence[str]) -> list[str]:
    more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
    return [*lines[:MOST_LISTED], *more]
