# %% [markdown]
# # 7. Spot the mistake
#
# **Your formula gives a curve that goes through the data. Is it right?**
#
# We have the nine bumps and 20 points, with $\alpha = 0.1$ and $\beta = 9$. The right posterior has
#
# $$S_N^{-1} = \alpha I + \beta \Phi^T \Phi, \qquad m_N = \beta S_N \Phi^T t.$$
#
# The code below makes one mistake. Its answer is drawn over the output of a sound sampler.

# %% alt="The claimed bands and the sampled ones, with a large difference in the strip below"
import numpy as np
import pandas as pd

import mcmc
from analytic import fit
from compare import MISTAKES, NotApplicable, check_solution, make_mistake, nine_bases, run
from compare.report import figures

SEED = 0  # change it for other data and other draws
model, x, t = nine_bases(points=20, seed=SEED)
Phi, alpha, beta = model.basis(x), 0.1, 9.0

precision = alpha * np.eye(9) + beta * Phi.T @ Phi
shift = beta * Phi.T @ t
for phi, t_n in zip(Phi, t, strict=True):
    precision += beta * np.outer(phi, phi)
    shift += beta * phi * t_n
S_N = np.linalg.inv(precision)
m_N = S_N @ shift

draws = mcmc.sample(model, x, t, draws=5000, seed=SEED)
result = run(model, x, t, claim=(m_N, S_N), trace=draws)
figures.overlay(result)

# %% [markdown]
# The claimed curve goes through the data, and its bands look plausible. Without the sampled lines,
# few would object. But the sampled curve band is wider, and the strip is in no doubt. Find the
# mistake in the code before you open the verdict.

# %% tags=["reveal"]
result

# %% tags=["check"]
assert np.allclose(model.prior.S_0, np.eye(9) / alpha) and model.prior.beta == beta
assert np.abs(Phi @ m_N - t).max() < 0.35
assert (np.diag(Phi @ S_N @ Phi.T) < 0.8 * np.diag(Phi @ result.sampled_cov @ Phi.T)).all()
assert result.verdict == "disagree"
assert [suspect.name for suspect in result.suspects] == ["data-counted-twice"]
assert {finding.name: finding.passed for finding in result.findings}["curve band"] is False

# %% [markdown]
# ## Which side is at fault?
#
# Two answers that differ do not say which is wrong. The **density check** does, and it uses no
# draws. Bayes' theorem, rearranged, reads
#
# $$\ln p(t, w) - \ln p(w \mid t) = \ln p(t).$$
#
# The right side does not depend on $w$. So take PyMC's $\ln p(t, w)$ at a few points, and
# subtract the claimed $\ln p(w \mid t)$. If the claim is right, what is left is one constant, up to
# rounding. If that holds and the draws still differ, the sampler is to blame.
#
# ## Which check catches what?
#
# We now make each known mistake in turn. An `x` marks a check that catches it. All but the first
# of these six checks rest on the draws.

# %%
marks = {}
for name in MISTAKES:
    try:
        claim = make_mistake(name, model, x, t)
    except NotApplicable:  # such as leaving out a prior mean that is zero
        continue
    if np.linalg.eigvalsh(claim[1]).min() > 0:  # otherwise S_N is not even a covariance
        findings = run(model, x, t, claim=claim, trace=draws).findings
        marks[name] = {each.name: "x" if each.passed is False else "" for each in findings}
checks = ["density", "means", "covariance", "overall spread", "curve band", "observation band"]
table = pd.DataFrame(marks).T[checks]
table

# %% tags=["check"]
caught = table == "x"
assert len(table) > 10 and caught["density"].all() and (caught.sum(axis=1) >= 3).mean() > 0.7
assert 3 <= (~caught["means"]).sum() < len(table)

# %% [markdown]
# Most of these mistakes are gross, and fail several checks. But some leave the means alone, so
# comparing means is not enough. Nor is comparing each weight's sd. Keep only the diagonal of $S_N$,
# and every histogram is perfect:

