"""The commands. Each has one function that adds its options, and one that carries it out.

The second imports what is heavy, so that --help is instant.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from compare.cli import fitting, own_work, teaching

COMMANDS = {
    "run": (
        "compare the closed form with sampling (the default command)",
        fitting.run_options,
        fitting.run_command,
    ),
    "fit": (
        "the closed form alone: bands, predictions and whether the model fits",
        fitting.fit_options,
        fitting.fit_command,
    ),
    "solution": (
        "check your own code part by part, or mark a class",
        own_work.solution_options,
        own_work.solution_command,
    ),
    "model": (
        "check your own PyMC model against its exact posterior",
        own_work.model_options,
        own_work.model_command,
    ),
    "calibrate": (
        "simulation-based calibration of both sides",
        fitting.calibrate_options,
        fitting.calibrate_command,
    ),
    "figures": (
        "the book's figures, with sampling overlaid",
        teaching.figures_options,
        teaching.figures_command,
    ),
    "samplers": (
        "race exact draws, NUTS, Metropolis and ADVI",
        teaching.samplers_options,
        teaching.samplers_command,
    ),
    "course": (
        "write the homework template, the examples and the built lessons",
        teaching.course_options,
        teaching.course_command,
    ),
    "explore": (
        "a live page: move points and sliders, and watch both answers follow",
        teaching.explore_options,
        teaching.explore_command,
    ),
}
EXITS = "Exit status: 0 agree or done, 1 disagree, 2 bad input, 3 inconclusive, 70 crash."


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    arguments = list(arguments)
    first = arguments[0] if arguments else "-"
    if first not in (*COMMANDS, "-h", "--help", "--version") and (
        first[:1] == "-" or Path(first).suffix
    ):
        arguments.insert(0, "run")
    return parser().parse_args(arguments)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # as slow to import as all the rest of --help

        print(version("bayes-crosscheck"))
        parser.exit()


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="crosscheck",
        description="Bayesian linear regression solved twice. Do closed form and MCMC agree?",
        epilog=f"See `crosscheck COMMAND --help` for options. {EXITS}",
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    choices = top.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (job, add_options, execute) in COMMANDS.items():
        command = choices.add_parser(name, help=job, description=job, epilog=EXITS)
        command.set_defaults(execute=execute)
        add_options(command)
    return top
