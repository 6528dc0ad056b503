"""Take each part of an implementation through its problems, and keep the answers.

Nothing here decides a mark, so this can run in the same process as a stranger's code.
"""

import inspect
import os
import sys
import traceback
import warnings
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, Protocol, Self
from unittest.mock import patch

import numpy as np

import analytic
from analytic.validation import Array
from compare.findings import Outcome
from compare.marking import template
from compare.marking.calling import (
    Answer,
    Raised,
    Run,
    design_answer,
    differs,
    invoke,
    layouts,
)
from compare.marking.names import Names, words
from compare.marking.problems import Exercise, Layout, PriorKind, basis_battery
from compare.marking.results import HYPERPARAMETERS, Misshapen, NoResult, family_of
from compare.marking.signatures import Plan, globals_read, imports_of, plans_for
from compare.marking.template import PART_OF, TEMPLATE

PROBE_DRAWS = 17
SUBMITTED = "submitted_solution"  # the module name under which a user's file runs
COPIED = "it hands the work to this package's own `analytic`"
OUR_ANALYTIC = os.path.dirname(analytic.__file__) + os.sep
_ARRAYS = ("values", "state", "designs", "new_designs")


class Stopped(BaseException):
    """A step gave no answer. Not an Exception, so that `except Exception` cannot swallow it."""


class Guard(Protocol):
    """Runs one step of a user's code, and stops it if it takes too long."""

    def __call__(self, step: str, work: Callable[[], Any], slow: bool = False) -> Any:
        """Return `work()`, or raise Stopped. `step` names it; an import is allowed to be `slow`."""


@dataclass
class Attempt:
    """One function or method as an answer to one part: how it was read, and what it gave."""

    part: str
    label: str
    outcome: Outcome | None = None  # where that is settled without judging any answer
    reason: str = ""  # for that outcome
    unreadable: bool = False  # the reason is that we cannot tell how to call it, or what it gives
    where: str = ""  # its line, or its cell
    is_template: bool = False
    calls: list[str] = field(default_factory=list)  # the global names that it uses

    takes: dict[str, str] = field(default_factory=dict)  # name: role
    gives: dict[str, str] = field(default_factory=dict)  # role: name, or "" where it has none
    assumed: list[str] = field(default_factory=list)  # parameters whose role is only a guess
    unknown: list[str] = field(default_factory=list)  # results whose name is not in the table
    surplus: bool = False  # it returns more than its part calls for, and under no names
    changed_prior: list[str] = field(default_factory=list)  # an alpha or beta that became an array
    alone: bool = False  # a function that the user has picked out
    tuned: list[str] = field(default_factory=list)  # the roles that it estimates from the data
    in_steps: bool = False  # an object that learns in several steps; a function takes one
    piece: str | None = None  # the one quantity that it is named for, if it is
    battery: str = ""
    layout: Layout = field(default_factory=Layout)
    kind: PriorKind = field(default_factory=PriorKind)

    answers: list[Answer] = field(default_factory=list)  # one for each problem
    second: list[Answer] = field(default_factory=list)  # to the first problem, asked again
    # The answers once the model answer stands in for the template's functions that it calls.
    with_right_helpers: list[Answer] = field(default_factory=list)

    def exercises(self, seed: int) -> list[Any]:
        """The problems, in the order of `answers`."""
        if self.is_template:
            return template.exercises_for(self.part, seed)
        if self.part == "basis":
            return basis_battery(seed, integers=False)
        return self.layout.exercises(self.battery, seed, self.kind)

    def record(self) -> dict[str, Any]:
        """For JSON. Nothing is unpickled from a process that has run a stranger's code."""
        record = asdict(self)
        for answer in (*record["answers"], *record["second"], *record["with_right_helpers"]):
            for key in _ARRAYS:
                answer[key] = {role: _packed(value) for role, value in answer[key].items()}
        return record

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        """The inverse of `record`."""
        nested: dict[str, Any] = {
            "layout": Layout(**record["layout"]),
            "kind": PriorKind(**record["kind"]),
        }
        for name in ("answers", "second", "with_right_helpers"):
            for answer in record[name]:
                for key in _ARRAYS:
                    answer[key] = {role: _unpacked(*v) for role, v in answer[key].items()}
            nested[name] = [Answer(**answer) for answer in record[name]]
        return cls(**record | nested)


def _packed(array: Array) -> tuple[str, tuple[int, ...]]:
    """Its bytes and shape: writing 60,000 draws as decimals would cost more than marking them."""
    return b64encode(array.astype(float).tobytes()).decode(), array.shape


def _unpacked(content: str, shape: list[int]) -> Array:
    return np.frombuffer(b64decode(content)).reshape(shape).copy()


