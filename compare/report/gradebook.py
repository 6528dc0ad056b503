"""Marks as files: one implementation's record, and a class's gradebook."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

from compare.marking.marks import SolutionReport
from compare.marking.reading.names import PARTS
from compare.report.records import to_json, verdict_record

FEEDBACK = "feedback"  # the folder of pages
PAGE_SUFFIX = ".feedback.html"
LONGEST_STEM = 50  # characters, each of which can take four of a file name's 255 bytes
LONGEST_CELL = 2_000


def solution_record(report: SolutionReport) -> dict[str, Any]:
    problems = [
        {"part": m.part, "name": m.exercise.name}
        | {"outcome": m.outcome, "digits": m.digits, "detail": m.detail}
        for m in report.marks
    ]
    return verdict_record(report) | {
        "parts": report.parts,
        "suspects": report.suspects,
        "mistakes": [suspect.name for suspect in report.suspects],
        "readings": [
            {"part": r.part, "name": r.label, "reading": r.reading} for r in report.reports
        ],
        "skipped": report.notes,
        "problems": problems,
    }


def page_names(submissions: Iterable[str]) -> dict[str, str]:
    """A file name for each, which every system accepts and none confuses with another."""
    pages: dict[str, str] = {}
    taken = set()
    for submission in submissions:
        stem = page = re.sub(r"[^\w.-]+", "_", submission)[-LONGEST_STEM:].lstrip(".-")
        copies = 1
        while page.casefold() in taken:
            copies += 1
            page = f"{stem}-{copies}"
        taken.add(page.casefold())
        pages[submission] = page + PAGE_SUFFIX
    return pages


def gradebook_files(reports: Mapping[str, SolutionReport], seed: int) -> dict[str, bytes]:
    text, pages = io.StringIO(), page_names(reports)
    writer = csv.writer(text)
    writer.writerow(["submission", "verdict", *PARTS, "mistakes", "feedback", "remarks"])
    for name, report in reports.items():
        mistakes = " ".join(dict.fromkeys(suspect.name for suspect in report.suspects))
        routine = {line for r in report.reports if r.outcome == "right" for line in r.lines}
        lines = [line for line in report.explanation[1:] if line not in routine]
        remarks = " ".join([*lines, report.not_checked]).strip()
        page = f"{FEEDBACK}/{pages[name]}"
        row = [name, report.verdict, *report.parts.values(), mistakes, page, remarks]
        writer.writerow(map(_cell, row))
    records = [{"submission": name} | solution_record(report) for name, report in reports.items()]
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII can spare other readers.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    return {
        "gradebook.csv": text.getvalue().encode(encoding),
        "gradebook.json": to_json({"submissions": records}, seed),
    }


def _cell(text: str) -> str:
    """Text that no spreadsheet runs, even one that splits a line at semicolons or tabs."""
    text = "".join(c if c.isprintable() else " " for c in text[:LONGEST_CELL])
    return re.sub(r"(^|;)(?=[\s\"]*[=+@-])", r"\1'", text)
