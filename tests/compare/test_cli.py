import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from analytic import Model, NormalGamma, fit, model_to_dict
from compare import nine_bases
from compare.cli import publish
from compare.cli.main import main
from compare.teaching.examples import straight_line
from tests.conftest import ROOT, SEED, exact_trace

OUT = Path("crosscheck-out")
NILE = str(ROOT / "examples" / "nile.csv")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def result():
    return json.loads((OUT / "result.json").read_text())


def contents():
    return {path.name: path.read_bytes() for path in OUT.iterdir()}


def process(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def test_the_default_run_as_a_process():
    done = process("-m", "compare", "--seed", str(SEED))
    assert (done.returncode, done.stderr) == (0, "")
    assert "Verdict: agree" in done.stdout
    assert "too wide" in done.stdout
    assert "\x1b" not in done.stdout
    stored = result()
    assert (stored["format"], stored["suspects"], stored["seed"]) == (1, [], SEED)
    assert (stored["data"]["rows"], stored["data"]["dropped"]) == (20, 0)
    assert stored["sampled"]["min_ess"] > 10_000
    assert_allclose(stored["sampled"]["cov"], stored["exact"]["S_N"], rtol=0.1, atol=0.1)
    assert {"numpy", "pymc", "nutpie", "arviz"} <= stored["versions"].keys()


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import analytic", "pymc matplotlib pandas"),
        ("main(['--help'])", "pymc matplotlib numpy"),
        (f"main(['fit', {NILE!r}])", "pymc pytensor arviz"),
        ("main(['figures', '--exact-only', '--format', 'pdf'])", "pymc pytensor arviz"),
    ],
)
def test_heavy_packages_stay_unloaded(code, unwanted):
    report = f"print('loaded:', [m for m in {unwanted.split()} if m in sys.modules])"
    prelude = "import sys; from compare.cli.main import main"
    done = process("-c", f"{prelude}\ntry: {code}\nfinally: {report}")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "loaded: []")
    if "pdf" in code:
        assert (OUT / "3.8-predictive.pdf").read_bytes().startswith(b"%PDF")


def test_each_verdict_has_its_status(capsys):
    problem = nine_bases()
    exact = fit(*problem)
    np.save("draws.npy", exact_trace(*problem, draws=2000))
    np.savez("claim.npz", m_N=exact.m_N / 9, S_N=exact.S_N)
    assert main(["run", "--trace", "draws.npy"]) == 0
    assert main(["run", "--trace", "draws.npy", "--claim", "claim.npz"]) == 1
    assert "beta is missing from m_N" in result()["suspects"][0]
    assert result()["blame"] == "formula"
    assert main(["run", "--model", str(OUT / "result.json")]) == 1  # with its claim and its trace
    assert main(["--draws", "5"]) == 3
    assert "--draws" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--alpha", "-1"], "alpha must be positive"),
        (["--width", "0"], "width must be positive"),
        (["--beta", "nan"], "beta has NaN"),
        (["--count", "100000"], "limit"),
        (["--draws", "1000000000"], "limit"),
        (["--points", "1000000000"], "limit"),
        (["--seed", "-1"], "seed"),
        (["absent.csv"], "absent.csv: no such file"),
        (["--x", "year"], "no file"),
        (["fit", NILE, "--x", "yr"], "'year', 'flow'"),
        (["fit", NILE, "--model", NILE], "cannot be read as JSON"),
        (["fit", "--out", NILE], "not a folder"),
        (["--trace", NILE], "no variable 'w'"),
        (["solution", "mine.py"], "no such file"),
        (["solution", f"{ROOT}/examples/mine.py:other"], "posterior"),
        (["calibrate", "--replicates", "0"], "replicates"),
    ],
)
def test_bad_input(capsys, arguments, cause):
    assert main(arguments) == 2
    error = capsys.readouterr().err
    assert cause in error
    assert "Traceback" not in error
    assert not OUT.exists()


def test_a_saved_result_runs_again_exactly():
    assert main(["run", NILE, "--seed", "7", "--draws", "2000", "--count", "4"]) in (0, 1)
    first = result()
    main(["run", "--model", str(OUT / "result.json")])
    assert all(result()[key] == first[key] for key in ("model", "exact", "sampled", "data"))


def test_a_format_1_result_opens():
    stored = ROOT / "tests" / "compare" / "result-format-1.json"
    assert main(["fit", NILE, "--model", str(stored)]) == 0
    before = json.loads(stored.read_text())
    assert result()["model"] == before["model"]
    assert_allclose(result()["exact"]["m_N"], before["exact"]["m_N"])


def test_predictions_beyond_the_data(capsys):
    Path("new.csv").write_text("YEAR\n1950\nNA\n2050\n")
    assert main(["fit", NILE, "--predict", "new.csv"]) == 0
    assert "Not predicted: 1 of" in capsys.readouterr().out
    assert not {"verdict", "suspects", "sampled"} & result().keys()
    x, mean, curve_low, curve_high, low, high, beyond = np.loadtxt(
        OUT / "predictions.csv", delimiter=",", skiprows=1
    ).T
    assert x.tolist() == [1950, 2050]
    assert beyond.tolist() == [0, 1]
    assert low[0] < curve_low[0] < mean[0] < curve_high[0] < high[0]
    assert 750 < mean[0] < 950
    assert np.diff(curve_high - curve_low) > 100
    main(["fit", NILE])
    assert main(["fit", NILE, "--model", str(OUT / "result.json"), "--predict", "new.csv"]) == 2
    assert "cover" in capsys.readouterr().err


