"""Check an implementation part by part, or a whole class of them."""

import os
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any, Self

from analytic.qr import one_blas_thread
from analytic.validation import InputError, positive
from compare.comparison import Comparison
from compare.inputs.scripts import read_script, split_name
from compare.marking import supervisor
from compare.marking.attempts import Attempt, Examiner, Guard, Stopped, Work
from compare.marking.grading import grade
from compare.marking.names import PARTS, Names
from compare.marking.submissions import ARCHIVES, Submission
from compare.worker import Worker
from mcmc.draws import check_seed

SECONDS, MAX_SECONDS = 5.0, 3600


def check_solution(
    subject: Callable[..., Any] | str | os.PathLike[str],
    seed: int = 0,
    *,
    parts: str | Sequence[str] | None = None,
    roles: Mapping[str, str] | None = None,
    seconds: float | None = None,
) -> Comparison:
    """Mark an implementation of Bayesian linear regression, by calling it on problems of ours.

    The parts are basis, posterior, update, predictive, evidence, hyperparameters and draws. A
    function with the name and the parameters of the homework template must return just what that
    asks for. In other code, names say which part is which and what each parameter means. To check
    code of any other form, use `check_numbers`.

    Args:
        subject: a function or a class, which runs in this process; or the path of a .py or .ipynb
            file, or "PATH:NAME", which runs in another. Neither is a sandbox.
        seed: chooses the problems' data.
        parts: those that were set: one name, or several. Each must be there, and no other is
            marked. One function with one part is called as the template's is, whatever its names.
        roles: for names that the table lacks or misreads, as in
            {"sig": "noise_sd", "my_pred": "predictive"}.
        seconds: the CPU time allowed for each problem (5).

    Returns:
        A `Comparison` with `verdict`, `parts`, `suspects`, `explanation` and `marks`. Whatever the
        code raises is a finding there.

    Raises:
        InputError: for an unreadable file, a NAME that it lacks, or an unknown part or role.
    """
    options = Options.of(seed, parts, roles, seconds)
    if isinstance(subject, str | os.PathLike):
        path, chosen = split_name(subject)
        [(_, work)] = _run_files([options.job(Submission(str(path), path, chosen))], options)
        if work.error:
            raise InputError(f"{path}: {work.error}")
        return grade(work, options.parts, options.seed)
    if not callable(subject):
        raise InputError(f"expected a function, a class or the path of a file, not {subject!r}")
    name = getattr(subject, "__name__", "the function").replace("<lambda>", "the function")
    examiner = Examiner(options.names, options.parts, options.seed, _timer(options.seconds))
    with one_blas_thread():  # idle threads would spin, and use up the CPU time
        attempts = examiner.attempts(name, subject, chosen=True)
    return grade(Work(attempts), options.parts, options.seed)


@dataclass(frozen=True)
class Options:
    """Those of `check_solution`, checked, with their defaults filled in."""

    seed: int
    parts: list[str]  # empty, if the user has not said
    names: Names
    seconds: float

    @classmethod
    def of(
        cls,
        seed: int,
        parts: str | Sequence[str] | None,
        roles: Mapping[str, str] | None,
        seconds: float | None,
    ) -> Self:
        """Raises InputError for any that is not valid."""
        seconds = SECONDS if seconds is None else positive("the time limit", seconds)
        if seconds > MAX_SECONDS:
            raise InputError(
                f"the time limit can be {MAX_SECONDS} seconds at most, not {seconds:g}"
            )
        listed = parts.split(",") if isinstance(parts, str) else parts or ()
        wanted = [str(part).strip().lower() for part in listed]
        if parts is not None and (not wanted or set(wanted) - set(PARTS)):
            raise InputError(f"the parts must be among {', '.join(PARTS)}, not {parts!r}")
        in_order = [part for part in PARTS if part in wanted]
        return cls(check_seed(seed), in_order, Names(roles or {}), seconds)

    def job(self, submission: Submission) -> dict[str, Any]:
        """What `top_level.main` needs. Raises InputError if the file cannot be read."""
        script = read_script(submission.path)
        file = {"path": str(script.path), "cells": script.cells, "chosen": submission.chosen}
        return file | {"roles": dict(self.names.given), "parts": self.parts, "seed": self.seed}


