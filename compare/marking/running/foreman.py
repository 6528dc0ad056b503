"""The process that starts a child for each submission, and ends those that overrun a limit.

It runs no submitted code itself. It reads its jobs from the file that its argument names, and
writes a line of JSON for each as it ends. It is a process of its own so that the caller's threads
and `__main__` play no part: Linux can then fork it safely, and other systems spawn.
"""

import json
import multiprocessing
import os
import pickle
import shutil
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, TextIO

import psutil

from compare.marking.running import child
from compare.marking.running.guards import no_answer

IMPORT_SECONDS = 60.0
MEMORY_BYTES = 2 * 10**9
MOST_RESTARTS = 12
STALLED_SECONDS = 1.0  # a child that has been silent this long no longer holds up the queue
AFTER_A_HANG = 0.4  # the share of the time limit left to the later steps of a file that has hung
TICK_SECONDS = 0.05


@dataclass(frozen=True)
class Orders:
    jobs: list[child.Job]
    seconds: float
    start_method: str


@dataclass
class Task:
    index: int
    job: child.Job
    stopped: dict[str, str] = field(default_factory=dict)  # step: why it gave no answer
    has_hung: bool = False


class Child:
    """One running process, and the step that it last announced."""

    def __init__(self, task: Task, orders: Orders, folder: Path) -> None:
        context: Any = multiprocessing.get_context(orders.start_method)
        self.task, self.seconds = task, orders.seconds * (AFTER_A_HANG if task.has_hung else 1)
        self.scratch = tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True)
        self.pipe, theirs = context.Pipe()
        arguments = (task.job, self.scratch.name, task.stopped, theirs)
        self.process = context.Process(target=child.main, args=arguments)
        self.process.start()
        theirs.close()
        self.step, self.limit, self.since = "", IMPORT_SECONDS, time.monotonic()

    @property
    def waited(self) -> float:
        return time.monotonic() - self.since

    def news(self) -> dict[str, Any] | str | None:
        """Its outcome; or why its step gave no answer; or None while all is well."""
        try:
            while self.pipe.poll():
                message = json.loads(self.pipe.recv_bytes())
                if "outcome" in message:
                    return dict(message["outcome"])
                self.step, self.since = message["step"], time.monotonic()
                self.limit = max(IMPORT_SECONDS, self.seconds) if message["slow"] else self.seconds
            if psutil.Process(self.process.pid).memory_info().rss > MEMORY_BYTES:
                return f"it used more than {MEMORY_BYTES / 1e9:g} GB of memory"
        except (EOFError, OSError, ValueError, psutil.Error):
            self.process.join(1)
            return f"it ended the Python process, with status {self.process.exitcode}"
        if self.waited > self.limit:
            self.task.has_hung = True
            return no_answer(self.limit)
        return None

    def end(self) -> None:
        if self.process.is_alive():
            with suppress(psutil.Error):
                for descendant in psutil.Process(self.process.pid).children(recursive=True):
                    descendant.kill()
        self.process.kill()
        self.process.join()
        self.pipe.close()
        self.scratch.cleanup()


def supervise(orders: Orders, folder: Path, report: TextIO) -> None:
    """Run every job. A step that gives no answer is noted, and the file starts again without it."""
    queue = deque(Task(index, job) for index, job in enumerate(orders.jobs))
    running: list[Child] = []
    cores, caller = _cores(), psutil.Process().parent()
    try:
        while (queue or running) and caller.is_running():
            busy = sum(one.waited < STALLED_SECONDS for one in running)
            if queue and busy < cores and len(running) < 2 * cores:
                running.append(Child(queue.popleft(), orders, folder))
                continue
            wait([one.pipe for one in running], TICK_SECONDS)
            for one in list(running):
                news, task = one.news(), one.task
                if news is None:
                    continue
                running.remove(one)
                one.end()
                if isinstance(news, str):
                    is_new = one.step not in ("", "libraries", *task.stopped)
                    if is_new and len(task.stopped) < MOST_RESTARTS:
                        task.stopped[one.step] = news
                        queue.appendleft(task)
                        continue
                    news = {"error": news}
                print(json.dumps([task.index, news]), file=report, flush=True)
    finally:
        for one in running:
            one.end()


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def main(file: str) -> None:
    orders: Orders = pickle.loads(Path(file).read_bytes())
    # What the submissions print goes nowhere: the report keeps the pipe to itself.
    with open(os.dup(1), "w") as report, open(os.dup(2), "w") as errors:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 1)
            os.dup2(nowhere.fileno(), 2)
        try:
            if orders.start_method == "fork":
                child.import_libraries(job.source for job in orders.jobs)
            supervise(orders, Path(file).parent, report)
        except Exception:
            sys.stderr = errors
            sys.excepthook(*sys.exc_info())
        finally:  # a caller that is interrupted leaves at once, and clears nothing away
            shutil.rmtree(Path(file).parent, ignore_errors=True)
