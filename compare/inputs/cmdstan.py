"""CmdStan's CSV files, and its way of naming the entries of a vector."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from analytic.validation import InputError

INDEXED = re.compile(r"(.+?)(?:\.(\d+(?:\.\d+)*)|\[(\d+(?:, ?\d+)*)\])")  # w.1.2, or w[1,2]
NOT_CHAINS = {  # each method, and a column that betrays it once the comments are gone
    "optimize": None,
    "variational": "log_g__",
    "laplace": "log_q__",
    "pathfinder": "lp_approx__",
}


def read_cmdstan(path: Path) -> tuple[list[dict[str, Any]], int]:
    """The variables of each chain in the file, which `cat` may have joined; and the divergences."""
    import pandas as pd

    text = path.read_text(encoding="utf-8-sig")
    header = re.search(r"^[^#\n].*\n?", text, re.MULTILINE)
    if header is None:
        raise InputError("it has no draws")
    names = [name.strip() for name in pd.read_csv(io.StringIO(header[0]), nrows=0).columns]
    method = re.search(r"^#\s*method\s*=\s*(\w+)", text[: header.start()], re.MULTILINE)
    for name, column in NOT_CHAINS.items():
        if (method and method[1] == name) or column in names:
            raise InputError(
                f"it is the output of CmdStan's {name} method, which is not a Markov chain. "
                "Give the files of method=sample"
            )

    chains, divergences = [], 0
    for block in ("\n" + text[header.start() :]).split("\n" + header[0])[1:]:
        # With save_warmup, the draws above this comment are tuning.
        kept = block.rpartition("# Adaptation terminated")[2]
        if spoiled := re.search(r"^#[A-Z/0]+[!?]?,.*", kept, re.MULTILINE):  # such as #N/A
            raise InputError(f"a spreadsheet's error starts the row {spoiled[0][:60]!r}")
        table = pd.read_csv(io.StringIO(kept), comment="#", header=None)
        if len(table.columns) != len(names):
            raise InputError(f"its rows do not have the {len(names)} fields that its header names")
        columns = {name: table[i].to_numpy()[None] for i, name in enumerate(names)}
        divergences += int(np.sum(columns.get("divergent__", 0)))
        chains.append(gather_indexed({k: v for k, v in columns.items() if not k.endswith("__")}))
    return chains, divergences


def gather_indexed(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """Join scalars named like w.1 and w.2, each of shape (chain, draw), into one variable w."""
    entries: dict[str, dict[tuple[int, ...], Any]] = {}
    for name, array in arrays.items():
        match = INDEXED.fullmatch(name)
        if match and array.ndim == 2:
            index = tuple(map(int, re.findall(r"\d+", match[2] or match[3])))
            entries.setdefault(match[1], {})[index] = array
        else:
            entries.setdefault(name, {})[()] = array

    gathered = {}
    for name, parts in entries.items():
        if list(parts) == [()]:
            gathered[name] = parts[()]
            continue
        shape = [len(set(axis)) for axis in zip(*parts, strict=False)]
        if np.prod(shape) != len(parts):
            raise InputError(f"the entries of {name!r} do not fill an array")
        stacked = np.stack([parts[index] for index in sorted(parts)], axis=-1)
        gathered[name] = stacked.reshape(*stacked.shape[:2], *shape)
    return gathered
