"""How far one (m_N, S_N) is from another, and whether rounding explains it."""

import numpy as np

from analytic.spec.validation import Array

Moments = tuple[Array, Array]


def distance(claim: Moments, reference: Moments) -> float:
    """The largest relative error in m_N or S_N, whatever the units of each weight."""
    (m, S), (m_N, S_N) = claim, reference
    sd = np.sqrt(np.abs(np.diag(S_N)))
    with np.errstate(all="ignore"):
        mean_error = (np.abs(m - m_N) / (np.abs(m_N) + sd)).max()
        error = np.max([mean_error, np.abs((S - S_N) / np.outer(sd, sd)).max()])
    return float(error) if np.isfinite(error) else np.inf


def mean_shift(claim: Moments, reference: Moments) -> float:
    """The largest error in m_N, in posterior sds: a small relative error can be many of those."""
    with np.errstate(all="ignore"):
        return float(np.abs((claim[0] - reference[0]) / np.abs(np.diag(reference[1])) ** 0.5).max())


def near_one(factor: float) -> str:
    """With enough digits that 1.0001 does not print as 1."""
    return f"{factor:.{3 + int(np.clip(-np.log10(abs(factor - 1) + 1e-12), 0, 10))}g}"


def digits_kept(error: float) -> float:
    return float(np.clip(-np.log10(max(error, 1e-16)), 0, 16))


def rounded_to(claim: Moments, reference: Moments, lost: float) -> float | None:
    """If the claim is the reference, rounded: the significant digits left. Otherwise None.

    `lost` is the relative error that arithmetic may have made first, and can flip a last digit.
    """
    sd = np.sqrt(np.diag(reference[1]))
    m_size = np.abs(reference[0]) + sd
    kept = []
    for given, exact, size in zip(claim, reference, (m_size, np.outer(sd, sd)), strict=True):
        gap, slack = np.abs(given - exact), 1e-10 * size
        with np.errstate(divide="ignore"):
            leading = 10 ** np.floor(np.log10(np.abs(given)))
        largest = 10 ** np.floor(np.log10(size.max()))
        # Each way of rounding: significant digits in each number, or a fixed number of decimals.
        ways = [(float(p), leading * 10.0 ** (1 - p)) for p in range(1, 13)]
        for unit in largest * 10.0 ** -np.arange(14):
            digits = np.floor(np.log10(size.min() / unit)) + 1
            ways.append((float(digits), np.full_like(given, unit)))
        fits = [
            digits
            for digits, unit in ways
            if _on_grid(given, unit)
            and (gap <= unit / 2 + slack + np.minimum(lost * size, unit)).all()
        ]
        if (gap <= slack).all():
            fits.append(16.0)
        if not fits:
            return None
        kept.append(max(fits))
    return min(kept) if 1 <= min(kept) < 16 else None


def _on_grid(values: Array, unit: Array) -> bool:
    steps = values[unit > 0] / unit[unit > 0]
    return bool((np.abs(steps - np.round(steps)) <= 1e-15 * np.abs(steps)).all())


def largest_error(shift: Array, whitened_cov: Array, R: Array, whose: str) -> str:
    """Describe the worst direction, given the mean error and covariance after whitening by R."""
    variances, directions = np.linalg.eigh((whitened_cov + whitened_cov.T) / 2)
    ratios = np.sqrt(np.maximum(variances, 1e-300))
    worst = int(np.abs(np.log(ratios)).argmax())
    off = float(np.linalg.norm(shift))
    if off > abs(np.log(ratios[worst])):
        direction, what = shift, f"{whose} mean is {off:.3g} posterior sd off"
    else:
        direction = directions[:, worst]
        change = (
            f"{near_one(ratios[worst])} times the right one"
            if variances[worst] > 0
            else "undefined"
        )
        what = f"{whose} sd is {change}"
    weights = R.T @ direction
    weights /= weights[np.abs(weights).argmax()]
    top = [j for j in np.argsort(-np.abs(weights))[:4] if abs(weights[j]) >= 0.005]
    terms = " ".join(f"{'+' if weights[j] > 0 else '-'} {abs(weights[j]):.2f} w{j}" for j in top)
    more = " + ..." if (np.abs(weights) >= 0.005).sum() > len(top) else ""
    return f"The largest error lies in the direction {terms[2:]}{more}, where {what}."
