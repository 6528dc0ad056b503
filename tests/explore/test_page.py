"""The page without a browser or a sampler: stale results, extreme settings, and tables."""

import itertools
import socket
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from bokeh.document import Document
from bokeh.models import PlainText
from scipy.stats import multivariate_t

from analytic import InputError, fit
from compare import MISTAKES, nine_bases, run
from compare.cli.main import main
from compare.explore.closed_form import from_example, from_table, most_probable, solve
from compare.explore.page import Page
from compare.explore.sampled import sample
from compare.explore.server import listen
from compare.explore.settings import MAX_POINTS, Settings
from compare.inputs.tables.table import Labels
from tests.conftest import SEED

SINE = from_example(*nine_bases(20, SEED)[1:])


class Desk:
    """Stands in for the workers, and keeps the jobs for the test to answer."""

    def __init__(self):
        self.jobs = []

    def submit(self, job):
        self.jobs.append(job)

    def withdraw(self, owner):
        pass


def settle(page):
    """Be the browser, which paints each frame, and the clock, on which each wait is over."""
    frames = page.pacer.frames
    while frames.painted < frames.sent or page.document.session_callbacks:
        frames.painted = frames.sent
        for due in page.document.session_callbacks:
            due.callback()
    return page


def opened(settings, labels=None):
    return settle(Page(Document(), settings, labels or Labels(), Desk()))


def banner(page):
    return page.texts.blocks["verdict"].text


def test_a_result_for_older_settings_is_dropped():
    page = opened(SINE)
    page.change(replace(SINE, alpha=5.0))
    old, new = settle(page).workers.jobs
    old.deliver(old.settings, "the old answer")
    assert "Running NUTS" in banner(settle(page))
    new.deliver(new.settings, "the new answer")
    old.deliver(old.settings, "the old answer")
    assert "the new answer" in banner(settle(page))


def test_the_verdict_is_the_last_thing_that_a_result_changes():
    page = opened(replace(SINE, draws=100))
    (job,) = page.workers.jobs
    job.deliver(job.settings, sample(job.settings))
    changed = []
    page.document.on_change(lambda event: changed.append(getattr(event, "model", None)))
    settle(page)
    names = [model.name for model in changed if model]
    assert "sampled" in names
    assert names[-1] == "verdict"


def test_a_weight_from_a_menu_that_is_out_of_date_does_not_hold_up_the_verdict():
    page = opened(replace(SINE, count=4, draws=100))
    (job,) = page.workers.jobs
    job.deliver(job.settings, sample(job.settings))
    page.controls["up"].value = "21"
    assert "Inconclusive" in banner(settle(page))  # as 200 draws always are
    assert page.pair == (2, 3)


def test_a_result_for_a_closed_tab_is_dropped():
    page = opened(SINE)
    page.document.callbacks.destroy()
    (job,) = page.workers.jobs
    job.deliver(job.settings, "too late")
    assert "too late" not in banner(page)


def test_moves_faster_than_the_browser_paints_are_drawn_and_sampled_once():
    page = opened(replace(SINE, sampler="metropolis"))
    for alpha in (1.0, 3.0, 4.0):
        page.change(replace(page.settings, alpha=alpha))
    assert page.closed_form.settings.alpha == 1.0
    assert [job.settings.alpha for job in settle(page).workers.jobs] == [2.0, 4.0]


def test_no_end_of_any_slider_breaks_the_page(rng):
    page = opened(SINE)
    point_sets = [(), ((0.5, 1.0),), ((0.5, 1.0),) * 3, ((0.0, 2.4), (0.0, -2.4)), SINE.points]
    for mistake, basis in itertools.product(["", *MISTAKES], ["gaussian", "sigmoid", "polynomial"]):
        names = ("count", "width", "alpha", "beta", "m_0")
        ends = {name: SINE.frame.limits(name)[rng.integers(2)] for name in names}
        points, known = point_sets[rng.integers(5)], bool(rng.integers(2))
        page.change(
            replace(SINE, points=points, basis=basis, known_noise=known, mistake=mistake, **ends)
        )
        if settle(page).closed_form is None:
            assert "Raise the width" in banner(page)
            continue
        assert np.isfinite(list(page.plots.sources["exact"].data.values())).all()
        for plot in page.plots.figures.values():
            for axis in (plot.x_range, plot.y_range):
                assert -np.inf < axis.start < axis.end < np.inf, page.settings
        most_probable(page.settings)


