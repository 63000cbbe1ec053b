"""Lets a process take the findings of itself and its descendants, so that it can raise them or fail a test."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING

from foothill.findings.finding import Finding, Suppression
from foothill.runtime.order import Order
from foothill.runtime.stream import Stream

if TYPE_CHECKING:
    from foothill.runtime.machine import Machine
    from foothill.runtime.process import Process
    from foothill.runtime.thread import Thread

_SETTLE_SECONDS = 60.0  # a kernel may poll for something that no longer comes


class Collectors(dict[int, "Collector"]):
    """A part of the machine, by pid."""

    def __init__(self, machine: Machine) -> None:
        super().__init__()

    def of(self, process: Process) -> Collector | None:
        return next((self[pid] for pid in process.lineage if pid in self), None)


class Collector:
    def __init__(self, owner: Process) -> None:
        self._owner = owner
        self._all = owner.machine.part(Collectors)
        self._pending: dict[Hashable, Finding] = {}
        self._all[owner.pid] = self
        owner.on_close.append(self._close)

    def report(self, finding: Finding) -> None:
        first = self._pending.get(finding.identity)
        self._pending[finding.identity] = replace(first, count=first.count + finding.count) if first else finding

    def take(self, expected: Collection[str]) -> list[Finding]:
        """They still count for the run, but are not printed. Those of the `expected` rules count as suppressed."""
        taken, self._pending = list(self._pending.values()), {}
        for finding in taken:
            accepted = Suppression(in_source=True, reason="a test expects it") if finding.rule.id in expected else None
            self._owner.reporter.report(replace(finding, suppression=accepted), quietly=True)
        return taken

    def settle(self, thread: Thread) -> None:
        """Waits for all work that can end by itself. That orders nothing, so it hides no race."""
        blocked, streams = self._owner.machine.part(Order).blocked, self._streams()

        def rests(stream: Stream) -> bool:
            return stream.idle or (stream.lane in blocked and not any(task.ready() for task in blocked[stream.lane]))

        thread.wait_until(lambda: all(map(rests, streams)), _SETTLE_SECONDS)

    def start_over(self, thread: Thread) -> None:
        """What follows neither races with the work that has ended, nor is told of its faults."""
        for stream in self._streams():
            if stream.idle:
                stream.drain(thread)
                stream.context.halted_by = None
                stream.take_fault()

    def _streams(self) -> list[Stream]:
        uses = [use for use in self._owner.machine.uses if self._all.of(use.process) is self]
        return [stream for use in uses for context in use.contexts for stream in context.streams]

    def _close(self) -> None:
        """After a crash nobody asks, so they are printed."""
        if self._all.get(self._owner.pid) is self:
            del self._all[self._owner.pid]
        for finding in self._pending.values():
            self._owner.reporter.report(finding)
