"""The gallery of the book's figures."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from compare.inputs.tables.table import Labels
from compare.report import figures
from compare.report.document import Notation, Page, Picture, Section
from compare.report.model_words import describe_model
from compare.teaching.gallery import Gallery
from compare.teaching.lecture import Solved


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
    return Picture(name, Notation(caption), partial(draw, numbers))


def _about(solved: Solved, data: str) -> list[str]:
    return [Notation(f"Data: {data}. Model: {describe_model(solved.model, Labels())}")]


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
        "the intercept w_0 and the slope w_1, darker where it is denser. Bottom: lines drawn from "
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
        "After PRML fig. 3.10. The equivalent kernel k(x, x') = beta phi(x)^T S_N phi(x') for "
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
