"""Turn a function's answers into claims for the judges. No right answer is worked out here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from analytic import GaussianBasis, KnownNoise, Model, PolynomialBasis, SigmoidBasis
from analytic.basis import Basis
from analytic.validation import MAX_MAGNITUDE, MAX_WEIGHTS, Array
from compare.findings import Finding, Outcome, Suspect
from compare.marking.attempts import Attempt
from compare.marking.calling import Answer, size_of
from compare.marking.names import words
from compare.marking.problems import LOTS, MILDER, WIDTH, BasisExercise, Exercise, Layout
from compare.marking.results import HYPERPARAMETERS, SPREAD, family_of
from compare.quantities import basis, draws, evidence, hyperparameters, posterior, predictive
from compare.quantities.accuracy import HARMLESS_IF_SHOWN
from compare.quantities.claim import allow_for_last_step, judge_claim
from compare.quantities.problem import Claim, Problem

# The judges' key for each role.
KEYS = {"mean": "m_N", "cov": "S_N", "precision": "S_N_inv", "a_N": "a_N", "b_N": "b_N"}
SPREAD_KEYS = {"predictive_variance": "variance", "predictive_sd": "sd", "predictive_cov": "cov"}
SPREAD_KEYS |= {"curve_variance": "curve_variance", "curve_sd": "curve_sd"}
NOISE_ROLES = {"noise_precision", "noise_variance", "noise_sd", "b_0", "b_N"}
SINGLE_DIGITS = 9  # an easy problem that keeps fewer was solved in single precision
UNSETTLED_EVIDENCE = 0.05  # an evidence fit's value may be one step behind its alpha and beta
_POWER_TO_PRECISION = {"precision": 1.0, "variance": -1.0, "sd": -2.0}
NOISE_UNTOLD = (
    "None of its names gives the noise, which the variance of a new observation includes "
    "(eq. 3.59). If the curve's own spread is meant, return it as f_var or f_std."
)


@dataclass(frozen=True, eq=False)
class Mark:
    """One problem, the code's answer to it, and what the judge found."""

    exercise: Exercise | BasisExercise
    answer: Answer
    finding: Finding

    @property
    def outcome(self) -> Outcome:
        return self.finding.outcome


@dataclass(frozen=True)
class Reading:
    """What a function's names leave open, settled in one way.

    Attributes:
        design: where the design matrix of code that builds its own comes from; "" for none.
        spread: the key for an unnamed predictive spread.
        kind: of a basis.
    """

    design: str = ""
    spread: str = ""
    kind: str = ""


def mark_answers(
    attempt: Attempt, answers: Sequence[Answer], seed: int
) -> tuple[list[Mark], Reading]:
    """A mark for each problem, under the reading that serves the code best."""
    pairs = list(zip(attempt.exercises(seed), answers, strict=False))
    answered = [pair for pair in pairs if not pair[1].error]
    readings = _readings(attempt, [answer for _, answer in answered])
    reading = readings[0]
    if len(readings) > 1 and answered:
        exercise, answer = next((p for p in answered if p[0].name == "textbook"), answered[0])
        found = []
        for one in readings:
            found.append((_merit(_mark(attempt, exercise, answer, one).finding), one))
            if found[-1][0] == 0:
                break
        reading = min(found, key=lambda pair: pair[0])[1]

    marks: dict[str, Mark] = {}
    for exercise, answer in pairs:
        name = exercise.name.removesuffix(MILDER)
        if name == exercise.name:
            marks[name] = _mark(attempt, exercise, answer, reading)
        elif answer.stopped or _may_be_rounding(marks[name], list(marks.values())):
            milder = _mark(attempt, exercise, answer, reading)
            # If the harder form gave no numbers, only single precision is an excuse.
            is_single = milder.outcome == "right" and (milder.finding.digits or 0) < SINGLE_DIGITS
            if marks[name].outcome != "failed" or is_single or answer.stopped:
                marks[name] = milder
    return list(marks.values()), reading


def _merit(finding: Finding) -> int:
    """Lower is better: right, then not judged, then wrong by the fewest known mistakes."""
    if finding.outcome == "right":
        return 0
    if finding.suspects:
        return 2 + len(finding.suspects) + 5 * all(one.fitted for one in finding.suspects)
    return 1 if finding.cause else 20 if finding.outcome == "wrong" else 30


