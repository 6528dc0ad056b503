"""The commands. Each has a file of its name, with `add_options` and `execute`.

Those files import what is heavy inside `execute`, so that --help is instant.
"""

import argparse
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

COMMANDS = {
    "run": "compare the closed form with sampling (the default command)",
    "fit": "the closed form alone: bands, predictions and whether the model fits",
    "solution": "check your own code part by part, or mark a class",
    "model": "check your own PyMC model against its exact posterior",
    "calibrate": "simulation-based calibration of both sides",
    "figures": "the book's figures, with sampling overlaid",
    "samplers": "race exact draws, NUTS, Metropolis and ADVI",
    "explore": "a live page: move points and sliders, and watch both answers follow",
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
    for name, job in COMMANDS.items():
        module = import_module(f"compare.cli.{name}")
        command = choices.add_parser(name, help=job, description=job, epilog=EXITS)
        command.set_defaults(execute=module.execute)
        module.add_options(command)
    return top
