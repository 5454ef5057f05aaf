"""Cut and damaged logs, and the oddities of old and new runtimes."""
import random
import struct
import subprocess
import zlib
from collections import Counter

import pytest

import synth
from checks import warning_codes
from harness import DATA, report, run, samples, windows
from synth import END_MARKER, PROCESS, Log, block, fixed, header, one_thread, variable

DAMAGED = DATA / "damaged"
WHOLE = DATA / "stock" / "workers-N1.eventlog"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.eventlog"


def sample_set(log, **options):
    return Counter((row["window"], row["tid"], row["start_ns"], row["wall_ns"], row["cpu_ns"])
                   for row in samples(log, **options))


@pytest.mark.parametrize("name, place", [("cut-inside-event", "cut at byte 30182"),
                                         ("cut-after-run", "cut at byte 30191"),
                                         ("unknown-id", "damaged at byte 30177")])
def test_samples_before_the_damage_are_kept(name, place):
    log = DAMAGED / f"{name}.eventlog"
    assert samples(log, status=3) == samples(WHOLE)[:WHOLE.read_bytes()[:30177].count(b"END:")]
    assert place in run(log, status=3).stderr
    found = report(log, "--allow-partial")["log"]
    assert (found["complete"], found["allocated"], found["gc"]) == (False, None, None)
    assert (found["rts"] is not None) == (name == "unknown-id")


@pytest.mark.parametrize("name, status, words", [
    ("header-only.eventlog", 3, "never left the runtime's buffers"),
    ("cut-inside-header.eventlog", 2, "cut inside its header"),
    ("crlf.eventlog", 2, "header is damaged in the part that starts at byte 41"),
    ("killed-N2.eventlog.zst", 3, "cut at byte 6294105"),
])
def test_message_names_the_cause(name, status, words):
    assert words in run(DAMAGED / name, status=status).stderr


def reblocked(log, rng):
    """The real log's header, and its events in many small blocks, ordered as a runtime would."""
    head, events = synth.split(log.read_bytes())
    copy = Log()
    for capability, _, time, data in events:
        copy.raw(time, data, capability)
    return head, sorted(copy.blocks(rng, 600), key=lambda each: each[14:22])


@pytest.fixture(scope="module", params=["workers-N4", "warp-N2"])
def blocks(request):
    log = DATA / "stock" / f"{request.param}.eventlog"
    return *reblocked(log, random.Random(1)), sample_set(log)


def test_cuts_keep_nearly_all_that_is_right(blocks, path):
    head, parts, whole = blocks
    data = head + b"".join(parts)
    capabilities = {part[22:24] for part in parts} - {END_MARKER}
    for size in random.Random(2).sample(range(len(head), len(data)), 60):
        path.write_bytes(data[:size])
        found = sample_set(path, status=3)
        assert not found - whole, f"cut at {size}"

        horizons, place = dict.fromkeys(capabilities, 0), len(head)
        for part in parts:
            place += len(part)
            if place <= size and part[22:24] in capabilities:
                horizons[part[22:24]] = int.from_bytes(part[14:22], "big")
        certain = [each for each in whole if int(each[2]) + int(each[3]) < min(horizons.values())]
        assert all(each in found for each in certain), f"cut at {size}"


@pytest.mark.parametrize("harm", ["event", "marker", "size", "deletion", "insertion", "zeros"])
def test_reading_resumes_at_the_next_block(blocks, path, harm):
    head, parts, whole = blocks
    rng = random.Random(3)
    large = [index for index, part in enumerate(parts[:-1])
             if len(part) > 1000 and part[22:24] != END_MARKER]
    for index in rng.sample(large, 6):
        part = parts[index]
        harmed = {"event": part[:24] + b"\x7f\x7f" + part[26:],
                  "marker": b"\x7f\x7f" + part[2:],
                  "size": part[:10] + struct.pack(">I", len(part) + 7) + part[14:],
                  "deletion": part[:500] + part[777:],
                  "insertion": part[:500] + b"\xee" * 301 + part[500:],
                  "zeros": part[:500] + bytes(len(part) - 500)}[harm]
        path.write_bytes(head + b"".join([*parts[:index], harmed, *parts[index + 1:]]) + END_MARKER)
        found = sample_set(path, status=3)
        assert not found - whole, f"block {index}"
        assert sum(found.values()) > 0.6 * sum(whole.values())


def test_wild_timestamp_is_damage_and_no_sample(path):
    data = one_thread([10, 20, 30]).bytes()
    path.write_bytes(data.replace(variable(19, 50, "END:w"), variable(19, 1 << 62, "END:w")))
    assert [row["wall_ns"] for row in samples(path, status=3)] == ["10"]


