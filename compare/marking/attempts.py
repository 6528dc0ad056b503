"""What running a user's code leaves behind: plain numbers and text, with no mark among them."""

import math
from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from analytic.validation import Array
from compare.marking.exercises import Exercise, PriorKind, battery

BLOCKS = 3


@dataclass(frozen=True)
class Layout:
    """The shapes in which the code takes its data. Shapes alone choose it, never the numbers."""

    form: Literal["matrix", "transposed", "vector", "column"] = "matrix"
    raw_size: int | None = None  # the number of weights to describe, where x is raw
    intercept: bool = False  # the code adds a column of ones
    columns: bool = False  # t and m_0 are (N, 1) and (M, 1)
    rows: Literal["block", "row matrix", "row"] = "block"  # how it learns
    new_rows: Literal["block", "row matrix", "row"] = "block"  # how it predicts
    own_size: int | None = None  # the number of functions in the code's own basis, for raw x
    own_transposed: bool = False  # its design matrix has a column for each point

    def steps(self, N: int) -> list[slice]:
        """The rows that each call of an object's `update` is given."""
        step = math.ceil(N / BLOCKS) if self.rows == "block" else 1
        return [slice(start, start + step) for start in range(0, N, step)]

    def in_blocks(self) -> "Layout":
        return replace(self, rows="block", new_rows="block")

    def exercises(self, name: str, seed: int, kind: PriorKind) -> list[Exercise]:
        return battery(name, seed, kind, self.raw_size, self.intercept)


@dataclass
class Answer:
    """What the code gave on one problem, by role."""

    values: dict[str, Array] = field(default_factory=dict)
    state: dict[str, Array] = field(default_factory=dict)  # what an object held after learning
    designs: dict[str, Array] = field(default_factory=dict)  # Phi and Phi_new, if it built them
    error: str = ""
    timed_out: bool = False


@dataclass
class Attempt:
    """One part of an implementation, how it was read, and its answer to each problem."""

    part: str
    label: str
    status: Literal["answered", "unread", "left out", "failed"] = "answered"
    reason: str = ""  # for any status but "answered"
    takes: dict[str, str] = field(default_factory=dict)  # name: role
    gives: dict[str, str] = field(default_factory=dict)  # role: name, or "" where it has none
    assumed: list[str] = field(default_factory=list)  # inputs whose role is only a guess
    unknown: list[str] = field(default_factory=list)  # results whose name is not in the table
    surplus: bool = False  # it returns more than its part calls for, and under no names
    alone: bool = False  # a function that the user has picked out
    guessed_design: bool = False
    tuned: list[str] = field(default_factory=list)  # the roles that it estimates from the data
    in_steps: bool = False  # an object that learns in several steps; a function takes one
    piece: str | None = None  # the one quantity that it is named for, if it is
    battery: str = ""
    layout: Layout = field(default_factory=Layout)
    kind: PriorKind = field(default_factory=PriorKind)
    answers: list[Answer] = field(default_factory=list)

    def record(self) -> dict[str, Any]:
        """For JSON. Nothing is unpickled from a process that has run a stranger's code."""
        record = asdict(self)
        for answer in record["answers"]:
            for key in ("values", "state", "designs"):
                answer[key] = {role: _packed(value) for role, value in answer[key].items()}
        return record

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Attempt":
        for answer in record["answers"]:
            for key in ("values", "state", "designs"):
                answer[key] = {role: _unpacked(*v) for role, v in answer[key].items()}
        nested: dict[str, Any] = {
            "layout": Layout(**record["layout"]),
            "kind": PriorKind(**record["kind"]),
            "answers": [Answer(**answer) for answer in record["answers"]],
        }
        return cls(**record | nested)


@dataclass
class Outcome:
    """Everything that came of one file, function or class."""

    attempts: list[Attempt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # top-level statements that were skipped
    passed_over: list[str] = field(default_factory=list)  # definitions that no name made a part
    error: str = ""  # why nothing could be run


def _packed(array: Array) -> tuple[str, tuple[int, ...]]:
    """Its bytes and shape: writing 60,000 draws as decimals would cost more than marking them."""
    return b64encode(array.astype(float).tobytes()).decode(), array.shape


def _unpacked(content: str, shape: list[int]) -> Array:
    return np.frombuffer(b64decode(content)).reshape(shape).copy()
