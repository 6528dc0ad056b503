"""A column of dates, as days since 1970-01-01. What could mean two days is refused."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

import numpy as np

from analytic.validation import Array
from compare.inputs.tables.cells import Cell, kind_of, match_date
from compare.inputs.tables.columns import Column

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
COMPACT = re.compile(  # 20200314 or 202003
    r"(?P<year>(?:1[89]|2[01])\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>0[1-9]|[12]\d|3[01])?"
)


def holds_dates(cells: list[Cell]) -> bool:
    """Whether a column starts with a date, or is text such as 20200314 throughout."""
    first = next((cell for cell in cells if kind_of(cell) != "missing"), "")
    if not isinstance(first, str) or not COMPACT.fullmatch(first):
        return kind_of(first) == "date"
    texts = [str(cell) for cell in cells if kind_of(cell) != "missing"]
    # 200001, 200002 and 200003 may be plain numbers; a step from 200012 to 200101 is not.
    telling = len(first) == 8 or (len(texts) > 3 and len({text[:4] for text in texts}) > 1)
    return telling and all(map(COMPACT.fullmatch, texts))


def day_month_order(column: Column) -> str | None:
    """The order, "dmy" or "mdy", that a date such as 3/14/20 shows; None if no date needs one."""
    unclear = None
    for row, cell in enumerate(column.cells):
        match = match_date(cell) if isinstance(cell, str) and not cell[:4].isdigit() else None
        if not match or "first" not in match.groupdict():
            continue
        if re.match(r"\d\d-\d\d-\d\d\b", match[0]):
            column.refuse(row, "could start or end with the year: give four digits, or --dates")
        first, second = int(match["first"]), int(match["second"])
        if max(first, second) > 12:
            return "dmy" if first > 12 else "mdy"
        if first != second and unclear is None:
            unclear = row
    if unclear is not None:
        column.refuse(unclear, "could be day first or month first: give --dates dmy or mdy")
    return None


def read_dates(column: Column, order: str | None, missing: Sequence[str]) -> Array:
    """The column as days since 1970-01-01, with nan where a value is missing."""
    import pandas as pd  # a quarter of a second that tables without dates need not pay

    rows = column.present(missing)
    written = pd.Series([_year_first(column, row, order) for row in rows], dtype=object)
    moments = pd.to_datetime(written, format="mixed", errors="coerce", utc=True)
    for i in np.flatnonzero(moments.isna()):
        column.refuse(rows[i], "is not a date and time that exists")
    values = np.full(len(column.cells), np.nan)
    microseconds = moments.dt.tz_localize(None).to_numpy().astype("datetime64[us]")
    values[rows] = microseconds.astype(np.int64) / 86_400e6
    return values


def _year_first(column: Column, row: int, order: str | None) -> datetime | str:
    """A cell as a datetime, or as 2020-03-14 and its time, which leaves pandas nothing to guess."""
    cell = column.cells[row]
    if isinstance(cell, datetime):
        return cell
    with suppress(ValueError):
        return datetime.fromisoformat(str(cell))
    match = match_date(str(cell)) or COMPACT.fullmatch(str(cell))
    if not match:
        column.refuse(row, "is not a date, as the other values of x are")
    parts = match.groupdict()
    month, day = parts.get("month"), parts.get("day")
    if "first" in parts:
        day, month = parts["first"], parts["second"]
        if order == "mdy":
            day, month = month, day
    elif "name" in parts:
        month = MONTHS.index(parts["name"].lower()) + 1
    elif "quarter" in parts:
        month = 3 * int(parts["quarter"]) - 2

    year = int(parts["year"])
    if len(parts["year"]) == 2:
        if date.today().year % 100 + 1 < year < 69:  # programs read these as the future
            column.refuse(row, "could lie in either century: write years with four digits")
        year += 2000 if year < 69 else 1900
    try:
        return f"{date(year, int(month or 1), int(day or 1))} {parts.get('time') or '00:00'}"
    except ValueError:
        reading = f", read as {order}" if "first" in parts else ""
        column.refuse(row, f"is not a date that exists{reading}")


def as_dates(days: Array) -> list[str]:
    """Days since 1970-01-01 as ISO dates, with times only if some value needs one."""
    moments = np.round(days * 86_400e3).astype("datetime64[ms]")
    unit = "D" if (days == np.round(days)).all() else "s"
    if (moments != moments.astype("datetime64[s]")).any():
        unit = "ms"
    return np.datetime_as_string(moments, unit=unit).tolist()  # type: ignore[call-overload]
