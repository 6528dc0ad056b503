"""The comparison for one state of the live page, and its replay draw by draw."""

import traceback
import warnings
from dataclasses import dataclass

import numpy as np

from analytic import InputError
from analytic.validation import Array
from compare.checks.bands import sampled_bands, scores_to_show
from compare.checks.chains import MIN_ESS
from compare.comparison import Comparison, run
from compare.explore.closed_form import ClosedForm, Lines, solve
from compare.explore.settings import CHAINS, MAX_DRAWS, Settings
from compare.findings import Finding, Verdict
from compare.teaching.race import running_errors

RECENT_DRAWS = 500
MEAN_FIELD = (
    "ADVI fits a Gaussian with no correlations (mean field), by optimisation. More draws will not "
    "mend that; NUTS will."
)
BY_CHANCE = "Right draws fail by chance in up to 1% of runs. Press Draw again."


@dataclass(frozen=True, eq=False)
class Strip:
    """Sampled minus closed form along x, as z-scores, and the limit of chance."""

    x: Array
    scores: Lines
    limit: float


@dataclass(frozen=True, eq=False)
class Sampled:
    """The draws and the verdict of `compare.run`, as plain values that pass between processes."""

    verdict: Verdict
    headline: str
    remark: str  # such as the likeliest mistake
    findings: list[Finding]
    w: Array  # (chain, draw, M)
    beta: Array  # (chain, draw)
    is_chain: bool
    strip: Strip | None  # None where the chains are too broken to score
    counts: Array  # of draws, over all chains
    errors: Array  # of the weights' means at each count: root mean square, in posterior sds

    @property
    def draws(self) -> int:
        """The length of each chain."""
        return self.w.shape[1]

    def lines(self, closed_form: ClosedForm, n: int) -> Lines:
        """The mean and bands of the first n draws of each chain, as their own quantiles."""
        w = self.w[:, :n].reshape(-1, self.w.shape[2])
        parts = sampled_bands(closed_form.Phi, w, self.beta[:, :n].ravel())
        return Lines(*(closed_form.settings.frame.level + np.asarray(part) for part in parts))

    def recent(self, n: int) -> tuple[Array, Array]:
        """The numbers and the weights of the first chain's latest draws, up to draw n."""
        first = max(n - RECENT_DRAWS, 0)
        return np.arange(first + 1.0, n + 1), self.w[0, first:n]

    def errors_until(self, n: int) -> tuple[Array, Array]:
        """The counts and errors that n draws of each chain reach."""
        reached = self.counts <= n * len(self.w)
        return self.counts[reached], self.errors[reached]


def chance_error(counts: Array) -> Array:
    """The error of the mean of so many independent draws, in posterior sds."""
    return 1 / np.sqrt(counts)


def next_frame(n: int) -> int:
    """Playing goes draw by draw at first, and then ever faster."""
    return n + max(1, n // 15)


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
    headline, remark = _words(comparison, settings)
    return Sampled(
        verdict=comparison.verdict,
        headline=headline,
        remark=remark,
        findings=_findings(comparison),
        w=trace.w,
        beta=beta,
        is_chain=trace.is_chain,
        strip=_strip(comparison),
        counts=counts,
        errors=errors,
    )


def _findings(comparison: Comparison) -> list[Finding]:
    """A check that the exact answer passed in place of a planted claim must not look green."""
    if not comparison.claim or comparison.side == "Claimed":
        return comparison.findings
    of_the_exact = {"density", *(finding.name for finding in comparison.sampling.findings)}
    return [
        Finding(finding.name, "inconclusive", "made on the exact answer, not on the claim")
        if finding.passed and finding.name in of_the_exact
        else finding
        for finding in comparison.findings
    ]


def _words(comparison: Comparison, settings: Settings) -> tuple[str, str]:
    """The verdict's first sentence, and the most useful thing to say under it."""
    first, _, more = comparison.explanation[0].partition(". ")
    headline = first.removesuffix(".") + "."
    if comparison.blame == "formula" and comparison.suspects:
        named = {suspect.name: suspect for suspect in comparison.suspects}
        if settings.mistake in named:
            return headline, f"Likely mistake: {named[settings.mistake]}"
        return headline, f"Here it has the effect of another mistake: {comparison.suspects[0]}"
    if comparison.blame == "sampler":
        return headline, MEAN_FIELD if settings.sampler == "advi" else BY_CHANCE
    if comparison.verdict == "inconclusive":  # `more` is advice on options that the page lacks
        return headline, _remedy(settings, comparison.health.min_ess)
    if comparison.claim and comparison.verdict == "agree":
        return headline, "The mistake is planted, but here it changes too little to be caught."
    return headline, more


def _remedy(settings: Settings, ess: float) -> str:
    """For an inconclusive run, in terms of the page's own controls."""
    most_ess = ess * MAX_DRAWS / settings.draws
    if settings.draws <= MAX_DRAWS / 2 and most_ess > 2 * MIN_ESS:
        return f"Raise the draws per chain to {MAX_DRAWS:,}."
    if settings.sampler != "nuts":
        return f"Choose NUTS, with {Settings.draws:,} draws or more."
    return "Press Maximise the evidence, or Start again: these settings are too extreme."


def _strip(comparison: Comparison) -> Strip | None:
    checks = comparison.sampling
    if comparison.bands is None or not comparison.health.min_ess:
        return None
    limit = next(finding.limit for finding in checks.findings if finding.name == "curve band")
    bands = scores_to_show(comparison.bands, checks.bands, limit or 0.0)
    scores = Lines(bands.mean, bands.curve_edges, bands.observation_edges)
    return Strip(comparison.fit.grid, scores, limit or 0.0)


def answer(settings: Settings) -> Sampled | str:
    """The result, or the reason that there is none."""
    try:
        with warnings.catch_warnings(action="ignore"):  # the page says what these would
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
