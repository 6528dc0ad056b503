"""Everything that can be set on the live page, and the model that it amounts to."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from analytic import (
    GaussianBasis,
    InputError,
    KnownNoise,
    Model,
    NormalGamma,
    PolynomialBasis,
    SigmoidBasis,
)
from analytic.basis import Basis
from analytic.validation import Array

Point = tuple[float, float]

MAX_POINTS = 2_000
MAX_COUNT = 24
MAX_DRAWS = 10_000
CHAINS = 2
A_0 = 2.0  # of the Gamma prior on an unknown beta: broad, yet the weights have a variance
HEIGHT = 2.4  # of the axes above and below their middle, in units: room for the book's prior


@dataclass(frozen=True)
class Frame:
    """The axes, which hold still. The sine example has x from 0 to 1, level 0 and unit 1."""

    low: float = 0.0  # of x
    high: float = 1.0
    level: float = 0.0  # the model is of t - level, so that a prior around zero suits any table
    unit: float = 1.0  # of t

    @property
    def span(self) -> float:
        """The length of the x axis."""
        return self.high - self.low

    @property
    def t_range(self) -> tuple[float, float]:
        """The ends of the t axis."""
        return self.level - HEIGHT * self.unit, self.level + HEIGHT * self.unit

    def limits(self, name: str) -> tuple[float, float]:
        """The ends of the slider for the setting `name`, in the units of the data."""
        return {
            "count": (2, MAX_COUNT),
            "width": (self.span / 100, self.span),
            "alpha": (1e-6 / self.unit**2, 1e3 / self.unit**2),
            "beta": (0.1 / self.unit**2, 1e5 / self.unit**2),
            "m_0": (-self.unit, self.unit),
        }[name]

    def nearest(self, point: Point) -> Point:
        """The point itself, or the nearest that lies inside the axes."""
        x, t = np.clip(point[0], self.low, self.high), np.clip(point[1], *self.t_range)
        return float(x), float(t)


@dataclass(frozen=True)
class Settings:
    """One state of the page. The defaults are those of PRML figs. 3.8 and 3.9.

    Equal settings give equal results, which is how a stale result is recognised.
    """

    frame: Frame = Frame()
    points: tuple[Point, ...] = ()
    basis: str = "gaussian"  # or "sigmoid" or "polynomial"
    count: int = 9
    width: float = 0.1
    alpha: float = 2.0
    beta: float = 25.0  # with unknown noise, its prior mean
    m_0: float = 0.0  # the prior mean of every weight
    known_noise: bool = True
    mistake: str = ""  # a name in MISTAKES, or none
    sampler: str = "nuts"
    draws: int = 2_000  # in each chain
    seed: int = 0

    @property
    def data(self) -> tuple[Array, Array]:
        """x and t - level."""
        x, t = np.array(self.points).reshape(-1, 2).T
        return x, t - self.frame.level

    @property
    def functions(self) -> Basis:
        """The basis, spread over the x axis."""
        frame = self.frame
        if self.basis == "polynomial":
            return PolynomialBasis(self.count - 1, frame.low, frame.span)
        shape = {"gaussian": GaussianBasis, "sigmoid": SigmoidBasis}[self.basis]
        return shape(np.linspace(frame.low, frame.high, self.count), self.width)

    @property
    def model(self) -> Model:
        """The basis and prior. Unknown noise keeps w's prior precision alpha at the mean beta."""
        m_0, S_0 = np.full(self.count, self.m_0), np.eye(self.count) / self.alpha
        if self.known_noise:
            return Model(self.functions, KnownNoise(m_0, S_0, self.beta))
        return Model(self.functions, NormalGamma(m_0, self.beta * S_0, A_0, A_0 / self.beta))

    def point_near(self, place: Point, reach: tuple[float, float]) -> int | None:
        """The index of the nearest point within `reach` of `place` in x and t, if there is one."""
        offsets = (np.array(self.points).reshape(-1, 2) - place) / reach
        distances = np.linalg.norm(offsets, axis=1)
        if not (distances <= 1).any():
            return None
        return int(distances.argmin())

    def with_point(self, place: Point) -> Self:
        """These settings with one more point. Raises InputError past MAX_POINTS."""
        require_few(len(self.points) + 1)
        return replace(self, points=(*self.points, self.frame.nearest(place)))

    def without_point(self, index: int) -> Self:
        """These settings with one point deleted."""
        return replace(self, points=self.points[:index] + self.points[index + 1 :])

    def with_point_moved(self, index: int, place: Point) -> Self:
        """These settings with one point moved, but not off the axes."""
        points = list(self.points)
        points[index] = self.frame.nearest(place)
        return replace(self, points=tuple(points))


def require_few(count: int) -> None:
    """Raise InputError for more points than the page can follow."""
    if count > MAX_POINTS:
        raise InputError(
            f"the live page takes up to {MAX_POINTS:,} points, not {count:,}: "
            "use `crosscheck run`, or a part of the table"
        )