def mark_class(
    submissions: Sequence[Submission], options: Options, advance: Callable[[], None] = lambda: None
) -> list[Comparison]:
    """A result for each submission, whatever its file does. `advance` is called after each."""
    results, jobs = {}, {}
    for index, submission in enumerate(submissions):
        if submission.path.suffix.lower() in ARCHIVES:
            results[index] = _unopened(grade(Work(), options.parts, options.seed))
        else:
            try:
                jobs[index] = options.job(submission)
                continue
            except InputError as error:
                cause = str(error).replace(str(submission.path), submission.name)
                results[index] = grade(Work(error=cause), options.parts, options.seed)
        advance()
    places = list(jobs)
    with one_blas_thread():
        for job, work in _run_files(list(jobs.values()), options):
            results[places[job]] = grade(work, options.parts, options.seed)
            advance()
    return [results[index] for index in range(len(submissions))]


def _unopened(empty: Comparison) -> Comparison:
    why = "Not read: it is an archive. Unpack it in the class's folder, and mark the class again."
    parts: dict[str, Any] = dict.fromkeys(empty.parts, "inconclusive")
    return Comparison(
        "inconclusive", ["Nothing was marked.", why], [], parts=parts, details=empty.details
    )


def class_summary(results: Sequence[Comparison], parts_are_set: bool) -> Comparison:
    """The worst verdict of a class, and how many got each."""
    counts = Counter(result.verdict for result in results)
    shares = ", ".join(f"{counts[v]} {v}" for v in ("agree", "disagree", "inconclusive"))
    lines = [f"{len(results)} marked: {shares}."]
    if not parts_are_set:
        lines.append("A verdict covers the parts that were found. Say which you set with --parts.")
    verdict = next(v for v in ("disagree", "inconclusive", "agree") if counts[v])
    return Comparison(verdict, lines, [])  # type: ignore[arg-type]


def _run_files(jobs: list[dict[str, Any]], options: Options) -> Iterator[tuple[int, Work]]:
    with Worker(supervisor.ENVIRONMENT, scratch=True) as worker:
        arguments = jobs, options.seconds, supervisor.START_METHOD
        worker.submit("compare.marking.supervisor:supervise", *arguments)
        for _ in jobs:
            index, message = worker.result()
            if "crash" in message:
                raise RuntimeError(f"marking {jobs[index]['path']} failed:\n{message['crash']}")
            attempts = [Attempt.from_record(one) for one in message["work"].pop("attempts", [])]
            yield index, Work(attempts, **message["work"])


def _timer(seconds: float) -> Guard:
    """For code that lives in the caller's process. Only a Unix main thread has timers."""

    def expire(_: int, frame: FrameType | None) -> None:
        if frame and frame.f_code is not guard.__code__:
            raise Stopped(supervisor.no_answer(seconds))

    def guard(step: str, work: Callable[[], Any], slow: bool = False) -> Any:
        if sys.platform == "win32" or threading.current_thread() != threading.main_thread():
            return work()
        limits = {
            (signal.SIGPROF, signal.ITIMER_PROF): seconds,
            (signal.SIGALRM, signal.ITIMER_REAL): supervisor.WALL_FACTOR * seconds,
        }
        # Each rings again and again, and so escapes even a loop around a bare `except:`.
        before = {
            (number, timer): (signal.signal(number, expire), signal.setitimer(timer, limit, 0.002))
            for (number, timer), limit in limits.items()
        }
        try:
            return work()
        finally:
            for (number, timer), (handler, setting) in before.items():
                signal.setitimer(timer, *setting)
                signal.signal(number, handler)

    return guard
