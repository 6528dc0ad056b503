"""Every number that a run publishes, under both priors, against formulas written out here.

The trace is shifted and stretched, so that a sampled number cannot pass for an exact one.
"""

import csv
import json
import re
from contextlib import redirect_stdout
from io import StringIO
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from numpy.linalg import inv
from numpy.testing import assert_allclose
from scipy import stats

from analytic import equivalent_kernel, fit, model_from_dict
from compare import run
from compare.cli.main import main
from compare.report import figures
from tests.conftest import SEED

X = np.linspace(0, 1, 12)
T = np.round(1 + 2 * X + 0.4 * np.cos(17 * X), 3)
M_0, S_0 = np.array([0.5, -1.0]), np.array([[2.0, 0.5], [0.5, 3.0]])
PRIORS = {"known-noise": {"beta": 4.0}, "normal-gamma": {"a_0": 2.0, "b_0": 0.7}}


def design(x):
    return np.column_stack([np.ones(len(x)), x])


def by_hand(kind):
    Phi, beta = design(X), PRIORS[kind].get("beta", 1.0)
    S_N = inv(inv(S_0) + beta * Phi.T @ Phi)
    m_N = S_N @ (inv(S_0) @ M_0 + beta * Phi.T @ T)
    C = np.eye(12) / beta + Phi @ S_0 @ Phi.T
    if kind == "known-noise":
        evidence = stats.multivariate_normal(Phi @ M_0, C).logpdf(T)
        stored, scale, noise, cov, dof = {}, S_N, 1 / beta, S_N, np.inf
    else:
        a_N = 2.0 + 6
        b_N = 0.7 + (T @ T + M_0 @ inv(S_0) @ M_0 - m_N @ inv(S_N) @ m_N) / 2
        evidence = stats.multivariate_t(Phi @ M_0, C * 0.7 / 2, 4).logpdf(T)
        scale, noise, cov, dof = S_N * b_N / a_N, b_N / a_N, S_N * b_N / (a_N - 1), 2 * a_N
        stored = {"a_N": a_N, "b_N": b_N, "cov": cov}
    stored |= {"m_N": m_N, "S_N": S_N, "log_evidence": evidence}

    def band(x, noisy):
        variance = np.diag(design(x) @ scale @ design(x).T) + (noise if noisy else 0)
        return stats.t(dof, design(x) @ m_N, np.sqrt(variance))

    return SimpleNamespace(**locals())


@pytest.fixture(scope="module", params=PRIORS)
def case(request, tmp_path_factory):
    hand, folder = by_hand(request.param), tmp_path_factory.mktemp("published")
    rng = np.random.default_rng(SEED)
    z = rng.standard_normal((4, 3000, 2)) @ np.linalg.cholesky(hand.S_N).T
    variables = {}
    if "a_N" in hand.stored:
        beta = rng.gamma(hand.a_N, 1 / hand.b_N, (4, 3000))
        z, variables = z / np.sqrt(beta)[..., None], {"beta": (("chain", "draw"), beta)}
    w = hand.m_N + np.array([0.5, -0.8]) * np.sqrt(np.diag(hand.cov)) + 1.3 * z
    posterior = xr.Dataset({"w": (("chain", "draw", "k"), w), **variables})
    posterior.to_netcdf(folder / "trace.nc", group="posterior", engine="h5netcdf")
    prior = {"kind": request.param, "m_0": M_0.tolist(), "S_0": S_0.tolist()}
    model = {"basis": {"kind": "polynomial", "degree": 1}, "prior": prior | PRIORS[request.param]}
    (folder / "model.json").write_text(json.dumps(model))
    np.savetxt(folder / "d.csv", np.column_stack([X, T]), delimiter=",", header="x,t", comments="")
    words = ["run", "d.csv", "--model", "model.json", "--trace", "trace.nc", "--out", "out"]
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(StringIO()) as shown:
        patch.chdir(folder)
        assert main(words) == 1
    model, flat = model_from_dict(model), w.reshape(-1, 2)
    result = run(model, X, T, trace=posterior)
    return SimpleNamespace(
        hand=hand, w=flat, out=folder / "out", shown=shown.getvalue(), model=model, result=result
    )


def test_result_json(case):
    stored = json.loads((case.out / "result.json").read_text())
    assert stored["exact"].keys() == case.hand.stored.keys()
    for key, value in case.hand.stored.items():
        assert_allclose(stored["exact"][key], value, rtol=1e-9)
    sampled = stored["sampled"]
    assert_allclose(sampled["mean"], case.w.mean(axis=0))
    assert_allclose(sampled["cov"], np.cov(case.w.T))
    assert (sampled["chains"], sampled["draws"], sampled["divergences"]) == (4, 3000, 0)
    assert 9000 < sampled["min_ess"] < 15_000
    assert 0.998 < sampled["max_rhat"] < 1.005
    assert (stored["verdict"], stored["blame"]) == ("disagree", "sampler")
    outcomes = {check["name"]: check["passed"] for check in stored["checks"]}
    assert (outcomes["density"], outcomes["means"], outcomes["covariance"]) == (True, False, False)


