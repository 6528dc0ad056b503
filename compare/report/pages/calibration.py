"""The report of `crosscheck calibrate`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from compare.report import figures
from compare.report.document import Page, Picture, Section
from compare.report.pages.parts import checks_section

if TYPE_CHECKING:
    from compare.studies.calibration import Calibration


def calibration_page(calibration: "Calibration", about: Sequence[str]) -> Page:
    """`about` is the model, in words."""
    caption = "The ECDF of each quantity's ranks, less the uniform one, in a simultaneous band."
    picture = Picture("calibration", caption, partial(figures.ecdf_differences, calibration))
    sections = [
        Section("Ranks", pictures=[picture]),
        Section("Model", about),
        checks_section(calibration.findings),
    ]
    return Page(
        "Simulation-based calibration", sections, calibration.verdict, calibration.explanation
    )
