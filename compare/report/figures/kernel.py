"""The equivalent kernel, PRML fig. 3.10."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from analytic import equivalent_kernel
from compare.report.figures.style import (
    EXACT_LINE,
    FAINT,
    INK,
    SMALL,
    TEXT,
    canvas,
    dress,
    legend,
    panels,
)
from compare.teaching.lecture import Solved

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
