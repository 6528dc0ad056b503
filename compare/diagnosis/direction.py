"""Where two answers differ most, in words, when no known mistake says why."""

from collections.abc import Sequence

import numpy as np

from analytic.validation import Array

NONE_FITS = "No known mistake reproduces this."


def near_one(factor: float) -> str:
    """With enough digits that 1.0001 does not print as 1."""
    extra = int(np.clip(-np.log10(abs(factor - 1) + 1e-12), 0, 10))
    return f"{factor:.{3 + extra}g}"


def largest_error(
    shift: Array, whitened_cov: Array, R: Array, whose: str, names: Sequence[str]
) -> str:
    """Describe the worst direction, given the mean error and covariance after whitening by R."""
    variances, directions = np.linalg.eigh((whitened_cov + whitened_cov.T) / 2)
    ratios = np.sqrt(np.maximum(variances, 1e-300))
    worst = int(np.abs(np.log(ratios)).argmax())
    off = float(np.linalg.norm(shift))
    if off > abs(np.log(ratios[worst])):
        direction, what = shift, f"mean is {off:.3g} posterior sd off"
    elif variances[worst] > 0:
        direction, what = (
            directions[:, worst],
            f"sd is {near_one(ratios[worst])} times the right one",
        )
    else:
        direction, what = directions[:, worst], "sd is undefined"

    weights = R.T @ direction
    weights /= weights[np.abs(weights).argmax()]
    largest = [j for j in np.argsort(-np.abs(weights)) if abs(weights[j]) >= 0.005]
    terms = [f"{weights[j]:+.2f} {names[j]}" for j in largest[:4]]
    if len(largest) > 4:
        terms.append("+...")
    combination = " ".join(f"{term[0]} {term[1:]}" for term in terms).removeprefix("+ ")
    return f"The largest error lies in the direction {combination}, where {whose} {what}."
