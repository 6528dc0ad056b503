"""A PyMC model seen as a regression: Gaussian weights w, and hyperparameters.

Hyperparameters are the numbers that are not Gaussian given the others, such as the noise and a
group's sd. They are handled as u, on the unbounded axis that PyMC samples: ln sigma for sigma.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pytensor.tensor as pt

from analytic.validation import Array, InputError
from compare.models.graphs import ANYWHERE, Graph, batched, function, shape_of


@dataclass(frozen=True, eq=False)
class Variable:
    """A free variable of the model, and its columns in a draw of (weights, hyperparameters)."""

    name: str
    shape: tuple[int, ...]
    start: int
    prior: str  # such as "HalfNormal"
    transformed: bool
    labels: Sequence[str]  # of its elements, such as "mu[placebo]"

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + math.prod(self.shape))

    def take(self, draws: Array) -> Array:
        """This variable's part of `draws`, whose last axis has all the columns."""
        return draws[..., self.columns].reshape(draws.shape[:-1] + self.shape)


def labels_of(model: Any, name: str, shape: tuple[int, ...]) -> list[str]:
    """A name for each element of a variable, from the model's coordinates where it has them."""
    dims = [*model.named_vars_to_dims.get(name, ()), *[None] * len(shape)]
    axes = [model.coords.get(dim) or () for dim in dims]
    axes = [own if len(own) == n else range(n) for own, n in zip(axes, shape, strict=False)]
    return [f"{name}[{', '.join(map(str, at))}]" if at else name for at in product(*axes)]


@dataclass(frozen=True, eq=False)
class Term:
    """value ~ N(mean, spread): the prior of some weights, or the likelihood of some data."""

    name: str
    observed: bool
    multivariate: bool  # if so `spread` is a covariance; otherwise it is an sd
    value: Graph
    mean: Graph
    spread: Graph

    @property
    def shape(self) -> tuple[int, ...]:
        """Of its residuals, which broadcasting can make more numerous than its values."""
        value, mean, spread = map(shape_of, (self.value, self.mean, self.spread))
        try:
            return np.broadcast_shapes(value, mean, spread[:-1] if self.multivariate else spread)
        except ValueError:
            raise refusal(
                f"{self.name!r} has shape {value}, but its mean has {mean} and its spread {spread}"
            ) from None

    @property
    def size(self) -> int:
        """The number of its values."""
        return math.prod(shape_of(self.value))

    @property
    def sd(self) -> Graph:
        """The sd of each element by itself. It broadcasts to `shape`."""
        spread = pt.cast(self.spread, "float64")
        if self.multivariate:
            return pt.sqrt(pt.diagonal(spread, axis1=-2, axis2=-1))
        return spread

    @property
    def broadcast(self) -> str | None:
        """A sentence on observations that are each counted several times, if these are."""
        if self.size == math.prod(self.shape):
            return None
        return (
            f"{self.name!r} has {self.size:,} observations but {math.prod(self.shape):,} "
            f"likelihood terms: `observed` has shape {shape_of(self.value)}, and broadcasts "
            f"against a mean of shape {shape_of(self.mean)}"
        )


@dataclass(frozen=True, eq=False)
class Regression:
    """A model's graphs, as functions of w (M weights) and u (K unbounded hyperparameters)."""

    weights: list[Variable]
    hyperparameters: list[Variable]
    w: Graph
    u: Graph
    terms: list[Term]
    hyperparameter_values: Graph  # the hyperparameters as the model names them
    hyperparameter_log_prior: Graph  # a density over u
    log_joint: Graph  # PyMC's own, over w and u
    deterministics: dict[str, Graph]
    given_hyperparameters: Graph  # a vector like `hyperparameter_values`, and
    u_of_given: Graph  # the u that it comes from
    proper: bool  # are all the priors known to integrate to 1?
    data: Mapping[str, Array]  # the values of the model's `pm.Data`, when it was read
    observed_at: Callable[[Term, Mapping[str, Array]], Term]  # a term with other such values
    prior_draws: Array  # of u, shape (n, K); some may not be finite

    @property
    def M(self) -> int:
        return int(self.w.type.shape[0])

    @property
    def K(self) -> int:
        return int(self.u.type.shape[0])

    @property
    def variables(self) -> list[Variable]:
        return self.weights + self.hyperparameters

    @property
    def labels(self) -> list[str]:
        """A name for each of the M + K columns of a draw."""
        return [label for variable in self.variables for label in variable.labels]

    @property
    def likelihood(self) -> Term | None:
        """The largest observed term."""
        observed = [term for term in self.terms if term.observed]
        return max(observed, key=lambda term: term.size, default=None)

    def evaluate(self, graph: Graph, w: Array, u: Array) -> Array:
        """The value of one of the graphs at one point."""
        return function([self.w, self.u], [graph])(w, u)[0]

    def hyperparameters_in(self, graph: Graph) -> list[int]:
        """Which of the K hyperparameters change the value of `graph`."""
        points = ANYWHERE + 0.25 * np.eye(self.K + 1, self.K, -1)
        (values,) = batched([self.w, self.u], [graph])(np.ones((self.K + 1, self.M)), points)
        return [k for k in range(self.K) if (values[k + 1] != values[0]).any()]


def refusal(reason: str) -> InputError:
    return InputError(f"no exact posterior for this model: {reason}")


def describe(regression: Regression) -> str:
    """Such as "5 weights, prior sd 1.58; noise sd 12; 18 observations"."""
    terms = {term.name: term for term in regression.terms}
    several = len(regression.weights) > 1
    parts = []
    for weight in regression.weights:
        part = _counted(len(weight.labels), "weight")
        if several:
            part = f"{weight.name if weight.shape else weight.labels[0]}: {part}"
        if weight.name in terms:
            parts.append(f"{part}, prior sd {sd_words(terms[weight.name], regression)}")
        else:
            parts.append(f"{part}, flat prior")
    for term in regression.terms:
        if term.observed:
            parts += [f"noise sd {sd_words(term, regression)}", _observations(term)]
    parts += [
        f"{hyperparameter.name} ~ {hyperparameter.prior}"
        for hyperparameter in regression.hyperparameters
    ]
    return "; ".join(parts)


def sd_words(term: Term, regression: Regression) -> str:
    """A term's sd: a number, a range, or the hyperparameters that set it."""
    if hyperparameters := regression.hyperparameters_in(term.spread):
        labels = regression.labels[regression.M :]
        return f"set by {' and '.join(labels[k] for k in hyperparameters)}"
    anywhere = np.full(regression.K, ANYWHERE)
    return span(regression.evaluate(term.sd, np.zeros(regression.M), anywhere))


def span(values: Array) -> str:
    """Such as "1.58", or "9 to 18"."""
    return " to ".join(dict.fromkeys(f"{end:.3g}" for end in (values.min(), values.max())))


def _observations(term: Term) -> str:
    words = _counted(term.size, "observation")
    if term.broadcast:
        words += f" but {math.prod(term.shape):,} likelihood terms"
    return words


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
