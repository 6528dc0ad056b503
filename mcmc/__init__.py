"""The same regression in PyMC. Nothing here sees m_N or S_N."""

import warnings

with warnings.catch_warnings():  # ArviZ 0.23 announces its successor on import
    warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
    from mcmc.density import log_joint
    from mcmc.draws import Draws
    from mcmc.model import build
    from mcmc.sampling import sample

__all__ = ["Draws", "build", "log_joint", "sample"]
