"""Check draws against a mean and a covariance, with no model behind them."""

from typing import Any

from numpy.typing import ArrayLike

from analytic.distributions import Gaussian
from compare.inputs.traces import Names
from compare.studies.comparison import Comparison, Judgement
from compare.studies.scoring import score_draws
from compare.studies.sources import to_trace


def check(trace: Any, mean: ArrayLike, cov: ArrayLike, var: Names = None) -> Comparison:
    """Are these draws from the Gaussian with this mean and covariance?

    Without a model there is no density check, so neither side is blamed; `run` has one.

    Args:
        trace: an array (chain, draw, M), a dict of arrays, the result of `pm.sample`, or paths.
        mean: shape (M,).
        cov: shape (M, M).
        var: the name of the weights in the trace, or several names to be joined in this order.

    Raises:
        InputError: if the shapes differ, or `cov` is not symmetric positive definite.
    """
    claimed = Gaussian.from_moments(mean, cov)
    draws = to_trace(trace, claimed.size, var, noise=None, noisy=False)
    return Comparison(
        judgement=Judgement("absent", side="Claimed"), scored=score_draws(draws, claimed)
    )
