"""Draw a page's figures, write everything at once, and print the page."""

from argparse import Namespace
from collections.abc import Mapping, Sequence

from compare.report.document import Page, Picture, full_page
from compare.report.folder import listed_by, listing, write_files
from compare.report.terminal import progress, show
from compare.worker import Worker

Drawn = dict[str, dict[str, bytes]]  # each picture in each format


class Illustrator(Worker):
    """A worker to draw half of the figures. Start it early: it takes a second to get ready."""

    def __init__(self) -> None:
        super().__init__()
        self.submit("compare.cli.publish:draw", [], set())


def publish(
    options: Namespace,
    page: Page,
    name: str,
    files: Mapping[str, bytes],
    illustrator: Illustrator | None = None,
) -> str | None:
    """Write the page as `name` in the output folder, beside `files`. Returns its verdict."""
    file_format = getattr(options, "format", "png")
    with progress("Drawing"):
        drawn = _draw_all(page.pictures, {"png", file_format}, illustrator)
    files = {
        **files,
        **{f"{picture}.{file_format}": drawn[picture][file_format] for picture in drawn},
    }
    pngs = {picture: formats["png"] for picture, formats in drawn.items()}
    files[name] = full_page(page, pngs).encode(errors="replace") + listing(files)
    inputs = [getattr(options, key, None) for key in ("file", "predict", "claim")]
    inputs += getattr(options, "trace", None) or []
    write_files(
        options.out, files, [path for path in inputs if path], listed_by(options.out / name)
    )
    show(page, f"Wrote {options.out / name} and {len(files) - 1} more in that folder.")
    return page.verdict


def _draw_all(
    pictures: Sequence[Picture], formats: set[str], illustrator: Illustrator | None
) -> Drawn:
    if illustrator is None:
        return draw(pictures, formats) if pictures else {}
    illustrator.result()
    illustrator.submit("compare.cli.publish:draw", pictures[::2], formats)
    return draw(pictures[1::2], formats) | illustrator.result()


def draw(pictures: Sequence[Picture], formats: set[str]) -> Drawn:
    """Each picture in each format."""
    from compare.report.figures import render  # and Matplotlib, which a page of marks can spare

    figures = {picture.name: picture.draw() for picture in pictures}
    return {
        name: {kind: render(figure, kind) for kind in formats} for name, figure in figures.items()
    }
