"""Every named mistake, planted by hand in right code, through every way in that can carry it.

The draws' judge has a false-alarm rate of 1%, and so may fail to name a mistake in 1% of seeds.
"""

# ruff: noqa: E501 (a case reads best on one line)
import inspect
import re

import numpy as np
import pymc as pm
import pytest

from analytic import KnownNoise, LinearBasis, Model, NormalGamma
from compare import check, check_model, check_numbers, check_solution, exact_posterior, run
from compare.marking import grading
from compare.quantities import basis, draws, evidence, hyperparameters, noise, posterior, predictive
from tests.conftest import ROOT, SEED, exact_trace
from tests.marking.answers import book, defined

SOURCES = {
    "basis": """
def gaussian_basis(x, centres, s):
    return np.exp(-((x[:, None] - centres) ** 2) / (2 * s**2))
""",
    "isotropic": """
def posterior(Phi, t, alpha, beta):
    I = np.eye(Phi.shape[1])
    A = alpha * I + beta * Phi.T @ Phi
    S_N = inv(A)
    m_N = beta * S_N @ Phi.T @ t
    return m_N, S_N
""",
    "general": """
def posterior(Phi, t, m_0, S_0, beta):
    P = inv(S_0)
    S_N = inv(P + beta * Phi.T @ Phi)
    m_N = S_N @ (P @ m_0 + beta * Phi.T @ t)
    return m_N, S_N
""",
    "unknown noise": """
def posterior(Phi, t, m_0, S_0, a_0, b_0):
    (N, M), P = Phi.shape, inv(S_0)
    S_N = inv(P + Phi.T @ Phi)
    m_N = S_N @ (P @ m_0 + Phi.T @ t)
    a_N = a_0 + N / 2
    b_N = b_0 + (np.sum((t - Phi @ m_N) ** 2) + (m_N - m_0) @ P @ (m_N - m_0)) / 2
    return m_N, S_N, a_N, b_N
""",
    "update": """
def update(phi, t, m_N, S_N, beta):
    S = inv(inv(S_N) + beta * np.outer(phi, phi))
    return S @ (inv(S_N) @ m_N + beta * t * phi), S
""",
    "online": """
class Online:
    def __init__(self, M, alpha, beta):
        self.beta, self.first = beta, np.eye(M) / alpha
        self.mean, self.cov = np.zeros(M), self.first

    def update(self, Phi, t):
        m, S = self.mean, self.cov
        self.cov = inv(inv(S) + self.beta * Phi.T @ Phi)
        self.mean = self.cov @ (inv(S) @ m + self.beta * Phi.T @ t)
""",
    "predictive": """
def predictive(Phi_new, m_N, S_N, beta):
    variance = 1 / beta + np.diag(Phi_new @ S_N @ Phi_new.T)
    return Phi_new @ m_N, variance
""",
    "sd": """
def predict(Phi_new, m_N, S_N, beta):
    sd = np.sqrt(1 / beta + np.diag(Phi_new @ S_N @ Phi_new.T))
    return Phi_new @ m_N, sd
""",
    "curve": """
def predict(Phi_new, m_N, S_N, beta):
    f_var = np.diag(Phi_new @ S_N @ Phi_new.T)
    return Phi_new @ m_N, f_var
""",
    "student": """
def predict(Phi_new, m_N, S_N, a_N, b_N):
    variance = b_N / (a_N - 1) * (1 + np.diag(Phi_new @ S_N @ Phi_new.T))
    return Phi_new @ m_N, variance
""",
    "own basis": """
class Regression:
    def __init__(self, alpha, beta):
        self.alpha, self.beta = alpha, beta

    def expand(self, x):
        return np.exp(-10 * (x[:, None] - np.linspace(0, 1, 5)) ** 2)

    def fit(self, x, t):
        self.m_N, self.S_N = book(self.expand(x), t, self.alpha, self.beta)

    def predict(self, x):
        Phi = self.expand(x)
        return Phi @ self.m_N, 1 / self.beta + np.diag(Phi @ self.S_N @ Phi.T)
""",
    "evidence": """
def log_evidence(Phi, t, alpha, beta):
    (N, M), (m, S) = Phi.shape, book(Phi, t, alpha, beta)
    term = {
        "alpha": M / 2 * np.log(alpha),
        "beta": N / 2 * np.log(beta),
        "misfit": -beta / 2 * np.linalg.norm(t - Phi @ m) ** 2,
        "penalty": -alpha / 2 * np.linalg.norm(m) ** 2,
        "determinant": -np.log(np.linalg.det(inv(S))) / 2,
        "2-pi": -N / 2 * np.log(2 * np.pi),
    }
    return sum(term.values())
""",
    "hyperparameters": """
def maximise_evidence(Phi, t, alpha, beta):
    (N, M), first = Phi.shape, beta
    for _ in range(300):
        m = book(Phi, t, alpha, beta)[0]
        lam = np.linalg.eigvalsh(beta * Phi.T @ Phi)
        gamma = np.sum(lam / (alpha + lam))
        alpha, beta = gamma / (m @ m), (N - gamma) / np.sum((t - Phi @ m) ** 2)
    return alpha, beta
""",
    "draws": """
def draws(m_N, S_N, n, rng):
    L = np.linalg.cholesky(S_N)
    return m_N + rng.standard_normal((n, len(m_N))) @ L.T
""",
}
FIRST = "    I = "
# The code, the mistake's name, and the text to replace with other text.
PLANTED = [
    ("basis", "two-missing-from-exponent", "2 * s", "s"),
    ("basis", "width-not-squared", "s**2", "s"),
    ("basis", "width-squared-again", "s**2", "s**4"),
    ("basis", "width-multiplies", "(2 * s**2)", "2 * s**2"),
    ("basis", "distance-not-squared", "((x[:, None] - centres) ** 2)", "abs(x[:, None] - centres)"),
    ("basis", "exponent-sign", "(-(", "(("),
    ("isotropic", "beta-as-variance", FIRST, "    beta = 1 / beta\n    I = "),
    ("isotropic", "beta-as-sd", FIRST, "    beta = 1 / beta**2\n    I = "),
    ("isotropic", "alpha-as-variance", "alpha * I", "I / alpha"),
    ("isotropic", "alpha-as-sd", "alpha * I", "I / alpha**2"),
    ("isotropic", "alpha-beta-swapped", FIRST, "    alpha, beta = beta, alpha\n    I = "),
    ("isotropic", "both-as-variances", FIRST, "    alpha, beta = 1 / alpha, 1 / beta\n    I = "),
    ("isotropic", "alpha-ignored", "alpha * I", "I"),
    ("isotropic", "beta-ignored", "beta * ", ""),
    ("isotropic", "prior-scaled-by-noise", "alpha * I", "alpha * beta * I"),
    ("isotropic", "data-counted-twice", FIRST, "    Phi, t = np.vstack([Phi, Phi]), np.tile(t, 2)\n    I = "),
    ("isotropic", "ridge-not-scaled-back", "m_N, S_N\n", "m_N, inv(alpha / beta * I + Phi.T @ Phi)\n"),
    ("isotropic", "prior-returned", "m_N, S_N\n", "0 * m_N, I / alpha\n"),
    ("isotropic", "inner-for-outer", "Phi.T @ Phi", "sum(phi.T @ phi for phi in Phi)"),
    ("isotropic", "beta-missing-from-mean", "beta * S_N", "S_N"),
    ("isotropic", "beta-missing-from-covariance", "beta * Phi.T", "Phi.T"),
    ("isotropic", "prior-left-out", "alpha * I + ", ""),
    ("isotropic", "alpha-in-every-entry", "alpha * I", "alpha"),
    ("isotropic", "inverse-returned", "m_N, S_N\n", "m_N, +A\n"),
    ("isotropic", "inverted-entry-by-entry", "inv(A)", "1 / A"),
    ("isotropic", "diagonal-only", "inv(A)", "np.diag(1 / np.diag(A))"),
    ("isotropic", "cholesky-transposed", "inv(A)", "(L := inv(np.linalg.cholesky(A))) @ L.T"),
    ("isotropic", "covariance-factor", "m_N, S_N\n", "m_N, 1.01 * S_N\n"),
    ("isotropic", "beta-factor", "beta * ", "beta / 1.7 * "),
    ("isotropic", "alpha-factor", "alpha * I", "1.3 * alpha * I"),
    ("isotropic", "alpha-hard-coded", "alpha * I", "0.37 * I"),
    ("isotropic", "beta-hard-coded", "beta * ", "11.1 * "),
    ("isotropic", "inputs-overwritten", "    return", "    t *= 2\n    return"),
    ("general", "prior-not-inverted", "inv(S_0)", "S_0"),
    ("general", "prior-mean-left-out", "P @ m_0 + ", ""),
    ("general", "second-call-differs", "beta):\n", "beta, seen={}):\n    t = seen[Phi.tobytes(), beta] = t + seen.get((Phi.tobytes(), beta), 0)\n"),
    ("unknown noise", "covariance-for-S_N", "    return", "    S_N = S_N * b_N / (a_N - 1)\n    return"),
    ("unknown noise", "n-for-half-n", "N / 2\n", "N\n"),
    ("unknown noise", "a-counts-weights", "N / 2\n", "(N + M) / 2\n"),
    ("unknown noise", "a-rounded-down", "N / 2\n", "N // 2\n"),
    ("unknown noise", "a-0-left-out", "a_0 + ", ""),
    ("unknown noise", "b-without-prior-term", " + (m_N - m_0) @ P @ (m_N - m_0)", ""),
    ("unknown noise", "b-without-prior-mean", "np.sum((t - Phi @ m_N) ** 2) + (m_N - m_0) @ P @ (m_N - m_0)", "t @ t - m_N @ inv(S_N) @ m_N"),
    ("unknown noise", "b-without-half", "m_0)) / 2", "m_0))"),
    ("unknown noise", "b-0-left-out", "b_0 + ", ""),
    ("unknown noise", "covariance-in-b", "@ P @", "@ S_0 @"),
    ("unknown noise", "rate-for-scale", "b_0 + ", "1 / b_0 + "),
    ("update", "new-precision-for-old", "inv(S_N) @ m_N", "inv(S) @ m_N"),
    ("update", "covariance-for-precision", "inv(S_N) @ m_N", "S_N @ m_N"),
    ("update", "old-mean-left-out", "inv(S_N) @ m_N + ", ""),
    ("update", "inner-for-outer", "np.outer(phi, phi)", "phi.T @ phi"),
    ("online", "earlier-data-forgotten", "m, S = self.mean, self.cov", "m, S = 0 * self.mean, self.first"),
    ("online", "prior-added-every-step", "inv(inv(S) + ", "inv(inv(self.first) + inv(S) + "),
    ("sd", "variance-as-sd", "np.sqrt", ""),
    ("predictive", "sd-as-variance", "m_N, variance", "m_N, np.sqrt(variance)"),
    ("predictive", "noise-left-out", "1 / beta + ", ""),
    ("predictive", "noise-added-as-beta", "1 / beta", "beta"),
    ("predictive", "noise-added-as-sd", "1 / beta", "beta**-0.5"),
    ("predictive", "noise-added-as-one", "1 / beta", "1"),
    ("predictive", "noise-variance-squared", "1 / beta", "1 / beta**2"),
    ("sd", "sds-added", "1 / beta + ", "1 / beta) + np.sqrt("),
    ("predictive", "noise-only", "np.diag(", "0 * np.diag("),
    ("predictive", "precision-in-predictive", "@ S_N", "@ inv(S_N)"),
    ("predictive", "correlations-left-out", "@ S_N", "* np.diag(S_N)"),
    ("predictive", "matrix-for-diagonal", "np.diag", ""),
    ("predictive", "rows-summed", "np.diag(Phi_new @ S_N @ Phi_new.T)", "(Phi_new @ S_N @ Phi_new.T).sum(1)"),
    ("predictive", "summed-over-points", "np.diag", "np.trace"),
    ("curve", "noise-in-curve", "np.diag", "1 / beta + np.diag"),
    ("student", "scale-as-variance", "(a_N - 1)", "a_N"),
    ("own basis", "basis-changed", "(0, 1, 5)", "(x.min(), x.max(), 5)"),
    ("evidence", "m-for-n", "-N / 2", "-M / 2"),
    ("evidence", "m-for-n-in-beta-term", " N / 2", " M / 2"),
    ("evidence", "n-for-m", "M / 2", "N / 2"),
    ("evidence", "evidence-negated", "return ", "return -"),
    ("evidence", "norm-not-squared", "@ m) ** 2", "@ m)"),
    ("evidence", "determinant-without-log", "np.log(np.linalg.det(inv(S)))", "np.linalg.det(inv(S))"),
    *(
        ("evidence", f"{term}-term-{slip}", f'"{term}": ', f'"{term}": {factor} * ')
        for term in ("alpha", "beta", "misfit", "penalty", "determinant", "2-pi")
        for slip, factor in (("missing", 0), ("sign", -1), ("doubled", 2))
    ),
    ("hyperparameters", "eigenvalues-without-beta", "beta * Phi.T", "Phi.T"),
    ("hyperparameters", "eigenvalues-not-updated", "beta * Phi.T", "first * Phi.T"),
    ("hyperparameters", "eigenvalues-include-alpha", "lam = ", "lam = alpha + "),
    ("hyperparameters", "singular-values-not-squared", "np.linalg.eigvalsh(beta * Phi.T @ Phi)", "beta * np.linalg.svd(Phi)[1]"),
    ("hyperparameters", "gamma-as-m", "np.sum(lam / (alpha + lam))", "M"),
    ("hyperparameters", "gamma-left-out-of-beta", "(N - gamma)", "N"),
    ("hyperparameters", "weights-not-squared", "(m @ m)", "np.linalg.norm(m)"),
    ("hyperparameters", "residuals-not-squared", "np.sum((t - Phi @ m) ** 2)", "np.linalg.norm(t - Phi @ m)"),
    ("hyperparameters", "beta-not-inverted", "(N - gamma) / np.sum((t - Phi @ m) ** 2)", "np.sum((t - Phi @ m) ** 2) / (N - gamma)"),
    ("hyperparameters", "noise-variance-returned", "return alpha, beta", "return alpha, 1 / beta"),
    ("hyperparameters", "prior-variance-returned", "return alpha, beta", "return 1 / alpha, beta"),
    ("hyperparameters", "returned-in-other-order", "return alpha, beta", "return beta, alpha"),
    ("hyperparameters", "starting-values-returned", "range(300)", "range(0)"),
    ("draws", "uniform-for-normal", "standard_normal", "random"),
    ("draws", "cholesky-transposed", "L.T", "L"),
    ("draws", "covariance-as-factor", "L.T", "S_N"),
    ("draws", "factor-as-covariance", "m_N + rng.standard_normal((n, len(m_N))) @ L.T", "rng.multivariate_normal(m_N, L, n, 'ignore')"),
    ("draws", "factor-as-covariance", "m_N + rng.standard_normal((n, len(m_N))) @ L.T", "np.random.RandomState(rng.integers(99)).multivariate_normal(m_N, L, n, 'ignore')"),
    ("draws", "root-entry-by-entry", "np.linalg.cholesky(S_N)", "np.sqrt(abs(S_N))"),
    ("draws", "precision-as-covariance", "cholesky(S_N)", "cholesky(inv(S_N))"),
    ("draws", "diagonal-only", "@ L.T", "* np.diag(S_N) ** 0.5"),
    ("draws", "mean-left-out", "m_N + ", ""),
    ("draws", "not-gaussian", "standard_normal(", "uniform(-(3**0.5), 3**0.5, "),
    ("draws", "covariance-factor", "L.T", "L.T * 1.2"),
    ("draws", "rng-ignored", "rng.standard", "np.random.standard"),
]  # fmt: skip
# One set of numbers cannot show these, nor anything of a basis or of an update's steps.
ONLY_IN_CODE = {*posterior.HARD_CODED, *grading.MISTAKES, "matrix-for-diagonal"}
ONLY_IN_CODE |= {"starting-values-returned", "eigenvalues-not-updated"}
ANSWERS = {
    "isotropic": ("m_N", "S_N"),
    "general": ("m_N", "S_N"),
    "unknown noise": ("m_N", "S_N", "a_N", "b_N"),
    "predictive": ("mean", "variance"),
    "sd": ("mean", "sd"),
    "student": ("mean", "variance"),
    "curve": ("mean", "curve_variance"),
    "evidence": ("log_evidence",),
    "hyperparameters": ("alpha", "beta"),
    "draws": ("draws",),
}


