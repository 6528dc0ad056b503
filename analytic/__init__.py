"""Bayesian linear regression in closed form, in the notation of Bishop's PRML, section 3.3."""

from analytic.default.model import default_model
from analytic.exact import as_printed
from analytic.exact.evidence import EvidenceMaximum, maximise_evidence
from analytic.exact.kernel import equivalent_kernel
from analytic.exact.leave_one_out import leave_one_out
from analytic.exact.posterior import Posterior, fit
from analytic.exact.predictive import Predictive
from analytic.spec.basis import GaussianBasis, LinearBasis, PolynomialBasis, SigmoidBasis
from analytic.spec.function_basis import FunctionBasis
from analytic.spec.model import Model
from analytic.spec.prior import KnownNoise, NormalGamma
from analytic.spec.serialise import model_from_dict, model_to_dict
from analytic.spec.validation import InputError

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
