# %% [markdown]
# # 3. The same model in PyMC
#
# **Suppose that we could not complete the square. Could we still find the posterior?**
#
# Bayes' theorem gives the posterior up to a constant: prior times likelihood. We can evaluate
# that product at any $w$. Markov chain Monte Carlo (MCMC) needs nothing more. It wanders through
# the space of weights so that, in the long run, the time it spends in each region is that
# region's posterior probability. [The next lesson](4-how-mcmc-works.html) shows how.
#
# So we only *state* the model,
#
# $$w \sim \mathcal{N}(m_0, S_0), \qquad t \sim \mathcal{N}(\Phi w, \beta^{-1} I),$$
#
# and here is the whole of it in PyMC:

# %%
import inspect

import arviz as az
import numpy as np
import pymc as pm
from IPython.display import Code

import mcmc
from analytic import fit
from compare import check, nine_bases, run
from compare.report import figures

SEED = 0  # change it for other data and other draws
Code(inspect.getsource(mcmc.known_noise), language="python")

# %% [markdown]
# One statement is the prior (eq. 3.48), where `gaussian` is PyMC's normal distribution with the
# covariance $S_0 = L_0 L_0^T$, and one is the likelihood (eq. 3.10). PyMC's `Normal` takes a
# standard deviation, so the precision goes in as $1/\sqrt{\beta}$. Neither $m_N$ nor $S_N$ appears
# anywhere. That independence is what will make agreement worth something.
#
# ## Sampling
#
# From here on we use a harder example: the same nine bumps, but 20 points, a vague prior
# ($m_0 = 0$ and $S_0 = I/\alpha$ with $\alpha = 0.1$) and $\beta = 9$.
#
# We run four chains of NUTS, a sampler that follows the gradient of the log density, as a puck
# would slide over its surface. Each chain starts somewhere else, tunes itself, and then makes
# 10,000 draws.

# %%
model, x, t = nine_bases(points=20, seed=SEED)
draws = mcmc.sample(model, x, t, seed=SEED)
summary = az.summary(draws.idata, round_to=3)[["mean", "sd", "ess_bulk", "r_hat"]]
summary

# %% tags=["check"]
source = inspect.getsource(mcmc.known_noise)
assert "L_0" in source and "1 / pm.math.sqrt(beta)" in source
assert "m_N" not in source and "S_N" not in source
assert np.allclose(model.prior.S_0, np.eye(9) / 0.1) and model.prior.beta == 9
assert draws.w.shape == (4, 10_000, 9)
assert summary["r_hat"].max() < 1.01 and summary["ess_bulk"].min() > 4000

# %% [markdown]
# `r_hat` compares the chains with each other, and is near 1 when they have forgotten where they
# started. `ess_bulk` is how many independent draws these correlated ones are worth; it can
# exceed their number, for a reason that lesson 5 gives. Both say that the sampler is healthy.
# Neither says that it is *right*; but here we know the answer.

# %%
posterior = fit(model, x, t)
posterior

# %% [markdown]
# ## The draws fill the ellipse
#
# Take the two most correlated weights. Their exact posterior is a tilted ellipse, because
# neighbouring bumps overlap: raise one and lower the other, and the curve hardly changes. The
# sampler was never told about this ellipse. Watch it appear.

# %% alt="20, 200 and 2,000 draws of two weights, over the exact ellipses"
result = run(model, x, t, trace=draws)
figure = figures.canvas(12, 5)
for ax, count in zip(figure.subplots(1, 3, sharex=True, sharey=True), (20, 200, 2000), strict=True):
    figures.pair(result, ax, draws=count)
figure

# %% tags=["check"]
correlation = posterior.S_N / np.outer(posterior.weights.sd, posterior.weights.sd) - np.eye(9)
i, j = np.unravel_index(np.abs(correlation).argmax(), (9, 9))
assert abs(i - j) == 1 and correlation[i, j] < -0.6

# %% [markdown]
# Each weight alone has a Gaussian posterior, and each histogram has found it:

