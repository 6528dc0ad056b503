"""The overlay: exact and sampled bands over the data. Also the bands alone, and the residuals."""

from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analytic.validation import Array, InputError
from compare.checks.bands import LEVEL, Bands, sampled_bands, scores_to_show
from compare.fit import Fit
from compare.inputs.tables.table import Labels
from compare.report.style import (
    EXACT,
    EXACT_LINE,
    FAINT,
    INK,
    SAMPLED,
    SAMPLED_LINE,
    SMALL,
    dress,
    legend,
    one_axes,
    panels,
    plot_data,
    restyle,
    some_rows,
)

if TYPE_CHECKING:
    from compare.comparison import Comparison

LARGEST_SHOWN = 500  # larger z-scores run off the strip
CURVE, OBSERVATION = f"{LEVEL:.0%} curve band", f"{LEVEL:.0%} new-observation band"


class Placed(Protocol):
    """Data along a figure's axis: a `Fit`, or a PyMC model's observations."""

    @property
    def x(self) -> Array: ...
    @property
    def t(self) -> Array: ...
    @property
    def grid(self) -> Array: ...
    @property
    def several_inputs(self) -> bool: ...
    @property
    def cover(self) -> tuple[float, float] | None: ...
    def position(self, x: Array) -> Array: ...


def overlay(comparison: "Comparison", labels: Labels | None = None) -> Figure:
    """Exact and sampled bands over the data. The strip below shows what an overlay would hide.

    Args:
        comparison: the result of `run` or `check_model`. That of `check` has no bands.
        labels: the names for the axes, as `read_table` gives them.

    Returns:
        A Matplotlib figure. A notebook shows it, and its `savefig` writes it.
    """
    fit, drawn, labels = comparison.fit, comparison.bands, labels or Labels()
    if fit is None or drawn is None:
        raise InputError("no bands were checked for this model, so there are none to draw")
    figure, axes = panels(9, 7, 2, sharex=True, height_ratios=[3, 1.15])
    ax, strip = axes[:, 0]
    at = _exact(ax, fit, drawn.exact, comparison.side)
    _data(ax, fit)

    mean, curve, observation = sampled_bands(drawn.exact.Phi, drawn.w, drawn.beta)
    thin = restyle(SAMPLED_LINE, linewidth=1.8)
    styles = [
        SAMPLED_LINE,
        restyle(thin, linestyle=(0, (5, 1.5, 1, 1.5))),
        restyle(thin, linestyle=":"),
    ]
    if fit.several_inputs:
        styles = [{"color": SAMPLED, "linestyle": "", "marker": m, "mew": 2} for m in "x+_"]
    for name, lines, style in zip(
        ("mean", CURVE, OBSERVATION), ([mean], curve, observation), styles, strict=True
    ):
        for line in () if lines is None else lines:
            ax.plot(at, line, label=f"Sampled {name}", zorder=4, **style)
    dress(ax, y=labels.t)
    legend(figure, [ax], 2)
    _strip(strip, at, comparison, styles)
    _label_axes(strip, fit, labels, "z-score")
    if strip.get_yscale() == "linear":
        strip.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    return figure


def _strip(ax: Axes, at: Array, comparison: "Comparison", styles: list[dict[str, Any]]) -> None:
    sampling = comparison.sampling
    if not comparison.health.min_ess:
        ax.text(0.5, 0.5, "The chains cannot be scored", ha="center", transform=ax.transAxes)
        return
    limit = next(f.limit for f in sampling.findings if f.name == "curve band") or 0.0
    ax.axhspan(-limit, limit, color=FAINT, alpha=0.18, linewidth=0)
    assert comparison.bands is not None
    shown = scores_to_show(comparison.bands, sampling.bands, limit)
    scores = shown.mean[None], shown.curve_edges, shown.observation_edges
    for lines, style in zip(scores, styles, strict=True):
        for line in lines:
            ax.plot(at, line, **restyle(style, color=INK, linewidth=1.2))
    reach = max(1.25 * limit, *np.abs(ax.get_ylim()))
    if reach > 10 * limit > 0:  # one huge score would flatten the others, and the grey
        reach = min(reach, LARGEST_SHOWN)
        ax.set_yscale("symlog", linthresh=limit)
        ax.set_yticks([-100, -10, 0, 10, 100], ["\u2212100", "\u221210", "0", "10", "100"])
        ax.minorticks_off()
    ax.set_ylim(-reach, reach)
    note = f"Sampled minus {comparison.side.lower()}, styled as above. Grey: within chance"
    ax.set_title(note, fontsize=SMALL, loc="left", y=1.0)


