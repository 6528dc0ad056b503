"""`exact_posterior` against answers found in other ways."""

import arviz as az
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from matplotlib.path import Path
from scipy import stats

from analytic import KnownNoise, Model, NormalGamma, PolynomialBasis, fit
from compare import exact_posterior
from compare.models import rows
from tests.conftest import SEED
from tests.models import zoo
from tests.models.reference import by_quadrature, gauss_legendre, log_half_cauchy, log_half_normal

x, y = zoo.line_data(seed=0)  # the references' ranges were chosen for these data
LINE = np.column_stack([np.ones_like(x), x])
EYE = np.eye(len(x))
NOISE_RANGE = np.geomspace(0.2, 6, 12)


def assert_matches(exact, names, reference, tolerance=1e-7):
    mean, sd, log_evidence = reference
    for summary, expected in ((exact.mean, mean), (exact.sd, sd)):
        found = np.concatenate([np.ravel(summary[name]) for name in names])
        assert np.abs((found - expected) / sd).max() < tolerance
    assert exact.log_evidence == pytest.approx(log_evidence, abs=tolerance)
    assert exact.error <= 1e-6


def test_known_noise_equals_the_closed_form():
    basis = PolynomialBasis(3)
    with pm.Model() as model:
        w = pm.Normal("w", 0, tau=2.0, shape=4)
        pm.Normal("t", pm.Data("Phi", basis(x)) @ w, tau=9.0, observed=y)
    exact, book = exact_posterior(model), fit(Model(basis, KnownNoise.isotropic(4, 2, 9)), x, y)
    np.testing.assert_allclose(exact.mean["w"], book.m_N, rtol=1e-10)
    np.testing.assert_allclose(exact.distribution.cov, book.S_N, rtol=1e-10)
    np.testing.assert_allclose(exact.quantile(0.975)["w"], book.weights.interval()[1], rtol=1e-9)
    assert exact.log_evidence == pytest.approx(book.log_evidence, rel=1e-11)


def test_normal_gamma_equals_the_closed_form():
    basis, m_0, S_0 = PolynomialBasis(1), np.array([1.0, -1]), np.array([[4.0, 1], [1, 2]])
    with pm.Model() as model:
        beta = pm.Gamma("beta", 2.0, 0.5)
        pm.Deterministic("sigma", beta**-0.5)
        w = pm.MvNormal("w", m_0, cov=S_0 / beta)
        pm.Normal("t", basis(x) @ w, tau=beta, observed=y)
    exact, book = exact_posterior(model), fit(Model(basis, NormalGamma(m_0, S_0, 2, 0.5)), x, y)
    np.testing.assert_allclose(exact.mean["w"], book.m_N, rtol=1e-10)
    np.testing.assert_allclose(exact.distribution.cov, book.cov, rtol=1e-10)
    np.testing.assert_allclose(exact.quantile(0.975)["w"], book.weights.interval()[1], rtol=1e-9)
    assert exact.log_evidence == pytest.approx(book.log_evidence, rel=1e-11)
    gamma = stats.gamma(book.a_N, scale=1 / book.b_N)
    assert exact.mean["beta"] == pytest.approx(gamma.mean(), rel=1e-10)
    assert exact.sd["beta"] == pytest.approx(gamma.std(), rel=1e-10)
    assert exact.quantile(0.05)["beta"] == pytest.approx(gamma.ppf(0.05), rel=1e-6)
    assert exact.quantile(0.05)["sigma"] == pytest.approx(gamma.ppf(0.95) ** -0.5, rel=1e-6)
    draws = exact.distribution.sample(5, SEED)
    expected = [
        stats.multivariate_normal.logpdf(row[:2], book.m_N, book.S_N / row[2])
        + gamma.logpdf(row[2])
        for row in draws
    ]
    np.testing.assert_allclose(exact.distribution.log_density(draws), expected, atol=1e-9)


NOISE_PRIORS = {
    "half normal": (lambda: pm.HalfNormal("s", 2), stats.halfnorm(scale=2)),
    "inverse gamma": (lambda: pm.InverseGamma("s", 3, 2), stats.invgamma(3, scale=2)),
    "uniform": (lambda: pm.Uniform("s", 0, 50), stats.uniform(0, 50)),
    "normal": (lambda: pm.Normal("s", 1, 0.5), stats.norm(1, 0.5)),
}


