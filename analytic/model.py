"""A regression model is a basis and a prior. It converts to and from JSON values exactly."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from analytic.basis import (
    Basis,
    FunctionBasis,
    GaussianBasis,
    LinearBasis,
    PolynomialBasis,
    SigmoidBasis,
)
from analytic.prior import KnownNoise, NormalGamma, Prior
from analytic.validation import Array, InputError


@dataclass(frozen=True, eq=False)
class Model:
    """The regression t = w^T phi(x) + Gaussian noise (PRML eqs. 3.3, 3.8), before any data.

    Args:
        basis: phi, such as a `GaussianBasis` or your own `FunctionBasis`.
        prior: a `KnownNoise` or a `NormalGamma`, with a weight for each basis function.

    Raises:
        InputError: if the two differ in size.
    """

    basis: Basis
    prior: Prior

    def __post_init__(self) -> None:
        if not isinstance(self.basis, Basis) or not isinstance(self.prior, Prior):
            raise InputError(
                "a Model takes a basis, then a prior, but got "
                f"{type(self.basis).__name__} and {type(self.prior).__name__}"
            )
        if self.basis.size != len(self.prior.m_0):
            raise InputError(
                f"the basis has {self.basis.size} functions, "
                f"but the prior has {len(self.prior.m_0)} weights"
            )

    def data(self, x: ArrayLike, t: ArrayLike) -> tuple[Array, Array]:
        """x and t as arrays that this model can learn from."""
        x, t = self.basis.data(x, t)
        self.basis.require_overlap(x)
        return x, t


KINDS: dict[str, dict[str, type]] = {
    "basis": {
        "gaussian": GaussianBasis,
        "sigmoid": SigmoidBasis,
        "polynomial": PolynomialBasis,
        "linear": LinearBasis,
    },
    "prior": {"known-noise": KnownNoise, "normal-gamma": NormalGamma},
}


def model_to_dict(model: Model) -> dict[str, Any]:
    """The model as plain values that `json.dumps` takes, and `model_from_dict` reads back.

    Raises InputError for a `FunctionBasis`, which is code and not data.
    """
    if isinstance(model.basis, FunctionBasis):
        raise InputError(
            "a FunctionBasis cannot be stored: it is code. Keep the script that makes it"
        )
    stored = {}
    for part, kinds in KINDS.items():
        value = getattr(model, part)
        stored[part] = {
            "kind": next(kind for kind, cls in kinds.items() if isinstance(value, cls)),
            **{
                f.name: np.asarray(getattr(value, f.name)).tolist() for f in fields(value) if f.init
            },
        }
    return stored


def model_from_dict(stored: Any) -> Model:
    """The model that `model_to_dict` stored. Raises InputError if it is not one."""
    parts = {}
    for part, kinds in KINDS.items():
        values = stored.get(part) if isinstance(stored, dict) else None
        if not isinstance(values, dict) or str(values.get("kind")) not in kinds:
            raise InputError(f'a model needs a "{part}" whose "kind" is one of {", ".join(kinds)}')
        try:
            parts[part] = kinds[values["kind"]](**{k: v for k, v in values.items() if k != "kind"})
        except (TypeError, ValueError) as error:
            raise InputError(f"the model's {part} is not valid: {error}") from None
    return Model(**parts)
