"""A regression problem with its right answer: what every judge is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from analytic import KnownNoise, LinearBasis, Model, Posterior, fit
from analytic.distributions import Gaussian
from analytic.posterior import condition
from analytic.qr import Reduced, precision_factor
from analytic.validation import Array, InputError

Claim = dict[str, Array]  # numbers by the book's names, such as "m_N" and "log_evidence"


class NotApplicable(ValueError):
    """This mistake cannot be made on this problem."""


@dataclass(frozen=True, eq=False)
class Problem:
    """The data and their exact posterior. A piece that the problem lacks raises NotApplicable.

    Attributes:
        exact: the posterior, from `analytic.fit`. It holds the model.
        x: the inputs.
        t: the targets.
        x_new: where predictions are claimed.
        steps: the rows of each update, if the data were learnt in steps.
        start: the alpha and beta from which an iteration set out, if they are known.
        posterior_given: whether m_N and S_N were handed over, and not worked out from the data.
        inherited: the error, in sds, that other numbers may inherit from a rounded m_N and S_N.
        flat: whether a huge prior variance stands for a flat prior.
    """

    exact: Posterior
    x: Array
    t: Array
    x_new: Array = field(default_factory=lambda: np.empty(0))
    steps: Sequence[slice] = ()
    start: tuple[float, float] | None = None
    posterior_given: bool = False
    inherited: float = 0.0
    flat: bool = False

    @classmethod
    def of(cls, model: Model, x: ArrayLike, t: ArrayLike, **others: Any) -> Self:
        """Solve the model on these data. Keywords set the other attributes."""
        x, t = model.data(x, t)
        return cls(fit(model, x, t), x, t, **others)

    @classmethod
    def of_gaussian(cls, gaussian: Gaussian) -> Self:
        """A mean and a covariance that no regression of the book's lies behind."""
        M = gaussian.size
        prior = Model(LinearBasis(M), KnownNoise(gaussian.mean, np.diag(gaussian.scale**2), 1.0))
        exact = fit(prior, np.empty((0, M)), []).with_parameters(R=gaussian.R)
        return cls(exact, np.empty((0, M)), np.empty(0), posterior_given=True)

    def with_prior(self, data: Reduced | None = None, **changes: Any) -> Self:
        """The same problem solved again, with some of the prior's fields or the data replaced."""
        model = self.exact.model
        changed = Model(model.basis, replace(model.prior, **changes))
        return replace(self, exact=condition(changed, data or self.exact.data))

    def with_precisions(self, alpha: float, beta: float) -> Self:
        """The same problem under the prior covariance I / alpha and the noise precision beta."""
        return self.with_prior(S_0=np.eye(self.M) / alpha, beta=beta)

    def with_posterior(self, claimed: Claim) -> Self | None:
        """This problem, taking the claimed m_N, S_N, a_N and b_N as its posterior.

        What is not claimed stays exact. The result is None if the claim is no distribution.
        """
        gamma = self.exact.distribution.parameters.keys() & claimed.keys()
        changes: dict[str, Any] = {key: claimed[key].item() for key in gamma}
        if not all(0 < value < np.inf for value in changes.values()):
            return None
        if not all(np.isfinite(claimed.get(key, 0)).all() for key in ("m_N", "S_N_inv")):
            return None
        if "m_N" in claimed:
            changes["m_N"] = claimed["m_N"]
        try:
            if "S_N" in claimed:
                changes["R"] = precision_factor("S_N", claimed["S_N"], self.M)
            elif "S_N_inv" in claimed:
                changes["R"] = np.linalg.cholesky(claimed["S_N_inv"]).T
        except (InputError, np.linalg.LinAlgError):
            return None
        return replace(self, exact=self.exact.with_parameters(**changes), posterior_given=True)

    @cached_property
    def misreadings(self) -> dict[Any, Self]:
        """Kept by `posterior.misread`: a search asks for the same few again and again."""
        return {}

    @property
    def M(self) -> int:
        return len(self.exact.m_N)

    @property
    def N(self) -> int:
        return self.exact.data.N

    @cached_property
    def gaussian(self) -> Gaussian:
        """N(m_N, S_N), whether or not the noise is known."""
        return Gaussian(self.exact.m_N, self.exact.R)

    @cached_property
    def S_N(self) -> Array:
        return self.exact.S_N

    @cached_property
    def S_N_inv(self) -> Array:
        return self.exact.R.T @ self.exact.R

    @cached_property
    def Phi_new(self) -> Array:
        return self.exact.model.basis(self.x_new)

    @property
    def m_0(self) -> Array:
        return self.exact.model.prior.m_0

    @property
    def S_0(self) -> Array:
        return self.exact.model.prior.S_0

    @property
    def noise_is_known(self) -> bool:
        return isinstance(self.exact.model.prior, KnownNoise)

    @property
    def beta(self) -> float:
        if not isinstance(self.exact.model.prior, KnownNoise):
            raise NotApplicable("it needs a known beta")
        return self.exact.model.prior.beta

    @cached_property
    def is_isotropic(self) -> bool:
        """Whether S_0 = I / alpha."""
        return bool(np.allclose(self.S_0 / self.S_0[0, 0], np.eye(self.M)))

    @property
    def alpha(self) -> float:
        if not self.is_isotropic:
            raise NotApplicable("it needs an isotropic prior")
        return float(1 / self.S_0[0, 0])

    def squared_residuals(self, w: Array) -> float:
        """|t - Phi w|^2."""
        return float(np.sum((self.exact.data.triangle @ np.append(w, -1)) ** 2))

    def squared_prior_distance(self, w: Array) -> float:
        """(w - m_0)^T S_0^-1 (w - m_0)."""
        return float(np.sum((self.exact.model.prior.rows @ np.append(w, -1)) ** 2))
