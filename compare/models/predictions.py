"""What a PyMC model predicts: at new values of its `pm.Data`, and in the bands that are checked."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from analytic.validation import Array, InputError, numbers
from compare.checks.bands import BandDraws, Bands
from compare.models.derived import Derived
from compare.models.graphs import Graph
from compare.models.marginals import Mixture
from compare.models.regression import Regression, Term

if TYPE_CHECKING:
    from compare.models.exact import ExactPosterior

POINTS = 25
MAX_VALUES = 50_000_000  # points x nodes
SMOOTH_SHARE = 0.3  # of a curve's sd, given the hyperparameters; with less, its mixture is lumpy
FINE_NODES, BLUR = 4096, 0.02  # what smooths it then; the blur is in sds


@dataclass(frozen=True, eq=False)
class Prediction(Mixture):
    """What `ExactPosterior.predict` returns. Each result has one value for each new point.

    It has `mean`, `sd` and `var`; and `quantile(p)`, `interval(level)`, `pdf(t)` and `cdf(t)`.
    """

    sd: Array = field(kw_only=True)

    @property
    def var(self) -> Array:
        return self.sd**2

    def __repr__(self) -> str:
        return f"Prediction(mean={self.mean!r}, sd={self.sd!r})"


class Predictor:
    """The curve and a new observation, at some or all of the elements of an observed term."""

    def __init__(self, exact: "ExactPosterior", term: Term, rows: ArrayLike | None = None) -> None:
        self._exact, size = exact, math.prod(term.shape)
        chosen = np.arange(size) if rows is None else np.asarray(rows)
        if len(chosen) * max(len(exact.quadrature.u), exact.regression.M) > MAX_VALUES:
            raise InputError(f"{size:,} points are too many for one call: predict in parts")

        def at_rows(graph: Graph) -> Derived:
            values = pt.cast(pt.broadcast_to(graph, term.shape).ravel()[chosen], "float64")
            width = size * max(exact.regression.M, 1) // len(chosen)
            values = pt.specify_shape(values, len(chosen))
            return Derived(values, exact.conditional, exact.quadrature, width)

        self._curve, self._noise_sd = at_rows(term.mean), at_rows(term.sd)

    def predict(self, noise: bool) -> Prediction:
        """With `noise`, a new observation; without it, the curve."""
        quadrature, (means, sds) = self._exact.quadrature, self._curve.at_nodes
        sds = np.hypot(sds, self._noise_sd.at_nodes[0]) if noise else sds
        (mean, sd), weights = quadrature.moments(means, sds), quadrature.weights
        if self._exact.regression.K and (sds[quadrature.central] < SMOOTH_SHARE * sd).any():
            from scipy.stats import qmc  # slow to import, and seldom needed

            uniform = qmc.Sobol(self._exact.regression.K, seed=0).random(FINE_NODES)
            u = self._exact.distribution.table.from_uniform(uniform)
            (means, sds), weights = self._curve.given(u), np.full(FINE_NODES, 1 / FINE_NODES)
            sds = np.hypot(sds, self._noise_sd.given(u)[0]) if noise else sds
            sds = np.hypot(sds, BLUR * np.ptp(np.quantile(means, [0.16, 0.84], axis=0), axis=0) / 2)
            means += np.nan_to_num(mean - means.mean(axis=0))
        mixture = Mixture.of(weights, means, sds)
        return Prediction(mixture.weights, mixture.means, mixture.sds, sd=sd)

    def bands(self, draws: Array) -> BandDraws:
        """The exact bands, with the curve and the noise of each of `draws` (n, M + K)."""
        w, u = draws[:, : self._exact.regression.M], self._exact.distribution.unbounded(draws)
        # Each draw's curve is itself the "weights" of a design matrix that is the identity.
        bands = Bands(np.eye(self._curve.size), self.predict(False), self.predict(True))
        with np.errstate(all="ignore"):
            beta = self._noise_sd.affine_at(w, u) ** -2
            return BandDraws(bands, self._curve.affine_at(w, u), beta)


def with_new_data(regression: Regression, data: Mapping[str, ArrayLike], name: str | None) -> Term:
    """An observed term at new values of the model's `pm.Data`. Raises InputError if they misfit."""
    observed = {term.name: term for term in regression.terms if term.observed}
    if name is None and len(observed) == 1:
        [name] = observed
    if name not in observed:
        raise InputError(f"say which variable to predict, with name= one of {list(observed)}")
    if observed[name].multivariate:
        raise InputError(f"{name!r} has correlated noise, so its new values depend on the old")
    if not isinstance(data, Mapping) or data.keys() - regression.data.keys():
        raise InputError(
            f"give a dict of new values for the model's pm.Data, which are {list(regression.data)}"
        )
    changed = {}
    for key, values in data.items():
        old, new = regression.data[key], numbers(key, values)
        new = np.atleast_1d(new) if old.ndim == 1 else new
        changed[key] = new.astype(old.dtype) if old.dtype.kind != "f" else new
        if new.ndim != old.ndim or not new.size:
            raise InputError(f"{key} has the shape {new.shape}, but had {old.shape}")
        if (changed[key] != new).any():
            raise InputError(f"{key} holds integers: build the model with .astype(float) on it")
    try:
        term = regression.observed_at(observed[name], changed)
        regression.evaluate(term.mean + term.sd, np.zeros(regression.M), np.zeros(regression.K))
        resized = [
            len(new) for key, new in changed.items() if new.shape != regression.data[key].shape
        ]
        if resized and term.shape == observed[name].shape and term.shape[0] not in resized:
            raise ValueError("the old rows remain")
    except (ValueError, IndexError, TypeError, AssertionError) as error:
        raise InputError(
            f"the model cannot take these data ({str(error).splitlines()[0]}). Every array with a "
            f"value for each row must be a pm.Data, and be given; its pm.Data are "
            f"{list(regression.data)}"
        ) from None
    return term


