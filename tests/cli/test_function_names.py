"""Addresses to names, on a program that is assembled to have the symbols that GHC gives."""
import shutil
import subprocess
from urllib.parse import quote

import pytest

from harness import report, run
from synth import FINISHED, Log

pytestmark = pytest.mark.skipif(
    not shutil.which("gcc") or subprocess.getoutput("uname -m") != "x86_64",
    reason="it needs gcc for x86-64")

BUILD_ID = "0123456789abcdef"
BYTES = 64
# In address order: the symbol or None, where it jumps, and the name and module of its code.
# A symbol that starts with _ has no size.
CODE = [
    ("base_DataziOldList_intercalate_info", None, "intercalate", "Data.OldList"),
    (None, None, None, "Data.OldList"),
    ("base_DataziOldList_transposezuzdstranspose_info", None, "transpose", "Data.OldList"),
    ("base_DataziOldList_zrzr_info", None, "\\\\", "Data.OldList"),
    (None, None, None, None),
    ("QuickCheckzm2zi14_TestziQuickCheck_zdwzdsfoldlzq_info", None, "foldl'", "Test.QuickCheck"),
    ("aeson_DataziAeson_zdfToJSONMapzuzdctoJSON_info", None, "toJSON", "Data.Aeson"),
    ("aeson_DataziAeson_grz0f6Uz0dfUe_info", None, "größe", "Data.Aeson"),
    ("aeson_DataziAeson_zdfArbitraryMapzuzdsfromList_info", None, "fromList", "Data.Aeson"),
    ("aeson_DataziAeson_zdsinsertzuzdsgo8_info", None, "insert", "Data.Aeson"),
    ("aeson_DataziAeson_zdfFromJSONDay13_info", None, None, "Data.Aeson"),
    ("aeson_DataziAeson_zdWObject_info", None, "Object", "Data.Aeson"),
    ("aeson_DataziAeson_zdwzd_info", None, "$", "Data.Aeson"),
    ("aeson_DataziAeson_parsezugo1_info", None, "parse", "Data.Aeson"),
    ("aeson_DataziAeson_mapMzu_info", None, "mapM_", "Data.Aeson"),
    ("Steps_step2_info", None, "step2", "Steps"),
    ("Steps_step_info", "Steps_step2_info", "step", "Steps"),
    ("Steps_zdwgo1_info", None, "go", "Steps"),
    (None, "Steps_zdwgo1_info", None, "Steps"),
    ("Steps_walk_info", "Steps_zdwgo1_info", "walk", "Steps"),
    ("_Main_sat_s44t_entry", None, "checksum", "Main"),
    ("_Main_go3_s44u_entry", None, "checksum", "Main"),
    ("_Main_zdwchecksum_r43D_entry", None, "checksum", "Main"),
    ("_Main_zdwgo_r43E_entry", None, "collatz", "Main"),
    ("_Main_zdwcollatzz_r43F_entry", "_Main_zdwgo_r43E_entry", "collatz", "Main"),
    ("_Main_go2_r43G_entry", None, "go", "Main"),
    ("_Main_lvl11_r43H_entry", None, None, "Main"),
    ("Main_one_info", "_Main_go2_r43G_entry", "one", "Main"),
    ("Main_other_info", "_Main_go2_r43G_entry", "other", "Main"),
    ("_Main_last_r43I_entry", None, None, None),
    ("stg_IND_STATIC_info", None, "stg_IND_STATIC_info", "RTS"),
    ("inflate.part.0", None, "inflate", "C"),
    (None, None, None, None),
    ("main", None, "main", "C"),
]


def assemble(folder, name, build_id=BUILD_ID):
    lines = [".text", ".globl main", ".p2align 6"]
    for symbol, target, *_ in CODE:
        lines += [f"{symbol}:"] * bool(symbol) + [f"jmp {target}"] * bool(target)
        lines += ["nop", *["inner_label:"] * (symbol == "main"), ".p2align 6, 0x90"]
        if symbol and not symbol.startswith("_"):
            lines.append(f".size {symbol}, {BYTES}")
    (folder / "code.s").write_text("\n".join([*lines, '.section .note.GNU-stack,""', ""]))
    subprocess.run(["gcc", "code.s", f"-Wl,--build-id=0x{build_id}", "-o", name], cwd=folder,
                   check=True)
    return folder / name


@pytest.fixture
def recorded(tmp_path):
    """The program, and a log with a window for each piece of its code."""
    program = assemble(tmp_path, "my 100% app")
    symbols = subprocess.check_output(["nm", program], text=True)
    first = next(int(line.split()[0], 16) for line in symbols.splitlines() if CODE[0][0] in line)
    log = Log().spawn(1, 1).say(2, f"evs1b 7 program {BUILD_ID} {quote(str(program))}")
    for index in range(len(CODE)):
        now = 10 * index + 10
        log.say(now, f"START:at {index:02}")
        log.say(now + 1, f"evs1p 7 {first + BYTES * index + 40:x} 14")
        log.say(now + 2, f"END:at {index:02}")
    return program, log.stop(1000, 1, FINISHED).save(tmp_path / "log")


def names(log, *args):
    found = report(log, *args)
    rows = [window["functions"]["rows"]
            for window in sorted(found["windows"], key=lambda window: window["name"])]
    problems = [warning["message"] for warning in found["warnings"] if warning["code"] == "binary"]
    return [(row["name"], row["module"]) for [row] in rows], problems


RIGHT = [(name, module) for *_, name, module in CODE]
UNKNOWN = [(None, None)] * len(CODE)


def test_code_gets_its_source_name_or_none(recorded):
    assert names(recorded[1]) == (RIGHT, [])


@pytest.mark.parametrize("spoil, words", [
    (lambda program: program.unlink(), "No such file"),
    (lambda program: assemble(program.parent, program.name, "ffff"), "rebuilt"),
    (lambda program: subprocess.run(["strip", program], check=True), "stripped"),
    (lambda program: program.write_text("#!/bin/sh\n"), "not a Linux program"),
    (lambda program: program.write_bytes(program.read_bytes()[:5000]), "cut short"),
    (lambda program: (program.unlink(), subprocess.run(["mkfifo", program])), "not a Linux"),
], ids=["moved", "rebuilt", "stripped", "garbage", "cut", "fifo"])
def test_a_spoilt_binary_gets_a_message_and_can_be_replaced(recorded, tmp_path, spoil, words):
    program, log = recorded
    copy = shutil.copy(program, tmp_path / "copy")
    spoil(program)
    found, [problem] = names(log)
    assert found == UNKNOWN and words in problem and str(program) in problem
    assert names(log, "--binary", copy) == (RIGHT, [])


def test_another_build_lends_no_names(recorded, tmp_path):
    program, log = recorded
    program.unlink()
    found, [problem] = names(log, "--binary", assemble(tmp_path, "other", "ffff"))
    assert found == UNKNOWN and "another build" in problem


def test_garbage_for_a_binary_is_an_error(recorded):
    _, log = recorded
    assert "is not a Linux program" in run("--binary", log, log, status=2).stderr
    assert "No such file" in run("compare", "--binary", "absent", log, log, status=2).stderr


def test_a_damaged_binary_never_ends_the_report(recorded):
    program, log = recorded
    whole = program.read_bytes()
    for place in [*range(16, 64, 3), *range(len(whole) - 4000, len(whole), 41)]:
        program.write_bytes(whole[:place] + b"\xff\xff\x7f" + whole[place + 3:])
        assert len(names(log)[0]) == len(CODE)
