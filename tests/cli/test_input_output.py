"""Each way in and out, and what is left behind when one fails."""
import os
import resource
import signal
import subprocess
import threading
import time

import pytest

from harness import DATA, EVSTATS, report, run, samples
from synth import one_thread

LOG = DATA / "stock" / "workers-N4.eventlog"
PACKERS = ["gzip", "zstd", "xz", "bzip2"]


def packed(packer, data):
    return subprocess.run([packer, "-c"], input=data, capture_output=True, check=True).stdout


def small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.mark.parametrize("packer", PACKERS)
def test_compressed(packer, tmp_path):
    (tmp_path / "log").write_bytes(packed(packer, LOG.read_bytes()))
    assert report(tmp_path / "log") == report(LOG)
    assert report("-", input=(tmp_path / "log").read_bytes()) == report(LOG)


@pytest.mark.skipif(os.environ.get("EVSTATS_SANITIZERS", "none") != "none"
                    or resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY,
                    reason="needs a stack limit of a terabyte")
def test_same_report_where_no_thread_can_start():
    def huge_stacks():
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 40, resource.RLIM_INFINITY))
    log = DATA / "damaged" / "killed-N2.eventlog.zst"
    assert report(log, status=3, preexec_fn=huge_stacks) == report(log, status=3)


def test_standard_input_and_fifo(tmp_path):
    with LOG.open("rb") as redirected:
        assert report("-", stdin=redirected) == report(LOG)
    assert report("-", input=LOG.read_bytes(), env={"TMPDIR": str(tmp_path)}) == report(LOG)
    assert not os.listdir(tmp_path)
    os.mkfifo(tmp_path / "fifo")
    threading.Thread(target=(tmp_path / "fifo").write_bytes, args=[LOG.read_bytes()]).start()
    assert report(tmp_path / "fifo") == report(LOG)


@pytest.mark.parametrize("packer", PACKERS)
def test_cut_compressed_log_gives_what_it_holds(packer, tmp_path):
    durations = [step * step % 9973 for step in range(120000)]
    data = packed(packer, one_thread(durations).bytes())
    (tmp_path / "log").write_bytes(data[:len(data) * 3 // 4])
    found = [int(row["cpu_ns"]) for row in samples(tmp_path / "log", status=3)]
    assert len(found) > 50000 and found == durations[:len(found)]


@pytest.mark.parametrize("contents, words", [(None, "No such file"), (b"", "empty"),
                                             (b"main = pure ()\n" * 9, "not a GHC eventlog")])
def test_unusable_input_gets_one_line(tmp_path, contents, words):
    if contents is not None:
        (tmp_path / "log").write_bytes(contents)
    done = run(tmp_path / "log", status=2)
    assert words in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


@pytest.mark.parametrize("options", [
    [], [LOG, LOG], ["--nonsense", LOG], ["-f", "pdf", LOG], ["-n", "-1", LOG], ["-n", "x", LOG],
    ["--by", "cap", LOG], ["--from", "2", LOG], ["--from", "2s", "--to", "1s", LOG],
    ["--start", "", LOG], ["--json", "-f", "html", LOG], [DATA], ["instrument"],
])
def test_wrong_usage_gets_one_line(options):
    done = run(*options, status=2)
    assert done.stderr.startswith("evstats: ") and done.stderr.count("\n") == 1 and not done.stdout


def test_help_and_version():
    assert "--max-lines" in run("--help").stdout
    assert "--threshold" in run("compare", "--help").stdout
    assert run("--version").stdout.startswith("evstats 0.")


def test_output_replaces_the_file_but_not_its_link_or_mode(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "real").chmod(0o600)
    (tmp_path / "link").symlink_to("real")
    assert not run("-o", tmp_path / "link", LOG).stdout
    assert (tmp_path / "real").read_text() == run(LOG).stdout
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
    assert sorted(os.listdir(tmp_path)) == ["link", "real"]


@pytest.mark.parametrize("options, limits, words", [
    (["-f", "samples", LOG], small_files, "cannot write"),
    (["--json", LOG], small_files, "cannot write"),
    ([DATA / "damaged" / "killed-N2.eventlog.zst"], small_files, "temporary copy"),
    ([DATA / "damaged" / "crlf.eventlog"], None, "damaged"),
])
def test_failed_run_leaves_the_old_output_and_nothing_else(tmp_path, options, limits, words):
    (tmp_path / "out").write_text("old")
    done = run("-o", tmp_path / "out", *options, status=2, preexec_fn=limits,
               env={"TMPDIR": str(tmp_path)})
    assert words in done.stderr
    assert os.listdir(tmp_path) == ["out"] and (tmp_path / "out").read_text() == "old"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGQUIT, signal.SIGABRT, signal.SIGTRAP,
                                    signal.SIGXCPU])
