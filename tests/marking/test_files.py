"""Scripts, notebooks and whole classes, each run in a child process."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from analytic import InputError, as_printed
from compare import assert_agrees, check_solution
from compare.cli.main import main
from compare.marking import calling, marks, solution, supervisor
from compare.marking.names import PARTS
from tests.conftest import ROOT, SEED, has_ended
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
    hangs_later = "def log_evidence(Phi, t, alpha, beta):\n    while True: pass\n"
    files = {
        "exits.py": inside("os._exit(0)"),
        "in_c.py": inside("return sum(range(10**12))"),
        "greedy.py": inside("return [b'x' * 10**8 for _ in range(30)]"),
        "python2.py": "print 'hello'",
        "binary.py": b"\xff\x00\xfe",
        "cut_short.ipynb": '{"cells": [',
        "one_part_hangs.py": f"{RIGHT}{hangs_later}",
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
    assert {rows["python2.py"][part] for part in PARTS} == {"failed"}  # no one part is singled out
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
    assert [rows[name]["posterior"] for name in judged] == ["right", "right", "inconclusive"]


def test_the_gradebook_shows_half_a_part_and_what_was_not_checked():
    rest = "def predictive(Phi, m, S, beta):\n    return Phi @ m, None\ndef my_evidence2(): pass"
    row = mark({"half.py": RIGHT + rest})[1]["half.py"]
    assert (row["posterior"], row["predictive"]) == ("right", "absent")
    assert "nothing gives a variance or an sd. Not checked: my_evidence2." in row["remarks"]


def test_too_much_memory_is_named():
    Path("greedy.py").write_text(inside("held = [b'x' * 10**8 for _ in range(22)]; time.sleep(9)"))
    assert "more than 2 GB" in text(check_solution("greedy.py", seconds=60))


def test_names_and_messages_stay_text():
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
    assert main(["solution", "class"]) == 2  # her row would be lost
    assert (mark({"Zoë Müller.py": RIGHT})[0], "script" in page.read_text("utf-8")) == (0, False)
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
    assert json.loads(Path("crosscheck-out/solution.json").read_text()) == record


def test_bad_input():
    with pytest.raises(InputError, match="no such file"):
        check_solution("missing.py")
    with pytest.raises(InputError, match=r"no function or class 'other'.*'posterior', 'slip'"):
        check_solution(f"{ROOT}/examples/mine.py:other")
    with pytest.raises(InputError, match="expected a function, a class or the path"):
        check_solution(3)


def test_the_books_formulas_pass_every_part_without_fork(monkeypatch):
    monkeypatch.setattr(supervisor, "START_METHOD", "spawn")  # as on Windows and macOS
    report = assert_agrees(as_printed.__file__, SEED)
    assert report.parts == dict.fromkeys(PARTS, "right")
    assert "Not checked" not in report.explanation[0]


def test_the_template_has_every_part_and_none_written():
    report = check_solution(ROOT / "examples" / "homework.py")
    assert [found.name for found in report.findings] == list(PARTS)
    assert (report.verdict, set(report.parts.values())) == ("inconclusive", {"absent"})


CASES = Path(__file__).parent / "cases"
# Each file: its verdict, the parts that are not right or absent, its mistakes, and some words.
OUTCOMES = {
    "template/sd_for_variance.py": ("disagree", "predictive wrong", "sd-as-variance", ""),
    "template/noise_left_out.py": ("disagree", "predictive wrong", "noise-left-out", ""),
    "template/variance_named_sigma.py": ("agree", "", "", ""),
    "template/returned_in_other_order.py": ("disagree", "posterior wrong", "", "for m_N first"),
    "template/precision_returned.py": ("disagree", "posterior wrong", "inverse-returned", ""),
    "template/prior_not_inverted.py": (
        "disagree",
        "posterior wrong",
        "prior-not-inverted",
        "S_0 is not inverted",
    ),
    "template/update_without_beta.py": (
        "disagree",
        "update wrong",
        "beta-missing-from-covariance",
        "S_new = np.linalg.inv(np.linalg.inv(S_N) + beta * np.outer(phi, phi))",
    ),
    "template/no_return.py": ("disagree", "predictive failed", "", "returns nothing"),
    "template/determinant_underflows.py": ("disagree", "evidence wrong", "", "long problem"),
    "template/slow_but_right.py": ("agree", "", "", ""),
    "code/changes_its_inputs.py": (
        "disagree",
        "posterior wrong",
        "inputs-overwritten",
        "overwrites Phi and t",
    ),
    "code/second_fit_differs.py": ("disagree", "posterior wrong", "second-call-differs", ""),
    "code/student_t_scale_as_variance.py": (
        "disagree",
        "predictive wrong",
        "scale-as-variance",
        "a_N / (a_N - 1)",
    ),
    "code/inline_loop.py": ("agree", "", "", "the linear algebra at the top level"),
    "code/shop/gaussian.py": ("disagree", "posterior wrong", "beta-missing-from-mean", ""),
    "code/scalar_basis.py": ("agree", "", "", ""),
    "code/curve_draws.py": ("inconclusive", "draws inconclusive", "", ""),
    "code/takes_data_frames.py": ("inconclusive", "posterior inconclusive", "", "to_numpy"),
    "code/one_precision_per_weight.py": ("inconclusive", "posterior inconclusive", "", "`alpha`"),
    "notebooks/right_shell_assigned.ipynb": ("agree", "", "", ""),
    "notebooks/right_shell_continued.ipynb": ("agree", "", "", ""),
    "notebooks/wrong_indented_cell.ipynb": (
        "disagree",
        "posterior wrong",
        "beta-missing-from-mean",
        "",
    ),
    "notebooks/wrong_writefile.ipynb": (
        "disagree",
        "posterior wrong",
        "beta-missing-from-mean",
        "",
    ),
    "notebooks/right_unrun_draft.ipynb": (
        "disagree",
        "posterior wrong",
        "beta-missing-from-mean",
        "`posterior` is defined twice. The last was marked (cell 3",
    ),
}


@pytest.fixture(scope="module")
def marked_cases(tmp_path_factory):
    out = tmp_path_factory.mktemp("marks")
    main(["solution", str(CASES), "--out", str(out), "--seed", str(SEED)])
    with open(out / "gradebook.csv", encoding="utf-8-sig", newline="") as book_file:
        return out, {row["submission"]: row for row in csv.DictReader(book_file)}


def test_code_in_the_shapes_that_people_write(marked_cases):
    out, rows = marked_cases
    for name, (verdict, faults, mistakes, words) in OUTCOMES.items():
        row = rows[name]
        found = [f"{part} {row[part]}" for part in PARTS if row[part] not in ("right", "absent")]
        assert (row["verdict"], ", ".join(found), row["mistakes"]) == (verdict, faults, mistakes), (
            row
        )
        assert words in row["remarks"], row
        assert row["feedback"] == f"feedback/{name}.feedback.html"
    for name in ("code/inline_loop.py", "code/takes_data_frames.py"):
        page = (out / rows[name]["feedback"]).read_text(encoding="utf-8")
        assert "compare.check_numbers(Phi=" in page
        assert "--role" not in page
    page = (out / rows["notebooks/wrong_indented_cell.ipynb"]["feedback"]).read_text("utf-8")
    assert "posterior (cell 2, line 1)" in page
    assert "QR" not in (out / rows["code/inline_loop.py"]["feedback"]).read_text("utf-8")


HOMEWORK = (ROOT / "examples" / "homework.py").read_text()
BASIS = "return np.exp(-((x[:, None] - centres) ** 2) / (2 * s**2))"
BEGUN = HOMEWORK.replace("raise NotImplementedError", BASIS, 1)


def test_parts_say_what_was_set():
    files = {"begun.py": BEGUN, "other.py": RIGHT}
    status, rows = mark(files)
    assert (status, rows["begun.py"]["verdict"], rows["begun.py"]["basis"]) == (
        3,
        "inconclusive",
        "right",
    )

    status, rows = mark(files, "--parts", "basis")
    assert [(row["verdict"], row["basis"]) for row in rows.values()] == [
        ("agree", "right"),
        ("disagree", "failed"),
    ]
    assert "posterior" not in Path("crosscheck-out/gradebook.csv").read_text()
    assert "posterior" not in Path("crosscheck-out", rows["begun.py"]["feedback"]).read_text()
    assert mark(files, "--parts", "Basis, update")[1]["begun.py"]["update"] == "failed"
    assert main(["solution", "class", "--parts", "basis,postrior"]) == 2


def test_work_that_calls_our_own_answer_is_flagged():
    signature = "def posterior(Phi, t, m_0, S_0, beta):\n"
    call = "    return as_printed.posterior(Phi, t, m_0, S_0, beta)\n"
    files = {
        "imported.py": "from analytic.as_printed import posterior",
        "called.py": f"from analytic import as_printed\n{signature}{call}",
        "inside.py": f"{signature}    from analytic import as_printed\n{call}",
        "own/analytic.py": RIGHT,
        "own/main.py": "import analytic\ndef posterior(Phi, t, alpha, beta):\n"
        "    return analytic.get_posterior(alpha, beta, t, Phi)[::-1]",
    }
    _, rows = mark(files)
    for name in list(files)[:3]:
        assert (rows[name]["verdict"], "own `analytic`" in rows[name]["remarks"]) == (
            "inconclusive",
            True,
        )
    assert rows["own/main.py"]["verdict"] == "agree", rows["own/main.py"]


def marks_on_disk():
    return {path: path.read_bytes() for path in Path("crosscheck-out").rglob("*") if path.is_file()}


def test_marks_are_never_lost(monkeypatch, capsys):
    mark({"a.py": RIGHT, "b.py": RIGHT, "c.py": ""})
    before = marks_on_disk()
    assert main(["solution", "class/a.py", "class/b.py"]) == 2
    assert "would be lost" in capsys.readouterr().err

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(solution, "grade", interrupt)
        main(["solution", "class"])
    assert marks_on_disk() == before

    gradebook = Path("crosscheck-out/gradebook.csv")
    with_points = gradebook.read_text().replace("submission,", "points,submission,")
    for theirs in ("name,mark\nAda,1\n", with_points):
        gradebook.write_text(theirs)
        assert (main(["solution", "class"]), gradebook.read_text()) == (2, theirs)


def test_a_class_as_a_platform_exports_it():
    long = "Ada Lovelace_1815_assignsubmission_file_/" + "homework 3 (final) " * 4 + ".py"
    _, rows = mark({long: RIGHT, "late.zip": b"PK", "venv/pyvenv.cfg": "", "venv/site.py": ""})
    assert list(rows) == [long, "late.zip"]
    assert Path("crosscheck-out/feedback", long + ".feedback.html").exists()
    assert (rows["late.zip"]["verdict"], "Unpack" in rows["late.zip"]["remarks"]) == (
        "inconclusive",
        True,
    )


def test_waiting_is_not_counted_as_work():
    Path("waits.py").write_text(f"import time\ntime.sleep(1.5)\n{RIGHT}")
    assert not check_solution("waits.py", seconds=0.5).details.skipped
    Path("waits.py").write_text(f"import time\ntime.sleep(999)\n{RIGHT}")
    assert "no answer" in check_solution("waits.py", seconds=0.3).details.skipped[0]


def test_nothing_that_a_submission_starts_outlives_the_run(tmp_path):
    pid_file = repr(str(tmp_path / "pid"))
    orphan = f"import os, time; open({pid_file}, 'w').write(str(os.getpid())); time.sleep(600)"
    command = f"[sys.executable, '-c', {orphan!r}]"
    start = f"import subprocess, sys; subprocess.Popen({command}, start_new_session=True)"
    wait = f"while not (os.path.exists(p := {pid_file}) and os.path.getsize(p)): time.sleep(0.01)"
    lines = [
        "import os, subprocess, sys, time",
        f"subprocess.run([sys.executable, '-c', {start!r}])",
        wait,
    ]
    Path("daemon.py").write_text("\n".join([*lines, RIGHT]))
    assert check_solution("daemon.py").verdict == "agree"
    assert has_ended(int((tmp_path / "pid").read_text()))


def test_a_fault_of_ours_is_no_students_mark(monkeypatch):
    monkeypatch.setattr(marks, "judge_claim", lambda *_: {}["a fault of ours"])
    with pytest.raises(KeyError):
        check_solution(book)
    monkeypatch.undo()
    monkeypatch.setattr(calling, "pieces_of", lambda *_: int("a fault of ours"))
    with pytest.raises(ValueError, match="a fault of ours"):
        check_solution(book)


def test_our_own_work_between_steps_is_not_charged_to_the_student():
    slow_marker = (
        "import time, compare.marking.top_level as ours\n"
        "def _slowly(*arguments, made=ours.Examiner):\n"
        "    end = time.process_time() + 3\n"
        "    while time.process_time() < end: pass\n"
        "    return made(*arguments)\n"
        "ours.Examiner = _slowly\n"
    )
    Path("right.py").write_text(slow_marker + RIGHT)
    assert check_solution("right.py", seconds=2).verdict == "agree"
