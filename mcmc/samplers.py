"""The samplers. Each returns positions of shape (chain, draw, size): (ln beta if unknown, w)."""

import logging
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import nutpie
import pyarrow
import pymc as pm
import pytensor

from analytic.validation import Array
from mcmc.graph import Form
from mcmc.nutpie import KEYWORDS, compile_for_nutpie, is_tested, run_nutpie

NUTPIE_STATS = {
    "diverging": "diverging",
    "energy": "energy",
    "logp": "lp",
    "n_steps": "n_steps",
    "step_size": "step_size",
}
ADVI_STEPS = 30_000


@dataclass(frozen=True, eq=False)
class Job:
    form: Form
    correlated: bool  # the textbook form's weights are, and the rotated form's are not
    centre: Array  # of the prior; chains start within `reach` of it
    reach: Array
    draws: int
    chains: int
    seed: int
    progress: bool

    @property
    def target_accept(self) -> float:
        # With beta unknown the curvature varies from place to place, so steps must be shorter.
        return 0.9 if self.form.scales else 0.8


@dataclass(frozen=True, eq=False)
class Output:
    positions: Array
    stats: dict[str, Any]
    seconds: float  # tuning and sampling, without compiling


def nutpie_nuts(job: Job) -> Output:
    options: dict[str, Any] = {"target_accept": job.target_accept}
    if job.correlated and "adaptation" in KEYWORDS:
        options["adaptation"] = "low_rank"
    elif job.correlated:
        options["low_rank_modified_mass_matrix"] = True
    elif not job.form.scales:
        options |= _quarter_turn(len(job.centre))
    if is_tested():
        return _fast_route(job, options)
    return _public_route(job, options)


def _fast_route(job: Job, options: dict[str, Any]) -> Output:
    def start(seed: int) -> Array:
        return job.centre + job.reach * np.random.default_rng(seed).uniform(-1, 1, len(job.centre))

    model = compile_for_nutpie(job.form, len(job.centre), start)
    began = time.perf_counter()
    trace = run_nutpie(
        model, job.draws, job.chains, job.seed, job.progress, return_raw_trace=True, **options
    )
    draws, stats = trace.get_arrow_trace()

    def after_tuning(chains: list[Any], name: str) -> Any:
        return pyarrow.chunked_array([pyarrow.array(c.column(name))[-job.draws :] for c in chains])

    shape = (job.chains, job.draws)
    positions = after_tuning(draws, "position").combine_chunks().flatten().to_numpy()
    kept = {
        name: after_tuning(stats, column).to_numpy().reshape(shape)
        for column, name in NUTPIE_STATS.items()
    }
    return Output(positions.reshape(*shape, -1).copy(), kept, time.perf_counter() - began)


def _public_route(job: Job, options: dict[str, Any]) -> Output:
    model, K = job.form.model(), job.form.scales
    starts = [*np.exp(job.centre[:K]), job.centre[K:]]
    initial = dict(zip(model.free_RVs, starts, strict=True))
    ready = nutpie.compile_pymc_model(model, initial_points=initial)
    began = time.perf_counter()
    trace = run_nutpie(ready, job.draws, job.chains, job.seed, job.progress, **options)
    stats = {name: trace.sample_stats[column].values for column, name in NUTPIE_STATS.items()}
    return Output(_positions(model, trace), stats, time.perf_counter() - began)


def _positions(model: pm.Model, trace: Any) -> Array:
    *scales, weights = (trace.posterior[variable.name].values for variable in model.free_RVs)
    return np.dstack([*map(np.log, scales), weights])


def _quarter_turn(M: int) -> dict[str, Any]:
    """Settings for the rotated form, whose trajectories are circles once the scales are tuned.

    NUTS left alone goes half way round, from z to about -z, which tells a variance nothing new.
    A quarter turn takes half the steps, and gives more effective draws of the squares.
    """
    return {"maxdepth": 2 if M <= 40 else 3, "target_accept": 0.8 if 12 <= M <= 40 else 0.9}


def pymc_nuts(job: Job) -> Output:
    init = "jitter+adapt_full" if job.correlated else "jitter+adapt_diag"
    return _pymc_sample(job, lambda: {"init": init, "target_accept": job.target_accept})


def pymc_metropolis(job: Job) -> Output:
    return _pymc_sample(job, lambda: {"step": pm.Metropolis()})


