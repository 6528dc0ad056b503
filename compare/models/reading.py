"""Read the regression out of a PyMC model, or say why it is not one.

Each free variable is either a Gaussian weight or a hyperparameter: one that is not Gaussian
given the others.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.continuous import FlatRV, HalfFlatRV
from pymc.logprob.basic import transformed_conditional_logp
from pytensor.graph.traversal import ancestors
from pytensor.scalar import Cos, Mod, Mul, Sin, Tan
from pytensor.tensor.random.basic import MvNormalRV, NormalRV
from pytensor.tensor.random.op import RNGConsumerOp

from analytic.validation import MAX_WEIGHTS
from compare.models.graphs import (
    Graph,
    function,
    is_elementwise,
    is_one_number,
    join,
    rebuild,
    sources,
)
from compare.models.regression import Regression, Term, Variable, refusal

MAX_HYPERPARAMETERS = 2
MAX_WEIGHTS_WITH_TWO = 250


def read_regression(model: pm.Model) -> Regression:
    """Sort the variables of `model` into weights and hyperparameters, or say what prevents it."""
    require_supported_kinds(model)
    shapes = _shapes(model)
    gaussians = [rv for rv in model.basic_RVs if is_gaussian(model, rv)]
    terms = {rv: _term(model, rv) for rv in gaussians if not isinstance(rv.owner.op, FlatRV)}

    reasons = hyperparameters_and_why(model, shapes, terms)
    weight_rvs = [rv for rv in model.free_RVs if rv not in reasons]
    other_rvs = [rv for rv in model.free_RVs if rv in reasons]
    variables = _lay_out(model, weight_rvs + other_rvs, shapes)
    weights, hyperparameters = variables[: len(weight_rvs)], variables[len(weight_rvs) :]
    M, K = (sum(math.prod(v.shape) for v in group) for group in (weights, hyperparameters))
    _require_sizes(M, K, {rv.name: reason for rv, reason in reasons.items()})

    w, u = pt.dvector("w", shape=(M,)), pt.dvector("u", shape=(K,))
    values = [model.rvs_to_values[rv] for rv in weight_rvs + other_rvs]
    parts = [w[v.columns].reshape(v.shape) for v in weights] + _split(u, hyperparameters, M)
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
    given = pt.dvector("hyperparameters", shape=(K,))
    flat = any(isinstance(rv.owner.op, FlatRV | HalfFlatRV) for rv in model.free_RVs)
    zero = pt.constant(np.float64(0))
    return Regression(
        weights=weights,
        hyperparameters=hyperparameters,
        w=w,
        u=u,
        terms=kept,
        hyperparameter_values=join(of_w_and_u(model.replace_rvs_by_values(other_rvs))),
        hyperparameter_log_prior=sum(
            (log_densities[rv] for rv in other_rvs + model.potentials), zero
        ),
        log_joint=sum(log_densities.values(), zero),
        deterministics={
            named.name: graph
            for named, graph in zip(model.deterministics, deterministics, strict=True)
            if not _is_random(graph)
        },
        given_hyperparameters=given,
        u_of_given=join(_unbounded(model, other_rvs, _split(given, hyperparameters, M))),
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
    if K > MAX_HYPERPARAMETERS:
        raise refusal(
            f"{K:,} of its numbers cannot be Gaussian weights ({listed}), "
            f"and at most {MAX_HYPERPARAMETERS} can be integrated out"
        )
    if M == 0:
        because = f" ({listed})" if listed else ""
        raise refusal(f"it has no Normal, MvNormal or Flat variable to serve as a weight{because}")
    if M > MAX_WEIGHTS or (K == 2 and M > MAX_WEIGHTS_WITH_TWO):
        raise refusal(
            f"it has {M:,} weights, over the limit of {MAX_WEIGHTS}, "
            f"or {MAX_WEIGHTS_WITH_TWO} with two hyperparameters"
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


def _split(vector: Graph, hyperparameters: list[Variable], M: int) -> list[Graph]:
    """Each hyperparameter's part of a vector that holds the K of them."""
    parts = []
    for hyperparameter in hyperparameters:
        numbers = [
            vector[j - M] for j in range(hyperparameter.columns.start, hyperparameter.columns.stop)
        ]
        parts.append(
            pt.stack(numbers).reshape(hyperparameter.shape) if hyperparameter.shape else numbers[0]
        )
    return parts


