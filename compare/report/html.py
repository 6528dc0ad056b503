"""A page as one self-contained HTML file. Jinja escapes every piece of text."""

from base64 import b64encode
from collections.abc import Mapping, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from compare.report.document import Page
from compare.report.typeset import typeset

_templates = Environment(
    loader=PackageLoader("compare.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["typeset"] = typeset


def full_page(page: Page, pngs: Mapping[str, bytes]) -> str:
    """The page's HTML, with the PNG of each picture, given by its name, inside it."""
    images = {name: b64encode(png).decode() for name, png in pngs.items()}
    return _templates.get_template("page.html").render(page=page, images=images)


def player_html(pngs: Sequence[bytes], description: str, milliseconds: int) -> str:
    """An animation with its controls, as a fragment that needs nothing from outside itself."""
    frames = [b64encode(png).decode() for png in pngs]
    template = _templates.get_template("player.html")
    return template.render(frames=frames, description=description, milliseconds=milliseconds)
