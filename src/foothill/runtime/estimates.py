"""Who wants kernels to be estimated: `foothill run`, or a process for itself."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from foothill import cache
from foothill.findings.site import Site, locate
from foothill.runtime.lane import Lane
from foothill.runtime.recording import Recording

if TYPE_CHECKING:
    from foothill.profiling.estimate import Estimate
    from foothill.profiling.records import Launch
    from foothill.runtime.machine import Machine
    from foothill.runtime.process import Process

_MAX_KEPT_INSTRUCTIONS = 1 << 21  # in all schedules of a run
_MAX_REMEMBERED = 1024


class OwnProfile:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self.launches: list[Launch] | None = None


def are_wanted(process: Process) -> bool:
    return process.machine.part(Recording).journal is not None or process.part(OwnProfile).launches is not None


class Estimates:
    """A part of a machine. Most programs repeat a few launches, whose logs are then the same."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._known: dict[tuple[object, ...], Estimate] = {}
        self._kept_instructions = 0

    def of(self, lane: Lane, data: bytes, kernel: str, blocks: int, site: Site, image_of: Callable[[bool], str]) -> Estimate:
        from foothill.engine.log import Log  # these need NumPy
        from foothill.profiling import estimator

        log = Log.from_bytes(data)
        self._kept_instructions += len(log.entries)
        keeps = self._machine.part(Recording).keeps_timelines
        if keeps and self._kept_instructions > _MAX_KEPT_INSTRUCTIONS:
            self._kept_instructions, keeps = self._kept_instructions - len(log.entries), False
        key = cache.digest(data), kernel, blocks, site, keeps, *{image_of(on_cube) for _, on_cube in log.calls}
        if (known := self._known.get(key)) is None:
            with lane.scheduler.unlocked():
                known = estimator.estimate(log, self._machine.chip, kernel, blocks, locate(site), image_of, keeps_schedule=keeps)
            if len(self._known) >= _MAX_REMEMBERED:
                self._known.clear()
            self._known[key] = known
        return known
