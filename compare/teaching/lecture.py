"""The numbers behind the book's figures: exact posteriors, with draws beside them if wanted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import mcmc
from analytic import Model, Posterior, Predictive, fit, maximise_evidence
from analytic.basis import Basis
from analytic.validation import Array
from compare.checks.bands import sampled_bands
from compare.teaching.examples import ALPHA, BETA, NOISE_SD, Example, sine_model, true_curve

DRAWS = 2500  # in each chain: a band's edge is then within a line's width of its limit
MIXED = 4000  # draws in a sampled density


@dataclass(frozen=True, eq=False)
class Sampled:
    """MCMC draws, chain after chain: w has shape (n, M), and the noise precision beta (n,)."""

    basis: Basis
    w: Array
    beta: Array

    def _spaced(self, count: int) -> slice:
        """Up to `count` draws, far apart along the chains."""
        step = max(len(self.w) // count, 1)
        return slice(0, step * count, step)

    def weights(self, count: int) -> Array:
        """Up to `count` draws of w, far apart along the chains."""
        return self.w[self._spaced(count)]

    def curves(self, grid: Array, count: int) -> Array:
        """y(x, w) on the grid, with a column for each of `count` draws."""
        return self.basis(grid) @ self.weights(count).T

    def band(self, grid: Array, level: float) -> tuple[Array, Array]:
        """The mean, and the two edges of the new-observation band as quantiles of the draws."""
        mean, _, edges = sampled_bands(self.basis(grid), self.w, self.beta, level)
        return mean, np.asarray(edges)

    def density(self, grid: Array, t: Array) -> Array:
        """p(t | x) with a row for each t: eq. 3.57, as the average of one Gaussian a draw."""
        noise = Predictive(self.curves(grid, MIXED), self.beta[self._spaced(MIXED)] ** -0.5)
        return np.array([noise.pdf(value).mean(axis=1) for value in t])


@dataclass(frozen=True, eq=False)
class Solved:
    """An example, its exact posterior and perhaps draws: what the book's figures take."""

    posterior: Posterior
    x: Array
    t: Array
    sampled: Sampled | None

    @property
    def model(self) -> Model:
        """The basis and the prior."""
        return self.posterior.model

    def exact_curves(self, grid: Array, count: int) -> Array:
        """y(x, w) on the grid, with a column for each of `count` exact draws of w."""
        return self.model.basis(grid) @ self.posterior.sample(count, seed=len(self.t)).T

    def newest_likelihood(self, w: Array) -> Array:
        """p(t_N | x_N, w), eq. 3.8, for w of shape (..., M). An unknown beta is at its mean."""
        phi = self.model.basis(self.x[-1:])[0]
        noise_sd = np.sqrt(np.array(self.posterior.noise_variance))
        return Predictive(w @ phi, noise_sd).pdf(self.t[-1])

    def least_squares(self, grid: Array) -> Array:
        """The maximum-likelihood curve (eq. 3.15); of least norm where there are many."""
        return self.model.basis(grid) @ np.linalg.lstsq(self.model.basis(self.x), self.t)[0]

    def with_fresh_noise(self, count: int) -> list["Solved"]:
        """The same inputs, solved again for `count` new sets of sine targets, as in fig. 3.5."""
        noise = np.random.default_rng(0).normal(0, NOISE_SD, (count, len(self.t)))
        targets = true_curve(self.x.ravel()) + noise
        return [solve((self.model, self.x, t), sampled=False) for t in targets]


def solve(example: Example, sampled: bool = True, seed: int = 0) -> Solved:
    """Solve `example = (model, x, t)` in closed form and, if `sampled`, by NUTS as well.

    The model may have any basis and either prior. Without `sampled`, PyMC is not loaded.
    Raises InputError if x and t do not suit the model.
    """
    model, x, t = example
    x, t = model.data(x, t)
    posterior = fit(model, x, t)
    if not sampled:
        return Solved(posterior, x, t, None)
    draws = mcmc.sample(model, x, t, draws=DRAWS, seed=seed, progress=False)
    w = draws.w.reshape(-1, model.basis.size)
    joint = w if draws.beta is None else np.column_stack([w, draws.beta.ravel()])
    beta = posterior.distribution.noise_precision(joint)
    return Solved(posterior, x, t, Sampled(model.basis, w, beta))


@dataclass(frozen=True, eq=False)
class EvidenceByCount:
    """The log evidence for each number of basis functions in `counts`."""

    basis: str
    counts: Array
    alpha: float
    beta: float
    fixed: Array  # at this alpha and beta
    best: Array  # at the alpha and beta that maximise it; nan or inf where none do


def evidence_by_count(
    x: Array,
    t: Array,
    alpha: float = ALPHA,
    beta: float = BETA,
    counts: Sequence[int] = range(2, 17),
    basis: str = "gaussian",
) -> EvidenceByCount:
    """The log evidence (eq. 3.86) of data on [0, 1] against the number of basis functions.

    `basis` is "gaussian", "sigmoid" or "polynomial". As in `nine_bases`, the first two are evenly
    spaced, with a width of 0.8 of the spacing. `figures.evidence` draws the result.
    """
    fixed, best = [], []
    for M in counts:
        width = None if basis == "polynomial" else 0.8 / max(M - 1, 1)
        model = sine_model(basis, M, width, alpha=alpha, beta=beta)
        fixed.append(fit(model, x, t).log_evidence)
        best.append(maximise_evidence(model.basis, x, t).log_evidence)
    return EvidenceByCount(basis, np.array(counts), alpha, beta, np.array(fixed), np.array(best))
