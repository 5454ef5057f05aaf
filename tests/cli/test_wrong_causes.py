"""Waits that are easily given the wrong cause. The logs are of test-data/programs/causes."""
import pytest

from checks import assert_breakdowns_add_up
from harness import DATA, report, run, windows
from synth import FOREIGN, MVAR, Log

CAUSES = DATA / "causes"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.eventlog"


def shares(name, window):
    found = report(CAUSES / f"{name}.eventlog")
    assert_breakdowns_add_up(found)
    [breakdown] = [each["breakdown"] for each in found["windows"] if each["name"] == window]
    return {cause: time / sum(breakdown.values()) for cause, time in breakdown.items()}


def parts(log):
    return {cause: time for cause, time in windows(log)["a"]["breakdown"].items() if time}


def test_waiting_for_other_threads_to_stop_is_not_gc():
    found = report(CAUSES / "sync.eventlog")
    breakdown = found["windows"][0]["breakdown"]
    assert breakdown["gc_sync"] == pytest.approx(179.3e6, rel=0.001)
    assert breakdown["gc"] == pytest.approx(2.75e6, rel=0.01)
    assert breakdown["gc"] <= found["log"]["gc"]["total"]
    assert "GC 1.4%, GC sync 8" in run(CAUSES / "sync.eventlog").stdout


def test_no_sample_has_more_gc_than_the_run():
    found = report(CAUSES / "sync-busy-machine.eventlog")
    for window in found["windows"]:
        assert window["breakdown"]["gc_sync"] > 10 * window["breakdown"]["gc"]
        for row in window["slowest"]:
            assert row["breakdown"]["gc"] <= found["log"]["gc"]["total"]


@pytest.mark.parametrize("name, window, cause", [
    ("interrupted", "read", "other"), ("interrupted", "delay", "other"),
    ("late", "request", "other"), ("late-control", "request", "sleep"),
    ("windows-labels", "w", "other")])
def test_sleep_and_io_are_never_called_a_lock(name, window, cause):
    found = shares(name, window)
    assert found[cause] > 0.7 and found["mvar"] == found["io"] == 0


def test_idle_collection_is_not_the_callers():
    assert shares("idle", "query")["foreign"] > 0.999
    assert shares("idle", "bench")["gc"] > 0.99


@pytest.mark.parametrize("evidence, cause", [
    (lambda log: log.say(25, "hello"), "mvar"),
    (lambda log: log.window(25, 26, "b"), "mvar"),
    (lambda log: log.stop(25, 2, MVAR).run(26, 2), "mvar"),
    (lambda log: log.stop(25, 2, FOREIGN).run(26, 2), "other"),
    (lambda log: log, "other")], ids=["message", "window", "blocks", "calls", "nothing"])
def test_waker_from_before_the_log(path, evidence, cause):
    log = evidence(Log().run(1, 1).say(10, "START:a").stop(20, 1, MVAR).run(21, 2))
    log.wake(120, 1).stop(120, 2).run(120, 1).say(120, "END:a")
    assert parts(log.save(path)) == {"running": 10, cause: 100}


def test_wake_up_that_comes_before_the_stop(path):
    log = Log().spawn(1, 1).say(10, "START:a").stop(20, 1, MVAR).wake(30, 1).run(30, 1)
    log.say(30, "END:a").spawn(2, 2, on=1).label(2, 2, "TimerManager", on=1).wake(19, 1, on=1)
    assert parts(log.save(path)) == {"running": 10, "sleep": 10}


def test_unthreaded_runtime_has_only_real_locks(path):
    log = Log().spawn(1, 1).say(10, "START:a").stop(20, 1, MVAR).run(50, 1).say(50, "END:a")
    assert parts(log.save(path)) == {"running": 10, "mvar": 30}


def test_probe_splits_the_wait_off_a_foreign_call(path):
    log = Log().spawn(1, 1).say(10, "START:a").stop(10, 1, FOREIGN).spawn(20, 2).stop(500, 2, 1)
    log.event(11, 500).event(9, 600).event(53, 900).event(10, 900)
    log.run(1010, 1).say(1010, f"evs1w {840:x}").say(1010, "END:a")
    assert parts(log.save(path)) == {"foreign": 160, "runnable": 440, "gc_sync": 100, "gc": 300}
    assert "includes the wait" not in run(path).stdout


def test_unsplit_foreign_call_says_what_it_includes():
    assert "includes the wait for a capability" in run(CAUSES / "short-call.eventlog").stdout
