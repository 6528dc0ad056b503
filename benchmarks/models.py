"""The exact posterior of users' models: its speed, and how often the verdict on it is wrong.

python -m benchmarks.speed models       the timings
python -m benchmarks.models [RUNS]      false alarms and calibration
"""

import logging
import subprocess
import sys
from collections import Counter
from functools import partial

import numpy as np
import pymc as pm
from scipy.signal import lfilter
from scipy.special import ndtr
from scipy.stats import kstest

from benchmarks.timing import row, timed
from examples.eight_schools import centred, non_centred

REPEATS = 3


def regression(N: int, M: int) -> pm.Model:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N, M))
    with pm.Model() as model:
        mean = X @ pm.Normal("w", 0, 5, shape=M)
        pm.Normal("y", mean, pm.HalfNormal("sigma", 2), observed=X.sum(axis=1) + rng.normal(size=N))
    return model


def groups(count: int, each: int) -> pm.Model:
    rng = np.random.default_rng(0)
    group, x = np.repeat(np.arange(count), each), rng.normal(size=count * each)
    y = 3 + rng.normal(size=count)[group] + 0.5 * x + rng.normal(0, 0.6, len(x))
    with pm.Model() as model:
        a = pm.Normal("a", pm.Normal("mu", 0, 10), pm.HalfNormal("tau", 2), shape=count)
        pm.Normal("y", a[group] + pm.Normal("b", 0, 5) * x, pm.Exponential("sigma", 1), observed=y)
    return model


def varying_slopes(count: int, N: int, centred: bool = True, slope_sd: float = 0.25) -> pm.Model:
    """As Gelman and Hill's radon model: three hyperparameters, and 2 count + 2 weights."""
    rng = np.random.default_rng(0)
    group, x = np.arange(N) % count, 1.0 * (rng.random(N) < 0.2)
    lines = rng.normal([1.5, -0.65], [0.3, slope_sd], (count, 2))[group]
    y = lines[:, 0] + lines[:, 1] * x + rng.normal(0, 0.72, N)
    with pm.Model() as model:
        effects = []
        for name in "ab":
            mu, tau = pm.Normal(f"mu_{name}", 0, 10), pm.Exponential(f"sigma_{name}", 1)
            if centred:
                effects.append(pm.Normal(name, mu, tau, shape=count)[group])
            else:
                effects.append(mu + tau * pm.Normal(f"z_{name}", shape=count)[group])
        pm.Normal("y", effects[0] + effects[1] * x, pm.Exponential("sigma", 1), observed=y)
    return model


MODELS = {
    "30 rows, 2 weights, one hyperparameter": partial(regression, 30, 2),
    "eight schools": non_centred,
    "8 groups, two hyperparameters": partial(groups, 8, 10),
    "100 groups, two hyperparameters": partial(groups, 100, 20),
    "172 weights, three hyperparameters": partial(varying_slopes, 85, 919),
    "100,000 rows, 20 weights": partial(regression, 100_000, 20),
}


def time_once(name: str, side: str) -> None:
    """Print the seconds from a built model to an answer, our own imports included."""
    model = MODELS[name]()
    logging.getLogger("pymc").setLevel(logging.ERROR)

    def exact() -> None:
        from compare import exact_posterior

        exact_posterior(model)

    print(
        timed(exact if side == "exact" else partial(pm.sample, model=model, progressbar=False))[0]
    )


def _in_fresh_processes(name: str, side: str) -> float:
    code = f"from benchmarks.models import time_once; time_once({name!r}, {side!r})"
    runs = [
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
        for _ in range(REPEATS)
    ]
    return float(np.median([float(run.stdout.split()[-1]) for run in runs]))


def models() -> None:
    for name in MODELS:
        work, ours = f"`exact_posterior`, {name}", _in_fresh_processes(name, "exact")
        if name.startswith("100,000"):  # sampling that takes minutes
            row(work, f"{ours:.2g} s")
        else:
            peer = _in_fresh_processes(name, "sample")
            row(work, f"{ours:.2g} s", f"`pm.sample` {peer:.2g} s", peer / ours)


