"""Check a closed-form posterior against sampling, and say what is wrong if they differ.

Names load on first use, so that `crosscheck --help` and `crosscheck fit` do not wait for PyMC.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from compare.asserting import assert_agrees as assert_agrees
    from compare.calibration import calibrate as calibrate
    from compare.comparison import Comparison as Comparison
    from compare.comparison import check as check
    from compare.comparison import run as run
    from compare.fit import Fit as Fit
    from compare.inputs.tables.table import read_table as read_table
    from compare.inputs.traces import read_trace as read_trace
    from compare.marking.solution import check_solution as check_solution
    from compare.marking.template import homework_problem as homework_problem
    from compare.models.checking import check_model as check_model
    from compare.models.exact import exact_posterior as exact_posterior
    from compare.own_numbers import check_numbers as check_numbers
    from compare.quantities.posterior import MISTAKES as MISTAKES
    from compare.quantities.posterior import make_mistake as make_mistake
    from compare.quantities.problem import NotApplicable as NotApplicable
    from compare.teaching.examples import book_sine as book_sine
    from compare.teaching.examples import nine_bases as nine_bases
    from compare.teaching.examples import sine_model as sine_model
    from compare.teaching.examples import straight_line as straight_line
    from compare.teaching.examples import true_curve as true_curve
    from compare.teaching.examples import twelve_bases as twelve_bases
    from compare.teaching.gallery import evidence_by_count as evidence_by_count
    from compare.teaching.gallery import solve as solve
    from compare.teaching.race import race as race

_HOMES = {
    "Comparison": "comparison",
    "Fit": "fit",
    "MISTAKES": "quantities.posterior",
    "NotApplicable": "quantities.problem",
    "assert_agrees": "asserting",
    "book_sine": "teaching.examples",
    "calibrate": "calibration",
    "check": "comparison",
    "check_model": "models.checking",
    "check_numbers": "own_numbers",
    "check_solution": "marking.solution",
    "evidence_by_count": "teaching.gallery",
    "exact_posterior": "models.exact",
    "homework_problem": "marking.template",
    "make_mistake": "quantities.posterior",
    "nine_bases": "teaching.examples",
    "race": "teaching.race",
    "read_table": "inputs.tables.table",
    "read_trace": "inputs.traces",
    "run": "comparison",
    "sine_model": "teaching.examples",
    "solve": "teaching.gallery",
    "straight_line": "teaching.examples",
    "true_curve": "teaching.examples",
    "twelve_bases": "teaching.examples",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'compare' has no attribute {name!r}")
    return getattr(import_module(f"compare.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
