"""Sources, flags, reports and verdicts."""

import ast
import json
import os
import pickle
import subprocess
import sys
from dataclasses import is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import vkrun

from kernels import ADD, ROOT, fill, floats

EXAMPLE = ROOT / "examples" / "add.mlir"
SUBTRACT = ADD.replace("addf", "subf")


class Module:
    def __str__(self) -> str:
        return ADD


def test_every_kind_of_source(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    vkrun.compile(ADD)  # the worker starts in another folder
    monkeypatch.chdir(tmp_path)
    names = ["-k {1}.mlir", os.fsdecode(b"caf\xe9.mlir")]
    for name in names:
        Path(name).write_text(ADD)
    for source in *names, tmp_path / names[0], ADD, ADD.replace("\n", " "), ADD.encode(), Module():
        out = floats(2)
        vkrun.run(source, floats(2), floats(2), out, grid=2)
        assert out.tolist() == [0, 2]


def test_a_library_kernel_with_named_arguments() -> None:
    y = floats(5)
    report = vkrun.run("saxpy", None, "ones", arg={"y": y}, D={"N": 5}, O=0, verify_passes=True, seed=None)
    assert y.tolist() == [2.5, 3.5, 4.5, 5.5, 6.5]
    assert (report.status, report.launches[0].kernel, report.launches[0].grid) == ("pass", "kernels::saxpy", (1, 1, 1))


def test_a_host_function_returns_its_results() -> None:
    source = """func.func @main(%t: tensor<2xf32>, %n: i32) -> (tensor<2xf32>, i32) {
      %twice = arith.addf %t, %t : tensor<2xf32>
      return %twice, %n : tensor<2xf32>, i32
    }"""
    t = floats(2)
    twice, n = vkrun.run(source, t, 7).results
    assert twice is not None and n is not None
    assert (twice.tolist(), n.tolist(), t.tolist()) == ([0, 2], 7, [0, 1])


def test_a_lowered_program_updates_its_arrays() -> None:
    source = """func.func @main(%a: memref<4xf32>, %b: memref<4xf32>, %sum: memref<4xf32>) {
      linalg.add ins(%a, %b : memref<4xf32>, memref<4xf32>) outs(%sum : memref<4xf32>)
      return
    }"""
    a = floats(4)
    assert vkrun.run(source, a, floats(4), a, lower="auto").launch_count == 1
    assert a.tolist() == [0, 2, 4, 6]


def test_a_shader() -> None:
    source = """#version 450
    layout(binding = 0) buffer Data { float data[]; };
    layout(push_constant) uniform Push { float scale; };
    void main() { data[gl_GlobalInvocationID.x] *= scale; }"""
    data = floats(3)
    vkrun.run(source, data, arg={"scale": 3}, grid=3)
    assert data.tolist() == [0, 3, 6]


def test_a_fault_has_findings_and_changes_nothing() -> None:
    out = floats(2)
    with pytest.raises(vkrun.Fault, match="<source>:4:") as raised:
        vkrun.run(fill("f32"), 9, out, grid=3)
    for error in raised.value, pickle.loads(pickle.dumps(raised.value)):
        assert [(f.kind, f.line) for f in error.findings] == [("out-of-bounds", 4)]
    assert out.tolist() == [0, 1]


def test_a_wrong_binary_is_a_mismatch_and_changes_nothing(tmp_path: Path) -> None:
    binary = vkrun.compile(SUBTRACT, output=tmp_path / "wrong.spv").outputs[0]
    assert binary.path and Path(binary.path).read_bytes() == binary.data
    out = floats(2)
    with pytest.raises(vkrun.Mismatch) as raised:
        vkrun.run(ADD, floats(2), floats(2), out, grid=2, spirv=binary.path)
    assert raised.value.report and raised.value.report.blame == "compiler"
    assert out.tolist() == [0, 1]


def test_expect_takes_arrays() -> None:
    vkrun.run(ADD, floats(2), floats(2), floats(2), grid=2, expect={2: np.array([0.0, 2.0])})
    with pytest.raises(vkrun.Mismatch):
        vkrun.run(ADD, floats(2), floats(2), floats(2), grid=2, expect={2: floats(2)})


def test_inconclusive() -> None:
    launches_nothing = "func.func @main() { return }"
    with pytest.raises(vkrun.Inconclusive) as raised:
        vkrun.run(launches_nothing, compiler="true")
    assert raised.value.findings and raised.value.exit_code == 4
    assert vkrun.run(launches_nothing, compiler="true", allow=["inconclusive"]).status == "inconclusive"


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        (EXAMPLE, {"gird": 1}, "no keyword gird=\nhint: did you mean grid="),
        (EXAMPLE, {"grid": [1, 10**5000]}, "grid= is an integer"),
        (EXAMPLE, {"D": {10**5000: 1}}, "a key of D= is an integer"),
        (EXAMPLE, {"device": "\ud800"}, "cannot be encoded"),
        ("\ud800\n", {}, "cannot be encoded"),
        (EXAMPLE, {"grid": 64, "save": {2: floats(2)}}, r"save\[2\] cannot be an array"),
        (EXAMPLE, {"grid": 0}, "want one to three sizes"),
        (EXAMPLE, {"grid": object()}, "cannot take"),
        (EXAMPLE, {"grid": 1, "device": "no such"}, "no such"),
        (EXAMPLE, {"help": True}, "Usage"),
        ("missing.mlir", {}, "missing.mlir"),
        (floats(2), {}, "a source is .* not ndarray"),
        (None, {}, "a source is"),
        (EXAMPLE, {"grid": 1, "check": ["full", "off"]}, "full,off"),
        ("-", {}, "no host function"),
        (ADD.replace("addf", "adf"), {"grid": 1}, "<source>:6:.*arith.adf"),
    ],
)
def test_bad_input_is_a_plain_error(source: object, flags: dict[str, object], message: str) -> None:
    with pytest.raises(vkrun.Error, match=message) as raised:
        vkrun.run(source, **flags)
    assert type(raised.value) is vkrun.Error


