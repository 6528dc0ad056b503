"""Basis functions (PRML 3.1). Calling a basis on x gives the design matrix Phi (eq. 3.16)."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from analytic.validation import (
    MAX_MAGNITUDE,
    MAX_ROWS,
    MAX_WEIGHTS,
    Array,
    InputError,
    freeze,
    numbers,
    positive,
    scalar,
    vector,
    whole,
)

# exp(-300) is 5e-131. Streamed passes stop there: products of smaller values are subnormal,
# which processors handle many times more slowly, and no sum can tell them from zero.
STREAMING_FLOOR = -300.0


class Basis(ABC):
    """M functions phi_j(x). `basis(x)` is the design matrix Phi, shape (N, M), of eq. 3.16.

    A basis cannot be changed once it is made. Bad arguments, and x that is not finite or has the
    wrong shape, raise `InputError`.
    """

    @property
    @abstractmethod
    def size(self) -> int:
        """M, the number of weights."""

    @abstractmethod
    def fill(self, x: Array, out: Array, floor: float = STREAMING_FLOOR) -> None:
        """Write Phi^T, shape (M, N), into `out`, for x that `inputs` has checked.

        Values below exp(`floor`) may be rounded up to it.
        """

    def __call__(self, x: ArrayLike) -> Array:
        """Phi, shape (N, M): row n holds every function's value at x_n."""
        x = self.inputs(x)
        Phi_T = np.empty((self.size, len(x)))
        self.fill(x, Phi_T, floor=-np.inf)
        return Phi_T.T

    def inputs(self, x: ArrayLike) -> Array:
        """x as an array with one row for each point."""
        return vector("x", x)

    def data(self, x: ArrayLike, t: ArrayLike) -> tuple[Array, Array]:
        """x and t as checked arrays of the same length."""
        x, t = self.inputs(x), vector("t", t)
        if len(x) != len(t):
            raise InputError(f"x and t differ in length: x has {len(x)} rows and t has {len(t)}")
        whole("the number of rows", len(t), 0, MAX_ROWS)
        return x, t

    def require_overlap(self, x: Array) -> None:  # noqa: B027 (only local bases can miss)
        """Refuse data on which every basis function is flat."""


@dataclass(frozen=True, eq=False)
class LocalBasis(Basis):
    """Functions of (x - mu_j) / s, after the optional constant and the optional trend.

    `GaussianBasis` and `SigmoidBasis` are the two kinds, and describe the arguments.
    """

    centres: Array
    width: float
    bias: bool = False
    trend: tuple[float, float] | None = None
    span: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        freeze(self, centres=vector("centres", self.centres), bias=bool(self.bias))
        freeze(self, width=positive("width", self.width))
        whole("the number of centres", len(self.centres), 1, MAX_WEIGHTS)
        whole("the number of weights", self.size, 1, MAX_WEIGHTS)
        if self.trend is not None:
            origin, scale = self.trend
            freeze(self, trend=(scalar("trend origin", origin), positive("trend scale", scale)))
        if self.span is not None:
            low, high = self.span
            freeze(self, span=(scalar("span", low), scalar("span", high)))

    @property
    def size(self) -> int:
        size = len(self.centres)
        if self.bias:
            size += 1
        if self.trend is not None:
            size += 1
        return size

    @abstractmethod
    def _shape(self, offset: Array, floor: float) -> None:
        """Replace each x - mu_j by phi_j(x), in place."""

    @abstractmethod
    def _misses(self, x: Array) -> bool:
        """Whether every function is within about 1e-8 of a constant on all of x."""

    def fill(self, x: Array, out: Array, floor: float = STREAMING_FLOOR) -> None:
        row = 0
        if self.bias:
            out[row] = 1.0
            row += 1
        if self.trend is not None:
            origin, scale = self.trend
            out[row] = (x - origin) / scale
            row += 1
        local = out[row:]
        np.subtract(x, self.centres[:, None], out=local)
        self._shape(local, floor)

    def inputs(self, x: ArrayLike) -> Array:
        x = super().inputs(x)
        if self.span is None or len(x) == 0:
            return x
        low, high = self.span
        if x.min() < low or x.max() > high:
            raise InputError(
                f"x runs from {x.min():g} to {x.max():g}, but this model's basis spans only "
                f"{low:g} to {high:g}, and beyond that its band would be falsely "
                "narrow. Derive the model again with default_model(x, t, cover=(low, high)), "
                "or on the command line with --predict and without --model"
            )
        return x

    def require_overlap(self, x: Array) -> None:
        # The first few rows nearly always settle it, which spares a pass over long data.
        if len(x) and self._misses(x[:64]) and self._misses(x):
            raise InputError(
                f"the basis misses the data: its centres run from {self.centres.min():g} to "
                f"{self.centres.max():g} with width {self.width:g}, and no x ({x.min():g} to "
                f"{x.max():g}) is near one. State the basis in the units of x"
            )


