"""Does the model fit the data? A separate question from whether the two solutions agree."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, chdtr, ndtri

from analytic.exact.predictive import Predictive
from analytic.spec.validation import Array

LEVELS = (0.5, 0.8, 0.95)
FEWEST_ROWS = 8
UNLIKELY = 0.005  # a flaw is named only if it is this unlikely by chance, and large enough too


@dataclass(frozen=True, eq=False)
class Goodness:
    residuals: Array  # leave-one-out, as normal scores: standard normal if the model is right
    coverage: dict[float, float]  # level of the observation band: share of points inside
    flaw: str | None
    sentence: str


def assess_fit(held_out: Predictive, t: Array, position: Array) -> Goodness:
    """`held_out` predicts each t from the others; `position` orders the points along the curve."""
    z = (t - held_out.mean) / held_out.scale
    if held_out.dof < 1e4:  # beyond that, Student's t is normal
        tail = Predictive(np.zeros(1), np.ones(1), held_out.dof).cdf(-np.abs(z))
        z = -np.sign(z) * ndtri(np.maximum(tail, 1e-300))
    N = len(z)
    inside = {level: int((np.abs(z) <= ndtri((1 + level) / 2)).sum()) for level in LEVELS}
    coverage = {level: count / N for level, count in inside.items()}
    holds = f"the 95% observation band holds {coverage[0.95]:.0%} of held-out points"
    rms = float(np.sqrt(np.mean(z**2)))
    size = f"held-out errors are {rms:.2f} times as large as the model expects, and {holds}"
    chance = chdtr(N, N * rms**2)
    ordered = z[np.argsort(position, kind="stable")]

    if rms > 1.25 and 1 - chance < UNLIKELY:
        flaw, sentence = "too narrow", f"The model does not fit; its bands are too narrow: {size}."
    elif N < FEWEST_ROWS:
        flaw, sentence = None, f"With N = {N} there are too few points to tell if the model fits."
    elif rms < 0.8 and chance < UNLIKELY:
        flaw, sentence = "too wide", f"The bands are too wide: {size}."
    elif _neighbours_alike(ordered):
        flaw = "pattern"
        sentence = f"The model misses a pattern: neighbouring residuals are alike, though {holds}."
    elif _neighbours_alike(np.abs(ordered)):
        flaw = "uneven noise"
        sentence = (
            "The noise is not constant, so the bands are too wide in some places and too narrow "
            f"in others, though overall {holds}."
        )
    elif coverage[0.95] < 0.93 and bdtr(inside[0.95], N, 0.95) < UNLIKELY:
        flaw, sentence = "outliers", f"The noise has heavier tails than the model's: {holds}."
    else:
        flaw, sentence = None, f"The model fits as far as this test can tell: {holds}."
    return Goodness(z, coverage, flaw, sentence)


def _neighbours_alike(values: Array) -> bool:
    centred = values - values.mean()
    threshold = max(0.15, -ndtri(UNLIKELY) / np.sqrt(len(values)))
    return bool(centred[1:] @ centred[:-1] > threshold * (centred @ centred))
