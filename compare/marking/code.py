"""A user's own function, from FILE.py:FUNCTION."""

import runpy
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from analytic.spec.validation import InputError
from compare.inputs.files import reading

IMPORT_SECONDS = 60.0


class TooSlow(BaseException):
    """Not an Exception, so that an `except Exception` in the user's loop cannot swallow it."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise TooSlow after `seconds`. Signals reach only the main thread, and not on Windows."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def expire(*_: object) -> None:
        raise TooSlow(f"no answer within {seconds:g} seconds")

    handler = signal.signal(signal.SIGALRM, expire)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def load_function(reference: str) -> Callable[..., Any]:
    """Run the file, as importing it would, and return the function."""
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"expected FILE.py:FUNCTION, as in mine.py:posterior, not {reference!r}")
    path = Path(file)
    with reading(path, "Python"):
        sys.path.append(str(path.resolve().parent))  # for the modules beside it
        try:
            with time_limit(IMPORT_SECONDS):
                names = runpy.run_path(str(path), run_name=f"solution_{path.stem}")
        except (Exception, SystemExit, TooSlow) as error:
            raise InputError(f"running it raised {type(error).__name__}: {error}") from None
        if not callable(names.get(name)):
            own = [k for k, v in names.items() if getattr(v, "__module__", "") == names["__name__"]]
            raise InputError(f"it has no function {name!r}; it defines {own}")
    function: Callable[..., Any] = names[name]
    return function
