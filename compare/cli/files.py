"""The data files that `run` and `fit` both write."""

from typing import Any

import numpy as np

from compare.cli.setting import Setting
from compare.report.predictions import predictions_csv
from compare.report.records import fit_record, to_json
from compare.studies.fitting import Fit


def fit_files(fitted: Fit, setting: Setting, record: dict[str, Any]) -> dict[str, bytes]:
    points, labels = setting.points, setting.data.labels
    if points is None:
        points = fitted.in_detail().grid
        if labels.dates == (True,) and np.ptp(points) > len(points):  # whole days read better
            points = np.round(points)
    return {
        "result.json": to_json(record | setting.record | fit_record(fitted), setting.seed),
        "predictions.csv": predictions_csv(fitted, points, labels),
    }
