"""The numbers that the book's figures plot, against the book's formulas written out here."""

import json

import numpy as np
import pytest
from matplotlib.path import Path
from numpy.testing import assert_allclose
from scipy import stats

from analytic import FunctionBasis, InputError, Model, NormalGamma, model_to_dict
from compare import book_sine, evidence_by_count, nine_bases, solve, straight_line, twelve_bases
from compare.cli.main import main
from compare.report import figures
from compare.report.figures.book import X
from compare.report.pages.teaching import gallery_page
from compare.teaching.gallery import solve_gallery
from tests.compare.test_figures import lines, moments, printed, upper_edge
from tests.conftest import SEED

BAND = "new-observation band, 1 sd (68%)"


PROBLEM = nine_bases(20, SEED)
M_N, S_N = printed(*PROBLEM)


@pytest.fixture(scope="module")
def gallery():
    return solve_gallery(True, SEED)


def example(solved):
    return solved.model, solved.x, solved.t


def inside(values, limits):
    return limits[0] <= np.min(values) and np.max(values) <= limits[1]


def test_legends_fit_their_figures_and_cover_no_axes(gallery):
    for picture in gallery_page(gallery).pictures:
        figure = picture.draw()
        figure.draw_without_rendering()
        for box in (legend.get_window_extent() for legend in figure.legends):
            assert 0 <= box.x0 < box.x1 <= figure.bbox.x1, picture.name
            assert not any(box.overlaps(ax.bbox) for ax in figure.axes), picture.name


def test_the_books_look_comes_first(gallery):
    names = [picture.name for picture in gallery_page(gallery).pictures]
    assert names[:2] == ["3.8-predictive-book", "3.9-posterior-curves-book"]


@pytest.mark.parametrize(
    ("name", "alpha", "beta", "sizes"),
    [("book", 2, 25, (1, 2, 4, 25)), ("worked", 0.1, 9, (1, 2, 5, 20))],
)
def test_figures_3_8_and_3_9(gallery, name, alpha, beta, sizes):
    """Sampled edges within 0.15 sd: 7 standard errors of 5,000 effective draws."""
    stages = getattr(gallery, name)
    for ax, solved, N in zip(figures.predictive_panels(stages).axes, stages, sizes, strict=True):
        assert_allclose(solved.model.prior.S_0, np.eye(9) / alpha)
        mean, variance = moments(example(solved), X)
        sd = np.sqrt(variance + 1 / beta)
        assert_allclose(upper_edge(ax, f"Exact {BAND}", X), mean + sd)
        assert (np.abs(lines(ax, f"Sampled {BAND}")[1, :, 1] - mean - sd) < 0.15 * sd).all()
        assert inside([mean - sd, mean + sd], ax.get_ylim())
        assert len(lines(ax, "Data")[0]) == N

    axes = figures.posterior_curves(stages).axes
    for ax, side in zip(axes, ["Exact"] * 4 + ["Sampled"] * 4, strict=True):
        curves = lines(ax, f"{side} posterior curves")[..., 1]
        assert curves.shape == (5, len(X))
        assert inside(curves, ax.get_ylim())
    last = stages[3]
    assert_allclose(curves, last.sampled.w[::2000] @ last.model.basis(X).T, atol=1e-12)


def test_figure_3_7():
    problems = [straight_line(N, SEED) for N in (0, 1, 2)]
    top, middle, bottom = np.reshape(
        figures.sequential_learning([solve(problem, False) for problem in problems]).axes, (3, 3)
    )
    _, x, t = problems[2]
    reach = top[2].get_xlim()[1]  # the corner (reach, -reach) predicts reach (1 - x)
    corner = stats.norm(reach * (1 - x[1]), 0.2).pdf(t[1])
    assert_allclose(top[2].images[0].get_array()[0, -1], corner)
    assert_allclose(lines(bottom[2], "Newest point"), [[[x[1], t[1]]]])

    for ax, problem in zip(middle, problems, strict=True):
        m_N, S_N = printed(*problem)
        (outline,) = lines(ax, "Exact posterior, 95% outlined")
        offset = outline - m_N
        assert_allclose(np.diag(offset @ np.linalg.inv(S_N) @ offset.T), 5.991465, rtol=1e-6)
        assert inside(outline[:, 0], ax.get_xlim()) and inside(outline[:, 1], ax.get_ylim())
        # The shade follows the density: one sd out, it is exp(-1/2) of the peak's.
        coats = [Path(patch.get_xy()) for patch in ax.patches]
        one_sd = m_N + np.linalg.cholesky(S_N)[:, 0]
        covered = np.mean([coat.contains_point(one_sd) for coat in coats])
        assert covered == pytest.approx(np.exp(-0.5), abs=0.03)

    with pytest.raises(InputError, match="exactly two"):
        figures.sequential_learning([solve(PROBLEM, False)])


