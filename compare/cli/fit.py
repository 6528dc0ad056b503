"""crosscheck fit"""

from argparse import ArgumentParser, Namespace

from compare.cli.options import add_data, add_model, add_output, add_predict, add_seed


def add_options(command: ArgumentParser) -> None:
    add_output(command)
    add_seed(command)
    add_data(command)
    add_model(command)
    add_predict(command)


def execute(options: Namespace) -> str | None:
    from analytic import fit
    from compare.cli.files import fit_files
    from compare.cli.publish import publish
    from compare.cli.setting import load_setting
    from compare.report.pages.fit import fit_page
    from compare.studies.fitting import Fit

    setting = load_setting(options)
    x, t = setting.model.data(setting.data.x, setting.data.t)
    fitted = Fit(fit(setting.model, x, t), x, t, setting.cover)
    page = fit_page(fitted, setting.data.labels, setting.about)
    return publish(options, page, "report.html", fit_files(fitted, setting, {}))
