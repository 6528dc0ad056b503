"""Run one submission: its top level a statement at a time, and then its parts.

This is the whole life of a process that `supervisor` has started.
"""

import __future__

import ast
import importlib
import inspect
import json
import os
import re
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import partial, update_wrapper
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from compare.inputs.scripts import Script, Shell
from compare.marking.attempts import (
    OUR_ANALYTIC,
    SUBMITTED,
    Attempt,
    Examiner,
    Guard,
    Stopped,
    Work,
    described,
    lacking,
    place_of,
)
from compare.marking.names import Names
from compare.marking.template import PART_OF, follows_template

MAX_STOPPED_STATEMENTS = 2  # after that many, only imports and definitions are run
OUR_PACKAGES = ("analytic", "mcmc", "compare")
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_ALGEBRA = {"linalg", "dot", "matmul", "inv", "pinv", "solve", "cholesky"}


def main(job: dict[str, Any], scratch: str, stopped: Mapping[str, str], pipe: Connection) -> None:
    """Mark nothing, but answer everything, and send the answers up the pipe as JSON.

    Args:
        job: the file's "path" and "cells", and the "chosen" name, "roles", "parts" and "seed".
        scratch: the folder to work in.
        stopped: the steps at which an earlier process was ended, and why.
        pipe: to the supervisor, which is told of each step as it begins.
    """
    os.chdir(scratch)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    np.random.seed(job["seed"] % 2**32)  # noqa: NPY002 (it is the generator that homework uses)

    def send(**message: Any) -> None:
        pipe.send_bytes(json.dumps(message).encode())

    def guard(step: str, work: Callable[[], Any], slow: bool = False) -> Any:
        if step in stopped:
            raise Stopped(stopped[step])
        send(step=step, slow=slow, cpu=time.process_time())
        try:
            return work()
        finally:  # what we do before the next step must not use up this one's time
            send(step=step, slow=True, cpu=time.process_time())

    try:
        top = TopLevel(Script(Path(job["path"]), job["cells"]), Names(job["roles"]), guard)
        work = top.examine(job["chosen"], job["parts"], job["seed"])
        send(work=vars(work) | {"attempts": [attempt.record() for attempt in work.attempts]})
    except Exception:  # the submission's own exceptions have all been caught by now
        send(crash=traceback.format_exc())
    pipe.recv_bytes()  # wait to be ended, together with any process that the submission started


