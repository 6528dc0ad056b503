"""Use the second core: do some work in a forked process, and collect its result later."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

T = TypeVar("T")

# A fork starts with everything imported, which is the whole gain. It is safe on Linux alone, and
# only in a process whose threads we know: `console` turns it on, and a caller of `main` does not.
_forking = False


def allow_forking() -> None:
    global _forking
    _forking = sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


def aside(work: Callable[[], T]) -> Callable[[], T]:
    """Start `work` now, if a core is free. Call what this returns, once, for the result."""
    if not _forking:
        return work
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(work, sender), daemon=True)
    child.start()
    sender.close()

    def result() -> T:
        try:
            return receiver.recv()
        except EOFError:  # it failed: do the work here, where the error can be reported
            return work()

    return result


def stop_all() -> None:
    for child in multiprocessing.active_children():
        child.kill()


def _serve(work: Callable[[], T], sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    try:
        sender.send(work())
    finally:
        os._exit(0)
