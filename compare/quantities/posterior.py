"""m_N and S_N (PRML eqs. 3.50, 3.51), from all the data at once or by updates.

A mistake here either changes the problem that is solved (`misread`), or spoils the algebra of
solving it (`mistaken`). Those of the first kind spoil predictions and the evidence too.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Flag, auto
from typing import Any

import numpy as np
from numpy.linalg import inv
from numpy.typing import ArrayLike

from analytic import GaussianBasis, InputError, Model
from analytic.predictive import student_variance
from analytic.qr import Reduced, precision_factor
from analytic.validation import MAX_MAGNITUDE, Array
from compare.findings import Finding, Mistake, Outcome, Suspect, worst
from compare.quantities import accuracy, basis
from compare.quantities.accuracy import Accuracy, Moments
from compare.quantities.problem import Claim, NotApplicable, Problem
from compare.quantities.search import (
    MAX_WEIGHTS_FOR_PAIRS,
    NONE_FITS,
    Gap,
    Made,
    candidates,
    find_pair,
    find_singles,
    sized,
    table,
)

KEYS = ("m_N", "S_N", "S_N_inv")
UNSEEN = 1e-9  # no mistake is looked for in a smaller error
SD_POWERS = (-2, 2, 0.5, -0.5)  # to which a precision is raised, when an sd is confused with it


class Variant(Flag):
    """How a mistake in S_N is made."""

    PLAIN = 0
    CARRIED = auto()  # m_N is then computed from the wrong S_N
    ON_PRECISION = auto()  # it is made on S_N^-1, before inverting


_EARLY, _LATE = (Variant.CARRIED, Variant.PLAIN), (Variant.PLAIN, Variant.CARRIED)
_ON_EITHER = (*_LATE, Variant.ON_PRECISION, Variant.ON_PRECISION | Variant.CARRIED)
_PRECISION = "Use S_N^-1 = S_0^-1 + beta Phi^T Phi."
_MEAN = "Use m_N = S_N (S_0^-1 m_0 + beta Phi^T t)."
_STEP = "Use m_N = S_N (S_0^-1 m_0 + beta Phi^T t), where m_0 and S_0 are those before the step."

MISREADINGS = table(
    Mistake(
        "beta-as-variance",
        "beta is taken as a variance.",
        "It is a precision: the noise variance is 1 / beta.",
    ),
    Mistake(
        "beta-as-sd",
        "beta (or 1 / beta) is taken as an sd.",
        "It is a precision: the noise sd is beta^-1/2.",
        SD_POWERS,
    ),
    Mistake(
        "alpha-as-variance",
        "alpha is taken as a variance.",
        "It is a precision: S_0 = I / alpha, so S_0^-1 = alpha I.",
    ),
    Mistake(
        "alpha-as-sd",
        "alpha (or 1 / alpha) is taken as an sd.",
        "It is a precision: the prior sd is alpha^-1/2.",
        SD_POWERS,
    ),
    Mistake("prior-not-inverted", "S_0 is not inverted.", _PRECISION),
    Mistake(
        "alpha-beta-swapped",
        "alpha and beta are swapped.",
        "alpha multiplies I, and beta multiplies Phi^T Phi.",
    ),
    Mistake(
        "both-as-variances",
        "alpha and beta are both taken as variances.",
        "They are precisions: S_N^-1 = alpha I + beta Phi^T Phi.",
    ),
    Mistake(
        "alpha-ignored", "alpha is ignored, as if it were 1.", "The prior's precision is alpha I."
    ),
    Mistake(
        "beta-ignored",
        "beta is ignored, as if it were 1.",
        "It multiplies both Phi^T Phi and Phi^T t.",
    ),
    Mistake(
        "prior-scaled-by-noise",
        "the prior's precision is multiplied by beta.",
        "With known noise, beta multiplies only Phi^T Phi and Phi^T t.",
    ),
    Mistake(
        "prior-mean-left-out",
        "the prior mean is left out.",
        "Add S_0^-1 m_0 to beta Phi^T t before multiplying by S_N.",
    ),
    Mistake(
        "data-counted-twice",
        "the data are counted twice.",
        "Update the prior with each point once only.",
    ),
    basis.MISTAKES["two-missing-from-exponent"],
)
IN_THE_ALGEBRA = table(
    Mistake(
        "ridge-not-scaled-back",
        "S_N is the matrix of ridge regression, which is beta times too large.",
        "Divide (Phi^T Phi + (alpha / beta) I)^-1 by beta.",
    ),
    Mistake("prior-returned", "the prior is returned, and the data play no part.", _PRECISION),
    Mistake(
        "inner-for-outer",
        "an inner product stands for an outer one: for a vector v, NumPy makes both v.T @ v and "
        "v @ v.T one number.",
        "Use np.outer(phi, phi).",
        _EARLY,
    ),
    Mistake("beta-missing-from-mean", "beta is missing from m_N.", _MEAN),
    Mistake("beta-missing-from-covariance", "beta is missing from S_N.", _PRECISION, _EARLY),
    Mistake(
        "prior-left-out",
        "the prior is left out, which gives least squares.",
        "Add S_0^-1 (alpha I) to S_N^-1.",
    ),
    Mistake(
        "alpha-in-every-entry",
        "alpha is added to every entry of beta Phi^T Phi.",
        "Add alpha times the identity matrix.",
        _EARLY,
    ),
    Mistake(
        "inverse-returned",
        "the precision S_N^-1 is returned for S_N.",
        "Eq. 3.51 gives the inverse: invert it.",
        _LATE,
    ),
    Mistake(
        "inverted-entry-by-entry",
        "S_N^-1 is inverted entry by entry.",
        "Use a matrix inverse, not 1 / A or A ** -1.",
        _LATE,
    ),
    Mistake(
        "diagonal-only",
        "only the diagonal is kept, as in a mean-field fit.",
        "The weights are correlated: keep the whole matrix S_N.",
        _ON_EITHER,
    ),
    Mistake(
        "cholesky-transposed",
        "a Cholesky factor is transposed.",
        "With a lower triangular L, use L L^T and not L^T L.",
        _ON_EITHER,
    ),
    Mistake(
        "covariance-for-S_N",
        "the covariance of w (or its Student-t scale) is given for S_N.",
        "With unknown noise, S_N is the matrix in N(m_N, S_N / beta), and the covariance is "
        "b_N / (a_N - 1) times that.",
        ("covariance", "scale"),
    ),
)
FACTORS = table(
    *(
        Mistake(
            f"{name}-factor",
            f"{symbol} is off by a constant factor: {{size}} times the right one.",
            "Remove that factor.",
            variants=(),
        )
        for name, symbol in (("covariance", "S_N"), ("beta", "beta"), ("alpha", "alpha"))
    )
)
# These show only where the data were learnt in steps.
IN_THE_STEPS = table(
    Mistake(
        "earlier-data-forgotten",
        "each step starts again from the first prior, so only the last data count.",
        "Start from the posterior so far.",
    ),
    Mistake("prior-added-every-step", "the first prior's precision is added again at every step."),
    Mistake("new-precision-for-old", "the new precision multiplies the old mean.", _STEP),
    Mistake("covariance-for-precision", "the old covariance multiplies the old mean.", _STEP),
    Mistake("old-mean-left-out", "the old mean is left out of each step.", _STEP),
)
# And these only on several problems: on one, each is a factor.
HARD_CODED = table(
    *(
        Mistake(
            f"{name}-hard-coded",
            f"{name} is hard-coded: it acts as {{size}}, whatever value is given.",
            variants=(),
        )
        for name in ("alpha", "beta")
    )
)
MISTAKES = MISREADINGS | IN_THE_ALGEBRA | FACTORS  # those that `make_mistake` can make
_CHANGE_THE_PROBLEM = {*MISREADINGS, *HARD_CODED, "alpha-factor", "beta-factor"}


def misread(problem: Problem, made: Made) -> Problem:
    """The problem that code with the mistakes `made` has in effect solved."""
    made = {name: variant for name, variant in made.items() if name in _CHANGE_THE_PROBLEM}
    if not made:
        return problem
    key = tuple(made.items())
    if key in problem.misreadings:
        return problem.misreadings[key]
    changes = _misread_prior(problem, made)
    if (beta := _misread_beta(problem, made)) is not None:
        changes["beta"] = beta
    try:
        changed = problem.with_prior(_misread_data(problem, made), **changes)
    except InputError as error:  # such as a precision beyond the range of a double
        raise NotApplicable(str(error)) from None
    if problem.M <= MAX_WEIGHTS_FOR_PAIRS and made.keys() <= MISREADINGS.keys():
        problem.misreadings[key] = changed
    return changed


def _misread_beta(problem: Problem, made: Made) -> float | None:
    if "beta-as-variance" in made or "both-as-variances" in made:
        return 1 / problem.beta
    if "beta-as-sd" in made:
        return float(problem.beta ** made["beta-as-sd"])
    if "alpha-beta-swapped" in made:
        return problem.alpha
    if "beta-ignored" in made:
        if not problem.noise_is_known:
            raise NotApplicable("it needs a known beta")
        return 1.0
    if "beta-factor" in made:
        return float(made["beta-factor"] * problem.beta)
    return made.get("beta-hard-coded")


def _misread_prior(problem: Problem, made: Made) -> dict[str, Any]:
    S_0: Any = problem.S_0
    identity = np.eye(problem.M)
    if made.keys() & {"alpha-as-variance", "both-as-variances", "prior-not-inverted"}:
        S_0 = inv(S_0)
    if "alpha-as-sd" in made:
        S_0 = identity / problem.alpha ** made["alpha-as-sd"]
    if "alpha-beta-swapped" in made:
        S_0 = identity / problem.beta
    if "alpha-ignored" in made:
        S_0 = S_0 * problem.alpha
    if "alpha-hard-coded" in made:
        S_0 = identity / made["alpha-hard-coded"]
    if "alpha-factor" in made:
        S_0 = S_0 / made["alpha-factor"]
    if "prior-scaled-by-noise" in made:
        S_0 = S_0 / problem.beta
    return {"S_0": S_0, "m_0": 0 * problem.m_0 if "prior-mean-left-out" in made else problem.m_0}


def _misread_data(problem: Problem, made: Made) -> Reduced:
    data, functions = problem.exact.data, problem.exact.model.basis
    if "two-missing-from-exponent" in made:
        if not isinstance(functions, GaussianBasis):
            raise NotApplicable("it needs a Gaussian basis")
        narrower = replace(functions, width=functions.width / np.sqrt(2))
        data = Reduced.of(narrower, problem.x, problem.t)
    return data + data if "data-counted-twice" in made else data


def mistaken(problem: Problem, made: Made) -> Claim:
    """m_N and S_N with the mistakes `made`. Raises NotApplicable if one cannot be made here."""
    problem = misread(problem, made)
    m_N, S_N, data = problem.exact.m_N, problem.S_N, problem.exact.data
    if made.keys() & IN_THE_STEPS.keys():
        m_N, S_N = _step_by_step(problem, made)
    if "prior-returned" in made:
        m_N, S_N = problem.m_0, problem.S_0
    if "prior-left-out" in made:
        if problem.N < problem.M:
            raise NotApplicable("without a prior it needs as many points as weights")
        root, beta = inv(data.Phi), problem.beta if problem.noise_is_known else 1.0
        m_N, S_N = root @ data.t, root @ root.T / beta
    if "beta-missing-from-mean" in made:
        m_N = m_N + (1 - problem.beta) * S_N @ data.Phi.T @ data.t

    wrong_S_N = _mistaken_S_N(problem, S_N, made)
    if any(isinstance(how, Variant) and Variant.CARRIED in how for how in made.values()):
        m_N = wrong_S_N @ problem.S_N_inv @ m_N
    return {"m_N": m_N, "S_N": wrong_S_N}


def _mistaken_S_N(problem: Problem, S_N: Any, made: Made) -> Array:
    if "beta-missing-from-covariance" in made:
        S_N = misread(problem, {"beta-ignored": None}).S_N
    if "alpha-in-every-entry" in made:
        S_N = inv(problem.S_N_inv + problem.alpha * (1 - np.eye(problem.M)))
    if "inner-for-outer" in made:  # one number, which NumPy adds to every entry
        S_N = inv(inv(problem.S_0) + problem.beta * np.sum(problem.exact.data.Phi**2))

    def precision() -> Any:
        return problem.S_N_inv if S_N is problem.S_N else inv(S_N)

    if "diagonal-only" in made:
        on_precision = Variant.ON_PRECISION in made["diagonal-only"]
        S_N = np.diag(1 / np.diag(precision()) if on_precision else np.diag(S_N))
    if "cholesky-transposed" in made:
        on_precision = Variant.ON_PRECISION in made["cholesky-transposed"]
        L = inv(np.linalg.cholesky(precision())).T if on_precision else np.linalg.cholesky(S_N)
        S_N = L.T @ L
    if "inverted-entry-by-entry" in made:
        S_N = 1 / precision()
    if "inverse-returned" in made:
        S_N = precision()

    if "ridge-not-scaled-back" in made:
        S_N = problem.beta * S_N
    if "covariance-for-S_N" in made:
        exact = problem.exact.distribution
        as_scale = made["covariance-for-S_N"] == "scale"
        S_N = exact.spread * S_N if as_scale else student_variance(exact.spread * S_N, exact.dof)
    return np.asarray(made.get("covariance-factor", 1.0) * S_N)


def _step_by_step(problem: Problem, made: Made) -> Moments:
    """Each posterior is the next step's prior (PRML 3.3.1)."""
    if not problem.steps:
        raise NotApplicable("it needs data that are learnt in steps")
    beta = problem.beta if problem.noise_is_known else 1.0
    S_0_inv: Any = inv(problem.S_0)
    m, A = problem.m_0, S_0_inv  # the mean and the precision so far
    for rows in problem.steps:
        Phi, t = problem.exact.model.basis(problem.x[rows]), problem.t[rows]
        if "earlier-data-forgotten" in made:
            m, A = problem.m_0, S_0_inv
        A_new = A + beta * Phi.T @ Phi
        if "prior-added-every-step" in made:
            A_new = A_new + S_0_inv
        from_before = A @ m
        if "new-precision-for-old" in made:
            from_before = A_new @ m
        if "covariance-for-precision" in made:
            from_before = inv(A) @ m
        if "old-mean-left-out" in made:
            from_before = np.zeros_like(m)
        m, A = np.linalg.solve(A_new, from_before + beta * Phi.T @ t), A_new
    return m, np.asarray(inv(A), dtype=float)


