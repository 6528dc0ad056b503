"""crosscheck solution"""

from argparse import ArgumentParser, Namespace

from compare.cli.options import add_output, add_seed


def add_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    command.add_argument("function", metavar="FILE.py:FUNCTION")


def execute(options: Namespace) -> str | None:
    from compare.cli.publish import publish
    from compare.cli.setting import seed_of
    from compare.marking.code import load_function
    from compare.report.pages.solution import solution_page
    from compare.report.records import to_json, verdict_record

    seed, function = seed_of(options), load_function(options.function)

    from compare.marking.solution import check_solution  # bad input is refused before PyMC loads

    report = check_solution(function, seed)
    problems = [
        {"name": m.exercise.name, "outcome": m.outcome, "digits": m.digits, "detail": m.detail}
        for m in report.marks
    ]
    record = verdict_record(report) | {"suspects": report.suspects, "problems": problems}
    page = solution_page(report, options.function)
    return publish(options, page, "solution.html", {"solution.json": to_json(record, seed)})