def _pymc_sample(job: Job, options: Callable[[], dict[str, Any]]) -> Output:
    with _quiet_and_stoppable(), _with_numba(), job.form.model() as model:
        trace = pm.sample(
            job.draws,
            nuts_sampler="pymc",
            chains=job.chains,
            cores=1,  # worker processes would need a main guard in every script that calls this
            random_seed=job.seed,
            progressbar=job.progress,
            compute_convergence_checks=False,
            **options(),
        )
    recorded = trace.sample_stats
    stats = {name: recorded[name].values for name in NUTPIE_STATS.values() if name in recorded}
    return Output(_positions(model, trace), stats, float(trace.posterior.attrs["sampling_time"]))


def pymc_advi(job: Job) -> Output:
    rate = pytensor.shared(0.05)
    clock: list[float] = []

    def slow_down(_approximation: Any, _losses: Any, step: int) -> None:
        if not clock:
            clock.append(time.perf_counter())
        rate.set_value(0.05 * 0.01 ** (step / ADVI_STEPS))  # a fixed rate never settles

    form, units = _in_units_of_the_data(job)
    with _quiet_and_stoppable(), _with_numba(), form.model() as model:
        fitted = pm.fit(
            ADVI_STEPS,
            method="advi",
            random_seed=job.seed,
            obj_optimizer=pm.adam(learning_rate=rate),
            callbacks=[slow_down],
            progressbar=job.progress,
        )
        seconds = time.perf_counter() - clock[0]
        indices = np.arange(len(job.centre))
        order = np.concatenate([indices[fitted.ordering[v.name][1]] for v in model.value_vars])
        mean, sd = fitted.mean.eval()[order], fitted.std.eval()[order]
    shape = (job.chains, job.draws, len(mean))
    return Output(units * np.random.default_rng(job.seed).normal(mean, sd, shape), {}, seconds)


def _in_units_of_the_data(job: Job) -> tuple[Form, Array]:
    """The form with each weight in a power of ten that suits it, and those units.

    Adam's steps have one size whatever the gradient, so it would never reach a weight of a million.
    The best mean-field fit does not depend on the units.
    """
    if not job.correlated:  # the rotated form has such units already
        return job.form, np.ones(len(job.centre))
    K, given = job.form.scales, job.form.arguments
    Phi, t, m_0, L_0 = (given[name] for name in ("Phi", "t", "m_0", "L_0"))
    with np.errstate(all="ignore"):
        needed = np.abs(t - Phi @ m_0).max(initial=0) / np.abs(Phi).max(axis=0, initial=0)
    size = np.where(needed > 0, np.minimum(needed, job.reach[K:]), job.reach[K:])
    units = 10 ** np.round(np.log10(size))
    rescaled = {"Phi": Phi * units, "m_0": m_0 / units, "L_0": (L_0.T / units).T}
    return replace(job.form, arguments={**given, **rescaled}), np.append(np.ones(K), units)


def stay_at_the_start(job: Job) -> Output:
    """One draw for each chain, for a problem that cannot be sampled."""
    return Output(np.tile(job.centre, (job.chains, 1, 1)), {}, 0.0)


def _with_numba() -> Any:
    """PyMC 6's own default. PyMC 5 would use a C compiler, which may be missing, or too new."""
    return pytensor.config.change_flags(mode="NUMBA", cxx="")


class _Stop(BaseException):
    """Ctrl-C under another name: PyMC catches KeyboardInterrupt, and returns a partial result."""


@contextmanager
def _quiet_and_stoppable() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise _Stop

    logger = logging.getLogger("pymc")
    level = logger.level
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    try:
        logger.setLevel(logging.ERROR)
        if ours:
            signal.signal(signal.SIGINT, stop)
        with warnings.catch_warnings():  # the health check says what these would
            warnings.simplefilter("ignore")
            yield
    except _Stop:
        raise KeyboardInterrupt from None
    finally:
        logger.setLevel(level)
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)


SAMPLERS: dict[str, tuple[str, Callable[[Job], Output]]] = {
    "nuts": ("NUTS (nutpie)", nutpie_nuts),
    "pymc": ("NUTS (PyMC)", pymc_nuts),
    "metropolis": ("Metropolis (PyMC)", pymc_metropolis),
    "advi": ("mean-field ADVI (PyMC)", pymc_advi),
}
