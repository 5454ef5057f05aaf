"""Ways to fool the gate: work that is cut differently, loads of a fixed time, and contention."""
import json
import random
import shutil

import jsonschema
import pytest

from harness import DATA, ROOT, run
from synth import FINISHED, Log

SCHEMA = json.loads((ROOT / "docs/schemas/compare.schema.json").read_text())
US = 1000


def compare(base, head, *options, status):
    found = json.loads(run("compare", "--json", *options, base, head, status=status).stdout)
    jsonschema.validate(found, SCHEMA)
    return found


def with_verdict(found, verdict):
    return {(each["window"], each["metric"]) for each in found["results"]
            if each["verdict"] == verdict}


@pytest.mark.parametrize("case, regression", [
    ("leak", ("handler", "unclosed")), ("hang", ("q", "unclosed")),
    ("nplus1", ("query", "alloc.total")), ("dilute", ("q", "cpu.total")),
    ("tail3", ("q", "cpu.avg")), ("onerun-lacks", ("q", "alloc.avg")),
    ("cached", None), ("same-binary", None), ("counted", None),
])
@pytest.mark.parametrize("form", ["logs", "last logs", "reports"])
def test_recorded_cases(tmp_path, case, regression, form):
    for side in "base", "head":
        (tmp_path / side).mkdir()
        logs = sorted((DATA / "gate" / case / side).iterdir())
        for log in logs[-1:] if form == "last logs" else logs:
            if form == "reports":
                run("--json", "-o", tmp_path / side / f"{log.name}.json", log)
            else:
                shutil.copy(log, tmp_path / side)
    found = compare(tmp_path / "base", tmp_path / "head", status=regression is not None)
    if regression:
        assert regression in with_verdict(found, "regressed")
        assert {window for window, _ in with_verdict(found, "regressed")} == {regression[0]}
        assert not with_verdict(found, "improved")


def test_metrics_with_their_statistics_are_judged_as_they_stand():
    case = DATA / "gate" / "cached"
    compare(case / "base", case / "head", "--metric", "cpu.p50", status=1)
    compare(case / "base", case / "head", "--metric", "cpu", status=0)
    case = DATA / "gate" / "same-binary"
    compare(case / "base", case / "head", "--metric", "alloc.avg", status=1)
    case = DATA / "gate" / "hang"
    compare(case / "base", case / "head", "--metric", "cpu.avg", status=0)
    compare(case / "base", case / "head", "--metric", "unclosed", status=1)


class Program:
    """A thread that does steps: (name, µs), (name, steps), or (None, µs) to sleep."""

    def __init__(self, rng):
        self.log, self.now, self.rng = Log().spawn(1, 1), 10, rng
        self.luck = rng.uniform(0.99, 1.01)
        self.lateness_ns = rng.randint(1, 100 * US)

    def do(self, steps):
        for name, cost in steps:
            if name is None:
                self.log.stop(self.now, 1, 11)
                self.now += round(cost * US) + self.rng.randrange(self.lateness_ns)
                self.log.run(self.now, 1)
                continue
            self.log.say(self.now, f"START:{name}")
            if isinstance(cost, list):
                self.do(cost)
            else:
                self.now += round(cost * US * self.luck * self.rng.uniform(0.9, 1.1))
            self.log.say(self.now, f"END:{name}")
        return self


def job(steps, times=40):
    return lambda program: program.do(steps * times)


def padded(steps):
    """The job, inside a run that always takes a second."""
    return lambda program: program.do(steps * 40).do([(None, 1e6 - program.now / US)])


def timed(steps, idle_ms=0):
    def drive(program):
        while program.now < 100e6:
            program.do(steps)
        return program.do([(None, idle_ms * 1000)])
    return drive


def query(times, cost=200):
    return [("query", cost)] * times


CHANGES = {
    "more calls": (job(query(1)), job(query(2)), "query"),
    "half as many again": (job(query(2)), job(query(3)), "query"),
    "more calls, mostly idle": (padded([("other", 100)] + query(1)),
                                padded([("other", 100)] + query(4)), "query"),
    "more calls of a small window": (job([("big", 9000)] + query(1, 20)),
                                     job([("big", 9000)] + query(5, 20)), "query"),
    "cut finer, and more": (job(query(1, 1000)), job(query(10, 250)), "query"),
    "cut finer, and more, mostly idle": (padded([("other", 9)] + query(1, 1000)),
                                         padded([("other", 9)] + query(10, 250)), "query"),
    "cut coarser, and more": (job(query(10, 100)), job(query(1, 2500)), "query"),
    "smaller batches, more commits": (job([("batch", 4000), ("commit", 500)]),
                                      job([("batch", 1000), ("commit", 500)] * 4), "commit"),
    "cut finer": (job(query(1, 1000)), job(query(10, 100)), None),
    "batched, and less": (job(query(10, 100)), job(query(1, 700)), None),
    "batched, and less, mostly idle": (padded(query(2, 1000)), padded(query(1, 1600)), None),
    "fewer calls": (job(query(3)), job(query(1)), None),
    "cheap calls dropped": (job(query(1, 3000) + query(9, 2)), job(query(1, 3000)), None),
    "timed, faster": (timed(query(1, 500)), timed(query(1, 200)), None),
    "timed, one part faster": (timed([("parse", 300), ("render", 250)]),
                               timed([("parse", 300), ("render", 10)]), None),
    "timed, inner part faster": (timed([("request", [("parse", 100), ("render", 400)])]),
                                 timed([("request", [("parse", 100), ("render", 50)])]), None),
    "timed, waits less": (timed([("request", [("work", 50), (None, 900)])]),
                          timed([("request", [("work", 50), (None, 100)])]), None),
    "timed, waits less outside": (timed([("work", 50), (None, 900)]),
                                  timed([("work", 50), (None, 300)]), None),
    "timed, faster, stopped by hand": (timed([("parse", 300), ("render", 250)], 20),
                                       timed([("parse", 300), ("render", 10)], 170), None),
    "timed, slower": (timed(query(1, 200)), timed(query(1, 500)), "query"),
    "timed, more calls inside": (timed([("request", [("work", 2900)] + query(1, 20))]),
                                 timed([("request", [("work", 2900)] + query(4, 20))]), "query"),
    "timed, unchanged": (timed(query(1)), timed(query(1)), None),
}