def ways_in(code, name):
    if code not in ANSWERS or name in ONLY_IN_CODE:
        return ["check_solution"]
    if code in ("curve", "hyperparameters"):
        return ["check_solution", "check_numbers"]
    return ["check_solution", "check_numbers", "run", "check" if code == "draws" else "check_model"]


def function_of(source):
    return defined(source, re.search(r"(?:def|class) (\w+)", source)[1])


def planted(code, old, new):
    assert old in SOURCES[code]
    return function_of(SOURCES[code].replace(old, new))


rng = np.random.default_rng(2)  # the one problem; only the draws depend on the seed
Phi = rng.normal(size=(13, 3)) @ np.array([[1.0, 0.9, -0.5], [0, 0.4, 0.6], [0, 0, 0.3]])
t, Phi_new = Phi @ [1.0, -1.5, 0.7] + rng.normal(0, 0.4, 13), rng.normal(size=(5, 3))
ISOTROPIC = {"alpha": 0.7, "beta": 6.0}
GENERAL = {"m_0": np.array([0.3, -1, 2]), "S_0": np.diag([1.0, 2, 3]) + 0.4}
PRIORS = {"general": GENERAL | {"beta": 6.0}} | dict.fromkeys(
    ("unknown noise", "student"), GENERAL | {"a_0": 2.5, "b_0": 0.4}
)