def possible(problem: Problem, mistakes: dict[str, Mistake]) -> list[Mistake]:
    """Those of `mistakes` that are worth trying here. Some have two names, and one suits."""
    if problem.posterior_given:
        return []
    skipped = {"prior-not-inverted" if problem.is_isotropic else "alpha-as-variance"}
    skipped |= {"prior-mean-left-out"} if problem.steps else set(IN_THE_STEPS)
    return [mistake for name, mistake in mistakes.items() if name not in skipped]


def make_mistake(
    name: str, model: Model, x: ArrayLike, t: ArrayLike, factor: float = 1.5
) -> Moments:
    """The (m_N, S_N) that a known mistake gives, for use as a claim.

    Args:
        name: a key of `compare.MISTAKES`.
        model: a basis and a prior.
        x: the inputs.
        t: the targets.
        factor: the mistake's size, for the three that are a constant factor.

    Raises:
        InputError: there is no such mistake.
        NotApplicable: it cannot be made on this problem, or changes nothing there.
    """
    if name not in MISTAKES:
        raise InputError(f"there is no mistake {name!r}; the names are {', '.join(MISTAKES)}")
    problem = Problem.of(model, x, t)
    variant = (MISTAKES[name].variants or (factor,))[0]
    try:
        claim = _moments(mistaken(problem, {name: variant}), problem)
    except np.linalg.LinAlgError:
        raise NotApplicable(f"{name} gives a singular matrix on this problem") from None
    if accuracy.distance(claim, _moments({}, problem)) < 1e-12:
        raise NotApplicable(f"{name} changes nothing on this problem")
    return claim


