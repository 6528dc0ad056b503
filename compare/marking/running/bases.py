"""Call a user's basis function, in whichever shapes it takes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from compare.marking.attempts import Answer
from compare.marking.exercises import BasisExercise
from compare.marking.reading.binder import Binding
from compare.marking.running.feeding import call
from compare.marking.running.guards import FAULTS
from compare.marking.running.shapes import Misshapen
from compare.marking.running.watching import as_numbers


def design_answer(binding: Binding, exercise: BasisExercise) -> Answer:
    """A basis gives the whole matrix, or one row, one column or one entry of it."""
    N, values = len(exercise.x), exercise.values

    def at(x: Any, centres: Any, degree: int = exercise.degree) -> Any:
        changed = {"raw_x": x, "inputs": x, "centres": centres, "degree": degree}
        return call(binding, binding.function, values | changed)

    x, mu = exercise.x, exercise.centres
    ways: list[Callable[[], Any]] = [
        lambda: at(x, mu),
        lambda: at(x[:, None], mu),
        lambda: at(x[:, None], mu[:, None]),
        lambda: [np.squeeze(at(point, mu)) for point in x],
    ]
    if "centres" in binding.roles.values():
        ways.append(lambda: np.column_stack([at(x, centre) for centre in mu]))
        ways.append(lambda: [[at(point, centre) for centre in mu] for point in x])
    elif "degree" in binding.roles.values():
        ways.append(lambda: np.column_stack([at(x, mu, j) for j in range(exercise.degree + 1)]))
    faults: list[BaseException] = []
    for way in ways:
        try:
            Phi = as_numbers(way())
        except FAULTS as fault:
            faults.append(fault)
            continue
        if Phi is not None and Phi.ndim == 2 and N in Phi.shape and min(Phi.shape) > 1:
            return Answer({"design": Phi if len(Phi) == N else Phi.T})
        got = "no numbers" if Phi is None else f"shape {Phi.shape}"
        faults.append(Misshapen(f"expected a matrix of {N} rows, but got {got}"))
    raise faults[0]
