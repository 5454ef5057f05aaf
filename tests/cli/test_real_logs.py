"""Real logs of stock runtimes against their right answers."""
import json

import pytest

from checks import assert_breakdowns_add_up, assert_statistics, warning_codes
from harness import DATA, report, run, samples, windows

STOCK = DATA / "stock"
KEYS = {"windows": "name", "threads": "tid"}


def assert_holds(expected, found, field=""):
    """An expected file is part of a report, with windows keyed by name and threads by id."""
    if isinstance(expected, dict):
        if field in KEYS:
            found = {str(row[KEYS[field]]): row for row in found}
            assert field != "windows" or set(found) == set(expected)
        for key, value in expected.items():
            assert_holds(value, found[key], key)
    elif field in ("p50", "p90", "p99"):
        assert found == pytest.approx(expected, rel=0.01)
    elif field in ("avg", "stddev"):
        assert found == pytest.approx(expected, abs=1, rel=1e-9)
    else:
        assert found == expected, field


@pytest.mark.parametrize("expected", sorted(DATA.glob("*/*.expected.json")), ids=lambda p: p.name)
def test_right_answers(expected):
    found = report(str(expected).replace(".expected.json", ".eventlog"))
    assert_holds(json.loads(expected.read_text()), found)
    assert_breakdowns_add_up(found)


@pytest.mark.parametrize("runtime", ["threaded", "unthreaded"])
def test_planted_causes(runtime):
    found = windows(STOCK / f"causes-{runtime}.eventlog")
    for name, cause in dict(spin="running", sleep="sleep", ffi="foreign", gc="gc",
                            mvar="mvar").items():
        assert found[name]["breakdown"][cause] > 0.9 * found[name]["metrics"]["wall"]["total"]


def test_long_windows_get_estimates():
    alloc = windows(STOCK / "workers-long.eventlog")["parse"]["metrics"]["alloc"]
    assert alloc["source"] == "gc_bounds"
    assert alloc["low"] <= 5 * 40_002_000 <= alloc["high"] <= 1.25 * alloc["low"]
    for key in ("avg", "min", "max", "p50"):
        assert alloc[key] == pytest.approx(40_002_000, rel=0.03)
    assert "~40.1 MB" in run(STOCK / "workers-long.eventlog").stdout


def test_short_windows_get_only_a_range():
    alloc = windows(STOCK / "workers-N4.eventlog")["parse"]["metrics"]["alloc"]
    assert {alloc[key] for key in ("total", "avg", "min", "max", "stddev", "p50")} == {None}
    assert (alloc["low"], alloc["count"]) == (0, 900)
    assert "evstats instrument" in run(STOCK / "workers-N4.eventlog").stdout


def test_outliers_are_those_above_the_fence():
    log = STOCK / "workers-N4.eventlog"
    values = sorted(int(row["cpu_ns"]) for row in samples(log, "--window", "parse"))
    cpu = windows(log)["parse"]["metrics"]["cpu"]
    lower, median, upper = values[224], values[449], values[674]
    usual = [value for value in values if value <= cpu["outliers"]["fence"]]
    assert_statistics(cpu, values)
    assert cpu["outliers"]["fence"] == max(upper + 3 * (upper - lower), median * 3 // 2)
    assert cpu["outliers"]["count"] == len(values) - len(usual) == 34
    assert cpu["outliers"]["avg_without"] == pytest.approx(sum(usual) / len(usual))
    assert cpu["noisy"]


def test_without_scheduler_events_there_is_only_wall_time():
    found = report(STOCK / "workers-N2-user-only.eventlog")
    assert warning_codes(found) == {"no_threads", "guessed"}
    for window in found["windows"]:
        assert list(window["metrics"]) == ["wall"] and window["breakdown"] is None
        assert window["metrics"]["wall"]["max"] is None


def test_without_gc_events_there_is_no_allocation():
    found = report(STOCK / "workers-N2-no-gc-events.eventlog")
    assert warning_codes(found) == {"no_gc"}
    assert found["log"]["gc"] is None and found["log"]["allocated"] is None
    assert all("alloc" not in window["metrics"] for window in found["windows"])


def test_self_time_leaves_out_inner_windows():
    found = windows(STOCK / "sums.eventlog")
    assert (found["main"]["self"], found["sum"]["self"]) == (875004 - 741988, 741988)


def test_by_label_merges_a_servers_threads():
    request = windows(STOCK / "warp-N2.eventlog", "--by", "label")["request"]
    assert [(row["tid"], row["label"], row["count"]) for row in request["threads"]] == [
        (None, "server", request["count"])]
