"""The record of a run. Its times are this machine's, in nanoseconds of the monotonic clock."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from foothill.chips import Chip
from foothill.findings.location import Location
from foothill.findings.site import Site, locate
from foothill.profiling.estimate import Estimate


class Launch(NamedTuple):
    """A kernel that ran on the AI cores."""

    device: int
    stream: int
    start_ns: int
    end_ns: int
    location: Location
    estimate: Estimate


def by_kernel(launches: Iterable[Launch]) -> list[list[Launch]]:
    """Groups those of one kernel, with one block count, from one line."""
    groups: dict[Hashable, list[Launch]] = {}
    for launch in launches:
        groups.setdefault((launch.estimate.kernel, launch.estimate.blocks, launch.location), []).append(launch)
    return list(groups.values())


def total_microseconds(launches: Iterable[Launch]) -> float:
    return sum(launch.estimate.microseconds for launch in launches)


class Kind(StrEnum):
    """Of a task."""

    KERNEL = auto()
    OPERATOR = auto()
    COPY = auto()  # or a memset
    RECORD = auto()  # of an event, a notify or a value
    WAIT = auto()
    CALLBACK = auto()
    COLLECTIVE = auto()
    GRAPH = auto()  # one run of it
    IF = auto()
    WHILE = auto()
    SWITCH = auto()
    JUMP = auto()  # within a built graph
    OTHER = auto()


class Program(NamedTuple):
    """A process that used the card."""

    pid: int
    name: str


class HostCall(NamedTuple):
    """From when the card took it up until it answered."""

    pid: int
    thread: int
    name: str
    start_ns: int
    end_ns: int
    site: Site
    status: int  # 0 also for a function that returns none


class StreamId(NamedTuple):
    pid: int
    device: int
    stream: int


class StreamTask(NamedTuple):
    """One performance of a task. A wait begins when the stream comes to it."""

    number: int
    stream: StreamId
    fork: str  # the graph's branch that it ran on, unless that simply continues the stream
    kind: Kind
    title: str
    start_ns: int
    end_ns: int
    site: Site
    submitted: tuple[int, int] | None  # by which thread and when; None within a graph
    waited_for: tuple[int, ...]  # the numbers of tasks
    failure: str


class Range(NamedTuple):
    """What the program marked for the profiler. A range is recorded when it begins, and again when it ends."""

    number: int
    pid: int
    thread: int
    stream: StreamId | None  # if the times are those at which a stream passed it
    domain: str
    text: str
    start_ns: int
    end_ns: int | None  # None if it never ended; a mark ends at its start
    site: Site
    details: tuple[tuple[str, str], ...] = ()


class Node(NamedTuple):
    """A task in a graph."""

    kind: Kind
    title: str  # the name of its kernel or operator, or else of the function that added it
    site: Site
    bodies: tuple[Graph, ...] = ()  # IF: then, and perhaps else. WHILE: one. SWITCH: one for each case.

    @property
    def location(self) -> Location:
        return locate(self.site)


class Branch(NamedTuple):
    stream: int
    nodes: tuple[Node, ...]


class Place(NamedTuple):
    """Of a node within its graph."""

    branch: int
    position: int


class Graph(NamedTuple):
    id: int
    name: str  # from aclmdlRISetName, or nothing
    built: bool  # from persistent streams, and not by a capture
    site: Site
    branches: tuple[Branch, ...]
    edges: tuple[tuple[Place, Place], ...]  # from a record to a wait for it, and from a jump to where it may lead

    @property
    def location(self) -> Location:
        return locate(self.site)


class Cut(NamedTuple):
    """The record was full. From here on it has no calls, tasks, ranges or graphs."""

    at_ns: int
    limit: int


Record = Launch | Program | HostCall | StreamTask | Range | Graph | Cut


@dataclass
class Run:
    """Each list is in the order in which its records were made."""

    chip: Chip
    command: str
    launches: list[Launch] = field(default_factory=list)
    programs: list[Program] = field(default_factory=list)
    calls: list[HostCall] = field(default_factory=list)
    tasks: list[StreamTask] = field(default_factory=list)
    cut: Cut | None = None
    _ranges: dict[int, Range] = field(default_factory=dict)
    _graphs: dict[int, Graph] = field(default_factory=dict)

    @property
    def ranges(self) -> list[Range]:
        return list(self._ranges.values())

    @property
    def graphs(self) -> list[Graph]:
        """The outermost ones, each as it was last."""
        return list(self._graphs.values())

    def add(self, record: Record) -> None:
        match record:
            case HostCall():
                self.calls.append(record)
            case StreamTask():
                self.tasks.append(record)
            case Launch():
                self.launches.append(record)
            case Range():
                self._ranges[record.number] = record
            case Graph():
                self._graphs[record.id] = record
            case Program():
                self.programs.append(record)
            case Cut():
                self.cut = record
