"""Read the regression out of a PyMC model, or say why it is not one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.continuous import FlatRV, HalfFlatRV
from pymc.logprob.basic import transformed_conditional_logp
from pytensor.graph.traversal import ancestors
from pytensor.scalar import Cos, Mod, Sin, Tan
from pytensor.tensor.random.basic import MvNormalRV
from pytensor.tensor.random.op import RNGConsumerOp

from analytic.validation import MAX_WEIGHTS
from compare.models.graphs import Graph, function, is_elementwise, join, rebuild, sources
from compare.models.regression import Regression, Term, Variable, refusal
from compare.models.roles import family, is_gaussian, require_supported_kinds, scales_and_why

MAX_SCALES = 2
MAX_WEIGHTS_WITH_TWO_SCALES = 250


def read_regression(model: pm.Model) -> Regression:
    """Sort the variables of `model` into weights and scales, or say why that cannot be done."""
    require_supported_kinds(model)
    shapes = _shapes(model)
    gaussians = [rv for rv in model.basic_RVs if is_gaussian(model, rv)]
    terms = {rv: _term(model, rv) for rv in gaussians if not isinstance(rv.owner.op, FlatRV)}

    reasons = scales_and_why(model, shapes, terms)
    weight_rvs = [rv for rv in model.free_RVs if rv not in reasons]
    scale_rvs = [rv for rv in model.free_RVs if rv in reasons]
    variables = _lay_out(model, weight_rvs + scale_rvs, shapes)
    weights, scales = variables[: len(weight_rvs)], variables[len(weight_rvs) :]
    M, K = (sum(math.prod(v.shape) for v in group) for group in (weights, scales))
    _require_sizes(M, K, {rv.name: reason for rv, reason in reasons.items()})

    w, u = pt.dvector("w", shape=(M,)), pt.dvector("u", shape=(K,))
    values = [model.rvs_to_values[rv] for rv in weight_rvs + scale_rvs]
    parts = [w[v.columns].reshape(v.shape) for v in weights] + _split(u, scales, M)
    replacements = dict(zip(values, parts, strict=True))

    def of_w_and_u(graphs: Sequence[Graph]) -> list[Graph]:
        return rebuild(graphs, replacements)

    kept = []
    for rv, term in terms.items():
        if rv not in reasons:
            graphs = of_w_and_u([term.value, term.mean, term.spread])
            _require_ordinary(term.name, graphs, u)
            kept.append(Term(term.name, term.observed, term.multivariate, *graphs))
    log_densities = _log_densities(model, kept, replacements)
    deterministics = of_w_and_u(model.replace_rvs_by_values(model.deterministics))
    given = pt.dvector("scales", shape=(K,))
    flat = any(isinstance(rv.owner.op, FlatRV | HalfFlatRV) for rv in model.free_RVs)
    zero = pt.constant(np.float64(0))
    return Regression(
        weights=weights,
        scales=scales,
        w=w,
        u=u,
        terms=kept,
        scale_values=join(of_w_and_u(model.replace_rvs_by_values(scale_rvs))),
        scale_log_prior=sum((log_densities[rv] for rv in scale_rvs + model.potentials), zero),
        log_joint=sum(log_densities.values(), zero),
        deterministics={
            named.name: graph
            for named, graph in zip(model.deterministics, deterministics, strict=True)
            if not _is_random(graph)
        },
        given_scales=given,
        u_of_given_scales=join(_unbounded(model, scale_rvs, _split(given, scales, M))),
        proper=not flat and not model.potentials,
    )


def _shapes(model: pm.Model) -> dict[str, tuple[int, ...]]:
    """Of each free variable and its transformed value.

    `Model.eval_rv_shapes` gives the same, but loads PyTensor's C backend to do it.
    """
    graphs = {}
    for rv in model.free_RVs:
        graphs[rv.name] = rv.shape
        if transform := model.rvs_to_transforms[rv]:
            graphs[model.rvs_to_values[rv].name] = transform.forward(rv, *rv.owner.inputs).shape
    shapes = function([], list(graphs.values()), optimizer="fast_compile")()
    return {name: tuple(map(int, shape)) for name, shape in zip(graphs, shapes, strict=True)}


def _log_densities(
    model: pm.Model, terms: list[Term], replacements: dict[Graph, Graph]
) -> dict[Graph, Graph]:
    """PyMC's log density of each variable and Potential, as `Model.logp` builds them."""
    # PyMC cannot evaluate observations that broadcast, so those are spelt out term by term.
    broadcast = {model[term.name]: term for term in terms if term.broadcast}
    rvs = [rv for rv in model.basic_RVs if rv not in broadcast]
    graphs = transformed_conditional_logp(
        rvs,
        rvs_to_values={rv: model.rvs_to_values[rv] for rv in rvs},
        rvs_to_transforms={rv: model.rvs_to_transforms[rv] for rv in rvs},
    )
    graphs += model.replace_rvs_by_values(model.potentials)
    for term in broadcast.values():
        kind = pm.MvNormal if term.multivariate else pm.Normal
        graphs.append(pm.logp(kind.dist(term.mean, term.spread), term.value))
    totals = [graph.sum() for graph in rebuild(graphs, replacements)]
    return dict(zip([*rvs, *model.potentials, *broadcast], totals, strict=True))


