"""Samplers run in processes of their own, so that the page never waits for one.

PyTensor cannot compile in two threads, and PyMC's samplers hold Python's lock for seconds.
A process avoids both, and can be ended when its settings have gone stale.
"""

import contextlib
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from compare.explore.sampled import Sampled
from compare.explore.settings import Settings
from compare.worker import Worker, WorkerEnded

Deliver = Callable[[Settings, Sampled | str], None]


@dataclass(frozen=True, eq=False)
class Job:
    """Settings to sample, the page that asks, and where the result or a reason goes."""

    owner: Hashable
    settings: Settings
    deliver: Deliver


class Queue:
    """One process and its queue, in which each page has at most one job: its latest.

    A job that is withdrawn while it runs has `patience` seconds to end. Then its process is
    killed, and the next job starts another. With `precompile`, a process compiles NUTS first.
    """

    answer = "compare.explore.sampled:answer"

    def __init__(self, patience: float, precompile: bool) -> None:
        self.patience, self.precompile = patience, precompile
        self._changed = threading.Condition()
        self._waiting: dict[Hashable, Job] = {}
        self._running: Job | None = None
        self._process: Any = None
        self._closed = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> None:
        """Queue a job. Its `deliver` is called from another thread."""
        with self._changed:
            self._waiting[job.owner] = job
            self._changed.notify()

    def withdraw(self, owner: Hashable) -> None:
        """Drop this page's job, whether it waits or runs."""
        with self._changed:
            self._waiting.pop(owner, None)
            if self._running and self._running.owner == owner:
                timer = threading.Timer(self.patience, self._abandon, [self._running])
                timer.daemon = True
                timer.start()

    def close(self) -> None:
        """End the process and the thread."""
        with self._changed:
            self._closed = True
            self._changed.notify()
            if self._process:
                self._process.kill()
        self._thread.join()

    def _abandon(self, job: Job) -> None:
        with self._changed:
            if self._running is job:
                self._running = None
                self._process.kill()

    def _work(self) -> None:
        start_now = self.precompile
        while True:
            with self._changed:
                if not start_now:
                    self._changed.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    return
                self._process = Worker()
            start_now = ready = False
            with contextlib.suppress(WorkerEnded), self._process:
                if self.precompile:
                    self._process.submit("compare.explore.sampled:compile_nuts")
                    self._process.result()
                ready = True
                self._feed()
            self._report_death(ready)

    def _feed(self) -> None:
        """Pass jobs to the process for as long as it lives."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    return
                job = self._running = self._waiting.pop(next(iter(self._waiting)))
            self._process.submit(self.answer, job.settings)
            reply = self._process.result()
            with self._changed:
                if self._running is not job:  # abandoned just as it finished
                    return
                self._running = None
            job.deliver(job.settings, reply)

    def _report_death(self, was_ready: bool) -> None:
        """Tell the pages whose jobs a process took with it, unless it was ended on purpose."""
        with self._changed:
            lost = [self._running] if self._running else []
            self._running = None
            if not was_ready:  # another would fail to start as well
                lost += self._waiting.values()
                self._waiting.clear()
            if self._closed:
                return
        for job in lost:
            job.deliver(job.settings, "The sampler's process ended. Press Draw again.")


class Workers:
    """NUTS has a worker to itself, so that it never queues behind Metropolis or ADVI."""

    def __init__(self) -> None:
        # A stale NUTS run is nearly always over sooner than a new process could compile.
        self.quick = Queue(patience=5.0, precompile=True)
        self.slow = Queue(patience=0.0, precompile=False)

    def submit(self, job: Job) -> None:
        """Queue a job with the worker for its sampler."""
        queue = self.quick if job.settings.sampler == "nuts" else self.slow
        queue.submit(job)

    def withdraw(self, owner: Hashable) -> None:
        """Drop whatever this page has asked for."""
        self.quick.withdraw(owner)
        self.slow.withdraw(owner)

    def close(self) -> None:
        """End both processes."""
        self.quick.close()
        self.slow.close()