def test_the_axes_name_the_chosen_weights_even_where_there_is_no_answer():
    page = opened(SINE)  # on w_3 and w_4, which a count of 2 does not have
    page.change(replace(SINE, points=((0.5, 1.0),), count=2, width=0.01))
    assert "No answer" in banner(settle(page))
    axes = [*page.plots["pair"].xaxis, *page.plots["pair"].yaxis, *page.plots["trace"].yaxis]
    assert [axis.axis_label for axis in axes] == ["w\u2080", "w\u2081", "w\u2080"]


def test_a_basis_that_misses_the_data_is_explained_and_mended():
    page = opened(replace(SINE, points=((0.5, 1.0),), count=2, width=0.01))
    assert "Raise the width" in banner(page)
    assert page.workers.jobs == []
    page.change(replace(page.settings, width=0.5))
    assert len(settle(page).workers.jobs) == 1


@pytest.mark.parametrize("mistake", MISTAKES)
def test_every_known_mistake_can_be_planted(mistake):
    known = replace(SINE, m_0=0.5, mistake=mistake)
    assert solve(known).claim or solve(replace(known, known_noise=False)).claim


def test_the_narrowest_basis_raises_no_false_alarm_in_the_observation_band():
    """Between its bumps the curve is all but known. False alarms here: under 0.1%."""
    model, data = replace(SINE, width=0.01).model, SINE.data
    draws = fit(model, *data).sample(4000, SEED).reshape(2, 2000, 9)
    findings = {finding.name: finding for finding in run(model, *data, trace=draws).findings}
    assert findings["observation band"].passed


def test_the_evidence_is_maximised_with_unknown_noise_and_a_prior_mean():
    best, remark = most_probable(replace(SINE, known_noise=False, m_0=0.5))
    x, t = best.data
    Phi = np.exp(-((x[:, None] - np.linspace(0, 1, 9)) ** 2) / 0.02)

    def log_evidence(alpha, beta):
        shape = Phi @ Phi.T / alpha + np.eye(20) / beta
        return multivariate_t(Phi @ np.full(9, 0.5), shape, df=4).logpdf(t)

    peak = log_evidence(best.alpha, best.beta)
    assert (solve(best).exact.log_evidence, remark) == (pytest.approx(peak), "")
    for a, b in [(1.02, 1), (0.98, 1), (1, 1.02), (1, 0.98)]:
        assert log_evidence(a * best.alpha, b * best.beta) < peak


def test_evidence_without_a_maximum_changes_nothing_and_says_why():
    settings, remark = most_probable(Settings())
    assert settings == Settings()
    assert "fewer than two points" in remark


@pytest.mark.parametrize("unit", [1e-9, 1.0, 1e12])
def test_a_table_is_drawn_in_its_own_units(rng, unit):
    x = np.linspace(1900, 2000, 60)
    truth = unit * (500 + np.sin((x - 1900) / 15))
    labels = Labels(("$$x$$",), "<b>flow</b>")
    page = opened(from_table(x, truth + unit * rng.normal(0, 0.01, 60)), labels)
    drawn = page.plots.sources["exact"].data
    assert np.interp(x, drawn["x"], drawn["mean"]) == pytest.approx(truth, abs=0.1 * unit)
    label = page.plots["strip"].xaxis[0].axis_label
    assert (type(label), label.text) == (PlainText, "$$x$$")


def test_the_limit_on_points_holds_for_clicks_too():
    with pytest.raises(InputError, match="up to 2,000 points"):
        Settings(points=((0.5, 0.0),) * MAX_POINTS).with_point((0.1, 0.1))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("a,b,t\n1,2,3\n2,1,5\n3,7,4\n4,4,1\n", ["--x", "a", "b", "--y", "t"], "one input"),
        ("x,t\n1,2\n1,3\n1,5\n", [], "every x is 1"),
        (None, ["--points", "2001"], "up to 2,000 points"),
        (None, ["--port", "70000"], "--port must be"),
    ],
)
def test_bad_input_is_refused(tmp_path, capsys, table, options, message):
    if table:
        (tmp_path / "table.csv").write_text(table)
        options = [str(tmp_path / "table.csv"), *options]
    assert main(["explore", "--no-browser", *options]) == 2
    assert message in capsys.readouterr().err


