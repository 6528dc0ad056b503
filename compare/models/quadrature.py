"""Nodes and weights over the hyperparameters, and the mixture of Gaussians that they make.

`grid.py` supplies them for up to two hyperparameters, and `importance.py` for more.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import logsumexp

from analytic.validation import Array, Mask
from compare.models.conditional import Nodes


class Quadrature(ABC):
    """The Gaussian at each of n values of the hyperparameters, and each one's weight."""

    nodes: Nodes
    is_exact: ClassVar[bool]  # if not, `error` is a standard error and no bound
    edge_share: ClassVar[float]  # of an integral; with more at the `edge`, it has not converged

    @property
    @abstractmethod
    def u(self) -> Array:
        """The nodes in a list, as `weights`, `means` and `sds` have them: shape (n, K)."""

    @property
    @abstractmethod
    def log_masses(self) -> Array:
        """ln of each node's share of the evidence."""

    @property
    @abstractmethod
    def edge(self) -> Mask:
        """The outermost nodes."""

    @property
    @abstractmethod
    def error(self) -> float:
        """Of any mean or sd, in sds, and of the log evidence."""

    @abstractmethod
    def resolves(self, means: Array, sds: Array) -> bool:
        """Whether the nodes also suffice for other columns, with these moments at each."""

    @property
    def standard_error(self) -> float:
        """What the sampling checks must allow for."""
        return 0.0

    @cached_property
    def log_evidence(self) -> float:
        return float(logsumexp(self.log_masses))

    @cached_property
    def weights(self) -> Array:
        return np.exp(self.log_masses - self.log_evidence).ravel()

    @cached_property
    def central(self) -> int:
        """The node of highest density."""
        return int(np.argmax(np.where(self.weights > 0, self.nodes.log_density.ravel(), -np.inf)))

    @property
    def peak(self) -> Array:
        """Its u."""
        return self.u[self.central]

    @property
    def means(self) -> Array:
        return self.nodes.mean.reshape(len(self.u), -1)

    @property
    def sds(self) -> Array:
        return self.nodes.sd.reshape(len(self.u), -1)

    @cached_property
    def rounding(self) -> float:
        return float(self.weights @ self.nodes.rounding.ravel())

    def shares(self, means: Array, sds: Array, power: int) -> Array:
        """Each node's share of each column's absolute moment about the peak: shape (n, columns)."""
        distance = np.hypot(means - means[self.central], sds)
        integrand = self.weights[:, None] * distance**power
        return integrand / np.maximum(integrand.sum(axis=0), np.finfo(float).tiny)

    def moments(self, means: Array, sds: Array) -> tuple[Array, Array]:
        """The mean and sd of the mixture, given those of some columns at each node.

        A moment whose integral runs past the edge is not given: an sd is infinite if its
        integrand is still large there, and otherwise, as a mean always is, NaN.
        """
        mean, sd = mix(self.weights, means, sds)
        first, second = (self.shares(means, sds, power)[self.edge].sum(axis=0) for power in (1, 2))
        mean[first > self.edge_share] = np.nan
        sd[second > self.edge_share] = np.nan
        if self.is_exact:
            sd[second * len(self.weights) ** (1 / max(self.u.shape[1], 1)) > 0.5] = np.inf
        return mean, sd


def mix(weights: Array, means: Array, sds: Array) -> tuple[Array, Array]:
    """The mean and sd of each column of a mixture."""
    mean = weights @ means
    return mean, np.sqrt(weights @ ((means - mean) ** 2 + sds**2))
