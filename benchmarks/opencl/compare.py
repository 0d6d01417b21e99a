#!/usr/bin/env python3
"""Times vkrun's add and sgemm against the same kernels in OpenCL C, on the first OpenCL device.

Both run in this process on the same buffers, in turns, timed by profiling events.
Their outputs must be equal bit for bit. Needs only Python and an OpenCL loader.
"""

import argparse
import array
import ctypes
import os
import random
import statistics
import subprocess
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
DEVICE_TYPE_ALL, DEVICE_NAME = 0xFFFFFFFF, 0x102B
QUEUE_PROFILING_ENABLE, MEM_COPY_HOST_PTR = 2, 32
PROFILING_START, PROFILING_END = 0x1282, 0x1283


@dataclass(frozen=True)
class Workload:
    """A library kernel of two inputs and one output, each of `elements` floats."""

    name: str
    defines: dict[str, int]
    elements: int
    grid: tuple[int, int]
    block: int


SIDE = 1024
TILES = {"BM": 128, "BN": 128, "BK": 8, "TM": 8, "TN": 8}
WORKLOADS = [
    Workload("add", {"N": 1 << 24, "BLOCK": 256}, 1 << 24, (1 << 14, 1), 256),
    Workload("sgemm", {"M": SIDE, "N": SIDE, "K": SIDE, **TILES}, SIDE * SIDE, (SIDE // 128, SIDE // 128), 256),
]


class Device:
    """The few calls of OpenCL that the comparison needs. A failing one ends the run."""

    def __init__(self) -> None:
        self.library = ctypes.CDLL("libOpenCL.so.1")
        platform, self.device = c_void_p(), c_void_p()
        self.call("clGetPlatformIDs", 1, byref(platform), None)
        self.call("clGetDeviceIDs", platform, c_uint64(DEVICE_TYPE_ALL), 1, byref(self.device), None)
        self.context = self.create("clCreateContext", None, 1, byref(self.device), None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, self.device, c_uint64(QUEUE_PROFILING_ENABLE))

    def call(self, name: str, *args: object) -> None:
        if status := self.library[name](*args):
            sys.exit(f"{name} failed with {status}")

    def create(self, name: str, *args: object) -> c_void_p:
        function, status = self.library[name], c_int()
        function.restype = c_void_p
        handle = c_void_p(function(*args, byref(status)))
        if status.value:
            sys.exit(f"{name} failed with {status.value}")
        return handle

    def name(self) -> str:
        text = ctypes.create_string_buffer(256)
        self.call("clGetDeviceInfo", self.device, DEVICE_NAME, c_size_t(len(text)), text, None)
        return text.value.decode()

    def buffer(self, data: bytes) -> c_void_p:
        return self.create("clCreateBuffer", self.context, c_uint64(MEM_COPY_HOST_PTR), c_size_t(len(data)), data)

    def read(self, buffer: c_void_p, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        self.call("clEnqueueReadBuffer", self.queue, buffer, 1, c_size_t(0), c_size_t(size), data, 0, None, None)
        return data.raw

    def kernel(self, program: c_void_p, options: list[str], name: str) -> c_void_p:
        self.call("clBuildProgram", program, 1, byref(self.device), " ".join(options).encode(), None, None)
        return self.create("clCreateKernel", program, name.encode())

    def seconds(self, kernel: c_void_p, buffers: list[c_void_p], work: Workload) -> float:
        for position, buffer in enumerate(buffers):
            self.call("clSetKernelArg", kernel, position, c_size_t(ctypes.sizeof(buffer)), byref(buffer))
        size, block = (c_size_t * 2)(work.grid[0] * work.block, work.grid[1]), (c_size_t * 2)(work.block, 1)
        event, start, end = c_void_p(), c_uint64(), c_uint64()
        self.call("clEnqueueNDRangeKernel", self.queue, kernel, 2, None, size, block, 0, None, byref(event))
        self.call("clFinish", self.queue)
        for moment, time in ((PROFILING_START, start), (PROFILING_END, end)):
            self.call("clGetEventProfilingInfo", event, moment, c_size_t(8), byref(time), None)
        self.call("clReleaseEvent", event)
        return (end.value - start.value) / 1e9


def random_floats(count: int, seed: int) -> bytes:
    """Repeats a run of random floats whose length shares no factor with any row's."""
    generator = random.Random(seed)
    run = array.array("f", (generator.uniform(-1, 1) for _ in range(65537)))
    return (run * (count // len(run) + 1))[:count].tobytes()


def compare(device: Device, vkrun: Path, work: Workload, rounds: int) -> tuple[float, float]:
    """Returns the median seconds of vkrun's kernel and of OpenCL C's."""
    defines = [f"-D{name}={value}" for name, value in work.defines.items()]
    command = [str(vkrun), "compile", work.name, "--target", "device", *defines]
    environment = {**os.environ, "VKRUN_DEVICE": "opencl:0"}
    binary = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    source = c_char_p((HERE / f"{work.name}.cl").read_bytes())
    ours = device.create("clCreateProgramWithIL", device.context, binary, c_size_t(len(binary)))
    theirs = device.create("clCreateProgramWithSource", device.context, 1, byref(source), None)
    kernels = [device.kernel(ours, [], work.name), device.kernel(theirs, defines, work.name)]

    inputs = [device.buffer(random_floats(work.elements, seed)) for seed in (1, 2)]
    outputs = [device.buffer(random_floats(work.elements, seed)) for seed in (3, 4)]
    for kernel, output in zip(kernels, outputs, strict=True):
        device.seconds(kernel, [*inputs, output], work)
    if device.read(outputs[0], 4 * work.elements) != device.read(outputs[1], 4 * work.elements):
        sys.exit(f"{work.name}: the outputs differ")

    times = [[device.seconds(kernel, [*inputs, outputs[0]], work) for kernel in kernels] for _ in range(rounds)]
    return statistics.median(pair[0] for pair in times), statistics.median(pair[1] for pair in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vkrun", type=Path, default=HERE.parent.parent / "bin" / "vkrun")
    parser.add_argument("--rounds", type=int, default=41)
    options = parser.parse_args()
    device = Device()
    print(f"{device.name()}\n\n| Kernel | vkrun, ms | OpenCL C, ms | Relative speed |\n|---|---|---|---|")
    for work in WORKLOADS:
        ours, theirs = compare(device, options.vkrun, work, options.rounds)
        print(f"| {work.name} | {1e3 * ours:.2f} | {1e3 * theirs:.2f} | {theirs / ours:.2f} |")


if __name__ == "__main__":
    main()
