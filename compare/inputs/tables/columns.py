"""The chosen columns, gathered from the rows of data. No row with a value is lost on the way."""

import re
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NoReturn

from analytic.validation import InputError
from compare.inputs.tables.cells import (
    MISSING,
    Cell,
    Row,
    filled,
    is_comment,
    is_value,
    kind_of,
    runs_together,
)
from compare.inputs.tables.layout import NAME_THE_HEADER, Layout

PLAIN = re.compile(r"-?\d[-\d.,:/ ]*")
SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """The cells of the column at `index`, and the line of the file that each is on."""

    name: str
    index: int
    cells: list[Cell]
    lines: Sequence[int]

    def refuse(self, row: int, cause: str) -> NoReturn:
        """Raise an InputError that shows the cell and where it is."""
        cell = str(self.cells[row])[:60]
        raise InputError(f"line {self.lines[row]}, column {self.name!r}: {cell!r} {cause}")

    def present(self, marks: Sequence[str]) -> list[int]:
        """The rows whose cell is neither a usual mark for a missing value nor one of `marks`."""
        more = {mark.strip().lower() for mark in marks}
        return [
            row
            for row, cell in enumerate(self.cells)
            if not (isinstance(cell, str) and (MISSING.fullmatch(cell) or cell.lower() in more))
        ]


def gather(rows: Iterable[Row], layout: Layout, chosen: list[int], separator: str) -> list[Column]:
    """The `chosen` columns. Comments may stand anywhere, but notes only below the data."""
    width, lines = len(layout.names), array("q")
    columns = [Column(layout.label(index), index, [], lines) for index in chosen]
    first_note: Row | None = None
    summaries: list[tuple[int, str]] = []
    for line, cells in rows:
        if not separator:
            cells += [""] * (width - len(cells))
        # Most rows are whole and start with a value, and need none of these questions.
        if first_note or len(cells) != width or not PLAIN.fullmatch(str(cells[0])):
            if is_comment(cells) and not _is_numbered_label(cells, layout):
                continue
            if width > 1 and runs_together(cells) and not is_value(cells[0]):
                raise InputError(
                    f"line {line}: {str(cells[0])[:60]!r} has another separator than the other rows"
                )
            if _is_note(cells, layout):
                first_note = first_note or (line, cells)
                continue
            if first_note:
                raise InputError(
                    f"line {first_note[0]}: {str(first_note[1][0])[:60]!r} interrupts the data. "
                    f"Remove it or, if the table begins there, {NAME_THE_HEADER}"
                )
            if separator and len(cells) != width:
                _refuse_ragged(line, cells, layout, chosen, separator)
                cells += [""] * (width - len(cells))
            if SUMMARY.fullmatch(label := str(cells[layout.used_columns[0]])):
                summaries.append((line, label))
        lines.append(line)
        for column in columns:
            column.cells.append(cells[column.index])
    for line, label in summaries:
        if label.lower() != "average" or len(summaries) == 1:  # if it recurs, it is a grade
            raise InputError(
                f"line {line}: {label!r} seems to sum up other rows. "
                "Remove the row or, if it is data, give it another label"
            )
    return columns


def _is_numbered_label(cells: list[Cell], layout: Layout) -> bool:
    """Whether a row that starts with # is data, with a label such as "#2"."""
    in_labels = len(cells) == len(layout.names) and 0 not in layout.value_columns
    return in_labels and " " not in str(cells[0])


def _is_note(cells: list[Cell], layout: Layout) -> bool:
    """Words with no value beside them; or a row of another width, with words where data start."""
    first, whole = layout.value_columns[0], len(cells) == len(layout.names)
    if first < len(cells) and kind_of(cells[first]) != "words":
        return False
    if any(map(is_value, cells)):
        return not whole and first < len(cells) and not str(cells[first])[0].isdigit()
    # After a label, words may be marks for missing values, unless they repeat the header.
    return not whole or first == layout.used_columns[0] or cells == layout.names


def _refuse_ragged(
    line: int, cells: list[Cell], layout: Layout, chosen: list[int], separator: str
) -> None:
    """A row with a field too many or too few may have its values under the wrong names."""
    short = len(cells) <= layout.value_columns[-1]
    could_shift = separator == " " or len(cells) > max(chosen)
    if filled(cells) > len(layout.names) or (short and could_shift):
        raise InputError(
            f"line {line} has {len(cells)} fields where the table has {len(layout.names)} columns"
        )
