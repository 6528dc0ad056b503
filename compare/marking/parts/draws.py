"""Independent draws of w from the posterior.

Right draws, once whitened, are standard normal along every direction. Each axis, and the sum and
difference of each pair of axes, is tested for its mean, its variance and its whole distribution.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import chdtr, chdtrc, kolmogorov, ndtr, ndtri, stdtr

from analytic.validation import Array
from compare.diagnosis.mistaken import draws as mistaken
from compare.diagnosis.mistaken.search import Made, search
from compare.marking.attempts import Attempt
from compare.marking.parts.cases import Case, Findings, Judged, as_tuned, moments_in, on_all
from compare.marking.references import References

FALSE_ALARMS = 1e-6  # for each problem: no student in a thousand classes should be unlucky
FEWEST_DRAWS = 1_000


def judge(attempt: Attempt, cases: Sequence[Case], references: References) -> Findings:
    cases = [replace(case, exercise=as_tuned(attempt, case)) for case in cases]
    for case in cases:
        references.confirm_posterior(case.exercise)
    judged = [_judged(case) for case in cases]
    if not any(one.outcome == "wrong" for one in judged):
        return Findings(judged)

    def reproduces(case: Case, made: Made) -> bool:
        m_N, S, dof = _target(case)
        any_shape = bool({"not-gaussian", "uniform-for-normal"} & set(made))
        return follow(_draws(case), *mistaken.moments(m_N, S, made), dof, any_shape)

    return Findings(judged, search(mistaken.SENTENCES, mistaken.WAYS, on_all(cases, reproduces)))


def _target(case: Case) -> tuple[Array, Array, float]:
    """The location, squared scale and degrees of freedom: an object's own, where it shows them."""
    exact, state = case.exercise.exact, case.answer.state
    m_N, S_N = moments_in(state, case.exercise)
    if {"a_N", "b_N"} <= state.keys():
        return m_N, S_N * (state["b_N"] / state["a_N"]).item(), 2 * state["a_N"].item()
    return m_N, S_N * exact.distribution.spread, exact.distribution.dof


def _draws(case: Case) -> Array:
    w = case.answer.values["draws"]
    return w if len(w) >= w.shape[1] else w.T


def _judged(case: Case) -> Judged:
    exercise, w = case.exercise, _draws(case)
    m_N, S, dof = _target(case)
    if w.shape[1] != len(m_N):
        return Judged(exercise, "wrong", wrong={"a draw": (m_N, w[0])})
    if len(w) < FEWEST_DRAWS:
        return Judged(exercise, "inconclusive", remark=f"{len(w)} draws are too few to judge.")
    if not np.isfinite(S).all() or np.linalg.eigvalsh((S + S.T) / 2).min() <= 0:
        return Judged(exercise, "inconclusive", remark="Its own S_N is no covariance.")
    if follow(w, m_N, S, dof):
        return Judged(exercise, "right")
    if (w == w[0]).all():
        remark = "Every draw is the same one, as when the seed is set anew in each call."
        return Judged(exercise, "inconclusive", remark=remark)
    centred = w - w.mean(axis=0)
    lag_one = (centred[1:] * centred[:-1]).sum(axis=0) / (centred**2).sum(axis=0)
    if (np.abs(lag_one) > 6 / np.sqrt(len(w))).any():
        remark = "The draws are not independent. For a Markov chain, use `crosscheck run --trace`."
        return Judged(exercise, "inconclusive", remark=remark)
    wrong = {
        "the draws' mean": (m_N, w.mean(axis=0)),
        "their covariance": (S / (1 - 2 / dof), np.cov(w.T)),
    }
    return Judged(exercise, "wrong", wrong=wrong)


def follow(w: Array, m: Array, S: Array, dof: float, any_shape: bool = False) -> bool:
    """Whether the rows of w pass for independent draws with location m and squared scale S."""
    n, M = w.shape
    axes = np.eye(M)
    pairs = [(a + sign * b) / np.sqrt(2) for a, b in combinations(axes, 2) for sign in (1, -1)]
    z = np.vstack([axes, *pairs]) @ np.linalg.solve(np.linalg.cholesky(S), (w - m).T)
    if np.isfinite(dof):
        z = ndtri(stdtr(dof, z))
    level = FALSE_ALARMS / (3 * len(z))

    squares = (z**2).sum(axis=1)
    mean_p = 2 * ndtr(-np.abs(z.mean(axis=1)) * np.sqrt(n))
    variance_p = 2 * np.minimum(chdtr(n, squares), chdtrc(n, squares))
    if not ((mean_p > level).all() and (variance_p > level).all()):
        return False
    if any_shape:
        return True
    gaps = np.abs(ndtr(np.sort(z, axis=1)) - (np.arange(n) + 0.5) / n).max(axis=1)
    return bool((kolmogorov(gaps * np.sqrt(n)) > level).all())
