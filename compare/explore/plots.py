"""The live page's plots, in the look of the product's figures, and how results fill them."""

from typing import Any

import numpy as np
from bokeh.models import (
    ColumnDataSource,
    CustomJS,
    CustomJSTickFormatter,
    FixedTicker,
    NoOverlap,
    PlainText,
    Range1d,
)
from bokeh.plotting import figure
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, num2date

from analytic.validation import Array
from compare.explore.closed_form import ClosedForm, Lines, evidence_profile
from compare.explore.controls import LOGARITHMIC, READABLE
from compare.explore.sampled import Sampled, chance_error
from compare.explore.settings import CHAINS, Frame, Settings
from compare.inputs.tables.table import Labels
from compare.report.style import EXACT, FAINT, INK, SAMPLED, shorten, weight_name

DASHES = {"mean": [9, 7], "curve": [12, 4, 3, 4], "observation": [3, 5]}
ELLIPSES = {0.5: 4.0, 0.95: 2.4}  # probability inside: line width
FONT = "system-ui, sans-serif"
MARGIN = 88  # pixels left of the overlay and of its strip, at least
LINE_COLUMNS = ("x", "mean", "curve_low", "curve_high", "observation_low", "observation_high")
POWER_OF_TEN = """
const value = Number((10 ** tick).toPrecision(2))
return Math.abs(tick) > 3.5 ? value.toExponential() : String(value)
"""
# A canvas cannot measure text in rem, so the axes are told the page's font size in pixels.
# The strip takes the overlay's margin, so that their x axes line up whatever the labels.
FIT = """
const size = `${Math.round(0.85 * parseFloat(getComputedStyle(document.body).fontSize))}px`
for (const axis of axes) {
    axis.setv({major_label_text_font_size: size, axis_label_text_font_size: size}, {sync: false})
}
const margin = cb_obj.outer_width - cb_obj.inner_width - cb_obj.min_border_right
if (margin > 0) strip.setv({min_border_left: margin}, {sync: false})
"""


