"""A column of numbers, with one decimal mark for the whole table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import numpy as np

from analytic.validation import MAX_MAGNITUDE, Array
from compare.inputs.tables.cells import NUMBER, SIGNS, Cell
from compare.inputs.tables.columns import Column

MARKS = {"point": (".", ","), "comma": (",", ".")}  # for decimals, and to group thousands
WRITTEN = {
    name: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for name, (mark, other) in MARKS.items()
}
TIDY = str.maketrans({"\u2212": "-"} | dict.fromkeys(SIGNS + " \u00a0\u202f\u2009'\u2019"))
USUAL_CODES: tuple[float, ...] = (
    -99999,
    -9999.9,
    -9999,
    -999.99,
    -999.9,
    -999,
    -99.99,
    -99.9,
    -99,
    9999,
    99999,
)
USUAL_CODES += (-32768, 999, 999.9, 9999.9, 1e20, 9.96921e36)  # the last is NetCDF's


def settled_marks(cells: Iterable[Cell]) -> Iterator[str]:
    """The decimal mark, "point" or "comma", of each text that can be read in only one way."""
    for cell in cells:
        if isinstance(cell, str) and not cell.isdigit():
            marks = [mark for mark, form in WRITTEN.items() if form.fullmatch(cell.translate(TIDY))]
            if len(marks) == 1:
                yield marks[0]


def decimal_mark(columns: list[Column], separator: str, other_cells: list[Cell]) -> str:
    """The mark that the chosen columns settle, or else the table's `other_cells`."""
    texts = [cell for column in columns for cell in column.cells if isinstance(cell, str)]
    if mark := next(settled_marks(texts), None):
        return mark
    others = set(settled_marks(other_cells))
    if others == {"point"} or (others == {"comma"} and separator != ","):
        return others.pop()
    # Semicolons go with decimal commas, so between them even 1.234 is in doubt.
    doubtful = re.compile(r"\d[.,]\d{3}" if separator == ";" or others else r"\d,\d{3}")
    for column in columns:
        for row, cell in enumerate(column.cells):
            if isinstance(cell, str) and doubtful.search(cell):
                column.refuse(row, "may hold decimals or thousands: give --decimal comma or point")
    return "point"


def read_numbers(column: Column, mark: str, missing: Sequence[str]) -> Array:
    """The column as floats, with nan where a value is missing or is one of `missing`."""
    values = _plain_numbers(column.cells, mark)
    if values is None:
        rows = column.present(missing)
        known = _plain_numbers([column.cells[row] for row in rows], mark)
        values = np.full(len(column.cells), np.nan)
        values[rows] = _dressed_numbers(column, rows, mark) if known is None else known

    for text in missing:
        if WRITTEN["point"].fullmatch(text):
            values[values == float(text)] = np.nan
    for row in np.flatnonzero(np.abs(values) > MAX_MAGNITUDE):
        column.refuse(int(row), "is infinite, or too large to use")
    if not missing and (code := missing_code(values)) is not None:
        column.refuse(
            int(np.argmax(values == code)),
            "lies apart from the other values, and may mark a missing one: "
            f"give --missing={code:.15g} to drop it, or --missing=NA to keep it",
        )
    return values


def missing_code(values: Array) -> float | None:
    """A value that seems to stand for "missing": the least or greatest, and apart from the rest.

    One of the USUAL_CODES need only be far away. Any other must be repeated, and not 0; and be the
    only negative value, or lie beyond a gap that dwarfs those among the rest.
    """
    for code in (np.fmin.reduce(values), np.fmax.reduce(values)):
        usual = code in USUAL_CODES
        if not usual and not (code != 0 and np.sum(values == code) > 1):
            continue
        rest = values[~np.isin(values, [code, *USUAL_CODES]) & ~np.isnan(values)]
        if len(rest) < 3:
            continue
        gap, steps = max(rest.min() - code, code - rest.max()), np.diff(np.unique(rest))
        if usual and gap > np.ptp(rest) / 2:
            return float(code)
        # One step below zero, as -1 among counts, is the next value of the same scale.
        only_negative = len(steps) >= 9 and code < 0 <= rest.min() and gap > 1.5 * steps.min()
        if only_negative or (len(steps) >= 4 and gap > 12 * steps.max()):
            return float(code)
    return None


def _plain_numbers(cells: list[Cell], mark: str) -> Array | None:
    """The cells, if Python reads them all as they are meant. It would read 1_2 as 12."""
    if mark != "point" or "_" in "".join(map(str, cells)):
        return None
    try:
        return np.array(cells, dtype=object).astype(np.float64)
    except (ValueError, TypeError):
        return None


def _dressed_numbers(column: Column, rows: list[int], mark: str) -> list[float]:
    """Numbers with decimal commas, grouped thousands, or one currency or per cent sign."""
    decimal, grouping = MARKS[mark]
    values = []
    for row in rows:
        cell = column.cells[row]
        if isinstance(cell, int | float):
            values.append(cell)
            continue
        if isinstance(cell, datetime) or not NUMBER.fullmatch(cell):
            column.refuse(row, "is not a number. If it marks a missing value, give it to --missing")
        bare = cell.translate(TIDY)
        if not WRITTEN[mark].fullmatch(bare):
            column.refuse(row, f"is not a number with a decimal {mark}, as the table's others are")
        values.append(float(bare.replace(grouping, "").replace(decimal, ".")))

    text = "".join(str(column.cells[row]) for row in rows)
    for sign in [sign for sign in SIGNS if sign in text]:
        for row in rows:
            if sign not in str(column.cells[row]):
                column.refuse(row, f"lacks the {sign} of other cells, so its unit is unclear")
    return values
