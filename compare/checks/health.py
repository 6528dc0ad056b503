"""Can these chains support a verdict at all?"""

from dataclasses import dataclass

import numpy as np

from analytic.validation import Array
from compare.checks.advice import YOUR_SAMPLER, Advice
from compare.checks.finding import Finding

# Vehtari et al. (2021) propose these two limits for rank-normalised draws. Here they apply to the
# plain split R-hat and effective size of each variable and of its centred square, since means and
# variances are what the checks average.
MIN_ESS = 400
MAX_RHAT = 1.01
# R-hat^2 is about 1 + 2 chains / ess, so 1.01 asks 100 effective draws of every chain. Ensembles
# have many walkers with fewer each, and are held to Gelman and Rubin's older limit.
ENSEMBLE, MAX_ENSEMBLE_RHAT = 32, 1.1
MIN_DRAWS = 20  # in each chain, to estimate either


@dataclass(frozen=True, eq=False)
class Health:
    """The usual diagnostics, for each weight and then each scale."""

    ess: Array  # the smaller of the variable's own and its centred square's
    rhat: Array  # likewise the larger; nan where there is none
    problems: tuple[str, ...]  # each says what to do next
    detail: str
    summary: str  # the first problem, without its remedy

    @property
    def min_ess(self) -> float:
        return float(self.ess.min())

    @property
    def finding(self) -> Finding:
        return Finding("chain health", not self.problems, self.detail, self.min_ess, MIN_ESS)


def chain_health(
    values: Array, divergences: int = 0, is_chain: bool = True, advice: Advice = YOUR_SAMPLER
) -> Health:
    """Diagnose draws of shape (chain, draw, variables). Draws that are no chain get no R-hat."""
    chains, draws, variables = values.shape
    # ArviZ gives constant draws a full effective size, and copies of a chain a perfect R-hat.
    broken = None
    if draws < MIN_DRAWS:
        broken = (
            f"Chains of {draws} draws are too short to judge. Draw a few thousand{advice.option}."
        )
    elif (np.ptp(values, axis=1) == 0).any():
        broken = "A chain is stuck: its draws are constant. Check the sampler's start and step."
    elif _has_copies(values):
        broken = (
            "The chains are copies of one another. Give each chain a seed of its own, and check "
            "that the axes run (chain, draw, weight)."
        )
    if broken:
        unknown = np.full(variables, np.nan)
        return Health(np.zeros(variables), unknown, (broken,), "too broken to diagnose", broken)

    ess, rhat = np.array([_diagnose(values[..., j], is_chain) for j in range(variables)]).T
    max_rhat = MAX_ENSEMBLE_RHAT if chains >= ENSEMBLE else MAX_RHAT
    return judge_health(ess, rhat, divergences, is_chain, advice, max_rhat)


def judge_health(
    ess: Array,
    rhat: Array,
    divergences: int,
    is_chain: bool,
    advice: Advice = YOUR_SAMPLER,
    max_rhat: float = MAX_RHAT,
) -> Health:
    """Hold the diagnostics against their limits."""
    remedies = {}
    if is_chain and not rhat.max() <= max_rhat:
        problem = f"The chains have not mixed: R-hat is {rhat.max():.3f}, above {max_rhat}."
        remedies[problem] = f"Run them for longer{advice.option}, or {advice.remedy}."
    if not ess.min() >= MIN_ESS:
        problem = f"There are only {ess.min():,.0f} effective draws, and a verdict takes {MIN_ESS}."
        times = np.ceil(2 * MIN_ESS / max(ess.min(), 1))
        remedies[problem] = f"Draw at least {times:.0f} times as many{advice.option}."
    if divergences:
        problem = (
            f"{divergences:,} transitions diverged, so part of the posterior may be unexplored."
        )
        remedies[problem] = f"To mend that, {advice.remedy}."

    detail = f"at least {ess.min():,.0f} effective draws"
    detail += f"; R-hat at most {rhat.max():.3f}" if is_chain else "; not a chain, so no R-hat"
    if divergences:
        detail += f"; {divergences:,} divergences"
    problems = tuple(f"{problem} {remedy}" for problem, remedy in remedies.items())
    return Health(ess, rhat, problems, detail, next(iter(remedies), ""))


def _diagnose(values: Array, is_chain: bool) -> tuple[float, float]:
    import arviz as az  # takes a second, which marking code need not wait for

    centred = np.ascontiguousarray((values - values.mean()) / values.std())
    both = [centred, centred**2]
    with np.errstate(all="ignore"):
        ess = min(float(az.ess(series, method="mean")) for series in both)
        if not is_chain:
            return ess, np.nan
        if len(values) == 1:  # ArviZ wants two chains
            both = [series[0, : values.size // 2 * 2].reshape(2, -1) for series in both]
        return ess, max(float(az.rhat(series, method="split")) for series in both)


def _has_copies(values: Array) -> bool:
    """Whether stretches of draws recur exactly, forwards or backwards, or chains move in step."""
    chains, draws, variables = values.shape
    scaled = [values[..., j] / values[..., j].std() for j in (0, variables // 2, -1)]
    fingerprint = scaled[0] + np.pi * scaled[1] + np.e * scaled[2]
    moves = fingerprint.ravel()[np.append(True, np.diff(fingerprint.ravel()) != 0)]
    if len(np.unique(moves)) < 0.95 * len(moves) and len(moves) > 40:
        # Coarsely rounded draws repeat too, but not for 32 moves on end.
        stretches = np.lib.stride_tricks.sliding_window_view(moves[:200_000], 32)
        weights = np.cos(np.arange(32.0))
        either_way = np.minimum((stretches * weights).sum(1), (stretches[:, ::-1] * weights).sum(1))
        if len(np.unique(either_way)) < 0.95 * len(either_way):
            return True
    if chains == 1:
        return False
    # By the signs of late steps, so that a burn-in that all chains share does not count.
    steps = np.sign(np.diff(fingerprint[:, draws // 2 :], axis=1))
    in_step = np.triu(steps @ steps.T / steps.shape[1], 1)
    return bool((in_step > max(0.35, 7 / np.sqrt(steps.shape[1]))).any())
