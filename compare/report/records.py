"""Results as files for other programs: result.json and predictions.csv."""

import csv
import io
import json
import platform
import sys
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic import model_to_dict
from analytic.validation import Array
from compare.checks.bands import LEVEL
from compare.fit import Fit, extrapolated
from compare.inputs.claims import SCALARS
from compare.inputs.saved import FORMAT
from compare.inputs.tables.dates import as_dates
from compare.inputs.tables.table import Labels
from compare.quantities.problem import Claim

if TYPE_CHECKING:
    from compare.comparison import Comparison

CLOSED_FORM = ("numpy", "scipy", "matplotlib")
SAMPLING = ("pymc", "pytensor", "nutpie", "arviz")


def to_json(record: dict[str, Any], seed: int) -> bytes:
    """A record as a JSON file, with the format, the seed and the libraries' versions."""
    versions = {
        "bayes-crosscheck": _version("bayes-crosscheck"),
        "python": platform.python_version(),
    }
    used = [*CLOSED_FORM, *SAMPLING] if "pymc" in sys.modules else CLOSED_FORM
    versions |= {name: _version(name) for name in used}
    whole = {"format": FORMAT, **record, "seed": seed, "versions": versions}
    # A line for each key. Indenting every number of a matrix would triple the time.
    lines = [
        f" {json.dumps(key)}: {json.dumps(_plain(whole[key]), allow_nan=False)}" for key in whole
    ]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _version(name: str) -> str | None:
    try:
        return version(name)
    except PackageNotFoundError:  # as for a checkout that is not installed
        return None


def _plain(value: Any) -> Any:
    """Lists for arrays, and null for what is not finite, which JSON cannot write."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list) and value and all(type(item) is float for item in value):
        return value if np.isfinite(value).all() else [_plain(item) for item in value]
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def fit_record(fit: Fit) -> dict[str, Any]:
    """The model, the exact posterior and how well it fits, for result.json."""
    posterior, goodness = fit.posterior, fit.goodness
    exact = {"m_N": posterior.m_N, "S_N": posterior.S_N, "log_evidence": posterior.log_evidence}
    if parameters := posterior.distribution.parameters:  # and then S_N is not the covariance
        exact |= parameters | {"cov": posterior.cov}
    record: dict[str, Any] = {"model": model_to_dict(posterior.model), "exact": exact}
    if goodness:
        record["fit"] = {key: getattr(goodness, key) for key in ("sentence", "flaw", "coverage")}
    return record


def comparison_record(comparison: "Comparison") -> dict[str, Any]:
    """The verdict, each check and a summary of the draws, for result.json."""
    chains, draws, _ = comparison.trace.w.shape
    sampled = {
        "mean": comparison.sampled_mean,
        "cov": comparison.sampled_cov,
        "min_ess": comparison.health.min_ess,
        "max_rhat": comparison.health.rhat.max(),
        "divergences": comparison.trace.divergences,
        "chains": chains,
        "draws": draws,
    }
    if comparison.draws:
        sampled |= {key: getattr(comparison.draws, key) for key in ("sampler", "backend", "form")}
    return {
        **verdict_record(comparison),
        "blame": comparison.blame,
        "suspects": comparison.suspects,
        "checks": checks_record(comparison),
        "resolution": comparison.resolution and asdict(comparison.resolution),
        "sampled": sampled,
    }


def claim_record(claim: Claim) -> dict[str, Any]:
    """The user's claim, for result.json; empty if there was none."""
    stored = {key: values.item() if key in SCALARS else values for key, values in claim.items()}
    return {"claim": stored} if claim else {}


def verdict_record(result: "Comparison") -> dict[str, Any]:
    """The verdict and its explanation, as every command's record has them."""
    return {"verdict": result.verdict, "explanation": result.explanation}


FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def predictions_csv(fit: Fit, points: Array, labels: Labels) -> bytes:
    """A row for each point: x, the mean, both bands, and 1 if it lies beyond the data, else 0."""
    curve, observation = fit.posterior.predict(points, noise=False), fit.posterior.predict(points)
    outputs: dict[str, Any] = {"mean": curve.mean}
    for kind, band in (("curve", curve), ("observation", observation)):
        low, high = band.interval(LEVEL)
        outputs[f"{kind}_low_{LEVEL * 100:.0f}"] = low
        outputs[f"{kind}_high_{LEVEL * 100:.0f}"] = high
    outputs["extrapolated"] = extrapolated(points, fit.x).astype(int)

    columns: list[Iterable[Any]] = []
    for values, is_date in zip(points.reshape(len(points), -1).T, labels.dates, strict=True):
        columns.append(as_dates(values) if is_date else values.tolist())
    columns += [values.tolist() for values in outputs.values()]

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*(_heading(name, outputs) for name in labels.x), *outputs])
    writer.writerows(zip(*columns, strict=True))
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII can spare other readers.
    content = text.getvalue()
    return content.encode("ascii" if content.isascii() else "utf-8-sig")


def _heading(name: str, taken: Iterable[str]) -> str:
    if name in taken:
        return f"{name} (x)"
    if name.startswith(FORMULA_STARTS):  # a spreadsheet would run it; an apostrophe keeps it text
        return f"'{name}"
    return name


def extrapolation_note(points: Array, x: Array) -> list[str]:
    """One sentence if any of the points that the user asked for lies beyond the data x."""
    count = int(extrapolated(points, x).sum())
    if count == 0:
        return []
    return [
        f"Beyond the data: {count:,} of the {len(points):,} predictions, marked as extrapolated in "
        "predictions.csv. No band can vouch for the curve where nobody has seen it."
    ]


def checks_record(result: "Comparison") -> list[dict[str, Any]]:
    """What each check found."""
    keys = ("name", "passed", "detail", "statistic", "limit")
    return [{key: getattr(finding, key) for key in keys} for finding in result.findings]
