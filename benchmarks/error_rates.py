"""How often the sampling checks are wrong: python -m benchmarks.error_rates [RUNS]

The density check is left out, so these are the rates of sampling alone.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import mcmc
from analytic import default_model, fit
from analytic.spec.validation import Array
from compare import Fit, nine_bases
from compare.checks.health import chain_health
from compare.checks.sampling import check_draws
from compare.checks.target import Target

CHAINS = {  # lag-one correlation, draws in each of 4 chains
    "Independent draws": (0.0, 10_000),
    "Correlated chains, +0.9": (0.9, 10_000),
    "Correlated chains, -0.6": (-0.6, 10_000),
    "Short chains (4 x 1,000), +0.6": (0.6, 1000),
}


def verdict(fitted: Fit, w: Array, beta: Array | None, **claim: Array) -> str:
    health, posterior = chain_health(w, beta), replace(fitted.posterior, **claim)
    if health.problems:
        return "inconclusive"
    beta = np.full(w.shape[:2], 1 / posterior.noise_variance) if beta is None else beta
    checks = check_draws(w, Target.of(posterior), health.min_ess, beta, fitted.bands(posterior))
    return "agree" if checks.passed else "disagree"


def one_run(seed: int) -> dict[str, str]:
    rng, (model, x, t) = np.random.default_rng(seed), nine_bases(20, seed)
    exact = fit(model, x, t)
    fitted, w = Fit(exact, x, t), mcmc.sample(model, x, t, seed=seed, progress=False).w
    verdicts = {"NUTS, the default run": verdict(fitted, w, None)}

    derived = default_model(x[:8], t[:8])
    draws = mcmc.sample(derived, x[:8], t[:8], seed=seed, progress=False)
    unknown = verdict(Fit(fit(derived, x[:8], t[:8]), x[:8], t[:8]), draws.w, draws.beta)
    verdicts["NUTS, unknown noise, N = 8"] = "inconclusive" if draws.divergences else unknown
    for name, (rho, length) in CHAINS.items():
        z = rng.standard_normal((4, length, 9))
        z[:, 1:] *= np.sqrt(1 - rho**2)
        chains = exact.m_N + lfilter([1], [1, -rho], z, axis=1) @ Target.of(exact).root.T
        verdicts[name] = verdict(fitted, chains, None)

    for factor in (1.05, 1.02):
        verdicts[f"Planted: S_N x {factor}"] = verdict(fitted, w, None, R=exact.R / factor**0.5)
    one_weight = exact.weights.sd * (np.arange(9) == rng.integers(9))
    direction = rng.standard_normal(9)
    anywhere = Target.of(exact).root @ direction / np.linalg.norm(direction)
    for name, shift in (("one mean", one_weight), ("m_N, in a random direction,", anywhere)):
        verdicts[f"Planted: {name} off by 0.05 sd"] = verdict(
            fitted, w, None, m_N=exact.m_N + 0.05 * shift
        )
    return verdicts


if __name__ == "__main__":
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        runs = list(pool.map(one_run, range(int(sys.argv[1]) if sys.argv[1:] else 1000)))
    print(f"| Of {len(runs):,} runs | agree | disagree | inconclusive |\n|---|---|---|---|")
    for case in runs[0]:
        count = Counter(run[case] for run in runs)
        print(f"| {case} | {count['agree']} | {count['disagree']} | {count['inconclusive']} |")