def test_figure_3_10_and_the_evidence():
    model, x, t = PROBLEM
    phi = model.basis(np.linspace(0, 1, 201))
    image = figures.kernel_map(solve(PROBLEM, sampled=False)).axes[0].images[0].get_array()
    assert_allclose(image, 9 * phi @ S_N @ phi.T, atol=1e-9)
    drawn = figures.evidence(evidence_by_count(x, t)).axes[0].lines
    fixed, best = (line.get_xydata() for line in drawn)
    Phi = model.basis(x)
    marginal = stats.multivariate_normal(cov=np.eye(20) / 9 + Phi @ Phi.T / 0.1)
    assert dict(fixed)[9] == pytest.approx(marginal.logpdf(t))
    assert (best[:, 1] >= fixed[:, 1]).all()


def test_the_predictive_density(gallery):
    solved = gallery.twelve_gaussian
    axes = figures.predictive_density(solved).axes[:2]
    exact, sampled = (ax.images[0].get_array() for ax in axes)
    mean, variance = moments(twelve_bases(SEED), X)
    t = np.linspace(*axes[0].get_ylim(), 121)[:, None]
    assert_allclose(exact, stats.norm(mean, np.sqrt(variance + 1 / 9)).pdf(t), atol=1e-9)
    assert_allclose(sampled, exact, atol=0.06)  # 7 standard errors at the worst point
    assert len(figures.basis_functions(solved).axes[0].lines) == 12


def test_least_squares_swings_with_the_noise_and_the_posterior_does_not():
    problem = twelve_bases(0, polynomial=True)
    solved = solve(problem, sampled=False)
    assert_allclose(solved.least_squares(problem[1]), problem[2], atol=1e-4)
    ax = figures.least_squares(solved).axes[0]
    assert_allclose(lines(ax, "Least squares")[0, :, 1], solved.least_squares(X))
    between = (X > problem[1].min()) & (X < problem[1].max())
    least, exact = (
        lines(ax, f"{fit} for 10 other draws of the noise")[:, between, 1].std(axis=0).max()
        for fit in ("Least squares", "Exact mean")
    )
    assert exact < 0.2 and least > 2


def unknown_noise(basis):
    return Model(basis, NormalGamma(np.zeros(basis.size), 10 * np.eye(basis.size), 2.0, 0.1))


def test_a_basis_of_ones_own_with_unknown_noise():
    """Sampled edges within 0.2 of the Student-t's scale: 7 standard errors."""

    def waves(x):
        return np.cos(np.pi * np.outer(x, range(9)))

    _, x, t = book_sine(3, SEED)
    Phi, phi = waves(x), waves(X)
    S_N = np.linalg.inv(np.eye(9) / 10 + Phi.T @ Phi)
    m_N = S_N @ Phi.T @ t
    a_N, b_N = 2 + 3 / 2, 0.1 + (t @ t - t @ Phi @ m_N) / 2
    scale = np.sqrt(b_N / a_N * (1 + np.diag(phi @ S_N @ phi.T)))
    edge = stats.t(2 * a_N, phi @ m_N, scale).ppf(0.8413447)

    solved = solve((unknown_noise(FunctionBasis(waves, 9)), x, t), seed=SEED)
    (ax,) = figures.predictive_panels([solved]).axes
    assert_allclose(upper_edge(ax, f"Exact {BAND}", X), edge, atol=1e-6)
    assert (np.abs(lines(ax, f"Sampled {BAND}")[1, :, 1] - edge) < 0.2 * scale).all()
    assert solved.sampled.beta.std() == pytest.approx(a_N**0.5 / b_N, rel=0.15)
    for draw in ("basis_functions", "predictive_density", "least_squares", "kernel_map"):
        assert all(np.isfinite(ax.get_ylim()).all() for ax in getattr(figures, draw)(solved).axes)
    assert len(figures.posterior_curves([solved]).axes) == 2


def test_model_options_reach_every_example():
    changed = solve_gallery(False, SEED, basis="sigmoid", count=5, beta=4.0)
    for solved in (changed.book[0], changed.worked[0], changed.dense):
        assert type(solved.model.basis).__name__ == "SigmoidBasis"
        assert solved.model.basis.size == 5
    everything = (changed.book[0], changed.worked[0], changed.line[0], changed.twelve_polynomial)
    assert [solved.model.prior.beta for solved in everything] == [4] * 4
    assert [1 / solved.model.prior.S_0[0, 0] for solved in everything] == [2, 0.1, 2, 0.1]
    assert (changed.evidence.basis, changed.evidence.beta) == ("sigmoid", 4)


def test_the_command_takes_a_saved_model_and_refuses_misfits(tmp_path, capsys):
    path, model = tmp_path / "model.json", model_to_dict(unknown_noise(PROBLEM[0].basis))
    command = ["figures", "--exact-only", "--out", str(tmp_path / "out")]
    path.write_text(json.dumps({"model": model, "options": {"file": "nile.csv"}}))
    for options, cause in [
        (["--model", str(path)], "units of a table"),
        (["--model", str(path), "--count", "3"], "--count cannot"),
        (["--basis", "polynomial", "--width", "1"], "no width"),
        (["--alpha", "0"], "alpha"),
    ]:
        assert main(command + options) == 2
        assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
    path.write_text(json.dumps(model))
    assert main([*command, "--model", str(path)]) == 0
    assert "Unknown noise" in capsys.readouterr().out
