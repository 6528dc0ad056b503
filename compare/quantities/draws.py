"""Draws from the posterior: a sampler's chains, or w = m_N + L z with L L^T = S_N.

`examine` takes them through chain health and the sampling checks, and then looks for the mistake.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.linalg import cholesky, inv

from analytic import InputError
from analytic.distributions import Distribution, Gaussian, StudentT
from analytic.validation import Array
from compare.checks.bands import BandDraws
from compare.checks.chains import Health, chain_health, is_shuffled, with_slowest_direction
from compare.checks.sampling import NOISE_CHECK, SamplingChecks, check_draws
from compare.findings import Finding, Mistake, Outcome, Suspect, right_if
from compare.inputs.traces import Trace, one_of_each_pair
from compare.quantities import posterior, sampler_faults
from compare.quantities.problem import Claim, NotApplicable, Problem
from compare.quantities.search import (
    MAX_WEIGHTS_FOR_PAIRS,
    Made,
    candidates,
    find_pair,
    find_singles,
    sized,
    table,
)

KEYS = ("draws",)
BEYOND_POOR_MIXING = 2.0  # times a check's limit
SHUFFLED = (
    "The draws differ from the closed form, but many recur far apart, as after shuffling or "
    "resampling, so their Monte Carlo error is unknown. Give each chain as it was drawn, in order."
)
LOOKS_INDEPENDENT = (
    "This takes the draws to be in their order, in which they look independent. If they are a "
    "Markov chain's that have been shuffled, the verdict does not hold: give the chain in order."
)

IN_THE_FACTOR = table(
    Mistake(
        "uniform-for-normal",
        "z is uniform between 0 and 1, as from `rand`.",
        "It must be standard normal, as from `randn`.",
    ),
    Mistake(
        "cholesky-transposed",
        "the Cholesky factor is transposed.",
        "With L L^T = S_N, a draw is m_N + L z, and a row of draws is m_N + z @ L.T.",
        ("of the covariance", "of the precision"),
    ),
    Mistake(
        "covariance-as-factor", "z is multiplied by S_N itself.", "Use a factor L with L L^T = S_N."
    ),
    Mistake(
        "factor-as-covariance",
        "the Cholesky factor of S_N is given where S_N itself is expected.",
        variants=("Generator", "RandomState"),
    ),
    Mistake(
        "root-entry-by-entry",
        "the root of S_N is taken entry by entry.",
        "Use its Cholesky factor.",
    ),
    Mistake("precision-as-covariance", "the draws have the precision S_N^-1 as their covariance."),
    Mistake(
        "diagonal-only",
        "the correlations are missing, as from a diagonal covariance or a mean-field fit.",
        "Use the whole matrix S_N.",
    ),
    Mistake("mean-left-out", "m_N is not added to the draws."),
)
NOT_GAUSSIAN = Mistake(
    "not-gaussian",
    "the mean and the covariance are right, but the shape of the distribution is not.",
    variants=(),
)
FACTOR = Mistake(
    "covariance-factor",
    "the draws' variance is {size} times the closed form's, in every direction.",
    "A sampler does that by adding noise at the wrong scale (a variance for an sd, a lost 2), or "
    "through a stray factor on its log density.",
    variants=(),
)
MISTAKES = IN_THE_FACTOR | table(NOT_GAUSSIAN, FACTOR)


def mistaken(problem: Problem, made: Made, n: int = 30_000, seed: int = 0) -> Claim:
    """n independent draws from N(m_N, S_N), with the mistakes `made`."""
    rng, shape = np.random.default_rng(seed), (n, problem.M)
    mean, L = _mean_and_factor(problem.exact.m_N, problem.S_N, made)
    is_uniform = "uniform-for-normal" in made or "not-gaussian" in made
    z = rng.uniform(-(3**0.5), 3**0.5, shape) if is_uniform else rng.standard_normal(shape)
    return {"draws": mean + np.sqrt(made.get("covariance-factor", 1.0)) * z @ L.T}


def _mean_and_factor(m_N: Array, S_N: Array, made: Made) -> tuple[Array, Array]:
    """The mean of draws with the mistakes `made`, and an L with their covariance L L^T."""
    S: Any = inv(S_N) if "precision-as-covariance" in made else S_N
    if "diagonal-only" in made:
        S = np.diag(np.diag(S))
    L: Any = cholesky(S)
    if made.get("cholesky-transposed") == "of the covariance":
        L = L.T
    if made.get("cholesky-transposed") == "of the precision":
        L = inv(cholesky(inv(S)))
    if "covariance-as-factor" in made:
        L = S
    if "root-entry-by-entry" in made:
        L = np.sqrt(np.abs(S))
    if "factor-as-covariance" in made:  # NumPy's two generators use different halves of its SVD
        U, d, V_T = np.linalg.svd(L)
        L = (U if made["factor-as-covariance"] == "Generator" else V_T.T) * np.sqrt(d)
    mean = np.zeros_like(m_N) if "mean-left-out" in made else m_N
    if "uniform-for-normal" in made:  # z then has the mean 1 / 2 and the variance 1 / 12
        return mean + L.sum(axis=1) / 2, L / np.sqrt(12)
    return mean, L


@dataclass(frozen=True, eq=False)
class CheckedDraws:
    """What some draws say about one answer.

    Attributes:
        trace: the draws.
        exact: the distribution that they were compared with.
        health: effective sample sizes and R-hat.
        sampling: the sampling checks, and their scores.
        obstacles: why the draws can support no verdict, each with what to do.
        suspects: the known mistakes that reproduce them, if they fail.
        notes: any other diagnosis.
    """

    trace: Trace
    exact: Distribution
    health: Health
    sampling: SamplingChecks
    obstacles: Sequence[str] = ()
    suspects: Sequence[Suspect] = ()
    notes: Sequence[str] = ()

    @property
    def outcome(self) -> Outcome:
        """Whether the draws follow `exact`."""
        return "inconclusive" if self.obstacles else right_if(self.sampling.passed)

    @property
    def findings(self) -> list[Finding]:
        """Chain health, and then each sampling check."""
        checks: Sequence[Finding] = self.sampling.findings
        if self.obstacles:
            detail = "the draws cannot support this check"
            checks = [Finding(check.name, "inconclusive", detail) for check in checks]
        return [self.health.finding, *checks]


def judge(problem: Problem, claimed: Claim) -> Finding:
    """Are the rows of `claimed["draws"]`, shape (n, M), independent draws of the weights?

    An array (chain, draw, M) is taken as Markov chains. A right answer is called wrong in at most
    1% of runs, as by every other way in.
    """
    w, exact = claimed["draws"], problem.exact.distribution.weights
    if not np.isfinite(w).all():
        notes = ["The draws hold NaN or infinity."]
        return Finding("draws", "wrong", "not finite", answers={"draws": "wrong"}, notes=notes)
    trace = one_of_each_pair(Trace(w) if w.ndim == 3 else Trace(w[None], is_chain=False))
    checked = examine(trace, exact, problem=problem)
    failed = [
        f"{check.name}: {check.detail}" for check in checked.findings if check.outcome == "wrong"
    ]
    return Finding(
        name="draws",
        outcome=checked.outcome,
        detail=failed[0] if failed else f"{w[..., 0].size:,} draws pass every sampling check",
        answers={"draws": checked.outcome},
        suspects=checked.suspects,
        notes=[*checked.obstacles, *checked.notes],
    )


def examine(
    trace: Trace,
    exact: Distribution,
    bands: BandDraws | None = None,
    *,
    problem: Problem | None = None,
    explain: bool = True,
    hyperparameter_check: str = NOISE_CHECK,
) -> CheckedDraws:
    """Compare `trace.values` with `exact`, column for column.

    Args:
        trace: the draws.
        exact: what they should follow.
        bands: the predictive bands to check as well, if there are any.
        problem: the regression behind `exact`, if there is one. The sampler may have a mistake in
            its model of that.
        explain: False where `exact` is known to be wrong, so that the draws need no diagnosis.
        hyperparameter_check: what to call the check on the columns after the weights.
    """
    values, M = trace.values, exact.size
    diagnosed = values.copy() if values.shape[2] > M else values
    for j in range(M, values.shape[2]):
        if values[..., j].min() > 0:  # an sd or a precision mixes, or fails to, on the log scale
            diagnosed[..., j] = np.log(values[..., j])
    health = chain_health(diagnosed, trace.divergences, trace.is_chain, trace.advice)
    ess = health.min_ess
    sampling = check_draws(values, exact, ess, bands, hyperparameter_check)
    if trace.is_chain:
        health = with_slowest_direction(health, sampling.slowest, trace.advice)
    checked = CheckedDraws(trace, exact, health, sampling, trace.problems or health.problems)
    if trace.problems or not explain:
        return checked

    with np.errstate(all="ignore"):
        if trace.divergences:
            checked = _given_divergences(checked)
        if sampling.passed:
            return checked
        if coarse := sampler_faults.coarse_storage(values, exact, sampling):
            return replace(checked, obstacles=[coarse, *checked.obstacles])
        if not checked.obstacles and is_shuffled(values):
            return replace(checked, obstacles=[SHUFFLED])
        if not checked.obstacles:
            checked = _diagnosed(checked, problem)
            if trace.is_chain and len(values) == 1 and ess > 0.7 * values.shape[1]:
                return replace(checked, notes=[*checked.notes, LOOKS_INDEPENDENT])
            return checked
        # A chain that diverges also sticks, which would pass for burn-in or drift.
        if ess > 0 and trace.is_chain and not trace.divergences:
            cause = sampler_faults.nonstationary(sampling, ess)
            return replace(checked, notes=[cause] if cause else [])
    return checked


def _given_divergences(checked: CheckedDraws) -> CheckedDraws:
    """Divergences alone are no obstacle, but they raise the evidence that each verdict takes.

    Chains stick where they diverge, so a z-score just past its limit may be only poor mixing. And
    they may leave out a far tail that is too small for any check to miss.
    """
    trace, sampling = checked.trace, checked.sampling
    if checked.obstacles or any(
        not (one.statistic or 0) <= BEYOND_POOR_MIXING * (one.limit or 0)
        for one in sampling.findings
    ):
        return checked
    if not sampling.passed:
        fault = "The draws differ from the closed form, by no more than poor mixing could explain."
    elif not (fault := sampler_faults.unreached_tail(trace.values, checked.exact)):
        return checked
    return replace(checked, obstacles=[f"{fault} To mend that, {trace.advice.remedy}."])


def _diagnosed(checked: CheckedDraws, problem: Problem | None) -> CheckedDraws:
    """For healthy draws that fail: with suspects, or else with notes."""
    values, exact, sampling = checked.trace.values, checked.exact, checked.sampling
    ess = checked.health.min_ess
    if not sampling.hyperparameters_pass and (
        note := sampler_faults.converted_hyperparameter(values, exact, ess)
    ):
        return replace(checked, notes=[note])
    if sampling.moments_fail and (suspects := _find_suspects(checked, problem)):
        return replace(checked, suspects=suspects)
    notes = sampler_faults.describe_fault(values, exact, ess, sampling)
    follow_from_shape = {"outliers", "worst direction", "curve band", "observation band"}
    if sampling.failed - follow_from_shape == {"shape"} and not sampling.is_collapsed:
        return replace(checked, suspects=[Suspect.of(NOT_GAUSSIAN)], notes=notes)
    return replace(checked, notes=notes)


def _find_suspects(checked: CheckedDraws, problem: Problem | None) -> list[Suspect]:
    """A mistake is named if the weights pass every check against the answer that it gives."""
    exact, ess = checked.exact, checked.health.min_ess
    w, weights = checked.trace.w, getattr(exact, "weights", exact)
    quantiles = np.quantile(w[:, :: max(w.shape[1] // 10_000, 1)], [0.16, 0.84], axis=(0, 1))

    def gap(mean: Array, S: Array, any_shape: bool = False) -> float:
        try:
            gaussian = Gaussian.from_moments(mean, S)
        except InputError:
            raise NotApplicable("it gives no covariance") from None
        rival = StudentT(gaussian, weights.dof) if isinstance(weights, StudentT) else gaussian
        # The quantiles rule out most rivals at a small share of the checks' cost.
        chance = 9 / np.sqrt(min(ess, 10_000 * len(w))) + (0.3 if any_shape else 0)
        expected = np.transpose([rival.marginal(j).interval(0.68) for j in range(exact.size)])
        if not (np.abs(quantiles - expected) < chance * np.ptp(expected, axis=0) / 2).all():
            return np.inf
        found = check_draws(w, rival, ess)
        return np.inf if (found.moments_fail if any_shape else found.failed) else 0.0

    def in_drawing(made: Made) -> float:
        if not isinstance(weights, Gaussian | StudentT):
            raise NotApplicable("it needs a Gaussian or a Student-t")
        shape = weights.shape if isinstance(weights, StudentT) else weights
        mean, L = _mean_and_factor(shape.mean, shape.cov, made)
        return gap(mean, L @ L.T, any_shape="uniform-for-normal" in made)

    def in_the_model(made: Made) -> float:
        if problem is None or problem.posterior_given:
            raise NotApplicable("it needs a model")
        answer = posterior.mistaken(problem, made)
        return gap(answer["m_N"], problem.exact.distribution.spread * answer["S_N"])

    own, upstream, factors = candidates(IN_THE_FACTOR.values()), [], []
    if problem is not None:
        upstream = candidates(posterior.possible(problem, posterior.MISTAKES))
        variances = {"S_N": np.diag(np.diag(problem.S_N) * checked.sampling.sd_ratio**2)}
        factors = posterior.fit_factors(problem, variances, ["beta-factor", "alpha-factor"])
    # Draws fix a size only roughly, so mistakes that have none are tried first.
    return (
        find_singles(own, in_drawing, 0)
        or find_singles(upstream, in_the_model, 0)
        or _one_factor(checked)
        or find_singles(factors, in_the_model, 0)
        or (find_pair(own, in_drawing, 0) if exact.size <= MAX_WEIGHTS_FOR_PAIRS else [])
        or _uncorrelated(checked)
    )


def _one_factor(checked: CheckedDraws) -> list[Suspect]:
    """Whether the draws pass once they are shrunk or stretched about the exact mean."""
    if "means" in checked.sampling.failed or "overall spread" not in checked.sampling.failed:
        return []
    values, exact, M = checked.trace.values, checked.exact, checked.exact.size
    some = values.reshape(-1, values.shape[2])[:: max(values[..., 0].size // 40_000, 1)]

    def narrowed(draws: Array, factor: float) -> Array:
        result = draws.copy()
        result[..., :M] = exact.mean[:M] + (draws[..., :M] - exact.mean[:M]) / np.sqrt(factor)
        return result

    factor = 1.0
    for _ in range(8):  # one step suffices for a Gaussian
        excess = np.mean(exact.whiten(narrowed(some, factor))[:, :M] ** 2)
        factor *= excess
        if abs(excess - 1) < 1e-4:
            break
    if not 0 < factor < np.inf:
        return []
    passes = check_draws(narrowed(values, factor), exact, checked.health.min_ess).passed
    return [sized(FACTOR, float(factor))] if passes else []


def _uncorrelated(checked: CheckedDraws) -> list[Suspect]:
    """Whether correlated weights come out independent, whatever their means and sds."""
    w, cov, ess = checked.trace.w, checked.exact.cov, checked.health.min_ess
    sd = np.sqrt(np.diag(cov))
    largest_correlation = np.abs(np.triu(cov / np.outer(sd, sd), 1)).max()
    if not largest_correlation > 10 / np.sqrt(ess):  # so many draws would not show it
        return []
    if checked.sampling.sd_ratio.max() > 1.1:  # missing correlations widen nothing
        return []
    independent = Gaussian(w.mean(axis=(0, 1)), np.diag(1 / w.std(axis=(0, 1))))
    if "covariance" in check_draws(w, independent, ess).failed:
        return []
    return [Suspect.of(MISTAKES["diagonal-only"])]
