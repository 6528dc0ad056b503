"""The posterior and its updates: wrong ones are caught and named, and right ones pass."""

import sys

import numpy as np
import pytest
from numpy.linalg import inv

from compare import assert_agrees, check_solution
from tests.conftest import SEED
from tests.marking.answers import book, defined, names, text


def changing_S(change):
    return lambda *problem: (book(*problem)[0], change(book(*problem)[1]))


BY_HAND = {
    "beta-as-variance": lambda P, t, a, b: book(P, t, a, 1 / b),
    "beta-as-sd": lambda P, t, a, b: book(P, t, a, 1 / b**2),
    "alpha-as-variance": lambda P, t, a, b: book(P, t, 1 / a, b),
    "alpha-as-sd": lambda P, t, a, b: book(P, t, 1 / a**2, b),
    "alpha-beta-swapped": lambda P, t, a, b: book(P, t, b, a),
    "both-as-variances": lambda P, t, a, b: book(P, t, 1 / a, 1 / b),
    "alpha-ignored": lambda P, t, a, b: book(P, t, 1, b),
    "beta-ignored": lambda P, t, a, b: book(P, t, a, 1),
    "alpha-hard-coded": lambda P, t, a, b: book(P, t, 2.0, b),
    "beta-hard-coded": lambda P, t, a, b: book(P, t, a, 25.0),
    "prior-scaled-by-noise": lambda P, t, a, b: book(P, t, a * b, b),
    "ridge-not-scaled-back": lambda P, t, a, b: book(P, t, a / b, 1),
    "prior-returned": lambda P, t, a, b: (np.zeros(P.shape[1]), np.eye(P.shape[1]) / a),
    "beta-missing-from-mean": lambda P, t, a, b: book(P, t / b, a, b),
    "beta-missing-from-covariance": lambda P, t, a, b: book(P, b * t, a, 1),
    "prior-left-out": lambda P, t, a, b: book(P, t, 0, b),
    "alpha-in-every-entry": lambda P, t, a, b: (
        b * inv(a + b * P.T @ P) @ P.T @ t,
        inv(a + b * P.T @ P),
    ),
    "data-counted-twice": lambda P, t, a, b: book(np.vstack([P, P]), np.tile(t, 2), a, b),
    "inverse-returned": changing_S(inv),
    "inverted-entry-by-entry": changing_S(lambda S: 1 / inv(S)),
    "diagonal-only": changing_S(lambda S: np.diag(np.diag(S))),
    "cholesky-transposed": changing_S(lambda S: np.linalg.cholesky(S).T @ np.linalg.cholesky(S)),
    "covariance-factor": changing_S(lambda S: 1.001 * S),
    "beta-factor": lambda P, t, a, b: book(P, t, a, b / 2),
    "alpha-factor": lambda P, t, a, b: book(P, t, 3 * a, b),
}


@pytest.mark.parametrize("name", BY_HAND)
def test_a_students_mistake_is_named_first(name):
    report = check_solution(BY_HAND[name], SEED)
    assert (report.verdict, names(report)[0]) == ("disagree", name)


@pytest.mark.parametrize(
    ("function", "pair"),
    [
        (lambda P, t, a, b: book(P, t / b, 1 / a, b), "alpha-as-variance beta-missing-from-mean"),
        (
            lambda P, t, a, b: changing_S(inv)(P, t / b, a, b),
            "beta-missing-from-mean inverse-returned",
        ),
    ],
)
def test_two_mistakes_are_both_named(function, pair):
    assert names(check_solution(function, SEED)) == pair.split()


def test_an_unknown_mistake_gets_a_problem_to_try_by_hand():
    report = check_solution(lambda P, t, a, b: (book(P, t, a, b)[0] + 0.25, book(P, t, a, b)[1]))
    assert (report.verdict, report.suspects) == ("disagree", [])
    given, outcome = report.details.marked[0].example.removeprefix("With ").split(": ")
    P, t, a, b = map(np.array, eval(f"dict({given})").values())
    expected = eval(outcome[:-1].removeprefix("m_N should be "))
    assert P.shape == (3, 2)
    assert expected == pytest.approx(book(P, t, a, b)[0], rel=1e-5)


