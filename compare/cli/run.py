"""crosscheck run"""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path

from compare.cli.options import (
    add_data,
    add_draws,
    add_model,
    add_output,
    add_predict,
    add_seed,
    add_trace,
)


def add_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    add_data(command)
    add_model(command)
    add_predict(command)
    add_draws(command)
    add = command.add_argument
    add("--chains", type=int, help="number of chains (4)")
    add(
        "--sampler",
        choices=("nuts", "pymc", "metropolis", "advi"),
        help="nuts (default) runs through nutpie; pymc is PyMC's own NUTS",
    )
    add("--form", choices=("auto", "textbook", "rotated"), help="of the PyMC model (auto)")
    add("--claim", type=Path, metavar="FILE", help="your m_N, S_N and more, as JSON or npz")
    add_trace(command, "your draws: ArviZ NetCDF, CmdStan CSV or npy")
    add(
        "--var",
        action="append",
        metavar="NAME",
        help="the weights' name in the trace; repeat it to join several",
    )
    add(
        "--noise", metavar="NAME=KIND", help="the noise in the trace: its sd, variance or precision"
    )


def execute(options: Namespace) -> str | None:
    from analytic import InputError, fit
    from compare.cli.early_sampling import start_sampling
    from compare.cli.files import fit_files
    from compare.cli.setting import SAMPLING_OPTIONS, given, load_setting
    from compare.inputs.claims import read_claim
    from compare.inputs.variables import read_variables
    from compare.report.records import claim_record, comparison_record
    from mcmc.draws import CHAINS, DRAWS, check_budget

    if options.trace and (unused := given(options, SAMPLING_OPTIONS)):
        raise InputError(f"--trace brings its own draws, so --{next(iter(unused))} has no effect")
    setting = load_setting(options)
    if not options.trace and (unused := given(options, ("var", "noise"))):
        raise InputError(
            f"--{next(iter(unused))} names a variable of a trace, but no --trace is given"
        )
    model, data, sampling = setting.model, setting.data, given(options, SAMPLING_OPTIONS)
    M = model.basis.size
    check_budget(sampling.get("chains", CHAINS), sampling.get("draws", DRAWS), M)
    model.data(data.x, data.t)
    claim = options.claim and read_claim(options.claim, M)
    trace = options.trace and read_variables(options.trace)
    noise = options.noise and options.noise.rpartition("=")[::2]

    # Bad input has been refused by now, before PyMC loads.
    sampled = (
        None if trace else start_sampling(model, data.x, data.t, seed=setting.seed, **sampling)
    )

    from compare.cli.publish import publish
    from compare.report.figures.style import warm_up
    from compare.report.pages.comparison import comparison_page
    from compare.studies.full_run import run
    from compare.studies.judging import density_of

    # While the sampler works: ArviZ, the fonts, and the density check's compiled graph.
    import_module("arviz")
    warm_up()
    density_of(fit(model, data.x[:0], data.t[:0]), data.x[:0], data.t[:0])
    if sampled:
        trace = sampled()
    result = run(
        model, data.x, data.t, claim, trace, var=options.var, noise=noise, cover=setting.cover
    )
    page = comparison_page(result, data.labels, setting.about)
    files = fit_files(result.fit, setting, comparison_record(result) | claim_record(result.claim))
    return publish(options, page, "report.html", files)
