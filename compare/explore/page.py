"""One open page: what each control does, and which results are still wanted."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import Any

from bokeh.document import Document
from bokeh.events import ConnectionLost
from bokeh.models import CustomJS

from analytic import InputError
from compare.checks.bands import LEVEL
from compare.explore import plots as drawing
from compare.explore.closed_form import ClosedForm, most_probable, solve
from compare.explore.controls import MENUS, SAMPLERS, TITLES, Controls, Player, Pointer
from compare.explore.jobs import Job, Workers
from compare.explore.pacing import Pacer
from compare.explore.plots import ELLIPSES, Plots
from compare.explore.sampled import Sampled
from compare.explore.settings import Settings
from compare.explore.texts import Texts
from compare.inputs.tables.table import Labels
from compare.report.style import weight_name

SETTLE_MS = 400  # a slow sampler starts only when the controls have rested this long
SHOW_DISCONNECTED = 'document.getElementById("disconnected").hidden = false'


class Page:
    """Fills a Bokeh document, and keeps it in step with `settings`."""

    def __init__(
        self, document: Document, start: Settings, labels: Labels, workers: Workers
    ) -> None:
        self.document, self.start, self.workers = document, start, workers
        self.settings = start
        self.closed_form: ClosedForm | None = None  # of the settings that are on the screen
        self.sampled: Sampled | None = None
        self._chosen_pair = (start.count // 2 - 1, start.count // 2)
        self.along = "alpha"  # the slider that the evidence is plotted against
        self.remark = ""
        self._unasked = False  # whether the closed form still waits to be sent to a sampler
        self._first_run = True

        self.plots, self.texts = Plots(start.frame, labels), Texts()
        self.controls = Controls(start, self.pair, labels, self._control_moved)
        self.pacer = Pacer(document, self._draw_overlay, self._draw_the_rest)
        self.player = Player(self.pacer, self.controls, self._draw_chain)
        self.pointer = Pointer(self.plots["overlay"], lambda: self.settings, self.change)
        self.controls["clear"].on_click(lambda: self.change(replace(self.settings, points=())))
        self.controls["restore"].on_click(lambda: self._jump(start))
        self.controls["maximise"].on_click(self._maximise)
        self.controls["redraw"].on_click(self._redraw)
        self._draw_overlay()
        self._draw_the_rest()

        # A restarted server knows nothing of this page, so it must not seem to be alive.
        document.config.update(reconnect_session=False, notify_connection_status=False)
        document.js_on_event(ConnectionLost, CustomJS(code=SHOW_DISCONNECTED))
        document.title = "crosscheck explore"
        document.template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        roots = self.plots.figures | self.controls.widgets | self.texts.blocks
        with document.models.freeze():  # else each root has Bokeh walk through all the others
            for model in (*roots.values(), self.pacer.frames, self.controls.wanted):
                document.add_root(model)

    @property
    def on_screen(self) -> Settings:
        """The settings that are drawn, which may be a move behind `settings`."""
        return self.closed_form.settings if self.closed_form else self.settings

    @property
    def pair(self) -> tuple[int, int]:
        """The two weights on show: those chosen, or the last two if the basis has too few."""
        count = self.on_screen.count
        return self._chosen_pair if max(self._chosen_pair) < count else (count - 2, count - 1)

    def withdraw_when_closed(self) -> None:
        """Bokeh keeps a closed tab's session for half a minute, which would hold up the others."""
        was_open = False

        def look() -> None:
            nonlocal was_open
            is_open = self.document.session_context.session.connection_count > 0
            if was_open and not is_open:
                self.workers.withdraw(self)
            was_open = is_open

        self.document.add_periodic_callback(look, SETTLE_MS)

    def change(self, settings: Settings, remark: str = "") -> None:
        """Take new settings. `remark` is shown until the next change."""
        self.settings, self.remark = settings, remark
        self.pacer.moved()

    def _control_moved(self, name: str, value: Any) -> None:
        if name in MENUS:
            self._choose_weight(name, value)
            return
        if self.controls.shows(name, self.settings):  # the browser has followed a jump
            return
        if name in TITLES and name != "draws":
            self.along = name
        self.change(replace(self.settings, **{name: value}))

    def _choose_weight(self, name: str, j: int) -> None:
        """Choosing the weight that the other axis shows swaps the two."""
        across, up = self.pair
        if j == self.pair[MENUS.index(name)]:  # the browser has followed a swap, or a lower count
            return
        if name == "across":
            self._chosen_pair = (j, across if j == up else up)
        else:
            self._chosen_pair = (up if j == across else across, j)
        self.change(self.settings)

    def _jump(self, settings: Settings, remark: str = "") -> None:
        self.controls.move(self.settings, settings)
        self.change(settings, remark)

    def _maximise(self) -> None:
        with suppress(InputError):  # the basis misses the data, as the page says already
            self._jump(*most_probable(self.settings))

    def _redraw(self) -> None:
        self.change(replace(self.settings, seed=(self.settings.seed + 1) % 2**63))

    def _draw_overlay(self) -> None:
        """What must follow a move at once. Old draws go first, so as never to meet a new band."""
        settings = self.settings
        if self.closed_form and self.closed_form.settings == settings:
            return
        self.workers.withdraw(self)
        self.sampled, self._unasked = None, True
        self.plots.empty(*drawing.SAMPLED_OVERLAY)
        drawing.draw_points(self.plots, settings)
        try:
            self.closed_form = solve(settings)
        except InputError:
            self.closed_form = None
            self.plots.empty(*drawing.CLOSED_FORM)
            self.texts.status("No answer", "No point is near a basis function. Raise the width.")
            return
        self.texts.status(f"Running {SAMPLERS[settings.sampler]}\u2026", self._patience())
        drawing.draw_bands(self.plots, self.closed_form)

    def _draw_the_rest(self) -> None:
        closed_form, settings = self.closed_form, self.on_screen
        if self._unasked:
            self._unasked = False
            self.plots.empty(*drawing.SAMPLED_CHAIN)
            self.player.load(0)
            if closed_form:
                self._ask(settings)
        self.controls.relabel(settings, self.pair)
        drawing.name_weights(self.plots, self.pair)
        self._caption()
        if closed_form:
            drawing.draw_ellipses(self.plots, closed_form, self.pair)
            drawing.draw_curves(self.plots, closed_form)
            drawing.draw_basis(self.plots, closed_form, self.pair)
            title = self.controls.axis_title(self.along)
            drawing.draw_evidence(self.plots, closed_form, self.along, title)
            self.player.show()

    def _patience(self) -> str:
        if self.settings.sampler != "nuts":
            return "This takes some seconds. The controls still work."
        if self._first_run:
            return "The first run compiles the model, which takes some seconds."
        return ""

    def _ask(self, settings: Settings) -> None:
        def deliver(asked: Settings, reply: Sampled | str) -> None:  # in a worker's thread
            with suppress(AttributeError):  # Bokeh takes apart the document of a closed tab
                self.document.add_next_tick_callback(partial(self._receive, asked, reply))

        def submit() -> None:
            if self.closed_form and self.closed_form.settings is settings:
                self.workers.submit(Job(self, settings, deliver))

        if settings.sampler == "nuts":
            submit()
        else:
            self.document.add_timeout_callback(submit, SETTLE_MS)

    def _receive(self, asked: Settings, reply: Sampled | str) -> None:
        if self._unasked or self.closed_form is None or self.closed_form.settings != asked:
            return  # stale
        self._first_run = False
        if isinstance(reply, str):
            self.texts.status("No verdict", reply)
            return
        self.sampled = reply
        self._caption()
        drawing.draw_scores(self.plots, reply)
        self.player.load(reply.draws)
        self.texts.verdict(reply)  # last, so that it never stands over plots that are still empty

    def _draw_chain(self, n: int) -> None:
        if self.closed_form and self.sampled:
            drawing.draw_chain(self.plots, self.closed_form, self.sampled, self.pair, n)
            self.texts.say("progress", f"{n:,} of {self.sampled.draws:,}")
        else:
            self.texts.say("progress", "")

    def _caption(self) -> None:
        settings, closed_form, say = self.settings, self.closed_form, self.texts.say
        say("note", self._note())
        say("data_note", f"N = {len(settings.points):,}")
        if closed_form is None:
            say("evidence_title", "Log evidence")
            for title in ("curves_title", "pair_title", "trace_title"):
                say(title, "No answer")
            return
        side = closed_form.side
        curves = "Posterior curves" if settings.points else "Prior curves"
        say("curves_title", curves if side == "Exact" else "Claimed curves")
        say("evidence_title", f"Log evidence {closed_form.exact.log_evidence:z.2f}")
        say("pair_title", f"{side} ellipses", aside=", ".join(f"{p:.0%}" for p in ELLIPSES))
        weight = weight_name(self.pair[0])
        say(
            "trace_title", f"Trace of {weight}", aside=f"on its {side.lower()} {LEVEL:.0%} interval"
        )
        self.texts.legend(side)

    def _note(self) -> str:
        notes = [self.remark]
        if self.closed_form:
            notes.append(self.closed_form.remark)
        if self.sampled:
            notes.append(self.sampled.remark)
        if not any(notes) and self.start.frame.level:
            level = self.start.frame.level
            mean = f"{level:,.0f}" if 1e4 <= abs(level) < 1e15 else f"{level:g}"
            return f"The model is of the table's values less their mean, {mean}."
        return " ".join(filter(None, notes))
