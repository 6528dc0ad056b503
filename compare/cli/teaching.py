"""The commands for teaching: `figures`, `samplers`, `course` and `explore`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from compare.cli.options import add_data, add_draws, add_model, add_output, add_seed

if TYPE_CHECKING:
    from analytic import Model


def figures_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    add = command.add_argument
    add("--format", choices=("png", "pdf", "svg"), default="png", help="of the figure files (png)")
    add("--exact-only", action="store_true", help="skip PyMC, and draw the closed form alone")
    add_model(command)


def figures_command(options: Namespace) -> str | None:
    from analytic import InputError
    from compare.cli.publish import Illustrator, publish
    from compare.cli.setting import MODEL_OPTIONS, given, seed_of
    from compare.report.pages.teaching import gallery_page
    from compare.report.terminal import progress
    from compare.teaching.gallery import solve_gallery

    changes = given(options, MODEL_OPTIONS)
    if options.model and changes:
        raise InputError(f"--model fixes the whole model, so --{next(iter(changes))} cannot")
    saved = _saved_model(options.model) if options.model else None
    with Illustrator() as illustrator:
        with progress("Solving the examples"):
            gallery = solve_gallery(not options.exact_only, seed_of(options), saved, **changes)
        return publish(options, gallery_page(gallery), "gallery.html", {}, illustrator)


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


def samplers_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    add_data(command)
    add_model(command)
    add_draws(command)


def samplers_command(options: Namespace) -> str | None:
    from compare.cli.publish import publish
    from compare.cli.setting import given, load_setting
    from compare.report.pages.teaching import race_page
    from compare.report.records import to_json, verdict_record
    from compare.report.terminal import progress

    setting = load_setting(options)
    problem = setting.model, setting.data.x, setting.data.t

    from compare.teaching.race import RUNNERS, race  # bad input is refused before PyMC loads

    with progress("Racing", len(RUNNERS)) as advance:
        entries = race(*problem, seed=setting.seed, advance=advance, **given(options, ("draws",)))
    results = {
        entry.name: verdict_record(entry.comparison)
        | {"min_ess": entry.comparison.health.min_ess, "seconds": entry.seconds}
        | {"compile_seconds": entry.compile_seconds}
        for entry in entries
    }
    files = {"samplers.json": to_json({"samplers": results}, setting.seed)}
    return publish(options, race_page(entries, setting.about), "samplers.html", files)


def course_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "out", type=Path, metavar="DIR", help="the folder to write; your own changes there are kept"
    )
    add("--seed", type=int, default=0, help="for the lessons' data and draws (0)")
    add("--check", action="store_true", help="also assert what each lesson says of its output")


def course_command(options: Namespace) -> None:
    from compare.course.handout import course_files, lesson_scripts, require_room, write_course
    from compare.report.document import Page
    from compare.report.terminal import progress, show
    from mcmc.draws import check_seed

    require_room(options.out)
    seed, count = check_seed(options.seed), len(lesson_scripts())
    show(Page("", []), f"Running {count} lessons, which takes a few minutes.")
    with progress("Lessons", count, always=True) as advance:
        files = course_files(seed, options.check, advance)
    kept = write_course(options.out, files)
    yours = f"Kept, since you have changed them: {', '.join(kept)}.\n" if kept else ""
    index = options.out / "lessons" / "index.html"
    show(Page("", []), f"{yours}Wrote the template, the examples and the lessons. Open {index}")


PORT = 5006


def explore_options(command: ArgumentParser) -> None:
    add_seed(command)
    add_data(command)
    add = command.add_argument
    add("--port", type=int, default=PORT, metavar="N", help=f"to listen on; 0 for any ({PORT})")
    add("--no-browser", action="store_true", help="print the address, and open nothing")


def explore_command(options: Namespace) -> None:
    import asyncio
    import threading
    import webbrowser
    from importlib.util import find_spec

    from analytic import InputError
    from compare.cli.setting import SPELLING_OPTIONS, given, load_data, seed_of
    from compare.explore.closed_form import from_example, from_table
    from compare.inputs.tables.table import Spelling

    if find_spec("bokeh") is None:
        raise InputError("the live page needs Bokeh: python -m pip install bokeh")
    seed = seed_of(options)
    data, _ = load_data(options, seed, Spelling(**given(options, SPELLING_OPTIONS)))
    begin = from_table if options.file else from_example
    start = begin(data.x, data.t, seed)

    from compare.explore.server import listen, serve

    def announce(address: str) -> None:
        if data.dropped:
            print(f"Rows dropped for a missing value: {data.dropped:,}.")
        print(f"The page is at {address} (Ctrl-C stops it)", flush=True)
        if not options.no_browser:  # in a thread, since some browsers do not return until closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with listen(options.port) as listener:
        asyncio.run(serve(listener, start, data.labels, announce))
