"""The report against ghc-events' decode loop, and every other interface against the report."""
import subprocess
from pathlib import Path

from harness import DATA
from measure import (EVSTATS, FOLDER, cells, large_logs, log, other_large_logs, print_table,
                     program, race)


def against_decoding(logs: dict[str, Path], rounds: int) -> None:
    decode = program(Path(__file__).with_name("Decode.hs"), "-O2")
    rows = []
    for name, path in logs.items():
        costs = race({"theirs": f"{decode} {path}", "ours": f"{EVSTATS} --json {path}"}, rounds)
        rows.append(
            [
                f"{name}, {path.stat().st_size / 1e6:.0f} MB",
                *cells(costs["theirs"]),
                *cells(costs["ours"]),
                f"{costs['theirs'].seconds / costs['ours'].seconds:.1f}x",
            ]
        )
    print_table(["Log", "ghc-events", "Memory", "`evstats --json`", "Memory", "Faster by"], *rows)


def interfaces(workers: Path) -> None:
    names = log("names", "Tight.hs", "5000000 200000")
    packed = FOLDER / "workers.eventlog.zst"
    if not packed.exists():
        subprocess.run(["zstd", "-q", workers], check=True)
    cases = {
        "`--json`": (f"{EVSTATS} --json {workers}", 1),
        "text": (f"{EVSTATS} {workers}", 1.3),
        "`--by label`": (f"{EVSTATS} --json --by label {workers}", 1.5),
        "`-f html`": (f"{EVSTATS} -f html {workers}", 2),
        "`-f folded`": (f"{EVSTATS} -f folded {workers}", 2),
        "`compare` of two": (f"{EVSTATS} compare {workers} {workers}", 2.5),
        "from a pipe": (f"cat {workers} | {EVSTATS} --json -", 3),
        "`-f samples`": (f"{EVSTATS} -f samples {workers}", 4),
        "`--concurrent`": (f"{EVSTATS} --json --concurrent {workers}", 6),
        "`-f trace`": (f"{EVSTATS} -f trace {workers}", 8),
        "`--rename`": (f"{EVSTATS} --json --rename '^(parse|render)$=>step' {workers}", 1.5),
        "`--every 100ms`": (f"{EVSTATS} --json --every 100ms {workers}", 2),
        "text, 200,000 names": (f"{EVSTATS} {names}", 3),
        "`--json`, 200,000 names": (f"{EVSTATS} --json {names}", 10),
    }
    costs = race({**{name: command for name, (command, _) in cases.items()},
                  "unpack": f"zstd -qdf {packed} -o {FOLDER}/unpacked && rm {FOLDER}/unpacked",
                  "packed": f"{EVSTATS} --json {packed}",
                  "small": f"{EVSTATS} {DATA}/stock/workers-N1.eventlog"})
    plain = costs["`--json`"].seconds
    print_table(["Interface", "Time", "Memory", "Against `--json`", "Budget"],
                *([name, *cells(costs[name]), f"{costs[name].seconds / plain:.2f}x", f"{budget}x"]
                  for name, (_, budget) in cases.items()),
                ["zstd, against `zstd -d` plus `--json`", *cells(costs["packed"]),
                 f"{costs['packed'].seconds / (costs['unpack'].seconds + plain):.2f}x", "1.3x"],
                ["text, a log of 59 kB", *cells(costs["small"]), "", "10 ms"])


def main() -> None:
    logs = large_logs()
    against_decoding(logs, rounds=7)
    against_decoding(other_large_logs(), rounds=3)
    interfaces(logs["workers"])


if __name__ == "__main__":
    main()