def test_sudden_end_leaves_no_draft(tmp_path, ending):
    def no_core():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(ending, signal.SIG_DFL)

    with subprocess.Popen([EVSTATS, "-o", tmp_path / "out", "-"], stdin=subprocess.PIPE,
                          preexec_fn=no_core) as process:
        process.stdin.write(bytes(4 << 20))  # more than a pipe holds, so it has begun to read
        assert len(os.listdir(tmp_path)) == 1
        process.send_signal(ending)
        assert process.wait() == -ending
    assert not os.listdir(tmp_path)


@pytest.mark.skipif(os.environ.get("EVSTATS_SANITIZERS", "none") != "none",
                    reason="the sanitizers need more address space")
def test_lack_of_memory_is_named(tmp_path):
    def little_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (32 << 20, 32 << 20))

    (tmp_path / "big.json").write_text(" " * (40 << 20))
    done = run("compare", "-o", tmp_path / "out", tmp_path / "big.json", LOG, status=2,
               preexec_fn=little_memory)
    assert done.stderr.startswith("evstats: out of memory") and done.stderr.count("\n") == 1
    assert os.listdir(tmp_path) == ["big.json"]


def test_output_goes_through_a_dangling_link(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to("folder/next")
    (tmp_path / "folder" / "next").symlink_to("../real")
    run("-o", tmp_path / "link", LOG)
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == run(LOG).stdout
    for name, target in ("loop", "loop"), ("lost", "no/such/folder"):
        (tmp_path / name).symlink_to(target)
        assert "cannot write" in run("-o", tmp_path / name, LOG, status=2).stderr
        assert (tmp_path / name).is_symlink()


@pytest.mark.parametrize("name", ["1.eventlog", "unnamed", "stored.json"])
def test_comparison_never_overwrites_a_run_in_a_folder(tmp_path, name):
    contents = run("--json", LOG).stdout.encode() if name.endswith("json") else LOG.read_bytes()
    (tmp_path / name).write_bytes(contents)
    assert "overwrite" in run("compare", "-o", tmp_path / name, LOG, tmp_path, status=2).stderr
    assert os.listdir(tmp_path) == [name] and (tmp_path / name).read_bytes() == contents
    for _ in range(2):  # an earlier comparison is no run
        run("compare", "--json", "-o", tmp_path / "verdicts.json", LOG, tmp_path)


def test_output_never_overwrites_the_input(tmp_path):
    (tmp_path / "log").write_bytes(LOG.read_bytes())
    run("-o", tmp_path / "log", tmp_path / "log", status=2)
    assert (tmp_path / "log").read_bytes() == LOG.read_bytes()


@pytest.mark.parametrize("format_", ["text", "json", "samples", "trace", "html"])
def test_closed_pipe_and_full_disk(format_):
    reading_end, closed_pipe = os.pipe()
    os.close(reading_end)
    full_disk = os.open("/dev/full", os.O_WRONLY)
    piped, stored = (subprocess.run([EVSTATS, "-f", format_, LOG], stdout=target,
                                    stderr=subprocess.PIPE) for target in (closed_pipe, full_disk))
    os.close(closed_pipe)
    os.close(full_disk)
    assert (piped.returncode, piped.stderr) == (-signal.SIGPIPE, b"")
    assert stored.returncode == 2 and b"No space" in stored.stderr


def on_terminal(*args, env=None, feed=None):
    """What a terminal gets from both outputs. feed(pipe, terminal) writes standard input."""
    terminal, device = os.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **(env or {})}
    process = subprocess.Popen([EVSTATS, *args], stdin=subprocess.PIPE, stdout=device,
                               stderr=device, env=environment)
    os.close(device)
    shown = feed(process.stdin, terminal) if feed else b""
    process.stdin.close()
    try:
        while chunk := os.read(terminal, 65536):
            shown += chunk
    except OSError:  # the other end has closed
        pass
    assert process.wait() == 0
    return shown


def test_colour_only_on_a_terminal():
    assert b"\033[1m" in on_terminal(LOG)
    assert b"\033" not in on_terminal(LOG, env={"NO_COLOR": "1"})
    assert "\033" not in run(LOG).stdout


def test_slow_input_gets_a_progress_line_that_is_erased():
    data = one_thread(range(60000)).bytes()

    def feed(pipe, terminal):
        pipe.write(data[:-1000])
        pipe.flush()
        time.sleep(1.2)
        pipe.write(data[-1000:])
        return b""

    progress, _, rest = on_terminal("-", feed=feed).partition(b"\r\033[K")
    assert b"reading: " in progress and b"60,000 samples" in rest


def test_instrument_keeps_a_changed_file(tmp_path):
    folder = tmp_path / "new" / "folder"
    assert "withWindow" in run("instrument", folder).stdout
    assert "up to date" in run("instrument", folder).stdout
    (folder / "Evstats.hs").write_text("-- mine")
    assert "Evstats.hs" in run("instrument", folder, status=2).stderr
    assert (folder / "Evstats.hs").read_text() == "-- mine"
    assert sorted(os.listdir(folder)) == ["Evstats.hs", "evstats_probe.c"]
