"""A model in words."""

import numpy as np

from analytic import GaussianBasis, KnownNoise, LinearBasis, Model, PolynomialBasis
from analytic.spec.basis import LocalBasis
from compare.inputs.tables.table import Labels
from compare.report.words import as_dates


def describe_model(model: Model, labels: Labels) -> str:
    basis, prior = model.basis, model.prior
    parts = ["an intercept"] if getattr(basis, "bias", False) else []
    if isinstance(basis, LocalBasis):
        ends = np.array([basis.centres.min(), basis.centres.max()])
        low, high = as_dates(np.round(ends)) if labels.dates[0] else [f"{end:g}" for end in ends]
        kind = "Gaussian" if isinstance(basis, GaussianBasis) else "sigmoid"
        parts += ["a linear trend"] * (basis.trend is not None)
        parts.append(
            f"{len(basis.centres)} {kind} basis functions of width {basis.width:.4g}"
            f"{' days' * labels.dates[0]}, centred from {low} to {high}"
        )
    elif isinstance(basis, PolynomialBasis):
        parts.append(f"a polynomial of degree {basis.degree}")
    elif isinstance(basis, LinearBasis):
        centred = ", each less its mean" if basis.origin is not None else ""
        parts.append(f"a slope for each of {', '.join(labels.x)}{centred}")

    variances = np.diag(prior.S_0)
    isotropic = prior.is_diagonal and np.ptp(variances) == 0 and not prior.m_0.any()
    if isinstance(prior, KnownNoise):
        noise = f"Known noise: beta = {prior.beta:.4g} (sd {prior.beta**-0.5:.3g})"
        noise += f"; alpha = {1 / variances[0]:.4g}" if isotropic else ""
    else:
        noise = (
            f"Unknown noise: a Normal-Gamma prior with a_0 = {prior.a_0:g}, b_0 = {prior.b_0:.4g}"
        )
    listing = ", ".join(parts[:-1]) + " and " * (len(parts) > 1) + parts[-1]
    return f"{listing[0].upper()}{listing[1:]}. {noise}."


def describe_weights(model: Model, labels: Labels) -> list[str]:
    """Which weight is which, unless they are simply one for each basis function."""
    basis = model.basis
    roles = ["the intercept"] * getattr(basis, "bias", False)
    roles += ["the trend"] * (getattr(basis, "trend", None) is not None)
    if isinstance(basis, LinearBasis):
        roles += [f"the slope for {name}" for name in labels.x]
    named = [f"w{j} is {role}" for j, role in enumerate(roles[:30])]
    return ["; ".join(named) + "."] if named else []
