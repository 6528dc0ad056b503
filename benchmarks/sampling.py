"""`mcmc.sample` and `calibrate` against other tools, which sample the textbook form."""

import contextlib
import inspect
import io
import logging
import warnings
from collections.abc import Callable
from functools import partial

import jax
import numpy as np
import numpyro
import nutpie
import pymc as pm
import simuk
from numpyro import distributions, infer
from threadpoolctl import threadpool_limits

import mcmc
from analytic.validation import Array
from benchmarks.timing import problem, row, settle, timed
from compare import calibrate, nine_bases
from compare.checks.chains import chain_health

DRAWS, TUNE, M = 10_000, 1000, 25
Sampler = Callable[[int, int], Array]  # draws in each chain, seed -> (chain, draw, M)

numpyro.set_host_device_count(4)
numpyro.enable_x64()
warnings.simplefilter("ignore")
logging.disable(logging.WARNING)


def hand_written(Phi: Array, t: Array) -> pm.Model:
    with pm.Model() as model:
        w = pm.Normal("w", 0, 10**0.5, shape=Phi.shape[1])
        pm.Normal("t", Phi @ w, 1 / 3, observed=t)
    return model


def with_nutpie(Phi: Array, t: Array, depth: int) -> Sampler:
    compiled = nutpie.compile_pymc_model(hand_written(Phi, t))
    renamed = "adaptation" in inspect.signature(nutpie.sample).parameters
    options = {"adaptation": "low_rank"} if renamed else {"low_rank_modified_mass_matrix": True}
    options |= {"chains": 4, "progress_bar": False, "save_warmup": False, "maxdepth": depth}

    def sample(draws: int, seed: int) -> Array:
        with threadpool_limits(1):  # its chains already fill the cores
            return nutpie.sample(compiled, draws=draws, seed=seed, **options).posterior["w"].values

    return sample


def with_numpyro(Phi: Array, t: Array, depth: int) -> Sampler:
    def model() -> None:
        w = numpyro.sample("w", distributions.Normal(0, 10**0.5).expand([M]))
        numpyro.sample("t", distributions.Normal(Phi @ w, 1 / 3), obs=t)

    kernel = infer.NUTS(model, dense_mass=True, max_tree_depth=(10, depth))
    runner = infer.MCMC(
        kernel, num_warmup=TUNE, num_samples=DRAWS, num_chains=4, progress_bar=False
    )
    compiling = [0.0]

    def note(event: str, seconds: float, **_: object) -> None:
        compiling[0] += seconds * event.startswith("/jax/core/compile")

    jax.monitoring.register_event_duration_secs_listener(note)

    def sample(draws: int, seed: int) -> Array:
        compiling[0] = 0.0
        if draws < DRAWS:  # JAX compiles again on each run; that time is taken off instead
            return np.empty(0)
        runner.run(jax.random.PRNGKey(seed))
        return np.asarray(runner.get_samples(group_by_chain=True)["w"])

    sample.compiling = compiling
    return sample


def samplers() -> None:
    for N, repeats in ((2000, 3), (20_000, 1)):
        model, x, t = problem(N, M)
        makers = {
            "ours": lambda *_, p=(model, x, t): lambda n, s: mcmc.sample(*p, draws=n, seed=s).w,
            # Our own cap on the tree depth, which is the peers' best setting too.
            "nutpie, low rank": partial(with_nutpie, depth=3),
            "NumPyro, dense": partial(with_numpyro, depth=2),
        }
        ready, rates = {}, {name: [] for name in makers}
        for name, make in makers.items():
            ready[name] = make(model.basis(x), t)
            ready[name](5, 0)  # compiles
        for seed in range(repeats):
            for name, sample in ready.items():
                settle()
                seconds, w = timed(lambda: sample(DRAWS, seed))  # noqa: B023
                (compiling,) = getattr(sample, "compiling", [0.0])
                rates[name].append(chain_health(w).min_ess / (seconds - compiling))
        rate = {name: float(np.median(values)) for name, values in rates.items()}
        best = max(list(rate)[1:], key=rate.get)
        work = f"`mcmc.sample`, effective draws a second, N = {N:,}, M = 25"
        peer = f"{best}, textbook form {rate[best]:,.0f}"
        row(work, f"rotated form {rate['ours']:,.0f}", peer, rate["ours"] / rate[best])


def calibration() -> None:
    model, x, t = nine_bases()
    calibrate(model, x, 2)
    ours = timed(lambda: calibrate(model, x, 500))[0] / 500
    peers = {}
    for sampler in ("pymc", "nutpie"):
        options = {"nuts_sampler": sampler, "draws": 474, "tune": 600, "chains": 1}
        study = simuk.SBC(
            hand_written(model.basis(x), t),
            num_simulations=10,
            sample_kwargs=options | {"progressbar": False},
        )
        with contextlib.redirect_stderr(io.StringIO()):
            peers[sampler] = timed(study.run_simulations)[0] / 10
    best = min(peers, key=peers.get)
    peer = f"simuk with {best} {peers[best]:.2g} s"
    row("`calibrate`, each replicate", f"{ours:.2g} s", peer, peers[best] / ours)
