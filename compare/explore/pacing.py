"""Draw no faster than the browser paints, so that old frames never queue up before a new one."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from bokeh.core.properties import Int
from bokeh.document import Document
from bokeh.model import DataModel
from bokeh.models import CustomJS

REST_MS = 30  # the smaller views follow once the controls have rested this long,
MOST_BEHIND = 0.4  # or after this many seconds of unbroken movement
ECHO = """
const frame = cb_obj.sent
requestAnimationFrame(() => setTimeout(() => { cb_obj.painted = frame }))
"""


class Frames(DataModel):
    """The server counts the frames that it sends, and the browser those that it has painted."""

    sent: Any = Int(0)
    painted: Any = Int(0)


class Pacer:
    """After each move, calls `first` as soon as the browser is free, and `rest` soon after."""

    def __init__(
        self, document: Document, first: Callable[[], None], rest: Callable[[], None]
    ) -> None:
        self.document, self.first, self.rest = document, first, rest
        self.frames = Frames(name="frames")
        self.frames.js_on_change("sent", CustomJS(code=ECHO))
        self.frames.on_change("painted", lambda _attribute, _old, _new: self._go_on())
        self._moved = False
        self._behind_since: float | None = None  # when `first` ran without `rest`

    def moved(self) -> None:
        """Any number of moves while the browser is busy are drawn as one."""
        self._moved = True
        self._go_on()

    def if_free(self, draw: Callable[[], None]) -> None:
        """Draw a frame, unless the browser has yet to paint the last."""
        if self.frames.painted == self.frames.sent:
            draw()
            self.frames.sent += 1

    def _go_on(self) -> None:
        if self._moved:
            self.if_free(self._draw_move)
        elif self._behind_since is not None:
            self.document.add_timeout_callback(partial(self._rested, self.frames.sent), REST_MS)

    def _draw_move(self) -> None:
        self._moved = False
        self.first()
        if self._behind_since is None:
            self._behind_since = time.monotonic()
        elif time.monotonic() - self._behind_since > MOST_BEHIND:
            self._catch_up()

    def _rested(self, frame: int) -> None:
        if frame == self.frames.sent:
            self.if_free(self._catch_up)

    def _catch_up(self) -> None:
        self._behind_since = None
        self.rest()
