"""The closed form on one data set: where to show it, and whether it fits. No PyMC."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analytic import PolynomialBasis, Posterior, leave_one_out
from analytic.basis import LocalBasis
from analytic.validation import MAX_WEIGHTS, Array, Indices
from compare.checks.bands import Bands
from compare.checks.goodness import Goodness, assess_fit
from compare.studies.remedy import remedy

ROWS_SHOWN = 40  # with several inputs there is no grid, so bands stand at rows of the data
# The most points on a grid: where each meets every draw, and where the closed form is alone.
CHECKED_POINTS, DRAWN_POINTS = 401, 4 * MAX_WEIGHTS + 1


@dataclass(frozen=True, eq=False)
class Fit:
    """A posterior together with its data: what the figures of a fit take.

    Attributes:
        posterior: from `analytic.fit`.
        x: the inputs that it was fitted to.
        t: the targets.
        cover: (low, high), a range of x for the bands to reach as well.
        most_points: on the grid, which has four for each weight and at least 101.
    """

    posterior: Posterior
    x: Array
    t: Array
    cover: tuple[float, float] | None = None
    most_points: int = CHECKED_POINTS

    def __post_init__(self) -> None:
        x, t = self.posterior.model.basis.data(self.x, self.t)
        object.__setattr__(self, "x", x)
        object.__setattr__(self, "t", t)

    @property
    def several_inputs(self) -> bool:
        """Whether x has more than one column."""
        return self.x.ndim == 2 and self.x.shape[1] > 1

    def position(self, x: Array) -> Array:
        """Where points lie along a figure's axis: x, or the predicted mean for several inputs."""
        return self.posterior.predict(x).mean if self.several_inputs else x.ravel()

    @cached_property
    def goodness(self) -> Goodness | None:
        """Whether the model fits, by leave-one-out predictions; None without data."""
        if not len(self.t):
            return None
        held_out = leave_one_out(self.posterior, self.x, self.t)
        inputs = self.x if self.several_inputs else None
        noise_variance = self.posterior.noise_variance
        goodness = assess_fit(held_out, self.t, self.position(self.x), inputs, noise_variance)
        if goodness.flaw != "pattern":
            return goodness
        advice = remedy(self.posterior, self.x, self.t, held_out)
        return replace(goodness, sentence=f"{goodness.sentence} {advice}")

    @cached_property
    def rows_shown(self) -> Indices:
        """Up to ROWS_SHOWN rows of the data, evenly spread in the order of `position`."""
        order = np.argsort(self.position(self.x))
        return order[np.linspace(0, len(order) - 1, min(ROWS_SHOWN, len(order))).astype(int)]

    @cached_property
    def grid(self) -> Array:
        """The points at which the bands are checked and drawn."""
        basis = self.posterior.model.basis
        if self.several_inputs:
            return self.x[self.rows_shown] if len(self.x) else np.eye(self.x.shape[1])
        ends = [*(self.cover or ()), *((self.x.min(), self.x.max()) if len(self.x) else ())]
        if isinstance(basis, LocalBasis) and not (basis.span and len(set(ends)) > 1):
            ends += [basis.centres.min(), basis.centres.max()]
        low, high = min(ends, default=0.0), max(ends, default=0.0)
        if low == high:
            reach = basis.scale if isinstance(basis, PolynomialBasis) else 1.0
            reach = basis.width if isinstance(basis, LocalBasis) else reach
            low, high = low - reach, high + reach
        if isinstance(basis, LocalBasis) and basis.span:
            low, high = np.clip([low, high], *basis.span)
        grid = np.linspace(low, high, int(np.clip(4 * basis.size + 1, 101, self.most_points)))
        return grid[:, None] if self.x.ndim == 2 else grid

    def in_detail(self) -> "Fit":
        """This fit, on a grid that follows the finest curve. Checking draws there would be slow."""
        return replace(self, most_points=DRAWN_POINTS)

    def bands(self, posterior: Posterior | None = None) -> Bands:
        """The bands on the grid: of this fit, or of a claim about it."""
        posterior = posterior or self.posterior
        curve, observation = (posterior.predict(self.grid, noise) for noise in (False, True))
        return Bands(posterior.model.basis(self.grid), curve, observation)
