"""The model and its closed form, as a report states them."""

from analytic import KnownNoise, Model, NormalGamma
from compare.report.document import Notation

LIKELIHOOD = "Likelihood: t | w ~ Normal(Phi w, beta^-1 I)"
FORMULAS = {
    KnownNoise: [
        LIKELIHOOD,
        "Prior: w ~ Normal(m_0, S_0)",
        "Posterior: w | t ~ Normal(m_N, S_N)",
        "S_N^-1 = S_0^-1 + beta Phi^T Phi",
        "m_N = S_N (S_0^-1 m_0 + beta Phi^T t)",
    ],
    NormalGamma: [
        LIKELIHOOD,
        "Prior: w | beta ~ Normal(m_0, beta^-1 S_0) and beta ~ Gamma(a_0, b_0)",
        "Posterior: the same, with m_N, S_N, a_N and b_N",
        "S_N^-1 = S_0^-1 + Phi^T Phi",
        "m_N = S_N (S_0^-1 m_0 + Phi^T t)",
        "a_N = a_0 + N/2",
        "b_N = b_0 + (t^T t + m_0^T S_0^-1 m_0 - m_N^T S_N^-1 m_N)/2",
    ],
}


def model_formulas(model: Model) -> list[Notation]:
    """For `Section.formulas`: PRML eqs. 3.48 to 3.51, or exercise 3.12 for unknown noise."""
    return [Notation(line) for line in FORMULAS[type(model.prior)]]
