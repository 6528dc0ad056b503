"""Follow a plan on one problem: build, learn, ask, and read what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from analytic.validation import Array
from compare.marking.attempts import Answer, Layout
from compare.marking.exercises import Exercise
from compare.marking.reading.binder import SWITCHES, Binding
from compare.marking.reading.names import Names, words
from compare.marking.reading.plans import Plan
from compare.marking.reading.results import (
    HYPERPARAMETERS,
    SPREAD,
    SPREADS,
    Piece,
    Results,
    attributes_of,
    pieces_of,
    read_pieces,
    state_roles,
)
from compare.marking.running.designs import design_built
from compare.marking.running.feeding import call, inputs_as, values_for
from compare.marking.running.watching import Watched, as_numbers, watch

SINGLE_DRAWS = 2_000  # calls of a function that gives one draw each time


@dataclass
class Run:
    """One pass of the user's code over one problem."""

    plan: Plan
    layout: Layout
    names: Names
    seed: int
    draws: int | None = None  # fewer than usual, while only the shapes matter
    results: Results = field(default_factory=Results)
    state: Results = field(default_factory=Results)
    returned_nothing: bool = False
    guessed_design: bool = False
    _instance: Any = None
    _seen: dict[str, list[tuple[Watched, Array]]] = field(default_factory=dict)

    def answer(self, exercise: Exercise) -> Answer:
        """Raises whatever the user's code raises."""
        plan = self.plan
        if plan.part == "update" and not plan.build and self.layout.rows != "block":
            exercise = exercise.rows(slice(1))
        values = values_for(exercise, self.layout, self.seed)
        if plan.build:
            self._learn(plan.build, exercise, values)
        if plan.ask is None:
            self.results = self.state
        elif plan.part == "predictive":
            self._predict(plan.ask, exercise, values)
        elif plan.part == "draws":
            self._draw(plan.ask, exercise, values)
        else:
            self._ask(plan.ask, exercise, values)
        return Answer(self.results.values, self.state.values, self._designs())

    @property
    def size(self) -> int | None:
        """The number of weights, where a result shows it."""
        for role, value in (self.state.values | self.results.values).items():
            if role in ("mean", "cov", "precision", "draws"):
                return min(np.squeeze(value).shape, default=None)
        return None

    def _call(self, binding: Binding, values: Mapping[str, Any], **data: Array) -> Watched:
        """`data` is the part of x, and of x_new, that this call is given."""
        function = binding.function
        if self.plan.build and binding is not self.plan.build:
            function = getattr(self._instance, binding.name)
        watched = watch(function, partial(call, binding, function, values))
        roles = set(binding.all_roles.values())
        if "Phi" in data and roles & {"inputs", "raw_x"}:
            self._seen.setdefault("Phi", []).append((watched, data["Phi"]))
        if "Phi_new" in data:
            self._seen.setdefault("Phi_new", []).append((watched, data["Phi_new"]))
        return watched

    def _read(self, watched: Watched, among: tuple[str, ...], unnamed: tuple[str, ...]) -> Results:
        if watched.result is None or watched.result is self._instance:
            return Results()
        pieces = pieces_of(watched.result, watched.names_of, as_numbers)
        return read_pieces(pieces, among, unnamed, self.names)

    def _read_posterior(self, watched: Watched) -> Results:
        unknown_noise = self.plan.prior_kind.unknown_noise
        unnamed = ("mean", "cov", "a_N", "b_N") if unknown_noise else ("mean", "cov")
        return self._read(watched, state_roles(unknown_noise), unnamed)

    def _attributes(self) -> dict[str, Array]:
        held = {name: as_numbers(value) for name, value in attributes_of(self._instance).items()}
        return {name: value for name, value in held.items() if value is not None}

    def _read_attributes(self, before: Mapping[str, Array], among: tuple[str, ...]) -> Results:
        """Attributes that have changed since `before` speak first: the others hold the prior."""
        changed: list[Piece] = []
        same: list[Piece] = []
        for name, value in self._attributes().items():
            unchanged = name in before and np.array_equal(before[name], value)
            (same if unchanged else changed).append(([name], value))
        results = read_pieces(changed, among, (), self.names)
        # Beside a new matrix of unknown name, an old one is the prior's, and no result.
        ranks = {np.squeeze(value).ndim for [name], value in changed if name in results.unknown}
        same = [piece for piece in same if np.squeeze(piece[1]).ndim not in ranks]
        results.merge(replace(read_pieces(same, among, (), self.names), unknown=[]))
        return results

    def _learn(self, build: Binding, exercise: Exercise, values: dict[str, Any]) -> None:
        self._instance = self._call(build, values, Phi=exercise.x).result
        learn, before = self.plan.learn, {}
        roles = state_roles(self.plan.prior_kind.unknown_noise)
        if learn:
            before = self._attributes()
            N = len(exercise.t)
            for rows in self.layout.steps(N) if self.plan.learns_in_steps else [slice(N)]:
                x, t = exercise.x[rows], exercise.t[rows]
                watched = self._call(learn, values | self._data(x, t), Phi=x)
            self.state = self._read_posterior(watched)
            if self.state.unknown:  # such as a loss: the attributes may say more
                self.state = replace(self._read(watched, roles, ()), unknown=self.state.unknown)
        self.state.merge(self._read_attributes(before, roles))
        if learn:
            self.state.merge(replace(self._read_posterior(watched), unknown=[]))

    def _data(self, x: Array, t: Array) -> dict[str, Any]:
        layout = self.layout
        inputs = inputs_as(x, layout, layout.rows)
        targets = t[:, None] if layout.columns else t
        return dict.fromkeys(("design", "inputs", "raw_x"), inputs) | {
            "targets": t[0] if layout.rows == "row" else targets
        }

    def _ask(self, ask: Binding, exercise: Exercise, values: dict[str, Any]) -> None:
        before = self._attributes() if self.plan.build else {}
        data = {} if self._seen.get("Phi") else {"Phi": exercise.x}
        watched = self._call(ask, values, **data)
        self.returned_nothing = watched.result is None
        if self.plan.piece:
            self.results = self._read(watched, (), (self.plan.piece,))
            self.results.unknown.clear()
        elif self.plan.part == "evidence":
            given = self.names.given.get(ask.name, ask.name)
            negative = {"neg", "negative", "nlml"} & set(words(given))
            role = "negative_log_evidence" if negative else "log_evidence"
            self.results = self._read(watched, (role,), (role,))
            self.results.unknown.clear()
        elif self.plan.part == "hyperparameters":
            unnamed = ("prior_precision", "noise_precision")
            self.results = self._read(watched, (*HYPERPARAMETERS, "mean", "cov"), unnamed)
            if self.plan.build:
                self.results.merge(self._read_attributes(before, HYPERPARAMETERS))
        else:
            self.results = self._read_posterior(watched)

    def _predict(self, ask: Binding, exercise: Exercise, values: dict[str, Any]) -> None:
        piece = self.plan.piece
        spread = next((SWITCHES[role] for role in ask.roles.values() if role in SWITCHES), SPREAD)
        x_new, rows = exercise.x_new, self.layout.new_rows
        blocks = [x_new] if rows == "block" else np.split(x_new, len(x_new))
        answers = []
        for x in blocks:
            data = {"Phi_new": x} if self._seen.get("Phi") else {"Phi_new": x, "Phi": exercise.x}
            points = {"new_inputs": inputs_as(x, self.layout, rows)}
            watched = self._call(ask, values | points, **data)
            if piece:
                answers.append(replace(self._read(watched, (), (piece,)), unknown=[]))
            else:
                among = ("predictive_mean", *SPREADS)
                answers.append(self._read(watched, among, ("predictive_mean", spread)))
        self.returned_nothing, self.results = watched.result is None, answers[0]
        if rows != "block":
            for role in self.results.values:
                self.results.values[role] = np.array([np.squeeze(a.values[role]) for a in answers])

    def _draw(self, ask: Binding, exercise: Exercise, values: dict[str, Any]) -> None:
        if self.draws:
            values["n_draws"] = self.draws
        data = {} if self._seen.get("Phi") else {"Phi": exercise.x}
        results = [self._call(ask, values, **data).result]
        if "n_draws" not in ask.all_roles.values():
            function = getattr(self._instance, ask.name) if self.plan.build else ask.function
            for again in range(1, self.draws or SINGLE_DRAWS):
                results.append(call(ask, function, values | {"seed": self.seed + again}))
        # With unknown noise, the weights come before the noise.
        draws = as_numbers([r[0] if isinstance(r, tuple) else r for r in results])
        self.returned_nothing = draws is None  # a function called `draw` may draw a figure
        if draws is not None:
            self.results.add("draws", "", np.squeeze(draws))

    def _designs(self) -> dict[str, Array]:
        """The code's own design matrices. The layout learns their size and which way they lie."""
        size, designs = self.layout.own_size or self.size, {}
        if self.plan.families & {"mean", "cov"}:
            size = size or self.layout.raw_size
        for key, calls in self._seen.items():
            transposed = self.layout.own_transposed
            built = [design_built(*call, size, transposed, self.names) for call in calls]
            self.guessed_design |= any(design.guessed for design in built)
            Phi = np.concatenate([design.Phi for design in built])
            size = Phi.shape[1]
            if self.layout.raw_size:
                self.layout = replace(
                    self.layout, own_size=size, own_transposed=built[0].transposed
                )
            if self.layout.raw_size or size != calls[0][1].shape[1]:
                designs[key] = Phi
        return designs
