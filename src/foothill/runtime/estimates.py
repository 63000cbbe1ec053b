"""Estimates kernels for whoever wants that: `foothill run`, or a process for itself."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from foothill import cache
from foothill.findings.site import locate
from foothill.runtime.lane import Lane
from foothill.runtime.recording import Recording

if TYPE_CHECKING:
    from foothill.profiling import records
    from foothill.profiling.estimate import Estimate
    from foothill.runtime.kernel import KernelLaunch
    from foothill.runtime.machine import Machine
    from foothill.runtime.process import Process

MAX_LAUNCHES = 100_000  # that are estimated, for one run or one `with` block
_MAX_KEPT_INSTRUCTIONS = 1 << 21  # in all schedules of a run
_MAX_REMEMBERED, _MAX_REMEMBERED_LOG_BYTES = 256, 1 << 20


class OwnProfile:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self.launches: list[records.Launch] | None = None

    @property
    def is_open(self) -> bool:
        """It takes one launch too many, which shows that some are missing."""
        return self.launches is not None and len(self.launches) <= MAX_LAUNCHES


class Estimates:
    """A part of a machine."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._recording = machine.part(Recording)
        self._known: dict[tuple[object, ...], Estimate] = {}  # most programs repeat a few launches
        self._launches = self._kept_instructions = 0

    def are_wanted(self, process: Process) -> bool:
        for_the_run = self._recording.journal is not None and self._launches <= MAX_LAUNCHES
        return for_the_run or process.part(OwnProfile).is_open

    def add(self, lane: Lane, task: KernelLaunch, device: int, log: bytes, start_ns: int) -> None:
        from foothill.profiling import records

        times = start_ns, time.monotonic_ns()
        launch = records.Launch(device, lane.stream_id, *times, locate(task.site), self._estimate(lane, task, log))
        if (own := lane.process.part(OwnProfile).launches) is not None:
            own.append(_without_schedule(launch))
        if journal := self._recording.journal:
            self._launches += 1
            if self._launches <= MAX_LAUNCHES:
                journal.add(self._within_budget(launch))
            elif self._launches == MAX_LAUNCHES + 1:
                lane.process.reporter.say(f"foothill: only the first {MAX_LAUNCHES:,} launches get an estimate")

    def _estimate(self, lane: Lane, task: KernelLaunch, log: bytes) -> Estimate:
        from foothill.engine.log import Log  # these need NumPy
        from foothill.profiling import estimator

        key = cache.digest(log), task.function.binary, task.function.name, task.block_count, task.site
        if (estimate := self._known.get(key)) is None:
            facts = self._machine.chip, task.function.name, task.block_count, locate(task.site), task.image
            with lane.scheduler.unlocked():
                estimate = estimator.estimate(Log.from_bytes(log), *facts)
            if len(self._known) >= _MAX_REMEMBERED:
                self._known.clear()
            if len(log) < _MAX_REMEMBERED_LOG_BYTES:
                self._known[key] = estimate
        return estimate

    def _within_budget(self, launch: records.Launch) -> records.Launch:
        count = len(launch.estimate.schedule or ())
        if self._recording.keeps_timelines and self._kept_instructions + count <= _MAX_KEPT_INSTRUCTIONS:
            self._kept_instructions += count
            return launch
        return _without_schedule(launch)


def _without_schedule(launch: records.Launch) -> records.Launch:
    return launch._replace(estimate=replace(launch.estimate, schedule=None))
