"""Say what is wrong with draws in a sampler's terms: burn-in, an odd chain, outliers, shape.

These faults have no formula that reproduces them, so each is read from the checks that failed.
"""

import numpy as np
from scipy.special import ndtr

from analytic.distributions import Distribution
from analytic.qr import precision_factor
from analytic.validation import Array, InputError
from compare.checks.chains import score_start
from compare.checks.sampling import SHARE, SamplingChecks, check_draws
from compare.checks.shape import TAIL_SDS
from compare.quantities.accuracy import largest_error, on_grid
from compare.quantities.search import NONE_FITS

POWERS = {
    0.5: "square root",
    2.0: "square",
    -1.0: "inverse",
    -0.5: "inverse square root",
    -2.0: "inverse square",
}
CHANCE = 4.0  # standard errors
NEGLIGIBLE = 0.005  # posterior sds of rounding, which no check can see
PLAIN = 0.02  # a Legendre mean this large is a wrong shape, and no side effect of wrong moments
REACH_OF_A_DRAW = 0.2  # into a far tail, for NUTS, in independent draws
UNLIKELY = 1e-3
POLYNOMIALS = ("off centre", "too peaked or too flat", "skewed", "wrong in the weight of the tails")


def describe_fault(
    values: Array, exact: Distribution, ess: float, sampling: SamplingChecks
) -> list[str]:
    """Sentences on healthy draws that fail, shape (chain, draw, M + K)."""
    moments_fail = sampling.moments_fail
    if moments_fail and (reordered := _reordered(values, exact, ess)):
        return [reordered]
    others = [] if sampling.hyperparameters_pass else _wrong_hyperparameters(values, exact, ess)
    sentence = nonstationary(sampling, ess) or _outliers(sampling)
    if sentence is None and not others and not sampling.is_collapsed:
        sentence = _shape(sampling, exact)
    if sentence is None and moments_fail and not others:
        sentence = f"{NONE_FITS} {_worst_direction(values, exact)}"
    if sentence is None and moments_fail and not _noise_accounts_for(sampling):
        sentence = f"The weights are wrong too. {_worst_direction(values, exact)}"
    return [sentence, *others] if sentence else others


def _noise_accounts_for(sampling: SamplingChecks) -> bool:
    """A wrong noise widens or narrows the weights, but about equally in every direction."""
    if not np.isfinite(sampling.whitened_cov).all():
        return True
    variances = np.linalg.eigvalsh(sampling.whitened_cov)
    return "means" not in sampling.failed and variances[-1] < 1.5 * variances[0]


def nonstationary(sampling: SamplingChecks, ess: float) -> str | None:
    """Burn-in, drift or an odd chain. Each also makes chains unhealthy, once it is large."""
    v = sampling.uniforms
    if "start and end" in sampling.failed:
        start, end = (score_start(way, ess) for way in (v, v[:, ::-1]))
        if end.worst > start.worst:
            return (
                "The chains drift: their last draws differ from the rest. Look for adaptation "
                "that never stops."
            )
        drop = _draws_to_drop(sampling, ess)
        if drop is None:
            return (
                "Burn-in is left in, and lasts for half of each chain or more. Run them for "
                "longer, and drop it."
            )
        return (
            "Burn-in is left in: the chains start away from the posterior. Drop the first "
            f"{drop:,} draws of each."
        )
    if "each chain" in sampling.failed:
        odd = int(sampling.chain_z.argmax())
        return (
            f"One chain is odd: chain {odd} (counting from 0) differs from the rest in location or "
            "spread. Check its start, its step size and its data."
        )
    return None


def _draws_to_drop(sampling: SamplingChecks, ess: float) -> int | None:
    """One round number more than it takes for the rest to look stationary."""
    v = sampling.uniforms
    chains, draws, _ = v.shape
    far = sampling.extremes.beyond.reshape(chains, draws)
    counts = [int(digit * 10**power) for power in range(1, 7) for digit in (1, 1.5, 2, 3, 5, 7)]
    counts = [count for count in counts if count <= draws / 2]
    for index, count in enumerate(counts):
        rest = score_start(v[:, count:], max(ess, chains * draws / 100))
        if rest.worst <= rest.limit(SHARE) and not far[:, count : 2 * count].any():
            return counts[min(index + 1, len(counts) - 1)]
    return None


