"""The commands as whole processes, and the readers."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analytic import fit
from benchmarks.timing import in_turn, problem, process, row, timed
from compare import check, check_numbers, nine_bases, read_table, read_trace
from compare.checks.chains import chain_health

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
        ours = partial(process, folder, "-m", "compare", cache=folder / "ours")
        peer = partial(process, folder, SCRIPT, cache=folder / "peer")
        for cache, repeats in (("cold", 1), ("warm", 5)):
            mine, theirs = in_turn(ours, partial(peer, 1000), repeats=repeats)
            row(
                f"`crosscheck`, {cache} cache",
                f"{mine:.1f} s",
                f"ten-line script {theirs:.1f} s",
                theirs / mine,
            )

        ess = json.loads((folder / "crosscheck-out/result.json").read_text())["sampled"]["min_ess"]
        for draws in (1000, 10_000):
            if draws > 1000:
                theirs = timed(partial(peer, draws))[0]
            rate = chain_health(np.load(folder / "draws.npy")).min_ess / theirs
            script = f"the script at 4 x {draws:,} draws {rate:,.0f}"
            row(
                "its effective draws a second, at 4 x 10,000",
                f"{ess / mine:,.0f}",
                script,
                ess / mine / rate,
            )


def large_runs() -> None:
    with scratch() as folder:
        long = table(folder, 10**6)
        commands = {
            "`run`, the Nile": ["run", EXAMPLES / "nile.csv"],
            "`run`, 1,000,000 rows": ["run", long],
            "`run`, 10,000 rows, M = 200": ["run", table(folder, 10_000), "--count", 198],
            "`fit`, 100 rows": ["fit", EXAMPLES / "nile.csv"],
            "`fit`, 1,000,000 rows": ["fit", long],
            "`solution`, one file": ["solution", f"{EXAMPLES}/mine.py:posterior"],
            "`model`": ["model", EXAMPLES / "line_model.py"],
            "`calibrate`, 1,000 replicates": ["calibrate"],
            "`figures`": ["figures"],
            "`samplers`": ["samplers"],
        }
        for name, arguments in commands.items():
            seconds, memory = timed(partial(process, folder, "-m", "compare", *arguments))
            row(name, f"{seconds:.1f} s, {memory:.0f} MB")


def readers() -> None:
    with scratch() as folder:
        path = table(folder, 10**6)
        model, x, t = nine_bases()
        Phi, exact = model.basis(x), fit(model, x, t)
        numbers = {"Phi": Phi, "t": t, "alpha": 0.1, "beta": 9, "m_N": exact.m_N, "S_N": exact.S_N}
        right, wrong = (partial(check_numbers, **numbers | more) for more in ({}, {"beta": 1 / 9}))
        both = [f"{1000 * seconds:.1f} ms" for seconds in in_turn(right, wrong)]
        row("`check_numbers`, right and wrong", " and ".join(both))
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
