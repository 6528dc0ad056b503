"""The hyperparameters of a user's own model: their densities, and the neck of a funnel."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from analytic.distributions import Marginal
from analytic.validation import Array
from compare.report.style import (
    EXACT,
    EXACT_LINE,
    INK,
    SAMPLED,
    SMALL,
    dress,
    legend,
    one_axes,
    panels,
)

if TYPE_CHECKING:
    from compare.comparison import Comparison
    from compare.models.funnel import Funnel

LOG_AXIS_RATIO = 20  # a range of more than this factor gets a logarithmic axis


def scale_densities(comparison: "Comparison") -> Figure:
    """Each hyperparameter's exact density over the histogram of its draws."""
    exact, values = comparison.exact, comparison.trace.values
    K = comparison.posterior.regression.K if comparison.posterior else len(exact.names) - exact.size
    rows = (K + 1) // 2
    figure, grid = panels(9, 1.2 + 3 * rows, rows, min(K, 2))
    axes = list(grid.flat)
    for ax, j in zip(axes, range(len(exact.names) - K, len(exact.names)), strict=False):
        _density(ax, exact.marginal(j), values[..., j].ravel(), exact.names[j], comparison.side)
    for ax in axes[K:]:
        ax.set_visible(False)
    legend(figure, axes[:1], 2)
    return figure


def _density(ax: Axes, marginal: Marginal, draws: Array, name: str, side: str) -> None:
    ends = [*marginal.interval(0.998), *np.quantile(draws, [0.001, 0.999])]
    low, high = np.min(ends), np.max(ends)
    if 0 < LOG_AXIS_RATIO * low < high:
        grid, label = np.geomspace(low, high, 401), "Density, over the logarithm"
        density, widths = marginal.pdf(grid) * grid, np.diff(np.log(grid[::10]))
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        grid, label = np.linspace(low, high, 401), "Density"
        density, widths = marginal.pdf(grid), np.diff(grid[::10])
    counts, edges = np.histogram(draws, grid[::10])
    heights = counts / (len(draws) * widths)
    ax.stairs(heights, edges, fill=True, color=SAMPLED, alpha=0.7, label="Sampled histogram")
    ax.plot(grid, density, label=f"{side} density", **EXACT_LINE)
    dress(ax, name, label, ticks=5)


def funnel_neck(funnel: "Funnel", ax: Axes | None = None, side: str = "Exact") -> Figure:
    """A weight against the hyperparameter behind its prior sd: exact draws, and the sampler's."""
    own = ax is None
    figure, ax = one_axes(ax, 9, 5.5)
    dots: dict[str, Any] = {"linestyle": "", "markersize": 4, "markeredgewidth": 0}
    ax.plot(*funnel.exact.T, "o", color=EXACT, alpha=0.7, label=f"{side} draws", **dots)
    ax.plot(*funnel.sampled.T, "D", color=SAMPLED, alpha=0.6, label="Sampled draws", **dots)
    ax.set_yscale("log")
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.yaxis.set_minor_formatter(NullFormatter())
    reach = np.quantile(np.abs(funnel.exact[:, 0]), 0.997)
    ax.set_xlim(-reach, reach)
    if funnel.is_missed:
        ax.axhline(funnel.neck, color=INK, linestyle="--", linewidth=1.2)
        where, offset, align = ("Below", -8, "top") if funnel.widens else ("Above", 8, "bottom")
        note = f"{where} this line:\n{funnel.exact_share:.1%} of the posterior,\n1% of the draws"
        ax.annotate(
            note,
            (-reach, funnel.neck),
            (8, offset),
            textcoords="offset points",
            va=align,
            fontsize=SMALL,
        )
    dress(ax, f"{funnel.weight} minus its prior mean", funnel.scale)
    legend(figure, [ax], 2, own)
    return figure
