"""Memory follows what is alive, not the length of the log."""
import os
import subprocess

import pytest

import shapes
from harness import EVSTATS, windows
from synth import FINISHED, Log

THREADS = 150_000
unsanitized = pytest.mark.skipif(os.environ.get("EVSTATS_SANITIZERS", "none") != "none",
                                 reason="the sanitizers have memory of their own")


def peak_kilobytes(*args):
    # Meson's MALLOC_PERTURB_ would touch pages that evstats never does.
    done = subprocess.run(["time", "-f", "%M", EVSTATS, *args], check=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          env={**os.environ, "MALLOC_PERTURB_": "0"})
    return int(done.stderr.split()[-1])


@pytest.fixture(scope="module")
def swarm(tmp_path_factory):
    """Inside one long window, threads with labels of their own that each leak a START."""
    log = Log().spawn(1, 1).say(1, "START:main").stop(1, 1)
    for tid in range(2, THREADS + 2):
        now = 10 * tid
        log.spawn(now, tid).label(now, tid, f"client-{tid}").window(now, now + tid % 7, "request")
        log.say(now + 7, "START:leak").stop(now + 8, tid, FINISHED)
    log.run(10 * THREADS + 90, 1).say(10 * THREADS + 90, "END:main")
    return log.save(tmp_path_factory.mktemp("swarm") / "log")


@unsanitized
@pytest.mark.parametrize(
    "options",
    [
        ["--json"],
        ["--concurrent"],
        ["-f", "samples"],
        ["-f", "html"],
        ["-f", "trace"],
        ["-f", "folded"],
    ],
    ids=" ".join,
)
def test_finished_threads_fold_away(swarm, options):
    assert peak_kilobytes(*options, swarm) < 64_000


@unsanitized
def test_renamed_names_cost_nothing(tmp_path):
    log = Log().spawn(1, 1)
    for number in range(600_000):
        log.window(2 * number + 2, 2 * number + 3, f"store {number}")
    path = log.stop(2_000_000, 1, FINISHED).save(tmp_path / "log")
    assert peak_kilobytes("--rename", r"\d+=>", path) < 64_000


@unsanitized
def test_open_windows_share_their_readings_of_other_threads(tmp_path):
    assert peak_kilobytes("--concurrent", shapes.connections(4000).save(tmp_path / "log")) < 32_000


@unsanitized
def test_a_name_takes_a_kilobyte_and_a_half(tmp_path):
    log = shapes.overlapping(200_000, 0, 100_000).save(tmp_path / "log")
    assert peak_kilobytes(log) < 20_000 + 1.5 * 100_000


def test_folded_threads_are_all_counted(swarm):
    found = windows(swarm, "--concurrent", "-n", "3")
    assert found["leak"]["unclosed"] == THREADS
    assert found["request"]["threads"][-1]["thread_count"] == THREADS - 3
    assert sum(row["metrics"]["cpu"]["total"] for row in found["main"]["concurrent"]) == 8 * THREADS
