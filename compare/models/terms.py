"""The PyMC distributions that are Gaussian, each as terms of the form value ~ N(mean, spread)."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.continuous import FlatRV
from pymc.distributions.multivariate import ZeroSumNormalRV
from pymc.distributions.timeseries import AutoRegressiveRV, RandomWalkRV
from pytensor.tensor.random.basic import MvNormalRV, NormalRV

from compare.models.graphs import Graph
from compare.models.regression import Term

Parts = list[tuple[bool, Graph, Graph, Graph]]  # multivariate?, value, mean, spread


def gaussian_terms(model: pm.Model, rv: Graph) -> list[Term] | None:
    """The terms whose log densities add up to that of `rv`; None if it is not Gaussian.

    A Flat variable has no term. A ZeroSumNormal's value is PyMC's own transformed one, which is one
    shorter, and has independent elements.
    """
    value, op = model.rvs_to_values[rv], rv.owner.op
    if is_zero_sum(model, rv):
        parts: Parts | None = [(False, value, pt.zeros(()), op.dist_params(rv.owner)[0])]
    elif model.rvs_to_transforms[rv] is not None:
        return None
    elif isinstance(op, RandomWalkRV) and op.ndim_supp == 1:
        first, step = rv.owner.inputs[:2]
        steps = pt.moveaxis(value[..., 1:] - value[..., :-1], -1, 0)
        parts = _joined(_parts(first, value[..., 0]), _parts(step, steps))
    elif isinstance(op, AutoRegressiveRV):
        parts = _joined(_parts(rv.owner.inputs[2], value[..., : op.ar_order]), _lagged(rv, value))
    else:
        parts = _parts(rv, value)
    if parts is None:
        return None
    name, observed = value.name if is_zero_sum(model, rv) else rv.name, rv in model.observed_RVs
    return [
        Term(name, observed, multivariate, own, *model.replace_rvs_by_values(parameters))
        for multivariate, own, *parameters in parts
    ]


def is_zero_sum(model: pm.Model, rv: Graph) -> bool:
    """Whether it is a free ZeroSumNormal, under its own transform."""
    transform = model.rvs_to_transforms[rv]
    return isinstance(rv.owner.op, ZeroSumNormalRV) and getattr(transform, "name", "") == "zerosum"


def _parts(rv: Graph, value: Graph) -> Parts | None:
    op: Any = rv.owner.op
    if isinstance(op, NormalRV | MvNormalRV):
        mean, spread = op.dist_params(rv.owner)
        return [(isinstance(op, MvNormalRV), value, mean, spread)]
    return [] if isinstance(op, FlatRV) else None


def _lagged(rv: Graph, value: Graph) -> Parts:
    """An AR process after its start: each value is Gaussian about a sum of those before it."""
    (rho, sigma), op = rv.owner.inputs[:2], rv.owner.op
    order, constant = op.ar_order, int(op.constant_term)
    mean = rho[..., 0, None] if constant else pt.zeros(())
    for lag in range(1, order + 1):
        mean += rho[..., constant + lag - 1, None] * value[..., order - lag : -lag]
    return [(False, value[..., order:], mean, sigma[..., None])]


def _joined(start: Parts | None, rest: Parts | None) -> Parts | None:
    return None if start is None or rest is None else start + rest
