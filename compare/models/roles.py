"""Decide which of a model's variables are Gaussian weights, and which are scales."""

import math

import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.continuous import FlatRV
from pytensor.scalar import Mul
from pytensor.tensor.random.basic import MvNormalRV, NormalRV

from compare.models.graphs import Graph, is_elementwise, is_one_number, sources
from compare.models.regression import Term, refusal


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
            raise refusal(f"{rv.name!r} is discrete ({family(rv)}), and scales must be continuous")
        if rv.dtype != "float64":
            raise refusal(f"{rv.name!r} is a {rv.dtype}: set PyTensor's floatX to float64")


def scales_and_why(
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
                    "and a Potential may depend on the scales alone"
                )
    for scale in reversed(model.free_RVs):  # a prior can only refer to what came before it
        if scale in reasons:
            parameters = [
                graph for graph in scale.owner.inputs if isinstance(graph, pt.TensorVariable)
            ]
            for rv in entering(*model.replace_rvs_by_values(parameters)):
                reasons.setdefault(rv, f"enters the prior of {scale.name!r}")
    return {rv: reasons[rv] for rv in model.free_RVs if rv in reasons}