class Plots:
    """The plots by name, and the sources that feed them, by name too. All start empty."""

    def __init__(self, frame: Frame, labels: Labels) -> None:
        self.figures: dict[str, Any] = {}
        self.sources: dict[str, ColumnDataSource] = {}
        self._frame, self._labels = frame, labels
        self._overlay()
        self._strip()
        self._small_views()
        self._chain_views()
        axes = [axis for plot in self.figures.values() for axis in plot.axis]
        fitted = {"axes": axes, "strip": self["strip"]}
        self["overlay"].js_on_change("inner_width", CustomJS(args=fitted, code=FIT))

    def __getitem__(self, name: str) -> Any:
        return self.figures[name]

    def fill(self, name: str, **columns: Any) -> None:
        """Give a source new columns."""
        self.sources[name].data = columns

    def empty(self, *names: str) -> None:
        """Take everything out of these sources."""
        for name in names:
            data = self.sources[name].data
            if any(len(column) for column in data.values()):
                self.fill(name, **{column: [] for column in data})

    def _source(self, name: str, *columns: str) -> ColumnDataSource:
        self.sources[name] = ColumnDataSource({column: [] for column in columns}, name=name)
        return self.sources[name]

    def _plot(self, name: str, x: str = "", y: str = "", **options: Any) -> Any:
        ranges = {"x_range": Range1d(1, 10), "y_range": Range1d(1, 10)}
        plot = figure(name=name, tools="", toolbar_location=None, **ranges | options)
        plot.update(sizing_mode="stretch_both", outline_line_color=None, min_border_right=14)
        plot.grid.visible = False
        for axis, label in ((plot.xaxis[0], x), (plot.yaxis[0], y)):
            axis.update(
                axis_label=PlainText(shorten(label)) if label else None,  # never read as TeX
                axis_label_text_font_style="normal",
                axis_label_standoff=2,
                minor_tick_line_color=None,
                major_label_policy=NoOverlap(),
            )
            for text in ("axis_label_text", "major_label_text"):
                look = {"font": FONT, "color": INK}
                axis.update(**{f"{text}_{key}": value for key, value in look.items()})
            axis.ticker.desired_num_ticks = 4
            axis.formatter = CustomJSTickFormatter(code=f"const value = tick + 0\n{READABLE}")
        self.figures[name] = plot
        return plot

    def _along_x(self, name: str, x: str = "", y: str = "", **options: Any) -> Any:
        frame = self._frame
        ends = Range1d(frame.low - frame.span / 50, frame.high + frame.span / 50)
        plot = self._plot(name, x, y, x_range=ends, **options)
        if self._labels.dates[0]:  # x counts days since 1970, as Matplotlib's dates do
            locator = AutoDateLocator(minticks=3, maxticks=8)
            ticks = list(map(float, locator.tick_values(*num2date([ends.start, ends.end]))))
            names = ConciseDateFormatter(locator).format_ticks(ticks)
            plot.xaxis.ticker = FixedTicker(ticks=ticks)
            plot.xaxis.formatter = CustomJSTickFormatter(
                args={"at": ticks, "names": names}, code="return names[at.indexOf(tick)]"
            )
        return plot

    def _overlay(self) -> None:
        t_range = Range1d(*self._frame.t_range)
        plot = self._along_x("overlay", y=self._labels.t, y_range=t_range, min_border_left=MARGIN)
        # The strip's labels serve both.
        plot.xaxis.formatter = CustomJSTickFormatter(code="return ''")
        exact = self._source("exact", *LINE_COLUMNS)
        for band, alpha in (("observation", 0.14), ("curve", 0.33)):
            plot.varea("x", f"{band}_low", f"{band}_high", source=exact, color=EXACT, alpha=alpha)
        plot.line("x", "mean", source=exact, color=EXACT, width=4.5)
        _broken_lines(plot, self._source("sampled", *LINE_COLUMNS), SAMPLED, 3)
        points = self._source("points", "x", "t", "size")
        self.dots = plot.scatter(
            "x", "t", size="size", source=points, fill_color=INK, line_color="white"
        )

    def _strip(self) -> None:
        plot = self._along_x("strip", self._labels.x[0], min_border_left=MARGIN)
        plot.y_range.update(start=-6, end=6)
        chance = self._source("chance", "low", "high")
        plot.hstrip("low", "high", source=chance, color=FAINT, alpha=0.18, line_color=None)
        _broken_lines(plot, self._source("scores", *LINE_COLUMNS), INK, 1.3)

    def _small_views(self) -> None:
        plot = self._along_x("curves", self._labels.x[0], y_range=Range1d(*self._frame.t_range))
        plot.scatter("x", "t", size=4, source=self.sources["points"], color=INK)
        curves = self._source("curve_draws", "x", "t")
        plot.multi_line("x", "t", source=curves, color=EXACT, width=1.6, alpha=0.65)

        plot = self._along_x("functions", self._labels.x[0], y_range=Range1d(-0.03, 1.05))
        plot.yaxis.ticker.desired_num_ticks = 3
        functions = self._source("phi", "x", "phi", "colour", "width")
        plot.multi_line("x", "phi", source=functions, color="colour", line_width="width")

        plot = self._plot("evidence")
        self.plain_ticks = plot.xaxis[0].formatter
        self.power_ticks = CustomJSTickFormatter(code=POWER_OF_TEN)
        plot.line(
            "at", "value", source=self._source("profile", "at", "value"), color=EXACT, width=3
        )
        here = self._source("here", "at", "value")
        plot.scatter("at", "value", source=here, size=12, fill_color=INK, line_color="white")

    def _chain_views(self) -> None:
        plot = self._plot("pair")
        cloud = self._source("cloud", "draw", "across", "up")
        plot.scatter("across", "up", source=cloud, size=5, color=SAMPLED, alpha=0.5, line_width=0)
        ellipses = self._source("ellipses", "across", "up", "width")
        plot.multi_line("across", "up", source=ellipses, color=EXACT, line_width="width")
        path = self._source("path", "across", "up")
        plot.line("across", "up", source=path, color="#B87A00", width=2, line_dash=[6, 3])
        head = self._source("head", "across", "up")
        plot.scatter("across", "up", source=head, size=14, fill_color=SAMPLED, line_color=INK)

        plot = self._plot("trace", "Draw")
        interval = self._source("interval", "low", "high")
        plot.hstrip("low", "high", source=interval, color=EXACT, alpha=0.2, line_color=None)
        plot.line("draw", "across", source=cloud, color=SAMPLED, width=2)

        plot = self._plot(
            "error", "Draws n, over both chains", x_axis_type="log", y_axis_type="log"
        )
        plot.y_range.update(start=0.002, end=3)
        plot.axis.formatter = CustomJSTickFormatter(code="return tick.toLocaleString('en')")
        rate = self._source("rate", "n", "error")
        plot.line("n", "error", source=rate, color=FAINT, width=6, alpha=0.45)
        errors = self._source("errors", "n", "error")
        plot.line("n", "error", source=errors, color=SAMPLED, width=3, line_dash=[7, 3])


