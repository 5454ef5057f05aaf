"""What users keep from evstats 0.1.0 opens whole: reports, comparisons, and the helpers' logs."""
import json

import jsonschema
import pytest

from harness import DATA, ROOT, report, run, windows

STORED = DATA / "baselines"
PROBED_LOG = STORED / "probed-0.1.0.eventlog"
REPORTS = [("report-1.json", DATA / "demo.eventlog"), ("probed-0.1.0.json", PROBED_LOG)]


def stored(name):
    return json.loads((STORED / name).read_text())


def field_paths(value, path=()):
    if isinstance(value, list):
        return {found for each in value for found in field_paths(each, path)}
    if isinstance(value, dict):
        return {found for key, each in value.items()
                for found in {(*path, key), *field_paths(each, (*path, key))}}
    return set()


@pytest.mark.parametrize("name, schema", [
    ("report-1.json", "report"), ("probed-0.1.0.json", "report"), ("compare-1.json", "compare")])
def test_schema_accepts_it(name, schema):
    text = (ROOT / "docs" / "schemas" / f"{schema}.schema.json").read_text()
    jsonschema.validate(stored(name), json.loads(text))


@pytest.mark.parametrize("name, log", REPORTS)
def test_report_is_a_baseline_for_its_own_log(name, log):
    found = json.loads(run("compare", "--json", STORED / name, log).stdout)
    assert len(found["results"]) == 5 * len({each["window"] for each in found["results"]}) >= 10
    assert not (found["skipped"] or found["added"] or found["missing"] or found["count_changes"])
    assert all(abs(each["change"]) < 0.01 for each in found["results"])


@pytest.mark.parametrize("name, log", REPORTS)
def test_no_field_of_a_report_is_gone(name, log):
    assert field_paths(stored(name)) <= field_paths(report(log, "--concurrent"))


def test_no_field_of_a_comparison_is_gone():
    sides = DATA / "gate" / "nplus1"
    found = json.loads(run("compare", "--json", sides / "base", sides / "head", status=1).stdout)
    assert field_paths(stored("compare-1.json")) <= field_paths(found)


def test_log_of_the_old_helper_and_probe_gives_the_old_figures():
    found = windows(PROBED_LOG)
    old = stored("probed-0.1.0.json")["windows"]
    assert {window["name"] for window in old} == found.keys() == {"request", "parse"}
    for window in old:
        assert window["metrics"].keys() == {"wall", "cpu", "alloc", "page_faults"}
        for name, figure in window["metrics"].items():
            now = found[window["name"]]["metrics"][name]
            for field in "source", "count", "total", "min", "max":
                assert now[field] == figure[field]
