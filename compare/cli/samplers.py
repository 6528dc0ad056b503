"""crosscheck samplers"""

from argparse import ArgumentParser, Namespace

from compare.cli.options import add_data, add_draws, add_model, add_output, add_seed


def add_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    add_data(command)
    add_model(command)
    add_draws(command)


def execute(options: Namespace) -> str | None:
    from compare.cli.publish import publish
    from compare.cli.setting import given, load_setting
    from compare.report.pages.race import race_page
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
