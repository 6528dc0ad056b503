"""The keywords of `check_numbers` as a problem and a claim, with arrays as people have them."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from analytic import KnownNoise, LinearBasis, Model, NormalGamma
from analytic.validation import (
    MAX_WEIGHTS,
    Array,
    InputError,
    cholesky,
    numbers,
    positive,
    vector,
    whole,
)
from compare.quantities.problem import Claim, Problem
from mcmc.draws import check_budget

# The power that turns each into a precision.
PRIORS = {"alpha": 1, "prior_variance": -1, "prior_sd": -2, "S_0": -1, "S_0_inv": 1}
NOISES = {"beta": 1, "noise_variance": -1, "noise_sd": -2}
SCALARS = ("a_N", "b_N", "log_evidence")
PREDICTIONS = ("mean", "variance", "sd", "cov", "curve_variance", "curve_sd")
ANSWERS = ("m_N", "S_N", "S_N_inv", *SCALARS, *PREDICTIONS, "draws")
KEYWORDS = (
    "Phi",
    "t",
    "Phi_new",
    "intercept",
    *PRIORS,
    "m_0",
    *NOISES,
    "a_0",
    "b_0",
    *ANSWERS,
    "fitted",
)
FLAT = 1e-24  # a prior precision of 0 is taken as this share of the data's


@dataclass(frozen=True, eq=False)
class Stated:
    """What the keywords say.

    Attributes:
        problem: the data and the prior, solved.
        claim: the answers, in the shapes that the judges take.
        prior: the keyword that gave the prior.
        noise: the keyword that gave the noise; None if it is unknown.
        may_be_transposed: whether Phi or Phi_new is square, and nothing shows which way it lies.
    """

    problem: Problem
    claim: Claim
    prior: str
    noise: str | None
    may_be_transposed: bool


def read_keywords(keywords: Mapping[str, Any], transposed: bool = False) -> Stated:
    """Raises InputError, naming the keyword, for one that is unknown, missing or misshapen.

    `transposed` reads a square Phi or Phi_new the other way round.
    """
    for key in keywords:
        if key not in KEYWORDS:
            near = get_close_matches(key, KEYWORDS, 1)
            hint = f"Is it {near[0]}? " if near else ""
            raise InputError(
                f"there is no keyword {key!r}. {hint}They are: {', '.join(KEYWORDS)}, sample"
            )
    given = {key: value for key, value in keywords.items() if value is not None}
    for key in ("Phi", "t"):
        if key not in given:
            raise InputError(
                f"{key} is missing: give the design matrix as Phi, and the targets as t"
            )

    t = vector("t", _array("t", given["t"]))
    Phi, Phi_new, may_be_transposed = _design(given, len(t), transposed)
    level, intercept = 0.0, given.get("intercept")
    if intercept == "first":
        Phi, Phi_new = (np.column_stack([np.ones(len(rows)), rows]) for rows in (Phi, Phi_new))
    elif intercept in ("centred", "centered"):
        level, origin = float(t.mean()), Phi.mean(axis=0)
        Phi, Phi_new, t = Phi - origin, Phi_new - origin, t - level
    elif intercept is not None:
        raise InputError(f'intercept must be "first" or "centred", not {intercept!r}')
    M = whole("the number of weights", Phi.shape[1], 1, MAX_WEIGHTS)

    prior_key, noise_key = (
        _one_of(given, PRIORS, "prior"),
        _one_of(given, [*NOISES, "b_0"], "noise"),
    )
    if ("a_0" in given) != ("b_0" in given):
        raise InputError("a_0 and b_0 go together, in place of beta, noise_variance or noise_sd")
    m_0 = vector("m_0", _array("m_0", given.get("m_0", 0.0)))
    if len(m_0) not in (1, M):
        raise InputError(f"m_0 has {len(m_0)} values, but there are {M} weights")
    m_0, noise = np.resize(m_0, M), positive(noise_key, _array(noise_key, given[noise_key]))
    beta = noise ** NOISES[noise_key] if noise_key in NOISES else 1.0
    S_0 = _prior_covariance(prior_key, given, beta * np.sum(Phi**2, axis=0))
    prior = (
        KnownNoise(m_0, S_0, beta)
        if noise_key in NOISES
        else NormalGamma(m_0, S_0, positive("a_0", _array("a_0", given["a_0"])), noise)
    )
    flat = bool((np.diag(S_0) * beta * np.sum(Phi**2, axis=0) > 0.5 / FLAT).any())
    problem = Problem.of(Model(LinearBasis(M), prior), Phi, t, x_new=Phi_new, flat=flat)

    claim = {key: _answer(key, given[key], M, len(Phi_new)) for key in ANSWERS if key in given}
    if "mean" in claim:
        claim["mean"] = claim["mean"] - level
    if given.get("fitted", False) not in (True, False):
        raise InputError(f"fitted must be True or False, not {given['fitted']!r}")
    if given.get("fitted"):
        if not (problem.noise_is_known and problem.is_isotropic):
            raise InputError("fitted=True takes one number for the prior, and one for the noise")
        claim |= {"alpha": np.array(problem.alpha), "beta": np.array(problem.beta)}
    if not claim:
        raise InputError(
            f"there is no answer to check: give fitted=True, or any of {', '.join(ANSWERS)}"
        )
    return Stated(
        problem, claim, prior_key, noise_key if noise_key in NOISES else None, may_be_transposed
    )


def _array(name: str, value: Any) -> Array:
    """Real numbers, with no axis of length 1. An answer may hold NaN, for its judge to find."""
    if hasattr(value, "detach"):  # a PyTorch tensor
        value = value.detach().cpu()
    try:
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        if array.dtype.kind == "c":  # as from `eig`
            if np.abs(array.imag).max(initial=0) > 1e-8 * np.abs(array.real).max(initial=0):
                raise ValueError("its imaginary part is more than rounding")
            array = array.real
        if array.dtype.kind not in "fiubO":
            raise ValueError(f"its type is {array.dtype}")
        return np.squeeze(array.astype(float))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers: {error}") from None


def _one_of(given: Mapping[str, Any], keys: Any, what: str) -> str:
    found = [key for key in keys if key in given]
    if len(found) > 1:
        raise InputError(f"{' and '.join(found)} both give the {what}: keep one")
    if not found:
        listed = ", ".join(keys).replace("b_0", "a_0 with b_0")
        raise InputError(f"the {what} is missing: give one of {listed}")
    return str(found[0])


def _design(given: Mapping[str, Any], N: int, transposed: bool) -> tuple[Array, Array, bool]:
    """Phi and Phi_new with a row for each point, and whether that is only assumed."""
    Phi = numbers("Phi", _array("Phi", given["Phi"]))
    if Phi.ndim < 2 and N in (1, Phi.size):  # one point, or one basis function
        Phi = Phi.reshape(N, -1)
    if Phi.ndim != 2 or N not in Phi.shape or N == 0:
        raise InputError(f"Phi has the shape {Phi.shape}, but t has {N} values")
    is_square, M = Phi.shape == (N, N) and N > 1, Phi.size // N
    other_way, transposed = transposed, transposed if is_square else len(Phi) != N

    if "Phi_new" not in given:
        if predicted := [key for key in PREDICTIONS if key in given]:
            raise InputError(
                f"{predicted[0]} is a prediction, and needs Phi_new: the design matrix of the "
                "new points. The weights' mean and covariance are m_N and S_N"
            )
        return Phi.T if transposed else Phi, np.empty((0, M)), is_square
    new = numbers("Phi_new", _array("Phi_new", given["Phi_new"]))
    if new.ndim < 2 and M in (1, new.size):
        return Phi.T if transposed else Phi, new.reshape(-1, M), is_square
    if new.ndim != 2 or M not in new.shape or not new.size:
        raise InputError(f"Phi_new has the shape {new.shape}, but Phi has {M} basis functions")
    is_assumed = new.shape == (M, M)
    new_transposed = (len(Phi) != N) != other_way if is_assumed else new.shape[1] != M
    if is_square:  # it lies as Phi_new does
        transposed = new_transposed
    return Phi.T if transposed else Phi, new.T if new_transposed else new, is_assumed


def _prior_covariance(key: str, given: Mapping[str, Any], data_precision: Array) -> Array:
    value, M = numbers(key, _array(key, given[key])), len(data_precision)
    if value.shape not in ((), (M,), (M, M)):
        raise InputError(f"{key} has the shape {value.shape}, but there are {M} weights")
    if value.ndim == 2 and (value != np.diag(np.diag(value))).any():
        if key == "prior_sd":
            return value @ value.T
        L = cholesky(key, value, M, asymmetry=1e-6)
        root = L if PRIORS[key] < 0 else np.linalg.inv(L).T
        return np.asarray(root @ root.T, dtype=float)

    diagonal = np.diag(value) if value.ndim == 2 else np.resize(value, M)
    flat = (diagonal == 0) & (PRIORS[key] > 0)
    if flat.any() and ("log_evidence" in given or given.get("fitted")):
        raise InputError(f"{key} holds 0, which is a flat prior, and that has no evidence")
    diagonal = np.where(flat, FLAT * data_precision, diagonal)
    positive(key, diagonal.min())
    return np.diag(diagonal ** -PRIORS[key])


def _answer(key: str, value: Any, M: int, points: int) -> Array:
    array = _array(key, value)
    if key == "draws":
        return _draws(array, M)
    shape: tuple[int, ...] = {"m_N": (M,), "cov": (points, points)}.get(key, (M, M))
    if key in SCALARS:
        shape = ()
    elif key in PREDICTIONS and key != "cov":
        shape = (points,)
        if array.ndim == 0 and key != "mean":  # one number for all is for the judge to name
            return np.full(shape, array)
    if array.shape != tuple(length for length in shape if length != 1):
        is_matrix = key in PREDICTIONS and array.shape == (points, points)
        hint = ". Give its diagonal, or the whole matrix as cov" if is_matrix else ""
        if key == "m_N" and array.shape == (M + 1,):
            hint = '. If one of them is an intercept that Phi lacks, add intercept="first"'
        raise InputError(f"{key} has the shape {array.shape}, but should have {shape}{hint}")
    return array.reshape(shape)


def _draws(array: Array, M: int) -> Array:
    if array.ndim < 2 and M in (1, array.size):
        array = array.reshape(-1, M)
    if array.ndim == 2 and array.shape[1] != M:
        array = array[..., None] if M == 1 else array.T
    if array.ndim not in (2, 3) or array.shape[-1] != M or not array.size:
        raise InputError(f"draws must have the shape (n, {M}) or (chain, draw, {M})")
    check_budget(1, array.size // M, M)
    return array
