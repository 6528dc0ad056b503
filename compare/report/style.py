"""One look for every figure, applied to each Axes so that no global setting changes."""

import io
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analytic.validation import Array, Indices

# Okabe and Ito's blue and orange. In greyscale, exact is dark and solid; sampled, light and broken.
EXACT, SAMPLED, INK, FAINT = "#0072B2", "#E69F00", "#222222", "#8A8A8A"
EXACT_LINE: dict[str, Any] = {"color": EXACT, "linewidth": 3.0}
SAMPLED_LINE: dict[str, Any] = {"color": SAMPLED, "linewidth": 2.2, "linestyle": (0, (3, 2.5))}
TEXT, SMALL = 14, 12
DPI = 130
POINTS_SHOWN = 2000


def restyle(style: dict[str, Any], **changes: Any) -> dict[str, Any]:
    """A copy of a line's style, with some of its entries replaced."""
    return style | changes


class Canvas(Figure):
    """A figure that a notebook shows although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        return render(self, "png", dpi=90)


def canvas(width: float, height: float) -> Canvas:
    """An empty figure of this size in inches, which a notebook shows and pyplot ignores."""
    return Canvas(figsize=(width, height), layout="constrained", facecolor="white")


def panels(
    width: float, height: float, rows: int = 1, columns: int = 1, **options: Any
) -> tuple[Canvas, Any]:
    """A new figure and its axes, shape (rows, columns). `options` go to `Figure.subplots`."""
    figure = canvas(width, height)
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def one_axes(ax: Axes | None, width: float = 9, height: float = 5.5) -> tuple[Any, Axes]:
    """The figure of `ax` with `ax` itself; or, given None, a new pair of this size."""
    ax = ax or canvas(width, height).add_subplot()
    return ax.figure, ax


def dress(ax: Axes, x: str = "", y: str = "", title: str = "", ticks: int = 7) -> None:
    """Labels may be a user's column names, so none is read as mathematics."""
    for set_label, label, stand_in in (
        (ax.set_xlabel, shorten(x), "x"),
        (ax.set_ylabel, shorten(y), "t"),
    ):
        families = _families_for(label)  # with no font for it, a label would be a row of boxes
        set_label(
            label if families else stand_in,
            fontsize=TEXT,
            parse_math=False,
            family=families or None,
        )
    if title:
        ax.set_title(title, fontsize=TEXT, parse_math=False, y=1.0)
    ax.tick_params(labelsize=SMALL)
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set_fontsize(SMALL)
        if isinstance(axis.get_major_locator(), MaxNLocator):
            axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    ax.spines[["top", "right"]].set_visible(False)


@lru_cache
def _families_for(label: str) -> list[str]:
    """The usual font, and installed ones that have the characters it lacks; none if none has."""
    families, lacking = list(rcParams["font.family"]), set(filter(str.isprintable, label))
    usual = font_manager.findfont(font_manager.FontProperties())
    installed = sorted(font_manager.fontManager.ttflist, key=lambda font: font.weight != 400)
    for name, path in [("", usual), *((font.name, font.fname) for font in installed)]:
        if not lacking:
            break
        with suppress(OSError, RuntimeError):  # a font that FreeType cannot read
            font = font_manager.get_font(path)
            index = font.get_char_index
            if "Last Resort" not in name and (found := {c for c in lacking if index(ord(c))}):
                families, lacking = families + [name] * bool(name), lacking - found
    return [] if lacking else families


def shorten(label: str) -> str:
    """A label of one line, cut to 48 characters."""
    return label if len(label) <= 48 or "\n" in label else label[:47] + "\u2026"


def legend(figure: Any, axes: Sequence[Axes], columns: int, own: bool = True) -> None:
    """Above the axes, where it covers no data. `own` is false in a figure that a caller made."""
    entries: dict[str, Any] = {}
    for ax in axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    options: dict[str, Any] = {"ncols": columns, "fontsize": SMALL, "frameon": False}
    if own:
        figure.legend(entries.values(), entries, loc="outside upper center", **options)
    else:
        options |= {"loc": "lower center", "bbox_to_anchor": (0.5, 1.02)}
        axes[0].legend(entries.values(), entries, **options)


def weight_name(j: int) -> str:
    """The letter w with the subscript j."""
    return "w" + "".join(chr(0x2080 + int(digit)) for digit in str(j))


def symbol(name: str) -> str:
    """A variable's name as the book sets it: w3 with a subscript, beta in Greek."""
    if name[:1] == "w" and name[1:].isdecimal():
        return weight_name(int(name[1:]))
    return "\u03b2" if name == "beta" else name


def some_rows(count: int) -> Indices:
    """At most POINTS_SHOWN rows, so that a figure's size does not grow with the data."""
    if count <= POINTS_SHOWN:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, POINTS_SHOWN, replace=False))


def plot_data(ax: Axes, x: Array, t: Array, label: str = "Data") -> None:
    """The points as dots: over the lines if they are few, and faint beneath them if many."""
    few = len(x) <= 150
    style = {"markersize": 6, "markeredgecolor": "white"} if few else {"markersize": 3, "mew": 0}
    options: dict[str, Any] = style | {"alpha": 1 if few else 0.45, "zorder": 5 if few else 1.5}
    ax.plot(x, t, "o", color=INK, label=label, **options)


def render(figure: Figure, file_format: str, dpi: int = DPI) -> bytes:
    """The figure as the bytes of a file: "png", "pdf" or "svg"."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():  # a column name may be in a script that the font lacks
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing|Matplotlib currently does not")
        if file_format == "png":
            _write_png(figure, buffer, dpi)
        else:
            figure.savefig(buffer, format=file_format, dpi=dpi, facecolor="white")
    return buffer.getvalue()


def _write_png(figure: Figure, buffer: io.BytesIO, dpi: int) -> None:
    """As `savefig`, which would draw everything twice: once more for the layout."""
    own_dpi = figure.dpi
    figure.set_dpi(dpi)
    try:
        FigureCanvasAgg(figure).print_png(buffer, pil_kwargs={"compress_level": 3})
    finally:
        figure.set_dpi(own_dpi)
