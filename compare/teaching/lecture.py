"""The numbers behind the book's figures: exact posteriors, with draws beside them if wanted."""

from dataclasses import dataclass

import numpy as np

from analytic import GaussianBasis, KnownNoise, Model, Posterior, fit, maximise_evidence
from analytic.spec.validation import Array
from compare.teaching.examples import Example


@dataclass(frozen=True, eq=False)
class Solved:
    posterior: Posterior
    x: Array
    t: Array
    w: Array | None  # MCMC draws, (draw, M)

    @property
    def model(self) -> Model:
        return self.posterior.model

    def exact_curves(self, grid: Array, count: int = 5) -> Array:
        return self.model.basis(grid) @ self.posterior.sample(count, seed=len(self.t)).T

    def sampled_curves(self, grid: Array, count: int = 5) -> Array:
        """From draws far apart along the chains."""
        assert self.w is not None
        return self.model.basis(grid) @ self.w[:: len(self.w) // count][:count].T

    def least_squares(self, grid: Array) -> Array:
        """The maximum-likelihood curve (eq. 3.15); of least norm where there are many."""
        return self.model.basis(grid) @ np.linalg.lstsq(self.model.basis(self.x), self.t)[0]


def solve(example: Example, sampled: bool = True, seed: int = 0) -> Solved:
    w = None
    if sampled:
        import mcmc  # the exact figures do not wait for PyMC

        w = mcmc.sample(*example, seed=seed, progress=False).w.reshape(-1, example[0].basis.size)
    return Solved(fit(*example), example[1], example[2], w)


def evidence_by_count(
    x: Array, t: Array, alpha: float, beta: float, counts: range
) -> tuple[Array, Array]:
    """The log evidence of evenly spaced Gaussians: at this alpha and beta, and at the best.

    As in the nine-basis example, the width is 0.8 of the spacing.
    """
    fixed, best = [], []
    for M in counts:
        basis = GaussianBasis(np.linspace(0, 1, M), 0.8 / (M - 1))
        model = Model(basis, KnownNoise.isotropic(M, alpha, beta))
        fixed.append(fit(model, x, t).log_evidence)
        best.append(maximise_evidence(basis, x, t).log_evidence)
    return np.array(fixed), np.array(best)
