"""Sources that several tests run."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]


def kernel(parameters: str, body: str) -> str:
    """Returns a kernel whose body has its workgroup's id in %i, from line 4 on."""
    return f"gpu.module @m {{\ngpu.func @k({parameters}) kernel {{\n%i = gpu.block_id x\n{body}\ngpu.return\n}}\n}}"


ADD = kernel(
    "%a: memref<?xf32>, %b: memref<?xf32>, %sum: memref<?xf32>",
    """%x = memref.load %a[%i] : memref<?xf32>
    %y = memref.load %b[%i] : memref<?xf32>
    %z = arith.addf %x, %y : f32
    memref.store %z, %sum[%i] : memref<?xf32>""",
)

SPIN = kernel("", "cf.br ^again\n^again:\ncf.br ^again\n^end:")


def fill(element: str) -> str:
    return kernel(f"%x: {element}, %out: memref<?x{element}>", f"memref.store %x, %out[%i] : memref<?x{element}>")


def floats(count: int) -> NDArray[np.float32]:
    return np.arange(count, dtype=np.float32)
