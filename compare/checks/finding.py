"""What one check found, and the verdict that follows from all of them."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["agree", "disagree", "inconclusive"]

# A right answer may be called wrong in at most 1% of runs. The tests spend half of that; the
# rest is held back because batch means give Monte Carlo errors only approximately.
FALSE_ALARM_BUDGET = 0.01
NOMINAL_FALSE_ALARMS = FALSE_ALARM_BUDGET / 2


@dataclass(frozen=True)
class Finding:
    name: str
    passed: bool | None  # None: not judged
    detail: str
    statistic: float | None = None
    limit: float | None = None

    @property
    def status(self) -> str:
        return {True: "pass", False: "FAIL", None: "not judged"}[self.passed]

    def __str__(self) -> str:
        return f"{self.name}: {self.status} ({self.detail})"
