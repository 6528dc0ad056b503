"""crosscheck run"""

from argparse import Namespace

from analytic import InputError
from analytic.spec.settings import CHAINS, DRAWS, check_budget
from compare.cli.fit import fit_files
from compare.cli.publish import publish
from compare.cli.setting import SAMPLING_OPTIONS, given, load_setting
from compare.inputs.claims import read_claim
from compare.inputs.traces import read_trace
from compare.report.pages import comparison_page
from compare.report.records import comparison_record


def execute(options: Namespace) -> str | None:
    if options.trace and (unused := given(options, SAMPLING_OPTIONS)):
        raise InputError(f"--trace brings its own draws, so --{next(iter(unused))} has no effect")
    if options.var and not options.trace:
        raise InputError("--var names a variable of a trace, but no --trace is given")
    setting = load_setting(options)
    model, data, sampling = setting.model, setting.data, given(options, SAMPLING_OPTIONS)
    M = model.basis.size
    check_budget(sampling.get("chains", CHAINS), sampling.get("draws", DRAWS), M)
    model.data(data.x, data.t)
    claim = options.claim and read_claim(options.claim, M)
    trace = options.trace and read_trace(options.trace, M, options.var)

    from compare.studies.full_run import run  # bad input is refused before PyMC loads

    result = run(model, data.x, data.t, claim, trace, setting.seed, cover=setting.cover, **sampling)
    assert result.fit
    page = comparison_page(result, data.labels, setting.about)
    files = fit_files(result.fit, setting, comparison_record(result))
    return publish(options, page, "report.html", files)
