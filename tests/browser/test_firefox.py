"""A short pass in Debian's Firefox. Playwright drives only its own build of it, so this uses Mozilla's Marionette."""

import os
import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from reportgen import build
from tests.support import SAMPLES


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr")):
        (pytest.fail if os.environ.get("REPORTGEN_REQUIRE_BROWSER") else pytest.skip)("firefox-esr is not on PATH")
    folder = tmp_path_factory.mktemp("firefox")
    options = {"workspace": str(folder), "gecko_log": str(folder / "log"), "prefs": {"network.dns.disabled": True}}
    driver = Marionette(bin=program, port=0, headless=True, **options)
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=900)
        driver.timeout.implicit = 20
        yield driver
    finally:
        driver.cleanup()


@pytest.mark.parametrize("output", ["site", "report.html"])
def test_from_the_catalogue_to_a_layer(firefox, tmp_path, output):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def holds(condition):
        Wait(firefox, 20).until(lambda _: firefox.execute_script(f"return {condition}"), message=condition)

    firefox.navigate(build(SAMPLES / "classifier", tmp_path / output).open_this.as_uri())
    find("main[data-ready] option[value='full int8']").click()
    holds("location.search === '?quantization=full+int8'")
    holds("document.querySelector('.mark text').textContent === 'shapes_int8.tflite'")
    holds("document.documentElement.scrollWidth <= innerWidth")
    find(".variant a").click()
    find("main[data-ready] .variants")
    holds("document.querySelector('.architecture').getBoundingClientRect().bottom <= 800")
    find("#nodes input").send_keys("softmax")
    holds("document.querySelectorAll('#nodes tbody tr').length === 1")
    find("#nodes tbody a").click()
    holds("document.querySelector('.panel').textContent.includes('SOFTMAX')")
