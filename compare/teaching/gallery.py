"""Every example that `crosscheck figures` shows, solved."""

from dataclasses import dataclass
from typing import Any

from analytic import KnownNoise, Model
from compare.teaching.examples import (
    ALPHA,
    BETA,
    BOOK_ALPHA,
    BOOK_BETA,
    Example,
    book_sine,
    nine_bases,
    sine_model,
    straight_line,
    twelve_bases,
)
from compare.teaching.lecture import EvidenceByCount, Solved, evidence_by_count, solve

KERNEL_POINTS = 204  # four even passes over the example's grid


@dataclass(frozen=True, eq=False)
class Gallery:
    """Each list is one data set at growing sizes."""

    book: list[Solved]
    line: list[Solved]
    worked: list[Solved]
    dense: Solved  # the worked example on many points, for the equivalent kernel
    evidence: EvidenceByCount
    twelve_gaussian: Solved
    twelve_polynomial: Solved


def solve_gallery(sampled: bool, seed: int, saved: Model | None = None, **changes: Any) -> Gallery:
    """Solve the examples in closed form and, if `sampled`, by NUTS.

    `changes` are the arguments of `sine_model`. Their alpha and beta hold for every example, and
    their basis replaces the nine Gaussians. A `saved` model replaces those examples' whole model.
    """
    worked_precisions = _precisions(changes, ALPHA, BETA)
    book_precisions = _precisions(changes, BOOK_ALPHA, BOOK_BETA)
    worked_model = saved or sine_model(**(changes | worked_precisions))
    book_model = saved or sine_model(**(changes | book_precisions))

    def with_model(example: Example, model: Model) -> Solved:
        _, x, t = example
        return solve((model, x, t), sampled, seed)

    def with_prior(example: Example, precisions: dict[str, float]) -> Solved:
        basis = example[0].basis
        return with_model(example, Model(basis, KnownNoise.isotropic(basis.size, **precisions)))

    _, dense_x, dense_t = nine_bases(KERNEL_POINTS, seed)
    dense = solve((worked_model, dense_x, dense_t), sampled=False)  # first: it refuses a misfit
    kind = changes.get("basis", "gaussian")
    if kind == "linear":  # it has no count, but is the polynomial with two terms
        kind = "polynomial"
    _, x, t = nine_bases(20, seed)
    alpha, beta = worked_precisions["alpha"], worked_precisions["beta"]
    return Gallery(
        book=[with_model(book_sine(N, seed), book_model) for N in (1, 2, 4, 25)],
        line=[with_prior(straight_line(N, seed), book_precisions) for N in (0, 1, 2, 20)],
        worked=[with_model(nine_bases(N, seed), worked_model) for N in (1, 2, 5, 20)],
        dense=dense,
        evidence=evidence_by_count(x, t, alpha, beta, basis=kind),
        twelve_gaussian=with_prior(twelve_bases(seed), worked_precisions),
        twelve_polynomial=with_prior(twelve_bases(seed, polynomial=True), worked_precisions),
    )


def _precisions(changes: dict[str, Any], alpha: float, beta: float) -> dict[str, Any]:
    return {"alpha": changes.get("alpha", alpha), "beta": changes.get("beta", beta)}
