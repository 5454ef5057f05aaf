"""The manual's recipes, run as they are written."""
import os
import re
import shutil
import subprocess

import pytest

from harness import EVSTATS, ROOT, shared_build, windows

pytestmark = pytest.mark.skipif(not shutil.which("ghc") or not shutil.which("cabal"),
                                reason="needs ghc and cabal")


def manual_block(page, language, containing):
    manual = (ROOT / page).read_text()
    [block] = [text for text in re.findall(rf"```{language}\n(.*?)```", manual, re.S)
               if containing in text]
    return block


def follow(folder, commands):
    (folder / "bin").mkdir()
    (folder / "bin" / "evstats").symlink_to(EVSTATS)
    (folder / "config").touch()  # names no package server
    subprocess.run(["sh", "-ec", commands], cwd=folder, check=True, timeout=900,
                   env={**os.environ, "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
                        "CABAL_DIR": str(folder), "CABAL_CONFIG": str(folder / "config")})


@pytest.mark.parametrize("recipe, cpu_source", [
    ("Main.hs -o app", "scheduler"), ("Main.hs evstats_probe.c", "counter"),
    (">> app.cabal", "counter")])
def test_recipes_with_copied_files(recipe, cpu_source):
    def build(folder):
        page = "docs/exact-figures.md"
        (folder / "Main.hs").write_text(manual_block(page, "haskell", "main ="))
        (folder / "app.cabal").write_text(manual_block(page, "cabal", "c-sources"))
        follow(folder, manual_block(page, "sh", recipe))
    folder = shared_build("recipe" + re.sub(r"\W", "", recipe), build)
    window = windows(folder / "app.eventlog")["digits"]
    assert window["count"] == 100
    assert window["metrics"]["alloc"]["source"] == "counter"
    assert window["metrics"]["cpu"]["source"] == cpu_source
