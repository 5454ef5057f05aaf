"""Very many windows are open at once: the values stay right, or there is a refusal."""
import collections
import random

import pytest

import shapes
from checks import folded_stacks
from harness import run, windows
from synth import FINISHED, Log


def test_concurrent_rows_of_many_connections():
    count = 300
    found = windows("-", "--concurrent", input=shapes.connections(count).bytes())
    assert len(found["conn"]["concurrent"]) == count
    for row in found["conn"]["concurrent"]:
        # Older windows see only a thread's first slice, and newer ones only its second.
        older, newer = row["tid"] - 1, count - row["tid"]
        assert row["count"] == count - 1
        assert row["metrics"]["cpu"]["total"] == 20 * older + 30 * newer


def test_threads_that_are_set_aside_count_in_each_open_window():
    log, count = Log().spawn(1, 1), 10_000
    for tid in range(2, count + 2):
        now = 100 * tid
        if tid in (2, 1002, 9002):
            log.say(now, f"START:from{tid}")
        log.stop(now + 1, 1).spawn(now + 2, tid).stop(now + 9, tid, FINISHED).run(now + 10, 1)
    for name in "from1002", "from9002", "from2":
        log.say(200 * count, f"END:{name}")
    for name, window in windows("-", "--concurrent", input=log.bytes()).items():
        assert {row["tid"]: row["metrics"]["cpu"]["total"] for row in window["concurrent"]} == {
            tid: 7 for tid in range(int(name[4:]), count + 2)}


def test_too_many_pairs_are_refused():
    done = run("--concurrent", "-", input=shapes.connections(21_000).bytes(), status=2)
    assert "limit of 200000000 pairs" in done.stderr and not done.stdout


@pytest.mark.parametrize("in_flight, names", [(3, 2), (40, 3), (300, 1), (600, 2)])
@pytest.mark.parametrize("is_oldest_first", [True, False])
def test_stacks_of_windows_that_cross(in_flight, names, is_oldest_first):
    rng, markers, stack, expected = random.Random(in_flight), [], [], collections.Counter()
    for number in range(2000 + in_flight):
        steps = ["START"] * (number < 2000) + ["STOP"] * (number >= in_flight)
        for step in steps:
            if step == "START":
                stack.append(window := (number, f"j{number % names}"))
            else:
                window = stack.pop(0 if is_oldest_first else rng.randrange(len(stack)))
            markers.append(f"{step} {window[0]} {window[1]}")
            expected[";".join(name for _, name in stack[:512])] += 10
    del expected[""]
    log = shapes.one_thread_saying(markers).bytes()
    assert folded_stacks(run("-f", "folded", "-", input=log).stdout) == expected


def test_too_many_stacks_are_refused():
    done = run("-f", "folded", "-", input=shapes.overlapping(17_000, 500, 17_000).bytes(), status=2)
    assert "limit of 8000000 distinct stacks" in done.stderr and not done.stdout
