"""The process that runs one submission: its top level a statement at a time, and then its parts."""

import __future__

import ast
import importlib
import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, update_wrapper
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

import numpy as np

from compare.marking.attempts import Attempt, Outcome
from compare.marking.reading.names import Names
from compare.marking.running.attempting import SUBMITTED, Examiner, described
from compare.marking.running.guards import Guard, Stopped, lacking
from compare.marking.submissions import Source

# Slow to import and common in homework, so a class shares one import of each where it can.
SHARED_LIBRARIES = {
    "matplotlib": ["matplotlib.pyplot"],
    "pylab": ["matplotlib.pyplot"],
    "seaborn": ["matplotlib.pyplot", "seaborn"],
    "stats": ["scipy.stats"],
    "optimize": ["scipy.optimize"],
    "pandas": ["pandas"],
    "sklearn": ["sklearn.linear_model"],
}
MOST_STOPPED_STATEMENTS = 2  # after that many, only imports and definitions are run
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


@dataclass(frozen=True)
class Job:
    source: Source
    roles: Mapping[str, str]
    seed: int


def import_libraries(sources: Iterable[Source]) -> None:
    """Import the common libraries that the sources import, and make figures cost nothing."""
    code = "\n".join(cell for source in sources for cell in source.cells.values())
    lines = " ".join(re.findall(r"(?m)^\s*(?:import|from) .*", code))
    for word in SHARED_LIBRARIES.keys() & set(re.findall(r"\w+", lines)):
        for library in SHARED_LIBRARIES[word]:
            with suppress(ImportError):  # the submission's own import will say so
                importlib.import_module(library)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for name in ("show", "pause", "savefig", "draw", "tight_layout"):
            setattr(pyplot, name, _nothing)
        pyplot.Figure.savefig = pyplot.Figure.tight_layout = _nothing


def _nothing(*_: object, **__: object) -> None:
    pass


def main(job: Job, scratch: str, stopped: Mapping[str, str], pipe: Connection) -> None:
    """`stopped` has the steps at which an earlier process was ended, and why."""
    os.chdir(scratch)
    sys.path.append(str(job.source.path.parent))  # for the modules beside it
    sys.argv = [job.source.path.name]
    np.random.seed(job.seed % 2**32)  # noqa: NPY002 (it is the generator that homework uses)

    def guard(step: str, work: Callable[[], Any], slow: bool = False) -> Any:
        if step in stopped:
            raise Stopped(stopped[step])
        pipe.send_bytes(json.dumps({"step": step, "slow": slow}).encode())
        return work()

    guard("libraries", partial(import_libraries, [job.source]), slow=True)
    outcome = _examine(job, guard)
    record = vars(outcome) | {"attempts": [attempt.record() for attempt in outcome.attempts]}
    pipe.send_bytes(json.dumps({"outcome": record}).encode())
    pipe.recv_bytes()  # wait to be ended, together with any process that the submission started


def _examine(job: Job, guard: Guard) -> Outcome:
    names, chosen = Names(job.roles), job.source.chosen
    top = TopLevel(names, guard)
    for where, code in job.source.cells.items():
        top.run_cell(where, code)
    outcome, defined = top.outcome, top.defined
    outcome.passed_over = [
        name for name in outcome.passed_over if not chosen and name not in defined
    ]
    outcome.attempts = [
        attempt
        for attempt in outcome.attempts
        if attempt.label not in defined and chosen in (None, attempt.label)
    ]
    if chosen:
        subject = defined.get(chosen, vars(top.module).get(chosen))
        if not callable(subject) and not outcome.attempts:
            outcome.error = f"it has no function or class {chosen!r}; it defines {list(defined)}"
        defined = {chosen: subject} if callable(subject) else {}
    examiner = Examiner(names, job.seed, guard, top.lost)
    for name, subject in defined.items():
        attempts = examiner.attempts(name, subject, chosen=bool(chosen))
        outcome.attempts += attempts
        if not attempts:
            outcome.passed_over.append(name)
    return outcome


class TopLevel:
    """Runs a file as an import would, except that a statement which fails is skipped."""

    def __init__(self, names: Names, guard: Guard) -> None:
        self.names, self.guard = names, guard
        self.module = sys.modules[SUBMITTED] = ModuleType(SUBMITTED)
        self.module.__file__ = sys.argv[0]
        self.outcome = Outcome()
        self.defined: dict[str, Callable[..., Any]] = {}
        self.lost: set[str] = set()  # what the skipped statements would have defined
        self.stops = 0

    def run_cell(self, where: str, code: str) -> None:
        try:
            statements = ast.parse(code, where).body
        except SyntaxError as fault:
            reason = f"SyntaxError: {fault.msg} ({where}, line {fault.lineno})"
            self._skipped(reason, re.findall(r"(?m)^(?:def|class) +(\w+)", code))
            return
        for statement in statements:
            if self.stops < MOST_STOPPED_STATEMENTS or isinstance(statement, _DEFINITIONS):
                self._run(where, statement)
            self.lost |= _bound_by(statement) - vars(self.module).keys()

    def _run(self, where: str, statement: ast.stmt) -> None:
        space, place = vars(self.module), f"{where}, line {statement.lineno}"
        imports = any(isinstance(node, ast.Import | ast.ImportFrom) for node in ast.walk(statement))
        try:
            flags = __future__.annotations.compiler_flag  # an annotation then cannot fail
            code = compile(ast.Module([statement], []), where, "exec", flags)
            self.guard(f"{place}:{statement.col_offset}", partial(exec, code, space), slow=imports)
        except BaseException as fault:
            self.stops += isinstance(fault, Stopped)
            if isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*":
                self.lost.add("*")
            reason = f"{fault} ({place})" if isinstance(fault, Stopped) else described(fault)
            defines = isinstance(statement, ast.FunctionDef | ast.ClassDef)
            self._skipped(
                reason, _bound_by(statement) if defines else (), lacking(fault, self.lost)
            )
        for name in _bound_by(statement) & space.keys():
            value = space[name]  # kept here, as `posterior = posterior(...)` may follow
            if isinstance(statement, ast.FunctionDef):
                _show_what_is_wrapped(value, name)
            is_own = callable(value) and getattr(value, "__module__", None) == SUBMITTED
            if is_own and getattr(value, "__name__", None) in (name, "<lambda>"):
                self.defined[name] = value

    def _skipped(self, reason: str, definitions: Iterable[str], excuse: str = "") -> None:
        self.outcome.notes.append(reason)
        for name in definitions:
            part = self.names.part(name)
            if part is None:
                self.outcome.passed_over.append(name)
            elif excuse:
                self.outcome.attempts.append(Attempt(part, name, "unread", excuse))
            else:
                failed = Attempt(part, name, "failed", f"it could not be defined: {reason}")
                self.outcome.attempts.append(failed)


def _show_what_is_wrapped(wrapper: Any, name: str) -> None:
    """A decorator without `functools.wraps` hides the name and the parameters of `name`."""
    if inspect.isfunction(wrapper) and wrapper.__name__ != name:
        for held in inspect.getclosurevars(wrapper).nonlocals.values():
            if inspect.isfunction(held) and held.__name__ == name:
                update_wrapper(wrapper, held)


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    bound = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
        elif isinstance(node, ast.alias) and node.name != "*":
            bound.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            bound.add(node.name)
    return bound
