"""The gate's rules, on reports whose figures are chosen."""
import json
import random
import shutil
import subprocess

import jsonschema
import pytest

from harness import DATA, EVSTATS, ROOT, run
from synth import one_thread

SCHEMA = json.loads((ROOT / "docs/schemas/compare.schema.json").read_text())
LOG = DATA / "stock" / "workers-N1.eventlog"


def window(name, time=1000, alloc=None, source="scheduler", count=10, gc=0):
    def figure(value, unit, source):
        return {"unit": unit, "source": source, "count": count, "total": value * count,
                "avg": value, "p50": value, "p99": 2 * value}

    metrics = {"cpu": figure(time, "ns", source), "wall": figure(time + gc, "ns", "timestamps")}
    if alloc is not None:
        metrics["alloc"] = figure(alloc, "bytes", "counter")
    return {"name": name, "count": count, "metrics": metrics,
            "breakdown": {"running": time * count, "gc": gc * count}}


@pytest.fixture
def compare(tmp_path):
    """Each side is a list of runs; a run is a list of windows, or the time of its one window."""

    def call(base, head, *options, status):
        for side, runs in ("base", base), ("head", head):
            shutil.rmtree(tmp_path / side, ignore_errors=True)
            (tmp_path / side).mkdir()
            for number, each in enumerate(runs):
                (tmp_path / side / f"{number}.json").write_text(json.dumps({
                    "schema": "evstats.report/1", "log": {"complete": True},
                    "windows": each if isinstance(each, list) else [window("w", each)]}))
        done = run("compare", *options, *([] if "-f" in options else ["--json"]),
                   tmp_path / "base", tmp_path / "head", status=status)
        if status == 2 or "-f" in options:
            return done.stdout + done.stderr
        jsonschema.validate(json.loads(done.stdout), SCHEMA)
        return json.loads(done.stdout)

    return call


def verdicts(comparison):
    return {each["metric"]: each["verdict"] for each in comparison["results"]}


@pytest.mark.parametrize("head, verdict", [(1040, "unchanged"), (1900, "inconclusive"),
                                           (3000, "regressed"), (300, "improved")])
def test_one_run_a_side(compare, head, verdict):
    assert verdicts(compare([1000], [head], status=verdict == "regressed"))["cpu.p50"] == verdict


def test_inconclusive_advises_more_runs(compare):
    assert "Add runs" in compare([1000], [1500], "-f", "text", status=0)


def test_five_runs_find_a_fifth_and_give_its_interval(compare):
    base = [1000, 1010, 990, 1020, 980]
    result = compare(base, [1.2 * each for each in base], status=1)["results"][0]
    assert result["change"] == pytest.approx(0.2)
    # The logarithms' standard error is 0.0100015, and t(8) has its 97.5% point at 2.306.
    assert result["interval"] == pytest.approx([0.17264, 0.22800], abs=1e-4)


def test_change_within_the_scatter_passes(compare):
    found = compare([1000, 1500, 800, 1300, 900], [1200, 1600, 900, 1500, 1000], status=0)
    assert set(verdicts(found).values()) == {"inconclusive"}


def test_wide_interval_is_never_unchanged(compare):
    found = compare([1000, 1500, 800, 1300, 900], [1010, 1490, 790, 1310, 900], status=0)
    assert set(verdicts(found).values()) == {"inconclusive"}


def test_significant_change_under_the_threshold_passes(compare):
    assert set(verdicts(compare([1000] * 5, [1040] * 5, status=0)).values()) == {"unchanged"}


@pytest.mark.parametrize("window_count", [1, 500])
def test_tenfold_fails_for_any_number_of_runs(compare, window_count):
    rng = random.Random(1)

    def runs(count, factor):
        return [[window(f"w{number}", rng.lognormvariate(9, 0.4) * (1 if number else factor))
                 for number in range(window_count)] for _ in range(count)]

    for count in range(1, 21):
        assert any(line.split()[:3] == ["regressed", "w0", "cpu.p50"] for line in
                   compare(runs(count, 1), runs(count, 10), "-f", "text", status=1).splitlines())


def test_twofold_in_every_run_fails_however_noisy(compare):
    base = [1000, 1000, 9000, 50000]
    compare(base, [2 * each for each in base], status=1)


