"""A class of 100, a few of whom hang: python -m benchmarks.speed a_class"""

import csv
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import cycle
from pathlib import Path

from benchmarks.timing import row, timed

ROOT = Path(__file__).parent.parent
SUBMISSIONS = ROOT / "tests" / "marking" / "submissions"
SIZE, HANGING = 100, 4


def write_class(folder: Path) -> None:
    """Copies of the test submissions, most of them faulty, and of the answer with every part."""
    hangs = SUBMISSIONS / "stubborn.py"
    others = [path for path in sorted(SUBMISSIONS.glob("*.*")) if path != hangs]
    sources = cycle([*others, ROOT / "analytic" / "as_printed.py"])
    for number in range(1, SIZE + 1):
        source = hangs if number % (SIZE // HANGING) == 0 else next(sources)
        (folder / f"student{number:03}{source.suffix}").write_bytes(source.read_bytes())


def a_class() -> None:
    with tempfile.TemporaryDirectory() as folder:
        submissions, out = Path(folder, "submissions"), Path(folder, "out")
        submissions.mkdir()
        write_class(submissions)
        command = [sys.executable, "-m", "compare", "solution", submissions, "--out", out]
        seconds, done = timed(lambda: subprocess.run(command, capture_output=True, text=True))
        if done.returncode != 1:
            raise RuntimeError(f"marking failed:\n{done.stderr}")
        with open(out / "gradebook.csv", encoding="utf-8-sig") as gradebook:
            outcomes = Counter(marks["posterior"] for marks in csv.DictReader(gradebook))
    if (outcomes.total(), outcomes["failed"]) != (SIZE, HANGING):
        raise RuntimeError(f"expected {HANGING} failures in {SIZE} rows, but got {outcomes}")
    row(f"`solution`, {SIZE} submissions, of which {HANGING} hang", f"{seconds:.3g} s")
