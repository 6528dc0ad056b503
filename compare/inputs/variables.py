"""Anyone's draws as named arrays: ArviZ, NetCDF, CmdStan CSV, npy and dicts. Never a pickle."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from analytic.validation import Array, InputError, numbers
from compare.inputs.cmdstan import gather_indexed, read_cmdstan
from compare.inputs.files import reading
from mcmc.draws import check_budget

UNNAMED = "w"  # the name of a bare array
FORMATS = {".nc": "ArviZ NetCDF", ".netcdf": "ArviZ NetCDF", ".nc4": "ArviZ NetCDF"}
FORMATS |= {".csv": "CmdStan CSV", ".npy": "npy"}


@dataclass(frozen=True, eq=False)
class Variables:
    """Arrays of shape (chain, draw, ...). Each part, such as a file, holds some of the chains.

    An array stays on disk until `values` asks for it.
    """

    parts: Sequence[Mapping[str, Any]]
    divergences: int = 0
    data: Mapping[str, Any] = field(default_factory=dict)  # what ArviZ says that the draws are of

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of one draw of each variable, in the trace's own order."""
        return {name: tuple(array.shape[2:]) for name, array in self.parts[0].items()}

    @property
    def sizes(self) -> dict[str, int]:
        return {name: int(np.prod(shape)) for name, shape in self.shapes.items()}

    def whole_shape(self, name: str) -> tuple[int, ...]:
        chains = sum(part[name].shape[0] for part in self.parts)
        return (chains, *self.parts[0][name].shape[1:])

    def values(self, name: str) -> Array:
        """One variable's draws, each flattened by rows: shape (chain, draw, size)."""
        if name not in self.shapes:
            raise InputError(
                f"there is no variable {name!r}: choose with --var from {list(self.shapes)[:40]}"
            )
        chains, draws = self.whole_shape(name)[:2]
        check_budget(chains, draws, self.sizes[name])
        arrays = [numbers(f"the trace's {name!r}", part[name]) for part in self.parts]
        joined = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
        return joined.reshape(chains, draws, -1)


def as_variables(source: Any, whole: Collection[str] = ()) -> Variables:
    """From paths, the result of `pm.sample`, emcee, a dict, or an array (chain, draw, M).

    Scalars named like w[0] or w.1 become one variable w, unless their names are among `whole`.
    """
    variables, parts = _as_named(source), []
    for part in variables.parts:
        gathered = gather_indexed({name: part[name] for name in part if name not in whole})
        parts.append(gathered | {name: part[name] for name in part if name in whole})
    return replace(variables, parts=parts)


def _as_named(source: Any) -> Variables:
    if isinstance(source, Variables):
        return source
    if isinstance(source, str | Path):
        return read_variables([source])
    if isinstance(source, list | tuple) and source and isinstance(source[0], str | Path):
        return read_variables(source)
    if hasattr(source, "get_chain"):  # emcee's sampler or backend, whose steps come first
        source = source.get_chain().swapaxes(0, 1)
    if not isinstance(source, Mapping):
        return _from_arrays({UNNAMED: source}, 0)
    if "posterior" not in source:  # ArviZ's objects are mappings of groups, in both generations
        return _from_arrays(source, 0)
    stats = source.get("sample_stats", {})
    divergences = int(np.asarray(stats["diverging"]).sum()) if "diverging" in stats else 0
    data = {
        str(name): source[group][name].load()
        for group in ("constant_data", "observed_data")
        if group in source
        for name in source[group].data_vars
    }
    return replace(_from_arrays(source["posterior"], divergences), data=data)


def _from_arrays(arrays: Mapping[Any, Any], divergences: int) -> Variables:
    found = {}
    for name, array in arrays.items():
        if "sample" in getattr(array, "dims", ()) and "chain" in array.coords:  # from az.extract
            count, array = array.size, array.unstack("sample")
            if array.size != count:
                raise InputError(
                    "the trace is a random subset of its chains, which hides their Monte Carlo "
                    "error. Give them whole, without num_samples"
                )
        if {"chain", "draw"} <= set(getattr(array, "dims", ())):
            found[str(name)] = array.transpose("chain", "draw", ...)
        elif isinstance(array, np.memmap):
            found[str(name)] = array
        else:
            found[str(name)] = numbers(f"the trace's {name!r}", array)
    if not found:
        raise InputError("the trace has no variables")
    if any(array.ndim == 1 for array in found.values()):  # a scalar's draws: there is one chain
        found = {name: np.asarray(array)[None] for name, array in found.items()}
    lengths = {name: tuple(array.shape[:2]) for name, array in found.items()}
    if len(set(lengths.values())) > 1 or min(map(len, lengths.values())) < 2:
        raise InputError(f"each variable must have the same (chain, draw), but they have {lengths}")
    return Variables([found], divergences)


def read_variables(paths: Sequence[str | Path]) -> Variables:
    """The chains of all the files, together."""
    parts: list[Mapping[str, Any]] = []
    data: dict[str, Any] = {}
    divergences = 0
    for path in map(Path, paths):
        with reading(path, FORMATS.get(path.suffix.lower(), "a trace")):
            variables = _read_file(path, alone=len(paths) == 1)
            parts += variables.parts
            divergences += variables.divergences
            data |= variables.data
            for part in variables.parts:
                if _layout(part) != _layout(parts[0]):
                    raise InputError(
                        f"expected the variables and (draw, size) {_layout(parts[0])}, as in the "
                        f"first chain of {paths[0]}, but it has {_layout(part)}"
                    )
    return Variables(parts, divergences, data)


def _layout(part: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(array.shape[1:]) for name, array in part.items()}


def _read_file(path: Path, alone: bool) -> Variables:
    match FORMATS.get(path.suffix.lower()):
        case "ArviZ NetCDF":
            import xarray

            with xarray.open_datatree(path, engine="h5netcdf") as tree:
                if "posterior" not in tree.children and not tree.data_vars:
                    raise InputError(
                        f"expected a posterior group, but it has {list(tree.children)}"
                    )
                return _as_named(tree)
        case "CmdStan CSV":
            return Variables(*read_cmdstan(path))
        case "npy":
            w = np.lib.format.open_memmap(path, mode="r")  # the shape is checked before reading
            return _as_named(w[None] if w.ndim == 2 and not alone else w)
    raise InputError("expected ArviZ NetCDF (.nc), CmdStan CSV (.csv) or .npy")
