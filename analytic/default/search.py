"""From the evidence for many bases to one basis, and one prior on its weights."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy.special import softmax

from analytic.basis import LocalBasis
from analytic.default.candidates import GAPS, Candidate, Interval, Layout, Spectrum
from analytic.default.groups import Groups
from analytic.default.scores import Score, Scorer
from analytic.qr import Reduced
from analytic.validation import MAX_WEIGHTS, Array, InputError

# Finer bases than this cost most of the search's time, so they are tried only on a sign that
# they help. The value sets the speed, not the result.
MAX_GAPS_ALWAYS_TRIED = 64
# Odds of 20 to 1: the usual threshold of strong evidence (Kass and Raftery, 1995).
DECISIVE_LOG_BAYES_FACTOR = 3.0

# The next four widen the curve band, which a basis chosen from the same data makes too narrow.
# They were tuned by simulation; benchmarks/default_constants.py gives the figures quoted here.

# The coarsest basis that is returned. Without it the 95% band holds exp(3x), a quarter of the
# range beyond the data, in 42% of data sets, against 95%.
MIN_GAPS = 11
# Each weight gets an independent variance of NUGGET / N times the noise variance, for detail
# that the noise hides. Without it the band holds 87% of a narrow bump, against 91%.
NUGGET = 10.0
# The limit on that share. Without it, bands from five points are a fifth wider than they need be.
MAX_NUGGET = 0.25
# Weights beyond the data follow a random walk. One range away, its variance is this share of the
# curve's own. Without it, the band holds that exp(3x) in 62% of data sets.
RANDOM_WALK_VARIANCE = 0.3


@dataclass(frozen=True, eq=False)
class Choice:
    """What the search settles on: a basis, a prior for its weights, and the noise."""

    candidate: Candidate
    covariance: Array  # the prior's, for all but the wide weights
    noise: float  # variance


def choose_slopes(layout: Layout, scorer: Scorer, x: Array, t: Array) -> Choice:
    """The prior for a linear basis on the columns of x."""
    candidate = _as_asked(layout.linear(x), scorer)
    return _independent(candidate, scorer.score(candidate, Reduced.of(candidate.basis, x, t)))


def choose_curve(
    layout: Layout, scorer: Scorer, rows: Groups, data: Interval, cover: Interval
) -> Choice:
    """The basis and prior for one x, which runs over `data`."""
    scores = _within_reach(
        _score_resolutions(layout, scorer, rows, data, cover), layout, data, cover
    )

    def spanning(resolution: int) -> Candidate:
        return _as_asked(layout.candidate(resolution, data, cover), scorer)

    if not scores[0].candidate.spectra:
        best = _simplest_good(scores)
        return _independent(spanning(best.candidate.resolution), best)

    # The posterior over resolutions, spectra and scales. The prior on the first is 1 / sqrt(gaps).
    gaps = np.array([max(score.candidate.resolution, 1) for score in scores])
    log_weights = np.array([score.log_weight for score in scores])
    weights = softmax(log_weights - np.log(gaps)[:, None, None] / 2)
    median = int(np.searchsorted(np.cumsum(weights.sum(axis=(1, 2))), 0.5))
    resolution = scores[median].candidate.resolution
    if layout.count is None and layout.width is None:
        finer = _with_room_for_detail(resolution)
        if layout.reaches(finer, data, cover):
            resolution = finer
    return _averaged(spanning(resolution), scores, weights, rows.size.sum(), data)


def _with_room_for_detail(gaps: int) -> int:
    """A step finer than the evidence asks: the curve band must allow for what the noise hides."""
    if gaps >= MAX_GAPS_ALWAYS_TRIED:
        return gaps
    return int(np.clip(round(np.sqrt(2) * gaps), MIN_GAPS, MAX_GAPS_ALWAYS_TRIED))


def _as_asked(candidate: Candidate, scorer: Scorer) -> Candidate:
    """A given alpha makes the weights independent and alike; with beta, the wide ones too."""
    if not scorer.alpha:
        return candidate
    wide = 0 if scorer.beta else candidate.wide
    return replace(candidate, wide=wide, unit=np.ones(candidate.basis.size - wide), spectra=[])


def _score_resolutions(
    layout: Layout, scorer: Scorer, rows: Groups, data: Interval, cover: Interval
) -> list[Score]:
    """Score ever finer bases, until the evidence stops rising and nothing finer is in sight."""
    # Centres that are added for `cover` lie beyond the data, so the search can do without them.
    searched = cover if layout.count else data

    def tried(resolution: int) -> tuple[Score, Reduced]:
        candidate = _as_asked(layout.candidate(resolution, data, searched), scorer)
        reduced = rows.reduce(candidate.basis)
        return scorer.score(candidate, reduced), reduced

    scores: list[Score] = []
    for resolution in layout.resolutions(int(rows.size.sum()), data):
        score, reduced = tried(resolution)
        rising = score.log_evidence > _best_evidence(scores) + DECISIVE_LOG_BAYES_FACTOR
        scores.append(score)
        if resolution < MAX_GAPS_ALWAYS_TRIED or rising:
            continue
        if not rows.has_finer_structure(score.candidate.basis, reduced, GAPS[-1] // 2):
            break
    return scores


def _within_reach(
    scores: list[Score], layout: Layout, data: Interval, cover: Interval
) -> list[Score]:
    """Those that can span `cover`. It may cost the finest detail, but not the curve's shape."""
    kept = [score for score in scores if layout.reaches(score.candidate.resolution, data, cover)]
    ordinary = [score for score in scores if score.candidate.resolution <= MAX_GAPS_ALWAYS_TRIED]
    if not kept or _best_evidence(kept) < _best_evidence(ordinary) - DECISIVE_LOG_BAYES_FACTOR:
        raise InputError(
            f"cover ({cover[0]:g} to {cover[1]:g}) reaches too far beyond the data ({data[0]:g} "
            f"to {data[1]:g}): spanning it takes more than the limit of {MAX_WEIGHTS} basis "
            "functions. Check that the points to predict are in the units of x"
        )
    return kept


