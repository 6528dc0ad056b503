"""Orthogonal factorisations that keep their digits on badly scaled matrices."""

import ctypes

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas, cython_lapack, lapack

from analytic.spec.validation import Array, cholesky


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
# which makes `fit` on long data 1.25 to 1.5 times as fast on two cores.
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
