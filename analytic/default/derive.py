"""A model derived from the data, for users who bring no alpha, beta or basis of their own."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from analytic.default.candidates import Interval, Layout
from analytic.default.groups import Groups
from analytic.default.scores import Scorer
from analytic.default.search import Choice, choose_curve, choose_slopes
from analytic.model import Model
from analytic.prior import KnownNoise, NormalGamma, Prior
from analytic.qr import one_blas_thread
from analytic.validation import Array, InputError, numbers, positive, vector

# The prior on the noise weighs as much as two observations, which keeps the predictive variance
# finite from the first row. At 2, bands from five points are 13% wider, and too wide.
A_0 = 1.0
# The prior variance of the intercept and the trend, over the variance of t. Ten times the data's
# sd is vague enough to leave both to the data.
VAGUE_VARIANCE_RATIO = 100.0


@one_blas_thread()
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
    """A conjugate model that suits the data, stated in the units of x and t.

    It has an intercept, a trend and evenly spaced Gaussians, and unknown noise. The evidence
    (PRML 3.5) sets how fine the Gaussians are, and how strongly neighbouring weights are
    correlated. Several columns of x give a linear basis. Each keyword replaces one choice.

    Args:
        x: shape (N,), or (N, columns).
        t: shape (N,).
        cover: (low, high), where predictions will be wanted. Without it the model predicts over
            the data and a tenth of their range to each side.
        basis: "gaussian", "sigmoid", "polynomial" or "linear".
        count: the number of functions, apart from intercept and trend; or the degree plus 1.
        width: their width s, in the units of x.
        bias: False drops the intercept and the trend.
        alpha: the prior precision of those functions' weights, which are then independent.
        beta: a known noise precision. With `alpha` it gives the book's prior, N(0, I / alpha).

    Raises:
        InputError: for a constant x, a constant t without `beta`, options that do not go
            together, or a `cover` too wide for the limit on weights.
    """
    x, t = numbers("x", x), vector("t", t)
    several = x.ndim == 2 and x.shape[1] > 1
    layout = Layout(basis or ("linear" if several else "gaussian"), count, width, bias)
    if several and layout.kind != "linear":
        raise InputError(f"a {layout.kind} basis takes one x column, but x has {x.shape[1]}")
    if not several:
        x = vector("x", x)
    alpha = None if alpha is None else positive("alpha", alpha)
    beta = None if beta is None else positive("beta", beta)
    _require_information(x, t, noise_known=beta is not None)
    data = (float(x.min()), float(x.max()))
    cover = data if cover is None else _interval(cover)

    # The intercept's prior is centred on the mean of t, unless the prior is the book's.
    level = float(t.mean()) if bias and not (alpha and beta) else 0.0
    t_variance = float(t.var())
    t_size = t_variance + (float(t.mean()) - level) ** 2
    if layout.kind == "linear":
        scorer = Scorer(t_variance, t_size, t_variance, alpha, beta)
        choice = choose_slopes(layout, scorer, x.reshape(len(t), -1), t - level)
    else:
        rows = Groups.of(x, t, level)
        scorer = Scorer(t_variance, t_size, rows.rough_noise, alpha, beta)
        choice = choose_curve(layout, scorer, rows, data, cover)
    return Model(choice.candidate.basis, _prior(choice, level, scorer, len(t)))


def unexplained_variance(x: ArrayLike, t: ArrayLike) -> float:
    """The noise variance that the search for the default model finds. It needs no full fit."""
    prior = cast(NormalGamma, default_model(x, t).prior)
    return prior.b_0 / (A_0 * _noise_inflation(np.size(t)))


def _prior(choice: Choice, level: float, scorer: Scorer, N: int) -> Prior:
    M = choice.candidate.basis.size
    if scorer.alpha and scorer.beta:
        return KnownNoise.isotropic(M, scorer.alpha, scorer.beta)
    m_0 = np.zeros(M)
    m_0[0] = level
    wide = (
        VAGUE_VARIANCE_RATIO * max(scorer.t_variance, choice.noise) * np.eye(choice.candidate.wide)
    )
    covariance = block_diag(wide, choice.covariance)
    if scorer.beta:
        return KnownNoise(m_0, covariance, scorer.beta)
    return NormalGamma(
        m_0, covariance / choice.noise, A_0, A_0 * _noise_inflation(N) * choice.noise
    )


def _noise_inflation(N: int) -> float:
    """The noise variance that the prior expects, over the one that the search found.

    The model was chosen to suit these rows and then widened, so its fit understates the noise.
    The factor was tuned until the observation band held 95% in benchmarks/band_coverage.py.
    """
    return 4 * (1 - 1 / N)


def _interval(cover: ArrayLike) -> Interval:
    ends = vector("cover", cover)
    if len(ends) != 2 or ends[0] > ends[1]:
        raise InputError(f"cover must be (low, high), not {cover!r}")
    return float(ends[0]), float(ends[1])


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
