"""The whole comparison for a user's own PyMC model: exact answer, claim, draws, verdict."""

import secrets
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pymc as pm

from analytic.validation import InputError, scalar
from compare.checks.chains import Advice
from compare.comparison import Comparison, conclude
from compare.findings import Suspect
from compare.inputs.claims import as_claim
from compare.inputs.traces import Trace
from compare.models.bambi_models import as_pymc_model, moved_intercepts
from compare.models.bands import Predictor
from compare.models.claims import check_claim
from compare.models.distribution import ConditionallyGaussian
from compare.models.exact import ExactPosterior, require_no_broadcast
from compare.models.funnel import Funnel, find_funnel
from compare.models.matching import match_trace
from compare.models.reading import read_regression
from compare.models.regression import describe
from compare.quantities.draws import examine
from mcmc.draws import CHAINS, check_budget, check_seed
from mcmc.nutpie import sample_model

DRAWS = 2500
TUNING = 1000  # this and the next are PyMC's own defaults
TARGET_ACCEPT = 0.8
OUR_SAMPLER = Advice(True, "take shorter steps (--target-accept 0.99), or reparameterise the model")


DIFFERENT = (
    "The claim and the PyMC model describe different models. That is the fault of neither the "
    "sampler nor the algebra."
)


@dataclass(frozen=True, eq=False)
class ModelDetails:
    """The `details` of what `check_model` returns."""

    different_models: bool  # whether the claim is the answer to another model than this
    source: str = ""  # of the draws, in words
    funnel: Funnel | None = None


def check_model(
    model: pm.Model,
    trace: Any = None,
    claim: Any = None,
    seed: int | None = None,
    *,
    draws: int = DRAWS,
    chains: int = CHAINS,
    target_accept: float = TARGET_ACCEPT,
    progress: bool | None = None,
) -> Comparison:
    """Does sampling this PyMC model agree with its exact posterior, and if not, why?

    Args:
        model: a PyMC or Bambi model of the kind that `exact_posterior` takes.
        trace: your own draws, matched to the model's variables by name: the result of
            `pm.sample`, nutpie or Bambi, a dict of arrays (chain, draw, ...), or paths of NetCDF
            or CmdStan files. Without one, NUTS samples the model as it stands.
        claim: your formula's answer: a pair (m_N, S_N), or a dict as for `run`. It covers the
            Gaussian variables, flattened in the order that the model declares them.
        seed: for our sampler. `draws` (in each chain), `chains`, `target_accept` (higher means
            shorter steps) and `progress` go to it too.

    Returns:
        A `Comparison` to print, or to read `verdict`, `blame`, `suspects` and `explanation` from.

    Raises:
        InputError: if the model has no exact posterior, or the trace or claim does not fit it.
    """
    model = as_pymc_model(model)
    regression = read_regression(model)
    claimed = {} if claim is None else as_claim(claim, regression.M)
    if not claimed:
        require_no_broadcast(regression)
    exact = ExactPosterior(model, regression)
    formula, differences = check_claim(claimed, exact)
    if formula.outcome == "wrong" and any(term.broadcast for term in regression.terms):
        # PyMC cannot sample such a model.
        return _explained(conclude(formula, None), exact, differences, ModelDetails(True))
    require_no_broadcast(regression)

    if trace is None:
        seed = secrets.randbits(32) if seed is None else check_seed(seed)
        matched = _sample(model, exact, draws, chains, seed, target_accept, progress)
        source = f"nutpie on the model as it stands, target_accept {target_accept:g}, seed {seed}"
        moved = []
    else:
        matched, source = match_trace(trace, exact), "your trace"
        moved = moved_intercepts(model, regression)

    rows = matched.values.reshape(-1, regression.M + regression.K)
    distribution, fit, bands, left_out = exact.distribution, None, None, []
    if moved:
        kept = np.delete(np.arange(regression.M), np.r_[*(variable.columns for variable in moved)])
        distribution = ConditionallyGaussian(exact.conditional, exact.quadrature, kept)
        matched = replace(matched, w=matched.w[..., kept])
        left_out.append(
            f"{moved[0].name} and the bands, since Bambi's `fit` moves the intercept back from "
            "centred predictors (give no trace, to check those too)"
        )
    elif any(term.observed for term in regression.terms):
        predictor = Predictor(exact)
        fit, bands = predictor.data, predictor.bands(rows)

    checked = examine(matched, distribution, bands, hyperparameter_check="hyperparameters")
    result = conclude(formula, checked, left_out, fit=fit, bands=bands)
    details = ModelDetails(bool(differences), source, find_funnel(exact, rows))
    return _explained(result, exact, differences, details)


def _explained(
    result: Comparison, exact: ExactPosterior, differences: list[Suspect], details: ModelDetails
) -> Comparison:
    """Add what only a user's own model has to say: how it differs, its funnel, its reading."""
    lines, checked = list(result.explanation), result.checked
    if result.blame == "formula" and checked and checked.outcome == "wrong":
        closing = ["Apart from the claim, the draws differ from the model's own posterior."]
    else:
        closing = [] if checked else ["No draws were checked."]
    if differences:
        lines = [DIFFERENT, *(f"Likely mistake: {suspect}" for suspect in differences)]
        lines += [
            f"If the model is as you meant it, the formula's slip is this: {suspect}"
            for suspect in result.suspects
            if not suspect.fitted
        ]
        result = replace(result, suspects=differences, blame=None)
    if details.funnel and details.funnel.is_missed and checked and checked.outcome != "right":
        closing.append(details.funnel.sentence)
    lines += [*closing, f"The model, read back: {describe(exact.regression)}."]
    return replace(result, explanation=lines, posterior=exact, details=details)


def _sample(
    model: pm.Model,
    exact: ExactPosterior,
    draws: int,
    chains: int,
    seed: int,
    target_accept: float,
    progress: bool | None,
) -> Trace:
    """NUTS is given the model and nothing else. `exact` only puts its draws in order."""
    check_budget(chains, draws, len(exact.distribution.names))
    if not 0 < scalar("target_accept", target_accept) < 1:
        raise InputError(f"target_accept must lie between 0 and 1, not {target_accept:g}")
    idata = sample_model(
        model, draws, chains, seed, progress, tune=TUNING, target_accept=target_accept
    )
    return replace(match_trace(idata, exact), advice=OUR_SAMPLER, unread=())
