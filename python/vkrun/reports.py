"""What the commands return. The fields are the keys of --json, which the manual explains."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Origin:
    """A place that an op's loc(...) names."""

    file: str = ""
    line: int = 0
    column: int = 0
    name: str = ""
    caller: bool = False


@dataclass(frozen=True)
class Finding:
    """A fault, a warning, a note or a line of a trace, with its place."""

    kind: str = ""
    message: str = ""
    file: str = ""
    line: int = 0
    column: int = 0
    notes: tuple[Finding, ...] = ()
    origins: tuple[Origin, ...] = ()


@dataclass(frozen=True)
class Device:
    """Where it ran."""

    name: str = ""
    api: str = ""
    driver: str = ""
    software: bool = False
    clock: str = ""


@dataclass(frozen=True)
class Difference:
    """One wrong element."""

    index: str = ""
    expected: str = ""
    actual: str = ""


@dataclass(frozen=True)
class Buffer:
    """The comparison of one buffer."""

    arg: int = 0
    name: str = ""
    type: str = ""
    mismatches: int = 0
    max_abs_error: float = 0.0
    judged: float = 0.0
    undecided: int = 0
    first_mismatches: tuple[Difference, ...] = ()
    stores: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Launch:
    """One dispatch."""

    kernel: str = ""
    grid: tuple[int, ...] = ()
    block: tuple[int, ...] = ()
    workgroups: int = 0
    workgroups_checked: int = 0
    workgroups_covered: int = 0
    buffers: tuple[Buffer, ...] = ()
    printed_mismatch: str = ""
    trace: tuple[Finding, ...] = ()
    device_seconds: float = 0.0


@dataclass(frozen=True)
class Coverage:
    """The kernels' ops, and those that ran in some round."""

    ops: int = 0
    executed: int = 0


@dataclass(frozen=True)
class Round:
    """A round of inputs, with the flags that repeat it."""

    number: int = 0
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Printed:
    """An argument that print names."""

    arg: int = 0
    name: str = ""
    text: str = ""


@dataclass(frozen=True)
class Seconds:
    """Where the time went."""

    compile: float = 0.0
    pipeline: float = 0.0
    reference: float = 0.0
    device: float = 0.0


@dataclass(frozen=True)
class Pass:
    """A pass of a pipeline, counted from 0."""

    index: int = 0
    name: str = ""


@dataclass(frozen=True)
class Stage(Pass):
    """The verdict on the program after a pass."""

    status: str = ""
    changed: bool = False
    why: str = ""


@dataclass(frozen=True)
class Report:
    """What run and diff have found. results has what a host function has returned."""

    status: str = ""
    blame: str | None = None
    error: str | None = None
    device: Device = field(default_factory=Device)
    launch_count: int = 0
    launches: tuple[Launch, ...] = ()
    findings: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()
    undecided: tuple[Finding, ...] = ()
    notes: tuple[Finding, ...] = ()
    judged: float = 0.0
    coverage: Coverage = field(default_factory=Coverage)
    rounds: int = 0
    failed_round: Round | None = None
    expectations: tuple[Buffer, ...] = ()
    printed: tuple[Printed, ...] = ()
    stdout: str = ""
    seconds: Seconds = field(default_factory=Seconds)
    results: tuple[NDArray[Any] | None, ...] = field(default=(), compare=False)
    functions: tuple[str, ...] = ()
    compared: tuple[Buffer, ...] = ()
    stages: tuple[Stage, ...] = ()
    first_bad_pass: Pass | None = None
    before: str | None = None
    after: str | None = None


@dataclass(frozen=True)
class Code:
    """What the driver tells of a kernel's machine code."""

    registers: int | None = None
    spill_bytes: int | None = None
    driver_statistics: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class BuiltKernel(Code):
    """A kernel that the driver has built."""

    kernel: str = ""


@dataclass(frozen=True)
class Output:
    """What one gpu.module became."""

    module: str = ""
    data: bytes = field(default=b"", repr=False)
    path: str | None = None
    kernels: tuple[BuiltKernel, ...] = ()

    @property
    def text(self) -> str:
        """The data as text, for every form but SPIR-V."""
        return self.data.decode()


@dataclass(frozen=True)
class Compilation:
    """What compile has made."""

    status: str = ""
    outputs: tuple[Output, ...] = ()
    notes: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Ratio:
    """A time over the first's, with its confidence interval."""

    median: float = 0.0
    low: float = 0.0
    high: float = 0.0


@dataclass(frozen=True)
class Change:
    """How a result compares with the baseline's."""

    verdict: str = ""
    ratio: float = 0.0
    reason: str = ""
    median_s: float = 0.0
    margin: float = 0.0
    p: float = 0.0
    drift: float = 0.0
    processor_time: bool = False
    counts: tuple[str, ...] = ()


