"""What a sampler found for one state of the live page, and its replay draw by draw."""

from dataclasses import dataclass

import numpy as np

from analytic.validation import Array
from compare.checks.bands import sampled_bands
from compare.checks.finding import Finding, Verdict
from compare.teaching.live.closed_form import ClosedForm, Lines

RECENT_DRAWS = 500


@dataclass(frozen=True, eq=False)
class Strip:
    """Sampled minus closed form along x, in Monte Carlo errors, and the limit of chance."""

    x: Array
    scores: Lines
    limit: float


@dataclass(frozen=True, eq=False)
class Sampled:
    """The draws and the verdict of `compare.run`, as plain values that pass between processes."""

    verdict: Verdict
    headline: str
    remark: str  # such as the likeliest mistake
    findings: list[Finding]
    w: Array  # (chain, draw, M)
    beta: Array  # (chain, draw)
    is_chain: bool
    strip: Strip | None  # None where the chains are too broken to score
    counts: Array  # of draws, over all chains
    errors: Array  # of the weights' means at each count: root mean square, in posterior sds

    @property
    def draws(self) -> int:
        """The length of each chain."""
        return self.w.shape[1]

    def lines(self, closed_form: ClosedForm, n: int) -> Lines:
        """The mean and bands of the first n draws of each chain, as their own quantiles."""
        w = self.w[:, :n].reshape(-1, self.w.shape[2])
        parts = sampled_bands(closed_form.Phi, w, self.beta[:, :n].ravel())
        return Lines(*(closed_form.settings.frame.level + np.asarray(part) for part in parts))

    def recent(self, n: int) -> tuple[Array, Array]:
        """The numbers and the weights of the first chain's latest draws, up to draw n."""
        first = max(n - RECENT_DRAWS, 0)
        return np.arange(first + 1.0, n + 1), self.w[0, first:n]

    def errors_until(self, n: int) -> tuple[Array, Array]:
        """The counts and errors that n draws of each chain reach."""
        reached = self.counts <= n * len(self.w)
        return self.counts[reached], self.errors[reached]


def chance_error(counts: Array) -> Array:
    """The error of the mean of so many independent draws, in posterior sds."""
    return 1 / np.sqrt(counts)


def next_frame(n: int) -> int:
    """Playing goes draw by draw at first, and then ever faster."""
    return n + max(1, n // 15)
