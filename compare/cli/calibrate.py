"""crosscheck calibrate"""

from argparse import ArgumentParser, Namespace

from compare.cli.options import add_data, add_model, add_output, add_seed


def add_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    add_data(command)
    add_model(command)
    command.add_argument(
        "--replicates", type=int, default=1000, metavar="N", help="simulated data sets (1000)"
    )


def execute(options: Namespace) -> str | None:
    from dataclasses import asdict

    from analytic import model_to_dict
    from compare.cli.publish import publish
    from compare.cli.setting import load_setting
    from compare.report.pages.calibration import calibration_page
    from compare.report.records import to_json, verdict_record
    from compare.report.terminal import progress

    setting = load_setting(options)
    model, seed = setting.model, setting.seed

    from compare.studies.calibration import calibrate  # bad input is refused before PyMC loads

    with progress("Calibrating", options.replicates) as advance:
        result = calibrate(model, setting.data.x, options.replicates, seed, advance=advance)
    record = verdict_record(result) | {
        "replicates": result.replicates,
        "checks": [asdict(finding) for finding in result.findings],
        "coverage": {side.name: side.coverage for side in result.sides},
        "model": model_to_dict(model),
    }
    about = [*setting.about, "Only x is used: weights and targets are drawn from the model."]
    files = {"calibration.json": to_json(record, seed)}
    return publish(options, calibration_page(result, about), "calibration.html", files)
