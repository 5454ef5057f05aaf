"""Checks that includes go one way: no module includes a later folder, or is part of a circle."""
import re
import sys
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAX_MODULES = 16

# In the order in which data flows. A public header counts as part of the folder that names it here.
FOLDERS: dict[str, list[str]] = {
    "base": ["error"],
    "stats": ["figure"],
    "input": ["events", "log_info", "source"],
    "decode": ["reader"],
    "symbols": ["symbols"],
    "report": ["profile", "report"],
    "runtime": [],
    "windows": [],
    "rows": [],
    "measure": [],
    "engine": ["analysis", "engine"],
    "compare": ["compare"],
    "record": ["record"],
    "render": ["render"],
    "cli": [],
}
# These see the analysis only through the public headers.
OUTER = {"compare", "record", "render", "cli"}
TOOLS = {"base", "stats"}


def folder_of(path: Path) -> str:
    if path.parent.name != "evstats":
        return path.relative_to(ROOT / "src").parts[0]
    return next((name for name, headers in FOLDERS.items() if path.stem in headers), "")


def includes_of(path: Path) -> list[Path]:
    names = re.findall(r'^#include "(.+)"', path.read_text(), re.M)
    places = (path.parent, ROOT / "src", ROOT / "include")
    return [next(place / name for place in places if (place / name).exists()) for name in names]


def is_allowed(path: Path, included: Path) -> bool:
    order, source, target = list(FOLDERS), folder_of(path), folder_of(included)
    if source not in order or target not in order or order.index(target) > order.index(source):
        return False
    return source not in OUTER or target in {source, *TOOLS} or included.parent.name == "evstats"


def faults() -> list[str]:
    found = []
    modules: dict[Path, set[Path]] = {}
    for path in sorted([*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("include/evstats/*.h")]):
        if folder_of(path) == "haskell":  # that code runs in users' programs
            continue
        module = path.with_suffix("")
        modules.setdefault(module, set()).update(
            {each.with_suffix("") for each in includes_of(path)} - {module})
        found += [f"{path.relative_to(ROOT)} must not include {each.relative_to(ROOT)}"
                  for each in includes_of(path) if not is_allowed(path, each)]
    try:
        TopologicalSorter(modules).prepare()
    except CycleError as circle:
        found.append("a circle: " + ", ".join(str(each.relative_to(ROOT))
                                              for each in circle.args[1]))
    return found + [f"{folder.relative_to(ROOT)} has {count} modules; split it"
                    for folder, count in Counter(module.parent for module in modules).items()
                    if count > MAX_MODULES]


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