def _may_be_rounding(mark: Mark, others: Sequence[Mark]) -> bool:
    """Whether the milder form of this problem should be judged in its place."""
    finding = mark.finding
    if finding.outcome in ("inconclusive", "failed"):
        return True
    # On one problem, a jitter can look like a factor. A true factor shows on the milder one too.
    has_jitter = any(one.finding.cause and one.finding.cause.kind == "jitter" for one in others)
    only_fitted = finding.suspects and all(suspect.fitted for suspect in finding.suspects)
    return bool(only_fitted and has_jitter and (finding.statistic or 0) <= HARMLESS_IF_SHOWN)


def _readings(attempt: Attempt, answers: Sequence[Answer]) -> list[Reading]:
    if attempt.part == "basis":
        said = set(words(attempt.label))
        if "centres" not in attempt.takes.values():
            return [Reading(kind="polynomial")]
        if attempt.is_template or said & {"gaussian", "gauss", "rbf", "radial"}:
            return [Reading(kind="Gaussian")]
        if said & {"sigmoid", "sigmoidal", "logistic"}:
            return [Reading(kind="sigmoidal")]
        return [Reading(kind="Gaussian"), Reading(kind="sigmoidal")]

    spreads = [""]
    if SPREAD in attempt.gives:
        spreads = ["variance", "sd"] + (["squared scale", "scale"] * attempt.kind.unknown_noise)
    return [Reading(design, spread) for design in _designs(attempt, answers) for spread in spreads]


def _designs(attempt: Attempt, answers: Sequence[Answer]) -> list[str]:
    """The design matrices that the code may be using: usual ones, and those it was seen to make."""
    roles = set(attempt.takes.values())
    if attempt.is_template or "design" in roles or not roles & {"inputs", "raw_x", "new_inputs"}:
        return [""]
    seen = [f"seen {key}" for answer in answers[:2] for key in answer.designs | answer.new_designs]
    if not attempt.layout.raw_size:
        usual = ["ones first", "ones last"] if attempt.layout.intercept else [""]
    elif is_held_to_basis(attempt):
        kinds = ["Gaussian", "sigmoidal", "density", *basis.MISTAKES]
        usual = [f"{kind}{ones}" for kind in kinds for ones in ("", ", ones first", ", ones last")]
    else:
        usual = ["rising powers", "falling powers"]
    return [*usual, *dict.fromkeys(seen)]


def is_held_to_basis(attempt: Attempt) -> bool:
    """Whether the code is given raw x, centres and a width, and so must build that basis."""
    families = set(map(family_of, attempt.takes.values()))
    return bool(attempt.layout.raw_size) and {"centres", "width"} <= families


def _with_design(
    attempt: Attempt, exercise: Exercise, answer: Answer, design: str
) -> Exercise | None:
    """The problem with the design matrices of that name; None if they do not fit the answer."""
    if not design:
        return exercise
    size = size_of(answer.state | answer.values)
    if design.startswith("seen "):
        key = design.removeprefix("seen ")
        Phi, Phi_new = answer.designs.get(key), answer.new_designs.get(key)
    else:
        M, functions = (
            size or exercise.Phi.shape[1],
            exercise.Phi.shape[1] - attempt.layout.intercept,
        )
        Phi, Phi_new = (_usual(design, x, M, functions) for x in (exercise.x, exercise.x_new))

    if {"mean", "cov", "precision"} & set(attempt.takes.values()):  # they were made from our Phi
        Phi = exercise.Phi
    if Phi is None or not Phi.shape[1] == (size or Phi.shape[1]) <= MAX_WEIGHTS:
        return None
    if attempt.part != "predictive":
        Phi_new = np.zeros((0, Phi.shape[1]))
    if Phi_new is None or Phi_new.shape[1] != Phi.shape[1] or not np.abs(Phi).max() < 1e50:
        return None
    return replace(exercise, Phi=Phi, Phi_new=Phi_new)


