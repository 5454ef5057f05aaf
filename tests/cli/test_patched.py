"""Logs of the patched GHC: hperf's figures where it has them, the program's meaning elsewhere."""
import re
from collections import Counter

import pytest

from checks import folded_stacks, warning_codes
from harness import DATA, report, run, samples, windows

PATCHED = DATA / "patched"


def counts(name):
    return {window["name"]: (window["count"], window["unclosed"], window["unopened"])
            for window in report(PATCHED / f"{name}.eventlog")["windows"]}


def total(row, metric):
    return row["metrics"][metric]["total"]


def hperf_summaries(name):
    """By (owner, window): the lines above the table, and (count, cpu, alloc) by thread."""
    text = (PATCHED / f"{name}.hperf.txt").read_text().replace(",", "").split("Detailed Stats")[0]
    for part in text.split("Window [")[1:]:
        owner, window = re.match(r"(\d+):(.*)\] thread", part).groups()
        rows = re.findall(r"^ *(\d+) .* (\d+) +(\d+) +(\d+)$", part, re.M)
        yield (int(owner), window, {key: int(value) for key, value in
                                    re.findall(r"^(\w+): ?(-?\d+)", part, re.M)},
               {int(tid): tuple(map(int, numbers)) for tid, *numbers in rows})


@pytest.mark.parametrize("name", ["sumloop", "workers", "foreign", "foreign-n1"])
def test_process_lines_equal_hperfs(name):
    found = windows(PATCHED / f"{name}.eventlog")
    for owner, window, lines, _ in hperf_summaries(name):
        row = next(row for row in found[window]["threads"] if row["tid"] == owner)
        assert [total(row, metric) for metric in
                ("process_cpu", "process_user", "process_system", "gc_cpu", "rts_cpu")] == [
            lines[key] for key in ("ProcessCPUTime", "ProcessUserCPUTime", "ProcessSystemCPUTime",
                                   "GcCPUTime", "RtsCPUTime")]


@pytest.mark.parametrize("name", ["workers", "foreign", "foreign-n1"])
def test_concurrent_rows_equal_hperfs(name):
    for owner, window, _, rows in hperf_summaries(name):
        found = windows(PATCHED / f"{name}.eventlog", "--concurrent", "--thread", owner)[window]
        del rows[owner]
        assert {row["tid"]: (row["count"], total(row, "cpu"), total(row, "alloc"))
                for row in found["concurrent"]} == rows


def test_detailed_rows_equal_hperfs():
    ours = {
        tuple(line.split()) for line in run("-d", PATCHED / "sumloop.eventlog").stdout.split("\n")
    }
    theirs = (PATCHED / "sumloop.hperf.txt").read_text().split("Detailed Stats")[1]
    lines = re.findall(r"^ *(?:\d+ |tid |Grand).*", theirs, re.M)
    assert len(lines) == 20 and all(tuple(line.split()) in ours for line in lines)


@pytest.mark.parametrize("name, expected", [
    ("recursive", {"rec": (3, 0, 0)}),
    ("skipend", {"main": (1, 0, 0), "job": (3, 1, 0)}),
    ("skiplast", {"main": (1, 0, 0), "job": (3, 1, 0)}),
    ("strayend", {"a": (1, 0, 0), "never": (0, 0, 1)}),
    ("neverend", {"a": (1, 0, 0), "open": (0, 1, 0)}),
    ("plainmsg", {"a": (1, 0, 0), "b": (1, 0, 0)}),
    ("names", {"a:b c": (1, 0, 0), "": (1, 0, 0), "naïve": (1, 0, 0)}),
    ("userforeign", {"foreign": (1, 0, 0)}),
    ("workers-n2", {"all": (1, 0, 0), "request": (24, 0, 0), "parse": (24, 0, 0),
                    "reply": (24, 0, 0)}),
])
def test_pairs_are_those_of_the_program(name, expected):
    assert counts(name) == expected


