"""Score averages over correlated draws in Monte Carlo standard errors, by batch means."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import stdtrit

from analytic.spec.validation import Array

ESS_PER_BATCH = 40  # batches this long are close to independent and normal
FEWEST, MOST = 16, 100


@dataclass(frozen=True, eq=False)
class Scores:
    difference: Array  # sampled minus expected
    error: Array  # its Monte Carlo standard error

    @property
    def z(self) -> Array:
        return self.difference / self.error


class Batches:
    """Consecutive stretches of chains that are stacked one after another."""

    def __init__(self, chains: int, draws: int, ess: float) -> None:
        per_chain = min(int(np.ceil(np.clip(ess / ESS_PER_BATCH, FEWEST, MOST) / chains)), draws)
        starts = np.arange(per_chain) * draws // per_chain + draws * np.arange(chains)[:, None]
        self.slices = [slice(a, b) for a, b in pairwise([*starts.ravel(), chains * draws])]
        self.ess = ess

    def limit(self, false_alarms: float, tests: int) -> float:
        """The |z| that any of `tests` right averages exceeds with at most this probability."""
        return float(-stdtrit(len(self.slices) - 1, false_alarms / (2 * tests)))

    def means(self, average: Callable[[slice], Array], expected: Array | float = 0.0) -> Scores:
        """`average` gives the statistics' means over one batch."""
        total = squares = np.zeros(1)
        for rows in self.slices:
            difference = average(rows) - expected
            weighted = (rows.stop - rows.start) * difference
            total, squares = total + weighted, squares + weighted * difference
        n = self.slices[-1].stop
        variance = np.maximum(squares / n - (total / n) ** 2, 0) / (len(self.slices) - 1)
        return Scores(total / n, np.maximum(np.sqrt(variance), 1e-12))

    # Positive statistics are skewed: a run that by chance saw few large values has both a low
    # average and a low error estimate. So these two widen the error to what is expected.

    def squares(self, average: Callable[[slice], Array]) -> Scores:
        """Statistics that are expected to be 1, and whose sd is proportional to their mean."""
        scores = self.means(average, 1.0)
        return Scores(scores.difference, scores.error / np.clip(1 + scores.difference, 1e-12, 1))

    def probabilities(self, average: Callable[[slice], Array], expected: Array | float) -> Scores:
        scores = self.means(average, expected)
        seen = np.clip(1 + scores.difference / expected, 0, 1)
        error = scores.error / np.sqrt(np.maximum(seen, 1e-6))
        return Scores(scores.difference, np.where(seen > 1e-6, error, np.sqrt(expected / self.ess)))
