"""The worked examples. Each returns (model, x, t), ready for `fit(*example)` or `run(*example)`."""

import numpy as np

from analytic import GaussianBasis, KnownNoise, LinearBasis, Model, PolynomialBasis, SigmoidBasis
from analytic.basis import Basis
from analytic.default.candidates import Layout
from analytic.validation import MAX_ROWS, Array, whole

Example = tuple[Model, Array, Array]

# beta = 9 assumes noise of sd 0.33, three times the data's. The fit section says so.
ALPHA, BETA, NOISE_SD = 0.1, 9.0, 0.1
# The values of PRML fig. 3.7. Here beta is the precision of the noise that the data really have.
BOOK_ALPHA, BOOK_BETA, BOOK_NOISE_SD = 2.0, 25.0, 0.2
GRID = np.linspace(0, 1, 51)
LINE_WEIGHTS = np.array([-0.3, 0.5])


def true_curve(x: Array) -> Array:
    """sin(2 pi x): the curve from which the sine examples' targets are made."""
    return np.sin(2 * np.pi * x)


def sine_model(
    basis: str = "gaussian",
    count: int | None = None,
    width: float | None = None,
    bias: bool | None = None,
    alpha: float = ALPHA,
    beta: float = BETA,
) -> Model:
    """The model of `nine_bases`, with any of its parts replaced.

    `basis` is "gaussian", "sigmoid", "polynomial" or "linear". There are `count` functions (9),
    spread evenly from 0 to 1, of `width` s (0.1), after a constant if `bias` is true. `alpha` and
    `beta` are the precisions of the prior (eq. 3.52) and of the noise (eq. 3.8).

    Raises InputError for a value out of range, or an option that the basis does not have.
    """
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


def nine_bases(points: int = 20, seed: int = 0) -> Example:
    """Nine Gaussians of width 0.1, with alpha = 0.1 and beta = 9, and a sine with noise of sd 0.1.

    x and t have shape (points,). The inputs come from a grid of 51 on [0, 1], and repeat only
    once it is used up. For one seed, a smaller data set is the start of a larger one.
    """
    whole("points", points, 1, MAX_ROWS)
    noise, where = np.random.default_rng(seed).spawn(2)
    x = np.resize(where.permutation(GRID), points)
    return sine_model(), x, true_curve(x) + noise.normal(0, NOISE_SD, points)


def book_sine(points: int = 25, seed: int = 0) -> Example:
    """In the look of PRML fig. 3.8: the nine Gaussians, with alpha = 2 and beta = 25.

    x and t have shape (points,). The inputs are uniform on [0, 1], and the noise has the sd that
    beta states, 0.2. For one seed, a smaller data set is the start of a larger one.
    """
    whole("points", points, 0, MAX_ROWS)
    noise, where = np.random.default_rng(seed).spawn(2)
    x = where.uniform(0, 1, points)
    model = sine_model(alpha=BOOK_ALPHA, beta=BOOK_BETA)
    return model, x, true_curve(x) + noise.normal(0, BOOK_NOISE_SD, points)


def twelve_bases(seed: int = 0, polynomial: bool = False) -> Example:
    """Ten points and twelve weights: a bias and eleven Gaussians, or a polynomial of degree 11.

    The inputs are uniform on [0, 1]. The curve, the noise, alpha and beta are `nine_bases`'s.
    """
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, 10)
    model = sine_model("polynomial", count=12) if polynomial else sine_model(count=11, bias=True)
    return model, x, true_curve(x) + rng.normal(0, NOISE_SD, 10)


def straight_line(points: int = 20, seed: int = 0) -> Example:
    """PRML fig. 3.7: t = -0.3 + 0.5 x with noise of sd 0.2, alpha = 2 and beta = 25.

    x and t have shape (points,), and the inputs are uniform on [-1, 1]. For one seed, a smaller
    data set is the start of a larger one.
    """
    whole("points", points, 0, MAX_ROWS)
    where, noise = np.random.default_rng(seed).spawn(2)
    x = where.uniform(-1, 1, points)
    model = Model(PolynomialBasis(1), KnownNoise.isotropic(2, BOOK_ALPHA, BOOK_BETA))
    return model, x, model.basis(x) @ LINE_WEIGHTS + noise.normal(0, BOOK_NOISE_SD, points)
