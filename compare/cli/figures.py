"""crosscheck figures"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from compare.cli.options import add_model, add_output, add_seed

if TYPE_CHECKING:
    from analytic import Model


def add_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    add = command.add_argument
    add("--format", choices=("png", "pdf", "svg"), default="png", help="of the figure files (png)")
    add("--exact-only", action="store_true", help="skip PyMC, and draw the closed form alone")
    add_model(command)


def execute(options: Namespace) -> str | None:
    from analytic import InputError
    from compare.cli.publish import publish
    from compare.cli.setting import MODEL_OPTIONS, given, seed_of
    from compare.report.pages.gallery import gallery_page
    from compare.report.terminal import progress
    from compare.teaching.gallery import solve_gallery

    changes = given(options, MODEL_OPTIONS)
    if options.model and changes:
        raise InputError(f"--model fixes the whole model, so --{next(iter(changes))} cannot")
    saved = _saved_model(options.model) if options.model else None
    with progress("Solving the examples"):
        gallery = solve_gallery(not options.exact_only, seed_of(options), saved, **changes)
    return publish(options, gallery_page(gallery), "gallery.html", {})


def _saved_model(path: Path) -> "Model":
    from analytic import InputError
    from compare.inputs.saved import read_saved

    model, stored = read_saved(path)
    run_options = stored.get("options")
    if isinstance(run_options, dict) and "file" in run_options:
        raise InputError(
            f"the model in {path.name} is in the units of a table, and the figures show the sine "
            "example: give a model for x from 0 to 1"
        )
    return model
