"""What a command has to say, before it is set as HTML or printed on a terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()  # columns to set flush right


@dataclass(frozen=True)
class Picture:
    name: str  # of its file, without the suffix
    caption: str  # and its alt text
    draw: Callable[[], Any]


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    table: Table | None = None
    pictures: Sequence[Picture] = ()


@dataclass(frozen=True)
class Page:
    title: str
    sections: Sequence[Section]
    verdict: str | None = None
    explanation: Sequence[str] = ()

    @property
    def pictures(self) -> list[Picture]:
        return [picture for section in self.sections for picture in section.pictures]
