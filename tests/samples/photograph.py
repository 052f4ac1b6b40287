"""Take the README's pictures from a build of the samples: `python -m tests.samples.photograph SITE`."""

import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.chromium import launch
from tests.support import PROJECT, page_of


def main(site):
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()

        def visit(path, height):
            page.set_viewport_size({"width": 1280, "height": height})
            page.goto(path.as_uri())
            page.wait_for_selector("main[data-ready]")

        visit(site / "index.html", 1260)
        page.screenshot(path=PROJECT / "docs/catalogue.png")
        visit(page_of(site, "classifier/shapes_int8.tflite"), 740)
        page.screenshot(path=PROJECT / "docs/page.png")
        visit(page_of(site, "text/reader_dynamic.tflite"), 800)
        page.get_by_label("Search the graph").fill("softmax block1")
        page.keyboard.press("Enter")
        page.wait_for_selector(".panel h3")
        page.locator(".viewer").screenshot(path=PROJECT / "docs/graph.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
