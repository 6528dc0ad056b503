import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from analytic import (
    KnownNoise,
    LinearBasis,
    Model,
    NormalGamma,
    equivalent_kernel,
    fit,
    leave_one_out,
)
from tests.conftest import SEED, sine

PHI, T = [[1, 0], [1, 1]], [1, 2]
BY_HAND = fit(Model(LinearBasis(2), KnownNoise.isotropic(2, alpha=2, beta=4)), PHI, T)
S_N = np.array([[6, -4], [-4, 10]]) / 44


def test_two_points_by_hand():
    assert_allclose(BY_HAND.m_N, np.array([10, 8]) / 11)
    assert_allclose(BY_HAND.S_N, S_N)
    assert_allclose(BY_HAND.cov, S_N)
    assert BY_HAND.log_evidence == pytest.approx(-3.286894, abs=1e-6)
    assert_allclose(BY_HAND.predict([[1, 2]], noise=False).var, 30 / 44)
    observation = BY_HAND.predict([[1, 2]])
    assert_allclose(observation.var, 41 / 44)
    assert_allclose(observation.interval(0.95)[1], 26 / 11 + 1.959964 * np.sqrt(41 / 44))
    assert_allclose(observation.pdf(1.0), stats.norm(26 / 11, np.sqrt(41 / 44)).pdf(1))


def test_fewer_points_than_weights_by_hand():
    posterior = fit(Model(LinearBasis(2), KnownNoise.isotropic(2, 1, 1)), [[1, 1]], [3])
    assert_allclose(posterior.m_N, [1, 1])
    assert_allclose(posterior.S_N, np.array([[2, -1], [-1, 2]]) / 3)


def test_samples_have_that_covariance():
    """Each entry within 5 standard errors: a false alarm in under 1e-5 of seeds."""
    n = 200_000
    error = np.sqrt((np.outer(np.diag(S_N), np.diag(S_N)) + S_N**2) / n)
    assert (np.abs(np.cov(BY_HAND.sample(n, seed=SEED).T) - S_N) < 5 * error).all()


def test_unknown_noise_by_hand():
    # S_N^-1 = [[3, 1], [1, 2]], Phi^T t = (3, 2), and b_N = 1 + (5 - 3.6) / 2.
    posterior = fit(Model(LinearBasis(2), NormalGamma([0, 0], np.eye(2), 2, 1)), PHI, T)
    assert_allclose(posterior.m_N, [0.8, 0.6])
    assert (posterior.a_N, posterior.b_N) == pytest.approx((3, 1.7))
    assert_allclose(posterior.cov, 1.7 / 2 * np.array([[2, -1], [-1, 3]]) / 5)
    expected, predictive = stats.t(6, 2, np.sqrt(1.7 / 3 * (1 + 2))), posterior.predict([[1, 2]])
    assert_allclose(np.ravel(predictive.interval(0.9)), expected.interval(0.9))
    assert_allclose([predictive.var, predictive.pdf(0.3)], [[expected.var()], [expected.pdf(0.3)]])


def random_problem(seed, N, M, known):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(M, M))
    m_0, S_0 = rng.normal(size=M), root @ root.T + np.eye(M)
    prior = KnownNoise(m_0, S_0, 2.5) if known else NormalGamma(m_0, S_0, 1.5, 0.7)
    return Model(LinearBasis(M), prior), rng.normal(size=(N, M)), rng.normal(size=N)


problems = st.builds(
    random_problem, st.integers(0, 999), st.integers(1, 12), st.integers(1, 6), st.booleans()
)


@given(problems)
def test_agrees_with_the_printed_formulas(problem):
    model, Phi, t = problem
    prior, posterior = model.prior, fit(*problem)
    beta, precision = getattr(prior, "beta", 1), np.linalg.inv(prior.S_0)
    S = np.linalg.inv(precision + beta * Phi.T @ Phi)
    assert_allclose(posterior.S_N, S, atol=1e-10)
    assert_allclose(posterior.m_N, S @ (precision @ prior.m_0 + beta * Phi.T @ t), atol=1e-10)
    C = np.eye(len(t)) / beta + Phi @ prior.S_0 @ Phi.T
    if isinstance(prior, KnownNoise):
        marginal = stats.multivariate_normal(Phi @ prior.m_0, C)
    else:
        marginal = stats.multivariate_t(Phi @ prior.m_0, C * prior.b_0 / prior.a_0, 2 * prior.a_0)
    assert posterior.log_evidence == pytest.approx(marginal.logpdf(t))


@given(problems, st.integers(1, 5))
def test_updating_from_no_data_equals_the_batch(problem, block):
    model, Phi, t = problem
    posterior, batch = fit(model, [], []), fit(*problem)
    assert_allclose(posterior.S_N, model.prior.S_0)
    assert posterior.log_evidence == pytest.approx(0, abs=1e-12)
    for start in range(0, len(t), block):
        posterior = posterior.update(Phi[start : start + block], t[start : start + block])
    assert_allclose(posterior.m_N, batch.m_N, atol=1e-10)
    assert_allclose(posterior.cov, batch.cov, atol=1e-10)
    assert posterior.log_evidence == pytest.approx(batch.log_evidence)


def assert_equals_refits(model, x, t):
    held_out = leave_one_out(fit(model, x, t), x, t)
    for n in range(len(t)):
        refit = fit(model, np.delete(x, n, 0), np.delete(t, n)).predict(x[n : n + 1])
        assert held_out.dof == refit.dof
        assert held_out.scale[n] == pytest.approx(refit.scale[0], rel=1e-6)
        assert held_out.mean[n] == pytest.approx(refit.mean[0], abs=1e-6 * refit.scale[0])


@given(problems)
def test_leave_one_out_equals_refitting(problem):
    assert_equals_refits(*problem)


def test_leave_one_out_where_each_point_decides_its_own_fit():
    assert_equals_refits(*sine(5, alpha=1e-10, beta=1e6))


def test_a_column_of_targets_and_a_scalar_update():
    model, x, t = sine(20)
    assert_array_equal(fit(model, x[:, None], t[:, None]).m_N, fit(model, x, t).m_N)
    assert_allclose(fit(model, x[1:], t[1:]).update(x[0], t[0]).m_N, fit(model, x, t).m_N)


def test_long_data_stream_through_in_parts():
    model, x, t = sine(400_001, M=50, width=0.02)
    tracemalloc.start()
    posterior = fit(model, x, t)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    Phi = model.basis(x)
    assert peak < Phi.nbytes / 8
    m_N = np.linalg.solve(0.1 * np.eye(50) + 9 * Phi.T @ Phi, 9 * Phi.T @ t)
    assert_allclose(posterior.m_N, m_N, atol=1e-8)
    assert_allclose(posterior.predict(x).mean, Phi @ m_N, atol=1e-8)


def test_the_kernel_weights_the_targets_into_the_mean():
    model, x, t = sine(30)
    posterior, grid = fit(model, x, t), np.linspace(0, 1, 7)
    assert_allclose(equivalent_kernel(posterior, grid, x) @ t, posterior.predict(grid).mean)
    assert_allclose(equivalent_kernel(BY_HAND, [[1, 2]], [[1, 2]]), 4 * 30 / 44)


def test_a_notebook_shows_the_weights():
    assert "<td>0.9091</td>" in BY_HAND._repr_html_()