@pytest.mark.parametrize("base, head, verdict", [
    ([1000], [1020], "regressed"), ([1000], [1010], "unchanged"), ([1000], [900], "improved"),
    ([1000, 1100], [1080, 1150], "inconclusive"), ([0], [0], "unchanged"), ([0], [16], "regressed"),
])
def test_exact_allocation(compare, base, head, verdict):
    found = compare([[window("w", alloc=each)] for each in base],
                    [[window("w", alloc=each)] for each in head], status=verdict == "regressed")
    assert verdicts(found)["alloc.avg"] == verdict


@pytest.mark.parametrize("runs", [1, 5])
def test_zero_baseline(compare, runs):
    assert compare([0] * runs, [500] * runs, status=1)["results"][0]["change"] is None
    assert compare([0] * runs, [0] * runs, status=0)["results"][0]["change"] == 0


def test_one_sample_decides_only_if_it_repeats(compare):
    def runs(*times):
        return [[window("w", time, count=1)] for time in times]

    assert set(verdicts(compare(runs(1000), runs(30000), status=0)).values()) == {"inconclusive"}
    compare(runs(1000, 1100), runs(2500, 90000), status=0)
    compare(runs(1000, 1010), runs(30000, 30500), status=1)
    compare(runs(1000), runs(3000), "--metric", "cpu.p50", status=1)


def test_added_missing_and_recounted_windows(compare):
    base, head = [[window("w"), window("old")]], [[window("w", count=9), window("new")]]
    found = compare(base, head, status=0)
    assert (found["added"], found["missing"]) == (["new"], ["old"])
    assert found["count_changes"] == [{"window": "w", "base": 10, "head": 9}]
    compare(base, head, "--fail-on-missing", status=1)


def test_different_sources_are_skipped(compare):
    base, head = [[window("w")]], [[window("w", source="counter")]]
    found = compare(base, head, status=0)
    assert [each["metric"] for each in found["skipped"]] == ["cpu"]
    assert set(verdicts(found)) == {"wall.p50", "wall.avg"}
    assert "sources differ" in compare(base, head, "--metric", "cpu", status=2)


def test_ranges_are_never_compared():
    log = DATA / "stock" / "workers-long.eventlog"
    assert "only a range" in run("compare", "--metric", "alloc", log, log, status=2).stderr


@pytest.mark.parametrize("base, head, options", [
    ([[]], [[]], []), ([[window("a")]], [[window("b")]], []), ([1], [1], ["--window", "x"]),
    ([1], [1], ["--metric", "cpu", "--metric", "cycles"]), ([], [1], []),
    ([[window("w", count=0)]], [1], []), ([1], [1], ["--thread", "7"]),
    ([1], [1], ["--threshold", "cpus=5"]), ([1], [1], ["--metric", "cpu.p51"]),
])
def test_never_passes_having_compared_nothing(compare, base, head, options):
    assert compare(base, head, *options, status=2).count("\n") == 1


def test_thresholds_and_metrics(compare):
    compare([1000], [1200], "--threshold", "10", status=1)
    compare([1000], [3000], "--threshold", "250", status=0)
    assert verdicts(compare([1000], [1200], "--threshold", "wall=10", "--threshold", "30",
                            status=1))["cpu.p50"] == "unchanged"
    assert verdicts(compare([1000], [3000], "--metric", "wall.p99", status=1)) == {
        "wall.p99": "regressed"}


def test_wall_regression_names_what_grew(compare):
    base, head = [[window("a|`b`")]], [[window("a|`b`", gc=5000)]]
    assert compare(base, head, status=1)["results"][0]["grew"] == {"part": "gc", "by": 5000}
    markdown = compare(base, head, "-f", "markdown", status=1)
    assert "| **regressed** | `` a\\|`b` `` | wall.p50 | 1.00 µs | 6.00 µs | +500% |" in markdown
    assert "(gc, by 5.00 µs a sample)" in markdown


def test_regressed_windows_lead(compare):
    base = [[window("calm"), window("slow"), window("<b>slower")]]
    head = [[window("calm"), window("slow", 3000), window("<b>slower", 5000)]]
    assert compare(base, head, "-f", "text", status=1).splitlines()[2:5] == [
        '- "<b>slower" regressed: cpu.p50 from 1.00 µs to 5.00 µs (+400%)',
        '- "slow" regressed: cpu.p50 from 1.00 µs to 3.00 µs (+200%)', ""]
    shown, folded = compare(base, head, "-f", "markdown", status=1).split("<details>")
    assert shown.count("\n- ") == 2 and "<b>slower" in shown.split("`")[1]
    assert "calm" not in shown and "calm" in folded and folded.endswith("</details>\n")


