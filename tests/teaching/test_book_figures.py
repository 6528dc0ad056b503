"""The numbers that are plotted, against the book's formulas written out here."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from compare import nine_bases, twelve_bases
from compare.report import figures
from compare.report.figures.book import X
from compare.report.pages.gallery import gallery_page
from compare.teaching.examples import straight_line
from compare.teaching.lecture import solve
from tests.conftest import SEED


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


def test_legends_fit_their_figures_and_cover_no_axes():
    for picture in gallery_page(True, SEED).pictures:
        figure = picture.draw()
        figure.draw_without_rendering()
        for box in (legend.get_window_extent() for legend in figure.legends):
            assert 0 <= box.x0 < box.x1 <= figure.bbox.x1, picture.name
            assert not any(box.overlaps(ax.bbox) for ax in figure.axes), picture.name


def test_figures_3_8_and_3_9():
    problems = [nine_bases(N, SEED) for N in (1, 2, 5, 20)]
    stages = [solve(problem, seed=SEED) for problem in problems]
    for ax, problem in zip(figures.predictive_panels(stages).axes, problems, strict=True):
        mean, variance = moments(problem, X)
        sd, band = np.sqrt(variance + 1 / 9), "new-observation band, 1 sd (68%)"
        assert_allclose(upper_edge(ax, f"Exact {band}", X), mean + sd)
        assert (np.abs(lines(ax, f"Sampled {band}")[1, :, 1] - mean - sd) < 0.08 * sd).all()
        assert_allclose([ax.get_xlim(), ax.get_ylim()], [(-0.05, 1.05), (-1.5, 1.5)])
        assert len(lines(ax, "Data")[0]) == len(problem[1])
    axes = figures.posterior_curves(stages).axes
    assert lines(axes[0], "Exact posterior curves").shape == (5, len(X), 2)
    drawn = lines(axes[7], "Sampled posterior curves")[..., 1]
    assert_allclose(drawn, stages[3].w[::8000] @ problems[3][0].basis(X).T, atol=1e-12)


def test_figure_3_7():
    problem = straight_line(2, SEED)
    figure = figures.sequential_learning([solve(straight_line(N, SEED), False) for N in (0, 2)])
    _, x, t = problem  # the corner (w0, w1) = (1, -1) predicts 1 - x
    assert_allclose(
        figure.axes[1].images[0].get_array()[0, -1], stats.norm(1 - x[1], 0.2).pdf(t[1])
    )
    prior = lines(figure.axes[2], "Exact 50% region")[0]
    assert_allclose(2 * (prior**2).sum(axis=1), 2 * np.log(2))


def test_figure_3_10_and_the_evidence():
    solved = solve(PROBLEM, sampled=False)
    model, x, t = PROBLEM
    phi = model.basis(np.linspace(0, 1, 201))
    image = figures.kernel_map(solved).axes[0].images[0].get_array()
    assert_allclose(image, 9 * phi @ S_N @ phi.T, atol=1e-9)
    fixed, best = (line.get_xydata() for line in figures.evidence(solved).axes[0].lines)
    marginal = stats.multivariate_normal(
        cov=np.eye(20) / 9 + model.basis(x) @ model.basis(x).T / 0.1
    )
    assert dict(fixed)[9] == pytest.approx(marginal.logpdf(t))
    assert (best[:, 1] >= fixed[:, 1]).all()


def test_twelve_bases():
    problem = twelve_bases(SEED)
    solved = solve(problem, seed=SEED)
    exact, sampled = (a.images[0].get_array() for a in figures.predictive_density(solved).axes[:2])
    mean, variance = moments(problem, X)
    t = np.linspace(-1.5, 1.5, 121)[:, None]
    assert_allclose(exact, stats.norm(mean, np.sqrt(variance + 1 / 9)).pdf(t), atol=1e-9)
    assert_allclose(sampled, exact, atol=0.05)
    assert len(figures.basis_functions(solved).axes[0].lines) == 12
    assert_allclose(solved.least_squares(problem[1]), problem[2], atol=1e-4)
    drawn = lines(figures.least_squares(solved).axes[0], "Least squares")[0, :, 1]
    assert_array_equal(drawn, solved.least_squares(X))
