"""Digits kept on hard problems, against mpmath and published values."""

import re

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from analytic import KnownNoise, LinearBasis, Model, PolynomialBasis, fit
from tests.conftest import sine


def polynomial(degree, x, alpha, beta):
    t = np.sin(2 * np.pi * (x - x[0]) / np.ptp(x)) + np.random.default_rng(1).normal(0, 0.1, len(x))
    return Model(PolynomialBasis(degree), KnownNoise.isotropic(degree + 1, alpha, beta)), x, t


HARD = {
    "wide Gaussians": sine(100, 25, 0.2, alpha=1e-10, beta=100),
    "beta 1e12": sine(100, 25, 0.2, alpha=1, beta=1e12),
    "degree 15": polynomial(15, np.linspace(0, 1, 60), 1e-10, 100),
    "cubic in years": polynomial(3, np.arange(1950.0, 2021), 1e-10, 100),
}


@pytest.mark.parametrize("name", HARD)
def test_against_120_digits(name):
    model, x, t = HARD[name]
    basis, grid = model.basis, np.linspace(x.min(), x.max(), 9)
    with mp.workdps(120):

        def design(points):
            if isinstance(basis, PolynomialBasis):
                return mp.matrix([[mp.mpf(v) ** j for j in range(basis.size)] for v in points])
            s = mp.mpf(basis.width)
            offsets = [[mp.mpf(v) - mp.mpf(mu) for mu in basis.centres] for v in points]
            return mp.matrix([[mp.exp(-(d**2) / (2 * s**2)) for d in row] for row in offsets])

        Phi, phi, beta = design(x), design(grid), mp.mpf(model.prior.beta)
        S = (mp.eye(basis.size) / mp.mpf(model.prior.S_0[0, 0]) + beta * Phi.T * Phi) ** -1
        m, S, curve = (
            np.array(value.tolist(), dtype=float)
            for value in (beta * S * Phi.T * mp.matrix(t), S, phi * S * phi.T)
        )
    posterior = fit(model, x, t)
    assert np.linalg.norm(posterior.m_N - m.ravel()) < 10**-6.5 * np.linalg.norm(m)
    assert_allclose(np.diag(posterior.S_N), np.diag(S), rtol=1e-8)
    assert_allclose(posterior.predict(grid, noise=False).var, np.diag(curve), rtol=1e-8)


@pytest.mark.parametrize(
    ("name", "basis", "digits"),
    [
        ("Filip", PolynomialBasis(10), 6.5),
        ("Longley", LinearBasis(6, bias=True), 10.5),
        ("Norris", PolynomialBasis(1), 11),
        ("Wampler1", PolynomialBasis(5), 8),
        ("Wampler5", PolynomialBasis(5), 5),
    ],
)
def test_nist_certified_coefficients(shared, name, basis, digits):
    path = shared / "nist" / f"{name}.dat"
    certified = [float(v) for v in re.findall(r"^\s+B\d+\s+(\S+)", path.read_text(), re.M)]
    data = np.loadtxt(path, skiprows=60)
    posterior = fit(
        Model(basis, KnownNoise.isotropic(basis.size, 1e-40, 1)), data[:, 1:], data[:, 0]
    )
    assert_allclose(posterior.m_N, certified, rtol=10**-digits)


@pytest.mark.parametrize("printed", [[0.19], [0.82, -1.27], [0.31, 7.99, -25.43, 17.37]])
def test_prml_table_1_1(shared, printed):
    model = Model(PolynomialBasis(len(printed) - 1), KnownNoise.isotropic(len(printed), 1e-20, 1))
    assert_allclose(fit(model, *np.loadtxt(shared / "curvefitting.txt")).m_N, printed, atol=0.005)
