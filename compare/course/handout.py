"""The whole course as a folder: the homework template, the examples and the built lessons."""

import json
from collections.abc import Callable, Mapping
from hashlib import sha256
from pathlib import Path

from compare.course.site import Lesson, site
from compare.inputs.files import reading
from compare.report.folder import require_writable, write_files
from compare.worker import Worker

RECORD = ".crosscheck-course.json"  # the digest of each file, as we last wrote it


def _material(in_checkout: str) -> list[Path]:
    """A wheel holds these folders inside this package."""
    here = Path(__file__).parent
    installed = here / Path(in_checkout).name
    folder = installed if installed.is_dir() else here.parents[1] / in_checkout
    return sorted(path for path in folder.iterdir() if path.suffix in (".py", ".csv"))


def lesson_scripts() -> list[Path]:
    """In their order."""
    return _material("docs/lessons")


def course_files(seed: int, check: bool, advance: Callable[[], None]) -> dict[str, bytes]:
    """Each file by its path in the folder. The lessons run two at a time; `advance` counts them."""
    files = {f"examples/{path.name}": path.read_bytes() for path in _material("examples")}
    files["homework.py"] = files["examples/homework.py"]
    scripts, lessons = lesson_scripts(), []
    with Worker(scratch=True) as first, Worker(scratch=True) as second:
        workers = [(first, second)[index % 2] for index in range(len(scripts))]
        for worker, script in zip(workers, scripts, strict=True):
            worker.submit("compare.course.execute:execute", script, seed, check)
        for worker, script in zip(workers, scripts, strict=True):
            lessons.append(Lesson(script.stem, worker.result()))
            advance()
    return files | {f"lessons/{name}": content for name, content in site(lessons).items()}


def require_room(folder: Path) -> None:
    """Fail before the lessons are run, rather than after."""
    for name in ("examples", "lessons"):
        require_writable(folder / name)
    _written_before(folder)


def _written_before(folder: Path) -> dict[str, str]:
    if not (folder / RECORD).exists():
        return {}
    with reading(folder / RECORD, "our record of the course (which you may delete)"):
        return dict(json.loads((folder / RECORD).read_bytes()))


def write_course(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Write those files that the user has neither made nor changed. Returns the others' names."""
    written = _written_before(folder)

    def is_theirs(name: str) -> bool:
        path, ours = folder / name, (written.get(name), sha256(files[name]).hexdigest())
        return path.is_file() and sha256(path.read_bytes()).hexdigest() not in ours

    kept = list(filter(is_theirs, files))
    new = {name: content for name, content in files.items() if name not in kept}
    written |= {name: sha256(content).hexdigest() for name, content in new.items()}
    write_files(folder, new | {RECORD: json.dumps(written).encode()})
    return kept
