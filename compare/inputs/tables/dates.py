"""A column of dates, as days since 1970-01-01. What could mean two days is refused."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np

from analytic.spec.validation import Array
from compare.inputs.tables.cells import COMPACT, DATE, MONTH, TIME, YEAR_LAST, Column

NAMED_SHORT_YEAR = re.compile(rf"(\d\d?[-. ]+{MONTH}[-, ]+)(\d\d)({TIME})", re.IGNORECASE)


def read_dates(column: Column, order: str | None, missing: Sequence[str]) -> Array:
    """The column as days since 1970-01-01, with nan where a value is missing."""
    import pandas as pd  # a quarter of a second that tables without dates need not pay

    rows = column.present(missing)
    cells = [column.cells[row].strip() for row in rows]
    if all(map(COMPACT.fullmatch, cells)):
        cells = [cell.ljust(7, "0").ljust(8, "1") for cell in cells]  # a month is its first day
    else:
        column.require(rows, DATE.fullmatch, "is not a date, as the other values of x are")
    parts = {i: match for i, cell in enumerate(cells) if (match := YEAR_LAST.fullmatch(cell))}
    order = order or _day_month_order(column, rows, parts)
    for i, match in parts.items():
        day, month = match.group(1, 2) if order == "dmy" else match.group(2, 1)
        year = _full_year(column, rows[i], match[3])
        cells[i] = f"{year:04}-{int(month):02}-{int(day):02}{match[4]}"
    for i, cell in enumerate(cells):
        if named := NAMED_SHORT_YEAR.fullmatch(cell):
            cells[i] = f"{named[1]}{_full_year(column, rows[i], named[2])}{named[3]}"

    dates = pd.to_datetime(pd.Series(cells), format="ISO8601", errors="coerce", utc=True)
    if dates.isna().any():
        # The lenient parser would swap an impossible month with its day.
        swapped = re.compile(r"\d{4}[-/.](1[3-9]|[2-9]\d)")
        cells = ["" if swapped.match(cell) else cell for cell in cells]
        dates = pd.to_datetime(pd.Series(cells), format="mixed", errors="coerce", utc=True)
    for i in np.flatnonzero(dates.isna())[:1]:
        column.refuse(rows[i], "is not a date that exists")
    values = np.full(len(column.cells), np.nan)
    moments = dates.dt.tz_localize(None).to_numpy().astype("datetime64[us]")
    values[rows] = moments.astype(np.int64) / 86_400e6
    return values


def _full_year(column: Column, row: int, year: str) -> int:
    if len(year) == 4:
        return int(year)
    if date.today().year % 100 + 1 < int(year) < 69:  # programs read these as the future
        column.refuse(row, "could lie in either century: write years with four digits")
    return int(year) + (2000 if int(year) < 69 else 1900)


def _day_month_order(column: Column, rows: list[int], parts: dict[int, re.Match[str]]) -> str:
    for i, match in parts.items():
        if re.match(r"\d\d-\d\d-\d\d\b", match[0]):
            column.refuse(rows[i], "could start or end with the year: give four digits, or --dates")
        if max(int(match[1]), int(match[2])) > 12:
            return "dmy" if int(match[1]) > 12 else "mdy"
    for i, match in parts.items():
        if int(match[1]) != int(match[2]):
            column.refuse(rows[i], "could be day first or month first: give --dates dmy or mdy")
    return "dmy"
