# %% [markdown]
# # 1. The closed form
#
# **We have 25 noisy points. Which curves could have made them, and can we say so exactly?**
#
# We write a curve as a weighted sum of nine fixed bumps, $y(x) = w^T \phi(x)$. The bumps are
# Gaussians, $\phi_j(x) = \exp(-(x - \mu_j)^2 / 2s^2)$ (PRML eq. 3.4), and only their weights $w$
# are unknown. The curve bends, but it is *linear in $w$*, and that one fact gives us everything
# below. Our targets $t$ are $\sin(2\pi x)$ plus noise of standard deviation (sd) 0.2.

# %% alt="Nine overlapping Gaussian bumps, evenly spaced from 0 to 1"
import numpy as np

from analytic import fit
from compare import Fit, book_sine, check_solution, run, solve, straight_line
from compare.report import figures

SEED = 0  # change it for other data
model, x, t = book_sine(points=25, seed=SEED)
figures.basis_functions(solve((model, x, t), sampled=False))

# %% [markdown]
# ## Completing the square
#
# The prior says that weights are small, $w \sim \mathcal{N}(0, \alpha^{-1} I)$. The likelihood says
# that targets lie near the curve, $t \sim \mathcal{N}(\Phi w, \beta^{-1} I)$, where row $n$ of
# $\Phi$ is $\phi(x_n)^T$. Both $\alpha$ and $\beta$ are **precisions**: one over a variance. In
# this lesson $\alpha = 2$ and $\beta = 25$, so the noise sd is $1/\sqrt{25} = 0.2$.
#
# Bayes' theorem multiplies the two, so their logarithms add:
#
# $$\ln p(w \mid t) = -\frac{\beta}{2} \lVert t - \Phi w \rVert^2 - \frac{\alpha}{2} w^T w
#   + \text{const}.$$
#
# Multiply out, and sort the terms by their power of $w$:
#
# $$\ln p(w \mid t) = -\frac{1}{2} w^T (\alpha I + \beta \Phi^T \Phi)\, w + w^T (\beta \Phi^T t)
#   + \text{const}.$$
#
# This is a quadratic, so the posterior is Gaussian. Any Gaussian $\mathcal{N}(m_N, S_N)$ has the
# logarithm
#
# $$-\frac{1}{2} w^T S_N^{-1} w + w^T S_N^{-1} m_N + \text{const}.$$
#
# Match the two, term by term:
#
# $$S_N^{-1} = \alpha I + \beta \Phi^T \Phi, \qquad m_N = \beta S_N \Phi^T t.$$
#
# Those are eqs. 3.54 and 3.53. No integral was needed. `fit` computes them:

# %%
posterior = fit(model, x, t)
posterior

# %% tags=["check"]
for stated in (model, straight_line()[0]):
    assert np.allclose(stated.prior.S_0, np.eye(stated.basis.size) / 2) and stated.prior.beta == 25
assert model.basis(x).shape == (25, 9)

# %% [markdown]
# Nine numbers with error bars say little, so look at the curves that they imply. There are two
# bands. The **curve band** is for the function itself, and more data shrink it toward nothing.
# The **new-observation band** adds the noise variance $1/\beta$, which no amount of data removes.
# [The next lesson](2-predictions-and-evidence.html) derives both.

# %% alt="The posterior mean over the data, inside a narrow and a wide band"
figures.fit_bands(Fit(posterior, x, t))

# %% tags=["check"]
plenty = fit(*book_sine(100_000, SEED))
assert plenty.predict(x, noise=False).sd.max() < 0.01
assert np.allclose(plenty.predict(x).sd, 0.2, rtol=0.01)

# %% [markdown]
# ## One point at a time
#
# The posterior is Gaussian, like the prior, so it can serve as the prior for the next point.
# Complete the square once more, from the prior $\mathcal{N}(m_n, S_n)$ and one new target $t$ whose
# input has the basis values $\phi$. This is eqs. 3.51 and 3.50 for a single row:
#
# $$S_{n+1}^{-1} = S_n^{-1} + \beta \phi \phi^T, \qquad
#   m_{n+1} = S_{n+1} (S_n^{-1} m_n + \beta \phi t).$$
#
# With only two weights, an intercept and a slope, we can watch this happen ($\alpha$ and $\beta$
# are as before). One point pins down one combination of the weights and leaves a ridge. Points at
# other inputs cut across that ridge, and twenty leave a speck.

