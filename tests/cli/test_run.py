"""evstats run: what the program gets, each way that it can fail, and what is left afterwards."""
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import DATA, EVSTATS, compile_haskell, report, run

pytestmark = pytest.mark.skipif(not shutil.which("ghc"), reason="needs ghc")
SOURCE = DATA / "programs" / "Guest.hs"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    return compile_haskell(SOURCE, tmp_path_factory.mktemp("guest"), "-threaded")


@pytest.fixture(autouse=True)
def leaves_no_file(tmp_path, monkeypatch):
    (tmp_path / "temporary files").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary files"))
    monkeypatch.chdir(tmp_path)
    yield
    assert not os.listdir(tmp_path / "temporary files") and not list(tmp_path.glob(".evstats*"))


def script(name, text):
    Path(name).write_text(text)
    Path(name).chmod(0o755)
    return f"./{name}"


def counts(text):
    return {window["name"]: window["count"] for window in json.loads(text)["windows"]}


def is_alive(pid_file):
    return Path("/proc", Path(pid_file).read_text().strip()).exists()


def start(*args, **options):
    """evstats, once the guest is waiting."""
    process = subprocess.Popen([EVSTATS, "run", "--json", *args, "wait"], stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE, start_new_session=True, **options)
    assert process.stderr.readline() == b"waiting\n"
    return process


def test_program_keeps_its_arguments_and_streams(guest):
    done = run("run", "--", guest, "echo", "args", "a b", "--help", "--", "-n", input=b"hello\n")
    assert done.stdout.startswith('hello\n["a b","--help","--","-n"]\n')
    assert "10 samples" in done.stdout and not done.stderr
    assert run("run", guest, "args", "--json").stdout.startswith('["--json"]\n')


def test_program_output_makes_way_for_other_formats(guest):
    done = run("run", "--json", "--", guest, "args")
    assert counts(done.stdout) == {"work": 10} and done.stderr == "[]\n"
    assert run("run", "--json", "-o", "out", "--", guest, "args").stdout == "[]\n"
    assert counts(Path("out").read_text()) == {"work": 10}


def test_kept_log_gives_the_same_report(guest):
    options = ["--by", "label", "--window", "w*"]
    done = run("run", "--json", "-n", "0", *options, "--keep", "kept", "--", guest)
    assert json.loads(done.stdout) == report("kept", *options)
    run("run", "--keep", ".", "--", guest)
    assert report("Guest.eventlog")["log"]["complete"]


def test_failed_recording_spares_the_log_that_was_kept_before():
    Path("kept").write_text("old")
    run("run", "--keep", "kept", "--", "true", status=2)
    assert Path("kept").read_text() == "old"


def test_wrappers(guest):
    passes_on = script("passes-on", f'#!/bin/sh\ncd /\n"{guest}" "$@"\n')
    for command in ([passes_on], ["env", "A=1", guest, "{rts}", "args"],
                    ["sh", "-c", f"'{guest}' {{rts}} args"]):
        assert counts(run("run", "--json", "--", *command).stdout) == {"work": 10}


@pytest.mark.parametrize("actions, words", [(["exit", "7"], "exited with status 7"),
                                            (["exit", "130"], "exited with status 130")])
def test_failed_program_still_gets_its_report(guest, actions, words):
    done = run("run", "--json", "--", guest, *actions, status=4)
    assert counts(done.stdout) == {"work": 10} and words in done.stderr


def test_killed_program_outranks_its_cut_log(guest):
    done = subprocess.run([EVSTATS, "run", "--", guest, "die"], capture_output=True)
    # Before GHC 9.2 not even the header has been written, and that is unusable input.
    assert done.returncode == (2 if b"it is empty" in done.stderr else 4)
    assert b"ended by signal 9" in done.stderr
    cut = script("cut", f'#!/bin/sh\n"{guest}" "$@"\ntruncate -s -9 "${{3#-ol}}"\nexit $STATUS\n')
    run("run", "--", cut, env={"STATUS": "0"}, status=3)
    run("run", "--", cut, env={"STATUS": "1"}, status=4)


@pytest.mark.parametrize("arguments, words", [
    ([], "expected a program"), (["--", "./absent"], "no such program"),
    (["--", "./text"], "not an executable"), (["--", "drops"], "write ./drops"),
    (["--", "true"], "not a GHC program"), (["--", "./drops"], "{rts}"),
    (["--", "env", "GUEST"], "is a wrapper"), (["--", "true", "{rts}"], "have to reach"),
    (["--", "GUEST", "+RTS", "-olelsewhere"], "--keep"),
    (["-f", "pdf", "--", "GUEST", "args"], "unknown format"),
    (["-o", "no/folder", "--", "GUEST", "args"], "cannot write"),
    (["--keep", "no/folder", "--", "GUEST", "args"], "cannot write"),
    (["--keep", "fifo", "--", "GUEST", "args"], "expected a file"),
    (["--keep", "x", "-o", "./x", "--", "GUEST", "args"], "same file"),
    (["--keep", "drops", "--", "./drops"], "overwrite"), (["-o", "drops", "./drops"], "overwrite"),
])
def test_no_log_gets_one_line(guest, arguments, words):
    Path("text").write_text("")
    os.mkfifo("fifo")
    script("drops", f'#!/bin/sh\nexec "{guest}"\n')
    done = run("run", *(guest if each == "GUEST" else each for each in arguments), status=2)
    assert words in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