def error_rates(runs: int) -> None:
    """Right chains: a Gaussian autoregression, transformed to the exact posterior."""
    from compare import exact_posterior
    from compare.inputs.traces import Trace
    from compare.models.predictions import bands_of
    from compare.quantities.draws import examine

    for name in list(MODELS)[:3]:
        exact = exact_posterior(MODELS[name]())
        distribution, verdicts = exact.distribution, Counter[str]()
        assert exact.regression.likelihood
        M, columns = distribution.size, len(distribution.names)
        for seed in range(runs):
            rho = (0.0, 0.5)[seed % 2]
            noise = np.random.default_rng(seed).standard_normal((4, 1000, columns))
            noise[:, 1:] *= np.sqrt(1 - rho**2)
            rows = distribution.colour(lfilter([1], [1, -rho], noise, axis=1).reshape(-1, columns))
            values = rows.reshape(4, -1, columns)
            bands = bands_of(exact, exact.regression.likelihood, rows)[1]
            trace = Trace(values[..., :M], values[..., M:])
            verdicts[examine(trace, distribution, bands, explain=False).outcome] += 1
        print(f"{name}: {dict(verdicts)}", flush=True)


def nuts_verdicts(runs: int) -> None:
    """Real chains. Each model is compiled once."""
    import nutpie

    from compare import check_model
    from compare.models.inference import TUNING
    from mcmc.nutpie import run_nutpie

    for name, model, target_accept, draws in (
        ("non-centred eight schools", non_centred(), 0.8, 1000),
        ("non-centred eight schools", non_centred(), 0.8, 2500),
        ("centred eight schools", centred(), 0.8, 2500),
        ("centred eight schools", centred(), 0.99, 10_000),
        ("non-centred varying slopes", varying_slopes(12, 150, centred=False), 0.8, 2500),
        ("centred varying slopes", varying_slopes(12, 150), 0.8, 2500),
    ):
        compiled, verdicts = nutpie.compile_pymc_model(model), Counter[str]()
        for seed in range(runs):
            idata = run_nutpie(compiled, draws, 4, seed, False, TUNING, target_accept=target_accept)
            verdicts[check_model(model, idata).verdict] += 1
        print(
            f"NUTS, {name}, target_accept {target_accept}, 4 x {draws}: {dict(verdicts)}",
            flush=True,
        )


def calibration(runs: int) -> None:
    """Draw a truth from the prior and data from the truth. Its exact CDFs must be uniform."""
    from compare import exact_posterior

    rng, x = np.random.default_rng(0), np.linspace(0, 1, 6)
    with pm.Model() as model:
        a, b = pm.Normal("a", 0, 10), pm.Normal("b", 0, 5)
        pm.Normal("y", a + b * x, pm.HalfNormal("sigma", 2), observed=pm.Data("t", np.zeros(6)))
    cdfs = []
    for _ in range(runs):
        truth = np.array([rng.normal(0, 10), rng.normal(0, 5), abs(rng.normal(0, 2))])
        model.set_data("t", rng.normal(truth[0] + truth[1] * x, truth[2]))
        distribution = exact_posterior(model).distribution
        alone = [distribution.marginal(j).cdf(value) for j, value in enumerate(truth)]
        cdfs.append([*alone, *ndtr(distribution.whiten(truth[None])[0, :2])])
    names = ("a", "b", "sigma", "whitened a", "whitened b")
    for name, column in zip(names, np.transpose(cdfs), strict=True):
        print(
            f"calibration of {name}: Kolmogorov-Smirnov p = {kstest(column, 'uniform').pvalue:.2f}"
        )


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 300
    error_rates(count)
    calibration(count)
    nuts_verdicts(count // 15)
