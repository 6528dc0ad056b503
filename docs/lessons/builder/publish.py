"""From executed notebooks to the course: a page and a notebook each, an index and an answer key."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import nbformat
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from nbformat import NotebookNode

from docs.lessons.builder.cells import FORMATTER, cell_html, prose_html, tags

HIDDEN = {"check", "answer"}


@dataclass(frozen=True)
class Lesson:
    """An executed lesson. It opens with "# Title", and then its question in bold."""

    name: str
    notebook: NotebookNode

    @property
    def title(self) -> str:
        return self.notebook.cells[0].source.splitlines()[0].removeprefix("# ")

    @property
    def question(self) -> str:
        return re.findall(r"\*\*(.+?)\*\*", self.notebook.cells[0].source, re.DOTALL)[0]

    @property
    def shown(self) -> list[NotebookNode]:
        return [cell for cell in self.notebook.cells if not tags(cell) & HIDDEN]

    @property
    def answers(self) -> list[NotebookNode]:
        return [cell for cell in self.notebook.cells if tags(cell) & {"exercise", "answer"}]


def read_lesson(path: Path) -> Lesson:
    """Without what went to stderr: the libraries' logs, which name the builder's own folders."""
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return Lesson(path.stem, notebook)


def publish(lessons: Sequence[Lesson], folder: Path) -> None:
    """Write index.html, answers.html, and NAME.html and NAME.ipynb for each lesson."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    templates.filters |= {"cell": cell_html, "prose": prose_html}
    templates.globals |= {"lessons": lessons, "code_style": FORMATTER.get_style_defs(".code")}

    def write(name: str, template: str, **values: object) -> None:
        html = templates.get_template(template).render(values)
        (folder / name).write_text(html, encoding="utf-8")

    folder.mkdir(parents=True, exist_ok=True)
    write("index.html", "index.html")
    write("answers.html", "answers.html")
    for position, lesson in enumerate(lessons):
        write(f"{lesson.name}.html", "lesson.html", lesson=lesson, position=position)
        notebook = nbformat.v4.new_notebook(cells=lesson.shown, metadata=lesson.notebook.metadata)
        nbformat.write(notebook, folder / f"{lesson.name}.ipynb")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("notebooks", type=Path, nargs="+")
    options = parser.parse_args()
    publish([read_lesson(path) for path in sorted(options.notebooks)], options.folder)
    print(f"Open {options.folder / 'index.html'}")
