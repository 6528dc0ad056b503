"""Start our sampler on the second core, while the first imports the checks and the figures."""

import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

import mcmc
from analytic import Model
from analytic.validation import Array
from compare.cli.aside import aside


def start_sampling(model: Model, x: Array, t: Array, **options: Any) -> Callable[[], mcmc.Draws]:
    """`mcmc.sample`, begun now. Call what this returns for the draws."""
    import_module("mcmc.density")  # PyMC, which both processes need

    def sample() -> mcmc.Draws:
        _postpone("arviz")  # nutpie imports it, for a second, and our route never uses it
        return mcmc.sample(model, x, t, **options)

    return aside(sample)


def _postpone(name: str) -> None:
    """Let `import name` do nothing until the module is used.

    importlib's LazyLoader will not do: the import statement itself counts as a use.
    """

    def load(attribute: str) -> Any:
        if attribute.startswith("__"):  # asked of every module by `inspect`
            raise AttributeError(attribute)
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(import_module(name), attribute)

    stand_in = ModuleType(name)
    vars(stand_in)["__getattr__"] = load
    sys.modules.setdefault(name, stand_in)