def _usual(design: str, x: Array, M: int, functions: int) -> Array:
    kind, _, ones = design.rpartition(", ") if ", " in design or x.ndim == 2 else (design, "", "")
    if x.ndim == 2:
        Phi = x
    elif kind.endswith("powers"):
        Phi = np.vander(x, M, increasing=kind == "rising powers")
    else:
        shape = SigmoidBasis if kind == "sigmoidal" else GaussianBasis
        problem = _basis_problem(shape(np.linspace(0, 1, functions), WIDTH), x)
        Phi = basis.mistaken(problem, {kind: None})["Phi"]
        Phi = Phi / (np.sqrt(2 * np.pi) * WIDTH) if kind == "density" else Phi
    columns = {"": [Phi], "ones first": [np.ones(len(x)), Phi], "ones last": [Phi, np.ones(len(x))]}
    return np.column_stack(columns[ones])


def _basis_problem(functions: Basis, x: Array) -> Problem:
    return Problem.of(Model(functions, KnownNoise.isotropic(functions.size, 1, 1)), x, 0 * x)


def _mark(
    attempt: Attempt, exercise: Exercise | BasisExercise, answer: Answer, reading: Reading
) -> Mark:
    if answer.error:
        # Only the template says what shape a result must have.
        shape_fault: Outcome = "wrong" if attempt.is_template else "inconclusive"
        outcome: Outcome = shape_fault if answer.misshapen else "failed"
        return Mark(exercise, answer, Finding(exercise.name, outcome, f"{answer.error}."))
    numbers = answer.state | answer.values
    if any(
        not (np.abs(numbers[role]) < MAX_MAGNITUDE).all()
        for role in numbers.keys() & {*KEYS, "draws"}
    ):
        return Mark(exercise, answer, Finding(exercise.name, "failed", "it gives NaN or infinity."))

    if isinstance(exercise, BasisExercise):
        finding = _judge_basis(attempt, exercise, answer.values["design"], reading.kind)
    else:
        if attempt.part == "update" and not attempt.in_steps and attempt.layout.rows != "block":
            exercise = exercise.first_row
        own = _with_design(attempt, exercise, answer, reading.design)
        if own is None:
            detail = "its design matrix is unknown."
            return Mark(exercise, answer, Finding(exercise.name, "inconclusive", detail))
        exercise, finding = own, _judge(attempt, own, answer, reading)
    detail = " ".join(finding.notes[:1]) if finding.outcome != "right" else ""
    return Mark(exercise, answer, replace(finding, name=exercise.name, detail=detail))


def _judge(attempt: Attempt, exercise: Exercise, answer: Answer, reading: Reading) -> Finding:
    values, problem = answer.values, exercise.problem
    if attempt.part == "hyperparameters":
        returned = _precisions(values, HYPERPARAMETERS)
        return hyperparameters.judge(problem, {key: np.array(returned[key]) for key in returned})
    tuned = _precisions(answer.state | values, attempt.tuned)
    if tuned and all(1e-30 < value < 1e30 for value in tuned.values()):
        problem = replace(exercise, **tuned).problem  # type: ignore[arg-type]

    if attempt.part in ("posterior", "update"):
        if attempt.part == "update":
            problem = _in_steps(problem, attempt.layout if attempt.in_steps else None)
        claimed = claim_of(values, problem)
        moments, *others = judge_claim(problem, claimed)
        if tuned and problem.is_isotropic:
            moments = allow_for_last_step(problem, claimed, moments)[0]
        return others[0] if others and moments.outcome == "right" != others[0].outcome else moments
    if attempt.part == "evidence":
        return _judge_evidence(attempt, problem, values)

    # An object predicts and draws from its own m_N and S_N, so a slip in those is reported once.
    if answer.state.keys() & KEYS.keys() or {"mean", "cov", "precision"} & set(
        attempt.takes.values()
    ):
        own = problem.with_posterior(claim_of(answer.state, problem))
        if own is None or own.exact.distribution.dof <= 2:
            return Finding(
                "", "inconclusive", notes=["Its own posterior is no valid distribution."]
            )
        problem = own
    if attempt.part == "draws":
        return _judge_draws(problem, values["draws"])
    return _judge_predictions(attempt, exercise, problem, values, reading)