# %% alt="A histogram of each weight, under its exact density"
figures.marginals(result)

# %% [markdown]
# ## From draws to predictions
#
# Every draw of $w$ is a whole curve. At each $x$, the middle 95% of those curves is the curve
# band. Add noise to each, and the middle 95% is the new-observation band. There is no formula
# to derive, only sorting; and that is why sampling carries over to models that have no formula.

# %% alt="Exact and sampled bands on top of each other, and their difference below"
figures.overlay(result)

# %% [markdown]
# The lines lie on top of each other, but the eye would miss a small difference. The strip below
# them magnifies it, in units of the error that chance alone would cause. That unit is what the
# verdict rests on, and [lesson 5](5-close-enough.html) is about it.

# %%
result

# %% tags=["check"]
assert result.verdict == "agree"

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **1.** The PyMC model below is meant to have $\alpha = 0.1$ and $\beta = 9$. Its chains are
# healthy, and yet the verdict is "disagree". Read the explanation, and mend the model. (A
# precision $\lambda$ is the sd $1/\sqrt{\lambda}$.)

# %%
with pm.Model():
    w = pm.Normal("w", mu=0, sigma=1 / np.sqrt(0.1), shape=9)
    pm.Normal("t", mu=model.basis(x) @ w, sigma=9, observed=t)
    my_trace = pm.sample(5000, chains=4, nuts_sampler="nutpie", random_seed=SEED, progressbar=False)

mine = run(model, x, t, trace=my_trace)
print(mine.verdict, *mine.explanation, sep="\n")

# %% tags=["check"]
assert mine.verdict == "disagree" and not mine.health.problems
assert "beta-as-sd" in [suspect.name for suspect in mine.suspects]

# %% [markdown] tags=["answer"]
# The noise's `sigma` was given the precision. It should be $1/\sqrt{9}$.

# %% tags=["answer"]
with pm.Model():
    w = pm.Normal("w", mu=0, sigma=1 / np.sqrt(0.1), shape=9)
    pm.Normal("t", mu=model.basis(x) @ w, sigma=1 / np.sqrt(9), observed=t)
    my_trace = pm.sample(5000, chains=4, nuts_sampler="nutpie", random_seed=SEED, progressbar=False)

mine = run(model, x, t, trace=my_trace)
mine.verdict

# %% tags=["check"]
assert mine.verdict == "agree"

# %% [markdown] tags=["exercise"]
# **2.** Keep only the first `length` draws of each chain. How short can the chains be before the
# verdict stops being "agree"? Guess first. What does it become, and why?

# %%
length = 2000
shortened = check(draws.w[:, :length], mean=posterior.m_N, cov=posterior.S_N)
shortened.verdict

# %% tags=["check"]
assert shortened.verdict == "agree"

# %% [markdown] tags=["answer"]
# Below about 300 draws a chain it becomes "inconclusive"; the very length depends on the draws. A
# verdict takes 400 effective draws, of each weight and of its square, and an R-hat of at most 1.01.
# With less, the Monte Carlo standard errors cannot be trusted, and too little evidence is no
# evidence of a fault.
#
# If you tried many lengths, you may have met a "disagree" on the way. That is a false alarm. Any
# test of random draws has some, here up to one in a hundred, and each try is another chance of one.

# %% tags=["answer"]
lengths = (50, 100, 200, 300, 400, 600, 1000)
verdicts = [check(draws.w[:, :n], mean=posterior.m_N, cov=posterior.S_N).verdict for n in lengths]
dict(zip(lengths, verdicts, strict=True))

# %% tags=["check"]
from compare.checks.chains import MAX_RHAT, MIN_ESS
from compare.findings import NOMINAL_FALSE_ALARMS

assert verdicts[:2] == ["inconclusive"] * 2 and verdicts[-1] == "agree"
assert (MIN_ESS, MAX_RHAT) == (400, 1.01) and NOMINAL_FALSE_ALARMS <= 0.01
