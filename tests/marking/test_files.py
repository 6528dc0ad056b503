"""Scripts, notebooks and whole classes, each run in a child process."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

from analytic import InputError, as_printed
from compare import assert_agrees, check_solution
from compare.cli.main import main
from compare.diagnosis import mistaken
from compare.marking import references
from compare.marking.reading.names import PARTS, ROLES
from compare.marking.running import pool
from tests.conftest import ROOT, SEED
from tests.marking.answers import book, text

SUBMISSIONS = Path(__file__).parent / "submissions"
RIGHT = (SUBMISSIONS / "reordered.py").read_text()
EXPECTED = {
    "reordered.py": ({"posterior": "right"}, ""),
    "variances.py": ({"posterior": "right", "predictive": "wrong"}, "variance-as-sd"),
    "estimator.py": ({"posterior": "right", "predictive": "wrong"}, "noise-added-as-one"),
    "evidence.py": (
        {"posterior": "right", "evidence": "wrong", "hyperparameters": "wrong"},
        "m-for-n eigenvalues-without-beta",
    ),
    "online.py": ({"update": "right", "draws": "wrong"}, "cholesky-transposed"),
    "unknown_noise.py": ({"posterior": "wrong"}, "b-without-prior-term"),
    "script.py": ({"posterior": "right"}, ""),
    "homework.ipynb": (
        {"basis": "wrong", "posterior": "right", "predictive": "wrong"},
        "two-missing-from-exponent noise-added-as-beta",
    ),
    "stubborn.py": ({"posterior": "failed"}, ""),
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mark(files, *options):
    Path("class").mkdir(exist_ok=True)
    for name, code in files.items():
        Path("class", name).parent.mkdir(exist_ok=True)
        Path("class", name).write_bytes(code.encode() if isinstance(code, str) else code)
    status = main(["solution", "class", "--seed", str(SEED), *options])
    with open("crosscheck-out/gradebook.csv", encoding="utf-8-sig", newline="") as book_file:
        return status, {row["submission"]: row for row in csv.DictReader(book_file)}


def test_a_class_in_one_command():
    shutil.copytree(SUBMISSIONS, "class", ignore=shutil.ignore_patterns("__pycache__"))
    status, rows = mark({}, "--seconds", "3")
    assert (status, rows.keys()) == (1, EXPECTED.keys())
    for name, (parts, mistakes) in EXPECTED.items():
        row = rows[name]
        assert {part: row[part] for part in PARTS if row[part] != "absent"} == parts, row
        assert row["mistakes"] == mistakes
        assert f"Verdict: {row['verdict']}" in Path("crosscheck-out", row["feedback"]).read_text()
    assert {path.name for path in Path().iterdir()} == {"class", "crosscheck-out"}
    assert {path.name for path in Path("class").iterdir()} == EXPECTED.keys()


def inside(statement):
    return f"import os, time\ndef posterior(Phi, t, alpha, beta):\n    {statement}\n"


def test_everyone_gets_a_row_whatever_their_file_does():
    hangs_later = "def log_evidence(Phi, t, alpha, beta):\n    time.sleep(99)\n"
    files = {
        "exits.py": inside("os._exit(0)"),
        "in_c.py": inside("return sum(range(10**12))"),
        "greedy.py": inside("return [b'x' * 10**8 for _ in range(30)]"),
        "python2.py": "print 'hello'",
        "binary.py": b"\xff\x00\xfe",
        "cut_short.ipynb": '{"cells": [',
        "one_part_hangs.py": f"import time\n{RIGHT}{hangs_later}",
        "empty.py": "",
        "top/exits.py": f"import os\nos._exit(0)\n{RIGHT}",
        "top/moves.py": f"import os\nos.chdir('..')\nprint('x' * 10**6)\nexit(3)\n{RIGHT}",
        "top/asks.py": f"while True:\n    try: input()\n    except: pass\n{RIGHT}",
        "top/rebinds.py": f"import no_such_library\n{RIGHT}get_posterior = 3",
        "top/needs_data.py": f"k = open('k.txt').read()\n{inside('return k')}",
        "essay.pdf": "",
    }
    _, rows = mark(files, "--seconds", "2")
    verdicts = {name: row["verdict"] for name, row in rows.items()}
    expected = {name: "agree" if "top/" in name else "disagree" for name in list(files)[:-1]}
    expected |= {"empty.py": "inconclusive", "top/needs_data.py": "inconclusive"}
    assert verdicts == expected
    assert "ended the Python process" in rows["exits.py"]["remarks"]
    assert [rows["one_part_hangs.py"][part] for part in ("posterior", "evidence")] == [
        "right",
        "failed",
    ]


def test_what_only_the_author_has_accuses_nobody():
    decorator = "def timed(f):\n    return lambda *args, **named: f(*args, **named)\n@timed\n"
    right = "def posterior(t, Phi, alpha, beta):\n"
    right += "    S = inv(alpha * eye(Phi.shape[1]) + beta * Phi.T @ Phi)\n"
    right += "    return beta * S @ Phi.T @ t, S\n"
    unjudged = {
        "star.py": f"from course_utils import *\n{right}",
        "guard.py": f"{right}if __name__ == '__main__':\n    from numpy.linalg import inv",
        "jit.py": f"import absent\n@absent.jit\n{right}",
        "inner.py": inside("import absent"),
        "basis.py": "import absent\ndef rbf(x, mu, s):\n    return absent.exp(x)",
    }
    judged = {
        "pylab.py": f"%pylab inline\n{right}",
        "decorated.py": f"from pylab import eye, inv\n{decorator}{right}",
        "typo.py": right,
    }
    _, rows = mark(unjudged | judged)
    assert {rows[name]["verdict"] for name in unjudged} == {"inconclusive"}
    assert [rows[name]["posterior"] for name in judged] == ["right", "right", "failed"]


def test_the_gradebook_shows_half_a_part_and_what_was_not_checked():
    rest = "def predictive(Phi, m, S, beta):\n    return Phi @ m, None\ndef my_evidence2(): pass"
    row = mark({"half.py": RIGHT + rest})[1]["half.py"]
    assert (row["posterior"], row["predictive"]) == ("right", "absent")
    assert "nothing gives a variance or an sd. Not checked: my_evidence2." in row["remarks"]


def test_too_much_memory_is_named():
    Path("greedy.py").write_text(inside("held = [b'x' * 10**8 for _ in range(22)]; time.sleep(9)"))
    assert "more than 2 GB" in text(check_solution("greedy.py", seconds=60))


def test_names_and_messages_stay_text_and_no_earlier_mark_survives():
    message = "<script>alert(1)</script>;=1+1"
    files = {"=1+1.py": RIGHT, "Zoë Müller.py": inside(f"raise ValueError({message!r})")}
    _, rows = mark(files)
    assert list(rows) == ["'=1+1.py", "Zoë Müller.py"]
    assert Path("crosscheck-out/gradebook.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert ";'=1+1" in rows["Zoë Müller.py"]["remarks"]
    page = Path("crosscheck-out", rows["Zoë Müller.py"]["feedback"])
    assert "&lt;script&gt;" in page.read_text(encoding="utf-8")
    assert "<script>" not in page.read_text(encoding="utf-8")

    Path("class/Zoë Müller.py").unlink()
    Path("crosscheck-out/feedback/notes.html").write_text("the teacher's own")
    assert (mark({})[0], page.exists()) == (0, False)
    assert Path("crosscheck-out/feedback/notes.html").exists()


def test_one_file_with_roles_and_then_broken(capsys):
    source = "def my_guess(X, m, S, sig):\n    return X @ m, sig**2 + (X @ S * X).sum(1)"
    Path("mine.py").write_text(source)
    assert main(["solution", "mine.py"]) == 3
    assert (
        main(["solution", "mine.py", "--role", "my_guess=predictive", "--role=sig=noise_sd"]) == 0
    )
    assert "sig = noise_sd" in capsys.readouterr().out
    record = json.loads(Path("crosscheck-out/solution.json").read_text())
    assert (record["verdict"], record["parts"]["predictive"]) == ("agree", "right")
    Path("mine.py").write_text("def (")
    assert main(["solution", "mine.py"]) == 2
    assert not Path("crosscheck-out/solution.json").exists()


def test_bad_input():
    with pytest.raises(InputError, match="no such file"):
        check_solution("missing.py")
    with pytest.raises(InputError, match=r"no function or class 'other'.*'posterior', 'slip'"):
        check_solution(f"{ROOT}/examples/mine.py:other")
    with pytest.raises(InputError, match="expected a function, a class or the path"):
        check_solution(3)


def test_the_books_formulas_pass_every_part_without_fork(monkeypatch):
    monkeypatch.setattr(pool, "START_METHOD", "spawn")  # as on Windows and macOS
    report = assert_agrees(as_printed.__file__, SEED)
    assert report.parts == dict.fromkeys(PARTS, "right")
    assert "Not checked" not in report.explanation[0]


def test_the_template_has_every_part_and_none_written():
    report = check_solution(ROOT / "examples" / "homework.py")
    assert [found.part for found in report.reports] == list(PARTS)
    assert (report.verdict, set(report.parts.values())) == ("inconclusive", {"absent"})


def test_a_reference_that_pymc_contradicts_marks_nobody(monkeypatch):
    from analytic import Posterior

    def predict(Phi, m, S, beta):
        return Phi @ m

    right = Posterior.predict
    monkeypatch.setattr(Posterior, "predict", lambda self, x: right(self, x, noise=False))
    with pytest.raises(RuntimeError, match="off PyMC's"):
        check_solution(predict)
    confirm = references.density_of
    monkeypatch.setattr(references, "density_of", lambda exact, x, t: confirm(exact, x, t + 1e-3))
    with pytest.raises(RuntimeError, match="fails the density check"):
        check_solution(book)


def test_every_role_and_mistake_is_documented():
    from importlib import import_module
    from pkgutil import iter_modules

    tables = [
        import_module(f"{mistaken.__name__}.{m.name}") for m in iter_modules(mistaken.__path__)
    ]
    listed = [name for table in tables for name in getattr(table, "SENTENCES", ())]
    listed = [name for name in listed if not re.search("-term-(missing|sign|doubled)", name)]
    manual = (ROOT / "docs" / "marking.md").read_text(encoding="utf-8")
    assert [name for name in (*ROLES, *listed) if f"`{name}`" not in manual] == []
