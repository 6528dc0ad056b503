"""`check_model`. Each "agree" has the verdict's own false-alarm rate, at most 1%."""

import numpy as np
import pymc as pm
import pytest
import xarray as xr

from analytic import InputError
from compare import check_model, exact_posterior
from tests.conftest import SEED
from tests.models import zoo

x, y = zoo.line_data(N=18)
Phi = np.vander(x / 5, 5, increasing=True)
ALPHA, BETA = 0.4, 12.0


def formula(alpha=ALPHA, beta=BETA):
    S_N = np.linalg.inv(np.diag(alpha * np.ones(5)) + Phi.T @ (beta * Phi.T).T)
    return S_N @ Phi.T @ (beta * y), S_N


def book_model(prior=None, noise=None, observed=y):
    with pm.Model() as model:
        w = pm.Normal("w", 0, shape=5, **(prior or {"tau": ALPHA}))
        pm.Normal("t", Phi @ w, observed=observed, **(noise or {"tau": BETA}))
    return model


def with_right_draws(model, claim=None):
    return check_model(model, exact_posterior(model).sample(2000, SEED), claim)


def names(result):
    return [suspect.name for suspect in result.suspects]


@pytest.mark.parametrize("name", ["sblri", "kidiq", "kilpisjarvi_mod", "eight_schools"])
def test_stans_reference_draws_agree_until_the_scale_is_5_percent_too_large(shared, name):
    model, draws = zoo.posteriordb(shared, name)
    assert check_model(model, draws).verdict == "agree"
    scale = "tau" if name == "eight_schools" else "sigma"
    result = check_model(model, draws | {scale: 1.05 * draws[scale]})
    assert (result.verdict, result.blame) == ("disagree", "sampler")


def test_a_missing_weight_is_worked_out_from_a_deterministic():
    draws = exact_posterior(zoo.eight_schools(centred=True)).sample(4000, SEED)
    model = zoo.eight_schools(centred=False)
    result = check_model(model, draws)
    assert result.verdict == "agree"
    assert any("no z, so that was worked out from its theta" in line for line in result.explanation)
    assert check_model(model, draws | {"theta": draws["theta"][::-1]}).verdict == "disagree"


def test_two_scales_must_go_with_their_own_weights():
    model = zoo.grouped(*zoo.group_data())
    draws = exact_posterior(model).sample(4000, SEED)
    assert check_model(model, draws).verdict == "agree"
    assert check_model(model, draws | {"tau": draws["tau"][::-1]}).verdict == "disagree"
    assert check_model(model, draws | {"sigma": -draws["sigma"]}).verdict == "disagree"


def test_a_trace_that_does_not_fit_is_bad_input():
    model = zoo.line(x, y)
    draws = {name: np.ones((2, 50)) for name in ("a", "b", "sigma")}
    with pytest.raises(InputError, match=r"lacks the model's 'b'.*'slope'"):
        check_model(model, {"a": draws["a"], "slope": draws["b"], "sigma": draws["sigma"]})
    with pytest.raises(InputError, match=r"'a' has shape \(3,\) in the trace"):
        check_model(model, draws | {"a": np.ones((2, 50, 3))})


def test_a_right_claim_agrees_and_the_model_is_read_back():
    result = with_right_draws(book_model(), formula())
    assert result.verdict == "agree"
    assert "5 weights, prior sd 1.58; noise sd 0.289; 18 observations" in result.explanation[-1]


WEIGHTED = np.linspace(4, 20, len(y))
DIFFERENT = {
    "noise precision": ({"noise": {"sigma": BETA}}, formula(), ["precision-as-sd"]),
    "rounded": (
        {"noise": {"sigma": BETA}},
        [np.round(v, 7) for v in formula()],
        ["precision-as-sd"],
    ),
    "prior variance": ({"prior": {"sigma": 1 / ALPHA}}, formula(), ["variance-as-sd"]),
    "both": (
        {"prior": {"sigma": ALPHA}, "noise": {"tau": BETA**-0.5}},
        formula(),
        ["precision-as-sd", "sd-as-precision"],
    ),
    "unequal": ({"noise": {"sigma": 1 / WEIGHTED}}, formula(beta=WEIGHTED), ["variance-as-sd"]),
    "prior sd for a variance": ({"prior": {"sigma": ALPHA**-0.25}}, formula(), ["sd-as-variance"]),
    "mean alone": ({"noise": {"sigma": BETA}}, {"m_N": formula()[0]}, ["precision-as-sd"]),
    "another alpha": ({}, formula(alpha=0.43), ["other-sd"]),
}


