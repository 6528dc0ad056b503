"""Claims and functions: wrong ones are caught and named, and right ones pass."""

import numpy as np
import pytest
from numpy.linalg import inv

from analytic import GaussianBasis, KnownNoise, LinearBasis, Model, NormalGamma, default_model, fit
from compare import MISTAKES, NotApplicable, make_mistake, run
from tests.conftest import exact_trace, sine

S_0 = np.diag([1.0, 2, 3, 4, 5]) + 0.4
PROBLEMS = [
    sine(20),
    sine(300, 6, 0.25, alpha=7, beta=0.3),
    (
        Model(GaussianBasis([0, 0.5, 1], 0.3), NormalGamma(np.zeros(3), np.eye(3), 2, 3)),
        *sine(9)[1:],
    ),
    sine(4, 12, 0.08, alpha=0.02, beta=40),
    (
        Model(GaussianBasis([0, 0.3, 0.6, 1], 0.2, True), KnownNoise(np.ones(5), S_0, 5)),
        *sine(15)[1:],
    ),
]


def judged(problem, claim):
    return run(*problem, claim=claim, trace=exact_trace(*problem, draws=1000))


def names(result):
    return [suspect.name for suspect in result.suspects]


@pytest.mark.parametrize("name", MISTAKES)
def test_every_mistake_is_caught_and_named(name):
    tried = 0
    for problem in PROBLEMS:
        try:
            claim = make_mistake(name, *problem)
        except NotApplicable:
            continue
        result = judged(problem, claim)
        assert (result.verdict, result.blame) == ("disagree", "formula")
        same = {"alpha-as-variance", "prior-not-inverted"}  # the first, if S_0 = I / alpha
        assert (same if name in same else {name}) & set(names(result))
        tried += 1
    assert tried


def book(Phi, t, alpha, beta):
    S_N = inv(alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi)
    return beta * S_N @ Phi.T @ t, S_N


def test_the_two_mistakes_that_need_a_model_by_hand():
    model, x, t = PROBLEMS[0]
    Phi = np.exp(-((x[:, None] - model.basis.centres) ** 2) / 0.1**2)
    assert names(judged(PROBLEMS[0], book(Phi, t, 0.1, 9))) == ["two-missing-from-exponent"]
    model, x, t = PROBLEMS[4]
    S_N = inv(inv(S_0) + 5 * model.basis(x).T @ model.basis(x))
    claim = 5 * S_N @ model.basis(x).T @ t, S_N
    assert names(judged(PROBLEMS[4], claim)) == ["prior-mean-left-out"]


def test_draws_from_a_mistaken_model_name_it():
    model, x, t = sine(20)
    result = run(model, x, t, trace=exact_trace(*sine(20, beta=1 / 9)))
    assert (result.blame, names(result)[0]) == ("sampler", "beta-as-variance")


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("size", [4e-4, 0.02, 0.5])
def test_a_random_error_gets_a_direction_and_no_name(rng, problem, size):
    exact = fit(*problem)
    M = len(exact.m_N)
    root = np.linalg.cholesky(exact.S_N) @ (np.eye(M) + size * rng.normal(size=(M, M)))
    result = judged(problem, (exact.m_N, root @ root.T))
    assert (result.verdict, result.suspects) == ("disagree", [])
    assert "largest error lies in the direction" in result.explanation[-1]


def significant(values, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values)


HARD = [sine(100, 25, 0.3, 1e-8, 1e6), (default_model(*sine(40)[1:]), *sine(40)[1:])]


@pytest.mark.parametrize("problem", PROBLEMS[:2] + HARD)
def test_rounding_is_told_from_a_small_error(problem):
    exact = fit(*problem)
    for digits in (8, 4):
        result = judged(problem, (significant(exact.m_N, digits), significant(exact.S_N, digits)))
        if problem is HARD[0]:  # its narrowest direction needs more than 8 digits
            assert result.verdict == "inconclusive"
        elif digits == 8 or problem is PROBLEMS[0]:
            assert result.verdict == "agree"
        assert f"right to the digits given ({digits} significant)" in " ".join(result.explanation)
    result = judged(problem, (exact.m_N, 1.001 * exact.S_N))
    assert (result.verdict, names(result)[0]) == ("disagree", "covariance-factor")
    rounded_and_wrong = significant(exact.m_N, 4), significant(1.01 * exact.S_N, 4)
    assert judged(problem, rounded_and_wrong).verdict == "disagree"


@pytest.mark.parametrize("digits", [5, 6, 7, 8])
def test_the_books_formula_rounded_or_in_single_precision(digits):
    model, x, t = problem = sine(10, 12, 0.1, 1e-2, 100)
    claim = [significant(part, digits) for part in book(model.basis(x), t, 1e-2, 100)]
    assert judged(problem, claim).verdict != "disagree"
    model, x, t = PROBLEMS[0]
    single = [part.astype(np.float32) for part in book(model.basis(x), t, 0.1, 9)]
    assert judged(PROBLEMS[0], (single[0] * np.float32(1 + 1e-6), single[1])).verdict == "agree"


def test_one_large_weight_hides_no_error_in_the_others(rng):
    x = rng.normal(size=(200, 2))
    model = Model(LinearBasis(2, True), KnownNoise.isotropic(3, 1e-8, 100))
    problem = model, x, 5000 + x @ [0.4, -0.3] + rng.normal(0, 0.1, 200)
    exact = fit(*problem)
    assert judged(problem, ([5000, 0, 0], exact.S_N)).verdict == "disagree"
    assert judged(problem, (exact.m_N * [1, -1, -1], 2 * exact.S_N)).suspects == []


def test_an_error_that_spoils_an_ill_conditioned_answer_never_agrees():
    exact = fit(*HARD[0])
    jittered = exact.S_N + 5e-5 * np.diag(np.diag(exact.S_N))
    assert judged(HARD[0], (exact.m_N, jittered)).verdict == "inconclusive"
    assert judged(HARD[0], (exact.m_N, exact.S_N)).verdict == "agree"


def test_decimal_places_and_too_few_digits():
    exact = fit(*PROBLEMS[0])
    assert judged(PROBLEMS[0], (exact.m_N.round(5), exact.S_N.round(5))).verdict == "agree"
    coarse = significant(exact.m_N, 1), significant(exact.S_N, 1)
    assert judged(PROBLEMS[0], coarse).verdict == "inconclusive"


def test_a_claim_that_is_no_covariance():
    exact = fit(*PROBLEMS[0])
    result = judged(PROBLEMS[0], (exact.m_N, -exact.S_N))
    assert result.verdict == "disagree"
    assert "not a valid covariance" in " ".join(result.explanation)
    with pytest.raises(ValueError, match=r"expected m_N of shape \(9,\)"):
        judged(PROBLEMS[0], (exact.m_N[:3], exact.S_N))
