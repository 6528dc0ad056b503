"""Faults in draws: none agrees, however large, and each is named in a sampler's terms.

Each fault was caught in 20 of 20 runs at each size: see `make error-rates`.
"""

import re

import numpy as np
import pytest

from analytic import LinearBasis, Model, NormalGamma, PolynomialBasis, fit
from analytic.prior import KnownNoise
from benchmarks.zoo import ZOO
from compare import check, run
from tests.conftest import SEED, ar1, exact_trace, sine

MEAN = np.array([1.0, -2, 0.5])
ROOT = np.array([[1, 0, 0], [0.6, 0.5, 0], [-0.3, 0.2, 2]])
COV = ROOT @ ROOT.T


def said(result):
    return " ".join(result.explanation)


@pytest.fixture
def z(rng):
    return rng.standard_normal((4, 10_000, 3))


@pytest.mark.parametrize("name", ZOO)
def test_the_zoo(rng, z, name):
    fault = ZOO[name]
    for size in fault.sizes:
        result = check(MEAN + fault.spoil(z.copy(), size, rng) @ ROOT.T, MEAN, COV)
        assert result.verdict != "agree", size
        assert size == fault.sizes[0] or re.search(fault.words, said(result)), size
        assert not re.search("--|copies|Remove that factor", said(result))


def test_on_agree_the_sampled_moments_lie_within_the_resolution(rng):
    agreed = 0
    for size in np.linspace(0, 0.12, 12):
        w = rng.standard_normal((4, 1000, 2)) * (1 + size / 2) + size / 2
        result = check(w, np.zeros(2), np.eye(2))
        if result.verdict == "agree":
            agreed += 1
            assert np.abs(w.mean(axis=(0, 1))).max() <= result.resolution.mean
            assert np.abs(w.var(axis=(0, 1)) - 1).max() <= result.resolution.variance < 0.3
    assert 0 < agreed < 12


@pytest.mark.parametrize("size", [3, 300])
def test_dropping_the_burn_in_as_told_mends_the_trace(rng, z, size):
    w = ZOO["burn-in left in"].spoil(z, size, rng)
    advice = said(check(w, np.zeros(3), np.eye(3)))
    drop = int(re.search(r"Drop the first ([\d,]+)", advice)[1].replace(",", ""))
    assert drop <= 2000
    assert check(w[:, drop:], np.zeros(3), np.eye(3)).verdict == "agree"


def test_weights_in_another_order(z):
    assert "order 1, 2, 0" in said(check((MEAN + z @ ROOT.T)[..., [2, 0, 1]], MEAN, COV))


def unknown_noise(rng, scale=1.0):
    x = scale * rng.normal(size=(12, 3))
    problem = (
        Model(LinearBasis(3), NormalGamma(np.zeros(3), np.eye(3), 2, 1)),
        x,
        rng.normal(size=12),
    )
    exact = fit(*problem)
    w, beta = exact.sample_joint(40_000, rng)
    return problem, exact, w.reshape(4, -1, 3), beta.reshape(4, -1)


@pytest.mark.parametrize("shift", [0.3, 50])
def test_a_wrong_mean_fails_no_check_of_spread(rng, z, shift):
    assert check(z + shift, np.zeros(3), np.eye(3)).sampling.failed == {"means"}
    problem, exact, w, beta = unknown_noise(rng)
    result = run(*problem, trace={"w": w + shift * exact.weights.sd, "beta": beta})
    assert "means" in result.sampling.failed
    assert not result.sampling.failed & {"covariance", "overall spread", "noise precision"}


@pytest.mark.parametrize("factor", [1e-5, 1.1])
def test_a_wrong_spread_with_unknown_noise_and_large_inputs(rng, factor):
    problem, exact, w, _ = unknown_noise(rng, scale=100)
    result = run(*problem, trace=exact.m_N + factor * (w - exact.m_N))
    assert {"covariance", "overall spread"} <= result.sampling.failed
    assert "inverse-returned" not in [suspect.name for suspect in result.suspects]


