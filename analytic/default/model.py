"""A model derived from the data, for users who bring no alpha, beta or basis of their own."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from analytic.default.candidates import Candidate, Layout
from analytic.default.sketch import Columns, Groups
from analytic.exact.evidence import misfit_and_occam
from analytic.linalg.factor import add_rows
from analytic.linalg.reduced import Reduced, Rotated
from analytic.spec.model import Model
from analytic.spec.prior import KnownNoise, NormalGamma
from analytic.spec.validation import Array, InputError, numbers, positive, vector

A_0 = 1.0  # the prior on the noise weighs as much as two observations
CAUTION = 4.0  # and expects twice the sd of a first fit, because that fit chose its own basis
WIDE = 100.0  # prior variance of the intercept and the trend, over the variance of t
SCALES = 10 ** np.arange(-1, 12.01, 0.125)  # prior variance of the other weights, over the noise's


def default_model(
    x: ArrayLike,
    t: ArrayLike,
    cover: tuple[float, float] | None = None,
    *,
    basis: str | None = None,
    count: int | None = None,
    width: float | None = None,
    bias: bool = True,
    alpha: float | None = None,
    beta: float | None = None,
) -> Model:
    """An intercept, a trend and Gaussians, with unknown noise; the evidence picks how many.

    `cover=(low, high)` is where predictions will be wanted. Several columns of x give a linear
    basis. Each keyword replaces one choice: the kind of `basis`, the `count` and `width` of its
    functions, the `bias` (intercept and trend), the weights' prior precision `alpha`, and a known
    noise precision `beta`. Both precisions together give the book's isotropic prior.
    """
    x, t = numbers("x", x), vector("t", t)
    several = x.ndim == 2 and x.shape[1] > 1
    layout = Layout(basis or ("linear" if several else "gaussian"), count, width, bias)
    if several and layout.kind != "linear":
        raise InputError(f"a {layout.kind} basis takes one x column, but x has {x.shape[1]}")
    x = x if several else vector("x", x)
    x = x[:, None] if layout.kind == "linear" and not several else x
    alpha = None if alpha is None else positive("alpha", alpha)
    beta = None if beta is None else positive("beta", beta)
    _require_information(x, t, noise_known=beta is not None)

    rows = Columns(x, t) if several else Groups.of(x.ravel(), t)
    noise = 1 / beta if beta else rows.rough_noise
    search = _Search(noise, float(t.mean()) * bias, float(t.var()), alpha, beta)
    own_range = (float(x.min()), float(x.max()))
    resolutions = layout.resolutions(x)
    if cover is not None:
        ends = vector("cover", cover)
        if len(ends) != 2 or ends[0] > ends[1]:
            raise InputError(f"cover must be (low, high), not {cover!r}")
        cover = (float(ends[0]), float(ends[1]))

    # Centres added for `cover` lie beyond the data, so the search can do without them.
    extent = x if layout.kind == "linear" else np.array(own_range)
    searched = cover if cover and count else own_range
    candidates = [layout.candidate(resolution, extent, searched) for resolution in resolutions]
    reduced = [rows.reduce(candidate.basis) for candidate in candidates]
    index, score = search.choose(candidates, reduced)
    if not beta:
        # Neighbours differ by signal too, so the rough noise is far too large on clean data.
        noise = CAUTION * score.noise
        search = replace(search, noise=noise)
        index, score = search.choose(candidates, reduced)
    chosen = layout.candidate(resolutions[index], extent, cover or own_range)
    chosen.basis.require_overlap(x)

    m_0, variances = search.prior(chosen, score.scale)
    if beta:
        return Model(chosen.basis, KnownNoise(m_0, np.diag(variances * noise), beta))
    return Model(chosen.basis, NormalGamma(m_0, np.diag(variances), A_0, A_0 * noise))


def _require_information(x: Array, t: Array, noise_known: bool) -> None:
    if len(x) != len(t):
        raise InputError(f"x and t differ in length: x has {len(x)} rows and t has {len(t)}")
    if len(t) < 2:
        raise InputError(f"deriving a model takes at least 2 rows of data, not {len(t)}")
    constant = np.flatnonzero(np.ptp(x, axis=0) == 0)
    if len(constant):
        name = "x" if x.size == len(x) else f"column {constant[0] + 1} of x"
        raise InputError(f"{name} has a single distinct value, so it cannot explain anything")
    if np.ptp(t) == 0 and not noise_known:
        raise InputError(
            f"the target is constant (always {t[0]:g}), so its noise cannot be estimated: give beta"
        )


@dataclass(frozen=True)
class _Score:
    log_evidence: float  # up to a constant, at the best prior scale
    scale: float
    noise: float


@dataclass(frozen=True)
class _Search:
    """Prior variances here are in units of the noise variance."""

    noise: float
    level: float
    t_variance: float
    alpha: float | None
    beta: float | None

    def prior(self, candidate: Candidate, scale: float) -> tuple[Array, Array]:
        m_0, wide = np.zeros(candidate.basis.size), candidate.unit == 0
        if self.alpha and self.beta:
            return m_0, np.full_like(m_0, self.beta / self.alpha)
        m_0[0] = self.level
        variances = 1 / (self.alpha * self.noise) if self.alpha else scale * candidate.unit
        return m_0, np.where(wide, WIDE * max(self.t_variance / self.noise, 1), variances)

    def choose(self, candidates: list[Candidate], reduced: list[Reduced]) -> tuple[int, _Score]:
        scores = [self._score(*pair) for pair in zip(candidates, reduced, strict=True)]
        # A prior of 1 / M^2 on the size: a finer basis must earn its place by more than luck.
        sizes = np.array([candidate.basis.size for candidate in candidates])
        index = _first_best([score.log_evidence for score in scores] - 2 * np.log(sizes))
        return index, scores[index]

    def _score(self, candidate: Candidate, data: Reduced) -> _Score:
        m_0, variances = self.prior(candidate, 1.0)
        # The wide weights lead and do not scale, so one QR integrates them out for every scale.
        fixed = 0 if self.alpha else int((candidate.unit == 0).sum())
        T = data.T.copy()
        T[:, -1] -= T[:, :-1] @ m_0
        T = add_rows(T, np.eye(fixed, len(T)) / np.sqrt(variances[:fixed, None]))
        log_occam_fixed = -np.log(np.abs(np.diag(T)[:fixed]) * np.sqrt(variances[:fixed])).sum()
        sd = np.sqrt(variances[fixed:])
        if len(sd):
            rest = Reduced(T[fixed:, fixed:], data.N).rotate(np.zeros(len(sd)), np.diag(sd))
        else:
            rest = Rotated(sd, sd, T[-1, -1] ** 2, sd)

        scales = np.ones(1) if self.alpha else SCALES
        misfit, log_occam = misfit_and_occam(rest, scales[:, None])
        E = misfit / (2 * self.noise)
        penalty = E if self.beta else (A_0 + data.N / 2) * np.log(A_0 + E)
        evidence = log_occam_fixed + log_occam - penalty
        best = _first_best(evidence)
        noise = self.noise * (A_0 + E[best]) / (A_0 + data.N / 2)  # b_N / a_N
        return _Score(float(evidence[best]), float(scales[best]), float(noise))


def _first_best(log_evidence: Array) -> int:
    """The simplest of the near-equal best, so that rounding cannot decide a tie."""
    return int(np.argmax(log_evidence > log_evidence.max() - 1e-3))
