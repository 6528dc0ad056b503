"""The right value for every role, in the shapes that the code takes."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from inspect import Parameter, unwrap
from typing import Any

import numpy as np
from numpy.linalg import inv

from analytic import NormalGamma
from analytic.validation import Array
from compare.marking.attempts import Layout
from compare.marking.exercises import Exercise
from compare.marking.reading.binder import Binding, parameters

DRAWS = 10_000


def inputs_as(x: Array, layout: Layout, rows: str) -> Any:
    """x as a block or, for code that takes one point at a time, that point."""
    if rows == "row":
        return x[0][:, None] if layout.columns and x.ndim == 2 else x[0]
    if layout.form == "transposed":
        return x.T
    return x[:, None] if layout.form == "column" else x


def values_for(exercise: Exercise, layout: Layout, seed: int) -> dict[str, Any]:
    """Every role's value. Precisions, variances and sds all describe the same model."""
    prior, exact, alpha, beta = exercise.prior, exercise.exact, exercise.alpha, exercise.beta
    if isinstance(prior, NormalGamma):
        alpha /= beta  # with unknown noise, the prior is on w times sqrt(beta)
    functions = len(prior.m_0) - layout.intercept

    def vector(values: Array) -> Array:
        return values[:, None] if layout.columns else values

    x = inputs_as(exercise.x, layout, layout.rows)
    values = {
        "design": x,
        "inputs": x,
        "raw_x": x,
        "targets": exercise.t[0] if layout.rows == "row" else vector(exercise.t),
        "new_inputs": inputs_as(exercise.x_new, layout, layout.new_rows),
        "prior_precision": alpha,
        "prior_variance": 1 / alpha,
        "prior_sd": alpha**-0.5,
        "prior_mean": vector(prior.m_0),
        "zeros": vector(np.zeros_like(prior.m_0)),
        "prior_cov": prior.S_0,
        "prior_precision_matrix": inv(prior.S_0),
        "noise_precision": beta,
        "noise_variance": 1 / beta,
        "noise_sd": beta**-0.5,
        "mean": vector(exact.m_N),
        "cov": exact.S_N,
        "precision": exact.R.T @ exact.R,
        "a_N": exact.a_N,
        "b_N": exact.b_N,
        "centres": np.linspace(0, 1, functions),
        "width": 0.3,
        "squared_width": 0.3**2,
        "degree": len(prior.m_0) - 1,
        "basis_function": lambda inputs: inputs,
        "n_weights": functions,
        "n_points": len(exercise.t),
        "n_draws": DRAWS,
        "rng": np.random.default_rng(seed),
        "seed": seed,
        "off": False,
        "return_sd": True,
        "return_variance": True,
        "return_covariance": True,
    }
    if isinstance(prior, NormalGamma):
        return values | {"a_0": prior.a_0, "b_0": prior.b_0}
    return values | {"a_0": 2.5, "b_0": 3.5 / beta}


def call(binding: Binding, function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    """Call `function` as `binding` reads it. Its inputs are copies, and its own to change."""
    given = {name: _copy(values[role]) for name, role in binding.roles.items()}
    if binding.by_position:
        return function(*given.values())
    only = [p.name for p in parameters(function) if p.kind == Parameter.POSITIONAL_ONLY]
    first = [given.pop(name) for name in only if name in given]
    with _globals_set(binding, values):
        return function(*first, **given)


def _copy(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


@contextmanager
def _globals_set(binding: Binding, values: Mapping[str, Any]) -> Iterator[None]:
    if not binding.global_roles:
        yield
        return
    space = unwrap(binding.function).__globals__
    before = {name: space[name] for name in binding.global_roles if name in space}
    space.update({name: _copy(values[role]) for name, role in binding.global_roles.items()})
    try:
        yield
    finally:
        for name in binding.global_roles:
            space.pop(name, None)
        space.update(before)
