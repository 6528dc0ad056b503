"""Draws from our own sampler or from anyone else's, in one form."""

from dataclasses import replace
from typing import Any

import numpy as np

from compare.checks.advice import Advice
from compare.inputs.traces import Names, Noise, Trace, as_trace
from mcmc.draws import Draws


def to_trace(source: Any, size: int, var: Names, noise: Noise, noisy: bool) -> Trace:
    """As `as_trace`, which knows nothing of our sampler's results."""
    if isinstance(source, Draws):
        source = _our_trace(source)
    if not isinstance(source, Trace):
        return as_trace(source, size, var, noise, noisy)
    if source.w.shape[2] != size:
        return as_trace(source.w, size)  # which refuses it
    if source.scales.size and not noisy:
        return replace(source, scales=np.empty(0), unread=(*source.unread, "beta"))
    return source


def _our_trace(draws: Draws) -> Trace:
    if draws.form == "textbook":
        remedy = "sample the rotated form (--form rotated)"
    elif draws.sampler != "nuts":
        remedy = "use NUTS (--sampler nuts)"
    else:
        remedy = "give a prior that is less vague, and nearer to the data"
    return Trace(
        w=draws.w,
        scales=np.empty(0) if draws.beta is None else draws.beta,
        divergences=draws.divergences,
        is_chain=draws.is_chain,
        problems=draws.problems,
        advice=Advice(ours=True, remedy=remedy),
    )
