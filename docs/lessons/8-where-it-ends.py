# %% [markdown]
# # 8. Where the closed form ends
#
# **If there is an exact answer, why would anyone sample?**
#
# Because the exact answer belongs to one model. We will loosen that model four times. The closed
# form survives the first change, needs one small integral for the next two, and ends at the last.
#
# ## Unknown noise
#
# So far we have claimed that $\alpha = 0.1$ and $\beta = 9$. That is a noise sd of 0.33, and the
# data were made with 0.1. Closed form and sampler agreed all the same: they solved the same wrong
# model. With 51 points, the model's own predictions give it away:

# %%
import numpy as np
import pymc as pm

from analytic import InputError, Model, NormalGamma, fit
from compare import Fit, check_model, exact_posterior, nine_bases, run, sine_model, true_curve
from compare.report import figures

SEED = 0  # change it for other data and other draws
known, x, t = nine_bases(points=51, seed=SEED)
Phi = known.basis(x)
goodness = Fit(fit(known, x, t), x, t).goodness
print(goodness.sentence)

# %% tags=["check"]
assert np.allclose(known.prior.S_0, np.eye(9) / 0.1) and known.prior.beta == 9
assert goodness.flaw == "too wide"

# %% [markdown]
# So let the data speak about $\beta$ too. Give it a Gamma prior, and scale the prior on the
# weights by it:
#
# $$\beta \sim \text{Gamma}(a_0, b_0), \qquad w \mid \beta \sim \mathcal{N}(0, S_0/\beta).$$
#
# This **Normal-Gamma** prior has the same shape in $(w, \beta)$ as the likelihood, so we can
# complete the square once more (PRML exercise 3.12). The posterior has that shape too, with
#
# $$S_N^{-1} = S_0^{-1} + \Phi^T \Phi, \qquad m_N = S_N \Phi^T t,$$
#
# $$a_N = a_0 + \frac{N}{2}, \qquad b_N = b_0 + \frac{1}{2} (t^T t - m_N^T S_N^{-1} m_N).$$
#
# Averaging over $\beta$ turns each Gaussian prediction into a Student-t. We take $S_0 = 100 I$,
# $a_0 = 1$ and $b_0 = 0.01$, and the bands now have the width of the noise.

# %% alt="Exact and sampled bands for unknown noise, close about the data"
unknown = Model(known.basis, NormalGamma(np.zeros(9), 100 * np.eye(9), a_0=1, b_0=0.01))
result = run(unknown, x, t, seed=SEED)
exact = result.fit.posterior
print(f"{result.verdict}; the noise sd is about {np.sqrt(exact.b_N / exact.a_N):.2f}")
figures.overlay(result)

# %% tags=["check"]
precision = np.eye(9) / 100 + Phi.T @ Phi
m_N = np.linalg.solve(precision, Phi.T @ t)
assert np.allclose(exact.m_N, m_N) and np.allclose(exact.S_N, np.linalg.inv(precision))
assert np.allclose([exact.a_N, exact.b_N], [1 + 51 / 2, 0.01 + (t @ t - m_N @ precision @ m_N) / 2])
assert result.verdict == "agree" and 0.06 < np.sqrt(exact.b_N / exact.a_N) < 0.15

# %% [markdown]
# ## The prior that people really write
#
# That prior was chosen to suit the algebra. Why should quieter noise mean smaller weights? In PyMC
# one would keep the two apart, and put a HalfNormal prior on the noise sd $\sigma$:
#
# $$w \sim \mathcal{N}(0, I), \qquad \sigma \sim \text{HalfNormal}(0.5), \qquad
#   t \sim \mathcal{N}(\Phi w, \sigma^2 I).$$
#
# This has no closed form, but it is only one number away from one. *Given* $\sigma$, it is the
# model of lesson 1 with $\alpha = 1$ and $\beta = 1/\sigma^2$. And the evidence of lesson 2 says
# how much weight each $\sigma$ deserves:
#
# $$p(\sigma \mid t) \propto p(t \mid \sigma)\, p(\sigma), \qquad
#   p(w \mid t) = \int \mathcal{N}(w \mid m_N(\sigma), S_N(\sigma))\, p(\sigma \mid t)\, d\sigma.$$
#
# An integral over one number is a sum over a grid. We do it by hand, and then let `exact_posterior`
# do the same from the PyMC model.


# %%
def gaussian_noise(t):
    with pm.Model() as model:
        w = pm.Normal("w", 0, 1, shape=9)
        sigma = pm.HalfNormal("sigma", 0.5)
        pm.Normal("t", mu=Phi @ w, sigma=sigma, observed=t)
    return model