def judge(problem: Problem, claimed: Claim) -> Finding:
    """Are the claimed "m_N", "S_N" and "S_N_inv" right? Any of the three may be left out.

    The error is measured in the posterior's narrowest direction too, where an entry's own digits
    would hide it. The shapes must be right.
    """
    given = {key: claimed[key] for key in KEYS if key in claimed}
    right = {"m_N": problem.exact.m_N, "S_N": problem.S_N, "S_N_inv": problem.S_N_inv}
    if broken := [key for key in given if not (np.abs(given[key]) <= MAX_MAGNITUDE).all()]:
        rest = {key: given[key] for key in given if key not in broken}
        name, others = " and ".join(broken), judge(problem, rest).answers if rest else {}
        return Finding(
            name,
            "wrong",
            "not finite",
            answers={**others, **dict.fromkeys(broken, "wrong")},
            expected={key: right[key] for key in broken},
            notes=[f"The claim of {name} holds NaN or infinity."],
        )
    # A mean and a matrix are judged together, since one mistake often spoils both.
    groups = [given]
    if {"S_N", "S_N_inv"} <= given.keys():
        groups.append({"S_N_inv": given.pop("S_N_inv")})

    answers: dict[str, Outcome] = {}
    examined = [_examine(problem, group) for group in groups]
    for group, (found, _) in zip(groups, examined, strict=True):
        answers |= _outcome_of_each(problem, group, found)
    outcome = worst(answers.values())
    group, (found, suspects) = next(
        pair for pair in zip(groups, examined, strict=True) if pair[1][0].outcome == outcome
    )
    name = " and ".join(key for key in answers if answers[key] == outcome)

    notes = found.remarks(name)
    if outcome == "wrong":
        notes += _what_is_wrong(problem, group, explained=bool(suspects))
    return Finding(
        name=name,
        outcome=outcome,
        detail=found.detail,
        statistic=found.error,
        answers=answers,
        expected={key: right[key] for key in answers if answers[key] == "wrong"},
        suspects=suspects,
        notes=notes,
        digits=found.digits,
        cause=found.cause,
    )


