"""Which points lie beyond the data, where no band can vouch for the curve."""

import numpy as np

from analytic.validation import Array, Mask


def extrapolated(points: Array, x: Array) -> Mask:
    """For each of `points`, whether any of its inputs lies outside that input's range in x."""
    if len(x) == 0:
        return np.ones(len(points), dtype=bool)
    x = x.reshape(len(x), -1)
    points = points.reshape(len(points), x.shape[1])
    return np.asarray(((points < x.min(axis=0)) | (points > x.max(axis=0))).any(axis=1))
