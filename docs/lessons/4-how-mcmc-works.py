# %% [markdown]
# # 4. How MCMC works
#
# **How can a program draw from a distribution that it can only evaluate, a point at a time?**
#
# PyMC did that for us in the last lesson. Now we write a sampler ourselves. So that we can watch
# it, we take the straight line of lesson 1: two weights, 20 points, $\alpha = 2$ and $\beta = 25$.
# All that the sampler gets is the log of prior times likelihood:
#
# $$\ln \tilde{p}(w) = -\frac{\beta}{2} \lVert t - \Phi w \rVert^2 - \frac{\alpha}{2} w^T w.$$
#
# This is the log posterior, but for a constant that we do not know.

# %%
import arviz as az
import numpy as np

from analytic import fit
from compare import check, nine_bases, straight_line
from compare.report import figures

SEED = 0  # change it for other data and other draws
rng = np.random.default_rng(SEED)


def unnormalised(Phi, t, alpha, beta):
    def log_p(w):
        residual = t - Phi @ w
        return -beta / 2 * residual @ residual - alpha / 2 * w @ w

    return log_p


model, x, t = straight_line(points=20, seed=SEED)
log_p = unnormalised(model.basis(x), t, alpha=2, beta=25)
exact = fit(model, x, t)  # only to judge the sampler by

# %% [markdown]
# ## The Metropolis algorithm
#
# Stand at some $w$, and repeat:
#
# 1. **Propose** a random step, to $w' = w + \text{step} \times z$ with $z$ standard normal.
# 2. **Accept** it with probability $\min(1, \tilde{p}(w') / \tilde{p}(w))$ (PRML eq. 11.33):
#    always if it leads uphill, and sometimes if it leads down.
# 3. **Record** where you now stand, even if you have not moved.
#
# The unknown constant cancels in the ratio. And the rule keeps a balance. If $w$ is twice as
# probable as $w'$, the chain is there twice as often, but takes the step across half as readily.
# So the traffic is equal both ways, and a chain that has reached the posterior stays in it.


# %%
def metropolis(log_p, start, step, length):
    w = np.array(start, dtype=float)
    here = log_p(w)
    chain = np.empty((length, len(w)))
    for n in range(length):
        proposal = w + step * rng.standard_normal(len(w))
        there = log_p(proposal)
        if np.log(rng.uniform()) < there - here:
            w, here = proposal, there
        chain[n] = w
    return chain


# %% [markdown]
# We start it in a bad place on purpose. Press Play.

# %%
chain = metropolis(log_p, start=[0.8, -0.8], step=0.1, length=500)

figure = figures.canvas(9, 4)
plane, trace = figure.subplots(1, 2)
stops = np.geomspace(8, len(chain), 14).round().astype(int)


def frame(k):
    path = chain[: stops[k]]
    plane.clear()
    plane.plot(*path.T, ".-", color=figures.SAMPLED, linewidth=0.7)
    plane.plot(*exact.distribution.outline(0, 1, 0.95).T, color=figures.EXACT)
    plane.set(xlim=(-1, 1), ylim=(-1, 1), xticks=[-1, 0, 1], xlabel="$w_0$", ylabel="$w_1$")
    plane.set_title(f"{len(path)} steps, and the exact 95% region")
    trace.clear()
    trace.plot(path[:, 0], color=figures.SAMPLED)
    trace.axhline(exact.m_N[0], color=figures.EXACT)
    trace.set(xlim=(0, len(chain)), ylim=(-1, 1), xlabel="Step", ylabel="$w_0$")
    trace.set_title("The trace, and the exact mean")


figures.player(figure, frame, len(stops), "A chain walks to the posterior, and stays there")

# %% tags=["check"]
assert np.allclose(model.prior.S_0, np.eye(2) / 2) and model.prior.beta == 25
radius = (exact.distribution.whiten(chain) ** 2).sum(axis=1)
assert radius[0] > 100 and radius[:200].min() < 6 and (radius[200:] < 5.99).mean() > 0.7

# %% [markdown]
# ## Burn-in
#
# The chain first walks to the posterior, and then wanders about in it. The walk says where we
# started, and nothing about the posterior, so we throw it away. That is the **burn-in**. In a real
# problem there is no ellipse to tell us when it is over. So we start several chains far apart, and
# wait until they look alike, which is what R-hat measures.

# %%
corners = [(-2, -2), (-2, 2), (2, -2), (2, 2)]
chains = np.array([metropolis(log_p, start, step=0.1, length=10_000) for start in corners])
kept = chains[:, 500:]