@pytest.mark.parametrize("runs", [1, 3, 5])
@pytest.mark.parametrize("name", CHANGES)
def test_more_work_fails_and_more_speed_passes(tmp_path, name, runs):
    rng = random.Random(1)
    *programs, culprit = CHANGES[name]
    for side, drive in zip(("base", "head"), programs):
        (tmp_path / side).mkdir()
        for number in range(runs):
            program = drive(Program(rng))
            program.log.stop(program.now, 1, FINISHED).save(tmp_path / side / str(number))
    found = compare(tmp_path / "base", tmp_path / "head", status=culprit is not None)
    assert {window for window, _ in with_verdict(found, "regressed")} == {culprit} - {None}


def figure(values, unit="ns", source="scheduler"):
    values = sorted(values)
    return {"unit": unit, "source": source, "count": len(values), "total": sum(values),
            "avg": sum(values) / len(values), "min": values[0], "p50": values[len(values) // 2]}


@pytest.fixture
def stored(tmp_path):
    """Writes a report of one window. Each keyword is a metric's samples."""

    def write(name, log=None, unclosed=0, **samples):
        metrics = {metric: figure(values, *(["bytes", "counter"] if "alloc" in metric else []))
                   for metric, values in samples.items()}
        count = max(map(len, samples.values()), default=0)
        (tmp_path / name).write_text(json.dumps({
            "schema": "evstats.report/1",
            "log": {"complete": True, **({"started": None} if log is None else log)},
            "windows": [{"name": "w", "count": count, "unclosed": unclosed, "metrics": metrics}]}))
        return tmp_path / name

    return write


def test_contention_shows_in_the_average_and_the_code_in_the_minimum(stored):
    def bytes_of(name, cost, retries, first):
        return stored(name, {"capabilities": 2},
                      alloc=[first or cost] + [cost] * (99 - retries) + [2 * cost] * retries)

    base = bytes_of("base", 1000, 30, None)
    compare(base, bytes_of("head", 1000, 90, None), status=0)
    found = compare(base, bytes_of("head", 1050, 5, None), status=1)
    assert with_verdict(found, "regressed") == {("w", "alloc.min")}
    base = bytes_of("base", 1000, 30, 150)
    compare(base, bytes_of("head", 1000, 40, 250), status=0)
    compare(base, bytes_of("head", 1400, 5, 550), status=1)


def test_caches_may_triple_a_tiny_window_of_parallel_threads(stored):
    def times(name, time):
        return stored(name, {"capabilities": 2}, cpu=[time] * 100)

    compare(times("base", 330), times("head", 980), status=0)
    compare(times("base", 330), times("head", 4000), status=1)
    compare(times("base", 33000), times("head", 98000), status=1)


def test_requests_under_way_at_the_end_are_no_leak(stored):
    compare(stored("base", cpu=[9] * 5000), stored("head", cpu=[9] * 4968, unclosed=32), status=0)
    compare(stored("base", cpu=[9] * 40), stored("head", cpu=[9] * 37, unclosed=3), status=0)


def test_window_that_never_closes_fails(stored):
    found = compare(stored("base", cpu=[9] * 20), stored("head", unclosed=20), "--metric", "cpu",
                    status=1)
    assert with_verdict(found, "regressed") == {("w", "unclosed")}


def test_samples_that_close_again_are_no_new_work(stored):
    found = compare(stored("base", cpu=[900] * 10, unclosed=90), stored("head", cpu=[900] * 100),
                    status=0)
    assert with_verdict(found, "improved") == {("w", "unclosed")}


@pytest.mark.parametrize("metric", ["cpu", "alloc"])
def test_work_in_children_counts(stored, metric):
    def forking(name, own, children):
        return stored(name, **{metric: [own] * 20, f"children_{metric}": [children] * 20})

    alone = stored("alone", **{metric: [1000] * 20})
    for sides in (alone, forking("moved", 100, 900)), (forking("moved", 100, 900), alone):
        result, = compare(*sides, status=0)["results"]
        assert (result["verdict"], result["head"], result["with_children"]) == (
            "unchanged", 1000, True)
    found = compare(alone, forking("more", 100, 2900), status=1)
    assert with_verdict(found, "regressed") == {("w", f"{metric}.avg")}
    compare(forking("base", 100, 900), forking("head", 100, 2900), status=1)


def test_children_whose_bytes_are_unknown_give_no_gain(stored):
    head = stored("head", alloc=[100] * 20, cpu=[100] * 20, children_cpu=[900] * 20)
    base = stored("base", alloc=[1000] * 20, cpu=[1000] * 20)
    assert not with_verdict(compare(base, head, status=0), "improved")
    compare(head, base, status=0)


def test_report_that_knows_no_children_fails_no_unchanged_program(stored):
    head = stored("head", cpu=[100] * 20, children_cpu=[900] * 20)
    found = compare(stored("old", {}, cpu=[100] * 20), head, status=0)
    assert with_verdict(found, "unchanged") == {("w", "cpu.p50"), ("w", "cpu.avg")}
    found = compare(stored("old", {}, cpu=[1000] * 20), head, status=0)
    assert not with_verdict(found, "improved")
