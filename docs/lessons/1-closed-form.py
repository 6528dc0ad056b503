# %% [markdown]
# # 1. The closed form
#
# **We have twenty noisy points. Which curves could have made them, and can we say so exactly?**
#
# We write a curve as a weighted sum of nine fixed bumps, $y(x) = w^T \phi(x)$. The bumps are
# Gaussians (PRML eq. 3.4), and only their weights $w$ are unknown. The curve bends, but it is
# *linear in $w$*, and that one fact gives us everything below.

# %%
import numpy as np
from IPython.display import HTML
from matplotlib.animation import FuncAnimation

from analytic import fit
from compare import Fit, check_solution, nine_bases, run
from compare.report import figures
from compare.teaching.examples import straight_line
from compare.teaching.lecture import solve

model, x, t = nine_bases(points=20)
figures.basis_functions(solve((model, x, t), sampled=False))

# %% [markdown]
# ## Completing the square
#
# The prior says that weights are small, $w \sim N(0, \alpha^{-1} I)$. The likelihood says that
# targets lie near the curve, $t \sim N(\Phi w, \beta^{-1} I)$, where row $n$ of $\Phi$ is
# $\phi(x_n)^T$. Both $\alpha$ and $\beta$ are **precisions**: one over a variance.
#
# Bayes' theorem multiplies the two, so their logarithms add:
#
# $$\ln p(w \mid t) = -\frac{\beta}{2} \lVert t - \Phi w \rVert^2 - \frac{\alpha}{2} w^T w
#   + \text{const}.$$
#
# Multiply out, and sort the terms by their power of $w$:
#
# $$\ln p(w \mid t) = -\frac12 w^T (\alpha I + \beta \Phi^T \Phi)\, w + w^T (\beta \Phi^T t)
#   + \text{const}.$$
#
# This is a quadratic, so the posterior is Gaussian. Any Gaussian $N(m_N, S_N)$ has the logarithm
# $-\frac12 w^T S_N^{-1} w + w^T S_N^{-1} m_N + \text{const}$. Match the two, term by term:
#
# $$S_N^{-1} = \alpha I + \beta \Phi^T \Phi, \qquad m_N = \beta S_N \Phi^T t.$$
#
# Those are eqs. 3.54 and 3.53. No integral was needed. `fit` computes them:

# %%
posterior = fit(model, x, t)
posterior

# %% [markdown]
# Nine numbers with error bars say little, so look at the curves that they imply. There are two
# bands. The **curve band** holds the function itself, and more data shrink it toward nothing.
# The **new-observation band** adds the noise $1/\beta$, which no amount of data removes.

# %%
figures.fit_bands(Fit(posterior, x, t))

# %% [markdown]
# ## One point at a time
#
# The posterior is Gaussian, like the prior, so it can serve as the prior for the next point.
# Each point adds $\beta \phi \phi^T$ to the precision. With only two weights, an intercept and a
# slope, we can watch this happen. One point pins down one combination of the weights and leaves
# a ridge; the second point cuts across it.

# %%
figures.sequential_learning([solve(straight_line(N), sampled=False) for N in (0, 1, 2, 20)])

# %% [markdown]
# Now the same with nine weights. Drag the slider, and see the band pinch wherever a point lands.

# %%
stages = [fit(model, x[:1], t[:1])]
for x_n, t_n in zip(x[1:], t[1:], strict=True):
    stages.append(stages[-1].update(x_n, t_n))

figure = figures.canvas(8, 4.5)
ax = figure.add_subplot()


def frame(n):
    ax.clear()
    figures.fit_bands(Fit(stages[n], x[: n + 1], t[: n + 1]), ax=ax)
    ax.set(xlim=(0, 1), ylim=(-3, 3))


HTML(FuncAnimation(figure, frame, frames=len(stages), interval=500).to_jshtml())

# %% [markdown]
# Sums do not care about order, so twenty updates must end where one batch did:

# %%
np.abs(stages[-1].m_N - posterior.m_N).max()

# %% [markdown]
# ## Exercises
#
# **1.** Turn the two formulas into code. The function below returns the prior, whatever the
# data; mend it until the verdict is "agree".


# %%
def my_posterior(Phi, t, alpha, beta):
    M = Phi.shape[1]
    return np.zeros(M), np.eye(M) / alpha


check_solution(my_posterior)

# %% [markdown]
# **2.** Start from the posterior of the first 19 points, and add the last one yourself, with
# eqs. 3.50 and 3.51. As it stands, the claim leaves that point out.

# %%
m_19, S_19, phi = stages[-2].m_N, stages[-2].S_N, model.basis(x[-1])[0]
m_20, S_20 = m_19, S_19  # your update, from phi, t[-1] and model.prior.beta
run(model, x, t, claim=(m_20, S_20), seed=1)
