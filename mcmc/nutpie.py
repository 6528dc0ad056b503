"""NUTS through nutpie: for any PyMC model, and by a quicker route for our own.

`nutpie.compile_pymc_model` takes about 3.5 s to compile its wrappers in every process, and again
for each M. For our own models all data travel in one flat array, so the wrapper is tiny, one
function serves every N and M, and PyTensor keeps it on disk between runs. That route fills in a
class that is private to nutpie, so it is taken on the tested versions alone.
"""

import dataclasses
import inspect
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numba
import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.graph.replace import graph_replace
from pytensor.graph.rewriting.utils import rewrite_graph
from rich.console import Console
from rich.progress import Progress

from analytic.validation import Array
from mcmc.graph import Form, once_per_shape

TUNING = 600
KEYWORDS = frozenset(inspect.signature(nutpie.sample).parameters)  # they differ between versions


def sample_model(
    model: pm.Model,
    draws: int,
    chains: int,
    seed: int,
    progress: bool | None = None,
    **options: Any,
) -> Any:
    """Sample a PyMC model as it stands. Returns ArviZ's groups, as `pm.sample` does.

    `options`, such as `tune` and `target_accept`, go to `nutpie.sample`. By default, progress
    shows on a terminal only. Deterministics, which can be as long as the data, are not stored.
    """
    shown = sys.stderr.isatty() if progress is None else progress
    compiled = nutpie.compile_pymc_model(model, var_names=[rv.name for rv in model.free_RVs])
    return run_nutpie(compiled, draws, chains, seed, shown, **options)


def run_nutpie(
    compiled: Any,
    draws: int,
    chains: int,
    seed: int,
    progress: bool,
    tune: int = TUNING,
    **options: Any,
) -> Any:
    """`nutpie.sample`, with a bar that fits any terminal, and a Ctrl-C that raises."""
    with Progress(console=Console(stderr=True), transient=True, disable=not progress) as bar:
        task = bar.add_task("Sampling", total=None)  # it pulses until the first count comes

        def count(states: Sequence[Any]) -> None:
            done = sum(state.finished_draws for state in states)
            bar.update(task, total=chains * (tune + draws), completed=done)

        if progress and "progress_callback" in KEYWORDS:
            options["progress_callback"] = count
        running = nutpie.sample(
            compiled,
            draws=draws,
            tune=tune,
            chains=chains,
            seed=seed,
            progress_bar=False,  # nutpie's own needs 110 columns
            blocking=False,  # when blocking, nutpie answers Ctrl-C with a partial trace
            **options,
        )
        try:
            return running.wait()
        except KeyboardInterrupt:
            running.cancel()
            raise


TESTED_VERSIONS = ("0.16.8", "0.16.11")
DOUBLES = "CPointer(float64)"
NOT_FINITE = 4  # nutpie takes a positive code as a divergence, and carries on


def is_tested() -> bool:
    """Whether the installed nutpie is one that this route is known to work with."""
    return nutpie.__version__ in TESTED_VERSIONS


def _pack(form: Form) -> Array:
    """The total length; then start, stop and row count for each item; then the values."""
    arrays = [np.atleast_1d(value) for value in form.arguments.values()]
    edges = np.cumsum([1 + 3 * len(arrays), *(array.size for array in arrays)])
    header = np.column_stack([edges[:-1], edges[1:], [len(array) for array in arrays]])
    return np.concatenate([edges[-1:], header, *arrays], axis=None, dtype=np.float64)


def _unpack(packed: Any, index: int, rank: int) -> Any:
    start, stop, rows = (packed[1 + 3 * index + i].astype("int64") for i in range(3))
    if rank == 0:
        return packed[start]
    if rank == 1:
        return packed[start:stop]
    return packed[start:stop].reshape((rows, (stop - start) // pt.maximum(rows, 1)))


@once_per_shape
def _log_density(model: pm.Model, placeholders: list[Any]) -> Any:
    position, packed = pt.dvector("position"), pt.dvector("packed")
    *log_scales, weights = model.value_vars
    inputs = {item: _unpack(packed, i, item.ndim) for i, item in enumerate(placeholders)}
    inputs |= {log_scale: position[k] for k, log_scale in enumerate(log_scales)}
    inputs[weights] = position[len(log_scales) :]
    logp = rewrite_graph(
        model.logp(), include=("canonicalize", "stabilize", "local_remove_check_parameter")
    )
    gradient = pt.concatenate([part.ravel() for part in pt.grad(logp, model.value_vars)])
    outputs = graph_replace([logp, gradient], inputs, strict=False)
    jitted = pytensor.function([position, packed], outputs, mode="NUMBA").vm.jit_fn

    @numba.cfunc(f"int64(uint64, {DOUBLES}, {DOUBLES}, {DOUBLES}, {DOUBLES})")
    def log_density(size: int, point: Any, gradient: Any, value: Any, data: Any) -> int:
        logp, slope = jitted(numba.carray(point, size), numba.carray(data, int(data[0])))
        total = value[0] = logp[()]
        for i in range(size):
            gradient[i] = slope[i]
            total += slope[i]
        return 0 if total - total == 0 else NOT_FINITE

    return log_density


@cache
def _record() -> Any:
    """nutpie's hook for derived variables. There are none, so it stores the position."""

    @numba.cfunc(f"int64(uint64, uint64, {DOUBLES}, {DOUBLES}, {DOUBLES})")
    def record(size: int, _size: int, point: Any, out: Any, data: Any) -> int:
        for i in range(size):
            out[i] = point[i]
        return 0

    return record


def compile_for_nutpie(form: Form, size: int, start: Callable[[int], Array]) -> Any:
    """A model for `nutpie.sample`, whose one variable "position" is (ln beta if unknown, w)."""
    from nutpie.compile_pymc import CompiledPyMCModel  # other versions may lack it

    unused = dict.fromkeys(field.name for field in dataclasses.fields(CompiledPyMCModel))
    used = {
        "compiled_logp_func": _log_density(form),
        "compiled_expand_func": _record(),
        "initial_point_func": start,
        "user_data": _pack(form),
        "shape_info": (["position"], [slice(0, size)], [(size,)]),
        "n_expanded": size,
        "_n_dim": size,
    }
    return CompiledPyMCModel(**unused | used)
