"""More than two hyperparameters, other Gaussians, hard peaks, and predictions."""

from itertools import product

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from analytic import InputError
from benchmarks.models import varying_slopes
from compare import check_model, exact_posterior
from compare.models import exact as exact_module
from compare.models import peaks
from compare.report import figures
from tests.conftest import SEED
from tests.models import zoo

x, y = zoo.line_data()


def in_data_space(log_prior, pieces, axes):
    """By the trapezoid rule in ln sd, with dense covariances: ln p(t), and each mean and sd."""
    logs, means, variances = [], [], []
    for u in product(*axes):
        sds = np.exp(u)
        Phi, S_0, noise, t = pieces(sds)
        C = Phi @ S_0 @ Phi.T + np.diag(noise**2)
        solved = np.linalg.solve(C, np.column_stack([t, Phi @ S_0]))
        logs.append(-(t @ solved[:, 0] + np.linalg.slogdet(2 * np.pi * C)[1]) / 2)
        logs[-1] += log_prior(sds).sum() + sum(u)
        means.append([*S_0 @ Phi.T @ solved[:, 0], *sds])
        variances.append([*np.diag(S_0 - S_0 @ Phi.T @ solved[:, 1:]), *0 * sds])
    weights, means = softmax(logs), np.array(means)
    mean = weights @ means
    sd = np.sqrt(weights @ ((means - mean) ** 2 + variances))
    return logsumexp(logs) + sum(np.log(axis[1] - axis[0]) for axis in axes), mean, sd


@pytest.mark.parametrize("groups", [2, 3])
def test_a_reference_is_within_three_standard_errors_of_another_quadrature(groups):
    """A noise sd for each group, and the sd of their levels. The seeds are the library's own."""
    g, _, t = zoo.group_data(groups, each=8, seed=0)
    with pm.Model() as model:
        tau, sigma = pm.LogNormal("tau", 0, 0.7), pm.LogNormal("sigma", 0, 0.7, shape=groups)
        pm.Normal("t", pm.Normal("a", 0, tau, shape=groups)[g], sigma[g], observed=t)
    exact = exact_posterior(model)
    evidence, mean, sd = in_data_space(
        lambda s: -(np.log(s) ** 2) / 0.98 - np.log(s * 0.7 * np.sqrt(2 * np.pi)),
        lambda s: (np.eye(groups)[g], s[0] ** 2 * np.eye(groups), s[1:][g], t),
        [np.linspace(-1, 3.8, 15), *[np.linspace(-1.9, 1.7, 16)] * groups],
    )
    assert not exact.is_exact and 0 < exact.error <= 0.02
    assert f"standard error of at most {exact.error:.2g}" in repr(exact)
    found = exact.distribution
    errors = [*(found.mean - mean) / sd, *(found.sd - sd) / sd, exact.log_evidence - evidence]
    assert np.abs(errors).max() < 3 * exact.error


def test_a_centred_funnel_of_slopes_does_not_agree_and_the_non_centred_form_does():
    """The first held in all of 20 seeds, and with short steps the second fails in under 1%."""
    centred = check_model(varying_slopes(12, 150), seed=SEED)
    assert centred.verdict != "agree" and "neck of a funnel" in centred.explanation[0]
    result = check_model(varying_slopes(12, 150, centred=False), seed=SEED, target_accept=0.95)
    assert result.verdict == "agree", result
    assert "standard error" in " ".join(result.explanation)
    draws = result.posterior.sample(10_000, SEED)
    for factor in (1.03, 10):
        spoilt = draws | {"sigma": factor * draws["sigma"]}
        assert check_model(varying_slopes(12, 150, centred=False), spoilt).verdict == "disagree"


def test_cholesky_and_qr_give_the_same_posterior(monkeypatch):
    model = zoo.grouped(*zoo.group_data(groups=30))
    quick = exact_posterior(model)
    monkeypatch.setattr("compare.models.conditional.SMALL", 100)
    careful = exact_posterior(model).distribution
    assert np.abs((quick.distribution.mean - careful.mean) / careful.sd).max() < 1e-6
    assert np.abs(quick.distribution.sd / careful.sd - 1).max() < 1e-6


steps = np.arange(30)
COVARIANCES = {
    "ZeroSumNormal": (lambda: pm.ZeroSumNormal("f", 2.0, shape=30), 4 * (np.eye(30) - 1 / 30)),
    "GaussianRandomWalk": (
        lambda: pm.GaussianRandomWalk("f", sigma=0.5, init_dist=pm.Normal.dist(0, 3), shape=30),
        9 + 0.25 * np.minimum.outer(steps, steps),
    ),
    "AR": (
        lambda: pm.AR("f", [0.6], sigma=0.8, init_dist=pm.Normal.dist(0, 1), shape=30),
        0.6 ** np.abs(steps[:, None] - steps),
    ),
}


@pytest.mark.parametrize("name", COVARIANCES)
def test_gaussians_under_other_names(name):
    prior, S_0 = COVARIANCES[name]
    with pm.Model() as model:
        pm.Normal("y", prior(), 0.7, observed=y)
    exact, C = exact_posterior(model), S_0 + 0.49 * np.eye(30)
    assert exact.mean["f"] == pytest.approx(S_0 @ np.linalg.solve(C, y), abs=1e-6)
    assert exact.log_evidence == pytest.approx(stats.multivariate_normal(cov=C).logpdf(y))
    draws = {"f": exact.sample(2000, SEED)["f"][None]}
    assert check_model(model, draws).verdict == "agree"  # false alarms are at most 1%


