"""Put results into the plots."""

import numpy as np

from analytic.validation import Array
from compare.report.figures.style import FAINT, INK, weight_name
from compare.report.live.controls import LOGARITHMIC, TITLES
from compare.report.live.plots import ELLIPSES, LINE_COLUMNS, Plots
from compare.teaching.live.closed_form import ClosedForm, Lines
from compare.teaching.live.evidence import evidence_profile
from compare.teaching.live.sampled import Sampled, chance_error
from compare.teaching.live.settings import CHAINS, Settings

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
    plots["pair"].xaxis.axis_label = plots["trace"].yaxis.axis_label = weight_name(pair[0])
    plots["pair"].yaxis.axis_label = weight_name(pair[1])


def draw_evidence(plots: Plots, closed_form: ClosedForm, name: str) -> None:
    """The log evidence along the slider `name`, with a dot where the slider is."""
    at, profile = evidence_profile(closed_form.settings, name)
    here, value = getattr(closed_form.settings, name), closed_form.exact.log_evidence
    plot = plots["evidence"]
    plot.xaxis.formatter = plots.power_ticks if name in LOGARITHMIC else plots.plain_ticks
    plot.xaxis.axis_label = TITLES[name]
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
    _fill_lines(plots, "scores", sampled.strip.x, scores)
    plots.fill("chance", low=[-limit], high=[limit])
    largest = np.abs(np.vstack([scores.mean, scores.curve, scores.observation])).max()
    # Gross errors run off the strip: to fit them in would flatten the grey band to nothing.
    reach = 1.2 * np.clip(np.nan_to_num(largest), limit, STRIP_REACH * limit)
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
