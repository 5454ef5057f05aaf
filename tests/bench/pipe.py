"""A flushed log of 20 GB through a pipe: evstats's memory, disk and speed against a file."""
import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import synth
from harness import EVSTATS

CAPABILITIES = 2
SLICES_PER_BLOCK = 24_000
FILE_BYTES = 10**9
ROUND_BITS = 32


class Round:
    """A flush round of almost 4 MB. Its number is the upper half of each time, so that the next
    round differs in few bytes, and making the log takes far less time than reading it."""

    def __init__(self) -> None:
        self.number = 0
        self.bodies = []
        for on in range(CAPABILITIES):
            log = synth.Log()
            for index in range(SLICES_PER_BLOCK):
                now = 1000 + 10_000 * index + 3000 * on
                log.run(now, on + 1).window(now + 9, now + 5000 + index % 997, f"w{index % 50:03}")
                log.stop(now + 7000, on + 1)
            events = [data for _, data in log.streams[0]]
            self.bodies.append(bytearray(b"".join(events)))
        self.starts = [sum(map(len, events[:count])) for count in range(4)]
        self.period = sum(map(len, events[:4]))

    def renumber(self, number: int) -> None:
        for place, (old, new) in enumerate(zip(struct.pack(">I", self.number),
                                               struct.pack(">I", number))):
            for body in self.bodies if old != new else []:
                for start in self.starts:
                    body[start + 2 + place::self.period] = bytes([new]) * SLICES_PER_BLOCK
        self.number = number

    def pieces(self, process_events: bytes) -> Iterator[bytes | bytearray]:
        start, end = self.number << ROUND_BITS, (self.number + 1 << ROUND_BITS) - 9
        yield synth.block(synth.PROCESS, start, end, process_events)
        for on, body in enumerate(self.bodies):
            yield struct.pack(">HQIQH", 18, start, 24 + len(body), end, on)
            yield body


def flushed_log(size: int) -> Iterator[bytes | bytearray]:
    flush = Round()
    created = b"".join(synth.fixed(45, 1, struct.pack(">H", on)) for on in range(CAPABILITIES))
    yield synth.header()
    for number in range(size // sum(map(len, flush.bodies))):
        flush.renumber(number)
        yield from flush.pieces(b"" if number else created)
    yield synth.END_MARKER


def usage_of(pid: int) -> tuple[int, int]:
    """The process's peak memory so far, and the disk space of its unlinked files, in bytes."""
    status = Path(f"/proc/{pid}/status").read_text()
    disk = 0
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            disk += link.stat().st_blocks * 512 * ("evstats-" in os.readlink(link))
    return int(status.split("VmHWM:")[1].split()[0]) * 1024, disk


def through_pipe(size: int) -> tuple[float, int, int]:
    """Bytes a second, and the most memory and disk that were seen."""
    written = memory = disk = blocks = 0
    with subprocess.Popen([EVSTATS, "--json", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        assert process.stdin
        for piece in flushed_log(size):
            if not written:
                began = time.monotonic()
            written += process.stdin.write(piece)
            blocks += isinstance(piece, bytearray)
            if isinstance(piece, bytearray) and blocks % 8 == 0:
                memory, disk_now = usage_of(process.pid)
                disk = max(disk, disk_now)
        found = json.loads(process.communicate()[0])
    assert sum(window["count"] for window in found["windows"]) == blocks * SLICES_PER_BLOCK
    return written / (time.monotonic() - began), memory, disk


def from_file() -> float:
    """Bytes a second, at the best of three, with the file in the page cache."""
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(flushed_log(FILE_BYTES))
        file.flush()
        os.fsync(file.fileno())
        seconds = []
        for _ in range(3):
            began = time.monotonic()
            subprocess.run([EVSTATS, "--json", file.name], stdout=subprocess.DEVNULL, check=True)
            seconds.append(time.monotonic() - began)
        return file.tell() / min(seconds)


def main() -> None:
    gigabytes = float(sys.argv[1]) if sys.argv[1:] else 20
    file_speed = from_file()
    speed, memory, disk = through_pipe(int(gigabytes * 10**9))
    print(f"1 GB from a file: {file_speed / 1e6:.0f} MB/s")
    print(f"{gigabytes:g} GB through a pipe: {speed / 1e6:.0f} MB/s ({speed / file_speed:.0%}), "
          f"{memory / 1e6:.0f} MB of memory, {disk / 1e6:.0f} MB of disk")
    sys.exit(speed < file_speed / 2 or max(memory, disk) > 64e6)


if __name__ == "__main__":
    main()
