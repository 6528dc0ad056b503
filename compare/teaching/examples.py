"""The worked examples. Each returns (model, x, t)."""

import numpy as np

from analytic import GaussianBasis, KnownNoise, LinearBasis, Model, PolynomialBasis, SigmoidBasis
from analytic.default.candidates import Layout
from analytic.spec.basis import Basis
from analytic.spec.validation import MAX_ROWS, Array, whole

Example = tuple[Model, Array, Array]

# beta = 9 assumes noise of sd 0.33, three times the data's. The fit section says so.
ALPHA, BETA, NOISE_SD = 0.1, 9.0, 0.1
GRID = np.linspace(0, 1, 51)
LINE_WEIGHTS = np.array([-0.3, 0.5])


def true_curve(x: Array) -> Array:
    return np.sin(2 * np.pi * x)


def nine_bases(points: int = 20, seed: int = 0) -> Example:
    """PRML fig. 3.8. The inputs come from a grid of 51, and repeat only once it is used up.

    For one seed, a smaller data set is the start of a larger one.
    """
    whole("points", points, 1, MAX_ROWS)
    noise, where = np.random.default_rng(seed).spawn(2)
    x = np.resize(where.permutation(GRID), points)
    model = Model(GaussianBasis(np.linspace(0, 1, 9), 0.1), KnownNoise.isotropic(9, ALPHA, BETA))
    return model, x, true_curve(x) + noise.normal(0, NOISE_SD, points)


def twelve_bases(seed: int = 0, polynomial: bool = False) -> Example:
    """Ten points and twelve weights: a bias and eleven Gaussians, or a polynomial of degree 11."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, 10)
    basis = PolynomialBasis(11) if polynomial else GaussianBasis(np.linspace(0, 1, 11), 0.1, True)
    model = Model(basis, KnownNoise.isotropic(12, ALPHA, BETA))
    return model, x, true_curve(x) + rng.normal(0, NOISE_SD, 10)


def straight_line(points: int = 20, seed: int = 0) -> Example:
    """PRML fig. 3.7: t = -0.3 + 0.5 x with noise of sd 0.2, alpha = 2 and beta = 25."""
    where, noise = np.random.default_rng(seed).spawn(2)
    x = where.uniform(-1, 1, points)
    model = Model(PolynomialBasis(1), KnownNoise.isotropic(2, alpha=2.0, beta=25.0))
    return model, x, model.basis(x) @ LINE_WEIGHTS + noise.normal(0, 0.2, points)


def sine_model(
    basis: str = "gaussian",
    count: int | None = None,
    width: float | None = None,
    bias: bool | None = None,
    alpha: float = ALPHA,
    beta: float = BETA,
) -> Model:
    """The nine-basis example, with any of its parts replaced."""
    Layout(basis, count, width, bias is not False)  # refuses options that the basis does not have
    count = count or 9
    functions: Basis
    if basis == "polynomial":
        functions = PolynomialBasis(count - 1)
    elif basis == "linear":
        functions = LinearBasis(1, bias is not False)
    else:
        shape = GaussianBasis if basis == "gaussian" else SigmoidBasis
        functions = shape(np.linspace(0, 1, count), width or 0.1, bool(bias))
    return Model(functions, KnownNoise.isotropic(functions.size, alpha, beta))
