"""`crosscheck model`, and finding the model in a script."""

import json

import numpy as np
import pymc as pm
import pytest

from analytic import InputError
from compare import exact_posterior
from compare.cli.main import main
from compare.models.script import load_model
from tests.conftest import ROOT, SEED

START = "import pymc as pm\n"
BUILD = "with pm.Model() as {name}:\n    pm.Normal('y', pm.Normal('{name}_mean'), observed=[1.0])\n"
FIRST, SECOND = BUILD.format(name="first"), BUILD.format(name="second")
SAMPLE = "    idata = pm.sample(target_accept=0.9)\nprint(idata.posterior)\n"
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
def test_the_model_is_found_without_sampling(tmp_path, text, name, expected):
    before = pm.sample
    assert load(tmp_path, text, name).model.free_RVs[0].name == f"{expected}_mean"
    assert pm.sample is before and pm.Model.get_context(error_if_none=False) is None


def test_the_scripts_own_step_setting_is_kept(tmp_path):
    assert load(tmp_path, FIRST + SAMPLE).target_accept == 0.9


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
    assert any("miss the neck" in line for line in record["explanation"])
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
