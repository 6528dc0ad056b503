"""Where a table's header and data begin, below whatever titles and comments there are.

1. The lower half of the first rows shows which columns hold numbers or dates.
2. A *heading* has words in those columns and no values, or numbers that are surely names.
   The data begin below the last heading, so no row with a value is passed over after it.
3. The header is the heading with the names that were asked for, or else the fullest one nearby.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise
from statistics import mode

from analytic.validation import InputError
from compare.inputs.tables.cells import (
    Cell,
    Kind,
    Row,
    filled,
    is_comment,
    is_value,
    kind_of,
    runs_together,
)

NAME_THE_HEADER = "give the line of the column names with --header-line N (0 if there is none)"


@dataclass(frozen=True)
class Layout:
    """The columns of a table, counted from 0, and the line on which its data begin."""

    names: list[str]  # "" where a column has none
    first_line: int
    value_columns: list[int]  # those that hold mostly numbers or dates
    used_columns: list[int]  # those with anything in them
    counter: bool  # whether the first column has no name and only counts the rows

    def label(self, index: int) -> str:
        """A column's name, or its number if it has none."""
        return self.names[index] or f"column {index + 1}"

    def listing(self) -> str:
        """The labels, for a message."""
        shown = ", ".join(repr(self.label(i)) for i in self.used_columns[:40])
        return shown + (", ..." if len(self.used_columns) > 40 else "")

    def candidates(self, needed: int) -> list[int]:
        """The columns to choose from unasked. A row counter is one only if it is needed."""
        if self.counter and len(self.used_columns) > needed:
            return self.used_columns[1:]
        return self.used_columns

    def matches(self, wanted: str) -> list[int]:
        """The columns with exactly this name, or else with this name in any letter case."""
        exact = [i for i, name in enumerate(self.names) if name == wanted]
        return exact or [i for i in range(len(self.names)) if _key(self.label(i)) == _key(wanted)]

    def find(self, wanted: str) -> int:
        """A column by its name, or by its number from 1."""
        found = self.matches(wanted)
        if len(found) > 1:
            numbers = " and ".join(str(i + 1) for i in found)
            raise InputError(f"columns {numbers} are both called {wanted!r}: give a number instead")
        if found:
            return found[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return int(wanted) - 1
        raise InputError(
            f"there is no column {wanted!r}; the columns are {self.listing()}. "
            f"If those are not their names, {NAME_THE_HEADER}"
        )


def find_layout(
    head: list[Row], wanted: Sequence[str], separator: str, header_line: int | None
) -> Layout:
    """The layout of a table that begins with `head`. A workbook has no `separator`."""
    if header_line and header_line not in dict(head):
        raise InputError(f"--header-line names line {header_line}, but there is nothing on it")
    if not separator:  # its cells have fixed places, so no row is too short
        widest = max((len(cells) for _, cells in head), default=0)
        head = [(line, cells + [""] * (widest - len(cells))) for line, cells in head]
    rows = [row for row in head if row[0] > (header_line or 0) and not is_comment(row[1])]
    numeric = [cells for _, cells in rows if any(map(is_value, cells))]
    if not numeric:
        raise InputError("there are no rows of numbers" if head else "the table is empty")

    foot = numeric[len(numeric) // 2 :]
    width = mode(map(len, foot))
    kinds = _value_columns(foot, width)

    start = next((i for i, (_, cells) in enumerate(rows) if _is_data(cells, kinds)), len(rows) - 1)
    headings = [row for row in rows[:start] if _is_heading(row[1], kinds)]
    # A title fills only the first cell, and so cannot name several columns.
    headers = [row for row in headings if filled(row[1]) >= min(2, len(kinds))]
    if header_line is None:
        headers += _header_of_numbers(rows, start, min(kinds), wanted, named=bool(headers))
        header = _best(headers, head, wanted, width)
        header = header or _header_in_comment(head, rows[start][0], separator, width)
    else:
        header = next((row for row in head if row[0] == header_line), None)

    last_heading = max((line for line, _ in headings + headers), default=0)
    rows = list(dropwhile(lambda row: row[0] <= last_heading or _is_rule(row[1]), rows))
    if not header:  # then a title in a column of labels is no row with missing values
        rows = [row for row in rows if any(map(is_value, _cells_in(row[1], kinds)))]
    data = [cells for _, cells in rows]

    names = []
    if header:
        names = _names(header[1], separator)
        _refuse_mismatch(header[0], names, mode(map(filled, foot)), data)
    names += [""] * (width - len(names))
    columns = [[cells[i] for cells in data if i < len(cells)] for i in range(len(names))]
    used = [i for i, column in enumerate(columns) if names[i] or filled(column)]
    counter = bool(header) and not names[0] and _counts_up(_whole_numbers(columns[0]))
    return Layout(names, rows[0][0], list(kinds), used, counter)


def _value_columns(foot: list[list[Cell]], width: int) -> dict[int, Kind]:
    """The columns that hold more values than words, and whether those are numbers or dates."""
    kinds: dict[int, Kind] = {}
    for i in range(width):
        count = Counter(kind_of(cells[i]) for cells in foot if len(cells) == width)
        if count["number"] + count["date"] > count["words"]:
            kinds[i] = "date" if count["date"] > count["number"] else "number"
    if not kinds:
        raise InputError("no column holds mostly numbers")
    return kinds


def _cells_in(cells: list[Cell], kinds: dict[int, Kind]) -> list[Cell]:
    return [cells[i] if i < len(cells) else "" for i in kinds]


def _is_data(cells: list[Cell], kinds: dict[int, Kind]) -> bool:
    """Whether a row is long enough, has a value, and has nothing out of place."""
    held = [kind_of(cell) for cell in _cells_in(cells, kinds)]
    in_place = all(kind in (due, "missing") for kind, due in zip(held, kinds.values(), strict=True))
    return len(cells) > max(kinds) and in_place and set(held) != {"missing"}


def _is_heading(cells: list[Cell], kinds: dict[int, Kind]) -> bool:
    """Whether a row has names where values are due, and no values. Dates can name numbers."""
    held = [kind_of(cell) for cell in _cells_in(cells, kinds)]
    has_value = any(kind == due for kind, due in zip(held, kinds.values(), strict=True))
    return not has_value and not runs_together(cells) and bool({"words", "date"} & set(held))


def _is_rule(cells: list[Cell]) -> bool:
    """Whether a row is all dashes, which underline a header or say that it has no units."""
    return not any(str(cell).strip("-") for cell in cells)


def _header_of_numbers(
    rows: list[Row], start: int, first: int, wanted: Sequence[str], named: bool
) -> list[Row]:
    """The header, down to row `start`, that has numbers for names; refused if it may be data.

    `first` is the first column of values, and `named` says that a header of words was found.
    """
    below = [_whole_numbers(cells) for _, cells in rows[start + 1 :][:100]]
    for line, cells in reversed(rows[: start + 1]):
        numbers = _whole_numbers(cells)
        labelled = cells[0] == "" or "words" in map(kind_of, cells)
        years = _are_years(numbers) and not any(map(_are_years, below))
        if labelled and years:  # name,1990,1991; below other names, maybe a birth and a death
            if not named or set(wanted) & set(map(str, numbers)):
                return [(line, cells)]
        elif named or len(cells) < len(rows[start][1]):
            continue
        elif kind_of(cells[first]) == "words" and str(cells[first])[0].isalpha():
            return [(line, cells)]  # dose,10,20,50
        elif cells[0] == "" and _counts_up(numbers):
            return [(line, cells)]  # the ,0,1 that pandas writes
        only_rise = _rise(numbers) and not any(map(_rise, below))
        if below and (years or (only_rise and (labelled or numbers[:2] == [0, 1]))):
            raise InputError(f"line {line} could hold names or data: {NAME_THE_HEADER}")
    return []


def _whole_numbers(cells: list[Cell]) -> list[int]:
    """The numbers among the cells, if all are written as whole numbers; else none."""
    texts = [str(cell) for cell in cells if kind_of(cell) == "number"]
    return [int(text) for text in texts] if all(map(str.isdecimal, texts)) else []


def _rise(numbers: list[int]) -> bool:
    return len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))


