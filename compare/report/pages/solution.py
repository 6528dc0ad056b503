"""The feedback on a solution."""

from typing import TYPE_CHECKING

from compare.report.document import Page, Section, Table

if TYPE_CHECKING:
    from compare.marking.solution import SolutionReport


def solution_page(report: "SolutionReport", name: str) -> Page:
    rows = []
    for mark in report.marks:
        named = [suspect.name for suspect in mark.suspects if suspect in report.suspects]
        digits = "" if mark.digits is None else f"{mark.digits:.0f}"
        size = "{} x {}".format(*mark.exercise.Phi.shape)
        rows.append(
            (mark.exercise.name, size, mark.outcome, digits, ", ".join(named) or mark.detail)
        )
    table = Table(("Problem", "N x M", "Result", "Digits", "Why"), rows, numeric=(1, 3))
    return Page(name, [Section(name, table=table)], report.verdict, report.explanation)
