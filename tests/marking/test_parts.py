"""The other parts. Each test takes right code, and plants one change in its text.

The draws' test has a false-alarm rate of 1e-6 for each problem; the rest are deterministic.
"""

# ruff: noqa: E501 (a case reads best on one line)

import re

import numpy as np
import pytest

from analytic import as_printed
from compare import check_solution
from tests.conftest import SEED
from tests.marking.answers import defined, names, text

SOURCES = {
    "basis": """
def gaussian_basis(x, mu, s):
    return np.exp(-((x - mu) ** 2) / (2 * s**2))
""",
    "predictive": """
def predict(Phi, m, S, beta):
    var = 1 / beta + np.diag(Phi @ S @ Phi.T)
    return Phi @ m, var
""",
    "evidence": """
def log_evidence(Phi, t, alpha, beta):
    (N, M), (m, S) = Phi.shape, book(Phi, t, alpha, beta)
    E = beta / 2 * np.sum((t - Phi @ m) ** 2) + alpha / 2 * m @ m
    log_det = np.linalg.slogdet(inv(S))[1]
    return M / 2 * np.log(alpha) + N / 2 * np.log(beta) - E - log_det / 2 - N / 2 * np.log(2 * np.pi)
""",
    "hyperparameters": """
def empirical_bayes(Phi, t):
    alpha, beta = 1.0, 1.0
    for _ in range(60):
        m, S = book(Phi, t, alpha, beta)
        lam = np.linalg.eigvalsh(beta * Phi.T @ Phi)
        gamma = np.sum(lam / (alpha + lam))
        alpha, beta = gamma / (m @ m), (len(t) - gamma) / np.sum((t - Phi @ m) ** 2)
    return alpha, beta
""",
    "draws": """
def sample_posterior(mean, cov, n_samples, rng):
    L = np.linalg.cholesky(cov)
    return mean + rng.standard_normal((n_samples, len(mean))) @ L.T
""",
}


def marked(part, *changes):
    source = SOURCES[part]
    for right, wrong in zip(changes[::2], changes[1::2], strict=True):
        assert right in source
        source = source.replace(right, wrong)
    return check_solution(defined(source, source.split()[1].split("(")[0]), SEED)


@pytest.mark.parametrize(
    ("part", "changes"),
    [
        *((part, ()) for part in SOURCES),
        ("basis", ("mu, s)", "mu, s2)", "s**2", "s2")),
        ("basis", ("gaussian", "sigmoid", "np.exp(-((x - mu) ** 2) / (2 * s**2))", "1 / (1 + np.exp((mu - x) / s))")),
        ("basis", ("return np.exp", "return 1 / np.sqrt(2 * np.pi * s**2) * np.exp")),
        ("predictive", ("m, var", "m, np.sqrt(var)")),
        ("predictive", ("var =", "std =", "m, var", "m, std", "1 / beta + np.diag(Phi @ S @ Phi.T)", "(1 / beta + np.diag(Phi @ S @ Phi.T)) ** 0.5")),
        ("predictive", ("Phi", "x", "np.diag(x @ S @ x.T)", "x @ S @ x.T")),
        ("predictive", ("var", "cov", "1 / beta + np.diag", "np.eye(len(Phi)) / beta + ")),
        ("predictive", ("    var =", "    Phi, S = Phi.astype('f4'), S.astype('f4')\n    var =")),
        ("evidence", ("log_evidence", "neg_log_evidence", "return ", "return -(", "np.pi)", "np.pi))")),
        ("evidence", ("    (N, M)", "    Phi, t = Phi.astype('f4'), t.astype('f4')\n    (N, M)")),
        ("hyperparameters", ("return alpha, beta", "return {'noise_sd': beta**-0.5, 'alpha': alpha}")),
        ("draws", ("mean + rng.standard_normal((n_samples, len(mean))) @ L.T", "mean + L @ rng.normal(size=len(mean))", "n_samples, ", "")),
    ],
)  # fmt: skip
def test_right_code_is_right(part, changes):
    report = marked(part, *changes)
    assert (report.verdict, report.parts[part]) == ("agree", "right"), report


