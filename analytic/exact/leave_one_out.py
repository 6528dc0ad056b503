"""Each target's predictive distribution given all the others, from one fit."""

import numpy as np
from numpy.typing import ArrayLike

from analytic.exact.posterior import Posterior, condition
from analytic.exact.predictive import Predictive
from analytic.linalg.blocks import PART_ROWS
from analytic.linalg.reduced import Reduced
from analytic.spec.validation import InputError


def leave_one_out(posterior: Posterior, x: ArrayLike, t: ArrayLike) -> Predictive:
    """Exact leave-one-out predictions for the data that `posterior` was fitted to.

    With the leverage h = k(x_n, x_n) and the residual e, leaving point n out (Sherman-Morrison)
    makes the residual e / (1 - h) and the variance 1 / (beta (1 - h)). With unknown noise it
    also takes 1/2 from a_N and e^2 / (2 (1 - h)) from b_N.

    Raises:
        InputError: if x and t have another number of rows than the posterior has seen.
    """
    model = posterior.model
    x, t = model.basis.data(x, t)
    if len(t) != posterior.data.N:
        raise InputError(f"the posterior was fitted to {posterior.data.N} rows, not {len(t)}")
    curve = posterior.predict(x, noise=False)
    mean, scale, cancelled = curve.mean, curve.scale, np.empty(len(t), dtype=bool)
    for start in range(0, len(t), PART_ROWS):  # in place, so that no long temporaries are made
        rows = slice(start, start + PART_ROWS)
        e, free = t[rows] - mean[rows], 1 - scale[rows] ** 2 / posterior.noise_variance
        cancelled[rows] = free < 1e-6
        free[cancelled[rows]] = 1.0
        noise_variance = posterior.distribution.noise_variance_without(e**2 / free)
        cancelled[rows] |= np.isnan(noise_variance)
        mean[rows], scale[rows] = t[rows] - e / free, np.sqrt(noise_variance / free)

    # The subtractions leave no digits for a point that decides its own fit. There are at most
    # about M such points, and they are left out for real.
    if cancelled.any():
        rest = Reduced.of(model.basis, x[~cancelled], t[~cancelled])
        few = np.flatnonzero(cancelled)
        for n in few:
            others = few[few != n]
            without = condition(model, rest + Reduced.of(model.basis, x[others], t[others]))
            held_out = without.predict(x[n : n + 1])
            mean[n], scale[n] = held_out.mean[0], held_out.scale[0]
    return Predictive(mean, scale, posterior.distribution.dof - 1)
