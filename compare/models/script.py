"""Find the model in a user's script. The script is run as it stands, up to where it samples."""

import ast
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn
from unittest.mock import patch

import matplotlib
import pymc as pm

from analytic.validation import InputError
from compare.inputs.files import reading
from compare.models.bambi_models import as_pymc_model, is_model

# Bambi's `fit` comes through one of these too.
SAMPLERS = {
    "pymc": ("sample", "sample_smc", "fit"),
    "pymc.sampling": ("sample",),
    "pymc.sampling.mcmc": ("sample",),
    "nutpie": ("compile_pymc_model",),
}


@dataclass(frozen=True)
class Found:
    """A model, how it was found, and the step setting that its author asked for, if any."""

    model: pm.Model
    how: str
    target_accept: float | None = None


class _Sampling(BaseException):
    """Not an Exception, so that an `except Exception` in the script cannot swallow it."""

    def __init__(self, found: Found) -> None:
        self.found = found


def load_model(path: Path, name: str | None = None) -> Found:
    """The model that the script at `path` calls `name`, or that the function of that name returns.

    With no name: the first model that it samples, or else its only one. Raises InputError if the
    script fails, or if there is no such model.
    """
    with reading(path, "Python"):
        try:
            statements = ast.parse(path.read_bytes(), str(path)).body
        except SyntaxError as error:
            raise InputError(f"line {error.lineno}: {error.msg}") from None
        names: dict[str, Any] = {"__name__": "__main__", "__file__": str(path)}
        with _as_a_script(path):
            sampled = _run(statements, path, names, name)
            if name is None and sampled:
                return sampled
            name = name or _only_model(names)
            found = _by_name(names, name, path)
    if sampled and sampled.model is found.model:
        return Found(found.model, found.how, sampled.target_accept)
    return found


def _run(
    statements: list[ast.stmt], path: Path, names: dict[str, Any], name: str | None
) -> Found | None:
    """Run one statement after another, until one samples and `name`, if given, is defined."""
    sampled = None
    for statement in statements:
        try:
            exec(compile(ast.Module([statement], []), str(path), "exec"), names)
        except _Sampling as stop:
            sampled = stop.found
            if name is None or name in names:
                break
        except SystemExit:
            break
        except Exception as error:
            if sampled is None:  # afterwards, whatever uses the missing draws is bound to fail
                raise _failure(error, path) from None
    return sampled


def _by_name(names: dict[str, Any], name: str, path: Path) -> Found:
    if name not in names:
        raise InputError(
            f"it defines no {name!r}; its models and their functions: {_candidates(names)}"
        )
    value = names[name]
    if is_model(value) or not callable(value):
        return Found(as_pymc_model(value), f"the model {name!r}")
    try:
        return Found(as_pymc_model(value()), f"the model that {name}() returns")
    except _Sampling as stop:
        return stop.found
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise _failure(error, path) from None


def _candidates(names: dict[str, Any]) -> list[str]:
    """The script's models, each once; or if it has none, its functions that mention a Model."""
    models = {id(value): name for name, value in names.items() if is_model(value)}
    functions = [
        name
        for name, value in names.items()
        if inspect.isfunction(value)
        and value.__globals__ is names
        and "Model" in value.__code__.co_names
    ]
    return list(models.values()) or functions


def _only_model(names: dict[str, Any]) -> str:
    candidates = _candidates(names)
    if not candidates:
        raise InputError(
            "it builds no PyMC model. Name a function that returns one, as FILE.py:NAME"
        )
    if len(candidates) > 1:
        raise InputError(f"it has several models: choose one of {candidates}, as FILE.py:NAME")
    return candidates[0]


def _failure(error: BaseException, path: Path) -> InputError:
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
    ]
    where = f"line {frames[-1].lineno}" if frames else "running it"
    return InputError(f"{where} raised {type(error).__name__}: {str(error)[:500]}")


def _stop(*arguments: Any, **options: Any) -> NoReturn:
    given = [value for value in (*arguments, options.get("model")) if isinstance(value, pm.Model)]
    model = given[0] if given else pm.modelcontext(None)
    settings = options | (options.get("nuts") or {}) | (options.get("nuts_sampler_kwargs") or {})
    raise _Sampling(Found(model, "the model that it samples", settings.get("target_accept")))


@contextmanager
def _as_a_script(path: Path) -> Iterator[None]:
    """As `python FILE.py` would have things, but with no sampling and no windows."""
    matplotlib.use("agg")
    with ExitStack() as stack:
        stack.enter_context(patch.object(sys, "argv", [str(path)]))
        stack.enter_context(patch.object(sys, "path", [str(path.resolve().parent), *sys.path]))
        stack.enter_context(redirect_stdout(sys.stderr))
        for module, functions in SAMPLERS.items():
            for function in functions:
                stack.enter_context(patch.object(import_module(module), function, _stop))
        yield
