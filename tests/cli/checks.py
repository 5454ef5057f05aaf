"""Assertions that several tests share."""
import json
import math
import statistics
from collections import defaultdict
from decimal import Decimal

import pytest


def assert_statistics(figure, values):
    values = sorted(values)
    assert [figure[key] for key in ("count", "total", "min", "max")] == [
        len(values), sum(values), values[0], values[-1]]
    assert figure["avg"] == pytest.approx(statistics.mean(values))
    assert figure["stddev"] == pytest.approx(statistics.pstdev(values))
    for percent in (50, 90, 99) if "p50" in figure else ():
        assert figure[f"p{percent}"] == pytest.approx(
            values[math.ceil(len(values) * percent / 100) - 1], rel=0.01)


def assert_breakdowns_add_up(report):
    for window in report["windows"]:
        if window["breakdown"]:
            assert sum(window["breakdown"].values()) == window["metrics"]["wall"]["total"]
            for sample in window["slowest"]:
                assert sum(sample["breakdown"].values()) == sample["metrics"]["wall"]


def nested_slices(trace_text):
    """The trace's slices but for GC, having checked that each lane has a name and nests."""
    events = json.loads(trace_text, parse_float=Decimal)["traceEvents"]
    names = {each["tid"]: each["args"]["name"] for each in events if each["name"] == "thread_name"}
    lanes = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            lanes[event["tid"]].append({**event, "lane": names[event["tid"]]})
    for lane in lanes.values():
        ends = []
        for event in sorted(lane, key=lambda event: (event["ts"], -event["dur"])):
            ends = [end for end in ends if end > event["ts"]]
            assert not ends or event["ts"] + event["dur"] <= ends[-1], f"{event} crosses another"
            ends.append(event["ts"] + event["dur"])
    return [event for lane in lanes.values() for event in lane if event["lane"] != "GC"]


def folded_stacks(text):
    return {stack: int(value) for stack, _, value in
            (line.rpartition(" ") for line in text.splitlines())}


def warning_codes(report):
    return {warning["code"] for warning in report["warnings"]}
