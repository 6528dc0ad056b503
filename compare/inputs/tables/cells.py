"""What one cell holds: a number, a date, a mark for a missing value, or words."""

import re
from datetime import datetime
from typing import Literal

Cell = str | float | datetime  # only a workbook stores numbers and dates as such
Row = tuple[int, list[Cell]]  # its line, from 1, and its cells
Kind = Literal["number", "date", "missing", "words"]

HEAD_ROWS = 1000  # the layout is worked out from these

MISSING = re.compile(
    r"|-{1,3}|[\u2013\u2014?]|\.{1,3}|\*+|na|n/a|n\.a\.|nan|nat|<na>|null|none|missing"
    r"|#n/a|#nv|#getting_data|#\S+[!?]",  # a spreadsheet's errors, such as #NUM! and #NAME?
    re.IGNORECASE,
)
SIGNS = "$€£¥%"
NUMBER = re.compile(
    rf"[-+\u2212]?[{SIGNS}]? ?[-+\u2212]?"
    r"(?:\d[\d.,]*|[.,]\d+|\d{1,3}(?:[\s'\u2019]\d{3})+(?:[.,]\d+)?)"
    rf"(?:[eE][-+]?\d+)?\s?[{SIGNS}]?"
)

_MONTH = r"(?P<name>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(?:[ T,]+(?P<time>\d\d?:\d\d[\d:.]* ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?\d*)?))?"
DATE_FORMS = [
    re.compile(form + _TIME, re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",  # 2020-03-14
        r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{4}|\d\d)",  # 3/14/20
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)",  # 2020-03
        r"(?P<month>\d\d?)/(?P<year>\d{4})",  # 3/2020
        r"(?P<year>\d{4})-?q(?P<quarter>[1-4])",  # 2020Q1
        rf"(?P<day>\d\d?)[-. ]+{_MONTH}[-, ]+(?P<year>\d{{4}}|\d\d)",  # 14 Mar 2020
        rf"{_MONTH}[- ]+(?:(?P<day>\d\d?),? )?(?P<year>\d{{4}})",  # Mar 14, 2020
    )
]


def match_date(text: str) -> re.Match[str] | None:
    """The parts of a date, by the first of DATE_FORMS that it has."""
    for form in DATE_FORMS:
        if match := form.fullmatch(text):
            return match
    return None


def kind_of(cell: Cell) -> Kind:
    """What a cell holds. Text comes without spaces around it."""
    if cell == "":
        return "missing"
    if isinstance(cell, datetime):
        return "date"
    if not isinstance(cell, str):
        return "number"
    if NUMBER.fullmatch(cell.lstrip("<>~≤≥")):  # <5 is refused later, and must not pass for a name
        # With two points, 14.03.2020 is no number, though 14.003.202 is.
        return "date" if cell.count(".") == 2 and match_date(cell) else "number"
    if MISSING.fullmatch(cell):
        return "missing"
    return "date" if match_date(cell) else "words"


def is_value(cell: Cell) -> bool:
    """Whether a cell holds a number or a date."""
    return kind_of(cell) in ("number", "date")


def runs_together(cells: list[Cell]) -> bool:
    """Whether a row is one cell of values with another separator, as "7;8" is among commas."""
    parts = re.split(r"\s*[;,|\s]\s*", str(cells[0]))
    return filled(cells) == 1 and len(parts) > 1 and all(map(is_value, parts))


def is_comment(cells: list[Cell]) -> bool:
    """Whether a row starts with a # that is not a spreadsheet's error."""
    return str(cells[0]).startswith("#") and kind_of(cells[0]) != "missing"


def filled(cells: list[Cell]) -> int:
    """The number of cells up to the last that is not empty."""
    return max((i + 1 for i, cell in enumerate(cells) if cell != ""), default=0)
