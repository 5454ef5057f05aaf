"""withWindow and the probe: real programs are compiled and run, and evstats reads their logs."""
import os
import re
import shutil
import signal
import subprocess
from collections import defaultdict
from statistics import mode

import pytest

from harness import DATA, eventlog_flags, report, run, samples, shared_program, windows

PROGRAMS = DATA / "programs" / "instrumented"
RECORDED = DATA / "instrumented"
CELL_BYTES = 40
PAGES = 1000  # what touchPages in Calls.hs faults in
FAULTS = {"EVSTATS_COUNTERS": "page-faults"}

# A build is a program and its flags. "probe" stands for the probe and its linker options.
BYTES = ("Bytes", "-threaded")
BYTES_O0 = ("Bytes", "-O0")
BYTES_PROBED = ("Bytes", "-O2", "-threaded", "probe")
BYTES_PROBED_UNTHREADED = ("Bytes", "probe")
WAYS = [("Ways", "-O0"), ("Ways", "-O2", "-threaded", "probe")]
CALLS = ("Calls", "-threaded", "probe")
CALLS_UNTHREADED = ("Calls", "probe")


def over(*builds):
    return pytest.mark.parametrize("build", builds, ids=" ".join)


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def compiled(build):
    needs("ghc")
    return shared_program(PROGRAMS / f"{build[0]}.hs", "-Wall", "-Werror", *build[1:])


@pytest.fixture
def play(tmp_path):
    """Runs scenarios of a build. The result has stdout, stderr and log."""
    def play_scenarios(build, *scenarios, rts=("-l",), env=None, status=0):
        capabilities = ["-N2"] if "-threaded" in build else []
        done = subprocess.run([compiled(build), *scenarios, "+RTS", *capabilities, *rts],
                              cwd=tmp_path, capture_output=True, text=True, timeout=120,
                              env={**os.environ, "EVSTATS_COUNTERS": "", **(env or {})})
        assert done.returncode == status, done.stderr
        done.log = tmp_path / f"{build[0]}.eventlog"
        return done
    return play_scenarios


@pytest.fixture
def count_faults(play):
    """Like play, with page faults counted. Skips where the kernel forbids that."""
    def play_counting(build, *scenarios):
        done = play(build, *scenarios, env=FAULTS)
        if "not counting page-faults" in done.stderr:
            pytest.skip(done.stderr.strip())
        return done
    return play_counting


def sample_bytes(log):
    """Each window's samples' bytes, with None for those that are not exact."""
    by_window = defaultdict(list)
    for row in samples(log):
        by_window[row["window"]].append(int(row["alloc_bytes"]) if row["alloc_bytes"] else None)
    return by_window


def constant_bytes(log):
    """Each window's bytes a sample, which must be exact and the same in all its samples."""
    by_window = {}
    for name, window in windows(log).items():
        alloc = window["metrics"]["alloc"]
        assert (alloc["source"], alloc["count"]) == ("counter", window["count"]), name
        assert alloc["min"] == alloc["max"], name
        by_window[name] = alloc["min"]
    return by_window


def assert_touched_pages_once(window):
    faults = window["metrics"]["page_faults"]
    assert (faults["source"], faults["count"]) == ("counter", window["count"])
    assert PAGES <= faults["min"] <= faults["max"] < 1.1 * PAGES


def probe_records(log):
    return re.findall(rb"evs1[msfn] ", log.read_bytes())


# Allocation

@over(BYTES, BYTES_PROBED, BYTES_PROBED_UNTHREADED)
def test_with_window_counts_every_cell_and_nothing_else(play, build):
    log = play(build, "cells").log
    assert constant_bytes(log) == {"small": 10_000 * CELL_BYTES, "large": 40_000 * CELL_BYTES}
    assert windows(log)["large"]["count"] == 30
    assert report(log)["log"]["gc"]["count"] > 0


def test_with_window_counts_cells_for_an_unoptimised_caller(play):
    found = sample_bytes(play(BYTES_O0, "cells").log)
    assert min(found["large"]) - min(found["small"]) == 1_200_000


@over(BYTES_PROBED, BYTES_PROBED_UNTHREADED)
def test_probe_counts_every_cell_between_markers(play, build):
    found = constant_bytes(play(build, "markers").log)
    assert found["large"] - found["small"] == 1_200_000
    assert found["small"] - 10_000 * CELL_BYTES in range(32)


