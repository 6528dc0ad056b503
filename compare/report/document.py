"""What a command has to say, and that as one self-contained HTML file.

Jinja escapes every piece of text, so a user's words stay text. `terminal.py` prints the same page.
"""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert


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
    formulas: Sequence[str] = ()  # LaTeX, after the paragraphs; not on the terminal
    code: Sequence[str] = ()  # to be copied, after the paragraphs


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


_templates = Environment(
    loader=PackageLoader("compare.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["mathml"] = convert


def full_page(page: Page, pngs: Mapping[str, bytes]) -> str:
    """The page's HTML, with the PNG of each picture, given by its name, inside it."""
    images = {name: b64encode(png).decode() for name, png in pngs.items()}
    return _templates.get_template("page.html").render(page=page, images=images)


def player_html(pngs: Sequence[bytes], description: str, milliseconds: int) -> str:
    """An animation with its controls, as a fragment that needs nothing from outside itself."""
    frames = [b64encode(png).decode() for png in pngs]
    template = _templates.get_template("player.html")
    return template.render(frames=frames, description=description, milliseconds=milliseconds)
