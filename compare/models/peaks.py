"""Find the peaks of a density over one or two scales, so that a quadrature can be laid on them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter

from analytic.validation import Array

LogDensity = Callable[[Array], Array]

NEGLIGIBLE = 30.0  # nats below the highest peak
SURVEY_POINTS = 21  # along each axis
LINE_POINTS = 161
MOST_STARTS = 6
MOST_ROUNDS = 40
REACH = 2.5 ** np.arange(-3, 3)


@dataclass(frozen=True, eq=False)
class Peak:
    u: Array
    width: Array  # about an sd, along each axis with the other held fixed
    log_density: float


def tensor_grid(axes: list[Array]) -> Array:
    """Every combination of values: shape (*lengths, K). With no axes, one point with no values."""
    if not axes:
        return np.zeros(0)
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


def find_peaks(log_density: LogDensity, limits: Array) -> list[Peak]:
    """The peaks that matter with |u| < limits, highest first; none if the density is nowhere.

    A coarse survey gives the first. Finer scans then go through the best, along each axis.
    """
    axes = [np.sinh(np.linspace(-1, 1, SURVEY_POINTS) * np.arcsinh(limit)) for limit in limits]
    peaks = _climb_from_summits(log_density, axes, limits, [])
    if not peaks:
        return []
    best = max(peaks, key=lambda peak: peak.log_density)
    for k, limit in enumerate(limits):
        axes = [np.array([value]) for value in best.u]
        unit = max(4.0, 20 * best.width[k])
        axes[k] = best.u[k] + unit * np.sinh(np.linspace(-3, 3, LINE_POINTS))
        axes[k] = axes[k][np.abs(axes[k]) <= limit]
        peaks = _climb_from_summits(log_density, axes, limits, peaks)
    peaks.sort(key=lambda peak: -peak.log_density)
    return [peak for peak in peaks if peak.log_density > peaks[0].log_density - NEGLIGIBLE]


def _climb_from_summits(
    log_density: LogDensity, axes: list[Array], limits: Array, known: list[Peak]
) -> list[Peak]:
    """`known`, and the peak above each point of a grid that is as high as its neighbours."""
    grid = tensor_grid(axes)
    points = grid.reshape(-1, len(axes))
    values = log_density(points)
    neighbours = maximum_filter(values.reshape(grid.shape[:-1]), size=3, mode="nearest").ravel()
    summits = np.flatnonzero((values == neighbours) & np.isfinite(values))
    peaks = list(known)
    for i in summits[np.argsort(-values[summits])][:MOST_STARTS]:
        if not any((points[i] == peak.u).all() for peak in peaks):
            peaks.append(_climb(log_density, points[i], values[i], limits))
    return peaks


def _climb(log_density: LogDensity, start: Array, height: float, limits: Array) -> Peak:
    """Try steps of several lengths along each axis in turn, until no step gains much."""
    u, width = start.copy(), np.maximum(np.abs(start) / 8, 0.25)
    for _ in range(MOST_ROUNDS):
        settled = True
        for k, limit in enumerate(limits):
            steps = width[k] * REACH
            trials = np.tile(u, (2 * len(steps), 1))
            trials[:, k] = np.clip(u[k] + np.append(steps, -steps), -limit, limit)
            values = log_density(trials)
            best = int(np.argmax(values))
            if values[best] > height + 0.05:
                u, height, settled = trials[best], values[best], False
                width[k] = steps[best % len(steps)]
                continue
            # One sd from its peak, a Gaussian's log density has fallen by 1/2.
            fallen = height - values.reshape(2, -1).min(axis=0) > 0.5
            width[k] = min(steps[np.argmax(fallen)] if fallen.any() else steps[-1], limit)
            if fallen[0] or (not fallen.any() and width[k] < limit):
                settled = False
        if settled:
            break
    return Peak(u, width, float(height))