def body(log):
    return b"".join(log.blocks())


def total(path, **options):
    return windows(path, **options)["w"]["metrics"]["cpu"]["total"]


def test_unknown_types_and_grown_payloads_are_skipped(path):
    log = Log({1: 9, 2: 6, 18: 14, 999: 5, 1000: synth.VARIABLE}).spawn(1, 1).say(10, "START:w")
    log.event(999, 11, b"abcde").event(1000, 12, b"END:w").stop(20, 1).run(50, 1).say(55, "END:w")
    assert total(log.save(path)) == 15


def test_end_marker_inside_a_block(path):
    path.write_bytes(header() + body(one_thread([7])) + block(PROCESS, 0, 99, END_MARKER))
    assert total(path) == 7


def around_header(events):
    return block(PROCESS, 5, 9, events + header())[:-len(header())]


@pytest.mark.parametrize("stray", [b"", around_header(b""), around_header(fixed(55, 7, bytes(18)))],
                         ids=["clean", "stray marker", "stray marker and event"])
def test_restart_drops_windows_that_span_it(path, stray):
    first = Log().spawn(1, 1).window(10, 17, "w").say(20, "START:w")
    second = Log().say(500, "END:w").window(510, 515, "w").stop(520, 1)
    path.write_bytes(stray + first.bytes() + stray + second.bytes())
    found = windows(path)["w"]
    assert (found["metrics"]["cpu"]["total"], found["unclosed"], found["unopened"]) == (12, 1, 1)


def test_restarted_log_cut_inside_its_header(path):
    path.write_bytes(around_header(b"") + header()[:200])
    assert "cut inside its header" in run(path, status=2).stderr


def test_joined_runs_add_up(path):
    path.write_bytes(WHOLE.read_bytes() * 2)
    assert sample_set(path) == sample_set(WHOLE) + sample_set(WHOLE)
    assert warning_codes(report(path)) == {"several_runs"}
    assert report(path)["log"]["allocated"] == 2 * report(WHOLE)["log"]["allocated"]


def test_events_outside_any_block(path):
    loose = b"".join(data for _, data in Log().spawn(5, 2).window(6, 9, "w").stop(9, 2).streams[0])
    path.write_bytes(
        header() + body(one_thread([7])) + loose + block(PROCESS, 0, 99, b"") + END_MARKER
    )
    assert total(path) == 10


def test_ghc_7_8_2_numbers_its_stops_otherwise(path):
    log = Log().spawn(1, 1).say(10, "START:w").stop(20, 1, 13).run(50, 1).say(55, "END:w")
    del log.sizes[59]
    assert windows(log.save(path))["w"]["breakdown"]["stm"] == 30


def wrapped(id_, payload, excess=0):
    return struct.pack(">HQH", id_, 5, (len(payload) + excess) % 65536) + payload


@pytest.mark.parametrize("sizes, event", [
    ({}, wrapped(169, bytes(8) + b"name\0" * 6)),
    ({}, wrapped(169, bytes(8) + b"name\0" * 6, excess=1)),
    ({}, wrapped(169, bytes(8) + b"n" * 70000 + b"ame\0" * 6, excess=1)),
    ({}, wrapped(30, bytes(4) + b"argument\0" * 20000)),
    ({55: 14}, fixed(55, 5, bytes(18))),
    ({201: 0}, fixed(201, 5, bytes(4))),
    ({212: 32}, fixed(212, 5)),
], ids=["IPE", "IPE one short", "IPE wrapped", "arguments wrapped", "55", "201", "212"])
def test_known_size_defects(path, sizes, event):
    process = block(PROCESS, 0, 99, event + variable(29, 6, bytes(4) + b"GHC-9") + event)
    path.write_bytes(
        header({**synth.SIZES, **sizes}) + process + body(one_thread([7])) + END_MARKER
    )
    found = report(path)["log"]
    assert (found["rts"], found["events"], found["complete"]) == ("GHC-9", 8, True)


def test_1024_capabilities_and_wild_thread_ids(path):
    log = Log()
    for on in range(1024):
        tid = 0xFFFFFFFF - on * 65536
        log.spawn(on + 1, tid, on).window(2000, 2000 + on, "w", on).stop(5000, tid, on=on)
    assert total(log.save(path)) == sum(range(1024))
    assert report(path)["log"]["capabilities"] == 1024


def test_limit_on_capabilities(path):
    assert "limit of 4096 capabilities" in run(Log().spawn(1, 1, 4096).save(path), status=2).stderr


def test_limit_on_names(path):
    events = b"".join(variable(19, 5, b"END:%x" % number) for number in range(2_000_001))
    path.write_bytes(header() + block(0, 0, 9, events) + END_MARKER)
    assert "limit of 2000000 distinct window names" in run(path, status=2).stderr
    assert "limit of 600000 distinct window names" in run("compare", path, path, status=2).stderr


