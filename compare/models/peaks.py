"""Find every peak of the hyperparameters' density that matters, or refuse.

An integral cannot tell that it has missed a peak. So the search looks wherever the prior has mass,
and wherever the user's draws have been, as finely as the density's own roughness asks for.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter

from analytic.validation import Array, Indices, InputError
from compare.models.conditional import SMALL, Conditional
from compare.models.quadrature import Quadrature, mix
from compare.models.regression import Regression, refusal

LogDensity = Callable[[Array], Array]
LIMIT_IF_TRANSFORMED = 100.0  # on |u|: exp(100) = 3e43
LIMIT_IF_PLAIN = 1e15
NEGLIGIBLE = 30.0  # nats below the highest peak
SAME_PEAK = 0.2  # nats
SURVEY_POINTS = 21  # along each axis
LINE_POINTS = 81  # about the highest peak, and as many again at the prior's quantiles
MAX_LINE_POINTS = 12_000
SMOOTH = 3  # a line with more summits than this is scanned again, twice as finely
MOST_STARTS = 6
MOST_ROUNDS = 40
REACH = 2.5 ** np.arange(-3, 3)


@dataclass(frozen=True, eq=False)
class Peak:
    u: Array
    width: Array  # about an sd, along each axis with the other held fixed
    log_density: float


def limits_of(regression: Regression) -> Array:
    """How far from zero each u may go."""
    transformed = [one.transformed for one in regression.hyperparameters for _ in one.labels]
    return np.where(transformed, LIMIT_IF_TRANSFORMED, LIMIT_IF_PLAIN)


def find_peaks(conditional: Conditional, seen: Array) -> list[Peak]:
    """The peaks that matter, highest first. `seen` holds any further values of u to look at.

    A coarse survey gives the first. Finer scans then go through the best, along each axis.
    Raises InputError if the density is nowhere, or too rough to search.
    """
    regression, limits = conditional.regression, limits_of(conditional.regression)
    prior, seen = (u[(np.abs(u) <= limits).all(axis=1)] for u in (regression.prior_draws, seen))
    peaks = _survey(conditional, prior, seen)
    if not peaks:
        _require_a_prior(conditional)
        raise undetermined(conditional, np.full(regression.K, 0.5))

    # A feature may be narrow only at some values of the others, as a line is at a small width.
    elsewhere = conditional.rereads and regression.K > 1 and 0 < regression.M < SMALL and len(prior)
    anchors = list(np.quantile(prior, [0.05, 0.95], axis=0)) if elsewhere else []
    rough: set[int] = set()
    for attempt in range(3):
        best = max(peaks, key=lambda peak: peak.log_density)
        for k in range(regression.K):
            values = _places(conditional, best, k, prior, seen)
            for through in [best.u, *anchors][: None if attempt == 0 else 1]:
                if _scan(conditional, through, k, values, peaks) and through is best.u:
                    rough.add(k)
        if max(peak.log_density for peak in peaks) < best.log_density + 3:
            break
    peaks += _prior_spikes(conditional, best, prior)
    if len(rough) > 1:
        raise _too_rough(regression, sorted(rough))
    peaks.sort(key=lambda peak: -peak.log_density)
    return [peak for peak in peaks if peak.log_density > peaks[0].log_density - NEGLIGIBLE]


def has_peak_beyond(conditional: Conditional, quadrature: Quadrature, seen: Array) -> bool:
    """Whether the density at some of these draws is far above that at the nodes around them.

    The draws may then have found a peak that the search has missed.
    """
    points = seen[np.isfinite(seen).all(axis=1)][:: len(seen) // 200 + 1]
    if not len(points):
        return False
    u, heights = quadrature.u, np.nan_to_num(quadrature.nodes.log_density.ravel(), nan=-np.inf)
    unit = mix(quadrature.weights, u, 0 * u)[1] + 1e-300
    for point, height in zip(points, conditional.log_density(points), strict=True):
        around = np.argsort((((u - point) / unit) ** 2).sum(axis=1))[: 2 ** u.shape[1]]
        if height > max(heights[around].max() + 0.5, heights.max() - NEGLIGIBLE):
            return True
    return False


def _survey(conditional: Conditional, prior: Array, seen: Array) -> list[Peak]:
    """The peaks above the highest points of a coarse grid or, in more dimensions, of the prior."""
    limits = limits_of(conditional.regression)
    axes = [np.sinh(np.linspace(-1, 1, SURVEY_POINTS) * np.arcsinh(limit)) for limit in limits]
    if len(axes) <= 2:
        grid = tensor_grid(axes)
        points = grid.reshape(-1, len(axes))
        heights = conditional.log_density(points)
        around = maximum_filter(heights.reshape(grid.shape[:-1]), size=3, mode="nearest")
        heights[heights < around.ravel()] = -np.inf
    else:
        points = np.vstack([np.transpose(axes), prior[:LINE_POINTS]])
        heights = conditional.log_density(points)
    starts = [(points[i], heights[i]) for i in _highest(heights, MOST_STARTS)]
    if len(seen):
        points = seen[:: len(seen) // 500 + 1]
        heights = conditional.log_density(points)
        starts += [(points[i], heights[i]) for i in _highest(heights, 1)]
    return [
        _climb(conditional.log_density, Peak(u, np.maximum(np.abs(u) / 8, 0.25), height), limits)
        for u, height in starts
    ]


def _highest(heights: Array, count: int) -> Indices:
    order = np.argsort(-heights)[:count]
    return order[np.isfinite(heights[order])]


def _places(conditional: Conditional, best: Peak, k: int, prior: Array, seen: Array) -> Array:
    """Values of u[k]: about the best peak, and at the quantiles of both kinds of draws."""
    unit = max(4.0, 20 * best.width[k])
    places = [best.u[k] + unit * np.sinh(np.linspace(-3, 3, LINE_POINTS))]
    levels = np.linspace(0, 1, LINE_POINTS)
    places += [np.quantile(u[:, k], levels, method="nearest") for u in (prior, seen) if len(u)]
    values = np.unique(np.concatenate(places))
    return values[np.abs(values) <= limits_of(conditional.regression)[k]]


def _prior_spikes(conditional: Conditional, best: Peak, prior: Array) -> list[Peak]:
    """Peaks of the prior that are narrower than the best. The nodes must resolve those too."""
    spikes = []
    for k, limit in enumerate(limits_of(conditional.regression) if len(prior) else ()):

        def log_prior(values: Array, k: int = k) -> Array:
            return conditional.log_prior(_line(best.u, k, values.ravel()))

        drawn = np.unique(prior[:, k])
        heights = log_prior(drawn)
        for i in _summits(heights, 0.0)[:MOST_STARTS]:
            start = Peak(drawn[[i]], drawn[[i + 1]] - drawn[[i - 1]], heights[i])
            found = _climb(log_prior, start, np.array([limit]))
            if found.width[0] < best.width[k]:
                u, width = _line(best.u, k, found.u), _line(best.width, k, found.width)
                spikes.append(Peak(u[0], width[0], float(conditional.log_density(u)[0])))
    return spikes


def _scan(
    conditional: Conditional, through: Array, k: int, values: Array, peaks: list[Peak]
) -> bool:
    """Add the peaks above one line's summits to `peaks`. Returns whether the line is rough."""
    found, before = conditional.with_rounding(_line(through, k, values)), 0
    while True:
        heights, rounding = found
        clear = np.where(rounding < 1e-8, heights, np.nan)  # rounding makes summits of its own
        count = len(_summits(clear, 1e-3))
        if count <= SMOOTH or count < 1.15 * before:
            break
        if 2 * len(values) > MAX_LINE_POINTS:
            raise _too_rough(conditional.regression, [k])
        between, middles = np.arange(1, len(values)), (values[1:] + values[:-1]) / 2
        more = conditional.with_rounding(_line(through, k, middles))
        values, found = np.insert(values, between, middles), np.insert(found, between, more, axis=1)
        before = count

    limits, spacing = limits_of(conditional.regression), np.gradient(values)
    summits = _summits(heights, 100 * rounding[1:-1])
    for rank, i in enumerate(summits[np.argsort(-heights[summits])]):
        u = _line(through, k, values[[i]])[0]
        near = [peak for peak in peaks if (np.abs(u - peak.u) <= peak.width).all()]
        if any(abs(heights[i] - peak.log_density) < SAME_PEAK for peak in near):
            continue
        width = max(peaks, key=lambda peak: peak.log_density).width.copy()
        width[k] = spacing[i]
        start = Peak(u, width, heights[i])
        if rank < MOST_STARTS:
            peaks.append(_climb(conditional.log_density, start, limits))
        elif count > SMOOTH:
            peaks.append(start)
    return count > SMOOTH


