"""A claim's other numbers: a_N and b_N, the log evidence, and predictions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from analytic import InputError, Posterior
from analytic.distributions import Gaussian
from analytic.validation import Array
from compare.checks.digits import Accuracy, arithmetic_error, assess_numbers
from compare.checks.finding import Finding
from compare.diagnosis.suspects import Suspect
from compare.inputs.claims import Claim

PASSED = {"right": True, "wrong": False, "lost digits": None}


@dataclass(frozen=True, eq=False)
class Part:
    """One part of a claim, held against the exact answer."""

    name: str
    accuracy: Accuracy
    suspects: Sequence[Suspect] = ()
    faults: Sequence[str] = ()  # what is wrong, in words

    @property
    def finding(self) -> Finding:
        accuracy = self.accuracy
        detail = (
            f"off by {accuracy.error:.2g} in the posterior's own terms; {accuracy.digits:.0f} "
            "digits kept"
        )
        return Finding(f"claimed {self.name}", PASSED[accuracy.outcome], detail, accuracy.error)

    @property
    def notes(self) -> list[str]:
        if remark := self.accuracy.remark_on(f"The claim of {self.name}"):
            return [remark]
        return list(self.faults)


@dataclass(frozen=True, eq=False)
class Expected:
    """The right values of one key, and the terms in which an error in them is measured."""

    name: str
    value: Array
    unit: Array  # an error of this size counts as 1
    size: Array | float  # of the numbers that cancel in the printed formula
    slips: Mapping[str, Array] = field(default_factory=dict)  # a sentence, and what that gives


def examine_numbers(claim: Claim, exact: Posterior, inherited: float = 0.0) -> list[Part]:
    """`inherited` is the error that lost digits have left in m_N and S_N, from which these follow.

    Raises InputError for a key that this model does not have.
    """
    gaussian, parts = Gaussian(exact.m_N, exact.R), []
    for key, expected in _expectations(claim, exact):
        given = claim[key]
        if given.shape != expected.value.shape:
            raise InputError(
                f"the claim has {len(given)} values of {key!r} for {len(expected.value)} of x"
            )
        lost = arithmetic_error(gaussian, given) * expected.size
        if key != "a_N":  # which only counts the data
            lost = lost + 30 * inherited * expected.unit
        accuracy = assess_numbers(given, expected.value, expected.unit, lost)
        slips = [
            sentence
            for sentence, values in expected.slips.items()
            if np.abs(given - values).max() < np.abs(given - expected.value).max() / 100
        ]
        if slips and accuracy.error > 1e-7 and accuracy.cause is None:
            accuracy = Accuracy("wrong", accuracy.error, accuracy.digits)
        faults = [_worst(expected, given), *slips] if accuracy.outcome == "wrong" else []
        parts.append(Part(expected.name, accuracy, faults=faults))
    return parts


def _expectations(claim: Claim, exact: Posterior) -> Iterator[tuple[str, Expected]]:
    parameters, N = exact.distribution.parameters, exact.data.N
    squares = float((exact.data.triangle[:, -1] ** 2).sum())  # t^T t
    for key in ("a_N", "b_N"):
        if key in claim and key not in parameters:
            raise InputError(f"the claim has {key}, but this model's noise is known")
    if "a_N" in claim:
        a_N = np.array([parameters["a_N"]])
        slips = {"N is added to a_0, where N / 2 is meant.": a_N + N / 2}
        yield "a_N", Expected("a_N", a_N, np.minimum(np.sqrt(a_N), a_N), 0.0, slips)
    if "b_N" in claim:
        b_N = np.array([parameters["b_N"]])
        slips = {"It is given as a scale. b_N is a rate: the mean of beta is a_N / b_N.": 1 / b_N}
        yield "b_N", Expected("b_N", b_N, b_N / max(np.sqrt(parameters["a_N"]), 1), squares, slips)
    if "log_evidence" in claim:
        value, size = np.array([exact.log_evidence]), N + squares / exact.noise_variance
        slips = {"Its sign is wrong.": -value}
        slips["The term -N / 2 ln(2 pi) is left out."] = value + N / 2 * np.log(2 * np.pi)
        yield "log_evidence", Expected("log evidence", value, np.ones(1), size, slips)
    if "x" in claim:
        yield from _predictions(claim, exact)


def _predictions(claim: Claim, exact: Posterior) -> Iterator[tuple[str, Expected]]:
    new, curve = exact.predict(claim["x"]), exact.predict(claim["x"], noise=False)
    if "mean" in claim:
        size = np.abs(exact.model.basis(claim["x"])) @ np.abs(exact.m_N)
        unit = np.maximum(curve.scale, 1e-3 * new.scale)
        yield "mean", Expected("predictive mean", new.mean, unit, size)
    if not {"variance", "sd"} & claim.keys():
        return
    if not np.isfinite(new.var).all():
        raise InputError("with a_N <= 1 predictions have no finite variance or sd to claim")
    variances = {
        "The noise is left out. A new observation's variance adds 1 / beta (eq. 3.59).": curve.var,
        "beta is added, where 1 / beta is meant (eq. 3.59).": curve.var + 1 / exact.noise_variance,
        "It is the Student-t's scale. Its variance is a_N / (a_N - 1) times the square.": new.scale
        ** 2,
    }
    if "variance" in claim:
        slips = variances | {"It is the sd, not the variance.": new.sd}
        yield "variance", Expected("predictive variance", new.var, new.var, new.var, slips)
    if "sd" in claim:
        slips = {sentence: np.sqrt(values) for sentence, values in variances.items()}
        slips["It is the variance, not the sd."] = new.var
        yield "sd", Expected("predictive sd", new.sd, new.sd / 2, new.sd, slips)


def _worst(expected: Expected, given: Array) -> str:
    worst = int((np.abs(given - expected.value) / expected.unit).argmax())
    where = f" at point {worst} of x (counting from 0)" if len(given) > 1 else ""
    return (
        f"The claimed {expected.name}{where} is {given[worst]:.8g}, and the right one is "
        f"{expected.value[worst]:.8g}."
    )