@pytest.mark.parametrize(
    ("part", "changes", "mistakes"),
    [
        ("basis", ("s**2", "s"), "width-not-squared"),
        ("basis", ("(2 * s**2)", "2 * s**2"), "width-multiplies"),
        ("basis", ("(2 * s**2)", "s"), "two-missing-from-exponent width-not-squared"),
        ("basis", ("2 * s", "2.01 * s"), ""),
        ("predictive", ("1 / beta + ", ""), "noise-left-out"),
        ("predictive", ("1 / beta", "beta"), "noise-added-as-beta"),
        ("predictive", ("1 / beta", "beta**-0.5"), "noise-added-as-sd"),
        ("predictive", ("1 / beta", "1"), "noise-added-as-one"),
        ("predictive", ("var", "sd"), "variance-as-sd"),
        ("predictive", ("    return", "    var = var**0.5\n    return"), "sd-as-variance"),
        ("predictive", ("np.diag", ""), "matrix-for-diagonal"),
        ("predictive", ("np.diag(Phi @ S @ Phi.T)", "np.sum(Phi @ S * Phi)"), "summed-over-points"),
        ("predictive", ("var", "cov", "1 / beta + np.diag", "np.eye(len(Phi)) * beta + "), "noise-added-as-beta"),
        ("predictive", ("var", "sd", "1 / beta + ", ""), "variance-as-sd noise-left-out"),
        ("predictive", ("1 / beta + ", "", "m, var", "m, np.sqrt(var)"), "noise-left-out"),
        ("predictive", ("1 / beta", "1.001 / beta"), ""),
        ("predictive", ("Phi @ m,", "Phi @ m + 0.01,"), ""),
        ("evidence", ("N / 2 * np.log(2", "M / 2 * np.log(2"), "m-for-n"),
        ("evidence", ("- log_det", "+ log_det"), "determinant-term-sign"),
        ("evidence", (" - N / 2 * np.log(2 * np.pi)", ""), "2-pi-term-missing"),
        ("evidence", (" + alpha / 2 * m @ m", "", "log_det / 2", "log_det"), "penalty-term-missing determinant-term-doubled"),
        ("evidence", ("    (N, M)", "    beta = 1 / beta\n    (N, M)"), "beta-as-variance"),
        ("evidence", ("- E", "- 1.001 * E"), ""),
        ("hyperparameters", ("beta * Phi.T", "Phi.T"), "eigenvalues-without-beta"),
        ("hyperparameters", ("(len(t) - gamma)", "len(t)"), "gamma-left-out-of-beta"),
        ("hyperparameters", ("np.sum(lam / (alpha + lam))", "len(m)"), "gamma-as-m"),
        ("hyperparameters", ("return alpha, beta", "return alpha, 1 / beta"), "noise-variance-returned"),
        ("hyperparameters", ("return alpha, beta", "return 1e12, beta"), ""),
        ("draws", ("L.T", "L"), "cholesky-transposed"),
        ("draws", ("L.T", "cov"), "covariance-as-factor"),
        ("draws", ("@ L.T", "* np.diag(cov) ** 0.5"), "diagonal-only"),
        ("draws", ("mean + ", ""), "mean-left-out"),
        ("draws", ("L.T", "L.T * 1.08"), "covariance-factor"),
        ("draws", ("standard_normal(", "uniform(-(3**0.5), 3**0.5, "), "not-gaussian"),
        ("draws", ("standard_normal(", "random("), "uniform-for-normal"),
    ],
)  # fmt: skip
def test_a_planted_mistake_is_caught_and_named(part, changes, mistakes):
    report = marked(part, *changes)
    assert (report.parts[part], names(report)) == ("wrong", mistakes.split()), report
    assert mistakes or re.search("should be|peaks at", report.explanation[-1])


def test_the_report_says_which_an_unnamed_spread_was():
    assert "it is the sd" in text(marked("predictive", "m, var", "m, np.sqrt(var)"))
    assert "it is the variance" in text(
        marked("predictive", "1 / beta + ", "", "m, var", "m, var + 1 / beta")
    )


def test_what_cannot_be_judged_is_inconclusive():
    near = marked("hyperparameters", "return alpha, beta", "return 1.1 * alpha, beta")
    chain = marked(
        "draws",
        "rng.standard_normal((n_samples, len(mean)))",
        "rng.standard_normal((n_samples // 50, len(mean))).repeat(50, 0)",
    )
    assert (near.verdict, chain.verdict) == ("inconclusive", "inconclusive")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ((", beta", "", "1 / beta + ", ""), "None of its names gives the noise"),
        (("beta):", "level=0.2):", "1 / beta", "level**2"), "None of its names gives the noise"),
        (("m, var", "m, Phi @ m - 2 * var**0.5, Phi @ m + 2 * var**0.5"), "several results"),
        (("Phi @ m, var", "np.random.normal(Phi @ m, var**0.5, (50, len(Phi)))"), "check_numbers"),
    ],
)
def test_a_prediction_that_may_mean_something_else_is_neither_accused_nor_passed(changes, said):
    report = marked("predictive", *changes)
    assert (report.verdict, said in text(report)) == ("inconclusive", True), report


