"""Profiles of real programs, by the probe and by cost centres. Bounds are five standard errors."""
import json
import math
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import DATA, report, run, shared_program, windows

SOURCE = DATA / "programs" / "instrumented" / "Profile.hs"
PLANTED = {"left": {"north": 0.75, "south": 0.25}, "right": {"east": 0.4, "west": 0.6}}
STEPS = 80_000_000  # some tenths of a second
pytestmark = pytest.mark.skipif(not shutil.which("ghc"), reason="ghc is not installed")


def ghc_version():
    version = subprocess.check_output(["ghc", "--numeric-version"], text=True)
    return [int(part) for part in version.split(".")]


def probed(*flags):
    return shared_program(SOURCE, "-Wall", "-Werror", "-threaded", "probe", *flags)


def with_symbols():
    return probed("-fexpose-internal-symbols" if ghc_version() >= [9, 2] else "-g1")


def play(program, folder, *args, rts=(), profile="1"):
    done = subprocess.run([program, *map(str, args), "+RTS", "-l", "-N2", *rts], cwd=folder,
                          check=True, capture_output=True, text=True, timeout=120,
                          env={**os.environ, "EVSTATS_PROFILE": profile})
    assert done.stderr == ""
    done.log = folder / "Profile.eventlog"
    return done


def counts(window):
    profile = window["functions"]
    return {row["name"]: row["samples"] for row in profile["rows"] + profile.get("too_few", [])}


def workers_in(window):
    return {name for name in counts(window) if name in ("north", "south", "east", "west")}


def assert_planted(found, source):
    for name, shares in PLANTED.items():
        profile = found[name]["functions"]
        assert profile["source"] == source and profile["samples"] >= 40
        assert workers_in(found[name]) == set(shares)
        for function, share in shares.items():
            error = math.sqrt(share * (1 - share) / profile["samples"])
            assert counts(found[name])[function] / profile["samples"] == \
                pytest.approx(share, abs=5 * error + 0.02)


@pytest.mark.parametrize("capabilities", ["-N1", "-N2"])
def test_the_probe_finds_planted_shares(tmp_path, capabilities):
    log = play(with_symbols(), tmp_path, "planted", 1500, rts=[capabilities]).log
    assert_planted(windows(log), "probe")


def test_cost_centres_find_planted_shares(tmp_path):
    folder = subprocess.check_output(["ghc-pkg", "field", "base", "library-dirs",
                                      "--simple-output"], text=True).strip()
    if not list(Path(folder).glob("*_p.a")):
        pytest.skip("GHC's profiling libraries are not installed")
    program = shared_program(SOURCE, "-threaded", "-prof",
                             "-fprof-late" if ghc_version() >= [9, 4] else "-fprof-auto-top")
    log = play(program, tmp_path, "planted", 1500, rts=["-p"]).log
    assert_planted(windows(log), "cost_centres")


def test_dwarf_gives_lines(tmp_path):
    log = play(probed("-g1"), tmp_path, "planted", 600).log
    top = windows(log)["left"]["functions"]["rows"][0]
    assert (top["name"], top["module"], Path(top["file"]).name) == ("north", "Main", "Profile.hs")
    assert SOURCE.read_text().splitlines()[top["line"] - 1].startswith("north steps =")


def test_code_without_symbols_gets_no_name_and_a_hint(tmp_path):
    found = report(play(with_symbols(), tmp_path, "sort", 800).log)
    assert [warning["code"] for warning in found["warnings"]] == ["no_symbols"]
    assert "Data.OldList; to name it" in found["warnings"][0]["message"]
    rows = found["windows"][0]["functions"]["rows"]
    in_base = [row for row in rows if (row["module"] or "").endswith("Data.OldList")]
    assert in_base[0]["name"] is None
    assert all(row["name"] is None or row["name"].startswith("sort") for row in in_base)


def test_a_program_without_a_build_id_is_known_by_its_code(tmp_path):
    program = probed("-g1", "-optl-Wl,--build-id=none")
    log = play(program, tmp_path, "callback", STEPS).log
    assert b" program x" in log.read_bytes()
    assert workers_in(windows(log)["callback"]) == {"east"}


def test_nothing_is_sampled_unless_it_is_asked_for(tmp_path):
    log = play(with_symbols(), tmp_path, "callback", STEPS // 4, profile="0").log
    assert b"evs1p" not in log.read_bytes()
    assert [warning["code"] for warning in report(log, "--functions")["warnings"]] == ["no_profile"]


def test_no_system_call_is_interrupted(tmp_path):
    done = play(with_symbols(), tmp_path, "calls", 5000)
    assert done.stdout.split() == ["0"]
    assert workers_in(windows(done.log)["calls"]) == {"north"}


def test_the_sampler_leaves_a_signal_that_the_program_takes(tmp_path):
    done = play(with_symbols(), tmp_path, "signals", STEPS)
    assert done.stdout.split() == ["0"]
    found = windows(done.log)
    assert (workers_in(found["before"]), workers_in(found["after"])) == ({"north"}, {"south"})


@pytest.mark.skipif(not Path("/proc/self/timers").exists(), reason="the kernel lists no timers")
def test_short_os_threads_are_sampled_and_leave_nothing_behind(tmp_path):
    done = play(with_symbols(), tmp_path, "short", 3000)
    timers, mappings = map(int, done.stdout.split())
    assert 0 < timers < 20 and mappings < 300
    assert workers_in(windows(done.log)["short"]) == {"north"}


def test_a_callback_and_its_caller_keep_their_own_samples(tmp_path):
    found = windows(play(with_symbols(), tmp_path, "callback", STEPS).log)
    assert workers_in(found["caller"]) == {"north", "south"}
    assert workers_in(found["callback"]) == {"east"}


def test_a_foreign_call_is_sampled_in_its_library(tmp_path):
    found = windows(play(with_symbols(), tmp_path, "foreign", 20000).log)
    top = found["foreign"]["functions"]["rows"][0]
    assert top["module"] == "libc.so" and "memset" in (top["name"] or "memset")


def test_a_forked_child_is_sampled_in_its_own_log(tmp_path):
    log = play(with_symbols(), tmp_path, "fork", STEPS).log
    [child_log] = tmp_path.glob("Profile.*.eventlog")
    assert workers_in(windows(log)["parent"]) == {"north"}
    assert workers_in(windows(child_log)["child"]) == {"south"}


def test_compare_names_the_function_that_was_slowed():
    commands = [f"{with_symbols()} {scenario} 300" for scenario in ("planted", "slowed")]
    done = run("compare", "--run", "--profile", "--max-runs", 6, "--metric", "cpu", "--threshold",
               25, "--json", *commands, status=1)
    named = {(result["window"], result["function"]["name"])
             for result in json.loads(done.stdout)["results"] if result["function"]}
    assert named == {("right", "west")}
