"""The whole comparison for a user's own PyMC model: exact answer, claim, draws, verdict."""

import secrets
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pymc as pm

from analytic.validation import InputError, scalar
from compare.checks.advice import Advice
from compare.checks.bands import BandDraws
from compare.checks.finding import Finding, Verdict
from compare.checks.result import Result
from compare.diagnosis.suspects import Suspect
from compare.inputs.claims import Claim, as_claim
from compare.inputs.traces import Trace
from compare.models.bambi_models import as_pymc_model, moved_intercepts
from compare.models.claims import judge_claim
from compare.models.distribution import GaussianGivenScales
from compare.models.funnel import Funnel, find_funnel
from compare.models.matching import match_trace
from compare.models.posterior import ExactPosterior, require_no_broadcast
from compare.models.predictions import AlongMean, Predictor
from compare.models.reading import read_regression
from compare.models.words import describe
from compare.studies.comparison import Comparison, Judgement
from compare.studies.scoring import score_draws
from mcmc.draws import CHAINS, check_budget, check_seed
from mcmc.nutpie import sample_model

DRAWS = 2500
TUNING = 1000  # this and the next are PyMC's own defaults
TARGET_ACCEPT = 0.8
OUR_SAMPLER = Advice(True, "take shorter steps (--target-accept 0.99), or reparameterise the model")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModelComparison(Comparison):
    """A `Comparison` of a PyMC model's exact posterior with draws, and perhaps with a claim.

    Attributes:
        posterior: the exact answer, as `exact_posterior` gives it.
        claim: the numbers that were claimed; empty if there were none.
        different_models: whether the claim is the answer to another model than this.
        source: where the draws came from, in words.
        fit, bands: the data, and the bands that were checked; None if no bands were.
        funnel: the model's funnel, if it has one.
    """

    posterior: ExactPosterior
    claim: Claim
    different_models: bool
    source: str
    fit: AlongMean | None
    bands: BandDraws | None
    funnel: Funnel | None

    @property
    def blame(self) -> str | None:
        """ "formula" or "sampler"; None if nothing is wrong, or the two are different models."""
        return None if self.different_models else super().blame

    @property
    def explanation(self) -> list[str]:
        """The verdict in plain words. The first sentence is the headline."""
        lines = super().explanation
        if self.judgement.formula == "wrong" and self.scored.outcome == "differ":
            lines.append("Apart from the claim, the draws differ from the model's own posterior.")
        if self.funnel and self.funnel.is_missed and self.scored.outcome != "match":
            lines.append(self.funnel.sentence)
        return [*lines, _read_back(self.posterior)]


@dataclass(frozen=True, eq=False, repr=False)
class Unsampled(Result):
    """A claim that is not the posterior of a model whose observations broadcast.

    PyMC cannot sample such a model, so there are no draws.
    """

    posterior: ExactPosterior
    claim: Claim
    judgement: Judgement
    different_models = True
    blame = None

    @property
    def verdict(self) -> Verdict:
        return "disagree"

    @property
    def suspects(self) -> list[Suspect]:
        return list(self.judgement.suspects)

    @property
    def findings(self) -> list[Finding]:
        return list(self.judgement.findings)

    @property
    def explanation(self) -> list[str]:
        named = [f"Likely mistake: {suspect}" for suspect in self.suspects]
        return [
            self.judgement.headline,
            *named,
            _read_back(self.posterior),
            "No draws were checked.",
        ]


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
) -> ModelComparison | Unsampled:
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
        A result to print, or to read `verdict`, `blame`, `suspects` and `explanation` from.

    Raises:
        InputError: if the model has no exact posterior, or the trace or claim does not fit it.
    """
    model = as_pymc_model(model)
    regression = read_regression(model)
    claimed = {} if claim is None else as_claim(claim, regression.M)
    if not claimed:
        require_no_broadcast(regression)
    exact = ExactPosterior(model, regression)
    judgement, different = judge_claim(claimed, exact)
    if judgement.formula == "wrong" and any(term.broadcast for term in regression.terms):
        return Unsampled(exact, claimed, judgement)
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
        distribution = GaussianGivenScales(exact.conditional, exact.quadrature, kept)
        matched = replace(matched, w=matched.w[..., kept])
        left_out.append(
            f"{moved[0].name} and the bands, since Bambi's `fit` moves the intercept back from "
            "centred predictors (give no trace, to check those too)"
        )
    elif any(term.observed for term in regression.terms):
        predictor = Predictor(exact)
        fit, bands = predictor.data, predictor.bands(rows)

    scored = score_draws(matched, distribution, bands, scales_name="scales")
    return ModelComparison(
        judgement=judgement,
        scored=scored,
        left_out=left_out,
        posterior=exact,
        claim=claimed,
        different_models=different,
        source=source,
        fit=fit,
        bands=bands,
        funnel=find_funnel(exact, rows),
    )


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


def _read_back(posterior: ExactPosterior) -> str:
    return f"The model, read back: {describe(posterior.regression)}."
