"""Compile, run, check and time GPU kernels written in MLIR, on NumPy arrays.

A source is a path, a library kernel's name, text, bytes, or anything that prints as MLIR.
An argument is an array, a number, a value of --arg such as "iota", or None for its default.
Keyword arguments are the flags of the vkrun command: check_time="2s" is --check-time 2s.
"""

from . import reports
from ._commands import bench, compile, diff, profile, run
from ._worker import close
from .errors import Error, Fault, Inconclusive, Mismatch
from .reports import Benchmark, Compilation, Finding, Profile, Report

__all__ = [
    "Benchmark",
    "Compilation",
    "Error",
    "Fault",
    "Finding",
    "Inconclusive",
    "Mismatch",
    "Profile",
    "Report",
    "bench",
    "close",
    "compile",
    "diff",
    "profile",
    "reports",
    "run",
]
