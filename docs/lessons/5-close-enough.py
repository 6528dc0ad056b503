# %% [markdown]
# # 5. How close is close enough?
#
# **The sampled mean of a weight is 0.243, and the exact one is 0.245. Do they agree?**
#
# Nobody can say from those two numbers. A sampled mean is random, so it is never exactly right.
# The question is whether it is further off than chance would put it. Our example is again the nine
# bumps and 20 points, with $\alpha = 0.1$ and $\beta = 9$.
#
# ## Fixed tolerances fail both ways
#
# It is tempting to ask for "every mean within 5%". We can try that rule on runs of 1,000 draws that
# are right by construction, because they come straight from the exact posterior.

# %%
import numpy as np

import mcmc
from analytic import fit
from compare import check, nine_bases, race
from compare.report import figures

SEED = 0  # change it for other data and other draws
rng = np.random.default_rng(SEED)
model, x, t = nine_bases(points=20, seed=SEED)
exact = fit(model, x, t)
m_N, S_N, sd = exact.m_N, exact.S_N, exact.weights.sd

n = 1000
errors = np.array([exact.sample(n, rng).mean(axis=0) - m_N for _ in range(2000)])  # a row a run
rejected = (np.abs(errors / m_N) > 0.05).any(axis=1).mean()
print(f"'Within 5%' rejects {rejected:.0%} of right runs")

# %% tags=["check"]
assert np.allclose(model.prior.S_0, np.eye(9) / 0.1) and model.prior.beta == 9
assert rejected > 0.5

# %% [markdown]
# It rejects most of them. A weight near zero has a tiny 5%, however uncertain it is. So try
# "within 0.1" instead. Now the trouble is the other way round: here is a claim whose every mean is
# wrong, and it passes.

# %%
wrong = m_N + 0.05
many = exact.sample(40_000, rng).reshape(4, 10_000, 9)
accepted = np.allclose(many.mean(axis=(0, 1)), wrong, rtol=0, atol=0.1)
verdict = check(many, mean=wrong, cov=S_N).verdict
print(f"'Within 0.1' accepts it: {accepted}. The verdict: {verdict}")

# %% tags=["check"]
assert accepted and verdict == "disagree"

# %% [markdown]
# ## The right unit
#
# The mean of $n$ independent draws has the standard deviation $\text{sd}/\sqrt{n}$. That is its
# **Monte Carlo error**. It describes our computation, not the world: more draws shrink it, while
# the posterior sd stays as it is. A hundred times as many draws buy one more digit.

# %% alt="The errors of exact draws and of NUTS fall along the line of one over root n"
entries = race(model, x, t, seed=SEED, runners=["exact", "nuts"])
figures.race_errors(entries)

# %% tags=["check"]
assert np.allclose(errors.std(axis=0), sd / np.sqrt(n), rtol=0.08)
for entry in entries:
    assert 0.3 < np.median(entry.mean_error * np.sqrt(entry.counts)) < 3

# %% [markdown]
# A chain's draws are not independent, so their effective size (lesson 4) takes the place of $n$.
# It depends on what is averaged. NUTS tends to swing from one side of the mean to the other, which
# helps a mean; but both sides look the same to a variance. So we count the worse of the two.

# %%
draws = mcmc.sample(model, x, t, seed=SEED)
result = check(draws, mean=m_N, cov=S_N)
print(f"40,000 draws are worth at least {result.health.min_ess:,.0f}")

# %% tags=["check"]
import arviz as az

first = draws.w[..., 0] - m_N[0]
assert az.ess(first, method="mean") > az.ess(first**2, method="mean")
assert result.health.min_ess < 40_000

# %% [markdown]
# ## Many questions at once
#
# Divide an error by its Monte Carlo error, and you have a score $z$. For right draws, each score
# alone is standard normal, so "every $|z|$ below 1.96" sounds fair. But each has a 5% chance of
# failing, and there are nine. Were they independent, $1 - 0.95^9 = 37\%$ of right runs would fail.
#
# They are not independent. The weights are correlated, so their errors are too, and they tend to
# fail together: fewer runs are rejected, though still far more than 5%. We can undo the
# correlation. Write $S_N = L L^T$; then $L^{-1}(w - m_N)$ is nine *independent* standard normals.
# This is called **whitening**.

