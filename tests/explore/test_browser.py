"""Each control of the live page, worked with a mouse against the real server and samplers.

Five runs must say "Agree", so a right product fails here at most 5% of the time on a new seed.
"""

import http.client
import os
import signal
import subprocess
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from scipy.stats import multivariate_normal, norm

from tests.conftest import SEED
from tests.explore.driver import CHROMIUM, FLAGS, MODEL, Driver, serving

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    log = tmp_path_factory.mktemp("explore") / "stderr"
    with log.open("w") as stderr, pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOKEH_RESOURCES", "relative")  # the server must overrule such settings
        with serving(f"--seed={SEED}", stderr=stderr) as (process, address):
            yield process, address, log


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def ui(browser, server):
    """A tab of the test's own, so that no redraw is still on its way from the test before.

    No test may leave an error in the browser or in the server, or ask another host for anything.
    """
    _, address, log = server
    tab = Driver(browser, address)
    tab.verdict()
    yield tab
    tab.page.close()
    assert tab.errors == []
    assert "Traceback" not in log.read_text()
    asked = {urlsplit(url).netloc for url in tab.requests if not url.startswith(("data:", "blob:"))}
    assert asked == {urlsplit(address).netloc}


def design(x, basis="gaussian", count=9, width=0.1):
    u = (x[:, None] - np.linspace(0, 1, count)) / width
    if basis == "polynomial":
        return x[:, None] ** np.arange(count)
    return np.exp(-(u**2) / 2) if basis == "gaussian" else 1 / (1 + np.exp(-u))


def points(ui):
    return ui.column("points", "x"), ui.column("points", "t")


def assert_shows_the_books_formula(ui, alpha=2.0, beta=25.0, m_0=0.0, **basis):
    """Eqs. 3.50, 3.51, 3.58 and 3.59, from the points on the screen."""
    x, t = points(ui)
    Phi, grid = design(x, **basis), design(ui.column("exact", "x"), **basis)
    S_N = np.linalg.inv(alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi)
    mean = grid @ S_N @ (alpha * m_0 + beta * Phi.T @ t)
    variance, z = np.diag(grid @ S_N @ grid.T), norm.ppf(0.975)
    assert ui.column("exact", "mean") == pytest.approx(mean, abs=1e-6)
    assert ui.column("exact", "curve_low") == pytest.approx(mean - z * variance**0.5, abs=1e-6)
    high = mean + z * (variance + 1 / beta) ** 0.5
    assert ui.column("exact", "observation_high") == pytest.approx(high, abs=1e-6)


def band_gap(ui):
    """How far the sampled curve band is from the exact one, as a share of that band's width."""
    low, high = ui.column("exact", "curve_low"), ui.column("exact", "curve_high")
    gaps = [ui.column("sampled", "curve_low") - low, ui.column("sampled", "curve_high") - high]
    return np.mean(np.abs(gaps) / (high - low))


def children(process):
    found = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True)
    return found.stdout.split()


def test_it_opens_on_the_sine_example_with_every_view_filled(ui):
    assert ui.verdict() == "Agree"
    assert_shows_the_books_formula(ui)
    assert 0 < band_gap(ui) < 0.05
    assert ui.column("phi", "phi").T == pytest.approx(design(ui.column("exact", "x")))
    assert len(ui.column("curve_draws", "t")) == 8
    assert np.abs(ui.column("scores", "mean")).max() < ui.column("chance", "high")[0]
    legend = ui.page.locator(".legend").inner_text()
    assert "Exact 95% curve band" in legend
    assert "Sampled 95% new-observation band" in legend


@pytest.mark.parametrize("size", [(1920, 1080), (1366, 650), (1280, 560)])
def test_it_fits_one_screen_with_the_most_checks_on_show(ui, size):
    ui.press("Unknown noise")
    ui.choose("mistake", "diagonal-only")
    ui.wait_for_text("note", "Likely mistake")
    ui.verdict()
    ui.page.set_viewport_size({"width": size[0], "height": size[1]})
    fits = "([w, h]) => (e => e.scrollWidth <= w && e.scrollHeight <= h)(document.documentElement)"
    assert ui.page.evaluate(fits, size)
    box = ui.page.locator("#mistake select").bounding_box()
    assert box["y"] + box["height"] <= size[1]
    cut_short = "lines => lines.filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)"
    assert ui.page.locator(".line").evaluate_all(cut_short) == []


