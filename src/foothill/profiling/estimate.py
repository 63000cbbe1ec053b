"""What a launch would cost on a card. All times here are estimates, in microseconds from the launch's start."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from foothill.findings.location import Location

if TYPE_CHECKING:  # a run without kernels needs no NumPy
    import numpy as np
    from numpy.typing import NDArray


class Call(NamedTuple):
    """A place in the kernel that issues instructions."""

    name: str  # such as DataCopy
    location: Location


@dataclass(frozen=True)
class Schedule:
    """When each instruction runs. The arrays have an item for each, and those of one core's pipe never overlap."""

    cores: tuple[str, ...]  # such as "vector 3" and "cube 0"
    calls: tuple[Call, ...]
    core: NDArray[np.uint16]  # indexes `cores`
    pipe: NDArray[np.uint8]  # a Pipe of engine/hardware.py
    call: NDArray[np.uint32]  # indexes `calls`
    block: NDArray[np.uint32]
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    moved_bytes: NDArray[np.uint32]
    waited_for: NDArray[np.int32]  # the instruction of another pipe or core that held it up last, or -1
    races: tuple[tuple[int, int], ...]  # the earlier and the later instruction, once for each pair of calls

    def __len__(self) -> int:
        return len(self.start)


class Buffer(NamedTuple):
    memory: str  # such as UB
    start: int
    end: int
    name: str  # of its queue, tensor or array in the source, or nothing
    location: Location  # where it was made


class Advice(NamedTuple):
    topic: str  # such as single-buffering
    text: str
    location: Location


@dataclass(frozen=True)
class Estimate:
    kernel: str
    blocks: int
    microseconds: float
    used_cores: Mapping[str, int]  # by kind, "cube" or "vector"
    busy: Mapping[str, float]  # each pipe's share of the time, as a mean of the cores: "MTE2", or "cube MTE2"
    bounding_pipe: str  # the busiest of any core, or nothing if the kernel has no instruction
    moved_bytes: Mapping[str, int]  # by route, such as "GM>UB"
    peak_bytes: Mapping[str, int]  # of one core, by memory
    buffers: tuple[Buffer, ...]
    advice: tuple[Advice, ...]
    caveats: tuple[str, ...]  # what the figures leave out
    schedule: Schedule | None  # None if it was not asked for, or the run has too many instructions to keep them

    @property
    def mostly_waits(self) -> bool:
        """Even the bounding pipe is idle for most of the time."""
        return max(self.busy.values(), default=1) < 0.5
