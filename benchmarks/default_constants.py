"""What each tuned constant of the default model is worth: python -m benchmarks.default_constants

Each row changes one constant and repeats the same simulated data sets. The comments beside the
constants in analytic/default quote this table.
"""

from typing import Any
from unittest.mock import patch

import numpy as np

from analytic.default import model, scores, search
from benchmarks.band_coverage import GRID, HARD, SEED, fitted, header, inside, line, noisy

DATA_SETS = 60
CHANGES: list[tuple[Any, str, Any]] = [
    (search, "NUGGET", 0.0),
    (search, "MAX_NUGGET", np.inf),
    (search, "MIN_GAPS", 1),
    (search, "RANDOM_WALK_VARIANCE", 0.0),
    (scores, "MAX_PRIOR_VARIANCE_RATIO", np.inf),
    (model, "A_0", 2.0),
]
COLUMNS = (
    "Sine, N = 20: curve band",
    "Narrow bump: curve band",
    "Kink: curve band",
    "N = 5: observation band",
    "N = 5: its width",
    "exp(3x) at 1.25",
    "Crowded doses: band width",
)


def measure() -> list[str]:
    rng, cells = np.random.default_rng(SEED), []
    for name in ("sin(2 pi x)", "bump, height 2, sd 0.05", "kink, 2 abs(x - 0.5)"):
        curve, N, noise_sd = HARD[name]
        bands = [
            fitted(*noisy(rng, curve, N, noise_sd)).predict(GRID, noise=False)
            for _ in range(DATA_SETS)
        ]
        cells.append(f"{np.mean([inside(band, curve(GRID)) for band in bands]):.1%}")

    held, widths = [], []
    for _ in range(5 * DATA_SETS):
        x, t = noisy(rng, lambda x: np.sin(2 * np.pi * x), 105, 0.3)
        band = fitted(x[:5], t[:5]).predict(x[5:])
        held.append(inside(band, t[5:]))
        widths.append(np.ptp(band.interval(0.95), axis=0).mean())
    cells += [f"{np.mean(held):.1%}", f"{np.median(widths):.2f}"]

    growth = [noisy(rng, lambda x: np.exp(3 * x), 60, 0.1) for _ in range(DATA_SETS)]
    bands = [fitted(x, t, 1.25).predict([1.25], noise=False) for x, t in growth]
    cells.append(f"{np.mean([inside(band, np.exp(3.75)) for band in bands]):.0%}")

    x = np.repeat([0, 1e-4, 1e-3, 0.01, 0.1, 1], 4)
    band = fitted(x, x / (x + 0.003) + rng.normal(0, 0.02, len(x))).predict(GRID, noise=False)
    return [*cells, f"{np.ptp(band.interval(0.95), axis=0).mean():.3g}"]


if __name__ == "__main__":
    header("Change", *COLUMNS)
    line("none", *measure())
    for module, name, value in CHANGES:
        with patch.object(module, name, value):
            line(f"{name} = {value}", *measure())
