"""Which windows a profile sample counts for, and how profiles are shown and compared."""
import json
import random
import struct
from collections import Counter, defaultdict

import jsonschema
import pytest

from harness import DATA, ROOT, report, run, windows
from synth import FINISHED, VARIABLE, Log

GAP = 10_000  # between events, so that no sample is at the very start of a slice


class Profiled(Log):
    """A profiled build's log. A cost centre is its label, or (label, module, location)."""

    def __init__(self):
        super().__init__({161: VARIABLE, 167: VARIABLE})
        self.ids, self.now = {}, 0

    def tick(self, gap=GAP):
        self.now += gap
        return self.now

    def sample(self, *stack, on=0, gap=GAP):
        """The stack is given from the outside in."""
        for centre in stack:
            if centre not in self.ids:
                self.ids[centre] = len(self.ids) + 1
                texts = (centre, "Main", "Main.hs:7:1-3") if isinstance(centre, str) else centre
                self.event(161, self.now, struct.pack(">I", self.ids[centre]) +
                           "".join(text + "\0" for text in texts).encode() + b"\0", on=0xFFFF)
        ids = [self.ids[centre] for centre in reversed(stack)]
        payload = struct.pack(f">IQB{len(ids)}I", on, 0, len(ids), *ids)
        return self.event(167, self.tick(gap), payload, on=0xFFFF)

    def work(self, name, samples):
        self.say(self.tick(), f"START:{name}")
        for stack, count in samples.items():
            for _ in range(count):
                self.sample(*(stack.split(";") if isinstance(stack, str) else stack))
        return self.say(self.tick(), f"END:{name}")

    def end(self, path):
        return self.stop(self.tick(), 1, FINISHED).save(path)


def one_window(path, samples):
    return Profiled().spawn(0, 1).work("w", samples).end(path)


def counts(window):
    profile = window["functions"]
    found = {row["name"]: row["samples"] for row in profile["rows"] + profile.get("too_few", [])}
    assert sum(found.values()) == profile["samples"]
    return found


def folded(log, *args):
    lines = [line.rsplit(" ", 1) for line in run("-f", "folded", *args, log).stdout.splitlines()]
    return {stack: int(ns) for stack, ns in lines}


def assert_fits(name, document):
    jsonschema.validate(document, json.loads((ROOT / "docs" / "schemas" / name).read_text()))


def test_a_real_profiled_build():
    log = DATA / "figures" / "cost-centres.eventlog"
    found = report(log)
    assert_fits("report.schema.json", found)
    by_name = {window["name"]: window for window in found["windows"]}
    assert counts(by_name["req"]) == {"hot": 510, "cold": 9}
    assert by_name["req"]["functions"]["rows"][0] == {
        "name": "hot", "module": "Main", "samples": 510, "share": pytest.approx(510 / 519),
        "file": "P.hs", "line": 7}
    assert by_name["empty"]["functions"]["samples"] == 0
    assert "req;Main.main;Main.hot" in folded(log, "--functions")
    assert list(folded(log)) == ["empty", "req"]


@pytest.mark.parametrize("seed", range(40))
def test_a_sample_counts_once_for_each_window_that_closes_around_it(tmp_path, seed):
    rng = random.Random(seed)
    log, expected = Profiled(), defaultdict(set)
    open_starts, taken = {0: [], 1: []}, {0: [], 1: []}
    for on in open_starts:
        log.spawn(0, on + 1, on)
    for number in range(rng.choice([60, 2000])):
        on, choice = rng.randrange(2), rng.random()
        starts = open_starts[on]
        if choice < 0.2:
            starts.append((rng.choice("abc"), number, len(taken[on])))
            log.say(log.tick(), f"START {number} {starts[-1][0]}", on)
        elif choice < 0.38 + seed % 3 * 0.05 and starts:
            name, start, first = starts.pop(rng.randrange(len(starts)) if seed % 2 else -1)
            log.say(log.tick(), f"STOP {start} {name}", on)
            expected[name].update(taken[on][first:])
        else:
            taken[on].append((number, rng.choice("fghij")))
            log.sample(taken[on][-1][1], on=on)
    path = log.stop(log.tick(), 2, FINISHED, 1).end(tmp_path / "log")
    found = windows(path)
    assert expected
    for name, inside in expected.items():
        assert counts(found[name]) == Counter(function for _, function in inside)
    joined = Counter()
    for stack, ns in folded(path, "--functions").items():
        joined[stack.split(";Main.")[0]] += ns
    assert joined == folded(path)