@dataclass
class Work:
    """Everything that came of one file, function or class."""

    attempts: list[Attempt] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # top-level statements, with the reason
    passed_over: list[str] = field(default_factory=list)  # definitions that are no part
    remarks: list[str] = field(default_factory=list)
    top_level_algebra: str = ""  # where the top level first does linear algebra of its own
    error: str = ""  # why nothing could be run


@dataclass(frozen=True)
class Examiner:
    """Runs the user's code.

    Attributes:
        names: the table, with the user's roles.
        parts: those that were set; empty if the user has not said.
        seed: for the problems.
        guard: limits each step.
        lost: the names that skipped statements would have defined.
    """

    names: Names
    parts: Sequence[str]
    seed: int
    guard: Guard
    lost: Collection[str] = ()

    def attempts(self, name: str, subject: Callable[..., Any], chosen: bool) -> list[Attempt]:
        """One for each part that `subject` computes. It is `chosen` if the user picked it out."""
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            if part := self._template_part(name, subject, chosen):
                is_set = not self.parts or part in self.parts
                return [self._by_template(part, name, subject, chosen)] if is_set else []
            names = self.names
            if chosen and len(self.parts) == 1 and not names.part(name):
                names = Names({**names.given, name: self.parts[0]})
            found: list[Attempt] = []
            for plan in plans_for(name, subject, names, chosen):
                # A fit may turn out to maximise the evidence too.
                if not self.parts or plan.part in (*self.parts, "posterior"):
                    found += self._by_names(plan, chosen)
            return found

    def _template_part(self, name: str, subject: Any, chosen: bool) -> str | None:
        if chosen and len(self.parts) == 1:
            part = self.parts[0]
        elif name in PART_OF and self.names.given.get(name, PART_OF[name]) == PART_OF[name]:
            part = PART_OF[name]
        else:
            return None
        has_roles = TEMPLATE[part].takes.keys() & self.names.given.keys()
        by_name = part not in self.parts
        if has_roles and by_name:  # the user says that these parameters mean something else
            return None
        return part if template.follows_template(subject, part, by_name) else None

    def _by_template(self, part: str, name: str, function: Any, chosen: bool) -> Attempt:
        contract, exercises = TEMPLATE[part], template.exercises_for(part, self.seed)
        own_names = list(inspect.signature(function).parameters)[: len(contract.takes)]
        if len(own_names) < len(contract.takes):  # *args
            own_names = list(contract.takes)
        attempt = Attempt(part, name, where=place_of(function), is_template=True, battery=part)
        attempt.takes = dict(zip(own_names, contract.takes.values(), strict=True))
        attempt.gives, attempt.calls = dict.fromkeys(contract.gives, ""), globals_read(function)
        attempt.layout, attempt.kind = contract.layout, contract.kind

        def answer(exercise: Any) -> Answer:
            given = template.arguments_for(part, exercise, self.seed)
            result, fresh = (
                invoke(function, *given),
                template.arguments_for(part, exercise, self.seed),
            )
            changed = zip(own_names, given, fresh, strict=True)
            return Answer(
                template.read_result(part, result, exercise),
                overwritten=[name for name, after, before in changed if differs(after, before)],
                ignores_rng=part == "draws" and given[-1].random() == fresh[-1].random(),
            )

        attempt.answers = self._battery(attempt, exercises, answer)
        if attempt.answers and not attempt.answers[0].error:
            attempt.second = self._battery(attempt, exercises[:1], answer, "again")
            if not (chosen and function is contract.model_answer) and _asks_analytic(function):
                return replace(attempt, outcome="inconclusive", reason=COPIED)

        space = getattr(inspect.unwrap(function), "__globals__", {})
        helpers = {
            helper: TEMPLATE[PART_OF[helper]].model_answer
            for helper in attempt.calls
            if helper in PART_OF and helper != name and not chosen
            if template.follows_template(space.get(helper), PART_OF[helper], not self.parts)
        }
        if helpers:
            with patch.dict(space, helpers):
                trial = replace(attempt)  # so that no excuse is carried over
                attempt.with_right_helpers = self._battery(trial, exercises, answer, "helped")
        return attempt

    def _battery(
        self,
        attempt: Attempt,
        exercises: Sequence[Any],
        answer: Callable[[Any], Answer],
        run: str = "",
    ) -> list[Answer]:
        """An answer to each problem, up to the first that hangs or that excuses the part."""
        answers = []
        for exercise in exercises:
            step = f"{attempt.label} {attempt.part} {exercise.name} {run}"
            try:
                answers.append(self.guard(step, partial(answer, exercise)))
            except Stopped as stop:
                return [*answers, Answer(error=str(stop), stopped=True)]
            except Misshapen as fault:
                answers.append(Answer(error=str(fault), misshapen=not isinstance(fault, NoResult)))
            except Raised as raised:
                if not answers and self._excuse(attempt, raised.fault):
                    return []
                answers.append(Answer(error=f"it raised {described(raised.fault)}"))
        return answers

    def _excuse(self, attempt: Attempt, fault: BaseException) -> bool:
        """Settle the outcome, if the part is not written or needs what only its author has."""
        if isinstance(fault, NotImplementedError):
            attempt.outcome, attempt.reason = "absent", "it is not begun"
        elif reason := lacking(fault, self.lost):
            attempt.outcome, attempt.reason = "inconclusive", reason
        return attempt.outcome is not None

    def _by_names(self, plan: Plan, chosen: bool) -> Iterator[Attempt]:
        function = (plan.ask or plan.bindings[-1]).function
        attempt = Attempt(plan.part, plan.label, where=place_of(function), battery=plan.part)
        attempt.kind, attempt.alone = plan.prior_kind, chosen and not plan.build
        attempt.in_steps, attempt.piece = plan.learns_in_steps, plan.piece
        for binding in plan.bindings:
            for name, role in binding.all_roles.items():
                if attempt.takes.get(name, role) != role:  # as in fit(X, y) and predict(X)
                    attempt.takes[f"{name} (in learning)"] = attempt.takes.pop(name)
                attempt.takes[name] = role
            attempt.assumed += binding.assumed
            attempt.calls += globals_read(binding.function)

        # Code that is told neither alpha nor beta may estimate them, and only running it shows.
        may_tune = plan.missing <= {"prior", "noise"} and (plan.build or plan.part == "posterior")
        if any(binding.unread for binding in plan.bindings) or (plan.missing and not may_tune):
            yield _unread(attempt, plan, chosen)
        elif plan.part == "basis":
            answer = partial(design_answer, plan.bindings[0])
            attempt.answers = self._battery(attempt, attempt.exercises(self.seed), answer)
            if attempt.answers and all(one.error and not one.stopped for one in attempt.answers):
                attempt = _miscalled(attempt, attempt.answers[0].error)
            yield attempt
        else:
            yield from self._probed(attempt, plan, chosen)

    def _probed(self, attempt: Attempt, plan: Plan, chosen: bool) -> Iterator[Attempt]:
        try:
            run, fault = self.guard(f"{plan.label} {plan.part}", partial(self._probe, plan))
            if not fault:
                attempt.tuned = self.guard(f"{plan.label} tunes", partial(self._tuned, run))
        except Stopped as stop:
            yield replace(attempt, answers=[Answer(error=str(stop), stopped=True)])
            return
        attempt.layout, attempt.gives = run.layout, run.results.names
        attempt.unknown = list(dict.fromkeys(run.results.unknown))
        attempt.surplus, attempt.changed_prior = run.results.surplus, run.changed_prior

        tuned = set(map(family_of, attempt.tuned))
        if plan.missing - tuned:
            yield _unread(attempt, plan, chosen)
        elif isinstance(fault, Raised):
            excused = self._excuse(attempt, fault.fault)
            yield attempt if excused else _miscalled(attempt, f"it raised {described(fault.fault)}")
        elif isinstance(fault, NoResult) and not chosen and plan.part != "posterior":
            yield replace(attempt, outcome="absent", reason="it returns no numbers")
        elif fault:
            yield _miscalled(attempt, str(fault))
        else:
            attempt.battery = "hyperparameters" if tuned else attempt.battery
            self._run_battery(attempt, plan)
            if plan.part != "posterior" or "mean" in attempt.gives or not tuned:
                yield attempt
            if plan.part == "posterior" and tuned == {"prior", "noise"}:
                yield replace(attempt, part="hyperparameters", second=[])

    def _run_battery(self, attempt: Attempt, plan: Plan) -> None:
        def answer(exercise: Exercise, twice: bool = False) -> Answer:
            run = Run(plan, attempt.layout, self.names, self.seed, learn_twice=twice)
            return run.answer(exercise)

        exercises = attempt.exercises(self.seed)
        attempt.answers = self._battery(attempt, exercises, answer)
        if (
            plan.part == "posterior"
            and not attempt.tuned
            and not any(a.error for a in attempt.answers[:1])
        ):
            again = partial(answer, twice=True)
            attempt.second = self._battery(replace(attempt), exercises[:1], again, "again")
        if not attempt.alone and any(_asks_analytic(one.function) for one in plan.bindings):
            attempt.outcome, attempt.reason = "inconclusive", COPIED

    def _probe(self, plan: Plan) -> tuple[Run, Exception | None]:
        """The first layout that works. Failing that, the one that got furthest, and its fault."""
        failures: list[tuple[Run, Exception]] = []
        for layout in layouts(plan):
            try:
                for exercise in layout.exercises("probe", self.seed, plan.prior_kind):
                    run = Run(plan, layout, self.names, self.seed, PROBE_DRAWS)
                    run.answer(exercise)
            except (Raised, Misshapen) as fault:
                failures.append((run, fault))
                hopeless = NameError | ImportError | NotImplementedError | SystemExit
                if isinstance(fault, Raised) and isinstance(fault.fault, hopeless):
                    break  # no other shape would help
            else:
                return run, None
        return max(
            failures, key=lambda one: (isinstance(one[1], Misshapen), bool(one[0].state.values))
        )

    def _tuned(self, probed: Run) -> list[str]:
        """The hyperparameters that change with the data, and so are estimated from them."""
        plan, held = probed.plan, []
        if plan.part == "hyperparameters" or plan.prior_kind.unknown_noise:
            return []
        if plan.build and plan.ask and set(plan.ask.roles.values()) & set(HYPERPARAMETERS):
            return []
        exercise = probed.layout.exercises("probe", self.seed, plan.prior_kind)[0]
        for t in (exercise.t, 1.7 * exercise.t):
            run = Run(plan, probed.layout, self.names, self.seed, PROBE_DRAWS)
            try:
                run.answer(replace(exercise, t=t))
            except (Raised, Misshapen):
                return []
            held.append(run.state.values | run.results.values)
        both = held[0].keys() & held[1].keys()
        moved = {role for role in both if not np.array_equal(held[0][role], held[1][role])}
        if not plan.missing and both & {"cov", "precision"} - moved:
            return []  # S_N would have moved too, so this is only a summary, such as a residual sd
        return [role for role in HYPERPARAMETERS if role in moved]


