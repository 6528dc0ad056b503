"""Are the chains like one another, and is each the same from start to end?

Each part is scored with an error from elsewhere, which its own fault cannot inflate. `v` holds
the `uniforms` of the draws, with shape (chain, draw, columns).
"""

import numpy as np

from analytic.validation import Array, Indices
from compare.checks.batches import BATCHES, Family, short_batch_factor

UNIFORM_VARIANCE = 1 / 3
HALVINGS = 8  # the shortest stretch that is tested is 1 / 256 of a chain
FEWEST_DRAWS = 8


def score_chains(v: Array, ess: float) -> Family:
    """Each chain's place and spread against the others'. z has shape (chain, statistics)."""
    chains, draws, _ = v.shape
    count = min(16, draws)
    if chains < 2 or draws < FEWEST_DRAWS:
        return Family(np.zeros((chains, 0)), 1)
    means = _batch_means(v, count)
    own = means.var(axis=1, ddof=1) / count * short_batch_factor(chains * count, ess)
    # Chains may mix at different rates, so each keeps its own error if that is above the usual.
    variance = np.maximum(own, own.mean(axis=0)) + 1e-24
    level = means.mean(axis=1)
    others = (level.sum(axis=0) - level) / (chains - 1)
    others_variance = (variance.sum(axis=0) - variance) / (chains - 1) ** 2
    return Family((level - others) / np.sqrt(variance + others_variance), 2 * (count - 1))


def score_start(v: Array, ess: float) -> Family:
    """The first half, quarter, eighth... of all the chains against their second halves."""
    chains, draws, _ = v.shape
    if draws < FEWEST_DRAWS:
        return Family(np.zeros(0), 1)
    half = draws // 2
    count = min(int(np.ceil(BATCHES / 2 / chains)), half)
    settled = _batch_means(v[:, -half:], count).reshape(chains * count, -1)
    per_draw = settled.var(axis=0, ddof=1) * half / count * short_batch_factor(BATCHES, ess)
    per_draw = np.maximum(per_draw, UNIFORM_VARIANCE)

    lengths = np.unique(np.maximum(half // 2 ** np.arange(HALVINGS), 1))
    sums = _sums(v[:, :half], np.append(0, lengths[:-1])).mean(axis=0).cumsum(axis=0)
    difference = sums / lengths[:, None] - settled.mean(axis=0)
    variance = per_draw * (1 / lengths[:, None] + 1 / half) / chains
    return Family(difference / np.sqrt(variance), len(settled) - 1)


def _batch_means(v: Array, count: int) -> Array:
    """Shape (chain, count, statistics)."""
    edges = np.arange(count + 1) * v.shape[1] // count
    return _sums(v, edges[:-1]) / np.diff(edges)[:, None]


def _sums(v: Array, starts: Indices) -> Array:
    """Over each stretch: of v, which sees place, and of 2 |v| - 1, which sees spread.

    Both are uniform on [-1, 1], so that even a short stretch's mean is close to normal.
    """
    lengths = np.diff(starts, append=v.shape[1])[:, None]
    place = np.add.reduceat(v, starts, axis=1)
    spread = 2 * np.add.reduceat(np.abs(v), starts, axis=1) - lengths
    return np.concatenate([place, spread], axis=2)
