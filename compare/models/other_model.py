"""Is a claim the right posterior of another model: this design matrix, with other sds?

Multiply each term's precision by a factor c. The posterior's precision is then the sum of
c A^T A over the terms, and its mean makes the sum of c A^T (A m - b) zero. Both are linear in the
factors, so least squares finds them from a claimed m_N and S_N.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from analytic.distributions import Gaussian
from analytic.qr import add_rows, solve_triangular
from analytic.validation import Array, InputError, cholesky
from compare.findings import Mistake, Suspect
from compare.models.exact import ExactPosterior
from compare.models.regression import Term, sd_words, span
from compare.models.rows import shorten, term_rows
from compare.quantities.accuracy import Moments, posterior_error
from compare.quantities.problem import Claim
from compare.quantities.search import table

LOOSEST = 0.01  # in sds, or as a relative variance
MOST_COMBINATIONS = 216
# If the claim's sd is the model's to this power: the mistake.
SLOTS = {
    -0.5: Mistake(
        "precision-as-sd", "A precision is in the `sigma` slot, which takes an sd:", "use `tau=`."
    ),
    0.5: Mistake(
        "variance-as-sd", "A variance is in the `sigma` slot, which takes an sd:", "give its root."
    ),
    -2.0: Mistake(
        "sd-as-precision", "An sd is in the `tau` slot, which takes a precision:", "use `sigma=`."
    ),
    2.0: Mistake("sd-as-variance", "An sd is given where a variance is wanted."),
    -1.0: Mistake(
        "variance-as-precision",
        "A variance and a precision are confused: one is the other's inverse.",
    ),
}
MISTAKES = table(
    *SLOTS.values(),
    Mistake("observed-broadcasts", "Flatten the column with `.ravel()`."),
    Mistake("other-sd", "", variants=()),
    Mistake("fixed-scale", "The model leaves it unknown.", variants=()),
    Mistake(
        "not-conjugate",
        "the claim has a_N or b_N, from a Normal-Gamma prior. That prior gives the noise precision "
        "a Gamma, and ties the weights' prior sd to the noise. The model's prior is another.",
    ),
)


@dataclass(frozen=True, eq=False)
class Reading:
    """One way that a formula could take a term."""

    term: Term
    rows: Array  # [A | b]
    sd: Array  # that the rows are divided by
    fixed: bool  # whether the model fixes that sd, or leaves it to a hyperparameter
    power: float = 1.0  # the sd is the model's to this power
    paired: bool = False  # each observation meets only its own mean
    factor: float | None = None  # on the precision; None is for the fit to find


def find_differences(claim: Moments, exact: ExactPosterior, error: float) -> list[Suspect]:
    """What separates the model from one whose posterior is `claim`; empty if none is found.

    `error` is the claim's, against this model. The other model must account for 99% of it.
    """
    try:
        root = cholesky("S_N", claim[1], len(claim[0]), asymmetry=1e-4)
    except InputError:
        return []
    choices = [list(_readings(term, exact)) for term in exact.regression.terms]
    tolerance = min(error / 100, LOOSEST)
    for combination in islice(product(*choices), MOST_COMBINATIONS):
        readings = list(combination)
        least = _fit(readings, claim, root)[1]
        if least > tolerance:
            continue
        readings = _simplest(readings, claim, root, max(10 * least, min(tolerance, 1e-5)))
        factors, remaining = _fit(readings, claim, root)
        if remaining <= tolerance and _is_telling(readings, factors):
            pairs = zip(readings, factors, strict=True)
            return [suspect for r, factor in pairs for suspect in _name(r, factor, exact)]
    return []


def find_slips(half: Claim, exact: ExactPosterior) -> list[Suspect]:
    """As `find_differences`, for m_N or S_N alone and a model with no hyperparameters.

    Half a claim is too little to fit factors to, so only the known mistakes are tried.
    """

    def error(gaussian: Gaussian) -> float:
        moments = half.get("m_N", gaussian.m_N), half.get("S_N", gaussian.cov)
        return posterior_error(moments, gaussian)

    choices: list[list[Reading]] = []
    for term in exact.regression.terms:
        choices.append([])
        for reading in _readings(term, exact):
            if reading.factor is not None:
                choices[-1].append(reading)
            else:
                powers = (1.0,) if np.ptp(reading.sd) else (1.0, *SLOTS)
                choices[-1] += [_with_power(reading, power) for power in powers]
    tried = [list(readings) for readings in islice(product(*choices), MOST_COMBINATIONS)]
    factors = [np.array([reading.factor for reading in readings]) for readings in tried]
    errors = [error(_posterior(*pair)) for pair in zip(tried, factors, strict=True)]
    best = int(np.argmin(np.maximum(errors, 1e-7)))  # of equally good ones, the first
    if errors[best] > min(errors[0] / 100, LOOSEST):  # the first is the model as it stands
        return []
    pairs = zip(tried[best], factors[best], strict=True)
    return [suspect for reading, factor in pairs for suspect in _name(reading, factor, exact)]


def broadcast_suspect(term: Term) -> Suspect:
    """For a term whose observations are each counted several times."""
    mistake = MISTAKES["observed-broadcasts"]
    return Suspect.of(mistake, sentence=f"{term.broadcast}. {mistake.sentence}")


def _readings(term: Term, exact: ExactPosterior) -> Iterator[Reading]:
    regression, shape = exact.regression, term.shape
    point = np.zeros(regression.M), exact.quadrature.peak
    rows = term_rows(term, regression).at(point[1][None])[0][0]
    sd = np.broadcast_to(regression.evaluate(term.sd, *point), shape).ravel()
    fixed = not regression.hyperparameters_in(term.spread)
    yield Reading(term, shorten(rows), sd, fixed)

    paired = math.prod(shape) == term.size**2 > 1
    if paired:
        rows, sd = rows[:: term.size + 1], sd[:: term.size + 1]
        yield Reading(term, shorten(rows), sd, fixed, paired=True)
    if fixed and term.multivariate and len(shape) == 1:  # a precision matrix in the `cov` slot
        cov = regression.evaluate(term.spread, *point)
        L, inverse_sd = np.linalg.cholesky(cov), np.sqrt(np.diag(np.linalg.inv(cov)))
        yield Reading(term, shorten(L.T @ L @ rows), inverse_sd, fixed, -1.0, paired, 1.0)
    if fixed and np.ptp(sd) > 0:  # no one factor turns unequal sds into their powers
        for power in SLOTS:
            rescaled = shorten(rows * sd[:, None] ** (1 - power))
            yield Reading(term, rescaled, sd**power, fixed, power, paired, 1.0)


def _fit(readings: list[Reading], claim: Moments, root: Array) -> tuple[Array, float]:
    """The factors that come nearest to the claim, and the error that they leave."""
    M, columns = len(root), []
    for reading in readings:  # in coordinates where the claim is a standard normal
        A, b = reading.rows[:, :M], reading.rows[:, M]
        whitened = A @ root
        columns.append(np.append(whitened.T @ whitened, whitened.T @ (A @ claim[0] - b)))
    system, target = np.column_stack(columns), np.append(np.eye(M), np.zeros(M))
    factors = np.array([reading.factor or 0.0 for reading in readings])
    free = factors == 0
    lengths = np.maximum(np.linalg.norm(system[:, free], axis=0), np.finfo(float).tiny)
    factors[free] = (
        np.linalg.lstsq(system[:, free] / lengths, target - system @ factors)[0] / lengths
    )
    return factors, posterior_error(claim, _posterior(readings, factors))


def _posterior(readings: list[Reading], factors: Array) -> Gaussian:
    pairs = zip(readings, np.sqrt(np.maximum(factors, 0)), strict=True)
    rows = np.vstack([reading.rows * root for reading, root in pairs])
    M = rows.shape[1] - 1
    triangle = add_rows(np.zeros((M + 1, M + 1)), rows)
    R = triangle[:M, :M]
    return Gaussian(solve_triangular(R, triangle[:M, M]), R)


def _with_power(reading: Reading, power: float) -> Reading:
    """For a term with one sd throughout: that sd, to this power."""
    return replace(reading, power=power, factor=float(reading.sd[0] ** (2 - 2 * power)))


def _simplest(
    readings: list[Reading], claim: Moments, root: Array, tolerance: float
) -> list[Reading]:
    """Fix each factor that can be fixed: at 1 if that fits, or else at a known mistake's."""
    for power in (1.0, *SLOTS):
        for i, reading in enumerate(readings):
            if reading.factor is None and reading.fixed and (power == 1 or not np.ptp(reading.sd)):
                trial = [*readings[:i], _with_power(reading, power), *readings[i + 1 :]]
                if _fit(trial, claim, root)[1] <= tolerance:
                    readings = trial
    return readings


def _is_telling(readings: list[Reading], factors: Array) -> bool:
    """Not if any claim would fit, if a term is left out, or if S_N merely has a wrong factor."""
    M = readings[0].rows.shape[1] - 1
    free = [reading.factor is None for reading in readings]
    scaled = (
        any(free) and all(r.fixed for r in readings) and np.allclose(factors, factors[0], 1e-3, 0)
    )
    return bool(sum(free) < M * (M + 3) / 2 and factors.min() > 1e-9 and not scaled)


def _name(reading: Reading, factor: float, exact: ExactPosterior) -> Iterator[Suspect]:
    term = reading.term
    if reading.paired:
        yield broadcast_suspect(term)
    if reading.factor is not None and reading.power == 1:
        return
    what = "the noise sd" if term.observed else "the prior sd"
    sentence = (
        f"{what} of {term.name!r} is {sd_words(term, exact.regression)} in the model, "
        f"and {span(reading.sd / np.sqrt(factor))} in the claim."
    )
    if reading.factor is not None:
        mistake = SLOTS[reading.power]
    else:
        mistake = MISTAKES["other-sd" if reading.fixed else "fixed-scale"]
    yield Suspect.of(mistake, sentence=f"{sentence} {mistake.sentence}".strip())
