"""A text file, as rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path

from analytic.validation import MAX_ROWS, InputError
from compare.inputs.tables.cells import HEAD_ROWS, Cell, Row, is_value

SEPARATORS = ("\t", ";", ",", "|", " ")  # a comma may be a decimal mark, so it comes late
SPACED_NUMBERS = re.compile(r"-?\d+([.,]\d+)?( +-?\d+([.,]\d+)?)+")
# Control characters, unless a byte-order mark says UTF-16. Zeros alone may be UTF-16 too.
BINARY = re.compile(rb"(?!\xff\xfe|\xfe\xff).*?[\x01-\x08]", re.DOTALL)
MAX_BYTES = 2 * 1024**3


@contextmanager
def open_text(path: Path, encoding: str, first_line: int) -> Iterator[tuple[Iterator[Row], str]]:
    """The rows from `first_line` on that are not blank, and the separator between their cells."""
    _refuse_oversize(path)
    try:
        with path.open(encoding=encoding, newline="") as file:
            lines = islice(file, first_line - 1, None)
            head = [line.removeprefix("\ufeff") for line in islice(lines, HEAD_ROWS)]
            separator = _separator(head)
            yield _split(chain(head, lines), separator, first_line), separator
    except UnicodeError:
        cause = f"this is not {encoding} text: give --encoding cp1252, utf-16 or whichever it is"
        with path.open("rb") as raw:
            if BINARY.match(raw.read(2**16)):
                cause = "this is not text. A table is text, or a workbook with the suffix .xlsx"
        raise InputError(cause) from None


def _refuse_oversize(path: Path) -> None:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"the file is over the limit of {MAX_BYTES / 1024**3:.0f} GiB")
    if size > MAX_ROWS:
        with path.open("rb") as file:
            lines = sum(block.count(b"\n") for block in iter(partial(file.read, 2**20), b""))
        if lines > MAX_ROWS + HEAD_ROWS:
            raise InputError(f"its {lines:,} lines are over the limit of {MAX_ROWS:,} rows")


def _separator(head: list[str]) -> str:
    """The first separator that cuts values out of the lines at the foot of the head."""
    lines = [line.strip() for line in head if any(map(str.isdigit, line))]
    lines = [line for line in lines if not line.startswith("#")]
    lines = lines[len(lines) // 2 :][-200:]
    if all(map(SPACED_NUMBERS.fullmatch, lines)):
        return " "  # though "1 200" could be one number, and "1,5 2,5" three
    if all(is_value(line) and "," not in line for line in lines):
        return "\t"  # a single column
    for separator in SEPARATORS:
        rows = [cells for line in lines for _, cells in _split([line], separator, 1)]
        if 2 * sum(len(cells) > 1 and any(map(is_value, cells)) for cells in rows) >= len(lines):
            return separator
    return ","


def _split(lines: Iterable[str], separator: str, first_line: int) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    # A stray quote in a comment must not swallow the lines after it.
    lines = (line.replace('"', "") if line[:1] == "#" else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    for fields in reader:
        next_line = first_line + reader.line_num
        if next_line > line + 1:
            _refuse_swallowed_rows(fields, separator, line)
        cells: list[Cell] = list(map(str.strip, fields))
        if any(cells):
            yield line, cells
        line = next_line


def _refuse_swallowed_rows(fields: list[str], separator: str, line: int) -> None:
    for inner in (text for field in fields for text in field.splitlines()[1:]):
        if separator in inner and any(is_value(part.strip()) for part in inner.split(separator)):
            raise InputError(f"line {line}: a quote is opened, and takes in the rows after it")
