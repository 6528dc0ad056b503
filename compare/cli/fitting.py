"""The commands on one regression: `run`, `fit` and `calibrate`."""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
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

FEW_WEIGHTS = 40


def run_options(command: ArgumentParser) -> None:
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


def run_command(options: Namespace) -> str | None:
    from analytic import InputError
    from compare.cli.publish import Illustrator, publish
    from compare.cli.setting import SAMPLING_OPTIONS, fit_files, given, load_setting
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
    from compare.comparison import run

    # Handing many draws over would cost more than the second core saves.
    with Illustrator() if M <= FEW_WEIGHTS and not trace else nullcontext() as illustrator:
        own = {"var": options.var, "noise": noise, "cover": setting.cover}
        result = run(model, data.x, data.t, claim, trace, setting.seed, **own, **sampling)
        from compare.report.pages.regression import comparison_page

        page = comparison_page(result, data.labels, setting.about)
        record = comparison_record(result) | claim_record(result.claim)
        files = fit_files(result.fit, setting, record)
        return publish(options, page, "report.html", files, illustrator)


def fit_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    add_data(command)
    add_model(command)
    add_predict(command)


def fit_command(options: Namespace) -> str | None:
    from analytic import fit
    from compare.cli.publish import publish
    from compare.cli.setting import fit_files, load_setting
    from compare.fit import Fit
    from compare.report.pages.regression import fit_page

    setting = load_setting(options)
    x, t = setting.model.data(setting.data.x, setting.data.t)
    fitted = Fit(fit(setting.model, x, t), x, t, setting.cover)
    page = fit_page(fitted, setting.data.labels, setting.about)
    return publish(options, page, "report.html", fit_files(fitted, setting, {}))


def calibrate_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    add_data(command)
    add_model(command)
    command.add_argument(
        "--replicates", type=int, default=1000, metavar="N", help="simulated data sets (1000)"
    )


def calibrate_command(options: Namespace) -> str | None:

    from analytic import model_to_dict
    from compare.cli.publish import publish
    from compare.cli.setting import load_setting
    from compare.report.pages.teaching import calibration_page
    from compare.report.records import checks_record, to_json, verdict_record
    from compare.report.terminal import progress

    setting = load_setting(options)
    model, seed = setting.model, setting.seed

    from compare.calibration import calibrate  # bad input is refused before PyMC loads

    with progress("Calibrating", options.replicates) as advance:
        result = calibrate(model, setting.data.x, options.replicates, seed, advance=advance)
    record = verdict_record(result) | {
        "replicates": options.replicates,
        "checks": checks_record(result),
        "coverage": {side.name: side.coverage for side in result.details},
        "model": model_to_dict(model),
    }
    about = [*setting.about, "Only x is used: weights and targets are drawn from the model."]
    files = {"calibration.json": to_json(record, seed)}
    return publish(options, calibration_page(result, about), "calibration.html", files)
