# %% [markdown]
# # 2. Predictions and the evidence
#
# **What will the next point be, and who chose $\alpha$, $\beta$ and the number of bumps?**
#
# We keep the model and the data of lesson 1: $M = 9$ Gaussian bumps, $\alpha = 2$, $\beta = 25$,
# and $N = 25$ points from $\sin(2\pi x)$ with noise of sd 0.2. Its posterior is
# $\mathcal{N}(m_N, S_N)$, with
#
# $$S_N^{-1} = \alpha I + \beta \Phi^T \Phi, \qquad m_N = \beta S_N \Phi^T t.$$
#
# ## What the prior believes
#
# A prior over weights is hard to judge. But each $w$ is a curve, so it is also a prior over
# curves, and those we can look at. Their sd at $x$ is $\sqrt{\phi(x)^T \phi(x) / \alpha}$.

# %% alt="Curves drawn from the prior for three values of alpha, over the data"
import numpy as np

from analytic import equivalent_kernel, fit, maximise_evidence
from compare import book_sine, check_solution, evidence_by_count, sine_model, solve
from compare.report import figures

SEED = 0  # change it for other data
model, x, t = book_sine(points=25, seed=SEED)
alpha, beta = 2.0, 25.0
Phi, grid = model.basis(x), np.linspace(0, 1, 201)
N, M = Phi.shape

z = np.random.default_rng(SEED).standard_normal((M, 8))
figure = figures.canvas(10, 3.4)
for ax, precision in zip(figure.subplots(1, 3, sharey=True), (0.1, 2, 50), strict=True):
    ax.plot(grid, model.basis(grid) @ z / np.sqrt(precision), color=figures.EXACT, linewidth=1)
    ax.plot(x, t, "k.")
    ax.set(title=rf"$\alpha$ = {precision}", xlabel="x")
figure

# %% [markdown]
# With $\alpha = 0.1$ the prior expects curves several times as tall as our data, and with
# $\alpha = 50$ curves far flatter. The middle one looks about right. We will soon do better than
# looking.
#
# ## The predictive distribution
#
# A new target is the curve plus noise, $t = w^T \phi(x) + \epsilon$. We do not know $w$, so we
# average over its posterior. A linear function of a Gaussian is Gaussian, and the variances of
# independent terms add. That gives eqs. 3.58 and 3.59:
#
# $$p(t \mid x) = \mathcal{N}(m_N^T \phi(x), \sigma_N^2(x)), \qquad
#   \sigma_N^2(x) = \frac{1}{\beta} + \phi(x)^T S_N \phi(x).$$
#
# The first term is the noise. The second is our doubt about the curve, and alone it makes the
# curve band. It is small near the data, and each new point can only lower it.

# %% alt="The predictive mean and a band of one sd, after 1, 2, 4 and 25 points"
stages = [solve(book_sine(points, SEED), sampled=False) for points in (1, 2, 4, 25)]
figures.predictive_panels(stages)

# %% tags=["check"]
assert np.allclose(model.prior.S_0, np.eye(9) / alpha) and model.prior.beta == beta
height = np.sqrt((model.basis(grid) ** 2).sum(axis=1).mean() / np.array([0.1, 2, 50])) / t.std()
assert height[0] > 3 and 0.6 < height[1] < 2 and height[2] < 0.4
doubt = np.array([each.posterior.predict(grid, noise=False).var for each in stages])
assert (np.diff(doubt, axis=0) < 1e-12).all()
assert all((each.posterior.predict(each.x, noise=False).var < 1 / beta).all() for each in stages)

# %% [markdown]
# A band treats each $x$ alone. Curves drawn from the posterior show what it hides: a curve that is
# high at one $x$ is high next to it too.

# %% alt="Five curves from the posterior, after 1, 2, 4 and 25 points"
figures.posterior_curves(stages)

# %% [markdown]
# One warning. Far from every bump, $\phi(x)$ is zero, and so is the second term. The model is
# then *certain* that the curve is zero, just where it knows least. Do not extrapolate with it.

# %%
posterior = fit(model, x, t)
curve = posterior.predict([0.5, 1.1, 2.0], noise=False)
for point, sd in zip((0.5, 1.1, 2.0), curve.sd, strict=True):
    print(f"The curve's sd at x = {point}: {sd:.3f}")

# %% tags=["check"]
assert curve.sd[2] < 1e-9 < 0.03 < curve.sd[0] and abs(curve.mean[2]) < 1e-9
nearby = model.basis([0.5, 0.51]) @ posterior.sample(2000, SEED).T
assert np.corrcoef(nearby)[0, 1] > 0.9

