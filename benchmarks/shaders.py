"""Compares MLIR kernels with their twins in GLSL."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner import Vkrun, attempt, output, write_kernel
from sections import Row, Section, time_text

HERE = Path(__file__).resolve().parent
# For each section, the folders of its NAME.mlir and of its NAME.comp.
FOLDERS = {"twins": ("twins", "glsl"), "everyday": ("everyday", "everyday")}


@dataclass(frozen=True)
class Pair:
    vkrun: Vkrun
    kernel: Path
    # The GLSL source, or its binary.
    shader: Path
    folder: Path

    @property
    def name(self) -> str:
        return self.kernel.stem

    @property
    def files(self) -> Sequence[Path]:
        return self.folder / f"{self.name}.mlir", self.folder / f"{self.name}-glsl.mlir"

    def checks(self) -> list[Callable[[], None]]:
        return [self.check_shader, lambda: self.check(self.files[0])]

    def check(self, file: Path, *flags: str) -> None:
        write_kernel(file, self.kernel.read_text(encoding="utf-8"), *flags)
        self.vkrun.check(file)

    def check_shader(self) -> None:
        binary = self.folder / f"{self.name}.spv"
        if self.shader.suffix == ".spv":
            shutil.copyfile(self.shader, binary)
        else:
            output(attempt("glslangValidator", "--quiet", "--target-env", "vulkan1.1", self.shader, "-o", binary))
        self.check(self.files[1], "--spirv", binary.name)

    def prepare(self) -> None:
        """Has nothing to do."""

    def measure(self, times: Sequence[float]) -> Row:
        ours, glsl = times
        return Row([time_text(ours), time_text(glsl), f"{glsl / ours:.2f}"], glsl / ours, "GLSL")


def section(name: str, vkrun: Vkrun, folder: Path, binaries: Path | None) -> Section:
    """Returns every pair of a section. A shader is compiled unless `binaries` has its NAME.spv."""
    kernels, shaders = FOLDERS[name]
    pairs = []
    for kernel in sorted((HERE / kernels).glob("*.mlir")):
        shader = HERE / shaders / f"{kernel.stem}.comp"
        if binaries and (given := binaries / f"{kernel.stem}.spv").exists():
            shader = given
        pairs.append(Pair(vkrun, kernel, shader, folder))
    return Section(name, ["MLIR, µs", "GLSL, µs", "Speed"], pairs)
