"""The whole comparison: closed form, density check, draws, sampling checks, suspects."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import mcmc
from analytic import InputError, Model, fit
from analytic.distributions import Distribution
from analytic.qr import precision_factor
from analytic.validation import Array
from compare.checks.bands import BandDraws
from compare.diagnosis.mistakes import Problem
from compare.diagnosis.suspects import Suspect, mistaken_answers
from compare.inputs.claims import Claim, as_claim
from compare.inputs.traces import Names, Noise
from compare.studies.comparison import Comparison
from compare.studies.fitting import Fit
from compare.studies.judging import judge
from compare.studies.scoring import score_draws
from compare.studies.sources import to_trace
from mcmc.draws import CHAINS, DRAWS


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegressionComparison(Comparison):
    """A `Comparison` that has a model and data behind it.

    Attributes:
        fit: the exact posterior with its data, and whether it fits them.
        bands: the two bands that were checked, and the draws that faced them.
        claim: the numbers that were claimed; empty if there were none.
    """

    fit: Fit
    bands: BandDraws
    claim: Claim


def run(
    model: Model,
    x: ArrayLike,
    t: ArrayLike,
    claim: Any = None,
    trace: Any = None,
    seed: int | None = None,
    *,
    var: Names = None,
    noise: Noise = None,
    sampler: str = "nuts",
    draws: int = DRAWS,
    chains: int = CHAINS,
    form: str = "auto",
    cover: tuple[float, float] | None = None,
    progress: bool | None = None,
) -> RegressionComparison:
    """Does the closed form agree with sampling, and if not, why?

    Args:
        model: a basis and a prior.
        x: the inputs, as for `analytic.fit`.
        t: the targets.
        claim: your own numbers, to be checked. A pair (m_N, S_N), or a dict with any of "m_N",
            "S_N", "a_N", "b_N" and "log_evidence"; and "x" with the "mean", "variance" or "sd"
            of a new observation there.
        trace: your own draws, in place of our sampler's. An array (chain, draw, M), a dict of
            arrays, the result of `pm.sample`, or paths.
        seed: for our sampler. `sampler`, `draws`, `chains`, `form` and `progress` go to it too:
            see `mcmc.sample`.
        var: the name of the weights in the trace, or several names to be joined in this order.
        noise: the name and kind of the noise in the trace, as in ("sigma", "sd"). The kinds are
            "sd", "variance" and "precision".
        cover: (low, high), to extend the range of x over which the bands are checked.

    Returns:
        A `Comparison`. Print it, or read `verdict`, `blame`, `suspects` and `explanation`.

    Raises:
        InputError: for bad data, an unknown key in the claim, or a trace that cannot be read.
    """
    x, t = model.data(x, t)
    M = model.basis.size
    claim = {} if claim is None else as_claim(claim, M)
    if trace is None and (var or noise):
        raise InputError("var and noise name the variables of a trace, but none is given")
    problem = Problem(fit(model, x, t), x, t)
    judgement, faced = judge(problem, claim)

    if trace is None:
        trace = mcmc.sample(model, x, t, sampler, draws, chains, seed, form, progress)
    own = trace if isinstance(trace, mcmc.Draws) else None
    columns = len(faced.distribution.names)
    trace = to_trace(trace, M, var, noise, noisy=columns > M)

    rows = trace.values.reshape(-1, trace.values.shape[2])
    exact: Distribution
    if rows.shape[1] == columns:
        exact, beta, left_out = faced.distribution, faced.distribution.noise_precision(rows), []
    else:
        exact, beta = faced.distribution.weights, None
        left_out = ["the noise and the observation band, since no variable was read as the noise"]

    fitted = Fit(problem.exact, x, t, cover)
    bands = BandDraws(fitted.bands(faced), rows[:, :M], beta)
    rivals = partial(_mistaken_posteriors, problem)
    scored = score_draws(trace, exact, bands, rivals=rivals, explain=judgement.formula != "wrong")
    return RegressionComparison(
        judgement=judgement,
        scored=scored,
        left_out=left_out,
        draws=own,
        fit=fitted,
        bands=bands,
        claim=claim,
    )


def _mistaken_posteriors(
    problem: Problem, sd_ratio: Array
) -> Iterator[tuple[Suspect, Distribution]]:
    """What the weights would follow, if the sampler's model had each known mistake."""
    for suspect, (m_N, S_N) in mistaken_answers(problem, np.diag(problem.S_N) * sd_ratio**2):
        with suppress(InputError):
            R = precision_factor("S_N", S_N, len(m_N))
            yield suspect, problem.exact.with_parameters(m_N=m_N, R=R).distribution.weights