def woodbury(Phi, t, alpha, beta):
    gain = Phi.T @ inv(Phi @ Phi.T / alpha + np.eye(len(t)) / beta) / alpha
    return (gain @ t)[:, None], (np.eye(Phi.shape[1]) - gain @ Phi) / alpha


def kalman(Phi, t, alpha, beta):
    m, S = np.zeros(Phi.shape[1]), np.eye(Phi.shape[1]) / alpha
    for phi, target in zip(Phi, t, strict=True):
        gain = S @ phi / (1 / beta + phi @ S @ phi)
        m, S = m + gain * (target - phi @ m), S - np.outer(gain, phi @ S)
    return m, S


def single(Phi, t, alpha, beta):
    Phi, t = Phi.astype(np.float32), t.astype(np.float32)
    S_N = inv(alpha * np.eye(Phi.shape[1], dtype=np.float32) + beta * Phi.T @ Phi)
    return beta * S_N @ Phi.T @ t, S_N


def single_by_cholesky(Phi, t, alpha, beta):
    from scipy.linalg import cho_factor, cho_solve

    Phi, t, eye = (a.astype(np.float32) for a in (Phi, t, np.eye(Phi.shape[1])))
    factor = cho_factor(alpha * eye + beta * Phi.T @ Phi)
    return cho_solve(factor, beta * Phi.T @ t), cho_solve(factor, eye)


RIGHT = {
    "Woodbury": woodbury,
    "Kalman": kalman,
    "single precision": single,
    "single precision, by Cholesky": single_by_cholesky,
    "a float32 Phi": lambda P, t, a, b: book(P.astype(np.float32), t, a, b),
    "data to 6 decimals": lambda P, t, a, b: book(P.round(6), t.round(6), a, b),
    "results to 6 decimals": lambda *p: tuple(part.round(6) for part in book(*p)),
    "jitter 1e-9": lambda P, t, a, b: book(P, t, a + 1e-9, b),
    "jitter 1e-6": lambda P, t, a, b: book(P, t, a + 1e-6, b),
    "jitter on S_N": changing_S(lambda S: S + 1e-6 * np.eye(len(S))),
    "S_N first": lambda *p: book(*p)[::-1],
    "a dict": lambda *p: dict(zip(("m_N", "S_N"), book(*p), strict=True)),
    "lists": lambda *p: [part.tolist() for part in book(*p)],
}


@pytest.mark.parametrize("name", RIGHT)
def test_right_code_is_not_accused(name):
    report = check_solution(RIGHT[name], SEED)
    assert report.verdict == "agree", report
    assert name != "jitter 1e-6" or "jitter of 1e-06" in text(report)


def test_single_precision_hides_no_mistake():
    assert "milder form" in text(check_solution(single, SEED))
    assert check_solution(lambda *p: (single(*p)[0], 1.01 * single(*p)[1])).verdict == "disagree"

    def negative_when_hard(Phi, t, alpha, beta):
        m, S = single(Phi, t, alpha, beta)
        return m, -S if Phi.shape[1] == 15 else S

    assert check_solution(negative_when_hard, SEED).verdict == "disagree"


def test_the_documented_report():
    report = assert_agrees(book, SEED)
    assert len(report.explanation) == 1
    assert [mark.outcome for mark in report.marks] == ["right"] * 9
    assert report.explanation[0].startswith("Right: posterior. Absent: basis, update,")


def test_a_function_wrong_on_one_problem_only():
    report = check_solution(lambda P, t, a, b: book(P, t, max(a, 1e-3), b), SEED)
    assert [m.name for m in report.marks if m.outcome != "right"] == ["ill-conditioned"]


needs_timers = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no interval timers")


