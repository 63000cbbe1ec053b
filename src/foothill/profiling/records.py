"""The record of a run. Its times are this machine's, in nanoseconds of the monotonic clock."""

from dataclasses import dataclass, field
from typing import NamedTuple

from foothill.chips import Chip
from foothill.findings.location import Location
from foothill.profiling.estimate import Estimate


class Launch(NamedTuple):
    """A kernel that ran on the AI cores."""

    device: int
    stream: int
    start_ns: int
    end_ns: int
    location: Location
    estimate: Estimate


Record = Launch


@dataclass
class Run:
    """Each list is in the order in which its records were made."""

    chip: Chip
    command: str
    launches: list[Launch] = field(default_factory=list)

    def add(self, record: Record) -> None:
        self.launches.append(record)
