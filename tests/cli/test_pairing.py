"""Spellings, pairing rules and waits, on logs small enough to work out by eye."""
import struct

import pytest

from checks import assert_statistics, warning_codes
from harness import report, run, samples, windows
from synth import FINISHED, FOREIGN, MVAR, PROCESS, Log, block, header, one_thread


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.eventlog"


def said(path, *messages, channel=19):
    log = Log().spawn(1, 1)
    for place, message in enumerate(messages):
        log.say(10 * (place + 1), message, channel=channel)
    return log.stop(1000, 1).save(path)


def walls(log, *options):
    return [(row["window"], row["wall_ns"]) for row in samples(log, *options)]


@pytest.mark.parametrize("start, end, name", [
    ("START:a:1 ", "END: a:1", "a:1"),
    ("START:7 a", "STOP:7 a", "7 a"),
    ("START a", "END a", "a"),
    ("START 7 a b", "STOP 7 a b", "a b"),
    ("START 7", "STOP 7", "7"),
    ("START:a\r\n", "END:a", "a"),
    ("GHC:started: Parser [M]", "GHC:finished: Parser [M]", "Parser [M]"),
    ("ot2 begin span 18446744073709551615 a b", "ot2 end span 18446744073709551615", "a b"),
    ("START:" + "x" * 60000, "END:" + "x" * 60000, "x" * 60000),
], ids=range(9))
def test_spellings(path, start, end, name):
    assert walls(said(path, start, "noise", end, start, end)) == [(name, "20"), (name, "10")]


def test_binary_spans(path):
    begin, end = (b"OT\3" + struct.pack("<BQ", kind, 258) for kind in (1, 2))
    assert walls(said(path, begin + b"hover", b"START:no", end, channel=181)) == [("hover", "20")]


def test_own_prefixes_replace_the_usual(path):
    log = said(path, "go a", "START:b", "go on a", "END:b")
    assert walls(log, "--start", "go", "--end", "go on") == [("a", "20")]


@pytest.mark.parametrize("channels", [(19, 58), (58, 19)])
def test_repeat_on_the_other_channel_counts_once(path, channels):
    log = Log().spawn(1, 1)
    for time, text in (10, "START:a"), (50, "END:a"):
        log.say(time, text, channel=channels[0]).say(time + 1, text, channel=channels[1])
    found = windows(log.stop(99, 1).save(path))["a"]
    assert (found["count"], found["unclosed"], found["unopened"]) == (1, 0, 0)
    assert found["metrics"]["wall"]["total"] == 40


def test_messages_without_windows_are_shown(path):
    done = run(said(path, "Starting fib 3", "Finished fib 3"))
    assert '"Starting fib 3", "Finished fib 3"' in done.stderr and "--start" in done.stderr


def test_several_handoffs_at_once_give_only_the_total(path):
    log = Log().spawn(1, 1).say(10, "START:a").say(20, "START:a").stop(30, 1, FINISHED)
    for tid, time in (2, 100), (3, 300):
        log.spawn(time, tid).say(time, "END:a").stop(time, tid, FINISHED)
    wall = windows(log.save(path))["a"]["metrics"]["wall"]
    assert (wall["count"], wall["total"], wall["min"], wall["p50"]) == (2, 370, None, None)
    assert walls(path) == [("a", ""), ("a", "")]
    assert windows(path, "--to", "15ns")["a"]["metrics"]["wall"]["total"] is None


def test_the_first_handoffs_take_the_oldest_starts_of_any_thread(path):
    log = Log()
    for time, tid, status in (10, 3, MVAR), (20, 1, FINISHED), (30, 2, MVAR), (40, 4, FINISHED):
        log.spawn(time, tid).say(time, "START:a").stop(time, tid, status)
    for tid in range(5, 9):
        log.spawn(100 * tid, tid).say(100 * tid, "END:a").stop(100 * tid, tid, FINISHED)
    assert [row["tid"] for row in samples(log.save(path))] == ["3", "1", "2", "4"]


def test_no_handoff_to_a_thread_from_before_the_log(path):
    log = Log().spawn(1, 1).say(10, "START:a").stop(30, 1).run(40, 2).say(50, "END:a").stop(60, 2)
    found = windows(log.save(path))["a"]
    assert (found["count"], found["unclosed"], found["unopened"]) == (0, 1, 1)


def test_finished_threads_keep_their_newest_starts(path):
    log = Log()
    for tid in range(1, 65539):
        log.spawn(tid, tid).say(tid, f"START {tid} a").stop(tid, tid, FINISHED)
    log.spawn(70000, 70000).say(70000, "STOP 2 a").say(70000, "STOP 3 a").stop(70000, 70000)
    assert [row["tid"] for row in samples(log.save(path))] == ["3"]


def test_labels_stay_with_their_threads_where_two_capabilities_take_turns(path):
    log, labels = Log(), {}
    for tid in range(1, 6000):
        time, on, labels[str(tid)] = 5 * tid, tid % 2, f"{tid}-" * (1 + tid % 90)
        log.spawn(time, tid, on).label(time + 2, tid, labels[str(tid)], on)
        log.window(time + 4, time + 6, "a", on).stop(time + 8, tid, FINISHED, on)
    assert {row["tid"]: row["label"] for row in samples(log.save(path))} == labels


def test_events_after_a_threads_finish_are_ignored(path):
    log = (
        Log()
        .spawn(1, 1)
        .stop(11, 1, FINISHED)
        .label(12, 1, "late")
        .run(20, 1)
        .stop(90, 1, FINISHED)
    )
    assert [(row["label"], row["metrics"]["cpu"]["total"])
            for row in report(log.save(path))["threads"]] == [(None, 10)]


