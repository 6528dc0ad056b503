"""Turn what users pass into clean numbers, or say what is wrong with it."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

MAX_ROWS = 20_000_000
MAX_WEIGHTS = 500
MAX_MAGNITUDE = 1e100  # squares and their sums must stay finite


class InputError(ValueError):
    """Bad input. The message names the cause; the command line exits with status 2."""


def numbers(name: str, values: ArrayLike) -> Array:
    """`values` as finite floats, without a copy where they already are."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(f"{name} has masked values: drop those rows first")
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cMm":
            raise TypeError(f"its type is {array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers: {error}") from None
    if array.size < 1000 and np.vdot(array, array) <= MAX_MAGNITUDE**2:
        return array  # the same test as below, in a third of the time
    if not -MAX_MAGNITUDE <= array.min() <= array.max() <= MAX_MAGNITUDE:
        index = np.argwhere(~(np.abs(np.atleast_1d(array)) <= MAX_MAGNITUDE))[0]
        value = np.atleast_1d(array)[tuple(index)]
        what = "NaN" if np.isnan(value) else f"{value:g}"
        where = f" at index {', '.join(map(str, index))}" if array.ndim else ""
        raise InputError(f"{name} has {what}{where}: values must be finite and within 1e100")
    return array


def vector(name: str, values: ArrayLike) -> Array:
    """A flat array. A column or a row is flattened, so that it cannot broadcast by accident."""
    array = numbers(name, values)
    if array.ndim == 1:
        return array
    if sum(length != 1 for length in array.shape) > 1:
        raise InputError(f"{name} must be one column of numbers, but its shape is {array.shape}")
    return array.reshape(-1)


def scalar(name: str, value: Any) -> float:
    array = numbers(name, value)
    if array.size != 1:
        raise InputError(f"{name} must be one number, but its shape is {array.shape}")
    return float(array.item())


def positive(name: str, value: Any) -> float:
    number = scalar(name, value)
    if number <= 0:
        raise InputError(f"{name} must be positive, not {number:g}")
    if number < 1 / MAX_MAGNITUDE:
        raise InputError(f"{name} is {number:g}, below the limit of 1e-100")
    return number


def whole(name: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, (int, Integral)) or isinstance(value, bool):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if int(value) < low:
        raise InputError(f"{name} must be at least {low:,}, not {value:,}")
    if int(value) > high:
        raise InputError(f"{name} is {value:,}, over the limit of {high:,}")
    return int(value)


def cholesky(name: str, values: ArrayLike, size: int, asymmetry: float = 1e-8) -> Array:
    """The lower factor L of a covariance L L^T, which must be symmetric positive definite."""
    S = np.atleast_2d(numbers(name, values))
    if S.shape != (size, size):
        raise InputError(f"{name} must have shape ({size}, {size}), not {S.shape}")
    problem = f"{name} must be symmetric positive definite, but"
    if (np.diag(S) <= 0).any():
        raise InputError(f"{problem} its diagonal holds {np.diag(S).min():g}")
    sd = np.sqrt(np.diag(S))
    if (np.abs(S - S.T) > asymmetry * np.outer(sd, sd)).any():
        raise InputError(f"{problem} it is not symmetric")
    try:
        return np.asarray(np.linalg.cholesky((S + S.T) / 2), dtype=np.float64)
    except np.linalg.LinAlgError:
        raise InputError(f"{problem} it has an eigenvalue that is zero or negative") from None


def freeze(value: object, **fields: object) -> None:
    """Store checked fields on a frozen dataclass; arrays become read-only copies."""
    for name, field in fields.items():
        if isinstance(field, np.ndarray):
            field = field.copy()
            field.flags.writeable = False
        object.__setattr__(value, name, field)