# %%
z = errors / (sd / np.sqrt(n))
white_z = np.linalg.solve(np.linalg.cholesky(S_N), errors.T).T * np.sqrt(n)

failing = (np.abs(z) > 1.96).any(axis=1).mean()
failing_white = (np.abs(white_z) > 1.96).any(axis=1).mean()
print(f"Correlation of the scores of w3 and w4: {np.corrcoef(z.T)[3, 4]:.2f}")
print(f"Right runs rejected: {failing:.0%} by the scores, {failing_white:.0%} by the whitened ones")

# %% tags=["check"]
assert round(1 - 0.95**9, 2) == 0.37 and abs(failing_white - 0.37) < 0.045  # 4 standard errors
assert 0.1 < failing < failing_white and np.corrcoef(z.T)[3, 4] < -0.3
assert np.allclose((np.abs(z) > 1.96).mean(axis=0), 0.05, atol=0.025)

# %% [markdown]
# The verdict asks many more questions than nine: about every entry of the covariance, the shape of
# the draws, and each chain alone. It shares one false-alarm budget of 1% among them all, which puts
# its limits well above 1.96. So it seldom rejects a right run:

# %%
runs = [exact.sample(4000, rng).reshape(4, 1000, 9) for _ in range(50)]
alarms = [check(w, mean=m_N, cov=S_N).verdict for w in runs].count("disagree")
print(f"The verdict rejects {alarms} of {len(runs)}")

# %% [markdown]
# ## What "agree" does not say
#
# A test that rarely cries wolf can also sleep through one. So "agree" always comes with its
# **resolution**: how large an error the run could have missed.

# %%
result

# %% tags=["check"]
assert alarms <= 3  # at a rate of 1%, more has a chance of 0.2%
assert result.verdict == "agree" and str(result.resolution) in result.explanation
limits = {finding.name: finding.limit for finding in result.findings}
assert limits["means"] > 3 and limits["covariance"] > 3
assert {"shape", "each chain"} <= limits.keys()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **1.** Find the smallest factor above 1 on $S_N$ that these draws catch. Compare it with the
# resolution above for the whole covariance, which is the error that such a run would catch 19 times
# in 20.

# %%
factor = 1.0
check(draws, mean=m_N, cov=factor * S_N).verdict

# %% [markdown] tags=["answer"]
# It is of the size of the resolution. The two need not be equal: one is the luck of these
# particular draws, and the other holds for 19 runs in 20.

# %% tags=["answer"]
factor = 1.0
while check(draws, mean=m_N, cov=factor * S_N).verdict == "agree":
    factor += 0.003
print(f"First caught at {factor - 1:.1%}; the resolution is {result.resolution.scale:.1%}")

# %% tags=["check"]
assert 0.2 * result.resolution.scale < factor - 1 < 1.5 * result.resolution.scale

# %% [markdown] tags=["exercise"]
# **2.** You want to resolve means twice as finely. From $\text{sd}/\sqrt{n}$, work out how many
# draws that takes, and then confirm it: the ratio of the resolutions should be near 0.5.

# %%
draws_in_each_chain = 10_000
longer = mcmc.sample(model, x, t, draws=draws_in_each_chain, seed=SEED + 1)
ratio = check(longer, mean=m_N, cov=S_N).resolution.mean / result.resolution.mean
round(ratio, 2)

# %% [markdown] tags=["answer"]
# Four times as many. The ratio is only near 0.5, because each resolution is itself estimated from
# the draws.

# %% tags=["answer"]
longer = mcmc.sample(model, x, t, draws=40_000, seed=SEED + 1)
ratio = check(longer, mean=m_N, cov=S_N).resolution.mean / result.resolution.mean
round(ratio, 2)

# %% tags=["check"]
assert 0.33 < ratio < 0.7
