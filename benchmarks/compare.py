#!/usr/bin/env python3
"""Measures vkrun beside hand-written GLSL and beside PyTorch's best, on one GPU.

All checks come first, at full size and in parallel. Then what has passed is timed, one kernel at a time.
Writes results.md and speed.svg, and exits with 1 if a kernel failed. The sections library and pipeline
need PyTorch with CUDA; twins and everyday need glslangValidator.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import shaders
from report import Report
from runner import Failure, Vkrun
from sections import Row, Section

BIN = Path(__file__).resolve().parent.parent / "bin"
SECTIONS = ("library", "twins", "everyday", "pipeline")
# Kernels that share a process of vkrun, which is slow to start.
BATCH = 4

# The checks of each kernel, by the names of its section and of itself.
Checks = dict[tuple[str, str], list[Future[None]]]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="the kernels to measure, as NAME or SECTION/NAME; by default all")
    parser.add_argument("--section", action="append", choices=SECTIONS, help="only this one; may be repeated")
    parser.add_argument("--vkrun", type=Path, default=BIN / "vkrun")
    parser.add_argument("--out", type=Path, default=BIN, help="the folder for the results")
    parser.add_argument("--shaders", type=Path, help="a folder of NAME.spv files, in place of glslangValidator")
    parser.add_argument("--time", default="100ms", help="how long vkrun samples each kernel (default: %(default)s)")
    parser.add_argument("--check-time", default="1s", help="the reference's time for a launch (default: %(default)s)")
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 16), help="checks at a time, of 3 GB each")
    return parser.parse_args()


def chosen_sections(options: argparse.Namespace, vkrun: Vkrun, scratch: Path) -> Iterator[Section]:
    """Yields the sections without PyTorch first, so that their checks run while it loads."""
    wanted = set(options.kernels)
    for name in sorted(set(options.section or SECTIONS), key=lambda name: (name not in shaders.FOLDERS, name)):
        (scratch / name).mkdir()
        if name in shaders.FOLDERS:
            section = shaders.section(name, vkrun, scratch / name, options.shaders)
        else:
            import peers

            section = peers.section(name, vkrun, scratch / name)
        cases = [case for case in section.cases if not wanted or wanted & {case.name, f"{name}/{case.name}"}]
        if cases:
            yield replace(section, cases=cases)


def check_all(options: argparse.Namespace, vkrun: Vkrun, scratch: Path) -> tuple[list[Section], Checks]:
    sections, checks = [], Checks()
    pool = ThreadPoolExecutor(options.jobs)
    try:
        for section in chosen_sections(options, vkrun, scratch):
            sections.append(section)
            for case in section.cases:
                checks[section.name, case.name] = [pool.submit(check) for check in case.checks()]
        known = {name for section, kernel in checks for name in (kernel, f"{section}/{kernel}")}
        if unknown := set(options.kernels) - known:
            sys.exit(f"no kernel {', '.join(sorted(unknown))} in {', '.join(options.section or SECTIONS)}")
        for section in sections:
            for case in section.cases:
                case.prepare()
        pool.shutdown()
    finally:
        pool.shutdown(cancel_futures=True)
    return sorted(sections, key=lambda section: SECTIONS.index(section.name)), checks


def measure(vkrun: Vkrun, section: Section, checks: Checks) -> Iterator[tuple[str, Row | None]]:
    """Yields each kernel's name and row as soon as it is timed. One that fails has no row."""
    for first in range(0, len(section.cases), BATCH):
        cases = section.cases[first : first + BATCH]
        passed = [case for case in cases if not any(check.exception() for check in checks[section.name, case.name])]
        times = vkrun.microseconds([file for case in passed for file in case.files])
        for case in cases:
            row = None
            try:
                for check in checks[section.name, case.name]:
                    check.result()
                if not all(file in times for file in case.files):
                    raise Failure(f"{case.name} got no time")
                row = case.measure([times[file] for file in case.files])
            except RuntimeError as failure:  # a Failure, or one of PyTorch's
                print(failure, file=sys.stderr)
            yield case.name, row


def describe(sections: list[Section]) -> str:
    if all(section.name in shaders.FOLDERS for section in sections):
        return "vkrun and GLSL"
    import peers

    return peers.describe()


def main() -> None:
    options, start = parse_options(), time.monotonic()
    vkrun = Vkrun(options.vkrun.resolve(), options.time, options.check_time)
    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        sections, checks = check_all(options, vkrun, Path(scratch))
        print(f"checked after {time.monotonic() - start:.0f} s", file=sys.stderr)
        report, failed = Report(options.out, describe(sections)), 0
        for section in sections:
            report.begin(section)
            for name, row in measure(vkrun, section, checks):
                report.add(section, name, row)
                failed += row is None
    print(f"timed after {time.monotonic() - start:.0f} s", file=sys.stderr)
    if failed:
        sys.exit(f"{failed} of {len(checks)} kernels failed")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
