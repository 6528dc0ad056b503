# %% [markdown]
# # 6. When sampling struggles
#
# **The closed form takes the same time for any Gaussian posterior. Why does a sampler not?**
#
# ## Wider bases, thinner posteriors
#
# Take the nine bumps and 20 points, with $\alpha = 0.1$ and $\beta = 9$. Widen the bumps, and
# neighbours overlap more. The data can then hardly tell one weight from the next: they fix the sum
# of the two, and leave the difference to the prior. The posterior becomes a needle, long in some
# directions and thin in others.

# %%
import numpy as np

from analytic import fit
from compare import nine_bases, race, run, sine_model
from compare.report import figures

SEED = 0  # change it for other data and other draws
model, x, t = nine_bases(points=20, seed=SEED)


def elongation(model):
    """The posterior's longest axis over its shortest. R is the triangle with R^T R = S_N^-1."""
    return np.linalg.cond(fit(model, x, t).R)


for width in (0.1, 0.2, 0.4):
    ratio = elongation(sine_model(width=width))
    print(f"Width {width}: the longest axis is {ratio:.0f} times the shortest")

# %% tags=["check"]
assert np.allclose(model.prior.S_0, np.eye(9) / 0.1) and model.prior.beta == 9
assert (np.diff([elongation(sine_model(width=width)) for width in (0.1, 0.2, 0.4)]) > 0).all()

# %% [markdown]
# A sampler must take steps short enough for the thin direction, or it falls off the ridge. And
# it must take enough of them to travel the long one.
#
# ## A race
#
# - **Metropolis** proposes a random step, in PyMC one weight at a time. A random walk covers
#   distance as the square root of its steps, so its cost grows as the *square* of the ratio above.
# - **NUTS** keeps its momentum, so its cost grows only as the ratio; and it learns the shape of
#   the needle while it tunes.
# - **ADVI** does not sample the posterior at all. It fits a Gaussian with *no* correlations, by
#   optimisation, and draws from that.
#
# Each makes four chains of 5,000 draws, with our usual bumps of width 0.1.

# %% alt="The first draws of four samplers, over the exact ellipses"
entries = race(model, x, t, draws=5000, seed=SEED)
figures.race_paths(entries)

# %% [markdown]
# Metropolis crawls. ADVI sits in the right place, but an upright ellipse that must stay inside a
# tilted one has to be small (PRML 10.1.2). These are two different kinds of failure:

# %% alt="Each sampler's errors in the means and the sds, against draws and against seconds"
figures.race_errors(entries)

# %% [markdown]
# Metropolis is *slow*: its errors do fall, given time. ADVI is *wrong*: the error of its sds is
# a flat line, and no number of draws will lower it.
#
# Yet ADVI's *means* start out better than those of exact draws. That is its fault at work, and no
# virtue. It finds the centre of a Gaussian posterior, and its draws huddle there, so their average
# has little to scatter by. The verdicts are not fooled:

# %%
for entry in entries:
    print(f"{entry.label}: {entry.comparison.verdict}. {entry.comparison.explanation[0]}\n")

# %% tags=["check"]
independent, nuts, metropolis, advi = entries
verdicts = [entry.comparison.verdict for entry in entries]
assert verdicts == ["agree", "agree", "inconclusive", "disagree"]
assert "have not mixed" in metropolis.comparison.explanation[0]
assert "too narrow" in advi.comparison.explanation[0]
assert metropolis.comparison.health.min_ess < nuts.comparison.health.min_ess / 10
assert metropolis.sd_error[-3:].mean() < 0.6 * metropolis.sd_error[:10].mean()
assert metropolis.mean_error[-3:].mean() < 0.6 * metropolis.mean_error[:10].mean()
assert advi.sd_error[10:].min() > 0.4 and np.ptp(advi.sd_error[10:]) < 0.1
assert advi.mean_error[:20].mean() < independent.mean_error[:20].mean()
assert advi.mean_error[-1] < 0.1 and advi.too_narrow

# %% [markdown]
# ## Turning the needle upright
#
# Make the problem much worse, with bumps of width 1, a vague prior ($\alpha = 10^{-10}$) and almost
# no noise ($\beta = 10^6$). Now even NUTS cannot find a step that suits every direction: its
# chains crawl, or do not move at all.

