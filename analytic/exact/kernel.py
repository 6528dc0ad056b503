"""The equivalent kernel, PRML 3.3.3."""

from numpy.typing import ArrayLike

from analytic.exact.posterior import Posterior
from analytic.linalg.factor import solve_triangular
from analytic.spec.validation import Array


def equivalent_kernel(posterior: Posterior, x: ArrayLike, x_prime: ArrayLike) -> Array:
    """k(x, x') = beta phi(x)^T S_N phi(x'), eq. 3.62, with a row for each x.

    The shape is (len(x), len(x_prime)). With unknown noise beta cancels, since S_N lacks it.
    With m_0 = 0 and x' the training inputs, k @ t is the predictive mean (eq. 3.61).
    """
    left, right = (
        solve_triangular(posterior.R.T, posterior.model.basis(points).T, lower=True)
        for points in (x, x_prime)
    )
    return left.T @ right * (posterior.distribution.spread / posterior.noise_variance)
