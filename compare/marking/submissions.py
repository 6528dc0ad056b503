"""From the paths on a command line to the files of a class. Nothing is read or run here."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analytic.validation import InputError
from compare.inputs.files import reading
from compare.inputs.scripts import SUFFIXES, split_name

ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz")  # each gets a row, but is not opened
MAX_SUBMISSIONS = 5_000
_LIBRARY_FOLDERS = ("site-packages", "node_modules")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


@dataclass(frozen=True)
class Submission:
    """One file of a class."""

    name: str  # as the gradebook gives it
    path: Path
    chosen: str | None = None  # the one function or class to check, from FILE:NAME
    relative: Path = Path()  # its place in the class's folder, which its feedback keeps


def gather(references: Sequence[str], out: Path) -> tuple[list[Submission], list[Path]]:
    """The submissions in these files and folders, and the other files that were passed over."""
    given = [split_name(reference) for reference in references]
    folders = [os.path.abspath(path if path.is_dir() else path.parent) for path, _ in given]
    try:
        root = os.path.commonpath(folders)
    except ValueError:
        raise InputError("the submissions must all be on one drive") from None

    found: dict[tuple[str, str | None], Submission] = {}
    others = []
    for reference, (path, chosen) in zip(references, given, strict=True):
        with reading(path, "a submission"):
            files = _files_under(path, out) if path.is_dir() else [path]
        for file in files:
            relative = Path(os.path.relpath(file, root))
            name = (relative if len(references) == 1 else file).as_posix()
            if file is path or file.suffix.lower() in SUFFIXES + ARCHIVES:
                submission = Submission(reference if file is path else name, file, chosen, relative)
                found.setdefault((os.path.abspath(file), chosen), submission)
            else:
                others.append(Path(name))
    if not found:
        raise InputError(f"there is no .py or .ipynb file in {', '.join(references)}")
    return list(found.values()), others


def _files_under(folder: Path, out: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot list {error.filename}: {error.strerror}")

    def holds_work(path: Path) -> bool:
        is_library = path.name in _LIBRARY_FOLDERS or any(
            (path / mark).exists() for mark in _ENVIRONMENT_MARKS
        )
        return not (
            is_library or path.name.startswith((".", "__")) or path.resolve() == out.resolve()
        )

    files: list[Path] = []
    count = 0
    for root, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if holds_work(Path(root, name))]
        files += [Path(root, name) for name in names if not name.startswith(".")]
        count += sum(name.endswith(SUFFIXES) for name in names)
        if count > MAX_SUBMISSIONS:
            raise InputError(f"it holds more than {MAX_SUBMISSIONS} scripts and notebooks")
    return sorted(files)
