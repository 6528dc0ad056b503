"""How often the default model's bands hold: python -m benchmarks.band_coverage [PART ...]"""

import sys
from collections.abc import Callable

import numpy as np

from analytic import Posterior, Predictive, default_model, fit
from analytic.validation import Array

Curve = Callable[[Array], Array]

SEED = 2027
GRID = np.linspace(0, 1, 101)
NOISE_SDS = (0.03, 0.1, 0.3, 1.0)
# Name: the curve, N, and the noise sd.
HARD: dict[str, tuple[Curve, int, float]] = {
    "sin(2 pi x)": (lambda x: np.sin(2 * np.pi * x), 20, 1.0),
    "bump, height 1, sd 0.1": (lambda x: np.exp(-((x - 0.5) ** 2) / 0.02), 100, 1.0),
    "bump, height 2, sd 0.05": (lambda x: 2 * np.exp(-((x - 0.5) ** 2) / 0.005), 100, 1.0),
    "kink, 2 abs(x - 0.5)": (lambda x: 2 * np.abs(x - 0.5), 200, 0.1),
    "step, height 1": (lambda x: (x > 0.505).astype(float), 200, 0.1),
}


def smooth_curve(rng: np.random.Generator, x: Array) -> Array:
    """A sine, a cubic, a bump or a line, each of height about 1."""
    return [
        np.sin(2 * np.pi * rng.uniform(0.5, 2) * x + rng.uniform(0, 2 * np.pi)),
        np.polyval(rng.normal(size=4), 2 * x - 1),
        2 * np.exp(-((x - rng.uniform(0.2, 0.8)) ** 2) / 0.02),
        2 * x,
    ][rng.integers(4)]


def noisy(rng: np.random.Generator, curve: Curve, N: int, noise_sd: float) -> tuple[Array, Array]:
    x = rng.uniform(0, 1, N)
    return x, curve(x) + rng.normal(0, noise_sd, N)


def fitted(x: Array, t: Array, up_to: float = 1.0) -> Posterior:
    return fit(default_model(x, t, cover=(0, up_to)), x, t)


def inside(band: Predictive, values: Array) -> Array:
    low, high = band.interval(0.95)
    return (low < values) & (values < high)


def line(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    line(*cells)
    print("|---" * len(cells) + "|")


def smooth() -> None:
    """Each cell: the share of the curve in its band, and of new points in theirs."""
    rng = np.random.default_rng(SEED)

    def shares(N: int, noise_sd: float) -> tuple[float, float]:
        x = rng.uniform(0, 1, N + 200)
        curve = smooth_curve(rng, x)
        t = curve + rng.normal(0, noise_sd, len(x))
        posterior = fitted(x[:N], t[:N])
        return (
            inside(posterior.predict(x[N:], noise=False), curve[N:]).mean(),
            inside(posterior.predict(x[N:]), t[N:]).mean(),
        )

    header("N", "Curves a cell", *(f"Noise sd {sd}" for sd in NOISE_SDS), "All")
    for N, curves in ((5, 300), (10, 300), (20, 200), (50, 100), (1000, 30)):
        cells = [np.mean([shares(N, sd) for _ in range(curves)], axis=0) for sd in NOISE_SDS]
        cells.append(np.mean(cells, axis=0))
        line(f"{N:,}", curves, *(f"{curve:.1%} / {points:.1%}" for curve, points in cells))


def hard() -> None:
    """Noisy and kinked curves, against scikit-learn's Gaussian process on the same data."""
    from benchmarks.default_model import GaussianProcess

    rng = np.random.default_rng(SEED)
    columns = ("Curve band", "The GP's", "Width over the GP's", "Observation band")
    header("Curve", "N", "Noise sd", *columns)
    for name, (curve, N, noise_sd) in HARD.items():
        results = []
        for _ in range(100):
            x, t = noisy(rng, curve, N, noise_sd)
            posterior = fitted(x, t)
            ours, peer = (m.predict(GRID, noise=False) for m in (posterior, GaussianProcess(x, t)))
            x_new, t_new = noisy(rng, curve, 200, noise_sd)
            held = [inside(ours, curve(GRID)), inside(peer, curve(GRID))]
            held.append(inside(posterior.predict(x_new), t_new))
            widths = [np.subtract(*band.interval(0.95)) for band in (ours, peer)]
            results.append([values.mean() for values in held + widths])
        held_ours, held_peer, points, width, peer_width = np.mean(results, axis=0)
        ratio = f"{width / peer_width:.2f}"
        line(name, N, noise_sd, f"{held_ours:.1%}", f"{held_peer:.1%}", ratio, f"{points:.1%}")


def beyond() -> None:
    """How often the curve band holds exp(3x) outside [0, 1], from 60 rows inside it."""
    rng, at = np.random.default_rng(SEED), np.array([1.1, 1.25, 1.5])
    header("Noise sd", *(f"At {x}" for x in at))
    for noise_sd in NOISE_SDS:
        held = []
        for _ in range(100):
            posterior = fitted(*noisy(rng, lambda x: np.exp(3 * x), 60, noise_sd), at[-1])
            held.append(inside(posterior.predict(at, noise=False), np.exp(3 * at)))
        line(noise_sd, *(f"{share:.0%}" for share in np.mean(held, axis=0)))


def noise() -> None:
    """How often the noise sd is found within a factor of 1.5, on the smooth curves."""
    rng, noise_sds = np.random.default_rng(SEED), (1e-5, 1e-3, 0.1)
    header("N", *(f"Noise sd {sd:g}" for sd in noise_sds))
    for N in (20, 40, 100):
        cells = []
        for noise_sd in noise_sds:
            sets = [noisy(rng, lambda x: smooth_curve(rng, x), N, noise_sd) for _ in range(100)]
            ratios = np.sqrt([fitted(x, t).noise_variance for x, t in sets]) / noise_sd
            within = np.mean(np.abs(np.log(ratios)) < np.log(1.5))
            cells.append(f"{within:.0%} (median ratio {np.median(ratios):.2f})")
        line(N, *cells)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hard, smooth, noise, beyond)}
    for name in sys.argv[1:] or parts:
        parts[name]()
