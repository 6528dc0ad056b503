import numpy as np
import pytest
from numpy.testing import assert_allclose

from analytic import KnownNoise, LinearBasis, NormalGamma, default_model, fit
from compare import read_table
from tests.conftest import ROOT, sine

GRID = np.linspace(0.1, 0.9, 9)


def bands(x, t, at):
    return np.array(fit(default_model(x, t), x, t).predict(at).interval(0.95))


def share_inside(x, t, x_new, t_new):
    cover = (x_new.min(), x_new.max())
    low, high = fit(default_model(x, t, cover), x, t).predict(x_new).interval(0.95)
    return np.mean((low < t_new) & (t_new < high))


@pytest.mark.parametrize(("N", "curves"), [(5, 800), (10, 500), (20, 250), (50, 100), (1000, 15)])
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
    ("file", "x", "y"),
    [("mcycle.csv", 1, 2), ("cherry_blossoms.csv", 1, 2), ("GLB.Ts+dSST.csv", 1, 14), (None, 1, 2)],
)
def test_bands_cover_held_out_rows(shared, file, x, y):
    data = read_table(shared / file if file else ROOT / "examples/nile.csv", str(x), str(y))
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