@pytest.mark.parametrize("command", [vkrun.run, vkrun.bench])
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"expect": {2: floats(3)}}, "expect[2]: the array holds float32 of shape (3,)"),
        ({"arg": {"b": floats(2)}}, "argument b: %b is given twice"),
        ({"arg": {"q": floats(2)}}, "argument q: @k has no such argument"),
        ({"arg": {"b": "--iota"}}, 'arg={"b": "--iota"}: "--iota" is none of'),
        ({"index_bits": 7}, "index_bits=7: want"),
        ({"O": 7}, "O=7: want"),
    ],
)
def test_errors_speak_of_keywords(command: Any, flags: dict[str, object], message: str) -> None:
    with pytest.raises(vkrun.Error) as raised:
        command(ADD, floats(2), floats(2), floats(2), grid=2, **flags)
    assert str(raised.value).startswith(message)


@pytest.mark.parametrize(
    ("command", "sources", "flags", "message"),
    [
        (vkrun.run, [EXAMPLE], {"grid": 64, "expect": {2: 0}}, "differ from expect="),
        (vkrun.diff, [EXAMPLE], {}, 'two sources, or one and passes="canonicalize,cse"'),
        (vkrun.diff, [EXAMPLE] * 2, {"device": "cpu"}, "device= does not apply"),
        (vkrun.diff, [EXAMPLE] * 2, {"out": "folder"}, "out= needs passes="),
        (vkrun.bench, [EXAMPLE], {"compare": True}, 'flags=["-O1", "-O2"]'),
        (vkrun.bench, [EXAMPLE], {"baseline": "missing.json"}, "save one with out="),
        (vkrun.bench, [EXAMPLE], {"time": "0s"}, 'time="0s": want'),
        (vkrun.bench, [EXAMPLE], {"plot": "a.txt"}, 'plot="a.txt": the name'),
        (vkrun.profile, [EXAMPLE], {"banks": 3}, "banks=3: want"),
        (vkrun.profile, [EXAMPLE], {"atol": 1}, "atol= is for"),
        (vkrun.compile, [EXAMPLE], {"emit": "c"}, 'emit="c": want'),
    ],
)
def test_no_command_names_a_flag(command: Any, sources: list[Path], flags: dict[str, object], message: str) -> None:
    with pytest.raises(vkrun.Error) as raised:
        command(*sources, **flags)
    assert message in str(raised.value) and "--" not in str(raised.value)


def test_reports_speak_of_keywords() -> None:
    assert vkrun.bench(EXAMPLE, grid=64, check="off", time="1ms").warnings[0].startswith('with check="off" the')
    profile = vkrun.profile(EXAMPLE, grid=64, D={"N": 1}, annotate=True)
    assert profile.notes[0].message.startswith('D={"N": 1} has no effect') and "arith.addf" in profile.listing


def test_the_keywords_of_a_hint_repeat_its_round() -> None:
    source = ADD.replace("?", "8").replace("f32", "i32")
    forms = source.replace("addf", "maxsi"), source.replace("addf", "maxui")
    with pytest.raises(vkrun.Mismatch) as raised:
        vkrun.diff(*forms, grid=8)
    keywords = str(raised.value).partition("as the first, add ")[2].splitlines()[0]
    call = ast.parse(f"diff({keywords})", mode="eval").body
    assert isinstance(call, ast.Call)
    with pytest.raises(vkrun.Mismatch):
        vkrun.diff(*forms, grid=8, rounds=1, **{str(k.arg): ast.literal_eval(k.value) for k in call.keywords})


