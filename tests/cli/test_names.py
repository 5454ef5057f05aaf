"""Markers, names and labels as projects write them, and the hints that lead to their windows."""
import json
import os
import pty
import random
import re
import shlex
import subprocess

import pytest

from harness import DATA, EVSTATS, report, run, samples, windows
from synth import FINISHED, Log

NAMES = DATA / "names"
TIMINGS = DATA / "figures" / "ghc-timings.eventlog"
HINTS = {"numbered_names", "differing_names", "unread_markers", "numbered_labels",
         "connection_labels"}


def saying(tmp_path, *messages):
    log = Log().spawn(1, 1)
    for time, message in enumerate(messages, 2):
        log.say(time, message)
    return log.stop(len(messages) + 2, 1, FINISHED).save(tmp_path / "log")


def named(tmp_path, *names):
    return saying(tmp_path, *(side + os.fsencode(name) for name in names
                              for side in (b"START:", b"END:")))


def labelled(tmp_path, *labels):
    log = Log()
    for tid, label in enumerate(labels, 1):
        now = 10 * tid
        log.spawn(now, tid).label(now, tid, label).window(now, now + 5, "w")
        log.stop(now + 6, tid, FINISHED)
    return log.save(tmp_path / "log")


def counts(log, *args):
    return {name: window["count"] for name, window in windows(log, *args).items()}


def rows(window):
    return {row["label"]: row["count"] for row in window["threads"]}


def hints(found):
    return [each["code"] for each in found["warnings"] if each["code"] in HINTS]


def follow_hint(log, *args):
    """The report with the options of the only hint, copied from the warning into a shell."""
    [options] = re.findall(r", add: (.*)", run(*args, log).stderr)
    command = f"{shlex.join([EVSTATS, '--json', *args, str(log)])} {options}"
    return json.loads(subprocess.run(command, shell=True, check=True, capture_output=True).stdout)


def assert_hint_gives(log, code, expected):
    assert hints(report(log)) == [code]
    found = follow_hint(log)
    assert {window["name"]: window["count"] for window in found["windows"]} == expected
    assert not {each["code"] for each in found["warnings"]} & {*HINTS, "unclosed", "unopened"}


@pytest.mark.parametrize("case, code, expected", [
    ("counted", "numbered_names", {"store N": 200}),
    ("batch", "numbered_names", {"Users (N Sync)": 60}),
    ("args", "numbered_names", {"read: [N]": 10}),
    ("suffix", "unread_markers", {"Shop.Cart": 10, "Shop.Bill": 10}),
    ("tagged", "unread_markers", {"[APP][CHECK]": 10, "[APP][SCRIPT]": 10}),
    ("result", "unread_markers", {"[APP][SCRIPT]": 10}),
    ("mixed", "unread_markers", {"compile host-a": 10, "reading a.conf": 10}),
    ("glued", "unread_markers", {"Tx": 10}),
    ("signs", "unread_markers", {"solve": 10}),
    ("starting", "unread_markers", {"sum 2000": 1, "sum 20000": 1}),
])
def test_pasted_hint_gives_a_programs_windows(case, code, expected):
    assert_hint_gives(NAMES / f"{case}.eventlog", code, expected)


@pytest.mark.parametrize("messages, code, expected", [
    (["[db] enter load", "[db] leave load"], "unread_markers", {"load": 3}),
    (["10:01 begin load", "10:02 done load"], "unread_markers", {"load": 3}),
    (["load: start n=1", "load: end n=1"], "unread_markers", {"load": 3}),
    (["it's started", "it's finished in 3 s", "it's started", "it's finished"], "unread_markers",
     {"it's": 6}),
    (["START:a", "END:a", "START b", "DONE b"], "unread_markers", {"a": 3, "b": 3}),
    (["ot2 begin span 1 a", "ot2 end span 1", ">> b", "<< b"], "unread_markers", {"a": 3, "b": 3}),
    (["START:read file a", "END:read file: ok", "START:ready", "END:ready"], "differing_names",
     {"read file": 3, "ready": 3}),
    (["START:load", "END:load (cached)"], "differing_names", {"load": 3}),
])
def test_pasted_hint_gives_windows_of_other_habits(tmp_path, messages, code, expected):
    assert_hint_gives(saying(tmp_path, *messages * 3), code, expected)


@pytest.mark.parametrize("form", ["it's $HOME `x` \"{}\"", "a\\1=>b {} (*+?|^$)", "größe-{}",
                                  "/api/v2/item/{}", "{}.5"])
def test_hint_survives_the_shell_and_the_pattern(tmp_path, form):
    log = named(tmp_path, "other 1", *(form.format(number) for number in range(12)))
    assert_hint_gives(log, "numbered_names",
                      {"other 1": 1, form.replace("{}.5", "{}").format("N"): 12})


def test_many_kinds_of_numbered_names_get_one_rule(tmp_path):
    log = named(tmp_path, *(f"{kind}{number}" for kind in "abcde" for number in range(10)))
    assert_hint_gives(log, "numbered_names", {f"{kind}N": 10 for kind in "abcde"})


