"""Anyone's draws: arrays, PyMC's results, ArviZ NetCDF, CmdStan CSV and npy. Never a pickle."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from analytic.spec.validation import Array, InputError, numbers
from compare.inputs.files import reading
from mcmc.budget import MAX_CHAINS, check_budget


@dataclass(frozen=True, eq=False)
class Trace:
    w: Array  # (chain, draw, M)
    beta: Array | None = None  # (chain, draw): a scalar variable of that name, if there is one
    divergences: int = 0
    is_chain: bool = True


def as_trace(source: Any, size: int | None = None, var: str | None = None) -> Trace:
    """From an array (chain, draw, M), a result of `mcmc.sample` or `pm.sample`, or paths."""
    if isinstance(source, str | Path):
        return read_trace([source], size, var)
    if isinstance(source, list | tuple) and source and isinstance(source[0], str | Path):
        return read_trace(source, size, var)
    if hasattr(source, "is_chain"):  # a Trace, or the Draws of `mcmc.sample`
        return Trace(_weights(source.w, size), source.beta, source.divergences, source.is_chain)
    if hasattr(source, "posterior"):
        return _from_groups(source.posterior, getattr(source, "sample_stats", {}), size, var)
    if hasattr(source, "data_vars"):
        return _from_groups(source, {}, size, var)
    return Trace(_weights(_chain_first(source), size))


def read_trace(
    paths: Sequence[str | Path], size: int | None = None, var: str | None = None
) -> Trace:
    """The chains of all the files, together."""
    traces = []
    for path in map(Path, paths):
        kinds = {".nc": "ArviZ NetCDF", ".csv": "CmdStan CSV", ".npy": "npy"}
        suffix = {".netcdf": ".nc", ".nc4": ".nc"}.get(path.suffix.lower(), path.suffix.lower())
        with reading(path, kinds.get(suffix, "a trace")):
            if suffix == ".nc":
                traces.append(_read_netcdf(path, size, var))
            elif suffix == ".csv":
                traces.append(_read_cmdstan(path, size, var))
            elif suffix == ".npy":
                w = np.lib.format.open_memmap(path, mode="r")  # the shape is checked before reading
                traces.append(Trace(_weights(w[None] if w.ndim == 2 and paths[1:] else w, size)))
            else:
                raise InputError("expected ArviZ NetCDF (.nc), CmdStan CSV (.csv) or .npy")
            if traces[-1].w.shape[1:] != traces[0].w.shape[1:]:
                raise InputError(
                    f"expected (draw, weight) = {traces[0].w.shape[1:]} as in {paths[0]}, "
                    f"but it has {traces[-1].w.shape[1:]}"
                )
            check_budget(sum(len(trace.w) for trace in traces), *traces[0].w.shape[1:])
    betas = [trace.beta for trace in traces if trace.beta is not None]
    return Trace(
        np.concatenate([trace.w for trace in traces]),
        np.concatenate(betas) if len(betas) == len(traces) else None,
        sum(trace.divergences for trace in traces),
    )


def _chain_first(values: Any) -> Any:
    named = {"chain", "draw"} <= set(getattr(values, "dims", ()))
    return values.transpose("chain", "draw", ...) if named else values


def _weights(values: Any, size: int | None) -> Array:
    shape = values.shape if hasattr(values, "shape") else numbers("the trace", values).shape
    expected = f"expected a trace of shape (chain, draw, {size or 'M'}), but it has shape {shape}"
    if len(shape) != 3 or shape[2] != (size or shape[2]) or 0 in shape:
        raise InputError(
            expected + ("; one chain needs a first axis of length 1" if len(shape) == 2 else "")
        )
    if shape[0] > MAX_CHAINS:
        raise InputError(
            f"{expected}: over the limit of {MAX_CHAINS} chains. Are the axes swapped?"
        )
    check_budget(*shape)
    return numbers("the trace", values)


def _choose(sizes: Mapping[str, int], size: int | None, var: str | None) -> str:
    fitting = [name for name in sizes if sizes[name] == size]
    name = var or ("w" if "w" in sizes or len(fitting) != 1 else fitting[0])
    if name not in sizes:
        raise InputError(
            f"there is no variable {name!r}: choose with --var from {list(sizes)[:40]}"
        )
    return name


def _from_groups(posterior: Any, stats: Any, size: int | None, var: str | None) -> Trace:
    variables = {str(name): _chain_first(value) for name, value in posterior.data_vars.items()}
    name = _choose({k: int(np.prod(v.shape[2:])) for k, v in variables.items()}, size, var)
    w = variables.pop(name)
    w = _weights(w.expand_dims("_weight", axis=2) if w.ndim == 2 else w, size)
    beta = variables.get("beta")
    return Trace(
        w,
        numbers("beta", beta) if beta is not None and beta.ndim == 2 else None,
        int(stats["diverging"].sum()) if "diverging" in stats else 0,
    )


def _read_netcdf(path: Path, size: int | None, var: str | None) -> Trace:
    import xarray

    with xarray.open_datatree(path, engine="h5netcdf") as tree:
        if "posterior" not in tree.children and not tree.data_vars:
            raise InputError(f"expected a posterior group, but it has {list(tree.children)}")
        return as_trace(tree, size, var)


def _read_cmdstan(path: Path, size: int | None, var: str | None) -> Trace:
    import pandas as pd

    # With save_warmup, the draws above this comment are tuning.
    tuning, _, kept = path.read_bytes().rpartition(b"# Adaptation terminated")
    names = pd.read_csv(io.BytesIO(tuning or kept), comment="#", nrows=0).columns
    columns: dict[str, list[str]] = {}
    for column in names:
        columns.setdefault(re.split(r"[.\[]", column)[0], []).append(column)
    name = _choose({k: len(v) for k, v in columns.items() if not k.endswith("__")}, size, var)
    body = io.BytesIO(b"#" + kept if tuning else kept)
    table = pd.read_csv(body, comment="#", header=None if tuning else 0)
    if len(table.columns) != len(names) or not isinstance(table.index, pd.RangeIndex):
        raise InputError(f"its rows do not have the {len(names)} fields that its header names")
    table.columns = names
    return Trace(
        _weights(table[columns[name]].to_numpy()[None], size),
        numbers("beta", table["beta"])[None] if name != "beta" and "beta" in table else None,
        int(table["divergent__"].sum()) if "divergent__" in table else 0,
    )
