"""Are ranks uniform? The test of simulation-based calibration (Talts et al., 2018).

The band around each ECDF is simultaneous (Sailynoja, Buerkner and Vehtari, 2022): pointwise
binomial limits, tightened by simulation until a whole uniform ECDF rarely leaves them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from analytic.validation import Array, Mask

BINS = 20
SIMULATIONS = 100_000


@dataclass(frozen=True, eq=False)
class Uniformity:
    grid: Array  # fractional ranks
    difference: Array  # ECDF minus uniform, a row for each quantity
    low: Array
    high: Array

    @property
    def outside(self) -> Mask:
        return ((self.difference < self.low) | (self.difference > self.high)).sum(axis=1) > 0


def check_ranks(ranks: Array, draws: int, false_alarms: float) -> Uniformity:
    """`ranks` is (replicate, quantity), each from 0 to `draws`; BINS must divide draws + 1."""
    n, quantities = ranks.shape
    grid = np.arange(1, BINS) / BINS
    below = bdtr(np.arange(n + 1)[:, None], n, grid)  # P(count <= k)
    tail = np.minimum(below, 1 - np.vstack([np.zeros_like(grid), below[:-1]]))
    uniform = np.random.default_rng(0).multinomial(n, np.full(BINS, 1 / BINS), SIMULATIONS)
    rarest = tail[uniform.cumsum(axis=1)[:, :-1], np.arange(BINS - 1)].min(axis=1)
    allowed = tail >= np.quantile(rarest, false_alarms / quantities, method="lower")
    low, high = allowed.argmax(axis=0), n - allowed[::-1].argmax(axis=0)
    counts = (ranks.T[:, :, None] < np.round(grid * (draws + 1))).sum(axis=1)
    return Uniformity(grid, counts / n - grid, low / n - grid, high / n - grid)
