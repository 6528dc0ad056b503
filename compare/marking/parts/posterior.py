"""m_N and S_N, from all the data at once or by updates; and a_N and b_N for unknown noise."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytic import NormalGamma
from analytic.distributions import Gaussian
from compare.checks.digits import (
    HARMLESS_IF_SHOWN,
    RIGHT,
    Accuracy,
    Moments,
    arithmetic_error,
)
from compare.diagnosis.claims import examine
from compare.diagnosis.mistaken import noise
from compare.diagnosis.mistaken.hyperparameters import Spectrum
from compare.diagnosis.mistaken.search import Made, search
from compare.diagnosis.suspects import Suspect
from compare.marking.attempts import Attempt
from compare.marking.exercises import MILDER
from compare.marking.parts import posterior_suspects
from compare.marking.parts.cases import (
    Case,
    Findings,
    Judged,
    Quantities,
    as_tuned,
    compared,
    matches,
    moments_in,
    on_all,
)
from compare.marking.references import References

PLENTY_OF_DIGITS = 10
SINGLE_DIGITS = 9  # an easy problem that keeps fewer was solved in single precision
LARGEST_LAST_MOVE = 0.02  # of alpha and beta, in an iteration other than the book's
UNSETTLED = (
    "Its m_N and S_N belong to an alpha and a beta slightly other than those that it reports. "
    "Compute them once more after the last step."
)


@dataclass(frozen=True, eq=False)
class Examined:
    case: Case
    judged: Judged
    accuracy: Accuracy  # of m_N and S_N
    suspects: list[Suspect]


def judge(attempt: Attempt, cases: Sequence[Case], references: References) -> Findings:
    unsettled = set()
    if attempt.tuned:
        last_used = [_as_last_used(attempt, case) for case in cases]
        unsettled = {case.exercise.name for case, settled in last_used if not settled}
        cases = [case for case, _ in last_used]
    examined = _examined(cases, references)
    judged = [one.judged for one in examined]
    for index, one in enumerate(judged):
        if one.outcome == "right" and one.exercise.name in unsettled:
            judged[index] = replace(one, outcome="inconclusive", remark=UNSETTLED)
    if wrong := [one for one in examined if one.accuracy.outcome == "wrong"]:
        return Findings(judged, _voted(wrong) or _deeper(attempt, wrong))

    remarks = _remarks(examined)
    if not any(one.outcome == "wrong" for one in judged):
        return Findings(judged, remarks=remarks)
    off = {name for one in judged for name in one.wrong}
    right = [name for name in ("m_N", "S_N", "a_N", "b_N") if name not in off]

    def reproduces(case: Case, made: Made) -> bool:
        return matches(_gamma(case, made))

    # Where a cancellation has cost digits, no mistake reproduces the answer exactly.
    sharp = [one.case for one in examined if one.accuracy.digits > SINGLE_DIGITS]
    suspects = search(noise.SENTENCES, noise.WAYS, on_all(sharp or [examined[-1].case], reproduces))
    return Findings(judged, suspects, [f"{', '.join(right[:-1])} and {right[-1]} are right."])


def _examined(cases: Sequence[Case], references: References) -> list[Examined]:
    """Where rounding alone spoils an answer, the milder form of that problem is judged instead."""
    found: dict[str, Examined] = {}
    answered = {case.exercise.name for case in cases}
    for case in cases:
        name = case.exercise.name.removesuffix(MILDER)
        is_milder, harder = name != case.exercise.name, found.get(name)
        if is_milder and harder and harder.judged.outcome != "inconclusive":
            continue
        references.confirm_posterior(case.exercise)
        claim = moments_in(case.answer.values, case.exercise)
        accuracy, suspects = examine(claim, posterior_suspects.problem_of(case.exercise))
        if suspects and all(suspect.fitted for suspect in suspects):
            # On one problem, rounding can look like a factor. A true factor shows on others too.
            has_milder = not is_milder and name + MILDER in answered
            if has_milder and accuracy.error <= HARMLESS_IF_SHOWN and _jitter(found.values()):
                accuracy, suspects = replace(accuracy, outcome="lost digits"), []
        one = Examined(case, _judged(case, claim, accuracy), accuracy, suspects)
        # If the harder form raised an exception, only single precision is an excuse.
        excused = one.accuracy.outcome == "right" and one.accuracy.digits < SINGLE_DIGITS
        if not is_milder or harder or excused:
            found[name] = one
    return list(found.values())


def _jitter(examined: Iterable[Examined]) -> str:
    """The words for a jitter that one of these answers shows, if one does."""
    causes = [one.accuracy.cause.words for one in examined if one.accuracy.cause]
    return next((words for words in causes if "jitter" in words), "")


def _judged(case: Case, claim: Moments, accuracy: Accuracy) -> Judged:
    exercise, exact = case.exercise, case.exercise.exact
    if accuracy.outcome == "right" and exact.b_N and "b_N" in case.answer.values:
        # b_N is often a small difference between t^T t and m_N^T S_N^-1 m_N.
        lost = arithmetic_error(Gaussian(exact.m_N, exact.R), *claim)
        gamma = compared(
            exercise, _gamma(case, ()), lost * float(exercise.t @ exercise.t) / exact.b_N
        )
        return replace(gamma, digits=min(accuracy.digits, gamma.digits or 0.0))
    if accuracy.outcome == "right":
        return Judged(exercise, "right", accuracy.digits)
    if accuracy.outcome == "lost digits":
        return Judged(exercise, "inconclusive", accuracy.digits, remark=accuracy.remark)
    (m_N, S_N), sd = claim, np.sqrt(np.diag(exact.S_N))
    both: Quantities = {"m_N": (exact.m_N, m_N, sd), "S_N": (exact.S_N, S_N, np.outer(sd, sd))}
    off = [name for name in both if not matches({name: both[name]})] or list(both)
    return Judged(exercise, "wrong", accuracy.digits, {name: both[name][:2] for name in off})


def _voted(wrong: Sequence[Examined]) -> list[Suspect]:
    """The mistakes that explain the most wrong answers, if that is half of them or more."""
    votes = Counter(suspect for one in wrong for suspect in one.suspects)
    most = max(votes.values(), default=0)
    elected = [s for s, count in votes.items() if count == most and 2 * count >= len(wrong)]
    return [suspect for suspect in elected if not suspect.fitted] or elected


def _deeper(attempt: Attempt, wrong: Sequence[Examined]) -> list[Suspect]:
    """Look further on the smallest problems, where rounding hides least."""
    plain = [one.case for one in wrong if not one.case.exercise.name.endswith(MILDER)]
    by_size = sorted(plain or [one.case for one in wrong], key=lambda case: case.exercise.Phi.size)
    cases = by_size[:4]
    return (
        posterior_suspects.in_the_steps(attempt, cases)
        or posterior_suspects.hard_coded(cases)
        or posterior_suspects.in_pairs(cases)
    )


def _remarks(examined: Sequence[Examined]) -> list[str]:
    remarks = []
    worst = min(examined, key=lambda one: one.accuracy.digits, default=None)
    if worst and worst.accuracy.digits < PLENTY_OF_DIGITS:
        remarks.append(
            f"It keeps only {worst.accuracy.digits:.0f} of 16 digits on the "
            f"{worst.case.exercise.name} problem. Explicit inverses, single precision and rounding "
            "each cost digits; QR of the stacked system, in double precision, keeps the most."
        )
    if jitter := _jitter(examined):
        remarks.append(f"It is {jitter}.")
    names = [one.case.exercise.name for one in examined]
    if milder := [name.removesuffix(MILDER) for name in names if name.endswith(MILDER)]:
        remarks.append(
            f"Lost digits spoil its answer to these problems: {', '.join(milder)}. That is no "
            "fault of the formula, so a milder form of each is judged instead."
        )
    return remarks


def _gamma(case: Case, made: Made) -> Quantities:
    exercise, exact = case.exercise, case.exercise.exact
    right = exact.a_N, exact.b_N
    if made and isinstance(exercise.prior, NormalGamma):
        data = exercise.Phi, exercise.t
        right = noise.shape_and_rate(*data, exercise.prior, exact.m_N, exact.S_N, made)
    return {
        name: (np.array(value), np.squeeze(case.answer.values[name]), np.abs(np.array(value)))
        for name, value in zip(("a_N", "b_N"), right, strict=True)
    }


def _as_last_used(attempt: Attempt, case: Case) -> tuple[Case, bool]:
    """An evidence fit computes m_N and S_N, and then moves alpha and beta once more.

    Returns the case with the alpha and beta before that move, and whether the move is explained.
    """
    tuned, used = as_tuned(attempt, case), posterior_suspects.precisions_used(case)

    def gap(alpha: float, beta: float) -> float:
        return max(abs(alpha / tuned.alpha - 1), abs(beta / tuned.beta - 1))

    moved = gap(*used)
    one_step = gap(*Spectrum.of(tuned.Phi, tuned.t).step(*used)) < moved / 1000
    # A step depends only on alpha / beta, so it would explain a factor on S_N too. A true last
    # move changes that ratio.
    one_step &= moved < 3 * abs(used[0] / used[1] * tuned.beta / tuned.alpha - 1)
    if min(used) > 0 and (one_step or moved < LARGEST_LAST_MOVE):
        before = replace(tuned, alpha=used[0], beta=used[1])
        return replace(case, exercise=before), one_step or moved <= RIGHT
    return replace(case, exercise=tuned), True
