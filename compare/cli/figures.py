"""crosscheck figures"""

from argparse import Namespace

from compare.cli.publish import publish
from compare.cli.setting import seed_of
from compare.report.gallery import gallery_page
from compare.report.terminal import progress


def execute(options: Namespace) -> str | None:
    with progress("Solving the examples"):
        page = gallery_page(not options.exact_only, seed_of(options))
    return publish(options, page, "gallery.html", {})
