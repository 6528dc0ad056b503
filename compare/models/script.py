"""Run a user's script or notebook for real, up to the call that samples the chosen model.

That call is handed back unmade, so that a model with no exact answer is refused before any wait.
"""

import ast
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import reduce, wraps
from importlib import import_module
from pathlib import Path
from types import CodeType
from typing import Any
from unittest.mock import patch

import matplotlib
import numpy as np
import pymc as pm

from analytic.validation import InputError
from compare.inputs.files import reading
from compare.inputs.scripts import Script, Shell, read_script
from compare.models.bambi_models import as_pymc_model, is_model
from compare.models.inference import Call

# Where each way to sample is found. Bambi's `fit` comes through one of these too.
SAMPLERS = {
    "pymc": ("sample", "sample_smc", "fit"),
    "pymc.sampling": ("sample",),
    "pymc.sampling.mcmc": ("sample",),
    "nutpie": ("sample",),
}


@dataclass(frozen=True)
class Found:
    """A model, and the script's own call that samples it, if there is one."""

    model: pm.Model
    how: str
    call: Call | None = None
    unchecked: list[str] = field(default_factory=list)  # the places of other such calls
    skipped: list[str] = field(default_factory=list)  # shell commands and magics


class _Reached(BaseException):
    """Not an Exception, so that an `except Exception` in the script cannot swallow it."""


def load_model(path: Path, name: str | None = None, seed: int = 0) -> Found:
    """The model that the file calls `name`, or that the function of that name builds.

    With no name: the first model that it samples, or else its only one. Earlier calls are made as
    they stand, with `seed` if they have none.

    Raises:
        InputError: if a statement fails, or if there is no such model.
    """
    run = _Run(read_script(path), name, seed)
    with reading(path, "Python"), run.as_a_script():
        try:
            model, how = run.to_the_end()
        except _Reached:
            model, how = run.calls[-1].model, f"the model of {run.calls[-1]}"
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            where = run.places(error)
            problem = f"{type(error).__name__}: {str(error)[:500]}"
            raise InputError(f"{where[-1] if where else 'running it'} raised {problem}") from None
        call = next((call for call in run.calls if call.model is model), None)
        unchecked = [place for place in run.sampling_places() if not call or place != call.where]
    return Found(model, how, call, unchecked, run.shell.skipped)


