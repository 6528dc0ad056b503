"""The entry point: parse, dispatch, and turn what happens into an exit status."""

import gc
import logging
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from compare.cli.parsing import parse

STATUS = {None: 0, "agree": 0, "disagree": 1, "inconclusive": 3}
BAD_INPUT, CRASH, INTERRUPTED = 2, 70, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    options = parse(sys.argv[1:] if arguments is None else arguments)
    try:
        from analytic import InputError
        from compare.report.folder import require_writable

        try:
            if "out" in options:
                require_writable(options.out)
            return STATUS[options.execute(options)]
        except InputError as error:
            _complain(f"error: {error}")
            return BAD_INPUT
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a Rust panic too: Python's status 1 would mean "disagree"
        if folder := _unwritable_cache(error):
            _complain(
                f"error: PyMC and its libraries keep caches in your home folder, but {folder} "
                "cannot be written. Set HOME to a folder that can, as in: HOME=/tmp crosscheck"
            )
            return BAD_INPUT
        with suppress(OSError):
            traceback.print_exc()
        _complain("crashed; this is a fault in the program, not a verdict")
        return CRASH


def _complain(message: str) -> None:
    printable = "".join(c if c.isprintable() else " " for c in message)
    with suppress(OSError):
        print(f"crosscheck: {printable}", file=sys.stderr)


def _unwritable_cache(error: BaseException | None) -> str | None:
    """The hidden folder under the home folder that this error, or its cause, could not write."""
    hidden = os.path.expanduser("~/.")
    while error is not None:
        name = str(error.filename) if isinstance(error, OSError) else ""
        if name and (name.startswith(hidden) or hidden.startswith(name)):
            return name
        error = error.__cause__ or error.__context__
    return None


def console() -> NoReturn:
    """`main` as a process of its own."""
    signal.signal(signal.SIGINT, _interrupted)
    gc.set_threshold(500_000)  # collecting during the imports costs a fifth of their time
    # PyTensor warns of a missing C compiler, and we compile with Numba.
    logging.getLogger("pytensor.configdefaults").setLevel(logging.ERROR)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115 (open until the end)
        getattr(sys, name).reconfigure(errors="replace")
    try:
        status = main()
    finally:
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:  # its reader has gone, which must not change the status
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # collecting on the way out is as slow
    sys.exit(status)


def _interrupted(*_: object) -> NoReturn:
    """Leave at once. Numba, PyMC and nutpie each swallow a KeyboardInterrupt somewhere."""
    show_cursor = b"\x1b[?25h\n" if os.isatty(2) else b""
    os.write(2, show_cursor + b"crosscheck: interrupted\n")
    os._exit(INTERRUPTED)
