"""A text file or a workbook, as numbered rows of cells."""

import codecs
import csv
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from analytic.spec.validation import MAX_ROWS, InputError
from compare.inputs.tables.cells import is_missing, is_value

Row = tuple[int, list[str]]

HEAD_LINES = 1000  # the layout is worked out from these
SEPARATORS = ("\t", ";", ",", "|", " ")  # a comma may be a decimal mark, so it comes late
MAX_BYTES = 2 * 1024**3


def is_comment(cells: list[str]) -> bool:
    return bool(cells) and cells[0].lstrip().startswith("#") and not is_missing(cells[0])


@contextmanager
def open_rows(path: Path, encoding: str, sheet: str | None) -> Iterator[tuple[Iterator[Row], str]]:
    """The rows, and the separator between their cells ("" in a workbook)."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError("this spreadsheet format is not supported: save it as .xlsx or CSV")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        with _open_sheet(path, sheet) as rows:
            yield rows, ""
        return
    _refuse_oversize(path)
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    try:
        with path.open(encoding=codec, newline="") as file:
            head = list(islice(file, HEAD_LINES))
            if any("\0" in line for line in head):
                raise UnicodeError
            separator = _separator(head)
            yield _split(chain(head, file), separator), separator
    except UnicodeError:
        raise InputError(
            f"this is not {encoding} text: name its encoding, as in --encoding cp1252 or utf-16"
        ) from None


def _refuse_oversize(path: Path) -> None:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"the file is over the limit of {MAX_BYTES / 1024**3:.0f} GiB")
    if size > MAX_ROWS:
        with path.open("rb") as file:
            lines = sum(block.count(b"\n") for block in iter(partial(file.read, 2**20), b""))
        if lines > MAX_ROWS + HEAD_LINES:
            raise InputError(f"its {lines:,} lines are over the limit of {MAX_ROWS:,} rows")


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    # A stray quote in a comment must not swallow the lines after it.
    lines = (line.replace('"', "") if line[:1] == "#" else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    previous = 0
    for cells in reader:
        number = reader.line_num
        if number > previous + 1:
            _refuse_swallowed_rows(cells, separator, previous + 1)
        previous = number
        yield number, cells


def _refuse_swallowed_rows(cells: list[str], separator: str, line: int) -> None:
    for inner in (text for cell in cells for text in cell.splitlines()[1:]):
        if separator in inner and any(map(is_value, inner.split(separator))):
            raise InputError(f"line {line}: a quote is opened, and takes in the rows after it")


def _separator(head: list[str]) -> str:
    """The first separator that cuts values out of the lines at the foot of the head."""
    lines = [line for line in head if line.strip() and not is_comment([line])]
    lines = [line for line in lines if any(map(str.isdigit, line))]
    lines = lines[len(lines) // 2 :][-200:]
    if all(is_value(line) and "," not in line for line in lines):
        return "\t"  # a single column
    for separator in SEPARATORS:
        rows = [cells for line in lines for _, cells in _split([line], separator)]
        if 2 * sum(len(cells) > 1 and any(map(is_value, cells)) for cells in rows) >= len(rows):
            return separator
    return "\t" if not any("," in line for line in head) else ","


@contextmanager
def _open_sheet(path: Path, name: str | None) -> Iterator[Iterator[Row]]:
    import openpyxl

    def rows(sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # some programs store wrong ones
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, ["" if value is None else str(value) for value in values]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions that it does not read
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        try:
            sheets = [
                sheet
                for sheet in book.worksheets
                if (
                    sheet.title.casefold() == name.casefold()
                    if name
                    else any(any(map(is_value, row)) for _, row in islice(rows(sheet), HEAD_LINES))
                )
            ]
            if len(sheets) != 1:
                found = (
                    f"no sheet is called {name!r}" if name else f"{len(sheets)} sheets hold data"
                )
                raise InputError(f"{found}: choose with --sheet from {book.sheetnames}")
            yield rows(sheets[0])
        finally:
            book.close()
