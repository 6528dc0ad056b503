"""The report of `crosscheck fit`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from compare.inputs.tables.table import Labels
from compare.report import figures
from compare.report.document import Page, Picture, Section, Table
from compare.report.model_words import describe_weights
from compare.report.pages.parts import WEIGHTS_LISTED, number
from compare.studies.fitting import Fit

if TYPE_CHECKING:
    pass


def goodness_sections(fit: Fit, labels: Labels) -> list[Section]:
    if not fit.goodness:
        return []
    rows = [(f"{level:.0%}", f"{share:.0%}") for level, share in fit.goodness.coverage.items()]
    table = Table(("New-observation band", "Held-out points inside"), rows, numeric=[1])
    caption = "Each point's residual when it is left out. About 95% should lie in the band."
    picture = Picture("residuals", caption, partial(figures.residuals, fit, labels))
    return [Section("Does the model fit?", [fit.goodness.sentence], table, [picture])]


def fit_page(fit: Fit, labels: Labels, about: Sequence[str]) -> Page:
    posterior, weights = fit.posterior, fit.posterior.weights
    rows = [
        (f"w{j}", number(mean, sd), number(sd, sd))
        for j, (mean, sd) in enumerate(zip(weights.mean[:WEIGHTS_LISTED], weights.sd, strict=False))
    ]
    summary = [
        f"Log evidence {posterior.log_evidence:.6g}; noise sd {posterior.noise_variance**0.5:.4g}."
    ]
    summary += describe_weights(posterior.model, labels)
    if len(weights.mean) > WEIGHTS_LISTED:
        summary.append(f"The first {WEIGHTS_LISTED} of {len(weights.mean)}; result.json has all.")
    caption = "The predictive mean, the curve band and the new-observation band over the data."
    picture = Picture("bands", caption, partial(figures.fit_bands, fit, labels))
    sections = [
        Section("Predictions", pictures=[picture]),
        Section("Model and data", about),
        Section("Weights", summary, Table(("", "Mean", "sd"), rows, numeric=(1, 2))),
        *goodness_sections(fit, labels),
    ]
    return Page("The closed-form fit", sections)
