"""The checks as one line in a user's own test suite."""

import os
from typing import Any

from analytic import Model
from compare.comparison import Comparison, check, run
from compare.inputs.scripts import SUFFIXES, split_name
from compare.own_numbers import check_numbers


def assert_agrees(subject: Any = None, *args: Any, **options: Any) -> Any:
    """Raise a readable AssertionError unless the verdict is "agree".

        assert_agrees(Phi=Phi, t=t, alpha=2, beta=25, m_N=m_N)    as `check_numbers`
        assert_agrees(posterior)                        as `check_solution`: a function or a class
        assert_agrees("homework.ipynb", parts="basis")  as `check_solution`: a .py or .ipynb file
        assert_agrees(model, x, t, claim=(m_N, S_N))    as `run`
        assert_agrees(trace, mean=m_N, cov=S_N)         as `check`
        assert_agrees(result)                           what any of those returned

    A seed that is not given is 0, so that a test does not fail one run in 200.

    Returns:
        The result; or, for the first form, None, so that a notebook shows nothing.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    if subject is None:
        options.setdefault("seed", 0)
        result = check_numbers(**options)
    elif isinstance(subject, Comparison):
        result = subject
    elif isinstance(subject, Model):
        if len(args) < 5:  # no seed among them
            options.setdefault("seed", 0)
        result = run(subject, *args, **options)
    elif callable(subject) or _is_code(subject):
        from compare.marking.solution import check_solution  # the other forms need not wait for it

        result = check_solution(subject, *args, **options)
    else:
        result = check(subject, *args, **options)
    if result.verdict != "agree":
        raise AssertionError(repr(result))
    return None if subject is None else result


def _is_code(subject: Any) -> bool:
    """Any other path is a trace's."""
    return (
        isinstance(subject, str | os.PathLike) and split_name(subject)[0].suffix.lower() in SUFFIXES
    )