def _moments(claimed: Claim, problem: Problem) -> Moments:
    """m_N and S_N, with the right value in place of one that is not claimed."""
    m_N = claimed.get("m_N", problem.exact.m_N)
    if "S_N" in claimed or "S_N_inv" not in claimed:
        return m_N, claimed.get("S_N", problem.S_N)
    try:
        return m_N, np.asarray(inv(claimed["S_N_inv"]), dtype=float)
    except np.linalg.LinAlgError:
        return m_N, np.zeros_like(problem.S_N)


def _assess(problem: Problem, claimed: Claim) -> Accuracy:
    exact = problem.exact
    narrowing = float(np.linalg.norm(exact.R @ exact.model.prior.L_0, 2)) ** 2
    narrowing = 1.0 if problem.flat else narrowing  # nobody subtracts from a flat prior
    moments, spread = _moments(claimed, problem), exact.distribution.spread
    found = accuracy.assess_moments(moments, problem.gaussian, spread, narrowing)
    if found.outcome == "wrong" and "S_N_inv" in claimed:  # inverting hides how it was rounded
        size = np.sqrt(np.outer(np.diag(problem.S_N_inv), np.diag(problem.S_N_inv)))
        cause = accuracy.assess_numbers(claimed["S_N_inv"], problem.S_N_inv, size, 0).cause
        if cause and _assess(problem, {"m_N": moments[0]}).outcome != "wrong":
            return accuracy.rule(found.error, found.digits, cause)
    return found


