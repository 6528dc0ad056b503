import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from analytic import (
    GaussianBasis,
    KnownNoise,
    LinearBasis,
    Model,
    NormalGamma,
    PolynomialBasis,
    SigmoidBasis,
    default_model,
    fit,
    model_from_dict,
    model_to_dict,
)
from tests.conftest import sine


@pytest.mark.parametrize(
    ("basis", "x", "expected"),
    [
        (GaussianBasis([0, 1], 0.5), [0.5, 1], [[0.60653066] * 2, [0.13533528, 1]]),
        (GaussianBasis([0], 2, bias=True), [2], [[1, 0.60653066]]),
        (GaussianBasis([0], 2, bias=True, trend=(1, 4)), [2], [[1, 0.25, 0.60653066]]),
        (GaussianBasis([0], 1), [100], [[0]]),
        (SigmoidBasis([0, 2], 2, bias=True), [2], [[1, 0.73105858, 0.5]]),
        (PolynomialBasis(3, origin=1, scale=2), [5], [[1, 2, 4, 8]]),
        (LinearBasis(2, bias=True), [[3, 4]], [[1, 3, 4]]),
        (LinearBasis(2, origin=[1, 1]), [[3, 4]], [[2, 3]]),
    ],
)
def test_bases_by_hand(basis, x, expected):
    assert_allclose(basis(x), expected, rtol=1e-7)
    assert basis.size == len(expected[0])


MODEL, X, T = sine(5)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fit(MODEL, X, [1, 2, np.nan, 4, 5]), "t has NaN at index 2"),
        (lambda: fit(MODEL, [np.inf] * 5, T), "x has inf"),
        (lambda: fit(MODEL, X, T[:4]), "differ in length"),
        (lambda: fit(MODEL, X, np.ones((5, 2))), "one column"),
        (lambda: fit(MODEL, X, list("abcde")), "real numbers"),
        (lambda: fit(MODEL, X, np.ma.masked_less(T, 9)), "masked"),
        (lambda: fit(MODEL, X + 2000, T), "misses the data"),
        (lambda: GaussianBasis([0], 0), "width must be positive"),
        (lambda: GaussianBasis(np.arange(501), 1), "limit of 500"),
        (lambda: PolynomialBasis(2.5), "whole number"),
        (lambda: PolynomialBasis(200)([2000]), "overflows"),
        (lambda: LinearBasis(2)(np.ones((4, 3))), r"shape \(N, 2\)"),
        (lambda: KnownNoise.isotropic(2, alpha=-1, beta=1), "alpha must be positive"),
        (lambda: KnownNoise.isotropic(2, alpha=1, beta=0), "beta must be positive"),
        (lambda: KnownNoise([0, 0], [[1, 2], [2, 1]], 1), "positive definite"),
        (lambda: KnownNoise([0, 0], [[1, 0.5], [0, 1]], 1), "not symmetric"),
        (lambda: NormalGamma([0], [[1]], 0, 1), "a_0 must be positive"),
        (lambda: Model(PolynomialBasis(1), MODEL.prior), "2 functions.*9 weights"),
        (lambda: fit(MODEL, X, T).predict(X).interval(95), "between 0 and 1"),
        (lambda: model_from_dict({"basis": {"kind": "wavelet"}}), "kind"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_values_are_immutable():
    centres = np.array([0.0, 1.0])
    basis = GaussianBasis(centres, 1)
    centres[0] = 5
    assert basis.centres[0] == 0
    with pytest.raises(ValueError, match="read-only"):
        fit(MODEL, X, T).m_N[0] = 1


@pytest.mark.parametrize("kind", ["gaussian", "sigmoid", "polynomial", "linear"])
@pytest.mark.parametrize("beta", [None, 3.0])
def test_a_model_survives_json_exactly(kind, beta):
    model = default_model(X, T, basis=kind, beta=beta)
    again = model_from_dict(json.loads(json.dumps(model_to_dict(model))))
    assert_array_equal(fit(again, X, T).m_N, fit(model, X, T).m_N)
    assert model_to_dict(again) == model_to_dict(model)