@pytest.mark.parametrize("medium", ["terminal", "page"])
def test_the_table_of_weights(case, medium):
    page = re.sub(r"<[^>]*>", " ", (case.out / "report.html").read_text(encoding="utf-8"))
    text = case.shown if medium == "terminal" else page
    assert "Verdict: disagree" in text
    for j in range(2):
        cells = re.search(rf"\bw{j}" + r"\s+([-+.\d]+)" * 5, text).groups()
        exact_mean, mean, off, exact_sd, sd = map(float, cells)
        expected = [case.hand.m_N[j], case.w[:, j].mean(), case.hand.cov[j, j] ** 0.5]
        assert_allclose(
            [exact_mean, mean, exact_sd, sd], [*expected, case.w[:, j].std()], atol=6e-4
        )
        assert off == pytest.approx((mean - exact_mean) / sd * 12_000**0.5, rel=0.35)


def test_predictions_csv(case):
    with (case.out / "predictions.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    x = np.array([float(row["x"]) for row in rows])
    expected = {"mean": design(x) @ case.hand.m_N}
    for kind in ("curve", "observation"):
        low, high = case.hand.band(x, kind == "observation").interval(0.95)
        expected |= {f"{kind}_low_95": low, f"{kind}_high_95": high}
    for name, values in expected.items():
        assert_allclose([float(row[name]) for row in rows], values, rtol=1e-8)


def lines(ax, label):
    return np.array([line.get_xydata() for line in ax.lines if line.get_label() == label])


def test_the_overlay(case):
    ax, strip = figures.overlay(case.result).axes
    x, mean = lines(ax, "Exact mean")[0].T
    curves = case.w @ design(x).T
    assert_allclose(mean, design(x) @ case.hand.m_N)
    assert_allclose(lines(ax, "Sampled mean")[0, :, 1], curves.mean(axis=0))
    sampled = np.quantile(curves, [0.025, 0.975], axis=0)
    assert_allclose(lines(ax, "Sampled 95% curve band")[..., 1], sampled, atol=0.01)
    for kind in ("curve", "new-observation"):
        (band,) = (c for c in ax.collections if c.get_label() == f"Exact 95% {kind} band")
        corners = band.get_paths()[0].vertices
        high = [corners[corners[:, 0] == value, 1].max() for value in x]
        assert_allclose(high, case.hand.band(x, kind != "curve").ppf(0.975))
    z = (curves.mean(axis=0) - mean) / curves.std(axis=0) * 12_000**0.5
    assert_allclose(strip.lines[0].get_ydata(), z, rtol=0.35, atol=2)


def test_the_figures_of_the_weights(case):
    hand = case.hand
    axes = figures.marginals(case.result).axes
    x, density = axes[1].lines[0].get_xydata().T
    assert_allclose(density, stats.t(hand.dof, hand.m_N[1], hand.scale[1, 1] ** 0.5).pdf(x))
    heights, edges, _ = axes[1].patches[0].get_data()
    assert_allclose(heights * np.diff(edges) * 12_000, np.histogram(case.w[:, 1], edges)[0])
    if "a_N" in hand.stored:
        x, density = axes[2].lines[0].get_xydata().T
        assert_allclose(density, stats.gamma(hand.a_N, scale=1 / hand.b_N).pdf(x))

    offset = lines(figures.pair(case.result).axes[0], "Exact 95% region")[0] - hand.m_N
    radius = 2 * stats.f(2, min(hand.dof, 1e9)).ppf(0.95)
    assert_allclose(np.diag(offset @ inv(hand.scale) @ offset.T), radius, rtol=1e-5)

    exact, sampled, _ = (
        ax.images[0].get_array() for ax in figures.covariances(case.result).axes[:3]
    )
    assert_allclose(exact, hand.cov)
    assert_allclose(sampled, np.cov(case.w.T))


def test_the_kernel_and_the_cdf(case):
    posterior, hand, x = fit(case.model, X, T), case.hand, np.array([-1, 0.3, 2])
    assert_allclose(
        equivalent_kernel(posterior, x, X), hand.beta * design(x) @ hand.S_N @ design(X).T
    )
    assert_allclose(posterior.predict(x).cdf(1.5), hand.band(x, True).cdf(1.5))
