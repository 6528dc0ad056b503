"""The evidence for a candidate basis, under each of its priors at each of many scales.

With the prior w ~ N(0, scale * noise * C), the targets have covariance noise * (I + scale * K),
where K = Phi C Phi^T. One eigendecomposition of K serves every scale, as in PRML 3.5.2.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from analytic.default.candidates import Candidate
from analytic.qr import Reduced
from analytic.validation import Array

# The smallest ratio of two variances that double precision tells from zero in an eigenvalue.
MIN_VARIANCE_RATIO = 1e-14
# Between the scales that are tried, in powers of ten. It is the step of a numerical integral,
# and moves the prior sd by a third.
SCALE_STEP = 0.25
# The most that a prior's curves may vary, over the variance of t. It is a loose bound, about five
# times the data's sd. Without it, a steep rise among crowded doses gets a band 100 times as wide.
MAX_PRIOR_VARIANCE_RATIO = 30.0


@dataclass(frozen=True, eq=False)
class Score:
    """The arrays have a row for each of the candidate's priors, and a column for each scale."""

    candidate: Candidate
    log_weight: Array  # the log evidence; the prior on ln(scale) is flat
    noise: Array  # the noise variance
    signal: Array  # the factor on the prior's covariance: scale * noise

    @property
    def log_evidence(self) -> float:
        """Of the basis, with its prior and scale summed out."""
        return float(logsumexp(self.log_weight))


@dataclass(frozen=True)
class Scorer:
    """What is known before any basis is tried. `alpha` and `beta` are the user's, or None."""

    t_variance: float
    t_size: float  # its mean square about the prior's mean
    rough_noise: float  # the noise variance if there were no curve between neighbours
    alpha: float | None
    beta: float | None

    def score(self, candidate: Candidate, data: Reduced) -> Score:
        """The evidence for `candidate`, from the data as reduced under its basis."""
        # The wide weights lead, so leaving out their rows of the triangle integrates them out.
        T = data.triangle[candidate.wide :, candidate.wide :]
        Phi, t, leftover = T[:-1, :-1], T[:-1, -1], T[-1, -1] ** 2
        spare_rows = max(data.N - candidate.wide, 1)
        scales = self._scales(spare_rows)

        misfits, log_occams = [], []
        for C in candidate.covariances():
            eigenvalues, axes = np.linalg.eigh(Phi @ C @ Phi.T)
            eigenvalues = np.maximum(eigenvalues, MIN_VARIANCE_RATIO * eigenvalues.max(initial=0))
            variances = 1 + np.outer(scales, eigenvalues)  # of t along each axis, over the noise
            misfits.append(((t @ axes) ** 2 / variances).sum(axis=1) + leftover)
            log_occams.append(-np.log(variances).sum(axis=1) / 2)
        misfit = np.array(misfits) + self._least_misfit(spare_rows)

        if self.beta:
            noise = np.full_like(misfit, 1 / self.beta)
        elif self.alpha:
            noise = np.broadcast_to(1 / (self.alpha * scales), misfit.shape)
        else:
            noise = misfit / spare_rows
        log_evidence = np.array(log_occams) - (spare_rows * np.log(noise) + misfit / noise) / 2
        log_weight, signal = log_evidence, scales * noise
        for row, spectrum in enumerate(candidate.spectra):
            # Otherwise a steep step among crowded x buys a curve with huge excursions elsewhere.
            too_variable = spectrum.detrended_variance * signal[
                row
            ] > MAX_PRIOR_VARIANCE_RATIO * np.maximum(self.t_size, noise[row])
            log_weight[row, too_variable] = -np.inf
        return Score(candidate, log_weight, noise, signal)

    def _scales(self, spare_rows: int) -> Array:
        """The ratios of the weights' prior variance to the noise variance that are tried."""
        if self.alpha and self.beta:
            return np.array([self.beta / self.alpha])
        if self.alpha:
            noises = self.t_size * 10 ** np.arange(np.log10(MIN_VARIANCE_RATIO), 2, SCALE_STEP / 2)
            return 1 / (self.alpha * noises)
        lowest = min(-1, np.floor(2 - np.log10(spare_rows)))  # long data can show a faint curve
        highest = min(
            1 + spare_rows, -np.log10(MIN_VARIANCE_RATIO)
        )  # and short data no great precision
        if self.beta:
            highest = np.log10(max(self.t_size * self.beta, 1)) + min(spare_rows, 4)
        return 10 ** np.arange(lowest, highest + SCALE_STEP / 2, SCALE_STEP)

    def _least_misfit(self, spare_rows: int) -> float:
        """A few points on a line may lie there by luck, and do not show that there is no noise.

        Each row may take the noise ten times further below the differences between neighbours.
        """
        if self.beta:
            return 0.0
        by_luck = self.rough_noise * 0.1**spare_rows
        return max(by_luck, MIN_VARIANCE_RATIO * self.t_variance * spare_rows)
