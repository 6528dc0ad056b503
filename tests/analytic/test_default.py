import numpy as np
import pytest
from numpy.testing import assert_allclose

from analytic import GaussianBasis, KnownNoise, LinearBasis, NormalGamma, default_model, fit
from analytic.default.candidates import Spectrum
from compare import read_table
from tests.conftest import ROOT, sine

GRID = np.linspace(0.1, 0.9, 9)


def bands(x, t, at):
    return np.array(fit(default_model(x, t), x, t).predict(at).interval(0.95))


def share_inside(x, t, x_new, t_new):
    cover = (x_new.min(), x_new.max())
    low, high = fit(default_model(x, t, cover), x, t).predict(x_new).interval(0.95)
    return np.mean((low < t_new) & (t_new < high))


@pytest.mark.parametrize(("N", "curves"), [(5, 300), (20, 100), (1000, 15)])
def test_bands_cover_new_points(rng, N, curves):
    """Each mean lies 3.5 standard errors or more inside the limits: under 0.1% false alarms."""
    shares = []
    for _ in range(curves):
        x = rng.uniform(0, 1, N + 200)
        t = np.sin(2 * np.pi * rng.uniform(0.3, 1.5) * x + rng.uniform(0, 7))
        t += rng.normal(0, rng.uniform(0.1, 0.5), len(x))
        shares.append(share_inside(x[:N], t[:N], x[N:], t[N:]))
    assert 0.92 < np.mean(shares) < 0.98


@pytest.mark.parametrize(
    ("file", "y"), [("mcycle.csv", 2), ("cherry_blossoms.csv", 2), ("GLB.Ts+dSST.csv", 14)]
)
def test_bands_cover_held_out_rows(shared, file, y):
    require_coverage(read_table(shared / file, "1", str(y)))


def test_bands_cover_held_out_years_of_the_nile():
    require_coverage(read_table(ROOT / "examples/nile.csv"))


def require_coverage(data):
    folds = [np.arange(len(data.t)) % 10 == k for k in range(10)]
    shares = [share_inside(data.x[~f], data.t[~f], data.x[f], data.t[f]) for f in folds]
    assert 0.91 < np.mean(shares) < 0.99


@pytest.mark.parametrize(("shift", "scale"), [(2000, 1), (1e6, 1), (0, 1e6), (0, 1e-6), (5, -3)])
@pytest.mark.parametrize("N", [6, 40, 20_000])
def test_units_change_nothing(N, shift, scale):
    _, x, t = sine(N)
    at = np.linspace(x.min(), x.max(), 9)
    base = bands(x, t, at)
    assert_allclose(bands(shift + scale * x, t, shift + scale * at), base, atol=1e-5)
    assert_allclose(np.sort((bands(x, shift + scale * t, at) - shift) / scale, 0), base, atol=1e-5)


def test_row_order_changes_nothing_with_ties(rng):
    _, x, t = sine(60)
    x, order = x.round(1), rng.permutation(60)
    assert_allclose(bands(x[order], t[order], GRID), bands(x, t, GRID), rtol=1e-9)


def test_three_rising_points_rise():
    x, t = [2000, 2010, 2020], [300, 400, 500]
    predictive = fit(default_model(x, t), x, t).predict(x)
    assert_allclose(predictive.mean, t, atol=10)
    assert np.isfinite(predictive.sd).all()


def test_beyond_the_data_it_widens_or_refuses():
    _, x, t = sine(60)
    with pytest.raises(ValueError, match="cover"):
        fit(default_model(x, t), x, t).predict([3.0])
    sd = fit(default_model(x, t, cover=(0, 3)), x, t).predict([0.5, 2, 3], noise=False).sd
    assert sd[1:].min() > 5 * sd[0]


@pytest.mark.parametrize(
    ("x", "t", "options", "cause"),
    [
        ([1, 2, 3], [5, 5, 5], {}, "constant"),
        ([2, 2, 2], [1, 2, 3], {}, "single distinct"),
        ([1], [1], {}, "at least 2"),
        ([1, 2, 3], [1, 3, 2], {"cover": (0, 1e9)}, "cover"),
        ([1, 2, 3], [1, 3, 2], {"basis": "polynomial", "width": 1}, "no width"),
    ],
)
def test_refusals(x, t, options, cause):
    with pytest.raises(ValueError, match=cause):
        default_model(x, t, **options)


