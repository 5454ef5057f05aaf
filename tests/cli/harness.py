"""Runs the evstats binary that $EVSTATS names, and builds the Haskell programs of test-data."""
import csv
import io
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "test-data"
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


def compile_haskell(source, folder, *flags):
    """Compiles a program into folder and returns its path."""
    program = Path(folder) / Path(source).stem
    subprocess.run(["ghc", "-v0", "-O", "-eventlog", "-rtsopts", "-outputdir", f"{program}.build",
                    "-o", program, source, *flags], check=True, cwd=folder)
    return program


def record(program, log, *args, rts=(), env=None):
    """Runs a compiled program with logging on and returns the log's path."""
    subprocess.run([program, *map(str, args), "+RTS", "-l", f"-ol{log}", *rts], check=True,
                   timeout=300, stdout=subprocess.DEVNULL, env={**os.environ, **(env or {})})
    return Path(log)
