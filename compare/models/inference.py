"""Draws of a user's model: from their script's own call, or else from our NUTS."""

import inspect
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import pymc as pm

from analytic.validation import InputError, scalar
from compare.checks.chains import Advice
from mcmc.draws import CHAINS, check_budget
from mcmc.nutpie import sample_model

DRAWS = 2500
TUNING = 1000  # this and the next are PyMC's own defaults
TARGET_ACCEPT = 0.8
SHORT_STEPS = 0.99
NUTS_SETTINGS = ("nuts", "nuts_sampler_kwargs")  # where `pm.sample` also takes target_accept


@dataclass(frozen=True)
class Inference:
    """Draws in any form that a trace may have, and what is known of their origin."""

    draws: Any
    source: str  # in words
    advice: Advice
    is_chain: bool = True


def _advice(target_accept: float) -> Advice:
    shorter = f"take shorter steps (--target-accept {SHORT_STEPS}), or "
    return Advice(True, shorter * (target_accept < SHORT_STEPS) + "reparameterise the model")


def check_options(options: Mapping[str, Any], columns: int) -> None:
    """Raises InputError for `draws`, `chains` or `target_accept` out of range."""
    check_budget(options.get("chains", 1), options.get("draws", 1), columns)
    if not 0 < (value := scalar("target_accept", options.get("target_accept", 0.5))) < 1:
        raise InputError(f"target_accept must lie between 0 and 1, not {value:g}")


def our_nuts(model: pm.Model, seed: int, progress: bool | None, **options: Any) -> Inference:
    """NUTS is given the model and nothing else."""
    options = {"draws": DRAWS, "chains": CHAINS, "target_accept": TARGET_ACCEPT} | options
    draws = sample_model(model, seed=seed, progress=progress, tune=TUNING, **options)
    accept = options["target_accept"]
    source = f"nutpie on the model as it stands, target_accept {accept:g}, seed {seed}"
    return Inference(draws, source, _advice(accept))


@dataclass(frozen=True, eq=False)
class Call:
    """A script's call of `pm.sample`, `pm.fit` or the like."""

    function: Callable[..., Any]
    label: str
    arguments: tuple[Any, ...]
    options: Mapping[str, Any]
    model: pm.Model
    where: str

    def __str__(self) -> str:
        return f"{self.label} at {self.where}"

    @property
    def _keywords(self) -> dict[str, Any]:
        names = inspect.signature(self.function).parameters
        return dict(zip(names, self.arguments, strict=False)) | dict(self.options)

    @property
    def _seed_name(self) -> str | None:
        """None for an `Inference.fit`, whose seed was set when its object was made."""
        names = inspect.signature(self.function).parameters
        return next((name for name in ("random_seed", "seed") if name in names), None)

    def as_it_stands(self, seed: int, /, **changes: Any) -> Any:
        """Make the call, with `seed` if it has none."""
        keywords = self._keywords | changes
        if self._seed_name and keywords.get(self._seed_name) is None:
            keywords[self._seed_name] = seed
        with self.model, redirect_stdout(sys.stderr):
            return self.function(**keywords)

    def infer(self, seed: int | None, **options: Any) -> Inference:
        """Make the call, with `seed` and `options` in place of its own arguments.

        Raises InputError if it fails, or has no such argument.
        """
        keywords, changes = self._keywords, dict(options)
        is_fit, is_markov = self.label.endswith("fit"), self.label.endswith("sample")
        is_nuts = is_markov and keywords.get("step") is None
        if "target_accept" in options and not is_nuts:
            raise InputError(f"{self} does not take --target-accept")
        if is_fit:
            changes = {}
        elif self.label.startswith("pm."):
            changes["return_inferencedata"] = True
        if "var_names" in keywords:  # the check needs every variable
            changes["var_names"] = None
        if seed is not None and self._seed_name:
            changes[self._seed_name] = seed
        accept = keywords.get("target_accept") or TARGET_ACCEPT
        for name in NUTS_SETTINGS:
            settings = dict(keywords.get(name) or {})
            accept = settings.pop("target_accept", accept)
            if name in keywords and "target_accept" in options:
                changes[name] = settings
        try:
            draws = self.as_it_stands(seed or 0, **changes)
            if is_fit:
                count = options.get("draws", DRAWS) * options.get("chains", CHAINS)
                with self.model:
                    draws = draws.sample(count, random_seed=seed or 0)
        except Exception as error:
            raise InputError(f"{self} raised {type(error).__name__}: {str(error)[:500]}") from None
        if is_markov and draws["posterior"].sizes["draw"] < (keywords | changes).get("draws", 0):
            raise KeyboardInterrupt  # which these samplers answer with part of a trace
        advice = _advice(options.get("target_accept", accept))
        advice = advice if is_nuts else Advice(True, "use NUTS, as a plain pm.sample() does")
        return Inference(draws, f"the script's {self}", advice, is_chain=is_markov)