@pytest.mark.parametrize("prior", NOISE_PRIORS)
def test_one_scale_matches_another_quadrature(prior):
    declare, density = NOISE_PRIORS[prior]
    with pm.Model() as model:
        s = declare()
        pm.Normal("y", pm.Normal("a", 0, 10) + pm.Normal("b", 0, 5) * x, s, observed=y)
    reference = by_quadrature(
        lambda s: (LINE, y, np.diag([100, 25]), s**2 * EYE, density.logpdf(s)), [NOISE_RANGE]
    )
    assert_matches(exact_posterior(model), ["a", "b", "s"], reference)


@pytest.mark.parametrize("centred", [True, False])
def test_eight_schools_in_both_forms(centred):
    def pieces(tau):  # the weights are mu, then theta
        S_0 = 25 + np.diag([0] + [tau**2] * 8)
        noise = np.diag(zoo.SCHOOL_SDS**2)
        return np.eye(9)[1:], zoo.SCHOOL_EFFECTS, S_0, noise, log_half_cauchy(tau, 5)

    reference = by_quadrature(pieces, [[0, *np.geomspace(1, 3000, 16)]])
    assert_matches(exact_posterior(zoo.eight_schools(centred)), ["mu", "theta", "tau"], reference)


def test_two_scales_match_another_quadrature_in_both_forms():
    g, x, y = zoo.group_data(seed=0)
    Phi = np.column_stack([np.eye(6)[g], x])

    def pieces(tau, sigma):
        S_0 = np.zeros((7, 7))
        S_0[:6, :6], S_0[6, 6] = 100 + tau**2 * np.eye(6), 25
        return Phi, y, S_0, sigma**2 * np.eye(len(y)), log_half_normal(tau, 2) - sigma

    reference = by_quadrature(pieces, [[0, 0.3, 0.7, 1.5, 3, 6, 14], np.geomspace(0.2, 3, 7)])
    for centred in (True, False):
        exact = exact_posterior(zoo.grouped(g, x, y, centred))
        assert_matches(exact, ["a", "b", "tau", "sigma"], reference)


def test_a_scale_that_does_more_than_multiply():
    known = np.linspace(0.1, 0.8, len(x))
    with pm.Model() as model:
        s = pm.HalfNormal("s", 2)
        mean = LINE @ pm.Normal("w", 0, 10, shape=2)
        pm.Normal("y", mean, pt.sqrt(known**2 + s**2), observed=y)
    reference = by_quadrature(
        lambda s: (LINE, y, 100 * np.eye(2), np.diag(known**2 + s**2), log_half_normal(s, 2)),
        [[0, 0.1, *NOISE_RANGE]],
    )
    assert_matches(exact_posterior(model), ["w", "s"], reference)


def test_a_slope_that_must_be_positive_is_a_second_scale():
    with pm.Model() as model:
        b, s = pm.HalfNormal("b", 5), pm.HalfNormal("s", 2)
        pm.Normal("y", pm.Normal("a", 0, 10) + b * x, s, observed=y)

    def pieces(b, s):
        log_prior = log_half_normal(b, 5) + log_half_normal(s, 2)
        return LINE[:, :1], y - b * x, 100 * np.eye(1), s**2 * EYE, log_prior

    reference = by_quadrature(pieces, [[0.5, 1.5, 1.8, 2, 2.2, 2.5, 3.5], NOISE_RANGE[::2]])
    assert_matches(exact_posterior(model), ["a", "b", "s"], reference, 1e-6)


def test_correlated_noise():
    lags = np.abs(np.subtract.outer(np.arange(len(x)), np.arange(len(x))))
    with pm.Model() as model:
        rho = pm.Uniform("rho", -1, 1)
        pm.MvNormal("y", LINE @ pm.Normal("w", 0, 10, shape=2), 0.5 * rho**lags, observed=y)
    reference = by_quadrature(
        lambda rho: (LINE, y, 100 * np.eye(2), 0.5 * rho**lags, np.log(0.5)),
        [np.linspace(-1, 1, 15)],
    )
    assert_matches(exact_posterior(model), ["w", "rho"], reference)


def test_normal_variables_may_be_log_scales():
    g, _, y = zoo.group_data(seed=0)
    with pm.Model() as logs:
        tau, sigma = pt.exp(pm.Normal("log_tau")), pt.exp(pm.Normal("log_sigma"))
        a = pm.Deterministic("a", pm.Normal("mu", 0, 10) + tau * pm.Normal("z", shape=6))
        pm.Normal("y", a[g], sigma * pt.ones_like(a[g]), observed=y)
    with pm.Model() as plain:
        a = pm.Normal("a", pm.Normal("mu", 0, 10), pm.LogNormal("tau"), shape=6)
        pm.Normal("y", a[g], pm.LogNormal("sigma"), observed=y)
    first, second = exact_posterior(logs), exact_posterior(plain)
    np.testing.assert_allclose(first.sd["a"], second.sd["a"], rtol=1e-8)
    assert first.log_evidence == pytest.approx(second.log_evidence, abs=1e-8)


