"""Give each submission a process of its own, and end those that overrun a limit.

This runs in a `Worker`, and runs no submitted code itself. On Linux the processes are copies of
one that has imported the libraries, which saves a second on each; elsewhere each starts afresh.
"""

import json
import multiprocessing
import os
import pkgutil
import re
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from typing import Any

import psutil

from compare.worker import end_descendants

WALL_FACTOR = 10  # the limits are of CPU time; code that only waits gets this many times as long
IMPORT_SECONDS = 60.0
MEMORY_BYTES = 2 * 10**9
MAX_RESTARTS = 12
STALLED_SECONDS = 1.0  # a process that has been silent this long no longer holds up the queue
AFTER_A_HANG = 0.4  # the share of the time limit left to the later steps of a file that has hung
TICK_SECONDS = 0.05
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
ENVIRONMENT = {
    **dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
        "1",
    ),
    **{"MPLBACKEND": "agg", "PYTHONBREAKPOINT": "0", "PYTHONUTF8": "1"},
    **{"PYTHONDONTWRITEBYTECODE": "1", "PYTHONHASHSEED": "0"},
}
# Slow to import and common in homework: each word of an import, and what it stands for.
SHARED_LIBRARIES = {
    "matplotlib": "matplotlib.pyplot",
    "pylab": "matplotlib.pyplot",
    "seaborn": "seaborn",
    "stats": "scipy.stats",
    "optimize": "scipy.optimize",
    "pandas": "pandas",
    "sklearn": "sklearn.linear_model",
}


def no_answer(seconds: float) -> str:
    """Why a step that ran out of time has no answer."""
    return f"no answer within {seconds:g} seconds"


@dataclass
class Task:
    """One submission, and the steps at which it has had to be stopped so far."""

    index: int
    job: dict[str, Any]
    stopped: dict[str, str] = field(default_factory=dict)  # step: why it gave no answer
    has_hung: bool = False


class Running:
    """One task's process, and the step that it last announced."""

    def __init__(self, task: Task, seconds: float, context: Any) -> None:
        self.task, self.seconds = task, seconds * (AFTER_A_HANG if task.has_hung else 1)
        self.scratch = tempfile.TemporaryDirectory(dir=os.getcwd(), ignore_cleanup_errors=True)
        self.pipe, theirs = context.Pipe()
        arguments = (task.job, os.path.realpath(self.scratch.name), task.stopped, theirs)
        self.process = context.Process(target=_run, args=arguments)
        self.process.start()
        theirs.close()
        self.step, self.limit = "", IMPORT_SECONDS
        self.began, self.cpu_before = time.monotonic(), 0.0

    @property
    def waited(self) -> float:
        """The seconds since its step began."""
        return time.monotonic() - self.began

    def news(self) -> dict[str, Any] | str | None:
        """Its last message; or why its step gave no answer; or None while all is well."""
        try:
            while self.pipe.poll():
                message = json.loads(self.pipe.recv_bytes())
                if "step" not in message:
                    return dict(message)
                self.step, self.began, self.cpu_before = (
                    message["step"],
                    time.monotonic(),
                    message["cpu"],
                )
                self.limit = max(IMPORT_SECONDS, self.seconds) if message["slow"] else self.seconds
            process = psutil.Process(self.process.pid)
            memory, cpu = process.memory_info().rss, sum(process.cpu_times()[:2])
        except (EOFError, OSError, ValueError, psutil.Error):
            self.process.join(1)
            return f"it ended the Python process, with status {self.process.exitcode}"
        if memory > MEMORY_BYTES:
            return f"it used more than {MEMORY_BYTES / 1e9:g} GB of memory"
        if cpu - self.cpu_before > self.limit or self.waited > WALL_FACTOR * self.limit:
            self.task.has_hung = True
            return no_answer(self.limit)
        return None

    def end(self) -> None:
        """Kill the process and what it has started, and remove its folder."""
        if self.process.is_alive():
            end_descendants(self.process.pid)
        self.process.kill()
        self.process.join()
        self.pipe.close()
        self.scratch.cleanup()


def _run(*arguments: Any) -> None:
    """By name, so that the supervisor itself imports nothing heavy."""
    pkgutil.resolve_name("compare.marking.top_level:main")(*arguments)


def supervise(
    jobs: list[dict[str, Any]], seconds: float, start_method: str
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each job's index and last message, in the order of finishing.

    A step that gives no answer is noted, and its file starts again without that step.
    """
    context: Any = multiprocessing.get_context(start_method)
    if start_method == "forkserver":
        context.set_forkserver_preload(["compare.marking.top_level", *_libraries(jobs)])
    queue = deque(Task(index, job) for index, job in enumerate(jobs))
    running: list[Running] = []
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    while queue or running:
        busy = sum(one.waited < STALLED_SECONDS for one in running)
        if queue and busy < cores and len(running) < 2 * cores:
            running.append(Running(queue.popleft(), seconds, context))
            continue
        wait([one.pipe for one in running], TICK_SECONDS)
        for one in list(running):
            news, task = one.news(), one.task
            if news is None:
                continue
            running.remove(one)
            one.end()
            if isinstance(news, dict):
                yield task.index, news
            elif not one.step:
                yield task.index, {"crash": f"its process did not start: {news}"}
            elif one.step not in task.stopped and len(task.stopped) < MAX_RESTARTS:
                task.stopped[one.step] = news
                queue.appendleft(task)
            else:
                yield task.index, {"work": {"error": news}}


def _libraries(jobs: list[dict[str, Any]]) -> list[str]:
    """Those that are worth importing once for all: that more than one job imports."""
    wanted: list[str] = []
    for job in jobs:
        lines = re.findall(r"(?m)^\s*(?:import|from) .*", "\n".join(job["cells"].values()))
        words = set(re.findall(r"\w+", " ".join(lines)))
        wanted += {library for word, library in SHARED_LIBRARIES.items() if word in words}
    return sorted({library for library in wanted if wanted.count(library) > 1})