def test_dates_and_several_inputs(rng):
    rows = [f"2020-01-{day:02},{rng.normal()},{day + rng.normal()}" for day in range(1, 31)]
    Path("d.csv").write_text("\n".join(["day,rain,y", *rows]))
    assert main(["fit", "d.csv", "--x", "day", "--y", "y"]) == 0
    assert (OUT / "predictions.csv").read_text().splitlines()[1].startswith("2020-01-01")
    assert main(["run", "d.csv", "--x", "day", "--x", "rain", "--y", "y", f"--seed={SEED}"]) == 0
    assert result()["model"]["basis"]["kind"] == "linear"
    assert main(["fit", "d.csv", "--x", "rain", "day", "--model", str(OUT / "result.json")]) == 2


@pytest.mark.parametrize("name", ["<b>", "$5 to $6", r"$\nope$", "[red]", "=A1", "\u6d41\u91cf"])
def test_column_names_stay_text(capsys, recwarn, name):
    Path("d.csv").write_text(f"{name},\x1b[2Jy\n1,2\n2,5\n3,4\n", encoding="utf-8")
    assert main(["fit", "d.csv"]) == 0
    shown = capsys.readouterr().out
    assert name in shown
    assert "\x1b" not in shown
    assert "against <b>" not in (OUT / "report.html").read_text(encoding="utf-8")
    first = (OUT / "predictions.csv").read_text(encoding="utf-8-sig").split(",")[0]
    assert first == ("'=A1" if name == "=A1" else name)
    assert not [w for w in recwarn if "Glyph" in str(w.message)]


def test_a_crash_has_its_own_status_and_spoils_nothing(monkeypatch):
    main(["fit"])
    (OUT / "notes.txt").write_text("mine")
    before = contents()
    with monkeypatch.context() as patch:
        patch.setattr(publish, "full_page", lambda *_: int("a fault of ours"))
        assert main(["fit", NILE]) == 70
    assert contents() == before
    assert main(["fit", NILE]) == 0
    assert contents().keys() == before.keys()


def test_an_input_is_never_overwritten():
    shutil.copy(NILE, "predictions.csv")
    assert main(["fit", "predictions.csv", "--out", "."]) == 2
    assert Path("predictions.csv").read_bytes() == Path(NILE).read_bytes()


def test_a_locked_file_leaves_all_the_others_as_they_were(monkeypatch, capsys):
    main(["fit"])
    before, replace = contents(), Path.replace

    def locked(source, target):
        if OUT / "report.html" in (source, target):  # as Windows treats an open file
            raise PermissionError(13, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert main(["fit", NILE]) == 2
    assert "report.html" in capsys.readouterr().err
    assert contents() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("redirection", ["| true", ">&-", ">&- 2>&-", "2>&1 | true"])
def test_a_closed_output_does_not_change_the_status(redirection):
    command = f"{sys.executable} -m compare fit {redirection}; exit ${{PIPESTATUS[0]}}"
    done = subprocess.run(["bash", "-c", command], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert (OUT / "report.html").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="the home folder is not set by HOME")
def test_an_unwritable_home_folder_is_named(monkeypatch):
    Path("file").touch()  # no folder can be made under a file, not even by root
    monkeypatch.setenv("HOME", str(Path("file/home").absolute()))
    for name in ("XDG_CACHE_HOME", "PYTENSOR_FLAGS"):
        monkeypatch.delenv(name, raising=False)
    done = process("-m", "compare")
    assert done.returncode == 2
    assert "Set HOME" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_trace_with_the_usual_names(capsys):
    model, x, t = straight_line()
    model = Model(model.basis, NormalGamma(np.zeros(2), np.eye(2), 2, 0.1))
    np.savetxt("d.csv", np.column_stack([x, t]), delimiter=",")
    Path("m.json").write_text(json.dumps(model_to_dict(model)))
    w, beta = fit(model, x, t).sample_joint(8000, SEED)
    rows = np.column_stack([w[:, ::-1], 1 / beta])
    np.savetxt("chain.csv", rows, delimiter=",", header="slope,level,v", comments="")
    words = ["run", "d.csv", "--model", "m.json", "--trace", "chain.csv"]
    assert main(words) == 2
    assert main([*words, "--var", "level", "--var", "slope", "--noise", "v=variance"]) == 0
    assert "level, then slope. As the noise variance: v" in capsys.readouterr().out
    assert main(["run", "--model", str(OUT / "result.json")]) == 0
    assert main([*words, "--var", "level", "--var", "slope", "--noise", "v=sd"]) == 1
    assert main([*words, "--var", "level", "--var", "slope", "--noise", "v"]) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="there it would interrupt pytest too")
def test_ctrl_c():
    main(["fit"])
    before = contents()
    slow = ["--points", "20000", "--count", "25", "--form", "textbook", "--draws", "400000"]
    with subprocess.Popen(
        [sys.executable, "-m", "compare", *slow], stderr=subprocess.PIPE
    ) as child:
        try:
            time.sleep(6)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=20)[1] == b"crosscheck: interrupted\n"
        finally:
            child.kill()
    assert (child.returncode, contents()) == (130, before)


def test_the_report_does_not_grow_with_the_data():
    sizes = []
    for points in (5000, 200_000):
        main(["fit", "--points", str(points)])
        sizes.append(sum(map(len, contents().values())))
    assert sizes[1] < 1.2 * sizes[0]


def test_solution_and_calibrate():
    assert main(["solution", f"{ROOT}/examples/mine.py:posterior"]) == 0
    assert main(["solution", f"{ROOT}/examples/mine.py:slip"]) == 1
    assert "beta is missing" in json.loads((OUT / "solution.json").read_text())["suspects"][0]
    assert main(["calibrate", "--replicates", "60", f"--seed={SEED}"]) == 0
    assert json.loads((OUT / "calibration.json").read_text())["replicates"] == 60
