"""Read a model back in words and numbers, so that its author can see what was really written."""

import math

import numpy as np

from analytic.validation import Array
from compare.models.graphs import ANYWHERE
from compare.models.regression import Regression, Term


def describe(regression: Regression) -> str:
    """Such as "5 weights, prior sd 1.58; noise sd 12; 18 observations"."""
    terms = {term.name: term for term in regression.terms}
    several = len(regression.weights) > 1
    parts = []
    for weight in regression.weights:
        part = _counted(len(weight.labels), "weight")
        if several:
            part = f"{weight.name}: {part}"
        if weight.name in terms:
            parts.append(f"{part}, prior sd {sd_words(terms[weight.name], regression)}")
        else:
            parts.append(f"{part}, flat prior")
    for term in regression.terms:
        if term.observed:
            parts += [f"noise sd {sd_words(term, regression)}", _observations(term)]
    parts += [f"{scale.name} ~ {scale.prior}" for scale in regression.scales]
    return "; ".join(parts)


def sd_words(term: Term, regression: Regression) -> str:
    """A term's sd: a number, a range, or the scales that set it."""
    if scales := regression.scales_in(term.spread):
        return "set by " + " and ".join(regression.labels[regression.M + k] for k in scales)
    anywhere = np.full(regression.K, ANYWHERE)
    return span(regression.evaluate(term.sd, np.zeros(regression.M), anywhere))


def span(values: Array) -> str:
    """Such as "1.58", or "9 to 18"."""
    return " to ".join(dict.fromkeys(f"{end:.3g}" for end in (values.min(), values.max())))


def _observations(term: Term) -> str:
    words = _counted(term.size, "observation")
    if term.broadcast:
        words += f" but {math.prod(term.shape):,} likelihood terms"
    return words


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
