"""Take each part of an implementation through its battery, and keep the answers."""

import traceback
import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from compare.marking.attempts import Answer, Attempt
from compare.marking.exercises import Exercise, basis_battery
from compare.marking.reading.binder import STATE, TAKES, Binding
from compare.marking.reading.names import Names, advice, words
from compare.marking.reading.plans import Plan, plans_for
from compare.marking.reading.results import GIVES, HYPERPARAMETERS, family_of
from compare.marking.running.bases import design_answer
from compare.marking.running.calling import Run
from compare.marking.running.guards import FAULTS, Guard, Stopped, lacking
from compare.marking.running.shapes import (
    Incomplete,
    Misshapen,
    Unforeseen,
    layouts,
    require_shapes,
)

PROBE_DRAWS = 17
SUBMITTED = "submitted_solution"  # the module name under which a user's file runs


@dataclass(frozen=True)
class Examiner:
    """Runs the user's code. `lost` are the names that skipped statements would have defined."""

    names: Names
    seed: int
    guard: Guard
    lost: Collection[str] = ()

    def attempts(self, name: str, subject: Callable[..., Any], chosen: bool) -> list[Attempt]:
        """One for each part that `subject` computes."""
        found: list[Attempt] = []
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            for plan in plans_for(name, subject, self.names, chosen):
                found += self._attempts(plan, chosen)
        return found

    def _attempts(self, plan: Plan, chosen: bool) -> Iterator[Attempt]:
        attempt = Attempt(plan.part, plan.label, kind=plan.prior_kind, battery=plan.part)
        attempt.alone = chosen and not plan.build
        for binding in plan.bindings:
            for name, role in binding.all_roles.items():
                if attempt.takes.get(name, role) != role:  # as in fit(X, y) and predict(X)
                    attempt.takes[f"{name} (in learning)"] = attempt.takes.pop(name)
                attempt.takes[name] = role
            attempt.assumed += binding.assumed
        # Code that is told neither alpha nor beta may estimate them, and only running it shows.
        may_tune = plan.missing <= {"prior", "noise"} and (plan.build or plan.part == "posterior")
        if any(binding.unread for binding in plan.bindings) or (plan.missing and not may_tune):
            yield _unread(attempt, plan, chosen)
        elif plan.part == "basis":
            yield self._basis(attempt, plan.bindings[0])
        else:
            yield from self._answered(attempt, plan, chosen)

    def _answered(self, attempt: Attempt, plan: Plan, chosen: bool) -> Iterator[Attempt]:
        try:
            run, fault = self.guard(f"{plan.label} {plan.part}", partial(self._probe, plan))
            if not fault:
                attempt.tuned = self.guard(f"{plan.label} tunes", partial(self._tuned, run))
        except Stopped as stop:
            yield replace(attempt, answers=[Answer(error=str(stop), timed_out=True)])
            return
        attempt.layout, attempt.gives = run.layout, run.results.names
        attempt.unknown = list(dict.fromkeys(run.results.unknown))
        attempt.surplus = run.results.surplus
        attempt.in_steps, attempt.piece = plan.learns_in_steps, plan.piece
        tuned = set(map(family_of, attempt.tuned))
        if plan.missing - tuned:
            yield _unread(attempt, plan, chosen)
        elif fault and (excused := self._excused(attempt, run, fault, chosen)):
            yield excused
        else:
            if tuned:
                attempt.battery = "hyperparameters"
            self._run_battery(attempt, plan)
            if plan.part != "posterior" or "mean" in attempt.gives or not tuned:
                yield attempt
            if plan.part == "posterior" and tuned == {"prior", "noise"}:
                yield replace(attempt, part="hyperparameters")

    def _probe(self, plan: Plan) -> tuple[Run, BaseException | None]:
        """The first layout that works. Failing that, the one that got furthest, and its fault."""
        failures = []
        for layout in layouts(plan):
            try:
                for exercise in layout.exercises("probe", self.seed, plan.prior_kind):
                    run = Run(plan, layout, self.names, self.seed, PROBE_DRAWS)
                    run.answer(exercise)
                    require_shapes(run, exercise)
                    layout = run.layout  # the size of its own basis must hold on the next too
            except FAULTS as fault:
                failures.append((run, fault))
                if isinstance(fault, NameError | ImportError | NotImplementedError | SystemExit):
                    break  # no other shape would help
            else:
                return run, None
        return max(failures, key=lambda failure: _progress(*failure))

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
            except FAULTS:
                return []
            held.append(run.state.values | run.results.values)
        both = held[0].keys() & held[1].keys()
        moved = {role for role in both if not np.array_equal(held[0][role], held[1][role])}
        if not plan.missing and both & {"cov", "precision"} - moved:
            return []  # S_N would have moved too, so this is only a summary, such as a residual sd
        return [role for role in HYPERPARAMETERS if role in moved]

    def _excused(
        self, attempt: Attempt, run: Run, fault: BaseException, chosen: bool
    ) -> Attempt | None:
        """A fault that shows no mistake: the part is not written, or is not ours to read."""
        plan = run.plan
        if isinstance(fault, NotImplementedError) and not chosen:
            return replace(attempt, status="left out", reason="it is not implemented")
        if reason := lacking(fault, self.lost):
            return replace(attempt, status="unread", reason=reason)
        if isinstance(fault, Unforeseen):
            return replace(attempt, status="unread", reason=f"{fault}. {_otherwise(plan)}")
        if not isinstance(fault, Incomplete):
            return None
        if run.returned_nothing and not plan.build:
            if chosen or plan.part == "posterior":
                return None
            return replace(attempt, status="left out", reason="it returns no numbers")
        if attempt.alone and not attempt.unknown:
            return None
        reason = f"{fault} under a name in the table"
        if attempt.unknown:
            reason += f"; it has {_listed(attempt.unknown)}. " + advice(
                attempt.unknown[0], GIVES[plan.part]
            )
        return replace(attempt, status="unread", reason=reason)

    def _run_battery(self, attempt: Attempt, plan: Plan) -> None:
        for exercise in attempt.layout.exercises(attempt.battery, self.seed, attempt.kind):
            run = Run(plan, attempt.layout, self.names, self.seed)
            answer = self._guarded(attempt, exercise.name, partial(_answer, run, exercise))
            attempt.answers.append(answer)
            attempt.guessed_design |= run.guessed_design
            if answer.timed_out:
                break

    def _guarded(self, attempt: Attempt, problem: str, work: Callable[[], Answer]) -> Answer:
        try:
            return self.guard(f"{attempt.label} {attempt.part} {problem}", work)
        except Stopped as stop:
            return Answer(error=str(stop), timed_out=True)
        except Misshapen as fault:
            return Answer(error=str(fault))
        except FAULTS as fault:
            if attempt.part == "basis":  # it has had no probe, which excuses the other parts
                if isinstance(fault, NotImplementedError):
                    attempt.status, attempt.reason = "left out", "it is not implemented"
                elif reason := lacking(fault, self.lost):
                    attempt.status, attempt.reason = "unread", reason
            return Answer(error=f"it raised {described(fault)}")

    def _basis(self, attempt: Attempt, binding: Binding) -> Attempt:
        for exercise in basis_battery(self.seed):
            answer = self._guarded(
                attempt, exercise.name, partial(design_answer, binding, exercise)
            )
            attempt.answers.append(answer)
            if answer.timed_out or attempt.status != "answered":
                break
        return attempt


