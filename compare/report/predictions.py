"""predictions.csv, and what the report says about it."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from analytic.validation import Array
from compare.checks.bands import LEVEL
from compare.inputs.tables.table import Labels
from compare.report.words import as_dates
from compare.studies.extrapolation import extrapolated
from compare.studies.fitting import Fit

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def predictions_csv(fit: Fit, points: Array, labels: Labels) -> bytes:
    """A row for each point: x, the mean, both bands, and 1 if it lies beyond the data, else 0."""
    curve, observation = fit.posterior.predict(points, noise=False), fit.posterior.predict(points)
    outputs: dict[str, Any] = {"mean": curve.mean}
    for kind, band in (("curve", curve), ("observation", observation)):
        low, high = band.interval(LEVEL)
        outputs[f"{kind}_low_{LEVEL * 100:.0f}"] = low
        outputs[f"{kind}_high_{LEVEL * 100:.0f}"] = high
    outputs["extrapolated"] = extrapolated(points, fit.x).astype(int)

    columns: list[Iterable[Any]] = []
    for values, is_date in zip(points.reshape(len(points), -1).T, labels.dates, strict=True):
        columns.append(as_dates(values) if is_date else values.tolist())
    columns += [values.tolist() for values in outputs.values()]

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*(_heading(name, outputs) for name in labels.x), *outputs])
    writer.writerows(zip(*columns, strict=True))
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII can spare other readers.
    content = text.getvalue()
    return content.encode("ascii" if content.isascii() else "utf-8-sig")


def _heading(name: str, taken: Iterable[str]) -> str:
    if name in taken:
        return f"{name} (x)"
    if name.startswith(FORMULA_STARTS):  # a spreadsheet would run it; an apostrophe keeps it text
        return f"'{name}"
    return name


def extrapolation_note(points: Array, x: Array) -> list[str]:
    """One sentence if any of the points that the user asked for lies beyond the data x."""
    count = int(extrapolated(points, x).sum())
    if count == 0:
        return []
    return [
        f"Beyond the data: {count:,} of the {len(points):,} predictions, marked as extrapolated in "
        "predictions.csv. No band can vouch for the curve where nobody has seen it."
    ]
