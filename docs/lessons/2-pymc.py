# %% [markdown]
# # 2. The same model in PyMC
#
# **Suppose that we could not complete the square. Could we still find the posterior?**
#
# Bayes' theorem gives the posterior up to a constant: prior times likelihood. We can evaluate
# that product at any $w$. Markov chain Monte Carlo (MCMC) needs nothing more. It wanders through
# the space of weights so that, in the long run, the time it spends in each region is that
# region's posterior probability.
#
# So we only *state* the model. Here is the whole of it, for known noise and for unknown:

# %%
import inspect

import arviz as az
from IPython.display import Code

import mcmc
from analytic import fit
from compare import check, nine_bases, run
from compare.report import figures
from mcmc.model import textbook

Code(inspect.getsource(textbook), language="python")

# %% [markdown]
# The last two statements are the prior (eq. 3.48) and the likelihood (eq. 3.10). PyMC's `Normal`
# takes a standard deviation, so the precision goes in as $1/\sqrt\beta$. Neither $m_N$ nor $S_N$
# appears anywhere. That independence is what will make agreement worth something.
#
# ## Sampling
#
# We run four chains of NUTS, a sampler that follows the gradient of the log density, as a puck
# would slide over its surface. Each chain starts somewhere else, tunes itself, and then draws.

# %%
model, x, t = nine_bases(points=20)
draws = mcmc.sample(model, x, t, seed=1)
az.summary(draws.idata)[["mean", "sd", "ess_bulk", "r_hat"]]

# %% [markdown]
# `r_hat` compares the chains with each other, and is near 1 when they have forgotten where they
# started. `ess_bulk` is how many independent draws these correlated ones are worth. Both say
# that the sampler is healthy. Neither says that it is *right*; but here we know the answer.

# %%
posterior = fit(model, x, t)
posterior

# %% [markdown]
# ## The draws fill the ellipse
#
# Take the two most correlated weights. Their exact posterior is a tilted ellipse, because
# neighbouring bumps overlap: raise one and lower the other, and the curve hardly changes. The
# sampler was never told about this ellipse. Watch it appear.

# %%
result = run(model, x, t, trace=draws)
figure = figures.canvas(12, 5)
for ax, count in zip(figure.subplots(1, 3, sharex=True, sharey=True), (20, 200, 2000), strict=True):
    figures.pair(result, ax, draws=count)
figure

# %% [markdown]
# Each weight alone has a Gaussian posterior, and each histogram has found it:

# %%
figures.marginals(result)

# %% [markdown]
# ## From draws to predictions
#
# Every draw of $w$ is a whole curve. At each $x$, the middle 95% of those curves is the curve
# band. Add noise to each, and the middle 95% is the new-observation band. There is no formula
# to derive, only sorting; and that is why sampling carries over to models that have no formula.

# %%
figures.overlay(result)

# %% [markdown]
# The lines lie on top of each other, but so would lines that differed by 3%. The strip below
# magnifies the difference, in units of the error that chance alone would cause. The next lesson
# is about that unit. It is what the verdict rests on:

# %%
result

# %% [markdown]
# ## Exercises
#
# **1.** Write the model yourself, with `pm.Normal` for `"w"` and for the targets, where
# `Phi = model.basis(x)`. Pass what `pm.sample()` returns as the trace, in place of `draws`. Then
# pass `model.prior.beta` as the noise's `sigma`, and see what the verdict makes of that.

# %%
my_trace = draws
run(model, x, t, trace=my_trace).verdict

# %% [markdown]
# **2.** How short can the chains be before the verdict stops being "agree"? Guess first. What
# does it become, and why is that not "disagree"?

# %%
length = 2000
check(draws.w[:, :length], mean=posterior.m_N, cov=posterior.S_N)