@lru_cache(maxsize=256)  # a class shares its problems, and with them the search for mistakes
def _in_steps(problem: Problem, layout: Layout | None) -> Problem:
    return replace(problem, steps=layout.steps(problem.N) if layout else [slice(None)])


def claim_of(values: Mapping[str, Array], problem: Problem) -> Claim:
    """The posterior among `values`, under the judges' keys."""
    roles = list(KEYS)[:3] if problem.noise_is_known else KEYS
    return {KEYS[role]: np.squeeze(values[role]) for role in roles if role in values}


def _precisions(values: Mapping[str, Array], roles: Sequence[str]) -> dict[str, float]:
    """alpha and beta, from those of `roles` that `values` holds, in whichever form."""
    found = {}
    for role in roles:
        whose, _, form = role.partition("_")
        if role in values:
            name = "alpha" if whose == "prior" else "beta"
            found[name] = float(np.squeeze(values[role]) ** _POWER_TO_PRECISION[form])
    return found


def _judge_basis(attempt: Attempt, exercise: BasisExercise, Phi: Array, kind: str) -> Finding:
    """Outside the template, a column of ones may stand at either end."""
    if kind == "polynomial":
        return _judge_polynomial(attempt, exercise, Phi)
    shape = GaussianBasis if kind == "Gaussian" else SigmoidBasis
    problem = _basis_problem(shape(exercise.centres, exercise.width), exercise.x)
    if attempt.is_template:
        return basis.judge(problem, {"Phi": Phi})
    if Phi.shape[1] == len(exercise.centres) + 1:
        if (Phi[:, 0] == 1).all():
            Phi = Phi[:, 1:]
        elif (Phi[:, -1] == 1).all():
            Phi = Phi[:, :-1]
    if Phi.shape[1] != len(exercise.centres):
        note = f"It has {Phi.shape[1]} columns for {len(exercise.centres)} centres."
        return Finding("", "inconclusive", notes=[note])
    # The weights absorb a Gaussian's normalising constant, as the book says.
    as_density = basis.judge(problem, {"Phi": Phi * np.sqrt(2 * np.pi) * exercise.width})
    if kind == "Gaussian" and as_density.outcome == "right":
        return as_density
    return basis.judge(problem, {"Phi": Phi})


def _judge_polynomial(attempt: Attempt, exercise: BasisExercise, Phi: Array) -> Finding:
    """The powers of x in either order, from x^0 or x^1. M may count weights, or be the degree."""
    has_degree = "degree" in attempt.takes.values()
    degrees = (
        [exercise.degree] if has_degree else [len(exercise.centres) - 1, len(exercise.centres)]
    )
    ones, findings = np.ones((len(Phi), 1)), []
    for degree in degrees:
        problem = _basis_problem(PolynomialBasis(degree), exercise.x)
        for powers in (Phi, Phi[:, ::-1], np.hstack([ones, Phi]), np.hstack([ones, Phi[:, ::-1]])):
            if powers.shape[1] == degree + 1:
                findings.append(basis.judge(problem, {"Phi": powers}))
    best = min(findings, key=_merit, default=None)
    says_so = has_degree or {"poly", "polynomial"} & set(words(attempt.label))
    if best and (best.outcome == "right" or says_so):
        return best
    return Finding("", "inconclusive", notes=["Nothing says which basis it is meant to be."])


def _judge_evidence(attempt: Attempt, problem: Problem, values: Mapping[str, Array]) -> Finding:
    if "negative_log_evidence" in values:
        value = -np.squeeze(values["negative_log_evidence"])
    else:
        value = np.squeeze(values["log_evidence"])
    problem = replace(problem, inherited=UNSETTLED_EVIDENCE) if attempt.tuned else problem
    finding = evidence.judge(problem, {"log_evidence": np.array(value)})
    # Code called `evidence` most often gives the logarithm, but the name allows p(t) itself.
    says_log = any(word.startswith(("log", "ln", "lml", "nlml")) for word in words(attempt.label))
    if finding.outcome == "wrong" and not says_log and not attempt.is_template and value >= 0:
        as_density = evidence.judge(problem, {"log_evidence": np.array(np.log(value))})
        return as_density if _merit(as_density) < _merit(finding) else finding
    return finding