@over(BYTES_PROBED, BYTES_PROBED_UNTHREADED)
def test_probe_counts_cells_between_messages(play, build):
    log = play(build, "plain-cells").log
    found = sample_bytes(log)
    assert mode(found["large"]) - mode(found["small"]) == 1_200_000
    # Now and then the END message's pinned buffers take 8 bytes more or less of padding.
    assert all(len(sizes) == 30 and max(sizes) - min(sizes) <= 16 for sizes in found.values())
    assert windows(log)["large"]["metrics"]["cpu"]["source"] == "counter"


@over(BYTES, BYTES_PROBED, BYTES_PROBED_UNTHREADED)
def test_inner_windows_leave_the_outer_bytes_as_they_were(play, build):
    found = constant_bytes(play(build, "nested", "inline").log)
    assert {found[f"out{depth}"] for depth in range(4)} == {40_000 * CELL_BYTES}
    assert found["inner"] == found["middle"] == 20_000 * CELL_BYTES
    assert found["wrapped"] == found["bare"] == 2_000 * CELL_BYTES


def test_inner_windows_cost_an_unoptimised_caller_only_their_arguments(play):
    found = sample_bytes(play(BYTES_O0, "nested", "inline").log)
    assert min(found["out0"]) == min(found["out3"])
    # Such a caller unpacks its literals at each call: here, ten characters.
    assert 0 <= min(found["out1"]) - min(found["out0"]) < 10 * 80
    assert 0 <= max(found["wrapped"]) - max(found["bare"]) < 200 + 10 * 80


@over(BYTES, BYTES_O0, BYTES_PROBED)
def test_work_that_a_name_forces_is_in_the_outer_window(play, build):
    found = sample_bytes(play(build, "lazy-name").log)
    assert len(found["request"]) == 5 and max(found["GET"]) < 200
    assert all(size - 250_000 * CELL_BYTES in range(1000) for size in found["request"])


@over(BYTES_PROBED, BYTES_PROBED_UNTHREADED)
def test_inner_windows_leave_a_probed_window_as_it_was(play, build):
    found = sample_bytes(play(build, "plain-nested").log)
    assert len({mode(found[f"out{depth}"]) for depth in range(4)}) == 1


# The program's own figure includes the START message, whose pinned buffer may take padding.
@pytest.mark.parametrize("build, scenario, padding_bytes",
                         [(BYTES, "stack", 0), (BYTES_PROBED, "plain-stack", 8)])
def test_stack_chunks_count_as_the_runtime_counts_them(play, build, scenario, padding_bytes):
    done = play(build, scenario)
    found = constant_bytes(done.log)
    assert int(done.stdout) > 800_000
    assert abs(found["deep"] - found["flat"] - int(done.stdout)) <= padding_bytes


@pytest.mark.parametrize("scenario, window", [("set-counter", "rset"), ("limit", "limit")])
def test_with_window_gives_no_figure_when_the_counter_was_reset(play, scenario, window):
    assert set(sample_bytes(play(BYTES, scenario).log)[window]) == {None}


def test_a_counter_that_is_set_to_about_what_it_was_gives_no_figure(play):
    log = play(BYTES, "budget").log
    assert re.findall(rb"evs1a (\S)", log.read_bytes()) == [b"?"] * 20
    assert sample_bytes(log) == {"budget": [None] * 10, "within": [None] * 10}


@over(BYTES_PROBED, BYTES_PROBED_UNTHREADED)
def test_probe_counts_a_window_in_which_the_counter_is_set(play, build):
    found = sample_bytes(play(build, "budget").log)
    for name, cells in ("within", 80_000), ("budget", 81_000):
        [extra_bytes] = {size - (cells + turn) * CELL_BYTES
                         for turn, size in enumerate(found[name])}
        assert len(found[name]) == 10 and extra_bytes in range(0, 48, 8)


def test_probe_stays_exact_when_the_program_sets_the_counter(play):
    found = sample_bytes(play(BYTES_PROBED, "plain-set-counter").log)
    assert mode(found["rset"]) == mode(found["left"]) > 2_000 * CELL_BYTES


# withWindow's behaviour

