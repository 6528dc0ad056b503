"""What is special about the PyMC models that Bambi builds."""

import sys
from typing import Any

import numpy as np
import pymc as pm

from analytic.validation import InputError
from compare.models.graphs import ANYWHERE
from compare.models.regression import Regression, Variable
from compare.models.rows import graph_rows

OBSERVATIONS = "__obs__"  # Bambi's name for the dimension that runs over the rows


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


def moved_intercepts(model: pm.Model, regression: Regression) -> list[Variable]:
    """The intercepts that mean one thing in this model, and another in what Bambi's `fit` returns.

    Bambi samples with each predictor's mean taken off, and then moves the intercept back by those
    means times the slopes. The PyMC model does not keep the means.
    """
    if OBSERVATIONS not in model.coords:
        return []
    if (
        any(
            hyperparameter.name.endswith("_Intercept")
            for hyperparameter in regression.hyperparameters
        )
        and regression.K == 2
    ):
        raise InputError(
            "Bambi moves the intercept of the noise after sampling, so its trace cannot be held "
            "against this model. Give no trace, and the model is sampled here"
        )
    likelihood = next(term for term in regression.terms if term.observed)
    rows = graph_rows(likelihood.mean, regression)
    Phi = rows.at(np.full((1, regression.K), ANYWHERE))[0][0, :, :-1]
    if not (np.abs(Phi.mean(axis=0)) < 1e-6 * Phi.std(axis=0)).any():  # nothing is centred
        return []
    return [weight for weight in regression.weights if (Phi[:, weight.columns] == 1).all()]