sigmas = np.linspace(0.03, 0.3, 200)
given = [fit(sine_model(alpha=1, beta=sigma**-2), x, t) for sigma in sigmas]
log_weight = np.array([each.log_evidence for each in given]) - (sigmas / 0.5) ** 2 / 2
weight = np.exp(log_weight - log_weight.max())
weight /= weight.sum()

half_normal = exact_posterior(gaussian_noise(t))
print(f"The mean of sigma by hand: {weight @ sigmas:.7f}")
print(f"From exact_posterior:      {half_normal.mean['sigma']:.7f}")

# %% [markdown]
# No draws were needed, so once more we have an exact answer to hold a sampler to. `check_model`
# samples the model, and compares:

# %%
checked = check_model(gaussian_noise(t), seed=SEED)
print(checked.verdict)

# %% tags=["check"]
assert abs(weight @ sigmas - half_normal.mean["sigma"]) < 1e-8
assert np.allclose(weight @ [each.m_N for each in given], half_normal.mean["w"], atol=1e-7)
assert checked.verdict == "agree"

# %% [markdown]
# ## The funnel
#
# We can treat the prior's sd $\tau = 1/\sqrt{\alpha}$ in the same way:
#
# $$\tau \sim \text{HalfNormal}(1), \qquad w \sim \mathcal{N}(0, \tau^2 I).$$
#
# Let the data be weak: ten points, with noise of known sd 3. They cannot rule out a tiny $\tau$,
# and a tiny $\tau$ squeezes all nine weights toward zero. So the posterior is a **funnel**, with a
# wide mouth and a narrow neck. No one step size suits both.
#
# The cure, as in lesson 6, is a change of coordinates. Sample $z \sim \mathcal{N}(0, I)$, and set
# $w = \tau z$. It is the same model, but the prior of $z$ no longer depends on $\tau$. This form is
# called **non-centred**.

# %% alt="The funnel three times: only the centred chains miss its neck"
weak = true_curve(x[:10]) + np.random.default_rng(SEED).normal(0, 3, 10)

with pm.Model() as centred:
    tau = pm.HalfNormal("tau", 1)
    w = pm.Normal("w", 0, tau, shape=9)
    pm.Normal("t", mu=Phi[:10] @ w, sigma=3, observed=weak)

with pm.Model() as non_centred:
    tau = pm.HalfNormal("tau", 1)
    z = pm.Normal("z", 0, 1, shape=9)
    w = pm.Deterministic("w", tau * z)
    pm.Normal("t", mu=Phi[:10] @ w, sigma=3, observed=weak)


def sample(model):
    options = {"chains": 4, "nuts_sampler": "nutpie", "target_accept": 0.95, "progressbar": False}
    return pm.sample(2000, model=model, random_seed=SEED, **options)


funnel = exact_posterior(centred).sample(8000, SEED)
figure = figures.canvas(10, 4)
left, *others = figure.subplots(1, 3, sharex=True, sharey=True)
left.plot(funnel["w"][:, 4], funnel["tau"], ".", color=figures.EXACT, markersize=2)
left.set(title="Exact draws", xlabel="$w_4$", ylabel=r"$\tau$", yscale="log")

outcomes = {}
for ax, name, model in zip(others, ("Centred", "Non-centred"), (centred, non_centred), strict=True):
    trace = sample(model)
    outcomes[name] = check_model(model, trace)
    w_4, taus = trace.posterior["w"].values[..., 4], trace.posterior["tau"].values
    ax.plot(w_4.ravel(), taus.ravel(), ".", color=figures.SAMPLED, markersize=2)
    ax.set(title=f"{name}: {outcomes[name].verdict}", xlabel="$w_4$")
figure

# %% [markdown]
# The centred chains never get down the neck. From their draws alone you would rule out the smallest
# values of $\tau$, and only the exact answer shows how much is missing. The verdict says why it
# will not accept them:

# %%
print(*outcomes["Centred"].explanation, sep="\n")

# %% tags=["check"]
assert outcomes["Centred"].verdict != "agree" and outcomes["Non-centred"].verdict == "agree"
lowest = [ax.lines[0].get_ydata().min() for ax in others]
assert lowest[1] < np.quantile(funnel["tau"], 0.005) < lowest[0]

# %% [markdown]
# ## Outliers
#
# Go back to the 51 points, and spoil four of the readings. Gaussian noise charges for the *square*
# of an error, so it will bend the whole curve to come a little nearer to them. Student-t **noise**
# has heavy tails, and lets a far point be far. We keep both priors of `gaussian_noise`, and change
# only its last line.

# %%
spoiled = t.copy()
spoiled[np.argsort(x)[[11, 13, 36, 38]]] += [-2.5, -2.0, 2.5, 2.0]

with pm.Model() as student_noise:
    w = pm.Normal("w", 0, 1, shape=9)
    sigma = pm.HalfNormal("sigma", 0.5)
    pm.StudentT("t", nu=3, mu=Phi @ w, sigma=sigma, observed=spoiled)

