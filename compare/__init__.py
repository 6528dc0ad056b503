"""Check a closed-form posterior against sampling, and say what is wrong if they differ.

Names load on first use, so that `crosscheck --help` and `crosscheck fit` do not wait for PyMC.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from compare.inputs.table import read_table as read_table
    from compare.inputs.traces import read_trace as read_trace
    from compare.studies.asserting import assert_agrees as assert_agrees
    from compare.studies.calibration import calibrate as calibrate
    from compare.studies.comparison import Comparison as Comparison
    from compare.studies.draws_only import check as check
    from compare.studies.examples import nine_bases as nine_bases
    from compare.studies.examples import twelve_bases as twelve_bases
    from compare.studies.fitting import Fit as Fit
    from compare.studies.full_run import run as run
    from compare.studies.mistakes import MISTAKES as MISTAKES
    from compare.studies.mistakes import make_mistake as make_mistake
    from compare.studies.race import race as race
    from compare.studies.solution import check_solution as check_solution

_HOMES = {
    "Comparison": "studies.comparison",
    "Fit": "studies.fitting",
    "MISTAKES": "studies.mistakes",
    "assert_agrees": "studies.asserting",
    "calibrate": "studies.calibration",
    "check": "studies.draws_only",
    "check_solution": "studies.solution",
    "make_mistake": "studies.mistakes",
    "nine_bases": "studies.examples",
    "race": "studies.race",
    "read_table": "inputs.table",
    "read_trace": "inputs.traces",
    "run": "studies.full_run",
    "twelve_bases": "studies.examples",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'compare' has no attribute {name!r}")
    return getattr(import_module(f"compare.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
