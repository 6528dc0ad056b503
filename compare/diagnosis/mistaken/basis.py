"""Mistakes in a Gaussian basis (PRML eq. 3.4) or a sigmoidal one (eqs. 3.5, 3.6)."""

import numpy as np
from scipy.special import expit

from analytic.validation import Array
from compare.diagnosis.mistaken.search import Made
from compare.diagnosis.mistakes import MISTAKES

SENTENCES = {
    "two-missing-from-exponent": MISTAKES["two-missing-from-exponent"].sentence,
    "width-not-squared": "s stands where s^2 should. Use exp(-(x - mu)^2 / (2 s^2)).",
    "width-squared-again": "the width is squared once too often.",
    "width-multiplies": "the width multiplies where it should divide: a / 2 * b is (a / 2) * b. "
    "Put the whole denominator in brackets.",
    "distance-not-squared": "x - mu is not squared. Use exp(-(x - mu)^2 / (2 s^2)).",
    "exponent-sign": "the exponent has the wrong sign.",
}
WAYS = list(SENTENCES)


def gaussian(x: Array, centres: Array, s: float, made: Made) -> Array:
    """The design matrix, shape (N, M), with the mistakes `made`."""
    offset = x[:, None] - centres
    distance = np.abs(offset) if "distance-not-squared" in made else offset**2
    scale = s**2
    if "width-not-squared" in made:
        scale = s
    if "width-squared-again" in made:
        scale = s**4
    exponent = distance * scale if "width-multiplies" in made else distance / scale
    if "two-missing-from-exponent" not in made:
        exponent = exponent / 2
    return np.exp(exponent if "exponent-sign" in made else -exponent)


def sigmoid(x: Array, centres: Array, s: float, made: Made) -> Array:
    """The design matrix, shape (N, M), with the mistakes `made`."""
    offset = x[:, None] - centres
    scale = s**2 if "width-squared-again" in made else s
    a = offset * scale if "width-multiplies" in made else offset / scale
    return np.asarray(expit(-a if "exponent-sign" in made else a))
