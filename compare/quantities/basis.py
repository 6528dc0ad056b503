"""The design matrix Phi (PRML eq. 3.16), of Gaussians (eq. 3.4), sigmoids (3.5) or any basis."""

import numpy as np
from scipy.special import expit

from analytic import GaussianBasis, SigmoidBasis
from compare.findings import Finding, Mistake
from compare.quantities.problem import Claim, NotApplicable, Problem
from compare.quantities.search import Expected, Made, judge_numbers, table

KEYS = ("Phi",)

_GAUSSIAN = "Use exp(-(x - mu)^2 / (2 s^2))."
MISTAKES = table(
    Mistake(
        "two-missing-from-exponent",
        "the 2 is missing from the Gaussian basis's exponent.",
        _GAUSSIAN,
    ),
    Mistake("width-not-squared", "s stands where s^2 should.", _GAUSSIAN),
    Mistake("width-squared-again", "the width is squared once too often."),
    Mistake(
        "width-multiplies",
        "the width multiplies where it should divide: a / 2 * b is (a / 2) * b.",
        "Put the whole denominator in brackets.",
    ),
    Mistake("distance-not-squared", "x - mu is not squared.", _GAUSSIAN),
    Mistake("exponent-sign", "the exponent has the wrong sign."),
)


def mistaken(problem: Problem, made: Made) -> Claim:
    """Phi, shape (N, M), with the mistakes `made`."""
    basis = problem.exact.model.basis
    if not isinstance(basis, GaussianBasis | SigmoidBasis):
        raise NotApplicable("it needs a Gaussian or a sigmoidal basis")
    offset, s = problem.x[:, None] - basis.centres, basis.width
    sign = -1 if "exponent-sign" in made else 1

    if isinstance(basis, SigmoidBasis):
        scale = s**2 if "width-squared-again" in made else s
        a = offset * scale if "width-multiplies" in made else offset / scale
        return {"Phi": expit(sign * a)}

    distance = np.abs(offset) if "distance-not-squared" in made else offset**2
    scale = s**2
    if "width-not-squared" in made:
        scale = s
    if "width-squared-again" in made:
        scale = s**4
    exponent = distance * scale if "width-multiplies" in made else distance / scale
    if "two-missing-from-exponent" not in made:
        exponent = exponent / 2
    return {"Phi": np.exp(-sign * exponent)}


def judge(problem: Problem, claimed: Claim) -> Finding:
    """Is `claimed["Phi"]` the problem's basis, evaluated at its x?"""
    Phi = problem.exact.model.basis(problem.x)
    expected = {"Phi": Expected("design matrix", Phi, unit=np.maximum(np.abs(Phi), 1))}
    return judge_numbers(claimed, expected, lambda made: mistaken(problem, made), MISTAKES.values())
