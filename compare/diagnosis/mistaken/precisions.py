"""Misreadings of alpha and beta, which spoil whatever is computed from them."""

from compare.diagnosis.mistaken.search import Made, ways_of
from compare.diagnosis.mistakes import MISTAKES, SD_POWERS

_NAMES = (
    "beta-as-variance",
    "beta-as-sd",
    "alpha-as-variance",
    "alpha-as-sd",
    "alpha-beta-swapped",
    "alpha-ignored",
    "beta-ignored",
)
SENTENCES = {name: MISTAKES[name].sentence for name in _NAMES}
_POWERS = [str(power) for power in SD_POWERS]
WAYS = ways_of(SENTENCES, beta_as_sd=_POWERS, alpha_as_sd=_POWERS)


def misread(alpha: float, beta: float, made: Made) -> tuple[float, float]:
    """The alpha and beta that code with these mistakes has in effect used."""
    if "alpha-beta-swapped" in made:
        alpha, beta = beta, alpha
    return _misread("alpha", alpha, made), _misread("beta", beta, made)


def _misread(name: str, value: float, made: Made) -> float:
    if f"{name}-ignored" in made:
        return 1.0
    if f"{name}-as-variance" in made:
        return 1 / value
    for power in _POWERS:
        if f"{name}-as-sd/{power}" in made:
            return float(value ** float(power))
    return value
