"""PyTorch's side of each library kernel, at the library's default shapes."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch.nn import functional


@dataclass(frozen=True)
class Workload:
    """One computation, with its tensors named as the kernel's arguments are."""

    shape: str
    inputs: dict[str, torch.Tensor]
    output: str
    compute: Callable[[], torch.Tensor]
    # The largest difference allowed from PyTorch's output, as a share of its largest value.
    tolerance: float


def randn(*shape: int) -> torch.Tensor:
    return torch.randn(*shape, device="cuda")


def workloads() -> dict[str, Workload]:
    """Returns the workloads by kernel name."""
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    a, b, c = (randn(1 << 26) for _ in range(3))
    rows, square = a.view(16384, 4096), a.view(8192, 8192)
    weight, bias, taps = randn(4096), randn(4096), randn(5, 5)
    x, y = randn(4096, 4096), randn(4096, 4096)
    xh, yh = x.half(), y.half()
    matrix, vector = randn(8192, 16384).half(), randn(16384).half()
    q, k, v = (randn(4, 16, 4096, 64).half() for _ in range(3))
    heads = {"q": q.flatten(0, 1), "k": k.flatten(0, 1), "v": v.flatten(0, 1)}
    array, single, half = "2^26 f32", 1e-5, 2e-3
    return {
        "copy": Workload(array, {"x": a}, "y", lambda: c.copy_(a), 0),
        "add": Workload(array, {"a": a, "b": b}, "c", lambda: torch.add(a, b, out=c), 0),
        "saxpy": Workload(array, {"x": b, "y": a}, "y", lambda: torch.add(a, b, alpha=2.5, out=c), single),
        "sum": Workload(array, {"x": a}, "total", a.sum, single),
        "scan": Workload(array, {"x": a}, "y", lambda: torch.cumsum(a, 0, out=c), single),
        "softmax": Workload("16384x4096 f32", {"x": rows}, "y", lambda: torch.softmax(rows, 1), single),
        "layernorm": Workload(
            "16384x4096 f32",
            {"x": rows, "weight": weight, "bias": bias},
            "y",
            lambda: functional.layer_norm(rows, (4096,), weight, bias),
            single,
        ),
        "transpose": Workload("8192x8192 f32", {"x": square}, "y", lambda: c.view(8192, 8192).copy_(square.t()), 0),
        "histogram": Workload(f"{array}, 256 bins", {"x": a}, "counts", lambda: torch.histc(a, 256, -4, 4), 0),
        "gemv": Workload("8192x16384 f16", {"a": matrix, "x": vector}, "y", lambda: matrix @ vector, half),
        "conv5x5": Workload(
            "8192x8192 f32",
            {"x": square, "taps": taps},
            "y",
            lambda: functional.conv2d(square[None, None], taps[None, None], padding=2),
            single,
        ),
        "sgemm": Workload("4096^3 f32", {"a": x, "b": y}, "c", lambda: x @ y, single),
        "hgemm": Workload("4096^3 f16", {"a": xh, "b": yh}, "c", lambda: xh @ yh, half),
        "attention": Workload(
            "4x16x4096x64 f16", heads, "o", lambda: functional.scaled_dot_product_attention(q, k, v), half
        ),
    }
