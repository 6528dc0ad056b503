"""The reports of `crosscheck run` and `crosscheck fit`, and the sections that other pages share."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from analytic import KnownNoise, NormalGamma
from compare.findings import Finding
from compare.fit import Fit
from compare.inputs.tables.table import Labels
from compare.report import figures
from compare.report.describe import describe_weights, weights_worth_listing
from compare.report.document import Page, Picture, Section, Table
from compare.report.figures.weights import MARGINALS_SHOWN, weights_shown

if TYPE_CHECKING:
    from compare.comparison import Comparison

WEIGHTS_LISTED = 30
_LIKELIHOOD = r"\mathbf{t} \mid \mathbf{w} \sim \mathcal{N}(\Phi \mathbf{w}, \beta^{-1} \mathbf{I})"
# PRML eqs. 3.48 to 3.51, and exercise 3.12.
FORMULAS = {
    KnownNoise: [
        _LIKELIHOOD,
        r"\mathbf{w} \sim \mathcal{N}(m_0, S_0)",
        r"\mathbf{w} \mid \mathbf{t} \sim \mathcal{N}(m_N, S_N)",
        r"S_N^{-1} = S_0^{-1} + \beta \Phi^T \Phi",
        r"m_N = S_N (S_0^{-1} m_0 + \beta \Phi^T \mathbf{t})",
    ],
    NormalGamma: [
        _LIKELIHOOD,
        r"\mathbf{w} \mid \beta \sim \mathcal{N}(m_0, \beta^{-1} S_0), \quad "
        r"\beta \sim \text{Gamma}(a_0, b_0)",
        r"\mathbf{w} \mid \beta, \mathbf{t} \sim \mathcal{N}(m_N, \beta^{-1} S_N), \quad "
        r"\beta \mid \mathbf{t} \sim \text{Gamma}(a_N, b_N)",
        r"S_N^{-1} = S_0^{-1} + \Phi^T \Phi",
        r"m_N = S_N (S_0^{-1} m_0 + \Phi^T \mathbf{t})",
        r"a_N = a_0 + N / 2",
        r"b_N = b_0 + (\mathbf{t}^T \mathbf{t} + m_0^T S_0^{-1} m_0 - m_N^T S_N^{-1} m_N) / 2",
    ],
}


def comparison_page(comparison: "Comparison", labels: Labels, about: Sequence[str]) -> Page:
    """`about` is the data and the model, in words."""
    model = comparison.fit.posterior.model
    listed = weights_worth_listing(model, WEIGHTS_LISTED)
    sections = [
        predictions_section(comparison, labels),
        Section(
            "Model and data", [*about, _source(comparison)], formulas=FORMULAS[type(model.prior)]
        ),
        weights_section(comparison, describe_weights(model, labels), listed),
        checks_section(comparison.findings),
        health_section(comparison),
        *goodness_sections(comparison.fit, labels),
    ]
    return Page(
        "Closed form against sampling", sections, comparison.verdict, comparison.explanation
    )


def predictions_section(comparison: "Comparison", labels: Labels) -> Section:
    """The exact and the sampled bands over the data."""
    caption = (
        "The predictive mean and both bands over the data, from the closed form and from the "
        "draws. Below, their difference as a z-score: over its Monte Carlo standard error."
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
    caption = "The two covariance matrices, and their difference as a z-score. Up to 4 is chance."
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
    exact, side = comparison.exact, comparison.side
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
    header = ("", f"{side} mean", "Sampled mean", "z-score", f"{side} sd", "Sampled sd")
    return Table(header, rows, numeric=range(1, 6))


def goodness_sections(fit: Fit, labels: Labels) -> list[Section]:
    """The section on whether the model fits; none if there are no data."""
    if not fit.goodness:
        return []
    rows = [(f"{level:.0%}", f"{share:.0%}") for level, share in fit.goodness.coverage.items()]
    table = Table(("New-observation band", "Held-out points inside"), rows, numeric=[1])
    caption = "Each point's residual when it is left out. About 95% should lie in the band."
    picture = Picture("residuals", caption, partial(figures.residuals, fit, labels))
    return [Section("Does the model fit?", [fit.goodness.sentence], table, [picture])]


def _exact_weights_section(fit: Fit, labels: Labels) -> Section:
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
        Section("Model and data", about, formulas=FORMULAS[type(fit.posterior.model.prior)]),
        _exact_weights_section(fit, labels),
        *goodness_sections(fit, labels),
    ]
    return Page("The closed-form fit", sections)


def number(value: float, scale: float) -> str:
    """Enough digits to show a hundredth of `scale`."""
    if not np.isfinite(value + scale) or scale <= 0:
        return f"{value:.4g}"
    if 1e-3 <= scale and abs(value) < 1e7:
        return f"{value:z.{max(2 - int(np.floor(np.log10(scale))), 0)}f}"
    return f"{value:.{int(np.clip(np.log10(max(abs(value) / scale, 1)) + 3, 3, 8))}g}"


def checks_section(findings: Sequence[Finding]) -> Section:
    """A table with a row for each check."""
    rows = [(finding.name, finding.status, finding.detail) for finding in findings]
    return Section("Checks", table=Table(("Check", "Result", "Detail"), rows))