# %%
hard = sine_model(width=1.0, alpha=1e-10, beta=1e6)
as_written = run(hard, x, t, form="textbook", draws=500, seed=SEED)
print(f"The longest axis is {elongation(hard):.0e} times the shortest.")
print(f"{as_written.verdict}. {as_written.explanation[0]}")

# %% [markdown]
# The difficulty lies in the coordinates, not in the problem. The singular value decomposition
# $\Phi = U D V^T$ supplies better ones. With $u = V^T w$, the prior is still round, and the
# $i$-th entry of $U^T t$ depends on $u_i$ alone. The needle now lies along the axes, and a
# sampler need only learn one scale for each.
#
# This is not the closed form in disguise. The rotation comes from $\Phi$ and the prior's shape,
# and the sampler is still left to combine prior and likelihood.

# %%
rotated = run(hard, x, t, form="rotated", draws=500, seed=SEED)
print(f"{rotated.verdict}, with {rotated.health.min_ess:,.0f} effective draws of 2,000")

# %% tags=["check"]
assert (as_written.verdict, rotated.verdict) == ("inconclusive", "agree")
assert as_written.explanation[0].startswith(("The chains have not mixed", "A chain is stuck"))

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **1.** Narrow the bumps until Metropolis earns "agree" with as few draws as below. What has
# happened to the correlations, and to the fitted curve? (`figures.overlay(narrow)` draws it.)

# %%
narrow = run(sine_model(width=0.12), x, t, sampler="metropolis", draws=2000, seed=SEED)
narrow.verdict

# %% tags=["check"]
assert narrow.verdict == "inconclusive"

# %% [markdown] tags=["answer"]
# A width of about 0.05 does it. The bumps then overlap little, so the correlations are weak, and
# one at a time is a fine way to move the weights. The curve still follows the data, with a ripple.
#
# Do not go much further. At 0.025 the sampler is as happy, but the curve falls to zero between the
# bumps: "agree" never meant that the model fits.

# %% tags=["answer"] alt="With narrower bumps the bands agree, and the curve still follows the data"
narrow = run(sine_model(width=0.05), x, t, sampler="metropolis", draws=2000, seed=SEED)
print(narrow.verdict)
figures.overlay(narrow)

# %% tags=["check"]
assert narrow.verdict == "agree"
assert np.abs(np.corrcoef(narrow.draws.w.reshape(-1, 9).T) - np.eye(9)).max() < 0.7
assert np.std(narrow.fit.posterior.predict(x).mean - t) < 0.2
spiky = fit(sine_model(width=0.025), x, t)
between = spiky.predict(np.linspace(1 / 16, 15 / 16, 8)).mean
assert np.abs(between).max() < 0.15 * np.abs(spiky.m_N).max()

# %% [markdown] tags=["exercise"]
# **2.** ADVI gives each weight the sd that it would have if all the others were held fixed,
# $1/\sqrt{(S_N^{-1})_{jj}}$. Here are its sds over the exact ones. What will they be in the rotated
# coordinates? Decide, and then give `run` the option `form="rotated"`.

# %%
wide = sine_model(width=0.15)
exact_sd = fit(wide, x, t).weights.sd
approximate = run(wide, x, t, sampler="advi", seed=SEED)
(np.sqrt(np.diag(approximate.sampled_cov)) / exact_sd).round(2)

# %% tags=["check"]
held_fixed = np.diag(np.linalg.inv(fit(wide, x, t).S_N)) ** -0.5
assert np.allclose(np.sqrt(np.diag(approximate.sampled_cov)), held_fixed, rtol=0.15)

# %% [markdown] tags=["answer"]
# Near 1. The rotated posterior has no correlations, so holding the others fixed changes nothing,
# and ADVI's family contains the answer. What error is left is the optimiser's.

# %% tags=["answer"]
approximate = run(wide, x, t, sampler="advi", form="rotated", seed=SEED)
(np.sqrt(np.diag(approximate.sampled_cov)) / exact_sd).round(2)

# %% tags=["check"]
assert np.allclose(np.sqrt(np.diag(approximate.sampled_cov)), exact_sd, rtol=0.12)
