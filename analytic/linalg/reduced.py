"""N rows of data, reduced by QR to the M + 1 that say as much about w."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from analytic.linalg.blocks import FEWEST_BLOCK_ROWS, Blocks, map_blocks
from analytic.linalg.factor import add_rows, svd
from analytic.spec.basis import Basis
from analytic.spec.validation import Array


@dataclass(frozen=True, eq=False)
class Reduced:
    """The data, turned by an orthogonal map. No prior enters here.

    `triangle` is the QR factor of [Phi | t], so |t - Phi w| = |triangle (w, -1)| for every w.
    """

    triangle: Array
    N: int

    @classmethod
    def of(cls, basis: Basis, x: Array, t: Array) -> Self:
        """One pass over x and t, which `basis.data` has checked."""
        size = basis.size + 1
        if len(t) <= FEWEST_BLOCK_ROWS:  # one block, without the cost of arranging for many
            block = np.empty((size, len(t)))
            basis.fill(x, block[:-1])
            block[-1] = t
            return cls(add_rows(np.zeros((size, size)), block.T), len(t))

        def factor(blocks: Blocks) -> Array:
            triangle = np.zeros((size, size))
            for rows, block in blocks:
                block[-1] = t[rows]
                triangle = add_rows(triangle, block.T)
            return triangle

        return cls(reduce(add_rows, map_blocks(factor, basis, x, spare_rows=1)), len(t))

    @property
    def Phi(self) -> Array:
        """M rows that have the same Phi^T Phi as the data's N."""
        return self.triangle[:-1, :-1]

    @property
    def t(self) -> Array:
        """The M targets that go with those rows."""
        return self.triangle[:-1, -1]

    @property
    def leftover(self) -> float:
        """The part of the sum of squares that no w can reduce."""
        return float(self.triangle[-1, -1] ** 2)

    def __add__(self, other: "Reduced") -> "Reduced":
        return Reduced(add_rows(self.triangle, other.triangle.copy()), self.N + other.N)

    def principal_axes(self, L_0: Array) -> tuple[Array, Array, Array]:
        """U, d and axes with Phi axes = U diag(d), U orthogonal, and axes axes^T = L_0 L_0^T."""
        if np.tril(L_0, -1).any():
            # Any root of S_0 will do. Make it triangular with the best-measured weight first,
            # or that weight's small range would be a difference of large numbers.
            order = np.argsort(-np.linalg.norm(self.Phi, axis=0) * np.linalg.norm(L_0, axis=1))
            L_0 = add_rows(np.zeros_like(L_0), L_0[order].T).T[np.argsort(order)]
        U, d, V = svd(self.Phi @ L_0)
        return U, d, L_0 @ V

    def rotate(self, m_0: Array, L_0: Array) -> "Rotated":
        """The same likelihood in the coordinates u, where w = m_0 + axes u."""
        U, d, axes = self.principal_axes(L_0)
        return Rotated(d, U.T @ (self.t - self.Phi @ m_0), self.leftover, axes)


@dataclass(frozen=True, eq=False)
class Rotated:
    """|t - Phi w|^2 = |y - d u|^2 + leftover, where w = m_0 + axes u."""

    d: Array
    y: Array
    leftover: float
    axes: Array
