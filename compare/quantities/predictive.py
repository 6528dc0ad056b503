"""Predictions (PRML eqs. 3.58, 3.59; exercise 3.13 for unknown noise).

"variance", "sd" and "cov" are those of a new observation, noise included. "curve_variance" and
"curve_sd" are those of the curve.
"""

import numpy as np

from analytic import InputError, equivalent_kernel
from analytic.predictive import student_variance
from analytic.validation import Array
from compare.findings import Finding, Mistake
from compare.quantities import posterior
from compare.quantities.accuracy import arithmetic_error
from compare.quantities.problem import Claim, Problem
from compare.quantities.search import MAX_WEIGHTS_FOR_PAIRS, Expected, Made, judge_numbers, table

KEYS = ("mean", "variance", "sd", "cov", "curve_variance", "curve_sd")
MAX_POINTS_FOR_PAIRS = 2000

_VARIANCE = "The variance is 1 / beta + phi^T S_N phi."
_EACH_POINT = "For one variance at each point, use np.sum(Phi @ S_N * Phi, axis=1)."
MISTAKES = table(
    Mistake("variance-as-sd", "the variance is returned as the sd.", "Take its square root."),
    Mistake("sd-as-variance", "the sd is returned as the variance.", "Leave out the square root."),
    Mistake(
        "noise-left-out", "the noise is left out, which gives the curve's variance.", _VARIANCE
    ),
    Mistake("noise-added-as-beta", "beta is added in place of 1 / beta.", _VARIANCE),
    Mistake(
        "noise-added-as-sd",
        "the noise's sd is added in place of its variance.",
        _VARIANCE,
        variants=(0.5, -0.5),
    ),
    Mistake("noise-added-as-one", "1 is added in place of 1 / beta.", _VARIANCE),
    Mistake("noise-variance-squared", "the noise variance is squared.", _VARIANCE),
    Mistake("sds-added", "two sds are added.", "Add the variances, and then take the square root."),
    Mistake("noise-only", "the uncertainty in the weights is left out.", _VARIANCE),
    Mistake(
        "noise-in-curve",
        "the noise is included, which gives a new observation's variance.",
        "The curve's variance is phi^T S_N phi.",
    ),
    Mistake(
        "scale-as-variance",
        "the factor a_N / (a_N - 1) is missing, which gives the Student-t's squared scale.",
        "The variance is b_N / (a_N - 1) (1 + phi^T S_N phi).",
    ),
    Mistake("precision-in-predictive", "S_N^-1 stands where S_N should.", _VARIANCE),
    Mistake(
        "correlations-left-out",
        "only the diagonal of S_N is used.",
        "The weights are correlated: use the whole of phi^T S_N phi.",
    ),
    Mistake(
        "matrix-for-diagonal",
        "a whole matrix is returned where its diagonal was meant.",
        _EACH_POINT,
    ),
    Mistake("rows-summed", "the rows of Phi S_N Phi^T are summed.", "Take its diagonal."),
    Mistake(
        "summed-over-points",
        "the variance is summed over all the points, which gives one number.",
        _EACH_POINT,
    ),
    Mistake(
        "basis-changed",
        "the same x gets one row of the design matrix in learning and another in predicting.",
        "Keep the centres, the scaling and the order of the columns that were used in learning.",
        variants=(),  # only code that builds its own design matrices can show it
    ),
)


