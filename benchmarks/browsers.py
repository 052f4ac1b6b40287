"""Netron and our own pages in one warm headless Chromium."""

import logging
import math
import statistics
import time
from contextlib import contextmanager
from functools import cache

import netron
from playwright.sync_api import TimeoutError as Timeout
from playwright.sync_api import sync_playwright

from benchmarks.measure import RUNS
from tests.browser.chromium import launch

NETRON_CAP_SECONDS = 30
_UNTIL_PAINTED = """async (action) => {
  const start = performance.now();
  await action();
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return (performance.now() - start) / 1000;
}"""


@contextmanager
def _page(browser):
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    try:
        yield context.new_page()
    finally:
        context.close()


class Browser:
    def __enter__(self):
        logging.getLogger("netron").setLevel(logging.ERROR)
        self._playwright = sync_playwright().start()
        self._browser = launch(self._playwright)
        self.netron = cache(self._netron)
        return self

    def __exit__(self, *_):
        self._playwright.stop()

    def netron_total(self, paths, enough=math.inf):
        """What to call the total, and its seconds. Files after it has reached `enough` are not opened."""
        times = []
        for path in paths:
            if sum(filter(None, times)) < enough:
                times.append(self.netron(path))
        counts = {
            "refused": times.count(None),
            "stopped": times.count(NETRON_CAP_SECONDS),
            "not opened": len(paths) - len(times),
        }
        notes = ", ".join(f"{count} {fate}" for fate, count in counts.items() if count)
        return f"Netron ({notes})" if notes else "Netron", sum(filter(None, times))

    def _netron(self, path):
        """Seconds to open and draw a model, up to the cap. None if it shows an error instead."""
        host, port = address = netron.start(
            str(path / "saved_model.pb" if path.is_dir() else path), ("127.0.0.1", 0), False
        )
        with _page(self._browser) as page:
            page.context.add_cookies(
                [{"name": "consent", "value": str(int(time.time() * 1000)), "url": f"http://{host}:{port}"}]
            )
            start = time.perf_counter()
            try:
                page.goto(f"http://{host}:{port}", wait_until="commit")
                page.wait_for_selector(
                    "body.default .graph-node, body.alert", state="attached", timeout=NETRON_CAP_SECONDS * 1000
                )
                elapsed = time.perf_counter() - start
                return None if page.locator("body.alert").count() else elapsed
            except Timeout:
                return NETRON_CAP_SECONDS
            finally:
                netron.stop(address)

    def usable(self, path):
        """Seconds until the page is painted, its data is loaded and it answers clicks."""
        with _page(self._browser) as page:
            page.add_init_script(
                "new MutationObserver(() => window.usable = performance.now()).observe(document, {subtree: true, attributeFilter: ['data-ready']})"
            )
            page.goto(path.as_uri())
            return page.wait_for_function("window.usable").json_value() / 1000

    def reactions(self, path, steps):
        runs = [self._reactions(path, steps) for _ in range(RUNS)]
        return {name: statistics.median(run[name] for run in runs) for name in steps}

    def _reactions(self, path, steps):
        """Seconds from each action, in JavaScript, until its condition holds and a frame is painted."""
        with _page(self._browser) as page:
            page.goto(f"{path.as_uri()}#graph")
            page.wait_for_selector("main[data-ready]")
            waiting = "async () => {{ const $ = (s) => document.querySelector(s); {}; while (!({})) await new Promise((done) => setTimeout(done)); }}"
            return {name: page.evaluate(f"({_UNTIL_PAINTED})({waiting.format(*step)})") for name, step in steps.items()}
