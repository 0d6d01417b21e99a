"""Runs the vkrun binary under test."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Words = Sequence[str | Path]


class Failure(Exception):
    """A check or a tool has failed, so a kernel gets no time."""


def run(*words: str | Path) -> str:
    """Returns what a command prints."""
    try:
        done = subprocess.run(words, capture_output=True, text=True, check=False)
    except OSError as error:
        raise Failure(str(error)) from error
    if done.returncode != 0:
        raise Failure(f"{' '.join(map(str, words))} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Vkrun:
    path: Path
    # How long to sample each kernel, as --time takes it.
    time: str

    def check(self, words: Words) -> None:
        """Checks a kernel against the reference. Many checks share the cores, and yield them to torch.compile."""
        run("nice", self.path, "run", *words, "--timeout", "10m")

    def microseconds(self, words: Words) -> list[float]:
        """Times what has passed its check with the same words. A program of several launches comes first, whole."""
        report = json.loads(run(self.path, "bench", *words, "--check", "off", "--time", self.time, "--json"))
        return [1e6 * result["median_s"] for result in report["results"]]