def _judge_draws(problem: Problem, w: Array) -> Finding:
    w, findings = w if len(w) >= w.shape[1] else w.T, []
    for lot in np.array_split(w, LOTS if len(w) >= LOTS * 1000 else 1):
        findings.append(draws.judge(problem, {"draws": lot}))
        if findings[-1].outcome != "wrong":
            return findings[-1]
    if len(findings) < LOTS:
        return Finding("", "inconclusive", notes=[f"{len(w):,} draws are too few to be sure."])
    finding = next((one for one in findings if one.suspects), findings[0])
    return replace(finding, notes=finding.notes or [f"{finding.detail}."])


def _judge_predictions(
    attempt: Attempt,
    exercise: Exercise,
    problem: Problem,
    values: Mapping[str, Array],
    reading: Reading,
) -> Finding:
    claimed = {"mean": np.squeeze(values["predictive_mean"])} if "predictive_mean" in values else {}
    role = next((role for role in values if family_of(role) == SPREAD), None)
    is_told_noise = NOISE_ROLES & {*attempt.takes.values(), *attempt.tuned}
    untold = False
    if role:
        spread, key = np.squeeze(values[role]), SPREAD_KEYS.get(role, reading.spread)
        if key in ("squared scale", "scale"):
            key = "sd" if key == "scale" else "variance"
            spread = spread / (1 - 2 / problem.exact.distribution.dof) ** (
                0.5 if key == "sd" else 1
            )
        if spread.ndim == 0:
            spread = np.full(len(problem.x_new), spread)
        if key == "cov" and spread.ndim == 1:
            key = "variance"
        elif spread.ndim == 2 and key == "curve_variance":
            spread = np.diag(spread)
        elif spread.ndim == 2 and key == "variance" and not attempt.is_template:
            is_cov = role == SPREAD or predictive.judge(problem, {"cov": spread}).passed
            key = "cov" if is_cov else key
        untold = not is_told_noise and not key.startswith("curve")
        claimed[
            {"variance": "curve_variance", "sd": "curve_sd"}.get(key, key) if untold else key
        ] = spread

    finding = predictive.judge(problem, claimed)
    if untold and finding.answers.get("mean") != "wrong":
        return Finding("", "inconclusive", notes=[NOISE_UNTOLD])
    # The first new point is the first one learnt from, so their rows must be the same.
    learnt, new = exercise.Phi[0], exercise.Phi_new[0]
    has_own_rows = reading.design.startswith("seen ") and "targets" in attempt.takes.values()
    if finding.outcome == "right" and has_own_rows and not np.allclose(learnt, new, 1e-4, 1e-4):
        suspect = Suspect.of(predictive.MISTAKES["basis-changed"])
        return Finding("", "wrong", suspects=[suspect], notes=["One x has two different rows."])
    return finding


def likely_mistakes(attempt: Attempt, marks: Sequence[Mark]) -> list[Suspect]:
    """The mistakes that explain the most wrong answers, if that is half of them or more."""
    wrong = [mark for mark in marks if mark.outcome == "wrong" and not mark.answer.error]
    votes = Counter(
        (one.name, round(float(np.log(one.variant)), 1) if one.fitted and one.variant else None)
        for mark in wrong
        for one in mark.finding.suspects
    )
    most = max(votes.values(), default=0)
    if 2 * most >= len(wrong) and (most > 1 or len(wrong) == 1):
        elected = [name for (name, _), count in votes.items() if count == most]
        suspects = {one.name: one for mark in wrong[::-1] for one in mark.finding.suspects}
        return [suspects[name] for name in dict.fromkeys(elected)]
    if attempt.part not in ("posterior", "update") or attempt.tuned:
        return []
    exercises = [(m.exercise, m.answer) for m in wrong if isinstance(m.exercise, Exercise)]
    smallest = sorted(exercises, key=lambda pair: pair[0].Phi.size)[
        :4
    ]  # rounding hides least there
    answers = [(one.problem, claim_of(answer.values, one.problem)) for one, answer in smallest]
    return posterior.hard_coded(answers)
