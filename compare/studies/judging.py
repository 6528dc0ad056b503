"""Judge a closed form, ours or a user's, by PyMC's density."""

from dataclasses import dataclass, field, replace

import numpy as np

import mcmc
from analytic import InputError, Posterior
from analytic.spec.validation import Array
from compare.checks.density import POINTS, check_density
from compare.checks.digits import (
    Moments,
    digits_kept,
    distance,
    largest_error,
    mean_shift,
    rounded_to,
)
from compare.checks.finding import Finding
from compare.checks.target import Target, precision_factor

EPS = float(np.finfo(float).eps)
EIGHT_DIGITS = 1e-7
FEWEST_DIGITS = 3
HARMLESS = 0.5  # lost digits that move the log density less than this leave a usable claim


@dataclass(frozen=True, eq=False)
class Judgement:
    density: Finding
    posterior: Posterior  # for the draws to be checked against: the claim, where it is usable
    claim: Moments | None = None
    notes: list[str] = field(default_factory=list)
    too_coarse: bool = False


def density_of(posterior: Posterior, x: Array, t: Array) -> Finding:
    # A fixed seed: the identity holds at every point, so there is no luck in the choice.
    w, beta = posterior.sample_joint(POINTS, seed=0)
    joint = mcmc.log_joint(posterior.model, x, t, w, beta)
    log_posterior = Target.of(posterior).log_density(w, beta)
    return check_density(joint.value, joint.rounding, log_posterior, posterior.log_evidence)


def inversion_error(exact: Posterior, claim: Moments) -> float:
    """The relative error to be expected of a right formula that inverts S_N^-1 outright."""
    with np.errstate(over="ignore"):
        fits = [(claim[1] == claim[1].astype(kind)).all() for kind in (np.float16, np.float32)]
    single = fits == [False, True]  # as JAX and PyTorch compute, and not just zeros and ones
    eps = float(np.finfo(np.float32).eps) if single else EPS
    condition = float(np.linalg.cond(exact.R / np.linalg.norm(exact.R, axis=0))) ** 2
    # The inverse itself is off by eps * condition; multiplying it by Phi^T t loses more.
    return max(EIGHT_DIGITS, eps * condition * max(30, condition**0.5))


def judge(exact: Posterior, x: Array, t: Array, claim: Moments | None = None) -> Judgement:
    """The density check on `claim`, or on `exact` if there is none.

    That check is sharp enough to fail a right claim for its last digits. Widening its tolerance
    by the claim's own conditioning would let wrong claims through, so instead a failing claim is
    compared, digit by digit, with an answer that passes.
    """
    if claim is None:
        return Judgement(density_of(exact, x, t), exact)
    try:
        R = precision_factor("the claimed S_N", claim[1], len(exact.m_N))
    except InputError as fault:
        claimed = exact
        density = Finding("density", False, f"not a valid covariance: {fault}")
        notes = [f"The claim is not a valid covariance: {fault}. The draws face the exact answer."]
    else:
        claimed = replace(exact, m_N=claim[0], R=R)
        density, notes = density_of(claimed, x, t), []
    if density.passed:
        return Judgement(density, claimed, claim)

    reference, right = density_of(exact, x, t), (exact.m_N, exact.S_N)
    error, lost = distance(claim, right), inversion_error(exact, claim)
    digits = rounded_to(claim, right, min(lost, 1e-5))
    usable = density.statistic is not None and density.statistic < HARMLESS
    # On the hardest problems even a perfect S_N is unusable, so 8 digits always suffice.
    close = error <= min(lost, 3e-4) if usable else error <= EIGHT_DIGITS
    if reference.passed is not False and (digits or (close and mean_shift(claim, right) < 0.01)):
        note = (
            f"The claim is right to the digits given ({digits:.0f} significant)."
            if digits
            else f"The claim is right to {digits_kept(error):.0f} digits; arithmetic lost the rest."
        )
        if not usable:
            note += " This posterior needs more digits than that: do not compute with the claim."
        detail = f"{reference.detail}, once the claim's lost digits are restored"
        coarse = digits is not None and digits < (FEWEST_DIGITS if usable else 8)
        return Judgement(replace(reference, detail=detail), exact, claim, [note], coarse)
    if EIGHT_DIGITS < error <= min(lost, 1):
        notes.append(
            "This problem is so ill-conditioned that inverting S_N^-1 outright could lose this "
            "much even with the right formula. `crosscheck solution` tells the two apart."
        )
    return Judgement(density, claimed, claim, notes)


def where_wrong(claim: Moments, exact: Posterior) -> str:
    shift = Target.of(exact).whiten(claim[0])
    return largest_error(shift, exact.R @ claim[1] @ exact.R.T, exact.R, "the claimed")