def mistaken(problem: Problem, made: Made, keys: tuple[str, ...] = KEYS) -> Claim:
    """These `keys` at the problem's new points, with mistakes `made` here or in the posterior."""
    moments, Phi = posterior.mistaken(problem, made), problem.Phi_new
    exact = posterior.misread(problem, made).exact.distribution
    inflation = 1.0 if "scale-as-variance" in made else student_variance(np.ones(1), exact.dof)[0]

    S = moments["S_N"]
    if "precision-in-predictive" in made:
        S = np.linalg.inv(S).astype(float)
    if "correlations-left-out" in made:
        S = np.diag(np.diag(S))
    Phi_S = Phi @ S * (0.0 if "noise-only" in made else inflation * exact.spread)
    if "rows-summed" in made:
        curve = Phi_S @ Phi.sum(axis=0)
    elif "summed-over-points" in made:
        curve = np.full(len(Phi), np.sum(Phi_S * Phi))
    elif "matrix-for-diagonal" in made and len(Phi) <= MAX_POINTS_FOR_PAIRS:
        curve = Phi_S @ Phi.T
    else:
        curve = np.sum(Phi_S * Phi, axis=1)

    noise = _noise_added(inflation * exact.noise_variance, made)
    variance = (np.sqrt(curve) + np.sqrt(noise)) ** 2 if "sds-added" in made else curve + noise
    if "noise-in-curve" in made:
        curve = variance
    answer = {"mean": Phi @ moments["m_N"]}
    for prefix, values in (("", variance), ("curve_", curve)):
        answer[f"{prefix}variance"] = np.sqrt(values) if "sd-as-variance" in made else values
        answer[f"{prefix}sd"] = values if "variance-as-sd" in made else np.sqrt(values)
    if "cov" in keys:
        answer["cov"] = Phi_S @ Phi.T + noise * np.eye(len(Phi))
    return answer


def _noise_added(noise_variance: float, made: Made) -> float:
    if "noise-left-out" in made:
        return 0.0
    if "noise-added-as-beta" in made:
        return 1 / noise_variance
    if "noise-added-as-sd" in made:
        return float(noise_variance ** made["noise-added-as-sd"])
    if "noise-added-as-one" in made:
        return 1.0
    return noise_variance**2 if "noise-variance-squared" in made else noise_variance


def judge(problem: Problem, claimed: Claim) -> Finding:
    """Are the claimed predictions at `problem.x_new` right? Any of KEYS may be left out.

    Raises InputError for a variance where a_N <= 1, since there is none.
    """
    keys = tuple(key for key in KEYS if key in claimed)
    return judge_numbers(
        claimed,
        _expected(problem, claimed, keys),
        lambda made: mistaken(problem, made, keys),
        MISTAKES.values(),
        posterior.possible(problem, posterior.MISTAKES),
        pairs=problem.M <= MAX_WEIGHTS_FOR_PAIRS and len(problem.x_new) <= MAX_POINTS_FOR_PAIRS,
    )


def _expected(problem: Problem, claimed: Claim, keys: tuple[str, ...]) -> dict[str, Expected]:
    exact, x_new = problem.exact, problem.x_new
    new, curve = exact.predict(x_new), exact.predict(x_new, noise=False)
    if keys != ("mean",) and not np.isfinite(new.var).all():
        raise InputError("with a_N <= 1 predictions have no finite variance or sd to claim")
    relative = arithmetic_error(problem.gaussian, *(claimed[key] for key in keys))

    def expect(label: str, value: Array, unit: Array, size: Array) -> Expected:
        """`size` is that of the numbers which cancel in the printed formula."""
        return Expected(label, value, unit, relative * size + problem.inherited * unit)

    # Where every basis function is zero, the curve has no sd to measure an error by.
    curve_sd = np.maximum(curve.scale, 1e-3 * new.scale)
    terms = np.abs(problem.Phi_new) @ np.abs(exact.m_N)
    expected = {
        "mean": expect("predictive mean", new.mean, curve_sd, terms),
        "variance": expect("predictive variance", new.var, new.var, new.var),
        "sd": expect("predictive sd", new.sd, new.sd / 2, new.sd),
        "curve_variance": expect("curve's variance", curve.var, curve_sd**2, new.var),
        "curve_sd": expect("curve's sd", curve.sd, curve_sd / 2, new.sd),
    }
    if "cov" in keys:
        kernel = equivalent_kernel(exact, x_new, x_new) + np.eye(len(x_new))
        cov, unit = (
            student_variance(exact.noise_variance * kernel, new.dof),
            np.outer(new.sd, new.sd),
        )
        expected["cov"] = expect("predictive covariance", cov, unit, unit)
    return {key: expected[key] for key in keys}
