"""Click to add a point, click a point to delete it, and drag one to move it."""

from collections.abc import Callable
from typing import Any

from bokeh import events

from compare.teaching.live.settings import Settings

REACH_PIXELS = 12


class Pointer:
    """Turns gestures on `plot` into edits of the `current` settings, and hands each to `apply`.

    Bokeh's own PointDrawTool reports a drag only at its end, so the bands would not follow it.
    """

    def __init__(
        self,
        plot: Any,
        current: Callable[[], Settings],
        apply: Callable[[Callable[[], Settings]], None],
    ) -> None:
        self.plot, self.current, self.apply = plot, current, apply
        self.held: int | None = None
        plot.on_event(events.Tap, self._click)
        plot.on_event(events.PanStart, self._grab)
        plot.on_event(events.Pan, self._drag)

    def _click(self, event: Any) -> None:
        x_range, t_range = self.plot.x_range, self.plot.y_range
        if not (x_range.start < event.x < x_range.end and t_range.start < event.y < t_range.end):
            return  # on an axis
        index = self._point_under(event)
        if index is None:
            self.apply(lambda: self.current().with_point((event.x, event.y)))
        else:
            self.apply(lambda: self.current().without_point(index))

    def _grab(self, event: Any) -> None:
        self.held = self._point_under(event)

    def _drag(self, event: Any) -> None:
        index = self.held
        if index is not None and index < len(self.current().points):
            self.apply(lambda: self.current().with_point_moved(index, (event.x, event.y)))

    def _point_under(self, event: Any) -> int | None:
        plot = self.plot
        reach = (
            REACH_PIXELS * (plot.x_range.end - plot.x_range.start) / plot.inner_width,
            REACH_PIXELS * (plot.y_range.end - plot.y_range.start) / plot.inner_height,
        )
        return self.current().point_near((event.x, event.y), reach)
