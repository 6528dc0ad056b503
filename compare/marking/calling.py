"""One pass of a user's code over one problem: call it, and read what comes back.

Code that is not the template's may take its data in several shapes. `layouts` lists those, and
the first that runs is kept. No number is compared with the right one here, so no mistake can
pass as a convention.
"""

import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import product
from types import FrameType
from typing import Any

import numpy as np

from analytic.validation import Array
from compare.marking.names import ROLES, Names, words
from compare.marking.problems import (
    LOTS,
    NEW_POINTS,
    BasisExercise,
    Exercise,
    Layout,
    inputs_as,
    values_for,
)
from compare.marking.results import (
    HYPERPARAMETERS,
    SPREAD,
    SPREADS,
    Misshapen,
    NoResult,
    Piece,
    Results,
    as_numbers,
    attributes_of,
    family_of,
    pieces_of,
    read_pieces,
    state_roles,
)
from compare.marking.signatures import DATA, SWITCHES, Binding, Plan, parameters, takes_many_points

SINGLE_DRAWS = LOTS * 2_000  # calls of a function that gives one draw each time
RAW_SIZES = (4, 2, 3, *range(5, 14))
# A block comes before a row: on one row, a block's `X.T @ X` would pass for an inner product.
ROWS = ("block", "row matrix", "row")
MOST_RETURNS = 20_000  # that are kept of one helper function
_SIZED = {"prior_mean", "prior_cov", "prior_precision_matrix", "mean", "cov", "precision"}
_SIZED |= {"zeros", "n_weights", "degree", "centres"}


class Raised(Exception):
    """The user's code raised `fault`. Any other exception is a fault of this program."""

    def __init__(self, fault: BaseException) -> None:
        self.fault = fault


@dataclass
class Answer:
    """What the code gave on one problem: plain numbers and text, with no mark among them."""

    values: dict[str, Array] = field(default_factory=dict)  # by role
    state: dict[str, Array] = field(default_factory=dict)  # what an object held after learning
    designs: dict[str, Array] = field(default_factory=dict)  # matrices that may be its own Phi
    new_designs: dict[str, Array] = field(default_factory=dict)  # and those for the new points
    overwritten: list[str] = field(default_factory=list)  # the parameters that it changed
    ignores_rng: bool = False
    error: str = ""  # why there are no values
    misshapen: bool = False  # that error is one of shape
    stopped: bool = False  # that error is one of time or memory


def invoke(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Call the user's code. Whatever it raises comes out as `Raised`."""
    try:
        return function(*arguments, **keywords)
    except (Exception, SystemExit) as fault:
        raise Raised(fault) from None


@dataclass
class Observed:
    """What the code's helper functions returned during a call."""

    returns: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))

    def matrices(self, rows: int) -> dict[str, Array]:
        """Those that could be a design matrix of so many rows, whole or piece by piece."""
        found = {}
        for name, values in self.returns.items():
            arrays = [array for array in map(as_numbers, values) if array is not None]
            whole = [a for a in arrays if a.ndim == 2 and rows in a.shape and max(a.shape) > 1]
            if arrays and len({array.shape for array in arrays}) == 1 and arrays[0].size > 1:
                stacked = np.array([array.ravel() for array in arrays])
                whole = [stacked, *whole] if len(arrays) == 1 else [*whole, stacked]
            for matrix in whole:
                for key, Phi in ((name, matrix), (f"{name}.T", matrix.T)):
                    if len(Phi) == rows and Phi.shape[1] > 1 and np.abs(Phi).max() < 1e100:
                        found[key] = Phi
        return found


@contextmanager
def observing(function: Any) -> Iterator[Observed]:
    """Note what the functions of the same file as `function` return. No variable is read."""
    source = inspect.unwrap(function.__init__ if inspect.isclass(function) else function)
    space, observed = getattr(source, "__globals__", None), Observed()

    def note(frame: FrameType, event: str, returned: Any) -> None:
        # Before Python 3.12 a comprehension is a function too, named like <listcomp>.
        is_theirs = frame.f_globals is space and not frame.f_code.co_name.endswith("comp>")
        if event == "return" and is_theirs:
            kept = observed.returns[frame.f_code.co_name]
            if isinstance(returned, np.ndarray | list) and len(kept) < MOST_RETURNS:
                kept.append(returned)

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        yield observed
    finally:
        sys.setprofile(before if callable(before) else None)


