"""--every: each sample and total is in one interval, the right one, however the bytes arrive."""
import json
import random
import subprocess
from collections import Counter

import jsonschema
import pytest

from checks import assert_breakdowns_add_up, assert_statistics
from harness import DATA, EVSTATS, ROOT, report, run
from model import Program, Reading
from synth import FINISHED, Log, flushed, one_thread

SCHEMA = json.loads((ROOT / "docs/schemas/report.schema.json").read_text())
REAL_LOGS = sorted(path for folder in ("stock", "recent", "instrumented")
                   for path in (DATA / folder).glob("*.eventlog"))


def intervals(log, every, *args, **options):
    text = run("--json", "-n", "0", "--every", every, *args, log, **options).stdout
    return [json.loads(line) for line in text.splitlines()]


def spans(lines):
    return [(line["interval"]["from"], line["interval"]["to"]) for line in lines]


def sums_of(whole):
    """All that adds up, by a path. What is unknown is None."""
    log = whole["log"]
    sums = {"cpu": (log["cpu"] or {}).get("total"), "gc_sync": log["gc_sync"] or 0}
    sums.update({f"gc {key}": (log["gc"] or {}).get(key, 0) for key in ("count", "total")})
    for row in whole["threads"]:
        sums[None, row["tid"]] = row["count"]
    for window in whole["windows"]:
        name = window["name"]
        sums.update({(name, key): window[key] for key in ("count", "unclosed", "unopened")})
        if "cpu" in window["metrics"]:
            sums[name, "self"] = window["self"]
        for metric, figure in window["metrics"].items():
            if figure["source"] != "gc_bounds":
                sums[name, metric] = figure["total"]
        for cause, time in (window["breakdown"] or {}).items():
            sums[name, "wall", cause] = time
        for parent in window.get("parents", []):
            sums[name, "parent", parent["name"]] = parent["count"]
        for kind in ("threads", "concurrent"):
            for row in window.get(kind, []):
                sums[name, kind, row["tid"]] = row["count"]
    return sums


def assert_add_up(lines, whole, left_out=()):
    added, unknown = Counter(), set(left_out)
    for line in lines:
        assert_breakdowns_add_up(line)
        unknown |= {(each["name"], "concurrent") for each in line["windows"]
                    if each["count"] and each["metrics"]["wall"]["total"] is None}
        for key, value in sums_of(line).items():
            added[key] += value or 0
            if value is None and key != "cpu":
                unknown.add(key)
    expected = sums_of(whole)
    unknown |= {key for key, value in expected.items() if value is None}
    for key in {*expected, *added}:
        if not unknown & {key, key[:2], key[0]}:
            assert added[key] == expected.get(key, 0), key
    assert all(before[1] == after[0] for before, after in zip(spans(lines), spans(lines)[1:]))


