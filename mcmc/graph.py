"""Compile each shape of model once, with its data as arguments."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

import numpy as np
import pymc as pm
import pytensor

Compiled = TypeVar("Compiled")


@dataclass(frozen=True, eq=False)
class Form:
    """A function that writes a PyMC model, and the numbers to call it with.

    The model's free variables are `scales` positive scalars (none, or beta), then the weights.
    """

    function: Callable[..., pm.Model]
    arguments: Mapping[str, Any]
    scales: int

    def model(self) -> pm.Model:
        return self.function(**self.arguments)


def once_per_shape(
    compile_model: Callable[[pm.Model, list[Any]], Compiled],
) -> Callable[[Form], Compiled]:
    """Cache on the function and the ranks of its arguments; N, M and the values may change.

    The function is called with placeholders for its numbers. `compile_model` gets the model and
    those placeholders, in the order of the arguments, to turn into inputs.
    """
    cache: dict[object, Compiled] = {}

    @wraps(compile_model)
    def cached(form: Form) -> Compiled:
        ranks = {name: np.ndim(value) for name, value in form.arguments.items()}
        key = (form.function, *ranks.items())
        if key not in cache:
            placeholders = {
                name: pytensor.shared(np.ones((2,) * rank)) for name, rank in ranks.items()
            }
            # Nothing here needs PyTensor's C backend, which is slow to start and warns about BLAS.
            with pytensor.config.change_flags(cxx=""), warnings.catch_warnings():
                warnings.filterwarnings(
                    "ignore", "PyTensor could not link|Loop fusion failed|.*is faster on contig"
                )
                model = form.function(**placeholders)
                cache[key] = compile_model(model, list(placeholders.values()))
        return cache[key]

    return cached
