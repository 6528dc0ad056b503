"""The same model in coordinates that a sampler finds easy, as in Stan's QR reparameterisation.

Whiten the prior, then turn rows and weights by the SVD of the design matrix. The prior on u is
still a standard normal, N observations become M, and each depends on one u alone. Prior and
likelihood stay two separate terms: combining them is left to the sampler.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pymc as pm

from analytic.linalg.reduced import Reduced
from analytic.spec.model import Model
from analytic.spec.prior import KnownNoise
from analytic.spec.validation import Array
from mcmc.model import Data


def rotated(data: Data) -> pm.Model:
    with pm.Model() as regression:
        given = {name: pm.Data(name, value) for name, value in data.items()}
        d, y = given["d"], given["y"]
        # Where d is large, sample the fitted value d u: u itself can be too tight for any step.
        unit = pm.math.maximum(d, 1.0)
        if "a_0" not in given:
            u = pm.Normal("z", 0.0, unit) / unit
            pm.Normal("t", d * u, 1.0, observed=y)
            return regression

        beta = pm.Gamma("beta", alpha=given["a_0"], beta=given["b_0"])
        sigma = 1 / pm.math.sqrt(beta)
        # Where d is small, u follows sigma into a funnel; u / sigma does not.
        z = pm.Normal("z", 0.0, pm.math.switch(d < 1, 1.0, unit * sigma))
        u = z * pm.math.switch(d < 1, sigma, 1 / unit)
        pm.Normal("t", d * u, sigma, observed=y)
        # The other N - M rows do not depend on w, and speak of beta alone.
        pm.Potential("rest", (given["spare"] * pm.math.log(beta) - beta * given["leftover"]) / 2)
    return regression


@dataclass(frozen=True, eq=False)
class Rotation:
    """The data of the rotated model, and the way back to the user's coordinates."""

    data: Data
    m_0: Array
    axes: Array
    beta_unit: float

    @classmethod
    def of(cls, model: Model, x: Array, t: Array) -> Self:
        prior = model.prior
        turned = Reduced.of(model.basis, x, t).rotate(prior.m_0, prior.L_0)
        if isinstance(prior, KnownNoise):
            data: Data = {"d": turned.d * prior.beta**0.5, "y": turned.y * prior.beta**0.5}
            return cls(data, prior.m_0, turned.axes, prior.beta)
        misfit = float(turned.y @ turned.y) + turned.leftover
        # beta is measured in units that suit the chains' start, w = m_0, whatever the units of t.
        unit = (2 * prior.a_0 + len(t)) / (2 * prior.b_0 + misfit)
        data = {"d": turned.d, "y": turned.y * unit**0.5, "a_0": prior.a_0, "b_0": prior.b_0 * unit}
        data |= {"spare": float(len(t) - len(turned.d)), "leftover": turned.leftover * unit}
        return cls(data, prior.m_0, turned.axes / unit**0.5, unit)

    def restore(self, z: Array, beta: Array | None) -> tuple[Array, Array | None]:
        u = z / np.maximum(self.data["d"], 1.0)
        if beta is None:
            return self.m_0 + u @ self.axes.T, None
        u = np.where(self.data["d"] < 1, u / np.sqrt(beta)[..., None], u)
        return self.m_0 + u @ self.axes.T, beta * self.beta_unit

    def log_jacobian(self, beta: Array | None) -> Array | float:
        """ln |dw / dz|, up to a constant."""
        return 0.0 if beta is None else -np.sum(self.data["d"] < 1) / 2 * np.log(beta)
