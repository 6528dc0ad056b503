"""Were the draws stored with too few digits for this posterior?"""

import numpy as np

from analytic.distributions import Distribution
from analytic.validation import Array
from compare.checks.digits import on_grid
from compare.checks.sampling import SamplingChecks

NEGLIGIBLE = 0.005  # posterior sds of rounding, which no check can see


def coarse_storage(values: Array, exact: Distribution, sampling: SamplingChecks) -> str | None:
    """For draws that fail: what to do, if rounding can account for that. Otherwise None."""
    draws = values.reshape(-1, values.shape[2])
    some = draws[:: max(len(draws) // 2000, 1)]
    step = _steps(some)
    M = exact.size
    right = exact.sample(2000, seed=0)
    rounded = right.copy()
    rounded[:, :M] += step[:M] * np.random.default_rng(0).uniform(-0.5, 0.5, (2000, M))
    with np.errstate(all="ignore"):
        moved = np.nan_to_num(exact.whiten(rounded) - exact.whiten(right))
    blur = max(np.linalg.norm(moved, 2) / np.sqrt(2000), (step / exact.scale).max() / np.sqrt(12))
    if blur < NEGLIGIBLE:
        return None

    # Rounding moves no draw by more than half a step, and no score by more than this.
    excess = max((f.statistic or 0) - (f.limit or 0) for f in sampling.findings)
    too_far = blur < 0.3 and excess > 2 * blur * np.sqrt(len(draws))
    levels = [0.05, 0.5, 0.95]
    gap = np.abs(np.quantile(some, levels, axis=0) - np.quantile(right, levels, axis=0))
    if too_far or (gap > step + 0.5 * exact.scale).any():
        return None
    if (step <= 2 * np.spacing(np.abs(some).max(axis=0))).all():
        return (
            "This posterior is too narrow for double precision: rounding a draw moves it by "
            f"{blur:.2g} "
            "sd in the narrowest direction. Centre and scale x and t."
        )
    needed = np.ceil(np.log10(blur / NEGLIGIBLE))
    return (
        f"The draws are stored too coarsely: their rounding is {blur:.2g} posterior sd in the "
        f"narrowest direction. Store more digits, at least {needed:.0f} more (in CmdStan, "
        "sig_figs), "
        "or centre the data."
    )


def _steps(draws: Array) -> Array:
    """For each column, the step between the values that its storage can hold."""
    size = np.abs(draws).max(axis=0)
    steps = [np.spacing(size)]
    with np.errstate(all="ignore"):
        leading = 10 ** np.floor(np.log10(np.abs(draws)))
        for kind in (np.float32, np.float16):
            if (draws == draws.astype(kind)).all():
                steps.append(np.spacing(size.astype(kind)).astype(np.float64))
    if on_grid(draws, leading):  # values such as 0 and 1 were chosen, not rounded
        return steps[0]
    for digits in range(2, 13):
        if on_grid(draws, leading * 10.0 ** (1 - digits)):
            steps.append(leading.max(axis=0) * 10.0 ** (1 - digits))
        if on_grid(draws, np.full_like(draws, 10.0 ** (2 - digits))):
            steps.append(np.full_like(size, 10.0 ** (2 - digits)))
    return np.max(steps, axis=0)
