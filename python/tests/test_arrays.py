"""Arrays and scalars, on their way to a kernel and back."""

from functools import partial
from math import nan
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import vkrun
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

from kernels import ADD, fill, floats, kernel

COPY_2D = kernel(
    "%a: memref<2x3xf32>, %b: memref<2x3xf32>",
    """%j = gpu.block_id y
    %x = memref.load %a[%i, %j] : memref<2x3xf32>
    memref.store %x, %b[%i, %j] : memref<2x3xf32>""",
)
TWO_STORES = kernel(
    "%a: memref<?xf32>, %b: memref<?xf32>, %seen: memref<?xf32>",
    """%one = arith.constant 1.0 : f32
    %before = memref.load %b[%i] : memref<?xf32>
    %next = arith.addf %before, %one : f32
    memref.store %next, %a[%i] : memref<?xf32>
    %after = memref.load %b[%i] : memref<?xf32>
    memref.store %after, %seen[%i] : memref<?xf32>""",
)
ADD_POINTERS = kernel(
    "%a: !llvm.ptr, %b: !llvm.ptr, %sum: !llvm.ptr",
    """%j = arith.index_cast %i : index to i32
    %p = llvm.getelementptr %a[%j] : (!llvm.ptr, i32) -> !llvm.ptr, f32
    %q = llvm.getelementptr %b[%j] : (!llvm.ptr, i32) -> !llvm.ptr, f32
    %r = llvm.getelementptr %sum[%j] : (!llvm.ptr, i32) -> !llvm.ptr, f32
    %x = llvm.load %p : !llvm.ptr -> f32
    %y = llvm.load %q : !llvm.ptr -> f32
    %z = arith.addf %x, %y : f32
    llvm.store %z, %r : f32, !llvm.ptr""",
)
LAYOUTS: dict[str, Any] = {
    "dense": lambda: floats(6).reshape(2, 3),
    "transposed": lambda: floats(6).reshape(3, 2).T,
    "negative": lambda: floats(24).reshape(4, 6)[::-2, ::-2],
    "swapped": lambda: floats(6).reshape(2, 3).astype(">f4"),
    "unaligned": lambda: np.frombuffer(bytearray(b"\0" + floats(6).tobytes()), np.float32, offset=1).reshape(2, 3),
    "interleaved": lambda: as_strided(floats(8), (2, 3), (12, 8)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read_and_written(layout: str) -> None:
    array, dense = LAYOUTS[layout](), np.zeros((2, 3), np.float32)
    vkrun.run(COPY_2D, array, dense, grid=(2, 3))
    assert_array_equal(dense, array)
    vkrun.run(COPY_2D, dense + 10, array, grid=[2, 3])
    assert_array_equal(array, dense + 10)


def test_the_gaps_of_a_view_are_left_alone() -> None:
    both = floats(8)
    vkrun.run(ADD, both[::2], both[::2], both[1::2], grid=4)
    assert both.tolist() == [0, 0, 2, 4, 4, 8, 6, 12]


def test_inputs_may_be_read_only_and_overlap() -> None:
    out, a = floats(4), floats(4)
    vkrun.run(ADD, np.broadcast_to(np.float32(5), 4), a, out, grid=4)
    assert out.tolist() == [5, 6, 7, 8]
    vkrun.run(ADD, a, a[::-1], out, grid=4)
    assert out.tolist() == [3, 3, 3, 3]


def test_an_array_may_be_empty() -> None:
    size = kernel(
        "%a: memref<?x3xf32>, %n: memref<index>",
        "%size = memref.dim %a, %i : memref<?x3xf32>\nmemref.store %size, %n[] : memref<index>",
    )
    n = np.array(7)
    vkrun.run(size, np.zeros((0, 3), np.float32), n, grid=1)
    assert n == 0
    with pytest.raises(vkrun.Fault):
        vkrun.run(fill("f32"), 1, floats(0), grid=1)


def test_a_large_array_goes_both_ways() -> None:
    out = floats(1 << 20)
    vkrun.run(fill("f32"), -1, out, grid=2)
    assert_array_equal(out, np.concatenate([[-1, -1], floats(1 << 20)[2:]]))


@pytest.mark.parametrize("step", [1, -2])
@pytest.mark.parametrize("check", ["auto", "off"])
def test_the_same_array_twice_is_one_buffer(step: int, check: str) -> None:
    a, seen = floats(4 * abs(step))[::step], floats(4)
    want = a + 1
    vkrun.run(TWO_STORES, a, a, seen, grid=4, check=check)
    assert_array_equal(a, want)
    assert_array_equal(seen, want)


def test_arrays_that_overlap_do_so_for_the_kernel() -> None:
    a = floats(8)
    with pytest.raises(vkrun.Fault, match="race"):
        vkrun.run(ADD, a[:-1], a[:-1], a[1:], grid=7)
    vkrun.run(ADD, a[1:], a[1:], a[4:], grid=3)
    assert a.tolist() == [0, 1, 2, 3, 2, 4, 6, 7]


def test_what_cannot_be_written_back_changes_nothing() -> None:
    a, b = floats(4), floats(4)
    read_only = floats(4)
    read_only.flags.writeable = False
    with pytest.raises(vkrun.Error, match="argument 2 is written, but is read-only"):
        vkrun.run(TWO_STORES.replace("store %after", "store %next"), a, b, read_only, grid=4)
    assert a.tolist() == b.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("command", [vkrun.run, vkrun.bench, vkrun.profile, partial(vkrun.diff, ADD)])
def test_an_overlap_that_the_kernel_would_not_see_is_refused(command: Any) -> None:
    a = np.zeros(4, np.float32)  # so that no byte changes
    with pytest.raises(vkrun.Error, match="argument 2 may be written, but overlaps argument 0"):
        command(ADD, a[::-1], a.copy(), a, grid=4)
    with pytest.raises(vkrun.Error, match="argument 2 may be written, but its elements overlap"):
        command(ADD, a, a, as_strided(a.copy(), (4,), (0,)), grid=4)


def test_so_is_one_that_only_the_later_form_writes() -> None:
    a, later = floats(4), ADD.replace("gpu.return", "memref.store %x, %a[%i] : memref<?xf32>\ngpu.return")
    with pytest.raises(vkrun.Error, match="argument 0 may be written"):
        vkrun.diff(ADD, later, a, a[::-1], floats(4), grid=4)


def test_what_is_only_read_may_overlap_in_any_way() -> None:
    host = "func.func @main(%a: memref<4xf32>, %b: memref<4xf32>, %sum: memref<4xf32>) {{\n{}\nreturn }}".format
    linalg = host("linalg.add ins(%a, %b : memref<4xf32>, memref<4xf32>) outs(%sum : memref<4xf32>)")
    launch = host("""%one = arith.constant 1 : index
    %four = arith.constant 4 : index
    gpu.launch_func @m::@k blocks in (%four, %one, %one) threads in (%one, %one, %one)
      args(%a : memref<4xf32>, %b : memref<4xf32>, %sum : memref<4xf32>)""")
    launch = f"module attributes {{gpu.container_module}} {{ {ADD.replace('?', '4')} {launch} }}"
    for source, grid in (linalg, None), (launch, None), (ADD_POINTERS, 4):
        a, out = floats(4), floats(4)
        vkrun.run(source, a, a[::-1], out, grid=grid)
        assert out.tolist() == [3, 3, 3, 3]


PRINT = "%u = memref.cast %a : memref<4xf32> to memref<*xf32>\ncall @printMemrefF32(%u) : (memref<*xf32>) -> ()"
SELECT = "%m = arith.select %c, %b, %a : memref<4xf32>\n"
BRANCH = "%m = scf.if %c -> memref<4xf32> { scf.yield %b : memref<4xf32> } else { scf.yield %a : memref<4xf32> }\n"
COPY = "memref.copy {} : memref<4xf32> to memref<4xf32>".format


@pytest.mark.parametrize(
    ("body", "writes"),
    [
        (PRINT, False),
        ("%t = bufferization.to_tensor %a restrict : memref<4xf32> to tensor<4xf32>", False),
        (SELECT + COPY("%m, %out"), False),
        (BRANCH + COPY("%m, %out"), False),
        (SELECT + COPY("%out, %m"), True),
        (BRANCH + COPY("%out, %m"), True),
    ],
)
def test_a_broadcast_is_refused_only_where_it_may_be_written(body: str, writes: bool) -> None:
    source = f"""func.func private @printMemrefF32(memref<*xf32>)
    func.func @main(%a: memref<4xf32>, %b: memref<4xf32>, %c: i1, %out: memref<4xf32>) {{
      {body}
      return
    }}"""
    arguments = np.broadcast_to(np.float32(2), 4), floats(4), False, floats(4)
    if writes:
        with pytest.raises(vkrun.Error, match="argument 0 may be written"):
            vkrun.run(source, *arguments)
    else:
        assert vkrun.run(source, *arguments).status == "pass"


def test_a_pointer_takes_the_type_of_its_accesses_or_bytes(tmp_path: Path) -> None:
    for dtype in np.float64, np.int32:
        with pytest.raises(vkrun.Error, match="%b: the array holds .* every access through the pointer is of f32"):
            vkrun.run(ADD_POINTERS, floats(4), np.ones(4, dtype), floats(4), grid=4)
    out = floats(4)
    vkrun.run(ADD_POINTERS, floats(4).view(np.complex64), floats(4).view(np.uint8), out, grid=4)
    assert out.tolist() == [0, 2, 4, 6]
    np.save(tmp_path / "bits.npy", floats(4).view(np.int32))
    vkrun.run(ADD_POINTERS, f"4xi32:@{tmp_path}/bits.npy", np.ones(4, np.float32), out, grid=4)
    assert out.tolist() == [1, 2, 3, 4]


def test_a_layout_that_overlaps_drops_no_data(tmp_path: Path) -> None:
    source = COPY_2D.replace("%a: memref<2x3xf32", "%a: memref<2x3xf32, strided<[0, 1]>")
    source = source.replace("%a[%i, %j] : memref<2x3xf32", "%a[%i, %j] : memref<2x3xf32, strided<[0, 1]>")
    out = floats(6).reshape(2, 3)
    np.save(tmp_path / "a.npy", out)
    for a in out.copy(), f"@{tmp_path}/a.npy", "0,1,2,3,4,5":
        with pytest.raises(vkrun.Error, match=r"puts element \[0, 0\] at the address of a later one"):
            vkrun.run(source, a, out, grid=(2, 3))
    vkrun.run(source, np.broadcast_to(floats(3), (2, 3)), out, grid=(2, 3))
    assert out.tolist() == [[0, 1, 2]] * 2


def test_overlapping_arrays_of_two_layouts_are_refused() -> None:
    spread = "memref<4xf32, strided<[2]>>"
    source = kernel(f"%a: {spread}, %b: memref<4xf32>", f"memref.copy %a, %b : {spread} to memref<4xf32>")
    a = floats(4)
    with pytest.raises(vkrun.Error, match="overlap and one is written"):
        vkrun.run(source, a, a, grid=1)


@pytest.mark.parametrize(
    ("element", "value", "dtype"),
    [
        ("f32", 0.1, np.float32),
        ("f32", 3, np.float32),
        ("f32", float("-inf"), np.float32),
        ("f16", np.float16(0.1), np.float16),
        ("f32", 1 + 2**-24, np.float32),
        ("f16", 1 + 2**-11 + 2**-30, np.float16),
        ("f64", 0.1, np.float64),
        ("f32", np.float64(0.1), np.float32),
        ("f32", np.longdouble(0.5), np.float32),
        ("f64", np.float32(0.1), np.float64),
        ("i32", np.int64(-6), np.int32),
        ("complex<f32>", np.complex128(1 - 2j), np.complex64),
        ("i1", True, np.bool_),
        ("i1", np.True_, np.bool_),
        ("i8", -128, np.int8),
        ("i32", np.uint32(2**32 - 1), np.uint32),
        ("i64", -(2**63), np.int64),
        ("complex<f32>", 1 - 2j, np.complex64),
        ("complex<f64>", complex(-0.0, -1e-300), np.complex128),
        ("complex<f32>", complex(-nan, nan), np.complex64),
        ("complex<f64>", complex(nan, -nan), np.complex128),
        ("f16", -nan, np.float16),
        ("f32", -nan, np.float32),
        ("f64", -nan, np.float64),
        ("f64", nan, np.float64),
        ("f32", -0.0, np.float32),
    ],
)
def test_scalars(element: str, value: Any, dtype: Any) -> None:
    out = np.zeros(1, dtype)
    vkrun.run(fill(element), value, out, grid=1)
    assert out.tobytes() == dtype(value).tobytes()


@pytest.mark.parametrize(
    ("value", "out", "message"),
    [
        (1, np.zeros(1, np.int64), "holds int64"),
        (1, np.zeros(1, np.float32), "holds float32"),
        (1, np.zeros((1, 1), np.int32), "%out: the array holds .* pass an array of shape"),
        (1, np.zeros(1, "U1"), "not numbers"),
        (1, np.zeros(1, object), "not numbers"),
        (1, [0], "is a list"),
        (1, 0, "needs an array"),
        (2.0, np.zeros(1, np.int32), "not an integer"),
        (True, np.zeros(1, np.int32), "not an integer"),
        (2**32, np.zeros(1, np.int32), "does not fit"),
        pytest.param(10**5000, np.zeros(1, np.int32), "argument 0 is an integer of 16610 bits", id="huge"),
        (np.int64(2**32), np.zeros(1, np.int32), "does not fit"),
        (np.ones(1, np.int32), np.zeros(1, np.int32), "does not fit"),
    ],
)
def test_nothing_is_converted(value: Any, out: Any, message: str) -> None:
    with pytest.raises(vkrun.Error, match=message):
        vkrun.run(fill("i32"), value, out, grid=1)


def test_an_argument_is_given_once() -> None:
    with pytest.raises(vkrun.Error, match=r"^argument out: %out is given twice"):
        vkrun.run(fill("f32"), 1, floats(1), arg={"out": floats(1)}, grid=1)


class Tensor:
    """Another library's array."""

    def __init__(self, array: Any, versioned: bool) -> None:
        self.array, self.versioned = array, versioned

    def __dlpack__(self, stream: None = None, **newer: Any) -> Any:
        if newer and not self.versioned:
            raise TypeError("this is DLPack before 1.0")
        return self.array.__dlpack__(**newer)

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("versioned", [True, False])
def test_dlpack(versioned: bool) -> None:
    out = floats(4)
    vkrun.run(fill("f32"), 9, Tensor(out[::2], versioned), grid=2)
    assert out.tolist() == [9, 1, 9, 3]
    out.flags.writeable = False
    with pytest.raises(vkrun.Error, match="read-?only|writeable"):
        vkrun.run(fill("f32"), 5, Tensor(out, versioned), grid=2)
    assert out.tolist() == [9, 1, 9, 3]
