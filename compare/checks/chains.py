"""Can these chains support a verdict? Their diagnostics, and whether they are stationary.

`chain_health` holds ArviZ's effective sample size and R-hat against their limits. `score_chains`
and `score_start` test each chain against the others, and the start against the end. Each part
is scored with a standard error from elsewhere, which its own fault cannot inflate.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import chdtri

from analytic.validation import Array, Indices
from compare.checks.batches import BATCHES, Batches, Family, short_batch_factor
from compare.findings import Finding, right_if


@dataclass(frozen=True)
class Advice:
    ours: bool  # whether the sampler ran here
    remedy: str  # for poor mixing; it follows "or"

    @property
    def option(self) -> str:
        """How to ask for more draws."""
        return " (--draws)" if self.ours else ""


YOUR_SAMPLER = Advice(False, "take shorter steps, tune for longer, or reparameterise the model")


# Vehtari et al. (2021) propose these two limits for rank-normalised draws. Here they apply to the
# plain split R-hat and effective size of each variable and of its centred square, since means and
# variances are what the checks average.
MIN_ESS = 400
MAX_RHAT = 1.01
# R-hat^2 is about 1 + 2 chains / ess, so 1.01 asks 100 effective draws of every chain. Ensembles
# have many walkers with fewer each, and are held to Gelman and Rubin's older limit.
ENSEMBLE, MAX_ENSEMBLE_RHAT = 32, 1.1
MAX_DIRECTION_RHAT = 1.25  # along the slowest direction, on half of each chain
CONTRADICTION = 1e-6  # the chance that batch means contradict a true effective size
MOST_COMPARED = 20  # variables, in looking for interleaved or copied chains
FEWEST_WALKERS = 6  # at shorter lags, one chain of HMC can have such a peak
MIN_RECURRING = 0.005  # share of the draws; NUTS repeats a few per cent, Metropolis most
MIN_DRAWS = 20  # in each chain, to estimate either


@dataclass(frozen=True, eq=False)
class Health:
    """The usual diagnostics, for each weight and then each hyperparameter."""

    ess: Array  # the smaller of the variable's own and its centred square's
    rhat: Array  # likewise the larger; nan where there is none
    remedies: dict[str, str]  # each fault of the chains, and what to do about it
    detail: str

    @property
    def min_ess(self) -> float:
        return float(self.ess.min())

    @property
    def problems(self) -> tuple[str, ...]:
        """Each fault, followed by its remedy."""
        return tuple(f"{fault} {remedy}" for fault, remedy in self.remedies.items())

    @property
    def finding(self) -> Finding:
        return Finding(
            "chain health", right_if(not self.remedies), self.detail, self.min_ess, MIN_ESS
        )


def chain_health(
    values: Array, divergences: int = 0, is_chain: bool = True, advice: Advice = YOUR_SAMPLER
) -> Health:
    """Diagnose draws of shape (chain, draw, variables). Draws that are no chain get no R-hat."""
    chains, draws, variables = values.shape
    # ArviZ gives constant draws a full effective size, and copies of a chain a perfect R-hat.
    broken = {}
    if draws < MIN_DRAWS:
        broken[f"{draws} draws in a row are too short a run."] = f"Draw thousands{advice.option}."
    elif walkers := _interleaved_chains(values):
        fault = "The axes are swapped" if walkers == draws else "Several chains are interleaved"
        broken[f"{fault}: each draw follows the one {walkers:,} places before it."] = (
            "The axes must run (chain, draw, weight). For emcee, give the sampler itself, or "
            "get_chain().swapaxes(0, 1), not flattened."
        )
    elif (np.ptp(values, axis=1) == 0).any():
        broken["A chain is stuck: its draws are constant."] = (
            f"To mend that, {advice.remedy}."
            if advice.ours
            else "Check the sampler's start and step."
        )
    elif _has_copies(values):
        broken["The chains are copies of one another."] = "Give each a seed of its own."
    if broken:
        unknown = np.full(variables, np.nan)
        return Health(np.zeros(variables), unknown, broken, "too broken to diagnose")

    diagnose = _diagnose_chain if is_chain else _diagnose_independent
    ess, rhat = np.array([diagnose(values[..., j]) for j in range(variables)]).T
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

    if divergences:  # more draws would only diverge as well
        remedies = dict.fromkeys(remedies, f"To mend that, {advice.remedy}.")

    detail = f"at least {ess.min():,.0f} effective draws"
    detail += f"; R-hat at most {rhat.max():.3f}" if is_chain else "; not a chain, so no R-hat"
    if divergences:
        detail += f"; {divergences:,} divergences"
    return Health(ess, rhat, remedies, detail)


def with_slowest_direction(health: Health, slowest: Array, advice: Advice) -> Health:
    """Chains can mix well in every weight, and yet never move along some combination of them."""
    if health.remedies:
        return health
    rhat = _diagnose_chain(slowest)[1]
    if rhat <= MAX_DIRECTION_RHAT:
        return health
    shown = f"{rhat:.2f}" if rhat < 100 else "over 100"
    fault = f"The chains have not mixed along one combination of the weights: R-hat is {shown}."
    return replace(health, remedies={fault: f"Run them for longer, or {advice.remedy}."})


def _diagnose_chain(values: Array) -> tuple[float, float]:
    import arviz as az  # takes a second, which marking code need not wait for

    both = _with_square(values)
    with np.errstate(all="ignore"):
        ess = min(_within_batch_means(one, float(az.ess(one, method="mean"))) for one in both)
        if len(values) == 1:  # ArviZ wants two chains
            both = [series[0, : values.size // 2 * 2].reshape(2, -1) for series in both]
        return ess, max(float(az.rhat(series, method="split")) for series in both)


def _diagnose_independent(values: Array) -> tuple[float, float]:
    """Each draw counts in full, unless the batch means say otherwise. There is no R-hat."""
    return min(_within_batch_means(series, values.size) for series in _with_square(values)), np.nan


def _with_square(values: Array) -> list[Array]:
    centred = np.ascontiguousarray((values - values.mean()) / values.std())
    return [centred, centred**2]


def _within_batch_means(series: Array, ess: float) -> float:
    """`ess`, or the smaller one that the batch means give if they scatter too much for it.

    Autocorrelations can miss slow mixing, as when an ensemble's walkers are interleaved.
    """
    means = Batches(len(series), series.shape[1], np.inf).of(series.ravel())
    squared_error, dof = means.var(ddof=1) / len(means), len(means) - 1
    if not squared_error > chdtri(dof, CONTRADICTION) / dof * series.var() / ess:
        return ess
    return float(series.var() / squared_error)


def _interleaved_chains(values: Array) -> int:
    """The number of chains, if the stored draws go through several in turn; otherwise 0.

    Every variable's autocorrelation then peaks at that lag, and dies away at its multiples.
    """
    z = values[..., :MOST_COMPARED].reshape(values[..., 0].size, -1)[:200_000]
    z = z.clip(*np.quantile(z, [0.05, 0.95], axis=0))  # or two outliers would make a peak
    n, z = len(z), z - z.mean(axis=0)
    if n < 8 * FEWEST_WALKERS or _is_quasi_random(values):
        return 0
    products = irfft(np.abs(rfft(z, next_fast_len(2 * n), axis=0)) ** 2, axis=0)[: n // 2 + 1]
    r = products / np.arange(n, n - len(products), -1)[:, None] / np.maximum(z.var(axis=0), 1e-300)
    lag = FEWEST_WALKERS + int(r[FEWEST_WALKERS : n // 4].min(axis=1).argmax())
    others = np.abs(r[[*range(1, FEWEST_WALKERS), lag - 1, n // 2 // lag * lag]].mean(axis=1))
    return lag if r[lag].min() - others.max() > 6 / np.sqrt(n) else 0


def _is_quasi_random(values: Array) -> bool:
    """Whether batches are far more even than chance allows. Such draws have patterns by design."""
    distance = np.abs(values[..., 0] - np.median(values[..., 0])).ravel()
    is_far = (distance > np.median(distance)).astype(float)
    shares = Batches(len(values), values.shape[1], np.inf).of(is_far)
    return bool(0 < is_far.var() and shares.var() * len(is_far) / len(shares) < is_far.var() / 5)


def _fingerprints(values: Array, offset: int = 0) -> Array:
    """One number for each draw. With an offset, it mixes the variables of different draws."""
    first, middle, last = (values[..., j].ravel() for j in (0, values.shape[2] // 2, -1))
    return first / first.std() + np.roll(
        np.pi * middle / middle.std() + np.e * last / last.std(), offset
    )


def is_shuffled(values: Array) -> bool:
    """Whether draws recur far apart, more often than rounding explains.

    A rejected step repeats a draw on the spot. Shuffling or resampling scatters such repeats, and
    hides the dependence that the Monte Carlo error is estimated from.
    """

    def recurring(offset: int) -> float:
        early, late = np.array_split(_fingerprints(values, offset), 2)
        return float(np.isin(early, late).mean())

    by_chance = recurring(offset=1)
    return recurring(offset=0) > MIN_RECURRING + 10 * by_chance


def _has_copies(values: Array) -> bool:
    """Whether stretches of draws recur exactly, forwards or backwards, or chains move in step."""
    chains, draws, _ = values.shape
    fingerprints = _fingerprints(values)
    moves = fingerprints[np.append(True, np.diff(fingerprints) != 0)]
    if len(np.unique(moves)) < 0.95 * len(moves) and len(moves) > 40:
        # Coarsely rounded draws repeat too, but not for 32 moves on end.
        stretches = np.lib.stride_tricks.sliding_window_view(moves[:200_000], 32)
        weights = np.cos(np.arange(32.0))
        either_way = np.minimum((stretches * weights).sum(1), (stretches[:, ::-1] * weights).sum(1))
        if len(np.unique(either_way)) < 0.95 * len(either_way):
            return True
    if chains == 1 or _is_quasi_random(values):
        return False
    # By the signs of late steps, so that a burn-in that all chains share does not count.
    steps = np.sign(np.diff(values[:, draws // 2 :, :MOST_COMPARED], axis=1))
    steps -= steps.mean(axis=1, keepdims=True)  # nor a drift
    in_step = np.full((chains, chains), np.inf)
    for own in np.moveaxis(steps, 2, 0).copy():  # shared random numbers move every variable alike
        in_step = np.minimum(in_step, np.triu(own @ own.T / steps.shape[1], 1))
    return bool((in_step > max(0.35, 7 / np.sqrt(steps.shape[1]))).any())


UNIFORM_VARIANCE = 1 / 3
HALVINGS = 8  # the shortest stretch that is tested is 1 / 256 of a chain
FEWEST_DRAWS = 8


def score_chains(v: Array, ess: float) -> Family:
    """Each chain's location and spread against the others'. z has shape (chain, statistics).

    `v` holds the `shape.uniforms` of the draws, with shape (chain, draw, columns).
    """
    chains, draws, _ = v.shape
    count = min(16, draws)
    if chains < 2 or draws < FEWEST_DRAWS:
        return Family(np.zeros((chains, 0)), 1)
    means = _batch_means(v, count)
    own = means.var(axis=1, ddof=1) / count * short_batch_factor(chains * count, ess)
    # Chains may mix at different rates, so each keeps its own error if that is above the usual.
    variance = np.maximum(own, np.maximum(own.mean(axis=0), UNIFORM_VARIANCE / draws))
    level = means.mean(axis=1)
    others = (level.sum(axis=0) - level) / (chains - 1)
    others_variance = (variance.sum(axis=0) - variance) / (chains - 1) ** 2
    return Family((level - others) / np.sqrt(variance + others_variance), 2 * (count - 1))


def score_start(v: Array, ess: float) -> Family:
    """The first half, quarter, eighth... of all the chains against their second halves."""
    chains, draws, _ = v.shape
    if draws < FEWEST_DRAWS:
        return Family(np.zeros(0), 1)
    half = draws // 2
    count = min(int(np.ceil(BATCHES / 2 / chains)), half)
    settled = _batch_means(v[:, -half:], count).reshape(chains * count, -1)
    per_draw = settled.var(axis=0, ddof=1) * half / count * short_batch_factor(BATCHES, ess)
    per_draw = np.maximum(per_draw, UNIFORM_VARIANCE)

    lengths = np.unique(np.maximum(half // 2 ** np.arange(HALVINGS), 1))
    sums = _sums(v[:, :half], np.append(0, lengths[:-1])).mean(axis=0).cumsum(axis=0)
    difference = sums / lengths[:, None] - settled.mean(axis=0)
    variance = per_draw * (1 / lengths[:, None] + 1 / half) / chains
    return Family(difference / np.sqrt(variance), len(settled) - 1)


def _batch_means(v: Array, count: int) -> Array:
    """Shape (chain, count, statistics)."""
    edges = np.arange(count + 1) * v.shape[1] // count
    return _sums(v, edges[:-1]) / np.diff(edges)[:, None]


def _sums(v: Array, starts: Indices) -> Array:
    """Over each stretch: of v, which sees place, and of 2 |v| - 1, which sees spread.

    Both are uniform on [-1, 1], so that even a short stretch's mean is close to normal.
    """
    stretches = np.split(v, starts[1:], axis=1)
    place = np.stack([part.sum(axis=1) for part in stretches], axis=1)
    spread = np.stack([2 * np.abs(part).sum(axis=1) - part.shape[1] for part in stretches], axis=1)
    return np.concatenate([place, spread], axis=2, dtype=float)
