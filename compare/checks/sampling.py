"""All the sampling checks: do these draws follow the exact answer, to within Monte Carlo error?

Carried through a right answer, the draws are standard normal. Each check is a family of averages
with known expectations, and the checks share one false-alarm budget by Bonferroni's rule.
"""

from dataclasses import dataclass

import numpy as np

from analytic.distributions import Distribution
from analytic.validation import Array
from compare.checks import moments, shape, steadiness
from compare.checks.bands import BandDraws, BandScores, score_bands
from compare.checks.batches import Batches, Family, Scores
from compare.checks.finding import NOMINAL_FALSE_ALARMS, Finding
from compare.checks.moments import Normals
from compare.checks.resolution import Resolution, find_resolution

MOMENTS = ("means", "covariance", "overall spread")
SCALES = "noise precision"
SHARE = NOMINAL_FALSE_ALARMS / 10  # for each check, of which there are at most ten


@dataclass(frozen=True, eq=False)
class SamplingChecks:
    """The findings, and the numbers behind them that a diagnosis or a figure needs."""

    findings: tuple[Finding, ...]
    scales_pass: bool
    resolution: Resolution
    weight_z: Array  # each weight's sampled minus exact mean, in Monte Carlo errors
    sd_ratio: Array  # each weight's sampled over exact sd
    whitened_cov: Array  # of the weights: the identity, if the answer is right
    bands: BandScores  # empty, if there are no bands
    uniforms: Array  # (chain, draw, columns): see `shape.uniforms`
    polynomials: Scores
    tails: Scores
    extremes: shape.Extremes
    chain_z: Array  # how far each chain is from the others, in Monte Carlo errors

    @property
    def failed(self) -> set[str]:
        return {finding.name for finding in self.findings if not finding.passed}

    @property
    def passed(self) -> bool:
        return not self.failed


@np.errstate(all="ignore")  # chains may be constant, or wild; a score of nan then fails
def check_draws(
    values: Array,
    exact: Distribution,
    ess: float,
    bands: BandDraws | None = None,
    scales_name: str = SCALES,
) -> SamplingChecks:
    """Check draws of shape (chain, draw, M + K), whose smallest effective size is `ess`.

    Once the means have failed, the spread is judged about the draws' own mean; once any moment
    has failed, the shape is judged by their own covariance. So one fault fails one kind of check.
    """
    chains, length, columns = values.shape
    M, draws = exact.size, values.reshape(-1, columns)
    batches = Batches(chains, length, ess)

    normals = Normals.of(draws, exact)
    means = moments.score_means(normals, batches)
    findings = [judge("means", batches.family(means.z[:, :M]))]
    if not findings[0].passed:
        normals = Normals.of(moments.recentred(draws, exact), exact)

    squares = moments.score_squares(normals, batches)
    products = moments.score_products(normals.white, batches)
    spread = moments.score_spread(normals, batches)
    pairs = np.triu_indices(M, 1)
    findings.append(judge("covariance", batches.family(squares.z[:, :M], products.z[pairs])))
    # One test with a share to itself: a wrong factor on S_N is the commonest small error.
    findings.append(judge("overall spread", batches.family(spread.z)))
    errors = np.array([means.error[0, :M].max(), squares.error[0, :M].max(), spread.error.max()])
    resolution = find_resolution(draws, exact, errors, [f.limit or 0.0 for f in findings])
    sd_ratio = normals.own[:, :M].std(axis=0)

    if columns > M:
        of_scales = (
            moments.score_means(normals, batches).z[:, M:],
            squares.z[:, M:],
            np.triu(products.z, 1)[:, M:],
        )
        findings.append(
            judge(scales_name, batches.family(*of_scales, _dependence(normals, batches)))
        )
    if not all(finding.passed for finding in findings):
        normals = moments.restandardised(normals)

    v = shape.uniforms(normals)
    polynomials, tails = shape.score_polynomials(v, batches), shape.score_tails(normals, batches)
    extremes = shape.Extremes.of(normals, SHARE)
    findings += [judge("shape", batches.family(polynomials.z, tails.z)), extremes.finding]

    v = v.reshape(chains, length, -1)
    each_chain = steadiness.score_chains(v, ess)
    if chains > 1:
        findings.append(judge("each chain", each_chain))
    start, end = (steadiness.score_start(way, ess) for way in (v, v[:, ::-1]))
    findings.append(judge("start and end", Family.of(start.dof, start.z, end.z)))

    band_scores = BandScores(np.empty(0), np.empty((0, 0)), np.empty((0, 0)))
    if bands is not None:
        band_scores = score_bands(bands, batches)
        findings.append(
            judge("curve band", batches.family(band_scores.mean, band_scores.curve_edges))
        )
    if len(band_scores.observation_edges):
        findings.append(judge("observation band", batches.family(band_scores.observation_edges)))

    return SamplingChecks(
        findings=tuple(findings),
        scales_pass=all(f.passed for f in findings if f.name == scales_name),
        resolution=resolution,
        weight_z=means.z[0, :M],
        sd_ratio=sd_ratio,
        whitened_cov=products.difference[:M, :M],
        bands=band_scores,
        uniforms=v,
        polynomials=polynomials,
        tails=tails,
        extremes=extremes,
        chain_z=np.abs(each_chain.z).max(axis=1, initial=0),
    )


def judge(name: str, family: Family) -> Finding:
    worst, limit = family.worst, family.limit(SHARE)
    shown = f"{worst:.1f}" if worst < 1e4 else "over 10,000"
    detail = f"{shown} Monte Carlo errors off; limit {limit:.1f}"
    if family.z.size > 1:
        detail = f"worst of {family.z.size:,} is {detail}"
    return Finding(name, worst <= limit, detail, worst, limit)


def _dependence(normals: Normals, batches: Batches) -> Array:
    """Each whitened scale must be independent of how far out the weights are."""
    M = normals.M
    far_out = np.tanh((normals.squared_radius - M) / np.sqrt(2 * M))
    scales = normals.white[:, M:]
    return batches.means(lambda rows: far_out[rows] @ scales[rows] / len(scales[rows])).z
