"""The design matrix (PRML eq. 3.16). A column of ones is allowed at either end."""

from collections.abc import Callable, Sequence

import numpy as np

from analytic import GaussianBasis, PolynomialBasis, SigmoidBasis
from analytic.validation import Array
from compare.checks.digits import RIGHT
from compare.diagnosis.mistaken import basis as mistaken
from compare.diagnosis.mistaken.search import Made, search
from compare.marking.attempts import Answer, Attempt
from compare.marking.exercises import BasisExercise
from compare.marking.parts.cases import Findings, Judged, compared, error_of
from compare.marking.reading.names import words

Pair = tuple[BasisExercise, Answer]
LOCAL: dict[str, tuple[type[GaussianBasis | SigmoidBasis], Callable[..., Array]]] = {
    "Gaussian": (GaussianBasis, mistaken.gaussian),
    "sigmoidal": (SigmoidBasis, mistaken.sigmoid),
}


def judge(attempt: Attempt, pairs: Sequence[Pair]) -> Findings:
    if "centres" not in attempt.takes.values():
        return Findings([_polynomial(attempt, *pair) for pair in pairs])
    said = set(words(attempt.label))
    kinds = list(LOCAL)  # where the name does not say, either is right
    if said & {"sigmoid", "sigmoidal", "logistic"}:
        kinds = ["sigmoidal"]
    elif said & {"gaussian", "gauss", "rbf", "radial"}:
        kinds = ["Gaussian"]
    found = [_local(kind, pairs) for kind in kinds]
    return min(found, key=lambda findings: (not findings.remarks, not findings.suspects))


def _local(kind: str, pairs: Sequence[Pair]) -> Findings:
    basis, with_mistakes = LOCAL[kind]
    given = [(exercise, _without_ones(exercise, answer)) for exercise, answer in pairs]
    judged = []
    for exercise, Phi in given:
        right = basis(exercise.centres, exercise.width)(exercise.x)
        if kind == "Gaussian" and np.isclose(Phi.max() / right.max(), _density(exercise)):
            right = right * _density(exercise)  # the weights absorb it, as the book says
        judged.append(compared(exercise, {"Phi": (right, Phi, 1.0)}))
    if all(one.outcome == "right" for one in judged):
        return Findings(judged, remarks=[f"It is a {kind} basis."])

    def reproduces(made: Made) -> bool:
        for exercise, Phi in given:
            wrong = with_mistakes(exercise.x, exercise.centres, exercise.width, made)
            if error_of(Phi, wrong, 1 + wrong) > RIGHT:
                return False
        return True

    return Findings(judged, search(mistaken.SENTENCES, mistaken.WAYS, reproduces))


def _density(exercise: BasisExercise) -> float:
    return float(1 / (np.sqrt(2 * np.pi) * exercise.width))


def _without_ones(exercise: BasisExercise, answer: Answer) -> Array:
    Phi = answer.values["design"]
    if Phi.shape[1] == len(exercise.centres) + 1:
        if (Phi[:, 0] == 1).all():
            return Phi[:, 1:]
        if (Phi[:, -1] == 1).all():
            return Phi[:, :-1]
    return Phi


def _polynomial(attempt: Attempt, exercise: BasisExercise, answer: Answer) -> Judged:
    """The powers of x in either order, from x^0 or x^1. M may count weights, or be the degree."""
    Phi, degrees = answer.values["design"], [exercise.degree]
    if "degree" not in attempt.takes.values():
        degrees = [len(exercise.centres) - 1, len(exercise.centres)]
    allowed = []
    for degree in degrees:
        powers = np.asarray(PolynomialBasis(degree)(exercise.x))
        allowed += [powers, powers[:, ::-1], powers[:, 1:], powers[:, :0:-1]]
    fitting = [powers for powers in allowed if error_of(Phi, powers, 1 + np.abs(powers)) < 0.01]
    right = (fitting or allowed)[0]
    judged = compared(exercise, {"Phi": (right, Phi, 1 + np.abs(right))})
    is_polynomial = {"poly", "polynomial"} & set(words(attempt.label))
    if judged.outcome == "wrong" and "degree" not in attempt.takes.values() and not is_polynomial:
        remark = "It takes only a count and is no polynomial, so nothing says what it should be."
        return Judged(exercise, "inconclusive", remark=remark)
    return judged
