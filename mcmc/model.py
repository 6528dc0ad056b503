"""The regression in PyMC as the book writes it: one function for each prior.

These are the very models that are sampled. The prior's covariance is S_0 = L_0 L_0^T.
"""

import pymc as pm
from numpy.typing import ArrayLike

from analytic.model import Model
from analytic.prior import KnownNoise, Prior
from analytic.validation import Array
from mcmc.graph import Form


def known_noise(Phi: Array, t: Array, m_0: Array, L_0: Array, beta: float) -> pm.Model:
    """PRML eqs. 3.48 and 3.10."""
    with pm.Model() as regression:
        w = gaussian("w", m_0, L_0)
        pm.Normal("t", mu=Phi @ w, sigma=1 / pm.math.sqrt(beta), observed=t)
    return regression


def unknown_noise(Phi: Array, t: Array, m_0: Array, L_0: Array, a_0: float, b_0: float) -> pm.Model:
    """PRML exercise 3.12, eq. 3.112."""
    with pm.Model() as regression:
        beta = pm.Gamma("beta", alpha=a_0, beta=b_0)
        sigma = 1 / pm.math.sqrt(beta)
        w = gaussian("w", m_0, sigma * L_0)
        pm.Normal("t", mu=Phi @ w, sigma=sigma, observed=t)
    return regression


def gaussian(name: str, mean: Array, L: Array) -> Array:
    """N(mean, L L^T). A diagonal L comes as a vector of sds, which is quicker to sample."""
    if L.ndim == 1:
        return pm.Normal(name, mu=mean, sigma=L)
    return pm.MvNormal(name, mu=mean, chol=L)


def textbook(prior: Prior, Phi: Array, t: Array) -> Form:
    """The function above that suits this prior, with its arguments."""
    L_0 = prior.L_0.diagonal() if prior.is_diagonal else prior.L_0
    arguments = {"Phi": Phi, "t": t, "m_0": prior.m_0, "L_0": L_0}
    if isinstance(prior, KnownNoise):
        return Form(known_noise, arguments | {"beta": prior.beta}, scales=0)
    return Form(unknown_noise, arguments | {"a_0": prior.a_0, "b_0": prior.b_0}, scales=1)


def build(model: Model, x: ArrayLike, t: ArrayLike) -> pm.Model:
    """The PyMC model of this regression, ready for `pm.sample`.

    Its variables are "w", of shape (M,), and the noise precision "beta" if that is unknown.
    Raises InputError for the same data as `analytic.fit`.
    """
    x, t = model.data(x, t)
    return textbook(model.prior, model.basis(x), t).model()
