"""The whole comparison: closed form, density check, draws, sampling checks, suspects."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import mcmc
from analytic import InputError, KnownNoise, Model, fit
from compare.checks.health import chain_health
from compare.checks.sampling import check_draws
from compare.checks.target import Target
from compare.diagnosis.mistakes import Problem
from compare.diagnosis.suspects import NONE_FITS, Suspect, diagnose_draws, suspects_for_claim
from compare.inputs.claims import as_claim
from compare.inputs.traces import as_trace
from compare.studies.comparison import Comparison
from compare.studies.fitting import Fit
from compare.studies.judging import judge, where_wrong
from mcmc.budget import CHAINS, DRAWS


def run(
    model: Model,
    x: ArrayLike,
    t: ArrayLike,
    claim: Any = None,
    trace: Any = None,
    seed: int | None = None,
    *,
    var: str | None = None,
    sampler: str = "nuts",
    draws: int = DRAWS,
    chains: int = CHAINS,
    form: str = "auto",
    cover: tuple[float, float] | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Does the closed form agree with sampling, and if not, why?

    `claim=(m_N, S_N)` stands in for our closed form, and `trace` (its variable `var`) for our
    sampler. `cover` extends the range over which the bands are checked. The other keywords go
    to `mcmc.sample`.
    """
    x, t = model.data(x, t)
    M = model.basis.size
    claim = None if claim is None else as_claim(claim, M)
    exact = fit(model, x, t)
    own = trace if isinstance(trace, mcmc.Draws) else None
    if trace is None:
        trace = own = mcmc.sample(model, x, t, sampler, draws, chains, seed, form, progress)
    trace = as_trace(trace, M, var)

    judgement = judge(exact, x, t, claim)
    notes = list(judgement.notes)
    if isinstance(model.prior, KnownNoise):
        sampled_beta, beta = None, np.full(trace.w.shape[:2], model.prior.beta)
    else:
        sampled_beta = beta = trace.beta
        if beta is None:
            notes.append('The trace has no "beta", so the noise and its band are not checked.')
        elif beta.min() <= 0:
            raise InputError('the trace\'s "beta" must be the noise precision, and so positive')

    fitted = Fit(exact, x, t, cover)
    target, bands = Target.of(judgement.posterior), fitted.bands(judgement.posterior)
    health = chain_health(trace.w, sampled_beta, trace.divergences, trace.is_chain)
    sampling = check_draws(trace.w, target, health.min_ess, beta, bands) if health.min_ess else None

    problem = Problem(exact, x, t)
    suspects: list[Suspect] = []
    if judgement.density.passed is not False:
        suspects, remarks = diagnose_draws(trace.w, target, health, sampling, problem)
        notes += remarks
    elif claim is not None and not (suspects := suspects_for_claim(claim, problem)):
        notes.append(f"{NONE_FITS} {where_wrong(claim, exact)}")
    return Comparison(
        trace, target, health, sampling, suspects, notes, fitted, judgement, bands, beta, own
    )
