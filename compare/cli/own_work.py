"""The commands on a user's own code: `solution` and `model`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from compare.cli.options import add_output, add_seed, add_trace


def solution_options(command: ArgumentParser) -> None:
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
        "--parts",
        metavar="LIST",
        help="the parts that were set, as in basis,posterior: each must be there, and no other "
        "is marked",
    )
    command.add_argument(
        "--role",
        action="append",
        default=[],
        metavar="NAME=ROLE",
        help="what a name means, as in sig=noise_sd or my_pred=predictive; may be repeated",
    )
    command.add_argument("--seconds", type=float, help="the CPU time allowed for each problem (5)")


def solution_command(options: Namespace) -> str | None:
    from compare.inputs.scripts import split_name

    if len(options.paths) == 1 and not split_name(options.paths[0])[0].is_dir():
        return _mark_one(options)
    return _mark_class(options)


def _mark_one(options: Namespace) -> str | None:
    from compare.cli.publish import publish
    from compare.marking.solution import check_solution
    from compare.report.gradebook import solution_record
    from compare.report.pages.marks import solution_page
    from compare.report.records import to_json

    [path], seed, roles = options.paths, options.seed or 0, _roles(options.role)
    result = check_solution(path, seed, parts=options.parts, roles=roles, seconds=options.seconds)
    files = {"solution.json": to_json(solution_record(result), seed)}
    return publish(options, solution_page(result, path), "solution.html", files)


def _mark_class(options: Namespace) -> str | None:
    from compare.marking.solution import Options, class_summary, mark_class
    from compare.marking.submissions import gather
    from compare.report import gradebook
    from compare.report.document import full_page
    from compare.report.folder import write_files
    from compare.report.pages.marks import class_page, solution_page
    from compare.report.terminal import progress, show

    settings = Options.of(options.seed or 0, options.parts, _roles(options.role), options.seconds)
    submissions, others = gather(options.paths, options.out)
    gradebook.earlier_pages(options.out, submissions)  # refuse now, and not after the work
    with progress("Marking", len(submissions)) as advance:
        results = dict(zip(submissions, mark_class(submissions, settings, advance), strict=True))

    files = gradebook.gradebook_files(results, settings.seed)
    for submission, result in results.items():
        html = full_page(solution_page(result, submission.name), {})
        files[gradebook.page_of(submission)] = html.encode(errors="replace")
    write_files(options.out, files, remove=gradebook.earlier_pages(options.out, submissions))

    summary = class_summary(list(results.values()), parts_are_set=bool(settings.parts))
    by_name = {submission.name: result for submission, result in results.items()}
    page = class_page(by_name, summary, [str(path) for path in others])
    book, pages = options.out / gradebook.CSV, options.out / gradebook.FEEDBACK
    show(page, f"Wrote {book}, and a page for each submission in {pages}.")
    return page.verdict


def _roles(given: list[str]) -> dict[str, str]:
    from analytic import InputError

    roles = {}
    for pair in given:
        name, _, role = pair.partition("=")
        if not name or not role:
            raise InputError(f"--role takes NAME=ROLE, as in sig=noise_sd, not {pair!r}")
        roles[name] = role
    return roles


SAMPLING_OPTIONS = ("draws", "chains", "target_accept")


def model_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "script",
        metavar="FILE[:NAME]",
        help="a script or notebook with a PyMC or Bambi model; NAME is the model, or a function",
    )
    add_output(command)
    add("--claim", type=Path, metavar="FILE", help="your formula's m_N and S_N, as JSON or npz")
    add_trace(command, "your draws, matched by name: ArviZ NetCDF or CmdStan CSV")
    add("--seed", type=int, help="for the draws (the script's own, or 0)")
    add("--draws", type=int, help="draws in each chain (the script's own, or 2500)")
    add("--chains", type=int, help="number of chains (the script's own, or 4)")
    add(
        "--target-accept",
        type=float,
        metavar="P",
        help="higher means shorter steps (the script's own, or 0.8)",
    )


def model_command(options: Namespace) -> str | None:
    from analytic import InputError
    from compare.cli.setting import given
    from compare.inputs.scripts import split_name
    from compare.inputs.variables import read_variables
    from mcmc.draws import check_seed

    sampling = given(options, SAMPLING_OPTIONS)
    if options.trace and sampling:
        unused = next(iter(sampling)).replace("_", "-")
        raise InputError(f"--trace brings its own draws, so --{unused} has no effect")
    options.file, name = split_name(options.script)  # an input, which `publish` must not overwrite
    seed = check_seed(options.seed or 0)
    trace = read_variables(options.trace) if options.trace else None

    from compare.cli.publish import publish
    from compare.inputs.claims import read_claim
    from compare.models.checking import compare_model
    from compare.models.inference import Inference, check_options, our_nuts
    from compare.models.reading import read_regression
    from compare.models.script import load_model
    from compare.report.pages.pymc_model import model_page, model_record
    from compare.report.records import to_json

    found = load_model(options.file, name, seed)

    def infer(columns: int) -> Inference:
        check_options(sampling, columns)
        if found.call:
            return found.call.infer(options.seed, **sampling)
        return our_nuts(found.model, seed, None, **sampling)

    claim = read_claim(options.claim, read_regression(found.model).M) if options.claim else None
    result = compare_model(found.model, claim, trace, None if trace else infer)
    if found.unchecked:
        result.explanation[0] += f" Not checked: the sampling at {'; '.join(found.unchecked)}."
    if found.skipped:
        result.explanation.append(f"Not run: {'; '.join(found.skipped)}.")
    assert result.posterior is not None
    page = model_page(result, result.posterior, [f"From {options.file.name}: {found.how}."])
    files = {"result.json": to_json(model_record(result, result.posterior), seed)}
    return publish(options, page, "report.html", files)
