"""Every `python` and `sh` block of the manual is executed, in order."""

import re
import shlex
import shutil

import pytest

from compare import MISTAKES
from compare.cli.main import main
from compare.cli.parsing import parser
from tests.conftest import ROOT

GUIDES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in GUIDES if re.search("```(python|sh)", text(page))]
)
def test_the_code_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks, names = re.findall(r"```(python|sh)\n(.*?)```", text(page), re.S), {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            command, *arguments = shlex.split(line, comments=True)
            assert (command, main(arguments)) == ("crosscheck", int("exits with 1" in line)), line


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_every_option_and_mistake_is_documented():
    commands = parser()._subparsers._group_actions[0].choices.values()
    options = {
        action.option_strings[0]
        for c in commands
        for action in c._actions[1:]
        if action.option_strings
    }
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in (*options, *MISTAKES) if name not in manual] == []