def _best_evidence(scores: list[Score]) -> float:
    return max((score.log_evidence for score in scores), default=-np.inf)


def _simplest_good(scores: list[Score]) -> Score:
    """The most probable under a prior of 1 / M^2: a larger basis must earn its place."""
    merit = np.array([s.log_evidence - 2 * np.log(s.candidate.basis.size) for s in scores])
    # The first of the near-equal best, so that rounding cannot decide a tie.
    return scores[int(np.argmax(merit > merit.max() - 1e-3))]


def _independent(candidate: Candidate, score: Score) -> Choice:
    """Independent weights, with their variance and the noise at their posterior means."""
    weights = softmax(score.log_weight)
    signal, noise = (weights * score.signal).sum(), (weights * score.noise).sum()
    return Choice(candidate, np.diag(signal * candidate.unit), float(noise))


def _averaged(
    candidate: Candidate, scores: list[Score], weights: Array, N: float, data: Interval
) -> Choice:
    """Each width's variance at its posterior mean. The best alone would forget its rivals."""
    noise = float((weights * [score.noise for score in scores]).sum())
    signals = (weights * [score.signal for score in scores]).sum(axis=2).ravel()
    spectra = [spectrum for score in scores for spectrum in score.candidate.spectra]
    mean = Spectrum(
        np.concatenate([spectrum.widths for spectrum in spectra]),
        np.concatenate([s.variances * signal for s, signal in zip(spectra, signals, strict=True)]),
        data[1] - data[0],
    )
    basis = cast(LocalBasis, candidate.basis)  # only Gaussians have spectra
    covariance = mean.covariance(
        basis
    ) + RANDOM_WALK_VARIANCE * mean.detrended_variance * _random_walks(basis.centres, data)
    M = len(covariance)
    nugget = min(NUGGET / N, MAX_NUGGET) * noise
    nugget = max(
        nugget, 1e-13 * M * covariance.max()
    )  # positive definite even with next to no noise
    return Choice(candidate, covariance + nugget * np.eye(M), noise)


def _random_walks(centres: Array, data: Interval) -> Array:
    """The covariance of a walk that sets out from each end of the data, and is zero within them.

    Beyond the data the curve need not go on as it began. One range away, the variance is 1.
    """
    low, high = data
    below, above = np.maximum(low - centres, 0), np.maximum(centres - high, 0)
    return (np.minimum.outer(below, below) + np.minimum.outer(above, above)) / (high - low)