@pytest.mark.parametrize("case", DIFFERENT)
def test_different_models_are_nobodys_fault(case):
    options, claim, expected = DIFFERENT[case]
    result = with_right_draws(book_model(**options), claim)
    assert (result.verdict, result.blame, names(result)) == ("disagree", None, expected)
    assert "different models" in result.explanation[0]


def test_a_precision_matrix_in_the_cov_slot():
    precision = np.eye(5) + 0.3
    with pm.Model() as model:
        pm.Normal("t", Phi @ pm.MvNormal("w", np.zeros(5), precision), tau=BETA, observed=y)
    S_N = np.linalg.inv(precision + BETA * Phi.T @ Phi)
    result = with_right_draws(model, (BETA * S_N @ Phi.T @ y, S_N))
    assert names(result) == ["variance-as-precision"]


def test_a_column_of_observations_that_broadcasts():
    model = book_model(noise={"sigma": BETA}, observed=y[:, None])
    result = check_model(model, claim=formula())
    assert (result.verdict, result.blame) == ("disagree", None)
    assert names(result) == ["observed-broadcasts", "precision-as-sd"]
    expected = "5 weights, prior sd 1.58; noise sd 12; 18 observations but 324 likelihood terms"
    assert any(expected in line for line in result.explanation)
    with pytest.raises(InputError, match="18 observations but 324 likelihood terms"):
        check_model(model)


@pytest.mark.parametrize("spoil", [lambda m, S: (m / BETA, S), lambda m, S: (m, 1.002 * S)])
def test_wrong_algebra_is_the_formulas_fault(spoil):
    result = with_right_draws(book_model(), spoil(*formula()))
    assert (result.verdict, result.blame) == ("disagree", "formula")


def test_claims_about_unknown_noise():
    m_N, S_N = formula(beta=1.0)
    b_N = 3 + (y @ y - m_N @ np.linalg.solve(S_N, m_N)) / 2
    claim = {"m_N": m_N, "S_N": S_N, "a_N": 2 + len(y) / 2, "b_N": b_N}
    with pm.Model() as conjugate:
        sd = pm.InverseGamma("variance", 2, 3) ** 0.5
        pm.Normal("t", Phi @ pm.Normal("w", 0, sd / ALPHA**0.5, shape=5), sd, observed=y)
    assert with_right_draws(conjugate, claim).verdict == "agree"
    assert with_right_draws(conjugate, claim | {"b_N": b_N - 3}).blame == "formula"

    with pm.Model() as usual:
        w = pm.Normal("w", 0, tau=ALPHA, shape=5)
        pm.Normal("t", Phi @ w, pm.HalfNormal("sigma", 2), observed=y)
    for given, expected in ((claim, "not-conjugate"), (formula(), "fixed-scale")):
        result = with_right_draws(usual, given)
        assert (result.verdict, result.blame, names(result)) == ("disagree", None, [expected])


def test_bambis_moved_intercept_is_not_blamed_on_the_sampler():
    bambi, pd = pytest.importorskip("bambi"), pytest.importorskip("pandas")
    g, x, y = zoo.group_data()
    data = pd.DataFrame({"y": y, "x": x + 5, "g": [f"group {i}" for i in g]})
    model = bambi.Model("y ~ x + g", data)
    idata = model.fit(chains=2, cores=1, draws=1500, random_seed=SEED, progressbar=False)
    assert exact_posterior(model).mean["Intercept"] > idata.posterior["Intercept"].mean() + 1
    assert "Intercept (at the mean predictors)" in repr(exact_posterior(model))
    result = check_model(model.backend.model, idata)
    assert result.verdict == "agree" and "Not checked: Intercept" in result.explanation[0]
    draws = {name: values.to_numpy() for name, values in idata.posterior.data_vars.items()}
    assert check_model(model, draws | {"x": draws["x"] + 0.05}).verdict == "disagree"


def test_a_factor_on_S_N_alone_is_not_explained_by_a_coincidence_of_sds():
    """Under a vague prior, a noise sd of sqrt(0.5) for 0.5 nearly doubles S_N too."""
    line = Phi[:, :2]
    with pm.Model() as model:
        pm.Normal("t", line @ pm.Normal("w", 0, 10, shape=2), 0.5, observed=y)
    S_N = np.linalg.inv(np.eye(2) / 100 + 4 * line.T @ line)
    result = with_right_draws(model, (4 * S_N @ line.T @ y, 2 * S_N))
    assert result.blame == "formula"
    assert [suspect.name for suspect in result.suspects] == ["covariance-factor"]