class GaussianBasis(LocalBasis):
    """phi_j(x) = exp(-(x - mu_j)^2 / (2 s^2)), eq. 3.4.

    `GaussianBasis(np.linspace(0, 1, 9), 0.1)(x)` is Phi, shape (N, 9), for x of shape (N,).

    Args:
        centres: the mu_j, in the units of x.
        width: s, the same for all.
        bias: True puts the constant phi_0(x) = 1 first.
        trend: (origin, scale) puts the column (x - origin) / scale before the Gaussians.
        span: (low, high) refuses x outside it, where the functions die away and the band would
            narrow for no good reason.

    Raises:
        InputError: for a width that is not positive, or more than 500 functions.
    """

    def _shape(self, offset: Array, floor: float) -> None:
        np.square(offset, out=offset)
        offset *= -0.5 / self.width**2
        np.maximum(offset, floor, out=offset)
        np.exp(offset, out=offset)

    def _misses(self, x: Array) -> bool:
        return all(np.abs(x - mu).min() > 6 * self.width for mu in self.centres)


class SigmoidBasis(LocalBasis):
    """phi_j(x) = sigma((x - mu_j) / s) with the logistic sigmoid, eqs. 3.5 and 3.6.

    Each function rises from 0 to 1 around its centre mu_j, over a few times the width s. The
    arguments (`centres`, `width`, `bias`, `trend`, `span`) are those of `GaussianBasis`.
    """

    def _shape(self, offset: Array, floor: float) -> None:
        offset /= self.width
        np.maximum(offset, floor, out=offset)
        expit(offset, out=offset)

    def _misses(self, x: Array) -> bool:
        gap = max(self.centres.min() - x.max(), x.min() - self.centres.max())
        return bool(gap > 18 * self.width)


@dataclass(frozen=True, eq=False)
class PolynomialBasis(Basis):
    """1, u, u^2, ..., u^degree with u = (x - origin) / scale, as in eq. 1.1.

    `PolynomialBasis(3)(x)` is Phi, shape (N, 4). Powers of a large x, such as a year, are all but
    collinear: an `origin` in the middle of the data and a `scale` of half their range cure that.

    Raises:
        InputError: for a degree outside 0 to 499, or an x whose highest power overflows.
    """

    degree: int
    origin: float = 0.0
    scale: float = 1.0

    def __post_init__(self) -> None:
        freeze(self, degree=whole("degree", self.degree, 0, MAX_WEIGHTS - 1))
        freeze(self, origin=scalar("origin", self.origin), scale=positive("scale", self.scale))

    @property
    def size(self) -> int:
        return self.degree + 1

    def fill(self, x: Array, out: Array, floor: float = STREAMING_FLOOR) -> None:
        u = (x - self.origin) / self.scale
        out[0] = 1.0
        for power in range(1, self.size):
            np.multiply(out[power - 1], u, out=out[power])

    def inputs(self, x: ArrayLike) -> Array:
        x = super().inputs(x)
        if len(x) == 0:
            return x
        reach = max(x.max() - self.origin, self.origin - x.min()) / self.scale
        if reach > MAX_MAGNITUDE ** (1 / max(self.degree, 1)):
            raise InputError(
                f"{reach:g} to the power {self.degree} overflows: "
                "give the polynomial an origin and a scale that suit x"
            )
        return x


