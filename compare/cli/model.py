"""crosscheck model"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from compare.cli.options import add_output, add_trace

SAMPLING_OPTIONS = ("draws", "chains", "target_accept")


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "script",
        metavar="FILE.py[:NAME]",
        help="a script with a PyMC or Bambi model; NAME is the model, or a function for it",
    )
    add_output(command)
    add("--claim", type=Path, metavar="FILE", help="your formula's m_N and S_N, as JSON or npz")
    add_trace(command, "your draws, matched by name: ArviZ NetCDF or CmdStan CSV")
    add("--seed", type=int, default=0, help="for the draws (0)")
    add("--draws", type=int, help="draws in each chain (2500)")
    add("--chains", type=int, help="number of chains (4)")
    add(
        "--target-accept",
        type=float,
        metavar="P",
        help="higher means shorter steps (the script's own, or 0.8)",
    )


def execute(options: Namespace) -> str | None:
    from analytic import InputError
    from compare.cli.setting import given
    from compare.inputs.variables import read_variables

    sampling = given(options, SAMPLING_OPTIONS)
    if options.trace and sampling:
        unused = next(iter(sampling)).replace("_", "-")
        raise InputError(f"--trace brings its own draws, so --{unused} has no effect")
    file, colon, name = options.script.rpartition(":")
    if not (colon and name.isidentifier()):
        file, name = options.script, None
    options.file = Path(file)  # an input, which `publish` must not overwrite
    trace = read_variables(options.trace) if options.trace else None

    from compare.cli.publish import publish
    from compare.inputs.claims import read_claim
    from compare.models.checking import check_model
    from compare.models.reading import read_regression
    from compare.models.script import load_model
    from compare.report.pages.model import model_page, model_record
    from compare.report.records import to_json

    found = load_model(options.file, name)
    if found.target_accept is not None:
        sampling.setdefault("target_accept", found.target_accept)
    claim = read_claim(options.claim, read_regression(found.model).M) if options.claim else None
    result = check_model(found.model, trace, claim, options.seed, **sampling)
    page = model_page(result, [f"From {options.file.name}: {found.how}."])
    files = {"result.json": to_json(model_record(result), options.seed)}
    return publish(options, page, "report.html", files)
