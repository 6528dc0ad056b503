"""The homework template as a contract: what each function is given, and what it must return.

A function with the template's name and parameters is called by position. No name inside it
matters, and nothing about it is guessed.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic import InputError, as_printed
from analytic.validation import Array
from compare.marking.problems import (
    DRAWS,
    BasisExercise,
    Exercise,
    Layout,
    PriorKind,
    basis_battery,
    values_for,
)
from compare.marking.results import Misshapen, NoResult, as_numbers


@dataclass(frozen=True)
class Contract:
    """One function of examples/homework.py."""

    name: str
    takes: Mapping[str, str]  # each parameter, and its role
    gives: Mapping[str, str]  # each role that it returns, in order, and the template's word for it
    layout: Layout = Layout()  # noqa: RUF009 (it is frozen)

    @property
    def kind(self) -> PriorKind:
        """The prior is general wherever the template has m_0 and S_0."""
        general = "prior_cov" in self.takes.values()
        return PriorKind(mean=general, matrix=general)

    @property
    def model_answer(self) -> Callable[..., Any]:
        return getattr(as_printed, self.name)


_DATA, _BETA = {"Phi": "design", "t": "targets"}, {"beta": "noise_precision"}
_MOMENTS = {"mean": "m_N", "cov": "S_N"}
TEMPLATE = {
    "basis": Contract(
        "gaussian_basis", {"x": "raw_x", "centres": "centres", "s": "width"}, {"design": "Phi"}
    ),
    "posterior": Contract(
        "posterior", _DATA | {"m_0": "prior_mean", "S_0": "prior_cov"} | _BETA, _MOMENTS
    ),
    "update": Contract(
        "update",
        {"phi": "design", "t": "targets", "m_N": "prior_mean", "S_N": "prior_cov"} | _BETA,
        _MOMENTS,
        Layout(rows="row"),
    ),
    "predictive": Contract(
        "predictive",
        {"Phi_new": "new_inputs", "m_N": "mean", "S_N": "cov"} | _BETA,
        {"predictive_mean": "the mean", "predictive_variance": "the variance"},
    ),
    "evidence": Contract(
        "log_evidence",
        _DATA | {"alpha": "prior_precision"} | _BETA,
        {"log_evidence": "the log evidence"},
    ),
    "hyperparameters": Contract(
        "maximise_evidence",
        _DATA | {"alpha": "prior_precision"} | _BETA,
        {"prior_precision": "alpha", "noise_precision": "beta"},
    ),
    "draws": Contract(
        "draws", {"m_N": "mean", "S_N": "cov", "n": "n_draws", "rng": "rng"}, {"draws": "the draws"}
    ),
}
PART_OF = {contract.name: part for part, contract in TEMPLATE.items()}


def follows_template(function: Any, part: str, by_name: bool) -> bool:
    """Whether `function` takes this part's arguments by position; if `by_name`, under its names."""
    names = list(TEMPLATE[part].takes)
    try:
        signature = inspect.signature(function)
        signature.bind(*names)
    except (TypeError, ValueError):
        return False
    own = list(signature.parameters)[: len(names)]
    is_reordered = own != names and sorted(own) == sorted(names)  # its names then say what is what
    return not inspect.isclass(function) and not is_reordered and (own == names or not by_name)


def exercises_for(part: str, seed: int) -> list[Any]:
    """The problems that the template's function for `part` is given."""
    if part == "basis":
        return basis_battery(seed, integers=True)
    exercises = TEMPLATE[part].layout.exercises(part, seed, TEMPLATE[part].kind, integers=True)
    return [one.first_row for one in exercises] if part == "update" else exercises


def arguments_for(part: str, exercise: Exercise | BasisExercise, seed: int) -> list[Any]:
    """Its arguments on one problem, in order. The arrays are fresh copies."""
    contract = TEMPLATE[part]
    if isinstance(exercise, BasisExercise):
        values = exercise.values
    else:
        values = values_for(exercise, contract.layout, seed)
    given = [values[role] for role in contract.takes.values()]
    return [value.copy() if isinstance(value, np.ndarray) else value for value in given]


def read_result(part: str, result: Any, exercise: Exercise | BasisExercise) -> dict[str, Array]:
    """The result by role. Raises Misshapen unless it has the template's order and shapes."""
    gives = TEMPLATE[part].gives
    asked = f"the template asks for {' and then '.join(gives.values())}"
    if result is None:
        raise NoResult(f"it returns nothing, and {asked}")
    if len(gives) > 1 and not (isinstance(result, tuple | list) and len(result) == len(gives)):
        raise Misshapen(f"it returns no pair, and {asked}")
    values = {}
    for role, value in zip(gives, result if len(gives) > 1 else [result], strict=True):
        if (numbers := as_numbers(value)) is None:
            raise NoResult(f"what it returns for {gives[role]} is no array of real numbers")
        values[role] = numbers

    shapes, found = _shapes(exercise), [value.shape for value in values.values()]
    expected = [shapes.get(role, ()) for role in gives]
    if found != expected and found[::-1] == expected:
        first = next(iter(gives.values()))
        raise Misshapen(f"the two results are swapped: the template asks for {first} first")
    for role, shape, right in zip(gives, found, expected, strict=True):
        # One variance for all points, or a whole matrix, is a mistake for the judge to name.
        if shape != right and not (role == "predictive_variance" and shape in ((), 2 * right)):
            wanted = f"the shape {right}" if right else "one number"
            raise Misshapen(f"the template asks for {gives[role]} with {wanted}, not {shape}")
    return values


def _shapes(exercise: Exercise | BasisExercise) -> dict[str, tuple[int, ...]]:
    if isinstance(exercise, BasisExercise):
        return {"design": (len(exercise.x), len(exercise.centres))}
    points, M = exercise.Phi_new.shape
    predictions = dict.fromkeys(("predictive_mean", "predictive_variance"), (points,))
    return {"mean": (M,), "cov": (M, M), "draws": (DRAWS, M), **predictions}


def homework_problem(part: str, name: str, seed: int = 0) -> tuple[list[Any], Any]:
    """Rebuild a call on which a function of the homework template was marked.

    Args:
        part: such as "posterior".
        name: the problem's, as the feedback gives it.
        seed: that of the marking.

    Returns:
        The arguments, in the template's order, and what the model answer returns for them.

    Raises:
        InputError: if there is no such part or problem.
    """
    if part not in TEMPLATE:
        raise InputError(f"{part!r} is no part; they are {', '.join(TEMPLATE)}")
    exercises = {exercise.name: exercise for exercise in exercises_for(part, seed)}
    if name not in exercises:
        raise InputError(f"there is no problem {name!r}; they are {list(exercises)}")
    expected = TEMPLATE[part].model_answer(*arguments_for(part, exercises[name], seed))
    return arguments_for(part, exercises[name], seed), expected
