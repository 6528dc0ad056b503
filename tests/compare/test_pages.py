"""The pages in headless Chromium, at the widths of a phone and of a desktop."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from compare.cli.main import main
from tests.conftest import ROOT

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield chromium
        chromium.close()


@needs_chromium
@pytest.mark.parametrize(
    ("arguments", "name", "images"),
    [
        (["run", str(ROOT / "examples" / "nile.csv")], "report.html", 6),
        (["figures", "--exact-only"], "gallery.html", 14),
        (["samplers", "--draws", "200"], "samplers.html", 2),
        (["solution", f"{ROOT}/examples/mine.py:slip"], "solution.html", 0),
    ],
)
def test_fits_the_screen_and_needs_no_network(browser, tmp_path, arguments, name, images):
    main([*arguments, "--out", str(tmp_path)])
    address, requests = (tmp_path / name).as_uri(), []
    for width in (360, 1920):
        page = browser.new_page(viewport={"width": width, "height": 900})
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        shown = page.evaluate("[...document.images].map(i => [i.naturalWidth, i.alt.length])")
        assert len(shown) == images
        assert all(pixels > 500 and alt > 20 for pixels, alt in shown)
    assert {url for url in requests if not url.startswith("data:")} == {address}
