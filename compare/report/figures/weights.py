"""The posterior over the weights: marginals, a pair, the covariance, and the chains."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import chdtri, fdtri, gammaln

from analytic import Predictive
from analytic.spec.validation import Array
from compare.checks.target import Target
from compare.report.figures.style import (
    EXACT,
    EXACT_LINE,
    FAINT,
    INK,
    SAMPLED,
    SMALL,
    TEXT,
    dress,
    legend,
    one_axes,
    panels,
    restyle,
    weight_name,
)
from compare.report.words import side_name, weights_shown

if TYPE_CHECKING:
    from compare.studies.comparison import Comparison

MARGINALS_SHOWN = 16
ELLIPSES = {0.5: 4.0, 0.95: 2.4}  # probability inside: line width


def marginals(comparison: "Comparison") -> Figure:
    """Each weight's histogram under its exact density; of many weights, those furthest off."""
    target, w = comparison.target, comparison.trace.w
    beta = comparison.trace.beta if target.gamma else None
    shown = weights_shown(comparison, MARGINALS_SHOWN - (beta is not None))
    count = len(shown) + (beta is not None)
    columns = min(count, 3 if count <= 9 else 4)
    rows = -(-count // columns)
    figure, axes = panels(9, 1.75 * rows + 1, rows, columns)
    label = f"{side_name(comparison)} density"

    def draw(ax: Axes, draws: Array, grid: Array, density: Array, name: str) -> None:
        counts, edges = np.histogram(draws, 40, (grid[0], grid[-1]))
        heights = counts / (draws.size * np.diff(edges))
        ax.stairs(heights, edges, fill=True, color=SAMPLED, alpha=0.7, label="Sampled histogram")
        ax.plot(grid, density, label=label, **restyle(EXACT_LINE, linewidth=2.2))
        dress(ax, name, ticks=3)
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)

    for ax, j in zip(axes.flat, shown, strict=False):
        exact = Predictive(target.m_N[j], target.scale[j], target.dof)
        grid = _spanning(w[..., j], *exact.interval(0.995 if target.gamma else 0.9995))
        draw(ax, w[..., j], grid, exact.pdf(grid), weight_name(j))
    if beta is not None and target.gamma:
        (a, b), grid = target.gamma, _spanning(beta)
        density = np.exp(a * np.log(b) - gammaln(a) + (a - 1) * np.log(grid) - b * grid)
        draw(axes.flat[count - 1], beta, grid, density, "\u03b2")
        axes.flat[count - 1].ticklabel_format(axis="x", scilimits=(-2, 4))
    for ax in axes.flat[count:]:
        ax.remove()
    figure.supylabel("Density", fontsize=TEXT)
    legend(figure, [axes[0, 0]], 2)
    return figure


