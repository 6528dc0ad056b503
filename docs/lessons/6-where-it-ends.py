# %% [markdown]
# # 6. Where the closed form ends
#
# **If there is an exact answer, why would anyone sample?**
#
# Because the exact answer belongs to one model. We will loosen that model twice. The closed form
# survives the first change, and not the second.
#
# ## Unknown noise
#
# So far we have claimed to know $\beta = 9$. That is a noise sd of 0.33, and the data were made
# with 0.1. Closed form and sampler agreed all the same: they solved the same wrong model.

# %%
import logging

import numpy as np
import pymc as pm

from analytic import Model, NormalGamma, fit
from compare import Fit, nine_bases, run
from compare.checks.bands import sampled_bands
from compare.report import figures
from compare.report.figures.style import SAMPLED_LINE, legend
from compare.teaching.examples import true_curve

logging.getLogger("pymc").setLevel(logging.ERROR)
known, x, t = nine_bases(points=51)
Fit(fit(known, x, t), x, t).goodness.sentence

# %% [markdown]
# So let the data speak about $\beta$ too. Give it a Gamma prior, and scale the prior on the
# weights by it: $w \mid \beta \sim N(m_0, S_0/\beta)$. This **Normal-Gamma** prior has the same
# shape in $(w, \beta)$ as the likelihood, so we can complete the square once more (PRML exercise
# 3.12). Averaging over $\beta$ turns each Gaussian prediction into a Student-t.

# %%
unknown = Model(known.basis, NormalGamma(np.zeros(9), 100 * np.eye(9), a_0=1, b_0=0.01))
result = run(unknown, x, t, seed=1)
print(result.verdict, "|", result.fit.goodness.sentence)
figures.overlay(result)

# %% [markdown]
# ## Outliers
#
# Now spoil four of the readings. Gaussian noise charges for the *square* of an error, so it will
# bend the whole curve, and widen every band, to come a little nearer to them.

# %%
spoiled = t.copy()
spoiled[np.argsort(x)[[11, 13, 36, 38]]] += [-2.5, -2.0, 2.5, 2.0]
gaussian = run(unknown, x, spoiled, seed=1)
gaussian.verdict

# %% [markdown]
# The verdict is still "agree", and rightly so: this *is* that model's posterior. It is the model
# that we should change. Student-t **noise** has heavy tails, and lets a far point be far.
#
# But its log likelihood is a sum of terms $\ln(1 + r_n^2/\nu\sigma^2)$, which is no quadratic in
# $w$. There is no square to complete, and no prior will bring one back. In PyMC, the change is
# one word.

# %%
with pm.Model():
    w = pm.Normal("w", 0, 1, shape=9)
    sigma = pm.HalfNormal("sigma", 0.5)
    pm.StudentT("t", nu=3, mu=known.basis(x) @ w, sigma=sigma, observed=spoiled)
    robust = pm.sample(1000, chains=4, cores=1, random_seed=1, progressbar=False)

grid = gaussian.fit.grid
curves = robust.posterior["w"].values.reshape(-1, 9)
mean, band, _ = sampled_bands(known.basis(grid), curves, beta=None)

figure = figures.fit_bands(gaussian.fit)
ax = figure.axes[0]
ax.plot(grid, mean, label="Student-t noise: sampled mean", **SAMPLED_LINE)
ax.plot(grid, band.T, label="Student-t noise: 95% curve band", **SAMPLED_LINE | {"linestyle": ":"})
figure.legends.clear()
legend(figure, [ax], columns=2)
figure

# %%
for name, curve in (("Gaussian", gaussian.bands.curve.mean), ("Student-t", mean)):
    print(f"{name} noise: worst error of the mean {np.abs(curve - true_curve(grid)).max():.2f}")

# %% [markdown]
# The two differ, and that is no failed check. They answer different questions, so there is
# nothing to check one against. Here sampling gives the better answer, and the only one.
#
# What the earlier lessons bought is trust. We have seen the sampler reproduce an exact answer,
# to a stated resolution, on the nearest model that has one. That is the way to meet any new
# model: find its solvable neighbour, check there, and then take the step.
#
# ## Exercises
#
# **1.** With unknown noise, $S_N$ is not the covariance of $w$. The claim below confuses the
# two. Read off the factor that is named, and derive it from `exact.a_N` and `exact.b_N`.

# %%
exact = result.fit.posterior
run(unknown, x, t, claim=(exact.m_N, exact.cov), trace=result.draws).suspects

# %% [markdown]
# **2.** A confident prior on the noise is known noise again. Choose `a_0`, `b_0` and `S_0` so
# that draws from the Normal-Gamma model agree with the closed form for $\alpha = 0.1$ and
# $\beta = 9$. (The prior mean of $\beta$ is $a_0/b_0$.)

# %%
mine = NormalGamma(np.zeros(9), S_0=np.eye(9), a_0=1, b_0=1)
run(known, x, t, trace=run(Model(known.basis, mine), x, t, seed=1).draws.w).verdict
