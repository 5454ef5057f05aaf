"""Records large logs once, under build/bench, and times commands on them."""
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import harness

FOLDER = harness.ROOT / "build" / "bench"
PROGRAMS = harness.DATA / "programs"
EVSTATS = harness.EVSTATS


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    refusal: str = ""


def program(source: Path, *flags: str) -> Path:
    FOLDER.mkdir(parents=True, exist_ok=True)
    built = FOLDER / source.stem
    is_fresh = built.exists() and built.stat().st_mtime >= source.stat().st_mtime
    return built if is_fresh else Path(harness.compile_haskell(source, FOLDER, *flags))


def log(name: str, source: str, arguments: str, rts: str = "") -> Path:
    path = FOLDER / f"{name}.eventlog"
    if not path.exists():
        print(f"recording {name}...", flush=True)
        built = program(PROGRAMS / source, *(["-threaded"] if "-N" in rts else []))
        harness.record(built, FOLDER / "partial", *arguments.split(), rts=rts.split()).rename(path)
    return path


def large_logs() -> dict[str, Path]:
    return {"workers": log("workers", "Workers.hs", "16 60000 50", "-N4"),
            "tight": log("tight", "Tight.hs", "5000000 200"),
            "swarm": log("swarm", "Swarm.hs", "1000000", "-N2")}


def other_large_logs() -> dict[str, Path]:
    """The same programs with other arguments, so that no tuning to the first set goes unseen."""
    return {"workers, other arguments": log("workers-other", "Workers.hs", "23 41000 37", "-N3"),
            "tight, 977 names": log("tight-other", "Tight.hs", "4700000 977"),
            "swarm, other arguments": log("swarm-other", "Swarm.hs", "870000", "-N3")}


def run_once(command: str, may_refuse: bool = False) -> Cost:
    """The peak is that of the command's largest process."""
    started = time.perf_counter()
    done = subprocess.run(["time", "-qf", "%M", "sh", "-c", command], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - started
    *messages, peak_kib = done.stderr.splitlines()
    if not (may_refuse and done.returncode == 2):
        done.check_returncode()
    return Cost(seconds, int(peak_kib) * 1024 / 1e6, messages[-1] if done.returncode else "")


def race(commands: dict[str, str], rounds: int = 7) -> dict[str, Cost]:
    """Medians. The commands take turns, so that all meet the same noise. Each timed run follows
    a warm-up, since a virtual machine is slow to touch memory that it has left idle."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            run_once(command)
            costs[name].append(run_once(command))
    return {name: Cost(statistics.median(each.seconds for each in found),
                       max(each.peak_mb for each in found)) for name, found in costs.items()}


def print_table(*rows: list[str]) -> None:
    print("\n| " + " | ".join(rows[0]) + " |\n|---" + "|--:" * (len(rows[0]) - 1) + "|")
    for row in rows[1:]:
        print("| " + " | ".join(row) + " |", flush=True)


def cells(cost: Cost) -> list[str]:
    return [f"{cost.seconds * 1000:,.0f} ms", f"{cost.peak_mb:.0f} MB"]
