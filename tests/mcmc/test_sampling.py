import os
import signal
import threading
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import mcmc
from analytic import KnownNoise, LinearBasis, Model, NormalGamma, PolynomialBasis, posterior
from mcmc import nutpie as nuts
from mcmc import rotated, samplers
from tests.conftest import SEED, sine

PHI, T = np.array([[1.0, 0], [1, 1]]), np.array([1.0, 2])
S_0 = np.array([[2, 0.5], [0.5, 1]])


@pytest.mark.parametrize("S", [S_0, np.diag([2, 3.0])])
def test_log_joint_against_scipy(S):
    w, m_0 = np.array([0.3, -0.2]), np.array([1.0, 0])
    known = Model(LinearBasis(2), KnownNoise(m_0, S, 4))
    likelihood = stats.norm(PHI @ w, 0.5).logpdf(T).sum()
    expected = stats.multivariate_normal(m_0, S).logpdf(w) + likelihood
    assert_allclose(mcmc.log_joint(known, PHI, T, w[None]).value, expected)
    assert_allclose(mcmc.build(known, PHI, T).compile_logp(mode="FAST_COMPILE")({"w": w}), expected)

    unknown = Model(LinearBasis(2), NormalGamma(m_0, S, 2, 3))
    expected = stats.multivariate_normal(m_0, S / 4).logpdf(w) + likelihood
    expected += stats.gamma(2, scale=1 / 3).logpdf(4)
    assert_allclose(mcmc.log_joint(unknown, PHI, T, w[None], np.array([4.0])).value, expected)


@pytest.mark.parametrize("form", ["textbook", "rotated"])
def test_samples_the_hand_result_with_the_closed_form_broken(monkeypatch, form):
    """Limits of 6 or more standard errors: a false alarm in under 1e-6 of seeds."""

    def broken(*_, **__):
        raise AssertionError("the sampler used the closed form")

    for name in ("fit", "condition"):
        monkeypatch.setattr(posterior, name, broken)
    monkeypatch.setattr(posterior.Posterior, "__init__", broken)
    model = Model(LinearBasis(2), KnownNoise.isotropic(2, 2, 4))
    w = mcmc.sample(model, PHI, T, seed=SEED, form=form).w.reshape(-1, 2)
    assert_allclose(w.mean(axis=0), np.array([10, 8]) / 11, atol=0.025)
    assert_allclose(np.cov(w.T), np.array([[6, -4], [-4, 10]]) / 44, atol=0.02)


def test_a_seed_repeats_and_arviz_reads_the_result():
    import arviz as az

    first, again, other = (mcmc.sample(*sine(20), draws=300, seed=seed) for seed in (1, 1, 2))
    assert_array_equal(first.w, again.w)
    assert not np.array_equal(first.w, other.w)
    assert (first.form, first.w.shape) == ("textbook", (4, 300, 9))
    summary = az.summary(first.idata, round_to=8)
    assert_allclose(summary["mean"].astype(float), first.w.mean(axis=(0, 1)), atol=1e-6)
    assert first.idata.sample_stats["diverging"].shape == (4, 300)


@pytest.mark.skipif("progress_callback" not in nuts.KEYWORDS, reason="this nutpie has no callback")
def test_progress_counts_the_draws(monkeypatch):
    counts = []
    monkeypatch.setattr(
        nuts.Progress, "update", lambda *_, total, completed: counts.append(completed)
    )
    mcmc.sample(*sine(20), draws=100_000, progress=True)
    assert 0 < max(counts) <= 4 * (100_000 + nuts.TUNING)


def test_an_untested_nutpie_takes_the_public_route(monkeypatch):
    """The hand result of the tests of `fit`, within 6 standard errors."""
    monkeypatch.setattr(nuts.nutpie, "__version__", "99.0")
    monkeypatch.setattr(samplers, "compile_for_nutpie", None)
    model = Model(LinearBasis(2), NormalGamma([0, 0], np.eye(2), 2, 1))
    draws = mcmc.sample(model, PHI, T, seed=SEED)
    assert_allclose(draws.w.mean(axis=(0, 1)), [0.8, 0.6], atol=0.04)
    assert draws.beta.mean() == pytest.approx(3 / 1.7, abs=0.06)


def test_a_collapsed_adaptation_gives_way_to_the_rotated_form(monkeypatch):
    def collapsing(job):
        output = samplers.nutpie_nuts(job)
        return replace(output, stats=output.stats | {"step_size": np.array(1e-12)})

    monkeypatch.setitem(samplers.SAMPLERS, "nuts", ("NUTS", collapsing))
    assert mcmc.sample(*sine(20), draws=50).form == "rotated"
    assert mcmc.sample(*sine(20), draws=50, form="textbook").form == "textbook"


def test_new_data_compile_nothing(monkeypatch):
    for N in (20, 2000):
        mcmc.sample(*sine(N), draws=50)
    monkeypatch.setattr(nuts.pytensor, "function", None)
    monkeypatch.setattr(nuts.numba, "cfunc", None)
    forms = [mcmc.sample(*sine(N, M), draws=50).form for N, M in ((7, 5), (3000, 25))]
    assert forms == ["textbook", "rotated"]


def test_a_planted_error_in_the_rotation_is_caught(monkeypatch):
    restore = rotated.Rotation.restore
    monkeypatch.setattr(rotated.Rotation, "restore", lambda r, z, b: restore(r, 1.01 * z, b))
    assert "off the textbook" in mcmc.sample(*sine(20), draws=50, form="rotated").problems[0]


@pytest.mark.skipif(os.name == "nt", reason="there os.kill would end pytest itself")
@pytest.mark.parametrize("sampler", ["nuts", "metropolis"])
def test_ctrl_c_raises_rather_than_returning_part_of_a_trace(sampler):
    if threading.current_thread() is not threading.main_thread():
        pytest.skip("signals reach only the main thread")
    problem = sine(5000, 25)
    mcmc.sample(*problem, sampler, draws=1, chains=1, form="textbook")
    timer = threading.Timer(2, os.kill, (os.getpid(), signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            mcmc.sample(*problem, sampler, draws=400_000, form="textbook")
    finally:
        signal.signal(signal.SIGINT, before)
        timer.cancel()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sampler": "gibbs"}, "sampler must be"),
        ({"form": "qr"}, "form must be"),
        ({"draws": 0}, "at least 1"),
        ({"draws": 10**6}, "limit"),
        ({"seed": -1}, "seed"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(ValueError, match=cause):
        mcmc.sample(*sine(5), **options)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_advi_finds_the_mean_field_fit_in_any_units(unit):
    """By hand: Phi^T Phi = [[3, 3], [3, 5]], so S_N^-1 = [[4, 3], [3, 6]] and m_N = [1.2, 1.4].

    The mean-field sds are 1 / sqrt(4) and 1 / sqrt(6).
    """
    prior = KnownNoise.isotropic(2, alpha=unit**-2, beta=unit**-2)
    model, t = Model(PolynomialBasis(1), prior), unit * np.array([1.0, 4.0, 4.0])
    w = mcmc.sample(model, [0, 1, 2], t, sampler="advi", seed=SEED).w.reshape(-1, 2) / unit
    assert w.mean(axis=0) == pytest.approx([1.2, 1.4], abs=0.1)
    assert w.std(axis=0) == pytest.approx([0.5, 6**-0.5], rel=0.1)
