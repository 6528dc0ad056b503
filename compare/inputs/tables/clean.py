"""Long tables of plain numbers, read by Arrow at some twenty times the speed of Python."""

from pathlib import Path

import numpy as np

from analytic.validation import MAX_MAGNITUDE, Array
from compare.inputs.tables.cells import Cell
from compare.inputs.tables.columns import SUMMARY
from compare.inputs.tables.dates import COMPACT
from compare.inputs.tables.layout import Layout
from compare.inputs.tables.numbers import missing_code, settled_marks

LONG_BYTES = 1_000_000  # below this, importing Arrow takes longer than it saves


def read_clean(
    path: Path, layout: Layout, chosen: list[int], separator: str, sample: list[Cell]
) -> Array | None:
    """The chosen columns; or None if any row needs the careful reader, which can name its line."""
    if separator in ("", " ") or path.stat().st_size <= LONG_BYTES:
        return None
    marks = set(settled_marks(sample))
    if "comma" in marks or (not marks and separator == ";"):  # 1.020 may be a thousand
        return None

    import pyarrow
    from pyarrow import csv

    names = [str(index) for index in range(len(layout.names))]
    wanted = [names[index] for index in chosen]
    types = {names[0]: pyarrow.string()} | dict.fromkeys(wanted, pyarrow.float64())
    try:
        table = csv.read_csv(
            path,
            csv.ReadOptions(skip_rows=layout.first_line - 1, column_names=names),
            csv.ParseOptions(delimiter=separator, quote_char=False),
            csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=["", "NA"]
            ),
        )
    except pyarrow.ArrowInvalid:
        return None
    if 0 not in chosen:  # a comment or a total would pass for data
        from pyarrow import compute

        doubtful = rf"#|^\W*({SUMMARY.pattern})\W*$"
        found = compute.match_substring_regex(table[names[0]], doubtful, ignore_case=True)
        if compute.any(found).as_py():
            return None
    values = np.array([table[name].to_numpy() for name in wanted])
    if np.isnan(values).all(axis=0).any() or (np.abs(values) > MAX_MAGNITUDE).any():
        return None
    for column in values:
        if missing_code(column) is not None or COMPACT.fullmatch(f"{np.fmax.reduce(column):.0f}"):
            return None
    return values
