"""How much sampling may be asked for: stated here so that it is checked before PyMC loads."""

from analytic.spec.validation import InputError, whole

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
