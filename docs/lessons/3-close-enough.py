# %% [markdown]
# # 3. How close is close enough?
#
# **The sampled mean of a weight is 0.243, and the exact one is 0.245. Do they agree?**
#
# Nobody can say from those two numbers. A sampled mean is random, so it is never exactly right.
# The question is whether it is further off than chance would put it.
#
# ## Fixed tolerances fail both ways
#
# It is tempting to ask for "within 5%". We can try that rule on draws that are right by
# construction, because they come straight from the exact posterior.

# %%
import numpy as np

import mcmc
from analytic import fit
from compare import check, nine_bases, race
from compare.report import figures

model, x, t = nine_bases(points=20)
exact = fit(model, x, t)
m_N, S_N, sd = exact.m_N, exact.S_N, exact.weights.sd

runs = [exact.sample(4000, seed).reshape(4, 1000, 9) for seed in range(200)]
errors = np.array([w.mean(axis=(0, 1)) - m_N for w in runs])
print(f"'Within 5%' rejects {(np.abs(errors / m_N) > 0.05).any(axis=1).mean():.0%} of right runs")

# %% [markdown]
# A weight near zero has a tiny 5%, however uncertain it is. So try "within 0.1" instead. Now
# the trouble is the other way round: here is a claim whose every mean is wrong, and it passes.

# %%
wrong = m_N + 0.08
many = exact.sample(40_000, seed=1).reshape(4, 10_000, 9)
print("'Within 0.1' accepts it:", np.allclose(many.mean(axis=(0, 1)), wrong, rtol=0, atol=0.1))
print("The verdict:", check(many, mean=wrong, cov=S_N).verdict)

# %% [markdown]
# ## The right unit
#
# The mean of $n$ independent draws has the standard deviation $\text{sd}/\sqrt n$. That is its
# **Monte Carlo error**. It describes our computation, not the world: more draws shrink it, while
# the posterior sd stays as it is. A hundred times as many draws buy one more digit.

# %%
entries = race(model, x, t, runners=["exact", "nuts"])
figures.race_errors(entries)

# %% [markdown]
# A chain's draws are not independent. Its **effective size** is the number of independent draws
# that would give the same error, and it takes the place of $n$. It depends on what is averaged.
# NUTS tends to swing from one side of the mean to the other, which helps a mean; but both sides
# look the same to a variance. So we count the worse of the two.

# %%
draws = mcmc.sample(model, x, t, seed=1)
result = check(draws, mean=m_N, cov=S_N)
print(f"40,000 draws are worth at least {result.health.min_ess:,.0f}")
print("Each mean's error, in Monte Carlo errors:", result.sampling.weight_z.round(1))

# %% [markdown]
# ## Many questions at once
#
# Those scores $z$ should look like draws from a standard normal. "Every $|z|$ below 2" sounds
# fair, but each weight has a 5% chance of failing it, and there are nine.

# %%
z = errors / (sd / np.sqrt(4000))
print(f"'Every |z| below 2' rejects {(np.abs(z) > 2).any(axis=1).mean():.0%} of right runs")
verdicts = [check(w, mean=m_N, cov=S_N).verdict for w in runs]
print(f"The verdict rejects {verdicts.count('disagree')} of {len(runs)}")

# %% [markdown]
# The verdict asks many more questions than nine, about every entry of the covariance too. It
# shares one false-alarm budget of 1% among them all, which puts its limits near 4 and not 2.
#
# ## What "agree" does not say
#
# A test that rarely cries wolf can also sleep through one. So "agree" always comes with its
# **resolution**: how large an error the run could have missed.

# %%
result

# %% [markdown]
# ## Exercises
#
# **1.** Find the smallest factor on $S_N$ that these draws catch. Compare it with the resolution
# above, which is the factor that they would catch 19 times in 20.

# %%
factor = 1.005
check(draws, mean=m_N, cov=factor * S_N).verdict

# %% [markdown]
# **2.** You want to resolve means twice as finely. Work out how many draws that takes, and
# then confirm it.

# %%
draws_in_each_chain = 10_000
longer = mcmc.sample(model, x, t, draws=draws_in_each_chain, seed=2)
check(longer, mean=m_N, cov=S_N).resolution.mean / result.resolution.mean
