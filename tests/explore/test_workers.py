"""The queue, against a stand-in for the sampler that sleeps as long as it is asked to."""

import os
import queue
import time

import psutil
import pytest

from compare.explore import jobs
from compare.explore.jobs import Job, Queue
from tests.conftest import has_ended


def sleep(job):
    seconds, file = job
    file.write_text(str(os.getpid()))
    time.sleep(seconds)
    return f"slept {seconds}"


class Sleeper(Queue):
    answer = "tests.explore.test_workers:sleep"

    def __init__(self, file):
        self.file, self.replies = file, queue.Queue()
        super().__init__(patience=0, precompile=False)

    def ask(self, owner, seconds):
        self.submit(Job(owner, (seconds, self.file), lambda _, r: self.replies.put((owner, r))))

    def begun(self):
        for _ in range(1200):
            if self.file.exists() and self.file.read_text():
                return int(self.file.read_text())
            time.sleep(0.05)
        raise TimeoutError

    def reply(self):
        return self.replies.get(timeout=60)


@pytest.fixture
def worker(tmp_path):
    worker = Sleeper(tmp_path / "pid")
    yield worker
    worker.close()


def test_a_stale_run_is_killed_and_only_each_pages_latest_job_is_done(worker):
    worker.ask("first tab", 600)
    stale = worker.begun()
    worker.ask("second tab", 600)
    worker.ask("second tab", 0.01)
    worker.withdraw("first tab")
    worker.ask("first tab", 0)
    assert [worker.reply(), worker.reply()] == [
        ("second tab", "slept 0.01"),
        ("first tab", "slept 0"),
    ]
    assert has_ended(stale)


def test_a_process_that_dies_is_reported_and_replaced(worker):
    worker.ask("tab", 600)
    psutil.Process(worker.begun()).kill()
    assert "process ended" in worker.reply()[1]
    worker.ask("tab", 0)
    assert worker.reply() == ("tab", "slept 0")


def test_a_process_that_cannot_start_is_not_started_for_ever(worker, monkeypatch):
    started = []

    class Broken(jobs.Worker):
        def __init__(self):
            super().__init__()
            started.append(self)
            self.kill()

    monkeypatch.setattr(jobs, "Worker", Broken)
    worker.ask("tab", 0)
    assert "process ended" in worker.reply()[1]
    assert len(started) == 1