@dataclass(frozen=True, eq=False)
class LinearBasis(Basis):
    """The columns of x themselves, which gives eq. 3.1, or any design matrix of your own.

    Args:
        columns: how many x has. Its shape is (N, columns), or (N,) for one column.
        bias: True puts the constant phi_0(x) = 1 first.
        origin: shape (columns,); it is subtracted from each row of x.

    Raises:
        InputError: for more than 500 functions, or an `origin` of another length.
    """

    columns: int
    bias: bool = False
    origin: Array | None = None

    def __post_init__(self) -> None:
        freeze(self, bias=bool(self.bias))
        most = MAX_WEIGHTS - 1 if self.bias else MAX_WEIGHTS
        freeze(self, columns=whole("columns", self.columns, 1, most))
        if self.origin is not None:
            freeze(self, origin=vector("origin", self.origin))
            if len(self.origin) != self.columns:
                raise InputError(f"origin has {len(self.origin)} values for {self.columns} columns")

    @property
    def size(self) -> int:
        return self.columns + 1 if self.bias else self.columns

    def fill(self, x: Array, out: Array, floor: float = STREAMING_FLOOR) -> None:
        if self.bias:
            out[0] = 1.0
        if self.origin is not None:
            x = x - self.origin
        out[-self.columns :] = x.T

    def inputs(self, x: ArrayLike) -> Array:
        x = numbers("x", x)
        # A flat x is the only column, or one point, or no point at all.
        if x.ndim < 2 and (self.columns == 1 or x.size in (0, self.columns)):
            return x.reshape(-1, self.columns)
        if x.ndim != 2 or x.shape[1] != self.columns:
            raise InputError(f"x must have shape (N, {self.columns}), not {x.shape}")
        return x


@dataclass(frozen=True, eq=False)
class FunctionBasis(Basis):
    """Your own basis functions. A model that has them cannot be stored as JSON.

    Args:
        function: takes x, of shape (N,) or (N, columns), and returns Phi, of shape (N, size).
            Each row of Phi must depend on its own x alone, since x arrives a block at a time.
        size: M, the number of basis functions.

    Raises:
        InputError: when called, if Phi has another shape, is not finite, or has rows that
            depend on the other points.

    Example:
        >>> basis = FunctionBasis(lambda x: np.column_stack([np.sin(x), np.cos(x)]), 2)
        >>> basis([0.0])
        array([[0., 1.]])
    """

    function: Callable[[Array], ArrayLike]
    size: int = 0  # a default, so that the field replaces the abstract property; 0 is refused

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"a FunctionBasis takes a function of x, not {self.function!r}")
        freeze(self, size=whole("size", self.size, 1, MAX_WEIGHTS))

    def inputs(self, x: ArrayLike) -> Array:
        x = np.atleast_1d(numbers("x", x))
        if x.ndim > 2:
            raise InputError(f"x must have shape (N,) or (N, columns), not {x.shape}")
        return x

    def fill(self, x: Array, out: Array, floor: float = STREAMING_FLOOR) -> None:
        if len(x):
            out[:] = self._design(x).T

    def require_overlap(self, x: Array) -> None:
        """Refuse a function that, say, standardises x: it would be another basis at new points."""
        some = x[:64]
        if len(some) < 2:
            return
        together = self._design(some)
        half = len(some) // 2
        with np.errstate(all="ignore"):
            apart = np.vstack([self._design(some[:half]), self._design(some[half:])])
        if (np.abs(apart - together) > 1e-5 * np.abs(together).max(axis=0)).any():
            raise InputError(
                "the basis function gives a point another row of Phi when the other points "
                "change. Fix its centres, mean or range beforehand, not from the x it is given"
            )

    def _design(self, x: Array) -> Array:
        Phi = numbers("the basis function's Phi", self.function(x.copy()))
        if self.size == 1 and Phi.ndim == 1:
            Phi = Phi[:, None]
        if Phi.shape != (len(x), self.size):
            raise InputError(
                f"the basis function must return Phi of shape (N, {self.size}), "
                f"but for N = {len(x)} it returned {Phi.shape}"
            )
        return Phi