def test_comparison_gives_the_hints_that_it_can_take(tmp_path):
    counted, warp, stored = NAMES / "counted.eventlog", NAMES / "warp.eventlog", tmp_path / "a.json"
    assert "\n  --rename '^store " in run("compare", counted, counted).stdout
    assert "--by label" in run("--json", "-o", stored, warp).stderr
    assert "--by" not in run("compare", stored, warp).stdout


def test_terminal_shows_the_options_unbroken():
    reader, writer = pty.openpty()
    subprocess.run([EVSTATS, NAMES / "mixed.eventlog"], stdout=subprocess.DEVNULL, stderr=writer,
                   check=True)
    lines = [line.strip() for line in os.read(reader, 4096).decode().splitlines()]
    assert "--start 'Start {}' --end 'Stopped {}' --start 'START ' --end 'STOP '" in lines


@pytest.mark.parametrize("log", [*sorted(DATA.glob("stock/*.eventlog")), TIMINGS,
                                 DATA / "demo.eventlog", NAMES / "begin.eventlog",
                                 NAMES / "phases.eventlog"], ids=lambda log: log.stem)
def test_ordinary_logs_get_no_hint(log):
    assert not hints(report(log)) and not hints(report(log, "--by", "label"))


def test_talk_gets_no_hint(tmp_path):
    work = ["START:parse", "parse done", "END:parse", "backend ready", "restart backend"]
    assert not hints(report(saying(tmp_path, "starting server", *work * 5, "stopped server")))


def test_begin_is_read_by_default():
    assert counts(NAMES / "begin.eventlog") == {"load": 10}


def test_braces_keep_a_leading_number_in_the_name():
    log = DATA / "figures" / "sizes.eventlog"
    assert counts(log, "--start", "START ", "--end", "STOP ") == {"inserts": 10}
    assert counts(log, "--start", "START {}", "--end", "STOP {}") == {
        "100 inserts": 5, "100000 inserts": 5}


def test_spelling_with_most_fixed_text_wins(tmp_path):
    log = saying(tmp_path, "a", "b", "b done\n", "a done")
    assert counts(log, "--start", "{}", "--end", "{} done") == {"a": 1, "b": 1}


@pytest.mark.parametrize("seed", range(20))
def test_spellings_match_as_lazy_patterns_do(tmp_path, seed):
    rng = random.Random(seed)

    def text(fewest, most):
        return "".join(rng.choices("ab,", k=rng.randint(fewest, most)))
    holes = rng.sample(["{}", "{*}", "{*}"], 3)[:rng.randint(1, 3)]
    holes = holes if "{}" in holes else [*holes, "{}"]
    middle = "".join(hole + text(1, 2) for hole in holes[:-1])
    spelling = text(0, 1) + middle + holes[-1] + text(0, 1)
    pattern = spelling.replace("{}", "(.*?)").replace("{*}", ".*?")
    messages = [text(1, 12) for _ in range(300)]
    messages += [re.sub(r"\{\*?\}", lambda _: text(0, 4), spelling) or "a" for _ in range(50)]
    expected = [match[1] for each in messages if (match := re.fullmatch(pattern, each))]
    found = windows(saying(tmp_path, *messages), "--start", spelling)
    assert expected and {name: window["unclosed"] for name, window in found.items()} == {
        name: expected.count(name) for name in expected}


@pytest.mark.parametrize("rules, name, expected", [
    ([r"\d+=>N"], "a1 b22", "aN bN"),
    ([r"\d+=>"], "store 17", "store"),
    ([".*=>all"], "a\nb", "all"),
    ([r"(\w+) (?<verb>\w+)=>\g<verb> \1"], "größe λ", "λ größe"),
    (["a=>b=>c"], "a=>b", "c"),
    (["a=>b", "b=>c"], "ab", "cc"),
    ([r"\d+=>N"], b"\x80\x00 7", "\ufffd80\ufffd00 N"),
    (["^a..$=>b"], b"a\xff\xc3", "b"),
    (["x=>y"], "x\U0010fe41", "y\U0010fe41"),
])
def test_rename(tmp_path, rules, name, expected):
    assert counts(named(tmp_path, name), *(f"--rename={rule}" for rule in rules)) == {expected: 1}


def test_renaming_keeps_ids_and_comes_before_window():
    options = ["--rename", " .*=>", "--window", "Users"]
    assert [(row["window"], row["id"]) for row in samples(NAMES / "batch.eventlog", *options)] == [
        ("Users", str(number)) for number in range(1, 61)]


def test_compile_time_by_pass_and_by_module():
    plain = windows(TIMINGS)

    def cpu(found, pattern):
        return sum(window["metrics"]["cpu"]["total"] for name, window in found.items()
                   if re.search(pattern, name))
    by_pass = windows(TIMINGS, "--rename", r" \[.*=>")
    assert cpu(by_pass, "^Simplifier$") == cpu(plain, r"^Simplifier \[") > 0
    by_module = windows(TIMINGS, "--rename", r".* \[([A-Z][\w.]*)(?<!\.hi)\]$=>module \1",
                        "--window", "module *")
    assert set(by_module) == {"module A", "module B", "module C"}
    assert cpu(by_module, "A") == cpu(plain, r"\[A\]")


