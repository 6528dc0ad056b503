"""Recognise the book's two conjugate models in a PyMC model, so that their formulas apply."""

import numpy as np

from analytic import FunctionBasis, InputError, KnownNoise, Model, NormalGamma, fit
from analytic.validation import Array
from compare.diagnosis.mistakes import Problem
from compare.models.graphs import Graph, batched
from compare.models.posterior import ExactPosterior
from compare.models.regression import Term
from compare.models.rows import term_rows

PROBES = np.linspace(-4, 4, 5)[:, None]  # values of u
SAME_EVIDENCE = 1e-5


def as_problem(exact: ExactPosterior) -> Problem | None:
    """The same model as a basis and a prior, or None if it is neither of the book's.

    Its x is the design matrix: a row holds what multiplies each weight.
    """
    regression, M, u = exact.regression, exact.regression.M, exact.quadrature.peak
    likelihood = plain_likelihood(exact)
    if likelihood is None or exact.log_evidence is None or regression.K > 1:
        return None
    sd = regression.evaluate(likelihood.sd, np.zeros(M), u)

    # The residuals are (value - mean) / sd, so [A | b] holds -[Phi | t] / sd.
    beta = float(sd.max()) ** -2
    data = -term_rows(likelihood, regression).at(u[None])[0][0] / np.sqrt(beta)
    pairs = zip(regression.terms, exact.conditional.rows, strict=True)
    prior_rows = np.vstack([rows.at(u[None])[0][0] for term, rows in pairs if not term.observed])
    root = np.linalg.inv(prior_rows[:, :M])
    m_0, S_0 = root @ prior_rows[:, M], root @ root.T
    basis, x, t = FunctionBasis(lambda Phi: Phi, M), data[:, :M], data[:, M]
    try:
        if regression.K == 0:
            posterior = fit(Model(basis, KnownNoise(m_0, S_0, beta)), x, t)
        else:
            prior = NormalGamma(m_0, beta * S_0, *_gamma_prior(exact, likelihood.sd))
            posterior = fit(Model(basis, prior), x, t)
    except InputError:  # no Gamma has such parameters
        return None
    same = abs(posterior.log_evidence - exact.log_evidence) <= SAME_EVIDENCE
    return Problem(posterior, x, t) if same else None


def plain_likelihood(exact: ExactPosterior) -> Term | None:
    """The one observed variable, if it has one sd throughout and no offset, as in the book."""
    regression = exact.regression
    observed = [term for term in regression.terms if term.observed]
    if len(observed) != 1:
        return None
    point = np.zeros(regression.M), exact.quadrature.peak
    sd, offset = (regression.evaluate(g, *point) for g in (observed[0].sd, observed[0].mean))
    return None if np.ptp(sd) > 0 or offset.any() else observed[0]


def may_be_normal_gamma(exact: ExactPosterior) -> bool:
    """Whether m_N is the same at every value of the one scale, in a model unlike the book's.

    So it is under a flat prior, and under a Normal-Gamma one with an offset or weighted data.
    """
    regression, quadrature = exact.regression, exact.quadrature
    if regression.K != 1 or (exact.log_evidence is not None and plain_likelihood(exact)):
        return False
    heavy = quadrature.weights > 1e-6
    means, sds = (a[heavy, : regression.M] for a in (quadrature.means, quadrature.sds))
    return bool((np.ptp(means, axis=0) <= 1e-6 * sds.max(axis=0)).all())


def _gamma_prior(exact: ExactPosterior, sd: Graph) -> Array:
    """a_0 and b_0, if the scale's log prior is  a_0 ln beta - b_0 beta + constant.  Else zeros."""
    regression = exact.regression
    evaluate = batched([regression.w, regression.u], [sd.max(), regression.scale_log_prior])
    sds, log_prior = evaluate(np.zeros((len(PROBES), regression.M)), PROBES)
    if not (np.isfinite(log_prior).all() and (sds > 0).all()):
        return np.zeros(2)
    beta = sds**-2
    terms = np.column_stack([np.log(beta), -beta, np.ones(len(beta))])
    coefficients = np.linalg.lstsq(terms, log_prior)[0]
    return coefficients[:2] if np.allclose(terms @ coefficients, log_prior, 1e-9) else np.zeros(2)