def test_two_distant_peaks_are_both_counted():
    """Either the mean is far out in its prior and the noise small, or the noise is huge."""
    t = 100 + np.random.default_rng(0).normal(size=40)
    with pm.Model() as model:
        pm.Normal("t", pm.Normal("m", 0, 5.15), pm.HalfCauchy("s", 5), observed=t)
    reference = by_quadrature(
        lambda s: (
            np.ones((40, 1)),
            t,
            5.15**2 * np.eye(1),
            s**2 * np.eye(40),
            log_half_cauchy(s, 5),
        ),
        [np.geomspace(0.2, 1000, 40)],
    )
    exact = exact_posterior(model)
    assert exact.quantile(0.01)["s"] < 2 and exact.quantile(0.99)["s"] > 50
    assert_matches(exact, ["m", "s"], reference)


def test_a_moment_that_does_not_exist_is_not_a_number():
    with pm.Model() as model:  # beta's posterior is Gamma(1, b), so w is Student-t with 2 dof
        beta = pm.Gamma("beta", 0.5, 1)
        pm.Normal("t", pm.Normal("w", 0, tau=beta), tau=beta, observed=[3.0])
    exact = exact_posterior(model)
    assert exact.mean["w"] == pytest.approx(1.5, rel=1e-9)
    assert exact.sd["w"] == np.inf
    expected = stats.t.ppf(0.9, 2, 1.5, np.sqrt(3.25 / 2))
    assert exact.quantile(0.9)["w"] == pytest.approx(expected, rel=1e-7)


