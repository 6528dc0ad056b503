"""Long tables of plain numbers, read by Arrow at some twenty times the speed of Python."""

from pathlib import Path

import numpy as np

from analytic.spec.validation import MAX_MAGNITUDE, Array
from compare.inputs.tables.cells import SENTINELS
from compare.inputs.tables.layout import Layout


def read_clean(path: Path, layout: Layout, chosen: list[int], separator: str) -> Array | None:
    """The chosen columns; or None if any row needs the careful reader, which can name its line."""
    import pyarrow
    from pyarrow import csv

    names = [str(index) for index in range(len(layout.names))]
    wanted = [names[index] for index in chosen]
    types = {names[0]: pyarrow.binary()} | dict.fromkeys(wanted, pyarrow.float64())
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
    if 0 not in chosen:  # a row that is commented out would pass for data
        from pyarrow import compute

        if compute.any(compute.match_substring(table[names[0]], "#")).as_py():
            return None
    values = np.array([table[name].to_numpy() for name in wanted])
    blank = np.isnan(values).all(axis=0).any()
    doubtful = (np.abs(values) > MAX_MAGNITUDE).any() or np.isin(values, SENTINELS).any()
    low, high = np.fmin.reduce(values, 1), np.fmax.reduce(values, 1)
    dated = any(((low >= 1800 * unit) & (high < 2200 * unit)).any() for unit in (100, 10_000))
    return None if blank or doubtful or dated else values
