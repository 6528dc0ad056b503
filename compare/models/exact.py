"""The exact posterior of a PyMC model that is Gaussian once a few numbers are fixed."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from analytic.distributions import Seed
from analytic.qr import one_blas_thread
from analytic.validation import Array, InputError, scalar, whole
from compare.models.bambi_models import as_pymc_model
from compare.models.conditional import Conditional
from compare.models.derived import Derived
from compare.models.distribution import ConditionallyGaussian
from compare.models.graphs import function, sources
from compare.models.grid import integrate_on_grid
from compare.models.importance import integrate_by_sampling
from compare.models.marginals import Mixture
from compare.models.peaks import find_peaks
from compare.models.predictions import Prediction, Predictor, with_new_data
from compare.models.quadrature import Quadrature
from compare.models.reading import read_regression
from compare.models.regression import Regression, labels_of, refusal

MAX_DRAWN_VALUES = 50_000_000


def exact_posterior(model: pm.Model) -> "ExactPosterior":
    """The posterior of `model`, by linear algebra and one small integral, with no Markov chain.

    The model may have any number of Gaussian variables (the weights w), Gaussian observations whose
    mean is affine in them, and up to five other continuous numbers (the hyperparameters s) under
    any prior. Given s the weights are Gaussian (PRML eqs. 3.49 to 3.51), so

        p(w | t) = integral of N(w | m_N(s), S_N(s)) p(s | t) ds,    p(s | t) ~ p(t | s) p(s),

    where p(t | s) is the evidence of eq. 3.86. With up to two hyperparameters the answer is exact
    to 1e-6 sd. With more it is a reference, whose standard error is at most 0.02 sd. Either is
    confirmed against the model's own log density before it is returned.

    Args:
        model: a PyMC model, or a Bambi one.

    Raises:
        InputError: naming the variable and the reason, for any other model, an improper posterior,
            or a model over a size limit.
    """
    model = as_pymc_model(model)
    regression = read_regression(model)
    require_no_broadcast(regression)
    return ExactPosterior(model, regression)


def integrate(conditional: Conditional, seen: Array | None = None) -> Quadrature:
    """Integrate the hyperparameters out: up to two on a grid, and more by importance sampling."""
    K = conditional.regression.K
    peaks = find_peaks(conditional, np.empty((0, K)) if seen is None else seen) if K else []
    return (integrate_on_grid if K <= 2 else integrate_by_sampling)(conditional, peaks)


def require_no_broadcast(regression: Regression) -> None:
    """Refuse observations that are each counted several times. Nobody means that."""
    for term in regression.terms:
        if term.broadcast:
            raise refusal(f"{term.broadcast}. Give the two the same shape")


class ExactPosterior:
    """What `exact_posterior` returns.

    Attributes:
        mean, sd: by name, in each variable's shape. They include the Deterministics that are affine
            in the weights. Where a tail is too heavy, an sd is inf or NaN and a mean is NaN.
        log_evidence: ln p(t), or None if a prior is flat or the model has a Potential.
        is_exact: False for a reference, which has more than two hyperparameters.
        error: of any mean or sd (in sds) and of the log evidence. It is a bound if `is_exact`, and
            otherwise the largest standard error.
    """

    def __init__(self, model: pm.Model, regression: Regression, seen: Array | None = None) -> None:
        """`seen` holds values of u, such as a sampler's, at which to look for peaks too."""
        self.regression = regression
        with one_blas_thread():  # the matrices are small, and many
            self.conditional = Conditional(self.regression)
            self.quadrature = integrate(self.conditional, seen)
            self.density_gap, self.density_limit = confirm(self.conditional, self.quadrature)
        self.is_exact = self.quadrature.is_exact
        self.distribution = ConditionallyGaussian(
            self.conditional, self.quadrature, np.arange(regression.M)
        )
        self.error = self.quadrature.error
        self.log_evidence = self.quadrature.log_evidence if self.regression.proper else None
        self.mean = ByName(self, lambda name: self._moments(name)[0])
        self.sd = ByName(self, lambda name: self._moments(name)[1])
        self._model = model
        self._variables = {variable.name: variable for variable in self.regression.variables}
        self._dims = {name: list(dims) for name, dims in model.named_vars_to_dims.items()}
        self._coords = {name: list(v) for name, v in model.coords.items() if v is not None}

    @cached_property
    def derived(self) -> dict[str, Derived]:
        """The model's Deterministics."""
        graphs = self.regression.deterministics
        return {name: Derived(graphs[name], self.conditional, self.quadrature) for name in graphs}

    def quantile(self, p: float) -> Mapping[str, Array]:
        """By name, the value that each element is below with probability p."""
        if not 0 < scalar("p", p) < 1:
            raise InputError(f"p must lie between 0 and 1 (0.975 for 97.5%), not {p:g}")
        return ByName(self, lambda name: self._quantile(name, p))

    def sample(self, n: int, seed: Seed = None) -> dict[str, Array]:
        """n independent draws of each variable, by name, with shapes (n, *shape).

        Deterministics are included, unless one would take more than 50 million values. A reference
        draws its hyperparameters from among its nodes, so their values recur.
        """
        M, K = self.regression.M, self.regression.K
        n = whole("the number of draws", n, 1, MAX_DRAWN_VALUES // (M + K))
        draws = self.distribution.sample(n, seed)
        named = {name: variable.take(draws) for name, variable in self._variables.items()}
        for name, derived in self.derived.items():
            if n * derived.size <= MAX_DRAWN_VALUES:
                named[name] = derived.at(draws[:, :M], self.distribution.unbounded(draws))
        return named

    def predict(
        self, data: Mapping[str, ArrayLike], noise: bool = True, name: str | None = None
    ) -> Prediction:
        """The predictive distribution at new inputs.

        Args:
            data: new values for the model's `pm.Data`, by name, as in {"x": x_new}.
            noise: True for a new observation; False for the curve, which is its mean.
            name: the observed variable, if the model has several.

        Returns:
            A `Prediction`, with `mean`, `sd`, `quantile(p)` and `interval(level)` for each point.

        Raises:
            InputError: if a name is no `pm.Data`, or the new values do not fit together.
        """
        return Predictor(self, with_new_data(self.regression, data, name)).predict(noise)

    def to_arviz(self, draws: int = 1000, chains: int = 4, seed: Seed = None) -> Any:
        """Independent draws as `pm.sample` would return them, with the model's dims and coords."""
        import arviz as az

        total = whole("chains", chains, 1, 64) * whole("draws", draws, 1, MAX_DRAWN_VALUES)
        posterior = {
            name: values.reshape(chains, draws, *values.shape[1:])
            for name, values in self.sample(total, seed).items()
        }
        dims = {name: d for name, d in self._dims.items() if name in posterior and None not in d}
        if az.__version__.startswith("0."):
            return az.from_dict(posterior=posterior, dims=dims, coords=self._coords)
        return az.from_dict({"posterior": posterior}, dims=dims, coords=self._coords)

    def obstacle(self, name: str) -> str | None:
        """Why `name` has no exact summary, or None if it has one."""
        if name in self._variables:
            return None
        if name not in self.derived:
            return f"is not in the model, whose variables are {', '.join(self._variables)}"
        obstacle = self.derived[name].obstacle
        return None if obstacle is None else f"{obstacle}: summarise its draws from sample()"

    def _moments(self, name: str) -> tuple[Array, Array]:
        quadrature = self.quadrature
        if name in self._variables:
            mean, sd = quadrature.moments(quadrature.means, quadrature.sds)
            return self._variables[name].take(mean)[()], self._variables[name].take(sd)[()]
        derived = self.derived[name]
        mean, sd = quadrature.moments(*derived.at_nodes)
        return mean.reshape(derived.shape)[()], sd.reshape(derived.shape)[()]

    def _quantile(self, name: str, p: float) -> Array:
        if name in self._variables:
            variable = self._variables[name]
            columns = range(variable.columns.start, variable.columns.stop)
            values = np.array([self.distribution.marginal(j).quantile(p) for j in columns])
            return values.reshape(variable.shape)[()]
        derived = self.derived[name]
        if derived.has_weights or self.regression.K == 0:
            values = Mixture.of(self.quadrature.weights, *derived.at_nodes).quantile(p)
            return values.reshape(derived.shape)[()]
        # A monotone function of one of them, such as sigma of a precision, keeps its quantiles.
        k, rising = derived.monotone_in()
        draw = self.quadrature.means[None, self.quadrature.central].copy()
        j = self.regression.M + k
        draw[0, j] = self.distribution.marginal(j).quantile(p if rising else 1 - p)
        return derived.at(draw[:, : self.regression.M], self.distribution.unbounded(draw))[0]

    @property
    def accuracy(self) -> str:
        """In words, as in "exact to 1e-09 sd"."""
        if self.is_exact:
            return f"exact to {self.error:.0e} sd"
        return f"a reference, with a standard error of at most {self.error:.2g} sd"

    def _summary(self) -> tuple[str, list[tuple[str, ...]]]:
        """The hyperparameters come first, and then the weights, from the fewest to the most."""
        title = f"The posterior, {self.accuracy}"
        if self.log_evidence is not None:
            title += f"; log evidence {self.log_evidence:.6g}"
        weights = sorted(self.regression.weights, key=lambda variable: len(variable.labels))
        rows: list[tuple[str, ...]] = [("", "mean", "sd", "2.5%", "97.5%")]
        digits = 6 if self.is_exact else 4
        for variable in self.regression.hyperparameters + weights:
            name = variable.name.removesuffix("_zerosum__")  # PyMC's own name for the variable
            labels = variable.labels if name == variable.name else self._labels(name)
            columns = [*self._moments(name), *(self._quantile(name, p) for p in (0.025, 0.975))]
            for label, *values in zip(labels, *map(np.ravel, columns), strict=True):
                rows.append((label, *(f"{value:.{digits}g}" for value in values)))
        return title, rows

    def _labels(self, name: str) -> list[str]:
        return labels_of(self._model, name, self.derived[name].shape)

    def __repr__(self) -> str:
        title, rows = self._summary()
        width = max(len(name) for name, *_ in rows)
        lines = [name.ljust(width) + "".join(c.rjust(13) for c in cells) for name, *cells in rows]
        return "\n".join([title, *lines])

    def _repr_html_(self) -> str:
        title, rows = self._summary()
        body = [f"<th>{escape(name)}</th><td>{'</td><td>'.join(rest)}</td>" for name, *rest in rows]
        return f"<p><b>{title}</b></p><table><tr>{'</tr><tr>'.join(body)}</tr></table>"


class ByName(Mapping[str, Array]):
    """A summary of each variable, worked out when it is asked for: a Deterministic can be long."""

    def __init__(self, posterior: ExactPosterior, summarise: Callable[[str], Array]) -> None:
        self._posterior, self._summarise = posterior, summarise

    def __getitem__(self, name: str) -> Array:
        obstacle = self._posterior.obstacle(name)
        if obstacle:
            raise KeyError(f"{name!r} {obstacle}")
        return self._summarise(name)

    def __iter__(self) -> Iterator[str]:
        yield from (variable.name for variable in self._posterior.regression.variables)
        yield from (name for name in self._posterior.derived if not self._posterior.obstacle(name))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))


