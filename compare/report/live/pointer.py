"""Click to add a point, click a point to delete it, and drag one to move it."""

import math
from collections.abc import Callable
from typing import Any

from bokeh import events

from analytic import InputError
from compare.teaching.live.settings import Settings

REACH_PIXELS = 12


class Pointer:
    """Turns gestures on `plot` into edits of the `current` settings, and calls `change`.

    Bokeh's own PointDrawTool reports a drag only at its end, so the bands would not follow it.
    """

    def __init__(
        self, plot: Any, current: Callable[[], Settings], change: Callable[[Settings, str], None]
    ) -> None:
        self.plot, self.current, self.change = plot, current, change
        self.held: int | None = None
        self.last_click = (math.inf, math.inf)
        plot.on_event(events.Tap, self._click)
        plot.on_event(events.DoubleTap, self._second_click)
        # To Bokeh, a drag is a pan if it starts at once, and a press if the hand rests first.
        plot.on_event(events.PanStart, self._grab)
        plot.on_event(events.Press, self._press)
        plot.on_event(events.Pan, self._drag)
        plot.on_event(events.MouseMove, self._drag)
        plot.on_event(events.PanEnd, self._release)
        plot.on_event(events.PressUp, self._release)

    def _click(self, event: Any) -> None:
        self.held, self.last_click = None, (event.sx, event.sy)
        x_range, t_range = self.plot.x_range, self.plot.y_range
        if not (x_range.start < event.x < x_range.end and t_range.start < event.y < t_range.end):
            return  # on an axis
        settings, index = self.current(), self._point_under(event)
        if index is not None:
            self.change(settings.without_point(index), "")
            return
        try:
            self.change(settings.with_point((event.x, event.y)), "")
        except InputError as error:
            self.change(settings, f"No point is added: {error}.")

    def _second_click(self, event: Any) -> None:
        """Bokeh takes any two quick clicks for a double click, however far apart they are."""
        if math.dist(self.last_click, (event.sx, event.sy)) > REACH_PIXELS:
            self._click(event)

    def _grab(self, event: Any) -> None:
        self.held = self._point_under(event)

    def _press(self, event: Any) -> None:
        self._grab(event)
        if self.held is None:  # a slow click
            self._click(event)

    def _drag(self, event: Any) -> None:
        settings = self.current()
        if self.held is not None and self.held < len(settings.points):
            self.change(settings.with_point_moved(self.held, (event.x, event.y)), "")

    def _release(self, _event: Any) -> None:
        self.held = None

    def _point_under(self, event: Any) -> int | None:
        plot = self.plot
        reach = (
            REACH_PIXELS * (plot.x_range.end - plot.x_range.start) / plot.inner_width,
            REACH_PIXELS * (plot.y_range.end - plot.y_range.start) / plot.inner_height,
        )
        return self.current().point_near((event.x, event.y), reach)