def fit_bands(fit: Fit, labels: Labels | None = None, ax: Axes | None = None) -> Figure:
    """The exact mean and both bands over the data."""
    own, labels = ax is None, labels or Labels()
    figure, ax = one_axes(ax)
    _exact(ax, fit, fit.bands(), "Exact")
    _data(ax, fit)
    _label_axes(ax, fit, labels, labels.t)
    legend(figure, [ax], 2, own)
    return figure


def residuals(fit: Fit, labels: Labels | None = None, ax: Axes | None = None) -> Figure:
    """Leave-one-out residuals as normal scores: 95% should lie in the shaded band."""
    own = ax is None
    figure, ax = one_axes(ax, 9, 4)
    if fit.goodness is None:
        raise InputError("residuals take at least one point")
    rows = some_rows(len(fit.t))
    ax.axhspan(-1.96, 1.96, color=EXACT, alpha=0.14, linewidth=0, label=OBSERVATION)
    ax.axhline(0, color=EXACT, linewidth=1)
    label = _counted("Each point, predicted from the others", len(rows), len(fit.t))
    plot_data(ax, fit.position(fit.x[rows]), fit.goodness.residuals[rows], label)
    _label_axes(ax, fit, labels or Labels(), "Residual (predictive sds)")
    legend(figure, [ax], 2, own)
    return figure


def _exact(ax: Axes, fit: Placed, bands: Bands, side: str) -> Array:
    at = fit.position(fit.grid)
    ax.plot(at, bands.curve.mean, label=f"{side} mean", zorder=3, **EXACT_LINE)
    for name, band, alpha in ((CURVE, bands.curve, 0.33), (OBSERVATION, bands.observation, 0.14)):
        low, high = band.interval(LEVEL)
        if fit.several_inputs:
            ax.vlines(at, low, high, EXACT, alpha=alpha + 0.1, lw=7, label=f"{side} {name}")
        else:
            ax.fill_between(at, low, high, color=EXACT, alpha=alpha, lw=0, label=f"{side} {name}")
    _shade_beyond(ax, fit)
    return at


def _shade_beyond(ax: Axes, fit: Placed) -> None:
    """Where predictions were asked for beyond the data."""
    if fit.cover is None or fit.several_inputs or not len(fit.x):
        return
    label: str | None = "Beyond the data"
    for start, stop in ((fit.cover[0], fit.x.min()), (fit.x.max(), fit.cover[1])):
        if start < stop:
            ax.axvspan(start, stop, color=FAINT, alpha=0.18, linewidth=0, zorder=0, label=label)
            label = None


def _data(ax: Axes, fit: Placed) -> None:
    rows = some_rows(len(fit.t))
    if len(rows):
        label = _counted("Data", len(rows), len(fit.t))
        plot_data(ax, fit.position(fit.x[rows]), fit.t[rows], label)


def _counted(label: str, shown: int, total: int) -> str:
    return label if shown == total else f"{label} ({shown:,} of {total:,})"


def _label_axes(ax: Axes, fit: Placed, labels: Labels, y: str) -> None:
    x = f"Predicted mean of {labels.t}" if fit.several_inputs else labels.x[0]
    dress(ax, getattr(fit, "axis_label", x), y)
    if labels.dates[0] and not fit.several_inputs:
        locator = AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