# %% [markdown]
# ## The mean is ridge regression
#
# Ridge regression minimises $\lVert t - \Phi w \rVert^2 + \lambda w^T w$, and its solution is
# $w = (\lambda I + \Phi^T \Phi)^{-1} \Phi^T t$ (eq. 3.28). Divide $S_N^{-1}$ by $\beta$, and you
# have the same thing, with $\lambda = \alpha / \beta$.

# %%
ridge = np.linalg.solve(alpha / beta * np.eye(M) + Phi.T @ Phi, Phi.T @ t)
np.allclose(ridge, posterior.m_N)

# %% [markdown]
# So the mean depends on the ratio alone. The error bars need both numbers: multiply $\alpha$ and
# $\beta$ by 4, and the mean stays while every sd halves.
#
# ## The mean is a weighted sum of the targets
#
# Put $m_N$ into $m_N^T \phi(x)$, and the weights vanish (eqs. 3.61 and 3.62):
#
# $$y(x) = \sum_{n=1}^N k(x, x_n)\, t_n, \qquad k(x, x') = \beta \phi(x)^T S_N \phi(x').$$
#
# This $k$ is the **equivalent kernel**. With 200 points its shape is clear. It peaks near $x$, so
# nearby targets count most; and it dips below zero on either side, so it is no plain average.

# %% alt="The equivalent kernel as a heat map, and three slices through it"
dense = solve(book_sine(200, SEED), sampled=False)
figures.kernel_map(dense)

# %%
np.allclose(equivalent_kernel(posterior, grid, x) @ t, posterior.predict(grid).mean)

# %% tags=["check"]
assert np.allclose(ridge, posterior.m_N)
surer = fit(sine_model(alpha=4 * alpha, beta=4 * beta), x, t)
assert np.allclose(surer.m_N, posterior.m_N) and np.allclose(surer.S_N, posterior.S_N / 4)
assert np.allclose(equivalent_kernel(posterior, grid, x) @ t, posterior.predict(grid).mean)
for at in (0.2, 0.5, 0.8):
    (k,) = equivalent_kernel(dense.posterior, [at], grid)
    assert abs(grid[k.argmax()] - at) < 0.06 and max(k[grid < at].min(), k[grid > at].min()) < 0

# %% [markdown]
# ## Choosing $\alpha$ and $\beta$
#
# Ask how probable the data were under the model *before* it saw them. That is the **evidence**,
# $p(t) = \int p(t \mid w)\, p(w)\, dw$, and completing the square gives it too (eqs. 3.82, 3.86):
#
# $$\ln p(t) = \frac{M}{2} \ln \alpha + \frac{N}{2} \ln \frac{\beta}{2\pi} - E(m_N)
#   + \frac{1}{2} \ln \det S_N,$$
#
# $$E(m_N) = \frac{\beta}{2} \lVert t - \Phi m_N \rVert^2 + \frac{\alpha}{2} m_N^T m_N.$$
#
# A tight prior cannot reach the data. A vague one spreads its probability over many curves that
# did not happen. The evidence peaks in between, and it needs no held-out data to say where.

# %% alt="Contours of the log evidence over alpha and beta, with one peak"
alphas, betas = np.geomspace(0.03, 100, 25), np.geomspace(2, 200, 25)
surface = [[fit(sine_model(alpha=a, beta=b), x, t).log_evidence for a in alphas] for b in betas]
best = maximise_evidence(model.basis, x, t)
print(f"Best: alpha = {best.alpha:.2f}, beta = {best.beta:.1f} (noise sd {best.beta**-0.5:.2f})")

figure = figures.canvas(7, 4.5)
ax = figure.add_subplot(xscale="log", yscale="log", xlabel=r"$\alpha$", ylabel=r"$\beta$")
below = best.log_evidence - np.array(surface)
ax.clabel(ax.contour(alphas, betas, below, [1, 3, 6, 10, 20], colors=figures.EXACT))
ax.plot(best.alpha, best.beta, "k*", markersize=12, label="The maximum")
ax.plot(alpha, beta, "o", color=figures.SAMPLED, label="Our choice")
ax.set_title("How far the log evidence is below its maximum")
ax.legend(loc="lower left")
figure