def by_numbers(way, code, function):
    """Run the function on the one problem, and hand its numbers to that way in."""
    prior = PRIORS.get(code, ISOTROPIC)
    m_N, S_N = book(Phi, t, **ISOTROPIC)
    known = {"m_N": m_N, "S_N": S_N, "n": 20_000, "rng": np.random.default_rng(SEED)}
    if code == "student":
        right = function_of(SOURCES["unknown noise"])(Phi, t, **prior)
        known |= zip(ANSWERS["unknown noise"], right, strict=True)
    known |= {"Phi": Phi, "t": t, "Phi_new": Phi_new, **prior}
    result = function(*(known[name] for name in inspect.signature(function).parameters))
    claim = dict(zip(ANSWERS[code], result if isinstance(result, tuple) else [result], strict=True))

    if way == "check_numbers":
        fitted = {"fitted": True} if code == "hyperparameters" else {}
        return check_numbers(Phi=Phi, t=t, Phi_new=Phi_new, **prior | claim | fitted)
    if way == "check":
        return check(claim["draws"].reshape(4, -1, 3), m_N, S_N)
    m_0, S_0 = prior.get("m_0", np.zeros(3)), prior.get("S_0", np.eye(3) / 0.7)
    if "mean" in claim:
        claim = {key: np.resize(values, 5) for key, values in claim.items()} | {"x": Phi_new}
    if way == "check_model":
        with pm.Model() as model:
            variance = pm.InverseGamma("variance", 2.5, 0.4) if "a_0" in prior else 1.0
            w = pm.MvNormal("w", m_0, variance * S_0)
            pm.Normal("t", Phi @ w, (variance / prior.get("beta", 1.0)) ** 0.5, observed=t)
        return check_model(model, exact_posterior(model).sample(500, SEED), claim)
    prior = NormalGamma(**prior) if "a_0" in prior else KnownNoise(m_0, S_0, 6.0)
    problem = Model(LinearBasis(3), prior), Phi, t
    if code == "draws":
        return run(*problem, trace=claim["draws"].reshape(4, -1, 3))
    return run(*problem, claim, exact_trace(*problem, 200))


