"""The checks as one line in a user's own test suite."""

import os
from typing import Any

from analytic import Model
from compare.checks.result import Result
from compare.marking.solution import check_solution
from compare.marking.submissions import SUFFIXES, submission_at
from compare.studies.draws_only import check
from compare.studies.full_run import run


def assert_agrees(subject: Any, *args: Any, **options: Any) -> Any:
    """Raise a readable AssertionError unless the verdict is "agree"; return the result.

    assert_agrees(posterior)                        as `check_solution`: a function or a class
    assert_agrees("homework.ipynb")                 as `check_solution`: a .py or .ipynb file
    assert_agrees(model, x, t, claim=(m_N, S_N))    as `run`
    assert_agrees(trace, mean=m_N, cov=S_N)         as `check`
    assert_agrees(result)                           what any of those returned
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    if isinstance(subject, Result):
        result = subject
    elif isinstance(subject, Model):
        if len(args) < 5:  # no seed among them, and a test must not fail one run in 200
            options.setdefault("seed", 0)
        result = run(subject, *args, **options)
    elif callable(subject) or _is_code(subject):
        result = check_solution(subject, *args, **options)
    else:
        result = check(subject, *args, **options)
    if result.verdict != "agree":
        raise AssertionError(repr(result))
    return result


def _is_code(subject: Any) -> bool:
    """Any other path is a trace's."""
    if not isinstance(subject, str | os.PathLike):
        return False
    return submission_at(subject).path.suffix.lower() in SUFFIXES