def test_options_replace_one_part_each():
    _, x, t = sine(40)
    assert len(default_model(x, t, count=7).basis.centres) == 7
    assert default_model(x, t, width=0.3).basis.width == 0.3
    assert default_model(x, t, count=7, bias=False).basis.size == 7
    assert isinstance(default_model(x, t, alpha=2).prior, NormalGamma)
    assert default_model(x, t, beta=50).prior.beta == 50
    book = default_model(x, t, alpha=2, beta=50).prior
    assert isinstance(book, KnownNoise)
    assert not book.m_0.any()
    assert_allclose(book.S_0, np.eye(len(book.m_0)) / 2)


def test_several_columns_recover_their_slopes(rng):
    """Within 6 posterior sds: a false alarm in under 1e-7 of seeds."""
    x = rng.normal([2000, 0], [10, 1e-4], (300, 2))
    t = x @ [0.5, 3e4] + rng.normal(0, 1, 300)
    posterior = fit(default_model(x, t), x, t)
    assert isinstance(posterior.model.basis, LinearBasis)
    assert (np.abs(posterior.m_N[1:] - [0.5, 3e4]) < 6 * posterior.weights.sd[1:]).all()
    assert (posterior.weights.sd[1:] < [0.01, 1e3]).all()


def test_given_alpha_is_the_precision_of_independent_weights():
    _, x, t = sine(40)
    prior = default_model(x, t, alpha=2).prior
    assert prior.is_diagonal
    # The variance is S_0 times the noise variance, for which b_0 is 4 (1 - 1 / N) estimates.
    assert_allclose(np.diag(prior.S_0)[2:] * prior.b_0 / 3.9, 1 / 2, rtol=1e-9)


@pytest.mark.parametrize("wide", [1.0, 2.0, 8.0])
def test_correlated_weights_imitate_a_wider_gaussian(wide):
    """Independent weights on Gaussians of width S give curves with the covariance
    sqrt(pi) exp(-d^2 / (4 S^2)) between points d apart, by the integral of their product."""
    basis, x = GaussianBasis(np.arange(-30, 31), 1.0), np.linspace(0, 10, 21)
    S_0 = Spectrum(np.array([wide]), np.ones(1), 10.0).covariance(basis)
    covariance = basis(x) @ S_0 @ basis([0.0])[0]
    assert_allclose(covariance, np.sqrt(np.pi) * np.exp(-(x**2) / (4 * wide**2)), atol=1e-3)


@pytest.mark.parametrize(
    ("curve", "N", "noise_sd"),
    [
        (lambda x: np.sin(2 * np.pi * x), 20, 1.0),
        (lambda x: np.exp(-((x - 0.5) ** 2) / 0.02), 100, 1.0),
        (lambda x: 2 * np.abs(x - 0.5), 200, 0.1),
    ],
    ids=["sine", "bump", "kink"],
)
def test_the_curve_band_holds_hard_curves(rng, curve, N, noise_sd):
    """Each mean lies 4 standard errors or more above the limit: under 0.01% false alarms."""
    at, held = np.linspace(0, 1, 101), []
    for _ in range(40):
        x = rng.uniform(0, 1, N)
        t = curve(x) + rng.normal(0, noise_sd, N)
        low, high = fit(default_model(x, t, (0, 1)), x, t).predict(at, noise=False).interval(0.95)
        held.append((low < curve(at)) & (curve(at) < high))
    assert np.mean(held) > 0.87


def test_the_band_allows_for_growth_beyond_the_data(rng):
    """It holds exp(3x) at 1.25 in 3 of 4 data sets; fewer than 12 of 30 has a chance of 1e-4."""
    held = 0
    for _ in range(30):
        x = rng.uniform(0, 1, 60)
        t = np.exp(3 * x) + rng.normal(0, 0.1, 60)
        band = fit(default_model(x, t, (0, 1.25)), x, t).predict([1.25], noise=False)
        held += abs(band.cdf(np.exp(3.75))[0] - 0.5) < 0.475
    assert held >= 12