def test_a_model_with_no_weight():
    """Flat priors on mu and ln sigma give Student's t about the sample mean."""
    with pm.Model() as model:
        pm.Normal("y", pm.Uniform("mu", -50.0, 50.0), pt.exp(pm.Flat("u")), observed=y)
    exact, right = exact_posterior(model), stats.t(29, y.mean(), stats.sem(y))
    assert (exact.mean["mu"], exact.sd["mu"]) == pytest.approx((right.mean(), right.std()))
    draws = exact.sample(4000, SEED)
    result = check_model(model, draws)
    assert result.verdict == "agree"  # false alarms are at most 1%
    assert figures.overlay(result).axes[1].get_xlabel() == "Observation"
    assert check_model(model, draws | {"mu": draws["mu"] + right.std() / 5}).verdict == "disagree"


def summed(log_density, grid):
    weights = softmax(log_density)
    return weights @ grid, logsumexp(log_density) + np.log(grid[1] - grid[0])


def test_a_slope_that_is_the_exponential_of_a_normal():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("a", 0, 3) + pt.exp(pm.Normal("b")) * x, 0.7, observed=y)
    b = np.linspace(0, 1.3, 500)
    given_b = stats.multivariate_normal(cov=9 + 0.49 * np.eye(30)).logpdf(
        y - np.exp(b)[:, None] * x
    )
    exact = exact_posterior(model)
    expected = summed(given_b + stats.norm.logpdf(b), b)
    assert (exact.mean["b"], exact.log_evidence) == pytest.approx(expected)


def test_a_student_t_intercept_on_long_data():
    t = np.random.default_rng(SEED).normal(3, 1, 400_000)
    with pm.Model() as model:
        pm.Normal("y", pm.StudentT("a", 3, mu=0, sigma=10), pm.HalfNormal("s"), observed=t)
    exact = exact_posterior(model)
    assert (exact.mean["a"], exact.sd["a"]) == pytest.approx((t.mean(), stats.sem(t)), 1e-4)


@pytest.mark.parametrize("seed", [0, 6])
def test_a_narrow_line_is_found_wherever_it_is(seed):
    rng, at = np.random.default_rng(seed), np.arange(0, 100, 0.1)

    def line(centre, exp=np.exp):
        return exp(-0.5 * ((at - centre) / 0.15) ** 2)

    strong, weak = rng.uniform(5, 95, 2)
    t = 2 * line(strong) + 1.4 * line(weak) + rng.normal(0, 0.2, at.size)
    with pm.Model() as model:
        mean = pm.Normal("A", 0, 5) * line(pm.Uniform("x0", 0.0, 100.0), pt.exp)
        pm.Normal("y", mean, 0.2, observed=t)
    grid = np.arange(0.0025, 100, 0.005)
    F = line(grid[:, None])
    precision = (F**2).sum(axis=1) / 0.04 + 0.04
    expected, _ = summed((F @ t / 0.04) ** 2 / precision / 2 - np.log(precision) / 2, grid)
    assert exact_posterior(model).mean["x0"] == pytest.approx(expected, abs=1e-4)


def spiked(spike):
    """The model, and the posterior's two Gaussians: their shares, means and variances."""
    means, variances = np.array([1.0, 0.0]), np.array([spike**2, 25])
    with pm.Model() as model:
        b = pm.NormalMixture("b", w=[0.5, 0.5], mu=means, sigma=variances**0.5)
        pm.Normal("y", b, 0.25, observed=0.8)
    shares = softmax(stats.norm.logpdf(0.8, means, np.sqrt(variances + 1 / 16)))
    after = 1 / (1 / variances + 16)
    return model, shares, after * (means / variances + 0.8 * 16), after


@pytest.mark.parametrize("spike", [0.05, 0.001])
def test_a_spike_in_a_prior_is_found(spike):
    model, shares, means, _ = spiked(spike)
    assert exact_posterior(model).mean["b"] == pytest.approx(shares @ means)


def test_draws_in_a_peak_that_the_search_missed_are_not_blamed(monkeypatch):
    model, shares, means, variances = spiked(0.001)
    rng, search = np.random.default_rng(SEED), peaks.find_peaks
    part = rng.choice(2, 4000, p=shares)
    broad = [peaks.Peak(means[1:], variances[1:] ** 0.5, -3.0)]
    monkeypatch.setattr(exact_module, "find_peaks", lambda c, u: search(c, u) if len(u) else broad)
    assert exact_posterior(model).mean["b"] < 0.9
    result = check_model(model, {"b": rng.normal(means[part], variances[part] ** 0.5)})
    assert result.posterior.mean["b"] == pytest.approx(shares @ means)
    assert result.verdict == "agree"  # false alarms are at most 1%


def test_predictions_are_those_of_least_squares_under_flat_priors():
    with pm.Model() as model:
        mean = pm.Flat("a") + pm.Flat("b") * pm.Data("dose", x)
        pm.Normal("y", mean, pt.exp(pm.Flat("u")), observed=y)
    exact, new, line = exact_posterior(model), np.array([-1, 2.5, 9]), stats.linregress(x, y)
    s2 = np.sum((y - line.intercept - line.slope * x) ** 2) / 28
    leverage = 1 / 30 + (new - x.mean()) ** 2 / (30 * x.var())
    for noise in (False, True):
        right = stats.t(28, line.intercept + line.slope * new, np.sqrt(s2 * (noise + leverage)))
        found = exact.predict({"dose": new}, noise=noise)
        assert found.mean == pytest.approx(right.mean())
        assert found.sd == pytest.approx(right.std())
        assert found.quantile(0.975) == pytest.approx(right.ppf(0.975), rel=1e-5)
    with pytest.raises(InputError, match=r"which are \['dose'"):
        exact.predict({"x": new})
    result = check_model(model, exact.sample(2000, SEED))
    assert figures.overlay(result).axes[1].get_xlabel() == "dose"
