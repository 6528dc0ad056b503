"""Faults that hide among many weights, and right draws of unusual kinds.

Each "not disagree" has the verdict's false-alarm rate, at most 1%.
"""

import emcee
import numpy as np
import pytest
import xarray as xr
from scipy.stats import qmc

from analytic import InputError
from analytic.distributions import Gaussian
from benchmarks.zoo import AMONG_MANY_WEIGHTS, along_one_direction, chains
from compare import check
from compare.checks.sampling import check_draws
from compare.inputs.traces import as_trace
from tests.conftest import SEED


def checked(draws, M=9):
    return check(draws, np.zeros(M), np.eye(M))


@pytest.mark.parametrize("M", [9, 50, 200])
@pytest.mark.parametrize("name", AMONG_MANY_WEIGHTS)
def test_a_fault_along_one_direction(name, M):
    """See docs/measurements.md for how often each is caught."""
    spoil, size, shape = AMONG_MANY_WEIGHTS[name]
    rng = np.random.default_rng(SEED)
    result = checked(spoil(rng.standard_normal((*shape, M)), size, rng), M)
    said = " ".join(result.explanation)
    assert result.verdict != "agree" and "every direction" not in said
    assert "lies in the direction" in said or "not mixed" in said


@pytest.mark.parametrize("M", [9, 100])
def test_the_resolution_holds_along_any_direction(M):
    """At 19 in 20, fewer than 15 of 20 are caught with a chance of 0.0003."""
    rng, exact = np.random.default_rng(SEED), Gaussian(np.zeros(M), np.eye(M))
    resolution = checked(rng.standard_normal((4, 1000, M)), M).resolution
    shifted = rng.standard_normal((20, 4, 1000, M)) + resolution.shift / np.sqrt(M)
    assert sum(not check_draws(z, exact, 4000).passed for z in shifted) >= 15
    factor = 1 + resolution.direction
    for sd in (factor**0.5, factor**-0.5):
        spoilt = [
            along_one_direction(rng.standard_normal((4, 1000, M)), sd, rng) for _ in range(20)
        ]
        assert sum(not check_draws(z, exact, 4000).passed for z in spoilt) >= 15


def test_emcee_in_each_form():
    sampler = emcee.EnsembleSampler(32, 9, lambda w: -(w**2).sum(axis=1) / 2, vectorize=True)
    start = np.random.default_rng(SEED).standard_normal((32, 9))
    sampler.run_mcmc(emcee.State(start, random_state=np.random.RandomState(SEED).get_state()), 4000)
    assert checked(sampler).verdict == "agree"
    swapped, flat = checked(sampler.get_chain(thin=20)), checked(sampler.get_chain(flat=True)[None])
    assert swapped.verdict == flat.verdict == "inconclusive"
    assert "axes are swapped" in swapped.explanation[0] and "interleaved" in flat.explanation[0]


def test_an_effective_size_that_the_batch_means_contradict_is_not_trusted():
    """Walkers that are shuffled at every step show no autocorrelation at any one lag."""
    rng = np.random.default_rng(SEED)
    walkers = rng.permuted(chains(rng, 0.99, (32, 800, 2)), axis=0)
    assert checked(walkers.swapaxes(0, 1).reshape(1, -1, 2), 2).health.min_ess < 4000


@pytest.mark.parametrize("M", [4, 9])
@pytest.mark.parametrize("shape", [(4, 1024), (1, 4096)])
def test_quasi_random_draws_are_not_wrong(shape, M):
    z = qmc.MultivariateNormalQMC(np.zeros(M), seed=SEED).random(4096).reshape(*shape, M)
    assert [checked(draws, M).verdict for draws in (z, 1.1 * z)] == ["agree", "disagree"]


@pytest.mark.parametrize("axis", [0, 1])
def test_antithetic_pairs_are_not_wrong(axis):
    z = np.random.default_rng(SEED).standard_normal((4000, 9))
    pairs = np.stack([z, -z], axis).reshape(4, -1, 9)
    verdicts = [checked(draws).verdict for draws in (pairs, 1.05 * pairs, pairs + 0.2)]
    assert verdicts == ["agree", "disagree", "disagree"]


def test_separately_scrambled_sobol_chains_are_no_copies():
    each = [qmc.MultivariateNormalQMC(np.zeros(9), seed=SEED + i).random(1024) for i in range(4)]
    assert checked(np.array(each)).verdict == "agree"


def test_chains_that_mix_badly_are_no_copies():
    rng = np.random.default_rng(SEED)
    drifting = chains(rng, 0.999, (4, 2000, 9)) + np.linspace(300, 0, 2000)[:, None]
    assert "copies" not in " ".join(checked(drifting).explanation)


def test_a_mean_field_answer_is_named():
    cov = 0.9 + 0.1 * np.eye(4)
    z = np.random.default_rng(SEED).standard_normal((4, 1000, 4))
    [suspect] = check(z / np.sqrt(np.diag(np.linalg.inv(cov))), np.zeros(4), cov).suspects
    assert "the correlations are missing" in suspect


def metropolis(rng, draws=20_000):
    w = [rng.standard_normal((4, 3))]
    for step, u in zip(
        rng.standard_normal((draws, 4, 3)), rng.uniform(size=(draws, 4)), strict=True
    ):
        proposed = w[-1] + step
        accepted = 2 * np.log(u) < (w[-1] ** 2 - proposed**2).sum(axis=1)
        w.append(np.where(accepted[:, None], proposed, w[-1]))
    return np.stack(w, axis=1)


def test_shuffled_or_resampled_draws_are_not_accused():
    """Taken as independent, most such sets fail a check, so one of the ten is all but sure to."""
    rng = np.random.default_rng(SEED)
    pool, whole = rng.standard_normal((1000, 3)), metropolis(rng).reshape(-1, 3)
    sets = [rng.choice(pool, (4, 5000)) for _ in range(9)] + [rng.permutation(whole)[None]]
    results = [checked(draws, 3) for draws in sets]
    assert "disagree" not in {result.verdict for result in results}
    assert any("shuffling or resampling" in result.explanation[0] for result in results)


def test_one_chain_that_looks_independent_is_asked_about_its_order():
    wide = 1.2 * np.random.default_rng(SEED).standard_normal((4, 2000, 9))
    assert "shuffled" in str(checked(wide.reshape(1, -1, 9)))
    assert "shuffled" not in str(checked(wide))


@pytest.mark.parametrize("decimals", [15, 3])
def test_repeats_in_order_or_by_rounding_excuse_nothing(decimals):
    draws = 1.2 * metropolis(np.random.default_rng(SEED))
    assert checked(draws.round(decimals), 3).verdict == "disagree"
    assert checked(draws[..., :1].round(decimals), 1).verdict == "disagree"


def test_stacked_chains_are_put_back_in_order():
    w = np.random.default_rng(SEED).standard_normal((4, 1000, 9))
    coords = {"chain": range(4), "draw": range(1000)}
    stacked = xr.DataArray(w, coords, ("chain", "draw", "k")).stack(sample=("chain", "draw"))
    shuffled = stacked.isel(sample=np.random.default_rng(SEED).permutation(4000))
    assert np.array_equal(as_trace(shuffled).w, w)
    with pytest.raises(InputError, match="random subset"):
        as_trace(shuffled.isel(sample=slice(3000)))
