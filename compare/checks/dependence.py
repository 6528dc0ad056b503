"""Do a model's errors depend on its inputs? Tests that the order of the rows cannot sway."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.fft import dct
from scipy.special import betaincc

from analytic.validation import Array, Indices

MOST_GROUPS = 2**17  # beyond this, neighbouring values count as tied
MOST_ROWS = 20_000  # with several inputs, a flaw large enough to name is plain in this many


@dataclass(frozen=True, eq=False)
class Axis:
    """The points in order of one quantity. Tied points share a group, and so have no order."""

    name: str
    rows: Indices | slice  # the points that are used
    group: Indices  # for each of them, from 0 upwards

    @classmethod
    def along(cls, name: str, quantity: Array, rows: Indices | slice) -> Self:
        """The axis of `quantity` (N,), over the given rows of it."""
        distinct, group = np.unique(quantity[rows], return_inverse=True)
        if len(distinct) > MOST_GROUPS:
            group = group * MOST_GROUPS // len(distinct)
        return cls(name, rows, group)

    def chance_of_trend(self, values: Array, share: float, cosines: int, dof: float) -> float:
        """The chance that noise would vary as smoothly along this axis as `values` (N,) do.

        The values, worth `dof` independent ones, are regressed on the slowest k = 1, 2, 4, ...
        `cosines` along the axis. A regression counts only if its adjusted R^2 exceeds `share`.
        """
        centred = values[self.rows] - values[self.rows].mean()
        N, total = min(len(centred), dof), centred @ centred
        sizes = np.bincount(self.group)
        most = min(cosines, len(sizes) - 1, int(N // 2))
        if most == 0 or total == 0:
            return 1.0
        # Dividing by the root of its size gives each group's sum the variance of one value.
        weights = dct(np.bincount(self.group, centred) / np.sqrt(sizes), norm="ortho")[1:]
        k = np.unique([*2 ** np.arange(most.bit_length()), most])
        R2 = np.cumsum(weights**2)[k - 1] / total
        return float(len(k) * _chance(R2, k, N, share).min())


def axes_of(position: Array, inputs: Array | None, z: Array) -> list[Axis]:
    """The axis of x; or, for several `inputs`, those of the predicted mean and of each input."""
    if inputs is None:
        return [Axis.along("values of x", position, slice(None))]
    # Equal rows are tied, though rounding may have set their predicted means apart.
    mean = np.round((position - position.min()) / (np.ptp(position) or 1), 8)
    step = -(-len(z) // MOST_ROWS)
    rows = np.lexsort((z, mean))[step // 2 :: step]
    axes = [Axis.along("predicted means", mean, rows)]
    for j, column in enumerate(inputs.T, start=1):
        axes.append(Axis.along(f"values of input {j}", column, rows))
    return axes


def explaining_product(z: Array, inputs: Array, share: float, unlikely: float) -> str | None:
    """In words, the product of two of the `inputs` (N, D) that explains `share` of z, if any."""
    N, D = inputs.shape
    u = inputs - inputs.mean(axis=0)
    u /= np.maximum(np.abs(u).max(axis=0), 1e-300)
    z = z - z.mean()
    # Entry (i, j) of each matrix belongs to the product u_i u_j, which is never formed.
    covariance = (u.T * z) @ u
    squares = (u**2).T @ u**2
    spread = squares - (u.T @ u) ** 2 / N
    varies = spread > 1e-9 * squares  # the square of an input of -1 and 1 does not
    R2 = np.divide(covariance**2, spread * (z @ z), out=np.zeros((D, D)), where=varies)
    i, j = sorted(np.unravel_index(np.argmax(R2), R2.shape))
    products = D * (D + 1) / 2
    if products * _chance(R2[i, j], 1, N, share) >= unlikely:
        return None
    if i == j:
        return f"the square of input {i + 1}"
    return f"the product of inputs {i + 1} and {j + 1}"


def _chance(R2: Array, k: Indices | int, N: float, share: float) -> Array:
    """The F test of k regressors on N points; 1 where they explain no more than `share`."""
    adjusted = 1 - (1 - R2) * (N - 1) / (N - 1 - k)
    return np.where(adjusted > share, betaincc(k / 2, (N - 1 - k) / 2, np.minimum(R2, 1)), 1.0)
