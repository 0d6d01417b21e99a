#!/usr/bin/env python3
"""Measures what a warm call from Python adds to the run itself. It fails at 2 ms.

Usage: PYTHONPATH=python benchmarks/python_call.py

The report's seconds cover compiling, the reference and the device. All the rest of a call is counted as
added, so the figure is an upper bound: it includes the run's own parsing, submission and comparison.
"""

import statistics
import sys
import time

import numpy as np
import vkrun

CALLS, WARM_UP, LIMIT_SECONDS = 1000, 50, 2e-3


def main() -> int:
    x, y = np.ones((2, 1024), np.float32)
    whole, added = [], []
    for _ in range(WARM_UP + CALLS):
        start = time.perf_counter()
        report = vkrun.run("saxpy", 2.0, x, y, D={"N": 1024})
        seconds, own = time.perf_counter() - start, report.seconds
        whole.append(seconds)
        added.append(seconds - own.compile - own.pipeline - own.reference - own.device)
    call, overhead = statistics.median(whole[WARM_UP:]), statistics.median(added[WARM_UP:])
    print(f"{report.device.name}: a call takes {call * 1e3:.2f} ms, of which at most {overhead * 1e3:.2f} ms is added")
    return int(overhead >= LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
