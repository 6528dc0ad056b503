"""What a command has to say, before it is set as HTML or printed on a terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


class Notation(str):
    """The product's own words, whose formulas a page typesets: "S_N^-1 = alpha I + ...".

    It is a plain string to the terminal and to JSON. It must hold none of a user's text: join
    the two with `+`, which remembers which part is which. Any other operation gives a plain str.
    """

    def __add__(self, other: str) -> "Joined":
        return Joined(self, other)

    def __radd__(self, other: str) -> "Joined":
        return Joined(other, self)


class Joined(Notation):
    """Two strings end to end, of which only the Notation is typeset."""

    parts: tuple[str, str]

    def __new__(cls, first: str, second: str) -> "Joined":
        joined = super().__new__(cls, "".join([first, second]))
        joined.parts = (first, second)
        return joined

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.parts  # for copy and pickle


@dataclass(frozen=True)
class Table:
    """Rows of cells that are already text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()  # columns to set flush right


@dataclass(frozen=True)
class Picture:
    """A figure that is drawn only when its page is published."""

    name: str  # of its file, without the suffix
    caption: str  # and its alt text
    draw: Callable[[], Any]


@dataclass(frozen=True)
class Section:
    """A titled part of a page. The terminal shows only its paragraphs and its table."""

    title: str
    paragraphs: Sequence[str] = ()
    table: Table | None = None
    pictures: Sequence[Picture] = ()
    formulas: Sequence[Notation] = ()  # after the paragraphs, a line each; not on the terminal


@dataclass(frozen=True)
class Page:
    """One report, with the verdict and its explanation if the command has one."""

    title: str
    sections: Sequence[Section]
    verdict: str | None = None
    explanation: Sequence[str] = ()

    @property
    def pictures(self) -> list[Picture]:
        """Those of all the sections, in order."""
        return [picture for section in self.sections for picture in section.pictures]
