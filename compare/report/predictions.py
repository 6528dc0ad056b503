"""predictions.csv"""

import csv
import io
from collections.abc import Iterable
from typing import Any

from analytic import Posterior
from analytic.spec.validation import Array
from compare.checks.bands import LEVEL
from compare.inputs.tables.table import Labels
from compare.report.words import as_dates


def predictions_csv(posterior: Posterior, x: Array, labels: Labels) -> bytes:
    curve, observation = posterior.predict(x, noise=False), posterior.predict(x)
    outputs = {"mean": curve.mean}
    for kind, band in (("curve", curve), ("observation", observation)):
        low, high = band.interval(LEVEL)
        outputs |= {f"{kind}_low_{LEVEL * 100:.0f}": low, f"{kind}_high_{LEVEL * 100:.0f}": high}
    columns: list[Iterable[Any]] = [
        as_dates(values) if is_date else values.tolist()
        for values, is_date in zip(x.reshape(len(x), -1).T, labels.dates, strict=True)
    ]
    # A spreadsheet would run a name that starts like a formula; an apostrophe keeps it text.
    names = ["'" + name if name[:1] in "=+-@" else name for name in labels.x]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*(f"{name} (x)" if name in outputs else name for name in names), *outputs])
    writer.writerows(zip(*columns, *(values.tolist() for values in outputs.values()), strict=True))
    return text.getvalue().encode()
