# %% [markdown]
# # 5. Spot the mistake
#
# **Your formula gives a curve that goes through the data. Is it right?**
#
# Here is a posterior with a mistake in it, drawn over the output of a sound sampler.

# %%
import numpy as np
import pandas as pd

import mcmc
from analytic import fit
from compare import MISTAKES, check_solution, make_mistake, nine_bases, run
from compare.diagnosis.mistakes import NotApplicable
from compare.report import figures

model, x, t = nine_bases(points=20)
draws = mcmc.sample(model, x, t, seed=1)
result = run(model, x, t, claim=make_mistake("data-counted-twice", model, x, t), trace=draws)
figures.overlay(result)

# %% [markdown]
# The mean is fine, and the bands look plausible. Without the sampled lines, few would object.
# The strip is in no doubt, though, and neither is the verdict:

# %%
result

# %% [markdown]
# ## Which side is at fault?
#
# Two answers that differ do not say which is wrong. The **density check** does, and it uses no
# draws. Bayes' theorem, rearranged, reads
#
# $$\ln p(t, w) - \ln p(w \mid t) = \ln p(t).$$
#
# The right side does not depend on $w$. So take PyMC's $\ln p(t, w)$ at a few points, and
# subtract the claimed $\ln p(w \mid t)$. If the claim is right, what is left is one constant, to
# a dozen digits. If that holds and the draws still differ, the sampler is to blame.
#
# ## Which check catches what?
#
# We now make every mistake in the table, in turn. An `x` marks a check that catches it.

# %%
rows = {}
for name in MISTAKES:
    try:
        claim = make_mistake(name, model, x, t)
    except NotApplicable:  # leaving out a prior mean of zero does no harm
        continue
    outcome = run(model, x, t, claim=claim, trace=draws)
    if outcome.judgement.density.statistic is not None:  # else S_N is not even a covariance
        rows[name] = {f.name: "x" if f.passed is False else "" for f in outcome.findings}
pd.DataFrame(rows).T.drop(columns="chain health")

# %% [markdown]
# Several mistakes leave the means alone, so comparing means is not enough. Nor is comparing each
# weight's sd. Keep only the diagonal of $S_N$, and every histogram is perfect:

# %%
diagonal = run(model, x, t, claim=make_mistake("diagonal-only", model, x, t), trace=draws)
figures.marginals(diagonal)

# %% [markdown]
# But a curve is a *sum* of weights, and the variance of a sum depends on their correlations:

# %%
figures.pair(diagonal)

# %% [markdown]
# Only the density check has a mark in every row. It is also far sharper, since it has no Monte
# Carlo error: here it catches an error of one part in ten thousand, which no other check sees.

# %%
exact = fit(model, x, t)
run(model, x, t, claim=(exact.m_N, 1.0001 * exact.S_N), trace=draws)

# %% [markdown]
# ## A student's function
#
# One data set can hide a mistake: with $\beta = 1$, a missing $\beta$ does no harm. So
# `check_solution` tries a function on many problems. It names a mistake only if making that
# mistake reproduces the function's answers. Read the code first. Can you see it?


# %%
def student(Phi, t, alpha, beta):
    S_N = np.linalg.inv(alpha + beta * Phi.T @ Phi)
    return beta * S_N @ Phi.T @ t, S_N


check_solution(student)

# %% [markdown]
# ## Exercises
#
# **1.** This function has *two* mistakes, so no single one explains it. Mend one, and the other
# will be named.


# %%
def twice_wrong(Phi, t, alpha, beta):
    S_N = np.linalg.inv(np.eye(Phi.shape[1]) / alpha + beta * Phi.T @ Phi)
    return S_N @ Phi.T @ t, S_N


check_solution(twice_wrong).explanation

# %% [markdown]
# **2.** Change $S_N$ so that the "overall spread" check passes while the "covariance" check
# fails. (The first sees only the average variance after whitening.)

# %%
my_S_N = exact.S_N.copy()
run(model, x, t, claim=(exact.m_N, my_S_N), trace=draws)
