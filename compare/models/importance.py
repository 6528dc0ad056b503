"""Integrate three to five hyperparameters out, by quasi-Monte Carlo importance sampling.

The nodes are scrambled Sobol points from a Student-t that has been fitted to the density. Each of
several scrambles gives an answer of its own, and their scatter gives the standard error.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.special import logsumexp, softmax

from analytic.validation import Array, Mask
from compare.models.conditional import SMALL, Conditional, Nodes
from compare.models.peaks import Peak
from compare.models.quadrature import Quadrature, mix
from compare.models.regression import refusal

REPLICATES = 8
DOF = 4  # tails this heavy cover the long one of a log sd
FITTING_POINTS, MOST_FITS = 256, 12
FIRST_POINTS = 1024, 256  # in each replicate: where nodes are cheap, and where they are not
MAX_POINTS, MAX_WORK = 8192, 5e11
TARGET_ERROR, MAX_ERROR = 0.01, 0.02  # standard errors, in posterior sds
MIN_EFFICIENCY = 0.02  # the effective share of the nodes, below which the weights are degenerate
OUTERMOST = 0.01  # the share of the nodes that make the edge


@dataclass(frozen=True, eq=False)
class Proposal:
    """u = centre + root y, where each element of y follows Student's t."""

    centre: Array
    root: Array

    def points(self, n: int, seed: int) -> Array:
        """The first n of one scrambled Sobol sequence."""
        from scipy import stats  # slow to import, and most models have no need of it

        uniform = stats.qmc.Sobol(len(self.centre), seed=seed).random(n)
        return np.asarray(self.centre + stats.t.ppf(uniform.clip(1e-12), DOF) @ self.root.T)

    def log_density(self, u: Array) -> Array:
        from scipy import stats

        y = np.linalg.solve(self.root, (u - self.centre).T)
        return np.asarray(stats.t.logpdf(y, DOF).sum(axis=0) - np.log(np.diag(self.root)).sum())


@dataclass(frozen=True, eq=False)
class ImportanceSample(Quadrature):
    """The Gaussians at the points of a proposal. Node i belongs to replicate i % REPLICATES."""

    points: Array
    log_proposal: Array
    nodes: Nodes
    is_exact: ClassVar[bool] = False
    edge_share: ClassVar[float] = 0.05

    @property
    def u(self) -> Array:
        return self.points

    @cached_property
    def log_masses(self) -> Array:
        ratios = self.nodes.log_density - self.log_proposal - np.log(len(self.u))
        return np.where(self.nodes.trusted, ratios, -np.inf)

    @cached_property
    def edge(self) -> Mask:
        return self.log_proposal < np.quantile(self.log_proposal, OUTERMOST)

    @property
    def efficiency(self) -> float:
        """Kish's effective number of nodes, over their number."""
        return float(1 / (self.weights @ self.weights * len(self.weights)))

    @cached_property
    def error(self) -> float:
        """The largest standard error of any mean or sd, in sds, and of the log evidence."""
        evidence = _scatter([logsumexp(self.log_masses[rows]) for rows in _replicates()])
        return float(max(self._largest_error(self.means, self.sds), float(evidence), self.rounding))

    @property
    def standard_error(self) -> float:
        return self.error

    def resolves(self, means: Array, sds: Array) -> bool:
        return self._largest_error(means, sds) <= MAX_ERROR

    def _largest_error(self, means: Array, sds: Array) -> float:
        mean, sd = self.moments(means, sds)
        judged = np.isfinite(sd) & (sd > 1e-12 * np.abs(mean))
        each = [
            mix(softmax(self.log_masses[rows]), means[rows], sds[rows]) for rows in _replicates()
        ]
        return float((_scatter(each)[:, judged] / sd[judged]).max(initial=0))


def _replicates() -> list[slice]:
    return [slice(start, None, REPLICATES) for start in range(REPLICATES)]


def _scatter(answers: Any) -> Array:
    return np.asarray(np.std(answers, axis=0, ddof=1) / np.sqrt(REPLICATES))


def integrate_by_sampling(conditional: Conditional, peaks: list[Peak]) -> ImportanceSample:
    """A reference with an error of at most MAX_ERROR. Raises InputError if there is none.

    The seeds are fixed, so that a model always has the same reference.
    """
    proposal = _fit_proposal(conditional, peaks[0])
    is_cheap = conditional.regression.M < SMALL and not conditional.rereads
    n = FIRST_POINTS[not is_cheap]
    parts: list[list[Array]] = []
    while True:
        each = [proposal.points(n, seed) for seed in range(REPLICATES)]
        u = np.stack(each, axis=1).reshape(n * REPLICATES, -1)
        parts.append(
            conditional.nodes(u[len(u) // 2 if parts else 0 :], peaks[0].log_density).arrays()
        )
        nodes = Nodes(*map(np.concatenate, zip(*parts, strict=True)))
        sample = ImportanceSample(u, proposal.log_density(u), nodes)
        _require_coverage(sample, proposal, peaks)
        n *= 2
        can_go_on = n <= MAX_POINTS and n * REPLICATES * conditional.work <= MAX_WORK
        if sample.error <= (TARGET_ERROR if can_go_on else MAX_ERROR):
            return sample
        if not can_go_on:
            raise refusal(
                f"the standard error of the integral over its hyperparameters is still "
                f"{sample.error:.2g} sd after {len(u):,} nodes, and may be {MAX_ERROR} at most"
            )


def _fit_proposal(conditional: Conditional, peak: Peak) -> Proposal:
    """Start at the peak, and move to the weighted mean and covariance until those settle."""
    proposal, good_fits = Proposal(peak.u, np.diag(peak.width)), 0
    for attempt in range(MOST_FITS):
        u = proposal.points(FITTING_POINTS, REPLICATES + attempt)
        log_weights = conditional.log_density(u) - proposal.log_density(u)
        if np.isfinite(log_weights).sum() < FITTING_POINTS / 4:
            proposal = Proposal(proposal.centre, proposal.root / 4)
            continue
        power = 1.0  # a few heavy points say little about a covariance, so they are tempered
        while 1 / np.sum((weights := softmax(power * log_weights)) ** 2) < FITTING_POINTS / 8:
            power /= 2
        cov: Any = np.cov(u, rowvar=False, aweights=weights)
        proposal = Proposal(weights @ u, np.linalg.cholesky(cov))
        good_fits += power == 1
        if good_fits == 3:
            break
    return proposal


def _require_coverage(sample: ImportanceSample, proposal: Proposal, peaks: list[Peak]) -> None:
    if not sample.efficiency > MIN_EFFICIENCY or sample.weights[sample.edge].sum() > 0.05:
        raise refusal(
            "the importance weights over its hyperparameters are degenerate. Their posterior is "
            "improper, or has several peaks, a curved ridge or a very long tail. Give firmer priors"
        )
    for peak in peaks:
        height = peak.log_density - sample.log_evidence
        log_share = height + np.log(np.sqrt(2 * np.pi) * peak.width).sum()
        is_beyond_reach = height - proposal.log_density(peak.u[None])[0] > np.log(
            len(sample.u) / 20
        )
        if is_beyond_reach and log_share > np.log(1e-5):
            raise refusal(
                "its hyperparameters have several separate peaks or a long thin ridge, which "
                "importance sampling cannot cover. Give priors that pin them down"
            )
