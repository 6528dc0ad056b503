"""NUTS through nutpie's public interface, for any PyMC model."""

import inspect
import sys
from collections.abc import Sequence
from typing import Any

import nutpie
import pymc as pm
from rich.console import Console
from rich.progress import Progress

TUNING = 600
KEYWORDS = frozenset(inspect.signature(nutpie.sample).parameters)  # they differ between versions


def sample_model(
    model: pm.Model,
    draws: int,
    chains: int,
    seed: int,
    progress: bool | None = None,
    **options: Any,
) -> Any:
    """Sample a PyMC model as it stands. Returns ArviZ's groups, as `pm.sample` does.

    `options`, such as `tune` and `target_accept`, go to `nutpie.sample`. By default, progress
    shows on a terminal only. Deterministics, which can be as long as the data, are not stored.
    """
    shown = sys.stderr.isatty() if progress is None else progress
    compiled = nutpie.compile_pymc_model(model, var_names=[rv.name for rv in model.free_RVs])
    return run_nutpie(compiled, draws, chains, seed, shown, **options)


def run_nutpie(
    compiled: Any,
    draws: int,
    chains: int,
    seed: int,
    progress: bool,
    tune: int = TUNING,
    **options: Any,
) -> Any:
    """`nutpie.sample`, with a bar that fits any terminal, and a Ctrl-C that raises."""
    with Progress(console=Console(stderr=True), transient=True, disable=not progress) as bar:
        task = bar.add_task("Sampling", total=None)  # it pulses until the first count comes

        def count(states: Sequence[Any]) -> None:
            done = sum(state.finished_draws for state in states)
            bar.update(task, total=chains * (tune + draws), completed=done)

        if progress and "progress_callback" in KEYWORDS:
            options["progress_callback"] = count
        running = nutpie.sample(
            compiled,
            draws=draws,
            tune=tune,
            chains=chains,
            seed=seed,
            progress_bar=False,  # nutpie's own needs 110 columns
            blocking=False,  # when blocking, nutpie answers Ctrl-C with a partial trace
            **options,
        )
        try:
            return running.wait()
        except KeyboardInterrupt:
            running.cancel()
            raise
