"""The man page and the completions know every option, and the manual's links lead somewhere."""
import re

import pytest

from harness import ROOT, run

COMPLETIONS = ROOT / "src" / "cli" / "completions"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "test-data" / "README.md"])
# For each file, the pattern that finds the long options in it.
LISTS = {ROOT / "docs" / "evstats.1": r"(?:Fl|,) -([a-z][a-z-]+)",
         COMPLETIONS / "evstats.bash": r"--([a-z][a-z-]+)",
         COMPLETIONS / "_evstats": r"--([a-z][a-z-]+)",
         COMPLETIONS / "evstats.fish": r"(?<!set) -l ([a-z][a-z-]+)"}


def options_of_help():
    commands = [], ["run"], ["compare"], ["instrument"]
    texts = [run(*command, "--help").stdout for command in commands]
    return set(re.findall(r"^ +(?:-\w, )?--([a-z-]+)", "".join(texts), re.M))


@pytest.mark.parametrize("path", LISTS, ids=lambda path: path.name)
def test_lists_the_options_of_help(path):
    options = options_of_help()
    assert {"format", "while", "metric", "ghc-options"} <= options
    assert set(re.findall(LISTS[path], path.read_text())) == options


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(page), re.M)}


def local_links(page):
    targets = re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    for target in targets:
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert not [f"{path.name}#{anchor}" for path, anchor in local_links(page)
                if not path.exists() or anchor and anchor not in anchors(path)]


def test_every_page_can_be_reached_from_the_readme():
    linked = {path for path, _ in local_links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) <= linked


def test_readme_shows_what_its_first_command_prints():
    [shown] = re.findall(r"```\n(test-data/demo.eventlog.*?)\.\.\.\n```",
                         (ROOT / "README.md").read_text(), re.S)
    assert run("test-data/demo.eventlog", cwd=ROOT).stdout.startswith(shown)
