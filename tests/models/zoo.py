"""Models as people write them."""

import json
import zipfile

import numpy as np
import pymc as pm

from tests.conftest import SEED

SCHOOL_EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
SCHOOL_SDS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def line_data(N=30, seed=SEED):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 5, N)
    return x, 1 + 2 * x + rng.normal(0, 0.7, N)


def line(x, y):
    with pm.Model() as model:
        a, b = pm.Normal("a", 0, 10), pm.Normal("b", 0, 5)
        pm.Normal("y", a + b * x, pm.HalfNormal("sigma", 2), observed=y)
    return model


def eight_schools(centred):
    with pm.Model(coords={"school": list("ABCDEFGH")}) as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        if centred:
            theta = pm.Normal("theta", mu, tau, dims="school")
        else:
            z = pm.Normal("z", dims="school")
            theta = pm.Deterministic("theta", mu + tau * z, dims="school")
        pm.Normal("y", theta, SCHOOL_SDS, observed=SCHOOL_EFFECTS, dims="school")
    return model


def group_data(groups=6, each=5, seed=SEED):
    rng = np.random.default_rng(seed)
    g = np.repeat(np.arange(groups), each)
    x = rng.normal(size=len(g))
    return g, x, 3 + rng.normal(0, 1, groups)[g] + 0.5 * x + rng.normal(0, 0.6, len(g))


def grouped(g, x, y, centred=True):
    with pm.Model() as model:
        mu, b = pm.Normal("mu", 0, 10), pm.Normal("b", 0, 5)
        tau, sigma = pm.HalfNormal("tau", 2), pm.Exponential("sigma", 1)
        if centred:
            a = pm.Normal("a", mu, tau, shape=len(set(g)))
        else:
            a = pm.Deterministic("a", mu + tau * pm.Normal("z", shape=len(set(g))))
        pm.Normal("y", a[g] + b * x, sigma, observed=y)
    return model


def _unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read(archive.namelist()[0]))


def posteriordb(shared, name):
    """One of posteriordb's models, and Stan's reference draws by name: (chain, draw, ...)."""
    folder = shared / "posteriordb"
    data = {key: np.array(value) for key, value in _unzipped(folder / f"{name}.json.zip").items()}
    chains = _unzipped(next(folder.glob(f"{name}-*.draws.json.zip")))
    columns = {}
    for label in chains[0]:
        columns.setdefault(label.split("[")[0], []).append([chain[label] for chain in chains])
    draws = {key: np.stack(parts, axis=-1) for key, parts in columns.items()}
    draws = {key: v[..., 0] if v.shape[-1] == 1 else v for key, v in draws.items()}
    if name == "eight_schools":
        return eight_schools(centred=True), draws
    with pm.Model() as model:
        if name == "sblri":
            beta = pm.Normal("beta", 0, 10, shape=5)
            pm.Normal("y", data["X"] @ beta, pm.HalfNormal("sigma", 10), observed=data["y"])
        elif name == "kidiq":
            beta = pm.Flat("beta", shape=2)
            mean = beta[0] + beta[1] * data["mom_iq"]
            pm.Normal("y", mean, pm.HalfCauchy("sigma", 2.5), observed=data["kid_score"])
        else:
            alpha = pm.Normal("alpha", data["pmualpha"], data["psalpha"])
            beta = pm.Normal("beta", data["pmubeta"], data["psbeta"])
            pm.Normal("y", alpha + beta * data["x"], pm.HalfFlat("sigma"), observed=data["y"])
    return model, draws
