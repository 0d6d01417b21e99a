"""Makes lit run each .mlir file below this folder with `vkrun test`.

Copy this file and vkrun_format.py into the folder of the tests, and then:

    lit -v tests/ --param vkrun=bin/vkrun --param flags='-O2 --device 1'

RUN lines are not executed.
"""

import importlib
import os
import shlex
import shutil
import sys
from typing import Any

# lit defines these two before it runs this file.
config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

vkrun = shutil.which(lit_config.params.get("vkrun", "vkrun"))
if vkrun is None:
    sys.exit("vkrun is not on PATH; name it with --param vkrun=PATH")

sys.path.insert(0, os.path.dirname(__file__))
flags = shlex.split(lit_config.params.get("flags", ""))

config.name = "vkrun"
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_format = importlib.import_module("vkrun_format").VkrunTest([os.path.abspath(vkrun), "test", *flags])
