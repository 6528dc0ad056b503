"""How often the sampling checks are wrong: python -m benchmarks.error_rates [RUNS]

The density check is left out, so these are the rates of sampling alone. Each fault of the zoo
gets a fiftieth of the runs, at each of its sizes.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.stats import qmc
from threadpoolctl import threadpool_limits

import mcmc
from analytic import GaussianBasis, Model, NormalGamma, Posterior, fit
from analytic.distributions import Gaussian
from analytic.validation import Array
from benchmarks.zoo import AMONG_MANY_WEIGHTS, ZOO, along_one_direction, chains
from compare import Fit, check, nine_bases
from compare.checks.bands import BandDraws
from compare.findings import verdict_of
from compare.inputs.traces import Trace, to_trace
from compare.quantities.draws import examine

CHAINS = {  # lag-one correlation, chains, draws in each
    "Independent draws, 4 x 2,000": (0.0, 4, 2000),
    "Correlated chains, +0.9, 4 x 10,000": (0.9, 4, 10_000),
    "Correlated chains, -0.6, 4 x 2,000": (-0.6, 4, 2000),
    "Barely enough draws: +0.7, 4 x 1,000": (0.7, 4, 1000),
    "One chain, +0.5, 1 x 4,000": (0.5, 1, 4000),
    "Many chains, +0.3, 100 x 300": (0.3, 100, 300),
}
UNKNOWN_NOISE = Model(
    GaussianBasis(np.linspace(0, 1, 4), 0.3), NormalGamma(np.zeros(4), 100 * np.eye(4), 1, 0.01)
)


def verdict(fitted: Fit, trace: Trace, claimed: Posterior | None = None) -> str:
    posterior = claimed or fitted.posterior
    exact, rows = posterior.distribution, trace.values.reshape(-1, trace.values.shape[2])
    bands = BandDraws(fitted.bands(posterior), rows[:, : exact.size], exact.noise_precision(rows))
    return verdict_of([examine(trace, exact, bands, explain=False).outcome])


def nuts(model: Model, x: Array, t: Array, draws: int, seed: int) -> tuple[Fit, Trace]:
    sampled = mcmc.sample(model, x, t, draws=draws, seed=seed, progress=False)
    return Fit(fit(model, x, t), x, t), to_trace(sampled, model.basis.size, None, None, noisy=True)


def coloured(z: Array, exact: Posterior) -> Trace:
    return Trace(exact.m_N + z @ np.linalg.cholesky(exact.S_N).T)


def right_answers(seed: int) -> dict[str, str]:
    rng, (model, x, t) = np.random.default_rng(seed), nine_bases(20, seed)
    fitted, trace = nuts(model, x, t, 10_000, seed)
    verdicts = {"NUTS, the default run": verdict(fitted, trace)}
    verdicts["NUTS, unknown noise, N = 8, 4 x 2,000"] = verdict(
        *nuts(UNKNOWN_NOISE, x[:8], t[:8], 2000, seed)
    )
    for name, (rho, count, length) in CHAINS.items():
        z = chains(rng, rho, (count, length, 9))
        verdicts[name] = verdict(fitted, coloured(z, fitted.posterior))
    return verdicts


def unusual_right_draws(seed: int) -> dict[str, str]:
    import emcee

    rng, sampler = (
        np.random.default_rng(seed),
        emcee.EnsembleSampler(32, 4, _density, vectorize=True),
    )
    state = np.random.RandomState(seed).get_state()
    sampler.run_mcmc(emcee.State(rng.standard_normal((32, 4)), random_state=state), 1500)
    z, sobol = rng.standard_normal((2000, 4)), qmc.MultivariateNormalQMC(np.zeros(4), seed=seed)
    kinds = {
        "emcee's sampler, 32 x 1,500": sampler,
        "emcee's thinned get_chain(), as it comes": sampler.get_chain(thin=15),
        "emcee's walkers, flattened": sampler.get_chain(flat=True)[None],
        "MultivariateNormalQMC, 4 x 1,024": sobol.random(4096).reshape(4, -1, 4),
        "Antithetic pairs, 4 x 1,000": np.vstack([z, -z]).reshape(4, -1, 4),
    }
    return {name: check(draws, np.zeros(4), np.eye(4)).verdict for name, draws in kinds.items()}


def _density(w: Array) -> Array:
    return -(w**2).sum(axis=1) / 2


def many_weights(seed: int) -> dict[str, str]:
    rng, verdicts = np.random.default_rng(seed), {}
    cases = {"right draws": (along_one_direction, 1.0, (4, 1000))} | AMONG_MANY_WEIGHTS
    for M in (9, 50, 200):
        for name, (spoil, size, shape) in cases.items():
            trace = Trace(spoil(rng.standard_normal((*shape, M)), size, rng))
            found = examine(trace, Gaussian(np.zeros(M), np.eye(M)), explain=False)
            verdicts[f"M = {M}, {name}"] = verdict_of([found.outcome])
    return verdicts


def small_errors(seed: int) -> dict[str, str]:
    fitted, trace = nuts(*nine_bases(20, seed), 10_000, seed)
    exact = fitted.posterior
    claims = {
        f"S_N x {factor}": exact.with_parameters(R=exact.R / factor**0.5) for factor in (1.05, 1.02)
    }
    shift = 0.05 * exact.weights.sd * (np.arange(9) == seed % 9)
    claims["One mean off by 0.05 sd"] = exact.with_parameters(m_N=exact.m_N + shift)
    return {name: verdict(fitted, trace, claimed) for name, claimed in claims.items()}


def faults(seed: int) -> dict[str, str]:
    rng, (model, x, t) = np.random.default_rng(seed), nine_bases(20, seed)
    fitted, verdicts = Fit(fit(model, x, t), x, t), {}
    for name, fault in ZOO.items():
        for size in fault.sizes:
            z = fault.spoil(rng.standard_normal((4, 10_000, 9)), size, rng)
            verdicts[f"{name}, {size:g}"] = verdict(fitted, coloured(z, fitted.posterior))
    return verdicts


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for study, count in (
            (right_answers, runs),
            (unusual_right_draws, runs // 2),
            (many_weights, runs // 25),
            (small_errors, runs // 5),
            (faults, runs // 50),
        ):
            results = list(pool.map(study, range(count)))
            print(f"\n| Of {count:,} runs | agree | disagree | inconclusive |\n|---|---|---|---|")
            for case in results[0]:
                tally = Counter(result[case] for result in results)
                print(
                    f"| {case} | {tally['agree']} | {tally['disagree']} | "
                    f"{tally['inconclusive']} |",
                    flush=True,
                )
