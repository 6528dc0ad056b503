"""Do the draws have the right shape, and no outliers?

An error that is estimated from the draws grows with a gross fault, and so hides it. The
statistics here are bounded, or need no error at all.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtr, chdtri, erf, ndtr, ndtri

from analytic.validation import Array, Mask
from compare.checks.batches import Batches, Scores
from compare.checks.moments import Normals
from compare.findings import Finding, right_if

TAIL_SDS = 2.5


def uniforms(normals: Normals) -> Array:
    """Each own column, each whitened column, then the radius, by its CDF: uniform on [-1, 1]."""
    columns = normals.own.shape[1]
    v = np.empty((len(normals.own), 2 * columns + 1), normals.own.dtype)
    erf(normals.own * 0.5**0.5, out=v[:, :columns])
    erf(normals.white * 0.5**0.5, out=v[:, columns:-1])
    v[:, -1] = 2 * chdtr(normals.M, normals.squared_radius) - 1
    return v


def legendre_means(v: Array) -> Array:
    """The Legendre polynomials of degrees 1 to 4 (a row for each), averaged down v's columns.

    On uniform values they are 0. They see, in turn, a shift, a wrong spread, skew, and wrong tails
    (Neyman's smooth test).
    """
    square = v**2
    m1, m2, m3, m4 = (power.mean(axis=0) for power in (v, square, square * v, square**2))
    return np.array([m1, (3 * m2 - 1) / 2, (5 * m3 - 3 * m1) / 2, (35 * m4 - 30 * m2 + 3) / 8])


def score_polynomials(v: Array, batches: Batches) -> Scores:
    """The `legendre_means` of the draws' `uniforms`."""
    degrees = np.arange(1, 5)[:, None]
    return batches.means(lambda rows: legendre_means(v[rows]), 0, 1 / (2 * degrees + 1))


def score_tails(normals: Normals, batches: Batches) -> Scores:
    """The share of each column's draws in its lower tail (row 0) and its upper tail (row 1)."""

    def average(rows: slice) -> Array:
        z = normals.own[rows]
        return np.array([(z < -TAIL_SDS).mean(axis=0), (z > TAIL_SDS).mean(axis=0)])

    return batches.shares(average, float(ndtr(-TAIL_SDS)))


@dataclass(frozen=True, eq=False)
class Extremes:
    """The chance that any of n draws is this far out is at most n times one draw's chance.

    That holds however the draws depend on one another.
    """

    beyond: Mask  # for each draw, whether it is further out than any right draw would be
    furthest: float  # in sds
    limit: float

    @classmethod
    def of(cls, normals: Normals, false_alarms: float) -> Self:
        n, columns = normals.own.shape
        chance = false_alarms / (2 * n)  # half for the radius, and half for the columns
        distances = np.array([np.sqrt(normals.squared_radius), np.abs(normals.own).max(axis=1)])
        limits = np.array([np.sqrt(chdtri(normals.M, chance)), -ndtri(chance / (2 * columns))])
        worse = int((distances.max(axis=1) / limits).argmax())
        beyond = (distances[0] > limits[0]) | (distances[1] > limits[1])
        return cls(beyond, float(distances[worse].max()), float(limits[worse]))

    @property
    def finding(self) -> Finding:
        detail = f"the furthest draw is {self.furthest:.3g} sds out; limit {self.limit:.3g}"
        return Finding(
            "outliers", right_if(not self.beyond.any()), detail, self.furthest, self.limit
        )