def _outliers(sampling: SamplingChecks) -> str | None:
    if "outliers" not in sampling.failed:
        return None
    chain, draw = np.nonzero(sampling.extremes.beyond.reshape(sampling.uniforms.shape[:2]))
    sentence = (
        f"There are outliers: {len(draw):,} of the draws, up to {sampling.extremes.furthest:.3g} "
        f"sds out, starting with draw {draw[0]:,} of chain {chain[0]} (counting from 0)."
    )
    if draw.max() < sampling.uniforms.shape[1] / 50:
        return (
            f"{sentence} All come early, as burn-in does: drop the first {draw.max() + 1:,} of "
            "each chain."
        )
    if np.abs(sampling.polynomials.difference).max() > PLAIN:
        return f"{sentence} The whole shape is wrong too, with tails that are too heavy."
    return f"{sentence} Look for overflow, or for steps that are accepted without a test."


def _shape(sampling: SamplingChecks, exact: Distribution) -> str | None:
    if "shape" not in sampling.failed:
        return None
    tails, polynomials = sampling.tails, sampling.polynomials
    side, column = np.unravel_index(tails.z.argmin(), tails.z.shape)
    # Draws of another shape altogether, such as uniform ones, lack their tails too.
    clipped = tails.z.min() < -5 and tails.difference.min() < -0.005
    if clipped:
        return (
            f"The shape is wrong, with clipped tails: hardly a draw of {exact.names[column]} lies "
            f"{TAIL_SDS} sds {('below', 'above')[side]} its mean. Look for a bound, a cap on the "
            "steps, or random numbers that are not normal."
        )
    if sampling.moments_fail and np.abs(polynomials.difference).max() < PLAIN:
        return None
    degree, column = np.unravel_index(np.abs(polynomials.z).argmax(), polynomials.z.shape)
    where = f"of {exact.names[column]} " if column < len(exact.names) else ""
    return (
        f"The shape is wrong: the draws {where}are {POLYNOMIALS[degree]}. Check the distribution "
        "of the sampler's random numbers, and its rule for accepting a step."
    )


def _reordered(values: Array, exact: Distribution, ess: float) -> str | None:
    from scipy.optimize import linear_sum_assignment  # slow to import

    M = exact.size
    w, scale = values[..., :M], exact.scale[:M, None]
    shift = (w.mean(axis=(0, 1)) - exact.mean[:M, None]) / scale
    _, order = linear_sum_assignment(shift**2 + np.log(w.std(axis=(0, 1)) / scale) ** 2)
    columns = [*order, *range(M, values.shape[2])]
    if (order == np.arange(M)).all() or not check_draws(values[..., columns], exact, ess).passed:
        return None
    return (
        "The weights are in another order. The draws agree once their columns are taken in the "
        f"order {', '.join(map(str, order))} (counting from 0)."
    )


def _worst_direction(values: Array, exact: Distribution) -> str:
    M = exact.size
    w = values[..., :M].reshape(-1, M)
    try:
        R = precision_factor("the covariance", exact.cov, M)
    except InputError:  # it is infinite, or too ill-conditioned: take each weight by itself
        R = np.diag(1 / exact.scale[:M])
        whitened_cov = np.diag(exact.standardise(values.reshape(len(w), -1))[:, :M].var(axis=0))
    else:
        whitened_cov = np.atleast_2d(np.cov((w - exact.mean[:M]) @ R.T, rowvar=False))
    shift = R @ (w.mean(axis=0) - exact.mean[:M])
    return largest_error(shift, whitened_cov, R, "the sampled", exact.names)