# %% alt="Likelihood, posterior and lines drawn from it, after 0, 1, 2 and 20 points"
line = [solve(straight_line(N, SEED), sampled=False) for N in (0, 1, 2, 20)]
figures.sequential_learning(line)

# %% tags=["check"]
prior_axes, ridge, _, speck = (np.linalg.eigvalsh(each.posterior.S_N) ** 0.5 for each in line)
assert np.isclose(ridge[1], prior_axes[1]) and ridge[0] < ridge[1] / 3
assert speck[1] < prior_axes[1] / 5

# %% [markdown]
# Now the same with nine weights. Press Play or drag the slider, and see the curve band pinch
# wherever a point lands.

# %%
stages = [fit(model, x[:1], t[:1])]
for x_n, t_n in zip(x[1:], t[1:], strict=True):
    stages.append(stages[-1].update(x_n, t_n))

figure = figures.canvas(9, 4.5)
ax = figure.add_subplot()


def frame(n):
    ax.clear()
    figures.fit_bands(Fit(stages[n], x[: n + 1], t[: n + 1]), ax=ax)
    ax.set(xlim=(0, 1), ylim=(-3, 3))


figures.player(figure, frame, len(stages), "The bands, as the points arrive")

# %% [markdown]
# The precision is a sum over the points, so 25 updates must end where one batch did:

# %%
np.allclose(stages[-1].m_N, posterior.m_N), np.allclose(stages[-1].S_N, posterior.S_N)

# %% tags=["check"]
assert np.allclose(stages[-1].m_N, posterior.m_N) and np.allclose(stages[-1].S_N, posterior.S_N)
for n in range(1, 25):
    before, after = (stages[k].predict(x[n : n + 1], noise=False).sd for k in (n - 1, n))
    assert after < min(before, 0.2)

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **1.** Turn eqs. 3.53 and 3.54 into code. The function `my_posterior` returns the prior,
# whatever the data; mend it until the verdict is "agree".


# %%
def my_posterior(Phi, t, alpha, beta):
    M = Phi.shape[1]
    return np.zeros(M), np.eye(M) / alpha


marked = check_solution(my_posterior)
marked.verdict

# %% tags=["check"]
assert marked.verdict == "disagree"

# %% [markdown] tags=["answer"]
# Build the precision, and invert it. Mind the identity matrix: `alpha` alone would be added to
# every entry.


# %% tags=["answer"]
def my_posterior(Phi, t, alpha, beta):
    M = Phi.shape[1]
    S_N = np.linalg.inv(alpha * np.eye(M) + beta * Phi.T @ Phi)
    return beta * S_N @ Phi.T @ t, S_N


marked = check_solution(my_posterior)
marked.verdict

# %% tags=["check"]
assert marked.verdict == "agree"

# %% [markdown] tags=["exercise"]
# **2.** Start from the posterior of the first 24 points, and add the last one yourself, with the
# update for one point. As it stands, the claim leaves that point out. (`run` judges a claim
# against a sampler, which [lesson 3](3-pymc.html) explains.)

# %%
m_24, S_24 = stages[-2].m_N, stages[-2].S_N
phi, beta = model.basis(x)[-1], model.prior.beta
m_25, S_25 = m_24, S_24  # your update, from these and t[-1]
result = run(model, x, t, claim=(m_25, S_25), seed=SEED)
result.verdict

# %% tags=["check"]
assert result.verdict == "disagree"

# %% [markdown] tags=["answer"]
# $\phi \phi^T$ is a matrix, so it takes `np.outer`. For a flat array, `phi @ phi.T` is a number.

# %% tags=["answer"]
S_25 = np.linalg.inv(np.linalg.inv(S_24) + beta * np.outer(phi, phi))
m_25 = S_25 @ (np.linalg.solve(S_24, m_24) + beta * phi * t[-1])
result = run(model, x, t, claim=(m_25, S_25), seed=SEED)
result.verdict

# %% tags=["check"]
assert result.verdict == "agree"