@over(BYTES, BYTES_O0, BYTES_PROBED)
def test_exceptions_close_the_window(play, build):
    # On one capability, since a message to a thread on another allocates 24 bytes.
    log = play(build, "exceptions", rts=["-l", "-N1"] if "-threaded" in build else ["-l"]).log
    assert {(each["count"], each["unclosed"]) for each in windows(log).values()} == {(5, 0)}
    found = sample_bytes(log)
    for way in ("thrown", "killed"):
        # From GHC 9.10 on, the first throwIO also sets up backtraces.
        for small, large in list(zip(found[f"{way} small"], found[f"{way} large"]))[1:]:
            assert large - small == 1_200_000


@pytest.mark.parametrize("rts", [["-l"], []])
def test_with_window_keeps_the_masking_state_and_forces_only_the_head(play, rts):
    assert play(BYTES, "semantics", rts=rts).stdout.splitlines() == [
        "Unmasked", "MaskedInterruptible", "MaskedUninterruptible", "Left arithmetic overflow", "1"]


def test_any_name_makes_a_window(play):
    done = play(BYTES, "names")
    found = constant_bytes(done.log)
    assert list(found.values()) == [100 * CELL_BYTES] * 4
    assert {"größe λ 窓 𝄞", "n" * 5000, "𝄞" * 16_000} < set(found)
    assert "START:lone \ufffd".encode() in done.log.read_bytes()
    assert done.stderr == ""


@over(*WAYS)
@pytest.mark.parametrize("way", ["io", "pure", "strict", "either", "sparks", "nf", "stack",
                                 "thrown", "markers"])
def test_each_call_is_a_sample_with_its_work_inside(play, build, way):
    unlogged = play(build, way, rts=[])
    done = play(build, way, rts=["-l", "-ki64k"])  # so that no stack grows
    assert done.stdout == unlogged.stdout != ""
    found = sample_bytes(done.log)
    assert report(done.log)["warnings"] == []
    assert list(found) == [way] and len(found[way]) == 50
    extra_bytes = [size - (10_000 + 100 * call) * CELL_BYTES
                   for call, size in enumerate(sorted(found[way]))]
    # Unoptimised, a stack of three monads builds its dictionaries and binds as it goes.
    most_bytes = 6000 if "-O0" in build and way in ("stack", "thrown") else 400
    assert all(extra in range(most_bytes) for extra in extra_bytes)
    # The first calls also evaluate constants.
    assert extra_bytes.count(mode(extra_bytes)) >= 45


@over(*WAYS)
@pytest.mark.parametrize("rts", [["-l"], []], ids=str)
@pytest.mark.parametrize("scenario, output", [
    ("resumed", ["once", "Left thread killed", "Left thread killed", "8", "Unmasked"]),
    ("resumed-error", ["once", *["Left arithmetic overflow"] * 2, "8", "Unmasked"]),
    ("failed", ["once", *["Left arithmetic overflow"] * 2, "once", *["Left thread killed"] * 2]),
    ("stm", ["caught arithmetic overflow"]),
    ("counter", ["(0,40)"])], ids=lambda value: value if isinstance(value, str) else "")
def test_windows_leave_the_program_as_it_is(play, build, rts, scenario, output):
    assert play(build, scenario, rts=rts).stdout.splitlines() == output


@over(*WAYS)
def test_a_window_can_be_interrupted_anywhere(play, build):
    done = play(build, "harried", rts=["-l", "-C0", *["-N1"] * ("-threaded" in build)])
    assert (done.stdout, done.stderr) == ("1597\n", "")
    found = report(done.log)
    assert found["warnings"] == []
    assert found["windows"][0]["count"] > 2 * 1597  # more than one for each call


@over(*WAYS)
def test_each_resumption_is_a_sample_of_what_it_did(play, build):
    log = play(build, "resumed").log
    assert [(each["count"], each["unclosed"]) for each in windows(log).values()] == [(3, 0)] * 2
    for sizes in sample_bytes(log).values():
        assert [round(size / CELL_BYTES, -4) for size in sizes] == [10_000, 20_000, 30_000]


@over(*WAYS)
def test_sigterm_leaves_a_whole_log(play, build):
    done = play(build, "sigterm", status=-signal.SIGTERM)
    assert (done.stdout, done.stderr) == ("cleaned up\n", "")
    assert report(done.log)["log"]["complete"]
    assert windows(done.log)["sigterm"]["count"] == 1


