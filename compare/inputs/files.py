"""Name the file, and spare the user a traceback, when reading it fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from analytic.validation import InputError


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    try:
        path.stat()
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except MemoryError:
        raise
    except Exception as error:  # each format's library has exception types of its own
        raise InputError(f"{path}: cannot be read as {expected}: {error}") from error
