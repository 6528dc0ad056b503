"""The report of `crosscheck model`, and its result.json."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from compare.comparison import Comparison
from compare.inputs.tables.table import Labels
from compare.models.exact import ExactPosterior
from compare.models.regression import describe
from compare.report import figures
from compare.report.document import Page, Picture, Section, Table
from compare.report.pages.regression import (
    checks_section,
    health_section,
    number,
    predictions_section,
    weights_section,
)
from compare.report.records import checks_record, claim_record, comparison_record, verdict_record

TITLE = "Your model: exact against sampled"


def model_page(result: Comparison, posterior: ExactPosterior, about: Sequence[str]) -> Page:
    about = [*about, _exact_words(posterior)]
    if result.checked is None:
        sections = [Section("Model and data", about), checks_section(result.findings)]
        return Page(TITLE, sections, result.verdict, result.explanation)

    chains, draws, _ = result.trace.w.shape
    sections = []
    if result.fit is not None:
        sections.append(predictions_section(result, Labels(t=result.fit.name)))
    sections.append(
        Section(
            "Model and data", [*about, f"Draws: {chains} x {draws:,} from {result.details.source}."]
        )
    )
    if posterior.regression.K:
        sections.append(_hyperparameters_section(result))
    sections += [
        weights_section(result, []),
        checks_section(result.findings),
        health_section(result),
    ]
    return Page(TITLE, sections, result.verdict, result.explanation)


def _exact_words(posterior: ExactPosterior) -> str:
    regression = posterior.regression
    sentence = "The posterior is Gaussian, and is found in closed form."
    if regression.K:
        hyperparameters = " and ".join(regression.labels[regression.M :])
        sentence = (
            f"The weights are Gaussian given {hyperparameters}. The integral over that takes "
            f"{len(posterior.quadrature.u):,} nodes, and errs by under {posterior.error:.0e} sd."
        )
    if posterior.log_evidence is not None:
        sentence += f" The log evidence is {posterior.log_evidence:.6g}."
    return sentence


def _hyperparameters_section(result: Comparison) -> Section:
    exact, rows = result.exact, []
    for j in range(exact.size, len(exact.names)):
        marginal, draws = exact.marginal(j), result.trace.values[..., j]
        cell = partial(number, scale=float(marginal.scale))
        intervals = np.array([marginal.interval(0.95), np.quantile(draws, [0.025, 0.975])])
        spans = [f"{cell(low)} to {cell(high)}" for low, high in intervals]
        rows.append((exact.names[j], cell(exact.mean[j]), cell(draws.mean()), *spans))
    header = ("", "Exact mean", "Sampled mean", "Exact 95% interval", "Sampled 95% interval")
    caption = "Each hyperparameter's exact density over the histogram of its draws."
    pictures = [Picture("hyperparameters", caption, partial(figures.scale_densities, result))]
    if result.details.funnel:
        caption = "A funnel: where the hyperparameter is extreme, the weights have little room."
        pictures.append(
            Picture("funnel", caption, partial(figures.funnel_neck, result.details.funnel))
        )
    return Section(
        "Hyperparameters", table=Table(header, rows, numeric=range(1, 5)), pictures=pictures
    )


def model_record(result: Comparison, posterior: ExactPosterior) -> dict[str, Any]:
    distribution = posterior.distribution
    exact = {
        "names": distribution.names,
        "mean": distribution.mean,
        "sd": distribution.sd,
        "cov": distribution.cov,
        "log_evidence": posterior.log_evidence,
        "error": posterior.error,
    }
    if result.checked is None:
        record = verdict_record(result) | {"blame": result.blame, "suspects": result.suspects}
        record["checks"] = checks_record(result)
    else:
        record = comparison_record(result)
        record["sampled"]["names"] = result.exact.names[: result.exact.size]
    record |= {"different_models": result.details.different_models, **claim_record(result.claim)}
    return record | {"read_as": describe(posterior.regression), "posterior": exact}
