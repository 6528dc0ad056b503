"""Clocks and problems that the benchmarks share."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from analytic import GaussianBasis, KnownNoise, Model
from compare.teaching.examples import Example

REPEATS = 5


def problem(N: int, M: int, seed: int = 0) -> Example:
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, N)
    basis = GaussianBasis(np.linspace(0, 1, M), 1 / (M - 1))
    t = np.sin(2 * np.pi * x) + rng.normal(0, 0.1, N)
    return Model(basis, KnownNoise.isotropic(M, 0.1, 9.0)), x, t


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def settle() -> None:
    time.sleep(0.2)  # BLAS threads spin for a while after a call, and would slow the next


def in_turn(*works: Callable[[], Any], repeats: int = REPEATS) -> list[float]:
    """Median seconds of each, taking turns so that a slow spell hits all alike."""

    def settled(work: Callable[[], Any]) -> float:
        settle()
        return timed(work)[0]

    return np.median([[settled(work) for work in works] for _ in range(repeats)], axis=0).tolist()


def peak_megabytes(work: Callable[[], Any]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def process(folder: Path, *arguments: Any, cache: Path | None = None) -> float:
    """Run Python in `folder`, and return its peak memory in MB. A new `cache` is a cold one."""
    environment = os.environ | ({"PYTENSOR_FLAGS": f"base_compiledir={cache}"} if cache else {})
    # A child's peak starts at its parent's size, so a small go-between does the measuring.
    between = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", between, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{arguments} failed:\n{done.stderr}")
    return int(done.stdout) / (1e6 if sys.platform == "darwin" else 1e3)


def row(work: str, ours: str, peer: str = "", ratio: float | None = None) -> None:
    """`ratio` is above 1 where ours is ahead."""
    print(f"| {work} | {ours} | {peer} | {'' if ratio is None else f'{ratio:.3g}'} |", flush=True)
