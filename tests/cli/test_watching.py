"""A log that is still being written: what comes out meanwhile, and how the watch ends.

The tests wait for things to happen, and hold none of them to a time."""
import fcntl
import json
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import sys
import termios
import time

import pytest

from checks import warning_codes
from harness import DATA, EVSTATS, report, run, shared_program
from synth import END_MARKER, PROCESS, Log, flush_rounds, header

MS = 10**6
PATIENCE_S = 60
needs_ghc = pytest.mark.skipif(not shutil.which("ghc"), reason="needs ghc")


def server(seconds=3):
    """A request hangs from 1 ms on, while another thread serves one every 100 ms."""
    log = Log().spawn(MS, 1).say(MS, "START:hung").stop(MS, 1).create(MS, 2)
    for now in range(50 * MS, seconds * 1000 * MS, 100 * MS):
        log.run(now, 2).window(now, now + MS, "request").stop(now + MS, 2)
    return log


def head_and_rounds(log, **options):
    return [header(log.sizes), *flush_rounds(log, 200 * MS, **options)]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def next_line(process):
    assert select.select([process.stdout], [], [], PATIENCE_S)[0]
    return json.loads(process.stdout.readline())


def is_reading(process):
    """One thread drains the pipe, and the last to start decodes."""
    return len(os.listdir(f"/proc/{process.pid}/task")) > 2


@pytest.fixture
def start():
    processes = []

    def start(*args, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        processes.append(subprocess.Popen(
            [EVSTATS, *map(str, args)], bufsize=0, **{**pipes, **options},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)))
        return processes[-1]
    yield start
    for process in processes:
        process.kill()
        process.wait()


def test_each_line_comes_while_the_log_is_open_and_interrupt_gives_the_last(start):
    process = start("--json", "--every", "1s", "-")
    process.stdin.write(b"".join(head_and_rounds(server())[:8]))
    assert next_line(process)["windows"][0]["count"] == 10
    process.send_signal(signal.SIGINT)
    last = next_line(process)
    assert process.wait() == 0
    assert [(each["name"], each["count"]) for each in last["windows"]] == [("request", 4)]
    assert last["log"]["complete"] and last["log"]["cpu"]["total"] == 4 * MS
    assert [each["name"] for each in last["open"]["longest"]] == ["hung"] and not last["warnings"]


def test_interrupt_gives_the_report_so_far_without_unclosed_windows_or_doubts(start):
    log = server().spawn(2 * MS, 3, on=1).say(2 * MS, "START:deep", on=1)
    log.window(900 * MS, 901 * MS, "deep", on=1).stop(902 * MS, 3, on=1)
    process = start("--json", "-")
    process.stdin.write(b"".join(head_and_rounds(log)[:8]))
    wait_until(lambda: is_reading(process))
    process.send_signal(signal.SIGINT)
    so_far = json.loads(process.stdout.read())
    assert process.wait() == 0 and so_far["log"]["complete"]
    assert {each["name"]: (each["count"], each["unclosed"], each["self"])
            for each in so_far["windows"]} == {
        "request": (14, 0, 14 * MS), "deep": (1, 0, MS), "hung": (0, 0, None)}
    assert set(warning_codes(so_far)) == {"still_open", "no_gc"}
    assert so_far["warnings"][0]["message"].startswith("2 still open")


def test_writer_that_dies_leaves_a_cut_log():
    data = b"".join(head_and_rounds(server())[:8])
    lines = run("--json", "--every", "1s", "-", input=data, status=3).stdout.splitlines()
    assert [json.loads(line)["log"]["complete"] for line in lines] == [True, False]


def test_followed_file_keeps_the_output_up_to_date(start, tmp_path):
    parts, path, out = head_and_rounds(server()), tmp_path / "log", tmp_path / "out.txt"
    with open(path, "wb", buffering=0) as file:
        file.write(b"".join(parts[:6]))
        process = start("--follow", "--every", "1s", "-o", out, path)
        wait_until(out.exists)
        assert "10 samples" in out.read_text()
        file.write(b"".join(parts[6:]) + END_MARKER)
    assert process.wait(PATIENCE_S) == 0 and out.read_text() == run(path).stdout
    assert sorted(os.listdir(tmp_path)) == ["log", "out.txt"]