def call(
    binding: Binding, function: Callable[..., Any], values: Mapping[str, Any]
) -> tuple[Any, list[str]]:
    """Call `function` as `binding` reads it. Returns its result, and the data that it overwrote."""
    given = {name: _copy(values[role]) for name, role in binding.roles.items()}
    only = [p.name for p in parameters(function) if p.kind == inspect.Parameter.POSITIONAL_ONLY]
    first = [name for name in given if binding.by_position or name in only]
    keywords = {name: value for name, value in given.items() if name not in first}
    with _globals_set(binding, values):
        result = invoke(function, *(given[name] for name in first), **keywords)
    data = [name for name, role in binding.roles.items() if role in (*DATA, "new_inputs")]
    return result, [name for name in data if differs(given[name], values[binding.roles[name]])]


def differs(argument: Any, original: Any) -> bool:
    """Whether a call has changed the numbers in an array that it was given."""
    return isinstance(original, np.ndarray) and not np.array_equal(
        argument.ravel(), original.ravel()
    )


def _copy(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


@contextmanager
def _globals_set(binding: Binding, values: Mapping[str, Any]) -> Iterator[None]:
    if not binding.global_roles:
        yield
        return
    space = inspect.unwrap(binding.function).__globals__
    before = {name: space[name] for name in binding.global_roles if name in space}
    space.update({name: _copy(values[role]) for name, role in binding.global_roles.items()})
    try:
        yield
    finally:
        for name in binding.global_roles:
            space.pop(name, None)
        space.update(before)


@dataclass
class Run:
    """A plan followed on one problem: build, learn, ask."""

    plan: Plan
    layout: Layout
    names: Names
    seed: int
    draws: int | None = None  # fewer than usual, while only the shapes matter
    learn_twice: bool = False
    results: Results = field(default_factory=Results)
    state: Results = field(default_factory=Results)
    changed_prior: list[str] = field(default_factory=list)  # an alpha or beta that became an array
    _instance: Any = None
    _answer: Answer = field(default_factory=Answer)

    def answer(self, exercise: Exercise) -> Answer:
        """Raises `Raised` for the code's exception, and `Misshapen` for an unexpected result."""
        plan = self.plan
        if plan.part == "update" and not plan.build and self.layout.rows != "block":
            exercise = exercise.first_row
        values = values_for(exercise, self.layout, self.seed)
        may_build_design = "design" not in plan.roles and (plan.build or plan.part != "draws")
        seeing = (
            observing(plan.bindings[0].function) if may_build_design else nullcontext(Observed())
        )
        with seeing as seen:
            if plan.build:
                self._learn(plan.build, exercise, values)
                self._note_designs(seen, exercise, steps=plan.learns_in_steps)
            if plan.ask is None:
                self.results = self.state
            elif plan.part == "predictive":
                self._predict(plan.ask, exercise, values)
            elif plan.part == "draws":
                self._draw(plan.ask, values)
            else:
                self._ask(plan.ask, values)
        if not self._answer.designs:
            self._note_designs(seen, exercise)
        if plan.part == "predictive":
            self._answer.new_designs = seen.matrices(NEW_POINTS)
        self._require_shapes(exercise)
        return replace(self._answer, values=self.results.values, state=self.state.values)

    def _note_designs(self, seen: Observed, exercise: Exercise, steps: bool = False) -> None:
        if steps and self.layout.rows == "block":  # its helper has seen the rows a block at a time
            for name, blocks in seen.returns.items():
                arrays = [a for a in map(as_numbers, blocks) if a is not None and a.ndim == 2]
                if len({array.shape[1] for array in arrays}) == 1:
                    seen.returns[name] = [np.concatenate(arrays)]
        for name, value in self._attributes().items() if self.plan.build else ():
            if self.names.roles(name, ("design",)):
                seen.returns[name] = [value]
        self._answer.designs = seen.matrices(len(exercise.t))
        if self.plan.build:
            seen.returns.clear()

    def _call(self, binding: Binding, values: Mapping[str, Any]) -> Any:
        function = binding.function
        if self.plan.build and binding is not self.plan.build:
            function = invoke(getattr, self._instance, binding.name)
        result, overwritten = call(binding, function, values)
        self._answer.overwritten = list(dict.fromkeys(self._answer.overwritten + overwritten))
        return result

    def _read(
        self, binding: Binding, result: Any, among: tuple[str, ...], unnamed: tuple[str, ...]
    ) -> Results:
        if result is None or result is self._instance:
            return Results()
        return read_pieces(pieces_of(result, binding.function), among, unnamed, self.names)

    def _read_posterior(self, binding: Binding, result: Any) -> Results:
        unknown_noise = self.plan.prior_kind.unknown_noise
        unnamed = ("mean", "cov", "a_N", "b_N") if unknown_noise else ("mean", "cov")
        return self._read(binding, result, state_roles(unknown_noise), unnamed)

    def _attributes(self) -> dict[str, Array]:
        held = {name: as_numbers(value) for name, value in attributes_of(self._instance).items()}
        return {name: value for name, value in held.items() if value is not None}

    def _read_attributes(self, before: Mapping[str, Array], among: tuple[str, ...]) -> Results:
        """Attributes that have changed since `before` speak first: the others hold the prior."""
        changed: list[Piece] = []
        same: list[Piece] = []
        for name, value in self._attributes().items():
            unchanged = name in before and np.array_equal(before[name], value)
            (same if unchanged else changed).append((name, value))
        self.changed_prior += [
            name
            for name, value in changed
            if value.size > 1 and name in before and before[name].size == 1
            if self.names.roles(name, HYPERPARAMETERS) and not self.names.roles(name, ("cov",))
        ]
        results = read_pieces(changed, among, (), self.names)
        # Beside a new matrix of unknown name, an old one is the prior's, and no result.
        ranks = {np.squeeze(value).ndim for name, value in changed if name in results.unknown}
        same = [piece for piece in same if np.squeeze(piece[1]).ndim not in ranks]
        results.merge(replace(read_pieces(same, among, (), self.names), unknown=[]))
        return results

    def _learn(self, build: Binding, exercise: Exercise, values: dict[str, Any]) -> None:
        self._instance = self._call(build, values)
        learn, before = self.plan.learn, {}
        roles = state_roles(self.plan.prior_kind.unknown_noise)
        if learn:
            before, N = self._attributes(), len(exercise.t)
            steps = self.layout.steps(N) if self.plan.learns_in_steps else [slice(N)]
            for rows in steps * (2 if self.learn_twice else 1):
                result = self._call(learn, values | self._data(exercise.x[rows], exercise.t[rows]))
            self.state = self._read_posterior(learn, result)
            if self.state.unknown:  # such as a loss: the attributes may say more
                named = self._read(learn, result, roles, ())
                self.state = replace(named, unknown=self.state.unknown)
        self.state.merge(self._read_attributes(before, roles))
        if learn:
            self.state.merge(replace(self._read_posterior(learn, result), unknown=[]))

    def _data(self, x: Array, t: Array) -> dict[str, Any]:
        layout = self.layout
        inputs = inputs_as(x, layout, layout.rows)
        targets = t[:, None] if layout.columns else t
        return dict.fromkeys(("design", "inputs", "raw_x"), inputs) | {
            "targets": t[0] if layout.rows == "row" else targets
        }

    def _ask(self, ask: Binding, values: dict[str, Any]) -> None:
        before = self._attributes() if self.plan.build else {}
        result = self._call(ask, values)
        if result is None and not self.plan.build:
            raise NoResult("it returns nothing")
        if self.plan.piece:
            self.results = replace(self._read(ask, result, (), (self.plan.piece,)), unknown=[])
        elif self.plan.part == "evidence":
            negative = {"neg", "negative", "nlml"} & set(
                words(self.names.given.get(ask.name, ask.name))
            )
            role = "negative_log_evidence" if negative else "log_evidence"
            self.results = replace(self._read(ask, result, (role,), (role,)), unknown=[])
        elif self.plan.part == "hyperparameters":
            unnamed = ("prior_precision", "noise_precision")
            self.results = self._read(ask, result, (*HYPERPARAMETERS, "mean", "cov"), unnamed)
            if self.plan.build:
                self.results.merge(self._read_attributes(before, HYPERPARAMETERS))
        else:
            self.results = self._read_posterior(ask, result)

    def _predict(self, ask: Binding, exercise: Exercise, values: dict[str, Any]) -> None:
        piece, x_new, rows = self.plan.piece, exercise.x_new, self.layout.new_rows
        spread = next((SWITCHES[role] for role in ask.roles.values() if role in SWITCHES), SPREAD)
        among, answers = ("predictive_mean", *SPREADS), []
        for x in [x_new] if rows == "block" else np.split(x_new, len(x_new)):
            result = self._call(ask, values | {"new_inputs": inputs_as(x, self.layout, rows)})
            if result is None:
                raise NoResult("it returns nothing")
            if piece:
                answers.append(replace(self._read(ask, result, (), (piece,)), unknown=[]))
            else:
                answers.append(self._read(ask, result, among, ("predictive_mean", spread)))
        self.results = answers[0]
        for role in self.results.values if rows != "block" else ():
            if any(role not in one.values or one.values[role].size != 1 for one in answers):
                raise Misshapen(f"expected one number for the {family_of(role)} of one point")
            self.results.values[role] = np.array([one.values[role].item() for one in answers])

    def _draw(self, ask: Binding, values: dict[str, Any]) -> None:
        sys.setprofile(
            None
        )  # there may be thousands of calls, and none has a design matrix to show
        if self.draws:
            values["n_draws"] = self.draws
        calls = 1 if "n_draws" in ask.all_roles.values() else self.draws or SINGLE_DRAWS
        results = [self._call(ask, values | {"seed": self.seed + n}) for n in range(calls)]
        # With unknown noise, the weights come before the noise.
        draws = as_numbers([r[0] if isinstance(r, tuple) and r else r for r in results])
        if draws is None:  # a function called `draw` may draw a figure
            raise NoResult("it returns no numbers")
        self.results.add("draws", "", np.squeeze(draws))

    def _require_shapes(self, exercise: Exercise) -> None:
        plan, values = self.plan, self.results.values
        M = exercise.Phi.shape[1]
        if self.layout.raw_size and not plan.families & {"mean", "cov"}:  # its basis is its own
            M = size_of(self.state.values | values) or M
        if np.shape(np.squeeze(values.get("mean", 0))) in (
            (len(exercise.t), M),
            (len(exercise.t) + 1, M),
        ):
            raise Misshapen("it gives a posterior for every step, and not the last alone")

        spreads: list[tuple[int, ...]] = [(NEW_POINTS,)]
        if plan.ask and self.layout.new_rows == "block":
            # A matrix from code that is written for one point shows only that it was given several.
            if self.layout.raw_size or takes_many_points(plan.ask) or "predictive_cov" in values:
                spreads.append((NEW_POINTS, NEW_POINTS))
            if takes_many_points(plan.ask):
                spreads.append(())  # one number for all is a mistake to be named
        shapes: dict[str, Any] = {
            "mean": [(M,)],
            "cov": [(M, M)],
            "predicted mean": [(NEW_POINTS,)],
            SPREAD: spreads,
        }
        for role, value in (self.state.values | values).items():
            allowed = shapes.get(family_of(role), [()] if role in ROLES else None)
            if allowed and np.squeeze(value).shape not in allowed:
                name = (self.state.names | self.results.names)[role] or f"the {family_of(role)}"
                raise Misshapen(f"expected {name} of shape {allowed[0]}, but got {value.shape}")

        if missing := _needed(plan, set(map(family_of, values))):
            raise Misshapen(missing)
        if plan.part == "draws":
            shape = values["draws"].shape
            if len(shape) != 2 or min(shape) != M:
                raise Misshapen(f"expected draws of shape (n, {M}), but got {shape}")


def size_of(values: Mapping[str, Array]) -> int | None:
    """The number of weights, where a result shows it."""
    for role, value in values.items():
        if role in ("mean", "cov", "precision", "draws"):
            return min(np.squeeze(value).shape, default=None)
    return None


def _needed(plan: Plan, families: set[str]) -> str:
    """In words, the results that the part calls for and that are not among `families`."""
    if plan.piece:
        needed = {family_of(plan.piece)}
    elif plan.part in ("posterior", "update"):
        needed = {"mean", "cov", "a_N", "b_N"} if plan.prior_kind.unknown_noise else {"mean", "cov"}
        if not plan.build and families == {"prior", "noise"}:
            needed = set()  # a function called `fit` may fit alpha and beta
    else:
        needed = {
            "predictive": {"predicted mean"},
            "evidence": {"evidence"},
            "hyperparameters": {"prior", "noise"},
            "draws": {"draws"},
        }[plan.part]
    symbols = {"mean": "vector m_N", "cov": "matrix S_N", "prior": "alpha", "noise": "beta"}
    missing = sorted((symbols.get(family, family) for family in needed - families), reverse=True)
    return f"no {' and no '.join(missing)} can be found among its results" if missing else ""


def layouts(plan: Plan) -> Iterator[Layout]:
    """The layouts that the plan's names allow, the most usual first."""
    roles = plan.roles
    forms: list[dict[str, Any]] = [] if "raw_x" in roles else [{}]
    if "design" not in roles and roles & {"inputs", "raw_x", "new_inputs"}:
        forms += [] if "raw_x" in roles else [{"intercept": True}]
        sizes = RAW_SIZES if roles & _SIZED else RAW_SIZES[:1]
        intercepts = (False, True) if roles & {"centres", "n_weights"} else (False,)
        for size, intercept, form in product(sizes, intercepts, ("vector", "column")):
            forms.append({"form": form, "raw_size": size, "intercept": intercept})
    if "raw_x" not in roles:
        forms.append({"form": "transposed"})
    in_steps = plan.learns_in_steps or plan.part == "update"
    learning = ROWS if in_steps else ROWS[:1]
    predicting = ROWS if plan.part == "predictive" else ROWS[:1]
    for form, columns, rows, new_rows in product(forms, (False, True), learning, predicting):
        yield Layout(**form, columns=columns, rows=rows, new_rows=new_rows)


def design_answer(binding: Binding, exercise: BasisExercise) -> Answer:
    """Call a basis function. It gives the whole matrix, or one row, column or entry of it."""
    x, mu, overwritten = exercise.x, exercise.centres, []

    def at(x: Any, centres: Any, degree: int = exercise.degree) -> Array:
        changed = {"raw_x": x, "inputs": x, "centres": centres, "degree": degree}
        result, names = call(binding, binding.function, exercise.values | changed)
        overwritten.extend(names)
        if (numbers := as_numbers(result)) is None:
            raise NoResult("it returns no numbers")
        return numbers

    ways: list[Callable[[], Any]] = [
        lambda: at(x, mu),
        lambda: at(x[:, None], mu),
        lambda: at(x[:, None], mu[:, None]),
        lambda: [at(point, mu).ravel() for point in x],
    ]
    if "centres" in binding.roles.values():
        ways.append(lambda: [at(x, centre).ravel() for centre in mu])
        ways.append(lambda: [[at(point, centre) for centre in mu] for point in x])
    elif "degree" in binding.roles.values():
        ways.append(lambda: [at(x, mu, j).ravel() for j in range(exercise.degree + 1)])

    faults: list[Exception] = []
    for way in ways:
        try:
            Phi = as_numbers(way())
        except (Raised, NoResult) as fault:
            faults.append(fault)
            continue
        if Phi is not None and Phi.ndim == 2 and len(x) in Phi.shape and min(Phi.shape) > 1:
            design = Phi if len(Phi) == len(x) else Phi.T
            return Answer({"design": design}, overwritten=list(dict.fromkeys(overwritten)))
        got = "no matrix" if Phi is None else f"the shape {Phi.shape}"
        faults.append(Misshapen(f"expected a matrix of {len(x)} rows, but got {got}"))
    raise faults[0]
