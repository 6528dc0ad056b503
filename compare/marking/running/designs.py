"""Code that takes raw x builds its own design matrix. Find it, and mark the rest against it.

A slip in the basis is then reported once, and any basis will do.
"""

from dataclasses import dataclass, replace

import numpy as np

from analytic.validation import Array
from compare.marking.reading.names import Names
from compare.marking.running.watching import Watched, as_numbers


@dataclass(frozen=True, eq=False)
class Design:
    Phi: Array
    guessed: bool = False
    transposed: bool = False  # as the code holds it


def design_built(
    watched: Watched, x: Array, M: int | None, transposed: bool, names: Names
) -> Design:
    """The design matrix for x. M is None if nothing shows it; a square one may be `transposed`."""
    found = [
        (name, design)
        for name, value in watched.variables()
        if (design := _with_rows(as_numbers(value), len(x), M, transposed))
    ]
    if x.ndim == 2:
        return _from_matrix(x, found, M, names)
    for name, design in found:
        if names.roles(name, ("design", "inputs", "new_inputs")) or _is_basis(name, names):
            return design
    for _, design in found:
        powers = np.vander(x, design.Phi.shape[1])
        if np.allclose(design.Phi, powers) or np.allclose(design.Phi, powers[:, ::-1]):
            return design
    if found and len(x) > 2:
        return replace(found[-1][1], guessed=True)
    return Design(np.vander(x, M or 2, increasing=True), guessed=True)


def _is_basis(name: str, names: Names) -> bool:
    return name.endswith("()") and names.part(name[:-2]) == "basis"


def _with_rows(value: Array | None, N: int, M: int | None, transposed: bool) -> Design | None:
    """`value` as a matrix of N rows and M columns, if it can be one."""
    if value is None or not np.isfinite(value).all():
        return None
    if value.ndim == 1 and N == 1:
        value = value[None]
    if value.ndim != 2:
        return None
    for flip in (transposed, not transposed):
        Phi = value.T if flip else value
        columns = Phi.shape[1]
        if len(Phi) == N and (columns == M if M else columns not in (0, 1, N)):
            return Design(Phi, transposed=flip)
    return None


def _from_matrix(x: Array, found: list[tuple[str, Design]], M: int | None, names: Names) -> Design:
    """x is a matrix. The code uses it as it is, or adds a column of ones at either end."""
    ones = np.ones((len(x), 1))
    first, last = np.hstack([ones, x]), np.hstack([x, ones])
    for _, design in found:
        if np.array_equal(design.Phi, first) or np.array_equal(design.Phi, last):
            return design
    if M == first.shape[1]:
        return Design(first, guessed=True)
    # A Phi that is not x has been transformed, as by standardising. A square `P` need be no Phi.
    named = [design.Phi for name, design in found if names.roles(name, ("design",))]
    transformed = len(x) != M and any(
        Phi.shape == x.shape and not np.allclose(Phi, x) for Phi in named
    )
    return Design(x, guessed=transformed)