@dataclass(frozen=True)
class WorkaroundCost:
    """The times with and without some driver workarounds."""

    names: tuple[str, ...] = ()
    with_s: float = 0.0
    without_s: float = 0.0


@dataclass(frozen=True)
class Timing(Code):
    """The time of one source, or of one of its launches."""

    name: str = ""
    status: str = ""
    error: str | None = None
    part_of: str | None = None
    defines: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    median_s: float = 0.0
    min_s: float = 0.0
    low_s: float = 0.0
    high_s: float = 0.0
    samples: int = 0
    rounds_s: tuple[float, ...] = ()
    submit_s: float = 0.0
    compile_s: float = 0.0
    launches: int = 0
    checked: float = 0.0
    cold: bool = False
    buffer_bytes: int = 0
    invocations: int = 0
    workgroups: int = 0
    bytes: int = 0
    flops: int = 0
    gb_per_s: float = 0.0
    gflop_per_s: float = 0.0
    bound: str = ""
    share_of_peak: float = 0.0
    baseline: Change | None = None
    workarounds: tuple[WorkaroundCost, ...] = ()
    ratio: Ratio | None = None
    against: str | None = None
    tie: bool = False


@dataclass(frozen=True)
class Peaks:
    """What the device was measured to be capable of."""

    copy_gb_per_s: float = 0.0
    f32_gflop_per_s: float = 0.0
    matrix_gflop_per_s: float = 0.0


@dataclass(frozen=True)
class Benchmark:
    """What bench has measured."""

    status: str = ""
    device: Device = field(default_factory=Device)
    peaks: Peaks = field(default_factory=Peaks)
    results: tuple[Timing, ...] = ()
    warnings: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()


@dataclass(frozen=True)
class Traffic:
    """Subgroups' requests to memory, the transactions that they take, and the fewest that would do."""

    requests: int = 0
    transactions: int = 0
    ideal: int = 0
    serialized: int = 0


@dataclass(frozen=True)
class Counts:
    """What a kernel or a line has executed."""

    instructions: dict[str, int] = field(default_factory=dict)
    lanes: int = 0
    active_lanes: float = 0.0
    buffer: Traffic = field(default_factory=Traffic)
    workgroup: Traffic = field(default_factory=Traffic)
    branches_executed: int = 0
    branches_divergent: int = 0
    cost: float = 0.0


@dataclass(frozen=True)
class Place:
    """A place in a kernel's source."""

    kernel: str = ""
    file: str = ""
    line: int = 0
    column: int = 0


@dataclass(frozen=True)
class Occupancy:
    """The subgroups that fit on a part of the device at once."""

    subgroups: int = 0
    per: str = ""


@dataclass(frozen=True)
class Kernel(Counts, Code):
    """The counts of one kernel."""

    name: str = ""
    launches: int = 0
    block: tuple[int, ...] = ()
    subgroup_size: int = 0
    workgroups: int = 0
    workgroups_counted: int = 0
    sampled: bool = False
    buffer_bytes: int = 0
    bytes_moved: int = 0
    bytes_needed: int = 0
    flops: int = 0
    arithmetic_intensity: float = 0.0
    workgroup_memory_bytes: int = 0
    barriers: float = 0.0
    device: str | None = None
    occupancy: Occupancy | None = None
    baseline: Change | None = None


@dataclass(frozen=True)
class Access(Place, Traffic):
    """A load, a store or an atomic."""

    kind: str = ""
    space: str = ""
    memory: str = ""
    width: int = 0


@dataclass(frozen=True)
class Branch(Place):
    """A branch, counted in subgroups."""

    executed: int = 0
    divergent: int = 0


@dataclass(frozen=True)
class Line(Place, Counts):
    """The counts of one source line."""


@dataclass(frozen=True)
class Advice(Place):
    """A cost that could be avoided."""

    kind: str = ""
    cause: str = ""
    cure: str = ""
    evidence: str = ""
    share: float = 0.0


@dataclass(frozen=True)
class Model:
    """The memory system that transactions are counted for."""

    sector_bytes: int = 0
    banks: int = 0


@dataclass(frozen=True)
class Profile:
    """What profile has counted."""

    status: str = ""
    source: str = ""
    model: Model = field(default_factory=Model)
    advice: tuple[Advice, ...] = ()
    kernels: tuple[Kernel, ...] = ()
    accesses: tuple[Access, ...] = ()
    branches: tuple[Branch, ...] = ()
    lines: tuple[Line, ...] = ()
    missing: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()
    warnings: tuple[Finding, ...] = ()
    notes: tuple[Finding, ...] = ()
    listing: str = ""
    """The source with its costs, if annotate=True asks for it."""
