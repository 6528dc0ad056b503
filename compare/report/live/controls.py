"""The sliders, choices and buttons, each tied to the setting of its name."""

import math
from collections.abc import Callable
from typing import Any

from bokeh.models import Button, CustomJSTickFormatter, RadioButtonGroup, Select, Slider

from compare.diagnosis.mistakes import MISTAKES
from compare.report.figures.style import INK, weight_name
from compare.teaching.live.settings import Settings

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
LOOK = f"""
:host {{ --padding-vertical: 0.25em; --padding-horizontal: 0.4em; }}
.bk-btn, .bk-input {{ font: inherit; min-height: 0; }}
.bk-btn.bk-active {{ background: {INK} !important; color: white; box-shadow: none; }}
.noUi-connect {{ background: #777 !important; }}
.noUi-target.noUi-horizontal {{ margin: 0.35em 0.5em; width: auto; }}
"""


class Controls:
    """The widgets, by name. `change(name, value)` hears of each move that the user makes."""

    def __init__(self, start: Settings, change: Callable[[str, Any], None]) -> None:
        self._change, self._showing = change, False
        self.widgets: dict[str, Any] = {}
        for name, labels in CHOICES.items():
            self._add(name, RadioButtonGroup(labels=list(labels.values())), "active")
        for name in TITLES:
            self._add(name, _slider(name, start), "value")
        mistakes = [("", "No mistake"), *((name, name) for name in MISTAKES)]
        self._add("mistake", Select(options=mistakes), "value")
        for name in ("across", "up"):
            self._add(name, Select(), "value")
        for name, label in BUTTONS.items():
            self.widgets[name] = Button(label=label)
        for name, widget in self.widgets.items():
            widget.update(name=name, sizing_mode="stretch_width", margin=0, stylesheets=[LOOK])

    def __getitem__(self, name: str) -> Any:
        return self.widgets[name]

    def show(self, settings: Settings) -> None:
        """Move every control to these settings, as if by nobody."""
        self._showing = True
        for name, labels in CHOICES.items():
            self[name].active = list(labels).index(getattr(settings, name))
        for name in TITLES:
            value = getattr(settings, name)
            self[name].value = math.log10(value) if name in LOGARITHMIC else value
        self["mistake"].value = settings.mistake
        self._showing = False

    def relabel(self, settings: Settings, pair: tuple[int, int]) -> None:
        """Bring the controls that depend on other settings up to date."""
        self["width"].disabled = settings.basis == "polynomial"
        self["beta"].title = TITLES["beta"] if settings.known_noise else "Prior mean of \u03b2"
        self._showing = True
        weights = [(str(j), weight_name(j)) for j in range(settings.count)]
        for name, j in zip(("across", "up"), pair, strict=True):
            self[name].update(options=weights, value=str(j))
        self._showing = False

    def _add(self, name: str, widget: Any, attribute: str) -> None:
        def moved(_attribute: str, _old: Any, position: Any) -> None:
            if not self._showing:
                self._change(name, _meaning(name, position))

        widget.on_change(attribute, moved)
        self.widgets[name] = widget


def _meaning(name: str, position: Any) -> Any:
    if name in CHOICES:
        return list(CHOICES[name])[position]
    if name in LOGARITHMIC:
        return 10.0**position
    if name in ("count", "draws", "across", "up"):
        return round(float(position))
    return position


def _slider(name: str, start: Settings) -> Slider:
    if name == "draws":
        low, high, step, shown = 100.0, 10_000.0, 100.0, "tick"
    elif name in LOGARITHMIC:
        low, high = (math.log10(end) for end in start.frame.limits(name))
        step, shown = 0.01, "Number((10 ** tick).toPrecision(3))"
    else:
        low, high = start.frame.limits(name)
        step = 1 if name == "count" else (high - low) / 40
        shown = f"Math.abs(tick) < {step / 2} ? 0 : Number(tick.toPrecision(3))"
    formatter = CustomJSTickFormatter(code=f"return String({shown})")
    return Slider(title=TITLES[name], start=low, end=high, value=low, step=step, format=formatter)