class TopLevel:
    """Runs a file as an import would, except that a statement which fails is skipped."""

    def __init__(self, script: Script, names: Names, guard: Guard) -> None:
        self.script, self.names, self.guard = script, names, guard
        self.module = sys.modules[SUBMITTED] = ModuleType(SUBMITTED)
        self.module.__file__ = script.path.name
        self.module.__package__ = _make_importable(script.path)
        self.shell = Shell(vars(self.module), script.path.parent)
        self.work = Work()
        self.defined: dict[str, Callable[..., Any]] = {}
        self.definitions: dict[str, int] = {}  # how often each was defined
        self.lost: set[str] = set()  # what the skipped statements would have defined
        self.stops = 0
        sys.argv = [script.path.name]

    def examine(self, chosen: str | None, parts: list[str], seed: int) -> Work:
        """Run the file, and then each part that it defines; or only the `chosen` name."""
        for where, code in self.script.cells.items():
            self._run_cell(where, code)
        work, defined = self.work, self.defined
        work.skipped += [f"{command} (it is not Python)" for command in self.shell.skipped]
        work.passed_over = [name for name in work.passed_over if not chosen and name not in defined]
        imported = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
        written = [path for path in self.shell.written if path.suffix == ".py"]
        work.passed_over += [path.name for path in written if str(path) not in imported]
        work.attempts = [
            attempt
            for attempt in work.attempts
            if attempt.label not in defined and chosen in (None, attempt.label)
        ]
        if chosen:
            subject = defined.get(chosen, vars(self.module).get(chosen))
            if not callable(subject) and not work.attempts:
                work.error = f"it has no function or class {chosen!r}; it defines {list(defined)}"
            defined = {chosen: subject} if callable(subject) else {}
            work.top_level_algebra = ""

        examiner = Examiner(self.names, parts, seed, self.guard, self.lost)
        for name, subject in defined.items():
            attempts = examiner.attempts(name, subject, chosen=bool(chosen))
            work.attempts += attempts
            if not attempts:
                work.passed_over.append(name)
            elif (count := self.definitions.get(name, 1)) > 1:
                times = "twice" if count == 2 else f"{count} times"
                where = place_of(subject)
                work.remarks.append(f"`{name}` is defined {times}. The last was marked ({where}).")
        return work

    def _run_cell(self, where: str, code: str) -> None:
        try:
            statements = ast.parse(code, where).body
        except (SyntaxError, ValueError) as fault:
            reason = f"SyntaxError: {fault.args[0]} ({where}, line {getattr(fault, 'lineno', 1)})"
            self._skipped(reason, re.findall(r"(?m)^(?:def|class) +(\w+)", code))
            self.lost.add("*")  # the cell might have defined any name
            return
        for statement in statements:
            if self.stops < MAX_STOPPED_STATEMENTS or isinstance(statement, _DEFINITIONS):
                self._run(where, statement)
            self.lost |= _bound_by(statement) - vars(self.module).keys()
            if not self.work.top_level_algebra and (line := _first_algebra(statement)):
                self.work.top_level_algebra = f"{where}, line {line}"

    def _run(self, where: str, statement: ast.stmt) -> None:
        space, place = vars(self.module), f"{where}, line {statement.lineno}"
        imports = any(isinstance(node, ast.Import | ast.ImportFrom) for node in ast.walk(statement))
        before = dict(space)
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
        _silence_figures()

        # Each is kept now, since `posterior = posterior(...)` may follow.
        for name, value in list(space.items()):
            if value is before.get(name) or not callable(value):
                continue
            if isinstance(statement, ast.FunctionDef):
                _show_what_is_wrapped(value, name)
            if self._is_handed_in(name, value):
                self.defined[name] = value
                self.definitions[name] = self.definitions.get(name, 0) + 1

    def _is_handed_in(self, name: str, value: Any) -> bool:
        """The file's own definitions are, and so is any function with the template's signature."""
        module = sys.modules.get(str(getattr(value, "__module__", None)))
        is_own = module is self.module or getattr(module, "__file__", "") in map(
            str, self.shell.written
        )
        if is_own and getattr(value, "__name__", None) in (name, "<lambda>"):
            return True
        return name in PART_OF and follows_template(value, PART_OF[name], by_name=True)

    def _skipped(self, reason: str, definitions: Iterable[str], excuse: str = "") -> None:
        self.work.skipped.append(reason)
        for name in definitions:
            part = self.names.part(name)
            if part is None:
                self.work.passed_over.append(name)
            elif excuse:
                self.work.attempts.append(Attempt(part, name, "inconclusive", excuse))
            else:
                failure = f"it could not be defined: {reason}"
                self.work.attempts.append(Attempt(part, name, "failed", failure))


def _make_importable(path: Path) -> str:
    """Let the file import its neighbours. Returns the package that it is a module of, if any."""
    root = path.parent
    packages: list[str] = []
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        packages.insert(0, root.name)
        root = root.parent
    # Last, so that one student's `copy.py` in a folder of many cannot hide the library's.
    sys.path += [os.getcwd(), str(root), str(path.parent)]

    theirs = [
        name for name in OUR_PACKAGES if (root / f"{name}.py").exists() or (root / name).is_dir()
    ]
    if theirs and str(root / "analytic") + os.sep != OUR_ANALYTIC:
        sys.path.insert(0, str(root))
        for name in [name for name in sys.modules if name.partition(".")[0] in theirs]:
            del sys.modules[name]
    importlib.invalidate_caches()
    return ".".join(packages)


def _silence_figures() -> None:
    """Once Matplotlib is imported, make its figures cost nothing."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for name in ("show", "pause", "savefig", "draw", "tight_layout"):
            setattr(pyplot, name, _nothing)
        pyplot.Figure.savefig = pyplot.Figure.tight_layout = _nothing


def _nothing(*_: object, **__: object) -> None:
    pass


def _first_algebra(node: ast.AST) -> int | None:
    """The line of the first product or inverse of matrices that lies outside any definition."""
    if isinstance(node, (*_DEFINITIONS, ast.Lambda)):
        return None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        return node.lineno
    if isinstance(node, ast.Call) and _ALGEBRA & set(ast.unparse(node.func).split(".")):
        return node.lineno
    return next(filter(None, map(_first_algebra, ast.iter_child_nodes(node))), None)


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
