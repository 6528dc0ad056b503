"""From executed notebooks to the course: a page and a notebook each, an index and an answer key.

A cell that draws a figure describes it with `alt="..."`, and a cell's tag says who sees it:
    check: nobody. It asserts what the text says about the output, under `--check`.
    exercise: it is in the lesson, and again in the key.
    answer: it is run with the lesson, and shown only in the key.
    reveal: its output is folded away on the page, and left out of the notebook.
"""

import re
from base64 import b64encode
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import nbformat
from jinja2 import Environment, PackageLoader, StrictUndefined
from nbformat import NotebookNode

from compare.course.cells import FORMATTER, cell_html, prose_html, tags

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

    def for_students(self, outputs: bool = True) -> bytes:
        """As a notebook file, with no answer in it."""
        cells = deepcopy(self.shown)
        for cell in cells:
            if cell.cell_type == "code" and ("reveal" in tags(cell) or not outputs):
                cell.outputs, cell.execution_count = [], None
        notebook = nbformat.v4.new_notebook(cells=cells, metadata=self.notebook.metadata)
        return str(nbformat.writes(notebook)).encode()

    @property
    def link(self) -> str:
        """A page that is opened from disk can offer a download only from within itself."""
        encoded = b64encode(self.for_students(outputs=False)).decode()
        return f"data:application/x-ipynb+json;base64,{encoded}"


def site(lessons: Sequence[Lesson]) -> dict[str, bytes]:
    """index.html, answers.html, and NAME.html and NAME.ipynb for each lesson."""
    for cell in (cell for lesson in lessons for cell in lesson.notebook.cells):
        if cell.cell_type == "code":  # the libraries' logs name the builder's own folders
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    templates = Environment(
        loader=PackageLoader("compare.course"), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"cell": cell_html, "prose": prose_html}
    templates.globals |= {"lessons": lessons, "code_style": FORMATTER.get_style_defs(".code")}

    def page(template: str, **values: object) -> bytes:
        return templates.get_template(template).render(values).encode()

    files = {name: page(name) for name in ("index.html", "answers.html")}
    for position, lesson in enumerate(lessons):
        files[f"{lesson.name}.html"] = page("lesson.html", lesson=lesson, position=position)
        files[f"{lesson.name}.ipynb"] = lesson.for_students()
    return files