refusal = None
try:
    exact_posterior(student_noise)
except InputError as error:
    refusal = str(error)
print(refusal)

# %% [markdown]
# This is where the closed form ends. The log likelihood is now a sum of terms
# $\ln(1 + r_n^2/\nu\sigma^2)$ in the residuals $r_n$, which is no quadratic in $w$ even for a given
# $\sigma$. There is no square to complete. The sampler does not mind:

# %% alt="With outliers, Gaussian noise bends the curve, and Student-t noise follows the sine"
gaussian_w = exact_posterior(gaussian_noise(spoiled)).sample(4000, SEED)["w"]
student_w = sample(student_noise).posterior["w"].values.reshape(-1, 9)

grid = np.linspace(0, 1, 101)
figure = figures.canvas(9, 5)
ax = figure.add_subplot(xlabel="x", ylabel="t", title="Means and 95% curve bands")
worst = {}
for name, weights, colour in (
    ("Gaussian noise, exact", gaussian_w, figures.EXACT),
    ("Student-t noise, sampled", student_w, figures.SAMPLED),
):
    curves = weights @ known.basis(grid).T
    ax.plot(grid, curves.mean(axis=0), color=colour, linewidth=2.5, label=name)
    ax.fill_between(grid, *np.quantile(curves, [0.025, 0.975], axis=0), color=colour, alpha=0.25)
    worst[name] = np.abs(curves.mean(axis=0) - true_curve(grid)).max()
    print(f"{name}: the mean is up to {worst[name]:.2f} from the sine")
ax.plot(grid, true_curve(grid), "k:", label="The sine")
ax.plot(x, spoiled, "k.")
figure.legend(loc="outside lower center", ncols=3, frameon=False)
figure

# %% tags=["check"]
assert "StudentT" in refusal
assert worst["Student-t noise, sampled"] < worst["Gaussian noise, exact"] / 2

# %% [markdown]
# The two differ, and that is no failed check. They answer different questions, so there is
# nothing to check one against. Here sampling gives the better answer, and the only one.
#
# What the earlier lessons bought is trust. We have seen the sampler reproduce an exact answer on
# the nearest model that has one, and we have seen what it looks like when it fails. That is the way
# to meet any new model: find its solvable neighbour, check there, and then take the step.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **1.** Under the Normal-Gamma prior, $S_N$ is not the covariance of $w$: given $\beta$, that is
# $S_N/\beta$. The claim below confuses the two. Work out from `exact.a_N` and `exact.b_N` by what
# factor it is off, and then see what the verdict names. (Under $\text{Gamma}(a, b)$, the mean of
# $\beta$ is $a/b$, and the mean of $1/\beta$ is $b/(a - 1)$.)

# %% tags=["reveal"]
confused = run(unknown, x, t, claim=(exact.m_N, exact.cov), trace=result.draws)
print(*confused.suspects, sep="\n")

# %% [markdown] tags=["answer"]
# The mean of $w$ does not depend on $\beta$, so its covariance is the average of $S_N/\beta$, which
# is $S_N\, b_N/(a_N - 1)$.

# %% tags=["answer"]
factor = exact.b_N / (exact.a_N - 1)
print(f"{factor:.3g}")

# %% tags=["check"]
assert np.allclose(exact.cov, factor * exact.S_N)
assert confused.suspects[0].name == "covariance-for-S_N"
assert "b_N / (a_N - 1)" in confused.suspects[0]

# %% [markdown] tags=["exercise"]
# **2.** A confident prior on the noise is known noise again. Choose `S_0`, `a_0` and `b_0` so that
# draws from the Normal-Gamma model agree with the closed form for $\alpha = 0.1$ and $\beta = 9$.
# (The prior sd of $\beta$ is its mean over $\sqrt{a_0}$.)

# %%
mine = NormalGamma(np.zeros(9), S_0=np.eye(9), a_0=1, b_0=1)
my_draws = run(Model(known.basis, mine), x, t, seed=SEED).draws
imitation = run(known, x, t, trace=my_draws.w)
imitation.verdict

# %% tags=["check"]
assert imitation.verdict == "disagree"

# %% [markdown] tags=["answer"]
# A huge $a_0$ pins $\beta$ at $a_0/b_0$, which must be 9. The weights' prior covariance is then
# $S_0/9$, which must be $I/0.1$, so $S_0 = 90 I$.

# %% tags=["answer"]
mine = NormalGamma(np.zeros(9), S_0=90 * np.eye(9), a_0=1e6, b_0=1e6 / 9)
my_draws = run(Model(known.basis, mine), x, t, seed=SEED).draws
imitation = run(known, x, t, trace=my_draws.w)
imitation.verdict

# %% tags=["check"]
assert imitation.verdict == "agree"