def _progress(run: Run, fault: BaseException) -> tuple[bool, bool]:
    """For choosing which failure to report: did it run at all, and did it at least learn?"""
    return isinstance(fault, Misshapen), bool(run.state.values)


def _answer(run: Run, exercise: Exercise) -> Answer:
    answer = run.answer(exercise)
    for role, value in (answer.state | answer.values).items():
        if role in STATE and not np.isfinite(value).all():
            raise Misshapen(f"the {role} holds NaN or infinity")
    require_shapes(run, exercise)
    return answer


def described(fault: BaseException) -> str:
    """The exception, and the line of the user's file that it came from."""
    frames = traceback.walk_tb(fault.__traceback__)
    own = [(f.f_code.co_filename, n) for f, n in frames if f.f_globals.get("__name__") == SUBMITTED]
    where = f" ({own[-1][0]}, line {own[-1][1]})" if own else ""
    return "".join(traceback.format_exception_only(fault))[:300].strip() + where


def _listed(names: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names))


def _otherwise(plan: Plan) -> str:
    name = plan.label.split(".")[-1]
    return f"What fits no role needs a short adapter, or can be left out with --role {name}=ignore"


def _unread(attempt: Attempt, plan: Plan, chosen: bool) -> Attempt:
    roles = TAKES[plan.part]
    if names := [name for binding in plan.bindings for name in binding.unread]:
        reason = f"the table has no role for {_listed(names)}. {advice(names[0], roles)}"
        return replace(attempt, status="unread", reason=f"{reason}. {_otherwise(plan)}")
    reason = f"none of its names gives the {' or the '.join(sorted(plan.missing))}"
    spare = [name for binding in plan.bindings for name in binding.left_alone] + attempt.unknown
    if spare and plan.part != "basis":
        reason += f", and the table has no role for {_listed(spare)}. {advice(spare[0], roles)}"
    elif not chosen and "posterior" not in words(plan.label):
        return replace(attempt, status="left out", reason=reason)  # as plain least squares is
    else:
        reason += f". Make that a parameter, if none of {_listed(attempt.takes)} is it. "
        reason += advice("NAME", roles)
    return replace(attempt, status="unread", reason=reason)
