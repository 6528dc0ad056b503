"""What a sampler returns, and how much may be asked of it. This module does not import PyMC."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from analytic.validation import Array, InputError, whole

CHAINS = 4
DRAWS = 10_000
FORMS = ("auto", "textbook", "rotated")

MAX_CHAINS = 4096  # an ensemble sampler has hundreds of walkers
MAX_DRAWS = 2_000_000  # over all chains
MAX_DRAWN_VALUES = 50_000_000  # chains x draws x weights


def check_budget(chains: int, draws: int, M: int) -> None:
    total = whole("chains", chains, 1, MAX_CHAINS) * whole("draws", draws, 1, MAX_DRAWS)
    if total > MAX_DRAWS or total * M > MAX_DRAWN_VALUES:
        raise InputError(
            f"{chains} chains of {draws:,} draws of {M} weights is over the limit of "
            f"{MAX_DRAWS:,} draws or {MAX_DRAWN_VALUES:,} values in all"
        )


def check_seed(seed: int) -> int:
    return whole("seed", seed, 0, 2**63 - 1)


@dataclass(frozen=True, eq=False, repr=False)
class Draws:
    """What `sample` returns: the draws, and how they were made."""

    w: Array  # (chain, draw, M), in the user's coordinates
    beta: Array | None  # (chain, draw), where the noise is unknown
    sampler: str
    backend: str
    form: str
    seed: int
    compile_seconds: float
    sample_seconds: float
    stats: dict[str, Any] = field(default_factory=dict)
    rotation_spread: float | None = None  # of the rotated minus the textbook log density
    problems: tuple[str, ...] = ()  # reasons not to trust these draws, beyond the usual diagnostics

    @property
    def divergences(self) -> int:
        """The number of divergent transitions after tuning."""
        return int(np.sum(self.stats.get("diverging", 0)))

    @property
    def is_chain(self) -> bool:
        """ADVI draws independently from its approximation, so R-hat would say nothing."""
        return self.sampler != "advi"

    @cached_property
    def idata(self) -> Any:
        """The draws as ArviZ's functions take them."""
        import arviz as az

        groups = {"posterior": {"w": self.w}}
        if self.beta is not None:
            groups["posterior"]["beta"] = self.beta
        if self.stats:
            groups["sample_stats"] = self.stats
        dims = {"w": ["weight"]}
        if az.__version__.startswith("0."):
            return az.from_dict(**groups, dims=dims)
        return az.from_dict(groups, dims=dims)

    def __repr__(self) -> str:
        chains, draws, M = self.w.shape
        return f"Draws({chains} x {draws:,} of {M} weights, {self.backend}, {self.form} form)"
