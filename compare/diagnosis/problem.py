"""A regression problem, taken apart into the pieces from which a mistaken answer is built."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic import KnownNoise, Model, Posterior
from analytic.posterior import condition
from analytic.qr import Reduced
from analytic.validation import Array
from compare.checks.digits import Moments


class NotApplicable(ValueError):
    """This mistake cannot be made on this problem."""


@dataclass(frozen=True, eq=False)
class Problem:
    """The right answer and its data. A piece that the problem lacks raises NotApplicable."""

    exact: Posterior
    x: Array
    t: Array

    def solve(self, data: Reduced | None = None, **changes: Any) -> Moments:
        """The right formula, on a changed prior or changed data."""
        model = self.exact.model
        prior = replace(model.prior, **changes)
        posterior = condition(Model(model.basis, prior), data or self.exact.data)
        return posterior.m_N, posterior.S_N

    @property
    def m_N(self) -> Array:
        return self.exact.m_N

    @cached_property
    def S_N(self) -> Array:
        return self.exact.S_N

    @property
    def S_0(self) -> Array:
        return self.exact.model.prior.S_0

    @property
    def precision(self) -> Array:
        """S_N^-1."""
        return self.exact.R.T @ self.exact.R

    @property
    def beta(self) -> float:
        if not isinstance(self.exact.model.prior, KnownNoise):
            raise NotApplicable("it needs a known beta")
        return self.exact.model.prior.beta

    @property
    def alpha(self) -> float:
        if not np.allclose(self.S_0 / self.S_0[0, 0], np.eye(len(self.S_0))):
            raise NotApplicable("it needs an isotropic prior")
        return float(1 / self.S_0[0, 0])

    @property
    def Phi_t(self) -> Array:
        """Phi^T t."""
        return self.exact.data.Phi.T @ self.exact.data.t

    def with_alpha(self, alpha: float, **changes: Any) -> Moments:
        """The right formula, with the prior covariance I / alpha."""
        return self.solve(S_0=np.eye(len(self.S_0)) / alpha, **changes)

    def mean_from(self, S: NDArray[Any]) -> Array:
        """The m_N that eq. 3.50 gives from a wrong S_N."""
        return S @ self.precision @ self.m_N

    def spoiled_late(self, S: NDArray[Any]) -> list[Moments]:
        """A wrong S_N beside the right m_N, as is likelier, and beside the m_N that follows."""
        return [(self.m_N, S), (self.mean_from(S), S)]

    def spoiled_early(self, S: NDArray[Any]) -> list[Moments]:
        """The same two, for a mistake that is usually made before m_N is computed."""
        return [(self.mean_from(S), S), (self.m_N, S)]
