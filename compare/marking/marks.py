"""The marks: for one problem, for one part, and for a whole implementation."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from compare.checks.finding import Finding, Verdict
from compare.checks.result import Result
from compare.diagnosis.suspects import Suspect
from compare.marking.exercises import BasisExercise, Exercise
from compare.marking.reading.names import PARTS

MOST_NAMED = 8
PartOutcome = Literal["right", "wrong", "failed", "inconclusive", "absent"]
_WORST_FIRST: tuple[PartOutcome, ...] = ("wrong", "failed", "inconclusive", "right", "absent")


@dataclass(frozen=True, eq=False)
class Mark:
    """One part's answer to one problem. `digits` are those kept, of the 16 that a double has."""

    exercise: Exercise | BasisExercise
    outcome: Literal["right", "wrong", "failed", "timed out", "inconclusive"]
    digits: float | None = None
    detail: str = ""
    suspects: list[Suspect] = field(default_factory=list)
    part: str = "posterior"


@dataclass(frozen=True, eq=False)
class PartReport:
    """One function or method, called `label`, as an answer to `part`."""

    part: str
    label: str
    outcome: PartOutcome
    reading: str = ""  # the role that each of its names was given
    lines: list[str] = field(default_factory=list)  # what is wrong, or worth a remark
    marks: list[Mark] = field(default_factory=list)
    suspects: list[Suspect] = field(default_factory=list)
    example: str = ""  # the smallest problem that goes wrong, where `lines` does not show it


@dataclass(frozen=True, eq=False, repr=False)
class SolutionReport(Result):
    """What `check_solution` found.

    Attributes:
        verdict: "disagree" if a part is wrong or fails; else "inconclusive" if a part could not
            be judged, or there is none; else "agree".
        parts: for each of the seven parts, "right", "wrong", "failed", "absent", or
            "inconclusive" where a name could not be read or digits were lost.
        suspects: the likely mistakes, as sentences. Each has the mistake's `name`.
        explanation: all this in words. The first sentence names the parts.
        marks: a `Mark` for each part on each problem.
    """

    reports: list[PartReport]
    notes: list[str] = field(default_factory=list)  # top-level statements that were skipped
    passed_over: list[str] = field(default_factory=list)  # definitions that are no part
    error: str = ""  # why nothing could be run

    @property
    def parts(self) -> dict[str, PartOutcome]:
        parts: dict[str, PartOutcome] = {}
        for part in PARTS:
            outcomes = [report.outcome for report in self.reports if report.part == part]
            parts[part] = min(outcomes, key=_WORST_FIRST.index, default="absent")
        if self.error:
            parts["posterior"] = "failed"
        return parts

    @property
    def verdict(self) -> Verdict:
        outcomes = set(self.parts.values())
        if outcomes & {"wrong", "failed"}:
            return "disagree"
        return "agree" if outcomes - {"absent"} == {"right"} else "inconclusive"

    @property
    def marks(self) -> list[Mark]:
        return [mark for report in self.reports for mark in report.marks]

    @property
    def suspects(self) -> list[Suspect]:
        return list(dict.fromkeys(s for report in self.reports for s in report.suspects))

    @property
    def findings(self) -> list[Finding]:
        passed = {"right": True, "wrong": False, "failed": False}
        return [
            Finding(report.part, passed.get(report.outcome), f"{report.label}: {report.reading}")
            for report in self.reports
        ]

    @property
    def headline(self) -> str:
        """As in "Right: posterior. Wrong: predictive. Absent: basis, update, ..."."""
        sentences = []
        for outcome in ("right", "wrong", "failed", "inconclusive", "absent"):
            if parts := [part for part, found in self.parts.items() if found == outcome]:
                sentences.append(f"{outcome.capitalize()}: {', '.join(parts)}.")
        return " ".join([*sentences, self.not_checked]).strip()

    @property
    def not_checked(self) -> str:
        """A sentence that names the functions and classes with no mark, if there are any."""
        left_out = [r.label for r in self.reports if r.outcome == "absent" and not r.marks]
        unchecked = list(dict.fromkeys(left_out + self.passed_over))
        more = len(unchecked) - MOST_NAMED
        rest = f", and {more} more" if more > 0 else ""
        return f"Not checked: {', '.join(unchecked[:MOST_NAMED])}{rest}." if unchecked else ""

    @property
    def explanation(self) -> list[str]:
        if self.error:
            return [self.headline, f"Nothing could be run: {self.error}."]
        lines = [self.headline, *(line for report in self.reports for line in report.lines)]
        if set(self.parts.values()) == {"absent"} and (self.passed_over or not self.reports):
            example = self.passed_over[-1] if self.passed_over else "NAME"
            lines.append(
                f"No part was found. Say what a function or method computes with --role "
                f'{example}=PART (in Python, roles={{"{example}": "PART"}}), where PART is one '
                f"of: {', '.join(PARTS)}."
            )
        return lines


@dataclass(frozen=True, eq=False)
class ClassReport:
    """A report for each submission, in the order given. The verdict is the worst of theirs."""

    reports: list[SolutionReport]

    @property
    def verdict(self) -> Verdict:
        worst_first: tuple[Verdict, ...] = ("disagree", "inconclusive", "agree")
        return min((report.verdict for report in self.reports), key=worst_first.index)

    @property
    def explanation(self) -> list[str]:
        counts = Counter(report.verdict for report in self.reports)
        shares = ", ".join(f"{counts[v]} {v}" for v in ("agree", "disagree", "inconclusive"))
        return [
            f"{len(self.reports)} marked: {shares}.",
            'A verdict covers the parts that were found. Look for "absent" among those you set.',
        ]
