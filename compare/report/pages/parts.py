"""Pieces that several pages share."""

from collections.abc import Sequence

import numpy as np

from compare.checks.finding import Finding
from compare.report.document import Section, Table

WEIGHTS_LISTED = 30


def number(value: float, scale: float) -> str:
    """Enough digits to show a hundredth of `scale`."""
    if not np.isfinite(value + scale) or scale <= 0:
        return f"{value:.4g}"
    if 1e-3 <= scale and abs(value) < 1e7:
        return f"{value:z.{max(2 - int(np.floor(np.log10(scale))), 0)}f}"
    return f"{value:.{int(np.clip(np.log10(max(abs(value) / scale, 1)) + 3, 3, 8))}g}"


def checks_section(findings: Sequence[Finding]) -> Section:
    """A table with a row for each check."""
    rows = [(finding.name, finding.status, finding.detail) for finding in findings]
    return Section("Checks", table=Table(("Check", "Result", "Detail"), rows))
