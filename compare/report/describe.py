"""A model in words."""

import numpy as np

from analytic import GaussianBasis, KnownNoise, LinearBasis, Model, PolynomialBasis
from analytic.basis import Basis, LocalBasis
from analytic.prior import Prior
from compare.inputs.tables.dates import as_dates
from compare.inputs.tables.table import Labels

MOST_NAMED = 30
MANY_CENTRES = 15


def describe_model(model: Model, labels: Labels) -> str:
    """Two sentences: the basis functions, then the noise and the prior."""
    *others, last = _basis_parts(model.basis, labels)
    listing = f"{', '.join(others)} and {last}" if others else last
    return f"{listing[0].upper()}{listing[1:]}. {_prior_words(model.prior)}."


def _basis_parts(basis: Basis, labels: Labels) -> list[str]:
    if isinstance(basis, PolynomialBasis):
        return [f"a polynomial of degree {basis.degree}"]
    if not isinstance(basis, LocalBasis | LinearBasis):
        return [f"{basis.size} basis functions of your own"]
    parts = ["an intercept"] if basis.bias else []
    if isinstance(basis, LinearBasis):
        inputs, centred = labels.x[0], " less its mean"
        if len(labels.x) > 1:
            inputs, centred = f"each of {', '.join(labels.x)}", ", each less its mean"
        return [*parts, f"a slope for {inputs}{'' if basis.origin is None else centred}"]

    if basis.trend is not None:
        parts.append("a linear trend")
    kind = "Gaussian" if isinstance(basis, GaussianBasis) else "sigmoid"
    ends = np.array([basis.centres.min(), basis.centres.max()])
    width = f"{basis.width:.4g}"
    if labels.dates[0]:
        width += " days"
        low, high = as_dates(np.round(ends))
    else:
        low, high = (f"{end:g}" for end in ends)
    functions = f"{len(basis.centres)} {kind} basis functions of width {width}"
    return [*parts, f"{functions}, centred from {low} to {high}"]


def _prior_words(prior: Prior) -> str:
    if isinstance(prior, KnownNoise):
        words = f"Known noise: beta = {prior.beta:.4g} (sd {prior.beta**-0.5:.3g})"
        variances = np.diag(prior.S_0)
        if prior.is_diagonal and np.ptp(variances) == 0 and not prior.m_0.any():
            words += f"; alpha = {1 / variances[0]:.4g}"
    else:
        words = (
            f"Unknown noise: a Normal-Gamma prior with a_0 = {prior.a_0:g}, b_0 = {prior.b_0:.4g}"
        )
    if not prior.is_diagonal:
        words += "; the prior correlates the weights"
    return words


def _weight_roles(model: Model, labels: Labels) -> list[str]:
    """What the leading weights mean, as far as they mean something alone."""
    basis, roles = model.basis, []
    if isinstance(basis, LocalBasis | LinearBasis) and basis.bias:
        roles.append("the intercept")
    if isinstance(basis, LocalBasis) and basis.trend is not None:
        roles.append("the trend")
    if isinstance(basis, LinearBasis):
        roles += [f"the slope for {name}" for name in labels.x]
    return roles


def describe_weights(model: Model, labels: Labels) -> list[str]:
    """Which weight is which, unless they are simply one for each basis function."""
    roles = _weight_roles(model, labels)[:MOST_NAMED]
    if not roles:
        return []
    return ["; ".join(f"w{j} is {role}" for j, role in enumerate(roles)) + "."]


def weights_worth_listing(model: Model, most: int) -> int:
    """A long row of local functions is read from its curve, so a few weights stand for all."""
    basis = model.basis
    if isinstance(basis, LocalBasis) and len(basis.centres) > MANY_CENTRES:
        return min(most, 8)
    return min(most, basis.size)
