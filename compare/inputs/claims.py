"""A user's own m_N and S_N."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from analytic.spec.validation import InputError, numbers, vector
from compare.checks.digits import Moments
from compare.inputs.files import reading


def as_claim(claim: Any, size: int) -> Moments:
    """A pair (m_N, S_N), or a mapping with those keys. S_N's validity is for the checks."""
    if isinstance(claim, Mapping):
        keys = {str(key).strip().lower(): key for key in claim}
        if not {"m_n", "s_n"} <= keys.keys():
            raise InputError(f"a claim needs m_N and S_N, but this has {list(claim)[:20]}")
        claim = claim[keys["m_n"]], claim[keys["s_n"]]
    if not isinstance(claim, tuple | list) or len(claim) != 2:
        raise InputError(f"expected a pair (m_N, S_N), not {type(claim).__name__}")
    if size > 1 and [np.asarray(part, dtype=object).size for part in claim] == [size**2, size]:
        raise InputError("by their shapes, m_N and S_N are swapped: m_N comes first")
    m_N, S_N = vector("m_N", claim[0]), np.atleast_2d(numbers("S_N", claim[1]))
    if m_N.shape != (size,) or S_N.shape != (size, size):
        raise InputError(
            f"expected m_N of shape ({size},) and S_N of shape ({size}, {size}), "
            f"but got shapes {np.shape(claim[0])} and {np.shape(claim[1])}"
        )
    return m_N, S_N


def read_claim(path: str | Path, size: int) -> Moments:
    """From JSON or npz. A `result.json` gives its exact answer."""
    path = Path(path)
    if path.suffix.lower() == ".npz":
        with reading(path, "npz"), np.load(path, allow_pickle=False) as arrays:
            return as_claim(arrays, size)
    with reading(path, "JSON"):
        stored = json.loads(path.read_bytes())
        return as_claim(stored.get("exact", stored) if isinstance(stored, dict) else stored, size)