@pytest.mark.parametrize("path", [DATA / "demo.eventlog", *sorted(DATA.glob("recent/*.eventlog"))],
                         ids=lambda path: path.stem)
def test_following_ends_with_the_log(path):
    assert report(path, "--follow") == report(path)


def test_json_lines_reach_their_file_at_once(start, tmp_path):
    out = tmp_path / "out"
    process = start("--json", "--every", "1s", "-o", out, "-")
    process.stdin.write(b"".join(head_and_rounds(server())[:12]))
    wait_until(lambda: out.exists() and out.read_text().count("\n") == 2)
    assert total_count(out.read_text()) == 20 and process.poll() is None


def test_clock_ends_the_intervals_of_an_idle_program_and_late_work_is_not_lost(start):
    log = Log({43: 16}).spawn(MS, 1).window(MS, 2 * MS, "first").stop(2 * MS, 1)
    log.run(450 * MS, 1).window(450 * MS, 451 * MS, "late").stop(451 * MS, 1)
    seconds, nanoseconds = divmod(time.time_ns() + 1000 * MS, 10**9)
    log.event(43, 0, struct.pack(">IQI", 0, seconds, nanoseconds), on=PROCESS)
    parts = head_and_rounds(log, until=600 * MS)
    process = start("--json", "--every", "500ms", "-")
    process.stdin.write(b"".join(parts[:3]))
    first = next_line(process)
    assert [each["name"] for each in first["windows"]] == ["first"]
    rest = process.communicate(b"".join(parts[3:]) + END_MARKER)[0].splitlines()
    late = next(line for line in map(json.loads, rest) if line["windows"])
    assert late["windows"][0]["name"] == "late" and late["interval"]["from"] == 400 * MS


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_writer_of_a_fifo_goes_on_after_the_watch(start, tmp_path, ending):
    os.mkfifo(tmp_path / "fifo")
    process = start("--json", "--every", "1s", tmp_path / "fifo")
    with open(tmp_path / "fifo", "r+b", buffering=0) as fifo:  # as the runtime opens it
        fifo.write(b"".join(head_and_rounds(server())[:8]))
        next_line(process)
        process.send_signal(ending)
        process.communicate(timeout=PATIENCE_S)
        subprocess.run(["head", "-c", "8000000", "/dev/zero"], stdout=fifo, timeout=PATIENCE_S,
                       check=True)


def test_screen_fits_the_terminal_and_follows_its_size(start):
    ours, theirs = pty.openpty()

    def drawing(columns, rows):
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        text = b""
        while not (found := re.search(rb"\x1b\[H([^J]*1 s to 2 s[^J]*)\x1b\[J\x1b\[\?7h", text)):
            assert select.select([ours], [], [], PATIENCE_S)[0]
            text += os.read(ours, 1 << 16)
        lines = re.sub(r"\x1b\[[?\d;]*\w", "", found[1].decode()).splitlines()
        assert len(lines) < rows and max(map(len, lines)) <= columns
        return [line.split() for line in lines]

    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    process = start("--every", "1s", "-", stdout=theirs, env={**os.environ, "TERM": "xterm"})
    process.stdin.write(b"".join(head_and_rounds(server())[:12]))
    wide = drawing(80, 24)
    assert ["request", "10", "1.0%", "1.00", "ms", "1.00", "ms", "100%", "running", "██"] in wide
    assert ["hung", "2.00", "s", "1"] in wide
    assert ["request", "10", "1.0%", "1.00", "ms"] in drawing(36, 9)


@pytest.fixture(scope="module")
def guest():
    return shared_program(DATA / "programs" / "Guest.hs")


def total_count(text):
    return sum(each["count"] for line in text.splitlines() for each in json.loads(line)["windows"])


