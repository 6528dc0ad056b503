"""Wording and choices of what to show that figures, pages and the terminal share."""

from typing import TYPE_CHECKING

import numpy as np

from analytic.validation import Array

if TYPE_CHECKING:
    from compare.studies.comparison import Comparison


def weights_shown(comparison: "Comparison", most: int) -> list[int]:
    """All the weights or, if there are too many, those whose means are furthest off."""
    off = np.abs(comparison.sampling.weight_z)
    return sorted(np.argsort(-off, kind="stable")[:most].tolist())


def as_dates(days: Array) -> list[str]:
    """Days since 1970-01-01 as ISO dates, with times only if some value needs one."""
    moments = np.round(days * 86_400e3).astype("datetime64[ms]")
    unit = "D" if (days == np.round(days)).all() else "s"
    if (moments != moments.astype("datetime64[s]")).any():
        unit = "ms"
    return np.datetime_as_string(moments, unit=unit).tolist()  # type: ignore[call-overload]