def test_a_point_is_added_dragged_and_deleted_on_axes_that_hold_still(ui):
    mouse = ui.page.mouse
    with ui.changing():
        ui.press("Clear all")
    assert len(points(ui)[0]) == 0
    assert_shows_the_books_formula(ui)  # the prior
    ui.wait_for_text("curves_title", "Prior curves")
    assert ui.verdict() == "Agree"

    first, second = ui.pixel(0.3, 1.5), ui.pixel(0.7, -1.0)
    with ui.changing():
        mouse.click(*first)
    assert np.ravel(points(ui)) == pytest.approx([0.3, 1.5], abs=0.03)
    assert_shows_the_books_formula(ui)

    mouse.down()
    mouse.move(*second, steps=5)
    ui.page.wait_for_function(  # the bands follow before the button is let go
        "Bokeh.documents[0].get_model_by_name('exact').data.mean[140] < -0.9"
    )
    mouse.up()
    ui.verdict()
    assert np.ravel(points(ui)) == pytest.approx([0.7, -1.0], abs=0.03)
    assert_shows_the_books_formula(ui)

    mouse.down()
    ui.page.wait_for_timeout(500)  # a hand that rests before it drags
    with ui.changing():
        mouse.move(*first)
    mouse.up()
    mouse.move(*second)
    assert np.ravel(points(ui)) == pytest.approx([0.3, 1.5], abs=0.03)

    mouse.click(*second)  # two quick clicks: one adds a point, and one deletes the other
    mouse.click(*first)
    ui.page.wait_for_function(
        "(x => x.length == 1 && x[0] > 0.6)(Bokeh.documents[0].get_model_by_name('points').data.x)"
    )
    assert (ui.pixel(0.3, 1.5), ui.pixel(0.7, -1.0)) == (first, second)


def test_each_slider_and_basis_moves_the_curve(ui):
    now = {}
    for name, fraction in [("alpha", 0.5), ("beta", 0.6), ("width", 0.7), ("count", 0.1)]:
        with ui.changing():
            ui.slide(name, fraction)
        position = ui.get(name, "value")
        now[name] = round(position) if name == "count" else 10**position
        assert_shows_the_books_formula(ui, **now)
    with ui.changing():
        ui.slide("m_0", 0.9)
    now["m_0"] = ui.get("m_0", "value")
    for basis in ("sigmoid", "polynomial"):
        with ui.changing():
            ui.press(basis.capitalize())
        assert_shows_the_books_formula(ui, basis=basis, **now)
    assert ui.verdict() == "Agree"
    assert ui.get("width", "disabled")


def test_start_again_brings_back_the_points_and_the_controls(ui):
    opening = points(ui)
    with ui.changing():
        ui.slide("alpha", 0.5)
    with ui.changing():
        ui.press("Sigmoid")
    with ui.changing():
        ui.choose("mistake", "diagonal-only")
    with ui.changing():
        ui.press("Clear all")
    with ui.changing():
        ui.press("Start again")
    assert ui.verdict() == "Agree"
    assert np.array_equal(points(ui), opening)
    assert 10 ** ui.get("alpha", "value") == pytest.approx(2.0)
    assert (ui.get("basis", "active"), ui.get("mistake", "value")) == (0, "")
    assert_shows_the_books_formula(ui)


def test_a_move_that_crosses_the_servers_own_leaves_slider_and_curve_in_step(ui):
    with ui.changing():
        ui.slide("alpha", 0.5)
    both_at_once = f"button => {{ button.click(); ({MODEL})('alpha').value = 2 }}"
    ui.page.get_by_role("button", name="Start again").evaluate(both_at_once)
    ui.page.wait_for_function(f"({MODEL})('alpha').value != 2")
    ui.press("Clear all")  # answered only after everything that went before it
    ui.wait_for_text("curves_title", "Prior curves")
    assert_shows_the_books_formula(ui, alpha=10 ** ui.get("alpha", "value"))


def test_unknown_noise_is_sampled_too(ui):
    known = ui.column("exact", "observation_high")
    with ui.changing():
        ui.press("Unknown noise")
    assert ui.verdict() == "Agree"
    assert "noise precision" in ui.page.locator(".banner").inner_text()
    assert np.abs(ui.column("exact", "observation_high") - known).max() > 0.01
    assert band_gap(ui) < 0.05


def test_the_button_maximises_the_evidence(ui):
    x, t = points(ui)

    def log_evidence(alpha, beta):
        covariance = design(x) @ design(x).T / alpha + np.eye(len(x)) / beta
        return multivariate_normal(cov=covariance).logpdf(t)

    with ui.changing("here"):
        ui.press("Maximise the evidence")
    alpha, beta = 10 ** ui.get("alpha", "value"), 10 ** ui.get("beta", "value")
    best = log_evidence(alpha, beta)
    assert f"{best:.2f}" in ui.text("evidence_title")
    for a, b in [(1.02, 1), (0.98, 1), (1, 1.02), (1, 0.98)]:
        assert log_evidence(a * alpha, b * beta) < best
    assert_shows_the_books_formula(ui, alpha, beta)


def test_the_chain_is_stepped_played_and_paused(ui):
    for n in (1, 2, 3):
        ui.press("Step")
        ui.wait_for_text("progress", f"{n} of 2,000")
    assert list(ui.column("cloud", "draw")) == [1, 2, 3]
    assert len(ui.column("path", "up")) == 3
    early = band_gap(ui)

    ui.press("Play")
    ui.page.wait_for_function("Bokeh.documents[0].get_model_by_name('cloud').get_length() > 6")
    ui.press("Pause")
    ui.page.get_by_role("button", name="Play").wait_for()
    paused = ui.text("progress")
    ui.page.wait_for_timeout(400)
    assert ui.text("progress") == paused != "2,000 of 2,000"

    ui.press("Show all")
    ui.wait_for_text("progress", "2,000 of 2,000")
    assert band_gap(ui) < early / 2
    counts, errors = ui.column("errors", "n"), ui.column("errors", "error")
    assert counts[-1] == 4000
    assert errors[-1] < 5 / np.sqrt(4000)
    assert ui.column("rate", "error") == pytest.approx(ui.column("rate", "n") ** -0.5)


