import functools
import http.server
import os
import shutil
import threading

import pytest
from playwright.sync_api import sync_playwright

from reportgen import build
from tests.browser.chromium import find_chromium, launch
from tests.builders import graphs
from tests.builders.hostile import hostile_model
from tests.builders.tflite import calling, transformer
from tests.support import INT8, SAMPLES, page_of


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("REPORTGEN_REQUIRE_BROWSER") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="package")
def models(browser, tmp_path_factory):
    folder = shutil.copytree(SAMPLES, tmp_path_factory.mktemp("browser") / "models")
    shutil.copyfile(INT8, folder / "twin.tflite")
    transformer(3000).save(folder / "large.tflite")
    hostile_model().save(folder / "hostile.tflite")
    calling(2, lambda level: None if level else 1).save(folder / "loop.tflite")
    graphs.proposal_training(folder / "training.pb")
    return folder


@pytest.fixture(scope="package")
def site(models):
    build(models, models.parent / "project/docs")
    return models.parent / "project/docs"


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="package", params=["file", "http"])
def base(request, site):
    if request.param == "file":
        yield f"{site.as_uri()}/"
        return
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(QuietHandler, directory=site.parent.parent)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/project/docs/"
        server.shutdown()


@pytest.fixture
def open_address(browser):
    """Any console error, dialog or request beyond `allowed` fails the test."""
    contexts, problems = [], []

    def open_page(address, allowed, **options):
        defaults = {"viewport": {"width": 1440, "height": 900}, "permissions": ["clipboard-read", "clipboard-write"]}
        contexts.append(browser.new_context(**defaults | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.requested = []
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("dialog", lambda dialog: (problems.append("dialog"), dialog.dismiss()))
        page.on(
            "request",
            lambda request: (
                page.requested if request.url.startswith((allowed, "blob:", "data:")) else problems
            ).append(request.url),
        )
        page.goto(address)
        if options.get("java_script_enabled", True):
            page.wait_for_selector("main[data-ready]")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def visit(open_address, site, base):
    def open_page(source=None, fragment="", **options):
        path = page_of(site, source).relative_to(site).as_posix() if source else "index.html"
        return open_address(base + path + fragment, base, **options)

    return open_page
