"""The eight schools (Rubin, 1981), in the form that traps NUTS and in the form that does not."""

import numpy as np
import pymc as pm

effects = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
standard_errors = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def centred() -> pm.Model:
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        theta = pm.Normal("theta", mu, tau, shape=8)
        pm.Normal("y", theta, standard_errors, observed=effects)
    return model


def non_centred() -> pm.Model:
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=8))
        pm.Normal("y", theta, standard_errors, observed=effects)
    return model