def test_the_draws_and_the_pair_of_weights_can_be_chosen(ui):
    with ui.changing("cloud"):
        ui.choose("across", "w\u2084")  # which the other axis has, so they swap
    assert (ui.get("across", "value"), ui.get("up", "value")) == ("4", "3")
    with ui.changing("cloud"):
        ui.choose("up", "w\u2080")
    x, t = points(ui)
    S_N = np.linalg.inv(2 * np.eye(9) + 25 * design(x).T @ design(x))
    mean, S = (25 * S_N @ design(x).T @ t)[[4, 0]], S_N[np.ix_([4, 0], [4, 0])]
    edge = np.column_stack([ui.column("ellipses", axis)[1] for axis in ("across", "up")]) - mean
    assert np.diag(edge @ np.linalg.inv(S) @ edge.T) == pytest.approx(-2 * np.log(0.05))

    before = ui.column("cloud", "up")
    assert abs(before.mean() - mean[1]) < 0.5 * S[1, 1] ** 0.5
    with ui.changing():
        ui.press("Draw again")
    ui.verdict()
    assert not np.isin(ui.column("cloud", "up"), before).any()
    ui.slide("draws", 0.003)
    ui.wait_for_text("progress", "100 of 100")
    assert ui.verdict() == "Inconclusive"


def test_the_menus_follow_a_count_that_lacks_the_chosen_weights(ui):
    with ui.changing("ellipses"):
        ui.slide("count", 0.003)
    assert (ui.get("across", "value"), ui.get("up", "value")) == ("0", "1")
    assert ui.page.locator("#up option:checked").inner_text() == "w\u2081"


def test_a_planted_mistake_is_caught_and_named(ui):
    with ui.changing():
        ui.choose("mistake", "diagonal-only")
    assert ui.verdict() == "Disagree"
    assert {"density", "covariance"} <= set(ui.failed_checks())
    ui.wait_for_text("note", "only the diagonal")
    assert "Claimed mean" in ui.page.locator(".legend").inner_text()
    assert band_gap(ui) > 0.1
    ui.choose("mistake", "prior-mean-left-out")  # no mistake while that mean is zero
    ui.wait_for_text("note", "No mistake is planted")
    assert_shows_the_books_formula(ui)


def test_slow_samplers_answer_and_never_hold_up_the_page(ui, server):
    with ui.changing():
        ui.press("ADVI")
    assert ui.verdict() == "Disagree"
    assert "density" not in ui.failed_checks()
    assert len(ui.column("path", "up")) == 0  # its draws are no chain
    with ui.changing():
        ui.slide("draws", 0.003)
    with ui.changing():
        ui.press("Metropolis")
    assert ui.verdict() == "Inconclusive"
    assert (np.diff(ui.column("cloud", "up")) == 0).any()  # rejected proposals

    with ui.changing():
        ui.slide("draws", 0.997)
    ui.page.wait_for_timeout(800)  # by when the long run has begun
    with ui.changing():
        ui.slide("alpha", 0.5)
    assert_shows_the_books_formula(ui, alpha=10 ** ui.get("alpha", "value"))
    assert "Running Metropolis" in ui.text("verdict")
    assert len(ui.column("sampled", "mean")) == 0
    with ui.changing():
        ui.press("NUTS")
    assert ui.verdict() == "Agree"


def test_only_its_own_origin_is_served(server):
    own = urlsplit(server[1]).netloc

    def status(path, **headers):
        connection = http.client.HTTPConnection(own)
        connection.request("GET", path, headers=headers)
        answer = connection.getresponse().status
        connection.close()
        return answer

    assert status("/favicon.ico", Origin=f"http://{own}") == 200
    assert status("/", Host="elsewhere.invalid") == 403
    for origin in ("http://elsewhere.invalid", "http://127.0.0.1:1", "null"):
        assert status("/ws", Origin=origin, Upgrade="websocket", Connection="Upgrade") == 403
        assert status("/autoload.js", Origin=origin) == 403


def test_ctrl_c_ends_the_server_and_its_samplers(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("day,flow\n2020-01-01,3\n2020-02-01,5\n2020-03-01,4\n")
    with serving(str(table), stderr=subprocess.PIPE) as (process, _):
        while not children(process):
            assert process.poll() is None
        os.killpg(process.pid, signal.SIGINT)
        # The samplers share this pipe, so it closes only when they too have ended.
        assert process.communicate(timeout=120)[1] == "crosscheck: interrupted\n"
        assert process.returncode == 130


def test_a_tab_says_so_when_its_server_has_stopped(browser):
    with serving() as (_, address):
        tab = Driver(browser, address)
        assert not tab.page.is_visible("#disconnected")
    tab.page.wait_for_selector("#disconnected", state="visible")
    tab.page.close()
