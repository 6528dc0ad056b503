"""The log evidence (PRML eq. 3.86; eq. 3.118 for unknown noise)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from compare.diagnosis.mistaken import evidence as mistaken
from compare.diagnosis.mistaken import precisions
from compare.diagnosis.mistaken.search import Made, search
from compare.marking.attempts import Attempt
from compare.marking.parts.cases import Case, Findings, as_tuned, compared, on_all
from compare.marking.reading.names import words
from compare.marking.references import References

UNSETTLED = 0.05  # an evidence fit's m_N and S_N may be one step behind its alpha and beta
CLOSE = 1e-3  # for naming a mistake: single precision comes no nearer to a sum of some hundreds


def judge(attempt: Attempt, cases: Sequence[Case], references: References) -> Findings:
    cases = [replace(case, exercise=as_tuned(attempt, case)) for case in cases]
    # Code called `evidence` most often gives the logarithm, but the name allows p(t) itself.
    says_log = any(word.startswith(("log", "ln", "lml", "nlml")) for word in words(attempt.label))
    plain = not says_log and all(0 <= _returned(case) <= 1 for case in cases)

    def claimed(case: Case) -> float:
        return float(np.log(_returned(case))) if plain else _returned(case)

    judged, lost = [], UNSETTLED if attempt.tuned else 0.0
    for case in cases:
        references.confirm_posterior(case.exercise)
        right = case.exercise.exact.log_evidence
        quantity = np.array(right), np.array(claimed(case)), 1.0
        judged.append(compared(case.exercise, {"the log evidence": quantity}, lost))
    remarks = ["It gives p(t) itself, which underflows on long data."] if plain else []
    if all(one.outcome == "right" for one in judged):
        return Findings(judged, remarks=remarks)

    @cache
    def terms(case: Case, alpha: float, beta: float) -> dict[str, float]:
        changed = replace(case.exercise, alpha=alpha, beta=beta)
        return mistaken.terms(changed.Phi, changed.t, changed.prior.m_0, changed.prior.S_0, beta)

    def reproduces(case: Case, made: Made) -> bool:
        exercise = case.exercise
        if attempt.kind.unknown_noise:  # its other terms are not those of eq. 3.86
            constant = mistaken.two_pi_term(len(exercise.t))
            right = {"2-pi": constant, "rest": exercise.exact.log_evidence - constant}
        else:
            right = terms(case, *precisions.misread(exercise.alpha, exercise.beta, made))
        value = mistaken.log_evidence(right, len(exercise.t), exercise.Phi.shape[1], made)
        return bool(np.isclose(value, claimed(case), rtol=1e-6, atol=CLOSE))

    ways = mistaken.WAYS + precisions.WAYS
    if attempt.kind.unknown_noise:
        ways = mistaken.WAYS_WITH_UNKNOWN_NOISE
    sentences = mistaken.SENTENCES | precisions.SENTENCES
    return Findings(judged, search(sentences, ways, on_all(cases, reproduces)), remarks)


def _returned(case: Case) -> float:
    values = case.answer.values
    if "negative_log_evidence" in values:
        return -values["negative_log_evidence"].item()
    return values["log_evidence"].item()
