"""A funnel: weights whose prior sd is a hyperparameter that can come near to zero."""

from dataclasses import dataclass

import numpy as np

from analytic.validation import Array
from compare.models.derived import Derived
from compare.models.exact import ExactPosterior

POINTS = 2000
NARROWING = 5.0  # of the hyperparameter, between its 1% and 99% quantiles
LOWEST_DRAWS = 0.01
ADVICE = (
    "Write the model non-centred: each of those weights as its prior mean, plus its prior sd times "
    "a standard normal. More draws or shorter steps will not do."
)
MISSED = 2.0  # times that share of the exact posterior lies in a neck that the draws miss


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
        side = "below the draws' 1%" if self.widens else "above the draws' 99%"
        return (
            f"The draws miss the neck of a funnel: {self.exact_share:.1%} of {self.scale} lies "
            f"{side} point ({self.neck:.3g})."
        )


def find_funnel(exact: ExactPosterior, draws: Array) -> Funnel | None:
    """The funnel whose neck `draws` (n, M + K) miss the most, or None if the model has none."""
    regression, distribution, M = exact.regression, exact.distribution, exact.regression.M
    necks = []
    for term in regression.terms:
        for k in () if term.observed else regression.hyperparameters_in(term.spread):
            marginal = distribution.marginal(M + k)
            low, high = marginal.interval(0.98)
            if not 0 < NARROWING * low < high:
                continue
            ends = exact.quadrature.peak + np.outer([0, 1], np.arange(regression.K) == k)
            sds = [regression.evaluate(term.sd, np.zeros(M), u).mean() for u in ends]
            widens = bool(sds[1] > sds[0])
            neck = float(np.quantile(draws[:, M + k], LOWEST_DRAWS if widens else 1 - LOWEST_DRAWS))
            below = float(marginal.cdf(neck))
            necks.append((below if widens else 1 - below, term, M + k, neck, widens))
    if not necks:
        return None
    share, term, j, neck, widens = max(necks, key=lambda found: found[0])
    gap = Derived((term.value - term.mean).ravel()[0], exact.conditional, exact.quadrature)
    ours, theirs = (
        np.column_stack([gap.at(rows[:, :M], distribution.unbounded(rows)), rows[:, j]])
        for rows in (distribution.sample(POINTS, seed=0), draws[:: len(draws) // POINTS + 1])
    )
    weight = next(weight for weight in regression.weights if weight.name == term.name)
    return Funnel(weight.labels[0], regression.labels[j], ours, theirs, neck, widens, share)
