"""What the user works: sliders and buttons, the pointer on the large plot, and the player."""

import math
from collections.abc import Callable
from typing import Any

from bokeh import events
from bokeh.core.properties import AnyRef, Int, List
from bokeh.model import DataModel
from bokeh.models import Button, CustomJS, CustomJSTickFormatter, RadioButtonGroup, Select, Slider

from analytic import InputError
from compare.explore.pacing import Pacer
from compare.explore.sampled import next_frame
from compare.explore.settings import MAX_DRAWS, Settings
from compare.inputs.tables.table import Labels
from compare.quantities.posterior import MISTAKES
from compare.report.style import INK, weight_name

SAMPLERS = {"nuts": "NUTS", "metropolis": "Metropolis", "advi": "ADVI"}
CHOICES: dict[str, dict[Any, str]] = {
    "basis": {"gaussian": "Gaussian", "sigmoid": "Sigmoid", "polynomial": "Polynomial"},
    "known_noise": {True: "Known noise", False: "Unknown noise"},
    "sampler": SAMPLERS,
}
TITLES = {
    "count": "Count M",
    "width": "Width s",
    "alpha": "Prior precision \u03b1",
    "beta": "Noise precision \u03b2",
    "m_0": "Prior mean m\u2080",
    "draws": "Draws per chain",
}
LOGARITHMIC = ("width", "alpha", "beta")
BUTTONS = {
    "clear": "Clear all",
    "restore": "Start again",
    "maximise": "Maximise the evidence",
    "redraw": "Draw again",
    "play": "Play",
    "step": "Step",
    "finish": "Show all",
}
# JavaScript for a number: 0.002, 15,000, 2.5M or 1e-7.
READABLE = """
const size = Math.abs(value)
if (size && (size < 1e-4 || size >= 1e15)) return Number(value.toPrecision(6)).toExponential()
const notation = size < 1e6 ? "standard" : "compact"
return value.toLocaleString("en", {notation, maximumSignificantDigits: 9, useGrouping: size >= 1e4})
"""
LOOK = f"""
:host {{ --padding-vertical: 0.25em; --padding-horizontal: 0.4em; }}
.bk-btn, .bk-input {{ font: inherit; min-height: 0; }}
.bk-btn.bk-active {{ background: {INK} !important; color: white; box-shadow: none; }}
.noUi-target[disabled] {{ opacity: 0.3; }}
.noUi-connect {{ background: #777 !important; }}
.noUi-target.noUi-horizontal {{ margin: 0.35em 0.5em; width: auto; }}
"""
MOVE = """
while (cb_obj.made < cb_obj.moves.length) {
    const [name, attribute, position] = cb_obj.moves[cb_obj.made++]
    widgets[name][attribute] = position
}
"""
MENUS = ("across", "up")  # of the two weights on show


class Wanted(DataModel):
    """The moves that the server has asked for, and how many of them the browser has made.

    Only the browser moves a control. If both did, their messages could cross, and each would be
    left with the other's value.
    """

    moves: Any = List(AnyRef)
    made: Any = Int(0)


class Controls:
    """The widgets, by name. `change(name, value)` hears of each move that the browser makes."""

    def __init__(
        self,
        start: Settings,
        pair: tuple[int, int],
        labels: Labels,
        change: Callable[[str, Any], None],
    ) -> None:
        self._change = change
        self.widgets: dict[str, Any] = {}
        for name, choices in CHOICES.items():
            buttons = RadioButtonGroup(labels=list(choices.values()), active=_position(name, start))
            self._add(name, buttons)
        for name in TITLES:
            self._add(name, _slider(name, start))
        if labels != Labels():
            self["width"].title += " in days" if labels.dates[0] else ", in units of x"
        mistakes = [("", "No mistake"), *((name, name) for name in MISTAKES)]
        self._add("mistake", Select(options=mistakes, value=start.mistake))
        for name, j in zip(MENUS, pair, strict=True):
            self._add(name, Select(value=str(j)))
        self.wanted = Wanted(name="wanted")
        self.wanted.js_on_change("moves", CustomJS(args={"widgets": dict(self.widgets)}, code=MOVE))
        for name, label in BUTTONS.items():
            self.widgets[name] = Button(label=label)
        for name, widget in self.widgets.items():
            widget.update(name=name, sizing_mode="stretch_width", margin=0, stylesheets=[LOOK])

    def __getitem__(self, name: str) -> Any:
        return self.widgets[name]

    def move(self, old: Settings, new: Settings) -> None:
        """Have the browser move the controls whose settings differ, and leave the others alone."""
        names = (*CHOICES, *TITLES, "mistake")
        changed = [name for name in names if getattr(old, name) != getattr(new, name)]
        self._ask({name: _position(name, new) for name in changed})

    def shows(self, name: str, settings: Settings) -> bool:
        """Whether this control stands where the settings would put it."""
        return bool(getattr(self[name], _attribute(name)) == _position(name, settings))

    def relabel(self, settings: Settings, pair: tuple[int, int]) -> None:
        """Bring the controls that depend on other settings up to date."""
        self["width"].disabled = settings.basis == "polynomial"
        degree = f" (degree {settings.count - 1})" if settings.basis == "polynomial" else ""
        self["count"].title = TITLES["count"] + degree
        self["beta"].title = TITLES["beta"] if settings.known_noise else "Prior mean of \u03b2"
        for name in MENUS:
            self[name].options = [(str(j), weight_name(j)) for j in range(settings.count)]
        chosen = dict(zip(MENUS, map(str, pair), strict=True))
        self._ask({name: j for name, j in chosen.items() if self[name].value != j})

    def axis_title(self, name: str) -> str:
        """What to call an axis along this slider."""
        if name == "count" and self["width"].disabled:
            return "Count M (degree + 1)"
        return str(self[name].title)

    def _add(self, name: str, widget: Any) -> None:
        def moved(_name: str, _old: Any, position: Any) -> None:
            self._change(name, _meaning(name, position))

        widget.on_change(_attribute(name), moved)
        self.widgets[name] = widget

    def _ask(self, positions: dict[str, Any]) -> None:
        moves = [[name, _attribute(name), position] for name, position in positions.items()]
        self.wanted.moves = [*self.wanted.moves, *moves]


