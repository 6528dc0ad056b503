"""A sheet of an xlsx workbook, as rows of cells. Its numbers and dates stay what they are."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from analytic.validation import InputError
from compare.inputs.tables.cells import HEAD_ROWS, Cell, Row, filled, is_value
from compare.inputs.tables.columns import Column

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
MERGE_OR_FORMULA = re.compile(rb"<(\w+:)?(mergeCell|f)\b")
LAST_ROW = 1_048_576  # of any sheet


@contextmanager
def open_sheet(path: Path, name: str | None) -> Iterator[tuple[Iterator[Row], str]]:
    """The rows that are not blank, and the title, of the named sheet or the only one with data."""
    from openpyxl import load_workbook

    with (
        warnings.catch_warnings(action="ignore"),  # about styles and extensions that it skips
        closing(load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        if name:
            sheets = [each for each in book.worksheets if each.title.casefold() == name.casefold()]
            found = f"no sheet is called {name!r}"
        else:
            sheets = [each for each in book.worksheets if _holds_data(each)]
            sheets = sheets or book.worksheets[:1]
            found = f"{len(sheets)} sheets hold data"
        if len(sheets) != 1:
            raise InputError(f"{found}: choose with --sheet from {book.sheetnames}")
        yield _rows(sheets[0]), sheets[0].title


def refuse_false_gaps(path: Path, title: str, columns: list[Column]) -> None:
    """A merged cell reads as empty, and a formula that was never calculated as empty or 0."""
    with ZipFile(path) as archive:
        # Programs that write formulas without calculating them ask for it to be done on opening.
        uncalculated = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        if not any(MERGE_OR_FORMULA.search(archive.read(name)) for name in sheets):
            return
    doubtful = ("", 0) if uncalculated else ("",)
    gaps = [(c, row) for c in columns for row, cell in enumerate(c.cells) if cell in doubtful]
    if not gaps:
        return

    from openpyxl import load_workbook
    from openpyxl.cell import MergedCell

    sheet = load_workbook(path)[title]  # only this slower way of loading shows merges
    for column, row in gaps:
        cell = sheet.cell(column.lines[row], column.index + 1)
        if isinstance(cell, MergedCell):
            merged = next(each for each in sheet.merged_cells.ranges if cell.coordinate in each)
            raise InputError(f"cells {merged} are merged: unmerge them, and fill in each one")
        if uncalculated and cell.data_type == "f":
            raise InputError(
                f"the formula in {cell.coordinate} has never been calculated: "
                "open the workbook in a spreadsheet program, recalculate it and save it"
            )


def _holds_data(sheet: Any) -> bool:
    return any(any(map(is_value, cells)) for _, cells in islice(_rows(sheet), HEAD_ROWS))


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs store wrong ones
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if line > LAST_ROW:
            raise InputError(f"sheet {sheet.title!r} runs past row {LAST_ROW:,}, so it is damaged")
        if any(value is not None for value in values):
            cells = [_cell(value) for value in values]
            if width := filled(cells):
                yield line, cells[:width]


def _cell(value: Any) -> Cell:
    if value is None:
        return ""
    if type(value) in (int, float, datetime):  # not isinstance, to which True is an int
        return value
    return str(value).strip()
