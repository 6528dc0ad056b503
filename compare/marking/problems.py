"""The problems that each part is given. The same seed gives the same ones in every process."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any, Literal

import numpy as np
from numpy.linalg import inv

from analytic import GaussianBasis, KnownNoise, LinearBasis, Model, NormalGamma
from analytic.prior import Prior
from analytic.validation import Array
from compare.quantities.problem import Problem

NEW_POINTS = 7  # no problem has this N or M, so a shape says which of the three an array holds
BLOCKS = 3  # in which an object's `update` gets the data
WIDTH = 0.3  # for code that builds its own basis from centres and a width
# Draws are judged in this many lots, and are wrong only if each lot is. That takes the judge's
# false alarms from 1% to one in a million: no student in a thousand classes should be unlucky.
LOTS = 3
DRAWS = LOTS * 10_000
INTEGERS = "integers"
MILDER = ", made milder"
MILD_CONDITION = 30.0  # of S_N: single precision then keeps five digits


@dataclass(frozen=True)
class PriorKind:
    """How far the prior departs from the book's N(0, I / alpha) with known noise."""

    mean: bool = False
    matrix: bool = False
    unknown_noise: bool = False


@dataclass(frozen=True, eq=False)
class Exercise:
    """One problem. Code that builds its own design matrix is given `x`, and otherwise `Phi`."""

    name: str
    Phi: Array
    t: Array
    alpha: float
    beta: float
    Phi_new: Array
    x: Array
    x_new: Array
    kind: PriorKind

    @cached_property
    def prior(self) -> Prior:
        j = np.arange(self.Phi.shape[1])
        m_0, S_0 = np.zeros(len(j)), np.eye(len(j)) / self.alpha
        if self.kind.mean:
            m_0 = np.cos(1 + 2 * j) / np.sqrt(self.alpha)
        if self.kind.matrix:
            sd = (1 + j / len(j)) / np.sqrt(self.alpha)
            S_0 = np.outer(sd, sd) * 0.4 ** np.abs(j[:, None] - j)
        if self.kind.unknown_noise:
            return NormalGamma(m_0, S_0 * self.beta, 2.5, 3.5 / self.beta)
        return KnownNoise(m_0, S_0, self.beta)

    @cached_property
    def problem(self) -> Problem:
        """With its right answer, as the judges take it."""
        model = Model(LinearBasis(self.Phi.shape[1]), self.prior)
        return Problem.of(
            model, self.Phi, self.t, x_new=self.Phi_new, start=(self.alpha, self.beta)
        )

    @cached_property
    def first_row(self) -> "Exercise":
        """The problem as a function sees it that updates by one point."""
        return replace(self, Phi=self.Phi[:1], t=self.t[:1], x=self.x[:1])


@dataclass(frozen=True)
class BasisExercise:
    name: str
    x: Array
    centres: Array
    width: float
    degree: int

    @property
    def values(self) -> dict[str, Any]:
        """By role."""
        sizes = {"degree": self.degree, "n_weights": len(self.centres)}
        widths = {"width": self.width, "squared_width": self.width**2}
        return {"raw_x": self.x, "inputs": self.x, "centres": self.centres} | sizes | widths


@cache
def basis_battery(seed: int, integers: bool) -> list[BasisExercise]:
    """No width is 1, so s and s^2 differ."""
    rng = np.random.default_rng(seed)
    exercises = [
        BasisExercise("small", rng.uniform(0, 1, 5).round(2), np.array([0.0, 0.5, 1.0]), 0.4, 2),
        BasisExercise("textbook", rng.uniform(0, 1, 20), np.linspace(0, 1, 9), 0.1, 8),
        BasisExercise("wide", rng.uniform(-4, 4, 12), np.linspace(-5, 5, 4), 2.5, 3),
        BasisExercise(
            "uneven centres", rng.uniform(0, 3, 11), np.array([2, 0.1, 0.4, 2.7]), 0.6, 3
        ),
    ]
    if integers:
        x: Any = np.arange(6)
        exercises.append(BasisExercise(INTEGERS, x, np.array([0, 2, 5]), 2, 2))
    return exercises


