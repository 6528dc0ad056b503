"""The figures of PRML 3.3 to 3.5, with sampling beside the closed form where there are draws.

They take what `compare.solve` returns, for data on [0, 1], with any basis and either prior.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from scipy.special import erf

from analytic import InputError, equivalent_kernel
from analytic.validation import Array
from compare.report.style import (
    EXACT,
    EXACT_LINE,
    FAINT,
    INK,
    SAMPLED,
    SAMPLED_LINE,
    SMALL,
    TEXT,
    canvas,
    dress,
    legend,
    one_axes,
    panels,
    plot_data,
    restyle,
)
from compare.teaching.examples import LINE_WEIGHTS, true_curve
from compare.teaching.gallery import EvidenceByCount, Solved

X = np.linspace(-0.05, 1.05, 221)
BOOK_REACH = 1.5  # the book's axes run from -1.5 to 1.5
ONE_SD = float(erf(0.5**0.5))
ONE_SD_BAND = "new-observation band, 1 sd (68%)"
CURVES, REFITS = 5, 10
CURVE_LINES = {
    "Exact": restyle(EXACT_LINE, linewidth=1.5),
    "Sampled": restyle(SAMPLED_LINE, linewidth=1.9),
}
SINE = "#009E73"  # Okabe and Ito's green, and green in the book too


def predictive_panels(stages: Sequence[Solved]) -> Figure:
    """Fig. 3.8: the predictive mean and a band of one sd (eqs. 3.58, 3.59), a panel a data set.

    The axes hold each band. The panels share their scale unless that would flatten some of them.
    """
    columns = min(len(stages), 2)
    rows = (len(stages) + 1) // 2
    figure, axes = panels(11, 3.4 * rows + 0.7, rows, columns, sharex=True)
    bands = [np.array(solved.posterior.predict(X).interval(ONE_SD)) for solved in stages]
    for ax, solved, reach in zip(axes.flat, stages, _reaches(stages, bands), strict=False):
        _mean_and_band(ax, solved)
        _sine_axes(ax, solved, f"N = {len(solved.t)}", reach)
    for ax in axes.flat[len(stages) :]:
        ax.remove()
    legend(figure, [axes[0, 0]], 3 if stages[0].sampled else 4)
    return figure


def posterior_curves(stages: Sequence[Solved]) -> Figure:
    """Fig. 3.9: five curves from the exact posterior and five from MCMC, a column a data set."""
    curves = [curves_by_side(solved, X, CURVES) for solved in stages]
    reaches = _reaches(stages, [np.hstack(list(sides.values())) for sides in curves])
    rows = len(curves[0])
    figure, axes = panels(13, 3 * rows + 1, rows, len(stages), sharex=True)
    for column, solved, sides, reach in zip(axes.T, stages, curves, reaches, strict=True):
        for ax, side in zip(column, sides, strict=True):
            plot_curves(ax, X, sides[side], side)
            _sine_axes(ax, solved, f"{side}, N = {len(solved.t)}", reach)
    legend(figure, axes[:, 0], 4)
    return figure


def basis_functions(solved: Solved, ax: Axes | None = None) -> Figure:
    """Fig. 3.1: each basis function phi_j(x) on [0, 1]."""
    figure, ax = one_axes(ax, 9, 4.5)
    grid = np.linspace(0, 1, 201)
    ax.plot(grid, solved.model.basis(grid), color=INK, linewidth=1.5)
    dress(ax, "x", "\u03c6\u2c7c(x)", f"The {solved.model.basis.size} basis functions")
    return figure


def predictive_density(solved: Solved) -> Figure:
    """p(t | x) as a heat map, under five posterior curves. Each column is a density in t."""
    reach = _reach_between_the_data(solved)
    t, step = np.linspace(-reach, reach, 121, retstep=True)
    densities = {"Exact": solved.posterior.predict(X).pdf(t[:, None])}
    if solved.sampled:
        densities["Sampled"] = solved.sampled.density(X, t)
    curves = curves_by_side(solved, X, CURVES)

    figure, (axes,) = panels(5.5 * len(densities) + 1.5, 5.3, 1, len(densities), sharey=True)
    shades = LinearSegmentedColormap.from_list("density", ["white", "#707070"])
    peak = max(density.max() for density in densities.values())
    extent = (X[0], X[-1], -reach - step / 2, reach + step / 2)
    for ax, side in zip(axes, densities, strict=True):
        image = ax.imshow(
            densities[side], shades, vmin=0, vmax=peak, extent=extent, origin="lower", aspect="auto"
        )
        ax.plot(X, true_curve(X), color="white", lw=5, zorder=1.9)  # sets the sine off the grey
        plot_curves(ax, X, curves[side], side)
        _sine_axes(ax, solved, side, reach)
    colour_bar(figure, image, axes, "Predictive density p(t | x)")
    legend(figure, axes, 4)
    return figure


def least_squares(solved: Solved, ax: Axes | None = None) -> Figure:
    """Least squares (eq. 3.15) against the posterior mean, as the noise changes (fig. 3.5).

    One data set can flatter least squares. So thin lines repeat both fits, at the same inputs,
    on ten more sets of targets from the sine.
    """
    own = ax is None
    figure, ax = one_axes(ax, 10, 7)
    _mean_and_band(ax, solved)
    again = f"for {REFITS} other draws of the noise"
    refits = solved.with_fresh_noise(REFITS)
    for refit in refits:
        mean = refit.posterior.predict(X).mean
        ax.plot(X, mean, color=EXACT, lw=0.8, alpha=0.6, zorder=1.8, label=f"Exact mean {again}")
    ax.plot(X, solved.least_squares(X), color=INK, lw=2.2, ls="-.", label="Least squares")
    for refit in refits:
        curve, label = refit.least_squares(X), f"Least squares {again}"
        ax.plot(X, curve, color=FAINT, lw=0.9, zorder=1.7, label=label)
    _sine_axes(ax, solved, "", max(_reach_between_the_data(solved), 2 * BOOK_REACH))
    legend(figure, [ax], 2, own)
    return figure


def evidence(by_count: EvidenceByCount, ax: Axes | None = None) -> Figure:
    """As in fig. 3.14: the log evidence against M, from what `evidence_by_count` returns."""
    own = ax is None
    figure, ax = one_axes(ax)
    counts, alpha, beta = by_count.counts, by_count.alpha, by_count.beta
    label = f"At \u03b1 = {alpha:g}, \u03b2 = {beta:g}"
    ax.plot(counts, by_count.fixed, "o-", label=label, **EXACT_LINE)
    ax.plot(
        counts, by_count.best, "s--", color=INK, label="At the best \u03b1 and \u03b2 for each M"
    )
    kind = by_count.basis.replace("gaussian", "Gaussian")
    dress(ax, f"Number of {kind} basis functions, M", "Log evidence")
    ax.set_xticks(counts[::2])
    legend(figure, [ax], 2, own)
    return figure


def curves_by_side(solved: Solved, grid: Array, count: int) -> dict[str, Array]:
    """Posterior curves in columns: "Exact" ones and, where there are draws, "Sampled" ones."""
    sides = {"Exact": solved.exact_curves(grid, count)}
    if solved.sampled:
        sides["Sampled"] = solved.sampled.curves(grid, count)
    return sides


def plot_curves(ax: Axes, grid: Array, curves: Array, side: str) -> None:
    """Draw each column of `curves` in the style of its side."""
    for curve in curves.T:
        ax.plot(grid, curve, label=f"{side} posterior curves", **CURVE_LINES[side])


def _mean_and_band(ax: Axes, solved: Solved) -> None:
    exact = solved.posterior.predict(X)
    ax.plot(X, exact.mean, label="Exact mean", **EXACT_LINE)
    band = exact.interval(ONE_SD)
    ax.fill_between(X, *band, color=EXACT, alpha=0.2, lw=0, label=f"Exact {ONE_SD_BAND}")
    if solved.sampled:
        mean, edges = solved.sampled.band(X, ONE_SD)
        ax.plot(X, mean, label="Sampled mean", **SAMPLED_LINE)
        for edge in edges:
            ax.plot(X, edge, label=f"Sampled {ONE_SD_BAND}", **restyle(SAMPLED_LINE, linestyle=":"))


def _sine_axes(ax: Axes, solved: Solved, title: str, reach: float) -> None:
    ax.plot(X, true_curve(X), color=SINE, lw=1.8, zorder=1.95, label="sin(2\u03c0x)")
    plot_data(ax, solved.x, solved.t)
    ax.set(xlim=(X[0], X[-1]), ylim=(-reach, reach))
    place = ax.get_subplotspec()
    x_label = "x" if place is None or place.is_last_row() else ""
    t_label = "t" if place is None or place.is_first_col() else ""
    dress(ax, x_label, t_label, title, ticks=5)


def _reach(solved: Solved, values: Array) -> float:
    """Half the height of axes that hold the data and these values, and at least the book's."""
    return max(BOOK_REACH, 1.05 * float(np.abs(np.append(values, solved.t)).max()))


