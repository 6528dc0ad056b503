"""The report of `crosscheck samplers`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from compare.report import figures
from compare.report.document import Notation, Page, Picture, Section, Table

if TYPE_CHECKING:
    from compare.teaching.race import Entry

ERRORS = (
    "Errors of the means and sds against draws and seconds. Seconds include tuning, spread evenly "
    "over a chain's draws; ADVI's all come before its first draw."
)
PATHS = "Each sampler's first draws of the most correlated weights, over the exact ellipses."
ONE_ALONE = (
    "The race always samples the textbook form. For one sampler's full report, or to change the "
    "form, use: crosscheck run --sampler NAME --form textbook (or rotated)."
)
ADVI_MEANS = Notation(
    "ADVI's means can beat those of exact draws, and that is its fault at work. It finds the "
    "centre of a Gaussian posterior (PRML 10.1.2), and the mean of n draws of spread s scatters by "
    "s/sqrt(n). Draws that are too narrow scatter less, until the optimiser's own error takes "
    "over. The error of its sds shows the price."
)


def race_page(entries: Sequence["Entry"], about: Sequence[str]) -> Page:
    """`about` is the data and the model, in words."""
    sections = [Section("Model and data", about), Section("Results", table=_results(entries))]
    reasons = [
        f"{entry.label}: {entry.comparison.explanation[0]}"
        for entry in entries
        if entry.comparison.verdict != "agree"
    ]
    if reasons:
        sections.append(Section("Why some do not agree", [*reasons, ONE_ALONE]))
    pictures = [Picture("race-errors", ERRORS, partial(figures.race_errors, entries))]
    if entries[0].comparison.exact.size > 1:
        pictures.append(Picture("race-paths", PATHS, partial(figures.race_paths, entries)))
    remarks = [ADVI_MEANS for entry in entries if entry.name == "advi" and entry.too_narrow]
    sections.append(Section("Errors and paths", remarks, pictures=pictures))
    return Page("A race of samplers", sections)


def _results(entries: Sequence["Entry"]) -> Table:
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
    return Table(
        ("Sampler", "Seconds", "Effective draws", "Per second", "Verdict"), rows, (1, 2, 3)
    )