PUBLISHED = {
    "kidiq": {"beta": [25.799778, 0.609975], "sigma": 18.277474},
    "kilpisjarvi_mod": {"alpha": -61.01985, "beta": 0.01766049, "sigma": 1.131683},
    "eight_schools": {"mu": 4.3968, "tau": 3.5977},
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_posteriordb_means(shared, name):
    exact = exact_posterior(zoo.posteriordb(shared, name)[0])
    for variable, value in PUBLISHED[name].items():
        digits = 1e-5 if name == "eight_schools" else 1e-6
        np.testing.assert_allclose(exact.mean[variable], value, rtol=digits)
    if name == "kidiq":
        np.testing.assert_allclose(exact.sd["beta"], [5.924525, 0.058591], atol=5e-7)
        assert exact.log_evidence is None  # flat priors


def test_draws_have_the_exact_moments_and_arviz_takes_them():
    """A false alarm about 1 time in 5,000."""
    exact = exact_posterior(zoo.grouped(*zoo.group_data(), centred=False))
    draws = exact.sample(4000, SEED)
    for name in ("a", "z", "tau", "sigma"):
        assert np.abs((draws[name].mean(axis=0) - exact.mean[name]) / exact.sd[name]).max() < 0.07
        assert np.abs((draws[name] < exact.quantile(0.2)[name]).mean(axis=0) - 0.2).max() < 0.03
    idata = exact_posterior(zoo.eight_schools(False)).to_arviz(100, seed=SEED)
    assert "theta[A]" in az.summary(idata).index


def test_calibration_by_simulation():
    """The truth's place in each exact marginal is uniform. A false alarm 3 times in 1,000."""
    rng, x = np.random.default_rng(SEED), np.linspace(0, 1, 4)
    with pm.Model() as model:
        a, b = pm.Normal("a", 0, 10), pm.Normal("b", 0, 5)
        pm.Normal("y", a + b * x, pm.HalfNormal("sigma", 2), observed=pm.Data("t", np.zeros(4)))
    scores = []
    for _ in range(25):
        a, b, sigma = rng.normal(0, 10), rng.normal(0, 5), abs(rng.normal(0, 2))
        model.set_data("t", rng.normal(a + b * x, sigma))
        scores.append(exact_posterior(model).distribution.whiten(np.array([[a, b, sigma]]))[0])
    assert min(stats.kstest(column, "norm").pvalue for column in np.transpose(scores)) > 0.001


def test_odd_shapes_missing_values_and_later_changes_of_data():
    Y = np.column_stack([y, -y])
    with pm.Model() as model:
        W = pm.Normal("W", 0, 3, shape=(2, 2))
        pm.Normal("Y", pm.Data("X", LINE) @ W, 0.7, observed=Y)
        pm.Deterministic("square", W**2)
    exact = exact_posterior(model)
    model.set_data("X", 2 * LINE)
    m_N = np.linalg.solve(np.eye(2) / 9 + LINE.T @ LINE / 0.49, LINE.T @ Y / 0.49)
    np.testing.assert_allclose(exact.mean["W"], m_N, rtol=1e-10)
    assert list(exact.mean) == ["W"] and exact.sample(3)["square"].shape == (3, 2, 2)
    with pytest.raises(KeyError, match="'square' is nonlinear in 'W'"):
        exact.mean["square"]

    with pytest.warns(pm.exceptions.ImputationWarning):
        gappy = zoo.line(x, np.where(np.arange(len(y)) == 3, np.nan, y))
    dropped = zoo.line(np.delete(x, 3), np.delete(y, 3))
    assert exact_posterior(gappy).sd["b"] == pytest.approx(exact_posterior(dropped).sd["b"], 1e-9)


@pytest.mark.parametrize("funnel", [False, True])
def test_an_outline_holds_its_share(funnel):
    model = zoo.eight_schools(centred=True) if funnel else zoo.line(x + 1000, y)
    distribution = exact_posterior(model).distribution
    inside = Path(distribution.outline(0, 1, 0.5)).contains_points(
        distribution.sample(4000, SEED)[:, :2]
    )
    assert inside.mean() == pytest.approx(0.5, abs=0.032)  # 4 standard errors


def test_the_table_of_two_scales_has_the_right_cdfs():
    """With no data the posterior is the prior: a ~ Gamma(3, 2), and b given a ~ Gamma(2, a)."""
    with pm.Model() as model:
        pm.Normal("w", 0, pm.Gamma("b", 2, pm.Gamma("a", 3, 2)))
    distribution = exact_posterior(model).distribution
    draws = distribution.sample(500, SEED)
    _, a, b = draws.T
    expected = np.column_stack([stats.gamma.cdf(2 * a, 3), stats.gamma.cdf(a * b, 2)])
    found = stats.norm.cdf(distribution.whiten(draws)[:, 1:])
    assert np.abs(found - expected).max() < 1e-4


def test_the_reference_prior_gives_least_squares():
    """With p(w, ln sigma) flat, w is Student's t about least squares (Gelman et al., 14.2)."""
    with pm.Model() as model:
        pm.Normal("y", LINE @ pm.Flat("w", shape=2), pt.exp(pm.Flat("log_sigma")), observed=y)
    exact = exact_posterior(model)
    w, (squares,), *_ = np.linalg.lstsq(LINE, y)
    variances = np.diag(np.linalg.inv(LINE.T @ LINE)) * squares / (len(y) - 4)
    assert exact.mean["w"] == pytest.approx(w, rel=1e-7)
    assert exact.sd["w"] == pytest.approx(np.sqrt(variances), rel=1e-7)


def test_the_covariance_includes_how_the_mean_moves_with_the_hyperparameter():
    """In eight schools, a tenth of some variances comes from that movement alone."""
    exact = exact_posterior(zoo.eight_schools(centred=True)).distribution
    nodes, weights = gauss_legendre(np.append(0, np.geomspace(1e-3, 1e5, 80)))
    Phi, noise = np.eye(9)[1:], np.diag(zoo.SCHOOL_SDS**2)
    masses, means, squares = [], [], []
    for tau, weight in zip(nodes, weights, strict=True):
        S_0 = 25 + np.diag([0, *np.full(8, tau**2)])
        C = Phi @ S_0 @ Phi.T + noise
        gain = np.linalg.solve(C, Phi @ S_0).T
        likelihood = stats.multivariate_normal(cov=C).pdf(zoo.SCHOOL_EFFECTS)
        masses.append(weight * likelihood * np.exp(log_half_cauchy(tau, 5)))
        means.append(gain @ zoo.SCHOOL_EFFECTS)
        squares.append(S_0 - gain @ Phi @ S_0 + np.outer(means[-1], means[-1]))
    mean = np.average(means, axis=0, weights=masses)
    cov = np.average(squares, axis=0, weights=masses) - np.outer(mean, mean)
    np.testing.assert_allclose(exact.cov, cov, rtol=1e-5)


@pytest.mark.parametrize("factor", [1.0001, 3])
def test_a_model_that_is_misread_fails_its_own_density(monkeypatch, factor):
    right = rows.shorten
    monkeypatch.setattr(rows, "shorten", lambda matrix: factor * right(matrix))
    with pytest.raises(ValueError, match="its own log density is"):
        exact_posterior(zoo.line(*zoo.line_data()))
