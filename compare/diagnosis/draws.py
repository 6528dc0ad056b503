"""Say what is wrong with draws, in a sampler's terms."""

from collections.abc import Callable, Iterable

import numpy as np

from analytic.distributions import Distribution
from analytic.qr import precision_factor
from analytic.validation import Array, InputError
from compare.checks.sampling import MOMENTS, SHARE, SamplingChecks, check_draws
from compare.checks.shape import TAIL_SDS
from compare.checks.steadiness import score_start
from compare.diagnosis.direction import NONE_FITS, largest_error, near_one
from compare.diagnosis.scales import converted_scale, wrong_scales
from compare.diagnosis.suspects import Suspect

# Given each weight's sampled over exact sd: the answers that mistaken models would have.
Rivals = Callable[[Array], Iterable[tuple[Suspect, Distribution]]]

FACTOR = "covariance-factor"  # its sentence in the table is advice for a formula
PLAIN = 0.02  # a Legendre mean this large is a wrong shape, and no side effect of wrong moments
POLYNOMIALS = ("off centre", "too peaked or too flat", "skewed", "wrong in the weight of the tails")


def diagnose(
    values: Array, exact: Distribution, ess: float, sampling: SamplingChecks, rivals: Rivals
) -> tuple[list[Suspect], list[str]]:
    """Suspects, or else notes, for healthy draws that fail."""
    if not sampling.scales_pass and (sentence := converted_scale(values, exact, ess)):
        return [], [sentence]
    moments_fail = bool(sampling.failed & set(MOMENTS))
    if moments_fail:
        fitting = _mistaken_models(values, ess, rivals(sampling.sd_ratio))
        # Draws fix a factor only roughly, so a particular mistake that fits makes it redundant.
        particular = [suspect for suspect in fitting if not suspect.fitted]
        if suspects := particular or _one_factor(values, exact, ess, sampling) or fitting:
            return suspects, []
        if sentence := _reordered(values, exact, ess):
            return [], [sentence]
    scales = [] if sampling.scales_pass else wrong_scales(values, exact, ess)
    sentence = unsteady(sampling, ess) or _outliers(sampling)
    if sentence is None and not scales:
        sentence = _shape(sampling, exact)
    if sentence is None and moments_fail and not scales:
        sentence = f"{NONE_FITS} {_worst_direction(values, exact)}"
    if sentence is None and moments_fail and not _scales_account_for(sampling):
        sentence = f"The weights are wrong too. {_worst_direction(values, exact)}"
    return [], [sentence, *scales] if sentence else scales


def _scales_account_for(sampling: SamplingChecks) -> bool:
    """A wrong noise widens or narrows the weights, but about equally in every direction."""
    if not np.isfinite(sampling.whitened_cov).all():
        return True
    variances = np.linalg.eigvalsh(sampling.whitened_cov)
    return "means" not in sampling.failed and variances[-1] < 1.5 * variances[0]


def unsteady(sampling: SamplingChecks, ess: float) -> str | None:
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
            f"One chain is odd: chain {odd} (counting from 0) differs from the others in place or "
            "spread. Check its start, its step size and its data."
        )
    return None


def _draws_to_drop(sampling: SamplingChecks, ess: float) -> int | None:
    """One round number more than it takes for the rest to look steady."""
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
    if sampling.failed & set(MOMENTS) and np.abs(polynomials.difference).max() < PLAIN:
        return None
    degree, column = np.unravel_index(np.abs(polynomials.z).argmax(), polynomials.z.shape)
    where = f"of {exact.names[column]} " if column < len(exact.names) else ""
    return (
        f"The shape is wrong: the draws {where}are {POLYNOMIALS[degree]}. Check the distribution "
        "of the sampler's random numbers, and its rule for accepting a step."
    )


def _mistaken_models(
    values: Array, ess: float, rivals: Iterable[tuple[Suspect, Distribution]]
) -> list[Suspect]:
    """Those against whose answer the weights pass every check."""
    from_each = values[:, :: max(values.shape[1] // 10_000, 1)]
    quantiles = np.quantile(from_each, [0.16, 0.84], axis=(0, 1))
    chance = 9 / np.sqrt(min(ess, from_each[..., 0].size))  # sds that a quantile may be off by
    fitting = []
    for suspect, rival in rivals:
        M = rival.size
        expected = np.transpose([rival.marginal(j).interval(0.68) for j in range(M)])
        near = np.abs(quantiles[:, :M] - expected) < chance * np.ptp(expected, axis=0) / 2
        if (
            suspect.name != FACTOR
            and near.all()
            and check_draws(values[..., :M], rival, ess).passed
        ):
            fitting.append(suspect)
    return list(dict.fromkeys(fitting))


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


def _one_factor(
    values: Array, exact: Distribution, ess: float, sampling: SamplingChecks
) -> list[Suspect]:
    M, some = (
        exact.size,
        values.reshape(-1, values.shape[2])[:: max(values[..., 0].size // 40_000, 1)],
    )
    if "means" in sampling.failed:
        return []

    def narrowed(draws: Array, factor: float) -> Array:
        result = draws.copy()
        result[..., :M] = exact.mean[:M] + (draws[..., :M] - exact.mean[:M]) / np.sqrt(factor)
        return result

    factor = 1.0
    for _ in range(8):  # one step suffices for a Gaussian
        factor *= np.mean(exact.whiten(narrowed(some, factor))[:, :M] ** 2)
    if not 0 < factor < np.inf or not check_draws(narrowed(values, factor), exact, ess).passed:
        return []
    sentence = (
        f"the draws' variance is {near_one(factor)} times the closed form's, in every direction. "
        "A sampler does that by adding noise at the wrong scale (a variance for an sd, a lost 2), "
        "or through a stray factor on its log density."
    )
    return [Suspect.of(FACTOR, sentence, fitted=True)]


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
