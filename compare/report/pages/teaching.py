"""The pages of `crosscheck figures`, `crosscheck samplers` and `crosscheck calibrate`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from compare.inputs.tables.table import Labels
from compare.report import figures
from compare.report.describe import describe_model
from compare.report.document import Page, Picture, Section, Table
from compare.report.pages.regression import checks_section
from compare.teaching.gallery import Gallery, Solved

if TYPE_CHECKING:
    from compare.teaching.race import Entry
if TYPE_CHECKING:
    from compare.comparison import Comparison


def gallery_page(gallery: Gallery) -> Page:
    """The page of `crosscheck figures`. Its pictures are drawn when it is published."""
    sections = [
        Section(
            "Predictions, in the book's look",
            _about(gallery.book[0], "t = sin(2 pi x) with noise of sd 0.2"),
            pictures=_growing_data(gallery.book, "-book"),
        ),
        _line(gallery.line),
        _worked_example(gallery),
        _twelve(gallery.twelve_gaussian, "gaussian", "a bias and eleven Gaussians"),
        _twelve(gallery.twelve_polynomial, "polynomial", "a polynomial of degree 11"),
    ]
    return Page("Bayesian linear regression: the figures of PRML 3.3", sections)


def _picture(name: str, caption: str, draw: Callable[[Any], Any], numbers: Any) -> Picture:
    return Picture(name, caption, partial(draw, numbers))


def _about(solved: Solved, data: str) -> list[str]:
    return [f"Data: {data}. Model: {describe_model(solved.model, Labels())}"]


def _growing_data(stages: Sequence[Solved], suffix: str) -> list[Picture]:
    *first, last = (str(len(solved.t)) for solved in stages)
    bands = (
        "After PRML fig. 3.8. The predictive mean and a band of one sd, for "
        f"{', '.join(first)} and {last} points. Each panel's axes are wide enough for its band."
    )
    curves = "After PRML fig. 3.9. Five posterior curves for the same four data sets."
    return [
        _picture(f"3.8-predictive{suffix}", bands, figures.predictive_panels, stages),
        _picture(f"3.9-posterior-curves{suffix}", curves, figures.posterior_curves, stages),
    ]


def _line(stages: Sequence[Solved]) -> Section:
    caption = (
        "After PRML fig. 3.7. Top: the likelihood of the newest point. Middle: the posterior over "
        "the intercept and the slope, darker where it is denser. Bottom: lines drawn from "
        "it, with the newest point ringed."
    )
    return Section(
        "Learning a line one point at a time",
        _about(stages[0], "t = -0.3 + 0.5 x with noise of sd 0.2"),
        pictures=[
            _picture("3.7-sequential-learning", caption, figures.sequential_learning, stages)
        ],
    )


def _worked_example(gallery: Gallery) -> Section:
    kernel = (
        "After PRML fig. 3.10. The equivalent kernel of eq. 3.62, for "
        f"{len(gallery.dense.t)} evenly spread points: the mean at x is a weighted sum of targets."
    )
    surface = "The same equivalent kernel as a surface."
    evidence = "The log evidence of the 20 points against the number of basis functions."
    if gallery.evidence.basis != "polynomial":
        evidence += " Their width is 0.8 of their spacing."
    pictures = [
        *_growing_data(gallery.worked, ""),
        _picture("3.10-kernel", kernel, figures.kernel_map, gallery.dense),
        _picture("3.10-kernel-surface", surface, figures.kernel_surface, gallery.dense),
        _picture("evidence", evidence, figures.evidence, gallery.evidence),
    ]
    about = _about(gallery.worked[0], "t = sin(2 pi x) with noise of sd 0.1")
    return Section("The worked example", about, pictures=pictures)


def _twelve(solved: Solved, kind: str, name: str) -> Section:
    basis = f"The basis functions of {name}."
    density = (
        f"The predictive density of {name} from ten points, with five posterior curves. Each "
        "column is a density in t."
    )
    least_squares = (
        f"Least squares against the posterior for {name}. With twelve weights for ten points, "
        "least squares passes through every point, noise and all, so it swings when the noise "
        "changes. The prior steadies the posterior mean, at the price of some bias."
    )
    pictures = [
        _picture(f"twelve-{kind}-basis", basis, figures.basis_functions, solved),
        _picture(f"twelve-{kind}-density", density, figures.predictive_density, solved),
        _picture(f"twelve-{kind}-least-squares", least_squares, figures.least_squares, solved),
    ]
    about = _about(solved, "t = sin(2 pi x) with noise of sd 0.1")
    return Section(f"Twelve weights: {name}", about, pictures=pictures)


ERRORS = (
    "Errors of the means and sds against draws and seconds. Seconds include tuning, spread evenly "
    "over a chain's draws; ADVI's all come before its first draw."
)
PATHS = "Each sampler's first draws of the most correlated weights, over the exact ellipses."
ONE_ALONE = (
    "The race always samples the textbook form. For one sampler's full report, or to change the "
    "form, use: crosscheck run --sampler NAME --form textbook (or rotated)."
)
ADVI_MEANS = (
    "ADVI's means can beat those of exact draws, and that is its fault at work. It finds the "
    "centre of a Gaussian posterior (PRML 10.1.2), and the mean of n draws of spread s scatters by "
    "s / sqrt(n). Draws that are too narrow scatter less, until the optimiser's own error takes "
    "over. The error of its sds shows the price."
)
RUNNERS = (
    "Exact draws come straight from the closed form, each independent of the last.",
    "NUTS, the No-U-Turn Sampler, is Hamiltonian Monte Carlo: it follows the gradient of the log "
    "density along a path, and stops before the path turns back.",
    "Metropolis proposes a random step in one weight at a time, and accepts or rejects it.",
    "ADVI, automatic differentiation variational inference, is no Markov chain: it fits a Gaussian "
    "with no correlations by optimisation, and draws from that.",
)


def race_page(entries: Sequence["Entry"], about: Sequence[str]) -> Page:
    """`about` is the data and the model, in words."""
    sections = [
        Section("The samplers", RUNNERS),
        Section("Model and data", about),
        Section("Results", table=_results(entries)),
    ]
    reasons = [
        f"{entry.label}: {entry.comparison.explanation[0]}"
        for entry in entries
        if entry.comparison.verdict != "agree"
    ]
    if reasons:
        sections.append(Section("Why some do not agree", [*reasons, ONE_ALONE]))
    pictures = [Picture("race-errors", ERRORS, partial(figures.race_errors, entries))]
    if entries[0].comparison.exact.size > 1:
        pictures.append(Picture("race-paths", PATHS, partial(figures.race_paths, entries)))
    remarks = [ADVI_MEANS for entry in entries if entry.name == "advi" and entry.too_narrow]
    sections.append(Section("Errors and paths", remarks, pictures=pictures))
    return Page("A race of samplers", sections)


def _results(entries: Sequence["Entry"]) -> Table:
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
    return Table(
        ("Sampler", "Seconds", "Effective draws", "Per second", "Verdict"), rows, (1, 2, 3)
    )


def calibration_page(calibration: "Comparison", about: Sequence[str]) -> Page:
    """`about` is the model, in words."""
    caption = "The ECDF of each quantity's ranks, less the uniform one, in a simultaneous band."
    picture = Picture("calibration", caption, partial(figures.ecdf_differences, calibration))
    sections = [
        Section("Ranks", pictures=[picture]),
        Section("Model", about),
        checks_section(calibration.findings),
    ]
    return Page(
        "Simulation-based calibration", sections, calibration.verdict, calibration.explanation
    )
