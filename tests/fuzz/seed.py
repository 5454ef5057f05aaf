"""Usage: seed.py EVSTATS FOLDER. Fills FOLDER/log and FOLDER/report with small, varied inputs."""
import random
import subprocess
import sys
from pathlib import Path

from harness import DATA
from model import Program


def main(evstats: str, folder: Path) -> None:
    logs, reports = folder / "log", folder / "report"
    for each in logs, reports:
        each.mkdir(parents=True, exist_ok=True)
    for log in DATA.rglob("*.eventlog"):
        (logs / f"{log.parent.name}-{log.name}").write_bytes(log.read_bytes()[:20000])
    previous = b""
    for seed in range(40):
        log = Program(seed, 150).log().save(logs / f"model-{seed}", random.Random(seed), 20)
        report = subprocess.run([evstats, "--json", "-n", "1", "--window", "a", log], check=True,
                                capture_output=True).stdout
        (reports / str(seed)).write_bytes(previous + b"\f" + report)
        previous = report


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
