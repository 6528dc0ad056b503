"""Draw a page's figures, write everything at once, and print the page."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from functools import partial

from compare.cli.aside import aside
from compare.report.document import Page, Picture
from compare.report.figures.style import render
from compare.report.folder import write_files
from compare.report.html import full_page
from compare.report.terminal import progress, show


def publish(options: Namespace, page: Page, name: str, files: Mapping[str, bytes]) -> str | None:
    """`name` is the page's file. Returns the verdict."""
    file_format = getattr(options, "format", "png")
    drawn = _draw_all(page.pictures, {"png", file_format})
    pngs = {picture: formats["png"] for picture, formats in drawn.items()}
    files = {
        **files,
        **{f"{picture}.{file_format}": drawn[picture][file_format] for picture in drawn},
    }
    files[name] = full_page(page, pngs).encode(errors="replace")
    inputs = [getattr(options, key, None) for key in ("file", "predict", "claim")]
    inputs += getattr(options, "trace", None) or []
    write_files(options.out, files, keep=[path for path in inputs if path])
    show(page, f"Wrote {options.out / name} and {len(files) - 1} more in that folder.")
    return page.verdict


def _draw_all(pictures: Sequence[Picture], formats: set[str]) -> dict[str, dict[str, bytes]]:
    """Each picture in each format; every other one on the second core."""

    def draw(some: Sequence[Picture]) -> dict[str, dict[str, bytes]]:
        figures = {picture.name: picture.draw() for picture in some}
        return {
            name: {kind: render(figure, kind) for kind in formats}
            for name, figure in figures.items()
        }

    if len(pictures) < 2:
        return draw(pictures)
    others = aside(partial(draw, pictures[1::2]))
    with progress("Drawing"):
        return draw(pictures[::2]) | others()
