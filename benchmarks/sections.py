"""What each table of the comparison consists of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]
    # The peer's time over vkrun's.
    speed: float
    peer: str


class Case(Protocol):
    """A kernel and what it is compared with."""

    @property
    def name(self) -> str: ...

    @property
    def files(self) -> Sequence[Path]:
        """The kernels that vkrun is to time, which the checks write."""

    def checks(self) -> list[Callable[[], None]]:
        """Returns work that may run beside any other, and raises Failure if the kernel is not to be timed."""

    def prepare(self) -> None:
        """Does, on the main thread, what else needs no quiet GPU."""

    def measure(self, times: Sequence[float]) -> Row:
        """Takes the microseconds of the files, and has the GPU to itself."""


@dataclass(frozen=True)
class Section:
    name: str
    # The heads of the columns that follow the kernel's name.
    heads: Sequence[str]
    cases: Sequence[Case]


def time_text(microseconds: float) -> str:
    return f"{microseconds:,.0f}" if microseconds >= 1000 else f"{microseconds:.1f}"