def _reaches(stages: Sequence[Solved], contents: Sequence[Array]) -> list[float]:
    """One scale for all panels makes them easy to compare, unless it halves some of them."""
    reaches = [_reach(solved, values) for solved, values in zip(stages, contents, strict=True)]
    if max(reaches) <= 2 * min(reaches):
        return [max(reaches)] * len(reaches)
    return reaches


def _reach_between_the_data(solved: Solved) -> float:
    """Beyond its data a polynomial's band has no bound, and is left to run off the axes."""
    inside = np.linspace(solved.x.min(), solved.x.max(), len(X)) if len(solved.x) else X
    return _reach(solved, np.array(solved.posterior.predict(inside).interval(ONE_SD)))


SLICES = {0.2: "-", 0.5: "--", 0.8: ":"}  # x: line style


def colour_bar(figure: Figure, image: Any, axes: Any, label: str) -> None:
    """The scale of a heat map, beside `axes`."""
    bar = figure.colorbar(image, ax=axes)
    bar.set_label(label, fontsize=TEXT)
    bar.ax.tick_params(labelsize=SMALL)


def kernel_map(solved: Solved) -> Figure:
    """Fig. 3.10: the equivalent kernel k(x, x') of eq. 3.62 on [0, 1], and three slices of it."""
    grid = np.linspace(0, 1, 201)
    kernel = equivalent_kernel(solved.posterior, grid, grid)
    figure, ((left, right),) = panels(12, 5.4, 1, 2)
    reach = np.abs(kernel).max()
    image = left.imshow(
        kernel, "PRGn", vmin=-reach, vmax=reach, extent=(0, 1, 0, 1), origin="lower"
    )
    colour_bar(figure, image, left, "")
    for x, style in SLICES.items():
        left.axhline(x, color=INK, linestyle=style, linewidth=1.3)
        values = equivalent_kernel(solved.posterior, [x], grid)[0]
        right.plot(grid, values, label=f"Slice at x = {x}", linestyle=style, **EXACT_LINE)
    right.axhline(0, color=FAINT, linewidth=0.8)
    dress(left, "x\u2032", "x", "k(x, x\u2032)")
    dress(right, "x\u2032", "k(x, x\u2032)", "The weight of a target at x\u2032 in the mean at x")
    legend(figure, [right], 3)
    return figure


def kernel_surface(solved: Solved) -> Figure:
    """The equivalent kernel of eq. 3.62 on [0, 1], as a surface."""
    grid = np.linspace(0, 1, 61)
    kernel = equivalent_kernel(solved.posterior, grid, grid)
    figure = canvas(9, 6.5)
    ax = figure.add_subplot(projection="3d", elev=30, azim=-115)
    ax.plot_surface(*np.meshgrid(grid, grid), kernel, cmap="viridis", rcount=61, ccount=61)
    for axis, label in ((ax.xaxis, "x\u2032"), (ax.yaxis, "x"), (ax.zaxis, "k(x, x\u2032)")):
        axis.set_label_text(label, fontsize=TEXT)
        axis.labelpad = 12
    ax.zaxis.set_rotate_label(False)
    ax.zaxis.label.set_rotation(90)
    ax.tick_params(labelsize=SMALL)
    ax.zaxis.set_tick_params(pad=7)
    ax.zaxis.labelpad = 18
    ax.set_box_aspect(None, zoom=0.92)
    return figure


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
