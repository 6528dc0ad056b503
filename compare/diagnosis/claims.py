"""Is a claimed (m_N, S_N) right, spoiled by rounding, or wrong; and if wrong, by which mistake?"""

from dataclasses import replace

import numpy as np

from analytic import Posterior
from analytic.distributions import Gaussian
from compare.checks import digits
from compare.checks.digits import Accuracy, Moments
from compare.diagnosis.direction import largest_error
from compare.diagnosis.mistakes import Problem
from compare.diagnosis.suspects import Suspect, suspects_for_claim

UNSEEN = 1e-9  # no mistake is looked for in a smaller error


def examine(claim: Moments, problem: Problem) -> tuple[Accuracy, list[Suspect]]:
    """The rule for lost digits, and the mistakes that overrule it by reproducing the claim."""
    exact = problem.exact
    gaussian, spread = Gaussian(exact.m_N, exact.R), exact.distribution.spread
    narrowing = float(np.linalg.norm(exact.R @ exact.model.prior.L_0, 2)) ** 2
    accuracy = digits.assess_moments(claim, gaussian, spread, narrowing)
    gap = digits.distance(claim, (problem.m_N, problem.S_N))
    if accuracy.error <= UNSEEN or gap <= 100 * digits.LAST_DIGITS:
        return accuracy, []

    suspects = suspects_for_claim(claim, problem)
    particular = [suspect for suspect in suspects if not suspect.fitted]
    cause = accuracy.cause
    if accuracy.error <= digits.RIGHT:  # as from an alpha and a beta one iteration behind
        suspects = particular
    elif cause and (cause.reproduces or accuracy.error <= digits.HARMLESS_IF_POSSIBLE):
        suspects = particular  # a last digit or a jitter can look like a factor
    elif cause:
        eps = digits.SINGLE_EPS if digits.is_single(*claim) else digits.EPS
        if gap <= eps * digits.condition_number(gaussian):
            # An inverse's error lies in the widest direction, as another alpha's would.
            suspects = [s for s in suspects if not s.fitted or s.name == "covariance-factor"]
    if any(suspect.name == "covariance-for-S_N" for suspect in suspects):
        suspects = particular  # that mistake is the factor, and says where it came from
    if suspects:
        return replace(accuracy, outcome="wrong", cause=None), suspects
    return accuracy, []


def where_wrong(claim: Moments, exact: Posterior) -> str:
    """A sentence on the direction of the largest error."""
    shift = exact.R @ (claim[0] - exact.m_N) / np.sqrt(exact.distribution.spread)
    whitened = exact.R @ claim[1] @ exact.R.T
    return largest_error(shift, whitened, exact.R, "the claimed", exact.distribution.names)
