"""N rows of data, reduced by QR to the M + 1 that say as much about w."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from analytic.linalg.blocks import Blocks, map_blocks
from analytic.linalg.factor import add_rows, svd
from analytic.spec.basis import Basis
from analytic.spec.validation import Array


@dataclass(frozen=True, eq=False)
class Reduced:
    """T is the triangular factor of [Phi | t], so |t - Phi w| = |T (w, -1)| for every w.

    No prior enters here: this is the data, turned by an orthogonal map.
    """

    T: Array
    N: int

    @classmethod
    def of(cls, basis: Basis, x: Array, t: Array) -> Self:
        def factor(blocks: Blocks) -> Array:
            T = np.zeros((basis.size + 1, basis.size + 1))
            for rows, block in blocks:
                block[-1] = t[rows]
                T = add_rows(T, block.T)
            return T

        return cls(reduce(add_rows, map_blocks(factor, basis, x, spare_rows=1)), len(t))

    def __add__(self, other: "Reduced") -> "Reduced":
        return Reduced(add_rows(self.T, other.T.copy()), self.N + other.N)

    def rotate(self, m_0: Array, L_0: Array) -> "Rotated":
        """The same likelihood in the coordinates u, where w = m_0 + L_0 V u."""
        Phi, t = self.T[:-1, :-1], self.T[:-1, -1]
        if np.tril(L_0, -1).any():
            # Any root of S_0 will do. Make it triangular with the best-measured weight first,
            # or that weight's small range would be a difference of large numbers.
            order = np.argsort(-np.linalg.norm(Phi, axis=0) * np.linalg.norm(L_0, axis=1))
            L_0 = add_rows(np.zeros_like(L_0), L_0[order].T).T[np.argsort(order)]
        U, d, V = svd(Phi @ L_0)
        return Rotated(d, U.T @ (t - Phi @ m_0), float(self.T[-1, -1] ** 2), L_0 @ V)


@dataclass(frozen=True, eq=False)
class Rotated:
    """|t - Phi w|^2 = |y - d u|^2 + leftover, where w = m_0 + axes u."""

    d: Array
    y: Array
    leftover: float
    axes: Array
