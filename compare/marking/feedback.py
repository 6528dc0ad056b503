"""Feedback in the code's own symbols: the reading, the mistake, its remedy, and a call to try."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from analytic.validation import Array
from compare.findings import Suspect
from compare.marking.attempts import Attempt
from compare.marking.marks import Mark
from compare.marking.problems import BasisExercise, Layout, values_for
from compare.marking.template import TEMPLATE

CHECK_NUMBERS = (
    "Add one call where the numbers exist, and say by keyword what each is: "
    "`import compare; print(compare.check_numbers(Phi=Phi, t=t, alpha=alpha, beta=beta, m_N=m_N, "
    "S_N=S_N))`. `help(compare.check_numbers)` lists the other keywords."
)
# The book's symbol for each role.
SYMBOLS = {
    "design": "Phi",
    "targets": "t",
    "prior_precision": "alpha",
    "noise_precision": "beta",
    "prior_mean": "m_0",
    "prior_cov": "S_0",
    "mean": "m_N",
    "cov": "S_N",
    "width": "s",
    "centres": "mu",
    "n_draws": "n",
    "rng": "rng",
} | {role: role for role in ("a_0", "b_0", "a_N", "b_N")}
# For a role that the book has no symbol for: the symbol that it gives, and how.
RELATIONS = {
    "prior_variance": ("alpha", "(1 / {})"),
    "prior_sd": ("alpha", "{}**-2"),
    "noise_variance": ("beta", "(1 / {})"),
    "noise_sd": ("beta", "{}**-2"),
    "squared_width": ("s", "{}**0.5"),
    "precision": ("S_N", "np.linalg.inv({})"),
    "prior_precision_matrix": ("S_0", "np.linalg.inv({})"),
}
_FORMS = {"matrix": "a row", "transposed": "a column"}
MAX_NUMBERS_SHOWN = 60


def reading(attempt: Attempt) -> str:
    """As in "X = inputs, y = targets, sig = noise_sd; gives mu = mean, Sigma = cov"."""
    if attempt.is_template:
        return f"the template's {TEMPLATE[attempt.part].name}"
    layout = attempt.layout
    clauses = [", ".join(f"{name} = {role}" for name, role in attempt.takes.items())]
    given = [
        f"{name or '(unnamed)'} = {role}"
        for role, name in attempt.gives.items()
        if attempt.takes.get(name) != role or attempt.part == "hyperparameters"
    ]
    if given:
        clauses.append(f"gives {', '.join(given)}")
    if attempt.answers and attempt.part != "basis":
        if layout.raw_size or layout.intercept:
            given_as = "raw" if layout.raw_size else "a matrix"
            clauses.append(f"x is {given_as}, and the code builds its own design matrix")
        elif {"inputs", "new_inputs"} & set(attempt.takes.values()):
            clauses.append(f"the inputs are the design matrix, {_FORMS[layout.form]} a point")
        if layout.rows != "block" or layout.new_rows != "block":
            clauses.append("one point at a time")
    return "; ".join(clause for clause in clauses if clause)


def _expressions(attempt: Attempt) -> dict[str, str]:
    """For each of the book's symbols that the function has: the same in its own names."""
    found, layout = {}, attempt.layout
    for name, role in attempt.takes.items():
        name = name.removesuffix(" (in learning)")
        if role in SYMBOLS:
            found[SYMBOLS[role]] = name
        elif role in RELATIONS:
            found[RELATIONS[role][0]] = RELATIONS[role][1].format(name)
        elif role in ("inputs", "raw_x") and attempt.part == "basis":
            found["x"] = name
        elif role in ("inputs", "new_inputs") and not (layout.raw_size or layout.intercept):
            matrix = f"{name}.T" if layout.form == "transposed" else name
            found["Phi" if role == "inputs" else "Phi_new"] = matrix
    return found


def in_own_terms(
    suspects: Sequence[Suspect], attempt: Attempt, wrong: Collection[str]
) -> list[Suspect]:
    """The mistakes in the code's symbols. The last has the remedy for the `wrong` keys."""
    own = _expressions(attempt)
    words = {symbol: name for symbol, name in own.items() if name.isidentifier() and len(name) > 1}
    words |= {
        SYMBOLS[role]: name for role, name in attempt.gives.items() if name and role in SYMBOLS
    }
    if "alpha" not in own and "S_0" in own:
        words["alpha"] = "the prior's precision"
    if attempt.part == "update" and not attempt.in_steps:  # the old and the new may share a name
        words |= {"m_N": "the new mean", "S_N": "the new covariance"}
        words |= {"S_0": "the old covariance", "m_0": "the old mean"}
    remedy = remedy_for(attempt, wrong)

    told = []
    for suspect in suspects:
        mistake = suspect.mistake
        text = suspect.removesuffix(mistake.advice).strip() if remedy else str(suspect)
        derived = [
            s
            for s, name in own.items()
            if s not in words and name != s and re.search(rf"\b{s}\b", text)
        ]
        text = re.sub(r"(?<![\w'])\w+", lambda word: words.get(word[0], word[0]), text)
        if derived:
            text += f" In this code, {' and '.join(f'{s} is {own[s]}' for s in derived)}."
        if remedy and suspect is suspects[-1]:
            each_step = " at every step" if attempt.part == "hyperparameters" else ""
            text += f" Use `{'; '.join(remedy)}`{each_step}."
        told.append(Suspect.of(mistake, suspect.variant, text))
    return told


