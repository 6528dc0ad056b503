"""Match the variables of anyone's trace to those of a model, by name."""

from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm

from analytic.validation import Array, InputError
from compare.inputs.traces import Trace
from compare.inputs.variables import UNNAMED, Variables, as_variables
from compare.models.derived import Derived
from compare.models.exact import ExactPosterior
from compare.models.graphs import function, rebuild
from compare.models.regression import Regression, Variable
from mcmc.draws import check_budget


def match_trace(source: Any, model: pm.Model, exact: ExactPosterior) -> Trace:
    """The draws in `source`, as columns in the model's own order.

    A missing weight is worked out from a Deterministic that the trace has, as z is from
    theta = mu + tau * z. Raises InputError if a variable is missing, or has another shape.
    """
    regression = exact.regression
    variables = as_variables(_with_chain_axis(source, regression), model.named_vars)
    parts = [{name: _aligned(part[name], name, model) for name in part} for part in variables.parts]
    variables = replace(variables, parts=parts)
    present = [variable for variable in regression.variables if variable.name in variables.shapes]
    missing = [variable for variable in regression.variables if variable not in present]
    if not variables.shapes.keys() & model.named_vars or set(missing) & set(
        regression.hyperparameters
    ):
        raise _missing(missing, variables)

    chains, length = variables.whole_shape(next(iter(variables.shapes)))[:2]
    check_budget(chains, length, regression.M + regression.K)
    draws = np.zeros((chains * length, regression.M + regression.K))
    for variable in present:
        draws[:, variable.columns] = _values(variables, variable.name, variable.shape)
    used, readings = [variable.name for variable in present], []
    while missing:
        variable, name = _find_stand_in(missing, variables, exact)
        derived = exact.derived[name]
        values = _values(variables, name, derived.shape)
        draws[:, variable.columns] = _solve(variable, derived, values, draws, exact)
        missing.remove(variable)
        used.append(name)
        if not variable.name.endswith("__"):
            readings.append(
                f"The trace has no {variable.name}, so that was worked out from its {name}."
            )

    # PyMC's own transformed copies, such as sigma_log__, end in two underscores.
    unread = [name for name in variables.shapes if name not in used and not name.endswith("__")]
    w, hyperparameters = np.split(draws.reshape(chains, length, -1), [exact.distribution.size], 2)
    return Trace(
        w,
        hyperparameters,
        divergences=variables.divergences,
        reading=" ".join(readings),
        unread=tuple(unread),
        problems=_other_data(variables, model, regression),
    )


def _aligned(array: Any, name: str, model: pm.Model) -> Any:
    """With its dimensions and their labels in the model's order, where both have labels."""
    dims = list(model.named_vars_to_dims.get(name, ()))
    if not dims or not set(dims) <= set(getattr(array, "dims", ())):
        return array
    array = array.transpose(..., *dims)
    for dim in dims:
        if model.coords.get(dim) is None or dim not in array.coords:
            continue
        ours, theirs = (list(map(str, own)) for own in (model.coords[dim], array[dim].values))
        if ours == theirs or not set(ours) & set(theirs):  # as when a trace only counts them
            continue
        if sorted(ours) == sorted(set(theirs)):
            place = {label: i for i, label in enumerate(theirs)}
            array = array.isel({dim: [place[label] for label in ours]})
        elif theirs != list(map(str, range(len(ours)))) and "chain" in array.dims:
            odd = sorted(set(ours) ^ set(theirs))[:5]
            raise InputError(f"the trace and the model have other labels along {dim!r}: {odd}")
    return array


def _other_data(variables: Variables, model: pm.Model, regression: Regression) -> tuple[str, ...]:
    """A sentence, if the trace records data that are not the model's."""
    ours = dict(regression.data)
    for rv in model.observed_RVs:
        ours[rv.name] = function([], rebuild([model.rvs_to_values[rv]], {}))()[0]
    differing = []
    for name in ours.keys() & variables.data.keys():
        own, recorded = np.ravel(ours[name]), np.ravel(_aligned(variables.data[name], name, model))
        if recorded.dtype.kind in "fiub" and not (
            own.shape == recorded.shape and np.allclose(own, recorded, 1e-6, 0, equal_nan=True)
        ):
            differing.append(repr(name))
    if not differing:
        return ()
    names = ", ".join(sorted(differing))
    return (
        f"The model's data are not those of the trace: they differ in {names}. "
        "If pm.set_data has changed them since sampling, set them back.",
    )


def _with_chain_axis(source: Any, regression: Regression) -> Any:
    """Draws with no axis for chains, as from `ExactPosterior.sample`, are one chain."""
    if not isinstance(source, dict):
        return source
    known = [variable for variable in regression.variables if variable.name in source]
    if known and all(np.shape(source[v.name])[1:] == v.shape for v in known):
        return {name: np.asarray(values)[None] for name, values in source.items()}
    return source


def _values(variables: Variables, name: str, shape: tuple[int, ...]) -> Array:
    found = variables.shapes[name]
    if [n for n in found if n != 1] != [n for n in shape if n != 1]:
        raise InputError(
            f"each draw of {name!r} has shape {found} in the trace, but {shape} in the model"
        )
    return variables.values(name).reshape(-1, variables.sizes[name])


def _missing(missing: list[Variable], variables: Variables) -> InputError:
    hint = ""
    if list(variables.shapes) == [UNNAMED]:
        hint = f". A bare array or table is read as {UNNAMED!r}: give a dict of arrays"
    return InputError(
        f"the trace lacks the model's {', '.join(repr(variable.name) for variable in missing)}. "
        f"Variables are matched by name, and it has {list(variables.shapes)[:40]}{hint}"
    )


def _find_stand_in(
    missing: list[Variable], variables: Variables, exact: ExactPosterior
) -> tuple[Variable, str]:
    """A missing variable, and a Deterministic in the trace that fixes it, given what is known."""
    for name, derived in exact.derived.items():
        if name not in variables.shapes or derived.nonlinearity:
            continue
        A = derived.matrices(exact.quadrature.peak[None])[0]
        involved = [variable for variable in missing if A[:, variable.columns].any()]
        if len(involved) != 1:
            continue
        own = A[:, involved[0].columns]
        if own.shape[0] <= 2 * own.shape[1] == 2 * np.linalg.matrix_rank(own):  # not a long mean
            return involved[0], name
    raise _missing(missing, variables)


def _solve(
    variable: Variable, derived: Derived, values: Array, draws: Array, exact: ExactPosterior
) -> Array:
    """The draws of `variable` that give these values of `derived`. Its columns now hold 0."""
    u = exact.distribution.unbounded(draws)
    if not np.isfinite(u).all():
        raise InputError("the trace has hyperparameters outside the range that their priors allow")
    gap = values - derived.affine_at(draws[:, : exact.regression.M], u)
    solved = np.empty((len(draws), len(variable.labels)))
    for part in derived.parts(len(draws)):
        A, b = derived.matrices(u[part])[..., variable.columns], gap[part, :, None]
        if A.shape[1] > A.shape[2]:  # as for a ZeroSumNormal
            A, b = A.transpose(0, 2, 1) @ A, A.transpose(0, 2, 1) @ b
        solved[part] = np.linalg.solve(A, b)[..., 0]
    return solved
