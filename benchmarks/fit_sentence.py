"""How often the sentence on fit is right: python -m benchmarks.fit_sentence [RUNS]"""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from analytic import GaussianBasis, KnownNoise, Model, NormalGamma, default_model, fit
from analytic.validation import Array
from compare import Fit

Problem = tuple[Model, Array, Array]
Case = Callable[[Generator], Problem]
NINE = GaussianBasis(np.linspace(0, 1, 9), 0.1)


def derived(x: Array, t: Array, **options: str) -> Problem:
    return default_model(x, t, **options), x, t


def from_prior(rng: Generator, N: int, noise: float = 1.0, known: bool = True) -> Problem:
    """Data drawn from the nine-basis model itself, with `noise` times the sd that it expects."""
    x = rng.uniform(0, 1, N)
    if known:
        model = Model(NINE, KnownNoise.isotropic(9, 0.1, 9.0))
        sd, w = 1 / 3, rng.normal(0, np.sqrt(10), 9)
    else:
        model = Model(NINE, NormalGamma(np.zeros(9), 100 * np.eye(9), 2.0, 0.2))
        sd = 1 / np.sqrt(rng.gamma(2.0, 1 / 0.2))
        w = rng.normal(0, 10 * sd, 9)
    return model, x, NINE(x) @ w + rng.normal(0, noise * sd, N)


def sine(rng: Generator, N: int, noise: str = "gaussian", **options: str) -> Problem:
    x = np.sort(rng.uniform(0, 1, N))
    e = rng.standard_normal(N)
    if noise == "student":
        e = rng.standard_t(3, N)
    elif noise == "skewed":
        e = rng.exponential(size=N) - 1
    elif noise == "humps":
        e = rng.choice([-1, 1], N) + 0.4 * e
    elif noise == "cauchy":
        e = rng.standard_cauchy(N)
    elif noise == "spikes":
        e[rng.choice(N, N // 25, replace=False)] += 8
    elif noise == "one":
        e[rng.integers(N)] = 10
    elif noise == "fan":
        e *= 0.4 + 1.6 * x
    elif noise == "step":
        e *= np.where(x < 0.5, 0.5, 1.5)
    return derived(x, np.sin(2 * np.pi * x) + 0.3 * e, **options)


def doses(rng: Generator, bend: float = 0.0, **options: str) -> Problem:
    """Five doses, twenty times each, sorted by dose and then by response."""
    x = np.repeat(np.arange(5.0), 20)
    t = x + bend * (x - 2) ** 2 + rng.standard_normal(100)
    order = np.lexsort((t, x))
    return derived(x[order], t[order], **options)


def plane(rng: Generator, N: int, D: int, product: float = 0.0, fan: float = 0.0) -> Problem:
    x = rng.uniform(-1, 1, (N, D))
    noise = rng.normal(0, 0.3, N) * (1 + fan * x[:, -1])
    return derived(x, x.sum(axis=1) + product * x[:, 1] * x[:, 2] + noise)


RIGHT: dict[str, Case] = {
    **{f"its own prior, N = {N}": partial(from_prior, N=N) for N in (5, 10, 20, 50, 200)},
    **{
        f"its own prior, unknown noise, N = {N}": partial(from_prior, N=N, known=False)
        for N in (10, 20, 200)
    },
    **{f"default model, a sine, N = {N}": partial(sine, N=N) for N in (10, 20, 50, 200, 1000)},
    "default model, five tied doses": doses,
    "default model, 3 inputs, N = 30": partial(plane, N=30, D=3),
    "default model, 10 inputs, N = 200": partial(plane, N=200, D=10),
}
FLAWED: dict[str, tuple[str, Case]] = {
    "twice the stated noise, N = 50": ("too narrow", partial(from_prior, N=50, noise=2.0)),
    "half the stated noise, N = 50": ("too wide", partial(from_prior, N=50, noise=0.5)),
    "a line through a sine, N = 50": ("pattern", partial(sine, N=50, basis="linear")),
    "a line through five bent doses": ("pattern", partial(doses, bend=0.5, basis="linear")),
    "a product of two of 5 inputs, N = 100": ("pattern", partial(plane, N=100, D=5, product=1.0)),
    "noise that grows fivefold, N = 200": ("uneven noise", partial(sine, N=200, noise="fan")),
    "noise that triples midway, N = 100": ("uneven noise", partial(sine, N=100, noise="step")),
    "noise that grows with an input, N = 200": (
        "uneven noise",
        partial(plane, N=200, D=3, fan=0.7),
    ),
    "Student's t with 3 dof, N = 200": ("outliers", partial(sine, N=200, noise="student")),
    "exponential noise, N = 200": ("not Gaussian", partial(sine, N=200, noise="skewed")),
    "noise with two humps, N = 200": ("not Gaussian", partial(sine, N=200, noise="humps")),
    "Cauchy noise, N = 100": ("outliers", partial(sine, N=100, noise="cauchy")),
    "4% of points 8 sd high, N = 100": ("outliers", partial(sine, N=100, noise="spikes")),
    "one point 10 sd high, N = 50": ("outliers", partial(sine, N=50, noise="one")),
}


def flaws(case: Case, runs: int, rng: Generator) -> Counter[str | None]:
    """How often each flaw is named, over fresh data sets."""
    named: Counter[str | None] = Counter()
    for _ in range(runs):
        model, x, t = case(rng)
        named[Fit(fit(model, x, t), x, t).goodness.flaw] += 1
    return named


def rates(runs: int = 1000) -> None:
    rng = np.random.default_rng(0)
    print("| A right model | Faulted | As |\n|---|---|---|")
    for name, case in RIGHT.items():
        named = flaws(case, runs, rng)
        right = named.pop(None, 0)
        print(f"| {name} | {1 - right / runs:.1%} | {dict(named)} |", flush=True)
    print("\n| A flaw | Named | Otherwise |\n|---|---|---|")
    for name, (flaw, case) in FLAWED.items():
        named = flaws(case, runs // 5, rng)
        right = named.pop(flaw, 0)
        print(f"| {name} | {right / (runs // 5):.0%} | {dict(named)} |", flush=True)


if __name__ == "__main__":
    rates(*map(int, sys.argv[1:]))