def test_hints_and_notes_speak_of_keywords() -> None:
    with pytest.raises(vkrun.Error, match='hint: add D={"N": "VALUE"}'):
        vkrun.compile(ADD.replace("?", "${N}"))
    for notes in vkrun.compile(EXAMPLE, D={"N": 1}).notes, vkrun.run(EXAMPLE, grid=64, D={"N": 1}).notes:
        assert notes[0].message.startswith('D={"N": 1} has no effect')


def test_a_line_of_the_source_is_quoted_as_it_is() -> None:
    with pytest.raises(vkrun.Error, match="--index-bits 7: want"):
        vkrun.run("// vkrun: --index-bits 7\n" + ADD)


def test_an_enum_counts_as_its_value() -> None:
    class Device(str, Enum):
        REFERENCE = "cpu"

    class Size(int, Enum):
        ALL = 64

    report = vkrun.run(EXAMPLE, device=Device.REFERENCE, grid=Size.ALL)
    assert report.device and (report.device.api, report.launches[0].grid) == ("reference", (64, 1, 1))


def test_compile() -> None:
    assert vkrun.compile(ADD).outputs[0].data[:4] == b"\x03\x02\x23\x07"
    both = vkrun.compile(ADD + SUBTRACT.replace("@m", "@n"), emit="asm").outputs
    assert [(o.module, "OpFSub" in o.text) for o in both] == [("m", False), ("n", True)]


def test_diff() -> None:
    arrays = floats(2), floats(2), floats(2)
    assert vkrun.diff(ADD, ADD.replace("%x, %y", "%y, %x"), *arrays, grid=2).status == "pass"
    staged = vkrun.diff(ADD.replace("%x, %y", "%x, %x"), *arrays[:2], arg={"sum": arrays[2]}, grid=2, passes="cse")
    assert [stage.name for stage in staged.stages] == ["cse"]
    assert vkrun.diff(ADD, ADD, arrays[0], arrays[0], arrays[0], grid=2).status == "pass"
    with pytest.raises(vkrun.Mismatch, match="<source 2>"):
        vkrun.diff(ADD, SUBTRACT, *arrays, grid=2)


def test_every_pass_of_a_list_runs(tmp_path: Path) -> None:
    passes = ["cse", "affine-loop-tile{tile-size=2}", "canonicalize"]
    with pytest.raises(vkrun.Mismatch) as raised:
        vkrun.diff(ROOT / "examples/stencil.mlir", passes=passes, out=tmp_path)
    report = raised.value.report
    assert report and report.first_bad_pass == vkrun.reports.Pass(1, "affine-loop-tile")
    assert {report.before, report.after} == set(map(str, tmp_path.iterdir()))


def test_bench() -> None:
    out = floats(2)
    results = vkrun.bench([ADD, SUBTRACT], floats(2), floats(2), out, grid=2, compare=True, time="20ms").results
    assert results[0].median_s > 0 and results[1].ratio and results[1].ratio.median > 0
    assert out.tolist() == [0, 1]
    with pytest.raises(vkrun.Fault) as raised:
        vkrun.bench(fill("f32"), 1, out, grid=3)
    assert raised.value.findings[0].kind == "out-of-bounds"


def test_profile() -> None:
    # 512 subgroups each move 128 adjacent bytes, which are four sectors.
    assert [(a.requests, a.transactions) for a in vkrun.profile(EXAMPLE, grid=64).accesses] == [(512, 2048)] * 3
    with pytest.raises(vkrun.Fault):
        vkrun.profile(fill("f32"), 1, floats(2), grid=3)


def missing_keys(typed: Any, data: Any) -> set[str]:
    if isinstance(data, list) and data:
        return missing_keys(typed[0], data[0])
    if not is_dataclass(typed):
        return set()
    found = (missing_keys(getattr(typed, key), value) if hasattr(typed, key) else {key} for key, value in data.items())
    return set().union(*found)


@pytest.mark.parametrize(("command", "sources"), [("run", 1), ("diff", 2), ("profile", 1)])
def test_reports_have_the_keys_of_the_command(command: str, sources: int) -> None:
    script = "import _vkrun_command; _vkrun_command.main()"
    words = [sys.executable, "-c", script, command, *[str(EXAMPLE)] * sources, "--grid=64", "--json"]
    report = getattr(vkrun, command)(*[EXAMPLE] * sources, grid=64)
    assert missing_keys(report, json.loads(subprocess.check_output(words))) == {"schema"}