@pytest.mark.parametrize(
    ("code", "name", "old", "new", "way"),
    [
        pytest.param(*case, way, id=f"{case[0]}-{case[1]}-{way}")
        for case in PLANTED
        for way in ways_in(*case[:2])
    ],
)
def test_it_is_named(code, name, old, new, way):
    function = planted(code, old, new)
    if way == "check_solution":
        result = check_solution(function, SEED)
    else:
        result = by_numbers(way, code, function)
    assert result.verdict == "disagree", result
    if way == "check_model" and result.details.different_models:
        # A claim with other sds is the answer to another model, and the slip is named second.
        slip = posterior.MISTAKES[name]
        assert not slip.variants or slip.sentence in " ".join(result.explanation), result
    else:
        assert [suspect.name for suspect in result.suspects] == [name], result


@pytest.mark.parametrize("code", SOURCES)
def test_the_code_is_right_before_anything_is_planted(code):
    function = function_of(SOURCES[code])
    assert check_solution(function, SEED).verdict == "agree"
    if code in ANSWERS:
        assert by_numbers("check_numbers", code, function).verdict == "agree"


# What to return, once the advice has been typed in under the function's first line.
TYPED_IN = {
    "basis": "Phi",
    "isotropic": "m_N, S_N",
    "general": "m_N, S_N",
    "update": "m_new, S_new",
    "predictive": "mean, variance",
    "sd": "mean, sd",
    "evidence": "value",
    "hyperparameters": "alpha, beta",
    "draws": "w",
}


