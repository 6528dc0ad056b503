"""Names decide meaning, and a name that cannot be read accuses nobody."""

import functools

import numpy as np
import pytest
from numpy.linalg import inv
from scipy import stats

from analytic import InputError
from compare import check_solution
from tests.conftest import SEED
from tests.marking.answers import book, defined, names, text

BODY = "def posterior({}):\n    return book({})"


@pytest.mark.parametrize(
    ("signature", "call", "verdict"),
    [
        ("beta, alpha, y, X", "X, y, alpha, beta", "agree"),
        ("X, y, *, prior_var, noise_var", "X, y, 1 / prior_var, 1 / noise_var", "agree"),
        ("X, y, /, sigma_w, sigma", "X, y, sigma_w**-2, sigma**-2", "agree"),
        ("Φ, t, α, β, verbose=False", "Φ, t, α, β", "agree"),  # noqa: RUF001
        ("X, y, alpha, noise_var", "X, y, alpha, noise_var", "disagree"),
        ("X, y, alpha, beta", "X, y, alpha, 1 / beta", "disagree"),
        ("A, v, lam, tau", "A, v, lam, tau", "agree"),  # the documented order
        ("X, y, alpha, beta, normalize=True", "X, y - normalize * y.mean(), alpha, beta", "agree"),
        ("M, w, lam, alpha", "M, w, lam, alpha", "agree"),
        ("X, y, a, b, mean=0, order='C'", "X.copy(order), y + mean, a, b", "agree"),
        ("A, v, alpha, beta", "A, v, alpha, 1 / beta", "disagree"),
        ("X, y, alpha, sig", "X, y, alpha, sig**-2", "inconclusive"),
        ("sig, X, y, alpha", "X, y, alpha, sig**-2", "inconclusive"),
        ("X, y, alpha, tol=0, sig=1", "X, y, alpha, sig**-2", "inconclusive"),
    ],
)
def test_parameters(signature, call, verdict):
    function = defined(BODY.format(signature, call), "posterior")
    report = check_solution(function, SEED)
    assert report.verdict == verdict, report
    if verdict == "inconclusive":
        assert all(said in text(report) for said in ("`sig`", "check_numbers"))
        assert check_solution(function, SEED, roles={"sig": "noise_sd"}).verdict == "agree"


def test_a_role_overrides_the_table():
    function = defined(BODY.format("X, y, alpha, beta", "X, y, alpha, 1 / beta"), "posterior")
    report = check_solution(function, SEED, roles={"beta": "noise_var"})
    assert report.verdict == "agree"
    assert "beta = noise_variance" in repr(report)
    with pytest.raises(InputError, match="'loudness', given for 'beta', is no role"):
        check_solution(function, roles={"beta": "loudness"})


@pytest.mark.parametrize(
    ("name", "verdict"), [("S_N_inv", "agree"), ("S_N", "disagree"), ("H", "inconclusive")]
)
def test_a_returned_precision_goes_by_its_name(name, verdict):
    source = f"def f(Phi, t, alpha, beta):\n m, _ = book(Phi, t, alpha, beta)\n {name} = inv(_)\n"
    function = defined(f"{source} return {name}, m.ravel()", "f")
    assert check_solution(function, SEED).verdict == verdict
    assert check_solution(function, SEED, roles={name: "precision"}).verdict == "agree"


@pytest.mark.parametrize(
    "ending",
    [
        "L = np.linalg.cholesky(S)\n return m, L",
        "means = [m] * len(t)\n return means, [S] * len(t)",
    ],
)
def test_a_factor_or_a_history_is_not_accused(ending):
    source = f"def f(Phi, t, alpha, beta):\n m, S = book(Phi, t, alpha, beta)\n {ending}"
    assert check_solution(defined(source, "f"), SEED).verdict == "inconclusive"


def test_a_mistake_is_told_in_the_codes_own_symbols():
    def posterior(X, y, prior_precision, noise_var):
        cov = inv(prior_precision * np.eye(X.shape[1]) + X.T @ X / noise_var)
        w = cov @ X.T @ y
        return w, cov

    [suspect] = check_solution(posterior, SEED).suspects
    assert "beta is missing from w. In this code, beta is (1 / noise_var)." in suspect
    assert "((1 / noise_var) * X.T @ y)" in suspect


def test_closures_partials_and_methods_run_in_this_process():
    calls = []

    def counted(Phi, t, alpha, beta, scale):
        calls.append(scale)
        return stats.multivariate_normal(*book(Phi, t, alpha, beta), allow_singular=True)

    class Solver:
        def __call__(self, design, targets, p, q):
            return book(design, targets, p, q)

    assert check_solution(functools.partial(counted, scale=3), SEED).verdict == "agree"
    assert set(calls) == {3}
    assert check_solution(Solver(), SEED).verdict == "agree"


def slope_first(x, y, alpha, beta):
    A = np.column_stack([x, np.ones(len(x))])
    return book(A, y, alpha, beta)


def cosines(x):
    return np.cos(np.multiply.outer(range(5), x))  # a column for each point


def own_basis(x, t, alpha, beta):
    return book(cosines(x).T, t, alpha, beta)


def by_sums(x, t, alpha, beta):
    S = inv(alpha * np.eye(2) + beta * np.array([[len(x), sum(x)], [sum(x), sum(x * x)]]))
    return beta * S @ [sum(t), sum(x * t)], S


def general_prior_on_a_line(x, t, m0, S0, beta):
    X = np.hstack([np.ones((len(x), 1)), x.reshape(-1, 1)])
    S = inv(inv(S0) + beta * X.T @ X)
    return S @ (inv(S0) @ m0 + beta * X.T @ t.reshape(-1, 1)), S


@pytest.mark.parametrize("function", [slope_first, own_basis, by_sums, general_prior_on_a_line])
def test_code_that_builds_its_own_design_matrix(function):
    assert check_solution(function, SEED).verdict == "agree"

    @functools.wraps(function)
    def slipped(**given):
        return function(**given | {"beta": 1 / given["beta"]})

    assert names(check_solution(slipped, SEED)) == ["beta-as-variance"]


def test_a_notebooks_globals_are_bound_and_put_back():
    source = "alpha, beta = 2.0, 25.0\n" + BODY.format("Phi, t", "Phi, t, alpha, beta")
    function = defined(source, "posterior")
    assert check_solution(function, SEED).verdict == "agree"
    assert (function.__globals__["alpha"], function.__globals__["beta"]) == (2.0, 25.0)


def test_an_attribute_of_unknown_name_is_asked_about():
    class Model:
        def __init__(self, M, alpha, beta):
            self.alpha, self.beta, self.cov = alpha, beta, np.eye(M) / alpha

        def fit(self, X, y):
            self.mean, self.wobble = book(X, y, self.alpha, self.beta)

    report = check_solution(Model, SEED)
    assert (report.verdict, "check_numbers" in text(report)) == ("inconclusive", True)
    assert check_solution(Model, SEED, roles={"wobble": "cov"}).verdict == "agree"