def test_warnings_are_shown_once_a_side(tmp_path):
    for number in range(3):
        one_thread([1000 + number] * 9).say(20000, "END:<stray>").save(tmp_path / f"{number}")
    base = tmp_path / "0"
    found = json.loads(run("compare", "--json", base, tmp_path).stdout)
    assert [each["side"] for each in found["warnings"] if each["code"] == "unopened"] == [
        "base", "head"]
    for format_ in "text", "markdown":
        assert run("compare", "-f", format_, base, tmp_path).stdout.count("<stray>") == 2


def test_cut_log_outranks_a_regression(tmp_path):
    base = one_thread([1000] * 9).save(tmp_path / "base")
    (tmp_path / "head").write_bytes(one_thread([9000] * 9).bytes()[:-40])
    run("--json", "-o", tmp_path / "head.json", tmp_path / "head", status=3)
    for head in tmp_path / "head", tmp_path / "head.json":
        assert "cut or damaged" in run("compare", base, head, status=3).stdout
        run("compare", "--allow-partial", base, head, status=1)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: json.dumps(json.loads(text), indent="\t", sort_keys=True)
        .replace("\n", "\r\n")
        .encode(),
    ],
    ids=["as written", "byte-order mark", "UTF-16", "indented"],
)
def test_log_and_its_report_compare_alike(tmp_path, resave):
    head = DATA / "stock" / "workers-N4.eventlog"
    (tmp_path / "base.json").write_bytes(resave(run("--json", LOG).stdout))
    expected = run("compare", "--json", LOG, head, status=1).stdout
    assert run("compare", "--json", tmp_path / "base.json", head, status=1).stdout == expected
    assert run("compare", "--json", tmp_path, head, status=1).stdout == expected


@pytest.mark.parametrize("log", sorted(each.relative_to(DATA) for folder in
                                       ("stock", "instrumented", "patched", "gate/same-binary/base")
                                       for each in (DATA / folder).glob("*.eventlog*")), ids=str)
def test_log_gives_the_run_that_its_report_does(tmp_path, log):
    def outcome(side, *options):
        done = subprocess.run([EVSTATS, "compare", "--json", *options, side, DATA / log],
                              capture_output=True)
        return done.returncode, done.stdout

    stored = tmp_path / "stored.json"
    run("--json", "--allow-partial", "-o", stored, DATA / log)
    known = {f"--metric={metric}.{statistic}"
             for each in json.loads(stored.read_text())["windows"]
             for metric, figure in each["metrics"].items() if figure["source"] != "gc_bounds"
             for statistic in ("avg", "p50", "p90", "p99", "min", "max", "total")
             if figure[statistic] is not None}
    for options in [], sorted(known):
        assert outcome(stored, *options) == outcome(DATA / log, *options)
    assert not known or outcome(stored, *known)[0] == 0


def test_other_files_in_a_folder_do_no_harm(tmp_path):
    shutil.copy(LOG, tmp_path)
    run("--json", "-o", tmp_path / "same-run.json", LOG)
    run("compare", "--json", "-o", tmp_path / "comparison.json", LOG, LOG)
    run("-f", "html", "-o", tmp_path / "page.html", LOG)
    for name, contents in [
        ("notes.txt", b"evstats.report/1"),
        ("other.json", b"[1, 2"),
        ("empty", b""),
        ("empty.json", b""),
        ("._a.eventlog", b"\0\5"),
        ("prog", b"\x7fELF\xff"),
    ]:
        (tmp_path / name).write_bytes(contents)
    (tmp_path / "folder").mkdir()
    assert json.loads(run("compare", "--json", tmp_path, LOG).stdout)["base_runs"] == 1
    (tmp_path / "failed.eventlog").write_bytes(b"")
    assert "failed.eventlog: it is empty" in run("compare", tmp_path, LOG, status=2).stderr


@pytest.mark.parametrize("harm, words", [
    (lambda text: text.replace("report/1", "report/2"), "needs a newer evstats"),
    (lambda text: text[:3000], "line "),
    (lambda text: text.replace('"p50": ', '"p50": -', 1), '"p50" should be a number'),
    (lambda text: text.replace('"windows": [', '"window": ['), '"windows" should be an array'),
])
def test_broken_report(tmp_path, harm, words):
    (tmp_path / "base.json").write_text(harm(run("--json", LOG).stdout))
    for base in tmp_path / "base.json", tmp_path:
        assert words in run("compare", base, LOG, status=2).stderr
