"""Each check passes what is right, and catches a planted error."""

from dataclasses import replace

import numpy as np
import pytest

from analytic import Model, NormalGamma, fit
from compare import check, run
from compare.checks.bands import BandDraws
from compare.checks.ranks import check_ranks
from compare.checks.sampling import check_draws
from compare.comparison import density_of
from compare.fit import Fit
from compare.inputs.traces import Trace
from tests.conftest import SEED, ar1, exact_trace, sine

PROBLEM = sine(20)
EXACT, TRACE = fit(*PROBLEM), exact_trace(*PROBLEM)


def failed(result):
    return {finding.name for finding in result.findings if finding.passed is False}


@pytest.mark.parametrize("rho", [0, 0.8, -0.5])
def test_false_alarms_are_rare(rng, rho):
    """At the 1% that is promised, 7 or more of 150 happen in under 0.1% of seeds."""
    verdicts = [
        check(ar1(rng, rho, (4, 3000, 3)), np.zeros(3), np.eye(3)).verdict for _ in range(150)
    ]
    assert verdicts.count("agree") > 143


def test_a_mean_off_by_a_twentieth_of_an_sd():
    mean = EXACT.m_N + 0.05 * EXACT.weights.sd * (np.arange(9) == 4)
    assert "means" in failed(check(TRACE, mean=mean, cov=EXACT.S_N))


def test_a_covariance_5_percent_too_large():
    result = check(TRACE, mean=EXACT.m_N, cov=1.05 * EXACT.S_N)
    assert (result.verdict, result.blame) == ("disagree", None)
    assert "overall spread" in failed(result)
    assert [suspect.name for suspect in result.suspects] == ["covariance-factor"]


def test_a_diagonal_covariance():
    assert "covariance" in failed(check(TRACE, EXACT.m_N, np.diag(np.diag(EXACT.S_N))))


@pytest.mark.parametrize(
    ("part", "name"), [("curve", "curve band"), ("observation", "observation band")]
)
@pytest.mark.parametrize("factor", [1e-6, 0.9, 1.1, 5, 1e6])
def test_a_wrong_band_alone(part, name, factor):
    bands = Fit(EXACT, *PROBLEM[1:]).bands()
    wrong = replace(getattr(bands, part), scale=factor * getattr(bands, part).scale)
    drawn = BandDraws(replace(bands, **{part: wrong}), TRACE.reshape(-1, 9), np.full(40_000, 9.0))
    checks = check_draws(TRACE, EXACT.distribution, 30_000, drawn)
    assert name in failed(checks)


def test_the_stated_resolution_is_caught(rng):
    """Promised 19 times in 20: fewer than 33 of 40 happens in under 0.1% of seeds."""
    resolution = check(rng.standard_normal((4, 2000, 3)), np.zeros(3), np.eye(3)).resolution
    one = np.array([1.0, 0, 0])
    for mean, cov in (
        (resolution.mean * one, np.eye(3)),
        (0 * one, np.diag(1 + resolution.variance * one)),
        (0 * one, np.eye(3) * (1 + resolution.scale)),
    ):
        verdicts = [check(rng.standard_normal((4, 2000, 3)), mean, cov).verdict for _ in range(40)]
        assert verdicts.count("disagree") >= 33


def spoiled(name):
    w, rng = TRACE.copy(), np.random.default_rng(SEED)
    match name:
        case "short":
            return w[:, :5]
        case "few":
            return w[:, :60]
        case "constant":
            return np.broadcast_to(EXACT.m_N, w.shape)
        case "one stuck":
            w[2] = w[2, 0]
        case "sticky":
            return np.repeat(w[:, :20], 500, axis=1)
        case "copies":
            w[:] = w[0]
        case "one copy":
            w[3] = w[1]
        case "shifted copies":
            return np.array([np.roll(w[0], 17 * k, axis=0) for k in range(4)])
        case "reversed copy":
            w[3] = w[1, ::-1]
        case "noisy copies":
            return w[0] + rng.normal(0, 1e-6, w.shape)
        case "apart":
            w[0] += EXACT.weights.sd
    return w


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("short", "too short"),
        ("few", "effective draws"),
        ("constant", "stuck"),
        ("one stuck", "stuck"),
        ("sticky", "times as many"),
        ("copies", "seed"),
        ("one copy", "seed"),
        ("shifted copies", "seed"),
        ("reversed copy", "seed"),
        ("noisy copies", "seed"),
        ("apart", "R-hat"),
    ],
)
def test_unhealthy_chains_are_inconclusive(name, advice):
    result = check(spoiled(name), mean=EXACT.m_N, cov=EXACT.S_N)
    assert result.verdict == "inconclusive"
    assert advice in " ".join(result.explanation)
    assert "--" not in " ".join(result.explanation)  # our options cannot mend another's trace


def test_one_long_chain_and_rounded_draws_are_healthy():
    assert not check(TRACE.reshape(1, -1, 9), EXACT.m_N, EXACT.S_N).health.problems
    assert not check(TRACE[..., :1].round(3), EXACT.m_N[:1], EXACT.S_N[:1, :1]).health.problems


def test_the_density_check_confirms_the_evidence():
    assert density_of(EXACT, *PROBLEM[1:]).passed
    wrong = density_of(replace(EXACT, log_evidence=EXACT.log_evidence + 1e-6), *PROBLEM[1:])
    assert wrong.passed is False
    assert "log evidence" in wrong.detail


@pytest.mark.parametrize(("N", "a_0"), [(1, 0.25), (3, 0.5), (30, 2)])
def test_unknown_noise_even_where_moments_do_not_exist(rng, N, a_0):
    model, x, t = sine(N, M=4, width=0.3)
    model = Model(model.basis, NormalGamma(np.zeros(4), np.eye(4), a_0, 0.1))
    exact = fit(model, x, t)
    w, beta = exact.sample_joint(40_000, rng)
    w, beta = w.reshape(4, -1, 4), beta.reshape(4, -1)
    assert run(model, x, t, trace=Trace(w, beta)).verdict == "agree"
    assert "noise precision" in failed(run(model, x, t, trace=Trace(w, 1.1 * beta)))
    assert "noise precision" in failed(run(model, x, t, trace=Trace(w, beta[::-1])))
    assert "overall spread" in failed(run(model, x, t, trace=exact.m_N + 0.9 * (w - exact.m_N)))
    assert density_of(exact.with_parameters(b_N=1.0001 * exact.b_N), x, t).passed is False


def test_rank_bands_are_simultaneous(rng):
    """400 uniform quantities at 5% each: outside 4 to 38 in under 0.1% of seeds."""
    assert 4 <= check_ranks(rng.integers(0, 80, (300, 400)), 79, 0.05 * 400).outside.sum() <= 38
    assert check_ranks(rng.binomial(79, 0.5, (300, 1)), 79, 0.01).outside.all()
