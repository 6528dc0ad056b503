"""The numbers that are plotted, against the book's formulas written out here."""

import io
import warnings

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from compare import nine_bases, run
from compare.inputs.tables.table import Labels
from compare.report import figures
from compare.report.pages.regression import comparison_page
from compare.report.style import render
from tests.conftest import SEED, exact_trace


def printed(model, x, t):
    Phi, beta = model.basis(x), model.prior.beta
    S_N = np.linalg.inv(np.linalg.inv(model.prior.S_0) + beta * Phi.T @ Phi)
    return beta * S_N @ Phi.T @ t, S_N


def moments(problem, x):
    (m_N, S_N), phi = printed(*problem), problem[0].basis(x)
    return phi @ m_N, np.diag(phi @ S_N @ phi.T)


def lines(ax, label):
    return np.array([line.get_xydata() for line in ax.lines if line.get_label() == label])


def upper_edge(ax, label, x):
    (band,) = (item for item in ax.collections if item.get_label() == label)
    corners = band.get_paths()[0].vertices
    return np.array([corners[corners[:, 0] == value, 1].max() for value in x])


PROBLEM = nine_bases(20, SEED)
M_N, S_N = printed(*PROBLEM)


@pytest.fixture(scope="module")
def result():
    return run(*PROBLEM, trace=exact_trace(*PROBLEM))


def test_overlay(result):
    """Sampled quantiles within 0.1 sd, which is 7 standard errors."""
    ax, strip = figures.overlay(result).axes
    x, mean = lines(ax, "Exact mean")[0].T
    expected, variance = moments(PROBLEM, x)
    assert_allclose(mean, expected, atol=1e-10)
    for kind, sd in (("curve", variance**0.5), ("new-observation", (variance + 1 / 9) ** 0.5)):
        high = expected + 1.959964 * sd
        assert_allclose(upper_edge(ax, f"Exact 95% {kind} band", x), high, atol=1e-6)
        assert (np.abs(lines(ax, f"Sampled 95% {kind} band")[1, :, 1] - high) < 0.1 * sd).all()
    z = (lines(ax, "Sampled mean")[0, :, 1] - expected) / np.sqrt(variance / 40_000)
    assert_allclose(strip.lines[0].get_ydata(), z, rtol=0.5)


def test_sampled_bands_come_from_the_draws_and_not_from_a_fitted_gaussian(rng):
    flat = M_N + rng.uniform(-1, 1, (4, 5000, 1)) * np.ones(9)
    ax = figures.overlay(run(*PROBLEM, trace=flat)).axes[0]
    x, high = lines(ax, "Sampled 95% curve band")[1].T
    assert_allclose(high, PROBLEM[0].basis(x) @ (M_N + 0.95), atol=0.04)


def test_weights(result):
    x, density = figures.marginals(result).axes[3].lines[0].get_xydata().T
    assert_allclose(density, stats.norm(M_N[3], S_N[3, 3] ** 0.5).pdf(x))

    ax = Figure().add_subplot()
    assert figures.pair(result, ax) is ax.figure
    correlation = np.abs(S_N / np.sqrt(np.outer(np.diag(S_N), np.diag(S_N)))) - np.eye(9)
    pair = sorted(np.unravel_index(correlation.argmax(), (9, 9)))
    offset = lines(ax, "Exact 95% region")[0] - M_N[pair]
    radius = np.diag(offset @ np.linalg.inv(S_N[np.ix_(pair, pair)]) @ offset.T)
    assert_allclose(radius, 5.991465, rtol=1e-6)

    exact, sampled, difference = (
        a.images[0].get_array() for a in figures.covariances(result).axes[:3]
    )
    assert_allclose(
        exact / np.sqrt(np.outer(np.diag(exact), np.diag(exact))),
        S_N / np.sqrt(np.outer(np.diag(S_N), np.diag(S_N))),
        atol=1e-9,
    )
    error = np.sqrt((np.outer(np.diag(exact), np.diag(exact)) + exact**2) / 40_000)
    assert_allclose(difference, (sampled - exact) / error, rtol=0.6, atol=0.02)
    assert_array_equal(figures.chains(result).axes[1].lines[0].get_ydata(), result.health.ess)


def test_no_global_state_changes(result):
    from matplotlib import pyplot

    before, open_figures = dict(matplotlib.rcParams), pyplot.get_fignums()
    assert render(figures.overlay(result), "svg").startswith(b"<?xml")
    assert (dict(matplotlib.rcParams), pyplot.get_fignums()) == (before, open_figures)


def test_legends_fit_their_figures_and_cover_no_axes(result):
    for picture in comparison_page(result, Labels(), []).pictures:
        figure = picture.draw()
        figure.draw_without_rendering()
        for box in (legend.get_window_extent() for legend in figure.legends):
            assert 0 <= box.x0 < box.x1 <= figure.bbox.x1, picture.name
            assert not any(box.overlaps(ax.bbox) for ax in figure.axes), picture.name


def test_a_label_is_never_a_row_of_boxes():
    from compare.report.style import dress, one_axes

    figure, ax = one_axes(None)
    dress(ax, "\u6c17\u6e29", "Gr\u00f6\u00dfe")
    with warnings.catch_warnings(action="error"):  # Matplotlib warns of each missing glyph
        figure.savefig(io.BytesIO())
    assert ax.get_xlabel() in ("\u6c17\u6e29", "x") and ax.get_ylabel() == "Gr\u00f6\u00dfe"
