"""A model's two bands at some of its own observations. It has no x to draw them against."""

import math
from dataclasses import dataclass

import numpy as np
import pytensor.tensor as pt

from analytic.validation import Array
from compare.checks.bands import BandDraws, Bands
from compare.models.derived import Derived
from compare.models.exact import ExactPosterior
from compare.models.graphs import Graph
from compare.models.marginals import Mixture

POINTS = 25


@dataclass(frozen=True, eq=False)
class AlongMean:
    """Each observation at its predicted mean: what the overlay draws in place of a `Fit`."""

    name: str  # of the observed variable
    x: Array  # the predicted mean of each observation, at the likeliest hyperparameters
    t: Array
    grid: Array  # the predicted means at which the bands are given
    several_inputs: bool = True
    cover: None = None

    def position(self, x: Array) -> Array:
        return x


class Predictor:
    """The bands of a model's largest observed variable."""

    def __init__(self, exact: ExactPosterior) -> None:
        self._exact = exact
        regression, quadrature = exact.regression, exact.quadrature
        term = max((term for term in regression.terms if term.observed), key=lambda term: term.size)
        shape = term.shape
        value, mean, sd = (
            pt.broadcast_to(g, shape).ravel() for g in (term.value, term.mean, term.sd)
        )
        w = quadrature.means[np.argmax(quadrature.weights), : regression.M]
        t, x = (np.array(regression.evaluate(g, w, quadrature.peak), float) for g in (value, mean))

        # The observations nearest to equal steps along the predicted mean.
        steps = np.linspace(x.min(), x.max(), POINTS)
        rows = np.unique([np.abs(x - step).argmin() for step in steps])

        def at_rows(graph: Graph) -> Derived:
            chosen = pt.specify_shape(pt.cast(graph[rows], "float64"), len(rows))
            width = math.prod(shape) * regression.M // len(rows)
            return Derived(chosen, exact.conditional, quadrature, width)

        self._curve, self._noise_sd = at_rows(mean), at_rows(sd)
        means, sds = self._curve.at_nodes
        curve = Mixture.of(quadrature.weights, means, sds)
        observation = Mixture.of(
            quadrature.weights, means, np.hypot(sds, self._noise_sd.at_nodes[0])
        )
        # Each draw's curve will itself be the "weights" of a design matrix that is the identity.
        self._bands = Bands(np.eye(len(rows)), curve, observation)
        x[rows] = curve.mean
        self.data = AlongMean(term.name, x, t, curve.mean)

    def bands(self, draws: Array) -> BandDraws:
        """The exact bands, with the curve and the noise of each of `draws` (n, M + K)."""
        w, u = draws[:, : self._exact.regression.M], self._exact.distribution.unbounded(draws)
        with np.errstate(all="ignore"):
            beta = self._noise_sd.affine_at(w, u) ** -2
            return BandDraws(self._bands, self._curve.affine_at(w, u), beta)
