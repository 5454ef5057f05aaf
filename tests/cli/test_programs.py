"""Programs that are compiled and run here, and whose truth is planted in them."""
import shutil
import struct

import pytest

from checks import assert_breakdowns_add_up
from harness import DATA, record, report, shared_program, windows

PROGRAMS = DATA / "programs"
pytestmark = pytest.mark.skipif(not shutil.which("ghc"), reason="needs ghc")


def test_planted_waits(tmp_path):
    program = shared_program(PROGRAMS / "Waits.hs", "-threaded")
    found = report(record(program, tmp_path / "log", rts=["-N1"]))
    assert_breakdowns_add_up(found)
    assert {window["name"] for window in found["windows"]} == {"stm", "io", "blackhole", "runnable"}
    for window in found["windows"]:
        assert window["breakdown"][window["name"]] > 0.9 * window["metrics"]["wall"]["total"]


@pytest.fixture
def workers():
    return shared_program(PROGRAMS / "Workers.hs", "-threaded")


@pytest.mark.parametrize("threads, jobs, size, rts", [
    (1, 3, 500000, ["-A1m"]), (4, 3, 400000, ["-N2"]), (3, 3, 100000, ["-N3", "-A64k"]),
    (4, 200, 100, ["-N2"]), (2, 4, 200000, ["-N2", "-A16m"]),
])
def test_range_holds_the_true_allocation(workers, tmp_path, threads, jobs, size, rts):
    log = record(workers, tmp_path / "log", threads, jobs, size, rts=rts)
    alloc = windows(log)["parse"]["metrics"]["alloc"]
    cells_bytes, markers_bytes = threads * jobs * size * 40, threads * jobs * 3000
    assert alloc["low"] <= cells_bytes + markers_bytes and cells_bytes <= alloc["high"]
    if threads == 1:
        assert alloc["avg"] == pytest.approx(size * 40, rel=0.06)
    if size == 100:
        assert alloc["avg"] is None


def log_writes(log):
    """The times between the blocks of capability 0."""
    data, blocks = log.read_bytes(), []
    place = data.index(b"hdredatb") + 8
    while place + 2 < len(data):
        _, start, size, end, capability = struct.unpack_from(">HQIQH", data, place)
        blocks += [(start, end)] if capability == 0 else []
        place += size
    return [(closed, opened) for (_, closed), (opened, _) in zip(blocks, blocks[1:])]


def test_slow_samples_name_the_log_writes_within_them(tmp_path):
    log = record(shared_program(PROGRAMS / "Tight.hs"), tmp_path / "log", 1000000, 1)
    window, = report(log)["windows"]
    writes = log_writes(log)
    assert window["count"] == 1000000 and window["breakdown"]["eventlog"] > 0
    for slow in window["slowest"]:
        start, end = slow["start"], slow["start"] + slow["metrics"]["wall"]
        within = sum(opened - closed for closed, opened in writes if start <= closed < end)
        # A write that begins while the thread is stopped is part of that wait.
        assert slow["breakdown"]["eventlog"] == within or (
            slow["metrics"]["wall"] - slow["metrics"]["cpu"] >= within > 0)
