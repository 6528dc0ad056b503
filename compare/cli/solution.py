"""crosscheck solution"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from compare.cli.options import add_output, add_seed

ONE = ("solution.html", "solution.json")
CLASS = ("gradebook.csv", "gradebook.json")


def add_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    command.add_argument(
        "paths",
        nargs="+",
        metavar="PATH[:NAME]",
        help="a .py or .ipynb file, or a folder of them; NAME picks one function or class. "
        "The code runs with your permissions: this is no sandbox",
    )
    command.add_argument(
        "--role",
        action="append",
        default=[],
        metavar="NAME=ROLE",
        help="what a name means, as in sig=noise_sd or my_pred=predictive; may be repeated",
    )
    command.add_argument("--seconds", type=float, help="the time allowed for each problem (5)")


def execute(options: Namespace) -> str | None:
    from compare.marking.solution import settings
    from compare.marking.submissions import gather, submission_at

    options.roles = _roles(options.role)
    _, options.seed, options.seconds = settings(options.roles, options.seed or 0, options.seconds)
    submissions, others = gather(options.paths, options.out)
    if len(options.paths) == 1 and not submission_at(options.paths[0]).path.is_dir():
        return _one(options)

    from compare.marking.solution import mark_class
    from compare.report.folder import write_files
    from compare.report.gradebook import FEEDBACK, PAGE_SUFFIX, gradebook_files, page_names
    from compare.report.html import full_page
    from compare.report.pages.solution import class_page, solution_page
    from compare.report.terminal import progress, show

    feedback = options.out / FEEDBACK
    _remove([*(options.out / name for name in CLASS + ONE), *feedback.glob(f"*{PAGE_SUFFIX}")])
    with progress("Marking", len(submissions)) as advance:
        marked = mark_class(submissions, options.seed, options.roles, options.seconds, advance)
    reports = dict(
        zip((submission.name for submission in submissions), marked.reports, strict=True)
    )
    pages = {
        page: full_page(solution_page(reports[name], name), {}).encode(errors="replace")
        for name, page in page_names(reports).items()
    }
    write_files(feedback, pages)
    write_files(options.out, gradebook_files(reports, options.seed))
    page = class_page(reports, marked, [str(path) for path in others])
    show(page, f"Wrote {options.out / CLASS[0]}, and a page for each submission in {feedback}.")
    return page.verdict


def _one(options: Namespace) -> str | None:
    from compare.marking.solution import check_solution

    _remove(options.out / name for name in ONE)
    [path] = options.paths
    report = check_solution(path, options.seed, roles=options.roles, seconds=options.seconds)

    from compare.cli.publish import publish
    from compare.report.gradebook import solution_record
    from compare.report.pages.solution import solution_page
    from compare.report.records import to_json

    record = to_json(solution_record(report), options.seed)
    return publish(options, solution_page(report, path), ONE[0], {ONE[1]: record})


def _roles(given: list[str]) -> dict[str, str]:
    from analytic import InputError

    roles = {}
    for pair in given:
        name, _, role = pair.partition("=")
        if not name or not role:
            raise InputError(f"--role takes NAME=ROLE, as in sig=noise_sd, not {pair!r}")
        roles[name] = role
    return roles


def _remove(earlier: Iterable[Path]) -> None:
    """Before the work, so that no earlier mark outlives a run that is cut short."""
    from analytic import InputError

    for path in earlier:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"cannot replace {path}: {error.strerror}") from None
