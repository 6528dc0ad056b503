"""Write a command's files all together or not at all."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from analytic import InputError


def require_writable(folder: Path) -> None:
    """Fail before the work is done, rather than after."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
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
    for target in (folder / name for name in files):
        if target.is_dir():
            raise InputError(f"cannot write {target}: a folder has that name")
        if target.exists() and any(target.samefile(path) for path in keep):
            raise InputError(f"{target} is an input, and would be overwritten: give another --out")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _uninterrupted(), tempfile.TemporaryDirectory(prefix=".", dir=folder) as staging:
            for name, content in files.items():
                Path(staging, name).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, name).write_bytes(content)
            _swap_in(Path(staging), folder, list(files), remove)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def _swap_in(staging: Path, folder: Path, names: list[str], remove: Sequence[str]) -> None:
    """Move the old files aside and the new ones in; if one is locked, move them all back."""
    aside = Path(tempfile.mkdtemp(dir=staging))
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
