"""Compares MLIR kernels with their twins in GLSL."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from runner import Vkrun, run
from sections import Row, Section, time_text

HERE = Path(__file__).resolve().parent
# For each section, the folders of its NAME.mlir and of its NAME.comp.
FOLDERS = {"twins": ("twins", "glsl"), "everyday": ("everyday", "everyday")}


@dataclass(frozen=True)
class Pair:
    vkrun: Vkrun
    kernel: Path
    # None if the binary is given.
    shader: Path | None
    binary: Path

    @property
    def name(self) -> str:
        return self.kernel.stem

    def checks(self) -> list[Callable[[], None]]:
        return [self.check_shader, lambda: self.vkrun.check([self.kernel])]

    def check_shader(self) -> None:
        if self.shader:
            run("glslangValidator", "--quiet", "--target-env", "vulkan1.1", self.shader, "-o", self.binary)
        self.vkrun.check([self.kernel, "--spirv", self.binary])

    def prepare(self) -> None:
        """Has nothing to do."""

    def measure(self) -> Row:
        foreign = shlex.join(["--spirv", str(self.binary)])
        ours, glsl = self.vkrun.microseconds([self.kernel, "--compare", "--flags=", f"--flags={foreign}"])
        return Row([time_text(ours), time_text(glsl), f"{glsl / ours:.2f}"], glsl / ours, "GLSL")


def section(name: str, vkrun: Vkrun, scratch: Path, binaries: Path | None) -> Section:
    """Returns every pair of a section. A shader is compiled unless `binaries` has its NAME.spv."""
    kernels, shaders = FOLDERS[name]
    pairs = []
    for kernel in sorted((HERE / kernels).glob("*.mlir")):
        if binaries and (given := binaries / f"{kernel.stem}.spv").exists():
            pairs.append(Pair(vkrun, kernel, None, given))
        else:
            shader = HERE / shaders / f"{kernel.stem}.comp"
            pairs.append(Pair(vkrun, kernel, shader, scratch / f"{name}-{kernel.stem}.spv"))
    return Section(name, ["MLIR, µs", "GLSL, µs", "Speed"], pairs)
