"""Hold a user's formula against their PyMC model: right, wrong, or the answer to another model."""

from dataclasses import replace

import numpy as np

from analytic import FunctionBasis, InputError, KnownNoise, Model, NormalGamma, fit
from analytic.distributions import Gaussian
from analytic.validation import Array
from compare.comparison import CheckedFormula
from compare.findings import Finding, Suspect
from compare.inputs.claims import with_points
from compare.models.exact import ExactPosterior
from compare.models.graphs import Graph, batched
from compare.models.other_model import MISTAKES, broadcast_suspect, find_differences, find_slips
from compare.models.regression import Term
from compare.models.rows import term_rows
from compare.quantities import posterior
from compare.quantities.accuracy import posterior_error
from compare.quantities.claim import judge_claim
from compare.quantities.problem import Claim, Problem
from compare.quantities.search import Expected, judge_numbers

NOT_NORMAL_GAMMA = Finding("prior", "wrong", "the model is not Normal-Gamma")


def check_claim(claim: Claim, exact: ExactPosterior) -> tuple[CheckedFormula, list[Suspect]]:
    """The findings on a claim; and, if it is the answer to another model, how that one differs."""
    gap, limit = exact.density_gap, exact.density_limit
    detail = f"the exact answer matches the model's own log density to {gap:.1g}; limit {limit:.1g}"
    density = Finding("density", "right", detail, gap, limit)
    if not claim:
        return CheckedFormula(density), []

    problem = as_problem(exact)
    if problem is None:
        claimed = _judge_moments(claim, exact)
    else:  # the book's formulas apply, and with them the mistakes in those
        if "x" in claim and claim["x"].shape[1:] != (exact.regression.M,):
            raise InputError(
                "a PyMC model has no basis functions, so the claim's 'x' must hold rows of the "
                f"design matrix: shape (points, {exact.regression.M})"
            )
        if problem.noise_is_known and {"a_N", "b_N"} & claim.keys():
            claimed = [NOT_NORMAL_GAMMA]
        else:
            claimed = judge_claim(with_points(problem, claim), claim)
    formula = CheckedFormula(density, claim, claimed)
    if formula.outcome != "wrong":
        return formula, []
    if differences := _differences(formula, exact, conjugate=problem is not None):
        return formula, differences
    reading = _how_it_was_read(claim, exact, conjugate=problem is not None)
    first = replace(claimed[0], notes=[*claimed[0].notes, *reading])
    return replace(formula, claimed=[first, *claimed[1:]]), []


def _how_it_was_read(claim: Claim, exact: ExactPosterior, conjugate: bool) -> list[str]:
    """For a wrong m_N or S_N: the readings under which a right formula would look wrong."""
    if not {"m_N", "S_N"} & claim.keys():
        return []
    regression = exact.regression
    weights = ", then ".join(variable.name for variable in regression.weights)
    notes = [f"The claim was read as one about {weights}."]
    if regression.K and not conjugate:
        hyperparameters = " and ".join(regression.labels[regression.M :])
        notes.append(
            f"It was compared with the posterior's mean and covariance, with {hyperparameters} "
            f"integrated out. A formula that fixes {hyperparameters} answers another model."
        )
    return notes


def _differences(formula: CheckedFormula, exact: ExactPosterior, conjugate: bool) -> list[Suspect]:
    """For a wrong claim: how the model that it answers differs from this one, if it does."""
    regression, claim = exact.regression, formula.claim
    normal_gamma = conjugate and regression.K == 1
    if {"a_N", "b_N"} & claim.keys() and not normal_gamma:
        return [Suspect.of(MISTAKES["not-conjugate"])]
    # Normal-Gamma's S_N is not a covariance, and a slip in its algebra can look like other sds.
    if normal_gamma and any(finding.suspects for finding in formula.claimed):
        return []

    wrong = any(finding.expected.keys() & {"m_N", "S_N"} for finding in formula.claimed)
    found = []
    if wrong and {"m_N", "S_N"} <= claim.keys():
        moments = claim["m_N"], claim["S_N"]
        # Fixed sds in place of hyperparameters make another model, however near its answer comes.
        error = np.inf if regression.K else posterior_error(moments, _as_gaussian(exact))
        found = find_differences(moments, exact, error)
    elif wrong and regression.K == 0:
        found = find_slips(claim, exact)
    return found or [broadcast_suspect(term) for term in regression.terms if term.broadcast]


