"""Read the regression out of a PyMC model, or say why it is not one.

Each free variable is either a Gaussian weight or a hyperparameter: one that is not Gaussian
given the others.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.continuous import FlatRV, HalfFlatRV
from pymc.distributions.shape_utils import change_dist_size
from pymc.logprob.basic import transformed_conditional_logp
from pytensor.compile.mode import Mode
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.traversal import ancestors
from pytensor.scalar import Cos, Mod, Sin, Tan
from pytensor.tensor.random.basic import MvNormalRV, NormalRV
from pytensor.tensor.random.op import RNGConsumerOp

from analytic.validation import MAX_WEIGHTS, Array
from compare.models.bambi_models import with_bambis_labels
from compare.models.graphs import (
    Graph,
    batched,
    function,
    is_elementwise,
    join,
    rebuild,
    sources,
)
from compare.models.regression import Regression, Term, Variable, labels_of, refusal
from compare.models.rows import nonlinear_in, require_size
from compare.models.terms import gaussian_terms, is_zero_sum

MAX_HYPERPARAMETERS = 5
MAX_WEIGHTS_WITH_SEVERAL = 250
PRIOR_DRAWS = 4096
Shapes = dict[str, tuple[int, ...]]
Terms = dict[Graph, list[Term] | None]


def read_regression(model: pm.Model) -> Regression:
    """Sort the variables of `model` into weights and hyperparameters, or say what prevents it."""
    _require_plain_variables(model)
    terms = {rv: gaussian_terms(model, rv) for rv in model.basic_RVs}
    for rv in model.observed_RVs:
        if terms[rv] is None:
            raise refusal(
                f"{rv.name!r} has {_with_article(family(rv))} likelihood, and only Normal and "
                "MvNormal observations keep the weights Gaussian"
            )
    shapes = _shapes(model)
    nonlinear: dict[Graph, str] = {}
    while True:
        reasons = _hyperparameters_and_why(model, shapes, terms, nonlinear)
        regression = _regression(model, shapes, terms, reasons)
        if not (found := _nonlinear_weight(regression)):
            return with_bambis_labels(model, regression)
        name, reason = found
        nonlinear[next(rv for rv in model.free_RVs if _name(model, rv) == name)] = reason


def _nonlinear_weight(regression: Regression) -> tuple[str, str] | None:
    """A variable that was taken for a weight and cannot be one, and why."""
    for term in regression.terms:
        for graph in sources([term.value, term.mean, term.spread]):
            is_data = isinstance(graph, pt.TensorConstant) and graph.data.size > 1
            if is_data and not np.isfinite(graph.data).all():
                raise refusal(f"the data of {term.name!r} hold NaN or infinity: drop those rows")
        require_size(term, regression)
        if variable := nonlinear_in(term.mean, regression):
            return variable.name, f"enters the mean of {term.name!r} nonlinearly"
    return None


def _regression(
    model: pm.Model, shapes: Shapes, terms: Terms, reasons: dict[Graph, str]
) -> Regression:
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
    containers = {one.name: one for one in model.data_vars if isinstance(one, SharedVariable)}
    data = {name: container.get_value() for name, container in containers.items()}

    def of_w_and_u(graphs: Sequence[Graph], changed: Mapping[str, Array] = {}) -> list[Graph]:
        frozen = {containers[name]: pt.constant(own) for name, own in {**data, **changed}.items()}
        return rebuild(graphs, replacements | frozen)

    originals = {}  # of each rebuilt term
    for rv in weight_rvs + model.observed_RVs:
        for term in terms[rv] or ():
            graphs = of_w_and_u([term.value, term.mean, term.spread])
            _require_ordinary(term.name, graphs, u)
            originals[Term(term.name, term.observed, term.multivariate, *graphs)] = term

    def observed_at(term: Term, changed: Mapping[str, Array]) -> Term:
        mean, spread = of_w_and_u([originals[term].mean, originals[term].spread], changed)
        return replace(term, value=mean, mean=mean, spread=spread)

    log_densities = _log_densities(model, list(originals), replacements)
    named = model.deterministics + [rv for rv in weight_rvs if is_zero_sum(model, rv)]
    deterministics = zip(named, of_w_and_u(model.replace_rvs_by_values(named)), strict=True)
    given = pt.dvector("hyperparameters", shape=(K,))
    u_of_given = join(_unbounded(model, other_rvs, _split(given, hyperparameters, M)))
    flat = any(isinstance(rv.owner.op, FlatRV | HalfFlatRV) for rv in model.free_RVs)
    zero = pt.constant(np.float64(0))
    return Regression(
        weights=weights,
        hyperparameters=hyperparameters,
        w=w,
        u=u,
        terms=list(originals),
        hyperparameter_values=join(of_w_and_u(model.replace_rvs_by_values(other_rvs))),
        hyperparameter_log_prior=sum(
            (log_densities[rv] for rv in other_rvs + model.potentials), zero
        ),
        log_joint=sum(log_densities.values(), zero),
        deterministics={one.name: graph for one, graph in deterministics if not _is_random(graph)},
        given_hyperparameters=given,
        u_of_given=u_of_given,
        proper=not flat and not model.potentials,
        data=data,
        observed_at=observed_at,
        prior_draws=batched([given], [u_of_given])(_prior_draws(other_rvs, hyperparameters))[0],
    )


def _prior_draws(rvs: list[Graph], variables: list[Variable]) -> Array:
    """They only tell the search for peaks where to look, so each may ignore the others."""
    columns = [np.empty((PRIOR_DRAWS, 0))]
    for rv, variable in zip(rvs, variables, strict=True):
        many = change_dist_size(rv, PRIOR_DRAWS, expand=True)
        try:
            with pytensor.config.change_flags(cxx=""), np.errstate(all="ignore"):
                values = pm.draw(many, random_seed=len(columns), mode=Mode("py", None))
        except (NotImplementedError, ValueError):  # a flat prior, or parameters out of range
            values = np.exp(np.random.default_rng(0).normal(0, 3, (PRIOR_DRAWS, *variable.shape)))
        columns.append(values.reshape(PRIOR_DRAWS, -1))
    return np.hstack(columns)


def _name(model: pm.Model, rv: Graph) -> str:
    """A ZeroSumNormal's weights are its transformed value, and go by that one's name."""
    return str(model.rvs_to_values[rv].name if is_zero_sum(model, rv) else rv.name)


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


def _lay_out(model: pm.Model, rvs: list[Graph], shapes: Shapes) -> list[Variable]:
    variables, start = [], 0
    for rv in rvs:
        name, transformed = _name(model, rv), model.rvs_to_transforms[rv] is not None
        labels = labels_of(model, name, shapes[name])
        variables.append(Variable(name, shapes[name], start, family(rv), transformed, labels))
        start = variables[-1].columns.stop
    return variables


def _require_sizes(M: int, K: int, reasons: dict[str, str]) -> None:
    listed = "; ".join(f"{name!r} {reason}" for name, reason in reasons.items())
    if K > MAX_HYPERPARAMETERS:
        raise refusal(
            f"{K:,} of its numbers cannot be Gaussian weights ({listed}), "
            f"and at most {MAX_HYPERPARAMETERS} can be integrated out"
        )
    if M + K == 0:
        raise refusal("it has no free variable")
    if M > (MAX_WEIGHTS if K < 2 else MAX_WEIGHTS_WITH_SEVERAL):
        raise refusal(
            f"it has {M:,} weights, over the limit of {MAX_WEIGHTS}, "
            f"or {MAX_WEIGHTS_WITH_SEVERAL} with several hyperparameters"
        )


def _require_ordinary(name: str, graphs: list[Graph], u: Graph) -> None:
    if any(_is_random(graph) for graph in graphs):
        raise refusal(f"{name!r} depends on a random variable outside the model")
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


def _require_plain_variables(model: pm.Model) -> None:
    """Refuse minibatches, and variables that are not continuous tensors."""
    observed = [model.rvs_to_values[rv] for rv in model.observed_RVs]
    for graph in ancestors([*model.basic_RVs, *observed]):
        if graph.owner and "Minibatch" in type(graph.owner.op).__name__:
            raise refusal("it uses a Minibatch, so its density is random. Give it all the data")
    for rv in model.basic_RVs:
        if not isinstance(rv.type, pt.TensorType):
            raise refusal(
                f"{rv.name!r} comes from pymc.dims, whose labelled tensors are not read. Write it "
                "with pm.Normal(..., dims=...) and the like"
            )
    for rv in model.free_RVs:
        if not rv.dtype.startswith("float"):
            raise refusal(
                f"{rv.name!r} is discrete ({family(rv)}), and hyperparameters must be continuous"
            )
        if rv.dtype != "float64":
            raise refusal(f"{rv.name!r} is a {rv.dtype}: set PyTensor's floatX to float64")


def _hyperparameters_and_why(
    model: pm.Model, shapes: Shapes, terms: Terms, nonlinear: dict[Graph, str]
) -> dict[Graph, str]:
    """The free variables that are not Gaussian given the others, each with the reason."""
    reasons = dict(nonlinear)
    for rv in model.free_RVs:
        if terms[rv] is None:
            reasons[rv] = f"has {_with_article(family(rv))} prior"
            if isinstance(rv.owner.op, NormalRV | MvNormalRV | FlatRV):
                reasons[rv] = "is constrained by a transform"

    def entering(*graphs: Graph) -> list[Graph]:
        found = sources(graphs)
        return [rv for rv in model.free_RVs if model.rvs_to_values[rv] in found]

    for term in chain.from_iterable(own for own in terms.values() if own):
        for rv in entering(term.spread):
            reasons.setdefault(rv, f"sets the spread of {term.name!r}")
    for potential in model.potentials:
        for rv in entering(*model.replace_rvs_by_values([potential])):
            reasons.setdefault(rv, f"enters the Potential {potential.name!r}")
    for hyperparameter in reversed(model.free_RVs):  # a prior can only refer to what came before it
        if hyperparameter in reasons:
            parameters = [
                graph
                for graph in hyperparameter.owner.inputs
                if isinstance(graph, pt.TensorVariable)
            ]
            for rv in entering(*model.replace_rvs_by_values(parameters)):
                reasons.setdefault(rv, f"enters the prior of {hyperparameter.name!r}")
    for rv, reason in reasons.items():
        if shapes[model.rvs_to_values[rv].name] != shapes[rv.name]:
            raise refusal(f"{rv.name!r} {reason}, and its elements are tied together")
    return {rv: reasons[rv] for rv in model.free_RVs if rv in reasons}
