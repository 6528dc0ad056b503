"""The one way to start a process."""

import subprocess
import sys
from pathlib import Path

import pytest

from compare.worker import Worker, WorkerEnded
from tests.conftest import has_ended


def test_jobs_give_results_in_turn_and_failures_are_told():
    with Worker() as worker:
        worker.submit("builtins:print", "this must not reach the pipe")
        worker.submit("builtins:iter", [1, 2])
        worker.submit("builtins:int", "x")
        assert [worker.result() for _ in range(3)] == [None, 1, 2]
        with pytest.raises(RuntimeError, match="invalid literal"):
            worker.result()
        worker.submit("os:_exit", 1)
        with pytest.raises(WorkerEnded):
            worker.result()


PARENT = """
from compare.worker import Worker
worker = Worker(scratch=True)
worker.submit("os:getpid"), worker.submit("os:getcwd"), worker.submit("time:sleep", 600)
print(worker.result(), worker.result(), flush=True)
worker.result()
"""


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_busy_worker_ends_with_its_parent(how):
    with subprocess.Popen(
        [sys.executable, "-c", PARENT], stdout=subprocess.PIPE, text=True
    ) as parent:
        pid, folder = parent.stdout.readline().split(maxsplit=1)
        assert Path(folder.strip()).is_dir()
        getattr(parent, how)()
    assert has_ended(int(pid))
    assert not Path(folder.strip()).exists()
