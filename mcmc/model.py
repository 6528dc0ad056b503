"""The regression as the book writes it: a prior on w (PRML eq. 3.48) and a likelihood (3.10)."""

from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike

from analytic.spec.model import Model
from analytic.spec.prior import KnownNoise, Prior
from analytic.spec.validation import Array

Data = dict[str, Any]


def textbook(data: Data) -> pm.Model:
    with pm.Model() as regression:
        given = {name: pm.Data(name, value) for name, value in data.items()}
        m_0, L_0 = given["m_0"], given["L_0"]  # S_0 = L_0 L_0^T

        if "beta" in given:
            beta = given["beta"]
        else:
            beta = pm.Gamma("beta", alpha=given["a_0"], beta=given["b_0"])
            L_0 = L_0 / pm.math.sqrt(beta)

        w = pm.Normal("w", m_0, L_0) if L_0.ndim == 1 else pm.MvNormal("w", m_0, chol=L_0)
        pm.Normal("t", given["Phi"] @ w, 1 / pm.math.sqrt(beta), observed=given["targets"])
    return regression


def textbook_data(prior: Prior, Phi: Array, t: Array) -> Data:
    L_0 = np.diag(prior.L_0) if prior.is_diagonal else prior.L_0
    data = {"Phi": Phi, "targets": t, "m_0": prior.m_0, "L_0": L_0}
    if isinstance(prior, KnownNoise):
        return data | {"beta": prior.beta}
    return data | {"a_0": prior.a_0, "b_0": prior.b_0}


def build(model: Model, x: ArrayLike, t: ArrayLike) -> pm.Model:
    """The PyMC model of this regression, ready for `pm.sample`. The weights are called "w"."""
    x, t = model.data(x, t)
    return textbook(textbook_data(model.prior, model.basis(x), t))