def _attribute(name: str) -> str:
    return "active" if name in CHOICES else "value"


def _position(name: str, settings: Settings) -> Any:
    value = getattr(settings, name)
    if name in CHOICES:
        return list(CHOICES[name]).index(value)
    return math.log10(value) if name in LOGARITHMIC else value


def _meaning(name: str, position: Any) -> Any:
    if name in CHOICES:
        return list(CHOICES[name])[position]
    if name in LOGARITHMIC:
        return 10.0**position
    if name in ("count", "draws", *MENUS):
        return round(float(position))
    return position


def _slider(name: str, start: Settings) -> Slider:
    if name == "draws":
        low, high, step, shown = 100.0, float(MAX_DRAWS), 100.0, "tick"
    elif name in LOGARITHMIC:
        low, high = (math.log10(end) for end in start.frame.limits(name))
        step, shown = 0.01, "Number((10 ** tick).toPrecision(3))"
    else:
        low, high = start.frame.limits(name)
        step = 1 if name == "count" else (high - low) / 40
        shown = f"Math.abs(tick) < {step / 2} ? 0 : Number(tick.toPrecision(3))"
    formatter = CustomJSTickFormatter(code=f"const value = {shown}\n{READABLE}")
    return Slider(
        title=TITLES[name],
        start=low,
        end=high,
        value=_position(name, start),
        step=step,
        format=formatter,
        tooltips=False,
    )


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


FRAME_MS = 120


class Player:
    """Keeps n, the number of draws on show, and calls `draw(n)` whenever it changes."""

    def __init__(self, pacer: Pacer, controls: Controls, draw: Callable[[int], None]) -> None:
        self.pacer, self.controls, self.draw = pacer, controls, draw
        self.n = self.draws = 0
        self._ticking: Any = None
        controls["play"].on_click(self._play_or_pause)
        controls["step"].on_click(self._step)
        controls["finish"].on_click(lambda: self.load(self.draws))

    def load(self, draws: int) -> None:
        """Stop, and show the whole of a chain of this length; 0 if there is none."""
        self._pause()
        self.n = self.draws = draws
        for name in ("play", "step", "finish"):
            self.controls[name].disabled = draws == 0
        self.show()

    def show(self) -> None:
        """Draw the chain as far as it has come."""
        self.draw(self.n)

    def _play_or_pause(self) -> None:
        if self._ticking:
            self._pause()
        elif self.draws:
            self._step()
            self._ticking = self.pacer.document.add_periodic_callback(self._tick, FRAME_MS)
            self.controls["play"].label = "Pause"

    def _pause(self) -> None:
        if self._ticking:
            self.pacer.document.remove_periodic_callback(self._ticking)
        self._ticking = None
        self.controls["play"].label = "Play"

    def _step(self) -> None:
        """One draw on; from the last, back to the first."""
        self._pause()
        self.n = self.n + 1 if self.n < self.draws else 1
        self.show()

    def _tick(self) -> None:
        if self._ticking:  # else it was paused while this tick waited its turn
            self.pacer.if_free(self._advance)

    def _advance(self) -> None:
        self.n = min(next_frame(self.n), self.draws)
        if self.n == self.draws:
            self._pause()
        self.show()
