"""Check draws against a mean and a covariance, with no model behind them."""

from typing import Any

from numpy.typing import ArrayLike

from analytic.spec.validation import cholesky, vector
from compare.checks.health import chain_health
from compare.checks.sampling import check_draws
from compare.checks.target import Target, precision_factor
from compare.diagnosis.suspects import diagnose_draws
from compare.inputs.traces import as_trace
from compare.studies.comparison import Comparison


def check(trace: Any, mean: ArrayLike, cov: ArrayLike, var: str | None = None) -> Comparison:
    """Do these draws, shape (chain, draw, M), of a Gaussian have this mean and covariance?

    Without a model there is no density check and there are no bands; `run` has both.
    """
    mean = vector("mean", mean)
    cholesky("cov", cov, len(mean), asymmetry=1e-4)
    target = Target(mean, precision_factor("cov", cov, len(mean)))
    draws = as_trace(trace, len(mean), var)
    health = chain_health(draws.w, None, draws.divergences, draws.is_chain)
    sampling = check_draws(draws.w, target, health.min_ess) if health.min_ess else None
    suspects, notes = diagnose_draws(draws.w, target, health, sampling, problem=None)
    return Comparison(draws, target, health, sampling, suspects, notes)
