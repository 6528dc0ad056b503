"""The commands as whole processes, and the readers."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import in_turn, problem, process, row, timed
from compare import check, nine_bases, read_table, read_trace
from compare.checks.health import chain_health

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SCRIPT = Path(__file__).resolve().with_name("ten_lines.py")


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def table(folder: Path, N: int) -> Path:
    path = folder / f"{N}.csv"
    np.savetxt(path, np.column_stack(problem(N, 25)[1:]), "%.9g", ",", header="x,t", comments="")
    return path


def default_run() -> None:
    with scratch() as folder:
        np.save(folder / "data.npy", nine_bases()[1:])
        sizes = []

        def ours() -> None:
            process(folder, "-m", "compare", cache=folder / "ours")

        def peer() -> None:
            process(folder, SCRIPT, cache=folder / "peer")
            sizes.append(np.load(folder / "draws.npy"))

        for cache, repeats in (("cold", 1), ("warm", 5)):
            mine, theirs = in_turn(ours, peer, repeats=repeats)
            work = f"`crosscheck`, {cache} cache"
            row(work, f"{mine:.1f} s", f"ten-line script {theirs:.1f} s", theirs / mine)
        ess = json.loads((folder / "crosscheck-out/result.json").read_text())["sampled"]["min_ess"]
        peer_ess = np.median([chain_health(w).min_ess for w in sizes])
        row("its effective draws", f"{ess:,.0f}", f"{peer_ess:,.0f}", ess / peer_ess)
        rates = ess / mine, peer_ess / theirs
        row("and those a second", *(f"{rate:,.0f}" for rate in rates), rates[0] / rates[1])


def large_runs() -> None:
    with scratch() as folder:
        big, small = (
            partial(process, folder, "-m", "compare", table(folder, N), "--count", 23)
            for N in (10**6, 20)
        )
        memory = big()
        long, short = in_turn(big, small, repeats=3)
        ours = f"{long:.1f} s, {memory:.0f} MB"
        row("`run`, 1,000,000 rows, M = 25", ours, f"itself on 20 rows {short:.1f} s", short / long)
        commands = {
            "`run`, 10,000 rows, M = 200": ["run", table(folder, 10_000), "--count", 198],
            "`fit`, 100 rows": ["fit", EXAMPLES / "nile.csv"],
            "`fit`, 1,000,000 rows": ["fit", folder / "1000000.csv"],
            "`solution`": ["solution", f"{EXAMPLES}/mine.py:posterior"],
            "`calibrate`, 1,000 replicates": ["calibrate"],
            "`figures`": ["figures"],
            "`figures --exact-only`": ["figures", "--exact-only"],
            "`samplers`": ["samplers"],
        }
        for name, arguments in commands.items():
            seconds, memory = timed(partial(process, folder, "-m", "compare", *arguments))
            row(name, f"{seconds:.1f} s, {memory:.0f} MB")


def readers() -> None:
    with scratch() as folder:
        path = table(folder, 10**6)
        ours, peer = in_turn(partial(read_table, path), partial(pd.read_csv, path))
        row("`read_table`, 1,000,000 rows", f"{ours:.2g} s", f"pandas {peer:.2g} s", peer / ours)
        w = np.random.default_rng(0).standard_normal((4, 250_000, 9))
        paths = [folder / f"chain{i}.csv" for i in range(4)]
        for path, chain in zip(paths, w, strict=True):
            names = ",".join(f"w.{j}" for j in range(1, 10))
            np.savetxt(path, chain, "%.6g", ",", header=names, comments="")
        reading, checking = in_turn(
            partial(read_trace, paths), partial(check, w, np.zeros(9), np.eye(9)), repeats=3
        )
        row("`read_trace`, CmdStan, 4 x 250,000 x 9", f"{reading:.2g} s")
        row("`check`, 4 x 250,000 x 9", f"{checking:.2g} s")
