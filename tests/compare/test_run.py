"""The whole comparison, with the real samplers."""

import json
import zipfile

import numpy as np
import pytest

from analytic import (
    FunctionBasis,
    GaussianBasis,
    KnownNoise,
    LinearBasis,
    Model,
    NormalGamma,
    PolynomialBasis,
    default_model,
    fit,
)
from benchmarks.random_models import outcome
from compare import assert_agrees, calibrate, check, nine_bases, read_table, run, twelve_bases
from compare.report import figures
from tests.conftest import ROOT, SEED, exact_trace, sine


def derived(N, scale=1.0, shift=0.0):
    _, x, t = sine(N)
    x, t = shift + x, shift + scale * t
    return default_model(x, t), x, t


def with_prior(prior, N):
    return Model(GaussianBasis([0.2, 0.5, 0.8], 0.2), prior), *sine(N)[1:]


YEARS = np.arange(1950.0, 2021)
PROBLEMS = {
    **{f"nine bases, N = {N}": (nine_bases(N, SEED), "textbook") for N in (1, 2, 5, 20)},
    "twelve bases": (twelve_bases(SEED), "textbook"),
    "twelve powers": (twelve_bases(SEED, polynomial=True), "textbook"),
    "no data": (sine(0), "rotated"),
    "tall": (sine(2000, 25, 0.05), "rotated"),
    "ill-conditioned": (sine(100, 25, 0.3, 1e-8, 1e6), "rotated"),
    "raw years": (
        (Model(PolynomialBasis(3), KnownNoise.isotropic(4, 1e-10, 100)), YEARS, np.sin(YEARS / 9)),
        "rotated",
    ),
    "raw years, correlated prior": (
        (Model(PolynomialBasis(4), KnownNoise(np.zeros(5), np.eye(5) + 1, 100)), YEARS, 0 * YEARS),
        "rotated",
    ),
    "prior far from the data": (
        with_prior(NormalGamma([1e4] * 3, np.eye(3), 50, 0.01), 10),
        "rotated",
    ),
    "correlated prior": (with_prior(KnownNoise([1, 0, -1], np.eye(3) + 0.5, 9), 10), "textbook"),
    "unknown noise": (with_prior(NormalGamma([1, 0, -1], np.eye(3), 2, 0.5), 30), "textbook"),
    "default, N = 3": (derived(3), "rotated"),
    "default, tiny units": (derived(30, scale=1e-6), "rotated"),
    "default, far off": (derived(30, shift=1e6), "rotated"),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_agrees(name):
    problem, form = PROBLEMS[name]
    result = assert_agrees(*problem, seed=SEED)
    assert (result.draws.form, result.suspects) == (form, [])
    assert all(finding.passed for finding in result.findings)


@pytest.mark.parametrize(
    "table",
    [("mcycle.csv",), ("cherry_blossoms.csv", "year", "doy"), ("GLB.Ts+dSST.csv", "Year", "J-D")],
)
def test_agrees_on_real_data(shared, table):
    data = read_table(shared / table[0], *table[1:])
    assert run(default_model(data.x, data.t), data.x, data.t, seed=SEED).verdict == "agree"


def test_pymcs_own_nuts():
    result = run(*nine_bases(), seed=SEED, sampler="pymc", draws=1000)
    assert (result.verdict, result.draws.backend) == ("agree", "NUTS (PyMC)")


def test_shrunken_draws_are_blamed_on_the_sampler():
    problem = sine(20)
    w = exact_trace(*problem)
    result = run(*problem, trace=w.mean((0, 1)) + 0.95 * (w - w.mean((0, 1))))
    assert (result.verdict, result.blame) == ("disagree", "sampler")
    assert "too narrow" in result.explanation[0]


def test_a_model_written_by_hand_and_saved_to_netcdf(tmp_path):
    import pymc as pm

    model, x, t = sine(20, M=3, width=0.2)
    with pm.Model():
        theta = pm.Normal("theta", 0, 10**0.5, shape=3)
        pm.Normal("y", model.basis(x) @ theta, 1 / 3, observed=t)
        idata = pm.sample(1000, cores=1, chains=4, random_seed=SEED, progressbar=False)
    idata.to_netcdf(str(tmp_path / "mine.nc"))
    assert run(model, x, t, trace=idata, var="theta").verdict == "agree"
    assert run(model, x, t, trace=tmp_path / "mine.nc").verdict == "agree"


def test_stans_reference_draws(shared):
    def load(name):
        with zipfile.ZipFile(shared / "posteriordb" / name) as archive:
            return json.loads(archive.read(archive.namelist()[0]))

    data, chains = load("sblri.json.zip"), load("sblri-blr.draws.json.zip")
    w = np.array([[chain[f"beta[{j}]"] for j in range(1, 6)] for chain in chains]).swapaxes(1, 2)
    Phi, t = np.array(data["X"]), np.array(data["y"])
    whitened = np.empty_like(w)
    for index, sigma in np.ndenumerate([chain["sigma"] for chain in chains]):
        exact = fit(Model(LinearBasis(5), KnownNoise.isotropic(5, 0.01, sigma**-2)), Phi, t)
        whitened[index] = exact.R @ (w[index] - exact.m_N)
    assert check(whitened, np.zeros(5), np.eye(5)).verdict == "agree"
    assert check(1.05 * whitened, np.zeros(5), np.eye(5)).verdict == "disagree"


def test_assert_agrees_explains_a_failure_and_a_notebook_shows_it():
    problem = sine(20)
    exact = fit(*problem)
    result = run(*problem, claim=(exact.m_N, 2 * exact.S_N), trace=exact_trace(*problem, 500))
    with pytest.raises(AssertionError, match=r"(?s)formula is at fault.*constant factor: 2 times"):
        assert_agrees(result)
    assert "Verdict: disagree" in result._repr_html_()


@pytest.mark.parametrize("columns", [1, 2])
def test_a_function_basis_runs_calibrates_and_is_drawn(rng, columns):
    x = rng.uniform(0, 1, (30, columns)).squeeze()
    basis = FunctionBasis(
        lambda x: np.column_stack([np.ones(len(x)), np.sin(x), x**2]), 1 + 2 * columns
    )
    model = Model(basis, KnownNoise.isotropic(basis.size, 1, 25))
    result = assert_agrees(model, x, rng.normal(size=30), seed=SEED)
    assert figures.overlay(result).axes[0].lines
    assert figures.residuals(result.fit).axes[0].lines
    assert calibrate(model, x, 50, SEED).verdict == "agree"


@pytest.mark.parametrize("degree", [3, 4])
def test_raw_years_with_a_prior_mean_far_from_the_data(degree):
    data, M = read_table(ROOT / "examples" / "nile.csv"), degree + 1
    model = Model(PolynomialBasis(degree), KnownNoise(np.ones(M), np.eye(M), 150**-2))
    assert_agrees(model, data.x, data.t, seed=SEED)


def test_a_line_at_a_large_level(rng):
    x = rng.uniform(0, 1, 50)
    model = Model(PolynomialBasis(1), KnownNoise.isotropic(2, 1e-18, 1))
    assert_agrees(model, x, 1e8 + x + rng.normal(size=50), seed=SEED)


def test_random_models_neither_crash_nor_are_accused():
    """At the 1% that is promised, 3 or more of 20 disagree in 0.1% of seeds."""
    verdicts = [outcome(10_000 + 20 * SEED + seed)[0] for seed in range(20)]
    assert "crash" not in verdicts
    assert verdicts.count("disagree") < 3
    assert verdicts.count("agree") >= 10


def test_data_that_the_prior_rules_out_are_inconclusive_with_that_reason():
    model = Model(PolynomialBasis(1), KnownNoise.isotropic(2, 1e6, 1))
    result = run(model, [0, 1], [1e8, 1e8], seed=SEED)
    assert result.verdict == "inconclusive"
    assert "1e+08 sds away" in result.explanation[0]
    assert figures.overlay(result).axes
