"""Say what is wrong with the draws of a scale, such as the noise."""

import numpy as np

from analytic.distributions import Distribution
from analytic.validation import Array
from compare.checks.sampling import check_draws

POWERS = {
    0.5: "square root",
    2.0: "square",
    -1.0: "inverse",
    -0.5: "inverse square root",
    -2.0: "inverse square",
}
CHANCE = 4.0  # standard errors


def converted_scale(values: Array, exact: Distribution, ess: float) -> str | None:
    """A sentence, if the draws are right but for giving a scale as another kind of number."""
    for j in range(exact.size, values.shape[2]):
        if values[..., j].min() <= 0:
            continue
        low, high = exact.marginal(j).interval(0.5)
        for power, words in POWERS.items():
            if not low < np.median(values[..., j]) ** power < high:
                continue
            converted = values.copy()
            converted[..., j] **= power
            if check_draws(converted, exact, ess).passed:
                return (
                    f"The draws agree once {exact.names[j]} is replaced by its {words}: an sd, a "
                    "variance and a precision are confused, in the sampler or in the trace's names."
                )
    return None


def wrong_scales(values: Array, exact: Distribution, ess: float) -> list[str]:
    """For draws whose scales fail: which are wrong by themselves, or that none is."""
    scores = exact.standardise(values.reshape(-1, values.shape[2]))
    chance, notes = CHANCE / np.sqrt(ess), []
    for j in range(exact.size, values.shape[2]):
        if abs(scores[:, j].mean()) < chance and abs(scores[:, j].std() - 1) < chance / np.sqrt(2):
            continue
        ours = np.ravel(exact.marginal(j).interval(0.5))
        theirs = np.quantile(values[..., j], [0.25, 0.75])
        notes.append(
            f"The middle half of {exact.names[j]} runs from {theirs[0]:.4g} to {theirs[1]:.4g} in "
            f"the draws, and from {ours[0]:.4g} to {ours[1]:.4g} in the closed form."
        )
    names = " and ".join(exact.names[exact.size :])
    return notes or [
        f"Taken alone, the draws of {names} look right, but not together with the rest. Check that "
        "each draw stands beside its own weights, and that each update uses the latest values."
    ]
