#!/usr/bin/env python3
"""Prints what sampling costs a program, and what a million samples cost evstats."""
import os
import random
import resource
import statistics
import struct
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
import harness  # noqa: E402
import synth  # noqa: E402
from measure import EVSTATS, FOLDER, PROGRAMS, cells, print_table, race  # noqa: E402

PAIRS = 41
SAMPLES = 1_000_000
SITES = 20_000
WINDOW_NAMES = 20
STACK_DEPTH = 12
COST_CENTRES = 2000

Sampler = Callable[[synth.Log, int], object]


def cpu_seconds(program: Path, scenario: str, profile: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    harness.record(program, os.devnull, *scenario.split(), env={"EVSTATS_PROFILE": profile})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def print_slowdown(program: Path) -> None:
    rows = [["Work", "CPU time with sampling", "Middle half of the pairs"]]
    for title, scenario in (("arithmetic", "planted 150"), ("sorting lists", "sort 150")):
        changes = []
        for pair in range(PAIRS):
            seconds = {profile: cpu_seconds(program, scenario, profile)
                       for profile in ("01" if pair % 2 else "10")}
            changes.append(seconds["1"] / seconds["0"] - 1)
        low, median, high = statistics.quantiles(changes)
        rows.append([title, f"{median:+.1%}", f"{low:+.1%} to {high:+.1%}"])
    print_table(*rows)


def address_sampler(program: Path, rng: random.Random) -> Sampler:
    """Samples lie all over the program's code, which is the worst case for naming them."""
    log = harness.record(program, FOLDER / "one.eventlog", "planted", 50,
                         env={"EVSTATS_PROFILE": "1"})
    binary = next(data[12:].decode() for *_, data in synth.split(log.read_bytes())[1]
                  if data[12:].startswith(b"evs1b") and b" program " in data)
    listing = subprocess.check_output(["nm", program], text=True)
    symbols = [line.split() for line in listing.splitlines()]
    starts = [int(fields[0], 16) for fields in symbols if fields[1] == "T"]
    records = [f"evs1p {binary.split()[1]} {rng.choice(starts) + rng.randrange(64):x} 1"
               for _ in range(SITES)]
    return lambda log, now: log.say(now, rng.choice(records) if len(log.streams[0]) > 4 else binary)


def stack_sampler(rng: random.Random) -> Sampler:
    stacks: list[list[int]] = [[]]
    while len(stacks) < SITES:
        stacks.append([rng.randrange(COST_CENTRES), *rng.choice(stacks)][:STACK_DEPTH])
    payloads = [struct.pack(f">IQB{len(stack)}I", 0, 0, len(stack), *stack) for stack in stacks]

    def sample(log: synth.Log, now: int) -> None:
        for id_ in range(0 if synth.PROCESS in log.streams else COST_CENTRES):
            log.event(161, now, struct.pack(">I", id_) + b"f%d\0Main\0Main.hs:1:1\0\0" % id_,
                      synth.PROCESS)
        log.event(167, now, rng.choice(payloads), synth.PROCESS)
    return sample


def made_log(name: str, sample: Sampler, is_probed: bool) -> Path:
    """Each profile sample has a window and a slice to itself, and the log holds nothing else."""
    path = FOLDER / f"{name}.eventlog"
    if path.exists():
        return path
    log = synth.Log({161: synth.VARIABLE, 167: synth.VARIABLE}).create(1, 1)
    for turn in range(SAMPLES):
        now, window = (turn + 1) * 100_000, f"w{turn % WINDOW_NAMES}"
        log.run(now, 1)
        for time, marker in ((now, "START"), (now + 50_000, "END")):
            if marker == "END":
                sample(log, time - 1)
            if is_probed:
                log.say(time, "evs1m 1f40 6a8")
            log.say(time, f"{marker}:{window}")
        log.stop(now + 60_000, 1)
    return Path(log.save(path, None, 20_000))


def print_reading(program: Path) -> None:
    rng = random.Random(1)
    rows = [["A million samples", "Without them", "Memory", "With them", "Memory", "Ratio"]]
    for title, sampler in (("probe", address_sampler(program, rng)),
                           ("cost-centres", stack_sampler(rng))):
        logs = [made_log(f"{title}-without", lambda log, now: None, title == "probe"),
                made_log(f"{title}-with", sampler, title == "probe")]
        without, full = race({str(log): f"{EVSTATS} {log}" for log in logs}).values()
        ratio = full.seconds / without.seconds
        rows.append([title, *cells(without), *cells(full), f"{ratio:.2f}x"])
    print_table(*rows)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    program = harness.shared_program(PROGRAMS / "instrumented" / "Profile.hs", "-threaded", "probe")
    print_slowdown(program)
    print_reading(program)


if __name__ == "__main__":
    main()