def _as_gaussian(exact: ExactPosterior) -> Gaussian:
    """With the exact mean and covariance of the weights."""
    distribution = exact.distribution
    mean = distribution.mean[: distribution.size]
    if exact.regression.K == 0:
        return Gaussian(mean, exact.conditional.at(exact.quadrature.u).R[0])
    if not np.isfinite(distribution.cov).all():
        raise InputError("this posterior's tails are too heavy for it to have an m_N and S_N")
    return Gaussian.from_moments(mean, distribution.cov)


def _judge_moments(claim: Claim, exact: ExactPosterior) -> list[Finding]:
    """Where no formula of the book applies, m_N and S_N are the posterior's mean and covariance."""
    if {"a_N", "b_N"} & claim.keys():
        if may_be_normal_gamma(exact):
            raise InputError(
                "a_N and b_N can be checked only for the book's Normal-Gamma model: a proper "
                "prior, and one observed variable with one sd and no offset. For this model, "
                "give the posterior's mean and covariance as m_N and S_N"
            )
        return [NOT_NORMAL_GAMMA]
    if "x" in claim:
        raise InputError("claimed predictions can be checked only for the book's conjugate models")
    findings = []
    if {"m_N", "S_N"} & claim.keys():
        if not exact.is_exact:
            raise InputError(
                f"this model's posterior is only {exact.accuracy}, which cannot judge a formula"
            )
        gaussian = _as_gaussian(exact)
        findings.append(posterior.judge(Problem.of_gaussian(gaussian), claim))
    if "log_evidence" in claim:
        if exact.log_evidence is None:
            raise InputError("the claim has a log evidence, but the model's prior is not proper")
        right = Expected("log evidence", np.array(exact.log_evidence), 1.0, 5 * exact.error)
        findings.append(judge_numbers(claim, {"log_evidence": right}, lambda made: {}, ()))
    return findings


PROBES = np.linspace(-4, 4, 5)[:, None]  # values of u
SAME_EVIDENCE = 1e-5


def as_problem(exact: ExactPosterior) -> Problem | None:
    """The same model as a basis and a prior, or None if it is neither of the book's.

    Its x is the design matrix: a row holds what multiplies each weight.
    """
    regression, M, u = exact.regression, exact.regression.M, exact.quadrature.peak
    likelihood = plain_likelihood(exact)
    if likelihood is None or exact.log_evidence is None or regression.K > 1 or M == 0:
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
            solved = fit(Model(basis, KnownNoise(m_0, S_0, beta)), x, t)
        else:
            prior = NormalGamma(m_0, beta * S_0, *_gamma_prior(exact, likelihood.sd))
            solved = fit(Model(basis, prior), x, t)
    except InputError:  # no Gamma has such parameters
        return None
    same = abs(solved.log_evidence - exact.log_evidence) <= SAME_EVIDENCE
    return Problem(solved, x, t) if same else None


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
    """Whether m_N is the same at every value of the one hyperparameter, unlike in the book.

    So it is under a flat prior, and under a Normal-Gamma one with an offset or weighted data.
    """
    regression, quadrature = exact.regression, exact.quadrature
    if regression.K != 1 or (exact.log_evidence is not None and plain_likelihood(exact)):
        return False
    heavy = quadrature.weights > 1e-6
    means, sds = (a[heavy, : regression.M] for a in (quadrature.means, quadrature.sds))
    return bool((np.ptp(means, axis=0) <= 1e-6 * sds.max(axis=0)).all())


def _gamma_prior(exact: ExactPosterior, sd: Graph) -> Array:
    """a_0 and b_0, if its log prior is  a_0 ln beta - b_0 beta + constant.  Otherwise zeros."""
    regression = exact.regression
    evaluate = batched(
        [regression.w, regression.u], [sd.max(), regression.hyperparameter_log_prior]
    )
    sds, log_prior = evaluate(np.zeros((len(PROBES), regression.M)), PROBES)
    if not (np.isfinite(log_prior).all() and (sds > 0).all()):
        return np.zeros(2)
    beta = sds**-2
    terms = np.column_stack([np.log(beta), -beta, np.ones(len(beta))])
    coefficients = np.linalg.lstsq(terms, log_prior)[0]
    return coefficients[:2] if np.allclose(terms @ coefficients, log_prior, 1e-9) else np.zeros(2)
