"""Integrate the hyperparameters out, by the trapezoid rule on a grid refined until it settles.

Along each axis the nodes are u = centre + unit sinh(v), for equally spaced v: close together at
the peak, and far apart in the tails. For a smooth density the rule's error falls exponentially
with the number of nodes, so the change on dropping every other node is a generous bound on it.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.ndimage import binary_dilation
from scipy.special import ndtr

from analytic.validation import Array, Mask
from compare.models.conditional import Conditional, Nodes
from compare.models.peaks import Peak, limits_of, tensor_grid, undetermined
from compare.models.quadrature import Quadrature, mix
from compare.models.regression import refusal

TOLERANCE = 1e-6  # in posterior sds, and in nats of evidence
MAX_ROUNDING = 1e-4
NEGLIGIBLE_SHARE = 1e-13
EDGE_SHARE = 1e-7  # an integrand that is still this large where the grid ends has not fallen off
FIRST_STEP, TABLE_STEP = 0.6, 0.1
MAX_NODES = 150_000
MAX_WORK = 5e10  # nodes x rows x weights^2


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
class Grid(Quadrature):
    """The Gaussians at the nodes of a grid, and the mixture that they make."""

    axes: list[Axis]
    nodes: Nodes  # with a leading axis for each hyperparameter
    is_exact: ClassVar[bool] = True
    edge_share: ClassVar[float] = EDGE_SHARE

    @cached_property
    def u(self) -> Array:
        """The nodes in a list, as `weights`, `means` and `sds` have them: shape (n, K)."""
        points = tensor_grid([axis.u for axis in self.axes])
        return points.reshape(self.nodes.log_density.size, len(self.axes))

    @cached_property
    def log_masses(self) -> Array:
        """ln of each node's share of the evidence, in the grid's shape."""
        areas = tensor_grid([axis.spacing(axis.v) for axis in self.axes]).prod(axis=-1)
        return np.where(self.nodes.trusted, self.nodes.log_density + np.log(areas), -np.inf)

    @cached_property
    def importance(self) -> Array:
        """Each node's largest share of the evidence or of any variance."""
        return np.maximum(self.shares(self.means, self.sds, 2).max(axis=1), self.weights)

    def thinned(self, k: int) -> "Grid":
        """The same with every other node along axis k."""
        return self.part(k, slice(None, None, 2))

    def part(self, k: int, kept: slice) -> "Grid":
        axes = list(self.axes)
        axes[k] = replace(axes[k], v=axes[k].v[kept])
        index = (*[slice(None)] * k, kept)
        return Grid(axes, Nodes(*(array[index] for array in self.nodes.arrays())))

    @cached_property
    def edge(self) -> Mask:
        """The last nodes before the grid ends, or before arithmetic can no longer be trusted."""
        if not self.axes:
            return np.zeros(1, dtype=bool)
        return binary_dilation(~self.nodes.trusted, border_value=1).ravel()

    def resolves(self, means: Array, sds: Array) -> bool:
        return bool(self.errors(means, sds).max(initial=0) <= 10 * TOLERANCE)

    def errors(self, means: Array, sds: Array) -> Array:
        """For each axis, the most that dropping every other node changes any answer."""
        mean, sd = self.moments(means, sds)
        judged = np.isfinite(sd) & (sd > 1e-12 * np.abs(mean))
        errors = np.zeros(len(self.axes))
        for k in range(len(self.axes)):
            thinned = self.thinned(k)
            positions = np.arange(len(self.u)).reshape(self.log_masses.shape)
            kept = positions[(*[slice(None)] * k, slice(None, None, 2))].ravel()
            rough_mean, rough_sd = mix(thinned.weights, means[kept], sds[kept])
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
    def error(self) -> float:
        """A bound on the error of any mean or sd, in sds, and of the log evidence."""
        lost = self.weights[self.edge].sum()
        return float(max(*self.errors(self.means, self.sds), lost, self.rounding))


def integrate_on_grid(conditional: Conditional, peaks: list[Peak]) -> Grid:
    """A quadrature good to TOLERANCE. Raises InputError if there is none, with the reason."""
    regression = conditional.regression
    axes = [_first_axis(peaks[0], k, limit) for k, limit in enumerate(limits_of(regression))]
    shape = tuple(len(axis.v) for axis in axes)
    u = tensor_grid([axis.u for axis in axes]).reshape(math.prod(shape), len(axes))
    highest = peaks[0].log_density if peaks else -np.inf
    arrays = conditional.nodes(u, highest).arrays()
    grid = Grid(axes, Nodes(*(array.reshape(shape + array.shape[1:]) for array in arrays)))
    if not np.isfinite(grid.log_evidence):
        raise undetermined(conditional, grid.u[0])

    most_nodes = min(MAX_NODES, MAX_WORK / conditional.work)
    refinements = 0
    while axes:
        grid = _trim(grid, peaks)
        errors = grid.errors(grid.means, grid.sds)
        errors[_unresolved(grid, peaks)] = np.inf
        k = int(np.argmax(errors))
        # On a rough grid, the edge may only seem near.
        if errors[k] <= TOLERANCE or refinements >= 2 * len(axes):
            _require_decay(conditional, grid, EDGE_SHARE if errors[k] <= TOLERANCE else 1e-3)
        if errors[k] <= max(TOLERANCE, 10 * grid.rounding):
            _require_decay(conditional, grid, EDGE_SHARE)
            break
        if 2 * len(grid.u) > most_nodes or len(grid.axes[k].v) > 5000:
            raise refusal(
                f"the integral over {' and '.join(regression.labels[regression.M :])} has not "
                f"settled after {len(grid.u):,} nodes. The density has a jump (as at a change "
                "point, or at a bound that a Potential sets), a thin ridge, or distant narrow peaks"
            )
        grid = _refine(conditional, grid, k, everywhere=bool(_unresolved(grid, peaks).any()))
        refinements += 1
    if grid.rounding > MAX_ROUNDING:
        raise undetermined(conditional, grid.peak)
    return grid


