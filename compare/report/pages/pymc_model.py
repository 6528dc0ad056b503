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


def model_page(result: Comparison, posterior: ExactPosterior, about: Sequence[str]) -> Page:
    about = [*about, _exact_words(posterior)]
    if result.checked is None:
        sections = [Section("Model and data", about), checks_section(result.findings)]
        return Page("Your model", sections, result.verdict, result.explanation)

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
        sections.append(_hyperparameters_section(result, posterior))
    if posterior.regression.M:
        sections.append(weights_section(result, []))
    sections += [checks_section(result.findings), health_section(result)]
    title = f"Your model: {result.side.lower()} against sampled"
    return Page(title, sections, result.verdict, result.explanation)


def _exact_words(posterior: ExactPosterior) -> str:
    regression = posterior.regression
    sentence = "The posterior is Gaussian, and is found in closed form."
    if regression.K:
        hyperparameters = ", ".join(regression.labels[regression.M :])
        sentence = (
            f"The integral over {hyperparameters} takes {len(posterior.quadrature.u):,} nodes, and "
            f"any weights are Gaussian at each. The answer is {posterior.accuracy}."
        )
    if posterior.log_evidence is not None:
        sentence += f" The log evidence is {posterior.log_evidence:.6g}."
    return sentence


def _hyperparameters_section(result: Comparison, posterior: ExactPosterior) -> Section:
    exact, regression, side, rows = result.exact, posterior.regression, result.side, []
    top_level = [one.labels[0] for one in regression.weights if len(one.labels) == 1]
    first = len(exact.names) - regression.K
    for j in [
        *range(first, len(exact.names)),
        *(j for j in range(first) if exact.names[j] in top_level),
    ]:
        marginal, draws = exact.marginal(j), result.trace.values[..., j]
        cell = partial(number, scale=float(marginal.scale))
        intervals = np.array([marginal.interval(0.95), np.quantile(draws, [0.025, 0.975])])
        spans = [f"{cell(low)} to {cell(high)}" for low, high in intervals]
        rows.append((exact.names[j], cell(exact.mean[j]), cell(draws.mean()), *spans))
    header = ("", f"{side} mean", "Sampled mean", f"{side} 95% interval", "Sampled 95% interval")
    caption = f"Each hyperparameter's {side.lower()} density over the histogram of its draws."
    pictures = [Picture("scales", caption, partial(figures.scale_densities, result))]
    if result.details.funnel:
        caption = "A funnel: where the hyperparameter is extreme, the weights have little room."
        pictures.append(
            Picture(
                "funnel", caption, partial(figures.funnel_neck, result.details.funnel, side=side)
            )
        )
    return Section(
        "Hyperparameters and top-level effects",
        table=Table(header, rows, numeric=range(1, 5)),
        pictures=pictures,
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
        "is_exact": posterior.is_exact,
    }
    if result.checked is None:
        record = verdict_record(result) | {"blame": result.blame, "suspects": result.suspects}
        record["checks"] = checks_record(result)
    else:
        record = comparison_record(result)
        record["sampled"]["names"] = result.exact.names[: result.exact.size]
    record |= {"different_models": result.details.different_models, **claim_record(result.claim)}
    return record | {"read_as": describe(posterior.regression), "posterior": exact}
