"""Compile each shape of model once, with its data as arguments."""

import warnings
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

import numpy as np
import pymc as pm
import pytensor

from mcmc.model import Data

Form = Callable[[Data], pm.Model]
Compiled = TypeVar("Compiled")


def once_per_shape(
    compile_model: Callable[[pm.Model, list[str]], Compiled],
) -> Callable[[Form, Data], Compiled]:
    """Cache on the form and the names and ranks of its data; N, M and the values may change."""
    cache: dict[object, Compiled] = {}

    @wraps(compile_model)
    def cached(form: Form, data: Data) -> Compiled:
        ranks = {name: np.ndim(value) for name, value in data.items()}
        key = (form, *ranks.items())
        if key not in cache:
            stand_in = {name: np.ones((2,) * rank) for name, rank in ranks.items()}
            # Nothing here needs PyTensor's C backend, which is slow to start and warns about BLAS.
            with pytensor.config.change_flags(cxx=""), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "PyTensor could not link|Loop fusion failed")
                cache[key] = compile_model(form(stand_in), list(data))
        return cache[key]

    return cached