def _asks_analytic(function: Any) -> bool:
    """Whether the function is from this package's `analytic`, or names anything that is."""
    function = inspect.unwrap(function)
    space = getattr(function, "__globals__", {})
    used = [function, *(space.get(name) for name in globals_read(function))]
    if "analytic" in {name.partition(".")[0] for name in imports_of(function)}:
        used.append(sys.modules.get("analytic"))
    modules = [inspect.getmodule(one) for one in used if inspect.ismodule(one) or callable(one)]
    return any(str(getattr(module, "__file__", "")).startswith(OUR_ANALYTIC) for module in modules)


def place_of(function: Any) -> str:
    """Where a function or a class is defined, as in "cell 3, line 1"; empty if that is unknown."""
    function = inspect.unwrap(function.__init__ if inspect.isclass(function) else function)
    code = getattr(function, "__code__", None)
    return f"{os.path.basename(code.co_filename)}, line {code.co_firstlineno}" if code else ""


def described(fault: BaseException) -> str:
    """The exception, and the line of the user's file that it came from."""
    frames = traceback.walk_tb(fault.__traceback__)
    own = [(f.f_code.co_filename, n) for f, n in frames if f.f_globals.get("__name__") == SUBMITTED]
    where = f" ({own[-1][0]}, line {own[-1][1]})" if own else ""
    return "".join(traceback.format_exception_only(fault))[:300].strip() + where


