"""Predictive distributions: Gaussian (PRML eq. 3.58), or Student-t (exercise 3.13)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, ndtr, ndtri, stdtr, stdtrit

from analytic.basis import Basis
from analytic.qr import Blocks, map_blocks
from analytic.validation import Array, InputError, scalar


def student_variance(squared_scale: Array, dof: float) -> Array:
    """The variance of a Student-t, which exceeds its squared scale and is infinite for dof <= 2."""
    if dof <= 2:
        return np.full_like(squared_scale, np.inf)
    return squared_scale / (1 - 2 / dof)


@dataclass(frozen=True, eq=False)
class Predictive:
    """One distribution for each point: Student-t, or Gaussian where `dof` is infinite.

    Attributes:
        mean: shape (points,).
        scale: likewise; a Gaussian's sd, and somewhat less than a Student-t's.
        dof: the degrees of freedom, 2 a_N where the noise is unknown.
    """

    mean: Array
    scale: Array
    dof: float = np.inf

    @property
    def var(self) -> Array:
        """The variance at each point."""
        return student_variance(self.scale**2, self.dof)

    @property
    def sd(self) -> Array:
        """The standard deviation at each point."""
        return np.sqrt(self.var)

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The ends (low, high) of the central interval that holds probability `level`."""
        if not 0 < scalar("level", level) < 1:
            raise InputError(f"level must lie between 0 and 1 (0.95 for 95%), not {level:g}")
        tail = (1 - level) / 2
        quantile = ndtri(tail) if np.isinf(self.dof) else stdtrit(self.dof, tail)
        half = -quantile * self.scale
        return self.mean - half, self.mean + half

    def pdf(self, t: ArrayLike) -> Array:
        """The density at t, which broadcasts: a column of values gives a row for each."""
        u, nu = self._standardise(t), self.dof
        if np.isinf(nu):
            return np.exp(-(u**2) / 2) / (np.sqrt(2 * np.pi) * self.scale)
        log_density = -(nu + 1) / 2 * np.log1p(u**2 / nu) - betaln(nu / 2, 0.5)
        return np.exp(log_density) / (np.sqrt(nu) * self.scale)

    def cdf(self, t: ArrayLike) -> Array:
        """The probability of a value below t, which broadcasts as for `pdf`."""
        u = self._standardise(t)
        return ndtr(u) if np.isinf(self.dof) else stdtr(self.dof, u)

    def _standardise(self, t: ArrayLike) -> Array:
        return (np.asarray(t, dtype=np.float64) - self.mean) / self.scale


def curve_moments(basis: Basis, x: Array, m_N: Array, R_inverse: Array) -> tuple[Array, Array]:
    """m_N^T phi(x) and phi(x)^T S_N phi(x) at each x.

    The second is taken as the sum of squares |R^-T phi|^2. The terms of the quadratic form
    itself cancel, and on hard problems it keeps one or two digits even from a perfect S_N.
    """
    mean, variance = np.empty(len(x)), np.empty(len(x))

    def work(blocks: Blocks) -> None:
        for rows, Phi_T in blocks:
            np.matmul(m_N, Phi_T, out=mean[rows])
            whitened = R_inverse.T @ Phi_T
            np.einsum("jn,jn->n", whitened, whitened, out=variance[rows])

    map_blocks(work, basis, x)
    return mean, variance
