"""The rule from findings to a verdict, and the limits of chain health, at their edges."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats

from analytic import fit
from compare import check, run
from compare.checks.batches import Batches, Family
from compare.checks.chains import chain_health, judge_health
from compare.checks.density import check_density
from compare.comparison import decide
from compare.report.records import comparison_record
from tests.conftest import SEED, exact_trace, sine

A, D, X = "agree", "disagree", "inconclusive"
TABLE = {  # the formula and the density check: the verdict for draws that match, differ (yours,
    # ours) and are unusable; and the blame where they differ
    ("right", "right"): (A, D, D, X, "sampler"),
    ("wrong", "wrong"): (D, D, D, D, "formula"),
    ("wrong", "right"): (D, D, D, D, "formula"),
    ("inconclusive", "right"): (X, D, D, X, "sampler"),
    ("right", "inconclusive"): (A, D, X, X, None),
    ("right", "absent"): (A, D, D, X, None),
}


@pytest.mark.parametrize("formula", TABLE)
def test_the_truth_table(formula):
    match, yours, ours, unusable, blamed = TABLE[formula]
    assert decide(*formula, "wrong", our_draws=False) == (yours, blamed)
    assert decide(*formula, "wrong", our_draws=True) == (ours, blamed)
    blame = "formula" if formula[0] == "wrong" else None
    for draws, verdict in (("right", match), ("inconclusive", unusable)):
        assert {decide(*formula, draws, own) for own in (False, True)} == {(verdict, blame)}


def test_unhealthy_chains_do_not_excuse_a_failed_density_check():
    exact = fit(*sine(20))
    result = run(*sine(20), claim=(exact.m_N, 2 * exact.S_N), trace=exact_trace(*sine(20), 10))
    assert (result.verdict, result.blame, result.resolution) == (D, "formula", None)


@pytest.mark.parametrize(
    ("spread", "offset", "rounding", "passed"),
    [
        (0, 0, 0.24, True),
        (0, 0, 0.26, None),
        (0.019, 0, 0.01, True),
        (0.021, 0, 0.01, False),
        (0, 0.021, 0.01, False),
        (3, 0, 1, False),
        (np.nan, 0, 0.01, None),
    ],
)
def test_the_density_check_at_its_limits(spread, offset, rounding, passed):
    joint = np.array([0, 0, spread]) + offset
    assert check_density(joint, rounding, np.zeros(3), 0.0).passed is passed


@pytest.mark.parametrize(
    ("ess", "rhat", "divergences", "healthy"),
    [
        (400, 1.01, 0, True),
        (399, 1, 0, False),
        (400, 1.0101, 0, False),
        (400, 1, 1, True),
        (400, np.nan, 0, False),
    ],
)
def test_health_at_its_limits(ess, rhat, divergences, healthy):
    health = judge_health(np.array([9000, ess]), np.array([1, rhat]), divergences, True)
    assert health.finding.passed is healthy


def test_health_sees_the_squares(rng):
    """Random signs leave the values themselves uncorrelated, and the chains' means alike."""
    z = rng.standard_normal((4, 2000, 1))
    assert not chain_health(z).problems
    assert "R-hat" in chain_health(z * np.array([1, 1, 1, 2])[:, None, None]).problems[0]
    slow_size = np.repeat(np.abs(z[:, :20]), 100, axis=1)
    assert chain_health(np.sign(z) * slow_size).min_ess < 400
    assert (chain_health(z[:, :19]).min_ess, chain_health(z[:, :20]).min_ess > 0) == (0, True)


def test_the_false_alarm_budget_is_split_between_checks_and_scores():
    assert Family(np.zeros(10), 63).limit(0.01) == pytest.approx(stats.t(63).isf(0.0005))
    result = run(*sine(20), trace=exact_trace(*sine(20), 1000))
    limits = {finding.name: finding.limit for finding in result.findings}
    assert limits["overall spread"] == pytest.approx(stats.t(63).isf(0.005 / 11 / 2))
    assert limits["means"] == pytest.approx(stats.t(63).isf(0.005 / 11 / 20 / 2))
    assert len(result.sampling.findings) == 10  # the eleventh is for unknown noise


@pytest.mark.parametrize("stored", [False, True])
def test_divergences_in_arviz_groups_count(tmp_path, stored):
    z = np.random.default_rng(SEED).standard_normal((4, 1000, 2))
    groups = {
        "posterior": xr.Dataset({"w": (("chain", "draw", "k"), z)}),
        "sample_stats": xr.Dataset(
            {"diverging": (("chain", "draw"), z[..., 0] == z[..., 0].max())}
        ),
    }
    trace = xr.DataTree.from_dict(groups)
    if stored:
        trace.to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
        trace = tmp_path / "a.nc"
    result = check(trace, np.zeros(2), np.eye(2))
    assert (result.verdict, result.trace.divergences) == ("agree", 1)


@pytest.mark.parametrize("shape", [(1, 1, 2), (4, 1, 2), (1, 3, 2), (2, 9, 2)])
def test_a_handful_of_draws_is_inconclusive(rng, shape):
    assert check(rng.standard_normal(shape), np.zeros(2), np.eye(2)).verdict == X


def test_advice_never_names_the_form_in_use():
    for form, other in (("textbook", True), ("rotated", False)):
        said = " ".join(run(*sine(20), draws=30, form=form, sampler="nuts", seed=SEED).explanation)
        assert "--draws" in said
        assert other or "--form" not in said


def test_short_batches_widen_the_error():
    """Batch means of 1 and -1 in turn have the standard error 1 / sqrt(63)."""
    values = np.tile([1.0, -1], 32)
    scores = Batches(4, 16, ess=630).means(lambda rows: values[rows])
    assert scores.error == pytest.approx(np.sqrt((1 + 63 / 630) / 63))


def test_the_headline_lists_the_variables_that_went_unread(rng):
    z = rng.standard_normal((4, 1000, 3))
    result = check({"w": z[..., :2], "tau": z[..., 2]}, np.zeros(2), np.eye(2))
    assert "Not checked: the trace's tau" in result.explanation[0]


def test_the_record_has_the_worst_diagnostics(rng):
    z = rng.standard_normal((4, 1000, 2))
    z[0, :, 1] += 3
    sampled = comparison_record(check(z, np.zeros(2), np.eye(2)))["sampled"]
    assert sampled["max_rhat"] > 1.4
    assert sampled["min_ess"] < 100
