"""The report of `crosscheck run`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from compare.inputs.tables.table import Labels
from compare.report import figures
from compare.report.document import Page, Picture, Section, Table
from compare.report.figures.weights import MARGINALS_SHOWN
from compare.report.model_words import describe_weights, weights_worth_listing
from compare.report.pages.fit import goodness_sections
from compare.report.pages.formulas import model_formulas
from compare.report.pages.parts import WEIGHTS_LISTED, checks_section, number
from compare.report.words import weights_shown

if TYPE_CHECKING:
    from compare.models.checking import ModelComparison
    from compare.studies.comparison import Comparison
    from compare.studies.full_run import RegressionComparison


def comparison_page(
    comparison: "RegressionComparison", labels: Labels, about: Sequence[str]
) -> Page:
    """`about` is the data and the model, in words."""
    model = comparison.fit.posterior.model
    listed = weights_worth_listing(model, WEIGHTS_LISTED)
    sections = [
        predictions_section(comparison, labels),
        Section("Model and data", [*about, _source(comparison)], formulas=model_formulas(model)),
        weights_section(comparison, describe_weights(model, labels), listed),
        checks_section(comparison.findings),
        health_section(comparison),
        *goodness_sections(comparison.fit, labels),
    ]
    return Page(
        "Closed form against sampling", sections, comparison.verdict, comparison.explanation
    )


def predictions_section(
    comparison: "RegressionComparison | ModelComparison", labels: Labels
) -> Section:
    """The exact and the sampled bands over the data."""
    caption = (
        "The predictive mean and both bands over the data, from the closed form and from the "
        "draws. Below, their difference in Monte Carlo errors."
    )
    overlay = Picture("overlay", caption, partial(figures.overlay, comparison, labels))
    return Section("Predictions", pictures=[overlay])


def weights_section(
    comparison: "Comparison", about: Sequence[str], listed: int = WEIGHTS_LISTED
) -> Section:
    """A table of the `listed` weights that are furthest off, and the weights' figures."""
    M, paragraphs = comparison.exact.size, list(about)
    if M > listed:
        paragraphs.append(f"The {listed} of {M} furthest off; result.json has all.")
    which = "the weights"
    if len(comparison.exact.names) > MARGINALS_SHOWN:
        which = "the weights whose means are furthest off,"
    caption = f"Histograms of {which} under their closed-form densities."
    pictures = [Picture("marginals", caption, partial(figures.marginals, comparison))]
    if M > 1:
        caption = "The two most correlated weights: the exact regions over the draws."
        pictures.append(Picture("pair", caption, partial(figures.pair, comparison)))
    caption = (
        "The two covariance matrices, and their difference. Up to 4 Monte Carlo errors are chance."
    )
    pictures.append(Picture("covariances", caption, partial(figures.covariances, comparison)))
    return Section("Weights", paragraphs, _weight_table(comparison, listed), pictures)


def health_section(comparison: "Comparison") -> Section:
    """The trace of the slowest variable, and the effective sizes."""
    caption = "The chains of the slowest variable, and each variable's effective size."
    return Section(
        "Chain health", pictures=[Picture("chains", caption, partial(figures.chains, comparison))]
    )


def _source(comparison: "Comparison") -> str:
    chains, draws, _ = comparison.trace.w.shape
    own = comparison.draws
    if own is None:
        return f"Draws: {chains} x {draws:,} from your trace."
    sentence = (
        f"Draws: {chains} x {draws:,} from {own.backend} on the {own.form} form, seed {own.seed}."
    )
    if own.rotation_spread is not None:
        sentence += f" Its log density matches the textbook form's to {own.rotation_spread:.1g}."
    return sentence


def _weight_table(comparison: "Comparison", listed: int) -> Table:
    exact, side = comparison.exact, comparison.judgement.side
    exact_sd, sampled_sd = np.sqrt(np.diag(exact.cov)), np.sqrt(np.diag(comparison.sampled_cov))
    columns = exact.mean, comparison.sampled_mean, exact_sd, sampled_sd
    # Weights of like size get the same decimals, so that the columns line up.
    scale = exact.scale[: exact.size]
    unit = np.where(scale < 30 * scale.min(), scale.min(), scale)
    rows = []
    for j in weights_shown(comparison, listed):
        values = [number(column[j], unit[j]) for column in columns]
        z = comparison.sampling.weight_z[j]
        off = f"{z:+.1f}" if comparison.health.min_ess else ""
        rows.append((exact.names[j], *values[:2], off, *values[2:]))
    header = ("", f"{side} mean", "Sampled mean", "Off by (MC errors)", f"{side} sd", "Sampled sd")
    return Table(header, rows, numeric=range(1, 6))