def _problems(name: str, rng: np.random.Generator) -> list[tuple[str, Array, float, float]]:
    """No alpha or beta is 1, and no two are equal or reciprocal, so no mistake can hide."""

    def gaussians(N: int, M: int, width: float) -> Array:
        return GaussianBasis(np.linspace(0, 1, M), width)(rng.uniform(0, 1, N))

    def normal(N: int, M: int) -> Array:
        return rng.normal(size=(N, M))

    if name == "probe":
        return [("first", normal(37, 3), 0.5, 4.0), ("second", normal(41, 5), 2.0, 3.0)]
    if name == "hyperparameters":  # beta lambda_i is near alpha, so gamma is well short of M
        return [
            ("precise", normal(40, 6) * np.geomspace(0.3, 0.01, 6), 0.6, 50.0),
            ("noisy", normal(60, 8) * np.geomspace(8, 0.3, 8), 0.3, 0.2),
            ("tall", normal(200, 5) * np.geomspace(1, 0.02, 5), 2.0, 25.0),
            ("many weights", normal(30, 22) * np.geomspace(1, 0.001, 22), 1.5, 30.0),
        ]
    if name == "draws":
        mixing = np.array([[1.0, 0.9, -0.5], [0.0, 0.4, 0.6], [0.0, 0.0, 0.3]])
        return [
            ("correlated", normal(20, 3) @ mixing, 0.5, 4.0),
            ("N < M", normal(2, 3) @ mixing, 0.2, 0.6),
        ]
    small = ("small", normal(3, 2), 0.5, 4.0)
    if name in ("predictive", "evidence"):  # mild enough for single precision
        mild = [
            small,
            ("textbook", gaussians(20, 9, 0.1), 2.0, 9.0),
            ("N < M", normal(5, 12), 3.0, 2.0),
            ("tall", normal(100, 5), 5.0, 0.3),
        ]
        # On this one, the determinant of the targets' covariance is far below the least double.
        return [*mild, ("long", normal(400, 4) / 20, 0.5, 25.0)] if name == "evidence" else mild
    return [
        ("textbook", gaussians(20, 9, 0.1), 0.1, 9.0),
        ("N = 1", normal(1, 4), 2.0, 25.0),
        ("N < M", normal(5, 12), 0.5, 4.0),
        ("N = M", normal(6, 6), 3.0, 7.0),
        ("tall", normal(1000 if name == "posterior" else 100, 5), 5.0, 0.3),
        ("collinear", normal(30, 3)[:, [0, 1, 2, 0, 1]], 0.7, 6.0),
        ("weak prior", normal(25, 4), 4e-3, 30.0),
        ("strong prior", normal(25, 4), 2e3, 2e-2),
        ("ill-conditioned", gaussians(60, 15, 0.3), 2e-4, 5e2),
        small,
    ]


@lru_cache(maxsize=256)
def battery(
    name: str,
    seed: int,
    kind: PriorKind,
    raw_size: int | None = None,
    intercept: bool = False,
    integers: bool = False,
) -> list[Exercise]:
    """The problems for the part `name`, or the two for finding which shapes the code takes.

    With `raw_size`, x is one number for each point, and Phi is a stand-in of that many columns.
    With `intercept`, x is a matrix, to which Phi adds a column of ones.
    With `integers`, one more problem has whole numbers, which are given as such.
    """
    rng = np.random.default_rng(seed)

    def exercise(title: str, x: Array, alpha: float, beta: float) -> Exercise:
        N = len(x)
        x = np.concatenate([x, rng.normal(size=(NEW_POINTS, x.shape[1])) * np.abs(x).mean()])
        if title == "small":
            x = x.round(1)
        Phi = np.column_stack([np.ones(len(x)), x]) if intercept else x
        if raw_size:
            x = rng.uniform(0, 1, len(x)).round(3)
            Phi = np.vander(x, raw_size, increasing=True)
        x[N], Phi[N] = x[0], Phi[0]  # so that a basis which changes after learning shows
        # Weights of full size, so that the evidence has a maximum.
        w = rng.choice([-1, 1], Phi.shape[1]) * rng.uniform(0.7, 1.3, Phi.shape[1]) / alpha**0.5
        if raw_size:
            w = np.abs(w)
        t = Phi[:N] @ w + rng.normal(0, beta**-0.5, N)
        t = t.round(1) if title == "small" else t
        return Exercise(title, Phi[:N], t, alpha, beta, Phi[N:], x[:N], x[N:], kind)

    exercises = []
    for title, x, alpha, beta in _problems(name, rng):
        if raw_size and title in ("collinear", "ill-conditioned", "N = M"):
            continue  # those are properties of a design matrix that is not ours to choose
        title = title.replace("N < M", f"N = {len(x)}") if raw_size else title
        exercises.append(exercise(title, x, alpha, beta))
        if name in ("posterior", "update"):
            largest = beta * np.linalg.norm(exercises[-1].Phi, 2) ** 2
            if largest > MILD_CONDITION * alpha:
                exercises.append(
                    exercise(title + MILDER, x, 1.1, 1.1 * MILD_CONDITION * beta / largest)
                )
    if integers and name in ("posterior", "update", "predictive", "evidence"):
        Phi = rng.integers(1, 4, (8 + NEW_POINTS, 3)) * rng.choice([-1, 1], (8 + NEW_POINTS, 3))
        t: Any = rng.integers(1, 6, 8)
        old, new = Phi[:8], Phi[8:]
        exercises.append(Exercise(INTEGERS, old, t, 2, 3, new, old, new, kind))
    return exercises


