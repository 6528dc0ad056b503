"""Draw a page's figures, write everything at once, and print the page."""

from argparse import Namespace
from collections.abc import Mapping

from compare.report.document import Page
from compare.report.figures.style import render
from compare.report.folder import write_files
from compare.report.html import full_page
from compare.report.terminal import progress, show


def publish(options: Namespace, page: Page, name: str, files: Mapping[str, bytes]) -> str | None:
    """`name` is the page's file. Returns the verdict."""
    files, pngs = dict(files), {}
    file_format = getattr(options, "format", "png")
    with progress("Drawing", len(page.pictures)) as advance:
        for picture in page.pictures:
            figure = picture.draw()
            png = pngs[picture.name] = render(figure, "png")
            content = png if file_format == "png" else render(figure, file_format)
            files[f"{picture.name}.{file_format}"] = content
            advance()
    files[name] = full_page(page, pngs).encode(errors="replace")
    inputs = [getattr(options, key, None) for key in ("file", "predict", "claim")]
    inputs += getattr(options, "trace", None) or []
    write_files(options.out, files, keep=[path for path in inputs if path])
    show(page, f"Wrote {options.out / name} and {len(files) - 1} more in that folder.")
    return page.verdict
