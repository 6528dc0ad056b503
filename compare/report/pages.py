"""What each result says: the sections of its report."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from compare.checks.finding import Finding
from compare.inputs.table import Labels
from compare.report import figures
from compare.report.document import Page, Picture, Section, Table
from compare.report.html import fragment
from compare.report.words import describe_weights, side_name, weights_shown
from compare.studies.fitting import Fit

if TYPE_CHECKING:
    from compare.studies.calibration import Calibration
    from compare.studies.comparison import Comparison
    from compare.studies.race import Entry
    from compare.studies.solution import SolutionReport

WEIGHTS_LISTED = 30


def _number(value: float, scale: float) -> str:
    """Enough digits to show a hundredth of `scale`."""
    if not np.isfinite(scale) or scale <= 0:
        return f"{value:.4g}"
    if 1e-3 <= scale and abs(value) < 1e7:
        return f"{value:z.{max(2 - int(np.floor(np.log10(scale))), 0)}f}"
    return f"{value:.{int(np.clip(np.log10(max(abs(value) / scale, 1)) + 3, 3, 8))}g}"


def _checks(findings: Sequence[Finding]) -> Section:
    rows = [(finding.name, finding.status, finding.detail) for finding in findings]
    return Section("Checks", table=Table(("Check", "Result", "Detail"), rows))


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
        values = [_number(v[j], unit[j]) for v in (target.m_N, mean, exact_sd, sd)]
        off = f"{comparison.sampling.weight_z[j]:+.1f}" if comparison.sampling else ""
        rows.append((f"w{j}", *values[:2], off, *values[2:]))
    header = ("", f"{side} mean", "Sampled mean", "Off by (MC errors)", f"{side} sd", "Sampled sd")
    return Table(header, rows, numeric=range(1, 6))


def _goodness(fit: Fit, labels: Labels) -> list[Section]:
    if not fit.goodness:
        return []
    rows = [(f"{level:.0%}", f"{share:.0%}") for level, share in fit.goodness.coverage.items()]
    table = Table(("New-observation band", "Held-out points inside"), rows, numeric=[1])
    caption = "Each point's residual when it is left out. About 95% should lie in the band."
    picture = Picture("residuals", caption, partial(figures.residuals, fit, labels))
    return [Section("Does the model fit?", [fit.goodness.sentence], table, [picture])]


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
        _checks(comparison.findings),
        Section("Chain health", pictures=[health]),
        *_goodness(comparison.fit, labels),
    ]
    return Page(
        "Closed form against sampling", sections, comparison.verdict, comparison.explanation
    )


def fit_page(fit: Fit, labels: Labels, about: Sequence[str]) -> Page:
    posterior, weights = fit.posterior, fit.posterior.weights
    rows = [
        (f"w{j}", _number(mean, sd), _number(sd, sd))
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
        *_goodness(fit, labels),
    ]
    return Page("The closed-form fit", sections)


def solution_page(report: "SolutionReport", name: str) -> Page:
    rows = []
    for mark in report.marks:
        named = [suspect.name for suspect in mark.suspects if suspect in report.suspects]
        digits = "" if mark.digits is None else f"{mark.digits:.0f}"
        size = "{} x {}".format(*mark.exercise.Phi.shape)
        rows.append(
            (mark.exercise.name, size, mark.outcome, digits, ", ".join(named) or mark.detail)
        )
    table = Table(("Problem", "N x M", "Result", "Digits", "Why"), rows, numeric=(1, 3))
    return Page(name, [Section(name, table=table)], report.verdict, report.explanation)


def calibration_page(calibration: "Calibration", about: Sequence[str]) -> Page:
    caption = "The ECDF of each quantity's ranks, less the uniform one, in a simultaneous band."
    picture = Picture("calibration", caption, partial(figures.ecdf_differences, calibration))
    sections = [
        Section("Ranks", pictures=[picture]),
        Section("Model", about),
        _checks(calibration.findings),
    ]
    return Page(
        "Simulation-based calibration", sections, calibration.verdict, calibration.explanation
    )


def race_page(entries: Sequence["Entry"], about: Sequence[str]) -> Page:
    rows = [
        (
            entry.label,
            f"{entry.seconds:.2g}",
            f"{entry.comparison.health.min_ess:,.0f}",
            f"{entry.ess_per_second:,.0f}",
            entry.comparison.verdict,
        )
        for entry in entries
    ]
    table = Table(("Sampler", "Seconds", "Effective draws", "A second", "Verdict"), rows, (1, 2, 3))
    why = [
        f"{entry.label}: {entry.comparison.explanation[0].split(' Run them')[0]}"
        for entry in entries
        if entry.comparison.verdict != "agree"
    ]
    errors = (
        "Errors of the means and sds against draws and seconds. Seconds include tuning, spread "
        "evenly over a chain's draws; ADVI's all come before its first draw."
    )
    pictures = [Picture("race-errors", errors, partial(figures.race_errors, entries))]
    if len(entries[0].comparison.target.m_N) > 1:
        paths = (
            "Each sampler's first draws of the most correlated weights, over the exact ellipses."
        )
        pictures.append(Picture("race-paths", paths, partial(figures.race_paths, entries)))
    sections = [
        Section("Model and data", about),
        Section("Results", table=table),
        *([Section("Why some do not agree", why)] if why else []),
        Section("Errors and paths", pictures=pictures),
    ]
    return Page("A race of samplers", sections)


def notebook_summary(result: "Comparison | SolutionReport") -> str:
    if hasattr(result, "marks"):
        return fragment(solution_page(result, ""))  # type: ignore[arg-type]
    return fragment(Page("", [_checks(result.findings)], result.verdict, result.explanation))
