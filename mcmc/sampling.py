"""Draw from the posterior: choose a form, run a sampler, return to the user's coordinates."""

import secrets
import sys
import time

import numpy as np
from numpy.typing import ArrayLike

from analytic.spec.model import Model
from analytic.spec.prior import KnownNoise
from analytic.spec.validation import Array, InputError
from mcmc.budget import CHAINS, DRAWS, FORMS, check_budget, check_seed
from mcmc.density import log_joint, log_terms
from mcmc.draws import Draws
from mcmc.model import textbook, textbook_data
from mcmc.rotated import Rotation, rotated
from mcmc.samplers import SAMPLERS, Job

MAX_TEXTBOOK_VALUES = 10_000_000  # of Phi, which that form reads at every step
ROTATION_POINTS = 4


def sample(
    model: Model,
    x: ArrayLike,
    t: ArrayLike,
    sampler: str = "nuts",
    draws: int = DRAWS,
    chains: int = CHAINS,
    seed: int | None = None,
    form: str = "auto",
    progress: bool | None = None,
) -> Draws:
    """Sample w, and beta if it is unknown. `draws` counts each chain, after tuning.

    `sampler` is "nuts" (through nutpie), "pymc" (PyMC's own NUTS), "metropolis" or "advi".
    `form` is "textbook", "rotated" or "auto". By default, progress shows on a terminal only.
    """
    x, t = model.data(x, t)
    prior, M = model.prior, model.basis.size
    if sampler not in SAMPLERS:
        raise InputError(f"sampler must be one of {', '.join(SAMPLERS)}, not {sampler!r}")
    if form not in FORMS:
        raise InputError(f"form must be one of {', '.join(FORMS)}, not {form!r}")
    check_budget(chains, draws, M)
    seed = secrets.randbits(32) if seed is None else check_seed(seed)
    if form == "textbook" and len(t) * M > MAX_TEXTBOOK_VALUES:
        raise InputError(
            f"{len(t):,} rows by {M} weights is over the textbook form's limit of "
            f"{MAX_TEXTBOOK_VALUES:,} values: use the rotated form"
        )

    rotation = Rotation.of(model, x, t)
    chosen_here = form == "auto"
    if chosen_here:
        form = "textbook" if _suits_textbook(model, rotation, len(t), sampler) else "rotated"
    unknown = not isinstance(prior, KnownNoise)
    if form == "textbook":
        builder, data = textbook, textbook_data(prior, model.basis(x), t)
        centre, reach = prior.m_0, np.linalg.norm(rotation.axes, axis=1)
        log_beta = np.log(rotation.beta_unit)
    else:
        builder, data, centre, reach, log_beta = rotated, rotation.data, np.zeros(M), np.ones(M), 0
    if unknown:
        centre, reach = np.append(log_beta, centre), np.append(1.0, reach)

    backend, run = SAMPLERS[sampler]
    shown = sys.stderr.isatty() if progress is None else progress
    began = time.perf_counter()
    output = run(Job(builder, data, centre, reach, int(draws), int(chains), seed, shown))
    if chosen_here and form == "textbook" and np.min(output.stats.get("step_size", 1)) < 1e-4:
        # Now and then the low-rank adaptation collapses. The rotated form needs none.
        return sample(model, x, t, sampler, draws, chains, seed, "rotated", progress)
    compiling = time.perf_counter() - began - output.seconds
    w = output.positions[..., -M:]
    beta = np.exp(output.positions[..., 0]) if unknown else None
    spread = None
    if form == "rotated":
        spread = _confirm_rotation(model, x, t, rotation, w, beta)
        w, beta = rotation.restore(w, beta)
    return Draws(
        w, beta, sampler, backend, form, seed, compiling, output.seconds, output.stats, spread
    )


def _suits_textbook(model: Model, rotation: Rotation, N: int, sampler: str) -> bool:
    M = model.basis.size
    if N == 0:
        return False
    if sampler in ("metropolis", "advi"):  # asked for to see how they cope with the model as is
        return N * M <= 100_000
    prior_sd = np.linalg.norm(rotation.axes, axis=1)
    return bool(
        M <= 16
        and N * M <= 2_000
        and rotation.data["d"].max() <= 100  # the data narrow the prior at most this much
        and np.abs(np.log10(prior_sd)).max() <= 4
        and (np.abs(model.prior.m_0) <= 1e4 * prior_sd).all()
        and (isinstance(model.prior, KnownNoise) or N >= 5 * M)  # else beta and w make a funnel
    )


def _confirm_rotation(
    model: Model, x: Array, t: Array, rotation: Rotation, z: Array, beta: Array | None
) -> float:
    """The two forms must differ by a constant. Returns the spread of their difference."""
    picks = np.linspace(0, z.shape[1] - 1, ROTATION_POINTS).astype(int)
    z, beta = z[0, picks], None if beta is None else beta[0, picks]
    ours = log_terms(rotated, rotation.data, z, beta).sum(axis=0) - rotation.log_jacobian(beta)
    book = log_joint(model, x, t, *rotation.restore(z, beta))
    spread = float(np.ptp(book.value - ours))
    if spread > max(10 * book.rounding, 1e-6):
        raise RuntimeError(f"the rotated form's log density is {spread:.2g} off the textbook's")
    return spread
