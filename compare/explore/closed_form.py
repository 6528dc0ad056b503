"""The closed form and its evidence for one state of the live page: quick enough for a slider."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from analytic import InputError, Posterior, fit, maximise_evidence
from analytic.qr import precision_factor
from analytic.validation import Array
from compare.checks.bands import LEVEL
from compare.explore.settings import MAX_COUNT, Frame, Settings, require_few
from compare.quantities.posterior import make_mistake
from compare.quantities.problem import NotApplicable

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
        remark = f"No mistake is planted: {reason}. {_how_to_plant(settings)}"
        return ClosedForm(settings, exact, exact, remark=remark)
    if not (np.isfinite(m_N).all() and np.isfinite(S_N).all()):
        return ClosedForm(settings, exact, exact, remark="No mistake is planted: it overflows.")
    try:
        R = precision_factor("S_N", S_N, len(m_N))
    except InputError:
        remark = "The mistaken S_N is no covariance and has no band, so the exact one is drawn."
        return ClosedForm(settings, exact, exact, (m_N, S_N), remark)
    return ClosedForm(settings, exact, exact.with_parameters(m_N=m_N, R=R), (m_N, S_N))


def _how_to_plant(settings: Settings) -> str:
    """The fewest changes after which the mistake applies. Each is tried."""
    fewer = int(np.clip(len(settings.points) // 2, 2, Settings.count))
    changes: dict[str, dict[str, Any]] = {
        f"choose {'Unknown' if settings.known_noise else 'Known'} noise": {
            "known_noise": not settings.known_noise
        },
        "move m\u2080 from zero": {"m_0": settings.frame.unit / 2},
        "choose Gaussian": {"basis": "gaussian"},
        f"set the count to {fewer}": {"count": fewer},
    }
    for words in [*combinations(changes, 1), *combinations(changes, 2)]:
        tried = replace(settings, **{k: v for one in words for k, v in changes[one].items()})
        with suppress(NotApplicable, InputError), np.errstate(all="ignore"):
            make_mistake(settings.mistake, tried.model, *tried.data)
            return f"To plant it, {' and '.join(words)}."
    return "It needs more points, or other settings."


PROFILE_POINTS = 37
NO_MAXIMUM = {
    "too few points": "The evidence has no maximum with fewer than two points.",
    "constant t": "The evidence has no maximum while every t is the same.",
    "noise-free": "The curve can pass through every point, so the evidence grows with beta.",
    "pure noise": "The points look like pure noise, so the evidence grows with alpha.",
}


def evidence_profile(settings: Settings, name: str) -> tuple[Array, Array]:
    """Values of the setting `name` from end to end of its slider, and ln p(t) at each."""
    low, _ = settings.frame.limits(name)
    return _profile(replace(settings, **{name: low}), name)  # type: ignore[arg-type]


@lru_cache(maxsize=8)  # the profile stays the same while its own slider moves
def _profile(settings: Settings, name: str) -> tuple[Array, Array]:
    values: Any
    if name == "count":
        values = np.arange(2, MAX_COUNT + 1)
    else:
        spaced = np.linspace if name == "m_0" else np.geomspace
        values = spaced(*settings.frame.limits(name), PROFILE_POINTS)
    x, t = settings.data
    log_evidence = []
    for value in values.tolist():
        try:
            log_evidence.append(fit(replace(settings, **{name: value}).model, x, t).log_evidence)
        except InputError:  # so narrow a basis misses every point
            log_evidence.append(np.nan)
    return values, np.array(log_evidence)


def most_probable(settings: Settings) -> tuple[Settings, str]:
    """The settings whose alpha and beta maximise the evidence, and a remark if they cannot.

    With unknown noise the evidence is a Student-t of the same shape and scale as the Gaussian
    of eq. 3.86, and both peak at the same alpha and beta.
    """
    x, t = settings.data
    prior_curve = settings.functions(x) @ settings.model.prior.m_0
    best = maximise_evidence(settings.functions, x, t - prior_curve)
    if np.isnan(best.alpha):
        return settings, NO_MAXIMUM[best.status]
    limits = np.array([settings.frame.limits(name) for name in ("alpha", "beta")])
    peak = np.array([best.alpha, best.beta])
    if (peak == peak.clip(*limits.T)).all():
        return replace(settings, alpha=best.alpha, beta=best.beta), ""
    remark = NO_MAXIMUM.get(best.status, "The evidence peaks beyond the end of a slider.")
    return _best_within(settings, limits), remark


def _best_within(settings: Settings, limits: Array) -> Settings:
    """Once one slider is held at its end, the other's best value is no longer the peak's."""
    from scipy.optimize import brute, minimize  # slow to import, and seldom needed

    def at(logs: Array) -> Settings:
        alpha, beta = np.exp(logs).clip(*limits.T).tolist()
        return replace(settings, alpha=alpha, beta=beta)

    def loss(logs: Array) -> float:
        return -fit(at(logs).model, *data).log_evidence

    data, bounds = settings.data, np.log(limits)
    start = brute(loss, bounds.tolist(), Ns=12, finish=None)
    return at(minimize(loss, start, method="L-BFGS-B", bounds=bounds).x)


def from_example(x: Array, t: Array, seed: int = 0) -> Settings:
    """The sine example's points, under the book's model."""
    require_few(len(t))
    return Settings(points=tuple(zip(x.tolist(), t.tolist(), strict=True)), seed=seed)


def from_table(x: Array, t: Array, seed: int = 0) -> Settings:
    """A table's points on axes that suit them, with alpha and beta chosen by the evidence.

    Raises InputError for several inputs, a single value of x, or too many rows.
    """
    if x.ndim > 1:
        raise InputError(f"the live page draws one input, not {x.shape[1]}: give --x one column")
    if x.min() == x.max():
        raise InputError(f"every x is {x[0]:g}, so there is no curve to draw")
    level = float(t.mean())
    unit = float(np.abs(t - level).max()) / 1.6 or 1.0
    frame = Frame(float(x.min()), float(x.max()), level, unit)
    book = from_example(x, t, seed)
    settings = replace(
        book,
        frame=frame,
        width=book.width * frame.span,
        alpha=book.alpha / unit**2,
        beta=book.beta / unit**2,
    )
    return most_probable(settings)[0]