# The probe and the world outside Haskell

SCENARIOS = {
    CALLS: ["unsafe", "safe", "sleep", "interruptible", "callback", "bound", "collect", "errno",
            "binary", "storm"],
    CALLS_UNTHREADED: ["unsafe", "safe", "callback", "collect", "errno", "binary", "storm"],
}


@over(CALLS, CALLS_UNTHREADED)
@pytest.mark.parametrize("profile", ["0", "1"])
def test_probe_measures_every_sample_of_every_scenario(play, build, profile):
    done = play(build, *SCENARIOS[build], env={"EVSTATS_PROFILE": profile})
    found = report(done.log)
    assert found["log"]["complete"]
    assert {warning["code"] for warning in found["warnings"]} <= {"no_symbols"}
    by_name = {window["name"]: window for window in found["windows"]}
    assert set(SCENARIOS[build]) <= set(by_name)
    assert by_name["storm"]["count"] == 20_000
    for window in by_name.values():
        for metric in (window["metrics"]["cpu"], window["metrics"]["alloc"]):
            assert (metric["source"], metric["count"]) == ("counter", window["count"])


@over(CALLS, CALLS_UNTHREADED)
@pytest.mark.parametrize("rts", [[], ["-l-u"], ["-l-s"]], ids=str)
def test_probe_is_idle_when_its_records_would_be_of_no_use(play, build, rts):
    done = play(build, *SCENARIOS[build], rts=rts, env={"EVSTATS_COUNTERS": "nonsense"})
    assert done.stderr == ""
    assert done.log.exists() == bool(rts)
    assert not (rts and probe_records(done.log))


@pytest.mark.parametrize("build, scenarios", [
    (CALLS, ["safe", "interruptible", "callback", "bound", "collect", "binary"]),
    (BYTES_PROBED, ["names", "exceptions", "plain-nested"])])
def test_ghc_events_reads_the_log(play, build, scenarios):
    needs("ghc-events")
    log = play(build, *scenarios, env=FAULTS).log
    shown = subprocess.run(["ghc-events", "show", log], capture_output=True, check=True,
                           env={**os.environ, "LC_ALL": "C.UTF-8"})
    assert shown.stderr == b""
    assert len(re.findall(rb"evs1[msfn] ", shown.stdout)) == len(probe_records(log)) > 100


@over(CALLS, CALLS_UNTHREADED)
def test_errno_survives(play, build):
    assert play(build, "errno", env=FAULTS).stdout.split() == ["True", "True"]


def test_the_wait_for_a_capability_is_no_part_of_the_call(play):
    window = windows(play(CALLS, "crowded", rts=["-l", "-N1", "-V0"]).log)["crowded"]
    assert window["breakdown"]["runnable"] > window["breakdown"]["foreign"] > 0


def test_a_probe_without_its_linker_options_does_not_link(tmp_path):
    needs("ghc")
    run("instrument", tmp_path)
    (tmp_path / "Main.hs").write_text("main = pure ()\n")
    done = subprocess.run(["ghc", *eventlog_flags(), "Main.hs", "evstats_probe.c"], cwd=tmp_path,
                          capture_output=True, text=True)
    assert done.returncode != 0 and "evstats_probe_needs_its_linker_options" in done.stderr


@over(CALLS, CALLS_UNTHREADED)
def test_no_sample_uses_more_cpu_than_time(play, build):
    rows = samples(play(build, "storm", "safe").log)
    assert len(rows) > 20_000
    assert all(0 < int(row["cpu_ns"]) <= int(row["wall_ns"]) for row in rows)


def test_a_sleeping_call_uses_no_cpu(play):
    metrics = windows(play(CALLS, "sleep").log)["sleep"]["metrics"]
    assert 0 < metrics["cpu"]["total"] < metrics["wall"]["total"] / 2


@over(CALLS, CALLS_UNTHREADED)
def test_foreign_calls_count_towards_their_thread(count_faults, build):
    found = windows(count_faults(build, "unsafe", "safe").log)
    assert_touched_pages_once(found["unsafe"])
    assert_touched_pages_once(found["safe"])


