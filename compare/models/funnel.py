"""A funnel: weights whose prior sd is a hyperparameter that can come near to zero."""

from dataclasses import dataclass

import numpy as np

from analytic.validation import Array
from compare.models.derived import Derived
from compare.models.exact import ExactPosterior

POINTS = 2000
NARROWING = 5.0  # of the hyperparameter, between its 1% and 99% quantiles
LOWEST_DRAWS = 0.01
MISSED = 3.0  # times that share of the exact posterior lies in a neck that the draws miss


@dataclass(frozen=True, eq=False)
class Funnel:
    """Points are rows of (a weight less its prior mean, the hyperparameter)."""

    weight: str
    scale: str
    exact: Array  # independent draws from the exact posterior
    sampled: Array
    neck: float  # all but the narrowest 1% of the draws lie on the wide side of this hyperparameter
    widens: bool  # with the hyperparameter, as for an sd; a precision does the opposite
    exact_share: float  # of the exact posterior, on the narrow side

    @property
    def is_missed(self) -> bool:
        return self.exact_share > MISSED * LOWEST_DRAWS

    @property
    def sentence(self) -> str:
        return (
            f"The draws miss the neck of a funnel: {self.exact_share:.0%} of the exact posterior "
            f"has {self.scale} {'below' if self.widens else 'above'} {self.neck:.3g}, against "
            f"{LOWEST_DRAWS:.0%} of the draws. Write the model non-centred: each weight as its "
            "prior mean plus its prior sd times a standard normal."
        )


def find_funnel(exact: ExactPosterior, draws: Array) -> Funnel | None:
    """The model's first funnel with `draws` (n, M + K) in it, or None if it has none."""
    regression, M = exact.regression, exact.regression.M
    for term in regression.terms:
        hyperparameters = regression.hyperparameters_in(term.spread)
        if term.observed or len(hyperparameters) != 1:
            continue
        j = M + hyperparameters[0]
        marginal = exact.distribution.marginal(j)
        low, high = marginal.interval(0.98)
        if not 0 < NARROWING * low < high:
            continue

        gap = Derived((term.value - term.mean).ravel()[0], exact.conditional, exact.quadrature)
        ours, theirs = (
            exact.distribution.sample(POINTS, seed=0),
            draws[:: max(len(draws) // POINTS, 1)],
        )
        points = [
            np.column_stack([gap.at(rows[:, :M], exact.distribution.unbounded(rows)), rows[:, j]])
            for rows in (ours, theirs[:POINTS])
        ]
        ends = exact.quadrature.peak + np.array([[0.0], [1.0]])
        sds = [regression.evaluate(term.sd, np.zeros(M), u).mean() for u in ends]
        widens = bool(sds[1] > sds[0])
        neck = float(np.quantile(draws[:, j], LOWEST_DRAWS if widens else 1 - LOWEST_DRAWS))
        below = float(marginal.cdf(neck))
        weight = next(weight for weight in regression.weights if weight.name == term.name)
        share = below if widens else 1 - below
        return Funnel(
            weight.labels[0], regression.labels[j], points[0], points[1], neck, widens, share
        )
    return None
