#!/usr/bin/env python3
"""Measures vkrun, hand-written GLSL and PyTorch side by side on one GPU.

Each library kernel is first checked at full size, against vkrun's reference and against
PyTorch's output. Writes results.md and speed.svg. Needs PyTorch with CUDA and Triton.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy
import torch
from chart import bar_chart
from triton.testing import do_bench
from workloads import Workload, workloads

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Vkrun:
    """The binary under test. A command that fails its checks ends the run."""

    path: Path

    def run(self, *words: str | Path) -> str:
        done = subprocess.run([self.path, *words], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"vkrun {' '.join(map(str, words))} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def microseconds(self, *words: str | Path) -> float:
        return 1e6 * float(json.loads(self.run("bench", "--json", *words))["results"][0]["median_s"])


def flushed_microseconds(compute: Callable[[], torch.Tensor]) -> float:
    """Times PyTorch as Triton does, clearing the cache before each call."""
    return 1e3 * float(do_bench(compute, warmup=20, rep=150, return_mode="median"))


def steady_microseconds(compute: Callable[[], torch.Tensor]) -> float:
    """Times PyTorch's calls back to back, as vkrun bench times its own."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(60)]
    for event in events:
        compute()
        event.record()
    torch.cuda.synchronize()
    return 1e3 * float(statistics.median(a.elapsed_time(b) for a, b in pairwise(events[10:])))


def check_and_time(vkrun: Vkrun, name: str, work: Workload) -> tuple[float, float]:
    """Returns a library kernel's difference from PyTorch's output, and its time on the same inputs."""
    with tempfile.TemporaryDirectory() as folder:
        flags: list[str] = []
        for argument, tensor in work.inputs.items():
            numpy.save(f"{folder}/{argument}.npy", tensor.cpu().numpy())
            flags += ["--arg", f"{argument}=@{folder}/{argument}.npy"]
        vkrun.run(name, *flags, "--save", f"{work.output}={folder}/out.npy")
        got = torch.from_numpy(numpy.load(f"{folder}/out.npy")).cuda().double().flatten()
        want = work.compute().double().flatten()
        difference = float((got - want).abs().max() / want.abs().max())
        if not difference <= work.tolerance:
            sys.exit(f"{name} differs from PyTorch by {difference:.2g}, over {work.tolerance:g}")
        return difference, vkrun.microseconds(name, *flags, "--check", "off")


def shader(name: str, folder: Path) -> Path:
    """Returns a GLSL shader's binary, compiling it if the folder lacks it."""
    binary = folder / f"{name}.spv"
    if not binary.exists():
        source = HERE / "glsl" / f"{name}.comp"
        subprocess.run(["glslangValidator", "--quiet", "--target-env", "vulkan1.1", source, "-o", binary], check=True)
    return binary


class Report:
    """Markdown tables, shown as they grow."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def row(self, *cells: str) -> None:
        self.lines.append("| " + " | ".join(cells) + " |")
        print(self.lines[-1], flush=True)

    def table(self, *heads: str) -> None:
        self.lines.append("")
        self.row(*heads)
        self.row(*["---"] * len(heads))


def compare_library(vkrun: Vkrun, report: Report, chosen: dict[str, Workload]) -> dict[str, float]:
    """Returns each kernel's speed relative to PyTorch."""
    report.table("Kernel", "Shape", "vkrun, µs", "PyTorch, µs", "Speed", "Unflushed, µs", "Speed", "Difference")
    ratios = {}
    for name, work in chosen.items():
        difference, ours = check_and_time(vkrun, name, work)
        flushed, steady = flushed_microseconds(work.compute), steady_microseconds(work.compute)
        ratios[name] = flushed / ours
        times = f"{ours:.1f}", f"{flushed:.1f}", f"{flushed / ours:.2f}", f"{steady:.1f}", f"{steady / ours:.2f}"
        report.row(name, work.shape, *times, f"{difference:.1g}")
    return ratios


def compare_twins(vkrun: Vkrun, report: Report, names: list[str], binaries: Path) -> None:
    report.table("Shader", "MLIR twin, µs", "GLSL, µs", "Speed")
    for twin in sorted((HERE / "twins").glob("*.mlir")):
        if twin.stem in names:
            ours, glsl = vkrun.microseconds(twin), vkrun.microseconds(twin, "--spirv", shader(twin.stem, binaries))
            report.row(twin.stem, f"{ours:.1f}", f"{glsl:.1f}", f"{glsl / ours:.2f}")


def compare_reshaped(vkrun: Vkrun, report: Report, add: Workload) -> None:
    report.table("Scalar add, workgroups of", "-O1, µs", "-O2, µs", "PyTorch, µs", "Speed at -O2")
    for block in ("1", "256"):
        written, reshaped = (
            vkrun.microseconds(HERE / "scalar-add.mlir", "-D", f"BLOCK={block}", level) for level in ("-O1", "-O2")
        )
        theirs = flushed_microseconds(add.compute)
        report.row(block, f"{written:.1f}", f"{reshaped:.1f}", f"{theirs:.1f}", f"{theirs / reshaped:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="the kernels to measure; by default all")
    parser.add_argument("--vkrun", type=Path, default=HERE.parent / "bin" / "vkrun")
    parser.add_argument("--out", type=Path, default=HERE.parent / "bin", help="the folder for the results")
    parser.add_argument("--shaders", type=Path, help="a folder of NAME.spv files, in place of glslangValidator")
    options = parser.parse_args()
    known = workloads()
    if unknown := set(options.kernels) - set(known):
        parser.error(f"no kernel {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    chosen = {name: known[name] for name in options.kernels or known}
    options.out.mkdir(parents=True, exist_ok=True)

    vkrun, report, card = Vkrun(options.vkrun.resolve()), Report(), torch.cuda.get_device_name()
    ratios = compare_library(vkrun, report, chosen)
    compare_twins(vkrun, report, list(chosen), options.shaders or options.out)
    if "add" in chosen:
        compare_reshaped(vkrun, report, chosen["add"])
    text = "\n".join([f"{card}, PyTorch {torch.__version__}", *report.lines, ""])
    (options.out / "results.md").write_text(text, encoding="utf-8")
    (options.out / "speed.svg").write_text(bar_chart(f"vkrun's speed relative to PyTorch, {card}", ratios), "utf-8")


if __name__ == "__main__":
    main()
