"""Match the variables of anyone's trace to those of a model, by name."""

from typing import Any

import numpy as np

from analytic.validation import Array, InputError
from compare.inputs.traces import Trace
from compare.inputs.variables import UNNAMED, Variables, as_variables
from compare.models.derived import Derived
from compare.models.exact import ExactPosterior
from compare.models.regression import Regression, Variable
from mcmc.draws import check_budget


def match_trace(source: Any, exact: ExactPosterior) -> Trace:
    """The draws in `source`, as columns in the model's own order.

    A missing weight is worked out from a Deterministic that the trace has, as z is from
    theta = mu + tau * z. Raises InputError if a variable is missing, or has another shape.
    """
    regression = exact.regression
    variables = as_variables(_with_chain_axis(source, regression))
    present = [variable for variable in regression.variables if variable.name in variables.shapes]
    missing = [variable for variable in regression.variables if variable not in present]
    if not present or set(missing) & set(regression.hyperparameters):
        raise _missing(missing, variables)

    chains, length = variables.whole_shape(present[0].name)[:2]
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
        readings.append(
            f"The trace has no {variable.name}, so that was worked out from its {name}."
        )

    # PyMC's own transformed copies, such as sigma_log__, end in two underscores.
    unread = [name for name in variables.shapes if name not in used and not name.endswith("__")]
    w, hyperparameters = np.split(draws.reshape(chains, length, -1), [regression.M], axis=2)
    return Trace(
        w, hyperparameters, variables.divergences, reading=" ".join(readings), unread=tuple(unread)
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
        if own.shape[0] == own.shape[1] == np.linalg.matrix_rank(own):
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
    for part in derived.parts(len(draws)):
        A = derived.matrices(u[part])[..., variable.columns]
        gap[part] = np.linalg.solve(A, gap[part, :, None])[..., 0]
    return gap
