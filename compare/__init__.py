"""Check a closed-form posterior against sampling, and say what is wrong if they differ.

Names load on first use, so that `crosscheck --help` and `crosscheck fit` do not wait for PyMC.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from compare.asserting import assert_agrees as assert_agrees
    from compare.diagnosis.mistakes import MISTAKES as MISTAKES
    from compare.diagnosis.mistakes import NotApplicable as NotApplicable
    from compare.diagnosis.mistakes import make_mistake as make_mistake
    from compare.inputs.tables.table import read_table as read_table
    from compare.inputs.traces import read_trace as read_trace
    from compare.marking.solution import check_solution as check_solution
    from compare.models.checking import check_model as check_model
    from compare.models.posterior import exact_posterior as exact_posterior
    from compare.studies.calibration import calibrate as calibrate
    from compare.studies.comparison import Comparison as Comparison
    from compare.studies.draws_only import check as check
    from compare.studies.fitting import Fit as Fit
    from compare.studies.full_run import run as run
    from compare.teaching.examples import book_sine as book_sine
    from compare.teaching.examples import nine_bases as nine_bases
    from compare.teaching.examples import sine_model as sine_model
    from compare.teaching.examples import straight_line as straight_line
    from compare.teaching.examples import true_curve as true_curve
    from compare.teaching.examples import twelve_bases as twelve_bases
    from compare.teaching.lecture import evidence_by_count as evidence_by_count
    from compare.teaching.lecture import solve as solve
    from compare.teaching.race import race as race

_HOMES = {
    "Comparison": "studies.comparison",
    "Fit": "studies.fitting",
    "MISTAKES": "diagnosis.mistakes",
    "NotApplicable": "diagnosis.mistakes",
    "assert_agrees": "asserting",
    "book_sine": "teaching.examples",
    "calibrate": "studies.calibration",
    "check": "studies.draws_only",
    "check_model": "models.checking",
    "check_solution": "marking.solution",
    "evidence_by_count": "teaching.lecture",
    "exact_posterior": "models.posterior",
    "make_mistake": "diagnosis.mistakes",
    "nine_bases": "teaching.examples",
    "race": "teaching.race",
    "read_table": "inputs.tables.table",
    "read_trace": "inputs.traces",
    "run": "studies.full_run",
    "sine_model": "teaching.examples",
    "solve": "teaching.lecture",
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
