"""How often compare fails an unchanged program, and how often it finds a planted slowdown."""
import contextlib
import json
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

import harness
from measure import EVSTATS, PROGRAMS, print_table, program

RUNS = 150
DRAWS = 1000


@contextlib.contextmanager
def machine(is_busy: bool) -> Iterator[None]:
    with subprocess.Popen(["sh", "-c", "while :; do :; done" if is_busy else ":"]) as hog:
        try:
            yield
        finally:
            hog.kill()


def record_pools(folder: Path) -> dict[str, list[Path]]:
    """Reports of each variant, recorded in turns as a gate would."""
    stages = program(PROGRAMS / "Stages.hs")
    pipeline = program(PROGRAMS / "Pipeline.hs", "-threaded")
    variants: dict[str, tuple[Path, list[int], list[str]]] = {
        "stages": (stages, [100], []),
        "20%": (stages, [120], []),
        "3x": (stages, [300], []),
        "pipeline": (pipeline, [], ["-N2"]),
    }
    pools: dict[str, list[Path]] = {name: [] for name in variants}
    for run in range(RUNS):
        for name, (built, arguments, rts) in variants.items():
            log = harness.record(built, folder / "log", *arguments, rts=rts)
            pools[name].append(folder / f"{name}-{run}.json")
            harness.run("--json", "-o", pools[name][-1], log)
    return pools


def failure_rate(base: list[Path], head: list[Path], runs: int, window: str = "") -> str:
    """The share of draws with a regression, in that window if one is named."""
    rng, failures = random.Random(1), 0
    for _ in range(DRAWS):
        drawn = rng.sample(base, runs)
        sides = drawn, rng.sample([each for each in head if each not in drawn], runs)
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            for folder, reports in zip((first, second), sides):
                for report in reports:
                    Path(folder, report.name).symlink_to(report)
            done = subprocess.run(
                [EVSTATS, "compare", "--json", first, second], capture_output=True
            )
        failures += any(each["verdict"] == "regressed" and window in ("", each["window"])
                        for each in json.loads(done.stdout)["results"])
    return f"{100 * failures / DRAWS:.1f}%"


def main() -> None:
    cases = [("`Stages.hs`, unchanged", "stages", "stages", 5, ""),
             ("`Pipeline.hs`, unchanged", "pipeline", "pipeline", 5, ""),
             ("`Stages.hs`, `check` 20% slower", "stages", "20%", 5, "check"),
             ("`Stages.hs`, unchanged", "stages", "stages", 1, ""),
             ("`Pipeline.hs`, unchanged", "pipeline", "pipeline", 1, ""),
             ("`Stages.hs`, `check` 3 times slower", "stages", "3x", 1, "check")]
    rows = [[title, str(runs)] for title, _, _, runs, _ in cases]
    for is_busy in False, True:
        with tempfile.TemporaryDirectory() as folder:
            with machine(is_busy):
                pools = record_pools(Path(folder))
            for row, (_, base, head, runs, window) in zip(rows, cases):
                row.append(failure_rate(pools[base], pools[head], runs, window))
    print_table(["Program", "Runs a side", "Fails, idle", "Fails, beside a busy process"], *rows)


if __name__ == "__main__":
    main()