def _unbounded(model: pm.Model, rvs: list[Graph], values: list[Graph]) -> list[Graph]:
    """PyMC's forward transform of each hyperparameter. A bound may be another hyperparameter."""
    graphs = []
    for rv, value in zip(rvs, values, strict=True):
        transform = model.rvs_to_transforms[rv]
        graphs.append(value if transform is None else transform.forward(value, *rv.owner.inputs))
    return rebuild(graphs, dict(zip(rvs, values, strict=True)))


def family(rv: Graph) -> str:
    """The name of a random variable's distribution, such as "HalfNormal"."""
    return type(rv.owner.op).__name__.removesuffix("RV")


def _with_article(name: str) -> str:
    return f"an {name}" if name[0] in "AEIO" else f"a {name}"


def is_gaussian(model: pm.Model, rv: Graph) -> bool:
    """Is its log density quadratic in its own value, over all real values?"""
    kinds = NormalRV | MvNormalRV | FlatRV
    return isinstance(rv.owner.op, kinds) and model.rvs_to_transforms[rv] is None


def require_supported_kinds(model: pm.Model) -> None:
    """Refuse other likelihoods than the Gaussian, and variables that are not continuous."""
    for rv in model.observed_RVs:
        if not isinstance(rv.owner.op, NormalRV | MvNormalRV):
            raise refusal(
                f"{rv.name!r} has {_with_article(family(rv))} likelihood, and only Normal and "
                "MvNormal observations keep the weights Gaussian"
            )
    for rv in model.free_RVs:
        if not rv.dtype.startswith("float"):
            raise refusal(
                f"{rv.name!r} is discrete ({family(rv)}), and hyperparameters must be continuous"
            )
        if rv.dtype != "float64":
            raise refusal(f"{rv.name!r} is a {rv.dtype}: set PyTensor's floatX to float64")


def hyperparameters_and_why(
    model: pm.Model,
    shapes: dict[str, tuple[int, ...]],
    terms: dict[Graph, Term],
) -> dict[Graph, str]:
    """The free variables that are not Gaussian given the others, each with the reason."""
    reasons = {}
    for rv in model.free_RVs:
        if not is_gaussian(model, rv):
            reasons[rv] = f"has {_with_article(family(rv))} prior"
            if isinstance(rv.owner.op, NormalRV | MvNormalRV | FlatRV):
                reasons[rv] = "is constrained by a transform"
            if shapes[model.rvs_to_values[rv].name] != shapes[rv.name]:
                raise refusal(f"{rv.name!r} {reasons[rv]}, which ties its elements together")

    def entering(*graphs: Graph) -> list[Graph]:
        found = sources(graphs)
        return [rv for rv in model.free_RVs if model.rvs_to_values[rv] in found]

    for term in terms.values():
        for rv in entering(term.spread):
            reasons.setdefault(rv, f"sets the spread of {term.name!r}")

    # A non-centred log scale: exp(a) * z, for one number a and a vector of weights z.
    single = {rv for rv in model.free_RVs if math.prod(shapes[rv.name]) == 1}
    for graph in sources([term.mean for term in terms.values()]):
        if is_elementwise(graph, Mul):
            factors = [(f, set(entering(f)) - set(reasons)) for f in graph.owner.inputs]
            if any(rvs - single for _, rvs in factors):
                for factor, rvs in factors:
                    if len(rvs) == 1 and rvs <= single and is_one_number(factor):
                        reasons[rvs.pop()] = "multiplies other weights"

    for potential in model.potentials:
        for rv in entering(*model.replace_rvs_by_values([potential])):
            if rv not in reasons:
                raise refusal(
                    f"the Potential {potential.name!r} depends on {rv.name!r}, "
                    "and a Potential may depend on the hyperparameters alone"
                )
    for hyperparameter in reversed(model.free_RVs):  # a prior can only refer to what came before it
        if hyperparameter in reasons:
            parameters = [
                graph
                for graph in hyperparameter.owner.inputs
                if isinstance(graph, pt.TensorVariable)
            ]
            for rv in entering(*model.replace_rvs_by_values(parameters)):
                reasons.setdefault(rv, f"enters the prior of {hyperparameter.name!r}")
    return {rv: reasons[rv] for rv in model.free_RVs if rv in reasons}