@pytest.mark.parametrize(
    ("code", "name", "old", "new"),
    [case for case in PLANTED if case[0] in TYPED_IN and case[1] not in grading.MISTAKES],
    ids=lambda value: value if re.fullmatch(r"[\w-]+", value) else "",
)
def test_the_advice_passes_when_typed_in(code, name, old, new):
    """The student's results that the advice leaves alone are kept, so those must be right."""
    wrong = planted(code, old, new)
    [suspect] = check_solution(wrong, SEED).suspects
    parameters = ", ".join(inspect.signature(wrong).parameters)
    assert "alpha" in parameters or "alpha" not in suspect
    advice = re.search(r"Use `(.*)`", suspect)[1]
    if code == "hyperparameters":
        lines = [f"for _ in range(300): {advice}"]
    else:
        lines = [f"{TYPED_IN[code]} = wrong({parameters})", advice]
    body = "\n    ".join([*lines, f"return {TYPED_IN[code]}"])
    space = {"np": np, "wrong": lambda *given: _or_nothing(wrong, given)}
    exec(f"def {wrong.__name__}({parameters}):\n    {body}", space)
    assert check_solution(space[wrong.__name__], SEED).verdict == "agree"


def _or_nothing(function, arguments):
    try:
        return function(*arguments)
    except np.linalg.LinAlgError:  # without a prior; the advice then replaces both results
        return None, None


TABLES = [module.MISTAKES for module in (basis, posterior, noise, predictive, evidence)]
TABLES += [hyperparameters.MISTAKES, draws.MISTAKES, grading.MISTAKES]
TABLES += [posterior.IN_THE_STEPS, posterior.HARD_CODED]
NAMES = {name for table in TABLES for name in table}


def test_no_mistake_is_left_out():
    assert {name for _, name, _, _ in PLANTED} == NAMES


def test_the_manual_lists_just_these():
    manual = (ROOT / "docs" / "mistakes.md").read_text(encoding="utf-8")
    rows = "".join(re.findall(r"(?m)^\|.*", manual.partition("## Between")[0]))
    listed = set(re.findall(r"`([\w-]+-[\w-]+)`", rows))
    assert listed == {
        re.sub(r".*-term-(missing|sign|doubled)", r"X-term-\1", name) for name in NAMES
    }


def test_clipped_draws_get_one_verdict():
    clipped = planted("draws", "len(m_N))) @", "len(m_N))).clip(-2.45, 2.45) @")
    results = [by_numbers(way, "draws", clipped) for way in ("check", "check_numbers", "run")]
    results.append(check_solution(clipped, SEED))
    assert [result.verdict for result in results] == ["disagree"] * 4
