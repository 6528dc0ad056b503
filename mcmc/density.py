"""PyMC's log density at chosen points. No sampling, and no machine code to wait for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from numpy.typing import ArrayLike
from pytensor.graph.replace import graph_replace

from analytic.model import Model
from analytic.prior import KnownNoise, Prior
from analytic.validation import Array
from mcmc.graph import Form, once_per_shape
from mcmc.model import textbook

BLOCK_VALUES = 2**19
SAFETY = 16  # rounding errors add up over the terms of each sum


@dataclass(frozen=True, eq=False)
class LogJoint:
    """What `log_joint` returns."""

    value: Array  # ln p(t, w), or ln p(t, w, beta), at each point
    rounding: float  # how far floating-point arithmetic alone could move a value


@once_per_shape
def _evaluator(model: pm.Model, placeholders: list[Any]) -> Callable[..., list[Array]]:
    terms = [
        model.logp(model.free_RVs, jacobian=False),
        model.logp(model.observed_RVs + model.potentials),
    ]
    inputs = {item: item.type() for item in placeholders}
    return pytensor.function(
        [*model.value_vars, *inputs.values()],
        graph_replace(terms, inputs, strict=False),
        mode="FAST_COMPILE",
        on_unused_input="ignore",
    )


def log_terms(form: Form, weights: Array, scales: Array) -> Array:
    """The log prior and the log likelihood, shape (2, n), at weights (n, M) and scales (n, K)."""
    evaluate, arguments = _evaluator(form), form.arguments.values()
    points = zip(np.log(scales), weights, strict=True)
    return np.array([evaluate(*log_scales, w, *arguments) for log_scales, w in points]).T


def log_joint(
    model: Model, x: ArrayLike, t: ArrayLike, w: Array, beta: Array | None = None
) -> LogJoint:
    """PyMC's ln p(t, w), or ln p(t, w, beta), for the textbook model.

    It reads every row of the data, and shares no factorisation with the closed form.

    Args:
        model: a basis and a prior.
        x: the inputs.
        t: the targets.
        w: the points, shape (n, M).
        beta: the noise precision at each point, shape (n,), if the prior leaves it unknown.
    """
    x, t = model.data(x, t)
    prior, step = model.prior, BLOCK_VALUES // model.basis.size
    scales = np.reshape([] if beta is None else beta, (len(w), -1))
    log_likelihood, squares = np.zeros(len(w)), np.zeros(model.basis.size)
    for start in range(0, max(len(t), 1), step):
        Phi = model.basis(x[start : start + step])
        log_prior, block = log_terms(textbook(prior, Phi, t[start : start + step]), w, scales)
        log_likelihood += block
        squares += np.einsum("nj,nj->j", Phi, Phi)

    # A term r^2 / 2 is off by r times the rounding in r, and r is a difference of large numbers.
    precision, prior_size = _noise_and_prior_size(prior, w, scales)
    constant = len(t) * np.log(precision / (2 * np.pi))
    residual = np.sqrt(np.abs(constant - 2 * log_likelihood))
    operands = np.sqrt(precision) * (np.abs(w) @ np.sqrt(squares) + np.linalg.norm(t))
    size = (residual + 1) * operands + prior_size
    size += np.abs(constant) + np.abs(log_prior) + len(prior.m_0)
    return LogJoint(log_prior + log_likelihood, float(SAFETY * np.finfo(float).eps * size.max()))


def _noise_and_prior_size(prior: Prior, w: Array, scales: Array) -> tuple[Array, Array]:
    """beta at each point, and the size of the numbers that cancel in the log prior."""
    if isinstance(prior, KnownNoise):
        return np.full(len(w), prior.beta), _quadratic_size(prior, w)
    beta = scales[:, 0]
    gamma_size = prior.a_0 * (1 + np.abs(np.log(beta)) + abs(np.log(prior.b_0)))
    return beta, beta * _quadratic_size(prior, w) + gamma_size


def _quadratic_size(prior: Prior, w: Array) -> Array:
    """The size of the numbers that cancel in (w - m_0)^T S_0^-1 (w - m_0)."""
    inverse = prior.rows[:, :-1]  # of L_0
    z = (w - prior.m_0) @ inverse.T
    operands = (np.abs(w) + np.abs(prior.m_0)) @ np.abs(inverse.T)
    factorisation = np.abs(z @ inverse) @ np.abs(prior.L_0)
    return (np.abs(z) * operands + factorisation**2).sum(axis=1)
