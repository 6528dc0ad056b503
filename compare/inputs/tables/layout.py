"""Where a table's header and data begin, below whatever titles and comments there are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from analytic.spec.validation import InputError
from compare.inputs.tables.cells import is_missing, is_value
from compare.inputs.tables.rows import Row, is_comment


@dataclass(frozen=True)
class Layout:
    names: list[str]  # "" where a column has none
    first_line: int  # of the data
    value_columns: list[int]
    used_columns: list[int]  # those with anything in them

    def label(self, index: int) -> str:
        return self.names[index] or f"column {index + 1}"

    def listing(self) -> str:
        shown = ", ".join(repr(self.label(i)) for i in self.used_columns[:40])
        return shown + (", ..." if len(self.used_columns) > 40 else "")

    def matches(self, wanted: str) -> list[int]:
        exact = [i for i, name in enumerate(self.names) if name == wanted]
        return exact or [i for i in range(len(self.names)) if _key(self.label(i)) == _key(wanted)]

    def find(self, wanted: str) -> int:
        """A column by its name, in any letter case, or by its number from 1."""
        found = self.matches(wanted)
        if len(found) > 1:
            numbers = " and ".join(str(i + 1) for i in found)
            raise InputError(f"columns {numbers} are both called {wanted!r}: give a number instead")
        if found:
            return found[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return int(wanted) - 1
        raise InputError(f"there is no column {wanted!r}; the columns are {self.listing()}")


def _key(name: str) -> str:
    return " ".join(name.split()).casefold()


def filled(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)


def find_layout(head: list[Row], wanted: Sequence[str], padded: bool) -> Layout:
    """`padded` says that cells have fixed places, as in a workbook, so rows cannot be shifted."""
    rows = [(line, cells) for line, cells in head if filled(cells) and not is_comment(cells)]
    numeric = [cells for _, cells in rows if any(map(is_value, cells))]
    if not numeric:
        raise InputError("there are no rows of numbers" if rows else "the table is empty")
    foot = numeric[len(numeric) // 2 :]
    width = max(map(len, foot)) if padded else Counter(map(len, foot)).most_common(1)[0][0]
    values = [
        i
        for i in range(width)
        if 2 * sum(is_value(cells[i]) for cells in foot if i < len(cells))
        > sum(not is_missing(cells[i]) for cells in foot if i < len(cells))
    ]
    if not values:
        raise InputError("no column holds mostly numbers")

    def at_values(cells: list[str]) -> list[str]:
        return [cells[i] if i < len(cells) else "" for i in values]

    def is_text(cell: str) -> bool:
        return not is_value(cell) and not is_missing(cell)

    def is_data(cells: list[str]) -> bool:
        whole = padded or len(cells) > values[-1]
        return whole and any(map(is_value, cells)) and not any(map(is_text, at_values(cells)))

    def is_names(cells: list[str]) -> bool:
        return sum(bool(cell.strip()) for cell in cells) >= min(2, len(values))

    start = next((i for i, (_, cells) in enumerate(rows) if is_data(cells)), len(rows))
    above = [row for row in rows[:start] if is_names(row[1]) and any(map(is_text, row[1]))]
    # A header is all text or, as in "year,2019,2020", at least starts with it.
    headers = [row for row in above if not any(map(is_value, at_values(row[1])))]
    headers = headers or [row for row in above if is_text(at_values(row[1])[0])]
    if not headers and _numbered_header(rows):
        headers = rows[:1]
    if headers:
        first_line = headers[-1][0] + 1
    else:
        first_line = next(n for n, cells in rows if any(map(is_value, at_values(cells))))
        comments = [row for row in head if row[0] < first_line and is_comment(row[1])]
        for line, cells in comments[-1:]:  # numpy.savetxt writes its header as a comment
            names = [cells[0].lstrip("# "), *cells[1:]]
            names = names[1:] if len(names) == width + 1 and not names[0] else names
            headers = [(line, names)] if len(names) == width else []

    line, names = _pick_header(headers, wanted) if headers else (0, [])
    data = [cells for n, cells in rows if n >= first_line]
    fields = Counter(map(filled, foot)).most_common(1)[0][0]
    if names and not padded and (len(names) < fields or filled(names) > max(map(len, foot))):
        _refuse_mismatch(line, names, fields, max(map(len, foot)), data)
    names = [_printable(name) for name in names] + [""] * (width - len(names))
    used = [
        i
        for i, name in enumerate(names)
        if name or any(i < len(cells) and cells[i].strip() for cells in data)
    ]
    return Layout(names, first_line, values, used)


def _numbered_header(rows: list[Row]) -> bool:
    """A first row such as "site,2019,2020", or the ",0,1" that pandas writes."""

    def counts_up(cells: list[str]) -> bool:
        first, *rest = (cell.strip() for cell in cells)
        if is_value(first) or len(rest) < 2 or not all(map(str.isdecimal, rest)):
            return False
        start = int(rest[0])
        in_order = [int(cell) for cell in rest] == list(range(start, start + len(rest)))
        return in_order and (1800 <= start < 2200 if first else start == 0)

    return len(rows) > 1 and counts_up(rows[0][1]) and not counts_up(rows[1][1])


def _refuse_mismatch(
    line: int, names: list[str], fields: int, longest: int, data: list[list[str]]
) -> None:
    if len(names) >= fields and any(len(cells) >= filled(names) for cells in data):
        return  # the last columns are optional, and some row does fill them
    count = fields if len(names) < fields else longest
    raise InputError(
        f"line {line}: the header has {filled(names)} names but the rows have {count} fields, a "
        "mismatch that leaves it unclear which name goes with which column. Mend the header"
    )


def _pick_header(headers: list[Row], wanted: Sequence[str]) -> Row:
    """The last line of names, unless it gives units, or another has the names asked for."""
    keys = {_key(name) for name in wanted}
    named = [row for row in headers if keys and keys <= set(map(_key, row[1]))]
    plain = [row for row in headers if not all(cell.strip()[:1] in "([" for cell in row[1])]
    return (named or plain or headers)[-1]


def _printable(name: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in name).split())
