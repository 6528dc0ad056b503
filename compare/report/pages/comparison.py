"""The report of `crosscheck run`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from compare.inputs.tables.table import Labels
from compare.report import figures
from compare.report.document import Page, Picture, Section, Table
from compare.report.model_words import describe_weights
from compare.report.pages.fit import goodness_sections
from compare.report.pages.parts import WEIGHTS_LISTED, checks_section, number
from compare.report.words import side_name, weights_shown

if TYPE_CHECKING:
    from compare.studies.comparison import Comparison


def _weight_table(comparison: "Comparison") -> Table:
    target, side = comparison.target, side_name(comparison)
    mean, sd = comparison.sampled_mean, np.sqrt(np.diag(comparison.sampled_cov))
    exact_sd = (
        target.scale / np.sqrt(1 - 2 / target.dof) if target.dof > 2 else np.inf * target.scale
    )
    # Weights of like size get the same decimals, so that the columns line up.
    unit = np.where(target.scale < 30 * target.scale.min(), target.scale.min(), target.scale)
    rows = []
    for j in weights_shown(comparison, WEIGHTS_LISTED):
        values = [number(v[j], unit[j]) for v in (target.m_N, mean, exact_sd, sd)]
        off = f"{comparison.sampling.weight_z[j]:+.1f}" if comparison.sampling else ""
        rows.append((f"w{j}", *values[:2], off, *values[2:]))
    header = ("", f"{side} mean", "Sampled mean", "Off by (MC errors)", f"{side} sd", "Sampled sd")
    return Table(header, rows, numeric=range(1, 6))


def comparison_page(comparison: "Comparison", labels: Labels, about: Sequence[str]) -> Page:
    assert comparison.fit
    chains, draws, M = comparison.trace.w.shape
    own = comparison.draws
    source = f"{own.backend} on the {own.form} form, seed {own.seed}" if own else "your trace"
    drawn = [f"Draws: {chains} x {draws:,} from {source}."]
    if own and own.rotation_spread is not None:
        drawn[0] += f" Its log density matches the textbook form's to {own.rotation_spread:.1g}."

    def picture(name: str, caption: str, *arguments: Any) -> Picture:
        return Picture(name, caption, partial(getattr(figures, name), comparison, *arguments))

    many = M > figures.weights.MARGINALS_SHOWN - 1
    which = "Histograms of the weights" + (" whose means are furthest off," if many else "")
    weights = [picture("marginals", f"{which} under their closed-form densities.")]
    if M > 1:
        weights.append(picture("pair", "The two most correlated weights: ellipses over the draws."))
    weights.append(picture("covariances", "The two covariance matrices, and their difference."))
    overlay = picture(
        "overlay",
        "The predictive mean and both bands over the data, from the closed form and from the "
        "draws. Below, their difference in Monte Carlo errors.",
        labels,
    )
    health = picture(
        "chains", "The chains of the slowest weight, and each weight's effective size."
    )
    listed = [f"The {WEIGHTS_LISTED} of {M} furthest off; result.json has all."]
    listed = describe_weights(comparison.fit.posterior.model, labels) + listed * (
        M > WEIGHTS_LISTED
    )
    sections = [
        Section("Predictions", pictures=[overlay]),
        Section("Model and data", [*about, *drawn]),
        Section("Weights", listed, _weight_table(comparison), weights),
        checks_section(comparison.findings),
        Section("Chain health", pictures=[health]),
        *goodness_sections(comparison.fit, labels),
    ]
    return Page(
        "Closed form against sampling", sections, comparison.verdict, comparison.explanation
    )
