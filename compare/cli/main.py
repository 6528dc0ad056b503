"""The entry point: parse, dispatch, and turn what happens into an exit status."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

from compare.cli.parsing import parse

STATUS = {None: 0, "agree": 0, "disagree": 1, "inconclusive": 3}
BAD_INPUT, CRASH, INTERRUPTED = 2, 70, 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(sys.argv[1:] if arguments is None else arguments)
    try:
        from analytic import InputError
        from compare.report.folder import require_writable

        try:
            if "out" in options:
                require_writable(options.out)
            return STATUS[options.execute(options)]
        except InputError as error:
            message = "".join(c if c.isprintable() else " " for c in str(error))
            print(f"crosscheck: error: {message}", file=sys.stderr)
            return BAD_INPUT
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a Rust panic too: Python would exit with 1, which means "disagree"
        traceback.print_exc()
        print("crosscheck: crashed; this is a fault in the program, not a verdict", file=sys.stderr)
        return CRASH


def console() -> NoReturn:
    """`main` as a process of its own."""
    signal.signal(signal.SIGINT, _interrupted)
    gc.set_threshold(500_000)  # collecting during the imports costs a fifth of their time
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = main()
    gc.freeze()  # and so does collecting on the way out
    sys.exit(status)


def _interrupted(*_: object) -> NoReturn:
    """Leave at once. Numba, PyMC and nutpie each swallow a KeyboardInterrupt somewhere."""
    show_cursor = b"\x1b[?25h\n" if os.isatty(2) else b""
    os.write(2, show_cursor + b"crosscheck: interrupted\n")
    os._exit(INTERRUPTED)