@over(CALLS, CALLS_UNTHREADED)
def test_callbacks_and_collections_do_not_count_towards_their_caller(count_faults, build):
    found = windows(count_faults(build, "callback", "collect").log)
    assert found["callback"]["metrics"]["page_faults"]["min"] >= PAGES
    assert found["callback"]["metrics"]["alloc"]["min"] > 100_000 * CELL_BYTES
    for name in ("caller", "collect"):
        assert found[name]["metrics"]["page_faults"]["max"] < PAGES / 10
        assert found[name]["metrics"]["alloc"]["max"] < 100_000


def test_os_threads_have_their_own_counters_and_close_them(count_faults):
    done = count_faults(CALLS, "bound")
    assert_touched_pages_once(windows(done.log)["bound"])
    assert int(done.stdout) < 10  # of 50 threads; the runtime's spare workers stay


@over(CALLS, CALLS_UNTHREADED)
def test_a_forked_child_counts_for_itself(count_faults, build):
    log = count_faults(build, "fork").log
    [child_log] = log.parent.glob("Calls.*.eventlog")
    assert_touched_pages_once(windows(child_log)["child"])
    assert windows(log)["parent"]["metrics"]["page_faults"]["max"] < PAGES


def test_a_log_begun_in_mid_run_names_its_counters_again(count_faults):
    log = count_faults(CALLS, "restart").log
    [second_log] = log.parent.glob("Calls.*.eventlog")
    assert_touched_pages_once(windows(log)["first log"])
    assert list(windows(second_log)) == ["second log"]
    assert probe_records(second_log)[0] == b"evs1n "


def test_a_log_begun_in_mid_run_has_exact_figures(count_faults):
    [second_log] = count_faults(CALLS, "restart").log.parent.glob("Calls.*.eventlog")
    assert_touched_pages_once(windows(second_log)["second log"])


def test_a_counter_that_cannot_be_opened_gets_one_message(play):
    asked = ["instructions", "nonsense", "page-faults", "context-switches"]
    done = play(CALLS, "safe", "bound", env={"EVSTATS_COUNTERS": ",".join(asked)})
    refused = re.findall(r"evstats probe: not counting (\S+): .+", done.stderr)
    assert len(refused) == len(done.stderr.splitlines()) and "nonsense" in refused
    assert len(refused) == len(set(refused))
    metrics = windows(done.log)["bound"]["metrics"]
    assert metrics["cpu"]["count"] == 50
    assert ("page_faults" in metrics) == ("page-faults" not in refused)
    assert not {name.replace("-", "_") for name in refused} & set(metrics)


# Logs of record format 1, which every release must go on reading

def test_recorded_with_window():
    assert constant_bytes(RECORDED / "with-window.eventlog") == {
        "bare": 80_000, "wrapped": 80_000, "first": 40_000, "second 0": 40_000,
        "thrown small": 400_000, "thrown large": 1_600_000,
        "killed small": 400_000, "killed large": 1_600_000}


@pytest.mark.parametrize("name, marker_bytes", [("probe-N2", 0), ("probe-ghc-8.10.7", 16)])
def test_recorded_probe(name, marker_bytes):
    assert constant_bytes(RECORDED / f"{name}.eventlog") == {
        "small": 400_000 + marker_bytes, "large": 1_600_000 + marker_bytes}


def test_recorded_probe_around_with_window():
    found = constant_bytes(RECORDED / "probe-and-with-window.eventlog")
    assert found["deep"] - found["flat"] == 819_200
    assert found["wrapped"] == found["bare"] == 80_000


def test_recorded_counters():
    found = windows(RECORDED / "probe-counters.eventlog")
    assert_touched_pages_once(found["safe"])
    assert found["caller"]["metrics"]["page_faults"]["max"] < 10
    assert found["safe"]["metrics"]["minor_faults"] == found["safe"]["metrics"]["page_faults"]


def test_demo_log_has_exact_bytes_and_outliers():
    found = windows(DATA / "demo.eventlog")
    assert {name: window["count"] for name, window in found.items()} == {
        "request": 300, "parse": 300}
    alloc = found["parse"]["metrics"]["alloc"]
    assert (alloc["source"], alloc["outliers"]["count"]) == ("counter", 5)
    assert {row["label"] for row in found["request"]["threads"]} == {
        "worker-1", "worker-2", "worker-3"}
