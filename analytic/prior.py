"""The two conjugate priors: noise known (PRML eq. 3.48) and unknown (exercise 3.12)."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import blas

from analytic.validation import (
    MAX_WEIGHTS,
    Array,
    cholesky,
    freeze,
    positive,
    vector,
    whole,
)


@dataclass(frozen=True, eq=False)
class _WeightPrior:
    m_0: Array
    S_0: Array
    L_0: Array = field(init=False, repr=False)  # S_0 = L_0 L_0^T

    def __post_init__(self) -> None:
        m_0 = vector("m_0", self.m_0)
        M = whole("the number of weights", len(m_0), 1, MAX_WEIGHTS)
        L_0 = cholesky("S_0", self.S_0, M)
        freeze(self, m_0=m_0, S_0=np.asarray(self.S_0, dtype=float).reshape(M, M), L_0=L_0)

    @property
    def is_diagonal(self) -> bool:
        return not np.tril(self.L_0, -1).any()

    @cached_property
    def rows(self) -> Array:
        """L_0^-1 [I | m_0]: the prior as M observations of variance 1, like rows of [Phi | t]."""
        rows = blas.dtrsm(
            1.0, self.L_0, np.column_stack([np.eye(len(self.m_0)), self.m_0]), lower=True
        )
        rows.flags.writeable = False
        return rows

    def _offset(self, rng: np.random.Generator) -> Array:
        return self.L_0 @ rng.standard_normal(len(self.m_0))


@dataclass(frozen=True, eq=False)
class KnownNoise(_WeightPrior):
    """w ~ N(m_0, S_0), and noise of known precision beta (PRML eqs. 3.48, 3.10).

    Args:
        m_0: the prior mean, shape (M,).
        S_0: the prior covariance, shape (M, M).
        beta: the noise precision, which is 1 / variance.

    Raises:
        InputError: unless S_0 is symmetric positive definite and beta is positive.
    """

    beta: float

    def __post_init__(self) -> None:
        super().__post_init__()
        freeze(self, beta=positive("beta", self.beta))

    @classmethod
    def isotropic(cls, size: int, alpha: float, beta: float) -> Self:
        """m_0 = 0 and S_0 = I / alpha, eq. 3.52."""
        size = whole("the number of weights", size, 1, MAX_WEIGHTS)
        return cls(np.zeros(size), np.eye(size) / positive("alpha", alpha), beta)

    def draw(self, rng: np.random.Generator) -> tuple[Array, float]:
        """One draw of w from the prior, and the beta that goes with it."""
        return self.m_0 + self._offset(rng), self.beta


@dataclass(frozen=True, eq=False)
class NormalGamma(_WeightPrior):
    """w given beta ~ N(m_0, S_0 / beta), and beta ~ Gamma(shape a_0, rate b_0) (exercise 3.12).

    Args:
        m_0: the prior mean, shape (M,).
        S_0: the prior covariance in units of the noise variance, shape (M, M).
        a_0: half the number of observations that the prior on the noise is worth.
        b_0: half the sum of their squared errors.

    Raises:
        InputError: unless S_0 is symmetric positive definite and a_0 and b_0 are positive.
    """

    a_0: float
    b_0: float

    def __post_init__(self) -> None:
        super().__post_init__()
        freeze(self, a_0=positive("a_0", self.a_0), b_0=positive("b_0", self.b_0))

    def draw(self, rng: np.random.Generator) -> tuple[Array, float]:
        """One draw of w and beta from the prior."""
        beta = rng.gamma(self.a_0, 1 / self.b_0)
        return self.m_0 + self._offset(rng) / np.sqrt(beta), beta


Prior = KnownNoise | NormalGamma