def converted_hyperparameter(values: Array, exact: Distribution, ess: float) -> str | None:
    """A sentence, if the draws are right but give a hyperparameter as another kind of number."""
    for j in range(exact.size, values.shape[2]):
        if values[..., j].min() <= 0:
            continue
        low, high = exact.marginal(j).interval(0.5)
        for power, words in POWERS.items():
            if not low < np.median(values[..., j]) ** power < high:
                continue
            converted = values.copy()
            converted[..., j] **= power
            if check_draws(converted, exact, ess).passed:
                return (
                    f"The draws agree once {exact.names[j]} is replaced by its {words}: an sd, a "
                    "variance and a precision are confused, in the sampler or in the trace's names."
                )
    return None


def _wrong_hyperparameters(values: Array, exact: Distribution, ess: float) -> list[str]:
    """For draws whose hyperparameters fail: which are wrong by themselves, or that none is."""
    scores = exact.standardise(values.reshape(-1, values.shape[2]))
    chance, notes = CHANCE / np.sqrt(ess), []
    for j in range(exact.size, values.shape[2]):
        if abs(scores[:, j].mean()) < chance and abs(scores[:, j].std() - 1) < chance / np.sqrt(2):
            continue
        ours = np.ravel(exact.marginal(j).interval(0.5))
        theirs = np.quantile(values[..., j], [0.25, 0.75])
        notes.append(
            f"The middle half of {exact.names[j]} runs from {theirs[0]:.4g} to {theirs[1]:.4g} in "
            f"the draws, and from {ours[0]:.4g} to {ours[1]:.4g} in the closed form."
        )
    names = " and ".join(exact.names[exact.size :])
    return notes or [
        f"Taken alone, the draws of {names} look right, but not together with the rest. Check that "
        "each draw stands beside its own weights, and that each update uses the latest values."
    ]


def unreached_tail(values: Array, exact: Distribution) -> str:
    """A sentence, if a hyperparameter's draws stop short of where so many should have reached."""
    draws = values.reshape(-1, values.shape[2])
    ends = exact.standardise(np.array([draws.min(axis=0), draws.max(axis=0)]))
    beyond = ndtr(ends * [[1], [-1]])[:, exact.size :]
    # n independent draws all miss a share p with the chance exp(-n p).
    if not beyond.max(initial=0) * REACH_OF_A_DRAW * len(draws) > -np.log(UNLIKELY):
        return ""
    side, k = np.unravel_index(beyond.argmax(), beyond.shape)
    where = ("below the lowest", "above the highest")[side]
    return (
        f"The draws leave out a tail: {beyond.max():.1%} of the posterior of "
        f"{exact.names[exact.size + k]} lies {where} of them."
    )


def largest_differences(values: Array, exact: Distribution) -> str:
    """The tail, the mean and the sd that are furthest off, whether or not chance explains it."""
    draws, names, M = values.reshape(-1, values.shape[2]), exact.names, exact.size
    scores, clauses = exact.standardise(draws), []
    beyond = ndtr(np.quantile(scores, [0.01, 0.99], axis=0) * [[1], [-1]])[:, M:]
    if beyond.size and np.isfinite(beyond).all():
        side, k = np.unravel_index(beyond.argmax(), beyond.shape)
        where = ("below the draws' 1%", "above the draws' 99%")[side]
        clauses.append(f"{beyond.max():.1%} of {names[M + k]} lies {where} point")
    with np.errstate(all="ignore"):
        shift, ratio = (
            (draws.mean(axis=0) - exact.mean) / exact.scale,
            draws.std(axis=0) / exact.scale,
        )
        i, j = np.nan_to_num(np.abs(shift)).argmax(), np.nan_to_num(np.abs(np.log(ratio))).argmax()
    clauses.append(f"the mean of {names[i]} is {abs(shift[i]):.2g} posterior sd off")
    clauses.append(f"the sd of {names[j]} is {ratio[j]:.3g} times the right one")
    if not beyond.max(initial=0) > 0.02:  # a tail that is about right is no news
        clauses = clauses[-2:] + clauses[:-2]
    return f"The largest differences: {'; '.join(clauses)}."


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
