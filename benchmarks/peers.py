"""Compares kernels with the fastest way that PyTorch has to compute the same."""

import contextlib
import functools
import statistics
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy
import torch
import workloads
from runner import Failure, Vkrun, write_kernel
from sections import Row, Section, time_text
from workloads import COMPILED, Peer, Workload

HERE = Path(__file__).resolve().parent


def describe() -> str:
    return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"


@functools.cache
def spare() -> torch.Tensor:
    """Returns two buffers that are larger than any cache."""
    return torch.randn(2, 1 << 26, device="cuda")


def copy() -> torch.Tensor:
    return spare()[0].copy_(spare()[1])


def microseconds(peer: Peer) -> float:
    """Times calls back to back, as vkrun bench times its own."""
    peer()
    # With work queued ahead, the GPU never waits for Python between two calls.
    for _ in range(100):
        copy()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(60)]
    for event in events:
        peer()
        event.record()
    torch.cuda.synchronize()
    return 1e3 * float(statistics.median(a.elapsed_time(b) for a, b in pairwise(events[10:])))


@functools.cache
def copied_bytes_per_microsecond() -> float:
    return float(spare().nbytes / microseconds(copy))


def save(tensor: torch.Tensor, path: Path) -> None:
    """NumPy has no bf16, so vkrun takes and gives its bits."""
    numpy.save(path, (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).cpu().numpy())


def load(path: Path) -> torch.Tensor:
    tensor = torch.from_numpy(numpy.load(path))
    return (tensor.view(torch.bfloat16) if tensor.dtype == torch.uint16 else tensor).cuda()


@dataclass
class Contest:
    vkrun: Vkrun
    name: str
    source: str
    level: str
    work: Workload
    folder: Path
    # vkrun's output, once it has passed its check.
    result: torch.Tensor = field(init=False)

    @property
    def files(self) -> Sequence[Path]:
        return [self.folder / f"{self.name}.mlir"]

    def checks(self) -> list[Callable[[], None]]:
        return [self.check]

    def check(self) -> None:
        flags, saved = [self.level], self.folder / f"{self.name}.npy"
        for argument, tensor in self.work.inputs.items():
            save(tensor, self.folder / f"{self.name}-{argument}.npy")
            flags += ["--arg", f"{argument}=@{self.name}-{argument}.npy"]
        write_kernel(self.files[0], self.source, *flags)
        self.vkrun.check(self.files[0], "--save", f"{self.work.output}={saved}")
        self.result = load(saved)
        saved.unlink()

    def prepare(self) -> None:
        if COMPILED in self.work.peers:
            with contextlib.suppress(RuntimeError):  # time_peers reports it
                self.work.peers[COMPILED]()

    def check_against_pytorch(self) -> None:
        want = next(iter(self.work.peers.values()))().double().flatten()
        difference = float((self.result.double().flatten() - want).abs().max() / want.abs().max())
        if not difference <= self.work.tolerance:
            raise Failure(f"{self.name} differs from PyTorch by {difference:.2g}, over {self.work.tolerance:g}")

    def time_peers(self) -> list[tuple[float, str]]:
        """Returns the fastest first."""
        times = []
        for name, peer in self.work.peers.items():
            try:
                times.append((microseconds(peer), name))
            except RuntimeError as error:  # not every card has every back end
                print(f"{self.name} is compared without {name}: {error}", file=sys.stderr)
        return sorted(times)

    def measure(self, times: Sequence[float]) -> Row:
        self.check_against_pytorch()
        (ours,), ((best, peer), *others) = times, self.time_peers()
        moved = self.result.nbytes + sum(tensor.nbytes for tensor in self.work.inputs.values())
        cells = [
            self.work.shape,
            time_text(ours),
            f"{peer} {time_text(best)}",
            f"{best / ours:.2f}",
            f"{moved / ours / copied_bytes_per_microsecond():.2f}" if self.work.streams else "",
            "; ".join(f"{name} {time_text(time)}" for time, name in others),
        ]
        return Row(cells, best / ours, peer)


def section(name: str, vkrun: Vkrun, folder: Path) -> Section:
    if name == "library":
        works, level = workloads.library(), "-O1"
        sources = {kernel: vkrun.library_source(kernel) for kernel in works}
    else:
        works, level = workloads.pipeline(), "-O2"
        files = [*sorted((HERE / "pipeline").glob("*.mlir")), HERE / "scalar-add.mlir"]
        sources = {file.stem: file.read_text(encoding="utf-8") for file in files}
    if lacking := set(sources) - set(works):
        raise Failure(f"workloads.py has no peer for {', '.join(sorted(lacking))}")
    cases = [Contest(vkrun, kernel, source, level, works[kernel], folder) for kernel, source in sources.items()]
    return Section(name, ["Shape", "vkrun, µs", "Best peer, µs", "Speed", "Of copy", "Other peers, µs"], cases)
