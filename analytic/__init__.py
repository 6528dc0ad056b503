"""Bayesian linear regression in closed form, in the notation of Bishop's PRML, section 3.3."""

from analytic import as_printed
from analytic.basis import FunctionBasis, GaussianBasis, LinearBasis, PolynomialBasis, SigmoidBasis
from analytic.default.derive import default_model
from analytic.evidence import EvidenceMaximum, maximise_evidence
from analytic.model import Model, model_from_dict, model_to_dict
from analytic.posterior import Posterior, equivalent_kernel, fit, leave_one_out
from analytic.predictive import Predictive
from analytic.prior import KnownNoise, NormalGamma
from analytic.validation import InputError

__all__ = [
    "EvidenceMaximum",
    "FunctionBasis",
    "GaussianBasis",
    "InputError",
    "KnownNoise",
    "LinearBasis",
    "Model",
    "NormalGamma",
    "PolynomialBasis",
    "Posterior",
    "Predictive",
    "SigmoidBasis",
    "as_printed",
    "default_model",
    "equivalent_kernel",
    "fit",
    "leave_one_out",
    "maximise_evidence",
    "model_from_dict",
    "model_to_dict",
]
