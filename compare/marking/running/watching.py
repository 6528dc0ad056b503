"""Call a user's function, and see what it called the things that it returned and built."""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

import numpy as np

from analytic.validation import Array


def as_numbers(value: Any) -> Array | None:
    """A copy as real numbers, or None if that is not what `value` holds."""
    if isinstance(value, bool | str | bytes | Mapping) or value is None:
        return None
    try:
        array = np.real_if_close(np.asarray(value), tol=1e6)
    except (ValueError, TypeError, RuntimeError):  # ragged, or a tensor that tracks gradients
        return None
    return np.array(array, dtype=float) if array.dtype.kind in "fiu" else None


@dataclass
class Watched:
    """A result, and the variables of each of the user's functions as it returned."""

    result: Any = None
    frames: dict[CodeType, dict[str, Any]] = field(default_factory=dict)

    def variables(self) -> Iterator[tuple[str, Any]]:
        """The outermost function's first, and within one the latest first."""
        for variables in reversed(self.frames.values()):
            yield from reversed(variables.items())

    def names_of(self, value: Any) -> list[str]:
        """The variables that hold `value`, in the outermost function that has one."""
        numbers = as_numbers(value)
        for variables in reversed(self.frames.values()):
            latest_first = [item for item in reversed(variables.items()) if item[0][-1] != ")"]
            same = [name for name, held in latest_first if held is value]
            if not same and numbers is not None:  # as in `return m_N.ravel()`
                same = [name for name, held in latest_first if _equal(held, numbers)]
            if same:
                return same
        return []


def _equal(held: Any, numbers: Array) -> bool:
    if not isinstance(held, np.ndarray | float) or np.size(held) != numbers.size:
        return False
    return np.array_equal(np.ravel(held), numbers.ravel())


def watch(function: Callable[..., Any], call: Callable[[], Any]) -> Watched:
    """Run `call`, noting the variables of `function` and of the others in its file."""
    source = inspect.unwrap(function.__init__ if inspect.isclass(function) else function)
    space, watched = getattr(source, "__globals__", None), Watched()

    def note(frame: FrameType, event: str, returned: Any) -> None:
        if event == "return" and frame.f_globals is space:
            variables = dict(frame.f_locals)
            attributes = getattr(variables.get("self"), "__dict__", {})
            watched.frames.pop(frame.f_code, None)
            called = {f"{frame.f_code.co_name}()": returned}
            watched.frames[frame.f_code] = attributes | called | variables

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        watched.result = call()
    finally:
        sys.setprofile(before if callable(before) else None)
    return watched