LEVELS = np.array([1e-6, 0.02, 0.5, 0.98, 1 - 1e-6])
STRETCHES = np.array([1.0, 4.0])  # typical weights, and far ones
FLOOR = 1e-7
SINGLE_EPS = float(np.finfo(np.float32).eps)


def log_joint(regression: Regression, w: Array, u: Array) -> Array:
    """PyMC's ln p(t, w, u) at each pair of rows."""
    evaluate = function([regression.w, regression.u], [regression.log_joint])
    return np.array([evaluate(*point)[0] for point in zip(w, u, strict=True)])


def confirm(conditional: Conditional, quadrature: Quadrature) -> tuple[float, float]:
    """The largest difference between the two sides, and the limit that it is within.

    Raises InputError if they differ by more than rounding can explain.
    """
    regression = conditional.regression
    u = np.repeat(_spread_of_nodes(quadrature), len(STRETCHES), axis=0)
    gaussians = conditional.at(u)
    # A fixed seed: the identity holds at every point, so there is no luck in the choice.
    z = np.random.default_rng(0).standard_normal((len(u), regression.M))
    z *= np.resize(STRETCHES, len(u))[:, None]
    ours = gaussians.log_density + gaussians.log_density_of(z)
    differences = np.abs(log_joint(regression, gaussians.colour(z), u) - ours)

    residual = np.abs(gaussians.triangles[:, -1, -1]) + np.linalg.norm(z, axis=1)
    limits = FLOOR + 1e-12 * np.abs(ours) + 100 * gaussians.rounding * (1 + residual) ** 2
    if conditional.rereads:  # as with a Gaussian process, whose covariance is ill-conditioned
        limits += 100 * FLOOR
    if _has_rounded_constants(regression):
        limits += SINGLE_EPS * (10 * sum(rows.count for rows in conditional.rows) + residual**2)
    if not (differences <= limits).all():
        raise refusal(
            f"its own log density is {differences.max():.2g} away from that of the regression "
            "read out of it. Its mean may be affine in the weights only in part"
        )
    worst = int(np.argmax(differences / limits))
    return float(differences[worst]), float(limits[worst])


def _has_rounded_constants(regression: Regression) -> bool:
    """PyMC 5 turns tau=9.0 into an sd of 0.33333334, in single precision, for its own density."""
    constants = [
        g.data for g in sources([regression.log_joint]) if isinstance(g, pt.TensorConstant)
    ]
    with np.errstate(over="ignore"):
        return any(c.dtype == np.float32 and (c != c.astype(np.float16)).any() for c in constants)


def _spread_of_nodes(quadrature: Quadrature) -> Array:
    """Nodes from one end of each hyperparameter's posterior to the other."""
    u, weights = quadrature.u, quadrature.weights
    if len(u) == 1:
        return np.repeat(u, len(LEVELS), axis=0)
    chosen = []
    for k in range(u.shape[1]):
        order = np.argsort(u[:, k], kind="stable")
        chosen.append(order[np.searchsorted(np.cumsum(weights[order]), LEVELS)])
    return u[np.concatenate(chosen)]