def test_many_functions_keep_their_counts_and_their_order(tmp_path):
    rng, log = random.Random(1), Profiled().spawn(0, 1)
    planted = {"many": Counter(), "few": Counter()}
    for turn in range(40):
        for name, count in ("many", 60), ("few", 1):
            work = {f"f{rng.randrange(30 * turn + 1)}": rng.choice([1, 1, 2, 5, 90])
                    for _ in range(count)}
            log.work(name, work)
            planted[name].update(work)
    for name, window in windows(log.end(tmp_path / "log")).items():
        assert ([(row["name"], row["samples"]) for row in window["functions"]["rows"]]
                == sorted(planted[name].items(), key=lambda row: (-row[1], row[0])))


@pytest.mark.parametrize("id_", [0, 7, 2**18, 2**32 - 1])
def test_an_id_that_is_defined_anew_names_the_new_function(tmp_path, id_):
    log = Profiled().spawn(0, 1)
    for name, count in ("old", 30), ("new", 20):
        log.ids[name] = id_
        log.event(161, log.tick(), struct.pack(">I", id_) + name.encode() + b"\0M\0M.hs:1:1\0\0",
                  on=0xFFFF)
        log.work("w", {name: count})
    assert counts(windows(log.end(tmp_path / "log"))["w"]) == {"old": 30, "new": 20}


def test_the_same_window_has_its_own_functions_in_each_stack(tmp_path):
    log = Profiled().spawn(0, 1)
    for outer, stack in (("a", "main;f"), ("b", "main;g")):
        log.say(log.tick(), f"START:{outer}").work("w", {stack: 30}).say(log.tick(), f"END:{outer}")
    assert run("-f", "folded", "--functions", log.end(tmp_path / "log")).stdout.splitlines() == [
        "a 20000", "a;w;Main.main;Main.f 310000", "b 20000", "b;w;Main.main;Main.g 310000"]


def test_samples_of_the_runtime_and_at_a_switch_are_left_out(tmp_path):
    log = Profiled().spawn(0, 1).say(1, "START:w").sample("f").sample(("GC", "GC", "<built-in>"))
    log.stop(log.tick(), 1).sample("g").run(log.tick(), 1).sample("h", gap=100).sample()
    found = windows(log.say(log.tick(), "END:w").end(tmp_path / "log"))
    assert counts(found["w"]) == {"f": 1, None: 1}


def test_time_below_the_helper_counts_for_its_caller(tmp_path):
    helper = ("resumable", "Evstats", "Evstats.hs:90:1-9")
    log = one_window(tmp_path / "log", {("main", helper): 3, ("main", helper, "f"): 2})
    assert counts(windows(log)["w"]) == {"main": 3, "f": 2}


def test_filters_choose_among_profile_samples_too(tmp_path):
    log = Profiled().spawn(0, 1).work("w", {"f": 3}).work("w", {"g": 2}).end(tmp_path / "log")
    assert counts(windows(log, "--from", "20us")["w"]) == {"g": 2}


def test_shares_need_twenty_samples(tmp_path):
    few = one_window(tmp_path / "few", {"f": 19})
    enough = one_window(tmp_path / "enough", {"f": 20})
    assert windows(few)["w"]["functions"]["rows"] == []
    assert_fits("report.schema.json", report(few))
    for form in ("text", "html", "folded"):
        assert "Main.f" not in run("-f", form, "--functions", few).stdout
        assert "Main.f" in run("-f", form, "--functions", enough).stdout
    assert "19 profile samples, too few" in run(few).stdout