def _outcome_of_each(problem: Problem, claimed: Claim, whole: Accuracy) -> dict[str, Outcome]:
    """A key that is right by itself is not blamed for the other."""
    if whole.outcome != "right" and len(claimed) > 1:
        alone = {key: _assess(problem, {key: claimed[key]}) for key in claimed}
        off = [key for key in claimed if alone[key].outcome == "wrong"]
        largest = max(one.error for one in alone.values())
        off = off or [key for key in claimed if not alone[key].error < largest / 100]
        return {key: whole.outcome if key in off else alone[key].outcome for key in claimed}
    return dict.fromkeys(claimed, whole.outcome)


def _examine(problem: Problem, claimed: Claim) -> tuple[Accuracy, list[Suspect]]:
    """The rule for numerical precision, and the mistakes that overrule it by fitting exactly."""
    found, claim = _assess(problem, claimed), _moments(claimed, problem)
    distance = accuracy.distance(claim, _moments({}, problem))
    if found.error <= UNSEEN or distance <= 100 * accuracy.LAST_DIGITS:
        return found, []

    gap, tolerance = _gap_and_tolerance(problem, claimed)
    particular = candidates(possible(problem, MISTAKES | IN_THE_STEPS))
    suspects = find_singles(particular, gap, tolerance)
    nearest = min((gap({one.name: one.variant}) for one in suspects), default=np.inf)
    if nearest > UNSEEN:  # a factor that fits far better shows that they fit by coincidence
        factors = fit_factors(problem, claimed, _factors_worth_trying(problem, claim, found))
        suspects = find_singles(factors, gap, min(tolerance, nearest / 100)) or suspects
    if not suspects and found.outcome == "wrong" and problem.M <= MAX_WEIGHTS_FOR_PAIRS:
        in_one_step = [suspect for suspect in particular if suspect.name not in IN_THE_STEPS]
        suspects = find_pair(in_one_step, gap, tolerance)
    if suspects:
        return replace(found, outcome="wrong", cause=None), suspects
    return found, []


