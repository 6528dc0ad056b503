"""PyMC's log density at chosen points. No sampling, and no machine code to wait for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytensor
from numpy.typing import ArrayLike
from pytensor.graph.replace import graph_replace

from analytic.spec.model import Model
from analytic.spec.prior import KnownNoise, Prior
from analytic.spec.validation import Array
from mcmc.graph import Form, once_per_shape
from mcmc.model import Data, textbook, textbook_data

BLOCK_VALUES = 2**19
SAFETY = 16  # rounding errors add up over the terms of each sum


@dataclass(frozen=True, eq=False)
class LogJoint:
    value: Array  # ln p(t, w), or ln p(t, w, beta), at each point
    rounding: float  # how far floating-point arithmetic alone could move a value


@once_per_shape
def _evaluator(model: pm.Model, names: list[str]) -> Callable[..., list[Array]]:
    terms = [
        model.logp(model.free_RVs, jacobian=False),
        model.logp(model.observed_RVs + model.potentials),
    ]
    inputs = {model[name]: model[name].type(name) for name in names}
    return pytensor.function(
        [*model.value_vars, *inputs.values()],
        graph_replace(terms, inputs, strict=False),
        mode="FAST_COMPILE",
        on_unused_input="ignore",
    )


def log_terms(form: Form, data: Data, weights: Array, beta: Array | None) -> Array:
    """The log prior and the log likelihood at each point, shape (2, points)."""
    evaluate = _evaluator(form, data)
    points = zip(weights) if beta is None else zip(np.log(beta), weights, strict=True)
    return np.array([evaluate(*point, *data.values()) for point in points]).T


def log_joint(
    model: Model, x: ArrayLike, t: ArrayLike, w: Array, beta: Array | None = None
) -> LogJoint:
    """The textbook model's log density at each row of w (and each beta, if that is unknown).

    It reads every row of the data, and shares no factorisation with the closed form.
    """
    x, t = model.data(x, t)
    prior, step = model.prior, BLOCK_VALUES // model.basis.size
    log_likelihood, squares = np.zeros(len(w)), np.zeros(model.basis.size)
    for start in range(0, max(len(t), 1), step):
        Phi = model.basis(x[start : start + step])
        data = textbook_data(prior, Phi, t[start : start + step])
        log_prior, block = log_terms(textbook, data, w, beta)
        log_likelihood += block
        squares += np.einsum("nj,nj->j", Phi, Phi)

    # A term r^2 / 2 is off by r times the rounding in r, and r is a difference of large numbers.
    precision = prior.beta if isinstance(prior, KnownNoise) else np.asarray(beta)
    constant = len(t) * np.log(precision / (2 * np.pi))
    residual = np.sqrt(np.abs(constant - 2 * log_likelihood))
    operands = np.sqrt(precision) * (np.abs(w) @ np.sqrt(squares) + np.linalg.norm(t))
    size = (residual + 1) * operands + _prior_size(prior, w) * (1 if beta is None else beta)
    size += np.abs(constant) + np.abs(log_prior) + len(prior.m_0)
    if not isinstance(prior, KnownNoise):
        size += prior.a_0 * (1 + np.abs(np.log(precision)) + abs(np.log(prior.b_0)))
    return LogJoint(log_prior + log_likelihood, float(SAFETY * np.finfo(float).eps * size.max()))


def _prior_size(prior: Prior, w: Array) -> Array:
    """The size of the numbers that cancel in (w - m_0)^T S_0^-1 (w - m_0)."""
    inverse = np.linalg.inv(prior.L_0)
    z = (w - prior.m_0) @ inverse.T
    operands = (np.abs(w) + np.abs(prior.m_0)) @ np.abs(inverse.T)
    factorisation = np.abs(z @ inverse) @ np.abs(prior.L_0)
    return (np.abs(z) * operands + factorisation**2).sum(axis=1)
