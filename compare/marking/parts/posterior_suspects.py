"""Mistakes in (m_N, S_N) that no single problem shows: in the steps, hard-coded, or in pairs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from compare.checks.digits import RIGHT, Moments, distance
from compare.diagnosis.mistaken import precisions, sequential
from compare.diagnosis.mistaken.search import Made, search
from compare.diagnosis.mistakes import MISTAKES, Mistake, Problem
from compare.diagnosis.suspects import Suspect
from compare.marking.attempts import Attempt
from compare.marking.exercises import Exercise
from compare.marking.parts.cases import Case, moments_in, on_all

_FIXED = {name: mistake for name, mistake in MISTAKES.items() if isinstance(mistake, Mistake)}


@lru_cache(maxsize=256)  # a class shares its problems
def problem_of(exercise: Exercise) -> Problem:
    return Problem(exercise.exact, exercise.Phi, exercise.t)


def _gives(case: Case, moments: Moments) -> bool:
    return distance(moments_in(case.answer.values, case.exercise), moments) <= RIGHT


def in_the_steps(attempt: Attempt, cases: Sequence[Case]) -> list[Suspect]:
    def reproduces(case: Case, made: Made) -> bool:
        exercise, prior = case.exercise, case.exercise.prior
        rows = attempt.layout.steps(len(exercise.t)) if attempt.in_steps else [slice(None)]
        steps = [(exercise.Phi[some], exercise.t[some]) for some in rows]
        beta = 1.0 if attempt.kind.unknown_noise else exercise.beta
        return _gives(case, sequential.moments(steps, prior.m_0, prior.S_0, beta, made))

    return search(sequential.SENTENCES, sequential.WAYS, on_all(cases, reproduces))


def precisions_used(case: Case) -> tuple[float, float]:
    """The alpha and beta with which S_N^-1 = alpha I + beta Phi^T Phi comes nearest the claim."""
    Phi = case.exercise.Phi
    precision = np.linalg.pinv(moments_in(case.answer.values, case.exercise)[1])
    terms = np.column_stack([np.eye(Phi.shape[1]).ravel(), (Phi.T @ Phi).ravel()])
    alpha, beta = np.linalg.lstsq(terms, precision.ravel())[0]
    return float(alpha), float(beta)


def hard_coded(cases: Sequence[Case]) -> list[Suspect]:
    """alpha or beta has one value, whichever is given."""
    used = np.array([precisions_used(case) for case in cases])
    given = np.array([(case.exercise.alpha, case.exercise.beta) for case in cases])
    if len(cases) < 2 or not ((used > 1e-30) & (used < 1e30)).all():
        return []
    for case, (alpha, beta) in zip(cases, used, strict=True):
        if not _gives(case, moments_in({}, replace(case.exercise, alpha=alpha, beta=beta))):
            return []
    suspects = []
    for name, values, right in zip(("alpha", "beta"), used.T, given.T, strict=True):
        if np.allclose(values, right, rtol=1e-3, atol=0):
            continue
        if not np.allclose(values, values[0], rtol=1e-3, atol=0):
            return []
        sentence = f"{name} is hard-coded: it acts as {values[0]:.4g}, whatever value is given."
        suspects.append(Suspect.of(f"{name}-hard-coded", sentence))
    return suspects


def in_pairs(cases: Sequence[Case]) -> list[Suspect]:
    """A misreading of alpha or beta with any other mistake; or one in m_N with one in S_N."""

    def reproduces(case: Case, made: Made) -> bool:
        misread = tuple(way for way in made if way in precisions.WAYS)
        others = [way for way in made if way not in misread]
        answers = _answers(case.exercise, misread)
        if len(others) < 2:
            return any(_gives(case, moments) for moments in answers[others[0] if others else ""])
        [right] = answers[""]
        for in_mean, in_cov in (others, others[::-1]):
            means = [m for m, S in answers[in_mean] if np.allclose(S, right[1])]
            covs = [S for m, S in answers[in_cov] if np.allclose(m, right[0])]
            for m, S in ((m, S) for m in means for S in covs):
                carried = S @ np.linalg.solve(right[1], m)  # the wrong S_N goes into m_N too
                if _gives(case, (m, S)) or _gives(case, (carried, S)):
                    return True
        return False

    sentences = {name: mistake.sentence for name, mistake in _FIXED.items()}
    ways = precisions.WAYS + [name for name in _FIXED if name not in precisions.SENTENCES]
    return search(sentences, ways, on_all(cases, reproduces))


@lru_cache(maxsize=1024)
def _answers(exercise: Exercise, misread: tuple[str, ...]) -> dict[str, list[Moments]]:
    """With alpha and beta misread: what each further mistake gives, and under "" what none does."""
    alpha, beta = precisions.misread(exercise.alpha, exercise.beta, misread)
    problem = problem_of.__wrapped__(replace(exercise, alpha=alpha, beta=beta))
    answers: dict[str, list[Moments]] = {"": [(problem.m_N, problem.S_N)]}
    for name, mistake in _FIXED.items() if len(misread) < 2 else ():
        answers[name] = []
        with suppress(ValueError):  # it cannot be made here, or gives a singular matrix
            answers[name] = mistake.variants(problem)
    return answers
