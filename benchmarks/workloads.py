"""PyTorch's side of each kernel, at the kernel's default shapes."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Peer = Callable[[], torch.Tensor]
EAGER, COMPILED = "eager", "`torch.compile`"
# Tolerances, as shares of the largest value in PyTorch's output.
EXACT, SINGLE, HALF, BFLOAT = 0.0, 1e-5, 2e-3, 1e-2
ARRAY = "2^26 f32"

torch.manual_seed(0)
torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False


@dataclass(frozen=True)
class Workload:
    """One computation, with its tensors named as the kernel's arguments are."""

    shape: str
    inputs: dict[str, torch.Tensor]
    output: str
    # The first call of the first gives the expected output.
    peers: dict[str, Peer]
    tolerance: float
    # Whether memory bounds it, so that its share of a copy's bandwidth means something.
    streams: bool = True


def randn(*shape: int) -> torch.Tensor:
    return torch.randn(*shape, device="cuda")


def eager(peer: Peer) -> dict[str, Peer]:
    """For what torch.compile leaves to the same library call, or makes slower."""
    return {EAGER: peer}


def both(peer: Peer) -> dict[str, Peer]:
    return {EAGER: peer, COMPILED: torch.compile(peer)}


def add(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> Workload:
    return Workload(ARRAY, {"a": a, "b": b}, "c", eager(lambda: torch.add(a, b, out=c)), EXACT)


def rmsnorm() -> Workload:
    x, weight = randn(32768, 4096).bfloat16(), randn(4096).bfloat16()
    peers = both(lambda: functional.rms_norm(x, (4096,), weight, 1e-6))
    return Workload("32768x4096 bf16", {"x": x, "weight": weight}, "y", peers, BFLOAT)


def gemv4() -> Workload:
    rows, cols, group = 16384, 32768, 128
    packed = torch.randint(0, 256, (rows, cols // 2), dtype=torch.uint8, device="cuda")
    scales, x = (randn(rows, cols // group) / 64).half(), randn(cols).half()

    def product() -> torch.Tensor:
        q, pairs = packed.view(rows, -1, group // 2), x.float().view(-1, group // 2, 2)
        terms = ((q & 15).float() - 8) * pairs[..., 0] + ((q >> 4).float() - 8) * pairs[..., 1]
        return (terms * scales[..., None]).sum((1, 2)).half()

    # PyTorch's own int4 kernel works in bf16, and has the first weight in the high half of a byte.
    tiles = torch.ops.aten._convert_weight_to_int4pack(packed << 4 | packed >> 4, 8)
    scales_and_zeros = torch.stack([scales.t(), torch.zeros_like(scales.t())], 2).bfloat16().contiguous()
    row = x.bfloat16()[None]
    peers = both(product)
    peers["tinygemm"] = lambda: torch.ops.aten._weight_int4pack_mm(row, tiles, group, scales_and_zeros)
    inputs = {"packed": packed.view(torch.int32), "scales": scales, "x": x}
    return Workload(f"{rows}x{cols} int4", inputs, "y", peers, HALF)


def conv5x5(image: torch.Tensor) -> Workload:
    taps, (rows, cols) = randn(5, 5), image.shape

    def stencil() -> torch.Tensor:
        padded = functional.pad(image, (2, 2, 2, 2))
        return sum(padded[i : i + rows, j : j + cols] * taps[i, j] for i in range(5) for j in range(5))

    peers = eager(lambda: functional.conv2d(image[None, None], taps[None, None], padding=2))
    peers[COMPILED] = torch.compile(stencil)
    return Workload(f"{rows}x{cols} f32", {"x": image, "taps": taps}, "y", peers, SINGLE)


def attention() -> Workload:
    q, k, v = (randn(4, 16, 4096, 64).half() for _ in range(3))

    def default() -> torch.Tensor:
        return functional.scaled_dot_product_attention(q, k, v)

    def through(backend: SDPBackend) -> torch.Tensor:
        with sdpa_kernel(backend):
            return default()

    peers = eager(default) | {
        "cuDNN": lambda: through(SDPBackend.CUDNN_ATTENTION),
        "FlashAttention-2": lambda: through(SDPBackend.FLASH_ATTENTION),
    }
    inputs = {"q": q.flatten(0, 1), "k": k.flatten(0, 1), "v": v.flatten(0, 1)}
    return Workload("4x16x4096x64 f16", inputs, "o", peers, HALF, streams=False)


def library() -> dict[str, Workload]:
    """Returns the workloads of the kernel library, by name."""
    a, b, c = (randn(1 << 26) for _ in range(3))
    rows, square, weight, bias = a.view(16384, 4096), a.view(8192, 8192), randn(4096), randn(4096)
    x, y = randn(4096, 4096), randn(4096, 4096)
    xh, yh = x.half(), y.half()
    matrix, vector = randn(8192, 16384).half(), randn(16384).half()
    return {
        "copy": Workload(ARRAY, {"x": a}, "y", eager(lambda: c.copy_(a)), EXACT),
        "add": add(a, b, c),
        "saxpy": Workload(ARRAY, {"x": b, "y": a}, "y", eager(lambda: torch.add(a, b, alpha=2.5, out=c)), SINGLE),
        "sum": Workload(ARRAY, {"x": a}, "total", both(lambda: torch.sum(a)), SINGLE),
        "scan": Workload(ARRAY, {"x": a}, "y", eager(lambda: torch.cumsum(a, 0, out=c)), SINGLE),
        "softmax": Workload("16384x4096 f32", {"x": rows}, "y", both(lambda: torch.softmax(rows, 1)), SINGLE),
        "layernorm": Workload(
            "16384x4096 f32",
            {"x": rows, "weight": weight, "bias": bias},
            "y",
            both(lambda: functional.layer_norm(rows, (4096,), weight, bias)),
            SINGLE,
        ),
        "rmsnorm": rmsnorm(),
        "transpose": Workload("8192x8192 f32", {"x": square}, "y", both(lambda: square.t().contiguous()), EXACT),
        "histogram": Workload(f"{ARRAY}, 256 bins", {"x": a}, "counts", eager(lambda: a.histc(256, -4, 4)), EXACT),
        "gemv": Workload("8192x16384 f16", {"a": matrix, "x": vector}, "y", both(lambda: matrix @ vector), HALF),
        "gemv4": gemv4(),
        "conv5x5": conv5x5(square),
        "sgemm": Workload("4096³ f32", {"a": x, "b": y}, "c", eager(lambda: x @ y), SINGLE, streams=False),
        "hgemm": Workload("4096³ f16", {"a": xh, "b": yh}, "c", eager(lambda: xh @ yh), HALF, streams=False),
        "attention": attention(),
    }


def matmul() -> Workload:
    a, b, c = (randn(4096, 4096) for _ in range(3))
    sums = c.clone()
    peers = eager(lambda: sums.addmm_(a, b))
    return Workload("4096³ f32", {"0": a, "1": b, "2": c}, "2", peers, SINGLE, streams=False)


def conv() -> Workload:
    image, filters = randn(8, 130, 130, 64), randn(3, 3, 64, 64)

    def in_format(layout: torch.memory_format) -> Peer:
        x, w = (t.contiguous(memory_format=layout) for t in (image.permute(0, 3, 1, 2), filters.permute(3, 2, 0, 1)))

        def convolve() -> torch.Tensor:
            # cuDNN's first choice of algorithm can be ten times slower than its best.
            torch.backends.cudnn.benchmark = True
            return functional.conv2d(x, w).permute(0, 2, 3, 1)

        return convolve

    peers = {"cuDNN, NHWC": in_format(torch.channels_last), "cuDNN, NCHW": in_format(torch.contiguous_format)}
    inputs = {"0": image, "1": filters, "2": torch.zeros(8, 128, 128, 64, device="cuda")}
    # cuDNN may take Winograd's algorithm, which loses some digits.
    return Workload("8x128x128x64 f32, 3x3", inputs, "2", peers, 10 * SINGLE, streams=False)


def pipeline() -> dict[str, Workload]:
    """Returns the workloads of the naive kernels that -O2 schedules, by the name of the file."""
    a, b, c = (randn(1 << 26) for _ in range(3))
    rows, square, bias = a.view(16384, 4096), a.view(8192, 8192), randn(4096)
    zeros = torch.zeros(16384, device="cuda")
    return {
        "bias": Workload("16384x4096 f32", {"0": rows, "1": bias}, "2", both(lambda: torch.relu(rows + bias)), EXACT),
        "conv": conv(),
        "matmul": matmul(),
        "matmul_contract": matmul(),
        "rowsum": Workload("16384x4096 f32", {"0": rows, "1": zeros}, "1", both(lambda: rows.sum(1)), SINGLE),
        "transpose": Workload("8192x8192 f32", {"0": square}, "1", both(lambda: square.t().contiguous()), EXACT),
        "scalar-add": add(a, b, c),
    }
