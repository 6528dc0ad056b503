"""The template is a contract; and PyMC confirms the answers that every student is marked against."""

# ruff: noqa: E501 (a case reads best on one line)
import inspect
import runpy

import numpy as np
import pytest

import compare
import mcmc
from compare import check_solution
from compare.comparison import density_of
from compare.marking.problems import PriorKind, battery
from compare.marking.template import TEMPLATE
from tests.compare.test_every_mistake import SOURCES, function_of, planted
from tests.conftest import ROOT, SEED
from tests.marking.answers import names, text


def test_the_contract_is_the_template():
    homework = runpy.run_path(str(ROOT / "examples" / "homework.py"))
    for contract in TEMPLATE.values():
        assert list(inspect.signature(homework[contract.name]).parameters) == list(contract.takes)


@pytest.mark.parametrize(
    ("code", "old", "new", "outcome", "said"),
    [
        ("basis", "s**2))", "s**2)).T", "wrong", "shape (5, 3), not (3, 5)"),
        ("basis", "return np.exp(-((x[:, None] - centres) ** 2) / (2 * s**2))", "return np.c_[x**0, np.exp(-((x[:, None] - centres) ** 2) / (2 * s**2))]", "wrong", "not (5, 4)"),
        ("basis", "    return", "    centres = np.linspace(centres.min(), centres.max(), len(centres))\n    return", "wrong", "uneven centres"),
        ("basis", "s**2))", "s**2)).astype(x.dtype)", "wrong", "integers"),
        ("general", "return m_N,", "return m_N[:, None],", "wrong", "m_N with the shape"),
        ("general", "return m_N, S_N", "return m_N", "wrong", "no pair"),
        ("general", "return m_N, S_N", "pass", "failed", "returns nothing"),
        ("general", "inv(S_0)", "inv(S_0) / 0 + undefined", "failed", "NameError"),
        ("update", "    return S @ (inv(S_N) @ m_N + beta * t * phi), S", "    m_N[:] = S @ (inv(S_N) @ m_N + beta * t * phi)\n    return m_N, S", "wrong", "overwrites m_N"),
        ("draws", "rng.standard", "np.random.default_rng(0).standard", "wrong", "given rng"),
        ("draws", "(n, ", "(20_000, ", "wrong", "the draws with the shape"),
    ],
)  # fmt: skip
def test_a_function_must_return_what_is_asked(code, old, new, outcome, said):
    report = check_solution(planted(code, old, new), SEED)
    assert set(report.parts.values()) == {outcome, "absent"}
    assert said in text(report), report


def test_a_part_names_a_function_whatever_it_calls_things():
    def mine(a, b, c, d):
        return a @ b, 1 / d + np.diag(a @ c @ a.T)

    assert check_solution(mine, parts="predictive").parts == {"predictive": "right"}
    as_sd = check_solution(lambda *p: (mine(*p)[0], mine(*p)[1] ** 0.5), parts=["predictive"])
    assert names(as_sd) == ["sd-as-variance"]


def test_the_line_on_the_page_repeats_the_call():
    wrong = planted("evidence", "-N / 2", "-M / 2")
    [marked] = check_solution(wrong, SEED).details.marked
    printed = []
    exec(marked.example, {"log_evidence": wrong, "print": lambda *values: printed.extend(values)})
    arguments, _ = compare.homework_problem("evidence", "small", SEED)
    assert printed[1] == pytest.approx(function_of(SOURCES["evidence"])(*arguments))
    assert printed[0] - printed[1] == pytest.approx(np.log(2 * np.pi) / 2)  # N = 3 and M = 2


@pytest.mark.parametrize(
    "name", ["posterior", "update", "predictive", "evidence", "hyperparameters", "draws"]
)
@pytest.mark.parametrize("kind", [PriorKind(), PriorKind(True, True), PriorKind(True, True, True)])
def test_pymc_confirms_the_reference_answers(name, kind):
    for exercise in battery(name, SEED, kind, integers=True):
        problem = exercise.problem
        assert density_of(problem.exact, problem.x, problem.t).passed, exercise.name


@pytest.mark.parametrize("kind", [PriorKind(), PriorKind(True, True, True)])
def test_pymc_confirms_the_reference_predictions(kind):
    """At each new point: ln p(t* | t) = ln p(t, t*, w) - ln p(w | t, t*) - ln p(t)."""
    for exercise in battery("predictive", SEED, kind):
        exact, M = exercise.problem.exact, exercise.Phi.shape[1]
        predictive = exact.predict(exercise.Phi_new)
        t_new = predictive.mean + 2 * predictive.scale  # where both moments move the density
        claimed = np.log(predictive.pdf(t_new))
        for phi, t, log_density in zip(exercise.Phi_new, t_new, claimed, strict=True):
            after = exact.update(phi[None], [t]).distribution
            draw = after.sample(1, seed=0)
            data = np.vstack([exercise.Phi, phi]), np.append(exercise.t, t)
            joint = mcmc.log_joint(exact.model, *data, draw[:, :M], draw[:, M:]).value[0]
            by_pymc = joint - after.log_density(draw)[0] - exact.log_evidence
            assert by_pymc == pytest.approx(log_density, abs=1e-7)
