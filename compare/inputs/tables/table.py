"""Read x and t from a table, as people save them."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np

from analytic.spec.validation import Array, InputError
from compare.inputs.files import reading
from compare.inputs.tables.cells import Column, decimal_mark, is_value, read_numbers, settled_mark
from compare.inputs.tables.clean import read_clean
from compare.inputs.tables.dates import read_dates
from compare.inputs.tables.layout import Layout, filled, find_layout
from compare.inputs.tables.rows import HEAD_LINES, Row, is_comment, open_rows

LONG_BYTES = 1_000_000  # below this, importing Arrow takes longer than it saves


@dataclass(frozen=True)
class Spelling:
    """What a file cannot say about itself. None means: work it out, or refuse."""

    encoding: str = "utf-8"
    decimal: str | None = None  # "point" or "comma"
    dates: str | None = None  # "dmy" or "mdy"
    sheet: str | None = None
    missing: Sequence[str] = ()


@dataclass(frozen=True)
class Labels:
    x: tuple[str, ...] = ("x",)
    t: str = "t"
    dates: tuple[bool, ...] = (False,)  # which x columns count days since 1970-01-01


@dataclass(frozen=True, eq=False)
class Dataset:
    x: Array  # (N,), or (N, columns) for several
    t: Array
    labels: Labels = field(default_factory=Labels)
    dropped: int = 0


def read_table(
    path: str | Path, x: Sequence[str] = (), y: str | None = None, spelling: Spelling | None = None
) -> Dataset:
    """Columns `x` and `y`, by name or number. Rows that lack any of them are dropped."""
    path, x = Path(path), [x] if isinstance(x, str) else list(x)

    def choose(layout: Layout) -> list[int]:
        inputs, target = [layout.find(name) for name in x], [layout.find(y)] if y else []
        if not inputs or not target:
            rest = [i for i in layout.used_columns if i not in inputs + target]
            if len(rest) != (not inputs) + (not target):
                raise InputError(f"choose columns with --x and --y from {layout.listing()}")
            inputs, target = inputs or rest[:1], target or rest[-1:]
        if len(set(inputs + target)) <= len(inputs):
            raise InputError("the same column is chosen twice in --x and --y")
        return inputs + target

    undecided = [None] * (len(x) or 1)
    with reading(path, "a table"):
        names, dates, values = _read(path, choose, [*x, *([y] if y else [])], spelling, undecided)
        complete = ~np.isnan(values).any(axis=0)
        if not complete.any():
            raise InputError(f"no row has a value in each of {', '.join(map(repr, names))}")
    labels = Labels(tuple(names[:-1]), names[-1], tuple(dates[:-1]))
    values = values if complete.all() else values[:, complete]
    inputs = values[0] if len(values) == 2 else values[:-1].T
    return Dataset(np.ascontiguousarray(inputs), values[-1].copy(), labels, int((~complete).sum()))


def read_points(
    path: str | Path, labels: Labels, spelling: Spelling | None = None
) -> tuple[Array, int]:
    """Where to predict: the data's x columns, or all the columns of a file with just as many.

    Also returns how many rows were dropped for a missing value.
    """
    path = Path(path)

    def choose(layout: Layout) -> list[int]:
        named = any(layout.matches(name) for name in labels.x)
        unmistakable = len(labels.x) == 1 or not any(layout.names)
        if not named and unmistakable and len(layout.used_columns) == len(labels.x):
            return layout.used_columns
        return [layout.find(name) for name in labels.x]

    with reading(path, "a table"):
        _, _, values = _read(path, choose, labels.x, spelling, labels.dates)
        complete = ~np.isnan(values).any(axis=0)
        if not complete.any():
            raise InputError("there are no points to predict")
    return values[0, complete] if len(values) == 1 else values.T[complete], int((~complete).sum())


def _read(
    path: Path,
    choose: Callable[[Layout], list[int]],
    wanted: Sequence[str],
    spelling: Spelling | None,
    x_dates: Sequence[bool | None],
) -> tuple[list[str], list[bool], Array]:
    spelling = spelling or Spelling()
    with open_rows(path, spelling.encoding, spelling.sheet) as (rows, separator):
        head = list(islice(rows, HEAD_LINES))
        layout = find_layout(head, wanted, padded=not separator)
        data = chain((row for row in head if row[0] >= layout.first_line), rows)
        chosen = choose(layout)
        sample = [cell for line, cells in head if line >= layout.first_line for cell in cells]
        plain = separator != ";" or settled_mark(sample) == "."  # else 1.020 may be a thousand
        if (
            plain
            and separator.strip(" ")
            and path.stat().st_size > LONG_BYTES
            and spelling == Spelling()
        ):
            values = read_clean(path, layout, chosen, separator)
            if values is not None and not any(x_dates):
                return [layout.label(index) for index in chosen], [False] * len(chosen), values
        columns = _collect(data, layout, chosen, separator)
    kinds = zip(columns, [*x_dates, False], strict=False)  # the target is never a date
    dates = [column.holds_dates() if known is None else known for column, known in kinds]
    numeric = [column for column, is_date in zip(columns, dates, strict=True) if not is_date]
    mark = {"point": ".", "comma": ","}.get(spelling.decimal or "")
    mark = mark or decimal_mark(numeric, separator, sample)
    parsed = [
        read_dates(column, spelling.dates, spelling.missing)
        if is_date
        else read_numbers(column, mark, spelling.missing)
        for column, is_date in zip(columns, dates, strict=True)
    ]
    return [column.name for column in columns], dates, np.array(parsed)


def _collect(
    rows: Iterator[Row], layout: Layout, chosen: list[int], separator: str
) -> list[Column]:
    width, lines = len(layout.names), array("q")
    columns = [Column(layout.label(index), [], lines) for index in chosen]
    keep = [(index, column.cells.append) for index, column in zip(chosen, columns, strict=True)]
    notes: list[Row] = []  # lines of prose, which may follow the data but not interrupt it
    for line, cells in rows:
        if len(cells) != width or not cells[0][:1].isdigit() or notes:
            label = len(cells) == width and 0 not in layout.value_columns and " " not in cells[0]
            if not filled(cells) or (is_comment(cells) and not label):  # a label such as "#2"
                continue
            if _is_note(cells, layout):
                notes.append((line, cells))
                continue
            if notes:
                raise InputError(f"line {notes[0][0]}: {notes[0][1][0][:60]!r} interrupts the data")
            if separator and len(cells) != width:
                _refuse_ragged(line, cells, layout, chosen, separator)
            cells += [""] * (width - len(cells))
        lines.append(line)
        for index, append in keep:
            append(cells[index])
    return columns


def _is_note(cells: list[str], layout: Layout) -> bool:
    prose = len(cells[0].split()) > 1 and not any(map(is_value, cells))
    return prose and (layout.value_columns[0] == 0 or len(cells) < len(layout.names))


def _refuse_ragged(
    line: int, cells: list[str], layout: Layout, chosen: list[int], separator: str
) -> None:
    """A row with a field too many or too few may have its values under the wrong names."""
    short = len(cells) <= layout.value_columns[-1]
    if filled(cells) > len(layout.names) or (
        short and (separator == " " or len(cells) > max(chosen))
    ):
        raise InputError(
            f"line {line} has {len(cells)} fields where the table has {len(layout.names)} columns"
        )
