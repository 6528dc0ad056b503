"""Name a mistake only if making it reproduces the answer.

Each quantity has a function that computes it with any set of mistakes made. The search tries
each mistake in each of its variants, and then each pair of them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from analytic.validation import Array
from compare.findings import Finding, Mistake, Suspect, worst
from compare.quantities import accuracy
from compare.quantities.accuracy import Accuracy
from compare.quantities.problem import Claim, NotApplicable

Made = Mapping[str, Any]  # the name of each mistake that is made, and its variant
Gap = Callable[[Made], float]  # how far the claim is from what those mistakes give

NONE_FITS = "No known mistake reproduces this."
MAX_WEIGHTS_FOR_PAIRS = 40  # there are a thousand pairs, and each costs M^3
UNSEEN = 1e-7  # no mistake is looked for in a smaller error


def table(*mistakes: Mistake) -> dict[str, Mistake]:
    """The mistakes by name. Where several fit, this order is kept."""
    return {mistake.name: mistake for mistake in mistakes}


def candidates(mistakes: Iterable[Mistake]) -> list[Suspect]:
    """Each variant of each mistake. Those of unknown size have none: see `sized`."""
    return [Suspect.of(mistake, variant) for mistake in mistakes for variant in mistake.variants]


def sized(mistake: Mistake, size: float) -> Suspect:
    """The candidate for a mistake whose size has been estimated."""
    return Suspect.of(mistake, size, mistake.sentence.format(size=accuracy.near_one(size)))


def find_singles(suspects: Sequence[Suspect], gap: Gap, tolerance: float) -> list[Suspect]:
    """Those that come within `tolerance` of the claim, and about as near as any does."""
    gaps = [_gap_of([suspect], gap) for suspect in suspects]
    limit = min(tolerance, 10 * min(gaps, default=np.inf) + 1e-9)
    fitting = [suspect for suspect, own in zip(suspects, gaps, strict=True) if own <= limit]
    return list(dict.fromkeys(fitting))


def find_pair(suspects: Sequence[Suspect], gap: Gap, tolerance: float) -> list[Suspect]:
    """The first two that come within `tolerance` together, if any do."""
    for first, second in combinations(suspects, 2):
        if first.name != second.name and _gap_of([first, second], gap) <= tolerance:
            return [first, second]
    return []


def _gap_of(suspects: Sequence[Suspect], gap: Gap) -> float:
    try:
        with np.errstate(all="ignore"):
            found = gap({suspect.name: suspect.variant for suspect in suspects})
    except (NotApplicable, np.linalg.LinAlgError):  # it cannot be made, or is singular, here
        return np.inf
    return found if np.isfinite(found) else np.inf


@dataclass(frozen=True, eq=False)
class Expected:
    """The right values of one key, and the units in which an error in them is measured."""

    label: str
    value: Array
    unit: Array | float  # an error of this size counts as 1
    rounding: Array | float = 0.0  # the absolute error that a right formula's arithmetic may make

    def assess(self, given: Array) -> Accuracy:
        """Apply the rule for numerical precision."""
        if given.shape != self.value.shape or not np.isfinite(given).all():
            return Accuracy("wrong", np.inf, 0.0)
        arrays = np.broadcast_arrays(given, self.value, self.unit, self.rounding)
        return accuracy.assess_numbers(*map(np.ravel, arrays))


def judge_numbers(
    claimed: Claim,
    expected: Mapping[str, Expected],
    mistaken: Callable[[Made], Claim],
    own: Iterable[Mistake],
    upstream: Iterable[Mistake] = (),
    pairs: bool = True,
) -> Finding:
    """Judge numbers entry by entry, and name the mistake. This serves most quantities.

    Args:
        claimed: the numbers. Those with a key in `expected` are judged.
        expected: the right ones.
        mistaken: computes them with mistakes made.
        own: the quantity's mistakes.
        upstream: mistakes in what it is computed from, tried if none of its own fits.
        pairs: whether to try pairs too, if no single mistake fits.
    """
    found = {key: right.assess(claimed[key]) for key, right in expected.items()}
    doubtful = [key for key, one in found.items() if one.error > UNSEEN and not one.cause]
    suspects: list[Suspect] = []
    if doubtful:
        is_wrong = any(one.outcome == "wrong" for one in found.values())
        gap, tolerance = _gap_and_tolerance(claimed, expected, mistaken, found, doubtful)
        first, second = candidates(own), candidates(upstream) if is_wrong else []
        suspects = find_singles(first, gap, tolerance) or find_singles(second, gap, tolerance)
        if is_wrong and pairs and not suspects:
            suspects = find_pair(first + second, gap, tolerance)
    if suspects:  # a known mistake is a mistake, however little it changes here
        found |= {key: replace(found[key], outcome="wrong") for key in doubtful}

    wrong = [key for key, one in found.items() if one.outcome == "wrong"]
    notes = [note for key, one in found.items() for note in one.remarks(expected[key].label)]
    for key in wrong:
        right = expected[key]
        notes.append(worst_entry(f"The {right.label}", right.value, claimed[key], right.unit))
    outcome = worst(one.outcome for one in found.values())
    at_fault = [key for key, one in found.items() if one.outcome == outcome]
    furthest = max((found[key] for key in at_fault), key=lambda one: one.error)
    return Finding(
        name=" and ".join(expected[key].label for key in at_fault),
        outcome=outcome,
        detail=furthest.detail,
        statistic=furthest.error,
        answers={key: one.outcome for key, one in found.items()},
        expected={key: expected[key].value for key in wrong},
        suspects=suspects,
        notes=notes,
        digits=min(one.digits for one in found.values()),
        cause=furthest.cause,
    )


def _gap_and_tolerance(
    claimed: Claim,
    expected: Mapping[str, Expected],
    mistaken: Callable[[Made], Claim],
    found: Mapping[str, Accuracy],
    keys: Sequence[str],
) -> tuple[Gap, float]:
    """A mistake must account for 99% of the error, and match the claim to its last digit."""
    slack = {}
    for key, right in expected.items():
        given = np.nan_to_num(claimed[key])
        relative = accuracy.SINGLE_SUMS if accuracy.is_single(given) else accuracy.last_digit(given)
        slack[key] = max(min(relative, 1e-3), 1e-9) * np.abs(given)
        if found[key].error > accuracy.RIGHT and given.shape == right.value.shape:
            slack[key] = slack[key] + np.minimum(right.rounding, accuracy.RIGHT * right.unit)

    def gap(made: Made) -> float:
        others, largest = mistaken(made), 0.0
        for key, right in expected.items():
            given, other = claimed[key], others[key]
            if given.shape != other.shape or (np.isnan(given) != np.isnan(other)).any():
                return np.inf
            if found[key].cause:  # its own rounding may hide whether it matches
                continue
            unit = right.unit if given.shape == right.value.shape else np.max(right.unit)
            excess = np.where(np.isnan(given), 0, np.abs(given - other) - slack[key])
            largest = np.maximum(largest, np.max(excess / unit))
        return float(largest)

    return gap, min(max(found[key].error for key in keys) / 100, accuracy.RIGHT)


def worst_entry(name: str, expected: Array, given: Array, unit: Array | float = 1.0) -> str:
    """A sentence on the entry that is furthest off, or on a wrong shape."""
    if expected.shape != given.shape:
        return f"{name} should have the shape {expected.shape}, but has {given.shape}."
    gap = np.nan_to_num(np.abs(expected - given) / unit, nan=np.inf)
    at = np.unravel_index(gap.argmax(), gap.shape)
    index = f" at index {', '.join(map(str, at))}" if expected.size > 1 else ""
    return f"{name}{index} should be {expected[at]:.8g}, but is {given[at]:.8g}."