def test_the_text_has_five_functions_unless_all_are_asked_for(tmp_path):
    log = one_window(tmp_path / "log", {f"f{n}": 10 * n for n in range(1, 8)})
    lines = [line.split() for line in run(log).stdout.splitlines()]
    assert ["25%", "70", "Main.f7", "Main.hs:7"] in lines
    assert "11% 30 (2 more; --functions lists all)".split() in lines
    assert "Main.f1 " in run("--functions", log).stdout


def test_a_name_stays_text(tmp_path):
    log = one_window(tmp_path / "log", {(("<i>;\x1b", "M", "<u>:1:1"),): 20})
    page = run("-f", "html", log).stdout
    assert "M.&lt;i&gt;" in page and "<i>;" not in page and "<u>" not in page
    assert "\x1b" not in run(log).stdout
    assert run("-f", "folded", "--functions", log).stdout.count(";") == 1


@pytest.mark.parametrize("record", ["evs1p 1 2", "evs1p 1 2 0", "evs1p 1 2 100", "evs1p 1 ? 1",
                                    "evs1p 100000000 2 1", "evs1p 1 2 3 4", "evs1b 1"])
def test_a_broken_record_is_no_sample(tmp_path, record):
    log = Log().spawn(1, 1).say(2, "START:w").say(3, "evs1p 0 0 2").say(4, record).say(5, "END:w")
    assert counts(windows(log.stop(6, 1, FINISHED).save(tmp_path / "log"))["w"]) == {None: 2}


def compare(tmp_path, base, head, calls=10):
    """The regression's function, from logs and from their stored reports alike."""
    for side, samples in (("base", base), ("head", head)):
        log = Profiled().spawn(0, 1)
        for _ in range(calls):
            log.work("w", samples)
        run("--json", "-o", tmp_path / f"{side}.json", log.end(tmp_path / side))
    found = [json.loads(run("compare", "--json", "--metric", "cpu.p50", tmp_path / f"base{suffix}",
                            tmp_path / f"head{suffix}", status=1).stdout)
             for suffix in ("", ".json")]
    assert found[0]["results"] == found[1]["results"]
    assert_fits("compare.schema.json", found[0])
    return found[0]["results"][0]["function"]


def test_compare_names_the_function_whose_time_grew(tmp_path):
    assert compare(tmp_path, {"f": 30, "g": 10}, {"f": 30, "g": 90}) == {
        "name": "g", "module": "Main", "base_share": 0.25, "head_share": 0.75,
        "base_samples": 400, "head_samples": 1200}
    for form in ("text", "markdown"):
        text = run("compare", "-f", form, tmp_path / "base", tmp_path / "head", status=1).stdout
        assert "grew most: from 25% of 400 profile samples to 75% of 1,200" in text
    assert compare(tmp_path, {"f": 30}, {"f": 90})["name"] == "f"


@pytest.mark.parametrize("base, head", [
    ({"f": 1}, {"f": 1, "g": 8}),
    ({f"f{n}": 1 for n in range(10)}, {f"f{n}": 3 for n in range(10)}),
    ({(): 30, "g": 1}, {"f": 30, **{f"g{n}": 5 for n in range(12)}}),
    ({"f": 30}, {(): 90}),
], ids=["too few", "all alike", "base without names", "head without names"])
def test_compare_names_none_that_the_profiles_do_not_show(tmp_path, base, head):
    assert compare(tmp_path, base, head) is None


def test_each_interval_has_the_functions_of_its_own_samples(tmp_path):
    log = Profiled().spawn(0, 1).work("w", {"f": 3})
    log.tick(2_000_000_000)
    lines = run("--json", "--every", "1s", log.work("w", {"g": 2}).end(tmp_path / "log")).stdout
    found = [counts(window) for line in lines.splitlines()
             for window in json.loads(line)["windows"]]
    assert found == [{"f": 3}, {"g": 2}]
