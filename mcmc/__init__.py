"""The same regression in PyMC. Nothing here sees m_N or S_N.

Names load on first use, so that bad input is refused before PyMC is imported.
"""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcmc.density import log_joint as log_joint
    from mcmc.draws import Draws as Draws
    from mcmc.model import build as build
    from mcmc.model import known_noise as known_noise
    from mcmc.sampling import sample as sample

_HOMES = {
    "Draws": "draws",
    "build": "model",
    "known_noise": "model",
    "log_joint": "density",
    "sample": "sampling",
}
__all__ = list(_HOMES)

# ArviZ 0.23 announces its successor whenever it is imported.
warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mcmc' has no attribute {name!r}")
    return getattr(import_module(f"mcmc.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
