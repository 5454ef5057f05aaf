"""The HTML report in a real browser."""
import json
import os
import shutil

import pytest

from harness import DATA, run

webdriver = pytest.importorskip("selenium.webdriver")
pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs chromedriver")
ODD_NAME = '<b>"x",|y|;=1+1</b>'


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


def load(browser, folder, log):
    page = folder / "report.html"
    run("-f", "html", "-o", page, DATA / log)
    browser.get_log("performance")
    browser.get(page.as_uri())
    messages = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    assert [each["params"]["request"]["url"] for each in messages
            if each["method"] == "Network.requestWillBeSent"] == [page.as_uri()]


def column(browser, number):
    return [cell.get_attribute("textContent") for cell in
            browser.find_elements("css selector", f"#overview tbody tr:not(.minor) > "
                                  f":nth-child({number})")]


def test_overview_sorts_and_names_stay_text(browser, tmp_path):
    load(browser, tmp_path, "stock/messy.eventlog")
    assert any(ODD_NAME in each for each in column(browser, 1))
    assert not browser.find_elements("tag name", "b")
    count, cpu_total = browser.find_elements("css selector", "#overview th")[1:3]
    count.click()
    assert column(browser, 2) == ["4", "4", "3", *"11111111", "0", "0"]
    cpu_total.click()
    cpu_total.click()
    assert column(browser, 3)[0] == "9.49 µs" and column(browser, 3)[-4:] == ["141 µs", "", "", ""]
    assert not browser.get_log("browser")


@pytest.mark.parametrize(
    "log, charts",
    [
        ("stock/warp-N2.eventlog", 4),
        ("patched/workers.eventlog", 3),
        ("recent/pandoc-ghc-9.6.6-N2.eventlog", 1),
    ],
)
def test_page_fits_a_phone(browser, tmp_path, log, charts):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True})
    load(browser, tmp_path, log)
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    assert len(browser.find_elements("tag name", "svg")) == charts
    assert not browser.get_log("browser")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
