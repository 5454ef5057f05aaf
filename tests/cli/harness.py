"""Runs the evstats binary that $EVSTATS names, and builds the Haskell programs of test-data."""
import csv
import fcntl
import functools
import io
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "test-data"
PACKAGES = ROOT / "src" / "haskell"
EVSTATS = os.path.abspath(os.environ.get("EVSTATS", ROOT / "build" / "evstats"))


def run(*args, status=0, env=None, **options):
    """Runs evstats, asserts its exit status, and returns the finished process."""
    done = subprocess.run([EVSTATS, *map(str, args)], capture_output=True, timeout=300,
                          env={**os.environ, **(env or {})}, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stderr
    return done


def report(log, *args, **options):
    """The JSON report with every thread row."""
    return json.loads(run("--json", "-n", "0", *args, log, **options).stdout)


def windows(log, *args, **options):
    """The report's windows by name."""
    return {window["name"]: window for window in report(log, *args, **options)["windows"]}


def samples(log, *args, **options):
    """The rows of -f samples."""
    text = run("-f", "samples", *args, log, **options).stdout
    return list(csv.DictReader(io.StringIO(text, newline="")))


@functools.cache
def eventlog_flags():
    """From GHC 9.4 on, every runtime can log, and the flag gets a warning."""
    version = subprocess.check_output(["ghc", "--numeric-version"], text=True)
    return ["-eventlog"] if [int(part) for part in version.split(".")] < [9, 4] else []


def compile_haskell(source, folder, *flags):
    """Compiles a program into folder and returns its path."""
    program = Path(folder) / Path(source).stem
    subprocess.run(["ghc", "-v0", "-O", *eventlog_flags(), "-rtsopts", "-outputdir",
                    f"{program}.build", "-o", program, source, *flags], check=True, cwd=folder)
    return program


@functools.cache
def own_builds():
    return tempfile.TemporaryDirectory()


def shared_build(name, build):
    """Calls build(folder) and returns the folder. All test runs with the same
    $EVSTATS_HASKELL_BUILDS share one call for each name."""
    builds = Path(os.environ.get("EVSTATS_HASKELL_BUILDS") or own_builds().name)
    folder = builds / name
    with open(builds / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "built").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            (folder / "built").touch()
    return folder


def shared_program(source, *flags):
    """A program compiled once, with the files of evstats instrument at hand. The flag "probe"
    stands for the probe and its linker options."""
    def build(folder):
        run("instrument", folder)
        probe = ["evstats_probe.c", *run("instrument", "--ghc-options").stdout.split()]
        expanded = [part for flag in flags for part in (probe if flag == "probe" else [flag])]
        compile_haskell(source, folder, f"-i{source.parent}:{PACKAGES}/evstats/src", *expanded)
    return shared_build("".join([source.stem, *flags]), build) / source.stem


def record(program, log, *args, rts=(), env=None):
    """Runs a compiled program with logging on and returns the log's path."""
    subprocess.run([program, *map(str, args), "+RTS", "-l", f"-ol{log}", *rts], check=True,
                   timeout=300, stdout=subprocess.DEVNULL, env={**os.environ, **(env or {})})
    return Path(log)
