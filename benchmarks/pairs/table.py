#!/usr/bin/env python3
"""Holds vkrun profile to a device: prints the counts and the times of each pair in pairs.tsv.

The output is a Markdown table. The exit status is 1 if the kernel that the profile ranks as
the worse of a pair is not the slower one. Only a GPU is expected to agree.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent


class Kernel(NamedTuple):
    file: str
    define: str


def ask(*command: str) -> Any:
    """Returns the JSON of a vkrun command, and ends the script if that fails."""
    done = subprocess.run([*command, "--json"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}", file=sys.stderr)
        sys.exit(2)
    return json.loads(done.stdout)


def check_and_profile(vkrun: str, kernel: Kernel, device: list[str], sizes: list[str]) -> Any:
    source = [str(HERE / kernel.file), "-D", kernel.define]
    ask(vkrun, *source, "--rounds=1", *device)
    return ask(vkrun, "profile", *source, *sizes)["kernels"][0]


def time_in_turn(vkrun: str, kernels: list[Kernel], device: list[str]) -> Any:
    """Times the kernels of one file."""
    variants = [f"--flags=-D {kernel.define}" for kernel in kernels]
    timing = ["--compare", "--check=off", "--time=100ms"]
    return ask(vkrun, "bench", str(HERE / kernels[0].file), *variants, *timing, *device)


def figures(kernel: Any) -> list[int]:
    """Returns a profile's instructions, sectors, passes over the banks and waits of atomics."""
    spaces = [kernel.get(space, {}) for space in ("buffer", "workgroup")]
    return [
        sum(kernel["instructions"].values()),
        *(space.get("transactions", 0) for space in spaces),
        sum(space.get("serialized", 0) for space in spaces),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vkrun", default=str(HERE.parent.parent / "bin" / "vkrun"))
    parser.add_argument("--device", help="as for vkrun bench")
    options = parser.parse_args()
    device = ["--device", options.device] if options.device else []

    with (HERE / "pairs.tsv").open(newline="") as file:
        pairs = {
            row["pair"]: (Kernel(row["file"], row["better"]), Kernel(row["file"], row["worse"]))
            for row in csv.DictReader(file, delimiter="\t")
        }
    kernels = sorted({kernel for pair in pairs.values() for kernel in pair})
    timings: dict[Kernel, Any] = {}
    for _, group in groupby(kernels, lambda kernel: kernel.file):
        variants = list(group)
        timed = time_in_turn(options.vkrun, variants, device)
        timings.update(zip(variants, timed["results"], strict=True))
    sizes = ["--quick"] if timed["device"]["software"] else []  # those that bench took
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        profiles = {kernel: pool.submit(check_and_profile, options.vkrun, kernel, device, sizes) for kernel in kernels}

    print("| Pair | Instructions | Sectors | Passes | Waits | Cost | Time, µs | Time | Agrees |")
    print("|---" * 9 + "|")
    agreed = 0
    for name, pair in pairs.items():
        counts, times = [profiles[kernel].result() for kernel in pair], [timings[kernel] for kernel in pair]
        cost = counts[1]["cost"] / counts[0]["cost"]
        agrees = cost > 1 and times[1]["low_s"] > times[0]["high_s"]
        agreed += agrees
        cells = [
            name,
            *(f"{a:,}" if a == b else f"{a:,} → {b:,}" for a, b in zip(*map(figures, counts), strict=True)),
            f"{cost:.2f}x",
            " → ".join(f"{time['median_s'] * 1e6:.1f}" for time in times),
            f"{times[1]['median_s'] / times[0]['median_s']:.2f}x",
            "yes" if agrees else "no",
        ]
        print("| " + " | ".join(cells) + " |")
    print(f"\n{agreed} of {len(pairs)} agree on {timed['device']['name']}.")
    return int(agreed < len(pairs))


if __name__ == "__main__":
    sys.exit(main())
