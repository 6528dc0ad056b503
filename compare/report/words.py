"""Wording and choices of what to show that figures, pages and the terminal share."""

from typing import TYPE_CHECKING

import numpy as np

from analytic.spec.validation import Array

if TYPE_CHECKING:
    from compare.studies.comparison import Comparison


def side_name(comparison: "Comparison") -> str:
    """A claim that has not been confirmed is not called exact."""
    judgement = comparison.judgement
    if judgement and comparison.fit and judgement.posterior is comparison.fit.posterior:
        return "Exact"
    return "Claimed"


def weights_shown(comparison: "Comparison", most: int) -> list[int]:
    """All the weights or, if there are too many, those whose means are furthest off."""
    sampling = comparison.sampling
    off = np.abs(sampling.weight_z) if sampling else np.zeros(len(comparison.target.m_N))
    return sorted(np.argsort(-off, kind="stable")[:most].tolist())


def as_dates(days: Array) -> list[str]:
    moments = np.round(days * 86_400e3).astype("datetime64[ms]")
    unit = "D" if (days == np.round(days)).all() else "s"
    if (moments != moments.astype("datetime64[s]")).any():
        unit = "ms"
    return np.datetime_as_string(moments, unit=unit).tolist()  # type: ignore[call-overload]
