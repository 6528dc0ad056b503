"""The one table of names: of functions, parameters, attributes and returned variables.

This table is closed: code that it cannot read is for `check_numbers`.

A name alone decides what a number means. Underscores never matter. Capitals matter only in single
letters, and where the table has both spellings (`Sigma` is a matrix, and `sigma` an sd).
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from analytic.validation import InputError

PARTS = ("basis", "posterior", "update", "predictive", "evidence", "hyperparameters", "draws")
IGNORE = "ignore"


@dataclass(frozen=True)
class Role:
    meaning: str
    family: str  # roles of one family say the same thing in different ways
    rank: int | None  # 0 for a number, 1 for a vector, 2 for a matrix; None where it varies
    names: str


def _joined(firsts: str, seconds: str) -> str:
    """Every pair in either order: "noise" and "var" give noise_var and var_noise."""
    return " " + " ".join(f"{a}_{b} {b}_{a}" for a in firsts.split() for b in seconds.split())


_MEAN = "mean means mu m"
_VARIANCE = "var variance vars variances sigma2 sigma_sq sigma_sqr sigma_squared sigma_square sig2"
_PLAINLY_SD = "sd std stds stdev stddev std_dev"
_SD = f"{_PLAINLY_SD} sigma"  # a returned `sigma` is as often a variance
_PRECISION = "precision prec"
_COV = "cov covar covariance cov_matrix covariance_matrix Sigma S V"
_INVERSE = _PRECISION + " precision_matrix Lambda" + _joined("cov covariance Sigma S V", "inv")
_WEIGHTS = "w weight weights coef theta"
_PRIOR = "prior 0 pre init initial old prev"
_POSTERIOR = f"N n post posterior new updated next {_WEIGHTS}"
_NOISE = "noise n y e eps epsilon obs lik likelihood error"
_NEW = "new test te star s pred predict query grid plot eval"
_PREDICTED = "pred predictive predicted prediction y t y_pred star test new post N"

# fmt: off
ROLES = {
    # The data
    "design": Role("the design matrix Phi", "inputs", None,
        "Phi PHI Phi_train design_matrix design_mat Phi_matrix Phi_x P feature_matrix X_design"),
    "inputs": Role("the inputs: a design matrix or raw x, whichever shape it takes", "inputs", None,
        "X x xs phi x_n x_i x_t phi_n phi_i features X_train x_train train_x x_data x_obs x_vals "
        "x_values x_batch x_tr"),
    "raw_x": Role("raw x, one number for each point", "inputs", None, ""),
    "targets": Role("the targets t", "targets", None,
        "t y T Y z ts ys t_n t_i y_n y_i y_t target labels outputs observations response"
        + _joined("t y z", "train tr data obs vals values batch new")),
    "new_inputs": Role("the points at which to predict", "new inputs", None,
        _joined("X x Phi phi", _NEW)),
    # The prior
    "prior_precision": Role("alpha, the prior precision", "prior", 0,
        "alpha a" + _joined("alpha", f"{_PRIOR} N new hat opt")
        + _joined(f"prior {_WEIGHTS}", _PRECISION)),
    "prior_variance": Role("the prior variance, 1 / alpha", "prior", 0,
        "tau2 tau_sq tau_squared alpha_inv" + _joined(f"prior p 0 {_WEIGHTS}", _VARIANCE)),
    "prior_sd": Role("the prior sd, alpha^-1/2", "prior", 0,
        "prior_scale" + _joined(f"prior p {_WEIGHTS}", _SD)),
    "prior_mean": Role("m_0, the prior mean", "prior mean", 1,
        "w_0" + _joined(_MEAN, _PRIOR) + _joined("w", "prior prior_mean")),
    "zeros": Role("a prior mean that has to be zero", "zeros", 1, ""),
    "prior_cov": Role("S_0, the prior covariance", "prior", 2,
        "Sigma_p" + _joined(_COV, _PRIOR) + _joined("prior", "var variance")),
    "prior_precision_matrix": Role("S_0^-1, the prior's precision matrix", "prior", 2,
        _joined(_INVERSE, _PRIOR) + _joined("S_0 V_0 Sigma_0 prior_cov", "inv")),
    # The noise
    "noise_precision": Role("beta, the noise precision", "noise", 0,
        "beta b precision" + _joined("beta", f"{_PRIOR} N new hat opt noise")
        + _joined(_NOISE, _PRECISION)),
    "noise_variance": Role("the noise variance, 1 / beta", "noise", 0,
        f"{_VARIANCE} s2 beta_inv sigma_n2 sigma_y2 s2_y" + _joined(_NOISE, _VARIANCE)),
    "noise_sd": Role("the noise sd, beta^-1/2", "noise", 0,
        f"{_SD} noise_scale" + _joined(_NOISE, _SD)),
    "a_0": Role("a_0, the shape of the noise's Gamma prior", "shape", 0,
        "a alpha_0" + _joined("a shape", _PRIOR)),
    "b_0": Role("b_0, the rate of the noise's Gamma prior", "noise", 0,
        "b beta_0" + _joined("b rate", _PRIOR)),
    # The posterior
    "mean": Role("m_N, the posterior mean", "mean", 1,
        f"m_N {_MEAN} {_WEIGHTS} w_N w_map w_hat mean_vector" + _joined(_MEAN, _POSTERIOR)),
    "cov": Role("S_N, the posterior covariance", "cov", 2,
        f"S_N {_COV} C sigma var variance A_inv" + _joined(f"{_COV} var variance", _POSTERIOR)
        + _joined("precision Lambda Lambda_N", "inv")),
    "precision": Role("S_N^-1, the posterior's precision matrix", "cov", 2,
        _INVERSE + _joined(_INVERSE, _POSTERIOR) + _joined("S_N V_N Sigma_N", "inv inverse")),
    "a_N": Role("a_N, the shape of the noise's posterior", "a_N", 0,
        "a shape alpha_N" + _joined("a shape", "N post posterior new")),
    "b_N": Role("b_N, the rate of the noise's posterior", "b_N", 0,
        "b rate beta_N" + _joined("b rate", "N post posterior new")),
    # Predictions
    "predictive_mean": Role("the predictive mean", "predicted mean", None,
        f"{_MEAN} y y_pred y_hat pred preds prediction predictions loc"
        + _joined(_MEAN, _PREDICTED)),
    "predictive_variance": Role("the variance of a new observation", "spread", None,
        f"{_VARIANCE} s2 sigma_N2 sigma_N_sq sigma_N_squared" + _joined(_VARIANCE, _PREDICTED)),
    "predictive_sd": Role("the sd of a new observation", "spread", None,
        _PLAINLY_SD + _joined(_PLAINLY_SD, _PREDICTED)),
    "predictive_cov": Role("the covariance of the new observations", "spread", None,
        _COV + _joined(_COV, _PREDICTED)),
    "curve_variance": Role("the variance of the curve, without the noise", "spread", None,
        _joined("f curve epistemic model", "var variance cov")),
    "curve_sd": Role("the sd of the curve, without the noise", "spread", None,
        _joined("f curve epistemic model", "sd std")),
    "log_evidence": Role("the log evidence, ln p(t)", "evidence", 0,
        "log_marginal_likelihood log_marginal log_ml lml evidence"),
    "negative_log_evidence": Role("minus the log evidence", "evidence", 0,
        "nlml" + _joined("neg negative", "log_evidence log_marginal_likelihood")),
    # The basis
    "centres": Role("the centres mu_j of the basis functions", "centres", None,
        "centers centre center mu mus mu_j means mean c locs locations"),
    "width": Role("their width s", "width", 0,
        "s sigma scale sd std bandwidth length_scale basis_width"),
    "squared_width": Role("their squared width s^2", "width", 0, "s2 s_sq var variance sigma2"),
    "degree": Role("the degree of a polynomial", "degree", 0,
        "deg order power poly_degree max_degree"),
    "basis_function": Role("a function from x to Phi", "basis", None,
        "basis basis_func basis_fn feature_map phi_func"),
    # Sizes and switches
    "n_weights": Role("M, the number of weights", "size", 0,
        "M D d dim dims dimension input_dim" + _joined("n num", "features dim basis params")),
    "n_points": Role("N, the number of points", "count", 0, "N n num_points n_obs"),
    "n_draws": Role("the number of draws", "count", 0,
        "n N k size count num sample_size" + _joined("n num", "samples sample draws")),
    "rng": Role("a NumPy random generator", "random", None, "generator"),
    "seed": Role("a seed", "random", 0, "random_state random_seed"),
    "off": Role("a switch that would change the model, and is turned off", "off", None,
        "fit_intercept add_intercept add_bias include_bias normalize normalise standardize "
        "standardise"),
    "return_sd": Role("a switch that asks for the sd", "switch", None, "return_std with_std"),
    "return_variance": Role("a switch that asks for the variance", "switch", None,
        "return_var return_variances"),
    "return_covariance": Role("a switch that asks for the covariance", "switch", None,
        "return_cov"),
}

# A function's name, once the words of FILLERS are dropped from it.
FUNCTIONS = {
    "basis": "basis design design_matrix phi phi_matrix features feature_matrix rbf"
        + _joined("gaussian gauss rbf radial polynomial poly sigmoid sigmoidal logistic",
                  "basis features design design_matrix"),
    "posterior": "posterior post fit fit_polynomial train infer inference fit_posterior "
        "batch_posterior "
        "unknown_noise_posterior normal_gamma_posterior nig_posterior "
        "posterior_unknown_noise posterior_mean_cov posterior_mean_covariance m_N_S_N",
    "update": "update learn learn_one partial_fit observe add_data add_point add_observation"
        + _joined("update", "posterior sequential online one step belief prior")
        + _joined("sequential online", "posterior fit"),
    "predictive": "predictive predict prediction predictions pred predict_one predict_polynomial "
        "posterior_predictive "
        "predictive_posterior predict_posterior" + _joined("predictive predict", "mean_var "
        "mean_variance mean_std"),
    "evidence": "marginal_likelihood marginal_log_likelihood ln_evidence log_marg_lik "
        "log_evidence negative_log_evidence " + ROLES["log_evidence"].names + " "
        + ROLES["negative_log_evidence"].names,
    "hyperparameters": "hyperparameters empirical evidence_approximation type_2_ml em"
        + _joined("maximise maximize maximisation maximization max optimise optimize fit estimate "
                  "reestimate tune learn", "evidence hyperparameters hyperparams hyper alpha_beta "
                  "marginal_likelihood"),
    "draws": "draws draw sample samples rvs"
        + _joined("sample samples draw draws", "posterior w") + " draw_samples "
        "draw_posterior_samples",
}
# A function that returns one quantity of a part, and is named for it.
PIECES = {
    "mean": ("posterior", "posterior_mean m_N"),
    "cov": ("posterior", "posterior_cov posterior_covariance S_N"),
    "precision": ("posterior", "posterior_precision"),
    "predictive_mean": ("predictive", "predictive_mean predict_mean"),
    "predictive_variance": ("predictive", _joined("predictive predict", "var variance")),
    "predictive_sd": ("predictive", _joined("predictive predict", "sd std")),
}
FILLERS = (
    "get compute calculate calc make build create find do my the and of from for with bayes "
    "bayesian linear regression regr linreg blr model distribution dist params parameters moments "
    "function functions func fn weight weights exact analytic analytical closed form"
)
# fmt: on


def words(name: str) -> list[str]:
    """The words of snake_case or camelCase, in lower case."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().strip("_").split("_")


