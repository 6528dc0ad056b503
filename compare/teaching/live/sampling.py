"""The product's own comparison, for one state of the live page."""

import traceback

import numpy as np

from analytic import InputError
from compare.studies.comparison import Comparison
from compare.studies.full_run import RegressionComparison, run
from compare.teaching.live.closed_form import Lines, solve
from compare.teaching.live.sampled import Sampled, Strip
from compare.teaching.live.settings import CHAINS, Settings
from compare.teaching.race import running_errors


def sample(settings: Settings) -> Sampled:
    """Run the product's comparison on these settings. The sampler sees the model and data only."""
    closed_form = solve(settings)
    comparison = run(
        settings.model,
        *settings.data,
        claim=closed_form.claim,
        seed=settings.seed,
        sampler=settings.sampler,
        draws=settings.draws,
        chains=CHAINS,
        # One compiled NUTS then serves every setting. The others meet the model as it is written.
        form="rotated" if settings.sampler == "nuts" else "auto",
        cover=(settings.frame.low, settings.frame.high),
        progress=False,
    )
    trace, shown = comparison.trace, closed_form.shown
    beta = np.full(trace.w.shape[:2], settings.beta) if trace.beta is None else trace.beta
    counts, errors, _ = running_errors(trace.w, shown.m_N, shown.weights.sd)
    headline, remark = _words(comparison, planted=closed_form.claim is not None)
    return Sampled(
        verdict=comparison.verdict,
        headline=headline,
        remark=remark,
        findings=list(comparison.findings),
        w=trace.w,
        beta=beta,
        is_chain=trace.is_chain,
        strip=_strip(comparison),
        counts=counts,
        errors=errors,
    )


def _words(comparison: Comparison, planted: bool) -> tuple[str, str]:
    """The verdict's first sentence, and the most useful thing to say under it."""
    first, _, more = comparison.explanation[0].partition(". ")
    headline = first.removesuffix(".") + "."
    if comparison.suspects:
        return headline, next(s for s in comparison.explanation if s.startswith("Likely mistake"))
    if comparison.verdict == "inconclusive":  # `more` is advice on options that the page lacks
        return headline, ""
    if planted and comparison.verdict == "agree":
        return headline, "The mistake is planted, but here it changes too little to be caught."
    return headline, more


def _strip(comparison: RegressionComparison) -> Strip | None:
    checks = comparison.sampling
    if checks.bands is None or not comparison.health.min_ess:
        return None
    limit = next(finding.limit for finding in checks.findings if finding.name == "curve band")
    bands = checks.bands
    scores = Lines(bands.mean, bands.curve_edges, bands.observation_edges)
    return Strip(comparison.fit.grid, scores, limit or 0.0)


def answer(settings: Settings) -> Sampled | str:
    """The result, or the reason that there is none."""
    try:
        return sample(settings)
    except InputError as error:
        return f"{error}."
    except Exception as error:  # a sampler may give up on an extreme setting; the page goes on
        traceback.print_exc()
        return f"The sampler failed on these settings ({type(error).__name__})."


def compile_nuts() -> None:
    """Sample each kind of noise once, so that no later run waits for the compiler."""
    for known_noise in (True, False):
        answer(Settings(known_noise=known_noise, draws=100))
