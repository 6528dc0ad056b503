"""A model saved in a `result.json`, or written by hand in the same form."""

import json
from pathlib import Path
from typing import Any

from analytic.model import Model, model_from_dict
from analytic.validation import InputError
from compare.inputs.files import reading

FORMAT = 1


def read_saved(path: str | Path) -> tuple[Model, dict[str, Any]]:
    """The model, and everything else that the file holds."""
    path = Path(path)
    with reading(path, "JSON"):
        stored = json.loads(path.read_bytes())
        if not isinstance(stored, dict):
            raise InputError("expected a result.json, or an object with a basis and a prior")
        if stored.get("format", FORMAT) != FORMAT:
            raise InputError(
                f"its format is {stored['format']!r}, and this version reads format {FORMAT}"
            )
        return model_from_dict(stored.get("model", stored)), stored
