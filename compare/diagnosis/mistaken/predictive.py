"""Mistakes in the predictive mean and variance (PRML eqs. 3.58, 3.59)."""

import numpy as np

from analytic.validation import Array
from compare.diagnosis.mistaken.search import Made, ways_of

_RIGHT = "The variance is 1 / beta + phi^T S_N phi."
SENTENCES = {
    "variance-as-sd": "the variance is returned as the sd. Take its square root.",
    "sd-as-variance": "the sd is returned as the variance. Leave out the square root.",
    "noise-left-out": f"the noise is left out, which gives the curve's variance. {_RIGHT}",
    "noise-added-as-beta": f"beta is added in place of 1 / beta. {_RIGHT}",
    "noise-added-as-sd": f"the noise's sd is added in place of its variance. {_RIGHT}",
    "noise-added-as-one": f"1 is added in place of 1 / beta. {_RIGHT}",
    "noise-variance-squared": f"the noise variance is squared. {_RIGHT}",
    "sds-added": "two sds are added. Add the variances, and then take the square root.",
    "noise-only": f"the uncertainty in the weights is left out. {_RIGHT}",
    "precision-in-predictive": f"S_N^-1 stands where S_N should. {_RIGHT}",
    "correlations-left-out": "only the diagonal of S_N is used. The weights are correlated: "
    "use the whole of phi^T S_N phi.",
    "matrix-for-diagonal": "a whole matrix is returned where its diagonal was meant. For one "
    "variance at each point, use np.sum(Phi @ S_N * Phi, axis=1).",
    "rows-summed": "the rows of Phi S_N Phi^T are summed. Take its diagonal.",
    "summed-over-points": "phi^T S_N phi is summed over all the points, which gives one number. "
    "For one variance at each point, use np.sum(Phi @ S_N * Phi, axis=1).",
}
BASIS_CHANGED = (
    "the same x gets one row of the design matrix in learning and another in predicting. Keep the "
    "centres, the scaling and the order of the columns that were used in learning."
)
WAYS = ways_of(SENTENCES, noise_added_as_sd=("sd", "inverse"))


def spread(Phi: Array, S_N: Array, noise_variance: float, as_sd: bool, made: Made) -> Array:
    """The predictive variance at each row of Phi, or `as_sd` its root, with the mistakes `made`."""
    if "precision-in-predictive" in made:
        S_N = np.linalg.pinv(S_N).astype(float)
    if "correlations-left-out" in made:
        S_N = np.diag(np.diag(S_N))
    curve = Phi @ S_N @ Phi.T
    if "rows-summed" in made:
        curve = curve.sum(axis=1)
    elif "summed-over-points" in made:
        curve = np.full(len(Phi), np.trace(curve))
    elif "matrix-for-diagonal" not in made:
        curve = np.diag(curve)
    if "noise-only" in made:
        curve = np.zeros_like(curve)

    added_instead = {
        "noise-left-out": 0.0,
        "noise-added-as-beta": 1 / noise_variance,
        "noise-added-as-sd/sd": noise_variance**0.5,
        "noise-added-as-sd/inverse": noise_variance**-0.5,
        "noise-added-as-one": 1.0,
        "noise-variance-squared": noise_variance**2,
    }
    noise = next((added_instead[way] for way in made if way in added_instead), noise_variance)
    variance = (np.sqrt(curve) + np.sqrt(noise)) ** 2 if "sds-added" in made else curve + noise
    if as_sd:
        return variance if "variance-as-sd" in made else np.sqrt(variance)
    return np.sqrt(variance) if "sd-as-variance" in made else variance
