"""The figures of PRML section 3.3, with sampling beside the closed form where there are draws."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from scipy.special import erf

from analytic import Predictive, equivalent_kernel
from analytic.spec.validation import Array
from compare.checks.bands import sampled_bands
from compare.checks.target import Target
from compare.report.figures.style import (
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
from compare.report.figures.weights import ellipses
from compare.teaching.examples import LINE_WEIGHTS, true_curve
from compare.teaching.lecture import Solved, evidence_by_count

X = np.linspace(-0.05, 1.05, 221)
T_LIMITS = (-1.5, 1.5)
ONE_SD = float(erf(0.5**0.5))
ONE_SD_BAND = "new-observation band, 1 sd (68%)"


def _sine_axes(ax: Axes, solved: Solved, title: str) -> None:
    ax.plot(X, true_curve(X), color=FAINT, linewidth=1.3, label="sin(2\u03c0x)")
    plot_data(ax, solved.x, solved.t)
    ax.set(xlim=(X[0], X[-1]), ylim=T_LIMITS)
    dress(ax, "x", "t", title, ticks=4)
    ax.label_outer()


def _mean_and_band(ax: Axes, solved: Solved) -> None:
    exact = solved.posterior.predict(X)
    ax.plot(X, exact.mean, label="Exact mean", **EXACT_LINE)
    band = exact.interval(ONE_SD)
    ax.fill_between(X, *band, color=EXACT, alpha=0.2, lw=0, label=f"Exact {ONE_SD_BAND}")
    if solved.w is not None:
        beta = np.full(len(solved.w), 1 / solved.posterior.noise_variance)
        mean, _, edges = sampled_bands(solved.model.basis(X), solved.w, beta, ONE_SD)
        ax.plot(X, mean, label="Sampled mean", **SAMPLED_LINE)
        for edge in () if edges is None else edges:
            ax.plot(X, edge, label=f"Sampled {ONE_SD_BAND}", **restyle(SAMPLED_LINE, linestyle=":"))


def predictive_panels(stages: Sequence[Solved]) -> Figure:
    """Fig. 3.8: the predictive distribution for each of four data sets."""
    figure, axes = panels(11, 7.5, 2, 2, sharex=True, sharey=True)
    for ax, solved in zip(axes.flat, stages, strict=True):
        _mean_and_band(ax, solved)
        _sine_axes(ax, solved, f"N = {len(solved.t)}")
    legend(figure, [axes[0, 0]], 3 if stages[0].w is not None else 4)
    return figure


def _curves(ax: Axes, solved: Solved, side: str, grid: Array = X, count: int = 5) -> None:
    if side == "Exact":
        curves, style = solved.exact_curves(grid, count), restyle(EXACT_LINE, linewidth=1.5)
    else:
        curves, style = solved.sampled_curves(grid, count), restyle(SAMPLED_LINE, linewidth=1.9)
    for curve in curves.T:
        ax.plot(grid, curve, label=f"{side} posterior curves", **style)


def _sides(solved: Solved) -> list[str]:
    return ["Exact"] if solved.w is None else ["Exact", "Sampled"]


def posterior_curves(stages: Sequence[Solved]) -> Figure:
    """Fig. 3.9: five curves from the exact posterior and five from MCMC, for each data set."""
    sides = _sides(stages[0])
    figure, axes = panels(13, 3 * len(sides) + 1, len(sides), len(stages), sharex=True, sharey=True)
    for row, side in zip(axes, sides, strict=True):
        for ax, solved in zip(row, stages, strict=True):
            _curves(ax, solved, side)
            _sine_axes(ax, solved, f"{side}, N = {len(solved.t)}")
    legend(figure, axes[:, 0], 4)
    return figure


def sequential_learning(stages: Sequence[Solved]) -> Figure:
    """Fig. 3.7, turned on its side to suit a slide: a column for each number of points."""
    figure, axes = panels(2.65 * len(stages) + 0.6, 10.6, 3, len(stages), sharey="row")
    axis = np.linspace(-1, 1, 151)
    plane = np.stack(np.meshgrid(axis, axis), axis=-1)
    for (top, middle, bottom), solved in zip(axes.T, stages, strict=True):
        N = len(solved.t)
        if N:
            mean = plane @ solved.model.basis(solved.x[-1])[0]
            noise = Predictive(mean, np.sqrt(np.array(solved.posterior.noise_variance)))
            top.imshow(
                noise.pdf(solved.t[-1]),
                "Greys",
                extent=(-1, 1, -1, 1),
                origin="lower",
                alpha=0.6,
                aspect="auto",
            )
        else:
            top.text(0, -0.2, "No data yet", ha="center", fontsize=TEXT)
        if solved.w is not None:
            draws = solved.w[:: len(solved.w) // 400]
            middle.plot(*draws.T, "o", color=SAMPLED, ms=3, mew=0, label="Sampled draws")
        ellipses(middle, Target.of(solved.posterior), 0, 1)
        for side in _sides(solved):
            _curves(bottom, solved, side, axis, count=4)
        plot_data(bottom, solved.x, solved.t)
        for ax in (top, middle):
            ax.plot(*LINE_WEIGHTS, "P", color=INK, mec="white", ms=10, label="True weights")
        first = top is axes[0, 0]
        title = f"Likelihood of point {N}" if N else "Likelihood"
        dress(top, "w\u2080", "w\u2081" * first, title, ticks=2)
        dress(
            middle, "w\u2080", "w\u2081" * first, f"Posterior, N = {N}" if N else "Prior", ticks=2
        )
        dress(bottom, "x", "t" * first, "Lines drawn from it", ticks=2)
        for ax in (top, middle, bottom):
            ax.set(xlim=(-1, 1), ylim=(-1, 1))
    legend(figure, axes[1:, -1], 4 if len(stages) > 2 else 2)
    return figure


def _colour_bar(figure: Figure, image: object, axes: object, label: str) -> None:
    bar = figure.colorbar(image, ax=axes)  # type: ignore[arg-type]
    bar.set_label(label, fontsize=TEXT)
    bar.ax.tick_params(labelsize=SMALL)


def kernel_map(solved: Solved) -> Figure:
    """Fig. 3.10: the equivalent kernel, with three slices through it."""
    grid, marks = np.linspace(0, 1, 201), (0.2, 0.5, 0.8)
    kernel = equivalent_kernel(solved.posterior, grid, grid)
    figure, ((left, right),) = panels(12, 5.4, 1, 2)
    reach = np.abs(kernel).max()
    image = left.imshow(
        kernel, "PRGn", vmin=-reach, vmax=reach, extent=(0, 1, 0, 1), origin="lower"
    )
    _colour_bar(figure, image, left, "")
    for mark, style in zip(marks, ("-", "--", ":"), strict=True):
        left.axhline(mark, color=INK, linestyle=style, linewidth=1.3)
        values = equivalent_kernel(solved.posterior, mark, grid)[0]
        right.plot(grid, values, label=f"Slice at x = {mark}", linestyle=style, **EXACT_LINE)
    right.axhline(0, color=FAINT, linewidth=0.8)
    dress(left, "x\u2032", "x", "k(x, x\u2032)")
    dress(right, "x\u2032", "k(x, x\u2032)", "The weight of a target at x\u2032 in the mean at x")
    legend(figure, [right], 3)
    return figure


def kernel_surface(solved: Solved) -> Figure:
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


def basis_functions(solved: Solved, ax: Axes | None = None) -> Figure:
    figure, ax = one_axes(ax, 9, 4.5)
    grid = np.linspace(0, 1, 201)
    ax.plot(grid, solved.model.basis(grid), color=INK, linewidth=1.5)
    dress(ax, "x", "\u03c6\u2c7c(x)", f"The {solved.model.basis.size} basis functions")
    return figure


def predictive_density(solved: Solved) -> Figure:
    """p(t | x) as a heat map. Each column is a density in t; the sampled one is a mixture."""
    t = np.linspace(*T_LIMITS, 121)
    densities = [solved.posterior.predict(X).pdf(t[:, None])]
    if solved.w is not None:
        curves = solved.sampled_curves(X, count=min(len(solved.w), 4000))
        noise = Predictive(curves, np.sqrt(np.array(solved.posterior.noise_variance)))
        densities.append(np.array([noise.pdf(value).mean(axis=1) for value in t]))
    figure, (axes,) = panels(5.5 * len(densities) + 1.5, 5.3, 1, len(densities), sharey=True)
    shades = LinearSegmentedColormap.from_list("density", ["white", "#707070"])
    half = (t[1] - t[0]) / 2
    for ax, side, density in zip(axes, _sides(solved), densities, strict=True):
        extent = (X[0], X[-1], t[0] - half, t[-1] + half)
        image = ax.imshow(
            density,
            shades,
            vmin=0,
            vmax=np.max(densities),
            extent=extent,
            origin="lower",
            aspect="auto",
        )
        _curves(ax, solved, side)
        _sine_axes(ax, solved, side)
    _colour_bar(figure, image, axes, "Predictive density p(t | x)")
    legend(figure, axes, 4)
    return figure


def least_squares(solved: Solved, ax: Axes | None = None) -> Figure:
    """With more weights than points, least squares passes through the noise."""
    own = ax is None
    figure, ax = one_axes(ax, 10, 6.5)
    _mean_and_band(ax, solved)
    ax.plot(X, solved.least_squares(X), color=INK, lw=1.8, ls="-.", label="Least squares")
    _sine_axes(ax, solved, "")
    legend(figure, [ax], 2, own)
    return figure


def evidence(solved: Solved, ax: Axes | None = None) -> Figure:
    """As in fig. 3.14: the evidence rises until the basis can follow the data, then falls."""
    own, counts = ax is None, range(2, 17)
    figure, ax = one_axes(ax)
    alpha, beta = 1 / solved.model.prior.S_0[0, 0], 1 / solved.posterior.noise_variance
    fixed, best = evidence_by_count(solved.x, solved.t, alpha, beta, counts)
    ax.plot(counts, fixed, "o-", label=f"At \u03b1 = {alpha:g}, \u03b2 = {beta:g}", **EXACT_LINE)
    ax.plot(counts, best, "s--", color=INK, label="At the best \u03b1 and \u03b2 for each M")
    dress(ax, "Number of Gaussian basis functions, M", "Log evidence")
    ax.set_xticks(counts[::2])
    legend(figure, [ax], 2, own)
    return figure
