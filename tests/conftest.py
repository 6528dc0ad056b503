"""Shared problems.

A statistical test that expects "agree" has the verdict's own false-alarm rate, at most 1% for
each comparison, unless it states another. Set CROSSCHECK_TEST_SEED to try other seeds.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import settings

from analytic import GaussianBasis, KnownNoise, Model, fit

SEED = int(os.environ.get("CROSSCHECK_TEST_SEED", "0"))
ROOT = Path(__file__).parent.parent

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        missing = pytest.fail if os.environ.get("CROSSCHECK_REQUIRE_DATA") else pytest.skip
        missing("the public reference data are not at ../shared/data")
    return folder


def sine(N, M=9, width=0.1, alpha=0.1, beta=9.0, seed=SEED):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, N)
    model = Model(GaussianBasis(np.linspace(0, 1, M), width), KnownNoise.isotropic(M, alpha, beta))
    return model, x, np.sin(2 * np.pi * x) + rng.normal(0, 0.1, N)


def exact_trace(model, x, t, draws=10_000, seed=SEED):
    return fit(model, x, t).sample(4 * draws, seed + 1).reshape(4, draws, -1)


def ar1(rng, rho, shape):
    """Standard normal chains, (chain, draw, M), with lag-one correlation rho."""
    from scipy.signal import lfilter

    noise = rng.standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise, axis=1)


def has_ended(pid, seconds=20):
    """Whether this process ends in time. One that nobody has waited for has ended too."""
    deadline = time.monotonic() + seconds
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    return True