def _is_random(graph: Graph) -> bool:
    return any(v.owner and isinstance(v.owner.op, RNGConsumerOp) for v in sources([graph]))


def _term(model: pm.Model, rv: Graph) -> Term:
    op = rv.owner.op
    mean, spread = model.replace_rvs_by_values(list(op.dist_params(rv.owner)))
    observed, multivariate = rv in model.observed_RVs, isinstance(op, MvNormalRV)
    return Term(rv.name, observed, multivariate, model.rvs_to_values[rv], mean, spread)


def _lay_out(model: pm.Model, rvs: list[Graph], shapes: dict[str, Any]) -> list[Variable]:
    variables, start = [], 0
    for rv in rvs:
        transformed = model.rvs_to_transforms[rv] is not None
        variables.append(Variable(rv.name, shapes[rv.name], start, family(rv), transformed))
        start = variables[-1].columns.stop
    return variables


def _require_sizes(M: int, K: int, reasons: dict[str, str]) -> None:
    listed = "; ".join(f"{name!r} {reason}" for name, reason in reasons.items())
    if K > MAX_SCALES:
        raise refusal(
            f"{K:,} of its numbers cannot be Gaussian weights ({listed}), "
            f"and at most {MAX_SCALES} can be integrated out"
        )
    if M == 0:
        because = f" ({listed})" if listed else ""
        raise refusal(f"it has no Normal, MvNormal or Flat variable to serve as a weight{because}")
    if M > MAX_WEIGHTS or (K == 2 and M > MAX_WEIGHTS_WITH_TWO_SCALES):
        raise refusal(
            f"it has {M:,} weights, over the limit of {MAX_WEIGHTS}, "
            f"or {MAX_WEIGHTS_WITH_TWO_SCALES} with two scales"
        )


def _require_ordinary(name: str, graphs: list[Graph], u: Graph) -> None:
    if any(_is_random(graph) for graph in graphs):
        raise refusal(f"{name!r} depends on a minibatch, or a random variable outside the model")
    for graph in ancestors(graphs):
        if is_elementwise(graph, Sin | Cos | Tan | Mod) and u in sources([graph]):
            raise refusal(
                f"{name!r} is periodic, and so nonlinear, in a variable that is not Gaussian: "
                "its posterior can have more peaks than a search is sure to find"
            )


def _split(vector: Graph, scales: list[Variable], M: int) -> list[Graph]:
    """Each scale's part of a vector that holds the K of them."""
    parts = []
    for scale in scales:
        numbers = [vector[j - M] for j in range(scale.columns.start, scale.columns.stop)]
        parts.append(pt.stack(numbers).reshape(scale.shape) if scale.shape else numbers[0])
    return parts


def _unbounded(model: pm.Model, rvs: list[Graph], values: list[Graph]) -> list[Graph]:
    """PyMC's forward transform of each scale. A bound may itself be the other scale."""
    graphs = []
    for rv, value in zip(rvs, values, strict=True):
        transform = model.rvs_to_transforms[rv]
        graphs.append(value if transform is None else transform.forward(value, *rv.owner.inputs))
    return rebuild(graphs, dict(zip(rvs, values, strict=True)))
