"""The log evidence along one slider, and its maximum over alpha and beta (PRML 3.5)."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from analytic import InputError, fit, maximise_evidence
from analytic.validation import Array
from compare.teaching.live.settings import MAX_COUNT, Settings

PROFILE_POINTS = 37
NO_MAXIMUM = {
    "too few points": "The evidence has no maximum with fewer than two points.",
    "constant t": "The evidence has no maximum while every t is the same.",
    "noise-free": "The curve can pass through every point, so the evidence grows with beta.",
    "pure noise": "The points look like pure noise, so the evidence grows with alpha.",
}


def evidence_profile(settings: Settings, name: str) -> tuple[Array, Array]:
    """Values of the setting `name` from end to end of its slider, and ln p(t) at each."""
    low, _ = settings.frame.limits(name)
    return _profile(replace(settings, **{name: low}), name)  # type: ignore[arg-type]


@lru_cache(maxsize=8)  # the profile stays the same while its own slider moves
def _profile(settings: Settings, name: str) -> tuple[Array, Array]:
    values: Any
    if name == "count":
        values = np.arange(2, MAX_COUNT + 1)
    else:
        spaced = np.linspace if name == "m_0" else np.geomspace
        values = spaced(*settings.frame.limits(name), PROFILE_POINTS)
    x, t = settings.data
    log_evidence = []
    for value in values.tolist():
        try:
            log_evidence.append(fit(replace(settings, **{name: value}).model, x, t).log_evidence)
        except InputError:  # so narrow a basis misses every point
            log_evidence.append(np.nan)
    return values, np.array(log_evidence)


def most_probable(settings: Settings) -> tuple[Settings, str]:
    """The settings whose alpha and beta maximise the evidence, and a remark if they cannot.

    With unknown noise the evidence is a Student-t of the same shape and scale as the Gaussian
    of eq. 3.86, and both peak at the same alpha and beta.
    """
    x, t = settings.data
    prior_curve = settings.functions(x) @ settings.model.prior.m_0
    best = maximise_evidence(settings.functions, x, t - prior_curve)
    if np.isnan(best.alpha):
        return settings, NO_MAXIMUM[best.status]
    alpha = float(np.clip(best.alpha, *settings.frame.limits("alpha")))
    beta = float(np.clip(best.beta, *settings.frame.limits("beta")))
    remark = ""
    if (alpha, beta) != (best.alpha, best.beta):
        remark = NO_MAXIMUM.get(best.status, "The evidence peaks beyond the end of a slider.")
    return replace(settings, alpha=alpha, beta=beta), remark