@pytest.mark.parametrize("command", [[], ["run"], ["compare"]], ids=str)
@pytest.mark.parametrize("option, value, words", [
    ("--rename", "a", "REGEX=>TEXT"),
    ("--rename", "=>a", "REGEX=>TEXT"),
    ("--rename", "(a=>b", "regular expression"),
    ("--rename", r"(a)=>\2", "no group 2"),
    ("--rename", r"a=>\g<x>", "no group x"),
    ("--rename", "a=>\\", "replacement"),
    ("--rename", "\udcff=>a", "UTF-8"),
    ("--relabel", "[=>a", "--relabel '[=>a'"),
    ("--start", "{} {}", "only one {}"),
    ("--end", "{}{*}", "apart"),
    ("--end", "", "empty"),
])
def test_bad_value_is_refused_before_any_log_is_read(command, option, value, words):
    assert words in run(*command, option, value, "missing", "missing", status=2).stderr


def test_start_and_end_must_differ():
    assert "both" in run("--start", "a", "--start", "b", "--end", "b{}", "missing", status=2).stderr


@pytest.mark.parametrize("option, make", [("--rename", named), ("--relabel", labelled)])
def test_endless_backtracking_is_refused(tmp_path, option, make):
    done = run(option, "^(a+)+$=>b", make(tmp_path, "a" * 80 + "!"), status=2)
    assert f"{option} '^(a+)+$=>b' is past the limit on backtracking" in done.stderr


def test_names_stay_right_when_the_renamer_forgets(tmp_path):
    names = [f"{'ab'[number % 2]}{number % 700}".ljust(20_000, "0") for number in range(800)]
    assert counts(named(tmp_path, *names), "--rename", r"\d+=>") == {"a": 400, "b": 400}


def test_by_label_drops_the_addresses_of_warps_clients():
    log = NAMES / "warp.eventlog"
    labels = list(rows(windows(log)["request"]))
    assert all(any(address in label for label in labels) for address in ("127.0.0.1:", "[::1]:"))
    assert "Warp HTTP/1.1 " in labels
    [request] = follow_hint(log)["windows"]
    assert rows(request) == {"Warp HTTP/1.1": 9}


def test_address_can_still_be_chosen_or_kept(tmp_path):
    log = labelled(tmp_path, "Warp HTTP/2 10.0.0.1:1", "Warp HTTP/2 10.0.0.1:2",
                   "Warp HTTP/2 [::1]:3", "Warp just forked", "db 10.0.0.1:4")

    def by_label(*args):
        return rows(windows(log, "--by", "label", *args)["w"])
    assert by_label() == {"Warp HTTP/2": 3, "Warp just forked": 1, "db 10.0.0.1:4": 1}
    assert by_label("--thread", "Warp HTTP/2") == {"Warp HTTP/2": 3}
    assert by_label("--thread", "*[::1]*") == {"Warp HTTP/2": 1}
    assert by_label("--relabel", r":\d+$=>", "--thread", "*/2 *") == {
        "Warp HTTP/2 10.0.0.1": 2, "Warp HTTP/2 [::1]": 1}


def test_pasted_hint_merges_numbered_labels(tmp_path):
    log = labelled(tmp_path, *(f"worker-{number}" for number in range(60)))
    assert rows(follow_hint(log, "--by", "label")["windows"][0]) == {"worker-N": 60}


@pytest.mark.parametrize("rule", [".*=>x", ".*=>TimerManager"])
def test_relabelling_does_not_change_who_is_a_manager(rule):
    log = DATA / "stock" / "causes-threaded.eventlog"
    plain, relabelled = windows(log), windows(log, "--relabel", rule)
    assert plain["sleep"]["breakdown"]["sleep"] > 100_000_000
    assert all(relabelled[name]["breakdown"] == plain[name]["breakdown"] for name in plain)


def test_too_many_labels_are_refused(tmp_path):
    log = labelled(tmp_path, *(f"client-{number}" for number in range(100_001)))
    refusal = run("--by", "label", log, status=2).stderr
    assert "limit of 100000 distinct labels" in refusal and "--relabel" in refusal
    assert rows(windows(log, "--by", "label", "--relabel", "-.*=>", "-n", "9")["w"]) == {
        "client": 100_001}
    run("--by", "label", "-n", "0", "-f", "samples", log)


@pytest.mark.parametrize("option, field", [("--rename", "renames"), ("--relabel", "relabels")])
def test_stored_report_is_compared_only_under_its_own_rules(tmp_path, option, field):
    log, stored, rule = NAMES / "counted.eventlog", tmp_path / "base.json", r" \d+=>"
    run("--json", option, rule, "-o", stored, log)
    assert json.loads(stored.read_text())["filters"][field] == [rule]
    assert report(log)["filters"][field] is None
    run("compare", option, rule, stored, log)
    for other in ([], [option, "x=>y"]):
        assert f"{option} '{rule}'" in run("compare", *other, stored, log, status=2).stderr
