"""Sampler faults, each at three sizes: for the tests, and for `make error-rates`.

Each takes standard normal draws z of shape (chain, draw, M), a size and a generator, and returns
spoiled ones. `words` must appear in the explanation of the two larger sizes.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import stats
from scipy.signal import lfilter
from scipy.special import ndtr

from analytic.validation import Array

Spoil = Callable[[Array, float, Generator], Array]


@dataclass(frozen=True)
class Fault:
    spoil: Spoil
    sizes: tuple[float, float, float]  # from slight to gross
    words: str  # a regular expression


def chains(rng: Generator, rho: float, shape: tuple[int, ...]) -> Array:
    """Right draws: standard normal chains with lag-one correlation rho."""
    noise = rng.standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise, axis=1)


def _part(index: tuple[int | slice, ...], change: Callable[[Array, float], Array]) -> Spoil:
    def spoil(z: Array, size: float, rng: Generator) -> Array:
        z[index] = change(z[index], size)
        return z

    return spoil


def _reshaped(distribution: Callable[[float], stats.rv_continuous]) -> Spoil:
    """Another shape, with the right mean and variance."""

    def spoil(z: Array, size: float, rng: Generator) -> Array:
        other, grid = distribution(size), np.linspace(-6, 6, 1201)
        return np.interp(z, grid, (other.ppf(ndtr(grid)) - other.mean()) / other.std())

    return spoil


def _burn_in(z: Array, size: float, rng: Generator) -> Array:
    return z + size * np.exp(-np.arange(z.shape[1]) / 100)[:, None]


def _scattered_starts(z: Array, size: float, rng: Generator) -> Array:
    return z + _burn_in(0 * z, size, rng) * rng.choice([-1, 1], (len(z), 1, z.shape[2]))


def _blow_ups(z: Array, size: float, rng: Generator) -> Array:
    return np.where(rng.uniform(size=(*z.shape[:2], 1)) < 0.001, size * z, z)


def _correlated(z: Array, size: float, rng: Generator) -> Array:
    z[..., 1] = size * z[..., 0] + np.sqrt(1 - size**2) * z[..., 1]
    return z


def _two_points(z: Array, size: float, rng: Generator) -> Array:
    return size * np.sign(z) + np.sqrt(1 - size**2) * rng.standard_normal(z.shape)


def _on_a_shell(z: Array, size: float, rng: Generator) -> Array:
    z = z / np.linalg.norm(z, axis=2, keepdims=True) ** size
    return z / z.std()


def _langevin(z: Array, size: float, rng: Generator) -> Array:
    """Steps of this size with no accept test: w' = w - size w + sqrt(2 size) z."""
    return lfilter([np.sqrt(2 * size)], [1, size - 1], z, axis=1)


def _opposed_chains(z: Array, size: float, rng: Generator) -> Array:
    return z + size * np.resize([1, -1], len(z))[:, None, None]


def along_one_direction(z: Array, size: float, rng: Generator) -> Array:
    """The sd is `size` along a random direction, which no single weight shows."""
    direction = rng.standard_normal(z.shape[2])
    direction /= np.linalg.norm(direction)
    return z + (size - 1) * (z @ direction)[..., None] * direction


def frozen_along_one_direction(z: Array, size: float, rng: Generator) -> Array:
    """Along a random direction, this share of the variance lies between the chains."""
    direction = rng.standard_normal(z.shape[2])
    direction /= np.linalg.norm(direction)
    along = z @ direction
    moved = np.sqrt(1 - size) * along + np.sqrt(size) * rng.standard_normal((len(z), 1))
    return z + (moved - along)[..., None] * direction


# For 9, 50 and 200 weights: the spoiler, its size, and the chains and draws.
AMONG_MANY_WEIGHTS = {
    "no variance along one direction": (along_one_direction, 0.0, (4, 1000)),
    "sd x 0.7 along one direction": (along_one_direction, 0.7, (4, 1000)),
    "sd x 1.35 along one direction": (along_one_direction, 1.35, (4, 1000)),
    "32 chains that never move along one direction": (frozen_along_one_direction, 1.0, (32, 125)),
}
ALL, LATE, MIDDLE = slice(None), slice(-2000, None), slice(3000, 6000)
ZOO = {
    "one mean shifted": Fault(_part((ALL, ALL, 2), np.add), (0.06, 1, 1e4), "mean is"),
    "all too wide": Fault(_part((ALL,), np.multiply), (1.025, 2, 1e5), "too wide"),
    "all too narrow": Fault(_part((ALL,), np.divide), (1.025, 2, 1e5), "too narrow"),
    "one direction too wide": Fault(_part((ALL, ALL, 0), np.multiply), (1.05, 2, 1e3), "sd is"),
    "one direction collapsed": Fault(_part((ALL, ALL, -1), np.divide), (1.05, 2, 1e3), "sd is"),
    "a false correlation": Fault(_correlated, (0.06, 0.5, 0.99), "direction"),
    "Langevin steps, unadjusted": Fault(_langevin, (0.2, 0.5, 1.5), "every direction"),
    "one wild draw": Fault(_part((1, 5000, 0), np.add), (12, 1e3, 1e6), "outliers"),
    "a wild first draw": Fault(_part((0, 0, 0), np.add), (12, 1e3, 1e6), "outliers"),
    "rare blow-ups": Fault(_blow_ups, (3, 30, 1e4), "outliers"),
    "burn-in left in": Fault(_burn_in, (1.5, 20, 1e4), "Drop the first"),
    "burn-in from scattered starts": Fault(_scattered_starts, (2, 20, 1e4), "Drop the first"),
    "a late drift": Fault(_part((ALL, LATE), np.add), (0.15, 0.5, 100), "drift"),
    "an excursion midway": Fault(
        _part((ALL, MIDDLE), np.add), (0.3, 1, 100), "effective|drift|Burn"
    ),
    "one chain shifted": Fault(_part((2,), np.add), (0.15, 0.25, 100), "chain 2"),
    "one chain too wide": Fault(_part((1,), np.multiply), (1.07, 1.2, 100), "chain 1"),
    "one chain too narrow": Fault(_part((3,), np.divide), (1.07, 1.2, 100), "chain 3"),
    "chains pulled apart": Fault(_opposed_chains, (0.1, 0.3, 100), "differs from the rest"),
    "clipped tails": Fault(_part((ALL,), lambda z, at: z.clip(-at, at)), (2.4, 2, 1), "clipped"),
    "heavy tails": Fault(_reshaped(stats.t), (20, 5, 2.5), "too heavy"),
    "light tails, then uniform": Fault(_reshaped(lambda a: stats.beta(a, a)), (8, 2, 1), "shape"),
    "skewed": Fault(_reshaped(stats.gamma), (100, 8, 1), "shape"),
    "two points": Fault(_two_points, (0.7, 0.95, 1), "shape"),
    "on a shell": Fault(_on_a_shell, (0.1, 0.5, 1), "shape"),
}
