#!/usr/bin/env python3
"""Prints what withWindow and the probe cost, and what they read on a busy core."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
import harness  # noqa: E402

PROGRAMS = harness.DATA / "programs" / "instrumented"
TURNS = 100_000
RUNS = 9
COMPUTE_SAMPLES = 1000
TASKS = {
    "marker": "marker (traceEventIO)",
    "spaced": "5 µs of work and a marker",
    "switch": "switch (yield)",
    "call": "safe foreign call",
    "window": "withWindow (two markers)",
}


class Builds(NamedTuple):
    stock: Path
    probed: Path


def build(folder: Path, probed: bool) -> Path:
    folder.mkdir()
    harness.run("instrument", folder)
    flags = ["-threaded", f"-i{PROGRAMS}"]
    if probed:
        flags += ["evstats_probe.c", *harness.run("instrument", "--ghc-options").stdout.split()]
    return Path(harness.compile_haskell(PROGRAMS / "Cost.hs", folder, *flags))


def turn_ns(program: Path, task: str, logging: bool, counters: str = "") -> float:
    """The best of several runs, since interference only ever adds time."""
    rts = ["+RTS", "-l", f"-ol{os.devnull}"] if logging else []
    environment = {**os.environ, "EVSTATS_COUNTERS": counters}
    return min(float(subprocess.check_output([str(program), task, str(TURNS), *rts],
                                             env=environment)) for _ in range(RUNS))


def print_costs(builds: Builds) -> None:
    print(f"ns each, best of {RUNS} runs of {TURNS:,}; the log goes to {os.devnull}")
    print(f"{'':26}{'logging off':>22}{'logging on':>22}{'with page-faults':>18}")
    print(f"{'':26}" + f"{'no probe':>10}{'probe adds':>12}" * 2 + f"{'probe adds':>18}")
    for task, title in TASKS.items():
        off_ns = turn_ns(builds.stock, task, logging=False)
        on_ns = turn_ns(builds.stock, task, logging=True)
        probed_off_ns = turn_ns(builds.probed, task, logging=False)
        probed_on_ns = turn_ns(builds.probed, task, logging=True)
        counting_ns = turn_ns(builds.probed, task, logging=True, counters="page-faults")
        print(f"{title:26}{off_ns:10.0f}{probed_off_ns - off_ns:12.0f}"
              f"{on_ns:10.0f}{probed_on_ns - on_ns:12.0f}{counting_ns - on_ns:18.0f}")


def print_empty_window(builds: Builds) -> None:
    print("median ns that an empty withWindow reads")
    print(f"{'':26}{'wall':>10}{'cpu':>12}")
    for title, program in (("no probe", builds.stock), ("probe", builds.probed)):
        log = harness.record(program, f"{program}.eventlog", "window", TURNS)
        metrics = harness.windows(log)["name"]["metrics"]
        print(f"{title:26}{metrics['wall']['p50']:10.0f}{metrics['cpu']['p50']:12.0f}")


def compute_means_us(program: Path) -> dict[str, float]:
    log = harness.record(program, f"{program}.eventlog", "compute", COMPUTE_SAMPLES)
    metrics = harness.windows(log)["compute"]["metrics"]
    return {name: metrics[name]["avg"] / 1000 for name in ("wall", "cpu")}


def measure_compute_us(builds: Builds) -> dict[str, float]:
    probed = compute_means_us(builds.probed)
    return {"wall": probed["wall"], "cpu, scheduler": compute_means_us(builds.stock)["cpu"],
            "cpu, probe": probed["cpu"]}


def print_busy_core(builds: Builds) -> None:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})  # children inherit it
    try:
        idle_us = measure_compute_us(builds)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
            try:
                busy_us = measure_compute_us(builds)
            finally:
                rival.kill()
    finally:
        os.sched_setaffinity(0, cores)
    print(f"mean µs of {COMPUTE_SAMPLES:,} compute windows, alone and sharing a core")
    print(f"{'':26}{'alone':>10}{'shared':>12}{'change':>10}")
    for name in idle_us:
        change = busy_us[name] / idle_us[name] - 1
        print(f"{name:26}{idle_us[name]:10.0f}{busy_us[name]:12.0f}{change:+10.1%}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        builds = Builds(stock=build(Path(folder, "stock"), probed=False),
                        probed=build(Path(folder, "probed"), probed=True))
        print_costs(builds)
        print()
        print_empty_window(builds)
        print()
        print_busy_core(builds)


if __name__ == "__main__":
    main()
