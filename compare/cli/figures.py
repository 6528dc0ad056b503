"""crosscheck figures"""

from argparse import ArgumentParser, Namespace

from compare.cli.options import add_output, add_seed


def add_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    add = command.add_argument
    add("--format", choices=("png", "pdf", "svg"), default="png", help="of the figure files (png)")
    add("--exact-only", action="store_true", help="skip PyMC, and draw the closed form alone")


def execute(options: Namespace) -> str | None:
    from compare.cli.publish import publish
    from compare.cli.setting import seed_of
    from compare.report.pages.gallery import gallery_page
    from compare.report.terminal import progress

    with progress("Solving the examples"):
        page = gallery_page(not options.exact_only, seed_of(options))
    return publish(options, page, "gallery.html", {})
