"""Logs of other shapes and lengths. It needs 8 GB of disk."""
import socket
import struct
import subprocess
import time
from pathlib import Path
from typing import Callable

import harness
import shapes
import synth
from measure import (EVSTATS, FOLDER, PROGRAMS, cells, large_logs, log, print_table, program, race,
                     run_once)


def server_log() -> Path:
    path = FOLDER / "warp.eventlog"
    if not path.exists():
        with socket.socket() as finder:
            finder.bind(("127.0.0.1", 0))
            port = finder.getsockname()[1]
        server = program(PROGRAMS / "Server.hs", "-threaded")
        with subprocess.Popen([server, str(port), "14", "+RTS", "-N2", "-l", f"-ol{path}"]):
            time.sleep(1)
            subprocess.run(["wrk", "-t1", "-c64", "-d12s", f"http://127.0.0.1:{port}/"], check=True,
                           stdout=subprocess.DEVNULL)
    return path


def probed_log() -> Path:
    path, folder = FOLDER / "probed.eventlog", FOLDER / "probed"
    if not path.exists():
        harness.run("instrument", folder)
        flags = harness.run("instrument", "--ghc-options").stdout.split()
        built = harness.compile_haskell(PROGRAMS / "Workers.hs", folder, "-threaded",
                                        "evstats_probe.c", *flags)
        harness.record(built, path, 16, 30000, 50, rts=["-N4"])
    return path


def patched_log(name: str, tid_step: int) -> Path:
    """A real log, repeated with later times and threads: the patched compiler is not at hand."""
    path = FOLDER / f"patched-{name}.eventlog"
    if not path.exists():
        head, events = synth.split((harness.DATA / "patched" / f"{name}.eventlog").read_bytes())
        blocks: dict[int, bytearray] = {}
        times, tids = [], []
        for capability, id_, time_ns, data in events:
            body = blocks.setdefault(capability, bytearray())
            if id_ not in (19, 58) and id_ < 300:
                times.append((body, len(body) + 2, time_ns))
            if id_ in (0, 4, 8, 19, 44) or id_ >= 300:
                place = 12 if id_ in (19, 44) else 10
                tids.append((body, len(body) + place, *struct.unpack_from(">I", data, place)))
            body += data
        with path.open("wb") as file:
            file.write(head)
            for start_ns in range(0, 4500 * 10**8, 10**8):
                for body, place, time_ns in times:
                    struct.pack_into(">Q", body, place, start_ns + time_ns)
                for body, place, tid in tids:
                    struct.pack_into(">I", body, place, start_ns // 10**8 * tid_step + tid)
                for capability, body in blocks.items():
                    file.write(synth.block(capability, start_ns, start_ns + 10**8, bytes(body)))
            file.write(synth.END_MARKER)
    return path


def other_shapes() -> None:
    logs = {
        "workers": large_logs()["workers"],
        "warp under wrk": server_log(),
        "64 capabilities": log("caps", "Workers.hs", "64 6000 50", "-N64 -qg"),
        "nested 10,000 deep": log("deep", "Shapes.hs", "deep 4000000"),
        "a GC per few windows": log("gc", "Shapes.hs", "gc 2000000", "-A64k"),
        "100 ids in flight": log("ids", "Shapes.hs", "ids 3000000"),
        "a million STARTs, closed": log("closed", "Shapes.hs", "closed 1000000"),
        "a million STARTs, unclosed": log("unclosed", "Shapes.hs", "unclosed 1000000"),
        "probed workers": probed_log(),
        "patched, 6 threads": patched_log("workers", 0),
        "patched, 45,000 threads, `-N2`": patched_log("workers-n2", 10),
    }
    costs = race({name: f"{EVSTATS} --json {path}" for name, path in logs.items()})
    print_table(["Log", "Size", "Time", "Memory", "MB/s"],
                *([name, f"{path.stat().st_size / 1e6:.0f} MB", *cells(costs[name]),
                   f"{path.stat().st_size / 1e6 / costs[name].seconds:,.0f}"]
                  for name, path in logs.items()))


def lengths() -> None:
    short, long = large_logs()["tight"], log("long", "Tight.hs", "50000000 200")
    rows = []
    for name, command in ("file", "{1} --json {0}"), ("pipe", "cat {0} | {1} --json -"):
        costs = race(
            {"short": command.format(short, EVSTATS), "long": command.format(long, EVSTATS)}, 5
        )
        rows.append([name, *cells(costs["short"]), *cells(costs["long"]),
                     f"{costs['long'].seconds / costs['short'].seconds:.1f}x"])
    print_table(["From a", "tight", "Memory", "10 times as long", "Memory", "Time grows"], *rows)


def made_log(make: Callable[..., synth.Log], *arguments: int) -> Path:
    path = FOLDER / ("-".join(map(str, [make.__name__, *arguments])) + ".eventlog")
    if not path.exists():
        make(*arguments).save(FOLDER / "partial").rename(path)
    return path


def extremes(factor: int) -> dict[str, str]:
    """Commands on logs that are `factor` times the size in their names."""
    def names(count: int) -> Path:
        return log(f"names-{count}", "Tight.hs", f"{count} {count}")

    few, many = names(200_000 * factor), names(400_000 * factor)
    labels = log(f"labels-{factor}", "Shapes.hs", f"labels {200_000 * factor}")
    return {
        "`--json`, 200,000 names of one sample": f"{EVSTATS} --json {few}",
        "`compare`, 400,000 names": f"{EVSTATS} compare {many} {many}",
        "`--concurrent`, 4,000 open windows":
            f"{EVSTATS} --concurrent {made_log(shapes.connections, 4000 * factor)}",
        "`-f folded`, 120,000 windows, 300 overlapping":
            f"{EVSTATS} -f folded {made_log(shapes.overlapping, 120_000 * factor, 300, 1000)}",
        "`-f folded`, 100,000 windows in flight":
            f"{EVSTATS} -f folded {made_log(shapes.in_flight, 100_000 * factor)}",
        "`-f folded`, 400,000 windows, 10,000 deep":
            f"{EVSTATS} -f folded {log(f'deep-{factor}', 'Shapes.hs', f'deep {400_000 * factor}')}",
        "`--by label`, 200,000 distinct labels": f"{EVSTATS} --by label {labels}",
        "`--json`, 200,000 names, within 200 MB":
            f"ulimit -d 200000; {EVSTATS} --json {few}",
    }


def growth() -> None:
    """One run each, as these take seconds. A refusal is marked, and printed below the table."""
    rows, refusals = [], []
    for (name, small), large in zip(extremes(1).items(), extremes(10).values()):
        rows.append([name])
        for command in small, large:
            cost = run_once(command, may_refuse=True)
            duration, memory = cells(cost)
            rows[-1] += [f"refused in {duration}" if cost.refusal else duration, memory]
            refusals += [cost.refusal] if cost.refusal else []
    print_table(["Case", "Time", "Memory", "10 times the size", "Memory"], *rows)
    print("", *refusals, sep="\n")


if __name__ == "__main__":
    other_shapes()
    lengths()
    growth()
