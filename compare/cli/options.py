"""The commands and their options. Imports nothing heavy, so that --help is instant."""

import argparse
from collections.abc import Sequence
from pathlib import Path

COMMANDS = {
    "run": "compare the closed form with sampling (the default command)",
    "fit": "the closed form alone: bands, predictions and whether the model fits",
    "solution": "examine your own function posterior(Phi, t, alpha, beta)",
    "calibrate": "simulation-based calibration of both sides",
    "figures": "the book's figures, with sampling overlaid",
    "samplers": "race exact draws, NUTS, Metropolis and ADVI",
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
    commands = {}
    for name, job in COMMANDS.items():
        command = commands[name] = choices.add_parser(name, help=job, description=job, epilog=EXITS)
        add = command.add_argument
        add(
            "--out",
            type=Path,
            default=Path("crosscheck-out"),
            metavar="DIR",
            help="where to write (crosscheck-out)",
        )
        add("--seed", type=int, help="for the example's data and the draws (0)")
        if name not in ("solution", "figures"):
            _add_data(command)
            _add_model(command)
        if name in ("run", "fit"):
            add("--predict", type=Path, metavar="FILE", help="a table of x values to predict at")
        if name in ("run", "samplers"):
            add("--draws", type=int, help="draws in each chain (10000)")

    add = commands["run"].add_argument
    add("--chains", type=int, help="number of chains (4)")
    add(
        "--sampler",
        choices=("nuts", "pymc", "metropolis", "advi"),
        help="nuts (default) runs through nutpie; pymc is PyMC's own NUTS",
    )
    add("--form", choices=("auto", "textbook", "rotated"), help="of the PyMC model (auto)")
    add("--claim", type=Path, metavar="FILE", help="your m_N and S_N, as JSON or npz")
    add(
        "--trace",
        type=Path,
        nargs="+",
        action="extend",
        metavar="FILE",
        help="your draws: ArviZ NetCDF, CmdStan CSV or npy",
    )
    add("--var", metavar="NAME", help="the weights' name in the trace (w)")
    commands["solution"].add_argument("function", metavar="FILE.py:FUNCTION")
    commands["calibrate"].add_argument(
        "--replicates", type=int, default=1000, metavar="N", help="simulated data sets (1000)"
    )
    add = commands["figures"].add_argument
    add("--format", choices=("png", "pdf", "svg"), default="png", help="of the figure files (png)")
    add("--exact-only", action="store_true", help="skip PyMC, and draw the closed form alone")
    return top


def _add_data(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("data").add_argument
    add(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="CSV or xlsx; without one, the sine example",
    )
    add("--x", nargs="+", action="extend", metavar="COL", help="input column(s), by name or number")
    add("--y", metavar="COL", help="target column; a two-column file needs neither")
    add("--points", type=int, metavar="N", help="size of the sine example (20)")
    add("--encoding", help="of text files (utf-8)")
    add("--decimal", choices=("point", "comma"), help="where a file leaves it ambiguous")
    add("--dates", choices=("dmy", "mdy"), help="where a file leaves it ambiguous")
    add("--missing", action="append", metavar="MARK", help="one more mark for a missing value")
    add("--sheet", metavar="NAME", help="of a workbook with several")


def _add_model(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("model (each option replaces one choice)").add_argument
    add("--basis", choices=("gaussian", "sigmoid", "polynomial", "linear"))
    add("--count", type=int, help="number of basis functions, apart from intercept and trend")
    add("--width", type=float, help="their width s, in the units of x")
    add(
        "--bias",
        action=argparse.BooleanOptionalAction,
        help="the intercept (and, for a file, the trend)",
    )
    add("--alpha", type=float, help="prior precision of the weights")
    add("--beta", type=float, help="known noise precision; with --alpha, the book's prior")
    add("--model", type=Path, metavar="FILE", help="a result.json, to run its model again")
