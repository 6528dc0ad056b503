"""Exact draws, NUTS, Metropolis and ADVI on the textbook form, under the same checks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analytic import Model, fit
from analytic.spec.validation import Array
from compare.inputs.traces import Trace
from compare.studies.comparison import Comparison
from compare.studies.full_run import run
from mcmc.budget import CHAINS, DRAWS, check_budget

RUNNERS = {"exact": "Exact draws", "nuts": "NUTS", "metropolis": "Metropolis", "advi": "ADVI"}


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    comparison: Comparison
    seconds: float  # with tuning or optimising, without compiling
    compile_seconds: float
    counts: Array  # of draws, over all chains
    mean_error: Array  # root mean square over the weights, in posterior sds, at each count
    sd_error: Array  # likewise, relative

    @property
    def label(self) -> str:
        return RUNNERS[self.name]

    @property
    def ess_per_second(self) -> float:
        return self.comparison.health.min_ess / self.seconds

    @property
    def times(self) -> Array:
        """When each count was reached: ADVI optimises first; the others go at an even pace."""
        share = np.ones(len(self.counts)) if self.name == "advi" else self.counts / self.counts[-1]
        return self.seconds * share


def race(
    model: Model,
    x: ArrayLike,
    t: ArrayLike,
    draws: int = DRAWS,
    seed: int = 0,
    runners: Sequence[str] = tuple(RUNNERS),
    advance: Callable[[], None] = lambda: None,
) -> list[Entry]:
    check_budget(CHAINS, draws, model.basis.size)
    exact, entries = fit(model, x, t), []
    for name in runners:
        if name == "exact":
            began = time.perf_counter()
            values = fit(model, x, t).distribution.sample(CHAINS * draws, seed)
            seconds, compiling = time.perf_counter() - began, 0.0
            w, scales = np.split(values.reshape(CHAINS, draws, -1), [model.basis.size], axis=2)
            trace = Trace(w, scales, is_chain=False)
            result = run(model, x, t, trace=trace)
        else:
            result = run(
                model, x, t, seed=seed, sampler=name, draws=draws, form="textbook", progress=False
            )
            assert result.draws
            seconds, compiling = result.draws.sample_seconds, result.draws.compile_seconds
        errors = running_errors(result.trace.w, exact.m_N, exact.weights.sd)
        entries.append(Entry(name, result, seconds, compiling, *errors))
        advance()
    return entries


def running_errors(w: Array, m_N: Array, sd: Array) -> tuple[Array, Array, Array]:
    """Counts of draws, and the errors of the means and of the sds from that many."""
    chains, draws, _ = w.shape
    steps = np.unique(np.geomspace(min(3, draws), draws, 40).astype(int))
    scaled = (w - m_N) / sd
    mean, square = (
        np.cumsum(values.mean(axis=0), axis=0)[steps - 1] / steps[:, None]
        for values in (scaled, scaled**2)
    )
    sd_error = np.sqrt(np.maximum(square - mean**2, 0)) - 1
    return chains * steps, np.sqrt((mean**2).mean(axis=1)), np.sqrt((sd_error**2).mean(axis=1))
