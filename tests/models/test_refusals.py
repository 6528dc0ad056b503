"""What has no exact answer is refused, by naming the variable and the reason."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

from analytic import InputError
from compare import exact_posterior
from tests.models import zoo

x, y = zoo.line_data()
g = np.arange(len(x)) % 3


def observe(mean, sd=1.0, data=y, **options):
    pm.Normal("y", mean, sd, observed=data, **options)


def noise():
    return pm.HalfNormal("sigma")


def improper_group_sd(a, b):
    tau = pm.HalfFlat("tau")
    pm.Potential("jeffreys", -pt.log(tau))
    observe(pm.Normal("effect", a, tau, shape=3)[g] + b * x)


def nested_bounds(a, b):
    s = noise()
    observe(a + b * x + pm.Normal("effect", 0, pm.Uniform("tau", 0, s), shape=3)[g], s)


def line_at(name):
    return pt.exp(-(((x - pm.Uniform(name, 0.0, 5.0)) / 0.05) ** 2))


CASES = {
    "6 of its numbers.*'c' enters the mean of 'y' nonlinearly": lambda a, b: observe(
        a + pt.exp(pm.Normal("c", shape=6))[g]
    ),
    "more peaks along 'c' and 'd'": lambda a, b: observe(a * line_at("c") + b * line_at("d")),
    "several separate peaks|degenerate": lambda a, b: observe(
        a + (3 * b) ** 2 * x + pm.Normal("e", 0, pm.HalfNormal("tau"), shape=3)[g], noise()
    ),
    "'tau' shrinks beyond the reach of double precision": lambda a, b: observe(
        pm.Normal("e", a, pm.Gamma("tau", 0.1, 1), shape=3)[g], 5.0
    ),
    "uses a Minibatch": lambda a, b: observe(a, data=pm.Minibatch(y, batch_size=5)),
    "'y' has a StudentT likelihood": lambda a, b: pm.StudentT("y", 4, mu=a + b * x, observed=y),
    "6 of its numbers.*'c' has a Laplace prior": lambda a, b: observe(
        a + pm.Laplace("c", 0, 1, shape=6)[g]
    ),
    "6 of its numbers.*'c' sets the spread of 'y'": lambda a, b: observe(
        a, pt.exp(pm.Normal("c", shape=6))[g]
    ),
    "'k' is discrete": lambda a, b: observe(a + b * x * pm.Bernoulli("k", 0.5)),
    "'c' enters the Potential 'p'": lambda a, b: pm.Potential("p", -(pm.Normal("c", shape=6) ** 4)),
    "improper.*'d'": lambda a, b: observe(pm.Flat("c") + pm.Flat("d") + b * x, noise()),
    "improper.*'unused'": lambda a, b: (pm.Flat("unused"), observe(a + b * x)),
    "improper.*'tau' shrinks": improper_group_sd,
    "improper.*'s' grows": lambda a, b: observe(a, pm.HalfFlat("s"), data=[1.0]),
    "improper.*'sigma' shrinks": lambda a, b: observe(a + b * x, noise(), data=1 + 2 * x),
    "periodic": lambda a, b: observe(a + b * pt.sin(pm.HalfNormal("omega") * x)),
    "Minibatch": lambda a, b: observe(a + b * x, total_size=1000),
    "hold NaN": lambda a, b: observe(a + b * np.where(g == 0, np.nan, x)),
    "sd or covariance of 'y'": lambda a, b: observe(a + b * x, -1.0),
    "range of 'tau' depends on 'sigma'": nested_bounds,
    "602 weights, over the limit": lambda a, b: pm.Normal("w", shape=600),
    "100,000 observations but 10,000,000,000 likelihood terms": lambda a, b: observe(
        a + b * np.zeros(100_000), data=np.zeros((100_000, 1))
    ),
}


@pytest.mark.parametrize("reason", CASES)
def test_refused(reason):
    with pm.Model() as model:
        CASES[reason](pm.Normal("a"), pm.Normal("b"))
    with pytest.raises(InputError, match=reason):
        exact_posterior(model)


def test_something_else_is_refused():
    with pytest.raises(InputError, match="not dict"):
        exact_posterior({})


def test_a_prior_that_pymc_cannot_evaluate_is_not_called_improper():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("a"), pm.HalfNormal("s", -1.0), observed=[1.0, 2.0])
    with pytest.raises(InputError, match="log prior for 's' is not finite"):
        exact_posterior(model)
