"""What each format shows, and that names stay text in all of them."""
import html
import json
import re
import struct
import unicodedata

import jsonschema
import pytest

from checks import folded_stacks, nested_slices
from harness import DATA, ROOT, report, run, samples, windows
from synth import FINISHED, PROCESS, Log, one_thread

STOCK = DATA / "stock"
LOGS = sorted(log for log in DATA.rglob("*.eventlog") if log.parent.name != "damaged")
FORMATS = ["text", "json", "samples", "benchmark", "html", "trace", "folded"]
ODD_NAMES = [b"\xff", b"\xfe", "\ufffdff".encode(), b"\\xff", b"\x1b[2J", "\u241b[2J".encode(),
             "\x9b2J".encode(), b"a\0b", b"a\0c", b"a;b", "a\uff1bb".encode(), b"step 1", b"",
             "\u202eevil".encode(), b"=1+1", b"'=1+1", b"@x", b"-1", b"</script><b>", b"a\rb"]


def columns(line):
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in line)


@pytest.fixture
def odd_log(tmp_path):
    log = Log()
    for tid, name in enumerate(ODD_NAMES, 1):
        log.spawn(100 * tid, tid).label(100 * tid, tid, name)
        log.window(100 * tid, 100 * tid + tid, name).stop(100 * tid + 50, tid, FINISHED)
    return log.save(tmp_path / "odd.eventlog")


@pytest.mark.parametrize("log", LOGS, ids=lambda path: path.name)
def test_text_fits_and_json_is_valid(log):
    assert max(map(columns, run("--concurrent", log).stdout.splitlines())) <= 100
    jsonschema.validate(report(log, "--concurrent", "-n", "2"),
                        json.loads((ROOT / "docs/schemas/report.schema.json").read_text()))


def test_long_and_wide_names_line_up(tmp_path):
    log = Log().spawn(1, 1).label(1, 1, "日本語" * 50)
    for place, name in enumerate(["日本語" * 50 + "1", "日本語" * 50 + "2", "plain", "é" * 200]):
        log.window(100 * place + 1, 100 * place + 11, name).window(
            100 * place + 20, 100 * place + 30, name
        )
    lines = run(log.stop(999, 1).save(tmp_path / "log")).stdout.splitlines()
    overview = [line for line in lines if re.search(r"ns  100% running$", line)]
    assert max(map(columns, lines)) <= 100
    assert len(set(overview)) == 4 and len({columns(line) for line in overview}) == 1


def test_many_windows_begin_with_an_overview(tmp_path):
    log = Log().spawn(1, 1)
    for number in range(300):
        log.window(1000 * number + 1, 1001 * number + 1, f"w{number}")
    text = run(log.save(tmp_path / "log")).stdout
    assert re.findall(r"^w(\d+) +1 ", text, re.M)[:300] == [
        str(each) for each in range(299, -1, -1)
    ]
    assert text.count("1 sample on") == 1 and len(re.findall(r"^  w\d+ +cpu ", text, re.M)) == 299
    assert run("-n", "0", tmp_path / "log").stdout.count("1 sample on") == 300


@pytest.mark.parametrize("name_bytes", [1, 20000], ids=["short", "too long to wait in memory"])
def test_long_json_tables_are_whole_and_in_order(tmp_path, name_bytes):
    log = Log()
    names = ["n" * name_bytes + str(tid) for tid in range(1, 1101)]
    for tid, name in enumerate(names, 1):
        now = 2000 * tid
        log.spawn(now, tid).window(now, now + tid, name).stop(now + tid, tid, FINISHED)
    found = report(log.save(tmp_path / "log"))
    assert [window["name"] for window in found["windows"]] == names[::-1]
    assert [row["tid"] for row in found["threads"]] == list(range(1100, 0, -1))


@pytest.mark.parametrize("options", [["-d"], *(["-f", each] for each in FORMATS)], ids=" ".join)
def test_odd_names_are_harmless_in_any_locale(odd_log, options):
    done = run(*options, odd_log, env={"LC_ALL": "C"})
    assert done.stdout == run(*options, odd_log, env={"LC_ALL": "C.UTF-8"}).stdout
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u202e]", done.stdout + done.stderr)
    assert "<b>" not in done.stdout or "html" not in options


def test_different_names_never_merge(odd_log):
    rows = samples(odd_log)
    stacks = folded_stacks(run("-f", "folded", odd_log).stdout)
    assert len(windows(odd_log)) == len({row["window"] for row in rows}) == len(ODD_NAMES)
    assert len(report(odd_log, "--by", "label")["threads"]) == len(stacks) == len(ODD_NAMES)
    assert not any(re.search(r";| [\d.]+$", stack) for stack in stacks)
    assert not any(re.match("[-+=@]", row[key]) for row in rows for key in ("window", "label"))