def _counts_up(numbers: list[int]) -> bool:
    return _rise(numbers) and numbers[0] <= 1 and numbers[-1] - numbers[0] < len(numbers)


def _are_years(numbers: list[int]) -> bool:
    steps = [1800 <= a < 2200 and 1 <= abs(b - a) <= 10 for a, b in pairwise(numbers)]
    return bool(steps) and all(steps)


def _best(headers: list[Row], head: list[Row], wanted: Sequence[str], width: int) -> Row | None:
    """The one with the wanted names; else, below the last blank line, the one most like names."""
    blank_lines_above = {line: line - count for count, (line, _) in enumerate(head, 1)}

    def merit(row: Row) -> tuple[int, ...]:
        line, cells = row
        # Units repeat, or stand in brackets, or are a dash.
        names = {_key(str(cell)) for cell in cells if str(cell)[:1] not in "([-"}
        found = sum(_key(name) in names for name in wanted)
        return found, blank_lines_above[line], len(cells) == width, len(names), line

    return max(headers, key=merit, default=None)


def _header_in_comment(head: list[Row], first_line: int, separator: str, width: int) -> Row | None:
    """numpy.savetxt writes its header as a comment, with a name for each column."""
    comments = [row for row in head if row[0] < first_line and is_comment(row[1])]
    # Spaces cut any sentence into words, so they prove nothing about one comment among several.
    if not comments or (separator == " " and len(comments) > 1):
        return None
    return comments[-1] if len(_names(comments[-1][1], separator)) == width else None


def _names(cells: list[Cell], separator: str) -> list[str]:
    """A header's cells as names, each on one line and safe to print."""
    names = []
    for cell in cells:
        text = str(cell).removesuffix(" 00:00:00")  # of a workbook's date
        names.append(" ".join("".join(c if c.isprintable() else " " for c in text).split()))
    if is_comment(cells):
        names[0] = names[0].lstrip("# ")
        if separator == " " and not names[0]:
            return names[1:]
    return names


def _refuse_mismatch(line: int, names: list[str], fields: int, data: list[list[Cell]]) -> None:
    """Each field needs a place in the header, and each name a field in at least one row."""
    count, longest = filled(list(names)), max(map(len, data))
    if len(names) < fields or count > longest:
        raise InputError(
            f"line {line}: the header has {count} names but the rows have {fields} fields, a "
            "mismatch that leaves it unclear which name goes with which column. Mend the header, "
            f"or {NAME_THE_HEADER}"
        )


def _key(name: str) -> str:
    return " ".join(name.split()).casefold()