def _gap_and_tolerance(problem: Problem, claimed: Claim) -> tuple[Gap, float]:
    """A mistake must account for 99% of the claim's error, and match it to 2 digits or more."""
    claim, sd = _moments(claimed, problem), problem.exact.weights.scale
    keys = {"S_N" if key == "S_N_inv" else key for key in claimed}

    def shift(mean: Array) -> float:  # a small relative error can be many sds
        return float(np.abs((claim[0] - mean) / sd).max())

    error = accuracy.distance(claim, _moments({}, problem))
    rounding = accuracy.last_digit(*claimed.values())
    allowed_shift = max(shift(problem.exact.m_N) / 100, 0.05, shift(claim[0] * (1 + rounding)))

    def gap(made: Made) -> float:
        answer = mistaken(problem, made)
        moments = _moments({key: answer[key] for key in keys}, problem)
        return accuracy.distance(claim, moments) if shift(moments[0]) <= allowed_shift else np.inf

    return gap, min(max(error / 100, min(rounding, error / 10)), 5e-3)


def _factors_worth_trying(problem: Problem, claim: Moments, found: Accuracy) -> list[str]:
    """A factor is fitted to the claim, so it also fits some errors that are no mistake."""
    if found.error <= accuracy.RIGHT:  # as from an alpha and a beta one iteration behind
        return []
    if problem.posterior_given and found.cause is None:
        return ["covariance-factor"]
    if found.cause is None:
        return list(FACTORS)
    if found.cause.kind in ("rounding", "jitter") or found.error <= accuracy.HARMLESS_IF_POSSIBLE:
        return []
    eps = accuracy.SINGLE_EPS if accuracy.is_single(*claim) else accuracy.EPS
    inverse_error = eps * accuracy.condition_number(problem.gaussian)
    if accuracy.distance(claim, _moments({}, problem)) <= inverse_error:
        return ["covariance-factor"]  # an inverse errs in the widest direction, as alpha would
    return list(FACTORS)


