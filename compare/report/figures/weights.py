"""The posterior over the weights: marginals, a pair, the covariance, and the chains."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analytic.distributions import Distribution
from analytic.validation import Array, InputError
from compare.checks.moments import score_covariance
from compare.report.style import (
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
    symbol,
)

if TYPE_CHECKING:
    from compare.comparison import Comparison

MARGINALS_SHOWN = 16
ERRORS_SHOWN = 10  # so that the two or three errors of chance stay pale
ELLIPSES = {0.5: 4.0, 0.95: 2.4}  # probability inside: line width


def marginals(comparison: "Comparison") -> Figure:
    """Each weight's histogram under its exact density; of many weights, those furthest off."""
    exact, values = comparison.exact, comparison.trace.values
    others = range(exact.size, values.shape[2])
    shown = [*weights_shown(comparison, MARGINALS_SHOWN - len(others)), *others]
    count = len(shown)
    columns = min(count, 3 if count <= 9 else 4)
    rows = -(-count // columns)
    figure, axes = panels(9, 1.75 * rows + 1, rows, columns)
    label = f"{comparison.side} density"

    def draw(ax: Axes, draws: Array, grid: Array, density: Array, name: str) -> None:
        counts, edges = np.histogram(draws, 40, (grid[0], grid[-1]))
        heights = counts / (draws.size * np.diff(edges))
        ax.stairs(heights, edges, fill=True, color=SAMPLED, alpha=0.7, label="Sampled histogram")
        ax.plot(grid, density, label=label, **restyle(EXACT_LINE, linewidth=2.2))
        dress(ax, name, ticks=3)
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)

    for ax, j in zip(axes.flat, shown, strict=False):
        marginal = exact.marginal(j)
        grid = _spanning(values[..., j], *marginal.interval(0.998))
        draw(ax, values[..., j], grid, marginal.pdf(grid), symbol(exact.names[j]))
        ax.ticklabel_format(axis="x", scilimits=(-2, 4))
    for ax in axes.flat[count:]:
        ax.remove()
    figure.supylabel("Density", fontsize=TEXT)
    legend(figure, [axes[0, 0]], 2)
    return figure