def test_a_spread_named_as_the_curves_needs_no_noise():
    assert marked("predictive", ", beta", "", "1 / beta + ", "", "var", "f_var").verdict == "agree"


REGRESSION = """
class Regression:
    def __init__(self, alpha, beta):
        self.alpha, self.beta = alpha, beta

    def expand(self, x):
        return np.exp(-10 * (x[:, None] - np.linspace(0, 1, 5)) ** 2)

    def fit(self, x, y):
        Phi = self.expand(x)
        self.m, self.S = book(Phi, y, self.alpha, self.beta)

    def predict(self, x, return_cov=False):
        Phi = self.expand(x)
        if not return_cov:
            return Phi @ self.m
        return Phi @ self.m, Phi @ self.S @ Phi.T + np.eye(len(x)) / self.beta
"""
RBF = "np.exp(-10 * (x[:, None] - np.linspace(0, 1, 5)) ** 2)"


@pytest.mark.parametrize(
    ("old", "new", "posterior", "predictive", "mistakes"),
    [
        ("", "", "right", "right", ""),
        ("self.beta)\n", "self.beta)\n        self.std = np.std(y - Phi @ self.m)\n", "right", "right", ""),
        ("(0, 1, 5)", "(x.min(), x.max(), 5)", "right", "wrong", "basis-changed"),
        ("/ self.beta", "* 0", "right", "wrong", "noise-left-out"),
        ("return_cov", "both", "right", "absent", ""),
        (RBF, "x / (1 + x.std(axis=0))", "right", "wrong", "basis-changed"),
    ],
)  # fmt: skip
def test_a_class_with_its_own_basis(old, new, posterior, predictive, mistakes):
    assert old in REGRESSION
    report = check_solution(defined(REGRESSION.replace(old, new), "Regression"), SEED)
    found = report.parts["posterior"], report.parts["predictive"], names(report)
    assert found == (posterior, predictive, mistakes.split()), report


ESTIMATOR = """
class EvidenceRegression:
    def fit(self, X, y):
        self.alpha_, self.beta_ = 1.0, 1.0
        while True:
            self.coef_, self.sigma_ = book(X, y, self.alpha_, self.beta_)
            gamma = X.shape[1] - self.alpha_ * np.trace(self.sigma_)
            before = self.alpha_
            self.alpha_ = gamma / (self.coef_ @ self.coef_)
            self.beta_ = (len(y) - gamma) / np.sum((y - X @ self.coef_) ** 2)
            if abs(self.alpha_ / before - 1) < 1e-3:
                return self

    def predict(self, X, return_std=False):
        return X @ self.coef_, np.sqrt(1 / self.beta_ + np.sum(X @ self.sigma_ * X, axis=1))
"""


def test_an_estimator_that_tunes_itself_and_is_one_step_behind():
    report = check_solution(defined(ESTIMATOR, "EvidenceRegression"), SEED)
    right = [part for part, outcome in report.parts.items() if outcome == "right"]
    assert right == ["posterior", "predictive", "hyperparameters"], report


def test_an_estimators_last_step_hides_no_factor():
    slipped = ESTIMATOR.replace("return self", "self.sigma_ *= 1.005\n                return self")
    assert check_solution(defined(slipped, "EvidenceRegression"), SEED).verdict != "agree"


def test_one_slip_is_reported_once():
    slipped = ESTIMATOR.replace("return self", "self.sigma_ *= 2\n                return self")
    parts = check_solution(defined(slipped, "EvidenceRegression"), SEED).parts
    assert (parts["posterior"], parts["predictive"]) == ("wrong", "right")


def test_a_right_predictive_covariance_is_not_accused():
    def predict(Phi, m_N, S_N, beta):
        sigma2 = Phi @ S_N @ Phi.T + np.eye(len(Phi)) / beta
        return Phi @ m_N, sigma2

    assert check_solution(predict, SEED).verdict == "agree"


def test_the_templates_names_in_another_order_keep_their_meaning():
    def log_evidence(Phi, t, beta, alpha):
        return as_printed.log_evidence(Phi, t, alpha, beta)

    assert check_solution(log_evidence, SEED, parts="evidence").parts["evidence"] != "wrong"


def test_m_for_gamma_in_beta_alone_is_wrong():
    assert marked("hyperparameters", "(len(t) - gamma)", "(len(t) - len(m))").verdict == "disagree"
