"""Learning a straight line one point at a time, PRML fig. 3.7."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analytic import InputError
from analytic.validation import Array
from compare.report.figures.book import curves_by_side, plot_curves
from compare.report.figures.style import (
    EXACT,
    FAINT,
    INK,
    SAMPLED,
    TEXT,
    dress,
    legend,
    panels,
    plot_data,
)
from compare.teaching.examples import LINE_WEIGHTS
from compare.teaching.lecture import Solved

LEVEL = 0.95
# A Gaussian's density on the outline of probability p is 1 - p of its peak, in two dimensions.
# So one faint coat inside each of these outlines adds up to a shade that follows the density.
COATS = np.linspace(0.02, 0.98, 25)
DRAWS_SHOWN = 120
NEWEST = "#D55E00"


def sequential_learning(stages: Sequence[Solved]) -> Figure:
    """Fig. 3.7, turned on its side to suit a slide: a column for each number of points.

    `stages` are `solve(straight_line(N))` for growing N. The rows show the likelihood of the
    newest point, the posterior over the two weights, and lines drawn from that posterior.
    Raises InputError unless the model has two weights.
    """
    if any(solved.model.basis.size != 2 for solved in stages):
        raise InputError("this figure shows the plane of the weights, so it takes exactly two")
    figure, axes = panels(2.9 * len(stages) + 0.6, 10.6, 3, len(stages), sharey="row")
    reach = max(1.0, *(1.05 * np.abs(_outline(solved, LEVEL)).max() for solved in stages))
    t_reach = max(1.0, *(1.15 * np.abs(solved.t).max(initial=0) for solved in stages))
    for (top, middle, bottom), solved in zip(axes.T, stages, strict=True):
        _likelihood(top, solved, reach)
        _posterior(middle, solved)
        _magnify(middle, solved, reach)
        _lines(bottom, solved)
        for ax in (top, middle):
            ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
        bottom.set(xlim=(-1.08, 1.08), ylim=(-t_reach, t_reach))

        N = len(solved.t)
        dress(top, "w\u2080", title=f"Likelihood of point {N}" if N else "Likelihood", ticks=4)
        dress(middle, "w\u2080", title=f"Posterior, N = {N}" if N else "Prior", ticks=4)
        dress(bottom, "x", title="Lines drawn from it", ticks=4)
    for ax, label in zip(axes[:, 0], ("w\u2081", "w\u2081", "t"), strict=True):
        ax.set_ylabel(label)
    legend(figure, axes[1:, -1], min(len(stages), 4))
    return figure


def _outline(solved: Solved, level: float) -> Array:
    return solved.posterior.distribution.outline(0, 1, level)


def _true_weights(ax: Axes) -> None:
    ax.plot(*LINE_WEIGHTS, "P", color=INK, mec="white", ms=9, label="True weights")


def _likelihood(ax: Axes, solved: Solved, reach: float) -> None:
    if not len(solved.t):
        ax.text(0, 0, "No data yet", ha="center", va="center", fontsize=TEXT)
        return
    axis = np.linspace(-reach, reach, 201)
    plane = np.stack(np.meshgrid(axis, axis), axis=-1)
    extent = (-reach, reach, -reach, reach)
    likelihood = solved.newest_likelihood(plane)
    ax.imshow(likelihood, "Greys", extent=extent, origin="lower", alpha=0.6, aspect="auto")
    _true_weights(ax)


def _posterior(ax: Axes, solved: Solved) -> None:
    for level in COATS:
        ax.fill(*_outline(solved, level).T, color=EXACT, alpha=0.05, linewidth=0)
    label = f"Exact posterior, {LEVEL:.0%} outlined"
    ax.plot(*_outline(solved, LEVEL).T, color=EXACT, linewidth=1.6, label=label)
    if solved.sampled:
        draws = solved.sampled.weights(DRAWS_SHOWN)
        ax.plot(*draws.T, "o", color=SAMPLED, ms=3, mew=0, label="Sampled draws")
    _true_weights(ax)


def _magnify(ax: Axes, solved: Solved, reach: float) -> None:
    """Show a posterior again, in a corner, if the common scale makes a speck of it."""
    outline = _outline(solved, LEVEL)
    centre = solved.posterior.m_N
    half = 1.3 * np.abs(outline - centre).max()
    if half > reach / 4:
        return
    inset = ax.inset_axes((0.5, 0.03, 0.48, 0.48), xticks=[], yticks=[])
    _posterior(inset, solved)
    inset.set_xlim(centre[0] - half, centre[0] + half)
    inset.set_ylim(centre[1] - half, centre[1] + half)
    ax.indicate_inset_zoom(inset, edgecolor=FAINT, alpha=1)


def _lines(ax: Axes, solved: Solved) -> None:
    grid = np.linspace(-1.08, 1.08, 101)
    for side, curves in curves_by_side(solved, grid, count=4).items():
        plot_curves(ax, grid, curves, side)
    plot_data(ax, solved.x, solved.t)
    newest = solved.x[-1:], solved.t[-1:]
    ax.plot(*newest, "o", ms=14, mfc="none", mec=NEWEST, mew=2.5, zorder=6, label="Newest point")
