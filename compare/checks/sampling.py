"""All the sampling checks: do these draws follow the exact answer, to within Monte Carlo error?

The exact answer transforms right draws to standard normals. Each check is a family of averages
with known expectations, and the checks share one false-alarm budget by Bonferroni's rule.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from analytic.distributions import Distribution
from analytic.validation import Array
from compare.checks import directions, moments, shape
from compare.checks.bands import BandDraws, BandScores, score_bands
from compare.checks.batches import Batches, Family, Scores
from compare.checks.chains import score_chains, score_start
from compare.checks.moments import Normals
from compare.findings import NOMINAL_FALSE_ALARMS, Finding, right_if

POWER = 0.95


@dataclass(frozen=True)
class Resolution:
    """The smallest errors that this run would have caught 19 times in 20.

    None is smaller than the sampled moments' own error, so those always lie within it.
    """

    mean: float  # of any one weight, in posterior sds
    variance: float  # of any one weight, as a fraction
    scale: float  # of S_N as a whole, as a fraction
    direction: float  # of the variance along any one direction, as a fraction
    shift: float  # of the mean along any one direction, in posterior sds

    def __str__(self) -> str:
        return (
            f"Sampling alone could have missed one weight's mean off by up to {self.mean:.2g} "
            f"posterior sd, or its variance by {self.variance:.1%}; the same along the worst "
            f"direction, by {self.shift:.2g} sd or {self.direction:.0%}; or a factor of "
            f"{self.scale:.1%} on the whole covariance. Larger errors are caught at least 19 times "
            "in 20."
        )


def find_resolution(
    draws: Array,
    exact: Distribution,
    errors: Array,
    limits: list[float],
    along: tuple[Scores, Scores],
) -> Resolution:
    """`errors` are those of a mean, a variance and the overall spread, in turn.

    `limits` are those of the same checks, and then of the worst direction. `along` holds the scores
    of the mean and of the spread along that.
    """
    M = exact.size
    z = (np.array(limits) + ndtri(POWER)) / _response(draws, exact)
    detectable = z[:3] * errors
    direction = _as_factor(directions.detectable_change(along[1], z[3], M))
    shift_along = directions.detectable_shift(along[0], z[0], M)
    mean, variance, scale = detectable[0], _as_factor(detectable[1]), _as_factor(detectable[2])
    exact_variance = np.diag(exact.cov)
    if np.isfinite(exact_variance).all():
        shift = (draws[:, :M].mean(axis=0) - exact.mean[:M]) / np.sqrt(exact_variance)
        ratio = draws[:, :M].var(axis=0, ddof=min(1, len(draws) - 1)) / exact_variance
        mean = max(mean, np.abs(shift).max())
        variance = max(variance, np.abs(ratio - 1).max())
    if M == 1:  # there is no other direction
        direction, shift_along = variance, mean
    return Resolution(*map(float, (mean, variance, scale, direction, shift_along)))


def _response(draws: Array, exact: Distribution) -> float:
    """Heavy tails blunt the checks: this is the share of an error in scale that they still see."""
    M, some = exact.size, draws[:: max(len(draws) // 500, 1)]
    wider = some.copy()
    wider[:, :M] += (np.sqrt(1.01) - 1) * (some[:, :M] - exact.mean[:M])
    before, after = (np.mean(exact.whiten(values)[:, :M] ** 2) for values in (some, wider))
    return float(np.clip((after / before - 1) / 0.01, 1e-3, 1))


def _as_factor(shift: float) -> float:
    """The larger of the two factors, less 1, that move an average of 1 by `shift`."""
    return 1 / max(1 - shift, 0.01) - 1


MOMENTS = ("means", "covariance", "overall spread")
NOISE_CHECK = "noise precision"
SHARE = NOMINAL_FALSE_ALARMS / 11  # for each check, of which there are at most eleven


@dataclass(frozen=True, eq=False)
class SamplingChecks:
    """The findings, and the numbers behind them that a diagnosis or a figure needs."""

    findings: tuple[Finding, ...]
    hyperparameters_pass: bool
    resolution: Resolution
    weight_z: Array  # each weight's sampled minus exact mean, as a z-score
    sd_ratio: Array  # each weight's sampled over exact sd
    whitened_cov: Array  # of the weights: the identity, if the answer is right
    slowest: Array  # (chain, draw): see `directions.slowest_direction`
    bands: BandScores  # empty, if there are no bands
    uniforms: Array  # (chain, draw, columns): see `shape.uniforms`
    polynomials: Scores
    tails: Scores
    extremes: shape.Extremes
    chain_z: Array  # how far each chain is from the others, as a z-score

    @property
    def failed(self) -> set[str]:
        return {finding.name for finding in self.findings if not finding.passed}

    @property
    def is_collapsed(self) -> bool:
        """Whether the draws have no spread along some direction. They then have no shape either."""
        if "worst direction" not in self.failed or not np.isfinite(self.whitened_cov).all():
            return False
        return bool(np.linalg.eigvalsh(self.whitened_cov)[0] < 1e-4)

    @property
    def moments_fail(self) -> bool:
        """The statistic along the worst direction is bounded, so a wrong shape moves it too."""
        along = "worst direction" in self.failed and "shape" not in self.failed
        return along or self.is_collapsed or bool(self.failed & set(MOMENTS))

    @property
    def passed(self) -> bool:
        return not self.failed


@np.errstate(all="ignore")  # chains may be constant, or wild; a score of nan then fails
def check_draws(
    values: Array,
    exact: Distribution,
    ess: float,
    bands: BandDraws | None = None,
    hyperparameter_check: str = NOISE_CHECK,
) -> SamplingChecks:
    """Check draws of shape (chain, draw, M + K), whose smallest effective size is `ess`.

    Once the means have failed, the spread is judged about the draws' own mean; once any moment
    has failed, the shape is judged by their own covariance. So one fault fails one kind of check.
    """
    chains, length, columns = values.shape
    M, draws = exact.size, values.reshape(-1, columns)
    batches = Batches(chains, length, ess, exact.standard_error)

    normals = Normals.of(draws, exact)
    means = moments.score_means(normals, batches)
    shift = directions.score_shift(normals.white[:, :M].reshape(chains, length, M), batches)
    findings = [z_test("means", batches.family(means.z[:, :M], shift.z))]
    if not findings[0].passed:
        normals = Normals.of(moments.recentred(draws, exact), exact)

    squares = moments.score_squares(normals, batches)
    products = moments.score_products(normals.white, batches)
    spread = moments.score_spread(normals, batches)
    pairs = np.triu_indices(M, 1)
    findings.append(z_test("covariance", batches.family(squares.z[:, :M], products.z[pairs])))
    # One test with a share to itself: a wrong factor on S_N is the commonest small error.
    findings.append(z_test("overall spread", batches.family(spread.z)))
    white = normals.white[:, :M].reshape(chains, length, M)
    along = directions.score_directions(white, batches)
    findings.append(z_test("worst direction", batches.family(along.z)))
    errors = np.array([means.error[0, :M].max(), squares.error[0, :M].max(), spread.error.max()])
    resolution = find_resolution(
        draws, exact, errors, [f.limit or 0.0 for f in findings], (shift, along)
    )
    sd_ratio = normals.own[:, :M].std(axis=0)

    if columns > M:
        of_hyperparameters = (
            moments.score_means(normals, batches).z[:, M:],
            squares.z[:, M:],
            np.triu(products.z, 1)[:, M:],
        )
        findings.append(
            z_test(
                hyperparameter_check,
                batches.family(*of_hyperparameters, _dependence(normals, batches)),
            )
        )
    if not all(finding.passed for finding in findings):
        normals = moments.restandardised(normals)

    v = shape.uniforms(normals)
    polynomials, tails = shape.score_polynomials(v, batches), shape.score_tails(normals, batches)
    extremes = shape.Extremes.of(normals, SHARE)
    findings += [z_test("shape", batches.family(polynomials.z, tails.z)), extremes.finding]

    v = v.reshape(chains, length, -1)
    each_chain = score_chains(v, ess)
    if chains > 1:
        findings.append(z_test("each chain", each_chain))
    start, end = (score_start(way, ess) for way in (v, v[:, ::-1]))
    findings.append(z_test("start and end", Family.of(start.dof, start.z, end.z)))

    band_scores = BandScores(np.empty(0), np.empty((0, 0)), np.empty((0, 0)))
    if bands is not None:
        band_scores = score_bands(bands, batches)
        findings.append(
            z_test("curve band", batches.family(band_scores.mean, band_scores.curve_edges))
        )
    if len(band_scores.observation_edges):
        findings.append(z_test("observation band", batches.family(band_scores.observation_edges)))

    return SamplingChecks(
        findings=tuple(findings),
        hyperparameters_pass=all(f.passed for f in findings if f.name == hyperparameter_check),
        resolution=resolution,
        weight_z=means.z[0, :M],
        sd_ratio=sd_ratio,
        whitened_cov=products.difference[:M, :M],
        slowest=directions.slowest_direction(white),
        bands=band_scores,
        uniforms=v,
        polynomials=polynomials,
        tails=tails,
        extremes=extremes,
        chain_z=np.abs(each_chain.z).max(axis=1, initial=0),
    )


def z_test(name: str, family: Family) -> Finding:
    """Hold the largest of a family's z-scores against the limit for its share of the budget."""
    worst, limit = family.worst, family.limit(SHARE)
    shown = f"{worst:.1f}" if worst < 1e4 else "over 10,000"
    which = f"the largest of {family.z.size:,} z-scores" if family.z.size > 1 else "the z-score"
    detail = f"{which} is {shown}; limit {limit:.1f}"
    return Finding(name, right_if(worst <= limit), detail, worst, limit)


def _dependence(normals: Normals, batches: Batches) -> Array:
    """Each whitened hyperparameter must be independent of how far out the weights are."""
    M = normals.M
    far_out = np.tanh((normals.squared_radius - M) / np.sqrt(2 * M))
    others = normals.white[:, M:]
    return batches.means(
        lambda rows: far_out[rows] @ others[rows] / len(others[rows]), 0, far_out.var()
    ).z
