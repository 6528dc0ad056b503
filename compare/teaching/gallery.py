"""The numbers behind the book's figures: exact posteriors, with draws beside them if wanted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import mcmc
from analytic import KnownNoise, Model, Posterior, Predictive, fit, maximise_evidence
from analytic.basis import Basis
from analytic.validation import Array
from compare.checks.bands import sampled_bands
from compare.teaching.examples import (
    ALPHA,
    BETA,
    BOOK_ALPHA,
    BOOK_BETA,
    NOISE_SD,
    Example,
    book_sine,
    nine_bases,
    sine_model,
    straight_line,
    true_curve,
    twelve_bases,
)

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


KERNEL_POINTS = 204  # four even passes over the example's grid


@dataclass(frozen=True, eq=False)
class Gallery:
    """Each list is one data set at growing sizes."""

    book: list[Solved]
    line: list[Solved]
    worked: list[Solved]
    dense: Solved  # the worked example on many points, for the equivalent kernel
    evidence: EvidenceByCount
    twelve_gaussian: Solved
    twelve_polynomial: Solved


def solve_gallery(sampled: bool, seed: int, saved: Model | None = None, **changes: Any) -> Gallery:
    """Solve the examples in closed form and, if `sampled`, by NUTS.

    `changes` are the arguments of `sine_model`. Their alpha and beta hold for every example, and
    their basis replaces the nine Gaussians. A `saved` model replaces those examples' whole model.
    """
    worked_precisions = _precisions(changes, ALPHA, BETA)
    book_precisions = _precisions(changes, BOOK_ALPHA, BOOK_BETA)
    worked_model = saved or sine_model(**(changes | worked_precisions))
    book_model = saved or sine_model(**(changes | book_precisions))

    def with_model(example: Example, model: Model) -> Solved:
        _, x, t = example
        return solve((model, x, t), sampled, seed)

    def with_prior(example: Example, precisions: dict[str, float]) -> Solved:
        basis = example[0].basis
        return with_model(example, Model(basis, KnownNoise.isotropic(basis.size, **precisions)))

    _, dense_x, dense_t = nine_bases(KERNEL_POINTS, seed)
    dense = solve((worked_model, dense_x, dense_t), sampled=False)  # first: it refuses a misfit
    kind = changes.get("basis", "gaussian")
    if kind == "linear":  # it has no count, but is the polynomial with two terms
        kind = "polynomial"
    _, x, t = nine_bases(20, seed)
    alpha, beta = worked_precisions["alpha"], worked_precisions["beta"]
    return Gallery(
        book=[with_model(book_sine(N, seed), book_model) for N in (1, 2, 4, 25)],
        line=[with_prior(straight_line(N, seed), book_precisions) for N in (0, 1, 2, 20)],
        worked=[with_model(nine_bases(N, seed), worked_model) for N in (1, 2, 5, 20)],
        dense=dense,
        evidence=evidence_by_count(x, t, alpha, beta, basis=kind),
        twelve_gaussian=with_prior(twelve_bases(seed), worked_precisions),
        twelve_polynomial=with_prior(twelve_bases(seed, polynomial=True), worked_precisions),
    )


def _precisions(changes: dict[str, Any], alpha: float, beta: float) -> dict[str, Any]:
    return {"alpha": changes.get("alpha", alpha), "beta": changes.get("beta", beta)}
