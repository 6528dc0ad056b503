"""Our two sides on random legitimate models: python -m benchmarks.random_models [COUNT [FIRST]]"""

import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

import analytic
from analytic.basis import Basis
from analytic.validation import Array
from compare import run
from compare.teaching.examples import Example

RANGES = [(0, 1), (-1, 1), (0, 100), (1871, 1970), (2000, 2025), (-1e-3, 1e-3)]


def _basis_and_inputs(rng: Generator, N: int) -> tuple[Basis, Array]:
    low, high = RANGES[rng.integers(len(RANGES))]
    x, count = rng.uniform(low, high, N), int(rng.integers(1, 16))
    centres, width = np.linspace(low, high, count), (high - low) * rng.uniform(0.1, 0.6)
    match rng.integers(6):
        case 0:
            return analytic.GaussianBasis(centres, width, bias=rng.uniform() < 0.5), x
        case 1:
            return analytic.SigmoidBasis(centres, width, bias=rng.uniform() < 0.5), x
        case 2:
            return analytic.PolynomialBasis(int(rng.integers(0, 6))), x
        case 3:
            return analytic.PolynomialBasis(count, (low + high) / 2, (high - low) / 2), x
        case 4:
            waves = np.arange(count) / width
            return analytic.FunctionBasis(lambda x: np.cos(np.outer(x, waves)), count), x
    columns = rng.uniform(low, high, (N, count))
    columns[:, -1] = columns[:, 0] * (1 + rng.choice([0, 1e-6, 0.1]) * rng.normal(size=N))
    return analytic.LinearBasis(count, bias=rng.uniform() < 0.5), columns


def random_model(seed: int) -> Example:
    """Any basis and prior; from no data; years, levels up to 1e8, and collinear columns.

    The prior takes no notice of the data's level, and so is often far from it.
    """
    rng = np.random.default_rng(seed)
    N = int(rng.choice([0, 1, 2, 5, 20, 20, 100, 100, 1000]))
    basis, x = _basis_and_inputs(rng, N)
    M, noise_sd = basis.size, 10 ** rng.uniform(-2, 2)
    level = rng.choice([0, 0, 0, 1e3, 1e5, 1e8])
    t = level + noise_sd * (5 * np.sin(np.linspace(0, 5, N)) + rng.normal(size=N))

    S_0 = np.eye(M)
    if rng.uniform() < 0.3:
        root = rng.normal(size=(M, M))
        S_0 += root @ root.T / M
    S_0 *= 10 ** rng.uniform(-2, 8)
    m_0 = rng.choice([0, 0, 1]) * np.ones(M)
    if rng.uniform() < 0.5:
        return analytic.Model(basis, analytic.KnownNoise(m_0, S_0, noise_sd**-2)), x, t
    a_0 = rng.choice([0.001, 0.5, 1, 3, 20])
    return analytic.Model(basis, analytic.NormalGamma(m_0, S_0, a_0, a_0 * noise_sd**2)), x, t


def outcome(seed: int) -> tuple[str, str]:
    """The verdict, and its reason without the numbers."""
    try:
        result = run(*random_model(seed), seed=seed, progress=False)
    except BaseException as error:  # a panic in nutpie too
        return "crash", f"{type(error).__name__}: {error}"
    if result.verdict == "agree":
        return "agree", ""
    return result.verdict, re.sub(r"-?\d[\d,.e+-]*\b", "#", result.explanation[0])


if __name__ == "__main__":
    count, first = (int(word) for word in [*sys.argv[1:], *["1000", "0"][len(sys.argv[1:]) :]])
    seeds = range(first, first + count)
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        outcomes = list(pool.map(outcome, seeds))
    print(f"| Of {count:,} models | Verdict | Reason | Seeds |\n|---|---|---|---|")
    for kind, number in Counter(outcomes).most_common():
        examples = [seed for seed, found in zip(seeds, outcomes, strict=True) if found == kind]
        print(f"| {number} | {kind[0]} | {kind[1]} | {examples[:3]} |")
