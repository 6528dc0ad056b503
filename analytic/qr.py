"""QR factorisation of the data: the numerics that the closed form and the sampler share.

`Reduced` is the result: N rows of [Phi | t] turned into M + 1 that say as much about w. Long data
are read a block at a time, on every core, so that Phi is never held whole.
"""

import ctypes
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, reduce
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas, cython_lapack, lapack
from threadpoolctl import ThreadpoolController

from analytic.basis import Basis
from analytic.validation import Array, cholesky

Result = TypeVar("Result")
Blocks = Iterator[tuple[slice, Array]]

BLOCK_VALUES = 2**17  # about what a core's own cache holds
FEWEST_BLOCK_ROWS = 1024
PART_ROWS = 2**16  # fixed, so that results do not depend on the number of cores

_blas = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For many small matrices. NumPy's BLAS threads and SciPy's fight for the cores."""
    with _blas().limit(limits=1):
        yield


def map_blocks(
    work: Callable[[Blocks], Result], basis: Basis, x: Array, spare_rows: int = 0
) -> list[Result]:
    """Call `work` on each part of x, with that part's (rows, Phi^T) blocks; results in order.

    Each block has `spare_rows` unset rows below Phi^T, and `work` may overwrite it.
    """
    M = basis.size
    step = max(BLOCK_VALUES // (M + 1), FEWEST_BLOCK_ROWS)

    def blocks(start: int) -> Blocks:
        stop = min(start + PART_ROWS, len(x))
        memory = np.empty((M + spare_rows) * min(step, stop - start))
        for first in range(start, stop, step):
            n = min(step, stop - first)
            block = memory[: (M + spare_rows) * n].reshape(-1, n)
            basis.fill(x[first : first + n], block[:M])
            yield slice(first, first + n), block

    if len(x) <= PART_ROWS:
        return [work(blocks(0))]
    # The blocks are too thin for BLAS's own threads, which would only get in the way of ours.
    with one_blas_thread(), ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(work, map(blocks, range(0, len(x), PART_ROWS))))


def _dtpqrt_address() -> int:
    capsule = cython_lapack.__pyx_capi__["dtpqrt"]
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
        ("PyCapsule_GetName", ctypes.pythonapi)
    )
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return int(pointer(capsule, name(capsule)))


# The routine behind scipy.linalg.lapack.dtpqrt. That wrapper holds the GIL and ctypes does not,
# so the blocks run side by side. On a million rows with M = 100, `fit` is 2.4 times as fast as
# plain NumPy this way, and 1.4 to 1.8 times through SciPy's wrappers of dtpqrt or dgeqrf.
_dtpqrt = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 12)(_dtpqrt_address())
FEW_VALUES = 10_000  # below this, SciPy's wrapper is the quicker to call


def add_rows(R: Array, rows: Array) -> Array:
    """The upper triangular R' with R'^T R' = R^T R + rows^T rows, by QR of one above the other.

    `rows` is used as workspace, and may be overwritten.
    """
    m, n = rows.shape
    if R.shape != (n, n):
        raise ValueError(f"rows of {n} columns do not go under a triangle of shape {R.shape}")
    panel = min(n, 4 if n < 48 else 8)
    if 0 < rows.size < FEW_VALUES:
        return lapack.dtpqrt(0, panel, R, rows)[0]
    R = np.array(R, dtype=np.float64, order="F")
    rows = np.require(rows, np.float64, ["F", "W"])
    if m:
        T, work = np.empty((2, panel * n))
        m_, n_, zero, panel_, info = (ctypes.byref(ctypes.c_int64(i)) for i in (m, n, 0, panel, 0))
        A, B = R.ctypes.data, rows.ctypes.data
        _dtpqrt(m_, n_, zero, panel_, A, n_, B, m_, T.ctypes.data, panel_, work.ctypes.data, info)
    return R


def solve_triangular(R: Array, B: Array, lower: bool = False) -> Array:
    """R^-1 B. SciPy's function of this name starts BLAS's threads for even the smallest R."""
    return blas.dtrsm(1.0, R, B.reshape(len(R), -1), lower=lower).reshape(B.shape)


def precision_factor(name: str, S: ArrayLike, size: int) -> Array:
    """The upper triangular R with R^T R = S^-1, found without inverting S.

    Raises InputError, with `name` in its message, unless S is positive definite.
    """
    upper_root = np.flip(cholesky(name, np.flip(np.asarray(S)), size, asymmetry=1e-4))
    return solve_triangular(upper_root, np.eye(size))


def svd(A: Array) -> tuple[Array, Array, Array]:
    """U, d, V with square A = U diag(d) V^T.

    Jacobi's method keeps the small singular values when columns differ in size by many orders
    of magnitude, as powers of a year do; the usual method loses them.
    """
    d, U, V, work, _, info = lapack.dgejsv(A, joba=0, jobu=1, jobv=0, jobr=1, jobp=0)
    if info:
        raise np.linalg.LinAlgError(f"dgejsv failed with code {info}")
    return U, d * work[0] / work[1], V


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
