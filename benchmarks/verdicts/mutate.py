#!/usr/bin/env python3
"""Plants one bug at a time in right kernels, and counts how many vkrun catches.

A swapped op and a shifted bound are compiled, and run with --spirv against the right
source, as a miscompile would be. A kernel without one of its barriers is run itself.
Some mutants compute the same as their source, so no checker could catch them all.

With --each 2 on lavapipe, it catches 17 of 17 swapped ops, 7 of 7 shifted bounds and 9 of 9
dropped barriers in the library; with testdata too, 152 of 181, 63 of 89 and 32 of 35. Of the
54 that pass, 50 are in files that fix their inputs. Three are inconclusive, and one is an error.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

SWAPS = {
    "addf": "subf", "subf": "addf", "mulf": "addf", "divf": "mulf", "addi": "subi", "subi": "addi", "muli": "addi",
    "divsi": "divui", "divui": "remui", "remsi": "remui", "remui": "divui", "shrsi": "shrui", "shrui": "shli", "shli": "shrui",
    "andi": "ori", "ori": "andi", "xori": "ori", "extsi": "extui", "extui": "extsi", "sitofp": "uitofp",
    "maxsi": "minsi", "minsi": "maxsi", "maxui": "minui", "minui": "maxui",
    "maximumf": "minimumf", "minimumf": "maximumf", "maxnumf": "minnumf", "minnumf": "maxnumf",
}  # fmt: skip
PREDICATES = {"lt": "le", "le": "lt", "gt": "ge", "ge": "gt"}
SWAPPED, SHIFTED, DROPPED = "swapped op", "shifted bound", "dropped barrier"


@dataclass
class Mutant:
    path: Path
    kind: str
    line: int
    source: list[str]
    replacement: str

    def text(self) -> str:
        return "\n".join([*self.source[: self.line], self.replacement, *self.source[self.line + 1 :]])


def edits(line: str) -> Iterator[tuple[str, str]]:
    """Yields each kind of bug that a line can take, with the line as it then reads."""
    if (op := re.search(r"= arith\.(\w+) ", line)) and op[1] in SWAPS:
        yield SWAPPED, line.replace(f"arith.{op[1]} ", f"arith.{SWAPS[op[1]]} ")
    if comparison := re.search(r"(arith\.cmp[if] [suo])(lt|le|gt|ge),", line):
        yield SHIFTED, line.replace(comparison[0], f"{comparison[1]}{PREDICATES[comparison[2]]},")
    if loop := re.search(r"scf\.for %\w+ = (%\w+) to %\w+ step (%\w+)", line):
        integer = re.search(r" : (i\d+) \{$", line)
        late = f"%mutant = arith.addi {loop[1]}, {loop[2]} : {integer[1] if integer else 'index'}"
        yield SHIFTED, late + line.replace(f"= {loop[1]} to", "= %mutant to")
    if line.strip() == "gpu.barrier":
        yield DROPPED, ""


def mutants_of(path: Path) -> Iterator[Mutant]:
    source, indent = path.read_text().split("\n"), None
    for number, line in enumerate(source):
        if start := re.match(r"( *)gpu\.module", line):
            indent = start[1]
        elif line == f"{indent}}}":
            indent = None
        elif indent is not None and not line.lstrip().startswith("//"):
            yield from (Mutant(path, kind, number, source, edited) for kind, edited in edits(line))


class Judge:
    def __init__(self, vkrun: str) -> None:
        self.vkrun = vkrun

    def run(self, *words: str | Path) -> int:
        return subprocess.run([self.vkrun, *words], capture_output=True, check=False).returncode

    def binary(self, path: Path, output: Path) -> bytes | None:
        """Compiles a file at its small sizes, which is how it will be run."""
        failed = self.run("compile", path, "--target", "device", "-o", output, *self.sizes(path))
        return None if failed else output.read_bytes()

    def sizes(self, path: Path) -> list[str]:
        return [word for value in re.findall(r"--small (\S+)", path.read_text()) for word in ("-D", value)]

    def is_usable(self, path: Path) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            right = Path(folder, "right.spv")
            return bool(self.binary(path, right)) and self.run(path, "--spirv", right, *self.sizes(path)) == 0

    def outcome(self, mutant: Mutant) -> str:
        with tempfile.TemporaryDirectory() as folder:
            wrong, binary = Path(folder, "wrong.mlir"), Path(folder, "wrong.spv")
            wrong.write_text(mutant.text())
            flags = ["--timeout", "60s", *self.sizes(wrong)]
            if mutant.kind == DROPPED:
                status = self.run(wrong, *flags)
            elif self.binary(wrong, binary) in (None, self.binary(mutant.path, Path(folder, "right.spv"))):
                return "void"
            else:
                status = self.run(mutant.path, "--spirv", binary, *flags)
        return {0: "passed", 1: "caught", 4: "inconclusive"}.get(status, "error")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[ROOT / "kernels", ROOT / "testdata"])
    parser.add_argument("--vkrun", default=str(ROOT / "bin" / "vkrun"))
    parser.add_argument("--each", type=int, default=3, help="mutants of each kind for one file")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    judge, chance = Judge(options.vkrun), random.Random(options.seed)
    paths = [path for folder in options.folders for path in sorted(folder.rglob("*.mlir")) if any(mutants_of(path))]
    with ThreadPoolExecutor(options.jobs) as pool:
        chosen: list[Mutant] = []
        for path, usable in zip(paths, pool.map(judge.is_usable, paths), strict=True):
            for kind in (SWAPPED, SHIFTED, DROPPED) if usable else ():
                found = [mutant for mutant in mutants_of(path) if mutant.kind == kind]
                chosen += chance.sample(found, min(options.each, len(found)))
        counts: dict[str, Counter[str]] = {kind: Counter() for kind in (SWAPPED, SHIFTED, DROPPED)}
        for mutant, outcome in zip(chosen, pool.map(judge.outcome, chosen), strict=True):
            counts[mutant.kind][outcome] += 1
            if outcome not in ("caught", "void"):
                print(f"{outcome:13}{mutant.path}:{mutant.line + 1}: {mutant.replacement.strip() or mutant.kind}", flush=True)
    for kind, count in counts.items():
        del count["void"]  # it does not compile, or compiles to the same bytes
        print(f"{kind}: {count['caught']} of {count.total()} caught; {json.dumps(count)}")


if __name__ == "__main__":
    main()