class _Run:
    def __init__(self, script: Script, name: str | None, seed: int) -> None:
        self.script, self.name, self.seed = script, name, seed
        self.names: dict[str, Any] = {"__name__": "__main__", "__file__": str(script.path)}
        self.shell = Shell(self.names, script.path.parent)
        self.calls: list[Call] = []
        self.builders: dict[pm.Model, set[CodeType]] = {}  # what was running when each was made
        # nutpie's compiled models: each with its PyMC model, and its own copy of the data.
        self.compiled: list[tuple[Any, pm.Model, dict[str, Any]]] = []
        self.is_sampling = False

    def to_the_end(self) -> tuple[pm.Model, str]:
        """For a model that no call is known to sample at the time."""
        for cell, code in self.script.cells.items():
            try:
                exec(compile(code, cell, "exec"), self.names)
            except SystemExit as stop:
                if stop.code:
                    raise
                break
        name = self.name or self._only_model()
        if name not in self.names:
            raise InputError(
                f"it defines no {name!r}; its models and their functions: {self._candidates()}"
            )
        self.name, value = name, self.names[name]
        if is_model(value) or not callable(value):
            return as_pymc_model(value), f"the model {name!r}"
        return as_pymc_model(value()), f"the model that {name}() returns"

    def _is_chosen(self, model: pm.Model) -> bool:
        value = self.names.get(self.name or "")
        if inspect.isfunction(value):
            return inspect.unwrap(value).__code__ in self.builders.get(model, ())
        is_built = is_model(value) and getattr(value, "built", True)
        return self.name is None or (is_built and as_pymc_model(value) is model)

    def _candidates(self) -> list[str]:
        """The script's models, each once; or if it has none, its functions that mention a Model."""
        models = {id(value): name for name, value in self.names.items() if is_model(value)}
        functions = [
            name
            for name, value in self.names.items()
            if inspect.isfunction(value)
            and value.__globals__ is self.names
            and "Model" in value.__code__.co_names
        ]
        return list(models.values()) or functions

    def _only_model(self) -> str:
        candidates = self._candidates()
        if not candidates:
            raise InputError("it builds no PyMC model. Name a function for one, as FILE:NAME")
        if len(candidates) > 1:
            raise InputError(f"it has several models: choose one of {candidates}, as FILE:NAME")
        return candidates[0]

    def places(self, error: BaseException | None = None) -> list[str]:
        """The script's lines in the traceback of `error`, or else in the present stack."""
        frames = traceback.extract_tb(error.__traceback__) if error else traceback.extract_stack()
        if isinstance(error, SyntaxError):
            frames.append(traceback.FrameSummary(error.filename or "", error.lineno, ""))
        own = [frame for frame in frames if frame.filename in self.script.cells]
        return [self._place(frame.filename, frame.lineno) for frame in own]

    def _place(self, cell: str, line: int | None) -> str:
        return f"line {line}" if cell == self.script.path.name else f"{cell}, line {line}"

    def sampling_places(self) -> list[str]:
        """Wherever the file calls a sampler, whether or not the run came so far."""
        found = [call.where for call in self.calls]
        for cell, code in self.script.cells.items():
            try:
                calls = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)]
            except SyntaxError:  # in a cell that was never reached
                continue
            for node in sorted(calls, key=lambda node: node.lineno):
                first, *rest = ast.unparse(node.func).split(".")
                called = reduce(lambda a, b: getattr(a, b, None), rest, self.names.get(first))
                is_bambis = rest[-1:] == ["fit"] and "bambi" in sys.modules
                if is_bambis or getattr(called, "is_intercepted", None) is True:
                    found.append(self._place(cell, node.lineno))
        return list(dict.fromkeys(found))

    def _intercepted(self, original: Callable[..., Any], label: str) -> Callable[..., Any]:
        @wraps(original)
        def sampler(*arguments: Any, **options: Any) -> Any:
            if self.is_sampling:  # one sampler may call another
                return original(*arguments, **options)
            model = self._model_of(arguments, options)
            call = Call(original, label, arguments, options, model, self.places()[-1])
            self.calls.append(call)
            if self._is_chosen(model):
                raise _Reached
            with patch.object(self, "is_sampling", True):
                return call.as_it_stands(self.seed)

        sampler.is_intercepted = True  # type: ignore[attr-defined]
        return sampler

    def _model_of(self, arguments: tuple[Any, ...], options: Mapping[str, Any]) -> pm.Model:
        for value in (*arguments, *options.values()):
            value = value.approx.model if isinstance(value, pm.variational.Inference) else value
            if isinstance(value, pm.Model):
                return value
            for compiled, model, data in self.compiled:
                if compiled is value:
                    for name in data if self._is_chosen(model) else ():
                        model[name].set_value(np.asarray(data[name], model[name].dtype))
                    return model
        return pm.modelcontext(None)

    @contextmanager
    def as_a_script(self) -> Iterator[None]:
        """As `python FILE.py` or Jupyter would have things, but with no windows."""
        path, nutpie = self.script.path, import_module("nutpie")
        make_model, compile_model = pm.Model.__init__, nutpie.compile_pymc_model
        compiled_class = import_module("nutpie.compile_pymc").CompiledPyMCModel
        change_data = compiled_class.with_data

        @wraps(make_model)
        def making(model: pm.Model, *arguments: Any, **options: Any) -> None:
            stack = traceback.walk_stack(inspect.currentframe())
            self.builders[model] = {frame.f_code for frame, _ in stack}
            make_model(model, *arguments, **options)

        def compiling(model: pm.Model, **options: Any) -> Any:
            compiled = compile_model(model, **options)
            data = {
                one.name: one.get_value() for one in model.data_vars if hasattr(one, "get_value")
            }
            self.compiled.append((compiled, model, data))
            return compiled

        def with_data(old: Any, **updates: Any) -> Any:
            new = change_data(old, **updates)
            self.compiled += [(new, m, data | updates) for c, m, data in self.compiled if c is old]
            return new

        matplotlib.use("agg")
        with ExitStack() as stack:
            patches = [
                (sys, "argv", [str(path)]),
                (sys, "path", [str(path.parent), *sys.path]),
                (pm.Model, "__init__", making),
                (nutpie, "compile_pymc_model", compiling),
                (compiled_class, "with_data", with_data),
                (
                    pm.variational.Inference,
                    "fit",
                    self._intercepted(pm.variational.Inference.fit, "fit"),
                ),
            ]
            for package, names in SAMPLERS.items():
                module, short = import_module(package), "pm" if "pymc" in package else package
                for name in names:
                    sampler = self._intercepted(getattr(module, name), f"{short}.{name}")
                    patches.append((module, name, sampler))
            for target in patches:
                stack.enter_context(patch.object(*target))
            stack.enter_context(redirect_stdout(sys.stderr))
            if path.suffix.lower() == ".ipynb":
                stack.enter_context(chdir(path.parent))
            yield
