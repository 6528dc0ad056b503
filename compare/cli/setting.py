"""From the options to the data and the model that a command works on, and on to its files."""

from argparse import Namespace
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from analytic import (
    InputError,
    Model,
    default_model,
)
from analytic.validation import Array
from compare.cli.parsing import parse
from compare.fit import Fit
from compare.inputs.saved import read_saved
from compare.inputs.tables.table import Dataset, Labels, Spelling, read_points, read_table
from compare.report.describe import describe_model
from compare.report.records import extrapolation_note, fit_record, predictions_csv, to_json
from compare.report.terminal import progress
from compare.teaching.examples import nine_bases, sine_model
from mcmc.draws import check_seed

MODEL_OPTIONS = ("basis", "count", "width", "bias", "alpha", "beta")
SPELLING_OPTIONS = tuple(field.name for field in fields(Spelling))
DATA_OPTIONS = ("file", "x", "y", "points", *SPELLING_OPTIONS)
SAMPLING_OPTIONS = ("sampler", "draws", "chains", "form")
OTHER_INPUTS = ("predict", "claim", "trace", "var", "noise")


@dataclass(frozen=True, eq=False)
class Setting:
    model: Model
    data: Dataset
    seed: int
    about: list[str]  # the data and the model, in words
    points: Array | None  # to predict at
    cover: tuple[float, float] | None
    record: dict[str, Any]


def given(options: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def seed_of(options: Namespace) -> int:
    return check_seed(options.seed or 0)


def load_data(options: Namespace, seed: int, spelling: Spelling) -> tuple[Dataset, str]:
    """The file's table or the sine example, and which it is in words."""
    if options.file:
        if options.points is not None:
            raise InputError("--points sizes the sine example, and does not go with a file")
        with progress("Reading"):
            data = read_table(options.file, options.x or (), options.y, spelling)
        source = f"{data.labels.t} against {', '.join(data.labels.x)}, from {options.file.name}"
    else:
        if options.x or options.y:
            raise InputError("--x and --y name the columns of a file, but no file is given")
        data = Dataset(*nine_bases(20 if options.points is None else options.points, seed)[1:])
        source = f"the sine example for seed {seed}, t = sin(2 pi x) with noise of sd 0.1"
    return data, source


def load_setting(options: Namespace) -> Setting:
    overrides, saved = given(options, MODEL_OPTIONS), None
    if options.model:
        if overrides:
            raise InputError(f"--model fixes the whole model, so --{next(iter(overrides))} cannot")
        saved, stored = read_saved(options.model)
        _repeat(options, stored)
    seed, spelling = seed_of(options), Spelling(**given(options, SPELLING_OPTIONS))

    data, source = load_data(options, seed, spelling)

    points = cover = None
    skipped = 0
    if getattr(options, "predict", None):
        points, skipped = read_points(options.predict, data.labels, spelling)
        cover = (float(points.min()), float(points.max())) if points.ndim == 1 else None

    if saved:
        _require_same_inputs(stored, data.labels)
        model, origin = saved, f"read from {options.model.name}"
    elif options.file:
        model = default_model(data.x, data.t, cover, **overrides)
        origin = "derived from the data" + (" and your options" if overrides else "")
    else:
        model = sine_model(**overrides)
        origin = "the example's" + (", with your options" if overrides else "")
    if points is not None:
        points = model.basis.inputs(points)

    dropped = f"; {data.dropped:,} more dropped for a missing value" if data.dropped else ""
    about = [
        "Data: " + source + f". Rows: {len(data.t):,}{dropped}.",
        f"Model ({origin}): " + describe_model(model, data.labels),
    ]
    if not options.file and saved is None and not overrides:
        about.append("This beta expects more noise than the data have, so the bands are too wide.")
    if points is not None:
        about += extrapolation_note(points, data.x)
    if skipped:
        about.append(
            f"Not predicted: {skipped:,} of the rows of {options.predict.name}, for lack of x."
        )
    repeatable = given(options, DATA_OPTIONS + SAMPLING_OPTIONS + OTHER_INPUTS)
    for name in {"file", "predict", "claim"} & repeatable.keys():
        repeatable[name] = str(repeatable[name].resolve())
    if "trace" in repeatable:
        repeatable["trace"] = [str(path.resolve()) for path in repeatable["trace"]]
    columns = {"x": data.labels.x, "y": data.labels.t, "x_is_date": data.labels.dates}
    record = {
        "data": {"rows": len(data.t), "dropped": data.dropped, **columns},
        "model_origin": origin,
        "options": repeatable,
    }
    return Setting(model, data, seed, about, points, cover, record)


def _repeat(options: Namespace, stored: dict[str, Any]) -> None:
    """Take from a result.json each option that is not given now."""
    before = stored.get("options")
    before = dict(before) if isinstance(before, dict) else {}
    before["seed"] = stored.get("seed")
    names: tuple[str, ...] = ("seed", *SAMPLING_OPTIONS)
    if options.file:  # other data, perhaps: a claim or a trace would not carry over
        same = options.file.name == Path(str(before.get("file"))).name
        names += DATA_OPTIONS if same else ("x", "y")
    elif options.points is None:
        names += DATA_OPTIONS + OTHER_INPUTS
    # Draws come from a trace or from a sampler, and what is asked for now decides which.
    unwanted: tuple[str, ...] = SAMPLING_OPTIONS if getattr(options, "trace", None) else ()
    unwanted += ("trace", "var", "noise") if given(options, SAMPLING_OPTIONS) else ()
    names = tuple(name for name in names if name not in unwanted)
    # Through the parser, so that a file edited by hand meets the same checks as typed options.
    words = ["run"]
    for name in names:
        option = "--" + name.replace("_", "-")
        for value in np.atleast_1d(before[name]) if before.get(name) is not None else ():
            words.append(str(value) if name == "file" else f"{option}={value}")
    for name, value in given(parse(words), names).items():
        if getattr(options, name, value) is None:
            setattr(options, name, value)


def _require_same_inputs(stored: dict[str, Any], labels: Labels) -> None:
    """A model knows its columns only by position, so other columns would give a wrong fit."""
    data = stored.get("data")
    if not isinstance(data, dict) or not isinstance(data.get("x"), list):
        return
    before, now = ([str(name).casefold() for name in names] for names in (data["x"], labels.x))
    moved = any(name in before and before[i : i + 1] != [name] for i, name in enumerate(now))
    if moved or data.get("x_is_date", list(labels.dates)) != list(labels.dates):
        raise InputError(
            f"the model was made for x = {data['x']}, in that order and of that kind (dates or "
            f"numbers), but now x = {list(labels.x)}"
        )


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
