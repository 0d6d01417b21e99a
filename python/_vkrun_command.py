"""The vkrun command of the wheel. It is outside the package, so that it does not wait for NumPy to load."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "vkrun", "bin", "vkrun")
    os.execv(program, [program, *sys.argv[1:]])