def fit_for_a_table(conditional: Conditional, grid: Grid) -> Grid:
    """Interpolating between the nodes takes closer ones than integrating over them does."""
    for k in range(len(grid.axes)):
        while np.diff(grid.axes[k].v[:2]) > TABLE_STEP:
            grid = _refine(conditional, grid, k)
    return grid


def _first_axis(peak: Peak, k: int, limit: float) -> Axis:
    centre = float(peak.u[k])
    axis = Axis(centre, min(2 * float(peak.width[k]), limit / 30), np.zeros(0))
    low, high = axis.v_at(np.array([-limit, limit])) / FIRST_STEP
    return replace(axis, v=FIRST_STEP * np.arange(np.floor(low), np.ceil(high) + 1))


def _trim(grid: Grid, peaks: list[Peak]) -> Grid:
    """Drop the outer nodes that add nothing to the evidence or to any variance."""
    needed = grid.u[grid.importance > NEGLIGIBLE_SHARE]
    needed = np.vstack([needed, *(peak.u for peak in peaks)])
    for k, axis in enumerate(grid.axes):
        first = np.searchsorted(axis.u, needed[:, k].min(), side="left") - 1
        last = np.searchsorted(axis.u, needed[:, k].max(), side="right")
        grid = grid.part(k, slice(max(first, 0), last + 1))
    return grid


def _unresolved(grid: Grid, peaks: list[Peak]) -> Mask:
    """The axes along which a peak could slip between the nodes."""
    return np.array(
        [
            any(axis.spacing(axis.v_at(peak.u[k])) > 1.5 * peak.width[k] for peak in peaks)
            for k, axis in enumerate(grid.axes)
        ]
    )


def _refine(conditional: Conditional, grid: Grid, k: int, everywhere: bool = False) -> Grid:
    """Add a node halfway between each two along axis k. Where none matters, it is interpolated."""
    axes, old = list(grid.axes), grid.axes[k]
    axes[k] = replace(old, v=np.linspace(old.v[0], old.v[-1], 2 * len(old.v) - 1))
    u = tensor_grid([axis.u[1::2] if i == k else axis.u for i, axis in enumerate(axes)])

    def halfway(array: Array) -> Array:
        return (np.delete(array, 0, axis=k) + np.delete(array, -1, axis=k)) / 2

    matters = (grid.importance > NEGLIGIBLE_SHARE).reshape(grid.log_masses.shape)
    needed = (halfway(matters.astype(float)) > 0) | everywhere
    needed = binary_dilation(needed, iterations=4)  # a spline through the nodes feels so many
    new = [halfway(array) for array in grid.nodes.arrays()]
    for array, values in zip(
        new,
        conditional.nodes(u[needed], float(np.nanmax(grid.nodes.log_density))).arrays(),
        strict=True,
    ):
        array[needed] = values
    between, pairs = np.arange(1, len(old.v)), zip(grid.nodes.arrays(), new, strict=True)
    return Grid(axes, Nodes(*(np.insert(a, between, b, axis=k) for a, b in pairs)))


def _require_decay(conditional: Conditional, grid: Grid, share: float) -> None:
    at_edge = grid.weights * grid.edge
    if at_edge.sum() <= share:
        return
    regression = conditional.regression
    u = grid.u[np.argmax(at_edge)]
    k = int(np.argmax(np.abs(u)))
    change = f"{regression.labels[regression.M + k]!r} {'grows' if u[k] > 0 else 'shrinks'}"
    heights = grid.nodes.log_density.ravel()
    if regression.proper and heights[np.argmax(at_edge)] < heights[grid.central] - 1:
        raise refusal(
            f"too much of its posterior lies where {change} beyond the reach of double precision. "
            "Give it a firmer prior; or, if it is the sd of some weights, write those non-centred"
        )
    raise refusal(
        f"its posterior is improper, or too long-tailed to integrate: the density does not fall "
        f"off as {change}. Give it a firmer prior"
    )