whole_run = check(chains, mean=exact.m_N, cov=exact.S_N)
after_burn_in = check(kept, mean=exact.m_N, cov=exact.S_N)
print("Exact sds:        ", exact.weights.sd.round(3))
print("With the walk:    ", chains.std(axis=(0, 1)).round(3), whole_run.verdict)
print("Without the walk: ", kept.std(axis=(0, 1)).round(3), after_burn_in.verdict)

# %% tags=["check"]
assert whole_run.verdict != "agree" and after_burn_in.verdict == "agree"
assert (chains.std(axis=(0, 1)) > 1.2 * exact.weights.sd).all()
assert (np.abs(chains[:, 200:500] - exact.m_N) < 6 * exact.weights.sd).all(axis=2).mean() > 0.95

# %% [markdown]
# The walk is at most a hundred or two of each 10,000 draws, and yet it spoils both sds. Without it,
# our dozen lines have reproduced the closed form.
#
# ## Acceptance, traces and autocorrelation
#
# Any step size is right in the long run, but the size decides how long that run is. Neighbouring
# draws are alike, and the **autocorrelation** $\rho_k$ says how alike they still are, $k$ steps
# apart. The **effective size** of $n$ draws is the number of independent ones that would give as
# good a mean:
#
# $$n_{\text{eff}} = \frac{n}{1 + 2 \sum_{k \ge 1} \rho_k}.$$


# %% alt="Traces and autocorrelations for a small, a good and a large step"
def acceptance(chain):
    return np.mean(chain[1:, 0] != chain[:-1, 0])


def autocorrelation(values, lags):
    centred = values - values.mean()
    return [centred[k:] @ centred[: len(values) - k] / (centred @ centred) for k in range(lags)]


def effective_size(chain):
    """Of the worst weight."""
    return min(az.ess(values[None], method="mean") for values in chain.T)


trials = {step: metropolis(log_p, kept[0, -1], step, 10_000) for step in (0.005, 0.1, 1.0)}

figure = figures.canvas(10, 5.5)
axes = figure.subplots(2, 3, sharey="row")
for (top, bottom), (step, trial) in zip(axes.T, trials.items(), strict=True):
    top.plot(trial[:1000, 0], color=figures.SAMPLED, linewidth=1)
    top.set(title=f"Step {step}: {acceptance(trial):.0%} accepted", xlabel="The first 1,000 steps")
    bottom.plot(autocorrelation(trial[:, 0], 200), color="black")
    bottom.set(title=f"10,000 draws are worth {effective_size(trial):,.0f}", xlabel="Lag $k$")
axes[0, 0].set_ylabel("$w_0$")
axes[1, 0].set_ylabel(r"Autocorrelation $\rho_k$")
figure

# %% tags=["check"]
small, good, large = trials.values()
assert acceptance(small) > 0.9 and 0.2 < acceptance(good) < 0.5 and acceptance(large) < 0.03
assert effective_size(good) > 3 * max(effective_size(small), effective_size(large))

# %% [markdown]
# Tiny steps are nearly all accepted, and go nowhere. Huge steps are nearly all refused, and the
# trace has long flat stretches. The good step is refused more often than not, and its trace looks
# like noise. So a high acceptance rate is no sign of health.
#
# ## What gradients buy
#
# Go back to nine bumps and 20 points, with $\alpha = 0.1$ and $\beta = 9$. That posterior is long
# in some directions and thin in others. The step must suit the thin ones, and a random walk needs
# about $L^2$ steps to travel $L$ steps' distance along the long ones.
#
# **Hamiltonian Monte Carlo** (PRML 11.5) does not walk at random. It gives $w$ a random momentum
# $r$, and lets it slide over the surface $-\ln \tilde{p}$, steered by the gradient
#
# $$\nabla \ln \tilde{p}(w) = \beta \Phi^T (t - \Phi w) - \alpha w.$$
#
# It keeps its direction, so $L$ steps cover about $L$ steps' distance. Sliding conserves the energy
# $r^T r / 2 - \ln \tilde{p}(w)$, and a Metropolis test corrects for the little that our finite
# steps gain or lose. So even a distant proposal is usually accepted.


# %%
def hamiltonian(log_p, gradient, start, step, leaps, length):
    w = np.array(start, dtype=float)
    chain = np.empty((length, len(w)))
    for n in range(length):
        proposal, r = w, rng.standard_normal(len(w))
        energy = r @ r / 2 - log_p(w)
        size = step * rng.uniform(0.5, 1.5)  # a fixed path could end where it began
        force = gradient(proposal)
        for _ in range(leaps):  # the leapfrog scheme, eqs. 11.64 to 11.66
            r = r + size / 2 * force
            proposal = proposal + size * r
            force = gradient(proposal)
            r = r + size / 2 * force
        if np.log(rng.uniform()) < energy - (r @ r / 2 - log_p(proposal)):
            w = proposal
        chain[n] = w
    return chain


