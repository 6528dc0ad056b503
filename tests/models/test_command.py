"""`crosscheck model`, and finding the model in a script."""

import json
import re

import nbformat
import numpy as np
import pymc as pm
import pytest

from analytic import InputError
from compare import exact_posterior
from compare.cli.main import main
from compare.models.script import load_model
from tests.conftest import ROOT, SEED

CASES = ROOT / "tests" / "models" / "cases"
START = "import pymc as pm\n"
BUILD = "with pm.Model() as {name}:\n    pm.Normal('y', pm.Normal('{name}_mean'), observed=[1.0])\n"
FIRST, SECOND = BUILD.format(name="first"), BUILD.format(name="second")
SAMPLE = "    idata = pm.sample(300, chains=1, target_accept=0.9)\nprint(idata.posterior)\n"
FUNCTION = "def build():\n" + "".join(f"    {line}\n" for line in FIRST.splitlines())


def load(tmp_path, text, name=None):
    (tmp_path / "script.py").write_text(START + text)
    return load_model(tmp_path / "script.py", name)


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (FIRST, None, "first"),
        (FIRST + SAMPLE + SECOND, None, "first"),
        (FIRST + SAMPLE + SECOND + SAMPLE, "second", "second"),
        (FIRST + "from pymc import sample\nsample(model=first)\nraise OSError", None, "first"),
        (FUNCTION + "    return first\n", None, "first"),
        (FUNCTION + "        return pm.sample()\n", "build", "first"),
        (FUNCTION + "        pm.sample()\nif __name__ == '__main__':\n    build()", None, "first"),
    ],
)
def test_the_model_is_found(tmp_path, text, name, expected):
    before = pm.sample
    assert load(tmp_path, text, name).model.free_RVs[0].name == f"{expected}_mean"
    assert pm.sample is before and pm.Model.get_context(error_if_none=False) is None


def test_the_scripts_own_call_is_made_with_a_seed_and_with_the_options(tmp_path):
    call = load(tmp_path, FIRST + SAMPLE).call
    first, again, longer = call.infer(None), call.infer(None), call.infer(None, draws=350)
    assert first.draws["posterior"]["first_mean"].equals(again.draws["posterior"]["first_mean"])
    assert [one.draws["posterior"].sizes["draw"] for one in (first, longer)] == [300, 350]


def record_of(tmp_path, reference, *options):
    status = main(["model", str(reference), "--out", str(tmp_path / "out"), *options])
    return status, json.loads((tmp_path / "out" / "result.json").read_text())


@pytest.mark.parametrize("name", ["advi.py", "own_step.py"])
def test_the_scripts_own_poor_draws_do_not_agree(tmp_path, name):
    status, record = record_of(tmp_path, CASES / name, "--seed", str(SEED))
    assert status in (1, 3)
    assert re.search("too narrow|times the right one", " ".join(record["explanation"]))


def test_a_second_model_has_the_data_that_the_first_ones_draws_gave(tmp_path):
    _, record = record_of(tmp_path, f"{CASES / 'two_models.py'}:second")
    assert abs(record["posterior"]["mean"][0]) < 0.1
    assert "Not checked: the sampling at line 9" in record["explanation"][0]


def test_a_notebook(tmp_path):
    cells = ["from __future__ import annotations", "%matplotlib inline\n!ls\n" + START]
    cells += [FIRST.replace("first_mean", "beta[0]") + SAMPLE, SECOND + SAMPLE]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbformat.write(notebook, tmp_path / "two.ipynb")
    _, record = record_of(tmp_path, tmp_path / "two.ipynb", "--draws", "2000")
    assert (record["verdict"], record["sampled"]["draws"]) == ("agree", 2000)
    assert "Not checked: the sampling at cell 4, line 3" in record["explanation"][0]
    assert record["explanation"][-1] == "Not run: !ls."


def test_no_file_of_an_earlier_run_is_left_and_none_of_the_users_is_touched(tmp_path):
    out = tmp_path / "out"
    assert main(["fit", "--out", str(out)]) == 0
    (out / "notes.png").write_text("mine")
    (out / "predictions.csv").write_text("edited")
    load(tmp_path, FIRST)
    record_of(tmp_path, tmp_path / "script.py")
    assert not (out / "residuals.png").exists()
    assert (out / "notes.png").exists() and (out / "predictions.csv").read_text() == "edited"
    assert main(["fit", "--out", str(out)]) == 0
    assert not (out / "chains.png").exists()


@pytest.mark.parametrize(
    ("text", "name", "reason"),
    [
        (FIRST + SECOND, None, "several models.*'first', 'second'"),
        (FIRST, "third", "no 'third'.*'first'"),
        ("x = 1", None, "builds no PyMC model"),
        ("x = 1", "x", "not int"),
        ("open('no such file')", None, "line 2 raised FileNotFoundError"),
        ("def (", None, "line 2"),
    ],
)
def test_a_script_without_one_model_is_bad_input(tmp_path, text, name, reason):
    with pytest.raises(InputError, match=reason):
        load(tmp_path, text, name)


def test_centred_eight_schools_never_agrees_and_shows_its_neck(tmp_path):
    script = f"{ROOT / 'examples' / 'eight_schools.py'}:centred"
    assert main(["model", script, "--out", str(tmp_path), "--seed", str(SEED)]) in (1, 3)
    record = json.loads((tmp_path / "result.json").read_text())
    assert "miss the neck" in record["explanation"][0] and "non-centred" in record["explanation"][1]
    assert not re.search("Burn-in|--draws|--target-accept", " ".join(record["explanation"]))
    assert record["posterior"]["mean"][-1] == pytest.approx(3.5977, abs=1e-4)
    assert {"funnel", "scales", "overlay"} <= {path.stem for path in tmp_path.glob("*.png")}


def test_a_cmdstan_trace_and_a_claim(tmp_path):
    """y = 1 with sd 1 and a standard normal prior: the posterior is N(1/2, 1/2)."""
    model = load(tmp_path, FIRST).model
    draws = exact_posterior(model).sample(2000, SEED)["first_mean"]
    table = np.column_stack([np.zeros(2000), draws])
    np.savetxt(tmp_path / "stan.csv", table, delimiter=",", header="lp__,first_mean", comments="")
    arguments = ["model", tmp_path / "script.py", "--trace", tmp_path / "stan.csv"]
    arguments += ["--claim", tmp_path / "claim.json", "--out", tmp_path / "out"]
    for variance, status in ((0.5, 0), (0.6, 1)):
        (tmp_path / "claim.json").write_text(json.dumps({"m_N": [0.5], "S_N": [[variance]]}))
        assert main(list(map(str, arguments))) == status
    assert main(list(map(str, [*arguments, "--draws", 100]))) == 2


def test_nutpie_with_other_data_is_checked_on_those(tmp_path):
    """y = 5 with sd 1 and a standard normal prior: the posterior's mean is 2.5."""
    (tmp_path / "script.py").write_text(
        f"{START}import nutpie, numpy as np\nwith pm.Model() as model:\n"
        "    pm.Normal('y', pm.Normal('a'), observed=pm.Data('t', [1.0]))\n"
        "nutpie.sample(nutpie.compile_pymc_model(model).with_data(t=np.array([5.0])), chains=4)"
    )
    _, record = record_of(tmp_path, tmp_path / "script.py", "--seed", str(SEED))
    assert (record["verdict"], record["posterior"]["mean"]) == ("agree", [pytest.approx(2.5)])
