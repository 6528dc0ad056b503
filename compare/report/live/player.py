"""Play, pause and step through a finished chain."""

from collections.abc import Callable
from typing import Any

from compare.report.live.controls import Controls
from compare.report.live.pacing import Pacer
from compare.teaching.live.sampled import next_frame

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