def _line(through: Array, k: int, values: Array) -> Array:
    points = np.tile(through, (len(values), 1))
    points[:, k] = values
    return points


@np.errstate(invalid="ignore")
def _summits(heights: Array, margin: Array | float) -> Indices:
    """The points that stand more than `margin` above both their neighbours."""
    rise = heights[1:-1] - np.maximum(heights[:-2], heights[2:])
    return 1 + np.flatnonzero(rise > margin + 1e-10 * np.abs(heights[1:-1]))


def _climb(log_density: LogDensity, start: Peak, limits: Array) -> Peak:
    """Try steps of several lengths along each axis in turn, until no step gains much."""
    u, width, height = start.u, start.width.copy(), start.log_density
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


def tensor_grid(axes: list[Array]) -> Array:
    """Every combination of values: shape (*lengths, K). With no axes, one point with no values."""
    if not axes:
        return np.zeros(0)
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


def _too_rough(regression: Regression, axes: list[int]) -> InputError:
    names = " and ".join(repr(regression.labels[regression.M + k]) for k in axes)
    return refusal(
        f"its density has more peaks along {names} than a search is sure to find, as when a "
        "narrow feature moves through the data. Give a prior that says where the feature is"
    )


def _require_a_prior(conditional: Conditional) -> None:
    regression = conditional.regression
    u = np.repeat(np.linspace(-10, 10, 41)[:, None], regression.K, axis=1)
    if not np.isfinite(conditional.log_prior(u)).any():
        names = " and ".join(map(repr, regression.labels[regression.M :]))
        raise refusal(
            f"PyMC's own log prior for {names} is not finite. Check the parameters, and write "
            "them as floats: small integers can overflow, as in Uniform(-100, 100)"
        )


def undetermined(conditional: Conditional, u: Array) -> InputError:
    """For a model whose Gaussian cannot be found at u."""
    if conditional.regression.M == 0:
        return refusal("its density is nowhere finite. Check that each sd is positive")
    if conditional.regression.proper:
        return refusal(
            "it is beyond double precision: the data are far larger than their noise, or the "
            "weights are all but redundant. Centre and scale the data, or give firmer priors"
        )
    label = conditional.regression.labels[conditional.loosest_weight(u)]
    return refusal(
        f"its posterior is improper, or beyond double precision: neither the data nor the prior "
        f"pin down {label!r} apart from the other weights. Give it a firmer prior"
    )
