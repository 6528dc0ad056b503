"""A worker's process. It says None when it is ready, then answers each Settings that it is sent."""

import os
import pickle
import queue
import sys
import threading
import warnings
from typing import Any


def serve(warm_up: bool) -> None:
    """Read pickled questions from stdin and write answers to stdout, until stdin is closed."""
    asked = os.fdopen(os.dup(0), "rb")  # Python cannot exit while a thread waits on sys.stdin
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the answers
    warnings.simplefilter("ignore")  # the checks say on the page what these would
    questions: queue.Queue[Any] = queue.Queue()

    def listen() -> None:
        try:
            while True:
                questions.put(pickle.load(asked))
        finally:  # the server has gone, however abruptly
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    from compare.teaching.live import sampling  # only now, since PyMC takes seconds to import

    if warm_up:
        sampling.compile_nuts()
    reply = None
    while True:
        try:
            pickle.dump(reply, answers)
            answers.flush()
        except BrokenPipeError:
            os._exit(0)
        reply = sampling.answer(questions.get())


if __name__ == "__main__":
    serve(warm_up="--warm-up" in sys.argv)