@pytest.mark.parametrize(("noise_sd", "verdict"), [(1, "inconclusive"), (1e4, "agree")])
def test_draws_stored_to_six_digits(rng, noise_sd, verdict):
    x = rng.uniform(0, 1, 100)
    model = Model(PolynomialBasis(1), KnownNoise.isotropic(2, 1e-12, noise_sd**-2))
    problem = model, x, 101_325 + rng.normal(0, noise_sd, 100)
    six_digits = np.vectorize(lambda value: float(f"{value:.6g}"))
    w = exact_trace(*problem, 2000)
    result = run(*problem, trace=six_digits(w))
    assert (result.verdict, result.blame) == (verdict, None)
    assert ("Store more digits" in said(result)) == (verdict == "inconclusive")
    assert run(*problem, trace=six_digits(w + np.array([0, 3 * noise_sd]))).verdict == "disagree"


def test_hundreds_of_walkers(rng):
    w = ar1(rng, 0.5, (300, 500, 2))
    assert check(w, np.zeros(2), np.eye(2)).verdict == "agree"
    assert "axes" in said(
        check(w.swapaxes(0, 1) + w.swapaxes(0, 1).cumsum(0), np.zeros(2), np.eye(2))
    )
    w[17] += 1
    assert "chain 17" in said(check(w, np.zeros(2), np.eye(2)))


def test_heavy_tails_fail_in_run_too(rng):
    exact = fit(*sine(20, seed=SEED))
    z = rng.standard_t(5, (4, 5000, 9)) * np.sqrt(3 / 5)
    result = run(*sine(20), trace=exact.m_N + z @ np.linalg.cholesky(exact.S_N).T)
    assert (result.verdict, result.blame) == ("disagree", "sampler")


def test_walkers_that_are_each_short_but_many(rng):
    """As emcee's are: 30 draws to an effective one, which makes R-hat 1.03."""
    w = ar1(rng, 0.935, (100, 1000, 2))
    result = check(w, np.zeros(2), np.eye(2))
    assert result.health.rhat.max() > 1.02
    assert result.verdict == "agree"
    assert check(1.1 * w, np.zeros(2), np.eye(2)).verdict == "disagree"
    assert "not mixed" in said(check(ar1(rng, 0.995, (100, 1000, 2)), np.zeros(2), np.eye(2)))


def line_with_unknown_noise(rng):
    x = np.linspace(0, 10, 12)
    model = Model(PolynomialBasis(1), NormalGamma(np.zeros(2), 100 * np.eye(2), 2, 1))
    problem = model, x, 3 + 2 * x + rng.normal(0, 0.3, 12)
    draws = fit(*problem).distribution.sample(20_000, rng).reshape(4, 5000, 3)
    return problem, draws[..., :2], draws[..., 2]


def test_each_fault_in_the_noise_has_its_own_advice(rng):
    problem, w, beta = line_with_unknown_noise(rng)

    def advice(w, **noise):
        result = run(*problem, trace={"w": w, **noise})
        assert result.verdict == "disagree"
        return said(result)

    assert "replaced by its square root" in advice(w, sigma=1 / beta)
    assert "replaced by its inverse:" in advice(w, precision=1 / beta)
    assert "beside its own weights" in advice(w, precision=beta[::-1])
    too_large = advice(w, precision=1.2 * beta)
    assert "middle half" in too_large
    assert not re.search("beside|weights are wrong", too_large)
    moved = w + np.array([0.1, 0])
    assert "weights are wrong too" in advice(moved, precision=1.2 * beta)


def test_a_sampled_noise_against_a_model_that_fixes_it(rng):
    (model, x, t), w, beta = line_with_unknown_noise(rng)
    fixed = Model(model.basis, KnownNoise.isotropic(2, 0.01, 50))
    assert "different models" in said(run(fixed, x, t, trace={"w": w, "sigma": beta**-0.5}))


def test_one_tail_clipped_too_lightly_for_the_moments(z):
    z[..., 0] = z[..., 0].clip(max=2.49)
    result = check(z, np.zeros(3), np.eye(3))
    assert result.sampling.failed == {"shape"}
    assert "of w0 lies 2.5 sds above" in said(result)


def test_two_chains_whose_spreads_cancel(z):
    z[0] *= [1.1, 0.889, 1]
    z[1] *= [0.889, 1.1, 1]
    assert check(z, np.zeros(3), np.eye(3)).sampling.failed == {"each chain"}
