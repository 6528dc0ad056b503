"""A guard runs one step of a user's code, and stops it if it takes too long."""

import signal
import threading
from collections.abc import Callable, Collection
from types import FrameType
from typing import Any, Protocol

CALL_SECONDS = 5.0
FAULTS = (Exception, SystemExit)  # what the user's code may raise, and is a finding


class Stopped(BaseException):
    """The step gave no answer. Not an Exception, so that `except Exception` cannot swallow it."""


class Guard(Protocol):
    def __call__(self, step: str, work: Callable[[], Any], slow: bool = False) -> Any:
        """Return `work()`, or raise Stopped. `step` names it; an import is allowed to be `slow`."""


def no_answer(seconds: float) -> str:
    return f"no answer within {seconds:g} seconds"


def lacking(fault: BaseException, lost: Collection[str]) -> str:
    """What the code needs and only its author has, if that is what `fault` shows.

    `lost` are the names that the file's top level defines when it runs in full. After an
    `import *` that failed, that may be any name.
    """
    if isinstance(fault, ModuleNotFoundError):
        return f"it needs the module `{fault.name}`, which is not installed"
    if isinstance(fault, NameError) and fault.name and (fault.name in lost or "*" in lost):
        return f"it needs `{fault.name}`, and the statement that defines that was skipped"
    return ""


def in_this_process(seconds: float) -> Guard:
    """For a function that lives in the caller's process. Only a Unix main thread has a timer."""

    def expire(_: int, frame: FrameType | None) -> None:
        if frame and frame.f_code is not guard.__code__:
            raise Stopped(no_answer(seconds))

    def guard(step: str, work: Callable[[], Any], slow: bool = False) -> Any:
        if (
            not hasattr(signal, "setitimer")
            or threading.current_thread() != threading.main_thread()
        ):
            return work()
        handler = signal.signal(signal.SIGALRM, expire)
        # It rings again and again, and so escapes even a loop around a bare `except:`.
        timer = signal.setitimer(signal.ITIMER_REAL, seconds, 0.002)
        try:
            return work()
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)

    return guard
