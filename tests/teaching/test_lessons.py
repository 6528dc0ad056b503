"""The lessons' builder, and the rules that their scripts keep. `make lessons` runs the scripts."""

import ast
import importlib
import re
import symtable
import tomllib

import jupytext
import nbformat
import pytest
from nbclient.exceptions import CellExecutionError

from compare.cli.main import main
from compare.course.cells import prose_html, tags
from compare.course.execute import execute
from compare.course.handout import write_course
from compare.course.site import HIDDEN, Lesson, site
from tests.compare.test_pages import browser, needs_chromium  # noqa: F401 (a fixture)
from tests.conftest import ROOT

SCRIPTS = sorted((ROOT / "docs" / "lessons").glob("*.py"))
each_lesson = pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
PUBLIC = {"analytic", "compare", "compare.report", "mcmc"}

SMALL = r"""# %% [markdown]
# # 1. Small
#
# **Is $\beta^{-1}$ a variance?**

# %% alt="An empty figure"
from compare.report import figures

SEED = 0
print("<b>seed", SEED)
figure = figures.canvas(2, 1)
figure

# %%
figures.player(figure, lambda n: figure.suptitle(n), 3, milliseconds=20)

# %% tags=["reveal"]
print("folded" + " away")

# %% tags=["check"]
assert SEED == 5, "a hidden claim"

# %% [markdown] tags=["exercise"]
# What is six times seven?

# %% tags=["answer"]
print("It is", 6 * 7)
"""


def cells(script):
    return jupytext.read(script, fmt="py:percent").cells


def code(script):
    return [cell for cell in cells(script) if cell.cell_type == "code"]


@each_lesson
def test_the_reader_needs_only_public_names(script):
    shown = "\n".join(cell.source for cell in code(script) if "check" not in tags(cell))
    for node in ast.walk(ast.parse(shown)):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] in PUBLIC:
            assert node.module in PUBLIC
            if node.module != "compare.report":
                exported = importlib.import_module(node.module).__all__
                assert {alias.name for alias in node.names} <= set(exported)
    for name, module in (("figures", "compare.report.figures"), ("mcmc", "mcmc")):
        used = set(re.findall(rf"\b{name}\.(\w+)", shown))
        assert used <= set(importlib.import_module(module).__all__)


@each_lesson
def test_no_cell_that_is_shown_depends_on_one_that_is_hidden(script):
    set_by = {}
    for cell in code(script):
        (kind,) = tags(cell) & HIDDEN or {"shown"}
        symbols = symtable.symtable(cell.source, "cell", "exec").get_symbols()
        assigned = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
        read = {node.id for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Name)}
        if kind != "check":
            assert {set_by.get(name, "shown") for name in read - assigned} <= {"shown", kind}
        set_by |= dict.fromkeys(assigned, kind)


@each_lesson
def test_each_exercise_has_an_answer_that_is_asserted(script):
    order = " ".join(tag for cell in cells(script) for tag in tags(cell))
    exercises = order.split("exercise")[1:]
    assert len(exercises) >= 2
    assert all(re.search("answer answer check", exercise) for exercise in exercises)
    for cell in code(script):
        assert ("assert " in cell.source) == ("check" in tags(cell)), cell.source


@each_lesson
def test_the_prose_is_typeset_and_its_links_lead_to_lessons(script):
    prose = [cell.source for cell in cells(script) if cell.cell_type == "markdown"]
    html = "".join(prose_html(text) for text in prose)
    assert "<math" in html and "$" not in html and "\\" not in html
    assert set(re.findall('href="(.*?)"', html)) <= {f"{path.stem}.html" for path in SCRIPTS}
    shown = " ".join(cell.source for cell in cells(script) if not tags(cell) & HIDDEN)
    assert re.search(r"\\alpha = \d", shown) and re.search(r"\\beta = \d", shown)


def test_tex_that_cannot_be_typeset_fails_the_build():
    with pytest.raises(ValueError, match="cannot typeset"):
        prose_html(r"$\alpah$")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    script = tmp_path_factory.mktemp("lessons") / "small.py"
    script.write_text(SMALL)
    return script


@pytest.fixture(scope="module")
def course(small):
    notebook = execute(small, seed=5)
    write_course(small.parent, site([Lesson("first", notebook), Lesson("second", notebook)]))
    return small.parent


def test_a_false_claim_fails_the_build(small):
    with pytest.raises(CellExecutionError, match="a hidden claim"):
        execute(small, seed=4)


def test_checks_are_hidden_and_answers_are_only_in_the_key(course):
    page, key = ((course / name).read_text("utf-8") for name in ("first.html", "answers.html"))
    notebook = (course / "first.ipynb").read_text("utf-8")
    nbformat.validate(nbformat.reads(notebook, 4))
    assert "&lt;b&gt;seed 5" in page
    assert "folded away" in page and "folded away" not in notebook
    for text in (page, notebook, key):
        assert "six times seven" in text and "a hidden claim" not in text
        assert ("It is 42" in text) == (text is key)


@needs_chromium
def test_the_pages_link_up_and_play_offline(course, browser):  # noqa: F811
    page, requests = browser.new_page(offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((course / "index.html").as_uri())
    page.click("dt a")
    assert page.locator("math").bounding_box()["height"] > 5

    with page.expect_download() as download:
        page.click("text=This lesson as a notebook")
    assert download.value.suggested_filename == "first.ipynb"
    nbformat.validate(nbformat.read(download.value.path(), 4))

    frames = page.locator(".player img")
    page.click("button")
    frames.nth(2).wait_for(state="visible")
    assert page.inner_text("output") == "3 of 3" and page.inner_text("button") == "Play"
    page.fill("[type=range]", "2")
    assert [frames.nth(n).is_visible() for n in range(3)] == [False, True, False]

    page.click("[rel=next]")
    page.click("nav >> text=Answers")
    assert page.locator("h2:target").get_attribute("id") == "second"
    assert all(url.startswith(("data:", course.as_uri())) for url in requests)


def test_the_course_overwrites_nothing_that_the_user_has_changed(tmp_path):
    (tmp_path / "made.py").write_text("mine")
    names = ("made.py", "changed.py", "untouched.py")
    assert write_course(tmp_path, dict.fromkeys(names, b"old")) == ["made.py"]
    (tmp_path / "changed.py").write_text("mine")
    for _ in range(2):
        assert write_course(tmp_path, dict.fromkeys(names, b"new")) == ["made.py", "changed.py"]
    assert [(tmp_path / name).read_text() for name in names] == ["mine", "mine", "new"]


@pytest.mark.parametrize("name", ["lessons", ".crosscheck-course.json"])
def test_a_file_in_the_way_is_named_before_the_build(name, tmp_path, capsys):
    (tmp_path / name).touch()
    assert main(["course", str(tmp_path)]) == 2
    printed = capsys.readouterr()
    assert name in printed.err and "Running" not in printed.out


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    for top in ("analytic", "mcmc", "compare"):
        for path in [*(ROOT / top).rglob("*.py"), *(ROOT / top).rglob("*.html")]:
            assert ".".join(path.parent.relative_to(ROOT).parts) in listed
