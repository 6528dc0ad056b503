"""The one way to start another process: a fresh Python that ends when this one does.

It is the same on every system. `multiprocessing` will not do here: it forks a process that may
have threads, or else runs the user's main script again.
"""

import json
import os
import pickle
import pkgutil
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Self

import psutil

POLL_SECONDS = 0.1
MARK = "CROSSCHECK_WORKER_FOLDER"  # in the environment of all that a worker with a folder starts
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); import compare.worker as worker; "
)
_START += "worker._serve(int(sys.argv[2]), sys.argv[3])"


class WorkerEnded(RuntimeError):
    """The worker's process ended before it answered."""


class Worker:
    """A process that does jobs in turn. Use it in a `with` block, or `close` it.

    Args:
        environment: variables to set for it.
        scratch: whether it works in a temporary folder. That is removed at the end, and every
            process that the worker has started is ended, even one that has detached itself.
    """

    def __init__(self, environment: Mapping[str, str] | None = None, scratch: bool = False) -> None:
        self._folder = tempfile.mkdtemp(prefix="crosscheck-") if scratch else ""
        path = json.dumps([os.path.abspath(entry) for entry in sys.path])
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, path, str(os.getpid()), self._folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder or None,
            env={**os.environ, **(environment or {}), MARK: self._folder},
            # Ctrl-C must reach the parent alone. The first is for POSIX, the second for Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def submit(self, function: str, *arguments: Any) -> None:
        """Start a job. `function` is "module:name", so that only the worker need import it."""
        with suppress(OSError):  # if it has ended, `result` says so
            pickle.dump((function, arguments), self._process.stdin)
            self._process.stdin.flush()

    def result(self) -> Any:
        """Wait for what the next job returns; or, of a generator, for the next that it yields.

        Raises WorkerEnded, or a RuntimeError that holds the traceback of the job's exception.
        """
        try:
            value, failure = pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise WorkerEnded("a worker's process ended before it answered") from None
        if failure:
            raise RuntimeError(f"a worker failed:\n{failure}")
        return value

    def kill(self) -> None:
        """End the process at once. Another thread may call this while one waits for a result."""
        if self._process.poll() is None:
            end_descendants(self._process.pid)
            self._process.kill()

    def close(self) -> None:
        """End the process, and clear away what it leaves."""
        self.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()
        _clear_away(self._folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def end_descendants(pid: int) -> None:
    """Kill the children of a process, and theirs."""
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def _clear_away(folder: str) -> None:
    if not folder:
        return
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and process.environ().get(MARK) == folder:
                process.kill()
    shutil.rmtree(folder, ignore_errors=True)


def _serve(parent: int, folder: str) -> None:
    """The worker's side. Only this thread reads the pipe, and only between jobs.

    On Windows, NumPy's import hangs while another thread is blocked on standard input.
    """
    jobs, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what a library prints must not reach the pipe
    threading.Thread(target=_watch, args=(parent, folder), daemon=True).start()
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            for reply in _replies(*pickle.load(jobs)):
                pickle.dump(reply, results)
                results.flush()
    _leave(folder)


def _replies(function: str, arguments: tuple[Any, ...]) -> Iterator[tuple[Any, str]]:
    try:
        returned = pkgutil.resolve_name(function)(*arguments)
        for value in returned if isinstance(returned, Iterator) else [returned]:
            yield value, ""
    except Exception:
        yield None, traceback.format_exc()


def _watch(parent: int, folder: str) -> None:
    with suppress(psutil.Error):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(POLL_SECONDS)
    _leave(folder)


def _leave(folder: str) -> None:
    end_descendants(os.getpid())
    os.chdir(tempfile.gettempdir())  # Windows cannot remove a process's own folder
    _clear_away(folder)
    os._exit(0)
