"""What the report says of a log without markers."""
import re

from harness import DATA, report, run
from synth import DELAY, FINISHED, HEAP_FULL, STM, Log


def rows(log, *options, **more):
    """The cells of the tables before the one of single threads, by their first."""
    text = run(*options, log, **more).stdout.split("Threads over")[0]
    return {cells[0]: cells[1:] for line in text.splitlines() if (cells := re.split("  +", line))}


def labelled(labels):
    """A thread for each label, which runs for 100 ns and sleeps for 300."""
    log = Log()
    for tid, label in enumerate(labels, 1):
        now = 1000 * tid
        log.spawn(now, tid).label(now, tid, label).stop(now + 60, tid, DELAY)
        log.run(now + 360, tid).stop(now + 400, tid, FINISHED)
    return log


def test_pauses_and_bytes(tmp_path):
    log = Log().create(1, 1)
    for number in range(1, 201):
        now = 1000 * number
        log.run(now, 1).stop(now + 10, 1, HEAP_FULL)
        log.collect(now + 10, now + 10 + number, {0: 5000 * number})
    found = rows(log.save(tmp_path / "log"))
    assert found["allocated"] == ["1.00 MB"] and found["cpu"] == ["2.00 µs"]
    assert found["GC pauses"] == ["20.1 µs", "200", "100 ns", "198 ns", "200 ns"]


def test_real_log_agrees_with_json():
    log = DATA / "recent/pandoc-ghc-9.6.6-N2.eventlog"
    found, totals = rows(log), report(log)["log"]
    assert int(found["GC pauses"][1]) == totals["gc"]["count"]
    assert found["GC pauses"][0] == f"{(totals['gc']['total'] + totals['gc_sync']) / 1e6:.0f} ms"
    assert found["(no label)"][1] == f"{totals['cpu']['total'] / 1e6:.0f} ms"


def test_threads_add_up_by_their_last_label(tmp_path):
    log = labelled(["worker-1", "worker-2", "worker-1"])
    log.spawn(9000, 9).label(9000, 9, "early").stop(9010, 9, STM).wake(9310, 9).run(9410, 9)
    log.label(9410, 9, "worker-2").stop(9420, 9, STM)
    found = rows(log.save(tmp_path / "log"))
    assert found["worker-1"] == ["2", "200 ns", "600 ns", "100% sleep"]
    assert found["worker-2"] == ["2", "120 ns", "700 ns", "43% stm, 43% sleep, 14% runnable"]
    assert "early" not in found
    assert "worker-2" not in rows(tmp_path / "log", "--thread", "worker-1")


def test_label_per_connection_is_one_row(tmp_path):
    log = labelled([f"client 10.0.0.1:{50000 + number}" for number in range(5000)] + ["late"])
    found = rows(log.save(tmp_path / "log"))
    assert found["client 10.0.0.1:*"] == ["5,000", "500 µs", "1.50 ms", "100% sleep"]
    assert found["late"][0] == "1"


def test_labels_past_the_limits_keep_the_totals(tmp_path):
    letters = str.maketrans("0123456789", "abcdefghij")
    log = labelled([str(number).translate(letters) for number in range(5000)]).save(
        tmp_path / "log")
    assert rows(log, "-n", "3")["(others)"][:2] == ["4,997", "500 µs"]
    assert rows(log, "-n", "0")["(others)"][0] == "2,952"


def test_cut_log_has_no_totals(tmp_path):
    data = (DATA / "recent/pandoc-ghc-9.6.6-N2.eventlog").read_bytes()
    (tmp_path / "log").write_bytes(data[:-2])
    found = rows(tmp_path / "log", status=3)
    assert "(no label)" in found and not {"GC pauses", "allocated", "cpu"} & found.keys()


def test_log_with_windows_has_none_of_it():
    assert "GC pauses" not in run(DATA / "demo.eventlog").stdout
