"""`check_numbers`. The right answers come from the book's formulas, written out here."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.linalg import inv
from scipy import stats
from sklearn.linear_model import BayesianRidge

from analytic import InputError
from compare import assert_agrees, check_numbers, nine_bases
from compare.report import figures
from tests.conftest import SEED
from tests.marking.answers import book, names, text

MODEL, X, t = nine_bases(20, SEED)
Phi, Phi_new = MODEL.basis(X), MODEL.basis(np.linspace(0, 1, 12))
m_N, S_N = book(Phi, t, 0.1, 9)
curve = Phi_new @ S_N @ Phi_new.T
QUESTION = {"Phi": Phi, "t": t, "alpha": 0.1, "beta": 9, "Phi_new": Phi_new}
ANSWERS = {
    "m_N": m_N,
    "S_N": S_N,
    "S_N_inv": 0.1 * np.eye(9) + 9 * Phi.T @ Phi,
    "mean": Phi_new @ m_N,
    "variance": np.diag(curve) + 1 / 9,
    "sd": np.sqrt(np.diag(curve) + 1 / 9),
    "cov": curve + np.eye(12) / 9,
    "curve_variance": np.diag(curve),
    "curve_sd": np.sqrt(np.diag(curve)),
    "log_evidence": stats.multivariate_normal(cov=10 * Phi @ Phi.T + np.eye(20) / 9).logpdf(t),
}


def checked(**changes):
    return check_numbers(**QUESTION | ANSWERS | changes)


@pytest.mark.parametrize("key", ANSWERS)
@pytest.mark.parametrize("factor", [1.001, -30, np.nan, np.inf])
def test_each_answer_is_judged_by_itself(key, factor):
    result = checked(**{key: factor * ANSWERS[key]})
    assert result.verdict == "disagree"
    assert result.answers == dict.fromkeys(ANSWERS, "right") | {key: "wrong"}
    assert check_numbers(**QUESTION, **{key: factor * ANSWERS[key]}).answers == {key: "wrong"}


AS_PEOPLE_HAVE_THEM = {
    "plain": {},
    "columns": {"t": t[:, None], "m_N": m_N[:, None], "sd": ANSWERS["sd"][:, None]},
    "complex": {"m_N": m_N + 1e-17j, "alpha": 0.1 + 0j},
    "rows": {"Phi": list(Phi), "t": t.tolist()},
    "matrix columns": {"Phi": [np.asmatrix(row).T for row in Phi], "S_N": np.asmatrix(S_N)},
    "transposed": {"Phi": Phi.T, "Phi_new": Phi_new.T},
    "frames": {"Phi": pd.DataFrame(Phi), "t": pd.Series(t), "S_N": pd.DataFrame(S_N)},
    "1 x 1": {"beta": np.array([[9]]), "log_evidence": np.full((1, 1), ANSWERS["log_evidence"])},
    "variances": {"alpha": None, "prior_variance": 10, "beta": None, "noise_variance": 1 / 9},
    "sds": {"alpha": None, "prior_sd": np.full(9, 10**0.5), "beta": None, "noise_sd": 1 / 3},
    "S_0": {"alpha": None, "S_0": 10 * np.eye(9), "m_0": np.zeros((9, 1))},
    "S_0_inv": {"alpha": None, "S_0_inv": np.eye(9) / 10},
    "single precision": {key: np.float32(value) for key, value in ANSWERS.items()},
    "six decimals": {key: np.round(value, 6) for key, value in ANSWERS.items()},
}


@pytest.mark.parametrize("form", AS_PEOPLE_HAVE_THEM)
def test_arrays_as_people_have_them(form):
    result = checked(**AS_PEOPLE_HAVE_THEM[form])
    assert (result.verdict, result.answers) == ("agree", dict.fromkeys(ANSWERS, "right")), result


def test_one_row_one_test_point_and_a_full_prior():
    m_0, S_0 = np.arange(9.0), np.eye(9) + 0.3
    S = inv(inv(S_0) + 9 * np.outer(Phi[0], Phi[0]))
    m = S @ (inv(S_0) @ m_0 + 9 * t[0] * Phi[0])
    question = {"Phi": Phi[0], "t": t[0], "beta": 9, "m_0": m_0, "Phi_new": Phi[1]}
    answers = {"m_N": m, "S_N": S, "mean": m @ Phi[1], "variance": 1 / 9 + Phi[1] @ S @ Phi[1]}
    for prior in ({"S_0": S_0}, {"S_0_inv": inv(S_0)}, {"prior_sd": np.linalg.cholesky(S_0)}):
        assert assert_agrees(**question, **prior, **answers) is None


def test_an_intercept_outside_phi():
    with_ones = np.column_stack([np.ones(20), Phi])
    m, S = book(with_ones, t, 0.1, 9)
    assert_agrees(Phi=Phi, t=t, alpha=0.1, beta=9, intercept="first", m_N=m, S_N=S)
    with pytest.raises(InputError, match='add intercept="first"'):
        check_numbers(Phi=Phi, t=t, alpha=0.1, beta=9, m_N=m)

    alpha = np.append(0, np.full(9, 0.1))  # flat on the intercept
    S = inv(np.diag(alpha) + 9 * with_ones.T @ with_ones)
    question = {"Phi": Phi, "t": t, "alpha": alpha, "beta": 9, "intercept": "first"}
    assert_agrees(**question, m_N=9 * S @ with_ones.T @ t, S_N=S)
    assert check_numbers(**question, m_N=m).verdict == "disagree"


def test_scikit_learn():
    ridge = BayesianRidge(tol=1e-8).fit(Phi, t + 5)
    result = check_numbers(
        **{"Phi": Phi, "t": t + 5, "Phi_new": Phi_new, "intercept": "centred", "fitted": True},
        **{"alpha": ridge.lambda_, "beta": ridge.alpha_, "m_N": ridge.coef_, "S_N": ridge.sigma_},
        mean=ridge.predict(Phi_new),
    )
    assert result.answers == dict.fromkeys(("m_N", "S_N", "mean", "fitted"), "right")


def test_a_square_phi_is_not_accused():
    square, targets = Phi[:9], t[:9]
    m, S = book(square, targets, 0.1, 9)
    question = {"t": targets, "alpha": 0.1, "beta": 9, "m_N": m, "S_N": S}
    assert_agrees(Phi=square, **question)
    assert_agrees(Phi=square.T, Phi_new=Phi_new.T, **question)
    result = check_numbers(Phi=square.T, **question)
    assert (result.verdict, "transpose" in result.explanation[0]) == ("inconclusive", True)
    assert check_numbers(Phi=square.T, **question | {"m_N": m / 9}).verdict == "disagree"


def evidence_fit(steps):
    alpha, beta = 1.0, 1.0
    for _ in range(steps):
        m, S = book(Phi, t, alpha, beta)
        gamma = 9 - alpha * np.trace(S)
        alpha, beta = gamma / (m @ m), (20 - gamma) / np.sum((t - Phi @ m) ** 2)
    variance = 1 / beta + np.diag(Phi_new @ S @ Phi_new.T)
    return QUESTION | {"alpha": alpha, "beta": beta, "m_N": m, "S_N": S, "variance": variance}


@pytest.mark.parametrize("without", [{}, {"S_N": None, "variance": None}])
def test_a_fit_may_be_one_step_behind(without):
    behind = evidence_fit(2) | without
    assert check_numbers(**behind).answers["m_N"] == "wrong"
    answers = check_numbers(**behind, fitted=True).answers
    assert {answers[key] for key in answers if key != "fitted"} == {"right"}
    assert (
        check_numbers(**behind | {"m_N": 1.01 * behind["m_N"]}, fitted=True).verdict == "disagree"
    )


@pytest.mark.parametrize(
    ("shortfall", "outcome"),
    [(8e-4, "right"), (1.3e-3, "inconclusive"), (0.08, "inconclusive"), (0.13, "wrong")],
)
def test_the_tolerance_on_hyperparameters(shortfall, outcome):
    """alpha is moved until the log evidence, by SciPy's density, is so far below its maximum."""
    from scipy.optimize import brentq

    best = evidence_fit(500)

    def log_evidence(factor):
        cov = Phi @ Phi.T / (factor * best["alpha"]) + np.eye(20) / best["beta"]
        return stats.multivariate_normal(cov=cov).logpdf(t)

    factor = brentq(lambda f: log_evidence(1) - log_evidence(f) - shortfall, 1, 5)
    result = check_numbers(
        Phi=Phi, t=t, alpha=factor * best["alpha"], beta=best["beta"], fitted=True
    )
    assert result.answers == {"fitted": outcome}


