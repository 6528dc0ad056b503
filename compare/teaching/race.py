"""Exact draws, NUTS, Metropolis and ADVI on the textbook form, under the same checks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

import mcmc
from analytic import InputError, Model, fit
from analytic.validation import Array
from compare.comparison import Comparison, run
from compare.inputs.traces import Trace
from mcmc.draws import CHAINS, DRAWS, check_budget

RUNNERS = {"exact": "Exact draws", "nuts": "NUTS", "metropolis": "Metropolis", "advi": "ADVI"}


@dataclass(frozen=True, eq=False)
class Entry:
    """One runner's result: its verdict (in `comparison`), its time, and how its errors fell."""

    name: str
    comparison: Comparison
    seconds: float  # with tuning or optimising, without compiling
    compile_seconds: float
    counts: Array  # of draws, over all chains
    mean_error: Array  # root mean square over the weights, in posterior sds, at each count
    sd_error: Array  # likewise, relative

    @property
    def label(self) -> str:
        """The runner's name as a figure shows it."""
        return RUNNERS[self.name]

    @property
    def ess_per_second(self) -> float:
        """Effective draws of the slowest variable, for each second."""
        return self.comparison.health.min_ess / self.seconds

    @property
    def too_narrow(self) -> bool:
        """Whether the draws' sds are, on average, under 80% of the exact ones."""
        return bool(self.comparison.sampling.sd_ratio.mean() < 0.8)

    @property
    def times(self) -> Array:
        """When each count was reached: ADVI optimises first; the others go at an even pace."""
        if self.name == "advi":
            return np.full(len(self.counts), self.seconds)
        return self.seconds * self.counts / self.counts[-1]


def race(
    model: Model,
    x: ArrayLike,
    t: ArrayLike,
    draws: int = DRAWS,
    seed: int = 0,
    runners: Sequence[str] = tuple(RUNNERS),
    advance: Callable[[], None] = lambda: None,
) -> list[Entry]:
    """Run each of `runners` for four chains of `draws`, and check it against the closed form.

    The runners are "exact", "nuts", "metropolis" and "advi". `advance` is called as each ends.
    `figures.race_errors` and `figures.race_paths` draw the entries that are returned.
    Raises InputError for another runner, too many draws, or data that do not suit the model.
    """
    check_budget(CHAINS, draws, model.basis.size)
    for name in runners:
        if name not in RUNNERS:
            raise InputError(f"a runner must be one of {', '.join(RUNNERS)}, not {name!r}")
    exact, entries = fit(model, x, t), []
    for name in runners:
        if name == "exact":
            began = time.perf_counter()
            trace = _exact_draws(model, x, t, draws, seed)
            seconds, compiling = time.perf_counter() - began, 0.0
            result = run(model, x, t, trace=trace)
        else:
            sampled = mcmc.sample(
                model, x, t, name, draws, seed=seed, form="textbook", progress=False
            )
            seconds, compiling = sampled.sample_seconds, sampled.compile_seconds
            result = run(model, x, t, trace=sampled)
        errors = running_errors(result.trace.w, exact.m_N, exact.weights.sd)
        entries.append(Entry(name, result, seconds, compiling, *errors))
        advance()
    return entries


def _exact_draws(model: Model, x: ArrayLike, t: ArrayLike, draws: int, seed: int) -> Trace:
    """The fit is repeated here, so that its time counts."""
    values = fit(model, x, t).distribution.sample(CHAINS * draws, seed)
    w, beta = np.split(values.reshape(CHAINS, draws, -1), [model.basis.size], axis=2)
    return Trace(w, beta, is_chain=False)


def running_errors(w: Array, m_N: Array, sd: Array) -> tuple[Array, Array, Array]:
    """Counts of draws, and the errors of the means and of the sds from that many."""
    chains, draws, _ = w.shape
    steps = np.unique(np.geomspace(min(3, draws), draws, 40).astype(int))
    scaled = (w - m_N) / sd

    def running_mean(values: Array) -> Array:
        return np.cumsum(values.mean(axis=0), axis=0)[steps - 1] / steps[:, None]

    mean, square = running_mean(scaled), running_mean(scaled**2)
    sd_error = np.sqrt(np.maximum(square - mean**2, 0)) - 1
    return chains * steps, np.sqrt((mean**2).mean(axis=1)), np.sqrt((sd_error**2).mean(axis=1))
