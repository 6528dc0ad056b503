"""crosscheck fit"""

from argparse import Namespace
from typing import Any

import numpy as np

from analytic import fit
from compare.cli.publish import publish
from compare.cli.setting import Setting, load_setting
from compare.report.pages import fit_page
from compare.report.records import fit_record, predictions_csv, to_json
from compare.studies.fitting import Fit


def execute(options: Namespace) -> str | None:
    setting = load_setting(options)
    x, t = setting.model.data(setting.data.x, setting.data.t)
    fitted = Fit(fit(setting.model, x, t), x, t, setting.cover)
    page = fit_page(fitted, setting.data.labels, setting.about)
    return publish(options, page, "report.html", fit_files(fitted, setting, {}))


def fit_files(fitted: Fit, setting: Setting, record: dict[str, Any]) -> dict[str, bytes]:
    points, labels = setting.points, setting.data.labels
    if points is None:
        points = fitted.grid
        if labels.dates == (True,) and np.ptp(points) > len(points):  # whole days read better
            points = np.round(points)
    return {
        "result.json": to_json(record | setting.record | fit_record(fitted), setting.seed),
        "predictions.csv": predictions_csv(fitted.posterior, points, labels),
    }
