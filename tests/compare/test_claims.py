"""Every key of a claim is checked, and right answers that lose digits are not accused."""

import numpy as np
import pytest
from numpy.linalg import inv

from analytic import KnownNoise, Model, NormalGamma, PolynomialBasis, as_printed
from compare import nine_bases, run
from compare.quantities import posterior
from compare.quantities.accuracy import assess_numbers
from compare.quantities.problem import Problem
from tests.conftest import SEED, exact_trace, sine

MODEL, X, T = sine(20)
UNKNOWN = Model(MODEL.basis, NormalGamma(np.zeros(9), 10 * np.eye(9), 2, 0.3))
NEW = np.array([0.1, 0.5, 1.2])


def printed_claim():
    Phi, phi = MODEL.basis(X), MODEL.basis(NEW)
    m_N, S_N, a_N, b_N = as_printed.unknown_noise_posterior(
        Phi, T, np.zeros(9), 10 * np.eye(9), 2, 0.3
    )
    mean, variance = as_printed.predictive(phi, m_N, S_N, 1.0)
    variance *= b_N / (a_N - 1)
    return {"m_N": m_N, "S_N": S_N, "a_N": a_N, "b_N": b_N} | {
        "x": NEW,
        "mean": mean,
        "variance": variance,
        "sd": variance**0.5,
    }


def judged(claim, model=UNKNOWN):
    return run(model, X, T, claim=claim, trace=exact_trace(model, X, T, 500))


def test_a_whole_claim_agrees_and_the_headline_says_what_was_left_out():
    result = judged(printed_claim())
    assert result.verdict == "agree"
    assert "Not checked: the noise" in result.explanation[0]
    assert len([f for f in result.findings if f.name.startswith("claimed") and f.passed]) == 3
    assert list(result.answers.values()) == ["right"] * 7


@pytest.mark.parametrize("key", ["m_N", "S_N", "a_N", "b_N", "mean", "variance", "sd"])
@pytest.mark.parametrize("factor", [1.001, -5, 1e9])
def test_each_key_is_checked(key, factor):
    claim = printed_claim()
    result = judged(claim | {key: factor * claim[key]})
    assert (result.verdict, result.blame) == ("disagree", "formula")
    assert key in result.explanation[0]


@pytest.mark.parametrize(
    ("error", "verdict"), [(0, "agree"), (0.001, "disagree"), (1e6, "disagree")]
)
def test_the_log_evidence(error, verdict):
    evidence = as_printed.log_evidence(MODEL.basis(X), T, 0.1, 9)
    assert judged({"log_evidence": evidence + error}, MODEL).verdict == verdict


def test_slips_are_named():
    claim = printed_claim()
    cov = claim["S_N"] * claim["b_N"] / (claim["a_N"] - 1)
    assert judged((claim["m_N"], cov)).suspects[0].name == "covariance-for-S_N"
    result = judged({"x": NEW, "sd": claim["variance"]})
    assert [suspect.name for suspect in result.suspects] == ["variance-as-sd"]


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ({"m_N": np.zeros(9), "Sn": 1}, "unknown key 'Sn'"),
        ({"a_N": 3}, "noise is known"),
        ({"x": NEW}, "needs points"),
        ({"x": NEW, "mean": [1]}, "1 values of 'mean' for 3"),
        ({"variance": [1]}, "needs the points"),
        ({}, "empty"),
    ],
)
def test_refusals(claim, cause):
    with pytest.raises(ValueError, match=cause):
        judged(claim, MODEL)


def book(Phi, t, alpha, beta, jitter=0.0):
    S_N = inv((alpha + jitter) * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi)
    return beta * S_N @ Phi.T @ t, S_N


def kalman(Phi, t, alpha, beta):
    m, S = np.zeros(Phi.shape[1]), np.eye(Phi.shape[1]) / alpha
    for phi, target in zip(Phi, t, strict=True):
        gain = S @ phi / (1 / beta + phi @ S @ phi)
        m, S = m + gain * (target - phi @ m), S - np.outer(gain, phi @ S)
    return m, S


def outcome(problem, claim):
    return posterior.judge(Problem.of(*problem), {"m_N": claim[0], "S_N": claim[1]})


RIGHT = {
    "float32 Phi": lambda Phi, t: book(Phi.astype(np.float32), t, 0.1, 9),
    "data to 6 decimals": lambda Phi, t: book(Phi.round(6), t.round(6), 0.1, 9),
    "jitter 1e-9": lambda Phi, t: book(Phi, t, 0.1, 9, 1e-9),
    "jitter 1e-6": lambda Phi, t: book(Phi, t, 0.1, 9, 1e-6),
    "jitter on S_N": lambda Phi, t: (
        book(Phi, t, 0.1, 9)[0],
        book(Phi, t, 0.1, 9)[1] + 1e-6 * np.eye(9),
    ),
    "an iteration behind": lambda Phi, t: book(Phi, t, 0.1 * (1 + 3e-6), 9 * (1 - 2e-6)),
}


