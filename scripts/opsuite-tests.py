#!/usr/bin/env python3
"""Rewrites the op suite as a folder of files for vkrun test, each with its inputs.

Usage: opsuite-tests.py SUITE OUT [GLOB]

They check the device against the reference only; the suite's own score.py holds the
expected values. A few workers run them much sooner than a process each, on a driver
that is slow to start.
"""

import fnmatch
import json
import sys
from pathlib import Path


def main(suite: str, out: str, pattern: str = "*") -> None:
    sys.dont_write_bytecode = True
    sys.path.insert(0, suite)
    from score import write_npy

    cases = Path(suite, "cases")
    for case in map(json.loads, (cases / "cases.jsonl").read_text().splitlines()):
        if not fnmatch.fnmatchcase(case["name"], pattern):
            continue
        folder = Path(out, case["name"])
        folder.mkdir(parents=True)
        flags = [f"--{name} {'x'.join(map(str, case[name]))}" for name in ("grid", "block")]
        for n, arg in enumerate(case["args"]):
            if "hex" in arg:
                write_npy(folder / f"{n}.npy", arg["dtype"], arg["shape"], bytes.fromhex(arg["hex"]))
                flags.append(f"--arg {n}=@{n}.npy")
            else:
                flags.append(f"--arg {n}={arg.get('value', 'zeros')}")
        source = (cases / case["file"]).read_text()
        (folder / "case.mlir").write_text(f"{source}\n// vkrun: {' '.join(flags)}\n")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