@pytest.fixture(scope="module", params=range(30))
def case(request, tmp_path_factory):
    program = Program(request.param)
    path = tmp_path_factory.mktemp("model") / "model.eventlog"
    length = program.events[-1][0]
    rng = random.Random(request.param)
    path.write_bytes(flushed(program.log(), length // rng.randint(2, 20)))
    return path, Reading(program.events), length // rng.randint(2, 40)


def test_intervals_add_up_to_the_whole_report(case):
    path, reading, every = case
    whole = report(path, "--concurrent")
    # These doubts arise only when a thread ends, after its earlier intervals have been written.
    doubted = [window["name"] for window in whole["windows"] if reading.is_in_doubt(window["name"])
               or reading.is_reversed(window["name"])]
    assert_add_up(intervals(path, f"{every}ns", "--concurrent"), whole, doubted)


def test_interval_has_the_samples_that_end_in_it(case):
    path, reading, every = case
    lines = intervals(path, f"{every}ns")
    for line, (begin, end) in zip(lines, spans(lines)):
        end += line is lines[-1]
        for window in line["windows"]:
            own = [sample for sample in reading.own_samples(window["name"])
                   if begin <= sample.start + sample.wall < end]
            cpu, alloc = (window["metrics"].get(metric) for metric in ("cpu", "alloc"))
            if cpu and cpu["total"] is not None:
                assert_statistics(cpu, [sample.cpu for sample in own])
            if alloc:
                truth = sum(sample.alloc for sample in own)
                assert alloc["low"] <= truth and (alloc["high"] is None or truth <= alloc["high"])
            for sample in window["slowest"]:
                assert begin <= sample["start"] + sample["metrics"]["wall"] < end


def test_trickled_log_gives_the_lines_of_the_file(case):
    path, _, every = case
    command = [EVSTATS, "--json", "--every", f"{every}ns"]
    data, rng = path.read_bytes(), random.Random(every)
    with open(path.with_suffix(".json"), "w+b") as lines:
        with subprocess.Popen([*command, "-"], stdin=subprocess.PIPE, stdout=lines,
                              bufsize=0) as process:
            while data:
                size = rng.choice([1, 7, 100, 900])
                process.stdin.write(data[:size])
                data = data[size:]
        lines.seek(0)
        assert (process.returncode, lines.read()) == (0, subprocess.check_output([*command, path]))


@pytest.mark.parametrize("path", REAL_LOGS, ids=lambda path: path.stem)
def test_real_log_adds_up_and_fits_the_schema(path):
    whole = report(path, "--allow-partial")
    lines = intervals(path, f"{whole['log']['duration'] // 7}ns", "--allow-partial")
    assert_add_up(lines, whole)
    for line in lines:
        jsonschema.validate(line, SCHEMA)


def test_time_on_a_capability_is_cut_at_the_interval_and_open_windows_are_listed(tmp_path):
    log = Log().spawn(10, 1).label(10, 1, "worker").say(20, "START:hung").say(30, "START:long")
    log.say(250, "END:long").stop(330, 1, FINISHED)
    lines = intervals(log.save(tmp_path / "log"), "100ns")
    assert spans(lines) == [(0, 100), (100, 200), (200, 300), (300, 330)]
    assert [line["log"]["cpu"]["total"] for line in lines] == [90, 100, 100, 30]
    assert [line["open"]["count"] for line in lines] == [2, 2, 1, 0]
    assert lines[0]["open"]["longest"] == [
        {"tid": 1, "label": "worker", "name": "hung", "start": 20},
        {"tid": 1, "label": "worker", "name": "long", "start": 30}]
    assert [[(each["name"], each["count"], each["unclosed"]) for each in line["windows"]]
            for line in lines] == [[], [], [("long", 1, 0)], [("hung", 0, 1)]]


def test_self_time_that_an_open_window_may_take_is_unknown(tmp_path):
    log = Log().spawn(1, 1).say(10, "START:a").say(20, "START:b").say(50, "END:a")
    log.window(110, 120, "a").say(150, "END:b").stop(160, 1, FINISHED)
    first, second = intervals(log.save(tmp_path / "log"), "100ns")
    assert [each["self"] for each in first["windows"]] == [None]
    assert {each["name"]: each["self"] for each in second["windows"]} == {"a": 10, "b": 120}


def test_intervals_of_a_long_silence_are_joined(tmp_path):
    later = 600 * 10**9 + 500_000
    log = Log().spawn(1, 1).window(2, 3, "w").stop(4, 1).run(later, 1)
    log.window(later, later + 5, "w").stop(later + 9, 1, FINISHED)
    lines = intervals(log.save(tmp_path / "log"), "1ms")
    assert len(lines) == 1000 + 599 + 1
    assert spans(lines)[-1] == (600 * 10**9, later + 9) and lines[-1]["windows"][0]["count"] == 1


def test_log_joined_in_mid_run_begins_at_its_first_event(tmp_path):
    begin = 3600 * 10**9 + 7
    log = Log().run(begin, 1).window(begin + 1, begin + 10**9, "w").stop(begin + 10**9, 1)
    assert spans(intervals(log.save(tmp_path / "log"), "1s")) == [
        (begin, 3601 * 10**9), (3601 * 10**9, begin + 10**9)]


def test_each_run_of_a_joined_file_has_its_own_intervals(tmp_path):
    (tmp_path / "log").write_bytes(one_thread([150]).bytes() * 2)
    lines = intervals(tmp_path / "log", "100ns")
    assert spans(lines) == [(0, 100), (100, 170)] * 2
    assert [len(line["windows"]) for line in lines] == [0, 1, 0, 1]


def test_text_has_each_interval_and_then_the_whole_run(tmp_path):
    path = one_thread([4 * 10**8] * 3, "a\x1b[2Jb").save(tmp_path / "log")
    text = run("--every", "1s", path).stdout
    assert text.endswith(run(path).stdout) and "\x1b" not in text
    heading, _, row = text.splitlines()[:3]
    assert heading == "0 s to 1 s, cpu 99.9%"
    assert row.split()[1:] == ["2", "80%", "400", "ms", "400", "ms", "100%", "running"]


def test_detailed_interval_does_not_tell_of_time_in_no_window():
    text = run("-d", "--every", "10ms", DATA / "demo.eventlog").stdout
    assert text.count("cpu is scheduled time") > 2 and text.count("in no window") == 1


@pytest.mark.parametrize("args, message", [
    (["--every", "0", DATA / "demo.eventlog"], "a time above 0"),
    (["--every", "10", DATA / "demo.eventlog"], "with its unit"),
    (["--every", "1s", "-f", "samples", DATA / "demo.eventlog"], "takes no --every"),
    (["--every", "1s", "-f", "html", DATA / "demo.eventlog"], "needs -o FILE"),
    (["--every", "1s", DATA / "patched/sumloop.eventlog"], "--every needs timestamps")])
def test_refusal(args, message):
    done = run(*args, status=2)
    assert message in done.stderr and not done.stdout
