"""What `fit` says beside its bands: remedies, extrapolation, and predictions.csv."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from analytic import default_model, fit
from compare.cli.main import main
from compare.fit import Fit, extrapolated
from compare.inputs.tables.table import Labels
from compare.report.pages.regression import fit_page
from compare.report.records import predictions_csv
from tests.conftest import ROOT, sine


def fitted(x, t, **options):
    return Fit(fit(default_model(x, t, **options), x, t), x, t)


# A remedy has worked if no pattern is named after it. That errs in under 1% of seeds.


def test_doses_are_sent_to_the_logarithm(rng):
    dose = np.repeat(10.0 ** np.arange(-3, 4), 6)
    t = 100 / (1 + 0.1 / dose) + rng.normal(0, 2, len(dose))
    assert "logarithm of x" in fitted(dose, t).goodness.sentence
    assert fitted(np.log10(dose), t).goodness.flaw != "pattern"


def test_too_many_cycles_are_sent_to_a_shorter_stretch(rng):
    x = np.arange(4000.0)
    t = np.sin(2 * np.pi * x / 13) + rng.normal(0, 0.2, len(x))
    parts = int(re.search(r"the last 1/(\d+)", fitted(x, t).goodness.sentence)[1])
    rows = slice(-len(x) // parts, None)
    assert fitted(x[rows], t[rows]).goodness.flaw != "pattern"


def test_a_coarse_choice_is_sent_to_the_default():
    _, x, t = sine(200)
    assert "Use the default model" in fitted(x, t, basis="linear").goodness.sentence
    assert fitted(x, t).goodness.flaw != "pattern"


def test_fine_curves_are_drawn_finely_and_checked_at_fewer_points(tmp_path):
    x = np.linspace(0, 1, 1500)
    np.savetxt(tmp_path / "waves.txt", np.column_stack([x, np.sin(2 * np.pi * 100 * x)]))
    model = ["--count", "400", "--width", "0.0025", "--alpha", "0.01", "--beta", "1e4"]
    assert main(["fit", str(tmp_path / "waves.txt"), *model, "--out", str(tmp_path / "out")]) == 0
    table = pd.read_csv(tmp_path / "out/predictions.csv")
    joined = np.interp(x, table.iloc[:, 0], table["mean"])  # 401 points would be 0.2 off
    assert np.abs(joined - np.sin(2 * np.pi * 100 * x))[30:-30].max() < 0.03

    fine = fitted(x, np.sin(2 * np.pi * 100 * x), count=400, alpha=0.01, beta=1e4)
    mean_line = fit_page(fine, Labels(), []).pictures[0].draw().axes[0].lines[0]
    assert (len(mean_line.get_xdata()), len(fine.grid)) == (len(table), 401)


def test_any_input_outside_its_range_is_extrapolation():
    x = np.array([[0.0, 10], [1, 20]])
    points = np.array([[0, 20], [0.5, 15], [0.5, 21], [-1, 15]])
    assert extrapolated(points, x).tolist() == [False, False, True, True]


@pytest.mark.parametrize(("asked", "marks"), [([1900, 1970, 1990], [0, 0, 1]), ([1871], [0])])
def test_extrapolation_is_marked_and_said_once(tmp_path, capsys, asked, marks):
    (tmp_path / "at.csv").write_text("\n".join(["year", *map(str, asked)]))
    nile = ROOT / "examples/nile.csv"
    main(["fit", str(nile), "--predict", str(tmp_path / "at.csv"), "--out", str(tmp_path / "out")])
    table = np.loadtxt(tmp_path / "out/predictions.csv", delimiter=",", skiprows=1, ndmin=2)
    assert table[:, 6].tolist() == marks
    assert capsys.readouterr().out.count("Beyond the data") == max(marks)


@pytest.mark.parametrize(
    ("name", "start"),
    [("year", b"year,mean,"), ("année", b"\xef\xbb\xbfann\xc3\xa9e,"), ("=1+1", b"'=1+1,")],
)
def test_predictions_open_in_a_spreadsheet(name, start):
    _, x, t = sine(20)
    content = predictions_csv(fitted(x, t), x, Labels((name,), "t", (False,)))
    assert content.startswith(start)
    assert list(pd.read_csv(io.BytesIO(content)).columns[1:]) == [
        *("mean", "curve_low_95", "curve_high_95", "observation_low_95", "observation_high_95"),
        "extrapolated",
    ]