@needs_ghc
def test_run_says_why_an_unthreaded_program_is_late_and_keeps_its_log(guest, tmp_path):
    done = run("run", "--json", "--every", "1ms", "--keep", tmp_path / "log", guest, "exit", "7",
               status=4)
    assert total_count(done.stdout) == 10 and done.stderr.count("will be late") == 1
    assert done.stdout == run("--json", "--every", "1ms", tmp_path / "log").stdout
    assert not warning_codes(report(tmp_path / "log"))


@needs_ghc
def test_run_ends_when_its_program_is_killed_or_writes_no_log(guest):
    assert "signal 9" in run("run", "--every", "1s", guest, "die", status=4).stderr
    assert "wrote no eventlog" in run("run", "--every", "1s", "true", status=2).stderr


@needs_ghc
def test_interrupted_run_is_no_failure(start, guest):
    process = start("run", "--json", "--every", "1s", guest, "wait")
    while process.stderr.readline() not in (b"waiting\n", b""):
        pass
    process.send_signal(signal.SIGINT)
    text = process.communicate(timeout=PATIENCE_S)[0]
    assert (process.returncode, total_count(text)) == (0, 10)


@needs_ghc
def test_run_lets_its_program_finish_after_the_report_has_failed(tmp_path):
    bursts = shared_program(DATA / "programs" / "Bursts.hs")
    with open("/dev/full", "w") as full:
        done = subprocess.run([EVSTATS, "run", "--json", "--every", "1ms", bursts, "3000", "0"],
                              stdout=full, stderr=subprocess.PIPE, text=True, timeout=300)
    assert done.returncode == 2 and done.stderr.count("evstats:") == 1
    assert "cannot write the output" in done.stderr


STATIC, THREADED = '("GHC RTS", "YES")', "Use parallel GC only for generations"


@pytest.mark.parametrize("texts, arguments, flushes", [
    ([STATIC, THREADED, "eventlog-flush-interval="], [], True),
    ([STATIC, THREADED, "eventlog-flush-interval="], ["{rts}"], False),
    ([STATIC, "eventlog-flush-interval="], [], False),
    ([STATIC, THREADED], [], False),
    (["libHSrts-1.0.2_thr-ghc9.10.3.so\0"], [], True),
    (["libHSrts-1.0.2-ghc9.10.3.so\0_thr"], [], False),
    (["libHSrts_thr_l-ghc9.0.2.so\0"], [], False)])
def test_run_asks_for_flushes_only_where_they_are_safe(tmp_path, texts, arguments, flushes):
    program = tmp_path / "program"
    program.write_text("\n".join(['#!/bin/sh', 'echo "$@"; exit', *texts]))
    program.chmod(0o755)
    given = run("run", "--every", "1s", program, *arguments, status=2).stdout.split()
    assert "-l" in given and ("--eventlog-flush-interval=0.2" in given) == flushes


# The state of a runtime that hangs at exit: it joins its timer thread, which waits for a lock.
JOINING_PROGRAM = f'''#!{sys.executable}
# {STATIC} {THREADED} eventlog-flush-interval=
import ctypes, select, shutil, sys, threading
with open(next(word[3:] for word in sys.argv if word.startswith("-ol")), "wb") as log:
    shutil.copyfileobj(open("{DATA}/demo.eventlog", "rb"), log)
libc, thread, lock = ctypes.CDLL(None), ctypes.c_void_p(), ctypes.create_string_buffer(64)
libc.sem_init(lock, 0, 0)
if "alive" in sys.argv:
    io_manager = select.epoll()
    threading.Timer(1, libc.sem_post, [lock]).start()
libc.pthread_create(ctypes.byref(thread), None, libc.sem_wait, lock)
libc.pthread_setname_np(thread, b"ghc_ticker")
libc.pthread_join(thread, None)
'''


@pytest.mark.parametrize("state", ["exiting", "alive"])
def test_run_ends_a_program_only_if_it_hangs_in_its_last_flush(tmp_path, state):
    program = tmp_path / "program"
    program.write_text(JOINING_PROGRAM)
    program.chmod(0o755)
    result = run("run", "--every", "1s", "--json", program, state)
    assert total_count(result.stdout) == 600
    assert ("hung in its last flush" in result.stderr) == (state == "exiting")
