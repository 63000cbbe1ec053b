"""The root of the runtime: what all client processes share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from foothill.chips import Chip
from foothill.engine.pool import WorkerPool
from foothill.runtime.memory import Device, Memory
from foothill.runtime.parts import Extensible
from foothill.runtime.scheduler import Scheduler

if TYPE_CHECKING:
    from foothill.runtime.context import DeviceUse

_CLEAN_UP_SECONDS = 10  # an operator that is computing cannot be stopped


class Machine(Extensible):
    def __init__(self, chip: Chip, device_count: int, engine_library: Path, scratch: Path) -> None:
        """`scratch` is a private directory that outlives the machine's work."""
        self.chip = chip
        self.devices = [Device(index, chip) for index in range(device_count)]
        self.uses: list[DeviceUse] = []  # of all processes
        self.lifelines: dict[int, Callable[[], bool]] = {}  # by the id of a process: does it still live?
        self.report_leaks = False
        self.scheduler = Scheduler()
        self.memory = Memory()
        self.workers = WorkerPool(chip, engine_library, self.memory.fd, scratch)
        self.memory.observers.append(self.workers)

    def await_clean_up(self, caller: int) -> None:
        """Waits until the processes that have ended hold nothing. Their parents learn of their end before we do."""
        ended = {process for process, lives in self.lifelines.items() if process != caller and not lives()}
        self.scheduler.wait_until(lambda: ended.isdisjoint(self.lifelines), _CLEAN_UP_SECONDS)

    def is_busy(self, device: Device) -> bool:
        contexts = [context for use in self.uses if use.device is device for context in use.contexts]
        return any(not stream.idle for context in contexts for stream in context.streams)


def bus_id(device: Device) -> str:
    return f"0000:{0xC1 + device.index:02x}:00.0"
