"""How often compare fails an unchanged program, and how often it finds a planted slowdown.

A thousand real comparisons for each figure would take a day. So each program is recorded for
ROUNDS rounds, and draws of those rounds are taken through the rule of compare --run by replay_gate.
One real compare --run for each figure checks that the command agrees.
"""
import contextlib
import json
import os
import random
import shlex
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator, NamedTuple

import harness
from measure import EVSTATS, FOLDER, PROGRAMS, print_table, program

ROUNDS = 120
DRAWS = 1000
BY_HAND_DRAWS = 300
BUILD = Path(EVSTATS).parent
PERCENTS = {"base": 100, "same": 100, "5%": 105, "10%": 110}
# The head, and the threshold if it is not the default.
CASES = [("same", ""), ("same", "2"), ("10%", ""), ("5%", "2")]


class Subject(NamedTuple):
    name: str
    window: str  # in which the slowdown is planted
    command: list[str]  # which the percentage follows
    options: list[str]


def subjects() -> list[Subject]:
    shutil.rmtree(FOLDER / "helper", ignore_errors=True)  # it may be an older one
    harness.run("instrument", FOLDER / "helper")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    load = f"timeout --preserve-status -s INT 0.15 wrk -t1 -c8 -d9s http://127.0.0.1:{port}/"
    stages = program(PROGRAMS / "Stages.hs")
    orders = program(PROGRAMS / "Orders.hs", "-threaded", f"-i{FOLDER / 'helper'}")
    quotes = program(PROGRAMS / "Quotes.hs", "-threaded")
    two = ["+RTS", "-N2", "-RTS"]
    return [Subject("Stages.hs", "check", [str(stages)], []),
            Subject("Orders.hs", "order", [str(orders), *two], []),
            Subject("Quotes.hs", "quote", [str(quotes), *two, str(port)], ["--while", load])]


@contextlib.contextmanager
def machine(is_busy: bool) -> Iterator[None]:
    """A busy one has a spinning process for each core."""
    hogs = [subprocess.Popen(["sh", "-c", "while :; do :; done"])
            for _ in os.sched_getaffinity(0) if is_busy]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def record_rounds(subject: Subject, folder: Path) -> None:
    """Each round runs every variant once, in a random order."""
    rng = random.Random(1)
    for number in range(ROUNDS):
        for variant in rng.sample(list(PERCENTS), len(PERCENTS)):
            harness.run("run", "--json", "-n", "1", "-o", folder / f"{variant}-{number}.json",
                        *subject.options, "--", *subject.command, PERCENTS[variant])


def regressed_windows(*arguments: str) -> set[str]:
    done = subprocess.run([EVSTATS, "compare", "--json", *arguments], capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    return {each["window"] for each in json.loads(done.stdout)["results"]
            if each["verdict"] == "regressed"}


def is_really_right(subject: Subject, head: str, threshold: str) -> bool:
    commands = [shlex.join([*subject.command, str(PERCENTS[each])]) for each in ("base", head)]
    found = regressed_windows("--run", *(["--threshold", threshold] if threshold else []),
                              *subject.options, *commands)
    return not found if head == "same" else subject.window in found


def replay(subject: Subject, folder: Path, head: str, threshold: str) -> str:
    """The share of draws that fail, for a slowdown in the right window; and the runs they took."""
    pairs = [folder / f"{variant}-{number}.json"
             for number in range(ROUNDS) for variant in ("base", head)]
    failures, finds, runs = subprocess.check_output(
        [BUILD / "tests" / "replay_gate", subject.window, threshold, str(DRAWS), *pairs]).split()
    return f"{100 * int(failures if head == 'same' else finds) / DRAWS:.1f}% ({float(runs):.0f})"


def false_alarms_by_hand(folder: Path, runs: int) -> str:
    """Of plain compare, whose two sides are from different moments."""
    rng, failures = random.Random(1), 0
    for _ in range(BY_HAND_DRAWS):
        with tempfile.TemporaryDirectory() as base, tempfile.TemporaryDirectory() as head:
            for side, variant in (base, "base"), (head, "same"):
                for number in rng.sample(range(ROUNDS), runs):
                    Path(side, str(number)).symlink_to(folder / f"{variant}-{number}.json")
            failures += bool(regressed_windows(base, head))
    return f"{100 * failures / BY_HAND_DRAWS:.1f}%"


def main() -> None:
    subprocess.run(["ninja", "-C", BUILD, "tests/replay_gate"], check=True, capture_output=True)
    rows, by_hand, real = [], [], []
    for subject in subjects():
        for is_busy in False, True:
            title = [f"`{subject.name}`, {'busy' if is_busy else 'idle'}"]
            print(f"recording {title[0]}...", end=" ", flush=True)
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                with machine(is_busy):
                    record_rounds(subject, folder)
                    real += [is_really_right(subject, *case) for case in CASES]
                rows.append(title + [replay(subject, folder, *case) for case in CASES])
                by_hand.append(title + [false_alarms_by_hand(folder, runs) for runs in (1, 3, 5)])
            print(*rows[-1][1:], sep=", ", flush=True)
    print_table(["`--run`", "Unchanged", "Unchanged, `--threshold 2`", "10% slower",
                 "5% slower, `--threshold 2`"], *rows)
    print(f"\nReal comparisons with the right verdict: {sum(real)} of {len(real)}")
    print_table(["Unchanged, without `--run`", "1 run a side", "3", "5"], *by_hand)


if __name__ == "__main__":
    main()