def _broken_lines(plot: Any, source: ColumnDataSource, colour: str, width: float) -> None:
    for column in LINE_COLUMNS[1:]:
        dashes = DASHES[column.split("_")[0]]
        plot.line("x", column, source=source, color=colour, width=width, line_dash=dashes)


CLOSED_FORM = ("exact", "curve_draws", "phi", "profile", "here", "ellipses", "interval")
SAMPLED_OVERLAY = ("sampled", "scores")
SAMPLED_CHAIN = ("cloud", "path", "head", "errors")
FEW_POINTS = 150  # more are drawn small, and under the bands
PATH_STEPS = 15
STRIP_REACH = 5  # times the limit of chance
EVIDENCE_DEPTH = 60  # how far below its peak the log evidence is shown


def draw_points(plots: Plots, settings: Settings) -> None:
    """The data."""
    x, t = np.array(settings.points).reshape(-1, 2).T
    drawn = plots.sources["points"].data
    if not (np.array_equal(x, drawn["x"]) and np.array_equal(t, drawn["t"])):
        plots.fill("points", x=x, t=t, size=np.full(len(x), 12 if len(x) <= FEW_POINTS else 6))
        plots.dots.level = "glyph" if len(x) <= FEW_POINTS else "underlay"


def draw_bands(plots: Plots, closed_form: ClosedForm) -> None:
    """The closed form's mean and bands."""
    _fill_lines(plots, "exact", closed_form.grid, closed_form.lines())


def draw_curves(plots: Plots, closed_form: ClosedForm) -> None:
    """Curves from the posterior."""
    curves = closed_form.curves()
    plots.fill("curve_draws", x=[closed_form.grid] * len(curves), t=list(curves))


def draw_basis(plots: Plots, closed_form: ClosedForm, pair: tuple[int, int]) -> None:
    """The basis functions, with those of the two chosen weights in black."""
    Phi_T = np.ascontiguousarray(closed_form.Phi.T)
    plots.fill(
        "phi",
        x=[closed_form.grid] * len(Phi_T),
        phi=list(Phi_T),
        colour=[INK if j in pair else FAINT for j in range(len(Phi_T))],
        width=[3 if j in pair else 1.5 for j in range(len(Phi_T))],
    )


def draw_ellipses(plots: Plots, closed_form: ClosedForm, pair: tuple[int, int]) -> None:
    """The closed form's side of the pair plot and of the trace."""
    across, up = zip(*(closed_form.ellipse(*pair, level) for level in ELLIPSES), strict=True)
    plots.fill("ellipses", across=list(across), up=list(up), width=list(ELLIPSES.values()))
    low, high = closed_form.interval(pair[0])
    plots.fill("interval", low=[low], high=[high])
    (left, right), (bottom, top) = closed_form.window(*pair)
    plots["pair"].x_range.update(start=left, end=right)
    plots["pair"].y_range.update(start=bottom, end=top)
    plots["trace"].y_range.update(start=left, end=right)