def test_one_slip_is_named_once_and_from_predictions_alone():
    mean = Phi_new @ m_N / 9
    result = checked(m_N=m_N / 9, mean=mean)
    assert (names(result), result.answers["mean"]) == (["beta-missing-from-mean"], "wrong")
    assert names(check_numbers(**QUESTION, mean=mean)) == ["beta-missing-from-mean"]
    assert names(check_numbers(**QUESTION, m_N=book(Phi, t, 10, 9)[0]))[0] == "alpha-as-variance"


def test_it_says_what_a_1_can_hide():
    m, _ = book(Phi, t, 1, 9)
    assert "With alpha at 1" in text(check_numbers(Phi=Phi, t=t, alpha=1, beta=9, m_N=m))
    assert "look alike" not in text(checked())


def test_raw_years_hide_no_mistake(rng):
    """The condition number is 1e13 as it stands, and 4e4 once the columns are scaled."""
    years = np.vander(np.arange(1950.0, 2020), 2)
    m, S = book(years, targets := rng.normal(300, 1, 70), 1e-6, 2)
    question = {"Phi": years, "t": targets, "alpha": 1e-6, "beta": 2}
    assert_agrees(**question, m_N=m, S_N=S)
    assert check_numbers(**question, m_N=m, S_N=1.01 * S).verdict == "disagree"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"Sn": S_N}, "no keyword 'Sn'"),
        ({"prior_sd": 3}, "alpha and prior_sd both give the prior"),
        ({"noise_sd": 3}, "beta and noise_sd both give the noise"),
        ({"a_0": 1, "b_0": 1}, "both give the noise"),
        ({"a_0": 1}, "go together"),
        ({"beta": None}, "noise is missing"),
        ({"t": None}, "t is missing"),
        ({"t": t[1:]}, r"shape \(20, 9\), but t has 19"),
        ({"Phi_new": None}, "needs Phi_new"),
        ({"variance": ANSWERS["cov"]}, "its diagonal"),
        ({"m_N": m_N + 1j}, "imaginary"),
        ({"m_N": "abc"}, "real numbers"),
        ({"a_N": 3}, "noise is known"),
        ({"alpha": np.arange(1, 10), "fitted": True}, "one number for the prior"),
        ({"alpha": -1}, "positive"),
        ({"intercept": True}, "intercept must be"),
        (dict.fromkeys(ANSWERS), "no answer to check"),
    ],
)
def test_bad_input(changes, cause):
    with pytest.raises(InputError, match=cause):
        checked(**changes)