def remedy_for(attempt: Attempt, wrong: Collection[str]) -> list[str]:
    """Python statements that give the `wrong` keys from the function's own parameters.

    There are none where the function lacks a symbol that they need, as when it builds its own Phi.
    """
    own = _expressions(attempt)
    if "alpha" in own and "Phi" in own:
        own["S_0_inv"] = f"{own['alpha']} * np.eye({own['Phi']}.shape[-1])"
    elif "S_0" in own:
        inverted = RELATIONS["precision"][1].format(own["S_0"])
        is_precision = "prior_precision_matrix" in attempt.takes.values()
        own["S_0_inv"] = (
            own["S_0"].removeprefix("np.linalg.inv(")[:-1] if is_precision else inverted
        )
    try:
        return [line.format_map(own) for line in _statements(attempt, wrong, "m_0" in own)]
    except KeyError:
        return []


def _statements(attempt: Attempt, wrong: Collection[str], has_prior_mean: bool) -> list[str]:
    if attempt.kind.unknown_noise or "." in attempt.label or attempt.layout.columns:
        return []  # the mistake's own advice serves these
    if attempt.part == "basis":
        gaussian = "Phi = np.exp(-({x}[:, None] - {mu})**2 / (2 * {s}**2))"
        return [gaussian] if attempt.is_template else []
    if attempt.part in ("posterior", "update"):
        S, m = ("S_new", "m_new") if attempt.part == "update" else ("S_N", "m_N")
        square, product = "{Phi}.T @ {Phi}", "{Phi}.T @ {t}"
        if attempt.layout.rows == "row":
            square, product = "np.outer({Phi}, {Phi})", "{Phi} * {t}"
        right_side = "{beta} * " + product
        right_side = "{S_0_inv} @ {m_0} + " + right_side if has_prior_mean else right_side
        covariance = S + " = np.linalg.inv({S_0_inv} + {beta} * " + square + ")"
        return [covariance, f"{m} = {S} @ ({right_side})"] if "m_N" in wrong else [covariance]
    if attempt.part == "predictive":
        curve = "np.sum({Phi_new} @ {S_N} * {Phi_new}, axis=-1)"
        lines = {
            "mean": "mean = {Phi_new} @ {m_N}",
            "variance": "variance = 1 / {beta} + " + curve,
            "sd": "sd = np.sqrt(1 / {beta} + " + curve + ")",
        }
        return [lines[key] for key in lines if key in wrong] if set(wrong) <= lines.keys() else []
    if attempt.part == "draws":
        return [
            "w = {m_N} + {rng}.standard_normal(({n}, len({m_N}))) @ np.linalg.cholesky({S_N}).T"
        ]
    if has_prior_mean or "negative_log_evidence" in attempt.gives:
        return []
    fit = [
        "N, M = {Phi}.shape",
        "A = {alpha} * np.eye(M) + {beta} * {Phi}.T @ {Phi}",
        "m_N = {beta} * np.linalg.solve(A, {Phi}.T @ {t})",
    ]
    if attempt.part == "evidence":
        return [
            *fit,
            "E = {beta} / 2 * np.sum(({t} - {Phi} @ m_N)**2) + {alpha} / 2 * m_N @ m_N",
            "value = (M * np.log({alpha}) + N * np.log({beta} / (2 * np.pi)) "
            "- np.linalg.slogdet(A)[1]) / 2 - E",
        ]
    if not {"prior_precision", "noise_precision"} <= set(attempt.takes.values()):
        return []
    return [
        *fit,
        "eigenvalues = np.linalg.eigvalsh({beta} * {Phi}.T @ {Phi})",
        "gamma = np.sum(eigenvalues / ({alpha} + eigenvalues))",
        "{alpha}, {beta} = gamma / (m_N @ m_N), (N - gamma) / np.sum(({t} - {Phi} @ m_N)**2)",
    ]


def how_to_repeat(attempt: Attempt, faulty: Sequence[Mark], seed: int) -> str:
    """The smallest call that goes wrong: one line that rebuilds it, or else its numbers."""
    mark = min(faulty, key=lambda one: (one.exercise.name != "small", one.exercise.x.size))
    exercise = mark.exercise
    if attempt.is_template:
        function = attempt.label if attempt.label.isidentifier() else "function"
        problem = f'compare.homework_problem("{attempt.part}", "{exercise.name}", seed={seed})'
        call = f"print({function}(*arguments), expected)"
        return f"import compare; arguments, expected = {problem}; {call}"

    if isinstance(exercise, BasisExercise):
        values = exercise.values
    else:
        layout = attempt.layout
        values = values_for(
            exercise, Layout(layout.form, layout.raw_size, layout.intercept, layout.columns), seed
        )
    inputs = {name: np.asarray(values[role]) for name, role in attempt.takes.items()}
    inputs = {name: value for name, value in inputs.items() if value.dtype.kind in "fi"}
    numbers = {**inputs, **mark.finding.expected}
    if not mark.finding.expected or sum(map(np.size, numbers.values())) > MAX_NUMBERS_SHOWN:
        return ""
    given = ", ".join(f"{name} = {_shown(value)}" for name, value in inputs.items())
    expected = [f"{key} should be {_shown(value)}" for key, value in mark.finding.expected.items()]
    return f"With {given}: {'; '.join(expected)}."


def _shown(value: Array) -> str:
    if np.ndim(value) == 0:
        return f"{value + 0.0:.6g}"  # the sum has no minus zero
    return f"[{', '.join(map(_shown, value))}]"
