"""Find the shapes in which the code takes its data: the first that runs and gives sound shapes.

No number is compared with the right one here, so no mistake can pass as a convention.
"""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np

from analytic.validation import Array
from compare.marking.attempts import Layout
from compare.marking.exercises import NEW_POINTS, Exercise
from compare.marking.reading.plans import Plan, takes_many_points
from compare.marking.reading.results import family_of
from compare.marking.running.calling import Run

RAW_SIZES = (4, 2, 3, *range(5, 14))
# A block comes before a row: on one row, a block's `X.T @ X` would pass for an inner product.
ROWS = ("block", "row matrix", "row")
_SIZED = {"prior_mean", "prior_cov", "prior_precision_matrix", "mean", "cov", "precision"}
_SIZED |= {"zeros", "n_weights", "degree", "centres"}


class Misshapen(Exception):
    """The code ran, but a result has the wrong shape."""


class Incomplete(Misshapen):
    """The code ran, but a result is not there, or has no name that the table knows."""


class Unforeseen(Misshapen):
    """The code ran, and returned another kind of thing, which it may well mean to."""


def layouts(plan: Plan) -> Iterator[Layout]:
    """The layouts that the plan's names allow, the most usual first."""
    roles = plan.roles
    forms: list[dict[str, Any]] = [] if "raw_x" in roles else [{}]
    if "design" not in roles and roles & {"inputs", "raw_x", "new_inputs"}:
        forms += [] if "raw_x" in roles else [{"intercept": True}]
        sizes = RAW_SIZES if roles & _SIZED else RAW_SIZES[:1]
        intercepts = (False, True) if roles & {"centres", "n_weights"} else (False,)
        for size, intercept, form in product(sizes, intercepts, ("vector", "column")):
            forms.append({"form": form, "raw_size": size, "intercept": intercept})
    if "raw_x" not in roles:
        forms.append({"form": "transposed"})
    in_steps = plan.learns_in_steps or plan.part == "update"
    learning = ROWS if in_steps else ROWS[:1]
    predicting = ROWS if plan.part == "predictive" else ROWS[:1]
    for form, columns, rows, new_rows in product(forms, (False, True), learning, predicting):
        yield Layout(**form, columns=columns, rows=rows, new_rows=new_rows)


def require_shapes(run: Run, exercise: Exercise) -> None:
    """Raise Misshapen unless the results of `run` have the shapes that its part calls for."""
    plan, values = run.plan, run.results.values
    M = run.layout.own_size or exercise.Phi.shape[1]
    shapes: dict[str, list[tuple[int, ...]]] = {"mean": [(M,)], "cov": [(M, M)]}
    shapes["predicted mean"] = shapes["spread"] = [(NEW_POINTS,)]
    # A matrix from code that is written for one point shows only that it was given several.
    for_many = plan.ask and (run.layout.raw_size or takes_many_points(plan.ask))
    if run.layout.new_rows == "block" and (for_many or "predictive_cov" in values):
        shapes["spread"] = [(NEW_POINTS,), (NEW_POINTS, NEW_POINTS)]
    if run.layout.new_rows == "block" and plan.ask and takes_many_points(plan.ask):
        shapes["spread"] = [*shapes["spread"], ()]  # one number for all is a mistake to be named
    if _is_history(values, len(exercise.t), M):
        raise Unforeseen("it gives a posterior for every step, and not the last alone")
    for role, value in (run.state.values | values).items():
        allowed = shapes.get(family_of(role))
        if allowed and np.squeeze(value).shape not in allowed:
            if run.results.names == {"predictive_mean": ""} and not plan.piece:
                raise Unforeseen("it gives one array without a name, such as draws or a density")
            name = (run.state.names | run.results.names)[role] or f"the {family_of(role)}"
            raise Misshapen(f"expected {name} of shape {allowed[0]}, but got {value.shape}")

    families = set(map(family_of, values))
    if plan.piece:
        needed = {family_of(plan.piece)}
    elif plan.part in ("posterior", "update"):
        needed = {"mean", "cov", "a_N", "b_N"} if plan.prior_kind.unknown_noise else {"mean", "cov"}
        if not plan.build and families == {"prior", "noise"}:
            needed = set()  # a function called `fit` may fit alpha and beta
    else:
        needed = {
            "predictive": {"predicted mean"},
            "evidence": {"evidence"},
            "hyperparameters": {"prior", "noise"},
            "draws": {"draws"},
        }[plan.part]
    if needed - families:
        raise Incomplete(_what_is_missing(plan, needed - families))
    if plan.part == "draws":
        shape = values["draws"].shape
        if len(shape) != 2 or min(shape) < 2 or M not in shape:
            raise Misshapen(f"expected draws of shape (n, {M}), but got {shape}")


def _is_history(values: Mapping[str, Array], N: int, M: int) -> bool:
    """Whether there is an m_N after each point, and no one S_N beside them."""
    shapes = {family_of(role): np.squeeze(value).shape for role, value in values.items()}
    return shapes.get("mean") in ((N, M), (N + 1, M)) and shapes.get("cov") != (M, M)


def _what_is_missing(plan: Plan, families: set[str]) -> str:
    words = {"mean": "vector m_N", "cov": "matrix S_N", "prior": "alpha", "noise": "beta"}
    missing = " and no ".join(sorted((words.get(f, f) for f in families), reverse=True))
    if plan.part == "posterior" and not plan.build and not plan.piece:
        return f"expected a pair (m_N, S_N), but it gives no {missing}"
    return f"it gives no {missing}"
