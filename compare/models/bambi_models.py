"""What is special about the PyMC models that Bambi builds."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm

from analytic.validation import InputError
from compare.models.graphs import ANYWHERE
from compare.models.regression import Regression, Variable
from compare.models.rows import graph_rows

OBSERVATIONS = "__obs__"  # Bambi's name for the dimension that runs over the rows
CENTRED = " (at the mean predictors)"


def is_model(candidate: Any) -> bool:
    """Is it a PyMC model, or a Bambi one?"""
    bambi = sys.modules.get("bambi")  # whoever has one of its models has imported it
    return isinstance(candidate, pm.Model) or bool(bambi and isinstance(candidate, bambi.Model))


def as_pymc_model(model: Any) -> pm.Model:
    """The model itself, or the one that a Bambi model builds."""
    if not is_model(model):
        raise InputError(f"expected a PyMC or Bambi model, not {type(model).__name__}")
    if isinstance(model, pm.Model):
        return model
    if not model.built:
        model.build()
    return model.backend.model


def with_bambis_labels(model: pm.Model, regression: Regression) -> Regression:
    """Mark the intercept that means one thing in this model, and another in what `fit` returns.

    Bambi samples with each predictor's mean taken off, and then moves the intercept back by those
    means times the slopes. The PyMC model does not keep the means.
    """
    if OBSERVATIONS not in model.coords or not regression.likelihood or not regression.M:
        return regression
    rows = graph_rows(regression.likelihood.mean, regression)
    Phi = rows.at(np.full((1, regression.K), ANYWHERE))[0][0, :, :-1]
    if not (np.abs(Phi.mean(axis=0)) < 1e-6 * Phi.std(axis=0)).any():  # nothing is centred
        return regression
    weights = [
        replace(one, labels=[one.name + CENTRED]) if one.name == "Intercept" else one
        for one in regression.weights
    ]
    return replace(regression, weights=weights)


def moved_intercepts(regression: Regression) -> list[Variable]:
    """The weights that a trace from Bambi's `fit` cannot be held to."""
    moved = [weight for weight in regression.weights if weight.labels[0].endswith(CENTRED)]
    names = [one.name for one in regression.hyperparameters]
    if any(name.endswith("_Intercept") for name in names) and regression.K > 1:
        raise InputError(
            "Bambi moves the intercept of the noise after sampling, so its trace cannot be held "
            "against this model. Give no trace, and the model is sampled here"
        )
    return moved