def _spanning(draws: Array, *ends: Array) -> Array:
    some = draws.ravel()[:: max(draws.size // 5000, 1)]
    limits = np.concatenate([np.quantile(some, [0.002, 0.998]), *ends], axis=None)
    low, high = limits.min(), limits.max()
    pad = 0 if high - low > 1e-13 * abs(high) else abs(high) / 2
    return np.linspace(low - pad, high + pad, 200)


def _covariance(exact: Distribution) -> Array:
    """Where tails are too heavy for a covariance, that of the draws transformed to a Gaussian's."""
    if np.isfinite(exact.cov).all():
        return exact.cov
    M = exact.size
    z = exact.standardise(exact.sample(4000, seed=0))[:, :M] * exact.scale[:M]
    return z.T @ z / len(z)


def most_correlated(exact: Distribution) -> tuple[int, int]:
    """The pair of weights that the figures show."""
    cov = _covariance(exact)
    sd = np.sqrt(np.diag(cov))
    rows, columns = np.triu_indices(len(cov), 1)
    best = np.abs(cov / np.outer(sd, sd))[rows, columns].argmax()
    return int(rows[best]), int(columns[best])


def ellipses(ax: Axes, exact: Distribution, i: int, j: int, side: str = "Exact") -> None:
    """The regions that hold 50% and 95% of the two weights' joint marginal."""
    for level, width in ELLIPSES.items():
        points = exact.outline(i, j, level)
        ax.plot(*points.T, color=EXACT, linewidth=width, label=f"{side} {level:.0%} region")


def pair(comparison: "Comparison", ax: Axes | None = None, draws: int = 2000) -> Figure:
    """The exact ellipses over some of the draws, for the two most correlated weights."""
    own, exact = ax is None, comparison.exact
    if exact.size < 2:
        raise InputError("a pair takes at least two weights")
    figure, ax = one_axes(ax, 9, 5)
    i, j = most_correlated(exact)
    w = comparison.trace.w[..., [i, j]].reshape(-1, 2)
    w = w[:: max(len(w) // draws, 1)][:draws]
    ax.plot(*w.T, "o", color=SAMPLED, ms=4, mew=0, alpha=0.65, label=f"{len(w):,} sampled draws")
    ellipses(ax, exact, i, j, comparison.side)
    dress(ax, symbol(exact.names[i]), symbol(exact.names[j]))
    legend(figure, [ax], 3 if own else 1, own)
    return figure


def covariances(comparison: "Comparison") -> Figure:
    """The exact covariance of w, the sampled one, and their difference as a z-score.

    Where the weights' sds differ greatly, each entry is divided by the two exact sds.
    """
    exact, sampled = _covariance(comparison.exact), comparison.sampled_cov
    z = score_covariance(comparison.trace.w, exact, comparison.health.min_ess)
    sd = np.sqrt(np.diag(exact))
    name = "Covariance of w"
    if sd.max() > 5 * sd.min():
        name = "Covariance, in posterior sds"
        exact, sampled = exact / np.outer(sd, sd), sampled / np.outer(sd, sd)

    side, largest = comparison.side, np.abs([exact, sampled]).max()
    figure, (axes,) = panels(9, 4.2, 1, 3, sharey=True)
    panes = [(side, exact, largest), ("Sampled", sampled, largest), ("Difference", z, ERRORS_SHOWN)]
    for ax, (title, matrix, reach) in zip(axes, panes, strict=True):
        ax.imshow(matrix, cmap="PRGn", vmin=-reach, vmax=reach, aspect="auto")
        dress(ax, "Weight", "Weight" if ax is axes[0] else "", title)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    for under, label in ((axes[:2], name), (axes[2:], "z-score")):
        options: dict[str, Any] = {"location": "bottom", "aspect": 14 * len(under)}
        ticks = MaxNLocator(4, steps=[1, 2, 5, 10], symmetric=True)
        bar = figure.colorbar(under[0].images[0], ax=under, ticks=ticks, **options)
        bar.set_label(label, fontsize=SMALL)
        bar.ax.tick_params(labelsize=SMALL)
    return figure


def chains(comparison: "Comparison") -> Figure:
    """The chains of the slowest variable, and every variable's effective size."""
    from compare.checks.chains import MIN_ESS  # ArviZ is slow to load, and `fit` has no chains

    health, w = comparison.health, comparison.trace.values
    slowest = int(health.ess.argmin())
    figure, ((left, right),) = panels(9, 3.8, 1, 2, width_ratios=[3, 2])
    every = max(w.shape[1] // 250, 1)
    for chain, colour in zip(w, (SAMPLED, INK, FAINT, "#CC79A7"), strict=False):
        left.plot(np.arange(0, len(chain), every), chain[::every, slowest], color=colour, lw=0.7)
    thinned = f"Draw (one in {every:,} is shown)" if every > 1 else "Draw"
    name = symbol(comparison.exact.names[slowest])
    dress(left, thinned, name, f"The slowest, in {min(len(w), 4)} of {len(w)} chains")
    right.plot(health.ess, "o", color=SAMPLED, markersize=7 if len(health.ess) < 40 else 3)
    right.axhline(MIN_ESS, color=INK, linestyle="--", linewidth=1)
    right.set_ylim(0, 1.1 * max(health.ess.max(), MIN_ESS))
    dress(right, "Variable", "Effective draws", f"Dashed: the {MIN_ESS} needed")
    right.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    return figure


def weights_shown(comparison: "Comparison", most: int) -> list[int]:
    """All the weights or, if there are too many, those whose means are furthest off."""
    off = np.abs(comparison.sampling.weight_z)
    return sorted(np.argsort(-off, kind="stable")[:most].tolist())