@dataclass(frozen=True, eq=False)
class Observations:
    """The observations along a figure's axis: what the overlay draws in place of a `Fit`."""

    name: str  # of the observed variable
    axis_label: str
    x: Array
    t: Array
    grid: Array  # where the bands are given
    several_inputs: bool = False
    cover: None = None

    def position(self, x: Array) -> Array:
        return x


def bands_of(exact: "ExactPosterior", term: Term, draws: Array) -> tuple[Observations, BandDraws]:
    """The bands against the model's one input, if it has one; otherwise at some observations."""
    regression, quadrature = exact.regression, exact.quadrature
    w = quadrature.means[quadrature.central, : regression.M]
    t, mean, sd = (
        np.broadcast_to(regression.evaluate(graph, w, quadrature.peak), term.shape).ravel()
        for graph in (term.value, term.mean, term.sd)
    )
    inputs = [
        name
        for name, values in regression.data.items()
        if values.size == len(t) and values.dtype.kind in "fi" and not np.array_equal(values, t)
    ]
    if len(inputs) == 1 and (x := regression.data[inputs[0]]).dtype.kind == "f" and np.ptp(x) > 0:
        # Of another length than the data, so that no fixed array can line up with it by chance.
        grid = np.linspace(x.min(), x.max(), 2 * POINTS + (len(t) == 2 * POINTS))
        column = grid.reshape(-1, *[1] * (x.ndim - 1))
        with suppress(InputError):
            along = with_new_data(regression, {inputs[0]: column}, term.name)
            if math.prod(along.shape) == len(grid):
                data = Observations(term.name, inputs[0], x.ravel(), t, grid)
                return data, Predictor(exact, along).bands(draws)

    if np.ptp(mean) == 0:  # as with an intercept alone
        rows = np.unique(np.linspace(0, len(t) - 1, 2 if np.ptp(sd) == 0 else POINTS).astype(int))
        data = Observations(term.name, "Observation", np.arange(len(t), dtype=float), t, 1.0 * rows)
        return data, Predictor(exact, term, rows).bands(draws)
    # The observations nearest to equal steps along the predicted mean.
    steps = np.linspace(mean.min(), mean.max(), POINTS)
    rows = np.unique([np.abs(mean - step).argmin() for step in steps])
    bands, x = Predictor(exact, term, rows).bands(draws), mean.astype(float)
    x[rows] = bands.exact.curve.mean
    return Observations(term.name, f"Predicted mean of {term.name}", x, t, x[rows], True), bands
