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
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SIDES = ("better", "worse")


def ask(*command: str) -> Any:
    """Returns the JSON of a vkrun command, and ends the script if that fails."""
    done = subprocess.run([*command, "--json"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}", file=sys.stderr)
        sys.exit(2)
    return json.loads(done.stdout)


def time_pair(vkrun: str, pair: dict[str, str], flags: list[str]) -> Any:
    """Checks the two kernels of a pair, and times them in turn."""
    variants = [f"--flags=-D {pair[side]}" for side in SIDES]
    return ask(vkrun, "bench", str(HERE / pair["file"]), *variants, "--compare", "--rounds=1", "--time=100ms", *flags)


def profile_pair(vkrun: str, pair: dict[str, str], flags: list[str]) -> list[Any]:
    return [ask(vkrun, "profile", str(HERE / pair["file"]), "-D", pair[side], *flags)["kernels"][0] for side in SIDES]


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
        pairs = list(csv.DictReader(file, delimiter="\t"))
    timings = [time_pair(options.vkrun, pair, device) for pair in pairs]
    small = ["--quick"] if timings[0]["device"]["software"] else []  # the sizes that bench took
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        profiles = list(pool.map(lambda pair: profile_pair(options.vkrun, pair, small), pairs))
    print("| Pair | Instructions | Sectors | Passes | Waits | Cost | Time, µs | Time | Agrees |")
    print("|---" * 9 + "|")
    agreed = 0
    for pair, timed, kernels in zip(pairs, timings, profiles, strict=True):
        times = timed["results"]
        cost, ratio = kernels[1]["cost"] / kernels[0]["cost"], times[1]["ratio"]
        agrees = cost > 1 and ratio["low"] > 1
        agreed += agrees
        cells = [
            pair["pair"],
            *(f"{a:,}" if a == b else f"{a:,} → {b:,}" for a, b in zip(*map(figures, kernels), strict=True)),
            f"{cost:.2f}x",
            " → ".join(f"{time['median_s'] * 1e6:.1f}" for time in times),
            f"{ratio['median']:.2f}x",
            "yes" if agrees else "no",
        ]
        print("| " + " | ".join(cells) + " |")
    print(f"\n{agreed} of {len(pairs)} agree on {timed['device']['name']}.")
    return int(agreed < len(pairs))


if __name__ == "__main__":
    sys.exit(main())
