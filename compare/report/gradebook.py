"""Marks as files: one implementation's record, and a class's gradebook."""

import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from analytic import InputError
from compare.comparison import Comparison
from compare.inputs.files import reading
from compare.marking.feedback import CHECK_NUMBERS
from compare.marking.feedback import reading as reading_of
from compare.marking.grading import SolutionDetails
from compare.marking.names import PARTS
from compare.marking.submissions import Submission
from compare.report.records import to_json, verdict_record

CSV, JSON = "gradebook.csv", "gradebook.json"
FEEDBACK, PAGE_SUFFIX = "feedback", ".feedback.html"
FIRST_COLUMNS, LAST_COLUMNS = ["submission", "verdict"], ["mistakes", "feedback", "remarks"]
MAX_NAME_BYTES = 255  # on every common file system
MAX_CELL = 2_000


def solution_record(result: Comparison) -> dict[str, Any]:
    """For solution.json, and for each submission in gradebook.json."""
    details: SolutionDetails = result.details
    problems = [
        {"part": one.attempt.part, "name": mark.exercise.name, "outcome": mark.outcome}
        | {"digits": mark.finding.digits, "detail": mark.finding.detail}
        for one in details.marked
        for mark in one.marks
    ]
    readings = [
        {"part": attempt.part, "name": attempt.label, "where": attempt.where}
        | {"reading": reading_of(attempt)}
        for attempt in (one.attempt for one in details.marked)
    ]
    return verdict_record(result) | {
        "parts": result.parts,
        "suspects": result.suspects,
        "mistakes": [suspect.name for suspect in result.suspects],
        "readings": readings,
        "skipped": details.skipped,
        "problems": problems,
    }


def page_of(submission: Submission) -> str:
    """Its feedback's path. That keeps the folders and the name, by which a platform returns it."""
    name = submission.relative.name + (f".{submission.chosen}" if submission.chosen else "")
    if len(os.fsencode(name + PAGE_SUFFIX)) > MAX_NAME_BYTES:
        name = f"{name[:50]}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}"
    return Path(FEEDBACK, submission.relative.parent, name + PAGE_SUFFIX).as_posix()


def earlier_pages(folder: Path, submissions: Sequence[Submission]) -> list[str]:
    """The feedback of the gradebook in `folder`, if it has one that these submissions may replace.

    Raises InputError if that gradebook is not ours, or has rows that would be lost.
    """
    advice = "No mark was changed. Give another --out"
    if (folder / JSON).exists():
        with reading(folder / JSON, f"our gradebook. {advice}"):
            if not {"format", "submissions"} <= json.loads((folder / JSON).read_bytes()).keys():
                raise InputError(f"this is not our gradebook. {advice}")
    if not (folder / CSV).exists():
        return []
    with reading(folder / CSV, "a gradebook"):
        text = (folder / CSV).read_text(encoding="utf-8-sig", errors="replace")
        header, *rows = [row for row in csv.reader(io.StringIO(text)) if row] or [[]]
        expected = [*FIRST_COLUMNS, *(part for part in PARTS if part in header), *LAST_COLUMNS]
        if header != expected or any(len(row) != len(header) for row in rows):
            raise InputError(f"this is not our gradebook, or it has gained columns. {advice}")
        names = {_cell(submission.name) for submission in submissions}
        if lost := [row[0] for row in rows if row[0] not in names]:
            raise InputError(
                f"{len(lost)} of its {len(rows)} rows, such as {lost[0]!r}, are not in this run "
                f"and would be lost. {advice}, or mark the whole class"
            )
    pages = [Path(row[-2]) for row in rows if row[-2].endswith(PAGE_SUFFIX)]
    return [
        page.as_posix() for page in pages if page.parts[0] == FEEDBACK and ".." not in page.parts
    ]


def gradebook_files(results: Mapping[Submission, Comparison], seed: int) -> dict[str, bytes]:
    """gradebook.csv and gradebook.json."""
    text, records = io.StringIO(), []
    writer = csv.writer(text)
    writer.writerow([*FIRST_COLUMNS, *next(iter(results.values())).parts, *LAST_COLUMNS])
    for submission, result in results.items():
        details: SolutionDetails = result.details
        mistakes = " ".join(dict.fromkeys(suspect.name for suspect in result.suspects))
        routine = {line for one in details.marked if one.outcome == "right" for line in one.lines}
        lines = [line for line in result.explanation[1:] if line not in {*routine, CHECK_NUMBERS}]
        remarks = " ".join([*lines, details.not_checked]).strip()
        row = [submission.name, result.verdict, *result.parts.values(), mistakes]
        writer.writerow(map(_cell, [*row, page_of(submission), remarks]))
        records.append({"submission": submission.name} | solution_record(result))
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII can spare other readers.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    return {CSV: text.getvalue().encode(encoding), JSON: to_json({"submissions": records}, seed)}


def _cell(text: str) -> str:
    """Text that no spreadsheet runs, even one that splits a line at semicolons or tabs."""
    text = "".join(c if c.isprintable() else " " for c in text[:MAX_CELL])
    return re.sub(r"(^|;)(?=[\s\"]*[=+@-])", r"\1'", text)
