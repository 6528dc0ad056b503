"""Can these chains support a verdict at all?"""

import warnings
from dataclasses import dataclass

import numpy as np

from analytic.spec.validation import Array
from compare.checks.finding import Finding

with warnings.catch_warnings():  # ArviZ 0.23 announces its successor on import
    warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
    import arviz as az

MIN_ESS = 400  # the thresholds of Vehtari et al. (2021)
MAX_RHAT = 1.01
MIN_DRAWS = 20  # in each chain, to estimate either


@dataclass(frozen=True, eq=False)
class Health:
    ess: Array  # for each weight: the smaller of its own and its centred square's
    rhat: Array  # likewise the larger; nan where there is none
    problems: tuple[str, ...]  # each says what to do next
    detail: str

    @property
    def min_ess(self) -> float:
        return float(self.ess.min())

    @property
    def finding(self) -> Finding:
        return Finding("chain health", not self.problems, self.detail, self.min_ess, MIN_ESS)


def chain_health(
    w: Array, beta: Array | None = None, divergences: int = 0, is_chain: bool = True
) -> Health:
    """Diagnose w, shape (chain, draw, M). Draws that are not a chain get no R-hat."""
    _, draws, M = w.shape
    series = [*np.moveaxis(w, 2, 0), *([] if beta is None else [np.log(beta)])]
    # ArviZ gives constant draws a full effective size, and copies of a chain a perfect R-hat.
    broken = None
    if draws < MIN_DRAWS:
        broken = f"Chains of {draws} draws are too short to judge. Draw a few thousand (--draws)."
    elif (np.ptp(w, axis=1) == 0).any() or (beta is not None and (np.ptp(beta, axis=1) == 0).any()):
        broken = "A chain is stuck: its draws are constant. Check the sampler's start and step."
    elif _has_copies(w):
        broken = "The chains are copies of one another. Give each chain a seed of its own."
    if broken:
        return Health(np.zeros(M), np.full(M, np.nan), (broken,), "too broken to diagnose")

    ess, rhat = np.array([_diagnose(values, is_chain) for values in series]).T
    problems = []
    if is_chain and not rhat.max() <= MAX_RHAT:
        problems.append(
            f"The chains have not mixed: R-hat is {rhat.max():.3f}, above {MAX_RHAT}. "
            "Run them for longer (--draws), or use NUTS on the rotated form (--form rotated)."
        )
    if not ess.min() >= MIN_ESS:
        problems.append(
            f"There are only {ess.min():,.0f} effective draws, and a verdict takes {MIN_ESS}. "
            f"Draw at least {np.ceil(2 * MIN_ESS / max(ess.min(), 1)):.0f} times as many (--draws)."
        )
    if divergences:
        problems.append(
            f"{divergences:,} transitions diverged, so part of the posterior may be unexplored. "
            "Use the rotated form (--form rotated), or shorter steps in your own sampler."
        )
    detail = f"at least {ess.min():,.0f} effective draws"
    detail += f"; R-hat at most {rhat.max():.3f}" if is_chain else "; not a chain, so no R-hat"
    detail += f"; {divergences:,} divergences" if divergences else ""
    return Health(ess[:M], rhat[:M], tuple(problems), detail)


def _diagnose(values: Array, is_chain: bool) -> tuple[float, float]:
    centred = np.ascontiguousarray((values - values.mean()) / values.std())
    both = [centred, centred**2]
    with np.errstate(all="ignore"):
        ess = min(float(az.ess(series, method="mean")) for series in both)
        if not is_chain:
            return ess, np.nan
        if len(values) == 1:  # ArviZ wants two chains
            both = [series[0, : values.size // 2 * 2].reshape(2, -1) for series in both]
        return ess, max(float(az.rhat(series, method="split")) for series in both)


def _has_copies(w: Array) -> bool:
    """Whether stretches of draws recur exactly, or two chains move in step."""
    chains, draws, M = w.shape
    fingerprint = w[..., 0] + np.pi * w[..., M // 2] + np.e * w[..., -1]
    moves = fingerprint.ravel()[np.append(True, np.diff(fingerprint.ravel()) != 0)]
    if len(np.unique(moves)) < 0.95 * len(moves):  # which rounded draws can also cause
        stretches = np.column_stack([moves[:-2], moves[1:-1], moves[2:]])
        if len(np.unique(stretches, axis=0)) < 0.95 * len(stretches):
            return True
    if chains == 1:
        return False
    with np.errstate(all="ignore"):
        in_step = np.triu(np.corrcoef(np.diff(fingerprint, axis=1)), 1)
    return bool((in_step > max(0.5, 7 / np.sqrt(draws))).any())
