"""The one rule for numerical precision: is a claim right, spoiled by rounding, or wrong?

Error is measured in the posterior's own units: the shift of the mean in sds, and the relative
error of the variance in the worst direction.

    below RIGHT                                 right
    explained, and harmless                     right, with a remark
    explained, but it spoils the answer         inconclusive: never "agree", and nobody's fault
    unexplained                                 wrong

A cause that the numbers themselves show (a last digit, single precision, a jitter) is harmless up
to a larger error than one that is merely possible (ill-conditioning).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytic.distributions import Gaussian
from analytic.validation import Array
from compare.findings import Cause, Outcome, PrecisionLoss

Moments = tuple[Array, Array]

RIGHT = 1e-4
HARMLESS_IF_POSSIBLE = 5e-4
HARMLESS_IF_SHOWN = 0.05
EPS, SINGLE_EPS = float(np.finfo(np.float64).eps), float(np.finfo(np.float32).eps)
SINGLE_SUMS = 1e-5  # the relative error of a long sum in single precision
LAST_DIGITS = 1e-14  # no matrix of doubles can be relied on to come closer
SOME_DIGITS = 0.5  # kept by a rounding that leaves the large entries, and makes the small ones 0
JITTERS = (1e-12, 1e-5)  # the smallest and the largest that people add to a diagonal
REMEDIES: dict[PrecisionLoss, str] = {
    "rounding": "Give more digits.",
    "jitter": "Shrink the jitter, or drop it.",
    "single precision": "Use double precision, and centre and scale the inputs.",
    "ill-conditioning": "Centre and scale the inputs, or solve by QR.",
}


def _single_precision(digits: float) -> Cause:
    return Cause(
        "single precision", f"right to {digits:.0f} digits, about what single precision keeps"
    )


def _ill_conditioning(digits: float) -> Cause:
    words = f"right to {digits:.0f} digits, as this ill-conditioning allows"
    return Cause("ill-conditioning", words)


def rounding(kept: float) -> Cause:
    """The cause, for numbers that were rounded to `kept` significant digits."""
    words = "right to the digits given"
    if kept >= 1:
        words += f" ({kept:.0f} significant)"
    return Cause("rounding", words)


@dataclass(frozen=True)
class Accuracy:
    """How near some numbers come to the right ones, and what the rule makes of that."""

    outcome: Outcome
    error: float  # in the posterior's own units
    digits: float  # kept by the worst entry
    cause: Cause | None = None

    @property
    def detail(self) -> str:
        """For a table of checks."""
        return f"error {self.error:.2g} (in sds, or relative); {self.digits:.0f} digits kept"

    def remarks(self, subject: str) -> list[str]:
        """A sentence on the digits kept; none if the numbers are wrong, or have kept them all."""
        if self.outcome == "wrong" or (self.digits >= 10 and not self.cause):
            return []
        if self.cause is None:
            return [f"The claim of {subject} is right to {self.digits:.0f} digits."]
        if self.outcome == "right":
            return [f"The claim of {subject} is {self.cause.words}."]
        return [
            f"The claim of {subject} is {self.cause.words}, but that leaves it off by "
            f"{self.error:.2g} (in posterior sds, or as a relative variance). "
            f"{REMEDIES[self.cause.kind]}"
        ]


def rule(error: float, digits: float, cause: Cause | None) -> Accuracy:
    """The table at the top of this module."""
    is_shown = cause is not None and cause.kind != "ill-conditioning"
    if error <= RIGHT:
        return Accuracy("right", error, digits, cause if is_shown else None)
    if cause is None:
        return Accuracy("wrong", error, digits)
    harmless = HARMLESS_IF_SHOWN if is_shown else HARMLESS_IF_POSSIBLE
    return Accuracy("right" if error <= harmless else "inconclusive", error, digits, cause)


def assess_moments(
    claim: Moments, exact: Gaussian, spread: float = 1.0, narrowing: float = 1.0
) -> Accuracy:
    """Apply the rule to (m_N, S_N). Known mistakes are for `posterior.judge` to find.

    Args:
        claim: the mean and the matrix.
        exact: the right ones.
        spread: the weights' variance is this times S_N.
        narrowing: by how much the data divide the prior's variance, at most. Kalman's and
            Woodbury's forms subtract from the prior, and so lose this factor.
    """
    right = exact.m_N, exact.cov
    gap, error = distance(claim, right), posterior_error(claim, exact, spread)
    digits = digits_kept(gap)
    if gap <= LAST_DIGITS:
        return Accuracy("right", error, digits)
    lost = arithmetic_error(exact, *claim)
    sd = exact.scale
    sizes = np.abs(exact.m_N) + sd, np.outer(sd, sd)
    kept = [rounded_to(*each, min(lost, 1e-5)) for each in zip(claim, right, sizes, strict=True)]

    cause = None
    if 0 < min(kept) < 16:
        cause = rounding(min(kept))
    elif jitter := find_jitter(claim, exact, spread):
        words = f"right but for a jitter of {jitter:g} on a diagonal"
        cause = Cause("jitter", words)
    elif _is_right_for_rounded_data(claim, exact, spread) or (is_single(*claim) and gap <= lost):
        cause = _single_precision(digits)
    elif gap <= lost or error <= 100 * EPS * narrowing:
        cause = _ill_conditioning(digits)
    return rule(error, digits, cause)


def assess_numbers(given: Array, exact: Array, unit: Array, lost: Array | float) -> Accuracy:
    """Apply the rule to any other numbers, all of one shape.

    Args:
        given: the claimed values.
        exact: the right ones.
        unit: an error of this size counts as 1: an sd for a mean, itself for a variance.
        lost: the absolute error that a right formula's arithmetic could make.
    """
    gap, size = np.abs(given - exact), np.abs(exact) + unit
    digits = digits_kept(float((gap / size).max()))
    kept = rounded_to(given, exact, size, 1e-7)
    cause = None
    if 2 <= kept < 16:  # one digit could match by chance
        cause = rounding(kept)
    elif is_single(given) and (gap <= SINGLE_SUMS * size).all():
        cause = _single_precision(digits)
    elif (gap <= lost).all():
        cause = _ill_conditioning(digits)
    return rule(float((gap / unit).max()), digits, cause)


@np.errstate(all="ignore")
def posterior_error(claim: Moments, exact: Gaussian, spread: float = 1.0) -> float:
    """The larger of the mean's shift in sds, and the worst direction's variance ratio less 1."""
    shift = np.linalg.norm(exact.whiten(claim[0])) / np.sqrt(spread)
    change = exact.R @ (claim[1] - exact.cov) @ exact.R.T
    if not np.isfinite(shift + change.sum()):
        return np.inf
    return float(max(shift, np.linalg.norm(change, 2)))


@np.errstate(all="ignore")
def distance(claim: Moments, reference: Moments) -> float:
    """The largest relative error in an entry of m_N or S_N, whatever the units of each weight."""
    (m, S), (m_N, S_N) = claim, reference
    sd = np.sqrt(np.abs(np.diag(S_N)))
    mean_error = (np.abs(m - m_N) / (np.abs(m_N) + sd)).max()
    error = np.max([mean_error, np.abs((S - S_N) / np.outer(sd, sd)).max()])
    return float(error) if np.isfinite(error) else np.inf


def digits_kept(error: float) -> float:
    """The significant digits that a relative error leaves."""
    return float(np.clip(-np.log10(max(error, 1e-16)), 0, 16))


def condition_number(exact: Gaussian) -> float:
    """Of S_N^-1, once each weight is put in its own units."""
    return float(np.linalg.cond(exact.R / np.linalg.norm(exact.R, axis=0))) ** 2


def arithmetic_error(exact: Gaussian, *claimed: Array) -> float:
    """The relative error to be expected of a right formula that inverts S_N^-1 outright."""
    eps = SINGLE_EPS if is_single(*claimed) else EPS
    condition = condition_number(exact)
    # The inverse itself is off by eps * condition; multiplying it by Phi^T t loses more.
    return eps * condition * max(30, condition**0.5)


@np.errstate(over="ignore")
def is_single(*arrays: Array) -> bool:
    """Whether one holds float32 values, as JAX and PyTorch give, and not just zeros and ones."""
    return any(
        (array == array.astype(np.float32)).all() and (array != array.astype(np.float16)).any()
        for array in arrays
    )


def _is_right_for_rounded_data(claim: Moments, exact: Gaussian, spread: float) -> bool:
    """Whether the claim solves normal equations that are right to single precision."""
    length = np.linalg.norm(exact.R, axis=0)
    A = (exact.R / length).T @ (exact.R / length)
    try:
        matrix_error = np.abs(np.linalg.inv(claim[1] * np.outer(length, length)) - A).max()
    except np.linalg.LinAlgError:
        return False
    size = length @ np.abs(exact.m_N) + np.sqrt(spread)
    mean_error = np.abs(A @ (length * (claim[0] - exact.m_N))).max() / size
    # A matrix that is right to double precision shows that the mean had its digits too.
    return bool(1e-10 < matrix_error <= SINGLE_SUMS and mean_error <= SINGLE_SUMS)


@np.errstate(all="ignore")
def find_jitter(claim: Moments, exact: Gaussian, spread: float = 1.0) -> float | None:
    """The power of ten that reproduces the claim, when added to S_N's or S_N^-1's diagonal."""
    m_N, S_N, identity = exact.m_N, exact.cov, np.eye(exact.size)
    error = posterior_error(claim, exact, spread)
    for jitter in np.geomspace(*JITTERS, 8):
        # Each is written as a change, so that it keeps its digits.
        shrunk = jitter * np.linalg.solve(identity + jitter * S_N, S_N)
        on_precision, on_covariance = S_N - shrunk @ S_N, S_N + jitter * identity
        for m, S in (
            (m_N - shrunk @ m_N, on_precision),
            (m_N, on_covariance),
            (m_N + jitter * exact.R.T @ (exact.R @ m_N), on_covariance),
        ):
            if distance(claim, (m, S)) < distance(claim, (m_N, S_N)) / 2:
                rest = claim[0] - m + m_N, claim[1] - S + S_N
                if posterior_error(rest, exact, spread) < 0.02 * error:
                    return float(f"{jitter:.0e}")
    return None


def rounded_to(given: Array, exact: Array, size: Array, lost: float) -> float:
    """If `given` is `exact` rounded, the significant digits left of `size`: 16 for all, else 0.

    `lost` is the relative error that arithmetic may have made first, and can flip a last digit.
    """
    gap, slack = np.abs(given - exact), 1e-10 * size
    if (gap <= slack).all():
        return 16.0
    with np.errstate(divide="ignore"):
        leading = 10 ** np.floor(np.log10(np.abs(given)))
    largest = 10 ** np.floor(np.log10(size.max()))
    # Each way of rounding: significant digits in each number, or a fixed number of decimals.
    ways = [(float(p), leading * 10.0 ** (1 - p)) for p in range(1, 13)]
    for unit in largest * 10.0 ** -np.arange(14):
        digits = np.floor(np.log10(size.min() / unit)) + 1
        # Whole numbers, or a last digit of 1 or 2 and nothing more, could match by chance.
        if digits < 1 and (given % 1).any() and np.abs(given).max() >= 3 * unit:
            digits = SOME_DIGITS
        ways.append((float(digits), np.full_like(given, unit)))
    fitting = [
        digits
        for digits, unit in ways
        if on_grid(given, unit) and (gap <= unit / 2 + slack + np.minimum(lost * size, unit)).all()
    ]
    return max(fitting, default=0.0)


def last_digit(*arrays: Array) -> float:
    """The relative size of the last digit, for numbers rounded to 3 to 12 digits; else 0."""
    values = np.concatenate(arrays, axis=None)
    with np.errstate(divide="ignore"):
        leading = 10 ** np.floor(np.log10(np.abs(values)))
    steps = [step for step in 10.0 ** -np.arange(2, 12) if on_grid(values, leading * step)]
    return float(max(steps, default=0))


def on_grid(values: Array, unit: Array) -> bool:
    """Whether each value is a whole number of its unit."""
    steps = values[unit > 0] / unit[unit > 0]
    return bool((np.abs(steps - np.round(steps)) <= 1e-15 * np.abs(steps)).all())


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
        direction, what = directions[:, worst], "variance is not positive"

    weights = R.T @ direction
    weights /= weights[np.abs(weights).argmax()]
    largest = [j for j in np.argsort(-np.abs(weights)) if abs(weights[j]) >= 0.005]
    terms = [f"{weights[j]:+.2f} {names[j]}" for j in largest[:4]]
    if len(largest) > 4:
        terms.append("+...")
    combination = " ".join(f"{term[0]} {term[1:]}" for term in terms).removeprefix("+ ")
    return f"The largest error lies in the direction {combination}, where {whose} {what}."
