"""Records what the host and the streams do, for `--trace` and `--html`. No other run loads this module."""

from __future__ import annotations

import contextlib
import itertools
import time
from collections.abc import Callable, Hashable, Iterable, MutableMapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from foothill.checks.clocks import Timeline
from foothill.errors import AclError
from foothill.profiling.journal import Journal
from foothill.profiling.records import Cut, HostCall, Program, Record, StreamId, StreamTask
from foothill.runtime.descriptions import describe, snapshot
from foothill.runtime.exchange import Finish
from foothill.runtime.lane import Lane, Task

if TYPE_CHECKING:
    from foothill.runtime.graph import Graph
    from foothill.runtime.stream import Stream
    from foothill.runtime.thread import Thread

MAX_RECORDS = 500_000  # calls, tasks, ranges and nodes of graphs


class Timelines:
    def __init__(self, journal: Journal, limit: int = MAX_RECORDS) -> None:
        self.numbers = itertools.count()
        self.is_cut = False
        self._journal = journal
        self._limit = self._room = limit
        # The tasks that last brought something about, by their seats if it is a collective.
        self._by_object: MutableMapping[Hashable, dict[Hashable, int]] = WeakKeyDictionary()
        self._by_address: dict[Hashable, dict[Hashable, int]] = {}

    def add(self, record: Record, weight: int = 1) -> None:
        if self.is_cut:
            return
        self._room -= weight
        self.is_cut = self._room < 0
        self._journal.add(Cut(time.monotonic_ns(), self._limit) if self.is_cut else record)

    def add_program(self, pid: int) -> None:
        with contextlib.suppress(OSError):
            self.add(Program(pid, Path(f"/proc/{pid}/comm").read_text(errors="replace").strip()))

    def add_call(self, thread: Thread, name: str, start_ns: int, status: int) -> None:
        self.add(HostCall(thread.process.pid, thread.id, name, start_ns, time.monotonic_ns(), thread.site, status))

    def add_graph(self, graph: Graph) -> None:
        while graph.parent:
            graph = graph.parent
        if not self.is_cut and (graph.is_ready or (graph.built and not graph.building)):
            self.add(snapshot(graph), 1 + sum(1 for _ in graph.tasks()))

    def lane(self, stream: Stream, queued: Callable[[], Iterable[Task]]) -> Lane:
        return _WatchedLane(self, stream, queued)

    def stream_of(self, lane: Lane) -> StreamId:
        assert isinstance(lane, _WatchedLane)
        return lane.stream

    def providers(self, thing: Hashable) -> dict[Hashable, int]:
        return (self._by_address if isinstance(thing, int) else self._by_object).setdefault(thing, {})


class _WatchedLane(Lane):
    def __init__(self, timelines: Timelines, stream: Stream, queued: Callable[[], Iterable[Task]]) -> None:
        super().__init__(stream.context.process, Timeline(), queued)
        self._timelines = timelines
        self.stream = StreamId(stream.context.process.pid, stream.context.device.index, stream.id)
        self._fork = ""
        self._submitted_ns: MutableMapping[Task, int] = WeakKeyDictionary()
        self._blocked_ns: MutableMapping[Task, int] = WeakKeyDictionary()

    def expect(self, task: Task) -> None:
        self._submitted_ns[task] = time.monotonic_ns()

    def await_any(self, tasks: Sequence[Task]) -> Task:
        now = time.monotonic_ns()
        for task in tasks:
            if not task.ready():
                self._blocked_ns.setdefault(task, now)
        try:
            return super().await_any(tasks)
        except Exception as error:
            for task in tasks:
                since = self._blocked_ns.pop(task, None)
                if since and not self.replay:  # or else the graph's own task shows the failure
                    self._add(next(self._timelines.numbers), task, since, (), error)
            raise

    def perform(self, task: Task) -> None:
        timelines = self._timelines
        if timelines.is_cut:
            super().perform(task)
            return
        number, outer_fork, failure = next(timelines.numbers), self._fork, None
        if self.replay and (branch := self.replay.current) and (row := branch.graph.branches.index(branch)):
            self._fork = f"graph {branch.graph.id} (branch {row})"
        start_ns = self._blocked_ns.pop(task, None) or time.monotonic_ns()
        awaited = task.offer.meeting if isinstance(task, Finish) else task.awaits
        waited_for = () if awaited is None else tuple(timelines.providers(awaited).values())
        try:
            super().perform(task)
        except Exception as error:
            failure = error
            raise
        finally:
            if task.provides is not None:
                thing, seat = task.provides if isinstance(task.provides, tuple) else (task.provides, None)
                timelines.providers(thing)[seat] = number
            self._add(number, task, start_ns, waited_for, failure)
            self._fork = outer_fork

    def _add(
        self, number: int, task: Task, start_ns: int, waited_for: tuple[int, ...], error: Exception | None
    ) -> None:
        submitted_ns = self._submitted_ns.pop(task, None)
        submitted = None if submitted_ns is None else (task.thread_id, submitted_ns)
        failure = error.message if isinstance(error, AclError) else "it was abandoned" if error else ""
        place, times = (self.stream, self._fork), (start_ns, time.monotonic_ns())
        self._timelines.add(
            StreamTask(number, *place, *describe(task), *times, task.site, submitted, waited_for, failure)
        )
