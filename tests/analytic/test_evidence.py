import numpy as np
import pytest
from scipy import stats

from analytic import GaussianBasis, LinearBasis, PolynomialBasis, as_printed, maximise_evidence
from tests.conftest import sine


def test_mcycle(shared):
    x, t = np.loadtxt(shared / "mcycle.csv", delimiter=",", skiprows=1).T
    best = maximise_evidence(GaussianBasis(np.linspace(0, 60, 9), 7.5), x, t)
    assert best.status == "converged"
    expected = (8.39236793708e-6, 1.86913361822e-3, -635.349609816)
    assert (best.alpha, best.beta, best.log_evidence) == pytest.approx(expected, rel=1e-9)


def test_co2_has_a_local_maximum_to_avoid(shared):
    x, t = np.loadtxt(shared / "co2_mm_mlo.csv", delimiter=",", skiprows=52, usecols=(2, 3)).T
    best = maximise_evidence(PolynomialBasis(2), x, t)
    assert best.log_evidence == pytest.approx(-1752.905, abs=1e-3)


def test_no_point_of_a_grid_is_better():
    model, x, t = sine(25)
    best, Phi = maximise_evidence(model.basis, x, t), model.basis(x)

    def evidence(alpha, beta):
        return stats.multivariate_normal(cov=np.eye(25) / beta + Phi @ Phi.T / alpha).logpdf(t)

    assert evidence(best.alpha, best.beta) == pytest.approx(best.log_evidence)
    factors = [0.01, 0.3, 0.99, 1.01, 3, 100]
    rivals = [evidence(best.alpha * a, best.beta * b) for a in factors for b in factors]
    assert max(rivals) < best.log_evidence


X = np.linspace(-1, 1, 20)


@pytest.mark.parametrize(
    ("basis", "x", "t", "status"),
    [
        (PolynomialBasis(2), X, 1 + X - X**2, "noise-free"),
        (PolynomialBasis(2), X + 2000, 3 + 0.5 * (X + 2000), "noise-free"),
        (LinearBasis(2), np.column_stack([X, X]), 2 * X, "noise-free"),
        (PolynomialBasis(1), X, (-1.0) ** np.arange(20), "pure noise"),
        (PolynomialBasis(1), X, np.full(20, 4.0), "constant t"),
        (PolynomialBasis(1), [0.5], [1.0], "too few points"),
    ],
)
def test_cases_with_no_maximum_are_named(basis, x, t, status):
    assert maximise_evidence(basis, x, t).status == status


def test_the_posterior_at_the_maximum_takes_no_second_pass(monkeypatch):
    model, x, t = sine(30)
    best = maximise_evidence(model.basis, x, t)
    m_N, S_N = as_printed.posterior(
        model.basis(x), t, np.zeros(9), np.eye(9) / best.alpha, best.beta
    )
    with pytest.raises(ValueError, match="constant t"):
        maximise_evidence(model.basis, x, 0 * t).fit()
    monkeypatch.setattr(type(model.basis), "fill", None)
    np.testing.assert_allclose(
        np.vstack([best.fit().m_N, best.fit().S_N]), np.vstack([m_N, S_N]), atol=1e-10
    )
