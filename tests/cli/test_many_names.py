"""With thousands of names, windows are fetched ahead, and only those that are shown are sorted."""
import random
import re

import pytest

from harness import report, run
from synth import FINISHED, Log

NAMES = 5000


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """Two threads take turns at the same names. Gives the log, and each name's samples."""
    rng, log, now = random.Random(1), Log().create(1, 1).create(1, 2), 10
    samples = {f"w{number}": [] for number in range(NAMES)}
    for tid, is_last in (1, False), (2, False), (1, True), (2, True):
        log.run(now, tid)
        for name in rng.sample(list(samples), NAMES):
            length = rng.randint(1, 40)
            samples[name].append((tid, length))
            log.window(now + 1, now + 1 + length, name)
            now += 50
        log.stop(now, tid, *[FINISHED] * is_last)
    return log.save(tmp_path_factory.mktemp("names") / "log"), samples


def ranked(samples):
    return sorted(samples, key=lambda name: (-sum(length for _, length in samples[name]), name))


def test_each_window_has_its_own_samples(case):
    log, samples = case
    found = report(log)["windows"]
    assert [window["name"] for window in found] == ranked(samples)
    for window in found:
        own = samples[window["name"]]
        lengths = sorted(length for _, length in own)
        assert window["metrics"]["wall"]["p50"] == lengths[1]
        assert [each["metrics"]["cpu"] for each in window["slowest"]] == lengths[::-1]
        assert {row["tid"]: row["metrics"]["cpu"]["total"] for row in window["threads"]} == {
            tid: sum(length for writer, length in own if writer == tid) for tid in (1, 2)}


def test_text_shows_the_costliest(case):
    log, samples = case
    shown = set(re.findall(r"\bw\d+\b", run(log).stdout))
    assert 10 <= len(shown) < NAMES
    assert shown >= set(ranked(samples)[:len(shown) // 2])
