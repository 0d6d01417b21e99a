"""Runs the vkrun binary under test."""

import json
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

INCONCLUSIVE = 4


class Failure(RuntimeError):
    """A check or a tool has failed, so a kernel gets no time."""


def attempt(*words: str | Path) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(words, capture_output=True, text=True, check=False)
    except OSError as error:
        raise Failure(str(error)) from error


def output(done: subprocess.CompletedProcess[str]) -> str:
    """Returns what a command has printed, if it succeeded."""
    if done.returncode != 0:
        raise Failure(f"{' '.join(map(str, done.args))} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def write_kernel(file: Path, source: str, *flags: str) -> None:
    """Writes a kernel with its flags, so that what is timed is what was checked. Paths start from its folder."""
    line = f"// vkrun: {shlex.join(flags)}\n" if flags else ""
    file.write_text(f"{source}\n{line}", encoding="utf-8")


@dataclass(frozen=True)
class Vkrun:
    path: Path
    # The values of its --time and --check-time.
    time: str
    check_time: str

    def library_source(self, name: str) -> str:
        return output(attempt(self.path, "kernels", name))

    def check(self, file: Path, *flags: str) -> None:
        """Checks a kernel against the reference: briefly, and in the usual way if that decides nothing."""
        command: list[str | Path] = [self.path, "run", file, *flags, "--timeout", "10m"]
        done = attempt(*command, "--check-time", self.check_time, "--rounds", "1")
        output(attempt(*command) if done.returncode == INCONCLUSIVE else done)

    def microseconds(self, files: Sequence[Path]) -> dict[Path, float]:
        """Times checked kernels of different names, in one process. The result lacks those that failed."""
        if not files:
            return {}
        done = attempt(self.path, "bench", *files, "--check", "off", "--time", self.time, "--json")
        if done.returncode != 0:
            print(done.stdout, done.stderr, file=sys.stderr)
        results = json.loads(done.stdout or "{}").get("results", [])
        medians = {result["name"]: 1e6 * result["median_s"] for result in results if "median_s" in result}
        return {file: medians[file.stem] for file in files if file.stem in medians}
