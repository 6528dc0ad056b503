"""The whole comparison for a user's own PyMC model: exact answer, claim, draws, verdict."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pymc as pm

from analytic.qr import one_blas_thread
from compare.checks.chains import YOUR_SAMPLER
from compare.comparison import CheckedFormula, Comparison, conclude
from compare.findings import Suspect
from compare.inputs.claims import as_claim
from compare.inputs.traces import Trace
from compare.models import funnel
from compare.models.bambi_models import as_pymc_model, moved_intercepts
from compare.models.claims import check_claim
from compare.models.distribution import ConditionallyGaussian
from compare.models.exact import ExactPosterior, require_no_broadcast
from compare.models.funnel import Funnel, find_funnel
from compare.models.inference import DRAWS, TARGET_ACCEPT, Inference, check_options, our_nuts
from compare.models.matching import match_trace
from compare.models.peaks import has_peak_beyond
from compare.models.predictions import bands_of
from compare.models.reading import read_regression
from compare.models.regression import Variable, describe
from compare.quantities.draws import examine
from compare.quantities.sampler_faults import largest_differences
from mcmc.draws import CHAINS, check_seed

DIFFERENT = (
    "The claim and the PyMC model describe different models. That is the fault of neither the "
    "sampler nor the algebra."
)
UNSETTLED = "An approximation may not have converged. Run it for longer, or use pm.sample."
NOTHING_OBSERVED = (
    "Nothing is observed: no variable has `observed=`, so this posterior is only the prior."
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
    if trace is not None:
        return compare_model(model, claim, trace)
    seed = secrets.randbits(32) if seed is None else check_seed(seed)
    options = {"draws": draws, "chains": chains, "target_accept": target_accept}

    def infer(columns: int) -> Inference:
        check_options(options, columns)
        return our_nuts(model, seed, progress, **options)

    return compare_model(model, claim, infer=infer)


def compare_model(
    model: pm.Model,
    claim: Any,
    trace: Any = None,
    infer: Callable[[int], Inference] | None = None,
) -> Comparison:
    """`check_model`, on `trace` or on the draws of `infer`, which is told only their width."""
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

    if infer:
        inference, moved = infer(regression.M + regression.K), []
    else:
        inference, moved = (
            Inference(trace, "your trace", YOUR_SAMPLER),
            moved_intercepts(regression),
        )
    matched = match_trace(inference.draws, model, exact)
    matched = replace(matched, advice=inference.advice, is_chain=inference.is_chain)
    if infer:  # any other variable is a Deterministic, which PyMC has worked out from these
        matched = replace(matched, unread=())
    rows = matched.values.reshape(-1, regression.M + regression.K)

    with one_blas_thread():
        u = exact.distribution.unbounded(rows)
        if (
            regression.K
            and not matched.problems
            and has_peak_beyond(exact.conditional, exact.quadrature, u)
        ):
            exact = ExactPosterior(model, regression, seen=u)
            formula, differences = check_claim(claimed, exact)
        result = _compare(formula, matched, exact, moved)
        neck = None if matched.problems else find_funnel(exact, rows)
    return _explained(
        result, exact, differences, ModelDetails(bool(differences), inference.source, neck)
    )


def _compare(
    formula: CheckedFormula, trace: Trace, exact: ExactPosterior, moved: Sequence[Variable]
) -> Comparison:
    regression, distribution = exact.regression, exact.distribution
    data, bands, left_out = None, None, []
    if moved:
        kept = np.delete(np.arange(regression.M), np.r_[*(variable.columns for variable in moved)])
        distribution = ConditionallyGaussian(exact.conditional, exact.quadrature, kept)
        trace = replace(trace, w=trace.w[..., kept])
        left_out.append(
            f"{moved[0].name} and the bands, since Bambi's `fit` moves the intercept back from "
            "centred predictors (give no trace, to check those too)"
        )
    elif regression.likelihood:
        rows = trace.values.reshape(-1, regression.M + regression.K)
        data, bands = bands_of(exact, regression.likelihood, rows)
    checked = examine(trace, distribution, bands, hyperparameter_check="hyperparameters")
    side = "Exact" if exact.is_exact else "Reference"
    return conclude(formula, checked, left_out, side=side, fit=data, bands=bands)


def _explained(
    result: Comparison, exact: ExactPosterior, differences: list[Suspect], details: ModelDetails
) -> Comparison:
    """Add what only a user's own model has to say: how it differs, its funnel, its reading."""
    lines, checked, regression = list(result.explanation), result.checked, exact.regression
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
    elif checked and checked.outcome != "right" and result.blame != "formula":
        lines = _with_its_cause(result, details.funnel if regression.likelihood else None)
    if not regression.likelihood and regression.proper:
        lines[0] = f"{NOTHING_OBSERVED} {lines[0]}"
    if not exact.is_exact:
        closing.append(f"The answer is not exact, but {exact.accuracy}. The checks allow for that.")
    lines += [*closing, f"The model, read back: {describe(regression)}."]
    return replace(result, explanation=lines, posterior=exact, details=details)


def _with_its_cause(result: Comparison, neck: Funnel | None) -> list[str]:
    """For draws that do not agree. A funnel's symptoms need no remedies of their own."""
    trace, checked = result.trace, result.checked
    if trace.problems or (checked and checked.outcome == "wrong" and checked.suspects):
        return result.explanation
    sizes = largest_differences(trace.values, result.exact)
    if not (neck and neck.is_missed and trace.is_chain):
        unsettled = [UNSETTLED] if trace.advice.ours and not trace.is_chain else []
        return list(dict.fromkeys([*result.explanation, sizes, *unsettled]))
    symptoms = [f"{trace.divergences:,} of the transitions diverged."] * bool(trace.divergences)
    symptoms += result.health.remedies
    return [" ".join([neck.sentence, *symptoms]), funnel.ADVICE, sizes]
