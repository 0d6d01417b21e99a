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
from chart import bar_chart
from runner import Failure, Vkrun
from sections import Row, Section, markdown_row

BIN = Path(__file__).resolve().parent.parent / "bin"
SECTIONS = ("library", "twins", "everyday", "pipeline")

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


def measure(vkrun: Vkrun, section: Section, checks: Checks, lines: list[str]) -> dict[str, Row]:
    """Adds a section's table to the lines, shows it as it grows, and returns the rows of what passed."""

    def add(*more: str) -> None:
        lines.extend(more)
        print(*more, sep="\n", flush=True)

    heads = ["Kernel", *section.heads]
    add("", f"### {section.name}", "", markdown_row(*heads), markdown_row(*["---"] * len(heads)))
    passed = [case for case in section.cases if not any(check.exception() for check in checks[section.name, case.name])]
    times, rows = vkrun.microseconds([file for case in passed for file in case.files]), {}
    for case in section.cases:
        try:
            for check in checks[section.name, case.name]:
                check.result()
            if not all(file in times for file in case.files):
                raise Failure(f"{case.name} got no time")
            rows[case.name] = case.measure([times[file] for file in case.files])
            add(markdown_row(case.name, *rows[case.name].cells))
        except RuntimeError as failure:  # a Failure, or one of PyTorch's
            print(failure, file=sys.stderr)
            add(markdown_row(case.name, "failed", *[""] * (len(heads) - 2)))
    return rows


def main() -> None:
    options, start = parse_options(), time.monotonic()
    vkrun = Vkrun(options.vkrun.resolve(), options.time, options.check_time)
    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        sections, checks = check_all(options, vkrun, Path(scratch))
        checked = time.monotonic()
        machine = "vkrun and GLSL"
        if any(section.name not in shaders.FOLDERS for section in sections):
            import peers

            machine = peers.describe()
        print(machine)
        lines, failed = [machine], 0
        for section in sections:
            rows = measure(vkrun, section, checks, lines)
            failed += len(section.cases) - len(rows)
            (options.out / "results.md").write_text("\n".join([*lines, ""]), encoding="utf-8")
            if section.name == "library" and rows:
                bars = {name: (row.speed, row.peer.strip("`")) for name, row in rows.items()}
                chart = bar_chart(f"Speed relative to the best peer, back to back: {machine}", bars)
                (options.out / "speed.svg").write_text(chart, encoding="utf-8")
    print(f"checked in {checked - start:.0f} s, timed in {time.monotonic() - checked:.0f} s", file=sys.stderr)
    if failed:
        sys.exit(f"{failed} of {len(checks)} kernels failed")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