def fit_factors(problem: Problem, claimed: Claim, names: Sequence[str]) -> list[Suspect]:
    """These FACTORS, each at the size that gives the claim's variances, or else its mean."""
    if not names:
        return []
    from scipy.optimize import brentq  # slow to import, and needed only after a failure

    def size_of(answer: Claim) -> float:
        m_N, S_N = _moments(answer, problem)
        if claimed.keys() == {"m_N"}:
            return float(np.log(problem.squared_prior_distance(m_N)))
        return float(np.log(np.diag(S_N)).mean())

    def excess(log_factor: float, name: str) -> float:
        return size_of(mistaken(problem, {name: np.exp(log_factor)})) - target

    suspects = []
    with np.errstate(all="ignore"):
        target = size_of(claimed)
        for name in names:
            with suppress(ValueError):  # no factor gives that size, or it cannot be made here
                log_factor = brentq(excess, -20, 20, args=(name,), xtol=1e-11, disp=False)
                suspects.append(sized(FACTORS[name], float(np.exp(log_factor))))
    return suspects


def _what_is_wrong(problem: Problem, claimed: Claim, explained: bool) -> list[str]:
    (m_N, S_N), exact, notes = _moments(claimed, problem), problem.exact, []
    if "S_N" in claimed:
        try:
            precision_factor("the claimed S_N", S_N, problem.M)
        except InputError as fault:
            notes.append(f"The claim is not a valid covariance: {fault}.")
    if not explained:
        shift = exact.R @ (m_N - exact.m_N) / np.sqrt(exact.distribution.spread)
        whitened, names = exact.R @ S_N @ exact.R.T, exact.distribution.names
        where = accuracy.largest_error(shift, whitened, exact.R, "the claimed", names)
        notes.append(f"{NONE_FITS} {where}")
    return notes


def precisions_used(problem: Problem, claimed: Claim) -> tuple[float, float]:
    """The alpha and beta with which S_N^-1 = alpha I + beta Phi^T Phi comes nearest the claim.

    An m_N alone fixes only their ratio, so beta is then the problem's own.
    """
    Phi, t = problem.exact.data.Phi, problem.exact.data.t
    if not claimed.keys() & {"S_N", "S_N_inv"}:
        m_N = claimed["m_N"]
        return float(problem.beta * m_N @ Phi.T @ (t - Phi @ m_N) / (m_N @ m_N)), problem.beta
    precision = claimed["S_N_inv"] if "S_N_inv" in claimed else np.linalg.pinv(claimed["S_N"])
    terms = np.column_stack([np.eye(problem.M).ravel(), (Phi.T @ Phi).ravel()])
    alpha, beta = np.linalg.lstsq(terms, precision.ravel())[0]
    return float(alpha), float(beta)


def hard_coded(answers: Sequence[tuple[Problem, Claim]]) -> list[Suspect]:
    """Whether alpha or beta has one value in these answers, whichever value each problem gave."""
    if len(answers) < 2 or not all(p.is_isotropic and p.noise_is_known for p, _ in answers):
        return []
    used = np.array([precisions_used(*answer) for answer in answers])
    given = np.array([(problem.alpha, problem.beta) for problem, _ in answers])
    if not ((used > 1e-30) & (used < 1e30)).all():
        return []
    for (problem, claimed), precisions in zip(answers, used, strict=True):
        if _assess(problem.with_precisions(*precisions), claimed).outcome != "right":
            return []
    suspects = []
    for mistake, values, right in zip(HARD_CODED.values(), used.T, given.T, strict=True):
        if np.allclose(values, right, rtol=1e-3, atol=0):
            continue
        if not np.allclose(values, values[0], rtol=1e-3, atol=0):
            return []
        suspects.append(sized(mistake, float(values[0])))
    return suspects
