"""Each bit of each block marker of a real log, flipped in turn."""
import csv
import json
import struct
import subprocess
from collections import Counter

import pytest

from harness import DATA, EVSTATS, report, samples

LOGS = ["recent/workers-ghc-9.10.3-N3-flush", "stock/workers-N2-no-gc-events", "causes/late"]
FIELDS = {"id": (0, 2), "start": (2, 10), "size": (10, 14), "end": (14, 22), "capability": (22, 24)}


def marker_places(data):
    place = data.index(b"hdredatb") + 8
    while place + 24 <= len(data):
        yield place
        place += struct.unpack_from(">I", data, place + 10)[0]


def output(path, *options):
    done = subprocess.run([EVSTATS, *options, path], capture_output=True, text=True, timeout=300)
    assert done.returncode in (0, 3), done.stderr
    return done.returncode, done.stdout


def identities(rows, field):
    """A marker's times say how long the log took to write, which is left out of CPU time. A small
    change in them cannot be seen."""
    return Counter((row["window"], row["tid"], row["start_ns"], row["wall_ns"],
                    field in ("start", "end") or row["cpu_ns"]) for row in rows)


@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize("name", LOGS)
def test_flipped_bit_gives_no_false_sample_or_duration(name, field, tmp_path):
    log, path = DATA / f"{name}.eventlog", tmp_path / "log"
    data, whole = log.read_bytes(), identities(samples(log), field)
    duration = report(log)["log"]["duration"]
    shares = []
    for place in marker_places(data):
        for bit in range(8 * (place + FIELDS[field][0]), 8 * (place + FIELDS[field][1])):
            flipped = bytearray(data)
            flipped[bit // 8] ^= 1 << bit % 8
            path.write_bytes(flipped)
            status, text = output(path, "-f", "samples")
            found = identities(csv.DictReader(text.splitlines()), field)
            where = f"bit {bit - 8 * place} of the marker at {place}"
            assert not found - whole and (found == whole or status == 3), where
            shares.append(found.total() / whole.total())
            if field in ("start", "end") and status == 0:
                stated = json.loads(output(path, "--json")[1])["log"]["duration"]
                assert stated == pytest.approx(duration, rel=0.01, abs=21_000_000), where
    assert "flush" not in name or min(shares) > 0.2