def test_a_busy_port_gets_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["explore", "--no-browser", f"--port={taken.getsockname()[1]}"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "is in use" in line
    assert "--port" in line


def test_a_missing_extra_gets_one_line(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "bokeh", None)
    assert main(["explore", "--no-browser"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "pip install bokeh" in line


def test_it_listens_on_loopback_only():
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def log_evidence(settings):
    return solve(settings).exact.log_evidence


def test_the_evidence_is_the_best_that_the_sliders_reach():
    wide = replace(SINE, basis="sigmoid", width=1.0, beta=3.0)
    grid = itertools.product(np.geomspace(1e-6, 1e3, 40), np.geomspace(0.1, 1e5, 40))
    best = max(log_evidence(replace(wide, alpha=alpha, beta=beta)) for alpha, beta in grid)
    assert log_evidence(most_probable(wide)[0]) >= best - 1e-6


@pytest.mark.parametrize("known_noise", [True, False])
def test_the_advice_on_a_mistake_that_does_not_apply_works(known_noise):
    for mistake in MISTAKES:
        settings = replace(SINE, mistake=mistake, known_noise=known_noise, basis="sigmoid")
        remark = solve(settings).remark
        if "No mistake is planted" in remark:
            followed = replace(
                settings,
                known_noise=known_noise != ("nown noise" in remark),
                m_0=0.5 * ("from zero" in remark),
                basis="gaussian" if "choose Gaussian" in remark else "sigmoid",
            )
            assert solve(followed).claim, remark


def test_the_manuals_things_to_try():
    book = from_example(*nine_bases()[1:])
    assert (book.alpha, book.beta) == (2, 25)

    polynomials = [replace(book, basis="polynomial", alpha=0.005, count=M) for M in range(2, 25)]
    assert 4 <= max(polynomials, key=log_evidence).count <= 9

    def correlation(**changes):
        S_N = solve(replace(book, **changes)).exact.S_N
        return abs(S_N[3, 4]) / np.sqrt(S_N[3, 3] * S_N[4, 4])

    assert correlation(alpha=1e-6, width=0.2) > 0.98 > correlation()

    diagonal = solve(replace(book, mistake="diagonal-only"))
    assert diagonal.shown.weights.sd == pytest.approx(diagonal.exact.weights.sd)
    sds = [side.predict([0.5], noise=False).sd for side in (diagonal.shown, diagonal.exact)]
    assert sds[0] > 2 * sds[1]
    assert solve(replace(book, m_0=0.5, mistake="prior-mean-left-out")).side == "Claimed"


def test_a_band_that_is_far_off_is_drawn_far_off():
    sampled = sample(replace(SINE, mistake="diagonal-only", seed=SEED))
    assert np.abs(sampled.strip.scores.curve).max() > 2.5 * sampled.strip.limit


@pytest.mark.parametrize("mistake", ["inverted-entry-by-entry", "diagonal-only"])
def test_a_wrong_formula_has_no_green_density_check(mistake):
    assert sample(replace(SINE, mistake=mistake, draws=200)).findings[0].outcome == "wrong"


@pytest.mark.parametrize(
    "changes", [{"mistake": "alpha-factor", "alpha": 1e-6}, {"mistake": "inverted-entry-by-entry"}]
)
def test_no_check_is_green_for_a_claim_that_it_did_not_see(changes):
    green = {
        finding.name for finding in sample(replace(SINE, **changes)).findings if finding.passed
    }
    assert not green & {"density", "covariance", "curve band"}


@pytest.mark.parametrize("sampler", ["nuts", "advi"])
def test_too_few_draws_are_told_to_draw_more(sampler):
    few = replace(SINE, sampler=sampler, draws=100, seed=SEED)
    assert "Raise the draws per chain to 10,000" in sample(few).remark
    assert sample(replace(few, draws=10_000)).verdict != "inconclusive"


def test_a_mistake_that_needs_more_points_than_weights_says_how_many():
    few = replace(SINE, points=SINE.points[:5], mistake="prior-left-out")
    assert "set the count to 2" in solve(few).remark
    assert solve(replace(few, count=2)).claim


def test_a_closed_tab_withdraws_its_run():
    page, withdrawn = opened(SINE), []
    page.workers.withdraw = withdrawn.append
    session = SimpleNamespace(connection_count=1)
    page.document._session_context = lambda: SimpleNamespace(session=session)
    page.withdraw_when_closed()
    (look,) = page.document.session_callbacks
    look.callback()
    assert withdrawn == []
    session.connection_count = 0
    look.callback()
    assert withdrawn == [page]


def test_years_of_dates_are_labelled_as_years(rng):
    days = 18262 + 30.4 * np.arange(48)
    page = opened(from_table(days, rng.normal(size=48)), Labels(dates=(True,)))
    assert {"2021", "2022", "2023"} <= set(page.plots["strip"].xaxis[0].formatter.args["names"])
    assert page.controls["width"].title == "Width s in days"
