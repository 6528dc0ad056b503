"""The gallery of the book's figures."""

from functools import partial

from compare.report import figures
from compare.report.document import Page, Picture, Section
from compare.teaching.examples import nine_bases, straight_line, twelve_bases
from compare.teaching.lecture import solve


def gallery_page(sampled: bool, seed: int) -> Page:
    """Samples each example, unless `sampled` is false; the figures are drawn later."""
    line = [solve(straight_line(N, seed), sampled, seed) for N in (0, 1, 2, 20)]
    sine = [solve(nine_bases(N, seed), sampled, seed) for N in (1, 2, 5, 20)]
    dense = solve(nine_bases(204, seed), sampled=False)  # four even passes over the grid

    sections = [
        Section(
            "Learning a line one point at a time",
            pictures=[
                Picture(
                    "3.7-sequential-learning",
                    "After PRML fig. 3.7. Top: the likelihood of the latest point. Middle: the "
                    "posterior over intercept and slope. Bottom: lines drawn from it.",
                    partial(figures.sequential_learning, line),
                ),
            ],
        ),
        Section(
            "Nine Gaussian basis functions",
            pictures=[
                Picture(
                    "3.8-predictive",
                    "After PRML fig. 3.8. The predictive mean and a band of one sd for 1, 2, 5 and "
                    "20 points, with alpha = 0.1 and beta = 9.",
                    partial(figures.predictive_panels, sine),
                ),
                Picture(
                    "3.9-posterior-curves",
                    "After PRML fig. 3.9. Five posterior curves for the same four data sets.",
                    partial(figures.posterior_curves, sine),
                ),
                Picture(
                    "3.10-kernel",
                    "After PRML fig. 3.10. The equivalent kernel for 204 evenly spread points: the "
                    "mean at x is a weighted sum of the targets nearby.",
                    partial(figures.kernel_map, dense),
                ),
                Picture(
                    "3.10-kernel-surface",
                    "The same equivalent kernel as a surface.",
                    partial(figures.kernel_surface, dense),
                ),
                Picture(
                    "evidence",
                    "The log evidence of the 20 points against the number of Gaussians, whose "
                    "width is 0.8 of their spacing.",
                    partial(figures.evidence, sine[-1]),
                ),
            ],
        ),
    ]
    twelve = {"gaussian": "a bias and eleven Gaussians", "polynomial": "a polynomial of degree 11"}
    for kind, name in twelve.items():
        solved = solve(twelve_bases(seed, polynomial=kind == "polynomial"), sampled, seed)
        pictures = [
            Picture(f"twelve-{kind}-{suffix}", caption, partial(draw, solved))
            for suffix, caption, draw in (
                ("basis", f"The basis functions of {name}.", figures.basis_functions),
                (
                    "density",
                    f"The predictive density of {name} from ten points, with five posterior "
                    "curves. Each column is a density in t.",
                    figures.predictive_density,
                ),
                (
                    "least-squares",
                    f"Least squares against the posterior for {name}. With twelve weights for "
                    "ten points, least squares passes through every point, noise and all.",
                    figures.least_squares,
                ),
            )
        ]
        sections.append(Section(f"Twelve weights: {name}", pictures=pictures))
    return Page("Bayesian linear regression: the figures of PRML 3.3", sections)
