"""Any basis at all, given as a function."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analytic.spec.basis import STREAMING_FLOOR, Basis
from analytic.spec.validation import MAX_WEIGHTS, Array, InputError, freeze, numbers, whole


@dataclass(frozen=True, eq=False)
class FunctionBasis(Basis):
    """Your own basis functions. A model that has them cannot be stored as JSON.

    Args:
        function: takes x, of shape (N,) or (N, columns), and returns Phi, of shape (N, size).
            Each row of Phi must depend on its own x alone, since x arrives a block at a time.
        size: M, the number of basis functions.

    Raises:
        InputError: when called, if Phi has another shape, is not finite, or has rows that
            depend on the other points.

    Example:
        >>> basis = FunctionBasis(lambda x: np.column_stack([np.sin(x), np.cos(x)]), 2)
        >>> basis([0.0])
        array([[0., 1.]])
    """

    function: Callable[[Array], ArrayLike]
    size: int = 0  # a default, so that the field replaces the abstract property; 0 is refused

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"a FunctionBasis takes a function of x, not {self.function!r}")
        freeze(self, size=whole("size", self.size, 1, MAX_WEIGHTS))

    def inputs(self, x: ArrayLike) -> Array:
        x = np.atleast_1d(numbers("x", x))
        if x.ndim > 2:
            raise InputError(f"x must have shape (N,) or (N, columns), not {x.shape}")
        return x

    def fill(self, x: Array, out: Array, floor: float = STREAMING_FLOOR) -> None:
        if len(x):
            out[:] = self._design(x).T

    def require_overlap(self, x: Array) -> None:
        """Refuse a function that, say, standardises x: it would be another basis at new points."""
        some = x[:64]
        if len(some) < 2:
            return
        together = self._design(some)
        half = len(some) // 2
        with np.errstate(all="ignore"):
            apart = np.vstack([self._design(some[:half]), self._design(some[half:])])
        if (np.abs(apart - together) > 1e-5 * np.abs(together).max(axis=0)).any():
            raise InputError(
                "the basis function gives a point another row of Phi when the other points "
                "change. Fix its centres, mean or range beforehand, not from the x it is given"
            )

    def _design(self, x: Array) -> Array:
        Phi = numbers("the basis function's Phi", self.function(x.copy()))
        if self.size == 1 and Phi.ndim == 1:
            Phi = Phi[:, None]
        if Phi.shape != (len(x), self.size):
            raise InputError(
                f"the basis function must return Phi of shape (N, {self.size}), "
                f"but for N = {len(x)} it returned {Phi.shape}"
            )
        return Phi
