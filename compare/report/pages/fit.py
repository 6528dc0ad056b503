"""The report of `crosscheck fit`."""

from collections.abc import Sequence
from functools import partial

from compare.inputs.tables.table import Labels
from compare.report import figures
from compare.report.document import Page, Picture, Section, Table
from compare.report.model_words import describe_weights, weights_worth_listing
from compare.report.pages.formulas import model_formulas
from compare.report.pages.parts import WEIGHTS_LISTED, number
from compare.studies.fitting import Fit


def goodness_sections(fit: Fit, labels: Labels) -> list[Section]:
    """The section on whether the model fits; none if there are no data."""
    if not fit.goodness:
        return []
    rows = [(f"{level:.0%}", f"{share:.0%}") for level, share in fit.goodness.coverage.items()]
    table = Table(("New-observation band", "Held-out points inside"), rows, numeric=[1])
    caption = "Each point's residual when it is left out. About 95% should lie in the band."
    picture = Picture("residuals", caption, partial(figures.residuals, fit, labels))
    return [Section("Does the model fit?", [fit.goodness.sentence], table, [picture])]


def _weights_section(fit: Fit, labels: Labels) -> Section:
    posterior, weights = fit.posterior, fit.posterior.weights
    M, listed = len(weights.mean), weights_worth_listing(posterior.model, WEIGHTS_LISTED)
    rows = [
        (f"w{j}", number(mean, sd), number(sd, sd))
        for j, (mean, sd) in enumerate(zip(weights.mean[:listed], weights.sd[:listed], strict=True))
    ]
    summary = [
        f"Log evidence {posterior.log_evidence:.6g}; noise sd {posterior.noise_variance**0.5:.4g}.",
        *describe_weights(posterior.model, labels),
    ]
    if listed < M:
        summary.append(f"The first {listed} of {M}; result.json has all.")
    return Section("Weights", summary, Table(("", "Mean", "sd"), rows, numeric=(1, 2)))


def fit_page(fit: Fit, labels: Labels, about: Sequence[str]) -> Page:
    """`about` is the data and the model, in words."""
    caption = "The predictive mean, the curve band and the new-observation band over the data."
    picture = Picture("bands", caption, partial(figures.fit_bands, fit.in_detail(), labels))
    sections = [
        Section("Predictions", pictures=[picture]),
        Section("Model and data", about, formulas=model_formulas(fit.posterior.model)),
        _weights_section(fit, labels),
        *goodness_sections(fit, labels),
    ]
    return Page("The closed-form fit", sections)
