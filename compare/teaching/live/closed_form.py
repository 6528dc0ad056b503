"""The closed form for one state of the live page: quick enough to follow a slider."""

from dataclasses import dataclass

import numpy as np

from analytic import InputError, Posterior, fit
from analytic.qr import precision_factor
from analytic.validation import Array
from compare.checks.bands import LEVEL
from compare.diagnosis.mistakes import NotApplicable, make_mistake
from compare.teaching.live.settings import Settings

GRID_POINTS = 201
CURVES = 8


@dataclass(frozen=True, eq=False)
class Lines:
    """A mean and both bands over a grid of x. A band has a row for each edge."""

    mean: Array
    curve: Array
    observation: Array


@dataclass(frozen=True, eq=False)
class ClosedForm:
    """The exact posterior, and what a planted mistake makes of it."""

    settings: Settings
    exact: Posterior
    shown: Posterior  # the mistaken answer, if there is one that can be drawn; else the exact
    claim: tuple[Array, Array] | None = None  # the mistaken (m_N, S_N)
    remark: str = ""

    @property
    def side(self) -> str:
        """What to call `shown`."""
        return "Exact" if self.shown is self.exact else "Claimed"

    @property
    def grid(self) -> Array:
        """The values of x at which everything is drawn."""
        return np.linspace(self.settings.frame.low, self.settings.frame.high, GRID_POINTS)

    @property
    def Phi(self) -> Array:
        """The basis functions on the grid, shape (GRID_POINTS, M)."""
        return self.exact.model.basis(self.grid)

    def lines(self) -> Lines:
        """The predictive mean and bands (eqs. 3.58 and 3.59)."""
        level = self.settings.frame.level
        curve = self.shown.predict(self.grid, noise=False)
        observation = self.shown.predict(self.grid)
        return Lines(
            level + curve.mean,
            level + np.array(curve.interval(LEVEL)),
            level + np.array(observation.interval(LEVEL)),
        )

    def curves(self) -> Array:
        """Curves drawn from the posterior, a row each. One seed, so that they move smoothly."""
        w = self.shown.sample(CURVES, self.settings.seed)
        return self.settings.frame.level + w @ self.Phi.T

    def ellipse(self, i: int, j: int, level: float) -> Array:
        """The edge of the region that holds `level` of weights i and j, shape (2, points)."""
        return self.shown.distribution.outline(i, j, level).T

    def window(self, i: int, j: int) -> Array:
        """The ends of an axis for each of the two weights, around the claim and the truth."""
        sides = (self.shown, self.exact)
        edges = np.vstack([side.distribution.outline(i, j, 0.995) for side in sides])
        return np.column_stack([edges.min(axis=0), edges.max(axis=0)])

    def interval(self, i: int) -> tuple[float, float]:
        """The central interval of weight i, at the bands' level."""
        low, high = self.shown.weights.interval(LEVEL)
        return float(low[i]), float(high[i])


def solve(settings: Settings) -> ClosedForm:
    """The closed form. Raises InputError where the basis misses every point."""
    model, (x, t) = settings.model, settings.data
    exact = fit(model, x, t)
    if not settings.mistake:
        return ClosedForm(settings, exact, exact)
    try:
        with np.errstate(all="ignore"):
            m_N, S_N = make_mistake(settings.mistake, model, x, t)
    except (NotApplicable, InputError) as reason:
        remark = f"No mistake is planted: {reason}. Try another noise, m\u2080 or basis."
        return ClosedForm(settings, exact, exact, remark=remark)
    if not (np.isfinite(m_N).all() and np.isfinite(S_N).all()):
        return ClosedForm(settings, exact, exact, remark="No mistake is planted: it overflows.")
    try:
        R = precision_factor("S_N", S_N, len(m_N))
    except InputError:
        remark = "The mistaken S_N is no covariance and has no band, so the exact one is drawn."
        return ClosedForm(settings, exact, exact, (m_N, S_N), remark)
    return ClosedForm(settings, exact, exact.with_parameters(m_N=m_N, R=R), (m_N, S_N))
