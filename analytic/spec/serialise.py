"""Models to and from plain values, as `result.json` stores them. No digit is lost."""

from dataclasses import fields
from typing import Any

import numpy as np

from analytic.spec.basis import GaussianBasis, LinearBasis, PolynomialBasis, SigmoidBasis
from analytic.spec.function_basis import FunctionBasis
from analytic.spec.model import Model
from analytic.spec.prior import KnownNoise, NormalGamma
from analytic.spec.validation import InputError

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
