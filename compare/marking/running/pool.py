"""Run submissions in child processes, and hand back each outcome as it arrives."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from compare.marking.attempts import Attempt, Outcome
from compare.marking.running.child import Job
from compare.marking.running.foreman import Orders

START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_FOREMAN = "import sys; from compare.marking.running.foreman import main; main(sys.argv[1])"
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@contextmanager
def outcomes_of(jobs: list[Job], seconds: float) -> Iterator[Iterator[tuple[int, Outcome]]]:
    """Start the jobs at once, and yield an iterator over (index, outcome) in order of finishing."""
    search = [str(Path(__file__).parents[3]), *map(os.path.abspath, sys.path)]
    environment = os.environ | dict.fromkeys(_THREADS, "1")
    environment |= {"PYTHONPATH": os.pathsep.join(search), "PYTHONDONTWRITEBYTECODE": "1"}
    environment |= {"MPLBACKEND": "agg", "PYTHONBREAKPOINT": "0", "PYTHONUTF8": "1"}
    with tempfile.TemporaryDirectory(prefix="crosscheck-", ignore_cleanup_errors=True) as folder:
        orders = Path(folder, "orders.pickle")
        orders.write_bytes(pickle.dumps(Orders(jobs, seconds, START_METHOD)))
        with subprocess.Popen(
            [sys.executable, "-P", "-c", _FOREMAN, str(orders)],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        ) as foreman:
            try:
                yield _read(foreman.stdout, len(jobs))  # type: ignore[arg-type]
            finally:
                _end(foreman.pid)


def _read(lines: IO[bytes], count: int) -> Iterator[tuple[int, Outcome]]:
    for _ in range(count):
        line = lines.readline()
        if not line:
            raise RuntimeError("the process that runs the submissions has ended early")
        index, record = json.loads(line)
        attempts = [Attempt.from_record(attempt) for attempt in record.pop("attempts", [])]
        yield index, Outcome(attempts, **record)


def _end(pid: int) -> None:
    with suppress(psutil.Error):
        foreman = psutil.Process(pid)
        for process in [foreman, *foreman.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()
