"""Start our sampler on the second core, while the first imports the checks and the figures."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import Any

import mcmc
from analytic import Model
from analytic.spec.validation import Array
from compare.cli.aside import aside


def start_sampling(model: Model, x: Array, t: Array, **options: Any) -> Callable[[], mcmc.Draws]:
    """`mcmc.sample`, begun now. Call what this returns for the draws."""
    import_module("mcmc.density")  # PyMC, which both processes need

    def sample() -> mcmc.Draws:
        _postpone("arviz")  # nutpie imports it, for a second, and our route never uses it
        return mcmc.sample(model, x, t, **options)

    return aside(sample)


def _postpone(name: str) -> None:
    """Let `import name` do nothing until the module is used, by importlib's own recipe."""
    spec = None if name in sys.modules else find_spec(name)
    if spec and spec.loader:
        spec.loader = LazyLoader(spec.loader)
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
