"""Draw from the posterior: choose a form, run a sampler, return to the user's coordinates."""

import secrets
import sys
import time

import numpy as np
from numpy.typing import ArrayLike

from analytic.model import Model
from analytic.validation import Array, InputError
from mcmc.density import log_joint, log_terms
from mcmc.draws import CHAINS, DRAWS, FORMS, Draws, check_budget, check_seed
from mcmc.model import textbook
from mcmc.rotated import Rotation
from mcmc.samplers import SAMPLERS, Job, stay_at_the_start

MAX_TEXTBOOK_VALUES = 10_000_000  # of Phi, which that form reads at every step
ROTATION_POINTS = 4
HARMLESS_SPREAD = 1e-3  # an error in the log density this small moves no moment that draws can show
LARGEST_LOG_SCALE = 200.0  # beyond it, the squares of the weights overflow
LARGEST_MISFIT = 2e13  # beyond it, rounding moves the log density by more than 0.002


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
    """Sample the weights, and beta if it is unknown, from the PyMC model of this regression.

    Args:
        model: a basis and a prior.
        x: the inputs, as for `analytic.fit`.
        t: the targets.
        sampler: "nuts" (through nutpie), "pymc" (PyMC's own NUTS), "metropolis" or "advi".
        draws: in each chain, after tuning.
        chains: how many.
        seed: None takes a fresh one, which the result records.
        form: "textbook" (`mcmc.model`), "rotated" (`mcmc.rotated`), or "auto" to let the
            problem's size and conditioning decide.
        progress: whether to show a bar; by default, on a terminal only.

    Returns:
        `Draws`, whose `w` has shape (chain, draw, M). Do not use them if they list `problems`.

    Raises:
        InputError: for bad data, an unknown sampler or form, or too many draws.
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
    K = rotation.form.scales
    if form == "textbook":
        written = textbook(prior, model.basis(x), t)
        centre = np.append(np.log(rotation.scale_units), prior.m_0)
        reach = np.append(np.ones(K), np.linalg.norm(rotation.axes, axis=1))
    else:
        written, centre, reach = rotation.form, np.zeros(K + M), np.ones(K + M)

    backend, run = SAMPLERS[sampler]
    problems = []
    if rotation.misfit > LARGEST_MISFIT:
        run = stay_at_the_start  # nutpie would panic
        problems.append(
            f"The prior and the noise level put the data {rotation.misfit**0.5:.0e} sds away. No "
            "sampler can see the changes in so large a log density, so none was run. Use a prior "
            "and a beta in the units of the data."
        )
    shown = sys.stderr.isatty() if progress is None else progress
    began = time.perf_counter()
    output = run(
        Job(written, form == "textbook", centre, reach, int(draws), int(chains), seed, shown)
    )
    if chosen_here and form == "textbook" and np.min(output.stats.get("step_size", 1)) < 1e-4:
        # Now and then the low-rank adaptation collapses. The rotated form needs none.
        return sample(model, x, t, sampler, draws, chains, seed, "rotated", progress)
    compiling = time.perf_counter() - began - output.seconds
    log_scales, w = output.positions[..., :K], output.positions[..., K:]
    spread = None
    if np.abs(log_scales).max(initial=0) > LARGEST_LOG_SCALE:
        log_scales = log_scales.clip(-LARGEST_LOG_SCALE, LARGEST_LOG_SCALE)
        problems.append(
            "The noise is so uncertain that beta ranges over some hundred powers of ten, and its "
            "draws had to be cut off. Give more data, or a larger a_0."
        )
    scales = np.exp(log_scales)
    if form == "rotated":
        spread, limit = _compare_forms(model, x, t, rotation, w, scales)
        if not spread <= limit:
            problems.append(
                f"Our rotated form's log density is {spread:.2g} off the textbook's, so its draws "
                "cannot be trusted. Centre and scale x and t, so that fewer digits are lost."
            )
        w, scales = rotation.restore(w, scales)
    return Draws(
        w=w,
        beta=scales[..., 0] if K else None,
        sampler=sampler,
        backend=backend,
        form=form,
        seed=seed,
        compile_seconds=compiling,
        sample_seconds=output.seconds,
        stats=output.stats,
        rotation_spread=spread,
        problems=tuple(problems),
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
        and rotation.d.max() <= 100  # the data narrow the prior at most this much
        and np.linalg.norm(rotation.form.arguments["u_0"]) <= 100  # and move it this far
        and np.abs(np.log10(prior_sd)).max() <= 4
        and (np.abs(model.prior.m_0) <= 1e4 * prior_sd).all()
        # Else beta and w make a funnel, or take half a minute to compile.
        and (not rotation.form.scales or (N >= 5 * M and model.prior.is_diagonal))
    )


def _compare_forms(
    model: Model, x: Array, t: Array, rotation: Rotation, z: Array, scales: Array
) -> tuple[float, float]:
    """The two log densities must differ by a constant: the spread of that, and its limit."""
    picks = np.linspace(0, z.shape[1] - 1, ROTATION_POINTS).astype(int)
    z, scales = z[0, picks], scales[0, picks]
    ours = log_terms(rotation.form, z, scales).sum(axis=0) - rotation.log_jacobian(scales)
    book = log_joint(model, x, t, *rotation.restore(z, scales))
    return float(np.ptp(book.value - ours)), max(10 * book.rounding, HARMLESS_SPREAD)
