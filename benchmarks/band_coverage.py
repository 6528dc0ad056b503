"""How many new points the default model's 95% band holds: python -m benchmarks.band_coverage"""

import numpy as np

from analytic import default_model, fit
from analytic.spec.validation import Array

NOISE_SDS = (0.03, 0.1, 0.3, 1.0)


def smooth_curve(rng: np.random.Generator, x: Array) -> Array:
    """A sine, a cubic, a bump or a line, each of height about 1."""
    return [
        np.sin(2 * np.pi * rng.uniform(0.5, 2) * x + rng.uniform(0, 2 * np.pi)),
        np.polyval(rng.normal(size=4), 2 * x - 1),
        2 * np.exp(-((x - rng.uniform(0.2, 0.8)) ** 2) / 0.02),
        2 * x,
    ][rng.integers(4)]


def share_inside(rng: np.random.Generator, N: int, noise_sd: float) -> float:
    x = rng.uniform(0, 1, N + 200)
    t = smooth_curve(rng, x) + rng.normal(0, noise_sd, len(x))
    posterior = fit(default_model(x[:N], t[:N], cover=(0, 1)), x[:N], t[:N])
    low, high = posterior.predict(x[N:]).interval(0.95)
    return float(np.mean((low < t[N:]) & (t[N:] < high)))


if __name__ == "__main__":
    rng = np.random.default_rng(2027)
    print("| N | All |", " | ".join(f"Noise sd {sd}" for sd in NOISE_SDS), "|\n" + "|---" * 6 + "|")
    for N, curves in ((5, 500), (10, 500), (20, 500), (50, 250), (1000, 50)):
        shares = [np.mean([share_inside(rng, N, sd) for _ in range(curves)]) for sd in NOISE_SDS]
        print(f"| {N:,} |", " | ".join(f"{s:.1%}" for s in [np.mean(shares), *shares]), "|")