@lru_cache(maxsize=4096)
def _squashed(name: str) -> str:
    spelt = {"α": "alpha", "β": "beta", "σ": "sigma", "Σ": "Sigma", "μ": "mu", "Φ": "Phi"}  # noqa: RUF001
    return name.translate(str.maketrans({"_": "", "φ": "phi", **spelt}))


@cache
def _spellings(role: str) -> frozenset[str]:
    return frozenset(_squashed(name) for name in [role, *ROLES[role].names.split()])


@cache
def _listed(name: str, among: tuple[str, ...]) -> list[str]:
    name = _squashed(name)
    exact = [role for role in among if name in _spellings(role)]
    if exact or len(name) == 1:
        return exact
    return [role for role in among if name.lower() in map(str.lower, _spellings(role))]


@cache
def _function_key(name: str) -> str:
    return "".join(word for word in words(name) if word not in FILLERS.split())


@dataclass(frozen=True)
class Names:
    """The table, with a user's own `roles` laid over it: {"sig": "noise_sd"}.

    A role is a key of ROLES, a part, "ignore", or any name that the table knows ("beta").
    """

    given: Mapping[str, str]

    def __post_init__(self) -> None:
        if not isinstance(self.given, Mapping):
            raise InputError('roles must be a dict of names, as in {"sig": "noise_sd"}')
        for name, role in self.given.items():
            if role not in (*PARTS, IGNORE) and not _listed(str(role), tuple(ROLES)):
                raise InputError(
                    f"{role!r}, given for {name!r}, is no role. A function can be one of "
                    f"{', '.join([*PARTS, IGNORE])}; anything else, one of {', '.join(ROLES)}"
                )

    def roles(self, name: str, among: Sequence[str]) -> list[str]:
        """The roles that `name` can have, in the order of `among`."""
        given = self.given.get(name)
        if given and given in among:
            return [given]
        if given == IGNORE:
            return []
        return _listed(given or name, tuple(among))

    def part(self, function: str) -> str | None:
        """The part that a function or method of this name computes."""
        if self.given.get(function) in (*PARTS, IGNORE):
            return self.given[function] if self.given[function] in PARTS else None
        if piece := self.piece(function):
            return PIECES[piece][0]
        for part, names in FUNCTIONS.items():
            if _function_key(function) in map(_function_key, names.split()):
                return part
        if self.given.get(function) == "negative_log_evidence":
            return "evidence"
        if {"bayes", "bayesian", "blr"} & set(words(function)) and not _function_key(function):
            return "posterior"
        return None

    def piece(self, function: str) -> str | None:
        """The one quantity that a function of this name returns, if it is named for one."""
        if self.given.get(function) in PIECES:
            return self.given[function]
        for role, (_, names) in PIECES.items():
            if _function_key(function) in map(_function_key, names.split()):
                return role
        return None


def is_sigma(name: str) -> bool:
    """Whether a returned name says that it is a spread, but not which kind."""
    return bool({"sigma", "scale"} & set(words(_squashed(name) if len(name) == 1 else name)))
