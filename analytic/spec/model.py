"""A regression model is a basis and a prior."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from analytic.spec.basis import Basis
from analytic.spec.prior import Prior
from analytic.spec.validation import Array, InputError


@dataclass(frozen=True, eq=False)
class Model:
    """The regression t = w^T phi(x) + Gaussian noise (PRML eqs. 3.3, 3.8), before any data.

    Args:
        basis: phi, such as a `GaussianBasis` or your own `FunctionBasis`.
        prior: a `KnownNoise` or a `NormalGamma`, with a weight for each basis function.

    Raises:
        InputError: if the two differ in size.
    """

    basis: Basis
    prior: Prior

    def __post_init__(self) -> None:
        if not isinstance(self.basis, Basis) or not isinstance(self.prior, Prior):
            raise InputError(
                "a Model takes a basis, then a prior, but got "
                f"{type(self.basis).__name__} and {type(self.prior).__name__}"
            )
        if self.basis.size != len(self.prior.m_0):
            raise InputError(
                f"the basis has {self.basis.size} functions, "
                f"but the prior has {len(self.prior.m_0)} weights"
            )

    def data(self, x: ArrayLike, t: ArrayLike) -> tuple[Array, Array]:
        """x and t as arrays that this model can learn from."""
        x, t = self.basis.data(x, t)
        self.basis.require_overlap(x)
        return x, t