def with_sd(rng, sd, N):
    """Noise whose sample sd is exactly `sd`, so that little is left to chance."""
    noise = rng.normal(size=N)
    return sd * noise / noise.std()


@pytest.mark.parametrize(
    ("x", "curve", "sd"),
    [
        (np.tile(np.arange(1.0, 21), 2), lambda x: 0.1 * x, 2e-4),
        (np.tile(np.arange(1, 21) * 1.5e5, 2), lambda x: 7.3e-7 * x - 3.2e-15 * x**2, 2e-4),
        (np.linspace(0, 1, 60), lambda x: np.sin(2 * np.pi * x), 1e-5),
        (np.arange(400.0), lambda x: 50 * np.sin(2 * np.pi * x / 11), 10),
        (np.arange(21_915.0), lambda x: 10 * np.sin(2 * np.pi * x / 365.25), 2),
    ],
    ids=["calibration", "load cell", "precise sine", "36 cycles", "sixty years of days"],
)
def test_the_noise_is_found(rng, x, curve, sd):
    """A factor of 1.5 is over 5 standard errors away in each case."""
    t = curve(x) + with_sd(rng, sd, len(x))
    assert 1 / 1.5 < fit(default_model(x, t), x, t).noise_variance ** 0.5 / sd < 1.5


def test_plain_data_get_few_weights():
    data = read_table(ROOT / "examples/nile.csv")
    assert default_model(data.x, data.t).basis.size <= 25


def test_a_far_cover_costs_detail_before_it_is_refused(rng):
    x = np.arange(400.0)
    t = 50 * np.sin(2 * np.pi * x / 11) + rng.normal(0, 10, 400)
    near, far = (default_model(x, t, cover).basis for cover in (None, (0, 1200)))
    assert near.width < far.width
    assert far.span[1] >= 1200


@pytest.mark.parametrize("curve", [lambda x: 2 * x + 1, np.square, np.sin])
def test_noise_free_data_are_interpolated(curve):
    x = np.linspace(0, 5, 30)
    posterior = fit(default_model(x, curve(x)), x, curve(x))
    assert_allclose(posterior.predict([2.5]).mean, curve(2.5), atol=1e-4)


def weight_covariance(x, t, cover=None):
    """The prior covariance of the Gaussians' weights, in units of the noise variance."""
    model = default_model(x, t, cover)
    return model.basis.centres, model.prior.S_0[2:, 2:]


@pytest.mark.parametrize(("N", "nugget"), [(20, 0.25), (200, 0.05)])
def test_each_weight_has_a_variance_of_its_own(N, nugget):
    """The manual's 10 / N of the noise variance, and at most a quarter. A straight line needs no
    other variance, so the smallest eigenvalue is little more."""
    x = np.linspace(0, 1, N)
    _, S_0 = weight_covariance(x, x + 0.1 * (-1.0) ** np.arange(N))
    assert nugget <= np.linalg.eigvalsh(S_0)[0] < 1.1 * nugget


def test_weights_beyond_the_data_follow_a_random_walk():
    """A stationary prior has one variance throughout. A walk's grows in line with the distance."""
    centres, S_0 = weight_covariance(*sine(60)[1:], cover=(0, 2))
    growth = np.diag(S_0) - np.diag(S_0).min()
    far = centres > 1.1
    slopes = np.diff(growth[far]) / np.diff(centres[far])
    assert_allclose(slopes, slopes[0], rtol=1e-6)
    assert slopes[0] > 1
    assert_allclose(growth[(centres > 0.2) & (centres < 0.8)], 0, atol=1e-9)


def test_crowded_doses_buy_no_huge_band(rng):
    """The targets lie between 0 and 1. The band is about 10 wide, and 1,000 with no bound."""
    x = np.repeat([0, 0.01, 0.1, 1, 10, 100], 4)
    low, high = bands(x, x / (x + 0.3) + rng.normal(0, 0.02, len(x)), np.linspace(0, 100, 21))
    assert np.mean(high - low) < 50
