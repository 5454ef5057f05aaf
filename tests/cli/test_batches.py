"""Where a batch of events ends, and whether a second thread reads them, changes no figure."""
import gzip
import random
import resource

import pytest

import synth
from harness import DATA, report, run, samples
from model import Program

BATCH_EVENTS = 8192
SMALL_LOG_BYTES = 1 << 20


def save(path, seed, first_step, filler_events, filler_bytes):
    """A seeded program's log, behind events that tell nothing but move the batches' ends."""
    program = Program(seed, 1500)
    while program.events[first_step][1] == "gc_end":
        first_step += 1
    program.events = [(time + 10**6, *rest) for time, *rest in program.events[first_step:]]
    log = synth.Log({999: synth.VARIABLE})
    for time in range(1, filler_events + 1):
        log.wake(time, 999_999)
    for _ in range(filler_bytes // 50_000):
        log.event(999, 10**5, bytes(50_000))
    for capability, events in sorted(program.log().streams.items()):
        log.streams.setdefault(capability, []).extend(events)
    return log.save(path, random.Random(seed), 400)


def figures(log):
    found = report(log, "--concurrent", "--allow-partial")
    return found["windows"], found["threads"], found["log"]["cpu"], samples(log, "--allow-partial")


@pytest.mark.parametrize("first_step", [0, 300], ids=["whole", "from mid-run"])
@pytest.mark.parametrize("seed", range(10))
def test_same_figures_wherever_batches_end(tmp_path, seed, first_step):
    rng = random.Random(seed)
    expected = figures(save(tmp_path / "log", seed, first_step, 0, 0))
    assert len(expected[-1]) > 20
    for filler_bytes in 0, 2 * SMALL_LOG_BYTES:
        for events_before_the_end in 1, 3, rng.randrange(4, 40), rng.randrange(40, 1000):
            filler_events = rng.choice([1, 2]) * BATCH_EVENTS - events_before_the_end
            log = save(tmp_path / "log", seed, first_step, filler_events, filler_bytes)
            assert (log.stat().st_size > SMALL_LOG_BYTES) == bool(filler_bytes)
            assert figures(log) == expected, f"{filler_events} events, {filler_bytes} bytes"


@pytest.mark.parametrize("log", [*sorted(DATA.glob("*/*flush.eventlog")),
                                 DATA / "causes" / "late.eventlog",
                                 DATA / "patched" / "workers-n2.eventlog"],
                         ids=lambda log: log.stem)
def test_real_log_is_the_same_through_a_pipe(log):
    assert report("-", input=log.read_bytes()) == report(log)


def test_second_thread_fills_all_its_batches_many_times(tmp_path):
    durations = [step * step % 9973 for step in range(200_000)]
    log = synth.one_thread(durations).save(tmp_path / "log")
    assert [int(row["cpu_ns"]) for row in samples(log)] == durations
    assert samples("-", input=log.read_bytes()) == samples(log)


def test_a_compressed_log_is_copied_in_many_pieces(tmp_path):
    log = synth.one_thread(step % 9973 for step in range(120_000)).save(tmp_path / "log")
    packed = gzip.compress(log.read_bytes(), 1)
    assert report("-", input=packed) == report(log)
    for room in log.stat().st_size // 2, log.stat().st_size - 1:
        done = run("-", input=packed, status=2,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
        assert "temporary copy" in done.stderr and not done.stdout