def test_log_joined_amid_a_slice(path):
    log = Log().window(10, 30, "a").stop(40, 9).run(50, 9).stop(55, 9)
    assert [(row["tid"], row["cpu_ns"]) for row in samples(log.save(path))] == [("9", "20")]
    assert report(path)["threads"][0]["metrics"]["cpu"]["total"] == 5


@pytest.mark.parametrize("waker, cause", [("TimerManager", "sleep"), ("IOManager on cap 0", "io"),
                                          ("worker", "mvar")])
def test_waker_tells_the_cause(path, waker, cause):
    log = Log().spawn(1, 1).say(10, "START:a").stop(20, 1, MVAR)
    log.spawn(30, 2).label(30, 2, waker).wake(120, 1).wake(130, 1).stop(140, 2)
    log.run(150, 1).say(155, "END:a").stop(160, 1)
    breakdown = windows(log.save(path))["a"]["breakdown"]
    assert (breakdown[cause], breakdown["runnable"], breakdown["running"]) == (100, 30, 15)


def test_collection_long_after_a_foreign_call_is_not_the_callers(path):
    log = Log().spawn(1, 1).say(10, "START:a").stop(20, 1, FOREIGN)
    log.collect(30, 80, {0: 0}).collect(200_000_000, 200_000_900, {0: 0})
    log.run(300_000_000, 1).say(300_000_000, "END:a")
    assert windows(log.save(path))["a"]["breakdown"]["gc"] == 50


def test_nonmoving_sync_is_gc(path):
    log = Log().spawn(1, 1).say(10, "START:a").stop(20, 1).run(100, 1).say(100, "END:a")
    for id_, time in (202, 30), (202, 35), (203, 80), (203, 90):
        log.event(id_, time, on=PROCESS)
    assert windows(log.save(path))["a"]["breakdown"]["gc"] == 60


def test_gap_between_blocks_is_a_log_write(path):
    events = [data for _, data in one_thread([5000]).streams[0]]
    path.write_bytes(header() + block(0, 0, 100, b"".join(events[:3]))
                     + block(0, 4100, 6000, b"".join(events[3:])) + b"\xff\xff")
    found = windows(path)["w"]
    assert (found["breakdown"]["eventlog"], found["breakdown"]["running"]) == (4000, 1000)
    assert found["metrics"]["cpu"]["total"] == found["self"] == 1000
    assert report(path)["threads"][0]["metrics"]["cpu"]["total"] == 1019


@pytest.mark.parametrize("durations", [
    [10**15 + step for step in (0, 1, 2, 3)],
    [0] * 3,
    [1000 + step * step % 977 for step in range(5000)] + [10**10, 10**6],
], ids=["large and nearly equal", "zero", "many"])
def test_statistics(path, durations):
    assert_statistics(windows(one_thread(durations).save(path))["w"]["metrics"]["cpu"], durations)


def test_interval_that_never_closes_has_no_upper_bound(path):
    log = (
        Log().spawn(1, 1).stop(2, 1).collect(3, 4, {0: 999}).run(5, 1).window(6, 7, "a").stop(8, 1)
    )
    assert windows(log.save(path))["a"]["metrics"]["alloc"]["high"] is None


def test_threads_that_share_intervals_still_give_a_tight_total(path):
    log = Log()
    for epoch in range(40):
        for tid in 1, 2:
            now = 100 * epoch + 10 * tid
            (log.run if epoch else log.spawn)(now, tid)
            if epoch in (0, 39):
                log.say(now, "END:a" if epoch else "START:a")
            log.stop(now + 5, tid)
        log.collect(100 * epoch + 50, 100 * epoch + 60, {0: 10**6 * (epoch + 1)})
    found = windows(log.save(path))["a"]
    alloc = found["metrics"]["alloc"]
    assert (alloc["low"], alloc["high"]) == (38 * 10**6 - 4096, 40 * 10**6 + 4096)
    assert (alloc["total"], alloc["max"]) == (39 * 10**6, None)
    assert found["threads"][0]["metrics"]["alloc"]["total"] is None


def test_exact_bytes_do_not_mix_with_ranges(path):
    log = Log().spawn(1, 1).say(10, "START:a").say(19, "evs1a 400").say(20, "END:a")
    log.window(30, 40, "a").stop(50, 1).collect(60, 70, {0: 10**6})
    found = report(log.save(path))
    alloc = found["windows"][0]["metrics"]["alloc"]
    assert (alloc["source"], alloc["count"], alloc["total"]) == ("counter", 1, 0x400)
    assert not warning_codes(found)


def test_probe_figure_that_is_unknown_is_left_out(path):
    log = Log().spawn(1, 1).say(2, "evs1n page_faults")
    for time, usage in (10, "evs1m 64 ? 3"), (50, "evs1m c8 20 4"):
        log.say(time, "evs1m 1 1 1").say(time, "START:a").say(time + 9, usage).say(
            time + 9, "END:a"
        )
    rows = samples(log.say(70, "evs1s 1 1 1").stop(70, 1).save(path))
    assert [(row["cpu_ns"], row["alloc_bytes"], row["page_faults"]) for row in rows] == [
        ("100", "", "3"), ("200", "32", "4")]
    assert list(report(path)["threads"][0]["metrics"]) == ["cpu", "page_faults"]


def test_start_that_an_exception_left_open_is_not_the_parent_of_later_requests(path):
    log = said(path, "START:request", "START:query", "START:row", "END:row", "END:request",
               "START:request", "START:query", "END:query", "END:request")
    assert [(row["window"], row["parent"]) for row in samples(log)] == [
        ("row", "query"), ("request", ""), ("query", "request"), ("request", "")]
