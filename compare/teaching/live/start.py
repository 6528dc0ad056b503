"""The settings that the live page opens with."""

from dataclasses import replace

import numpy as np

from analytic import InputError
from analytic.validation import Array
from compare.teaching.live.evidence import most_probable
from compare.teaching.live.settings import Frame, Settings, require_few


def from_example(x: Array, t: Array, seed: int = 0) -> Settings:
    """The sine example's points, under the book's model."""
    require_few(len(t))
    return Settings(points=tuple(zip(x.tolist(), t.tolist(), strict=True)), seed=seed)


def from_table(x: Array, t: Array, seed: int = 0) -> Settings:
    """A table's points on axes that suit them, with alpha and beta chosen by the evidence.

    Raises InputError for several inputs, a single value of x, or too many rows.
    """
    if x.ndim > 1:
        raise InputError(f"the live page draws one input, not {x.shape[1]}: give --x one column")
    if x.min() == x.max():
        raise InputError(f"every x is {x[0]:g}, so there is no curve to draw")
    level = float(t.mean())
    unit = float(np.abs(t - level).max()) / 1.6 or 1.0
    frame = Frame(float(x.min()), float(x.max()), level, unit)
    book = from_example(x, t, seed)
    settings = replace(
        book,
        frame=frame,
        width=book.width * frame.span,
        alpha=book.alpha / unit**2,
        beta=book.beta / unit**2,
    )
    return most_probable(settings)[0]
