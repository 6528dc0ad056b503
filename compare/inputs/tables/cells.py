"""The text of a table's cells, as numbers or dates. What could mean two things is refused."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NoReturn

import numpy as np

from analytic.spec.validation import MAX_MAGNITUDE, Array, InputError

MISSING = frozenset(
    ["", "-", "--", "---", "\u2013", "\u2014", ".", "..", "...", "?", "*", "**", "***", "****"]
) | {"na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "missing", "#n/a", "#div/0!"}
SENTINELS = (-9999.0, -999.9, -999.0, -99.99, -99.9, -99.0, 9999.0, 99999.0)

SIGNS = "$€£¥%"
NUMBER = re.compile(
    rf"[-+\u2212]?[{SIGNS}]? ?[-+\u2212]?"
    r"(\d[\d.,]*|[.,]\d+|\d{1,3}([\s'\u2019]\d{3})+([.,]\d+)?)"
    rf"([eE][-+]?\d+)?\s?[{SIGNS}]?"
)
TIME = r"(?:[ T,]+\d{1,2}:\d\d[\d:.]* ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?\d*)?)?"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d)({TIME})", re.IGNORECASE)
DATE = re.compile(
    rf"{YEAR_LAST.pattern}|(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}[-/]\d\d?|\d\d?/\d{{4}}"
    rf"|\d{{4}}-?q[1-4]|\d\d?[-. ]+{MONTH}[-, ]+(?:\d{{4}}|\d\d)"
    rf"|{MONTH}[- ]+(?:\d\d?,? )?\d{{4}}){TIME}",
    re.IGNORECASE,
)
COMPACT = re.compile(r"(1[89]|2[01])\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?")
# A number, written with each decimal mark; the other mark may group thousands.
WRITTEN = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
TIDY = str.maketrans({"\u2212": "-"} | dict.fromkeys(SIGNS + " \u00a0\u202f\u2009'\u2019"))


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.strip()) or DATE.fullmatch(cell.strip()))


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[str]
    lines: Sequence[int]

    def refuse(self, row: int, cause: str) -> NoReturn:
        cell = self.cells[row].strip()[:60]
        raise InputError(f"line {self.lines[row]}, column {self.name!r}: {cell!r} {cause}")

    def require(self, rows: Sequence[int], test: Callable[[str], object], cause: str) -> None:
        for row in rows:
            if not test(self.cells[row].strip()):
                self.refuse(row, cause)

    def present(self, marks: Sequence[str]) -> list[int]:
        missing = MISSING | {mark.strip().lower() for mark in marks}
        return [row for row, cell in enumerate(self.cells) if cell.strip().lower() not in missing]

    def holds_dates(self) -> bool:
        first = next((cell.strip() for cell in self.cells if not is_missing(cell)), "")
        if not COMPACT.fullmatch(first):
            return bool(DATE.fullmatch(first))
        cells = [cell.strip() for cell in self.cells if not is_missing(cell)]
        # 200001, 200002 and 200003 may be plain numbers; a step from 200012 to 200101 is not.
        telling = len(first) == 8 or (len(cells) > 3 and len({cell[:4] for cell in cells}) > 1)
        return telling and all(map(COMPACT.fullmatch, cells))


def settled_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, from the first cell that can be read in only one way."""
    for cell in cells:
        marks = [mark for mark in WRITTEN if WRITTEN[mark].fullmatch(cell.translate(TIDY))]
        if len(marks) == 1:
            return marks[0]
    return None


def decimal_mark(columns: list[Column], separator: str, other_cells: list[str]) -> str:
    """One mark for the whole table."""
    commas = [column for column in columns if "," in "".join(column.cells)]
    if not commas and separator != ";":
        return "."
    ordered = commas + [column for column in columns if column not in commas]
    if mark := settled_mark(chain(*(column.cells for column in ordered), other_cells)):
        return mark
    for column in ordered:
        sign = "," if commas else "."
        marked = [row for row, cell in enumerate(column.cells) if sign in cell and is_value(cell)]
        if separator == ";" and len(marked) == len(column.present(())):
            return sign  # three decimals throughout; thousands would be missing from small numbers
        for row in marked[:1]:
            column.refuse(row, "could hold decimals or thousands: give --decimal comma or point")
    return "."


def read_numbers(column: Column, mark: str, missing: Sequence[str]) -> Array:
    """The column as floats, with nan where a value is missing."""
    values = _plain_numbers(column.cells) if mark == "." else None
    if values is None:
        rows = column.present(missing)
        cells = [column.cells[row] for row in rows]
        known = _plain_numbers(cells) if mark == "." else None
        values = np.full(len(column.cells), np.nan)
        values[rows] = _dressed_numbers(column, rows, mark) if known is None else known

    for row in np.flatnonzero(np.abs(values) > MAX_MAGNITUDE)[:1]:
        column.refuse(row, "is infinite, or too large to use")
    for mark_text in missing:
        if WRITTEN["."].fullmatch(mark_text):
            values[values == float(mark_text)] = np.nan
    if not missing:
        _refuse_sentinels(column, values)
    return values


def _plain_numbers(cells: list[str]) -> Array | None:
    if "_" in "".join(cells):  # Python would read 1_2 as 12
        return None
    try:
        return np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        return None


def _dressed_numbers(column: Column, rows: list[int], mark: str) -> list[float]:
    """Numbers with decimal commas, grouped thousands, or one currency or per cent sign."""
    cause = "is not a number. If it marks a missing value, give it to --missing"
    column.require(rows, NUMBER.fullmatch, cause)
    text = "".join(column.cells)
    for sign in SIGNS:
        if sign in text:
            cause = f"lacks the {sign} of other cells, so its unit is unclear"
            column.require(rows, re.compile(re.escape(sign)).search, cause)
    name, other = ("point", ",") if mark == "." else ("comma", ".")
    values = []
    for row in rows:
        cell = column.cells[row].strip().translate(TIDY)
        if not WRITTEN[mark].fullmatch(cell):
            column.refuse(row, f"is not a number with a decimal {name}, as the table's others are")
        values.append(float(cell.replace(other, "").replace(mark, ".")))
    return values


def _refuse_sentinels(column: Column, values: Array) -> None:
    suspect = np.isin(values, SENTINELS)
    others = values[~suspect & ~np.isnan(values)] if suspect.any() else values[:0]
    if len(others) < 3:
        return
    gap = np.maximum(others.min() - values, values - others.max())
    for row in np.flatnonzero(suspect & (gap > np.ptp(others) / 2))[:1]:
        column.refuse(
            row,
            "lies far from the other values, and often marks a missing one: "
            f"give --missing={values[row]:g} to drop it, or --missing=NA to keep it",
        )
