"""A user's script or notebook as cells of plain Python, for `solution` and for `model`.

IPython's own transformer rewrites magics and shell commands as calls of `get_ipython()`. `Shell`
answers those calls.
"""

import ast
import importlib.util
import os
import shlex
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analytic.validation import InputError
from compare.inputs.files import reading

SUFFIXES = (".py", ".ipynb")
MAX_BYTES = 50_000_000  # a notebook with many pictures is a few megabytes
_WRAP_PYTHON = ("time", "capture", "prun")  # magics that only watch the code that they run
# These change nothing that the code computes.
_HARMLESS = {"matplotlib", "config", "load_ext", "reload_ext", "autoreload", "watermark", "timeit"}
_HARMLESS |= {"pinfo", "pinfo2", "precision", "html", "latex", "markdown", "who", "whos"}


@dataclass(frozen=True)
class Script:
    """The code of a file. A script is one cell, under the file's name."""

    path: Path
    cells: dict[str, str]  # what to call each, such as "cell 3", and its code


def split_name(reference: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """The two parts of PATH:NAME, or PATH and None."""
    text = os.fspath(reference)
    file, _, name = text.rpartition(":")
    if os.path.lexists(text) or len(file) < 2 or not name.isidentifier():  # "C:work" has a drive
        return Path(text), None
    return Path(file), name


def read_script(path: Path) -> Script:
    """Raises InputError if the file is neither Python nor a notebook."""
    is_notebook = path.suffix.lower() == ".ipynb"
    # A "\\sigma" in a label is the author's affair.
    with (
        reading(path, "a notebook" if is_notebook else "Python"),
        warnings.catch_warnings(action="ignore"),
    ):
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise InputError(f"expected a file of at most {MAX_BYTES // 10**6} MB")
        if zipfile.is_zipfile(path):
            raise InputError("it is an archive: unpack it")
        if is_notebook:
            cells = _notebook_cells(path.read_text(encoding="utf-8-sig"))
        else:
            cells = {path.name: as_python(importlib.util.decode_source(path.read_bytes()))}
            ast.parse(cells[path.name], path.name)
    return Script(path.absolute(), cells)


def _notebook_cells(text: str) -> dict[str, str]:
    import nbformat  # slow to import, and scripts do not need it

    notebook = nbformat.convert(nbformat.reader.reads(text), 4)
    return {
        f"cell {number}": as_python(cell.source)
        for number, cell in enumerate(notebook.cells, 1)
        if cell.cell_type == "code"
    }


def as_python(code: str) -> str:
    """One cell as IPython would run it. A cell that only times its body becomes that body."""
    try:
        ast.parse(code)
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager  # as slow as NumPy

        first, _, body = code.lstrip().partition("\n")
        if first.startswith("%%") and first[2:].partition(" ")[0].strip() in _WRAP_PYTHON:
            return "\n" + as_python(body)
        return str(TransformerManager().transform_cell(code))
    return code


class Shell:
    """What `get_ipython()` gives the code. It runs no shell command, and notes each in `skipped`.

    Args:
        namespace: that of the code, which gains `get_ipython` and `display`.
        folder: where `%run` looks for a file.
    """

    def __init__(self, namespace: dict[str, Any], folder: Path) -> None:
        self.namespace, self.folder = namespace, folder
        self.skipped: list[str] = []
        self.written: list[Path] = []  # by %%writefile
        namespace |= {"get_ipython": lambda: self, "display": lambda *_, **__: None}

    def system(self, command: str) -> None:
        """`!command`."""
        self.skipped.append(f"!{command}")

    def getoutput(self, command: str) -> list[str]:
        """`lines = !command`."""
        self.system(command)
        return []

    def run_line_magic(self, name: str, line: str) -> Any:
        """`%name line`."""
        if name in _WRAP_PYTHON:
            try:
                expression = compile(line, f"%{name}", "eval")
            except SyntaxError:
                return exec(line, self.namespace)
            return eval(expression, self.namespace)
        if name == "pylab":
            exec("import numpy, matplotlib, pylab; from pylab import *", self.namespace)
        elif name == "run":
            file = next(word for word in shlex.split(line) if not word.startswith("-"))
            path = Path(file) if Path(file).exists() else self.folder / file
            for where, code in read_script(
                path if path.suffix else path.with_suffix(".py")
            ).cells.items():
                exec(compile(code, where, "exec"), self.namespace)
        elif name not in _HARMLESS:
            self.skipped.append(f"%{name} {line}")
        return None

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        """`%%name line`, and the rest of the cell."""
        if name in ("writefile", "file") and Path(line.split()[-1]).name == line.split()[-1]:
            path = Path(line.split()[-1]).absolute()
            with path.open("a" if "-a" in line.split() else "w", encoding="utf-8") as file:
                file.write(body)
            importlib.invalidate_caches()
            self.written.append(path)
        elif name not in _HARMLESS:
            self.skipped.append(f"%%{name} {line}")
