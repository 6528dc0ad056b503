"""The same model in coordinates that a sampler finds easy, as in Stan's QR reparameterisation.

Whiten the prior, then turn rows and weights by the SVD of the design matrix. The prior on the new
weights u is a standard normal, N observations become M, and each depends on one u alone:

    u ~ N(0, 1)        y ~ N(d u, 1)

Where d > 1 the data say more than the prior, and u may be both far from 0 and too tight for any
step. There the sampler moves z = d (u - u_0), the change in the fitted value from the
least-squares fit u_0, which the data give alone. Prior and likelihood stay two separate terms:
combining them is left to the sampler.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pymc as pm

from analytic.model import Model
from analytic.prior import KnownNoise
from analytic.qr import Reduced
from analytic.validation import Array
from mcmc.graph import Form


def known_noise(d: Array, y: Array, u_0: Array) -> pm.Model:
    """`y` holds the residuals at u_0."""
    unit = pm.math.maximum(d, 1.0)
    with pm.Model() as regression:
        z = pm.Normal("z", mu=-u_0 * unit, sigma=unit)
        pm.Normal("t", mu=d / unit * z, sigma=1.0, observed=y)
    return regression


def unknown_noise(
    d: Array, y: Array, u_0: Array, a_0: float, b_0: float, spare: float, leftover: float
) -> pm.Model:
    """The other N - M rows (`spare`) have the sum of squares `leftover`, whatever w is."""
    unit = pm.math.maximum(d, 1.0)
    with pm.Model() as regression:
        beta = pm.Gamma("beta", alpha=a_0, beta=b_0)
        sigma = 1 / pm.math.sqrt(beta)
        # Where d is small, u follows sigma into a funnel, so there z is u / sigma.
        z = pm.Normal("z", mu=-u_0 * unit, sigma=pm.math.switch(d < 1, 1.0, unit * sigma))
        pm.Normal("t", mu=d * z * pm.math.switch(d < 1, sigma, 1 / unit), sigma=sigma, observed=y)
        pm.Potential("rest", (spare * pm.math.log(beta) - beta * leftover) / 2)
    return regression


@dataclass(frozen=True, eq=False)
class Rotation:
    """The rotated model, and the way back: w = origin + axes (u - u_0)."""

    form: Form
    d: Array
    origin: Array
    axes: Array
    scale_units: Array  # the user's beta is the sampler's times this; empty if beta is known

    @classmethod
    def of(cls, model: Model, x: Array, t: Array) -> Self:
        prior, data = model.prior, Reduced.of(model.basis, x, t)
        U, d, axes = data.principal_axes(prior.L_0)

        def centred(d_scaled: Array) -> tuple[Array, Array, Array]:
            """u_0, the weights there, and the residuals there."""
            u_0, origin = np.zeros(len(d)), prior.m_0
            y = U.T @ (data.t - data.Phi @ origin)
            for _ in range(2):  # the second step mends the rounding of a long first one
                step = np.divide(y, d, out=np.zeros(len(d)), where=d_scaled > 1)
                u_0, origin = u_0 + step, origin + axes @ step
                y = U.T @ (data.t - data.Phi @ origin)
            return u_0, origin, y

        if isinstance(prior, KnownNoise):
            root_beta = np.sqrt(prior.beta)
            u_0, origin, y = centred(d * root_beta)
            form = Form(known_noise, {"d": d * root_beta, "y": y * root_beta, "u_0": u_0}, scales=0)
            return cls(form, d * root_beta, origin, axes, np.empty(0))

        u_0, origin, y = centred(d)
        # beta is measured in units that suit the chains' start, whatever the units of t.
        misfit = float(y @ y + u_0 @ u_0) + data.leftover
        unit = (2 * prior.a_0 + len(t)) / (2 * prior.b_0 + misfit)
        arguments = {
            "d": d,
            "y": y * np.sqrt(unit),
            "u_0": u_0 * np.sqrt(unit),
            "a_0": prior.a_0,
            "b_0": prior.b_0 * unit,
            "spare": float(len(t) - len(d)),
            "leftover": data.leftover * unit,
        }
        form = Form(unknown_noise, arguments, scales=1)
        return cls(form, d, origin, axes / np.sqrt(unit), np.array([unit]))

    @property
    def misfit(self) -> float:
        """The sum of squares, in sds, that prior and likelihood have at the chains' start."""
        y, u_0 = self.form.arguments["y"], self.form.arguments["u_0"]
        return float(y @ y + u_0 @ u_0)

    def restore(self, z: Array, scales: Array) -> tuple[Array, Array]:
        """w, shape (..., M), and the scales, shape (..., K), in the user's coordinates."""
        sigma = 1 / np.sqrt(scales.prod(axis=-1, keepdims=True))  # 1 where there is no scale
        step = np.where(self.d < 1, sigma, 1 / np.maximum(self.d, 1)) * z
        w = step @ self.axes.T
        w += self.origin
        return w, scales * self.scale_units

    def log_jacobian(self, scales: Array) -> Array:
        """ln |dw / dz|, up to a constant."""
        return -np.count_nonzero(self.d < 1) / 2 * np.log(scales).sum(axis=-1)
