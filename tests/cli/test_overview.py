"""The text report's tree, findings and flags."""
import random
import re

import pytest

from harness import DATA, run, windows
from synth import DELAY, FINISHED, Log, one_thread

LINE = re.compile(r"([│├└ ]*)(\d+› )?(.+?)(?: \((all|part|recursive)\))? {2,}([\d,]+)\b")


def tree(text):
    """The overview's lines, as (parent, name, note, count)."""
    lines, path = [], []
    for line in re.search(r"^window  .*\n((?:.+\n)+)", text, re.M)[1].splitlines():
        branch, number, name, note, count = LINE.match(line).groups()
        path[int(number[:-2]) if number else len(branch) // 2:] = [name]
        lines.append((path[-2] if path[1:] else None, name, note, int(count.replace(",", ""))))
    return lines


def nested(*stacks):
    """A log with a sample of each window of each stack, such as "a b" for b inside a."""
    log, now = Log().spawn(1, 1), 10
    for stack in map(str.split, stacks):
        for marker in [*(f"START:{name}" for name in stack),
                       *(f"END:{name}" for name in reversed(stack))]:
            log.say(now, marker)
            now += 10
    return log.stop(now, 1, FINISHED)


def test_service_is_short_and_begins_with_its_tree_and_its_lock():
    lines = run(DATA / "page/service.eventlog.xz").stdout.splitlines(keepends=True)
    first_screen = "".join(lines[:24])
    assert len(lines) <= 150 and "noisy" not in "".join(lines)
    assert '"audit" waits for a lock' in first_screen and '"search" waits' not in first_screen
    assert {name: parent for parent, name, note, _ in tree(first_screen) if note != "part"} == {
        "GET /search": None, "search": "GET /search", "search.rank": "search", "audit": "search",
        "GET /export": None, "export": "GET /export", "GET /report": None, "report": "GET /report",
        "GET /item": None, "db.lookup": "GET /item"}


def test_every_window_has_its_statistics_once():
    log = DATA / "page/service.eventlog.xz"
    text = run(log).stdout
    for name, window in windows(log).items():
        numbers = rf" +{window['count']:,}(?: +[\d.]+ [nµm]?s){{5}}"
        assert len(re.findall(rf"^{name}   [\d,]+ samples on 8 threads.*\n.*\n  cpu{numbers}|"
                              rf"^  {name} +cpu  {numbers}.*\n    on 8 threads", text, re.M)) == 1


@pytest.mark.parametrize("stacks, lines", [
    (["a c", "a c", "b c"], [(None, "a", None, 2), ("a", "c", "part", 2), (None, "b", None, 1),
                             ("b", "c", "part", 1), (None, "c", "all", 3)]),
    (["a b"] * 99 + ["b"], [(None, "a", None, 99), ("a", "b", "all", 100)]),
    (["a b b b"], [(None, "a", None, 1), ("a", "b", "recursive", 3)]),
    (["a b " * 30], [(None, "a", "all", 30), ("a", "b", None, 30), ("b", "a", "part", 29)]),
], ids=["two parents", "nearly one", "recursion", "circle"])
def test_a_whole_is_never_shown_as_a_part(tmp_path, stacks, lines):
    assert sorted(tree(run(nested(*stacks).save(tmp_path / "log")).stdout), key=str) == sorted(
        lines, key=str)


def test_window_whose_parent_is_filtered_out_is_a_root(tmp_path):
    text = run("--window", "b", "--window", "c", nested("a b c").save(tmp_path / "log")).stdout
    assert tree(text) == [(None, "b", None, 1), ("b", "c", None, 1)]


def test_start_that_never_ends_holds_nothing(tmp_path):
    log = Log().spawn(1, 1).window(2, 3, "leak").say(5, "START:leak").window(10, 900, "work")
    assert tree(run(log.stop(999, 1).save(tmp_path / "log")).stdout) == [
        (None, "work", None, 1), (None, "leak", None, 1)]


def test_nesting_of_any_depth(tmp_path):
    names = [f"w{number}" for number in range(20000)]
    lines = tree(run("-n", "0", nested(" ".join(names)).save(tmp_path / "log")).stdout)
    assert [line[:2] for line in lines] == list(zip([None, *names], names))


@pytest.mark.parametrize("seed", range(30))
def test_tree_agrees_with_the_parents(tmp_path, seed):
    rng = random.Random(seed)
    stacks = [" ".join(rng.choices("abcdefg", k=rng.randint(1, 4)))
              for _ in range(rng.randint(2, 8))]
    log = nested("x y", *rng.choices(stacks, k=60)).save(tmp_path / "log")
    found, lines = windows(log), tree(run(log).stdout)
    assert sorted(line[1] for line in lines if line[2] != "part") == sorted(found)
    for parent, name, note, count in lines:
        inside = {each["name"]: each["count"] for each in found[name]["parents"]}
        assert count == (inside[parent] if note == "part" else found[name]["count"])
        if note in (None, "recursive"):
            assert inside.keys() - {name} == {parent} - {None}
            assert not parent or sum(inside.values()) == count


def test_forked_work_is_not_taken_for_a_lock():
    text = run(DATA / "causes/children.eventlog").stdout
    assert '"concurrently" forks threads that use 81.0 ms' in text
    assert '"concurrently" waits' not in text
    assert "(gc_sync): 179 ms" in run(DATA / "causes/sync.eventlog").stdout


def test_cheap_window_that_waits_is_kept_among_very_many(tmp_path):
    log = one_thread([])
    log.spawn(20, 2).say(21, "START:sleeper").stop(22, 2, DELAY).run(10**7, 2)
    log.say(10**7 + 1, "END:sleeper")
    for number in range(1, 3001):
        log.window(10**7 + 100 * number, 10**7 + 100 * number + 50, f"w{number}")
    text = run(log.save(tmp_path / "log")).stdout
    assert len(tree(text)) == 1000 and "Not listed: 2,001 windows" in text
    assert '"sleeper" waits for a timer' in text and "\nsleeper   1 sample" in text


@pytest.mark.parametrize("durations, flags", [
    ([100] * 99 + [100_000], ["cpu avg is 1.10 µs, but 100 ns without 1 outlier"]),
    ([100] * 99 + [1000], []),
    (list(range(1, 1000)), []),
], ids=["misleading", "harmless", "noisy without outliers"])
def test_outliers_are_flagged_where_they_mislead(tmp_path, durations, flags):
    log = one_thread(durations).save(tmp_path / "log")
    assert re.findall(r"! (cpu.*) above", run(log).stdout) == flags
    assert windows(log)["w"]["metrics"]["cpu"]["noisy"]


def test_range_from_nothing_is_dropped():
    log = DATA / "page/gc.eventlog"
    assert windows(log)["req"]["metrics"]["alloc"]["low"] == 0
    assert " 0 B to" not in run(log).stdout
    assert "10.4 MB to 35.0 MB" in run(DATA / "page/short.eventlog").stdout


def test_name_without_width_can_be_seen(tmp_path):
    lines = tree(run(nested("a \u200b").save(tmp_path / "log")).stdout)
    assert lines[1][:2] == ("a", "\ufffde2\ufffd80\ufffd8b")
