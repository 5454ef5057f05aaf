"""Markers that easily give a wrong figure. The logs are of test-data/programs/figures."""
import random

import pytest

from checks import folded_stacks, warning_codes
from harness import DATA, report, run, samples, windows
from synth import END_MARKER, FINISHED, Log, block, header

FIGURES = DATA / "figures"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.eventlog"


def said(path, messages):
    log = Log().spawn(1, 1)
    for place, message in enumerate(messages.split()):
        log.say(10 * (place + 1), {"(": "START:", ")": "END:"}[message[0]] + message[1:])
    return log.stop(10_000, 1, FINISHED).save(path)


def test_constant_number_is_a_sort_index():
    found = windows(FIGURES / "sortindex.eventlog")["handler"]
    assert found["metrics"]["cpu"]["count"] == 80
    assert found["metrics"]["cpu"]["total"] == pytest.approx(4.34e6, rel=0.002)
    assert found["breakdown"]["sleep"] / found["metrics"]["wall"]["total"] == pytest.approx(
        0.94, abs=0.01)


def test_number_is_in_the_samples_and_can_stay_in_the_name():
    log = FIGURES / "sizes.eventlog"
    assert [row["id"] for row in samples(log)] == ["100", "100000"] * 5
    assert set(windows(log, "--start", "START", "--end", "STOP")) == {
        "100 inserts", "100000 inserts"}


def test_start_that_never_closes_takes_no_self_time():
    log = FIGURES / "self-lost.eventlog"
    request = windows(log)["request"]
    assert request["self"] == request["metrics"]["cpu"]["total"] == pytest.approx(112e6, rel=0.01)
    assert folded_stacks(run("-f", "folded", log).stdout) == {"request": request["self"]}


@pytest.mark.parametrize("seed", range(8))
def test_self_time_of_windows_that_overlap_at_random(path, seed):
    rng, log, spans, open_ids = random.Random(seed), Log().spawn(1, 1), {}, []
    for now in range(10, 6000, 10):
        if len(open_ids) < rng.randint(1, 12):
            log.say(now, f"START {now} w{now % 7}")
            open_ids.append(now)
        elif (start := open_ids.pop(rng.randrange(len(open_ids)))) and rng.random() < 0.9:
            log.say(now, f"STOP {start} w{start % 7}")
            spans[start] = now
    owners = [max((start for start, end in spans.items() if start <= now < end), default=None)
              for now in range(10, 6000, 10)]
    found = report(log.stop(6000, 1).save(path))
    assert found["log"]["cpu"]["outside_windows"] == 9 + 10 * owners.count(None)
    assert {window["name"]: window["self"] for window in found["windows"]} == {
        f"w{name}": 10 * sum(1 for each in owners if each and each % 7 == name)
        for name in range(7)}


@pytest.mark.parametrize("messages, is_withheld", [
    ("(f (f )f", True), ("(f (f (f )f )f", True), ("(f (f )f )f (f (f )f", True),
    ("(f (f )f )f (f", False), ("(f )f (f (f )f (f )f", False)])
def test_recursive_window_that_lost_an_end_has_only_counts(path, messages, is_withheld):
    found = report(said(path, messages))
    window, = found["windows"]
    assert (window["count"], window["unclosed"]) == (messages.count(")"), 1)
    assert (window["metrics"]["cpu"]["total"] is None) == is_withheld
    assert ("guessed" in warning_codes(found)) == is_withheld


def test_recursion_in_a_cut_log_has_lost_no_end(path):
    log = Log().spawn(1, 1).say(10, "START:f").window(20, 30, "f").stop(40, 1)
    path.write_bytes(log.bytes()[:-len(END_MARKER)])
    assert windows(path, status=3)["f"]["metrics"]["cpu"]["total"] == 10


def test_reversed_markers_give_no_samples():
    found = report(FIGURES / "pure-reversed.eventlog")
    window, = found["windows"]
    assert (window["count"], window["unclosed"], window["unopened"]) == (0, 50, 50)
    assert (window["metrics"], window["threads"], window["self"]) == ({}, [], None)
    assert "reversed" in warning_codes(found)


