"""The default model against scikit-learn's Gaussian process, on ten real data sets.

    python -m benchmarks.default_model FOLDER

Six sets come with statsmodels. FOLDER holds the other four:
    mcycle.csv           from the R package MASS (Silverman, 1985), columns times and accel
    cherry_blossoms.csv  from the R package rethinking (Aono and others)
    GLB.Ts+dSST.csv      NASA GISS, GISTEMP
    co2_mm_mlo.csv       NOAA GML and Scripps, Mauna Loa
"""

import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from analytic import Predictive, default_model, fit
from analytic.validation import Array
from benchmarks.timing import in_turn, problem, row

FOLDS = 5
MOST_ROWS = 600  # the latest, because the GP's cost grows as their cube


class GaussianProcess:
    """Constant * RBF + white noise on standardised data; the best of one fit from each length."""

    def __init__(self, x: Array, t: Array, lengths: tuple[float, ...] = (1.0,)) -> None:
        self.origin, self.unit, self.t_variance = x.mean(), x.std(), t.var()
        # A shorter length explains more, so it starts with less noise.
        kernels = [ConstantKernel() * RBF(length) + WhiteKernel(length / 10) for length in lengths]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fits = [
                GaussianProcessRegressor(kernel, normalize_y=True).fit(self._standard(x), t)
                for kernel in kernels
            ]
        self.best = max(fits, key=lambda fitted: fitted.log_marginal_likelihood_value_)

    def _standard(self, x: Array) -> Array:
        return ((x - self.origin) / self.unit)[:, None]

    def predict(self, x: Array, noise: bool = True) -> Predictive:
        mean, sd = self.best.predict(self._standard(x), return_std=True)
        if noise:
            return Predictive(mean, sd)
        noise_variance = self.best.kernel_.k2.noise_level * self.t_variance
        return Predictive(mean, np.sqrt(np.maximum(sd**2 - noise_variance, 0)))


def real_sets(folder: Path) -> Iterator[tuple[str, pd.Series, pd.Series]]:
    from statsmodels import datasets

    table = pd.read_csv(folder / "mcycle.csv")
    yield "Motorcycle crash", table.times, table.accel
    table = pd.read_csv(folder / "cherry_blossoms.csv", sep=";")
    yield "Cherry blossom dates", table.year, table.doy
    table = pd.read_csv(folder / "GLB.Ts+dSST.csv", skiprows=1, na_values="***")
    yield "Global temperature", table.Year, table["J-D"]
    table = pd.read_csv(folder / "co2_mm_mlo.csv", comment="#", header=None, names=range(8))[1:]
    yield "Monthly CO2", table[2], table[3]
    table = datasets.nile.load_pandas().data
    yield "Nile", table.year, table.volume
    table = datasets.sunspots.load_pandas().data
    yield "Yearly sunspots", table.YEAR, table.SUNACTIVITY
    table = datasets.co2.load_pandas().data.reset_index(drop=True)
    yield "Weekly CO2", table.index.to_series(), table.co2
    table = datasets.engel.load_pandas().data
    yield "Engel's food budgets", table.income, table.foodexp
    table = datasets.macrodata.load_pandas().data
    yield "US unemployment", table.year + table.quarter / 4, table.unemp
    table = datasets.elnino.load_pandas().data
    yield "Pacific temperature in January", table.YEAR, table.JAN


def held_out(x: Array, t: Array) -> tuple[Array, Array, float]:
    """Each row's log density under both, fitted without its fold; and our 95% band's coverage."""
    fold = np.random.default_rng(2027).permutation(len(t)) % FOLDS
    ours, peer, inside = np.empty((3, len(t)))
    for test in (fold == k for k in range(FOLDS)):
        train = x[~test], t[~test]
        band = fit(default_model(*train, cover=(x.min(), x.max())), *train).predict(x[test])
        ours[test] = np.log(band.pdf(t[test]))
        inside[test] = np.abs(band.cdf(t[test]) - 0.5) < 0.475
        # From a long length alone, the GP takes cycles for noise.
        process = GaussianProcess(*train, lengths=(1.0, 0.05, 0.01))
        peer[test] = np.log(process.predict(x[test]).pdf(t[test]))
    return ours, peer, float(inside.mean())


def accuracy(folder: Path) -> None:
    print("| Data | Rows | Weights | Ours | GP | Difference | Inside the 95% band |")
    print("|---" * 7 + "|")
    for name, inputs, targets in real_sets(folder):
        x, t = pd.concat([inputs, targets], axis=1).dropna().to_numpy(float)[-MOST_ROWS:].T
        ours, peer, inside = held_out(x, t)
        gain, error = np.mean(ours - peer), np.std(ours - peer, ddof=1) / np.sqrt(len(t))
        print(
            f"| {name} | {len(t)} | {default_model(x, t).basis.size} | {ours.mean():.3f} | "
            f"{peer.mean():.3f} | {gain:+.3f} ± {error:.3f} | {inside:.1%} |",
            flush=True,
        )


def gaussian_process() -> None:
    """Deriving and fitting a model of 500 rows. The GP starts once, from a length that works."""
    _, x, t = problem(500, 9)
    cycles = t - np.sin(2 * np.pi * x) + np.sin(2 * np.pi * 30 * x)
    for name, targets, length in (("one cycle", t, 1.0), ("30 cycles", cycles, 0.02)):
        ours, peer = in_turn(
            lambda t=targets: fit(default_model(x, t), x, t),
            partial(GaussianProcess, x, targets, (length,)),
        )
        work = f"`default_model` then `fit`, 500 rows, {name}"
        row(work, f"{ours:.2g} s", f"`GaussianProcessRegressor` {peer:.2g} s", peer / ours)


if __name__ == "__main__":
    accuracy(Path(sys.argv[1]))
