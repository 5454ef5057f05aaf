"""compare --run. Most commands here are stand-ins that hand over logs whose times are chosen."""
import json
import os
import pty
import random
import shutil
import signal
import subprocess
from pathlib import Path

import jsonschema
import pytest

from harness import DATA, EVSTATS, ROOT, compile_haskell, run
from synth import one_thread

SCHEMA = json.loads((ROOT / "docs/schemas/compare.schema.json").read_text())
# Its arguments are +RTS -l -olPATH -RTS SIDE [COMMAND].
STAND_IN = """#!/bin/sh
echo "$5" >>order
cp "logs/$5-$(grep -c "$5" order)" "${3#-ol}"
eval "$6"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    Path("logs").mkdir()
    Path("stand in").write_text(STAND_IN)
    Path("stand in").chmod(0o755)
    yield
    assert not list(tmp_path.rglob(".evstats*"))


def plant(base, head):
    """The first time of each side is the warm-up's."""
    for side, times in ("base", base), ("head", head):
        for number, time in enumerate(times, 1):
            one_thread([round(time)] * 10).save(Path("logs", f"{side}-{number}"))
    Path("order").write_text("")


def gate(*options, status, head="", **more):
    done = run("compare", "--run", "--json", *options, "'./stand in' base",
               f"./stand\\ in head {head}", status=status, **more)
    found = json.loads(done.stdout)
    jsonschema.validate(found, SCHEMA)
    return {**found, "stderr": done.stderr}


def noisy(rng, time, scatter):
    return [time * rng.lognormvariate(0, scatter) for _ in range(31)]


def test_sides_take_turns_after_a_warm_up_and_stop_when_it_is_clear():
    plant([90000] + [10000] * 5, [500] + [10000] * 5)
    found = gate("--keep", "kept", status=0, head="'echo chatter'")
    assert Path("order").read_text().split() == ["base", "head", "head", "base"] * 3
    assert {each["verdict"] for each in found["results"]} == {"unchanged"}
    assert found["base_runs"] == 5 and found["stderr"] == "chatter\n" * 6
    assert json.loads(run("compare", "--json", "kept/base", "kept/head").stdout)["head_runs"] == 5
    assert "not empty" in run("compare", "--run", "--keep", "kept", "true", "true", status=2).stderr


def test_noise_takes_more_runs_up_to_the_limit():
    plant([10000, 15000] * 16, [15000, 10000] * 16)
    found = gate(status=0)
    assert found["head_runs"] == 30
    assert {each["verdict"] for each in found["results"]} == {"inconclusive"}
    for limit in 1, 7:
        Path("order").write_text("")
        assert gate("--max-runs", limit, status=0)["head_runs"] == limit


def test_slowdown_is_found_through_drift_and_disturbed_runs():
    rng = random.Random(1)
    base = [10000 * 1.05 ** number for number in range(31)]
    head = [time * luck for time, luck in zip(base, noisy(rng, 1.1, 0.01))]
    base[2] *= 3
    head[4] *= 5
    plant(base, head)
    found = gate(status=1)
    assert 5 < found["head_runs"] < 20
    assert found["results"][0]["change"] == pytest.approx(0.1, abs=0.01)


def test_lucky_start_does_not_end_the_runs():
    rng = random.Random(1)
    plant([10000] * 31, [10000, 11000, 11600, 10900, 11300, 11900] + noisy(rng, 10000, 0.01))
    assert gate(status=0)["head_runs"] > 5


@pytest.mark.parametrize("command, runs", [("'exit 3'", 1), ("'[ $(wc -l <order) -lt 5 ]'", 2)])
def test_failed_run_ends_the_comparison_which_is_still_written(command, runs):
    plant([1000] * 9, [1000] * 9)
    found = gate(status=4, head=command)
    assert found["failed"] and found["head_runs"] == runs and "the head failed" in found["stderr"]
    assert (found["warnings"][0]["side"], found["warnings"][0]["code"]) == ("head", "failed")


@pytest.mark.parametrize("arguments, words", [
    (["--run", "true", "true"], "not a GHC program"), (["--run", "true", "./absent"], "no such"),
    (["--run", "true 'open", "true"], "cannot split"), (["--run", "", "true"], "cannot split"),
    (["--run", "true | cat", "true"], "needs a shell"), (["--run", "A=1 true", "x"], "a shell"),
    (["--run", "true"], "in quotes"), (["--max-runs", "3", "a", "b"], "need --run"),
    (["--run", "--max-runs", "0", "true", "true"], "from 1 to"),
    (["--run", "--metric", "alloc", "'./stand in' base", "'./stand in' head"], "--metric alloc"),
])
def test_mistakes_show_by_the_end_of_the_warm_up(arguments, words):
    plant([1000], [1000])
    done = run("compare", *arguments, status=2)
    assert words in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


def test_interrupt_gives_no_verdict():
    plant([1000] * 9, [1000] * 9)
    done = subprocess.run([EVSTATS, "compare", "--run", "-o", "out", "'./stand in' base",
                           "'./stand in' head 'kill -INT $PPID; sleep 600'"],
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert done.returncode == -signal.SIGINT and not Path("out").exists()


def test_progress_line_on_a_terminal():
    plant([1000] * 9, [1000] * 9)
    terminal, device = pty.openpty()
    subprocess.run([EVSTATS, "compare", "--run", "'./stand in' base", "'./stand in' head"],
                   stderr=device, env={**os.environ, "TERM": "xterm"}, check=True)
    shown = b""
    while not shown.endswith(b"run 5 of at most 30: base\r\033[K"):
        shown += os.read(terminal, 4096)
    os.close(device)
    os.close(terminal)
    assert shown.startswith(b"warming up: base\r\033[K")


@pytest.mark.skipif(not shutil.which("ghc"), reason="needs ghc")
def test_real_program_with_a_slower_window(tmp_path):
    compile_haskell(DATA / "programs" / "Stages.hs", tmp_path)
    found = json.loads(run("compare", "--run", "--json", "--metric", "cpu.p50", "./Stages 100",
                           "./Stages 1000", status=1).stdout)
    assert (found["results"][0]["window"], found["results"][0]["verdict"]) == ("check", "regressed")
