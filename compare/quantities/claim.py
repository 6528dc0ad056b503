"""Judge a whole claim: send each number to its judge, and report each slip once."""

from dataclasses import replace

from compare.findings import Finding, Outcome
from compare.quantities import basis, draws, evidence, hyperparameters, noise, posterior, predictive
from compare.quantities.problem import Claim, Problem

ROUNDING_GROWTH = 30  # an error in m_N and S_N can grow this much in what is computed from them
UNSETTLED = (
    "The posterior belongs to an alpha and a beta slightly other than those reported. Compute it "
    "once more after the last step."
)


def judge_claim(problem: Problem, claimed: Claim) -> list[Finding]:
    """A finding for each quantity that `claimed` has numbers of, in the order of the book.

    With "alpha" and "beta" among them, the claim is that of an evidence fit. Its other numbers
    are then judged at the problem's own alpha and beta, or at those of one step before.
    """
    findings, before = [], None
    if "Phi" in claimed:
        findings.append(basis.judge(problem, claimed))

    if claimed.keys() & set(posterior.KEYS):
        moments = posterior.judge(problem, claimed)
        if "alpha" in claimed and (moments.statistic or 0) > posterior.UNSEEN:
            moments, before = allow_for_last_step(problem, claimed, moments)
        findings.append(moments)
        if moments.outcome != "wrong":
            problem = replace(problem, inherited=ROUNDING_GROWTH * (moments.statistic or 0))

    for quantity in (noise, predictive, evidence, hyperparameters, draws):
        if not claimed.keys() & set(quantity.KEYS):
            continue
        finding = quantity.judge(problem, claimed)
        if finding.outcome != "right" and before and quantity is not hyperparameters:
            # The posterior is a step behind, and beta is either too or the reported one.
            mixed = problem.with_posterior({"m_N": before.exact.m_N, "S_N": before.S_N})
            others = [quantity.judge(one, claimed) for one in (before, mixed or before)]
            finding = next((one for one in others if one.outcome == "right"), finding)
        if finding.outcome == "wrong" and any(one.outcome == "wrong" for one in findings):
            own = problem.with_posterior(claimed) if quantity in (predictive, draws) else None
            if own and quantity.judge(own, claimed).outcome == "right":
                note = f"Right, given the wrong posterior: {finding.name}."
                finding = replace(finding, suspects=(), notes=[note])
        findings.append(finding)
    return findings


def allow_for_last_step(
    problem: Problem, claimed: Claim, as_reported: Finding
) -> tuple[Finding, Problem | None]:
    """The finding on the posterior of an evidence fit, and the problem that it really solves."""
    found = hyperparameters.before_last_step(problem, claimed)
    if found is None:
        return as_reported, None
    before, one_step = found
    finding = posterior.judge(before, claimed)
    if finding.outcome != "right":
        return as_reported, None
    if one_step or as_reported.outcome == "right":
        return finding, before
    answers: dict[str, Outcome] = dict.fromkeys(finding.answers, "inconclusive")
    return replace(finding, outcome="inconclusive", answers=answers, notes=[UNSETTLED]), before
