"""Which of a trace's variables are the weights, and which is the noise. Names decide."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from analytic.validation import Array, InputError
from compare.checks.chains import YOUR_SAMPLER, Advice
from compare.inputs.variables import UNNAMED, Variables, as_variables, read_variables
from mcmc.draws import Draws, check_budget

Names = str | Sequence[str] | None
Noise = tuple[str, str] | None

POWERS = {"sd": -2, "variance": -1, "precision": 1}  # that turn each kind into beta
NOISE_NAMES = {
    "sd": ("sigma", "\u03c3", "sd", "noise_sd", "noise_std", "sigma_y", "sigma_obs", "y_sigma"),
    "variance": (
        "sigma2",
        "sigma_2",
        "sigma_sq",
        "sigmasq",
        "\u03c32",
        "noise_var",
        "noise_variance",
    ),
    "precision": ("precision", "noise_precision"),
}
KINDS = {name: kind for kind, names in NOISE_NAMES.items() for name in names}
INTERCEPTS = ("alpha", "\u03b1", "a", "intercept", "b0", "beta0", "beta_0")
MIRRORED = 1e-4  # in sds; single precision keeps to that
ASK = "Say which with --noise NAME=KIND, where KIND is sd, variance or precision"


@dataclass(frozen=True, eq=False)
class Trace:
    """Draws, ready for the checks.

    Attributes:
        w: the weights, shape (chain, draw, M).
        hyperparameters: the variables that go with them, such as beta: shape (chain, draw, K).
        divergences: the number of divergent transitions.
        is_chain: False for independent draws, which get no R-hat.
        reading: how the variables were read, in words.
        unread: the names of the variables that were left out.
        problems: any reasons not to trust the draws, beyond the usual diagnostics.
        advice: what can be done about unhealthy chains.
    """

    w: Array
    hyperparameters: Array = field(default_factory=lambda: np.empty(0))
    divergences: int = 0
    is_chain: bool = True
    reading: str = ""
    unread: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    advice: Advice = YOUR_SAMPLER

    @cached_property
    def values(self) -> Array:
        """Weights, then hyperparameters: shape (chain, draw, M + K)."""
        if not self.hyperparameters.size:
            return self.w
        return np.dstack([self.w, self.hyperparameters])

    @property
    def beta(self) -> Array | None:
        """The noise precision, shape (chain, draw), if it was sampled."""
        return self.values[..., -1] if self.hyperparameters.size else None


def read_trace(
    paths: Sequence[str | Path], size: int | None = None, var: Names = None, noise: Noise = None
) -> Trace:
    """Read the chains of all the files, together.

    Args:
        paths: ArviZ NetCDF (.nc), CmdStan CSV, or .npy files of shape (chain, draw, M).
        size: M, which helps to find the weights.
        var: the name of the weights, or several names to be joined in this order.
        noise: the noise's name and kind, as in ("sigma", "sd"), if its name does not say.

    Raises:
        InputError: if a file cannot be read, or the names leave a doubt.
    """
    return as_trace(read_variables(paths), size, var, noise)


def as_trace(
    source: Any, size: int | None = None, var: Names = None, noise: Noise = None, noisy: bool = True
) -> Trace:
    """As `read_trace`, from anything that `as_variables` takes. `noisy`: is the noise wanted?"""
    variables = as_variables(source)
    names = _weight_names(
        variables, size, [var] if isinstance(var, str) else list(var or ()), noise
    )
    w = _weights(variables, names, size)
    others = [name for name in variables.shapes if name not in names]
    reading = f"Read as the weights: {', then '.join(names)}."
    if noise and not noisy:
        raise InputError(f"there is no unknown noise in this model to check {noise[0]!r} against")

    found = _find_noise(variables, others) if noisy and noise is None else noise
    beta = np.empty(0)
    if found:
        beta = _precision(variables, others, found)
        reading += f" As the noise {found[1]}: {found[0]}."
        others.remove(found[0])
    elif not noisy:
        reading += _ignored_noise(variables, others)
    if list(variables.shapes) == [UNNAMED]:
        reading = ""
    return Trace(w, beta, variables.divergences, reading=reading, unread=tuple(others))


def _weight_names(
    variables: Variables, size: int | None, var: list[str], noise: Noise
) -> list[str]:
    if len(set(var)) < len(var):
        raise InputError("--var names the same variable twice")
    if var or "w" in variables.sizes:
        return var or ["w"]
    sizes = {
        name: count
        for name, count in variables.sizes.items()
        if not (count == 1 and name.lower() in KINDS) and name != (noise or [None])[0]
    }
    fitting = [name for name in sizes if sizes[name] == size]
    if len(fitting) == 1:
        return fitting
    if len(sizes) == 1 and size is None:
        return list(sizes)
    # As in alpha + beta * x. Every basis has its constant first.
    intercepts = [name for name in sizes if name.lower() in INTERCEPTS and sizes[name] == 1]
    slopes = [name for name in sizes if name not in intercepts]
    if len(intercepts) == len(slopes) == 1 and size in (None, sum(sizes.values())):
        return intercepts + slopes
    listing = ", ".join(f"{name} ({count})" for name, count in list(variables.sizes.items())[:40])
    raise InputError(
        f"there is no variable 'w', and the names do not say which are the {size or ''} weights. "
        f"Name them in order, with --var for each, from: {listing}"
    )


def _weights(variables: Variables, names: list[str], size: int | None) -> Array:
    expected = f"expected a trace of shape (chain, draw, {size or 'M'})"
    for name in set(names) & variables.shapes.keys():
        shape = variables.whole_shape(name)
        if len(shape) == 2 and len(variables.shapes) == 1 and size != 1 and name == UNNAMED:
            raise InputError(
                f"{expected}, but it has shape {shape}. Keep chains or walkers apart, on the "
                "first axis; one chain alone needs a first axis of length 1"
            )
        if 0 in shape or (shape[0] > 64 and shape[0] > 20 * shape[1]):
            raise InputError(f"{expected}, but {name!r} has shape {shape}. Are the axes swapped?")
    w = np.dstack([variables.values(name) for name in names])
    if w.shape[2] != (size or w.shape[2]):
        raise InputError(f"{expected}, but {', '.join(names)} has shape {w.shape}")
    check_budget(*w.shape)
    return w


def _ignored_noise(variables: Variables, others: list[str]) -> str:
    """A sampler that learns the noise has another posterior than a model that fixes it."""
    for name in others:
        if name.lower() in KINDS and variables.sizes[name] == 1:
            return (
                f" The trace also has {name}, but here the noise is fixed: if {name} was sampled, "
                "the two are different models."
            )
    return ""


def _find_noise(variables: Variables, others: list[str]) -> Noise:
    scalars = [name for name in others if variables.sizes[name] == 1]
    found = [(name, KINDS[name.lower()]) for name in scalars if name.lower() in KINDS]
    if "beta" in scalars:  # the book's precision, but most people's slope
        if not found and (len(scalars) > 1 or variables.values("beta").min() <= 0):
            raise InputError(
                f"the trace's 'beta' may be a slope, and its scalars are {scalars}. Is one the "
                f"noise? {ASK}"
            )
        found.append(("beta", "precision"))
    # A variable and its square or its inverse are one and the same.
    with np.errstate(all="ignore"):
        betas = [variables.values(name) ** POWERS[kind] for name, kind in found]
    if not all(np.allclose(beta, betas[0], rtol=1e-3, atol=0) for beta in betas[1:]):
        raise InputError(f"the noise could be {' or '.join(name for name, _ in found)}. {ASK}")
    return next(iter(found), None)


def _precision(variables: Variables, others: list[str], noise: tuple[str, str]) -> Array:
    if isinstance(noise, str) or len(noise) != 2 or noise[1] not in POWERS:
        raise InputError(f"noise must be a name and a kind ({', '.join(POWERS)}), not {noise!r}")
    name, kind = noise
    if name not in others or variables.sizes[name] != 1:
        raise InputError(
            f"the noise must be a scalar that is no weight, and {name!r} is not; the others are "
            f"{others[:40]}"
        )
    values = variables.values(name)
    if values.min() <= 0:
        raise InputError(
            f"the trace's {name!r} is read as the noise {kind}, but is not always positive"
        )
    return values ** POWERS[kind]


def to_trace(source: Any, size: int, var: Names, noise: Noise, noisy: bool) -> Trace:
    """As `as_trace`, and also from a `Trace` or the result of `mcmc.sample`."""
    if isinstance(source, Draws):
        source = _our_trace(source)
    if not isinstance(source, Trace):
        return one_of_each_pair(as_trace(source, size, var, noise, noisy))
    if source.w.shape[2] != size:
        return as_trace(source.w, size)  # which refuses it
    if source.hyperparameters.size and not noisy:
        return replace(source, hyperparameters=np.empty(0), unread=(*source.unread, "beta"))
    return source


def one_of_each_pair(trace: Trace) -> Trace:
    """If every draw has its mirror image, half of them: a mirror image tells nothing new."""
    chains, length, M = trace.w.shape
    n = chains * length
    place = trace.w.reshape(n, M) @ np.cos(np.arange(M))
    place -= place.mean()
    order = np.argsort(place)
    pairs = np.column_stack([order[: n // 2], order[::-1][: n // 2]])
    is_mirrored = np.abs(place[pairs].sum(axis=1)).max(initial=0) < MIRRORED * place.std()
    if not is_mirrored or len(np.unique(place)) < 0.9 * n:  # few values balance by accident
        return trace
    pairs = pairs[np.argsort(pairs.min(axis=1))]
    kept = pairs[np.arange(len(pairs)), np.random.default_rng(0).integers(2, size=len(pairs))]
    w, hyperparameters = np.split(trace.values.reshape(n, -1)[None, kept], [M], axis=2)
    reading = f"{trace.reading} The draws come in antithetic pairs, so one of each is checked."
    return replace(trace, w=w, hyperparameters=hyperparameters, reading=reading.strip())


def _our_trace(draws: Draws) -> Trace:
    if draws.form == "textbook":
        remedy = "sample the rotated form (--form rotated)"
    elif draws.sampler != "nuts":
        remedy = "use NUTS (--sampler nuts)"
    else:
        remedy = "give a prior that is less vague, and nearer to the data"
    return Trace(
        w=draws.w,
        hyperparameters=np.empty(0) if draws.beta is None else draws.beta,
        divergences=draws.divergences,
        is_chain=draws.is_chain,
        problems=draws.problems,
        advice=Advice(ours=True, remedy=remedy),
    )