@pytest.mark.parametrize("format_", ["text", "json", "samples", "trace", "folded", "html"])
def test_failed_checksum_gives_no_figure(format_):
    done = run("-f", format_, "--allow-partial", DAMAGED / "flipped.eventlog.gz", status=2)
    assert "compressed data is damaged" in done.stderr and not done.stdout


def packed(packer, data):
    return subprocess.run([packer, "-c"], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("packer, checksum", [("gzip", -6), ("zstd", -2), ("xz", -28),
                                              ("bzip2", -3)])
def test_flipped_bit_in_compressed_data(packer, checksum):
    data = packed(packer, (DATA / "stock" / "workers-N4.eventlog").read_bytes())
    for place in len(data) // 3, len(data) // 2, checksum:
        flipped = bytearray(data)
        flipped[place] ^= 4
        done = run("-f", "samples", "-", input=flipped, status=2)
        assert "compressed data is damaged" in done.stderr and not done.stdout


def test_gzip_cut_or_in_members_gives_all_that_it_holds(path):
    data = WHOLE.read_bytes()
    members = packed("gzip", data[:9000]) + packed("gzip", data[9000:])
    assert report("-", input=members + bytes(512)) == report(WHOLE)
    cut = packed("gzip", data)[:9000]
    path.write_bytes(zlib.decompressobj(31).decompress(cut))
    assert samples("-", input=cut, status=3) == samples(path, status=3) != []


def test_lone_marker_of_no_size(path):
    for size in range(25):
        path.write_bytes(struct.pack(">HQIQH", 18, 0, size, 0, PROCESS))
        assert "not a GHC eventlog" in run(path, status=2).stderr


def test_two_writers_of_one_file_give_no_duration():
    assert report(DAMAGED / "fork.eventlog", status=3)["log"]["duration"] is None


def test_garbled_time_gives_no_duration(path):
    """A flush that races with the program leaves blocks whose end time is part of an event."""
    garbled = block(0, 90, 3, variable(19, 1370 * 10**15, "x") + b"\x7f\x7f" * 9)
    path.write_bytes(header() + body(one_thread([7])) + garbled)
    assert report(path, status=3)["log"]["duration"] is None


def test_thread_id_0_is_legal():
    found = report(DAMAGED / "thread-id-wrap.eventlog")
    assert found["windows"][0]["count"] == 300 and 0 in [row["tid"] for row in found["threads"]]


@pytest.mark.parametrize("count", [10, 5000, 100_000])
@pytest.mark.parametrize("before", [b"", body(Log().spawn(1, 7).stop(2, 7)) + b"\xee" * 99],
                         ids=["begins", "resumes"])
def test_log_that_opens_inside_a_slice(path, count, before):
    log = Log().say(10, "START:outer")
    for index in range(count):
        log.window(20 + 10 * index, 23 + 10 * index, "w")
    log.say(20 + 10 * count, "END:outer").stop(30 + 10 * count, 7)
    blocks = log.blocks(None, 3000)
    blocks[0] = blocks[0][:2] + struct.pack(">Q", 5) + blocks[0][10:]
    path.write_bytes(header() + before + b"".join(blocks) + END_MARKER)
    found = windows(path, "--allow-partial")
    assert found["w"]["metrics"]["cpu"]["total"] == 3 * count
    assert found["outer"]["metrics"]["cpu"]["total"] == 10 + 10 * count
    assert [row["tid"] for row in found["outer"]["threads"]] == [7]


@pytest.mark.parametrize("place", [2000, *range(2**16 - 13, 2**16 + 2), 200_000])
def test_a_capability_made_deep_in_a_long_block_is_no_stray(tmp_path, place):
    """The file is searched in pieces of 64 kB, and the event may lie across two. The third
    capability is never made."""
    log = Log()
    for on in range(3):
        log.spawn(10, on + 1, on).window(20, 30, f"on {on}", on)
        log.stop(40, on + 1, synth.FINISHED, on)
    log.event(45, 0, b"\0\0", PROCESS)
    count, rest = divmod(place - len(log.bytes()) + len(END_MARKER) - 12, 112)
    for size in [100] * count + [rest]:
        log.event(181, 1, (b"\0\x2d" * size)[:size], PROCESS)
    data = log.event(45, 2, b"\0\1", PROCESS).event(181, 90, b"", PROCESS).bytes()
    assert data.index(fixed(45, 2)) == place
    (tmp_path / "log").write_bytes(data)
    assert set(windows(tmp_path / "log", status=3)) == {"on 0", "on 1"}
