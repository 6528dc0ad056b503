"""Read x and t from a table, as people save them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from analytic.validation import MAX_ROWS, Array, InputError, whole
from compare.inputs.files import reading
from compare.inputs.tables.cells import HEAD_ROWS, Cell, Row
from compare.inputs.tables.clean import read_clean
from compare.inputs.tables.columns import Column, gather
from compare.inputs.tables.dates import day_month_order, holds_dates, read_dates
from compare.inputs.tables.layout import Layout, find_layout
from compare.inputs.tables.numbers import decimal_mark, read_numbers
from compare.inputs.tables.text import open_text
from compare.inputs.tables.workbook import WORKBOOK_SUFFIXES, open_sheet, refuse_false_gaps


@dataclass(frozen=True)
class Spelling:
    """What a file cannot say about itself. None means: work it out, or refuse."""

    encoding: str = "utf-8"
    decimal: str | None = None  # "point" or "comma"
    dates: str | None = None  # "dmy" or "mdy"
    sheet: str | None = None
    missing: Sequence[str] = ()  # more marks for a missing value
    header_line: int | None = None  # the line of the column names, from 1; 0 if there is none

    def __post_init__(self) -> None:
        if self.decimal not in (None, "point", "comma"):
            raise InputError(f"decimal must be 'point' or 'comma', not {self.decimal!r}")
        if self.dates not in (None, "dmy", "mdy"):
            raise InputError(f"dates must be 'dmy' or 'mdy', not {self.dates!r}")
        if self.header_line is not None:
            whole("the header line", self.header_line, 0, MAX_ROWS)


@dataclass(frozen=True)
class Labels:
    """What the columns of a data set are called, and which of them were dates."""

    x: tuple[str, ...] = ("x",)
    t: str = "t"
    dates: tuple[bool, ...] = (False,)  # which x columns count days since 1970-01-01
    date_order: str | None = None  # "dmy" or "mdy", if the data's dates showed one


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs and targets, and the number of rows that were `dropped` for a missing value."""

    x: Array  # (N,), or (N, columns) for several
    t: Array
    labels: Labels = field(default_factory=Labels)
    dropped: int = 0


def read_table(
    path: str | Path, x: Sequence[str] = (), y: str | None = None, spelling: Spelling | None = None
) -> Dataset:
    """Read a text table or an xlsx workbook. Rows that lack a chosen value are dropped.

    `x` (one column or several) and `y` are names, or numbers from 1 as text such as "2". A table
    of two columns needs neither. Dates in x become days since 1970-01-01. What could mean two
    things raises InputError, which names the line and the field of `spelling` that settles it.
    """
    path, x = Path(path), [x] if isinstance(x, str) else list(x)
    wanted = [*x, y] if y else x

    def choose(layout: Layout) -> list[int]:
        inputs = [layout.find(name) for name in x]
        target = [layout.find(y)] if y else []
        if not inputs or not target:
            needed = max(len(x), 1) + 1
            rest = [i for i in layout.candidates(needed) if i not in inputs + target]
            if len(rest) != needed - len(wanted):
                raise InputError(f"choose columns with --x and --y from {layout.listing()}")
            inputs, target = inputs or rest[:1], target or rest[-1:]
        if len(set(inputs + target)) <= len(inputs):
            raise InputError("the same column is chosen twice in --x and --y")
        return inputs + target

    with reading(path, "a table"):
        table = _read(path, choose, wanted, spelling or Spelling(), dates=None)
    values, names = table.values, table.names
    labels = Labels(tuple(names[:-1]), names[-1], tuple(table.dates[:-1]), table.date_order)
    inputs = values[0] if len(values) == 2 else values[:-1].T
    return Dataset(np.ascontiguousarray(inputs), values[-1].copy(), labels, table.dropped)


def read_points(
    path: str | Path, labels: Labels, spelling: Spelling | None = None
) -> tuple[Array, int]:
    """Where to predict: the data's x columns, or all the columns of a file with just as many.

    `labels` and `spelling` are the data's, and dates are read in the data's order of day and
    month. Also returns how many rows were dropped for a missing value.
    """
    path, spelling = Path(path), spelling or Spelling()
    # The header's line belongs to the data's own file.
    spelling = replace(spelling, dates=spelling.dates or labels.date_order, header_line=None)

    def choose(layout: Layout) -> list[int]:
        named = labels.t in layout.names or any(map(layout.matches, labels.x))
        unmistakable = len(labels.x) == 1 or not any(layout.names)
        columns = layout.candidates(len(labels.x))
        if not named and unmistakable and len(columns) == len(labels.x):
            return columns
        return [layout.find(name) for name in labels.x]

    with reading(path, "a table"):
        table = _read(path, choose, labels.x, spelling, list(labels.dates))
    return table.values[0] if len(labels.x) == 1 else table.values.T, table.dropped


@dataclass(frozen=True, eq=False)
class _Table:
    names: list[str]
    dates: list[bool]
    date_order: str | None
    values: Array  # (columns, complete rows)
    dropped: int


def _read(
    path: Path,
    choose: Callable[[Layout], list[int]],
    wanted: Sequence[str],
    spelling: Spelling,
    dates: list[bool] | None,
) -> _Table:
    """The chosen columns. Unless `dates` says which are dates, any but the last may be."""
    with _open(path, spelling) as (rows, separator, sheet):
        head = list(islice(rows, HEAD_ROWS))
        layout = find_layout(head, wanted, separator, spelling.header_line)
        chosen = choose(layout)
        head = [row for row in head if row[0] >= layout.first_line]
        sample = [cell for _, cells in head for cell in cells]
        values, order = None, None
        if not any(dates or ()) and spelling == Spelling(header_line=spelling.header_line):
            values = read_clean(path, layout, chosen, separator, sample)
        if values is None:
            columns = gather(chain(head, rows), layout, chosen, separator)
            if sheet:
                refuse_false_gaps(path, sheet, columns)
            dates = dates or [*(holds_dates(column.cells) for column in columns[:-1]), False]
            values, order = _values(columns, dates, separator, sample, spelling)

    names = [layout.label(index) for index in chosen]
    complete = ~np.isnan(values).any(axis=0)
    if not complete.any():
        raise InputError(f"no row has a value in each of {', '.join(map(repr, names))}")
    values = values if complete.all() else values[:, complete]
    return _Table(names, dates or [False] * len(names), order, values, int((~complete).sum()))


@contextmanager
def _open(path: Path, spelling: Spelling) -> Iterator[tuple[Iterator[Row], str, str]]:
    """The rows, with the separator of a text file or else the title of a workbook's sheet."""
    first_line = spelling.header_line or 1
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        with open_sheet(path, spelling.sheet) as (rows, title):
            yield (row for row in rows if row[0] >= first_line), "", title
    else:
        with open_text(path, spelling.encoding, first_line) as (rows, separator):
            yield rows, separator, ""


def _values(
    columns: list[Column], dates: list[bool], separator: str, sample: list[Cell], spelling: Spelling
) -> tuple[Array, str | None]:
    """The columns as numbers, and the order of day and month in their dates."""
    numeric = [column for column, is_date in zip(columns, dates, strict=True) if not is_date]
    mark = spelling.decimal or decimal_mark(numeric, separator, sample)
    order, values = spelling.dates, []
    for column, is_date in zip(columns, dates, strict=True):
        if is_date:
            order = order or day_month_order(column)
            values.append(read_dates(column, order, spelling.missing))
        else:
            values.append(read_numbers(column, mark, spelling.missing))
    return np.array(values), order