# %% [markdown]
# To be fair, we give both samplers about 40,000 evaluations of the density or its gradient, and
# drop the first tenth of each chain. Here is the weight that Metropolis finds hardest.

# %% alt="Two traces of one weight: Metropolis drifts slowly, and the other is like noise"
bumps, x_9, t_9 = nine_bases(points=20, seed=SEED)
Phi = bumps.basis(x_9)
log_p_9 = unnormalised(Phi, t_9, alpha=0.1, beta=9)


def gradient_9(w):
    return 9 * Phi.T @ (t_9 - Phi @ w) - 0.1 * w


walked = metropolis(log_p_9, np.zeros(9), step=0.15, length=40_000)[4000:]
slid = hamiltonian(log_p_9, gradient_9, np.zeros(9), step=0.1, leaps=36, length=1000)[100:]

j = np.argmin([az.ess(values[None], method="mean") for values in walked.T])
figure = figures.canvas(10, 3.5)
pairs = {"Metropolis": walked, "Hamiltonian": slid}.items()
for ax, (name, draws) in zip(figure.subplots(1, 2, sharey=True), pairs, strict=True):
    ax.plot(draws[:, j], color=figures.SAMPLED, linewidth=0.7)
    title = f"{name}: {acceptance(draws):.0%} accepted, worth {effective_size(draws):,.0f} draws"
    ax.set(title=title, xlabel="Draw", ylabel=f"$w_{j}$")
figure

# %% tags=["check"]
assert np.allclose(bumps.prior.S_0, np.eye(9) / 0.1) and bumps.prior.beta == 9
assert np.linalg.cond(fit(bumps, x_9, t_9).S_N) ** 0.5 > 5
assert np.allclose(gradient_9(fit(bumps, x_9, t_9).m_N), 0)
assert acceptance(slid) > 0.7 and effective_size(slid) > 5 * effective_size(walked)

# %% [markdown]
# The same work buys many times as many effective draws. But we had to choose the step
# and the number of leaps. **NUTS**, the sampler of the last lesson, is this method with both chosen
# for us: it tunes the step, and slides until the path starts to turn back. PyMC works out the
# gradient from the model.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **1.** It seems wasteful to record the same point again after a refusal. The function
# `without_repeats` drops those repeats. Will the sds come out right, too small or too large?
# Decide, and then pass `without_repeats(long_run)` to `check` in place of `long_run`.


# %%
def without_repeats(chain):
    moved = chain[1:, 0] != chain[:-1, 0]
    return chain[1:][moved]


long_run = metropolis(log_p, kept[0, -1], step=0.15, length=100_000)
result = check(long_run[None], mean=exact.m_N, cov=exact.S_N)  # [None] makes it one chain
result.verdict

# %% tags=["check"]
assert result.verdict == "agree"

# %% [markdown] tags=["answer"]
# Too large. Proposals are refused most often near the peak, where nearly every step leads down.
# The repeats are how the chain gives those points their weight.

# %% tags=["answer"]
moves = without_repeats(long_run)
print("Sampled over exact sds:", (moves.std(axis=0) / exact.weights.sd).round(2))
result = check(moves[None], mean=exact.m_N, cov=exact.S_N)
result.verdict

# %% tags=["check"]
assert result.verdict == "disagree" and (moves.std(axis=0) > exact.weights.sd).all()

# %% [markdown] tags=["exercise"]
# **2.** Give `hamiltonian` a wrong gradient for the straight line: multiply the right one by
# `factor = 0.5`. Does the chain go wrong, or only slow? Look at the line that accepts.


# %%
def line_gradient(w):
    return 25 * model.basis(x).T @ (t - model.basis(x) @ w) - 2 * w


def try_gradient(factor):
    draws = hamiltonian(log_p, lambda w: factor * line_gradient(w), kept[0, -1], 0.03, 3, 8000)
    return acceptance(draws), check(draws[None], mean=exact.m_N, cov=exact.S_N).verdict


rate, verdict = try_gradient(factor=1.0)
print(f"{rate:.0%} accepted: {verdict}")

# %% tags=["check"]
assert verdict == "agree"

# %% [markdown] tags=["answer"]
# Only slow. The gradient merely proposes, and the test that accepts uses the true $\tilde{p}$.
# Energy is no longer conserved, so more proposals are refused, but the draws are still right.

# %% tags=["answer"]
wrong_rate, verdict = try_gradient(factor=0.5)
print(f"{wrong_rate:.0%} accepted: {verdict}")

# %% tags=["check"]
assert verdict == "agree" and wrong_rate < rate - 0.1
