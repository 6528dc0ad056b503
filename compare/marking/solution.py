"""Check an implementation part by part, or a whole class of them."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from analytic.validation import InputError, positive
from compare.marking.attempts import Outcome
from compare.marking.marks import ClassReport, SolutionReport
from compare.marking.reading.names import Names
from compare.marking.running.attempting import Examiner
from compare.marking.running.child import Job
from compare.marking.running.guards import CALL_SECONDS, in_this_process
from compare.marking.running.pool import outcomes_of
from compare.marking.submissions import Submission, read_source, submission_at
from mcmc.draws import check_seed

MOST_SECONDS = 3600


def check_solution(
    subject: Callable[..., Any] | str | os.PathLike[str],
    seed: int = 0,
    *,
    roles: Mapping[str, str] | None = None,
    seconds: float | None = None,
) -> SolutionReport:
    """Mark an implementation of Bayesian linear regression, as it is written.

    The parts are basis, posterior, update, predictive, evidence, hyperparameters and draws. Names
    say which is which, and what each parameter means. A function of any other name is the
    posterior, and four parameters of any other names are `(Phi, t, alpha, beta)`.

    Args:
        subject: a function or a class, which runs in this process; or the path of a .py or .ipynb
            file, or "PATH:NAME", which runs in a child process. Neither is a sandbox.
        seed: chooses the problems' data.
        roles: for names that the table lacks or misreads, as in
            {"sig": "noise_sd", "my_pred": "predictive"}.
        seconds: the time allowed for each problem (5).

    Returns:
        A report with `.verdict`, `.parts`, `.suspects`, `.explanation` and `.marks`. Whatever the
        code raises is a finding there.

    Raises:
        InputError: for a file that cannot be read, a NAME that it lacks, or an unknown role.
    """
    names, seed, seconds = settings(roles, seed, seconds)
    if isinstance(subject, str | os.PathLike):
        submission = submission_at(subject)
        [(_, report)] = _marked([Job(read_source(submission), dict(names.given), seed)], seconds)
        if report.error:
            raise InputError(f"{submission.path}: {report.error}")
        return report
    if not callable(subject):
        raise InputError(f"expected a function, a class or the path of a file, not {subject!r}")

    from compare.marking.grading import References, grade

    name = getattr(subject, "__name__", "the function").replace("<lambda>", "the function")
    attempts = Examiner(names, seed, in_this_process(seconds)).attempts(name, subject, chosen=True)
    return grade(Outcome(attempts), seed, References())


def mark_class(
    submissions: Sequence[Submission],
    seed: int = 0,
    roles: Mapping[str, str] | None = None,
    seconds: float | None = None,
    advance: Callable[[], None] = lambda: None,
) -> ClassReport:
    """A report for each submission, whatever its file does. `advance` is called after each."""
    names, seed, seconds = settings(roles, seed, seconds)
    reports, jobs = {}, {}
    for index, submission in enumerate(submissions):
        try:
            jobs[index] = Job(read_source(submission), dict(names.given), seed)
        except InputError as error:
            cause = str(error).replace(str(submission.path), submission.name)
            reports[index] = SolutionReport([], error=cause)
            advance()
    places = list(jobs)
    for job, report in _marked(list(jobs.values()), seconds):
        reports[places[job]] = report
        advance()
    return ClassReport([reports[index] for index in range(len(submissions))])


def settings(
    roles: Mapping[str, str] | None, seed: int, seconds: float | None
) -> tuple[Names, int, float]:
    """The options, checked, with their defaults filled in."""
    seconds = CALL_SECONDS if seconds is None else positive("the time limit", seconds)
    if seconds > MOST_SECONDS:
        raise InputError(f"the time limit can be {MOST_SECONDS} seconds at most, not {seconds:g}")
    return Names(roles or {}), check_seed(seed), seconds


def _marked(jobs: list[Job], seconds: float) -> Iterator[tuple[int, SolutionReport]]:
    with outcomes_of(jobs, seconds) as outcomes:
        from compare.marking.grading import References, grade  # PyMC loads while the children run

        references = References()
        for index, outcome in outcomes:
            yield index, grade(outcome, jobs[index].seed, references)