def test_it_is_silent_and_imports_nothing_heavy():
    code = (
        "import sys, compare; "
        "compare.assert_agrees(Phi=[[1.0], [1.0]], t=[1, 2], alpha=2, beta=4, m_N=1.2, S_N=0.1); "
        "sys.exit(bool({'pymc', 'pytensor', 'arviz', 'matplotlib', 'pandas'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_the_authors_band_is_laid_over_the_draws():
    result = check_numbers(**QUESTION, variance=np.diag(curve), sample=True, seed=SEED)
    assert (result.verdict, result.blame, names(result)) == (
        "disagree",
        "formula",
        ["noise-left-out"],
    )
    assert result.sampling.failed == {"observation band"}
    assert np.allclose(result.bands.exact.observation.var, np.diag(curve))
    assert "Claimed mean" in [line.get_label() for line in figures.overlay(result).axes[0].lines]
    assert "data:image/png" in result._repr_html_()
    right = check_numbers(Phi=Phi, t=t, alpha=0.1, beta=9, m_N=m_N, sample=True, seed=SEED)
    assert (right.verdict, "data:image/png" in right._repr_html_()) == ("agree", True)


def test_a_flat_prior_accuses_nobody():
    model, x, t = nine_bases()
    Phi = model.basis(x)
    S_N = np.linalg.inv(9 * Phi.T @ Phi)
    result = check_numbers(Phi=Phi, t=t, alpha=0, beta=9, m_N=9 * S_N @ Phi.T @ t, S_N=S_N)
    assert result.verdict == "agree", result


def test_a_square_phi_new_may_lie_either_way():
    model, x, t = nine_bases()
    Phi = model.basis(x)
    mean = Phi[:9] @ np.linalg.solve(np.eye(9) / 90 + Phi.T @ Phi, Phi.T @ t)
    given = {"Phi": Phi, "t": t, "alpha": 0.1, "beta": 9}
    verdicts = [
        check_numbers(**given, Phi_new=new, mean=claimed).verdict
        for new, claimed in ((Phi[:9], mean), (Phi[:9].T, mean), (Phi[:9], mean + 1))
    ]
    assert verdicts == ["agree", "inconclusive", "disagree"]


def test_a_wrong_mean_does_not_accuse_a_rounded_covariance():
    t, Phi = np.sin(np.linspace(1990, 2020, 30)), np.vander(np.linspace(0, 13, 30), 10, True)
    S_N = np.linalg.inv(0.1 * np.eye(10) + 9 * Phi.T @ Phi)
    answers = check_numbers(Phi=Phi, t=t, alpha=0.1, beta=9, m_N=S_N @ Phi.T @ t, S_N=S_N).answers
    assert answers["m_N"] == "wrong" != answers["S_N"]
