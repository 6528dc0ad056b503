"""The report of `crosscheck samplers`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from compare.report import figures
from compare.report.document import Page, Picture, Section, Table

if TYPE_CHECKING:
    from compare.teaching.race import Entry


def race_page(entries: Sequence["Entry"], about: Sequence[str]) -> Page:
    rows = [
        (
            entry.label,
            f"{entry.seconds:.2g}",
            f"{entry.comparison.health.min_ess:,.0f}",
            f"{entry.ess_per_second:,.0f}",
            entry.comparison.verdict,
        )
        for entry in entries
    ]
    table = Table(("Sampler", "Seconds", "Effective draws", "A second", "Verdict"), rows, (1, 2, 3))
    why = [
        f"{entry.label}: {entry.comparison.explanation[0].split(' Run them')[0]}"
        for entry in entries
        if entry.comparison.verdict != "agree"
    ]
    errors = (
        "Errors of the means and sds against draws and seconds. Seconds include tuning, spread "
        "evenly over a chain's draws; ADVI's all come before its first draw."
    )
    pictures = [Picture("race-errors", errors, partial(figures.race_errors, entries))]
    if entries[0].comparison.exact.size > 1:
        paths = (
            "Each sampler's first draws of the most correlated weights, over the exact ellipses."
        )
        pictures.append(Picture("race-paths", paths, partial(figures.race_paths, entries)))
    sections = [
        Section("Model and data", about),
        Section("Results", table=table),
        *([Section("Why some do not agree", why)] if why else []),
        Section("Errors and paths", pictures=pictures),
    ]
    return Page("A race of samplers", sections)
