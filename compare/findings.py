"""The one vocabulary of outcomes: what a check found, the likely mistake, and the verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from analytic.validation import Array

# "failed" and "absent" apply to code alone: it gave no answer, or it is not there.
Outcome = Literal["right", "wrong", "failed", "inconclusive", "absent"]
Verdict = Literal["agree", "disagree", "inconclusive"]
Blame = Literal["formula", "sampler"]
PrecisionLoss = Literal["rounding", "jitter", "single precision", "ill-conditioning"]

WORST_FIRST: tuple[Outcome, ...] = ("wrong", "failed", "inconclusive", "right", "absent")

# A right answer may be called wrong in at most 1% of runs. The tests spend half of that; the
# rest is held back because batch means give Monte Carlo standard errors only approximately.
FALSE_ALARM_BUDGET = 0.01
NOMINAL_FALSE_ALARMS = FALSE_ALARM_BUDGET / 2


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    """The outcome of a whole, which is as good as its worst part; "absent" if it has none."""
    return min(outcomes, key=WORST_FIRST.index, default="absent")


def verdict_of(outcomes: Iterable[Outcome]) -> Verdict:
    """One fault is enough to disagree. To agree, all that is there must be right."""
    outcome = worst(outcomes)
    if outcome in ("wrong", "failed"):
        return "disagree"
    return "agree" if outcome == "right" else "inconclusive"


@dataclass(frozen=True)
class Mistake:
    """A known way to get a quantity wrong.

    Attributes:
        name: its key, such as "beta-as-variance".
        description: what went wrong. For a mistake of unknown size, it has a place for `{size}`.
        advice: how to mend it, in the book's notation.
        variants: the ways to make it, the usual one first. Empty if its size must be estimated.
    """

    name: str
    description: str
    advice: str = ""
    variants: tuple[Any, ...] = (None,)

    @property
    def sentence(self) -> str:
        """The description, and then the advice."""
        return f"{self.description} {self.advice}".strip()


class Suspect(str):
    """A mistake that reproduces a wrong answer, as a sentence that says how to mend it.

    Attributes:
        name: the mistake's key.
        mistake: the mistake itself.
        variant: the way in which it was made, or its size.
    """

    name: str
    mistake: Mistake
    variant: Any

    @classmethod
    def of(cls, mistake: Mistake, variant: Any = None, sentence: str | None = None) -> Self:
        """`sentence` replaces the mistake's own, to tell it in a user's terms."""
        suspect = cls(sentence or mistake.sentence)
        suspect.name, suspect.mistake, suspect.variant = mistake.name, mistake, variant
        return suspect

    @property
    def fitted(self) -> bool:
        """Whether its size was estimated from the answer, which makes it the weaker explanation."""
        return "{size}" in self.mistake.sentence


@dataclass(frozen=True)
class Cause:
    """Why a right formula gave inexact numbers. `words` complete "The claim is ..."."""

    kind: PrecisionLoss
    words: str


@dataclass(frozen=True, eq=False)
class Finding:
    """What one check found, or the judge of one quantity.

    Attributes:
        name: of the check or the quantity.
        outcome: "right", "wrong" or "inconclusive"; for code, also "failed" or "absent".
        detail: the measurement, in a line.
        statistic: the same as a number.
        limit: the most that the statistic may be; for an effective sample size, the least.
        answers: the outcome of each claimed key.
        expected: the right value of each key that is wrong.
        suspects: the known mistakes that reproduce a wrong answer.
        notes: sentences on what is wrong, or on the digits kept.
        digits: the significant digits that the worst number kept, of a double's 16.
        cause: why digits were lost, where that is known.
    """

    name: str
    outcome: Outcome
    detail: str = ""
    statistic: float | None = None
    limit: float | None = None
    answers: Mapping[str, Outcome] = field(default_factory=dict)
    expected: Mapping[str, Array] = field(default_factory=dict, repr=False)
    suspects: Sequence[Suspect] = ()
    notes: Sequence[str] = ()
    digits: float | None = None
    cause: Cause | None = None

    @property
    def passed(self) -> bool | None:
        """True if it is right, False if it is at fault, and None if it was not judged."""
        return {"agree": True, "disagree": False, "inconclusive": None}[verdict_of([self.outcome])]

    @property
    def status(self) -> str:
        """`passed`, as a table of checks shows it."""
        return {True: "pass", False: "FAIL", None: "not judged"}[self.passed]

    def __str__(self) -> str:
        return f"{self.name}: {self.status} ({self.detail})"


def right_if(passed: object) -> Outcome:
    """The outcome of a test that can only pass or fail."""
    return "right" if passed else "wrong"
