"""Work that a window hands to the threads that it forks."""
import pytest

from harness import DATA, run, windows
from synth import END_MARKER, FINISHED, MVAR, Log


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.eventlog"


def test_children_do_the_work_of_concurrently():
    found = windows(DATA / "causes" / "children.eventlog")
    direct, forking = found["direct"]["metrics"], found["concurrently"]["metrics"]
    assert forking["cpu"]["avg"] < 50_000 and "children_cpu" not in direct
    assert forking["children_cpu"]["avg"] == pytest.approx(direct["cpu"]["avg"], rel=0.25)


def probed(child_stops_at):
    log = Log().spawn(1, 1).say(10, "evs1m 1 0").say(10, "START:a").create(11, 2)
    log.migrate(12, 2, 1).say(13, "evs1s 2 0").stop(13, 1, MVAR)
    log.run(20, 2, on=1).say(50, "evs1m a 100", on=1).say(50, "hello", on=1)
    log.say(child_stops_at, "evs1s 14 200", on=1).stop(child_stops_at, 2, FINISHED, on=1)
    return log.run(90, 1).say(100, "evs1m 3 0").say(100, "END:a").stop(100, 1)


def test_probe_gives_the_childrens_true_time_and_bytes(path):
    metrics = windows(probed(80).save(path))["a"]["metrics"]
    assert (metrics["children_cpu"]["total"], metrics["children_cpu"]["source"]) == (30, "counter")
    assert metrics["children_alloc"]["total"] == 0x300


def test_child_that_still_runs_has_no_exact_bytes(path):
    metrics = windows(probed(500).save(path))["a"]["metrics"]
    assert metrics["children_cpu"]["total"] == 10 + 50 and "children_alloc" not in metrics


def test_child_whose_events_are_lost_gives_no_figure(path):
    log = Log().spawn(1, 1).say(10, "START:a").create(11, 2).migrate(12, 2, 1).say(99, "END:a")
    path.write_bytes(log.stop(100, 1).run(20, 2, on=1).bytes()[:-len(END_MARKER)])
    assert list(windows(path, status=3)["a"]["metrics"]) == ["wall", "cpu"]


def test_long_chain_of_threads_that_wait_for_each_other(path):
    log, count = Log().create(1, 1), 50_000
    for tid in range(1, count + 1):
        log.run(10 * tid, tid).say(10 * tid, "START:a").create(10 * tid, tid + 1)
        log.stop(10 * tid + 1, tid, MVAR)
    for now, tid in enumerate(range(count, 0, -1), 10 * count + 10):
        log.run(now, tid).say(now, "END:a").stop(now, tid, FINISHED)
    assert windows(log.save(path))["a"]["metrics"]["children_cpu"]["total"] == sum(range(count))


def test_moving_work_into_a_child_is_no_gain(tmp_path):
    base = Log().spawn(1, 1)
    head = Log().spawn(1, 1)
    for tid, now in enumerate(range(10_000, 10_000_000, 100_000), 2):
        base.window(now, now + 10_000, "a")
        head.say(now, "START:a").create(now, tid).stop(now + 10, 1, MVAR).run(now + 10, tid)
        head.stop(now + 50_000, tid, FINISHED).run(now + 50_000, 1).say(now + 50_000, "END:a")
    run("compare", "--metric", "cpu", base.save(tmp_path / "base"), head.save(tmp_path / "head"),
        status=1)


def test_csv_is_another_name_for_samples():
    text = run("-f", "csv", DATA / "demo.eventlog").stdout
    assert text == run("-f", "samples", DATA / "demo.eventlog").stdout
    assert text.startswith("window,tid,label,start_ns,wall_ns,cpu_ns,alloc_bytes,parent,id,running")
