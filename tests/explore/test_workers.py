"""The queue, against a stand-in for the sampler's process that sleeps as long as it is asked to."""

import queue
import subprocess
import sys

import pytest

from compare.teaching.live.workers import Job, Worker

SLEEPER = """
import pickle, sys, time
reply = None
while True:
    pickle.dump(reply, sys.stdout.buffer)
    sys.stdout.flush()
    seconds = pickle.load(sys.stdin.buffer)
    print("begun", file=sys.stderr, flush=True)
    time.sleep(seconds)
    reply = f"slept {seconds}"
"""


class Sleeper(Worker):
    script = SLEEPER

    def __init__(self, patience):
        self.launched, self.replies = queue.Queue(), queue.Queue()
        super().__init__(patience, warm_up=False)

    def _launch(self):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([sys.executable, "-c", self.script], **pipes)
        self.launched.put(process)
        return process

    def ask(self, owner, seconds):
        self.submit(Job(owner, seconds, lambda _, reply: self.replies.put((owner, reply))))

    def begun(self):
        process = self.launched.get(timeout=60)
        assert process.stderr.readline() == b"begun\n"
        return process

    def reply(self):
        return self.replies.get(timeout=60)


@pytest.fixture
def worker():
    worker = Sleeper(patience=0)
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
    assert stale.poll() is not None


def test_a_process_that_dies_is_reported_and_replaced(worker):
    worker.ask("tab", 600)
    worker.begun().kill()
    assert "process ended" in worker.reply()[1]
    worker.ask("tab", 0)
    assert worker.reply() == ("tab", "slept 0")


def test_a_process_that_cannot_start_is_not_started_for_ever(worker):
    worker.script = "raise SystemExit"
    worker.ask("tab", 0)
    assert "process ended" in worker.reply()[1]
    assert worker.launched.qsize() == 1
