"""From what was found about the formula and about the draws, to a verdict and a side to blame."""

from typing import Literal

from compare.checks.finding import Verdict

Formula = Literal[
    "confirmed",  # by the model's own log density, with no sampling
    "wrong",
    "lost digits",  # the exact answer is confirmed, and the claim is too coarse to judge
    "unconfirmed",  # rounding leaves the density check unable to tell
    "absent",  # there is no model to take a density from
]
Sampled = Literal["match", "differ", "unusable"]


def decide(formula: Formula, draws: Sampled, our_draws: bool) -> Verdict:
    """An accusation needs as much evidence as an acquittal; anything less is inconclusive."""
    if formula == "wrong":
        return "disagree"
    if draws == "unusable":
        return "inconclusive"
    if draws == "differ":
        # The rounding that blinds the density check also misleads our own sampler.
        return "inconclusive" if formula == "unconfirmed" and our_draws else "disagree"
    return "inconclusive" if formula == "lost digits" else "agree"


def blame(formula: Formula, draws: Sampled) -> str | None:
    """ "formula" or "sampler", where the density check can tell which is at fault."""
    if formula == "wrong":
        return "formula"
    if draws == "differ" and formula in ("confirmed", "lost digits"):
        return "sampler"
    return None
