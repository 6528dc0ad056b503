"""Hold an answer against the model's own log density before anybody sees it.

By Bayes' theorem ln p(t, w, u) = ln p(t, u) + ln p(w | u, t) at every point. PyMC gives the left
side, and the rows that were read out of the model give the right.
"""

import numpy as np
import pytensor.tensor as pt

from analytic.validation import Array
from compare.models.conditional import Conditional
from compare.models.graphs import function, sources
from compare.models.quadrature import Quadrature
from compare.models.regression import Regression, refusal

LEVELS = np.array([1e-6, 0.02, 0.5, 0.98, 1 - 1e-6])
STRETCHES = np.array([1.0, 4.0])  # typical weights, and far ones
FLOOR = 1e-7
SINGLE_EPS = float(np.finfo(np.float32).eps)


def log_joint(regression: Regression, w: Array, u: Array) -> Array:
    """PyMC's ln p(t, w, u) at each pair of rows."""
    evaluate = function([regression.w, regression.u], [regression.log_joint])
    return np.array([evaluate(*point)[0] for point in zip(w, u, strict=True)])


def confirm(conditional: Conditional, quadrature: Quadrature) -> tuple[float, float]:
    """The largest difference between the two sides, and the limit that it is within.

    Raises InputError if they differ by more than rounding can explain.
    """
    regression = conditional.regression
    u = np.repeat(_spread_of_scales(quadrature), len(STRETCHES), axis=0)
    gaussians = conditional.at(u)
    # A fixed seed: the identity holds at every point, so there is no luck in the choice.
    z = np.random.default_rng(0).standard_normal((len(u), regression.M))
    z *= np.resize(STRETCHES, len(u))[:, None]
    ours = gaussians.log_density + gaussians.log_density_of(z)
    differences = np.abs(log_joint(regression, gaussians.colour(z), u) - ours)

    residual = np.abs(gaussians.triangles[:, -1, -1]) + np.linalg.norm(z, axis=1)
    limits = FLOOR + 1e-12 * np.abs(ours) + 100 * gaussians.rounding * (1 + residual) ** 2
    if _has_rounded_constants(regression):
        limits += SINGLE_EPS * (10 * sum(rows.count for rows in conditional.rows) + residual**2)
    if not (differences <= limits).all():
        raise refusal(
            f"its own log density is {differences.max():.2g} away from that of the regression "
            "read out of it. Its mean may be affine in the weights only in part"
        )
    worst = int(np.argmax(differences / limits))
    return float(differences[worst]), float(limits[worst])


def _has_rounded_constants(regression: Regression) -> bool:
    """PyMC 5 turns tau=9.0 into an sd of 0.33333334, in single precision, for its own density."""
    constants = [
        g.data for g in sources([regression.log_joint]) if isinstance(g, pt.TensorConstant)
    ]
    with np.errstate(over="ignore"):
        return any(c.dtype == np.float32 and (c != c.astype(np.float16)).any() for c in constants)


def _spread_of_scales(quadrature: Quadrature) -> Array:
    """Nodes from one end of each scale's posterior to the other."""
    u, weights = quadrature.u, quadrature.weights
    if len(u) == 1:
        return np.repeat(u, len(LEVELS), axis=0)
    chosen = []
    for k in range(u.shape[1]):
        order = np.argsort(u[:, k], kind="stable")
        chosen.append(order[np.searchsorted(np.cumsum(weights[order]), LEVELS)])
    return u[np.concatenate(chosen)]
