"""The cabal packages, used as users would: from a git URL, and by the manual's own text."""
import os
import re
import shutil
import signal
import subprocess
import urllib.request

import pytest

from harness import (DATA, EVSTATS, PACKAGES, ROOT, compile_haskell, record, report, run, samples,
                     shared_build, windows)

CELL_BYTES = 40
pytestmark = pytest.mark.skipif(not all(map(shutil.which, ["ghc", "cabal", "git"])),
                                reason="needs ghc, cabal and git")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def block(page, language, containing):
    [text] = [text for text in blocks(page, language) if containing in text]
    return text


def needs_library(name):
    if subprocess.run(["ghc-pkg", "latest", name], capture_output=True).returncode:
        pytest.skip(f"the Haskell library {name} is not installed")


def set_up_home(home):
    """A repository of the packages, a cabal that knows no package server, and evstats."""
    shutil.copytree(PACKAGES, home / "evstats" / "src" / "haskell")
    for command in ["init"], ["add", "."], ["commit", "-m", "Packages"]:
        subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=test@localhost", *command],
                       cwd=home / "evstats", check=True, capture_output=True,
                       env={**os.environ, "GIT_CONFIG_GLOBAL": os.devnull})
    (home / "config").touch()
    (home / "bin").mkdir()
    (home / "bin" / "evstats").symlink_to(EVSTATS)


def follow(folder, commands):
    home = shared_build("cabal-home", set_up_home)
    subprocess.run(["sh", "-ec", commands], cwd=folder, check=True, timeout=1200,
                   stdin=subprocess.DEVNULL,
                   env={**os.environ, "PATH": f"{home / 'bin'}:{os.environ['PATH']}",
                        "CABAL_DIR": str(home), "CABAL_CONFIG": str(home / "config")})


def keeping_the_log(commands):
    return commands.replace("evstats run", "evstats run --keep app.eventlog")


def write_project_file(folder):
    url = (shared_build("cabal-home", set_up_home) / "evstats").as_uri()
    text = block("docs/packages.md", "cabal", "source-repository-package")
    (folder / "cabal.project").write_text(text.replace("/path/to/evstats", url))


def sources(window):
    return window["metrics"]["cpu"]["source"], window["metrics"]["alloc"]["source"]


@pytest.fixture(scope="module")
def shop():
    """The folder of the executables of a project with a library and Template Haskell."""
    needs_library("warp")

    def build(folder):
        shutil.copytree(DATA / "programs" / "project", folder, dirs_exist_ok=True)
        write_project_file(folder)
        follow(folder, """cabal build all
                          find dist-newstyle -path '*/x/*' -type f -perm -u+x -exec cp {} . ';'""")
    return shared_build("shop", build)


@pytest.mark.parametrize("program, cpu_source", [("orders", "counter"),
                                                 ("orders-dynamic", "scheduler")])
def test_project_gets_exact_bytes_and_where_it_can_true_cpu_time(shop, tmp_path, program,
                                                                 cpu_source):
    found = report(record(shop / program, tmp_path / "log", rts=["-ki64k"]))  # no stack grows
    assert found["warnings"] == []
    by_name = {window["name"]: window for window in found["windows"]}
    assert {sources(window) for window in by_name.values()} == {(cpu_source, "counter")}
    for items in 10, 20, 30, 40:  # the last two end in throwE
        window = by_name[f"order of {items}"]
        assert (window["count"], window["unclosed"]) == (30, 0)
        assert window["metrics"]["alloc"]["min"] - items * 1000 * CELL_BYTES in range(200)
        assert window["metrics"]["alloc"]["max"] - items * 1000 * CELL_BYTES in range(200)
    nap = by_name["nap"]["metrics"]
    assert (nap["cpu"]["total"] < nap["wall"]["total"] / 4) == (cpu_source == "counter")


def test_server_has_a_window_for_each_request(shop, tmp_path):
    log = tmp_path / "log"
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen([shop / "server", "+RTS", "-l", f"-ol{log}"],
                          stdout=subprocess.PIPE) as server:
        try:
            address = f"http://127.0.0.1:{int(server.stdout.readline())}"
            for path, body in [("stream", b"chunk" * 5), ("plain", b"plain")] * 10:
                assert client.open(f"{address}/{path}", timeout=60).read() == body
        finally:
            server.terminate()
    assert server.returncode == -signal.SIGTERM and report(log)["log"]["complete"]
    found = windows(log, "--by", "label")
    assert found["stream"]["count"] == 10
    # The client has its reply just before the window closes.
    assert found["plain"]["count"] + found["plain"]["unclosed"] == 10
    assert found["stream"]["metrics"]["alloc"]["min"] > 500_000 * CELL_BYTES
    assert found["plain"]["metrics"]["alloc"]["max"] < 500_000
    assert [row["label"] for row in found["stream"]["threads"]] == ["wai"]


@pytest.mark.parametrize("package", sorted(path.name for path in PACKAGES.iterdir()))
def test_package_is_fit_for_hackage(package):
    follow(PACKAGES / package, "cabal check")
    assert (PACKAGES / package / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()


def test_manual_on_the_packages():
    def build(folder):
        page = "docs/packages.md"
        write_project_file(folder)
        (folder / "app.cabal").write_text(block(page, "cabal", "executable"))
        (folder / "Main.hs").write_text(block(page, "haskell", "main ="))
        follow(folder, keeping_the_log(block(page, "sh", "cabal run")))
    window = windows(shared_build("manual", build) / "app.eventlog")["parse"]
    assert (window["count"], sources(window)) == (1, ("counter", "counter"))


@pytest.mark.parametrize("recipe, cpu_source", [
    ("Main.hs -o app", "scheduler"), ("Main.hs evstats_probe.c", "counter"),
    (">> app.cabal", "counter")])
def test_manual_on_copied_files(recipe, cpu_source):
    def build(folder):
        page = "docs/exact-figures.md"
        (folder / "Main.hs").write_text(block(page, "haskell", "main ="))
        (folder / "app.cabal").write_text(block(page, "cabal", "c-sources"))
        follow(folder, keeping_the_log(block(page, "sh", recipe)))
    folder = shared_build("copied-" + re.sub(r"\W", "", recipe), build)
    window = windows(folder / "app.eventlog")["digits"]
    assert (window["count"], sources(window)) == (100, (cpu_source, "counter"))


def test_recipes_put_the_work_inside_their_windows(tmp_path):
    needs_library("conduit")

    def build(folder):
        imports, *recipes, _server = blocks("docs/recipes.md", "haskell")
        (folder / "Recipes.hs").write_text("\n".join([
            imports, "import Control.Monad.Trans.Except (runExceptT)", *recipes,
            "main = mapM_ each [1001 .. 1050] >> pipeline >>= print",
            "each n = print (digits n) >> table (n - 900) >> runExceptT (checked n) >>= print"]))
        run("instrument", folder)
        compile_haskell("Recipes.hs", folder, f"-i{PACKAGES}/evstats/src")
    rows = samples(record(shared_build("recipes", build) / "Recipes", tmp_path / "log"))
    sizes = {name: [int(row["alloc_bytes"]) for row in rows if row["window"] == name]
             for name in ("digits", "table", "checked", "multiply", "print", "pipeline")}
    [pipeline_bytes] = sizes.pop("pipeline")
    # Each shows over 2,500 digits, at 24 bytes or more each, or multiplies as much.
    assert all(len(each) == 50 and min(each) > 60_000 for each in sizes.values())
    assert 0.95 * pipeline_bytes < sum(sizes["multiply"] + sizes["print"]) < pipeline_bytes