# %% tags=["check"]
E = beta / 2 * ((t - Phi @ ridge) ** 2).sum() + alpha / 2 * ridge @ ridge
printed = M / 2 * np.log(alpha) + N / 2 * np.log(beta / (2 * np.pi)) - E
assert np.isclose(printed + np.linalg.slogdet(posterior.S_N)[1] / 2, posterior.log_evidence)
assert below.min() >= 0 and alphas[0] < best.alpha < alphas[-1] and betas[0] < best.beta < betas[-1]
assert 0.1 < best.beta**-0.5 < 0.4

# %% [markdown]
# The data alone have found the noise sd, 0.2, to within a factor of two.
#
# ## Choosing $M$
#
# The same number compares bases. Here the bumps narrow as they multiply, to a width of 0.8 of
# their spacing. Two or three cannot follow a sine, so the evidence climbs steeply at first. Then
# it drifts down: more bumps could fit the points more closely, but the evidence charges for
# flexibility that the data did not need. That is Occam's razor, and nobody put it in by hand.

# %% alt="The log evidence against the number of bumps: a steep rise, then a slow fall"
by_count = evidence_by_count(x, t, alpha, beta, counts=range(2, 25))
figures.evidence(by_count)

# %% tags=["check"]
assert 4 <= by_count.counts[by_count.fixed.argmax()] <= 16
assert by_count.fixed.max() > max(by_count.fixed[0] + 10, by_count.fixed[-1] + 2)

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **1.** The function `my_predictive` returns the predictive mean and variance at each row of
# `Phi_new`. Its variance has only one of the two terms of eq. 3.59. Add the other, for an "agree".


# %%
def my_predictive(Phi_new, m_N, S_N, beta):
    mean = Phi_new @ m_N
    variance = np.full(len(Phi_new), 1 / beta)
    return mean, variance


marked = check_solution(my_predictive)
marked.verdict

# %% tags=["check"]
assert [suspect.name for suspect in marked.suspects] == ["noise-only"]

# %% [markdown] tags=["answer"]
# We want $\phi^T S_N \phi$ for each row $\phi$. `Phi_new @ S_N @ Phi_new.T` has those on its
# diagonal, but the sum below skips the rest of that matrix.


# %% tags=["answer"]
def my_predictive(Phi_new, m_N, S_N, beta):
    mean = Phi_new @ m_N
    variance = 1 / beta + ((Phi_new @ S_N) * Phi_new).sum(axis=1)
    return mean, variance


marked = check_solution(my_predictive)
marked.verdict

# %% tags=["check"]
assert marked.verdict == "agree"

# %% [markdown] tags=["exercise"]
# **2.** The book climbs to the maximum by repeating three steps (eqs. 3.91, 3.92 and 3.95), where
# the $\lambda_i$ are the eigenvalues of $\beta \Phi^T \Phi$:
#
# $$\gamma = \sum_i \frac{\lambda_i}{\alpha + \lambda_i}, \qquad
#   \alpha = \frac{\gamma}{m_N^T m_N}, \qquad
#   \beta = \frac{N - \gamma}{\lVert t - \Phi m_N \rVert^2}.$$
#
# Complete the loop, so that it ends at `best`. What does $\gamma$ count?

# %%
my_alpha, my_beta = 1.0, 1.0
for _ in range(100):
    m_N = fit(sine_model(alpha=my_alpha, beta=my_beta), x, t).m_N
    # your three steps
np.allclose([my_alpha, my_beta], [best.alpha, best.beta])

# %% tags=["check"]
assert not np.allclose([my_alpha, my_beta], [best.alpha, best.beta])

# %% [markdown] tags=["answer"]
# Each term of $\gamma$ is near 1 in a direction where the data outweigh the prior, and near 0
# where they do not. So $\gamma$ counts the weights that the data determine: fewer than all nine.
# The eigenvalues include $\beta$, so they change on every pass.

# %% tags=["answer"]
my_alpha, my_beta = 1.0, 1.0
for _ in range(100):
    m_N = fit(sine_model(alpha=my_alpha, beta=my_beta), x, t).m_N
    eigenvalues = np.linalg.eigvalsh(my_beta * Phi.T @ Phi)
    gamma = np.sum(eigenvalues / (my_alpha + eigenvalues))
    my_alpha = gamma / (m_N @ m_N)
    my_beta = (N - gamma) / np.sum((t - Phi @ m_N) ** 2)
print(f"gamma = {gamma:.1f}")
np.allclose([my_alpha, my_beta], [best.alpha, best.beta])

# %% tags=["check"]
assert np.allclose([my_alpha, my_beta], [best.alpha, best.beta]) and gamma < 8.95
