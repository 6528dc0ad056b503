"""Take draws through chain health, the sampling checks, and the diagnosis of what fails."""

from dataclasses import dataclass

import numpy as np

from analytic.distributions import Distribution
from compare.checks.bands import BandDraws
from compare.checks.finding import Finding
from compare.checks.health import Health, chain_health
from compare.checks.sampling import SCALES, SamplingChecks, check_draws
from compare.checks.storage import coarse_storage
from compare.checks.verdict import Sampled
from compare.diagnosis.draws import Rivals, diagnose, unsteady
from compare.diagnosis.suspects import Suspect
from compare.inputs.traces import Trace


@dataclass(frozen=True, eq=False)
class ScoredDraws:
    """What the draws say about one answer."""

    trace: Trace
    exact: Distribution
    health: Health
    sampling: SamplingChecks
    obstacles: list[str]  # why the draws can support no verdict, each with what to do
    suspects: list[Suspect]
    notes: list[str]

    @property
    def outcome(self) -> Sampled:
        if self.obstacles:
            return "unusable"
        return "match" if self.sampling.passed else "differ"

    @property
    def findings(self) -> list[Finding]:
        checks = self.sampling.findings
        if self.obstacles:
            checks = tuple(
                Finding(f.name, None, "the draws cannot support this check") for f in checks
            )
        return [self.health.finding, *checks]


def score_draws(
    trace: Trace,
    exact: Distribution,
    bands: BandDraws | None = None,
    *,
    rivals: Rivals = lambda _: (),
    explain: bool = True,
    scales_name: str = SCALES,
) -> ScoredDraws:
    """Check `trace.values` against `exact`, column for column.

    Args:
        trace: the draws.
        exact: what they should follow.
        bands: the predictive bands to check as well, if there are any.
        rivals: gives the answers of mistaken models, to try if the draws fail.
        explain: False where `exact` is known to be wrong, so that the draws need no diagnosis.
        scales_name: what to call the check on the scales.
    """
    values, M = trace.values, exact.size
    diagnosed = values.copy() if values.shape[2] > M else values
    for j in range(M, values.shape[2]):
        if values[..., j].min() > 0:  # a scale mixes, or fails to, on the log scale
            diagnosed[..., j] = np.log(values[..., j])
    health = chain_health(diagnosed, trace.divergences, trace.is_chain, trace.advice)
    ess = health.min_ess
    sampling = check_draws(values, exact, ess, bands, scales_name)

    obstacles = list(trace.problems or health.problems)
    suspects: list[Suspect] = []
    notes: list[str] = []
    if explain and not sampling.passed and not trace.problems:
        with np.errstate(all="ignore"):
            if coarse := coarse_storage(values, exact, sampling):
                obstacles.insert(0, coarse)
            elif not obstacles:
                suspects, notes = diagnose(values, exact, ess, sampling, rivals)
            elif ess > 0 and trace.is_chain and (cause := unsteady(sampling, ess)):
                notes = [cause]
    return ScoredDraws(trace, exact, health, sampling, obstacles, suspects, notes)