def lacking(fault: BaseException, lost: Collection[str]) -> str:
    """What the code needs and only its author has, if that is what `fault` shows.

    `lost` are the names that the file's top level defines when it runs in full. After an
    `import *` that failed, that may be any name.
    """
    if isinstance(fault, ModuleNotFoundError):
        return f"it needs the module `{fault.name}`, which is not installed"
    if isinstance(fault, NameError) and fault.name and (fault.name in lost or "*" in lost):
        return f"it needs `{fault.name}`, and the statement that defines that was skipped"
    return ""


def quoted(names: Collection[str]) -> str:
    """As in "`a`, `b`"."""
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names))


def _miscalled(attempt: Attempt, fault: str) -> Attempt:
    """A failure in a call whose form we guessed is our failure, and not the author's."""
    if attempt.unknown:
        fault += f", and we cannot tell what {quoted(attempt.unknown)} is"
    reason = f"{fault}. We may have called it wrongly"
    return replace(attempt, outcome="inconclusive", reason=reason, unreadable=True, answers=[])


def _unread(attempt: Attempt, plan: Plan, chosen: bool) -> Attempt:
    unread = [name for binding in plan.bindings for name in binding.unread]
    spare = [name for binding in plan.bindings for name in binding.left_alone] + attempt.unknown
    if unread:
        reason = f"we cannot tell what {quoted(unread)} is"
    else:
        reason = f"none of its names gives the {' or the '.join(sorted(plan.missing))}"
        if spare and plan.part != "basis":
            reason += f", and we cannot tell what {quoted(spare)} is"
        elif not chosen and "posterior" not in words(plan.label):
            return replace(attempt, outcome="absent", reason=reason)  # as plain least squares is
    return replace(attempt, outcome="inconclusive", reason=reason, unreadable=True)
