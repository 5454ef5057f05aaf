"""The product against the plain reading of model.py, on seeded random programs."""
import random
from collections import Counter, defaultdict

import pytest

import synth
from checks import assert_statistics, folded_stacks, nested_slices
from harness import report, run, samples
from model import Program, Reading


@pytest.fixture(scope="module", params=range(60))
def case(request, tmp_path_factory):
    program = Program(request.param)
    path = tmp_path_factory.mktemp("model") / "model.eventlog"
    return program.log().save(path, random.Random(request.param), 40), Reading(program.events)


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def assert_range_holds(figure, truth):
    assert figure["low"] <= truth <= figure["high"]
    if figure["total"] is not None:
        assert figure["total"] == pytest.approx(truth, rel=0.125)


def assert_metrics(metrics, expected, has_guesses):
    own = [sample for sample in expected if sample.cpu is not None]
    if not has_guesses:
        assert_statistics(metrics["wall"], [sample.wall for sample in expected])
    if own:
        assert_statistics(metrics["cpu"], [sample.cpu for sample in own])
        assert_range_holds(metrics["alloc"], sum(sample.alloc for sample in own))
    else:
        assert set(metrics) == {"wall"}
    if any(sample.descendants for sample in own):
        assert_statistics(metrics["children_cpu"], [sample.children_cpu for sample in own])
    else:
        assert "children_cpu" not in metrics


def test_every_sample(case):
    log, reading = case
    assert Counter(tuple(row.values())[:6] for row in samples(log)) == Counter(
        (each.name, str(each.tid), each.label or "", "" if each.is_guessed else str(each.start),
         "" if each.is_guessed else str(each.wall), "" if each.cpu is None else str(each.cpu))
        for each in reading.samples)


def test_each_samples_parent_and_breakdown(case):
    log, reading = case
    causes = list(samples(log)[0])[9:]
    assert Counter((row["parent"], row["id"], *(row[cause] for cause in causes))
                   for row in samples(log)) == Counter(
        (each.parent or "", str(each.id or ""),
         *("" if each.is_guessed else str(each.breakdown[cause[:-3]]) for cause in causes))
        for each in reading.samples)


def test_parents(case):
    log, reading = case
    for window in report(log)["windows"]:
        inside = [each for each in reading.samples if each.name == window["name"] and each.parent]
        if not reading.is_in_doubt(window["name"]):
            assert {each["name"]: (each["count"], each["cpu"] or 0)
                    for each in window["parents"]} == {
                name: (len(group), sum(each.cpu or 0 for each in group))
                for name, group in grouped(inside, lambda sample: sample.parent).items()}


def test_windows_and_their_rows(case):
    log, reading = case
    by_name = grouped(reading.samples, lambda sample: sample.name)
    found = report(log)["windows"]
    assert {window["name"] for window in found if window["count"]} == {
        name for name in by_name if not reading.is_reversed(name)}
    for window in found:
        if reading.is_reversed(window["name"]):
            continue
        expected = by_name[window["name"]]
        assert window["count"] == len(expected)
        assert window["unclosed"] == sum(each.name == window["name"] for each in reading.open)
        assert window["unopened"] == reading.unopened[window["name"]]
        if not expected:
            continue
        if reading.is_in_doubt(window["name"]):
            assert {figure["total"] for figure in window["metrics"].values()} == {None}
            assert (window["self"], window["breakdown"], window["slowest"]) == (None, None, [])
            continue
        has_guesses = any(sample.is_guessed for sample in expected)
        assert_metrics(window["metrics"], expected, has_guesses)
        by_thread = grouped(expected, lambda sample: sample.tid)
        assert {row["tid"] for row in window["threads"]} == set(by_thread)
        for row in window["threads"]:
            assert row["label"] == reading.labels.get(row["tid"])
            assert_metrics(row["metrics"], by_thread[row["tid"]], has_guesses)
        if has_guesses:
            assert window["metrics"]["wall"]["max"] is None and not window["slowest"]
            continue

        assert +Counter(window["breakdown"]) == sum(
            (each.breakdown for each in expected), Counter()
        )
        assert (window["self"] or 0) == reading.self_cpu(window["name"])
        assert [slow["metrics"]["wall"] for slow in window["slowest"]] == sorted(
            (each.wall for each in expected), reverse=True)[:5]
        for slow in window["slowest"]:
            assert (slow["tid"], slow["start"], +Counter(slow["breakdown"])) in [
                (each.tid, each.start, +each.breakdown) for each in expected]


