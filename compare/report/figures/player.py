"""An animation for a notebook or a page, which plays with no network."""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.figure import Figure

from analytic.validation import whole
from compare.report.document import player_html
from compare.report.style import render


@dataclass(frozen=True, repr=False)
class Player:
    """A notebook shows this as a picture with a slider and a button. `html` is its markup."""

    html: str

    def _repr_html_(self) -> str:
        return self.html


def player(
    figure: Figure,
    draw: Callable[[int], object],
    frames: int,
    description: str = "Animation",
    milliseconds: int = 500,
) -> Player:
    """Animate `figure`: `draw(n)` redraws it for each n from 0 to `frames` - 1 (at most 1,000).

    `description` is the picture's alternative text, and `milliseconds` the time of one frame.
    Matplotlib's own `to_jshtml` fetches its buttons from the web, and they are blank offline.
    """
    pngs = []
    for n in range(whole("frames", frames, 1, 1000)):
        draw(n)
        pngs.append(render(figure, "png", dpi=90))
    return Player(player_html(pngs, description, milliseconds))