def name_weights(plots: Plots, pair: tuple[int, int]) -> None:
    """The axis labels of the pair plot and of the trace."""
    plots["pair"].xaxis.axis_label = plots["trace"].yaxis.axis_label = weight_name(pair[0])
    plots["pair"].yaxis.axis_label = weight_name(pair[1])


def draw_evidence(plots: Plots, closed_form: ClosedForm, name: str, title: str) -> None:
    """The log evidence along the slider `name`, with a dot where the slider is."""
    at, profile = evidence_profile(closed_form.settings, name)
    here, value = getattr(closed_form.settings, name), closed_form.exact.log_evidence
    plot = plots["evidence"]
    plot.xaxis.formatter = plots.power_ticks if name in LOGARITHMIC else plots.plain_ticks
    plot.xaxis.axis_label = title
    if name in LOGARITHMIC:
        at, here = np.log10(at), np.log10(here)
    plots.fill("profile", at=at, value=profile)
    plots.fill("here", at=[here], value=[value])
    top = np.nanmax([*profile, value])
    bottom = min(max(np.nanmin([*profile, value]), top - EVIDENCE_DEPTH), value)
    pad, side = max((top - bottom) / 10, 0.5), (at[-1] - at[0]) / 30
    plot.x_range.update(start=at[0] - side, end=at[-1] + side)
    plot.y_range.update(start=bottom - pad, end=top + pad)


def draw_scores(plots: Plots, sampled: Sampled) -> None:
    """The strip, and the axes of the error plot. Both are for all the draws."""
    ends = np.array([sampled.counts[0], CHAINS * sampled.draws])
    plots.fill("rate", n=ends, error=chance_error(ends))
    plots["error"].x_range.update(start=ends[0], end=1.3 * ends[1])
    plots["error"].y_range.end = max(3, 1.5 * sampled.errors.max())
    if sampled.strip is None:
        plots.empty("chance")
        return
    scores, limit = sampled.strip.scores, sampled.strip.limit
    # Gross errors run along the edge: to fit them in would flatten the grey band to nothing.
    cap = STRIP_REACH * limit
    capped = [np.clip(part, -cap, cap) for part in (scores.mean, scores.curve, scores.observation)]
    _fill_lines(plots, "scores", sampled.strip.x, Lines(*capped))
    plots.fill("chance", low=[-limit], high=[limit])
    reach = 1.2 * max(np.abs(np.nan_to_num(np.vstack(capped))).max(), limit)
    plots["strip"].y_range.update(start=-reach, end=reach)


def draw_chain(
    plots: Plots, closed_form: ClosedForm, sampled: Sampled, pair: tuple[int, int], n: int
) -> None:
    """The sampler's side of every plot, as it stood after n draws of each chain."""
    _fill_lines(plots, "sampled", closed_form.grid, sampled.lines(closed_form, n))
    numbers, w = sampled.recent(n)
    across, up = w[:, pair[0]], w[:, pair[1]]
    plots.fill("cloud", draw=numbers, across=across, up=up)
    if sampled.is_chain:
        plots.fill("path", across=across[-PATH_STEPS:], up=up[-PATH_STEPS:])
    plots.fill("head", across=across[-1:], up=up[-1:])
    plots["trace"].x_range.update(start=numbers[0] - 1, end=max(n, 50))
    counts, errors = sampled.errors_until(n)
    plots.fill("errors", n=counts, error=errors)


def _fill_lines(plots: Plots, name: str, x: Array, lines: Lines) -> None:
    columns = [x, lines.mean, *lines.curve, *lines.observation]
    plots.fill(name, **dict(zip(LINE_COLUMNS, columns, strict=True)))
