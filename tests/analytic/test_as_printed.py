"""The book's formulas and the QR route, each against the other; and a basis of one's own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from analytic import FunctionBasis, Model, NormalGamma, as_printed, fit, model_to_dict
from tests.conftest import SEED, sine

MODEL, X, T = sine(20)
PHI = as_printed.gaussian_basis(X, np.linspace(0, 1, 9), 0.1)
M_0, S_0 = np.linspace(-1, 1, 9), np.eye(9) + 0.3
UNKNOWN = fit(Model(MODEL.basis, NormalGamma(M_0, S_0, 2, 0.5)), X, T)


def test_known_noise():
    exact = fit(MODEL, X, T)
    m_N, S_N = as_printed.posterior(PHI, T, np.zeros(9), 10 * np.eye(9), 9)
    assert_allclose(MODEL.basis(X), PHI)
    assert_allclose(np.vstack([exact.m_N, exact.S_N]), np.vstack([m_N, S_N]), atol=1e-11)
    predictive = exact.predict(X)
    assert_allclose([predictive.mean, predictive.var], as_printed.predictive(PHI, m_N, S_N, 9))
    assert exact.log_evidence == pytest.approx(as_printed.log_evidence(PHI, T, 0.1, 9))


def test_unknown_noise():
    printed = as_printed.unknown_noise_posterior(PHI, T, M_0, S_0, 2, 0.5)
    for ours, theirs in zip(
        (UNKNOWN.m_N, UNKNOWN.S_N, UNKNOWN.a_N, UNKNOWN.b_N), printed, strict=True
    ):
        assert_allclose(ours, theirs, atol=1e-11)


def test_densities_against_scipy():
    m_N, S_N, a_N, b_N = as_printed.unknown_noise_posterior(PHI, T, M_0, S_0, 2, 0.5)
    w, beta = m_N + 0.1, 3.0
    joint = stats.multivariate_normal(m_N, S_N / beta).logpdf(w) + stats.gamma(
        a_N, scale=1 / b_N
    ).logpdf(beta)
    assert_allclose(UNKNOWN.distribution.log_density(np.append(w, beta)[None]), joint)
    marginal = stats.multivariate_t(m_N, S_N * b_N / a_N, 2 * a_N).logpdf(w)
    assert_allclose(UNKNOWN.distribution.weights.log_density(w[None]), marginal)


@pytest.mark.parametrize(
    "exact", [fit(MODEL, X, T).distribution, UNKNOWN.distribution, UNKNOWN.distribution.weights]
)
def test_right_draws_are_carried_to_standard_normals(exact):
    """Limits of 5.5 standard errors, and p above 1e-6: false alarms in under 1e-4 of seeds."""
    draws = exact.sample(20_000, SEED)
    white = exact.whiten(draws)
    assert np.abs(np.corrcoef(white.T) - np.eye(len(exact.names))).max() < 5.5 / 20_000**0.5
    for z in (white, exact.standardise(draws)):
        assert stats.kstest(z, "norm").pvalue.min() > 1e-6


def test_a_function_basis_is_a_basis_like_any_other():
    basis = FunctionBasis(lambda x: as_printed.gaussian_basis(x, np.linspace(0, 1, 9), 0.1), 9)
    model = Model(basis, MODEL.prior)
    assert_allclose(fit(model, X, T).S_N, as_printed.posterior(PHI, T, M_0, 10 * np.eye(9), 9)[1])
    with pytest.raises(ValueError, match="cannot be stored"):
        model_to_dict(model)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: np.ones((9, len(x))), r"shape \(N, 9\)"),
        (lambda x: np.full((len(x), 9), np.nan), "NaN"),
        (lambda x: np.vander(x - x.mean(), 9), "other points"),
    ],
)
def test_a_function_that_is_no_basis_is_refused(function, cause):
    with pytest.raises(ValueError, match=cause):
        fit(Model(FunctionBasis(function, 9), MODEL.prior), X, T)