def test_filter_in_the_c_locale():
    found = windows(STOCK / "messy.eventlog", "--window", "résumé*", env={"LC_ALL": "C"})
    assert list(found) == ["résumé 日本語"]


@pytest.mark.parametrize("options, words", [(["--window", "jobs"], '"job", "parse", "render"'),
                                            (["--thread", "nobody"], "worker-1"),
                                            (["--from", "9s"], "has 2700 in 0.16")])
def test_filter_that_matches_nothing_says_what_there_is(options, words):
    assert words in run(*options, STOCK / "workers-N4.eventlog").stderr


def test_thread_filter_takes_ids():
    assert {row["label"] for row in samples(STOCK / "workers-N4.eventlog", "--thread", "8")} == {
        "worker-1"}


def test_csv_keeps_names_whole():
    assert [row["window"] for row in samples(STOCK / "edge-unicode.eventlog")] == [
        "größe-λ-日本", 'a"b\\c\nd']


def test_benchmark_format():
    found = json.loads(run("-f", "benchmark", STOCK / "sums.eventlog").stdout)
    values = {each["name"]: (each["value"], each["unit"]) for each in found}
    assert values["sum cpu.p50"] == (5909, "ns") and values["sum wall.avg"] == (7419.88, "ns")
    assert len(values) == 8


def test_trace_has_a_slice_per_sample_on_named_lanes():
    slices = nested_slices(run("-f", "trace", STOCK / "messy.eventlog").stdout)
    lanes = {each["name"]: each["lane"] for each in slices}
    assert len(slices) == len(samples(STOCK / "messy.eventlog")) == 19
    assert (lanes["a"], lanes["b"]) == ("last-label", "first-label, crossing 1")
    assert lanes["handoff"].startswith("handed off")


def test_trace_obeys_the_filters():
    log, options = STOCK / "workers-N4.eventlog", ["--from", "20ms", "--to", "30ms"]
    text = run("-f", "trace", *options, log).stdout
    assert len(nested_slices(text)) == len(samples(log, *options)) > 0
    assert all(
        15000 < each["ts"] < 30000 for each in json.loads(text)["traceEvents"] if "ts" in each
    )


def test_folded_adds_up_to_the_outermost_windows():
    stacks = folded_stacks(run("-f", "folded", STOCK / "workers-N4.eventlog").stdout)
    assert set(stacks) == {"job", "job;parse", "job;render"}
    assert (
        sum(stacks.values())
        == windows(STOCK / "workers-N4.eventlog")["job"]["metrics"]["cpu"]["total"]
    )


def test_page_does_not_grow_with_the_samples(tmp_path):
    few, many = (len(run("-f", "html", one_thread([1000 + step % 997 for step in range(count)])
                         .save(tmp_path / "log")).stdout) for count in (2000, 200000))
    assert many < 1.5 * few


def test_page_plots_a_costly_window_that_comes_late(tmp_path):
    log = Log().spawn(1, 1)
    for number in range(1, 1500):
        log.window(10 * number, 10 * number + 1, f"w{number}")
    log.window(20000, 30000, "late").window(40000, 60000, "late")
    assert run("-f", "html", log.save(tmp_path / "log")).stdout.count("<svg") == 2


@pytest.mark.parametrize("options", [["-d"], *(["-f", each] for each in FORMATS if each != "json")],
                         ids=" ".join)
def test_filters_are_said_and_spoil_no_data(options):
    filters = ["--window", "job*", "--thread", "w*", "--from", "2.5ms", "--to", "1s",
               "--rename", "x=>y", "--relabel", "y=>z"]
    done = run(*options, *filters, STOCK / "workers-N4.eventlog")
    is_for_people = options[-1] in ("-d", "text", "html")
    said, silent = (done.stdout, done.stderr) if is_for_people else (done.stderr, done.stdout)
    assert " ".join(filters) in " ".join(html.unescape(said).replace("'", "").split())
    plain = run(*options, STOCK / "workers-N4.eventlog")
    assert "iltered" not in silent + plain.stdout + plain.stderr


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_compare_says_the_filters_of_stored_reports(tmp_path, form):
    for name in "workers-N4", "workers-long":
        run("--json", "--from", "2ms", "-o", tmp_path / name, STOCK / f"{name}.eventlog")
    assert "--from 2ms --window 'job'" in run(
        "compare", "-f", form, "--window", "job", "--threshold", "1000000",
        tmp_path / "workers-N4", tmp_path / "workers-long").stdout


def test_json_says_when_the_run_began(tmp_path):
    log = Log({43: 16})
    log.event(43, 500_000, struct.pack(">IQI", 1, 1_700_000_000, 2_500_000), PROCESS)
    assert report(log.spawn(1, 1).save(tmp_path / "log"))["log"]["started"] == (
        "2023-11-14T22:13:20.002000Z")
    assert report(one_thread([5]).save(tmp_path / "log"))["log"]["started"] is None
