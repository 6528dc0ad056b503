# %% [markdown]
# # 4. When sampling struggles
#
# **The closed form takes the same time for any Gaussian posterior. Why does a sampler not?**
#
# ## Wider bases, thinner posteriors
#
# Widen the bumps, and neighbours overlap more. The data can then hardly tell one weight from the
# next: they fix the sum of the two, and leave the difference to the prior. The posterior becomes
# a needle, long in some directions and thin in others.

# %%
import numpy as np

from analytic import GaussianBasis, KnownNoise, Model, fit
from compare import nine_bases, race, run
from compare.report import figures

_, x, t = nine_bases(points=20)


def bumps(width, alpha=0.1, beta=9.0):
    basis = GaussianBasis(np.linspace(0, 1, 9), width)
    return Model(basis, KnownNoise.isotropic(9, alpha, beta))


for width in (0.05, 0.1, 0.2, 0.4):
    ratio = np.linalg.cond(fit(bumps(width), x, t).R)
    print(f"width {width}: the longest axis is {ratio:.0f} times the shortest")

# %% [markdown]
# A sampler must take steps short enough for the thin direction, or it falls off the ridge. And
# it must take enough of them to travel the long one.
#
# ## A race
#
# - **Metropolis** proposes a random step in one weight at a time. A random walk covers distance
#   as the square root of its steps, so its cost grows as the *square* of the ratio above.
# - **NUTS** keeps its momentum, so its cost grows only as the ratio; and it learns the shape of
#   the needle while it tunes.
# - **ADVI** does not sample the posterior at all. It fits a Gaussian with *no* correlations, by
#   optimisation, and draws from that.

# %%
entries = race(bumps(0.1), x, t)
figures.race_paths(entries)

# %% [markdown]
# Metropolis crawls. ADVI sits in the right place, but an upright ellipse that must stay inside a
# tilted one has to be small (PRML 10.1.2). These are two different kinds of failure:

# %%
figures.race_errors(entries)

# %% [markdown]
# Metropolis is *slow*: its errors do fall, given time. ADVI is *wrong*: the error of its sds is
# a flat line, and no number of draws will lower it. The verdicts tell the two apart.

# %%
for entry in entries:
    print(f"{entry.label}: {entry.comparison.verdict}. {entry.comparison.explanation[0]}\n")

# %% [markdown]
# ## Turning the needle upright
#
# Make the problem much worse, with wide bumps, a vague prior and almost no noise. Now even NUTS
# cannot find a step that suits every direction.

# %%
hard = bumps(1.0, alpha=1e-10, beta=1e6)
print(f"ratio {np.linalg.cond(fit(hard, x, t).R):.0g}")
run(hard, x, t, form="textbook", draws=1000, seed=1)

# %% [markdown]
# The difficulty lies in the coordinates, not in the problem. The singular value decomposition
# $\Phi = U D V^T$ supplies better ones. With $u = V^T w$, the prior is still round, and the
# $i$-th entry of $U^T t$ depends on $u_i$ alone. The needle now lies along the axes, and a
# sampler need only learn one scale for each.
#
# This is not the closed form in disguise. The rotation comes from $\Phi$ and the prior's shape,
# and the sampler is still left to combine prior and likelihood.

# %%
run(hard, x, t, form="rotated", draws=1000, seed=1)

# %% [markdown]
# ## Exercises
#
# **1.** Narrow the bumps until Metropolis earns "agree" with these draws. What has happened to
# the correlations, and to the fitted curve?

# %%
run(bumps(0.1), x, t, sampler="metropolis", draws=3000, seed=1).verdict

# %% [markdown]
# **2.** Predict what the rotation does to ADVI's sds. Then change the form to `"rotated"`. The
# ratios below should be 1.

# %%
run(bumps(0.15), x, t, sampler="advi", form="textbook", seed=1).sampling.sd_ratio.round(2)
