"""Figures of calibration and of the sampler race."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from compare.report.figures.weights import ellipses, most_correlated
from compare.report.style import (
    EXACT,
    FAINT,
    INK,
    SAMPLED,
    SMALL,
    dress,
    legend,
    panels,
    weight_name,
)

if TYPE_CHECKING:
    from compare.comparison import Comparison
    from compare.teaching.race import Entry

RUNNER_LINES: dict[str, dict[str, Any]] = {
    "exact": {"color": EXACT, "linestyle": "-", "marker": "o"},
    "nuts": {"color": SAMPLED, "linestyle": "--", "marker": "s"},
    "metropolis": {"color": "#CC79A7", "linestyle": "-.", "marker": "^"},
    "advi": {"color": INK, "linestyle": ":", "marker": "D"},
}
PATH_DRAWS = 150
RATE = "Independent draws: 1/\u221an"


def ecdf_differences(calibration: "Comparison") -> Figure:
    """For each side, the ECDF of each quantity's ranks less the uniform one."""
    figure, (axes,) = panels(10, 4.8, 1, 2, sharey=True)
    for ax, side, colour in zip(axes, calibration.details, (EXACT, SAMPLED), strict=True):
        ranks = side.uniformity
        grid = np.concatenate([[0], ranks.grid, [1]])
        band = np.pad(ranks.low, 1), np.pad(ranks.high, 1)
        label = "Simultaneous 99.9% band"
        ax.fill_between(grid, *band, color=FAINT, alpha=0.22, linewidth=0, label=label)
        *parameters, log_likelihood = np.pad(ranks.difference, ((0, 0), (1, 1)))
        for line in parameters:
            ax.plot(grid, line, color=colour, lw=1.2, label=f"Each parameter ({side.name})")
        ax.plot(grid, log_likelihood, color=INK, lw=2.4, ls="--", label="Log likelihood")
        y = "ECDF minus uniform" if ax is axes[0] else ""
        dress(ax, "Fractional rank of the true value", y, side.name.capitalize())
    legend(figure, axes, 2)
    return figure


def race_errors(entries: Sequence["Entry"]) -> Figure:
    """The errors of the means and the sds, against draws and seconds, for what `race` returns."""
    figure, axes = panels(11, 8, 2, 2, sharex="col", sharey="row")
    rows = [
        ("mean_error", "Error of the means\n(posterior sds)", 1.0),
        ("sd_error", "Relative error\nof the sds", 0.5**0.5),
    ]
    for (by_draws, by_time), (error, label, constant) in zip(axes, rows, strict=True):
        for entry in entries:
            style = RUNNER_LINES[entry.name] | {"lw": 2.2, "markevery": 5, "label": entry.label}
            by_draws.loglog(entry.counts, getattr(entry, error), **style)
            by_time.loglog(entry.times, getattr(entry, error), **style)
        n = entries[0].counts
        by_draws.loglog(
            n, constant / np.sqrt(n), color=FAINT, lw=5, alpha=0.45, zorder=1, label=RATE
        )
        last = by_draws is axes[1, 0]
        dress(by_draws, "Draws, n" if last else "", label)
        dress(by_time, "Seconds, without compiling" if last else "")
    if any(entry.name == "advi" and entry.too_narrow for entry in entries):
        axes[0, 0].set_title("ADVI's draws are too narrow, so their mean scatters less", size=SMALL)
    legend(figure, [axes[0, 0]], 5)
    return figure


def race_paths(entries: Sequence["Entry"]) -> Figure:
    """The first draws of one chain of each entry of a `race`, over the exact ellipses.

    It shows the two most correlated weights, so the model must have at least two.
    """
    columns = min(len(entries), 2)
    rows = (len(entries) + 1) // 2
    figure, axes = panels(10, 3.7 * rows + 0.6, rows, columns, sharex=True, sharey=True)
    for ax, entry in zip(axes.flat, entries, strict=False):
        target, trace = entry.comparison.exact, entry.comparison.trace
        i, j = most_correlated(target)
        path = trace.w[0, :PATH_DRAWS][:, [i, j]]
        label = f"{len(path)} draws, joined if they form a chain"
        ax.plot(*path.T, "o-" if trace.is_chain else "o", color=SAMPLED, ms=4, lw=0.7, label=label)
        ellipses(ax, target, i, j)
        dress(ax, weight_name(i), weight_name(j), entry.label)
        ax.label_outer()
    for ax in axes.flat[len(entries) :]:
        ax.remove()
    legend(figure, [axes[0, 0]], 3)
    return figure