@dataclass(frozen=True)
class Layout:
    """The shapes in which the code takes its data. Shapes alone choose it, never the numbers."""

    form: Literal["matrix", "transposed", "vector", "column"] = "matrix"
    raw_size: int | None = None  # the number of weights to describe, where x is raw
    intercept: bool = False  # the code adds a column of ones
    columns: bool = False  # t and m_0 are (N, 1) and (M, 1)
    rows: Literal["block", "row matrix", "row"] = "block"  # how it learns
    new_rows: Literal["block", "row matrix", "row"] = "block"  # how it predicts

    def steps(self, N: int) -> list[slice]:
        """The rows that each call of an object's `update` is given."""
        step = math.ceil(N / BLOCKS) if self.rows == "block" else 1
        return [slice(start, start + step) for start in range(0, N, step)]

    def exercises(
        self, name: str, seed: int, kind: PriorKind, integers: bool = False
    ) -> list[Exercise]:
        """The `battery` of this name, for code of this layout."""
        return battery(name, seed, kind, self.raw_size, self.intercept, integers)


def inputs_as(x: Array, layout: Layout, rows: str) -> Any:
    """x as a block or, for code that takes one point at a time, that point."""
    if rows == "row":
        return x[0][:, None] if layout.columns and x.ndim == 2 else x[0]
    if layout.form == "transposed":
        return x.T
    return x[:, None] if layout.form == "column" else x


def values_for(exercise: Exercise, layout: Layout, seed: int) -> dict[str, Any]:
    """Every role's value. Precisions, variances and sds all describe the same model."""
    prior, exact, alpha, beta = (
        exercise.prior,
        exercise.problem.exact,
        exercise.alpha,
        exercise.beta,
    )
    if isinstance(prior, NormalGamma):
        alpha /= beta  # with unknown noise, the prior is on w times sqrt(beta)
    functions = len(prior.m_0) - layout.intercept

    def vector(values: Array) -> Array:
        return values[:, None] if layout.columns else values

    x = inputs_as(exercise.x, layout, layout.rows)
    values = {
        "design": x,
        "inputs": x,
        "raw_x": x,
        "targets": exercise.t[0] if layout.rows == "row" else vector(exercise.t),
        "new_inputs": inputs_as(exercise.x_new, layout, layout.new_rows),
        "prior_precision": alpha,
        "prior_variance": 1 / alpha,
        "prior_sd": alpha**-0.5,
        "prior_mean": vector(prior.m_0),
        "zeros": vector(np.zeros_like(prior.m_0)),
        "prior_cov": prior.S_0,
        "prior_precision_matrix": inv(prior.S_0),
        "noise_precision": beta,
        "noise_variance": 1 / beta,
        "noise_sd": beta**-0.5,
        "mean": vector(exact.m_N),
        "cov": exact.S_N,
        "precision": exact.R.T @ exact.R,
        "a_N": exact.a_N,
        "b_N": exact.b_N,
        "centres": np.linspace(0, 1, functions),
        "width": WIDTH,
        "squared_width": WIDTH**2,
        "degree": len(prior.m_0) - 1,
        "basis_function": lambda inputs: inputs,
        "n_weights": functions,
        "n_points": len(exercise.t),
        "n_draws": DRAWS,
        "rng": np.random.default_rng(seed),
        "seed": seed,
        "off": False,
        "return_sd": True,
        "return_variance": True,
        "return_covariance": True,
    }
    if isinstance(prior, NormalGamma):
        return values | {"a_0": prior.a_0, "b_0": prior.b_0}
    return values | {"a_0": 2.5, "b_0": 3.5 / beta}