# %% alt="Each weight's histogram matches the claimed density"
exact = fit(model, x, t)
diagonal = run(model, x, t, claim=(exact.m_N, np.diag(np.diag(exact.S_N))), trace=draws)
figures.marginals(diagonal)

# %% [markdown]
# But a curve is a *sum* of weights, and the variance of a sum depends on their correlations:

# %% alt="The draws lie along a tilted line, and the claimed ellipses are upright"
figures.pair(diagonal)

# %% [markdown]
# The density check has a mark in every row, and it is far sharper than the others, since it has no
# Monte Carlo error. Here it catches an error of one part in a thousand, which the draws cannot see.

# %%
slight = run(model, x, t, claim=(exact.m_N, 1.001 * exact.S_N), trace=draws)
{each.name: each.status for each in slight.findings if each.name in checks}

# %% tags=["check"]
assert np.allclose(np.diag(diagonal.sampled_cov), np.diag(exact.S_N), rtol=0.08)
assert diagonal.verdict == slight.verdict == "disagree"
assert {each.name for each in slight.findings if each.passed is False} & {*checks} == {"density"}

# %% [markdown]
# ## A student's function
#
# One data set can hide a mistake: with $\beta = 1$, a missing $\beta$ does no harm. So
# `check_solution` tries a function on many problems. It names a mistake only if making that
# mistake reproduces the function's answers. Read the code first. Can you see it?


# %% tags=["reveal"]
def student(Phi, t, alpha, beta):
    S_N = np.linalg.inv(alpha + beta * Phi.T @ Phi)
    return beta * S_N @ Phi.T @ t, S_N


marked = check_solution(student)
print(*marked.explanation, sep="\n")

# %% tags=["check"]
assert [suspect.name for suspect in marked.suspects] == ["alpha-in-every-entry"]

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **1.** The function `twice_wrong` has *two* mistakes. Find both by reading, and mend it until the
# verdict is "agree". If you are stuck, print `marked.suspects`.


# %%
def twice_wrong(Phi, t, alpha, beta):
    S_N = np.linalg.inv(np.eye(Phi.shape[1]) / alpha + beta * Phi.T @ Phi)
    return S_N @ Phi.T @ t, S_N


marked = check_solution(twice_wrong)
marked.verdict

# %% tags=["check"]
assert marked.verdict == "disagree"
assert {each.name for each in marked.suspects} == {"alpha-as-variance", "beta-missing-from-mean"}

# %% [markdown] tags=["answer"]
# It divides by $\alpha$ where it should multiply, and it leaves $\beta$ out of the mean.


# %% tags=["answer"]
def mended(Phi, t, alpha, beta):
    S_N = np.linalg.inv(alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi)
    return beta * S_N @ Phi.T @ t, S_N


marked = check_solution(mended)
marked.verdict

# %% tags=["check"]
assert marked.verdict == "agree"

# %% [markdown] tags=["exercise"]
# **2.** Make the "covariance" check fail while "overall spread" passes. Write $S_N = L L^T$, and
# claim $L D L^T$ for a diagonal $D$. Whitened by that claim, the draws have the variances $1/d_j$.
# The first check sees each of them, and the second only their average, which should be 1.

# %%
L = np.linalg.cholesky(exact.S_N)
d = np.ones(9)
stretched = run(model, x, t, claim=(exact.m_N, L @ np.diag(d) @ L.T), trace=draws)
{each.name: each.status for each in stretched.findings if each.name in checks}

# %% [markdown] tags=["answer"]
# Any $d$ whose reciprocals average 1 will do, if it is far enough from all ones. The density check
# fails too, of course: it is not fooled by averages.

# %% tags=["answer"]
d = 1 / np.array([1.3, 0.7, 1, 1, 1, 1, 1, 1, 1])
stretched = run(model, x, t, claim=(exact.m_N, L @ np.diag(d) @ L.T), trace=draws)
{each.name: each.status for each in stretched.findings if each.name in checks}

# %% tags=["check"]
passed = {each.name: each.passed for each in stretched.findings}
assert [passed[name] for name in ("covariance", "overall spread", "density")] == [
    False,
    True,
    False,
]