def test_with_a_scale_only_the_wrong_half_is_named_and_the_reading_is_given():
    with pm.Model() as model:
        mean = pm.Normal("a", 0, 10) + pm.Normal("b", 0, 10) * x
        pm.Normal("t", mean, pm.HalfNormal("s"), observed=y)
    exact = exact_posterior(model).distribution
    lines = with_right_draws(model, (exact.mean[:2], np.diag(exact.sd[:2] ** 2))).explanation
    assert lines[0].endswith("Wrong in the claim: S_N.")
    assert "one about a, then b" in lines[2]
    assert "with s integrated out" in lines[3]


@pytest.mark.parametrize(("flat", "offset"), [(True, 0.0), (False, 1.0)])
def test_a_N_that_may_be_right_is_refused_and_not_accused(flat, offset):
    with pm.Model() as model:
        sd = pm.InverseGamma("variance", 2, 3) ** 0.5
        w = pm.Flat("w", shape=2) if flat else pm.Normal("w", 0, sd, shape=2)
        pm.Normal("t", offset + Phi[:, :2] @ w, sd, observed=y)
    with pytest.raises(InputError, match="only for the book's Normal-Gamma"):
        with_right_draws(model, {"a_N": 10 if flat else 11})


def with_group(idata, name, **arrays):
    group = xr.Dataset(arrays)
    if hasattr(idata, "add_groups"):
        idata.add_groups({name: group})
    else:
        idata[name] = group
    return idata


@pytest.mark.parametrize(
    ("shift", "verdict"), [(0, "agree"), (0.13, "inconclusive"), (20, "disagree")]
)
def test_a_divergence_is_mentioned_and_turns_no_check_off(shift, verdict):
    """A shift of 0.13 sd gives a z-score of 6.5 +- 1, between the limit and twice the limit."""
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("a", 0, 10), 1, observed=y)
    exact = exact_posterior(model)
    idata = exact.to_arviz(625, seed=SEED)
    a = idata["posterior"]["a"].values
    a += exact.mean["a"] - a.mean() + shift * exact.sd["a"]
    diverging = np.arange(2500).reshape(4, -1) == 7
    result = check_model(
        model, with_group(idata, "sample_stats", diverging=(("chain", "draw"), diverging))
    )
    assert result.verdict == verdict and "1 transition diverged" in result.explanation[0]
    assert "The largest differences" in " ".join(result.explanation)


def test_diverging_draws_must_reach_into_the_tail_of_a_scale():
    model = zoo.eight_schools(centred=True)
    exact = exact_posterior(model)
    draws = exact.sample(21_000, SEED)
    kept = np.flatnonzero(draws["tau"] > exact.quantile(0.002)["tau"])[:20_000]
    idata = exact.to_arviz(5000, seed=SEED)
    for name, values in draws.items():
        idata["posterior"][name].values[:] = values[kept].reshape(4, 5000, *values.shape[1:])
    diverging = ("chain", "draw"), np.eye(4, 5000, dtype=bool)
    result = check_model(model, with_group(idata, "sample_stats", diverging=diverging))
    assert result.verdict == "inconclusive"


def test_data_that_were_replaced_after_sampling_are_named():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("b", 0, 10) * pm.Data("x", x), 1, observed=y)
    idata = with_group(exact_posterior(model).to_arviz(seed=SEED), "constant_data", x=("row", x))
    assert check_model(model, idata).verdict == "agree"
    pm.set_data({"x": np.sort(x)}, model=model)
    result = check_model(model, idata)
    assert (result.verdict, result.blame) == ("inconclusive", None)
    assert "data are not those of the trace: they differ in 'x'" in result.explanation[0]


def test_dimensions_are_aligned_by_label():
    model = zoo.eight_schools(centred=True)
    exact = exact_posterior(model)
    idata = exact.to_arviz(seed=SEED).sel(school=list("HGFEDCBA"))
    assert check_model(model, idata).verdict == "agree"
    assert [line.split()[0] for line in repr(exact).splitlines()[2:5]] == ["tau", "mu", "theta[A]"]


def test_names_that_look_indexed_are_the_models_own():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("beta[0]") + pm.Normal("PM2.5") * x, 1, observed=y)
    assert with_right_draws(model).verdict == "agree"


def test_a_model_with_no_observations_says_so():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("a"), 1)
    assert with_right_draws(model).explanation[0].startswith("Nothing is observed")
