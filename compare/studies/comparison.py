"""The result of a comparison, and the rule that turns its findings into a verdict."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from analytic.spec.validation import Array
from compare.checks.bands import Bands
from compare.checks.finding import Finding, Verdict
from compare.checks.health import Health
from compare.checks.result import Result
from compare.checks.sampling import Resolution, SamplingChecks
from compare.checks.target import Target
from compare.diagnosis.suspects import Suspect
from compare.inputs.traces import Trace
from compare.studies.fitting import Fit

if TYPE_CHECKING:
    from compare.studies.judging import Judgement
    from mcmc import Draws


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    trace: Trace
    target: Target  # what the draws were checked against
    health: Health
    sampling: SamplingChecks | None  # None where the chains are too broken to score
    suspects: list[Suspect]
    notes: list[str]
    # `check` has only draws and moments; `run` also has these.
    fit: Fit | None = None
    judgement: "Judgement | None" = None
    bands: Bands | None = None
    noise_precision: Array | None = None  # for each draw
    draws: "Draws | None" = None  # if the sampler ran here

    @property
    def findings(self) -> list[Finding]:
        findings = [self.judgement.density] if self.judgement else []
        findings.append(self.health.finding)
        for finding in self.sampling.findings if self.sampling else ():
            unjudged = Finding(finding.name, None, "the chains cannot support this check")
            findings.append(unjudged if self.health.problems else finding)
        return findings

    @property
    def verdict(self) -> Verdict:
        if self.judgement and self.judgement.density.passed is False:
            return "disagree"
        if self.health.problems or self.sampling is None:
            return "inconclusive"
        if not self.sampling.passed:
            return "disagree"
        return "inconclusive" if self.judgement and self.judgement.too_coarse else "agree"

    @property
    def blame(self) -> str | None:
        """Which side is at fault, "formula" or "sampler", where the density check can tell."""
        if self.verdict != "disagree" or not self.judgement:
            return None
        return {False: "formula", True: "sampler", None: None}[self.judgement.density.passed]

    @property
    def resolution(self) -> Resolution | None:
        return self.sampling.resolution if self.sampling and not self.health.problems else None

    @property
    def sampled_mean(self) -> Array:
        return self.trace.w.mean(axis=(0, 1))

    @property
    def sampled_cov(self) -> Array:
        centred = (self.trace.w - self.sampled_mean).reshape(-1, len(self.target.m_N))
        return centred.T @ centred / max(len(centred) - 1, 1)

    @property
    def explanation(self) -> list[str]:
        """The verdict in plain words, a sentence or two for each point."""
        if self.verdict == "agree":
            lead = ["The draws match the closed form to within Monte Carlo error."]
            lead.append(str(self.resolution))
        elif self.verdict == "inconclusive":
            lead = list(self.health.problems) or ["The claim has too few digits to judge."]
        elif self.blame == "formula":
            lead = ["The formula is at fault: it fails the density check, which uses no sampling."]
        else:
            lead = [self._how_draws_differ()]
        where = {"sampler": " in the sampler's model", None: " if the draws are right"}
        named = [f"Likely mistake{where.get(self.blame, '')}: {s}" for s in self.suspects]
        return lead + named + self.notes

    def _how_draws_differ(self) -> str:
        assert self.sampling
        sentence = (
            "The sampler is at fault: the formula passes the density check, and the draws differ."
            if self.blame
            else "The draws differ from the claim by more than Monte Carlo error."
        )
        ratio = self.sampling.sd_ratio
        if np.abs(np.log(ratio)).min() > 0.02 and (ratio.max() < 1 or ratio.min() > 1):
            low, high = (f"{r:.0%}" if r > 0.01 else "under 1%" for r in (ratio.min(), ratio.max()))
            extent = low if low == high else f"{low} to {high}"
            how = "narrow" if ratio.max() < 1 else "wide"
            sentence += f" They are too {how}: their sds are {extent} of the closed form's."
        return sentence
