"""The result of a comparison: what was found about the formula and the draws, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from analytic.distributions import Distribution
from analytic.validation import Array
from compare.checks.finding import Finding, Verdict
from compare.checks.health import Health
from compare.checks.resolution import Resolution
from compare.checks.result import Result
from compare.checks.sampling import SamplingChecks
from compare.checks.verdict import Formula, blame, decide
from compare.diagnosis.suspects import Suspect
from compare.inputs.traces import Trace
from compare.studies.scoring import ScoredDraws

if TYPE_CHECKING:
    from mcmc import Draws


@dataclass(frozen=True, eq=False)
class Judgement:
    """What is known about the closed form, without any draws."""

    formula: Formula
    findings: Sequence[Finding] = ()
    headline: str = ""  # for a formula that is wrong, or has lost digits
    suspects: Sequence[Suspect] = ()
    notes: Sequence[str] = ()
    side: str = "Exact"  # or "Claimed", if what the draws face has not been confirmed


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Result):
    """A closed form against draws. Print it, or read `verdict` and `explanation`.

    Attributes:
        judgement: what was found about the formula.
        scored: what was found about the draws.
        left_out: what could not be checked; the headline of an "agree" lists it.
        draws: the sampler's own record, if it ran here.
    """

    judgement: Judgement
    scored: ScoredDraws
    left_out: Sequence[str] = ()
    draws: "Draws | None" = None

    @property
    def verdict(self) -> Verdict:
        """ "agree", "disagree" or "inconclusive"."""
        return decide(self.judgement.formula, self.scored.outcome, self.trace.advice.ours)

    @property
    def blame(self) -> str | None:
        """Which side is at fault, "formula" or "sampler", where the density check can tell."""
        return blame(self.judgement.formula, self.scored.outcome)

    @property
    def suspects(self) -> list[Suspect]:
        """The known mistakes that reproduce the wrong claim, or the draws."""
        if self.verdict != "disagree":
            return []
        return [*self.judgement.suspects, *self.scored.suspects]

    @property
    def findings(self) -> list[Finding]:
        """What each check found."""
        return [*self.judgement.findings, *self.scored.findings]

    @property
    def trace(self) -> Trace:
        """The draws that were checked."""
        return self.scored.trace

    @property
    def exact(self) -> Distribution:
        """What they were checked against."""
        return self.scored.exact

    @property
    def health(self) -> Health:
        """Effective sizes and R-hat."""
        return self.scored.health

    @property
    def sampling(self) -> SamplingChecks:
        """The scores behind the sampling checks."""
        return self.scored.sampling

    @property
    def resolution(self) -> Resolution | None:
        """The size of error that sampling could have missed; None if the draws are unusable."""
        return None if self.scored.obstacles else self.sampling.resolution

    @property
    def sampled_mean(self) -> Array:
        """Of the weights, shape (M,)."""
        return self.trace.w.mean(axis=(0, 1))

    @property
    def sampled_cov(self) -> Array:
        """Of the weights, shape (M, M)."""
        centred = (self.trace.w - self.sampled_mean).reshape(-1, self.exact.size)
        return centred.T @ centred / max(len(centred) - 1, 1)

    @property
    def explanation(self) -> list[str]:
        """The verdict in plain words. The first sentence is the headline."""
        where = {"formula": "", "sampler": " in the sampler's model", None: ""}
        named = [f"Likely mistake{where[self.blame]}: {suspect}" for suspect in self.suspects]
        lines = [*self._lead(), *named, *self.scored.notes, *self.judgement.notes]
        if self.trace.reading:
            lines.append(self.trace.reading)
        return lines

    def _lead(self) -> list[str]:
        judgement, scored = self.judgement, self.scored
        if judgement.formula == "wrong":
            return [judgement.headline]
        if self.verdict == "disagree":
            return [self._how_draws_differ()]
        if self.verdict == "agree":
            return [self._how_draws_match(), str(self.resolution)]
        reasons = [judgement.headline] if judgement.formula == "lost digits" else []
        if scored.outcome == "differ":
            reasons.append(
                "Our draws differ from the closed form, but this problem loses so many digits "
                "that neither can be trusted. Centre and scale x and t."
            )
        return reasons + scored.obstacles

    def _how_draws_match(self) -> str:
        sentence = "The draws match the closed form to within Monte Carlo error."
        left_out = list(self.left_out)
        if self.judgement.formula == "unconfirmed":
            left_out.append("the density, which rounding hides")
        if unread := self.trace.unread:
            more = f" and {len(unread) - 6} more" if len(unread) > 6 else ""
            left_out.append(f"the trace's {', '.join(unread[:6])}{more}")
        if left_out:
            sentence += f" Not checked: {'; '.join(left_out)}."
        return sentence

    def _how_draws_differ(self) -> str:
        sentence = "The draws differ from the claim by more than Monte Carlo error."
        if self.blame == "sampler":
            sentence = (
                "The sampler is at fault: the formula passes the density check, and the draws "
                "differ."
            )
        ratio = self.sampling.sd_ratio
        if ratio.max() < 0.98:
            sentence += f" They are too narrow: their sds are {_span(ratio)} of the closed form's."
        elif ratio.min() > 1.02:
            sentence += f" They are too wide: their sds are {_span(ratio)} of the closed form's."
        return sentence


def _span(ratios: Array) -> str:
    ends = [f"{end:.0%}" if end > 0.01 else "under 1%" for end in (np.min(ratios), np.max(ratios))]
    return " to ".join(dict.fromkeys(ends))