@pytest.mark.parametrize("name", RIGHT)
@pytest.mark.parametrize("N", [3, 20, 1000])
def test_right_answers_are_not_accused(name, N):
    model, x, t = problem = nine_bases(N, SEED)
    accuracy = outcome(problem, RIGHT[name](model.basis(x), t))
    assert accuracy.outcome == "right"
    assert ("jitter" in " ".join(accuracy.notes)) == ("jitter" in name)


@pytest.mark.parametrize("solve", [book, kalman])
@pytest.mark.parametrize("alpha", [1e-6, 1e-2])
@pytest.mark.parametrize("degree", [1, 2, 3])
def test_years_are_never_the_formulas_fault(rng, solve, alpha, degree):
    x, t = np.arange(1950.0, 2020), rng.normal(300, 1, 70)
    model = Model(PolynomialBasis(degree), KnownNoise.isotropic(degree + 1, alpha, 1.0))
    accuracy = outcome((model, x, t), solve(model.basis(x), t, alpha, 1.0))
    assert accuracy.outcome == "right" or (degree > 1 and accuracy.outcome == "inconclusive")
    assert accuracy.outcome != "right" or accuracy.statistic < 0.05


def test_single_precision_that_spoils_the_answer_is_inconclusive():
    model, x, t = problem = sine(60, 15, 0.3, 2e-4, 5e2)
    Phi, t = model.basis(x).astype(np.float32), t.astype(np.float32)
    S_N = inv(2e-4 * np.eye(15, dtype=np.float32) + 5e2 * Phi.T @ Phi)
    result = run(*problem, claim=(5e2 * S_N @ Phi.T @ t, S_N), trace=exact_trace(*problem, 500))
    assert (result.verdict, result.blame) == ("inconclusive", None)
    assert "loss of numerical precision" in result.explanation[0]


def test_the_rule_at_its_edges():
    one = np.ones(1)
    outcomes = [
        assess_numbers(np.pi + gap * one, np.pi * one, one, lost).outcome
        for gap, lost in ((9e-5, 0), (2e-4, 0), (2e-4, 1), (1e-3, 1))
    ]
    assert outcomes == ["right", "wrong", "right", "inconclusive"]


@pytest.mark.parametrize("decimals", [4, 5, 6])
def test_a_last_digit_is_not_taken_for_a_factor(decimals):
    problem = Model(PolynomialBasis(0), KnownNoise.isotropic(1, 0.1, 9)), X, 0 * T
    S_N = np.array([[1 / 180.1]])
    assert outcome(problem, (np.zeros(1), S_N.round(decimals))).outcome == "right"
    assert outcome(problem, (np.zeros(1), 1.001 * S_N)).outcome == "wrong"


def test_a_variance_that_is_rounded_to_zero_is_not_the_formulas_fault():
    x = np.linspace(0, 10, 30)
    model = Model(PolynomialBasis(1), KnownNoise.isotropic(2, 0.1, 4))
    S_N = inv(0.1 * np.eye(2) + 4 * model.basis(x).T @ model.basis(x))
    assert S_N.round(2)[1, 1] == 0
    trace = exact_trace(model, x, x, 500)
    result = run(model, x, x, claim={"S_N": S_N.round(2)}, trace=trace)
    assert result.verdict == "inconclusive"
    assert result.explanation[1].endswith("Give more digits.")
    for wrong in (0 * S_N, (2 * S_N).round(2)):
        assert run(model, x, x, claim={"S_N": wrong}, trace=trace).verdict == "disagree"


def test_rounded_numbers_in_the_moments_do_not_excuse_a_N():
    claim = printed_claim()
    result = judged({"m_N": claim["m_N"].round(1), "a_N": claim["a_N"] + 1})
    assert result.explanation[0].endswith("Wrong in the claim: a_N.")


def test_the_covariance_for_S_N_is_not_also_called_a_stray_factor():
    claim = printed_claim()
    cov = claim["S_N"] * claim["b_N"] / (claim["a_N"] - 1)
    assert [suspect.name for suspect in judged({"S_N": cov}).suspects] == ["covariance-for-S_N"]


@pytest.mark.parametrize(("unit", "expected"), [(0.04, "right"), (0.025, "inconclusive")])
def test_rounding_is_harmless_up_to_a_twentieth_of_an_sd(unit, expected):
    """3.14 is 0.0016 off pi."""
    assert (
        assess_numbers(np.array([3.14]), np.array([np.pi]), np.array([unit]), 0).outcome == expected
    )
