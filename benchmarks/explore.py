"""The live page in headless Chromium: from a slider's move to the new curve, and to the verdict."""

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.timing import row, settle
from tests.explore.driver import CHROMIUM, FLAGS, MODEL, Driver, serving

MOVES = 20
# Each clock stops after the frame in which the browser has painted the new data.
TIME_ONE_MOVE = f"""async step => {{
    const model = {MODEL}
    const painted = (name, column) => new Promise(resolve => {{
        const source = model(name)
        const changed = () => {{
            if (!source.data[column].length) return
            source.properties.data.change.disconnect(changed)
            setTimeout(() => requestAnimationFrame(() => setTimeout(() => resolve(elapsed()))))
        }}
        source.properties.data.change.connect(changed)
    }})
    const began = performance.now(), elapsed = () => (performance.now() - began) / 1000
    const clocks = [painted("exact", "mean"), painted("sampled", "mean")]
    model("width").value += step
    return Promise.all(clocks)
}}"""


def live_page() -> None:
    with serving() as (_, address), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        driver = Driver(browser, address, 1920, 1080)
        for noise in ("known", "unknown"):
            if noise == "unknown":
                with driver.changing():
                    driver.press("Unknown noise")
            driver.verdict()
            seconds = []
            for _ in range(MOVES):
                settle()
                seconds.append(driver.page.evaluate(TIME_ONE_MOVE, 0.01))
            for what, times in zip(
                ("exact curve", "NUTS verdict"), np.array(seconds).T, strict=True
            ):
                ours = f"{np.median(times):.2g} s (slowest of {MOVES}: {times.max():.2g} s)"
                row(f"`explore`, {noise} noise: from a slider to the {what}", ours)
        browser.close()