def forever(*_):
    while True:
        try:  # noqa: SIM105
            sum(range(50))
        except:  # noqa: E722
            pass


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda *_: 1 / 0, "ZeroDivisionError"),
        (lambda *_: exit(), "SystemExit"),
        (lambda *_: None, "the template asks for m_N and then S_N"),
        (lambda *p: book(*p)[0], "the template asks for m_N and then S_N"),
        (lambda *p: (book(*p)[0][1:], book(*p)[1]), "shape"),
        (lambda *p: (book(*p)[0] * np.nan, book(*p)[1]), "NaN"),
        pytest.param(forever, "no answer within", marks=needs_timers),
    ],
)
def test_a_broken_function_is_a_finding(function, said):
    """The template is a contract. With any other signature, we may have called it wrongly."""
    seconds = 0.5 if function is forever else None

    def posterior(Phi, t, m_0, S_0, beta):
        return function(Phi, t, 1 / S_0[0, 0], beta)

    report = check_solution(posterior, seconds=seconds)
    assert report.verdict == "disagree"
    assert said in " ".join(report.explanation)
    expected = "disagree" if said in ("NaN", "no answer within") else "inconclusive"
    assert check_solution(function, seconds=seconds).verdict == expected


UNKNOWN_NOISE = """
def posterior(X, y, mu_0, Lambda_0, a, b):
    Lambda_n = X.T @ X + Lambda_0
    mu_n = np.linalg.solve(Lambda_n, Lambda_0 @ mu_0 + X.T @ y)
    a_n = a + len(y) / 2
    b_n = b + (y @ y + mu_0 @ Lambda_0 @ mu_0 - mu_n @ Lambda_n @ mu_n) / 2
    return b_n, a_n, Lambda_n, mu_n
"""


@pytest.mark.parametrize(
    ("right", "wrong", "mistakes"),
    [
        ("", "", []),
        ("len(y) / 2", "len(y)", ["n-for-half-n"]),
        ("len(y) / 2", "len(y) // 2", ["a-rounded-down"]),
        ("mu_n) / 2", "mu_n)", ["b-without-half"]),
        ("b_n = b +", "b_n = 1 / b +", ["rate-for-scale"]),
        ("    return", "    b_n = 1 / b_n\n    return", ["rate-for-scale"]),
        (" + mu_0 @ Lambda_0 @ mu_0", "", ["b-without-prior-mean"]),
        ("Lambda_0 @ mu_0 + X", "X", ["prior-mean-left-out"]),
    ],
)
def test_unknown_noise(right, wrong, mistakes):
    report = check_solution(defined(UNKNOWN_NOISE.replace(right, wrong), "posterior"), SEED)
    assert (report.verdict, names(report)) == ("disagree" if mistakes else "agree", mistakes)


BY_ROW = """
def update(m, S, phi, t, beta):
    S_new = inv(inv(S) + beta * np.outer(phi, phi))
    return S_new @ (inv(S) @ m + beta * t * phi), S_new
"""
BY_BLOCK = """
class Model:
    def __init__(self, dim, prior_var, noise_sd):
        self.noise_sd = noise_sd
        self.m0, self.S0 = np.zeros((dim, 1)), prior_var * np.eye(dim)
        self.mu, self.Sigma = self.m0, self.S0

    def partial_fit(self, X, y):
        m, S = self.mu, self.Sigma
        self.Sigma = inv(inv(S) + X.T @ X / self.noise_sd**2)
        self.mu = self.Sigma @ (inv(S) @ m + X.T @ y / self.noise_sd**2)
        return self
"""


@pytest.mark.parametrize(
    ("source", "right", "wrong", "mistake"),
    [
        (BY_ROW, "", "", None),
        (BY_ROW, "np.outer(phi, phi)", "phi.T @ phi", "inner-for-outer"),
        (BY_ROW, "np.outer(phi, phi)", "phi @ phi.T", "inner-for-outer"),
        (BY_ROW, "(inv(S) @ m", "(inv(S_new) @ m", "new-precision-for-old"),
        (BY_ROW, "(inv(S) @ m", "(S @ m", "covariance-for-precision"),
        (BY_BLOCK, "", "", None),
        (
            BY_BLOCK,
            "m, S = self.mu, self.Sigma",
            "m, S = self.m0, self.S0",
            "earlier-data-forgotten",
        ),
        (BY_BLOCK, "inv(S) @ m + ", "", "old-mean-left-out"),
        (BY_BLOCK, "noise_sd**2", "noise_sd", "beta-as-sd"),
    ],
)
def test_updates(source, right, wrong, mistake):
    name = "update" if source is BY_ROW else "Model"
    report = check_solution(defined(source.replace(right, wrong), name), SEED)
    assert report.parts["update"] == ("wrong" if mistake else "right"), report
    assert names(report) == ([mistake] if mistake else [])
