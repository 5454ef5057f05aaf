"""The HTML report in a real browser."""
import json
import os
import re
import shutil

import pytest

from harness import DATA, run, samples
from synth import DELAY, FINISHED, Log

webdriver = pytest.importorskip("selenium.webdriver")
pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs chromedriver")
ODD_NAME = '<b>"x",|y|;=1+1</b>'
SERVER, SERVICE = "page/server.eventlog", "page/service.eventlog.xz"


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


@pytest.fixture(autouse=True)
def desktop(browser):
    resize(browser, 1100)
    emulate(browser, "screen", "light")
    yield
    assert not browser.get_log("browser")


def resize(browser, width):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": width, "height": 700, "deviceScaleFactor": 1,
                             "mobile": width < 500})


def emulate(browser, media, scheme):
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
        "media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]})


def load(browser, folder, log, *options):
    page = folder / "report.html"
    run("-f", "html", "-o", page, *options, DATA / log)
    browser.get_log("performance")
    browser.get(page.as_uri())
    messages = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    assert [sent["params"]["request"]["url"] for sent in messages
            if sent["method"] == "Network.requestWillBeSent"] == [page.as_uri()]


def each(browser, selector, expression):
    """A JavaScript expression of `e` and its box `r`, for each element that is shown."""
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        f".map(e => {{ const r = e.getBoundingClientRect(); return {expression}; }})", selector)


def texts(browser, selector):
    return each(browser, selector, "e.textContent.trim()")


def names(browser):
    return texts(browser, "#overview tbody bdi")


def sort_by(browser, heading):
    button = browser.find_element("xpath", f"//*[@id='overview']//th/button[contains(., "
                                           f"'{heading}')]")
    button.click()


def hover(browser, element):
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    webdriver.ActionChains(browser, duration=0).move_to_element(element).perform()
    return texts(browser, "output")


def marks(browser, kind):
    """The places of the first time plot's marks of one kind."""
    path = browser.find_element("css selector", f"svg > .{kind}").get_dom_attribute("d")
    return [(float(x), float(y)) for x, y in re.findall(r"M([\d.]+) ([\d.]+)", path)]


def test_overview_sorts_and_names_stay_text(browser, tmp_path):
    load(browser, tmp_path, "stock/messy.eventlog")
    assert ODD_NAME in names(browser) and not browser.find_elements("tag name", "b")
    sort_by(browser, "count")
    assert texts(browser, "#overview td:nth-child(2)") == ["4", "4", "3", *"11111111", "0", "0"]
    sort_by(browser, "cpu total")
    sort_by(browser, "cpu total")
    totals = texts(browser, "#overview td:nth-child(3)")
    assert totals[0] == "9.49 µs" and totals[-4:] == ["141 µs", "", "", ""]


def test_sorting_flattens_the_tree_until_it_is_asked_back(browser, tmp_path):
    load(browser, tmp_path, "figures/ghc-timings.eventlog")
    tree = texts(browser, "#overview tbody th")
    assert tree[:2] == ["CodeGen [C]", "├ NCG (part)"]
    sort_by(browser, "window")
    assert names(browser).count("NCG") == 1 and not texts(browser, "#overview .branch")
    browser.find_element("css selector", "#overview button.up").click()
    assert texts(browser, "#overview tbody th") == tree


def test_sorting_looks_possible_and_shows_the_first_row(browser, tmp_path):
    load(browser, tmp_path, SERVER)
    assert set(each(browser, "#overview th button",
                    "getComputedStyle(e, '::after').content")) == {'"↕"'}
    browser.execute_script("scrollTo(0, 600)")
    assert each(browser, "#overview tbody tr", "r.top")[0] < 0
    sort_by(browser, "wall avg")
    assert names(browser)[0] == "upstream"
    assert 0 < each(browser, "#overview thead", "r.bottom")[0] <= each(
        browser, "#overview tbody tr", "r.top")[0] + 1 < 700


def test_mostly_sorts_by_waiting(browser, tmp_path):
    load(browser, tmp_path, SERVICE)
    sort_by(browser, "mostly")
    assert names(browser)[:3] == ["audit", "search", "GET /search"]
    assert names(browser)[-1] == "report"


@pytest.mark.parametrize("width", [1100, 390])
def test_focus_is_never_under_the_headings(browser, tmp_path, width):
    resize(browser, width)
    load(browser, tmp_path, SERVER)
    browser.execute_script("[...document.querySelectorAll('#overview tbody a')].pop().focus()")
    keys = webdriver.Keys
    for _ in range(31):
        webdriver.ActionChains(browser, duration=0).key_down(keys.SHIFT).send_keys(
            keys.TAB).key_up(keys.SHIFT).perform()
        assert each(browser, "tbody a:focus", "r.top")[0] >= each(
            browser, "#overview thead", "r.bottom")[0]


def many_windows():
    """1,500 costly windows, and cheap ones that each lead a column."""
    log, now = Log().spawn(1, 1), 10
    for number in range(1500):
        for _ in range(2):
            log.window(now, now + 5000 + number, f"w{number}")
            now += 7000
    for _ in range(50):
        log.window(now, now + 1, "frequent")
        now += 2
    log.window(now, now + 9000, "heavy")
    now += 9001
    for name, waits in ("sleepy", [10**6] * 2), ("spiky", [15 * 10**5, 1, 1, 1]):
        for wait in waits:
            log.say(now, f"START:{name}").stop(now + 1, 1, DELAY).run(now + 1 + wait, 1)
            log.say(now + 2 + wait, f"END:{name}")
            now += 3 + wait
    return log.stop(now, 1, FINISHED)