def test_runtime_that_takes_no_flags(tmp_path):
    program = compile_haskell(SOURCE, tmp_path, "-rtsopts=ignoreAll")
    assert "link it with -rtsopts" in run("run", "--", program, status=2).stderr


def test_program_without_eventlog(tmp_path):
    version = subprocess.check_output(["ghc", "--numeric-version"], text=True)
    if [int(part) for part in version.split(".")] >= [9, 4]:
        pytest.skip("every runtime of this GHC has the eventlog")
    subprocess.run(["ghc", "-v0", "-outputdir", "built", "-o", "plain", SOURCE], check=True)
    done = run("run", "--", "./plain", status=2)
    assert "built without -eventlog" in done.stderr and done.stderr.count("\n") == 1


def test_program_inherits_nothing_stray(guest):
    def spoil():
        for number in signal.SIGINT, signal.SIGCHLD, signal.SIGUSR1:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])

    show = script("show", '#!/bin/sh\nls /proc/self/fd >fds\necho "${GHCRTS-unset}" >variable\n'
                  f'exec "{guest}" "$@"\n')
    with open(SOURCE) as stray:
        options = {"pass_fds": [stray.fileno()], "preexec_fn": spoil}
        run("run", "-o", "out", "--", show, **options)
        assert Path("fds").read_text().split() == ["0", "1", "2", "3"]  # the last is ls's own
        run("run", "--", show, f"/dev/fd/{stray.fileno()}", **options)
        assert str(stray.fileno()) in Path("fds").read_text().split()
        masks = run("run", "--", "grep", "-sh", "^Sig[IB]", "--", "/proc/self/status", "{rts}",
                    status=2, **options).stdout.split()
    assert Path("variable").read_text() == "unset\n"
    assert [int(mask, 16) & 0x7FFFFFFF for mask in masks[1::2]] == [0, 0]


def test_nothing_is_left_running(guest):
    run("run", "--", guest, "shell", "setsid sleep 600 & echo $! >pid")
    assert not is_alive("pid")


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_interrupt_reaches_the_program_once(guest, send):
    with start("--", guest) as process:
        send(process.pid, signal.SIGINT)
        assert counts(process.stdout.read()) == {"work": 10} and process.wait() == 0


def test_program_has_the_terminal_and_its_ctrl_c(guest):
    pid, terminal = pty.fork()
    if not pid:
        os.execv(EVSTATS, [EVSTATS, "run", "--json", "-o", "out", "--", guest, "echo", "wait"])
    os.write(terminal, b"typed\n")
    shown = b""
    while b"waiting" not in shown:
        shown += os.read(terminal, 1000)
    os.write(terminal, b"\x03")
    assert os.waitpid(pid, 0)[1] == 0 and shown.count(b"typed") == 2
    os.close(terminal)
    assert counts(Path("out").read_text()) == {"work": 10}


def test_termination_ends_the_program_too(guest):
    with start("--", guest, "shell", "echo $PPID >pid") as process:
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert not is_alive("pid")


def test_load_waits_for_the_server_to_listen(guest):
    listen = script("listen", f"#!{sys.executable}\nimport socket, time\ntime.sleep(0.3)\n"
                    "server = socket.socket(socket.AF_UNIX)\nserver.bind('socket')\n"
                    "server.listen()\nserver.accept()\n")
    connect = script("connect", f"#!{sys.executable}\nimport socket, time\n"
                     "socket.socket(socket.AF_UNIX).connect('socket')\nprint('served')\n"
                     "time.sleep(0.3)\n")
    done = run("run", "--json", "--while", f"{connect} && sleep 600 & echo $! >pid; sleep 1", "--",
               "sh", "-c", f"{listen} & '{guest}' {{rts}} wait; exit $?")
    assert counts(done.stdout) == {"work": 10} and "served" in done.stderr
    assert not is_alive("pid")


@pytest.mark.parametrize("load, actions, words", [
    ("exit 3", ["wait"], "the --while command exited with status 3"),
    ("true", ["exit", "5"], "exited with status 5"), ("true", [], "ended before"),
    ("touch go; sleep 600", ["shell", "until [ -e go ]; do sleep 0.1; done", "exit", "6"],
     "exited with status 6"),
])
def test_failed_load_or_server(guest, load, actions, words):
    done = run("run", "--json", "--while", load, "--", guest, *actions, status=4)
    assert counts(done.stdout) == {"work": 10} and words in done.stderr


def test_server_that_ignores_the_interrupt_is_ended(guest):
    done = subprocess.run([EVSTATS, "run", "--while", "true", "--", guest, "deaf", "shell",
                           "echo $PPID >pid", "wait"], capture_output=True)
    assert done.returncode in (2, 4) and b"did not end within" in done.stderr
    assert not is_alive("pid")
