"""Write a command's files all together or not at all."""

import json
import os
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from analytic import InputError

LISTING = b"\n<!-- Written with: "


def require_writable(folder: Path) -> None:
    """Fail before the work is done, rather than after."""
    existing = next(filter(os.path.lexists, (folder, *folder.absolute().parents)), None)
    if existing is None:
        raise InputError(f"cannot write to {folder}: there is no {folder.anchor}")
    if not existing.is_dir():
        raise InputError(f"cannot write to {folder}: {existing} is not a folder")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"cannot write to {folder}: permission denied")


def write_files(
    folder: Path, files: Mapping[str, bytes], keep: Sequence[Path] = (), remove: Sequence[str] = ()
) -> None:
    """Stage every file, then move each into place.

    `keep` lists inputs, which must survive. `remove` lists files of an earlier run, which go.
    """
    remove = [name for name in remove if not any(_is_same(folder / name, path) for path in keep)]
    for target in (folder / name for name in files):
        if target.is_dir():
            raise InputError(f"cannot write {target}: a folder has that name")
        if any(_is_same(target, path) for path in keep):
            raise InputError(f"{target} is an input, and would be overwritten: give another --out")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _uninterrupted(), _staging(folder) as staging:
            for name, content in files.items():
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).write_bytes(content)
            _swap_in(staging, folder, list(files), remove)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def _is_same(target: Path, path: Path) -> bool:
    return target.exists() and target.samefile(path)


def listing(files: Mapping[str, bytes]) -> bytes:
    """An HTML comment for the end of a page, with a digest of each file that belongs to it."""
    digests = {name: sha256(content).hexdigest() for name, content in files.items()}
    return LISTING + json.dumps(digests).encode() + b" -->\n"


def listed_by(page: Path) -> list[str]:
    """The files that an earlier run wrote with this page, and that nobody has changed since."""
    try:
        digests = json.loads(page.read_bytes().rpartition(LISTING)[2].removesuffix(b" -->\n"))
        beside = [path for path in page.parent.iterdir() if path.name in digests and path.is_file()]
        return [p.name for p in beside if sha256(p.read_bytes()).hexdigest() == digests[p.name]]
    except (OSError, ValueError, TypeError):  # there is no such page, or it is not ours
        return []


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """Not a TemporaryDirectory, whose files on Windows stay readable by their owner alone."""
    staging = folder / f".{uuid4().hex[:8]}"
    staging.mkdir()
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _swap_in(staging: Path, folder: Path, names: list[str], remove: Sequence[str]) -> None:
    """Move the old files aside and the new ones in; if one is locked, move them all back."""
    aside = staging / uuid4().hex
    moves = [
        (folder / name, aside / str(i))
        for i, name in enumerate(dict.fromkeys([*names, *remove]))
        if os.path.lexists(folder / name)
    ]
    moves += [(staging / name, folder / name) for name in names]
    done: list[tuple[Path, Path]] = []
    for source, target in moves:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
        except OSError as error:
            for before, after in reversed(done):
                after.replace(before)
            raise InputError(
                f"cannot replace {source.name} in {folder}: {error.strerror}. If another program "
                "has it open, close it. No file was changed"
            ) from None
        done.append((source, target))


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back for the moment that writing takes."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed = []
    handler = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if pressed:
        signal.raise_signal(signal.SIGINT)
