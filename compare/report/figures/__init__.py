"""Each function returns its figure; one that takes an `ax` draws there. None touches pyplot."""

from compare.report.figures.book import (
    basis_functions,
    evidence,
    kernel_map,
    kernel_surface,
    least_squares,
    posterior_curves,
    predictive_density,
    predictive_panels,
    sequential_learning,
)
from compare.report.figures.hyperparameters import funnel_neck, scale_densities
from compare.report.figures.player import player
from compare.report.figures.race_and_ranks import ecdf_differences, race_errors, race_paths
from compare.report.figures.weights import chains, covariances, marginals, pair
from compare.report.overlay import fit_bands, overlay, residuals
from compare.report.style import EXACT, SAMPLED, canvas, render

__all__ = [
    "EXACT",
    "SAMPLED",
    "basis_functions",
    "canvas",
    "chains",
    "covariances",
    "ecdf_differences",
    "evidence",
    "fit_bands",
    "funnel_neck",
    "kernel_map",
    "kernel_surface",
    "least_squares",
    "marginals",
    "overlay",
    "pair",
    "player",
    "posterior_curves",
    "predictive_density",
    "predictive_panels",
    "race_errors",
    "race_paths",
    "render",
    "residuals",
    "scale_densities",
    "sequential_learning",
]
