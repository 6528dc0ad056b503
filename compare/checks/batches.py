"""z-scores for averages over correlated draws, with standard errors from batch means.

A z-score is the sampled minus the expected value, over its Monte Carlo standard error (MCSE).
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import stdtrit

from analytic.validation import Array

# Fixed, and not chosen from the draws: a fault that made the chains look slower would then get
# longer batches and a laxer limit, and so pass by growing.
BATCHES = 64
# Quasi-Monte Carlo finds a tail's probability less well than a mean: by 1.4 to 6 times, in trials.
TAIL_ERROR_RATIO = 6

Average = Callable[[slice], Array]  # the means of some statistics over these rows


@dataclass(frozen=True, eq=False)
class Scores:
    difference: Array  # sampled minus expected
    error: Array  # its Monte Carlo standard error

    @property
    def z(self) -> Array:
        return self.difference / np.maximum(self.error, 1e-12)


@dataclass(frozen=True, eq=False)
class Family:
    """Scores that are judged together. If all is right, each follows Student's t."""

    z: Array
    dof: float

    @classmethod
    def of(cls, dof: float, *parts: Array) -> Self:
        return cls(np.concatenate(parts, axis=None), dof)

    @property
    def worst(self) -> float:
        return float(np.abs(self.z).max(initial=0))

    def limit(self, false_alarms: float) -> float:
        """The |z| that any of the scores exceeds with at most this probability (Bonferroni)."""
        return float(-stdtrit(max(self.dof, 1), false_alarms / (2 * max(self.z.size, 1))))


def short_batch_factor(batches: int, ess: float) -> float:
    """Neighbouring batches share a little, so their spread understates a variance by this much."""
    return 1 + min(batches / max(ess, 1), 1)


class Batches:
    """Consecutive stretches of chains that are stacked one after another.

    `reference_error` is the standard error of the expected values, in sds of a single draw.
    """

    def __init__(self, chains: int, draws: int, ess: float, reference_error: float = 0.0) -> None:
        per_chain = min(int(np.ceil(BATCHES / chains)), draws)
        starts = np.arange(per_chain) * draws // per_chain + draws * np.arange(chains)[:, None]
        self.slices = [slice(a, b) for a, b in pairwise([*starts.ravel(), chains * draws])]
        self.dof = max(len(self.slices) - 1, 1)
        self.ess, self.reference_error = max(ess, 1), reference_error

    def of(self, series: Array) -> Array:
        """The mean of each batch of one stacked series."""
        starts = [rows.start for rows in self.slices]
        return np.add.reduceat(series, starts) / np.diff(starts, append=len(series))

    def family(self, *parts: Array) -> Family:
        return Family.of(self.dof, *parts)

    def means(
        self, average: Average, expected: Array | float = 0.0, variance: Array | float = 0.0
    ) -> Scores:
        """Score some averages. `variance` is each statistic's own, in a single right draw.

        No error is taken to be below that of independent draws. Draws that are better than
        independent, such as quasi-random ones, have errors that batch means cannot measure.
        """
        total = squares = np.zeros(1)
        for rows in self.slices:
            difference = average(rows) - expected
            weighted = (rows.stop - rows.start) * difference
            total, squares = total + weighted, squares + weighted * difference
        n = self.slices[-1].stop
        scatter = np.maximum(squares / n - (total / n) ** 2, 0) / self.dof
        squared_error = np.maximum(scatter * short_batch_factor(self.dof, self.ess), variance / n)
        return Scores(total / n, np.sqrt(squared_error * (1 + n * self.reference_error**2)))

    # Positive statistics are skewed: a run that by chance saw few large values has both a low
    # average and a low error estimate. So these two widen the error to what is expected.

    def positive(self, average: Average, expected: float, variance: Array | float = 0.0) -> Scores:
        """Statistics, such as squares, whose sd is proportional to their mean."""
        scores = self.means(average, expected, variance)
        # Chance never loses three quarters; and without a floor, a gross fault would hide here.
        seen = np.clip(1 + scores.difference / expected, 0.25, 1)
        return Scores(scores.difference, scores.error / seen)

    def shares(self, average: Average, expected: float) -> Scores:
        """The shares of the draws that fall in some rarely visited regions."""
        scores = self.means(average)
        seen = np.clip(scores.difference / expected, 1e-300, 1)
        per_draw = 1 / self.ess + (TAIL_ERROR_RATIO * self.reference_error) ** 2
        binomial = np.sqrt(expected * (1 - expected) * per_draw)
        return Scores(
            scores.difference - expected, np.maximum(scores.error / np.sqrt(seen), binomial)
        )
