"""Integrate the hyperparameters out, by the trapezoid rule on a grid refined until it settles.

Along each axis the nodes are u = centre + unit sinh(v), for equally spaced v: close together at
the peak, and far apart in the tails. For a smooth density the rule's error falls exponentially
with the number of nodes, so the change on dropping every other node is a generous bound on it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import binary_dilation, maximum_filter
from scipy.special import logsumexp, ndtr

from analytic.validation import Array, Mask
from compare.models.conditional import Conditional, Nodes
from compare.models.regression import refusal

TOLERANCE = 1e-6  # in posterior sds, and in nats of evidence
MAX_ROUNDING = 1e-4
NEGLIGIBLE_SHARE = 1e-13
EDGE_SHARE = 1e-7  # an integrand that is still this large where the grid ends has not fallen off
FIRST_STEP = 0.6
LIMIT_IF_TRANSFORMED = 100.0  # on |u|: exp(100) = 3e43
LIMIT_IF_PLAIN = 1e15
MAX_NODES = 150_000
MAX_WORK = 5e10  # nodes x rows x weights^2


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


@dataclass(frozen=True, eq=False)
class Axis:
    centre: float
    unit: float
    v: Array  # equally spaced

    @property
    def u(self) -> Array:
        return self.u_at(self.v)

    def u_at(self, v: Array) -> Array:
        return self.centre + self.unit * np.sinh(v)

    def v_at(self, u: Array) -> Array:
        return np.arcsinh((u - self.centre) / self.unit)

    def spacing(self, v: Array) -> Array:
        """The distance in u between nodes, near v."""
        return self.unit * np.cosh(v) * (self.v[1] - self.v[0])


@dataclass(frozen=True, eq=False)
class Quadrature:
    """The Gaussians at the nodes of a grid, and the mixture that they make."""

    axes: list[Axis]
    nodes: Nodes  # with a leading axis for each hyperparameter

    @cached_property
    def u(self) -> Array:
        """The nodes in a list, as `weights`, `means` and `sds` have them: shape (n, K)."""
        grid = tensor_grid([axis.u for axis in self.axes])
        return grid.reshape(self.nodes.log_density.size, len(self.axes))

    @cached_property
    def log_masses(self) -> Array:
        """ln of each node's share of the evidence, in the grid's shape."""
        areas = tensor_grid([axis.spacing(axis.v) for axis in self.axes]).prod(axis=-1)
        return np.where(self.nodes.trusted, self.nodes.log_density + np.log(areas), -np.inf)

    @cached_property
    def log_evidence(self) -> float:
        return float(logsumexp(self.log_masses))

    @cached_property
    def weights(self) -> Array:
        return np.exp(self.log_masses - self.log_evidence).ravel()

    @property
    def peak(self) -> Array:
        """The u of the heaviest node."""
        return self.u[np.argmax(self.weights)]

    @property
    def means(self) -> Array:
        return self.nodes.mean.reshape(len(self.u), -1)

    @property
    def sds(self) -> Array:
        return self.nodes.sd.reshape(len(self.u), -1)

    def thinned(self, k: int) -> "Quadrature":
        """The same with every other node along axis k."""
        return self.part(k, slice(None, None, 2))

    def part(self, k: int, kept: slice) -> "Quadrature":
        axes = list(self.axes)
        axes[k] = replace(axes[k], v=axes[k].v[kept])
        index = (*[slice(None)] * k, kept)
        return Quadrature(axes, Nodes(*(array[index] for array in self.nodes.arrays())))

    @cached_property
    def edge(self) -> Mask:
        """The last nodes before the grid ends, or before arithmetic can no longer be trusted."""
        if not self.axes:
            return np.zeros(1, dtype=bool)
        return binary_dilation(~self.nodes.trusted, border_value=1).ravel()

    def shares(self, means: Array, sds: Array, power: int) -> Array:
        """Each node's share of each column's absolute moment about the peak: shape (n, columns)."""
        distance = np.hypot(means - means[np.argmax(self.weights)], sds)
        integrand = self.weights[:, None] * distance**power
        return integrand / np.maximum(integrand.sum(axis=0), np.finfo(float).tiny)

    def moments(self, means: Array, sds: Array) -> tuple[Array, Array]:
        """The mean and sd of the mixture, given those of some columns at each node.

        A moment whose integral runs past the edge is not given: an sd is infinite if its
        integrand is still large there, and otherwise, as a mean always is, NaN.
        """
        mean, sd = _mix(self.weights, means, sds)
        first, second = (self.shares(means, sds, power)[self.edge].sum(axis=0) for power in (1, 2))
        mean[first > EDGE_SHARE] = np.nan
        sd[second > EDGE_SHARE] = np.nan
        sd[second * len(self.weights) ** (1 / max(len(self.axes), 1)) > 0.5] = np.inf
        return mean, sd

    def errors(self, means: Array, sds: Array) -> Array:
        """For each axis, the most that dropping every other node changes any answer."""
        mean, sd = self.moments(means, sds)
        judged = np.isfinite(sd) & (sd > 1e-12 * np.abs(mean))
        errors = np.zeros(len(self.axes))
        for k in range(len(self.axes)):
            thinned = self.thinned(k)
            positions = np.arange(len(self.u)).reshape(self.log_masses.shape)
            kept = positions[(*[slice(None)] * k, slice(None, None, 2))].ravel()
            rough_mean, rough_sd = _mix(thinned.weights, means[kept], sds[kept])
            changes = np.maximum(np.abs(rough_mean - mean), np.abs(rough_sd - sd))[judged]
            # Quantiles need the Gaussians of neighbouring nodes to overlap.
            gaussian = judged & (sds[np.argmax(self.weights)] > 0)
            with np.errstate(all="ignore"):
                below = np.nan_to_num(ndtr((mean + sd - means) / sds)[:, gaussian])
            overlap = np.abs(thinned.weights @ below[kept] - self.weights @ below) / 100
            evidence = abs(thinned.log_evidence - self.log_evidence)
            errors[k] = np.max([evidence, *(changes / sd[judged]), *overlap])
        return np.nan_to_num(errors, nan=np.inf)

    @cached_property
    def rounding(self) -> float:
        return float(self.weights @ self.nodes.rounding.ravel())

    @cached_property
    def error(self) -> float:
        """A bound on the error of any mean or sd, in sds, and of the log evidence."""
        lost = self.weights[self.edge].sum()
        return float(max(*self.errors(self.means, self.sds), lost, self.rounding))


def _mix(weights: Array, means: Array, sds: Array) -> tuple[Array, Array]:
    mean = weights @ means
    return mean, np.sqrt(weights @ ((means - mean) ** 2 + sds**2))


def integrate(conditional: Conditional) -> Quadrature:
    """A quadrature good to TOLERANCE. Raises InputError if there is none, with the reason."""
    regression = conditional.regression
    transformed = [
        hyperparameter.transformed
        for hyperparameter in regression.hyperparameters
        for _ in hyperparameter.labels
    ]
    limits = np.where(transformed, LIMIT_IF_TRANSFORMED, LIMIT_IF_PLAIN)
    peaks = find_peaks(conditional.log_density, limits) if regression.K else []
    axes = [_first_axis(peaks[0], k, limit) for k, limit in enumerate(limits)] if peaks else []
    if regression.K and not peaks:
        _require_a_prior(conditional)
        raise _undetermined(conditional, np.full(regression.K, 0.5))
    quadrature = Quadrature(axes, _evaluate(conditional, [axis.u for axis in axes]))
    if not np.isfinite(quadrature.log_evidence):
        raise _undetermined(conditional, quadrature.u[0])

    height = sum(rows.height for rows in conditional.rows)
    most_nodes = min(MAX_NODES, MAX_WORK / (height * (regression.M + 8) ** 2 + 1))
    refinements = 0
    while axes:
        quadrature = _trim(quadrature, peaks)
        errors = quadrature.errors(quadrature.means, quadrature.sds)
        errors[_unresolved(quadrature, peaks)] = np.inf
        k = int(np.argmax(errors))
        # On a rough grid, the edge may only seem near.
        if errors[k] <= TOLERANCE or refinements >= 2 * len(axes):
            _require_decay(conditional, quadrature, EDGE_SHARE if errors[k] <= TOLERANCE else 1e-3)
        if errors[k] <= max(TOLERANCE, 10 * quadrature.rounding):
            _require_decay(conditional, quadrature, EDGE_SHARE)
            break
        if 2 * len(quadrature.u) > most_nodes or len(quadrature.axes[k].v) > 5000:
            raise refusal(
                f"the integral over {regression.labels[regression.M + k]!r} has not settled "
                f"after {len(quadrature.u):,} nodes. Its posterior has a jump, a thin ridge or "
                "distant sharp peaks"
            )
        quadrature = _refine(conditional, quadrature, k)
        refinements += 1
    if quadrature.rounding > MAX_ROUNDING:
        raise _undetermined(conditional, quadrature.peak)
    return quadrature


def _first_axis(peak: Peak, k: int, limit: float) -> Axis:
    centre = float(peak.u[k])
    axis = Axis(centre, min(2 * float(peak.width[k]), limit / 30), np.zeros(0))
    low, high = axis.v_at(np.array([-limit, limit])) / FIRST_STEP
    return replace(axis, v=FIRST_STEP * np.arange(np.floor(low), np.ceil(high) + 1))


def _evaluate(conditional: Conditional, axes: list[Array]) -> Nodes:
    grid = tensor_grid(axes)
    shape = grid.shape[:-1]
    nodes = conditional.nodes(grid.reshape(int(np.prod(shape)), len(axes)))
    return Nodes(*(array.reshape(shape + array.shape[1:]) for array in nodes.arrays()))


def _trim(quadrature: Quadrature, peaks: list[Peak]) -> Quadrature:
    """Drop the outer nodes that add nothing to the evidence or to any variance."""
    shares = quadrature.shares(quadrature.means, quadrature.sds, 2).max(axis=1)
    needed = quadrature.u[np.maximum(shares, quadrature.weights) > NEGLIGIBLE_SHARE]
    needed = np.vstack([needed, *(peak.u for peak in peaks)])
    for k, axis in enumerate(quadrature.axes):
        first = np.searchsorted(axis.u, needed[:, k].min(), side="left") - 1
        last = np.searchsorted(axis.u, needed[:, k].max(), side="right")
        quadrature = quadrature.part(k, slice(max(first, 0), last + 1))
    return quadrature


def _unresolved(quadrature: Quadrature, peaks: list[Peak]) -> Mask:
    """The axes along which a peak could slip between the nodes."""
    return np.array(
        [
            any(axis.spacing(axis.v_at(peak.u[k])) > 1.5 * peak.width[k] for peak in peaks)
            for k, axis in enumerate(quadrature.axes)
        ]
    )


def _refine(conditional: Conditional, quadrature: Quadrature, k: int) -> Quadrature:
    """Add a node halfway between each two along axis k."""
    axes, old = list(quadrature.axes), quadrature.axes[k]
    axes[k] = replace(old, v=np.linspace(old.v[0], old.v[-1], 2 * len(old.v) - 1))
    values = [axis.u for axis in axes]
    values[k] = values[k][1::2]
    pairs = zip(quadrature.nodes.arrays(), _evaluate(conditional, values).arrays(), strict=True)
    between = np.arange(1, len(old.v))
    return Quadrature(axes, Nodes(*(np.insert(a, between, b, axis=k) for a, b in pairs)))


def _require_decay(conditional: Conditional, quadrature: Quadrature, share: float) -> None:
    at_edge = quadrature.weights * quadrature.edge
    if at_edge.sum() <= share:
        return
    regression = conditional.regression
    u = quadrature.u[np.argmax(at_edge)]
    k = int(np.argmax(np.abs(u)))
    direction = "grows" if u[k] > 0 else "shrinks"
    raise refusal(
        f"its posterior is improper, or too long-tailed to integrate: the density does not fall "
        f"off as {regression.labels[regression.M + k]!r} {direction}. Give it a firmer prior"
    )


def _require_a_prior(conditional: Conditional) -> None:
    regression = conditional.regression
    u = np.repeat(np.linspace(-10, 10, 41)[:, None], regression.K, axis=1)
    if not np.isfinite(conditional.log_prior(u)).any():
        hyperparameters = " and ".join(map(repr, regression.labels[regression.M :]))
        raise refusal(
            f"PyMC's own log prior for {hyperparameters} is not finite. Check the parameters, and "
            "write "
            "them as floats: small integers can overflow, as in Uniform(-100, 100)"
        )


def _undetermined(conditional: Conditional, u: Array) -> ValueError:
    label = conditional.regression.labels[conditional.loosest_weight(u)]
    return refusal(
        f"its posterior is improper, or beyond double precision: neither the data nor the prior "
        f"pin down {label!r} apart from the other weights. Give it a firmer prior"
    )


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