def test_log_that_begins_inside_a_window_is_not_reversed(path):
    log = Log().run(1, 1).say(5, "END:a").window(10, 30, "a").say(40, "START:a").stop(50, 1)
    assert windows(log.save(path))["a"]["metrics"]["cpu"]["total"] == 20


def test_probe_is_believed_where_the_program_sets_its_counter():
    found = windows(FIGURES / "set-counter.eventlog")
    assert found["helper"]["metrics"]["alloc"]["count"] == 100
    assert found["helper"]["metrics"]["alloc"]["p50"] == pytest.approx(
        found["plain"]["metrics"]["alloc"]["p50"], rel=0.001)


@pytest.mark.parametrize("records, source", [
    ([f"{10_000_000:x}"] * 2, "counter"), (["10"] * 2, "gc_bounds"),
    ([f"{10**9:x}"] * 2, "gc_bounds"), ([f"{10_000_000:x}", "?"], "gc_bounds")], ids=str)
def test_exact_bytes_that_the_log_contradicts_are_withdrawn(path, records, source):
    log, now = Log().spawn(1, 1), 0
    for record in records:
        log.say(now + 10, "START:a")
        for now in range(now + 100, now + 1100, 100):
            log.stop(now, 1, 1).collect(now, now + 5, {0: now * 10_000}).run(now + 5, 1)
        log.say(now + 7, f"evs1a {record}").say(now + 8, "END:a")
    found = report(log.stop(now + 9, 1).collect(now + 9, now + 10, {0: now * 10_000}).save(path))
    window, = found["windows"]
    assert window["metrics"]["alloc"]["source"] == source
    assert window["metrics"]["alloc"]["total"] == pytest.approx(20_000_000, rel=0.125)
    assert ("alloc" in window["slowest"][0]["metrics"]) == (source == "counter")
    assert warning_codes(found) == (set() if source == "counter" else {"counter_set"})


def test_compilers_passes_have_exact_bytes():
    log = FIGURES / "ghc-timings.eventlog"
    found = windows(log)
    assert found["Simplifier [A]"]["metrics"]["alloc"]["total"] == 32_050_344
    assert {window["metrics"]["alloc"]["source"] for window in found.values()} == {"counter"}
    assert samples(log)[0]["alloc_bytes"] == str(17414728 - 13835544)


@pytest.mark.parametrize("name, status, advice", [
    ("figures/ghc-no-timings", 0, "-ddump-timings"),
    ("damaged/sigterm", 3, "lost in the runtime's buffers")])
def test_no_windows_names_the_likely_cause(name, status, advice):
    warning = run(DATA / f"{name}.eventlog", status=status).stderr
    assert advice in warning and "traceEventIO" not in warning


def test_advice_on_flushing_is_safe():
    advice = run(DATA / "damaged" / "header-only.eventlog", status=3).stderr
    assert "flushEventLog" in advice and "--eventlog-flush-interval" not in advice


@pytest.mark.parametrize("log, clock", [("demo", "scheduled time"),
                                        ("instrumented/probe-N2", "true CPU time")])
def test_header_names_the_clock(log, clock):
    assert f"cpu is {clock}" in run(DATA / f"{log}.eventlog").stdout.split("\n\n")[0]


def test_log_write_is_not_in_the_probes_cpu_time(path):
    log = Log().spawn(1, 1).say(10, "evs1m 9 0").say(10, "START:a").create(4100, 2)
    log.say(5010, f"evs1m {4950:x} 0").say(5010, "END:a")
    events = [data for _, data in log.streams[0]]
    path.write_bytes(header() + block(0, 0, 100, b"".join(events[:4]))
                     + block(0, 4100, 6000, b"".join(events[4:])) + END_MARKER)
    assert windows(path)["a"]["metrics"]["cpu"]["total"] == 1000
