"""crosscheck solution"""

from argparse import Namespace

from compare.cli.publish import publish
from compare.cli.setting import seed_of
from compare.inputs.code import load_function
from compare.report.pages import solution_page
from compare.report.records import to_json, verdict_record


def execute(options: Namespace) -> str | None:
    seed, function = seed_of(options), load_function(options.function)

    from compare.studies.solution import check_solution  # bad input is refused before PyMC loads

    report = check_solution(function, seed)
    problems = [
        {"name": m.exercise.name, "outcome": m.outcome, "digits": m.digits, "detail": m.detail}
        for m in report.marks
    ]
    record = verdict_record(report) | {"suspects": report.suspects, "problems": problems}
    page = solution_page(report, options.function)
    return publish(options, page, "solution.html", {"solution.json": to_json(record, seed)})