def test_recursion_nests():
    inner, middle, outer = (
        int(row["alloc_bytes"]) for row in samples(PATCHED / "recursive.eventlog")
    )
    assert inner < middle < outer
    stacks = folded_stacks(run("-f", "folded", PATCHED / "recursive.eventlog").stdout)
    assert list(stacks) == ["rec", "rec;rec", "rec;rec;rec"]
    assert (
        sum(stacks.values())
        == windows(PATCHED / "recursive.eventlog")["rec"]["metrics"]["cpu"]["max"]
    )


def test_relabelling():
    log = PATCHED / "relabel.eventlog"
    assert [(row["window"], row["label"]) for row in samples(log)] == [
        ("a", "first"),
        ("b", "second"),
    ]
    assert windows(log)["a"]["threads"][0]["label"] == "second"


def test_callback_does_not_make_time_run_backwards():
    found = report(PATCHED / "callback.eventlog")
    sort, = found["windows"]
    assert total(sort, "cpu") == (285448 - 282033) + (6500 - 4437) + (10145 - 6500)
    assert total(sort, "alloc") == (9448 - 9248) + (10440 - 9448)
    assert warning_codes(found) == {"untimed_calls"}


def test_perform_gc_is_not_charged_to_the_caller():
    found = windows(PATCHED / "performgc.eventlog")["gc"]
    assert total(found, "cpu") == (762995 - 50105) + (45638 - 3855)
    assert total(found, "alloc") == (366448 - 5176) + (1569288 - 399216)


@pytest.mark.parametrize("name", ["pinned-n2", "workers-n2"])
def test_two_capabilities(name):
    found = windows(PATCHED / f"{name}.eventlog", "--concurrent")
    used = Counter({row["label"]: total(row, "alloc") for row in found["all"]["concurrent"]})
    for row in found["request"]["threads"]:
        assert row["count"] == 6
        assert used[row["label"]] == pytest.approx(total(row, "alloc"), rel=0.01)


def test_base_200_reads_like_base_300(tmp_path):
    data = bytearray((PATCHED / "sumloop.eventlog").read_bytes())
    sizes, place = {}, 8

    def number(at):
        return int.from_bytes(data[at:at + 2], "big")

    def renumber(at):
        id_ = number(at)
        data[at:at + 2] = (id_ - 100 if id_ >= 300 else id_ + 200 * (id_ >= 200)).to_bytes(2, "big")

    while data[place:place + 4] == b"etb\0":
        sizes[number(place + 4)] = number(place + 6)
        renumber(place + 4)
        place += 20 + number(place + 10)
    place += 12
    while (id_ := number(place)) != 0xFFFF:
        renumber(place + 16 if id_ in (19, 58) else place)
        place += 12 + number(place + 10) if sizes[id_] == 0xFFFF else 10 + sizes[id_]
    (tmp_path / "200.eventlog").write_bytes(data)
    assert report(tmp_path / "200.eventlog") == report(PATCHED / "sumloop.eventlog")


def test_cut_log_has_only_samples_of_the_whole(tmp_path):
    data = (PATCHED / "workers-n2.eventlog").read_bytes()
    whole = samples(PATCHED / "workers-n2.eventlog")
    orphaned = [{**row, "parent": ""} for row in whole]
    for size in range(5000, len(data), 1777):
        (tmp_path / "cut").write_bytes(data[:size])
        found = samples(tmp_path / "cut", status=3)
        # A sample has no parent if the START around it was lost.
        assert all(row in whole or row in orphaned for row in found if row["label"])
    assert len(found) > 60


@pytest.mark.parametrize("options", [["--from", "1ms"], ["--to", "1s"], ["-f", "trace"]])
def test_options_that_need_time_are_refused(options):
    done = run(*options, PATCHED / "workers.eventlog", status=2)
    assert "needs timestamps" in done.stderr and not done.stdout
