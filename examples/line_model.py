"""A straight line as people write it in PyMC. Try: crosscheck model examples/line_model.py"""

import numpy as np
import pymc as pm

rng = np.random.default_rng(1)
dose = rng.uniform(0, 10, 40)
response = 3 + 0.8 * dose + rng.normal(0, 1.5, 40)

with pm.Model() as model:
    intercept = pm.Normal("intercept", 0, 10)
    slope = pm.Normal("slope", 0, 5)
    sigma = pm.HalfNormal("sigma", 5)
    pm.Normal("response", intercept + slope * dose, sigma, observed=response)
    idata = pm.sample(draws=2000, chains=4)

print(idata.posterior["slope"].mean())
