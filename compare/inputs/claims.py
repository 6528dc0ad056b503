"""The numbers that a user claims: m_N and S_N, and whatever else they have worked out."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from analytic.validation import InputError, numbers, scalar, vector
from compare.inputs.files import reading
from compare.quantities.problem import Claim, Problem

SCALARS = ("a_N", "b_N", "log_evidence")
PREDICTIONS = ("mean", "variance", "sd")  # of a new observation at each x
KEYS = ("m_N", "S_N", *SCALARS, "x", *PREDICTIONS)


def as_claim(claim: Any, size: int) -> Claim:
    """From a pair (m_N, S_N), or a mapping with any of KEYS, in any letter case.

    Only shapes are checked here: a negative variance is a finding, not bad input.
    """
    given = _by_key(claim)
    if size > 1 and [np.size(numbers(key, given.get(key, 0))) for key in KEYS[:2]] == [
        size**2,
        size,
    ]:
        raise InputError("by their shapes, m_N and S_N are swapped: m_N comes first")

    values: Claim = {}
    for key, value in given.items():
        if key in SCALARS:
            values[key] = np.array(scalar(key, value))
        elif key == "S_N":
            values[key] = np.atleast_2d(numbers(key, value))
        elif key == "x":
            values[key] = np.atleast_1d(numbers(key, value))
        else:
            values[key] = vector(key, value)

    for key, shape in (("m_N", (size,)), ("S_N", (size, size))):
        if key in values and values[key].shape != shape:
            raise InputError(f"expected {key} of shape {shape}, but got {np.shape(given[key])}")
    predicted = [key for key in PREDICTIONS if key in values]
    if predicted and "x" not in values:
        raise InputError(
            f"a claim's {predicted[0]!r} is a prediction, and needs the points 'x' beside it. "
            "The weights' mean and covariance are 'm_N' and 'S_N'"
        )
    if "x" in values and not (predicted and values["x"].size):
        raise InputError("a claim's 'x' needs points, and the 'mean', 'variance' or 'sd' at them")
    return values


def _by_key(claim: Any) -> dict[str, Any]:
    if isinstance(claim, tuple | list) and len(claim) == 2:
        return {"m_N": claim[0], "S_N": claim[1]}
    if not isinstance(claim, Mapping):
        raise InputError(f"expected a pair (m_N, S_N), or a dict, not {type(claim).__name__}")
    known = {key.lower(): key for key in KEYS}
    given = {}
    for written, value in claim.items():
        key = known.get(str(written).strip().lower())
        if key is None:
            raise InputError(
                f"the claim has the unknown key {written!r}; the keys are {', '.join(KEYS)}"
            )
        if key in given:
            raise InputError(f"the claim gives {key} twice")
        if value is not None:  # as `Posterior.a_N` is, for known noise
            given[key] = value
    if not given:
        raise InputError(f"the claim is empty; its keys may be {', '.join(KEYS)}")
    return given


def read_claim(path: str | Path, size: int) -> Claim:
    """From JSON or npz. A `result.json` gives its exact answer."""
    path = Path(path)
    if path.suffix.lower() == ".npz":
        with reading(path, "npz"), np.load(path, allow_pickle=False) as arrays:
            return as_claim(arrays, size)
    with reading(path, "JSON"):
        stored = json.loads(path.read_bytes())
        if isinstance(stored, dict) and {"format", "exact"} <= stored.keys():
            stored = stored["exact"]
            stored.pop("cov", None)  # it only restates S_N, a_N and b_N
        return as_claim(stored, size)


def with_points(problem: Problem, claim: Claim) -> Problem:
    """The problem with the claim's "x" as its new points. Raises InputError if they do not fit."""
    if "x" not in claim:
        return problem
    x_new = problem.exact.model.basis.inputs(claim["x"])
    for key in PREDICTIONS:
        if key in claim and len(claim[key]) != len(x_new):
            raise InputError(
                f"the claim has {len(claim[key])} values of {key!r} for {len(x_new)} of x"
            )
    return replace(problem, x_new=x_new)