def test_whole_run(case):
    log, reading = case
    found = report(log)
    assert {row["tid"] for row in found["threads"]} == set(reading.slices)
    for row in found["threads"]:
        assert_statistics(row["metrics"]["cpu"], reading.slices[row["tid"]])
        assert_range_holds(row["metrics"]["alloc"], reading.allocated[row["tid"]])
    assert found["log"]["allocated"] == sum(reading.allocated.values())
    assert found["log"]["cpu"] == {"total": sum(map(sum, reading.slices.values())),
                                   "outside_windows": reading.stacks()[""]}


def test_concurrent_rows(case):
    log, reading = case
    for window in report(log, "--concurrent")["windows"]:
        expected = sum((each.others for each in reading.samples
                        if each.name == window["name"] and each.cpu is not None), Counter())
        if reading.is_in_doubt(window["name"]):
            expected = Counter()
        assert +Counter({row["tid"]: row["metrics"]["cpu"]["total"]
                         for row in window["concurrent"]}) == expected


def test_labels_and_filters(case):
    log, reading = case
    middle = reading.now // 2
    kept = [each for each in reading.samples
            if each.label in ("x", "y") and each.start >= middle and each.name in "abc"]
    found = report(log, "--by", "label", "--thread", "x", "--thread", "y", "--from", f"{middle}ns",
                   "--window", "?")["windows"]
    rows = {(window["name"], row["label"]): row for window in found if window["name"] in "abc"
            for row in window["threads"]}
    expected = grouped(kept, lambda sample: (sample.name, sample.label))
    assert set(rows) == set(expected)
    for key, row in rows.items():
        if not reading.is_in_doubt(key[0]):
            assert_metrics(row["metrics"], expected[key], False)


def test_folded_rows_keep_totals_whole(case):
    log, _ = case
    for whole, folded in zip(report(log)["windows"], report(log, "-n", "2")["windows"]):
        assert folded["metrics"] == whole["metrics"]
        assert [row["tid"] for row in folded["threads"][:2]] == [
            row["tid"] for row in whole["threads"][:2]]
        assert sum(row["count"] for row in folded["threads"]) == whole["count"]


def test_a_filter_that_keeps_all_changes_nothing(case):
    """With a filter, no sample takes the shortcut for ordinary ones."""
    log, _ = case
    assert report(log, "--to", "1h")["windows"] == [
        window for window in report(log)["windows"] if window["count"]]


def test_stacks_and_trace(case):
    log, reading = case
    expected = {stack: time for stack, time in reading.stacks().items()
                if stack and not reading.is_in_doubt(stack.split(";")[-1])}
    assert folded_stacks(run("-f", "folded", log).stdout) == expected
    slices = nested_slices(run("-f", "trace", log).stdout)
    assert Counter((each["name"], each["ts"] * 1000, each["dur"] * 1000) for each in slices) == \
        Counter((each.name, each.start, each.wall) for each in reading.samples)


@pytest.mark.parametrize("seed", range(12))
def test_cut_log_has_only_samples_of_the_whole(seed, tmp_path):
    rng = random.Random(seed)
    log = Program(seed, 1500).log()
    data = log.bytes(rng, 60)
    path = tmp_path / "cut.eventlog"

    def exact_samples(size, status):
        path.write_bytes(data[:size])
        return Counter((row["window"], row["tid"], row["start_ns"], row["wall_ns"], row["cpu_ns"])
                       for row in samples(path, status=status) if row["wall_ns"])

    whole = exact_samples(len(data), 0)
    for size in rng.sample(range(len(synth.header()), len(data)), 15):
        assert not exact_samples(size, 3) - whole, f"cut at {size}"
