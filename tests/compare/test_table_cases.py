"""Tables whose numbers could be misread, and data that a model does not fit."""

import numpy as np
import pytest

from analytic import InputError, default_model, fit
from compare import Fit, read_table
from compare.inputs.tables.table import Spelling
from tests.conftest import ROOT, SEED

CASES = ROOT / "tests" / "compare" / "cases"


def test_the_decimal_mark_belongs_to_the_file():
    with pytest.raises(InputError, match="--decimal"):
        read_table(CASES / "thousands_point.csv", "1", "2", Spelling(dates="dmy"))
    spelling = Spelling(decimal="comma", dates="dmy")
    assert read_table(CASES / "thousands_point.csv", "1", "2", spelling).t[0] == 40819


@pytest.mark.parametrize(
    ("name", "marker", "rows", "mean"),
    [("marker_200.csv", "-200", 170, 258.4), ("marker_9_99.csv", "-9.99", 60, 0.5375)],
)
def test_a_marker_needs_a_question(name, marker, rows, mean):
    with pytest.raises(InputError, match=f"--missing={marker} "):
        read_table(CASES / name)
    t = read_table(CASES / name, spelling=Spelling(missing=[marker])).t
    assert (len(t), t.mean()) == (rows, pytest.approx(mean, rel=1e-3))


@pytest.mark.parametrize("repeated", [0, -1])
def test_zeros_and_counts_are_data(tmp_path, repeated):
    t = [*range(40), *[repeated] * 20]
    np.savetxt(
        tmp_path / "counts.csv", np.c_[np.arange(60), t], "%d", ",", header="x,y", comments=""
    )
    assert len(read_table(tmp_path / "counts.csv").t) == 60


def goodness(x, t):
    return Fit(fit(default_model(x, t), x, t), x, t).goodness


@pytest.mark.parametrize(
    ("name", "said"),
    [("skewed_noise.csv", "long tail above"), ("two_humped_noise.csv", "two humps")],
)
def test_noise_of_another_shape_is_named(name, said):
    data = read_table(CASES / name)
    found = goodness(data.x, data.t)
    assert (found.flaw, said in found.sentence) == ("not Gaussian", True)


def test_the_advice_to_take_logarithms_works():
    data = read_table(CASES / "decades_of_x.csv")
    assert "logarithms of x and y" in goodness(data.x, data.t).sentence
    assert goodness(np.log(data.x), np.log(data.t)).sentence.startswith("No flaw was found")


def test_a_steep_curve_with_constant_noise_gets_no_such_advice():
    x = np.linspace(0, 1, 200)
    t = 3 + np.exp(8 * x) + np.random.default_rng(SEED).normal(0, 1, 200)
    assert "logarithm" not in goodness(x, t).sentence


def test_a_long_tail_on_one_side_is_skew_and_not_outliers():
    x, noise = np.linspace(0, 1, 600), np.random.default_rng(SEED).exponential(size=600)
    assert "skewed" in goodness(x, x + noise).sentence
