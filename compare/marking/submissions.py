"""From paths to the source code of each submission. Nothing is run here."""

import ast
import importlib.util
import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from analytic.validation import InputError
from compare.inputs.files import reading

SUFFIXES = (".py", ".ipynb")
MOST_BYTES = 50_000_000  # a notebook with many pictures is a few megabytes
MOST_SUBMISSIONS = 5_000
_CELL_MAGICS_OF_PYTHON = ("%%time", "%%capture", "%%prun")


@dataclass(frozen=True)
class Submission:
    """A file, under the `name` that the gradebook gives it."""

    name: str
    path: Path
    chosen: str | None = None  # the one function or class to check, from FILE:NAME


@dataclass(frozen=True)
class Source:
    """A submission's code: a script is one cell."""

    path: Path
    chosen: str | None
    cells: dict[str, str] = field(default_factory=dict)  # what to call it: its code


def submission_at(reference: str | os.PathLike[str]) -> Submission:
    """From PATH or PATH:NAME."""
    text = os.fspath(reference)
    file, _, name = text.rpartition(":")
    if os.path.lexists(text) or len(file) < 2 or not name.isidentifier():  # "C:work" has a drive
        return Submission(text, Path(text))
    return Submission(text, Path(file), name)


def gather(references: Sequence[str], out: Path) -> tuple[list[Submission], list[Path]]:
    """The submissions in these files and folders, and the other files that were passed over."""
    found: dict[tuple[Path, str | None], Submission] = {}
    others = []
    for given in map(submission_at, references):
        with reading(given.path, "a submission"):
            files = _files_under(given.path, out) if given.path.is_dir() else None
        if files is None:
            found.setdefault((given.path.absolute(), given.chosen), given)
            continue
        for path in files:
            name = path.relative_to(given.path) if len(references) == 1 else path
            if path.suffix.lower() in SUFFIXES:
                submission = Submission(name.as_posix(), path, given.chosen)
                found.setdefault((path.absolute(), given.chosen), submission)
            else:
                others.append(name)
    if not found:
        raise InputError(f"there is no .py or .ipynb file in {', '.join(references)}")
    return list(found.values()), others


def _files_under(folder: Path, out: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot list {error.filename}: {error.strerror}")

    files: list[Path] = []
    for root, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__")) and Path(root, name).resolve() != out.resolve()
        ]
        files += [Path(root, name) for name in names if not name.startswith(".")]
        if sum(path.suffix in SUFFIXES for path in files) > MOST_SUBMISSIONS:
            raise InputError(f"it holds more than {MOST_SUBMISSIONS} scripts and notebooks")
    return sorted(files)


def read_source(submission: Submission) -> Source:
    """Raises InputError if the file is neither Python nor a notebook."""
    path = submission.path
    is_notebook = path.suffix.lower() == ".ipynb"
    with reading(path, "a notebook" if is_notebook else "Python"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a "\sigma" in a label is the author's affair
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise InputError(f"expected a file of at most {MOST_BYTES // 10**6} MB")
        if is_notebook:
            cells = _notebook_cells(path.read_text(encoding="utf-8-sig"))
        else:
            cells = {path.name: _as_python(importlib.util.decode_source(path.read_bytes()))}
            ast.parse(cells[path.name], path.name)
    return Source(path.absolute(), submission.chosen, cells)


def _notebook_cells(text: str) -> dict[str, str]:
    import nbformat  # slow to import, and scripts do not need it

    notebook = nbformat.convert(nbformat.reader.reads(text), 4)
    return {
        f"cell {number}": _as_python(cell.source)
        for number, cell in enumerate(notebook.cells, 1)
        if cell.cell_type == "code"
    }


def _as_python(code: str) -> str:
    """Without IPython's magics and shell commands, and with every line where it was."""
    if code.startswith("%%") and not code.startswith(_CELL_MAGICS_OF_PYTHON):
        return ""
    try:
        ast.parse(code)
    except SyntaxError:
        code = re.sub(r"(?m)^([ \t]*)%time +", r"\1", code)
        code = re.sub(r"(?m)^%pylab.*", "from pylab import *", code)
        code = re.sub(r"(?m)^%run +(?:\./)?([^\W\d]\w*)\.(?:py|ipynb).*", r"from \1 import *", code)
        return re.sub(r"(?m)^([ \t]*)(%%?[a-z]|![^=]|\?|[\w.]+\?+$).*", r"\1pass", code)
    return code
