"""A page as one self-contained HTML file. Jinja escapes every piece of text."""

from base64 import b64encode
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from compare.report.document import Page

_templates = Environment(
    loader=PackageLoader("compare.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def full_page(page: Page, pngs: Mapping[str, bytes]) -> str:
    images = {name: b64encode(png).decode() for name, png in pngs.items()}
    return _templates.get_template("page.html").render(page=page, images=images)
