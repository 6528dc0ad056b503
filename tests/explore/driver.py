"""Start `crosscheck explore` as a user does, and work its page with a mouse in Chromium."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE_MS = 120_000  # the first run compiles, perhaps on a busy machine
MODEL = "name => Bokeh.documents[0].get_model_by_name(name)"
VIEW = f"name => Bokeh.index.get_one(({MODEL})(name))"


@contextmanager
def serving(*arguments, stderr=None):
    """Yields the server's process and its address. Ends it with Ctrl-C."""
    command = [sys.executable, "-m", "compare", "explore", "--port=0", "--no-browser", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": stderr, "text": True, "start_new_session": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], **options) as server:
        try:
            line = next(line for line in server.stdout if "http://" in line)
            yield server, re.search(r"http://\S+", line)[0]
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGINT)


class Driver:
    def __init__(self, browser, address, width=1366, height=650):
        self.page = browser.new_page(viewport={"width": width, "height": height})
        self.page.set_default_timeout(PATIENCE_MS)
        self.requests, self.errors = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", lambda socket: self.requests.append(socket.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.goto(address)
        self.page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")

    def column(self, source, column):
        """What a plot is drawing."""
        script = f"([name, column]) => [...({MODEL})(name).data[column]]"
        script += ".map(value => value.length ? [...value] : value)"
        return np.array(self.page.evaluate(script, [source, column]))

    def get(self, name, path):
        """A control's state, once the browser has made the moves that the server asked of it."""
        self.page.wait_for_function(f"(w => w.made == w.moves.length)(({MODEL})('wanted'))")
        return self.page.evaluate(f"name => ({MODEL})(name).{path}", name)

    def text(self, name):
        return self.page.locator(f"#{name} .line").first.inner_text().strip()

    def wait_for_text(self, name, words):
        self.page.locator(f"#{name} .line", has_text=words).first.wait_for()

    def verdict(self):
        return self.page.locator(".banner .word", has_not_text="Running").inner_text()

    def failed_checks(self):
        return [text[2:] for text in self.page.locator(".check.FAIL").all_inner_texts()]

    @contextmanager
    def changing(self, source="exact"):
        """Waits, after the block, until the source has new data."""
        self.page.evaluate(f"name => {{ window.before = ({MODEL})(name).data }}", source)
        yield
        changed = f"name => ({MODEL})(name).data !== window.before"
        self.page.wait_for_function(changed, arg=source, polling=10)

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def choose(self, name, label):
        self.page.locator(f"#{name} select").select_option(label=label)

    def slide(self, name, fraction):
        """Click the slider's track, this far along."""
        box = self.page.locator(f"#{name} .noUi-base").bounding_box()
        self.page.mouse.click(box["x"] + fraction * box["width"], box["y"] + box["height"] / 2)

    def pixel(self, x, t):
        """Where (x, t) of the overlay is in the window."""
        script = f"""([x, t]) => {{
            const view = ({VIEW})("overlay"), box = view.el.getBoundingClientRect()
            return [box.x + view.frame.x_scale.compute(x), box.y + view.frame.y_scale.compute(t)]
        }}"""
        return self.page.evaluate(script, [x, t])