def _spanning(draws: Array, *ends: Array) -> Array:
    limits = [*np.quantile(draws.ravel()[:: max(draws.size // 5000, 1)], [0.002, 0.998]), *ends]
    pad = 0 if min(limits) < max(limits) else abs(limits[0]) / 2
    return np.linspace(min(limits) - pad, max(limits) + pad, 200)


def most_correlated(target: Target) -> tuple[int, int]:
    unit = target.root / target.scale[:, None]
    rows, columns = np.triu_indices(len(unit), 1)
    best = np.abs(unit @ unit.T)[rows, columns].argmax()
    return int(rows[best]), int(columns[best])


def ellipses(ax: Axes, target: Target, i: int, j: int, side: str = "Exact") -> None:
    """The regions that hold 50% and 95% of the two weights' joint marginal."""
    factor = np.linalg.qr(target.root[[i, j]].T, mode="r")
    angle = np.linspace(0, 2 * np.pi, 200)
    circle = np.column_stack([np.cos(angle), np.sin(angle)])
    for level, width in ELLIPSES.items():
        squared = 2 * fdtri(2, target.dof, level) if target.gamma else chdtri(2, 1 - level)
        points = target.m_N[[i, j]] + np.sqrt(squared) * circle @ factor
        ax.plot(*points.T, color=EXACT, linewidth=width, label=f"{side} {level:.0%} region")


def pair(comparison: "Comparison", ax: Axes | None = None, draws: int = 2000) -> Figure:
    """The exact ellipses over some of the draws, for the two most correlated weights."""
    own, target = ax is None, comparison.target
    if len(target.m_N) < 2:
        raise ValueError("a pair takes at least two weights")
    figure, ax = one_axes(ax, 9, 5)
    i, j = most_correlated(Target.of(comparison.fit.posterior) if comparison.fit else target)
    w = comparison.trace.w[..., [i, j]].reshape(-1, 2)
    w = w[:: max(len(w) // draws, 1)][:draws]
    ax.plot(*w.T, "o", color=SAMPLED, ms=4, mew=0, alpha=0.65, label=f"{len(w):,} sampled draws")
    ellipses(ax, target, i, j, side_name(comparison))
    dress(ax, weight_name(i), weight_name(j))
    legend(figure, [ax], 3 if own else 1, own)
    return figure


def covariances(comparison: "Comparison") -> Figure:
    """The exact covariance of w, the sampled one, and their difference.

    Where the weights' sds differ greatly, each entry is divided by the two exact sds.
    """
    target = comparison.target
    exact = target.root @ target.root.T / (1 - 2 / target.dof if target.dof > 2 else 1)
    sd = np.sqrt(np.diag(exact))
    scaled = sd.max() > 5 * sd.min()
    unit = np.outer(sd, sd) if scaled else 1.0
    exact, sampled = exact / unit, comparison.sampled_cov / unit
    figure, axes = panels(9, 4.2, 1, 3, sharey=True)
    titles = (side_name(comparison), "Sampled", "Difference")
    images = []
    for ax, matrix, title in zip(axes[0], (exact, sampled, sampled - exact), titles, strict=True):
        reach = np.abs(matrix if title == "Difference" else [exact, sampled]).max()
        images.append(ax.imshow(matrix, cmap="PRGn", vmin=-reach, vmax=reach, aspect="auto"))
        dress(ax, "Weight", "Weight" if ax is axes[0, 0] else "", title)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    name = "Covariance, in exact sds" if scaled else "Covariance of w"
    for image, under, label in (
        (0, axes[0, :2], name),
        (2, axes[0, 2:], "Sampled minus " + titles[0].lower()),
    ):
        options: dict[str, Any] = {"location": "bottom", "aspect": 14 * len(under)}
        bar = figure.colorbar(
            images[image], ax=under, ticks=MaxNLocator(3, symmetric=True), **options
        )
        bar.set_label(label, fontsize=SMALL)
        bar.ax.tick_params(labelsize=SMALL)
    return figure


def chains(comparison: "Comparison") -> Figure:
    """The chains of the slowest weight, and every weight's effective size."""
    from compare.checks.health import MIN_ESS  # ArviZ is slow to load, and `fit` has no chains

    health, w = comparison.health, comparison.trace.w
    slowest = int(health.ess.argmin())
    figure, ((left, right),) = panels(9, 3.8, 1, 2, width_ratios=[3, 2])
    every = max(w.shape[1] // 250, 1)
    for chain, colour in zip(w, (SAMPLED, INK, FAINT, "#CC79A7"), strict=False):
        left.plot(np.arange(0, len(chain), every), chain[::every, slowest], color=colour, lw=0.7)
    shown = min(len(w), 4)
    dress(
        left,
        "Draw",
        weight_name(slowest),
        f"The slowest weight, in {shown} chain{'s' * (shown > 1)}",
    )
    right.plot(health.ess, "o", color=SAMPLED, markersize=7 if len(health.ess) < 40 else 3)
    right.axhline(MIN_ESS, color=INK, linestyle="--", linewidth=1)
    right.set_ylim(0, 1.1 * max(health.ess.max(), MIN_ESS))
    dress(right, "Weight", "Effective draws", f"Dashed: the {MIN_ESS} needed")
    right.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    return figure