@pytest.mark.parametrize("leaders", [{"upstream"}, {"frequent", "heavy", "sleepy", "spiky"}],
                         ids=["few windows", "more than are listed"])
def test_whatever_leads_a_column_has_details(browser, tmp_path, leaders):
    load(browser, tmp_path, SERVER if "upstream" in leaders else many_windows().save(
        tmp_path / "log"))
    found = set()
    for heading in texts(browser, "#overview thead th")[1:]:
        sort_by(browser, heading)
        link = browser.find_element("css selector", "#overview tbody a")
        found.add(link.text)
        link.click()
        assert texts(browser, "section:target h2") == [link.text]
    assert leaders <= found
    assert "upstream" not in leaders or "db query" in texts(browser, "section h2")
    assert all(each(browser, "#overview a", "!!document.querySelector(e.hash)"))
    assert (tmp_path / "report.html").stat().st_size < 1_000_000


def test_pause_in_the_last_sample_is_drawn_and_has_values(browser, tmp_path):
    load(browser, tmp_path, "page/gc.eventlog")
    (slow_x, slow_y), (pause_x, pause_y) = marks(browser, "slow")[-1], marks(browser, "pauses")[-1]
    assert slow_y == min(y for _, y in marks(browser, "slow"))
    assert pause_x < slow_x < pause_x + 10 and 0 <= pause_y - slow_y < 1
    histogram, plot = browser.find_elements("css selector", ".zones")
    shown, = hover(browser, plot.find_elements("tag name", "path")[-1])
    assert shown.startswith("788 ms at 2.805414 s") and shown.endswith("GC pause 767 ms")
    assert hover(browser, histogram.find_elements("tag name", "path")[-1])[0].startswith(
        "1 sample of about")


def test_short_burst_is_drawn_where_it_ran(browser, tmp_path):
    log = "page/short.eventlog"
    load(browser, tmp_path, log)
    (x0, t0), (x1, t1) = each(browser, "#window-0 .time",
                              "[Number(e.getAttribute('x')), parseFloat(e.textContent)]")[:2]
    starts = [int(row["start_ns"]) / 1e9 for row in samples(DATA / log, "--window", "startup")]
    places = [x0 + (start - t0) / (t1 - t0) * (x1 - x0) for start in starts]
    drawn = [x for kind in ("dots", "slow") for x, _ in marks(browser, kind)]
    assert max(drawn) - min(drawn) > 300
    assert all(min(abs(x - place) for place in places) < 0.5 for x in drawn)


def test_slow_calls_are_the_strongest_marks(browser, tmp_path):
    load(browser, tmp_path, "page/gc.eventlog")
    width = "parseFloat(getComputedStyle(e).strokeWidth) * getComputedStyle(e).strokeOpacity"
    assert each(browser, "svg > .slow", width)[0] > max(
        each(browser, "svg > :is(.dots, .avgs, .spread, .pauses)", width))


@pytest.mark.parametrize("log", [SERVICE, SERVER, "causes/children.eventlog",
                                 "patched/workers.eventlog", "figures/ghc-no-timings.eventlog"])
def test_no_table_is_cut(browser, tmp_path, log):
    load(browser, tmp_path, log)
    browser.execute_script("dispatchEvent(new Event('beforeprint'))")
    cells = texts(browser, "tbody th, td")
    fits = ("r.left >= 0 && e.scrollWidth <= e.clientWidth + 1 && "
            "r.right <= e.closest('section').getBoundingClientRect().right")
    for media, width in *(("screen", width) for width in (360, 390, 900, 1160)), ("print", 718):
        resize(browser, width)
        emulate(browser, media, "light")
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        assert texts(browser, "tbody th, td") == cells
        assert all(each(browser, "th, td", fits)), width


def test_print_keeps_bars_and_threads_and_is_light(browser, tmp_path):
    load(browser, tmp_path, SERVICE)
    on_screen = each(browser, "body", "getComputedStyle(e).color")
    emulate(browser, "screen", "dark")
    assert each(browser, "body", "getComputedStyle(e).color") != on_screen
    emulate(browser, "print", "dark")
    assert each(browser, "body", "getComputedStyle(e).color") == on_screen
    assert set(each(browser, ".bar i",
                    "getComputedStyle(e).webkitPrintColorAdjust")) == {"exact"}
    browser.print_page()
    assert set(each(browser, "details", "e.open")) == {True}


def test_patched_log_says_why_and_has_no_blank_half(browser, tmp_path):
    load(browser, tmp_path, "patched/workers.eventlog")
    assert "no timestamps" in texts(browser, ".notice")[0]
    assert set(each(browser, ".halves", "e.children.length")) == {2}
    assert len(texts(browser, "svg")) == 3


def test_words_are_explained(browser, tmp_path):
    load(browser, tmp_path, "stock/workers-long.eventlog")
    assert {"self", "~", "runnable", "eventlog"} <= set(texts(browser, "#words dt"))
    assert "no window inside" in dict(each(browser, "#overview thead th",
                                           "[e.textContent, e.title]"))["self"]


def test_log_without_markers_has_a_page(browser, tmp_path):
    load(browser, tmp_path, "figures/ghc-no-timings.eventlog")
    tiles = dict(zip(texts(browser, ".tiles dt"), texts(browser, ".tiles dd")))
    assert (tiles["allocated, total"], tiles["GC pauses, count"]) == ("261 MB", "37")
    assert "main --make thread" in texts(browser, "#run tbody th") and texts(browser, "#run svg")
