"""The options that several commands share."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path


def add_output(command: ArgumentParser) -> None:
    command.add_argument(
        "--out",
        type=Path,
        default=Path("crosscheck-out"),
        metavar="DIR",
        help="where to write (crosscheck-out)",
    )


def add_seed(command: ArgumentParser) -> None:
    command.add_argument("--seed", type=int, help="for the example's data and the draws (0)")


def add_predict(command: ArgumentParser) -> None:
    command.add_argument(
        "--predict", type=Path, metavar="FILE", help="a table of x values to predict at"
    )


def add_draws(command: ArgumentParser) -> None:
    command.add_argument("--draws", type=int, help="draws in each chain (10000)")


def add_trace(command: ArgumentParser, formats: str) -> None:
    command.add_argument(
        "--trace", type=Path, nargs="+", action="extend", metavar="FILE", help=formats
    )


def add_data(command: ArgumentParser) -> None:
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
    add("--header-line", type=int, metavar="N", help="the line of column names; 0 if there is none")
    add("--sheet", metavar="NAME", help="of a workbook with several")


def add_model(command: ArgumentParser) -> None:
    add = command.add_argument_group("model (each option replaces one choice)").add_argument
    add("--basis", choices=("gaussian", "sigmoid", "polynomial", "linear"))
    add("--count", type=int, help="number of basis functions, apart from intercept and trend")
    add("--width", type=float, help="their width s, in the units of x")
    add(
        "--bias",
        action=BooleanOptionalAction,
        help="the intercept (and, for a file, the trend)",
    )
    add("--alpha", type=float, help="prior precision of the weights")
    add("--beta", type=float, help="known noise precision; with --alpha, the book's prior")
    add("--model", type=Path, metavar="FILE", help="a result.json, to run its model again")
